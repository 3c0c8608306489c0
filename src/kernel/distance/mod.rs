//! Squared distances of a batch of points, under each structure of covariance.

pub mod batch;
pub mod residual;
pub mod short;

pub use batch::{Factors, Profile, diagonal_distance, diagonal_distances, triangular_distances};
pub use residual::{Residual, Subspace};
