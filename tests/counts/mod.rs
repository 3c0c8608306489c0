//! The count and simplex families, and the edge cases of every one-dimensional family.

mod allocation;
mod cases;
mod draws;
mod edges;
mod laws;
mod log_weights;
mod simplex;
