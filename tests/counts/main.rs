//! The count and simplex families, and the edge cases of every one-dimensional family.

#[path = "../support/mod.rs"]
mod support;

mod cases;
