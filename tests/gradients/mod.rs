//! The gradients of log-likelihoods in the parameters, and the chain rules from a factor.

mod bad_input;
mod chains;
mod forms;
mod laws;
mod memory;
mod reference;
