//! The gradients of log-likelihoods in the parameters, and the chain rules from a factor.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod chains;
mod forms;
mod laws;
mod memory;
mod reference;
