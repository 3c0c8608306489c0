//! The laws of `GaussianStats`.

use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Matrix3xX};

use crate::dense::{assert_all_close, assert_close};
use crate::support::{inputs, rng};

/// Holds each of `all` against two plain passes over the columns of `points`.
#[track_caller]
pub fn assert_statistics(all: &[GaussianStats], points: &DMatrix<f64>, weights: &DVector<f64>) {
    let weight = weights.sum();
    let mean = points * (weights / weight);
    let centred = points.map_with_location(|i, j, x| (x - mean[i]) * weights[j].sqrt());
    let mut scatter = &centred * centred.transpose();
    if weights.len() == 1 {
        scatter.fill(0.0);
    }
    for (index, stats) in all.iter().enumerate() {
        let name = format!("route {index} over {:?}", points.shape());
        assert_close(&name, stats.weight(), weight);
        assert_all_close(&name, &stats.mean(), &mean);
        assert_all_close(&name, &stats.scatter(), &scatter);
        assert_eq!(stats.scatter(), stats.scatter().transpose(), "{name}");
    }
}

fn data(dim: usize, count: usize) -> (DMatrix<f64>, DVector<f64>) {
    let rng = &mut rng(1);
    (
        inputs::matrix(rng, dim, count).add_scalar(-4.0),
        inputs::positive_vector(rng, count),
    )
}

#[test]
fn pushed_and_merged_statistics_equal_pooled_ones() -> bartlett::Result<()> {
    for dim in [1, 4, 19] {
        let (points, weights) = data(dim, 60);
        let mut pushed = GaussianStats::new(dim)?;
        for (x, &weight) in points.column_iter().zip(&weights) {
            pushed.push_weighted(&x, weight)?;
        }
        let mut merged = GaussianStats::new(dim)?;
        for (start, count) in [(0, 1), (1, 0), (1, 40), (41, 19)] {
            let (points, weights) = (points.columns(start, count), weights.rows(start, count));
            merged.merge(&GaussianStats::from_weighted_columns(&points, &weights)?)?;
        }
        assert_statistics(&[pushed, merged], &points, &weights);
    }
    Ok(())
}

#[test]
fn removing_undoes_pushing() -> bartlett::Result<()> {
    let (points, weights) = data(5, 30);
    let mut stats = GaussianStats::from_weighted_columns(&points, &weights)?;
    let extra = [1.0, -2.0, 0.5, 3.0, -7.0];
    stats.push(&extra)?;
    for j in 20..30 {
        stats.remove_weighted(&points.column(j), weights[j])?;
    }
    stats.remove(&extra)?;
    assert_statistics(
        &[stats],
        &points.columns(0, 20).into(),
        &weights.rows(0, 20).into(),
    );
    Ok(())
}

#[test]
fn removing_every_point_leaves_empty_statistics() -> bartlett::Result<()> {
    for count in [1, 2, 3, 12] {
        let (points, _) = data(3, count);
        let mut stats = GaussianStats::from_columns(&points)?;
        points.column_iter().try_for_each(|x| stats.remove(&x))?;
        assert_eq!(stats, GaussianStats::new(3)?);
    }
    Ok(())
}

#[test]
fn a_weight_counts_repeats_and_zero_drops_a_point() -> bartlett::Result<()> {
    let (mut points, _) = data(3, 4);
    points.column_mut(0).fill(1e200);
    let stats = GaussianStats::from_weighted_columns(&points, &[0.0, 2.0, 1.0, 3.0])?;
    assert_statistics(
        &[stats],
        &points.select_columns(&[1, 1, 2, 3, 3, 3]),
        &DVector::repeat(6, 1.0),
    );
    let nothing = GaussianStats::from_weighted_columns(&points, &[0.0; 4])?;
    assert_eq!(nothing, GaussianStats::new(3)?);
    Ok(())
}

#[test]
fn a_large_mean_keeps_the_scatter() -> bartlett::Result<()> {
    for (dim, count) in [(2, 100_000), (5, 1003), (40, 5000)] {
        // On this grid, adding 1e9 is exact.
        let small = data(dim, count).0.map(|x| (x * 1024.0).round() / 1024.0);
        let (large, want) = (
            small.add_scalar(1e9),
            GaussianStats::from_columns(&small)?.scatter(),
        );
        let mut pushed = GaussianStats::new(dim)?;
        large.column_iter().try_for_each(|x| pushed.push(&x))?;
        let columns = GaussianStats::from_columns(&large)?;
        for stats in [
            columns,
            GaussianStats::from_rows(&large.transpose())?,
            pushed,
        ] {
            // An ulp of the data, 1.2e-7, moves the scatter by about that share.
            assert!((stats.scatter() - &want).amax() < 1e-7 * want.amax());
            assert_all_close("mean", &stats.mean(), &small.column_mean().add_scalar(1e9));
        }
    }
    Ok(())
}

