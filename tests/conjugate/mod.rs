//! The conjugate pairs.

mod bad_input;
mod counts;
mod draws;
mod gaussians;
mod generic;
mod kernels;
mod laws;
mod memory;
mod reference;
mod regression;
mod statistics;
