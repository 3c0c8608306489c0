//! Each size has its own kernel or its own last register, and all give the sums of whole numbers.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::DMatrix;
use rand::RngExt;

use crate::support::rng;

fn whole_numbers(count: usize, dim: usize) -> DMatrix<f64> {
    let rng = &mut rng((count + dim) as u64);
    DMatrix::from_fn(count, dim, |_, _| f64::from(rng.random_range(-9..10)))
}

fn pushed(rows: &DMatrix<f64>, weights: &[f64]) -> Result<GaussianStats> {
    let mut stats = GaussianStats::new(rows.ncols())?;
    for (row, &weight) in rows.row_iter().zip(weights) {
        stats.push_weighted(&row, weight)?;
    }
    Ok(stats)
}

/// Weights of one, and whole weights of which some are zero.
fn weightings(count: usize) -> [Vec<f64>; 2] {
    [
        vec![1.0; count],
        (0..count).map(|i| (i % 3) as f64).collect(),
    ]
}

fn batch(rows: &DMatrix<f64>, weights: &[f64]) -> Result<GaussianStats> {
    match weights[0] {
        0.0 => GaussianStats::from_weighted_columns(&rows.transpose(), weights),
        _ => GaussianStats::from_rows(rows),
    }
}

#[test]
fn of_data_pushed_or_in_a_small_batch_until_only_ties_are_left() -> Result<()> {
    for (dim, weights) in (1..20).flat_map(|dim| weightings(43).map(|weights| (dim, weights))) {
        let mut offsets = whole_numbers(43, dim);
        offsets.set_row(2, &offsets.row(1).into_owned());
        let weighted = DMatrix::from_fn(43, dim, |i, j| weights[i] * offsets[(i, j)]);
        let (total, sums) = (weights.iter().sum::<f64>(), weighted.row_sum());
        let scatter = (weighted.tr_mul(&offsets) * total - sums.tr_mul(&sums)) / total;
        let rows = offsets.map_with_location(|_, j, x| x + [0.0, 30.0, 1.7e15][j % 3]);
        for mut stats in [pushed(&rows, &weights)?, batch(&rows, &weights)?] {
            assert_relative_eq!(
                stats.scatter(),
                scatter,
                max_relative = 1e-15,
                epsilon = 1e-20
            );
            for i in (3..43).chain([0]) {
                stats.remove_weighted(&rows.row(i), weights[i])?;
            }
            assert_eq!(stats.scatter(), DMatrix::zeros(dim, dim));
            assert_eq!(stats.mean(), rows.row(1).transpose());
        }
    }
    Ok(())
}

/// The mean's rounding is a fifth of a standard deviation.
#[test]
fn of_data_in_a_large_batch_far_from_zero() -> Result<()> {
    for (dim, count) in [(1, 300_000), (2, 700), (9, 5000)] {
        for weights in weightings(count) {
            let near = whole_numbers(count, dim);
            let rows = near.add_scalar(8e15);
            let (mut far, mut near) = (batch(&rows, &weights)?, batch(&near, &weights)?);
            for stats in [(&mut far, 8e15), (&mut near, 0.0)] {
                stats
                    .0
                    .push_weighted(&vec![stats.1 + 5.0; dim], count as f64)?;
            }
            assert_relative_eq!(far.scatter(), near.scatter(), max_relative = 1e-13);
        }
    }
    Ok(())
}

/// Adding a multiple of the first axis to the others leaves the determinant as it was.
#[test]
fn of_data_in_a_large_collinear_batch() -> Result<()> {
    let ln_det = |stats| Ok(MultivariateGaussian::fit(&stats)?.covariance().ln_det());
    for (dim, weights) in (2..10).flat_map(|dim| weightings(2101).map(|weights| (dim, weights))) {
        let mut plain = whole_numbers(2101, dim).map(|x| x / 8.0);
        // Beside this row, an offset from a mean of 20 standard deviations needs two floats.
        plain[(1500, 0)] = -13.875;
        for mean in [0.0, 13e9, 1e14] {
            let rows = plain.map_with_location(|i, j, x| {
                if j == 0 {
                    x
                } else {
                    x + 1e9 * plain[(i, 0)] + mean
                }
            });
            assert_relative_eq!(
                ln_det(batch(&rows, &weights)?)?,
                ln_det(batch(&plain, &weights)?)?,
                epsilon = 1e-9
            );
        }
    }
    Ok(())
}

/// The same shear, of the data and of the prior, leaves the evidence and the fitted values as they were.
#[test]
fn of_data_that_are_collinear_in_a_posterior_or_a_regression() -> Result<()> {
    const SLOPES: [f64; 4] = [0.0, 1e3, 1e7, 1e10];
    for dim in [2, 3, 5, 8, 9, 15, 16, 17, 23, 37] {
        let (plain, count) = (whole_numbers(3 * dim + 4, dim), 3 * dim + 4);
        let response = DMatrix::from_fn(count, 1, |i, _| (i as f64).sin());
        let mut readings = Vec::new();
        for slope in SLOPES {
            let mut shear = DMatrix::identity(dim, dim);
            shear.view_mut((1, 0), (dim - 1, 1)).fill(slope);
            let rows = &plain * shear.transpose();
            let wishart = Wishart::from_rate(dim as f64 + 1.0, Spd::from_cholesky(&shear)?)?;
            let prior = GaussianWishart::new(vec![0.0; dim], 1.0, wishart)?;
            let stats = GaussianStats::from_rows(&rows)?;
            let mut posterior = prior.posterior(&stats)?;
            posterior.forget(&rows.row(0))?;
            posterior.forget(&rows.row(1))?;
            posterior.observe(&rows.row(0))?;
            let coefficients = RegressionStats::from_rows(&rows, &response)?.least_squares()?;
            readings.push([
                prior.ln_evidence(&stats)?,
                posterior.ln_predictive(&rows.row(1)),
                MultivariateGaussian::fit(&stats)?.covariance().ln_det(),
                coefficients[dim - 1],
            ]);
        }
        for (sheared, slope) in readings.iter().zip(SLOPES).skip(1) {
            // This is far less than an ulp of the rows would move them by.
            let rounding = 1e-14 + 1e-29 * slope * slope;
            assert_relative_eq!(
                sheared[..],
                readings[0][..],
                max_relative = 1e-12,
                epsilon = rounding
            );
        }
    }
    Ok(())
}
