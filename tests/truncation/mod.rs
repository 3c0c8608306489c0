//! Truncated families, and Gaussians in boxes.

mod coverage;
mod draws;
mod probabilities;
mod scalar;

use bartlett::MultivariateGaussian;
use nalgebra::DMatrix;

use crate::support::assert_refused;

const INF: f64 = f64::INFINITY;

/// Mean 0 and unit variances.
fn equicorrelated(dim: usize, rho: f64) -> MultivariateGaussian {
    let covariance = DMatrix::from_fn(dim, dim, |i, j| if i == j { 1.0 } else { rho });
    MultivariateGaussian::from_covariance(vec![0.0; dim], covariance).unwrap()
}
