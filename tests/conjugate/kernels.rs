//! The batch kernels against plain loops, at every SIMD level and across their block boundaries.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::log_weights::{softmax, softmax_columns, softmax_rows};
use bartlett::nalgebra::{DMatrix, DVector};
use bartlett::prelude::*;

use crate::support::{inputs, rng};

const SHAPES: [(usize, usize); 9] = [
    (1, 2),
    (5, 3),
    (17, 8),
    (16, 17),
    (300, 5),
    (513, 33),
    (1100, 12),
    (60, 70),
    (30_011, 19),
];

#[test]
fn batch_diagonal_statistics_are_the_diagonal_of_the_full() -> Result<()> {
    let rng = &mut rng(1);
    for (count, dim) in SHAPES {
        let (rows, weights) = (
            inputs::matrix(rng, count, dim).add_scalar(30.0),
            inputs::positive_vector(rng, count),
        );
        let mean = rows.tr_mul(&weights) / weights.sum();
        let squares = DVector::from_fn(dim, |j, _| {
            rows.column(j).map(|x| (x - mean[j]).powi(2)).dot(&weights)
        });
        let by_columns = DiagonalStats::from_weighted_columns(&rows.transpose(), &weights)?;
        for stats in [
            DiagonalStats::from_weighted_rows(&rows, &weights)?,
            by_columns,
        ] {
            assert_relative_eq!(stats.mean(), mean, max_relative = 1e-13);
            assert_relative_eq!(
                stats.scatter_diagonal(),
                squares,
                epsilon = 1e-20,
                max_relative = 1e-12
            );
        }
        let full = GaussianStats::from_rows(&rows)?.scatter().diagonal();
        assert_relative_eq!(
            DiagonalStats::from_rows(&rows)?.scatter_diagonal(),
            full,
            max_relative = 1e-12
        );
    }
    Ok(())
}

#[test]
fn batch_regression_statistics_factor_the_gram_matrix() -> Result<()> {
    let rng = &mut rng(2);
    for (count, dim) in SHAPES {
        let (mut rows, weights, k) = (
            inputs::matrix(rng, count, dim),
            inputs::positive_vector(rng, count),
            dim / 2,
        );
        // An indicator is zero through whole blocks.
        rows.column_mut(0).rows_mut(0, count / 2).fill(0.0);
        let (x, y) = (rows.columns(0, k), rows.columns_range(k..));
        let weighted = rows
            .map_with_location(|i, _, x| x * weights[i])
            .tr_mul(&rows);
        for (stats, want) in [
            (RegressionStats::from_rows(&x, &y)?, rows.tr_mul(&rows)),
            (
                RegressionStats::from_columns(&x.transpose(), &y.transpose())?,
                rows.tr_mul(&rows),
            ),
            (
                RegressionStats::from_weighted_rows(&x, &y, &weights)?,
                weighted,
            ),
        ] {
            let factor = stats.factor();
            assert_relative_eq!(factor.tr_mul(&factor), want, epsilon = 1e-13 * count as f64);
            assert!(factor == factor.upper_triangle() && factor.diagonal().min() >= 0.0);
        }
    }
    Ok(())
}

/// Three heavy rows fix three of six directions. The light ones decide the rest, in any unit.
#[test]
fn batch_regression_statistics_keep_light_rows_beside_heavy_ones() -> Result<()> {
    let rng = &mut rng(3);
    let (x, truth) = (inputs::matrix(rng, 2000, 6), inputs::matrix(rng, 6, 2));
    for (heavy, unit) in [(1e12, 1.0), (1e40, 1.0), (1e40, 1e-180), (1e20, 1e130)] {
        let mut weights = DVector::repeat(2000, 1.0);
        [5, 700, 1999].into_iter().for_each(|i| weights[i] = heavy);
        let stats =
            RegressionStats::from_weighted_rows(&(&x * unit), &(&x * &truth * unit), &weights)?;
        let noise = InverseWishart::new(3.0, DMatrix::identity(2, 2))?;
        let vague = Spd::from_cholesky(DMatrix::identity(6, 6) * (1e10 / unit))?;
        let posterior = MatrixGaussianInverseWishart::new(DMatrix::zeros(6, 2), vague, noise)?
            .posterior(&stats)?;
        assert_relative_eq!(posterior.coefficients(), truth, epsilon = 1e-13);
    }
    Ok(())
}

#[test]
fn batch_softmax_is_the_softmax_of_each_list() -> Result<()> {
    let rng = &mut rng(4);
    for ((count, dim), spread) in SHAPES
        .into_iter()
        .zip([1.0, 30.0, 400.0].into_iter().cycle())
    {
        let mut want = (inputs::matrix(rng, dim, count) * spread).add_scalar(-900.0);
        want[(1, count / 2)] = f64::NEG_INFINITY;
        let (mut columns, mut rows) = (want.clone(), want.transpose());
        let sums: Vec<_> = want
            .as_mut_slice()
            .chunks_mut(dim)
            .map(softmax)
            .collect::<Result<_>>()?;
        for got in [softmax_columns(&mut columns)?, softmax_rows(&mut rows)?] {
            assert_relative_eq!(
                got.as_slice(),
                &sums[..],
                epsilon = 1e-13,
                max_relative = 1e-15
            );
        }
        for got in [columns, rows.transpose()] {
            assert_relative_eq!(got, want, epsilon = 2e-308, max_relative = 1e-14);
            assert_eq!(got[(1, count / 2)], 0.0);
        }
    }
    Ok(())
}

#[test]
fn the_lower_simd_levels_agree() {
    for level in ["scalar", "avx2"] {
        crate::support::rerun(&["kernels::batch_"], &[("BARTLETT_SIMD", level)]);
    }
}

#[cfg(feature = "rayon")]
#[test]
fn no_result_depends_on_the_number_of_threads() {
    let rows = inputs::matrix(&mut rng(5), 70_001, 19);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| {
            let (regression, mut shares) = (
                RegressionStats::from_rows(&rows.columns(0, 15), &rows.columns(15, 4)),
                rows.clone(),
            );
            (
                regression.unwrap(),
                DiagonalStats::from_rows(&rows).unwrap(),
                softmax_rows(&mut shares).unwrap(),
                shares,
            )
        })
    });
    assert!(one == three);
}
