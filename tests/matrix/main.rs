//! The vector and matrix families, their statistics and their conjugate updates.

#[path = "../support/mod.rs"]
mod support;

mod dense;
mod subjects;

mod algebra;
mod bad_input;
mod batches;
mod draws;
mod memory;
mod power;
mod reference;
mod spd;
mod statistics;
mod streams;
mod threads;
mod updates;
mod vector_laws;
mod wishart_laws;
