//! The scalar and vector families, and what is built of them.
//!
//! The folders share one binary, since much of the code that they compile is the same.

mod support;

mod beyond;
mod counts;
mod equivalence;
mod gradients;
mod kalman;
mod mixture;
mod scalar;
mod truncation;
