//! Bad input gives an error that names it, and changes nothing.

use std::fmt::Debug;

use bartlett::log_weights::{softmax_columns, softmax_rows};
use bartlett::nalgebra::{DMatrix, dmatrix, dvector};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::conjugate::regression::prior;
use crate::support::{inputs, rng};

#[track_caller]
fn refused(result: Result<impl Debug>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

fn eye(dim: usize) -> DMatrix<f64> {
    DMatrix::identity(dim, dim)
}

#[test]
fn constructors() -> Result<()> {
    let (gamma, wishart) = (
        Gamma::from_rate(1.0, 2.0)?,
        Wishart::from_rate(3.0, eye(2))?,
    );
    refused(
        DiagonalGaussianGamma::new([0.0; 2], 1.0, 1.0, [1.0; 3]),
        "rates has length 3",
    );
    refused(
        DiagonalGaussianGamma::new([0.0; 2], 1.0, 1.0, [1.0, 0.0]),
        "rates[1] is 0",
    );
    refused(
        DiagonalGaussianGamma::new([0.0], 1.0, -1.0, [1.0]),
        "shape is -1",
    );
    refused(
        SphericalGaussianGamma::new([0.0], 0.0, gamma),
        "strength is 0",
    );
    refused(
        SphericalGaussianGamma::new(Vec::new(), 1.0, gamma),
        "location has dimension 0",
    );
    refused(ProductT::from_squared_scales(0.0, [0.0], [1.0]), "dof is 0");
    refused(
        ProductT::from_squared_scales(1.0, [0.0], [1.0])?.marginal(1),
        "axis is 1",
    );
    refused(KnownMean::new(f64::NAN, gamma), "mean is NaN");
    refused(
        KnownMean::new([0.0; 3], wishart.clone()),
        "mean has length 3",
    );
    refused(
        KnownCovariance::new(Gaussian::from_variance(0.0, 1.0)?, -2.0),
        "covariance is -2",
    );
    refused(
        KnownCovariance::new(
            MultivariateGaussian::from_covariance([0.0; 2], eye(2))?,
            eye(3),
        ),
        "covariance has dimension 3",
    );
    refused(
        MatrixT::new(f64::INFINITY, eye(2), eye(2), eye(2)),
        "dof is inf",
    );
    refused(MatrixT::new(1.0, eye(2), eye(2), eye(3)), "location is 2×2");
    refused(MatrixT::new(1.0, eye(2), -eye(2), eye(2)), "row_scale");
    refused(
        MatrixGaussianInverseWishart::new(eye(2), eye(3), wishart.inverse()),
        "coefficients is 2×2",
    );
    refused(RegressionStats::new(0, 1), "regressors has dimension 0");
    refused(RegressionStats::new(1, usize::MAX), "responses asks for");
    refused(DiagonalStats::new(usize::MAX), "dim asks for");
    Ok(())
}

#[test]
fn batches() {
    let (x, y) = (
        inputs::matrix(&mut rng(1), 600, 3),
        inputs::matrix(&mut rng(2), 600, 2),
    );
    refused(
        RegressionStats::from_rows(&x, &y.rows(0, 5)),
        "y has length 5",
    );
    refused(
        RegressionStats::from_weighted_rows(&x, &y, &[1.0]),
        "weights has length 1",
    );
    refused(RegressionStats::from_rows(&x, &(&y * 1e160)), "y reaches");
    for row in [0, 300, 599] {
        for bad in [f64::NAN, f64::INFINITY] {
            let (mut spoiled, mut weights) = (x.clone(), vec![1.0; 600]);
            (spoiled[(row, 1)], weights[row]) = (bad, 0.0);
            refused(
                RegressionStats::from_rows(&spoiled, &y),
                &format!("x[{row}, 1] is"),
            );
            refused(
                RegressionStats::from_weighted_rows(&y, &spoiled, &weights),
                &format!("y[{row}, 1] is"),
            );
            refused(
                DiagonalStats::from_weighted_rows(&spoiled, &weights),
                &format!("data[{row}, 1] is"),
            );
            refused(
                softmax_rows(&mut spoiled),
                &format!("ln_weights[{row}, 1] is"),
            );
            assert_eq!(spoiled.column(0), x.column(0));
            for weight in [bad, -1.0] {
                weights[row] = weight;
                refused(
                    RegressionStats::from_weighted_rows(&x, &y, &weights),
                    &format!("weights[{row}] is"),
                );
                refused(
                    DiagonalStats::from_weighted_rows(&x, &weights),
                    &format!("weights[{row}] is"),
                );
            }
        }
    }
    refused(
        softmax_columns(&mut dmatrix![0.0, f64::NEG_INFINITY]),
        "the greatest of column 1",
    );
    refused(
        softmax_rows(&mut DMatrix::zeros(2, 0)),
        "ln_weights has dimension 0",
    );
}

#[test]
fn mismatched_dimensions() -> Result<()> {
    let (stats, diagonal) = (GaussianStats::new(3)?, |dim| {
        DiagonalGaussianGamma::new(vec![0.0; dim], 1.0, 1.0, vec![1.0; dim])
    });
    refused(diagonal(2)?.posterior(&stats), "stats has dimension 3");
    refused(
        diagonal(2)?.kl_divergence(&diagonal(3)?),
        "other has dimension 3",
    );
    refused(
        diagonal(2)?.expected_ln_likelihood_rows(&eye(3)),
        "points has dimension 3",
    );
    refused(
        diagonal(2)?.predictive().ln_pdf_rows(&eye(3)),
        "points has dimension 3",
    );
    refused(
        KnownMean::new([0.0; 2], Wishart::from_rate(3.0, eye(2))?)?.ln_evidence(&stats),
        "stats has dimension 3",
    );
    refused(
        KnownCovariance::new(
            MultivariateGaussian::from_covariance([0.0; 2], eye(2))?,
            eye(2),
        )?
        .posterior(&stats),
        "stats has dimension 3",
    );
    refused(
        DiagonalStats::new(2)?.merge(&DiagonalStats::new(3)?),
        "other has dimension 3",
    );

    let (regression, swapped) = (prior(&mut rng(3), 3, 2), RegressionStats::new(2, 3)?);
    refused(regression.posterior(&swapped), "stats is 2×3");
    refused(regression.predictive(&[1.0]), "x has length 1");
    refused(regression.predictive_rows(&eye(2)), "x is 2×2");
    refused(
        regression.kl_divergence(&prior(&mut rng(3), 2, 2)),
        "other is 2×2",
    );
    refused(RegressionStats::new(3, 2)?.merge(&swapped), "other is 2×3");
    Ok(())
}

#[test]
fn regression_statistics_survive_a_refusal() -> Result<()> {
    let mut stats = RegressionStats::from_rows(
        &inputs::matrix(&mut rng(4), 9, 2),
        &inputs::matrix(&mut rng(5), 9, 1),
    )?;
    stats.push(&[1.0, 2.0], &[1e20])?;
    let before = stats.clone();
    refused(stats.push(&[1.0, f64::NAN], &[0.0]), "x[1] is NaN");
    refused(
        stats.push(&[1.0, 1e200], &[0.0]),
        "the sum of squares of column 1",
    );
    refused(
        stats.push_weighted(&[1.0, 2.0], &[0.0], -1.0),
        "weight is -1",
    );
    refused(
        stats.remove_weighted(&[1.0, 2.0], &[0.0], 11.0),
        "weight is 11",
    );
    refused(stats.remove(&[50.0, 2.0], &[0.0]), "taking this out");
    refused(stats.remove(&[1.0, 2.0], &[1e20]), "far larger values");
    refused(stats.discount(1.5), "factor is 1.5");
    assert_eq!(stats, before);
    Ok(())
}

/// Observes each of `sizes`, and forgets them in reverse until one is refused.
#[track_caller]
fn assert_digits_run_out<P: ConjugatePrior + PartialEq + Debug>(
    mut prior: P,
    sizes: &[f64],
    point: impl Fn(f64) -> P::Observation,
) {
    sizes
        .iter()
        .for_each(|&x| prior.observe(&point(x)).unwrap());
    let error = sizes.iter().rev().find_map(|&x| {
        let before = prior.clone();
        prior
            .forget(&point(x))
            .err()
            .inspect(|_| assert_eq!(prior, before))
    });
    assert_eq!(
        error.map(|error| error.kind()),
        Some(ErrorKind::Cancellation),
        "{prior:?}"
    );
}

#[test]
fn forgetting_stops_before_nine_digits_are_lost() -> Result<()> {
    let (gamma, pair) = (Gamma::from_rate(2.0, 1.0)?, |x: f64| dvector![0.3, x]);
    assert_digits_run_out(
        GaussianGamma::new(0.0, 1.0, gamma)?,
        &[0.5, 0.7, 1e17],
        |x| x,
    );
    // In the second history each step keeps ten digits, and the two together keep none.
    for sizes in [&[0.5, 0.7, 1e17][..], &[0.5, 0.7, 1e9, 1e18]] {
        assert_digits_run_out(
            DiagonalGaussianGamma::new(vec![0.0; 2], 1.0, 2.0, [1.0; 2])?,
            sizes,
            pair,
        );
        assert_digits_run_out(
            SphericalGaussianGamma::new(vec![0.0; 2], 1.0, gamma)?,
            sizes,
            pair,
        );
        assert_digits_run_out(KnownMean::new(0.0, gamma)?, sizes, |x| x);
        assert_digits_run_out(
            KnownMean::new([0.0; 2], Wishart::from_rate(3.0, eye(2))?)?,
            sizes,
            pair,
        );
        assert_digits_run_out(prior(&mut rng(6), 2, 2), sizes, |x| (pair(x), pair(1.0)));
        assert_digits_run_out(prior(&mut rng(6), 2, 2), sizes, |x| (pair(1.0), pair(x)));
        assert_digits_run_out(
            KnownCovariance::new(Gaussian::from_variance(0.0, 1.0)?, 1.0)?,
            sizes,
            |x| x * x / 3.0,
        );
    }
    Ok(())
}
