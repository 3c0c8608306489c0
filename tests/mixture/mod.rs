//! Mixtures: their laws, the fused kernel, and the fit.

mod bad_input;
mod extremes;
mod fit;
mod fused;
mod laws;
mod models;
mod resources;
