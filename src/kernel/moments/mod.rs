//! Weighted sums and products of a batch of points.

pub mod centred;
pub mod gram;
pub mod scatter;
pub mod short;

pub use scatter::{Moments, weighted_mean};
