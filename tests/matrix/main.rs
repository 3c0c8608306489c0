//! The vector and matrix families, their statistics and their conjugate updates.

#[path = "../support/mod.rs"]
mod support;

mod power;
