//! The chain rules from a factor, and the map of standard deviations and a correlation.

use approx::assert_relative_eq;
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use crate::support::{assert_refused, differences, inputs, rng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chart {
    Covariance,
    Correlation,
    ScaledCorrelation,
}

const CHARTS: [Chart; 3] = [
    Chart::Covariance,
    Chart::Correlation,
    Chart::ScaledCorrelation,
];

impl Chart {
    fn length(self, dim: usize) -> usize {
        dim * (dim - 1) / 2 + if self == Self::Correlation { 0 } else { dim }
    }

    pub fn matrix(self, dim: usize, y: &[f64]) -> Result<(Spd, f64)> {
        match self {
            Self::Covariance => Spd::from_unconstrained(dim, y),
            Self::Correlation => Spd::correlation_from_unconstrained(dim, y),
            Self::ScaledCorrelation => Spd::scaled_correlation_from_unconstrained(dim, y),
        }
    }

    fn chain_into(self, a: &Spd, slopes: &DMatrix<f64>, out: &mut [f64]) -> Result<()> {
        match self {
            Self::Covariance => a.factor_chain_to_unconstrained(slopes, out),
            Self::Correlation => a.correlation_factor_chain_to_unconstrained(slopes, out),
            Self::ScaledCorrelation => {
                a.scaled_correlation_factor_chain_to_unconstrained(slopes, out)
            }
        }
    }

    pub fn chain(self, a: &Spd, slopes: &DMatrix<f64>) -> Result<Vec<f64>> {
        let mut out = vec![f64::NAN; self.length(a.dim())];
        self.chain_into(a, slopes, &mut out).map(|()| out)
    }
}

#[test]
fn a_chain_rule_matches_differences_however_the_matrix_is_held() -> Result<()> {
    let rng = &mut rng(1);
    for (chart, dim) in CHARTS
        .into_iter()
        .flat_map(|chart| [1, 2, 5].map(|dim| (chart, dim)))
    {
        let (y, slopes) = (
            inputs::vector(rng, chart.length(dim)) * 0.4,
            inputs::matrix(rng, dim, dim),
        );
        let f = |y: &[f64]| chart.matrix(dim, y).unwrap().0.cholesky().dot(&slopes);
        let want = differences::gradient(f, y.as_slice(), 2e-4);
        for a in
            crate::gradients::forms::both_forms(&chart.matrix(dim, y.as_slice())?.0.to_matrix())
        {
            assert_relative_eq!(chart.chain(&a, &slopes)?[..], want[..], epsilon = 1e-9);
        }
    }
    Ok(())
}

#[test]
fn the_joint_map_is_its_two_parts() -> Result<()> {
    let rng = &mut rng(2);
    for dim in [1, 3, 50] {
        let y = inputs::vector(rng, Chart::ScaledCorrelation.length(dim));
        let (logs, partials) = y.as_slice().split_at(dim);
        let (joint, ln_jacobian) = Spd::scaled_correlation_from_unconstrained(dim, &y)?;
        let (correlation, of_correlation) = Spd::correlation_from_unconstrained(dim, partials)?;
        let std_devs = DVector::from_row_slice(logs).map(f64::exp);
        let parts = Spd::from_correlation(std_devs, correlation)?;
        assert_relative_eq!(
            joint.cholesky(),
            parts.cholesky(),
            epsilon = 0.0,
            max_relative = 1e-14
        );
        assert_relative_eq!(
            ln_jacobian,
            of_correlation + logs.iter().sum::<f64>(),
            max_relative = 1e-14
        );
        assert_relative_eq!(
            joint.scaled_correlation_to_unconstrained(),
            y,
            epsilon = 1e-13
        );
    }
    Ok(())
}

#[test]
fn a_bad_chain_is_refused_and_writes_nothing() -> Result<()> {
    let (identity, mut spoilt) = (Spd::identity(3)?, DMatrix::identity(3, 3));
    spoilt[(2, 1)] = f64::NAN;
    for chart in CHARTS {
        let mut out = vec![7.0; chart.length(3)];
        assert_refused(
            chart.chain_into(&identity, &spoilt, &mut out),
            ErrorKind::OutOfRange,
            "gradient[2, 1] is NaN",
        );
        assert_refused(
            chart.chain_into(&identity, &DMatrix::zeros(3, 2), &mut out),
            ErrorKind::Shape,
            "gradient is 3×2",
        );
        assert_refused(
            chart.chain_into(&identity, &DMatrix::zeros(3, 3), &mut out[1..]),
            ErrorKind::Shape,
            "out has length",
        );
        assert!(out.iter().all(|&x| x == 7.0));
    }
    let scaled = Chart::Correlation.chain(&identity.scaled(2.0)?, &DMatrix::zeros(3, 3));
    assert_refused(
        scaled,
        ErrorKind::OutOfRange,
        "be 1 in a correlation matrix",
    );
    let vast = Chart::ScaledCorrelation.matrix(2, &[0.0, 701.0, 0.0]);
    assert_refused(vast, ErrorKind::OutOfRange, "coordinates[1] is 701");
    Ok(())
}

#[test]
fn colour_uses_the_root_that_its_doc_names() -> Result<()> {
    let (matrix, identity) = (
        inputs::positive_definite(&mut rng(3), 4),
        DMatrix::identity(4, 4),
    );
    let [direct, inverted] = crate::gradients::forms::both_forms(&matrix);
    assert_eq!(direct.colour(&identity)?, direct.cholesky());
    let (root, k) = (inverted.colour(&identity)?, inverted.inverse().cholesky());
    assert_relative_eq!(k.transpose() * root, identity, epsilon = 1e-14);
    Ok(())
}
