//! Mixtures: their laws, the fused kernel, and the fit.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod extremes;
mod fit;
mod fused;
mod laws;
mod models;
mod resources;
