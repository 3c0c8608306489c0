//! The continuous scalar families, the joint priors on them, and `special`.

#[path = "../support/mod.rs"]
mod support;

mod allocation;
mod cases;
mod draws;
mod edges;
mod families;
mod fits;
mod joint;
mod laws;