/// A kernel that centres on an early point, and corrects afterwards, would cancel here.
#[test]
fn an_outlying_start_of_little_weight_costs_no_digits() -> bartlett::Result<()> {
    for dim in [2, 11] {
        let (mut points, mut weights) = data(dim, 3000);
        points.columns_mut(0, 300).add_scalar_mut(1e7);
        weights.rows_mut(0, 300).fill(1e-16);
        let columns = GaussianStats::from_weighted_columns(&points, &weights)?;
        let rows = GaussianStats::from_weighted_rows(&points.transpose(), &weights)?;
        assert_statistics(&[columns, rows], &points, &weights);
    }
    Ok(())
}

#[test]
fn fixed_size_equals_dynamic_size() -> bartlett::Result<()> {
    let (points, _) = data(3, 50);
    let fixed = GaussianStats::from_columns(&Matrix3xX::from_column_slice(points.as_slice()))?;
    let dynamic = GaussianStats::from_columns(&points)?;
    assert_all_close("mean", &fixed.mean(), &dynamic.mean());
    assert_all_close("scatter", &fixed.scatter(), &dynamic.scatter());
    Ok(())
}

/// A batch is centred on the mean so far, which here is always far from the next points.
#[test]
fn drifting_data_and_weights_cost_no_digits() -> bartlett::Result<()> {
    let count = 5003;
    for dim in 1..=10 {
        let points = data(dim, count)
            .0
            .map_with_location(|i, j, x| x + ((1 + i) * j) as f64);
        let gaps = |j: usize| f64::from(j / 700 % 2 == 1);
        let weighings: [&dyn Fn(usize) -> f64; 4] = [
            &|_| 1.0,
            &|j| 1.01f64.powi(j as i32),
            &|j| 0.99f64.powi(j as i32),
            &gaps,
        ];
        for weight in weighings {
            let weights = DVector::from_fn(count, |j, _| weight(j));
            let columns = GaussianStats::from_weighted_columns(&points, &weights)?;
            let diagonal = DiagonalStats::from_weighted_columns(&points, &weights)?;
            assert_all_close(
                "diagonal",
                &diagonal.scatter_diagonal(),
                &columns.scatter_diagonal(),
            );
            let rows = GaussianStats::from_weighted_rows(&points.transpose(), &weights)?;
            assert_statistics(&[columns, rows], &points, &weights);
        }
    }
    Ok(())
}

#[test]
fn a_diagonal_of_many_axes_is_each_axis_alone() -> bartlett::Result<()> {
    let (points, weights) = data(2500, 300);
    let columns = DiagonalStats::from_weighted_columns(&points, &weights)?;
    let rows = DiagonalStats::from_weighted_rows(&points.transpose(), &weights)?;
    let want = DVector::from_fn(2500, |axis, _| {
        let alone =
            ScalarStats::from_weighted_slice(points.row(axis).transpose().as_slice(), &weights);
        alone.unwrap().scatter()
    });
    assert_all_close("columns", &columns.scatter_diagonal(), &want);
    assert_all_close("rows", &rows.scatter_diagonal(), &want);
    Ok(())
}

/// Each square of 1 is half an ulp of the two large ones, and would be lost if added alone.
#[test]
fn the_scatter_of_a_few_points_is_rounded_once() -> bartlett::Result<()> {
    let large = 2f64.powi(26);
    let points = DMatrix::from_fn(3, 30, |_, j| {
        [large, 1.0][usize::from(j > 1)] * [1.0, -1.0][j % 2]
    });
    let scatter = GaussianStats::from_columns(&points)?.scatter();
    assert_eq!(scatter, DMatrix::repeat(3, 3, 2.0 * large * large + 28.0));
    Ok(())
}

#[test]
fn a_point_that_was_never_in_cannot_leave_a_negative_scatter() -> bartlett::Result<()> {
    let mut stats = GaussianStats::from_columns(&data(2, 5).0)?;
    stats.discount(-0.0)?;
    (0..3).try_for_each(|_| stats.push(&[1.0, 2.0]))?;
    assert!(stats.remove(&[3.0, 5.0]).is_err());
    Ok(())
}
