//! Weighted sums and products of a batch of points.

pub mod centred;
pub mod chosen;
pub mod extent;
pub mod gram;
pub mod scatter;
pub mod short;
pub mod sparse;
pub mod squares;

pub use extent::Extent;
pub use scatter::{Moments, weighted_mean};
pub use sparse::{copy_weighted, count_positive, poison, poison_of_slice};
