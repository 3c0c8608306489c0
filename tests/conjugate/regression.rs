//! The regression prior and its statistics.

use approx::assert_relative_eq;
use bartlett::nalgebra::{DMatrix, DVector, Vector1, dvector, matrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::conjugate::laws::Model;
use crate::support::{TestRng, inputs, rng};

#[path = "../../examples/data/table.rs"]
mod table;

pub fn prior(rng: &mut TestRng, k: usize, p: usize) -> MatrixGaussianInverseWishart {
    let noise = InverseWishart::new(p as f64 + 3.4, inputs::positive_definite(rng, p)).unwrap();
    MatrixGaussianInverseWishart::new(
        inputs::matrix(rng, k, p),
        inputs::positive_definite(rng, k),
        noise,
    )
    .unwrap()
}

fn gram(stats: &RegressionStats) -> DMatrix<f64> {
    stats.factor().tr_mul(&stats.factor())
}

#[test]
fn it_obeys_the_laws() {
    let rng = &mut rng(1);
    for (k, p) in [(3, 2), (1, 1), (2, 4), (9, 1)] {
        let prior = prior(rng, k, p);
        let (x, y) = (DVector::repeat(k, 0.5), DVector::repeat(p, 0.5));
        Model {
            name: "regression",
            data: (0..8)
                .map(|_| (inputs::vector(rng, k), inputs::vector(rng, p)))
                .collect(),
            invalid: vec![
                (&x * f64::NAN, y.clone()),
                (x.clone(), &y / 0.0),
                (x.push(1.0), y.clone()),
                (x.clone(), y.push(1.0)),
                (&x * 1e200, y),
            ],
            unknowns: (0..2).map(|_| prior.sample(rng)).collect(),
            prior,
            stats: &|batch| {
                let x = DMatrix::from_fn(k, batch.len(), |i, j| batch[j].0.0[i]);
                let y = DMatrix::from_fn(p, batch.len(), |i, j| batch[j].0.1[i]);
                let weights: Vec<_> = batch.iter().map(|&(_, weight)| weight).collect();
                RegressionStats::from_weighted_columns(&x, &y, &weights).unwrap()
            },
            ln_prior: &|prior, unknown| prior.ln_pdf(unknown),
            ln_likelihood: &|(b, noise), (x, y)| {
                MultivariateGaussian::from_covariance(b.tr_mul(x), noise)
                    .unwrap()
                    .ln_pdf(y)
            },
            split: &|pair| pair.clone(),
        }
        .check();
    }
}

#[test]
fn the_evidence_is_the_matrix_t() -> Result<()> {
    let rng = &mut rng(2);
    for (n, k, p) in [(1, 3, 2), (2, 5, 4), (30, 4, 3)] {
        let (prior, x, y) = (
            prior(rng, k, p),
            inputs::matrix(rng, n, k),
            inputs::matrix(rng, n, p),
        );
        let rows =
            DMatrix::identity(n, n) + &x * prior.row_covariance().to_matrix() * x.transpose();
        let t = MatrixT::new(
            4.4,
            &x * prior.coefficients(),
            rows,
            prior.inverse_wishart().scale(),
        )?;
        let evidence = prior.ln_evidence(&RegressionStats::from_rows(&x, &y)?)?;
        assert_relative_eq!(evidence, t.ln_pdf(&y), max_relative = 1e-12);
        assert_relative_eq!(
            evidence,
            prior.predictive_rows(&x)?.ln_pdf(&y),
            max_relative = 1e-12
        );
        let list = Vec::from_iter(x.row_iter().map(|row| row.transpose()));
        assert_eq!(prior.predictive_rows(&list)?, prior.predictive_rows(&x)?);
    }
    Ok(())
}

#[test]
fn a_constant_regressor_gives_the_gaussian_inverse_wishart() -> Result<()> {
    let rng = &mut rng(3);
    let (prior, y) = (prior(rng, 1, 3), inputs::matrix(rng, 6, 3));
    let (location, strength) = (
        prior.coefficients().row(0).transpose(),
        1.0 / prior.row_covariance().diagonal()[0],
    );
    let joint = GaussianInverseWishart::new(location, strength, prior.inverse_wishart().clone())?;
    let stats = RegressionStats::from_rows(&DMatrix::repeat(6, 1, 1.0), &y)?;
    assert_relative_eq!(
        prior.ln_evidence(&stats)?,
        joint.ln_evidence(&GaussianStats::from_rows(&y)?)?,
        max_relative = 1e-13
    );
    assert_relative_eq!(
        prior.mode().1.to_matrix(),
        joint.mode().1.to_matrix(),
        max_relative = 1e-13
    );
    let row = y.rows(0, 1);
    assert_relative_eq!(
        prior.coefficient_marginal().ln_pdf(&row),
        joint.mean_marginal().ln_pdf(&row.row(0).transpose()),
        max_relative = 1e-13
    );
    Ok(())
}

/// The data of Longley (1967), and the values that NIST's Statistical Reference Datasets certify.
/// Both are in the public domain, and are copied from statsmodels.
#[test]
fn a_vague_prior_gives_the_certified_coefficients_of_longley() -> Result<()> {
    let certified = dvector![
        -3482258.63459582,
        15.0618722713733,
        -0.0358191792925910,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355
    ];
    let column = |name| DVector::from(table::column(include_str!("../cases/longley.csv"), name));
    let x = DMatrix::from_columns(&["GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR"].map(column));
    let (x, y) = (x.insert_column(0, 1.0), column("TOTEMP"));
    let stats = RegressionStats::from_rows(&x, &y)?;
    assert_relative_eq!(stats.least_squares()?, certified, max_relative = 1e-10);

    for vagueness in [1e20, 1e30, 1e100, 1e300] {
        let noise = InverseWishart::new(1.0, matrix![1e-9])?;
        let mut prior = MatrixGaussianInverseWishart::new(
            DVector::zeros(7),
            DMatrix::identity(7, 7) * vagueness,
            noise,
        )?;
        let batch = prior.posterior(&stats)?;
        for (x, &y) in x.row_iter().zip(&y) {
            prior.observe(&x.transpose(), &Vector1::new(y))?;
        }
        for posterior in [batch, prior] {
            assert_relative_eq!(posterior.coefficients(), certified, max_relative = 1e-10);
            let squares = posterior.inverse_wishart().scale().diagonal()[0];
            assert_relative_eq!(squares, 836424.055505915, max_relative = 1e-10);
        }
    }
    Ok(())
}

#[test]
fn rows_come_back_out_down_to_none() -> Result<()> {
    let rng = &mut rng(4);
    for (k, p, dependent) in [(3, 2, false), (1, 1, false), (6, 3, false), (4, 1, true)] {
        let (mut x, y) = (inputs::matrix(rng, k, 12), inputs::matrix(rng, p, 12));
        if dependent {
            x.set_row(2, &(x.row(0) + x.row(1) * 0.3));
        }
        let weights = inputs::positive_vector(rng, 12);
        let first = |n| {
            RegressionStats::from_weighted_columns(
                &x.columns(0, n),
                &y.columns(0, n),
                &weights.rows(0, n),
            )
        };
        let mut stats = first(12)?;
        for n in (0..12).rev() {
            stats.remove_weighted(&x.column(n), &y.column(n), weights[n])?;
            assert_relative_eq!(gram(&stats), gram(&first(n)?), epsilon = 1e-8);
        }
        assert_eq!(stats, RegressionStats::new(k, p)?);
    }
    Ok(())
}

#[test]
fn merged_is_pooled_and_a_discount_is_a_weight() -> Result<()> {
    let rng = &mut rng(5);
    let (x, y) = (inputs::matrix(rng, 40, 5), inputs::matrix(rng, 40, 2));
    for cut in [0, 3, 25, 40] {
        let mut stats = RegressionStats::from_rows(&x.rows(0, cut), &y.rows(0, cut))?;
        stats.discount(0.3)?;
        stats.merge(&RegressionStats::from_rows(
            &x.rows_range(cut..),
            &y.rows_range(cut..),
        )?)?;
        let weights = DVector::from_fn(40, |i, _| if i < cut { 0.3 } else { 1.0 });
        let pooled = RegressionStats::from_weighted_rows(&x, &y, &weights)?;
        assert_relative_eq!(stats.factor(), pooled.factor(), epsilon = 1e-13);
        assert_relative_eq!(stats.weight(), pooled.weight(), max_relative = 1e-14);
    }
    Ok(())
}

#[test]
fn least_squares_needs_independent_regressors() -> Result<()> {
    let y = matrix![1.0; 2.0; 4.0];
    for x in [
        matrix![1.0, 0.1; 3.0, 0.3; 7.0, 0.7],
        matrix![1.0, 0.0; 3.0, 0.0; 7.0, 0.0],
    ] {
        let error = RegressionStats::from_rows(&x, &y)?
            .least_squares()
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLittleData);
    }
    Ok(())
}

#[test]
fn rows_one_by_one_outgrow_a_far_and_vague_guess() -> Result<()> {
    let rng = &mut rng(9);
    for (k, p) in [(1, 1), (2, 3), (5, 2), (12, 1)] {
        for guess in [1e4, 1e6, 1e9, 1e14] {
            let near = prior(rng, k, p);
            let mut model = MatrixGaussianInverseWishart::new(
                near.coefficients() * guess,
                near.row_covariance().to_matrix() * (guess * guess),
                near.inverse_wishart().clone(),
            )?;
            let (x, y) = (inputs::matrix(rng, k, 3 * k), inputs::matrix(rng, p, 3 * k));
            let batch = model.posterior(&RegressionStats::from_columns(&x, &y)?)?;
            for (x, y) in x.column_iter().zip(y.column_iter()) {
                model.observe(&x, &y)?;
            }
            assert_relative_eq!(model.coefficients(), batch.coefficients(), epsilon = 1e-12);
            let [by_rows, at_once] =
                [model, batch].map(|m| m.ln_predictive(&x.column(0), &y.column(0)));
            assert_relative_eq!(by_rows, at_once, epsilon = 1e-12, max_relative = 1e-12);
        }
    }
    Ok(())
}
