//! Every scatter that data leave behind loads again, and an indefinite one does not.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, DVector, dmatrix};
use bartlett::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::storage::sample::reloaded;
use crate::support::{TestRng, inputs, rng};

/// Points in columns, which span few dimensions, in mixed units, far from zero and with outliers.
fn awkward_data(rng: &mut TestRng) -> DMatrix<f64> {
    let dim = *[2, 2, 3, 5, 9, 20].choose(rng).unwrap();
    let (rank, count) = (rng.random_range(1..=dim), rng.random_range(1..30));
    let mut data = inputs::matrix(rng, dim, rank) * inputs::matrix(rng, rank, count);
    for mut point in data.column_iter_mut() {
        if rng.random_bool(0.1) {
            point *= 10f64.powf(rng.random_range(1.0..6.0));
        }
    }
    for mut axis in data.row_iter_mut() {
        axis *= *[0.0, 1.0, 1.0, 1.0, 1.0].choose(rng).unwrap();
        axis.add_scalar_mut(*[0.0, 0.0, 0.1, 1e6, 1e11, 1e15].choose(rng).unwrap());
        axis *= *[1.0, 1.0, 1e-9, 1e9, 1e-160, 1e-200, 1e100]
            .choose(rng)
            .unwrap();
    }
    data
}

#[test]
fn batches_merges_and_removals_load_again() -> Result<()> {
    let (mut rng, mut removals) = (rng(6), 0);
    for _ in 0..1500 {
        let data = awkward_data(&mut rng);
        let decades = *[0.0, 0.0, 1.0, 5.0].choose(&mut rng).unwrap();
        let weights: DVector<f64> =
            inputs::vector(&mut rng, data.ncols()).map(|x| 10f64.powf(decades * x));
        let mut stats = reloaded(&GaussianStats::from_weighted_columns(&data, &weights)?);
        let mut pushed = reloaded(&GaussianStats::new(data.nrows())?);
        for (x, &weight) in data.column_iter().zip(&weights) {
            pushed.push_weighted(&x, weight)?;
        }
        if rng.random() {
            stats.merge(&pushed)?;
        }
        for (x, &weight) in data.column_iter().zip(&weights) {
            if stats.remove_weighted(&x, weight).is_ok() {
                removals += 1;
                reloaded(&stats);
            }
        }
        stats.merge(&pushed)?;
        stats.discount(*[0.0, 1e-320, 1e-300, 0.3].choose(&mut rng).unwrap())?;
        reloaded(&stats);
    }
    assert!(removals > 5000, "{removals}");
    Ok(())
}

#[test]
fn singular_regressions_load_again() -> Result<()> {
    let mut rng = rng(7);
    for _ in 0..300 {
        let data = awkward_data(&mut rng);
        let (x, y) = (data.rows(1, data.nrows() - 1), data.rows(0, 1));
        let mut stats = reloaded(&RegressionStats::from_columns(&x, &y)?);
        for (x, y) in x.column_iter().zip(y.column_iter()) {
            if stats.remove(&x, &y).is_ok() {
                reloaded(&stats);
            }
        }
    }
    Ok(())
}

#[test]
fn a_long_window_on_a_line_loads_again() -> Result<()> {
    let point = |i: u32| [1.0, 0.3, -1.7].map(|slope| 1e9 + slope * f64::from(i).sin());
    let mut stats = GaussianStats::new(3)?;
    for i in 0..200_000 {
        stats.push(&point(i))?;
        if i >= 10 {
            stats.remove(&point(i - 10))?;
        }
    }
    reloaded(&stats);
    reloaded(&GaussianStats::from_weighted_rows(
        &dmatrix![1.5, 2.5],
        &[0.0],
    )?);
    Ok(())
}

#[test]
fn an_indefinite_scatter_of_format_1_is_refused_in_any_units() -> Result<()> {
    // In the second, each pair of axes alone is possible.
    let just_over = [[1.0, 1.000001, 0.0], [1.000001, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let opposed = [[1.0, -0.6, -0.6], [-0.6, 1.0, -0.6], [-0.6, -0.6, 1.0]];
    let flat_axis = [[0.0, 0.1, 0.0], [0.1, 1.0, 0.0], [0.0, 0.0, 1.0]];
    for correlations in [just_over, opposed, flat_axis] {
        for units in [[1.0, 1.0, 1.0], [1e-9, 1e9, 1e100]] {
            let axes = [0, 1, 2];
            let ledger = json!({"weight": 2.0, "count": 2, "peak": 2.0});
            let mut stored = json!({"version": 1, "ledger": ledger, "wear": [1.0, 1.0, 1.0]});
            stored["mean"] = json!(units.map(|unit| 1e3 * unit));
            stored["scatter"] =
                json!(axes.map(|i| axes.map(|j| correlations[i][j] * (units[i] * units[j]))));
            let error = serde_json::from_value::<GaussianStats>(stored)
                .unwrap_err()
                .to_string();
            assert!(
                error.contains("scatter is not positive semi-definite"),
                "{error}"
            );
        }
    }
    Ok(())
}
