//! The continuous scalar families, the joint priors on them, and `special`.

mod allocation;
mod cases;
mod draws;
mod edges;
mod families;
mod fits;
mod joint;
mod laws;
