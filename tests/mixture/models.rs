//! Mixtures to test, and the comparison of statistics.

use bartlett::conjugate::Scatter;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn};

use crate::support::{TestRng, inputs};

/// So many components, whose centres reach so far, with unequal weights.
pub fn mixture<F: bartlett::mixture::Component>(
    rng: &mut TestRng,
    (dim, count, reach): (usize, usize, f64),
    component: impl Fn(&mut TestRng, DVector<f64>) -> F,
) -> Mixture<F> {
    let one = |_| {
        let centre = inputs::vector(rng, dim) * reach;
        component(rng, centre)
    };
    let components = (0..count).map(one).collect();
    Mixture::new(inputs::positive_vector(rng, count), components).unwrap()
}

pub fn full(rng: &mut TestRng, mean: DVector<f64>) -> MultivariateGaussian {
    let matrix = inputs::positive_definite(rng, mean.len());
    // Both ways of holding the factor meet in one mixture.
    if mean[0] > 0.0 {
        MultivariateGaussian::from_covariance(mean, matrix).unwrap()
    } else {
        MultivariateGaussian::from_precision(mean, matrix).unwrap()
    }
}

pub fn diagonal(rng: &mut TestRng, mean: DVector<f64>) -> DiagonalGaussian {
    let variances = inputs::positive_vector(rng, mean.len());
    DiagonalGaussian::from_variances(mean, variances).unwrap()
}

pub fn spherical(rng: &mut TestRng, mean: DVector<f64>) -> SphericalGaussian {
    SphericalGaussian::from_variance(mean, inputs::positive_vector(rng, 1)[0]).unwrap()
}

pub fn student(rng: &mut TestRng, location: DVector<f64>) -> MultivariateT {
    let scale = inputs::positive_definite(rng, location.len());
    MultivariateT::new(3.0 + inputs::positive_vector(rng, 1)[0], location, scale).unwrap()
}

#[track_caller]
pub fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!(
        got == want || (got - want).abs() <= tolerance,
        "{got:e} is not {want:e}"
    );
}

/// Statistics whose scatter can be read as a matrix, with zeros for what they do not keep.
pub trait Dense {
    fn dense(&self) -> DMatrix<f64>;
}

impl Dense for GaussianStats {
    fn dense(&self) -> DMatrix<f64> {
        self.scatter()
    }
}

impl Dense for DiagonalStats {
    fn dense(&self) -> DMatrix<f64> {
        DMatrix::from_diagonal(&self.scatter_diagonal())
    }
}

/// Holds statistics to 12 digits of the textbook's two passes, which skip no point.
#[track_caller]
pub fn assert_statistics<S: Scatter<Dyn>>(
    stats: &VectorStats<Dyn, S>,
    rows: &DMatrix<f64>,
    weights: &[f64],
) where
    VectorStats<Dyn, S>: Dense,
{
    let weight: f64 = weights.iter().sum();
    assert_near(stats.weight(), weight, 1e-12 * weight);
    let scatter = stats.dense();
    if weight == 0.0 {
        return assert_eq!(scatter.amax(), 0.0);
    }
    let shares = DVector::from_column_slice(weights) / weight;
    let origin = rows.row(shares.imax()).into_owned();
    let mut offsets = rows.clone();
    offsets.row_iter_mut().for_each(|mut row| row -= &origin);
    let step = shares.tr_mul(&offsets);
    for (mut row, share) in offsets.row_iter_mut().zip(&shares) {
        row -= &step;
        row *= share.sqrt();
    }
    let (covariance, mean) = (offsets.tr_mul(&offsets), stats.mean());
    // What lies below the normal floats has no digits to compare.
    let (unit, least) = (covariance.diagonal().map(f64::sqrt), 1e-300 / weight);
    for i in 0..rows.ncols() {
        assert_near(
            mean[i],
            origin[i] + step[i],
            1e-12 * unit[i] + 1e-15 * origin[i].abs() + least,
        );
        for j in (0..rows.ncols()).filter(|&j| i == j || scatter[(i, j)] != 0.0) {
            assert_near(
                scatter[(i, j)] / weight,
                covariance[(i, j)],
                1e-12 * unit[i] * unit[j] + least,
            );
        }
    }
}
