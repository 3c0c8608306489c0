//! Truncated families, and Gaussians in boxes.

mod coverage;
mod draws;
mod probabilities;
mod scalar;

use bartlett::{ErrorKind, MultivariateGaussian, Result};
use nalgebra::DMatrix;

const INF: f64 = f64::INFINITY;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, text: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{error}"
    );
}

/// Mean 0 and unit variances.
fn equicorrelated(dim: usize, rho: f64) -> MultivariateGaussian {
    let covariance = DMatrix::from_fn(dim, dim, |i, j| if i == j { 1.0 } else { rho });
    MultivariateGaussian::from_covariance(vec![0.0; dim], covariance).unwrap()
}
