//! Dense inputs with no unit entries, which expose a transposed factor or a rate taken as a scale.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use super::TestRng;

/// Entries uniform on (−2, 2).
pub fn matrix(rng: &mut TestRng, rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| rng.random_range(-2.0..2.0))
}

/// Entries uniform on (−2, 2).
pub fn vector(rng: &mut TestRng, length: usize) -> DVector<f64> {
    DVector::from_fn(length, |_, _| rng.random_range(-2.0..2.0))
}

/// Entries uniform on (0.3, 3): variances, weights or concentrations.
pub fn positive_vector(rng: &mut TestRng, length: usize) -> DVector<f64> {
    DVector::from_fn(length, |_, _| rng.random_range(0.3..3.0))
}

/// An exactly symmetric positive-definite matrix, with a condition number of at most a few hundred.
pub fn positive_definite(rng: &mut TestRng, dim: usize) -> DMatrix<f64> {
    let root = matrix(rng, dim, dim + 2);
    let ridge = DMatrix::from_diagonal(&positive_vector(rng, dim));
    let sum = &root * root.transpose() * (3.0 / dim as f64) + ridge * 0.5;
    sum.symmetric_part()
}
