//! Data as people have them: timestamps, windows, collinear columns, ties and fill values.

use approx::assert_relative_eq;
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector, Matrix2, dmatrix, matrix};
use rand::RngExt;

use crate::sums::exact::{Gram, Row, ln_evidence, ratio};
use crate::support::{inputs, rng};

const STEPS: usize = 1_000_000;

#[test]
fn a_window_slides_over_timestamps() -> Result<()> {
    let (time, mut stats) = (|i: usize| 1.7e9 + 0.1 * i as f64, ScalarStats::new());
    for i in 0..STEPS {
        stats.push(time(i))?;
        i.checked_sub(10)
            .map_or(Ok(()), |old| stats.remove(time(old)))?;
    }
    let fresh = ScalarStats::from_slice(&Vec::from_iter((STEPS - 10..STEPS).map(time)))?;
    assert_relative_eq!(stats.scatter(), 0.825, max_relative = 1e-5);
    assert_eq!(stats, fresh);
    Ok(())
}

#[test]
fn a_posterior_slides_over_timestamps() -> Result<()> {
    let (time, steps) = (|i: usize| 1.7e9 + 0.01 * i as f64, STEPS / 10);
    let prior = GaussianGamma::new(1.7e9, 1e-12, Gamma::from_rate(1.0, 1e-6)?)?;
    let mut posterior = prior;
    for i in 0..steps {
        posterior.observe(time(i))?;
        i.checked_sub(10)
            .map_or(Ok(()), |old| posterior.forget(time(old)))?;
    }
    assert_relative_eq!(posterior.gamma().rate(), 0.00413, max_relative = 2e-3);
    assert_eq!(
        posterior,
        prior.posterior(&ScalarStats::from_slice(&Vec::from_iter(
            (steps - 10..steps).map(time)
        ))?)?
    );
    Ok(())
}

#[test]
fn a_regression_slides_along_its_regressor() -> Result<()> {
    let (x, y) = (|i: usize| [1.0, i as f64], |i: usize| [(i as f64).sin()]);
    let mut stats = RegressionStats::new(2, 1)?;
    for i in 0..=STEPS {
        stats.push(&x(i), &y(i))?;
        i.checked_sub(50)
            .map_or(Ok(()), |old| stats.remove(&x(old), &y(old)))?;
    }
    let rows = Vec::from_iter((STEPS - 49..=STEPS).map(|i| Row {
        x: [&x(i)[..], &y(i)].concat(),
        weight: 1.0,
    }));
    let swept = Gram::of(&rows, 3, &|x| x).swept(2);
    assert_relative_eq!(
        stats.least_squares()?,
        dmatrix![swept.coefficient(0, 2); swept.coefficient(1, 2)],
        max_relative = 1e-12
    );
    Ok(())
}

#[test]
fn starts_and_ends_keep_their_durations() -> Result<()> {
    for count in [4, 1000] {
        let start = |i: usize| 1.7e12 + 1e10 * (i % 4) as f64 + 1e3 * (i / 4) as f64;
        let data = DMatrix::from_fn(count, 2, |i, j| {
            start(i) + j as f64 * [120.0, 480.0, 90.0, 350.0][i % 4]
        });
        let location = data.row_mean().transpose().map(f64::round);
        let prior = GaussianWishart::new(
            &location,
            0.01,
            Wishart::from_rate(4.0, DMatrix::identity(2, 2))?,
        )?;
        let mut before = Gram::of(
            &[Row {
                x: vec![1.0, location[0], location[1]],
                weight: 0.01,
            }],
            3,
            &|x| x,
        );
        (1..3).for_each(|i| before.0[i][i] += ratio(1.0));
        let mut after = before.clone();
        data.row_iter()
            .for_each(|row| after.add(&[1.0, row[0], row[1]].map(ratio), 1.0));
        let want = ln_evidence([&before, &after], 1, 4.0, count as f64);
        assert_relative_eq!(
            prior.ln_evidence(&GaussianStats::from_rows(&data)?)?,
            want,
            max_relative = 1e-12
        );
        assert!(count > 4 || (want + 244.18).abs() < 0.01, "{want}");
    }
    Ok(())
}

/// The prior B₀ = 0, V = `variance` I and IW(3, `scale`) of three regressors, and its exact sums.
fn ridge(variance: f64, scale: f64) -> Result<(MatrixGaussianInverseWishart, Gram)> {
    let noise = InverseWishart::new(3.0, dmatrix![scale])?;
    let rows = DMatrix::identity(3, 3) * variance;
    let mut gram = Gram::of(&[], 4, &|x| x);
    (0..3).for_each(|i| gram.0[i][i] = ratio(variance).recip());
    gram.0[3][3] = ratio(scale);
    let prior = MatrixGaussianInverseWishart::new(DMatrix::zeros(3, 1), rows, noise)?;
    Ok((prior, gram))
}

fn regression_of(rows: &[[f64; 4]], gram: &mut Gram) -> Result<RegressionStats> {
    rows.iter().for_each(|row| gram.add(&row.map(ratio), 1.0));
    let data = DMatrix::from_row_slice(rows.len(), 4, rows.as_flattened());
    RegressionStats::from_rows(&data.columns(0, 3), &data.columns(3, 1))
}

#[test]
fn two_timestamps_leave_the_intercept_its_prior_variance() -> Result<()> {
    for start in [1.7e9, 1.7e12, 1.7e15] {
        let (prior, mut gram) = ridge(1.0, 1.0)?;
        let rows = [0.0, 1.0, 2.0, 3.0, 4.0].map(|i| [1.0, start + i, start + i + 3600.0, i % 3.0]);
        let got = prior.posterior(&regression_of(&rows, &mut gram)?)?;
        let got = got.row_covariance().to_matrix();
        for j in 0..3 {
            // The coefficients of this response are a column of the inverse.
            (0..3).for_each(|i| gram.0[i][3] = ratio(f64::from(i == j)));
            for i in 0..3 {
                let want = gram.swept(3).coefficient(i, 3);
                assert_relative_eq!(got[(i, j)], want, max_relative = 1e-12);
            }
        }
    }
    Ok(())
}

#[test]
fn a_batch_with_one_outlier_keeps_what_its_other_rows_say() -> Result<()> {
    let mut rows = [-1.4, 0.1, 1.6, 1.1, -0.9]
        .map(|x| [1.0, x, x, 2.0 * x])
        .to_vec();
    rows.insert(3, [1.0, 5e7, 3.5e7, 4.5e7]);
    let (prior, before) = ridge(1e6, 1e-6)?;
    let mut after = before.clone();
    let stats = regression_of(&rows, &mut after)?;
    let want = ln_evidence([&before, &after], 3, 3.0, 6.0);
    assert_relative_eq!(prior.ln_evidence(&stats)?, want, max_relative = 1e-12);
    for (i, got) in prior.posterior(&stats)?.coefficients().iter().enumerate() {
        assert_relative_eq!(*got, after.swept(3).coefficient(i, 3), max_relative = 1e-12);
    }
    Ok(())
}

#[track_caller]
fn assert_dependent<T: std::fmt::Debug>(outcome: Result<T>, reason: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLittleData, "{error}");
    assert!(error.to_string().contains(reason), "{error}");
}

#[test]
fn dependent_regressors_are_refused_by_name() -> Result<()> {
    let x =
        matrix![1000.0, 1001.0, 1.0; 2000.0, 2003.0, 3.0; 3000.0, 3002.0, 2.0; 4000.0, 4001.0, 1.0];
    let stats = RegressionStats::from_rows(&x, &matrix![1.0; 2.0; 4.0; 3.0])?;
    assert_dependent(
        stats.least_squares(),
        "regressor 2 depends on regressors [0, 1]",
    );

    let (rng, mut dummies, mut shares) = (
        &mut rng(1),
        RegressionStats::new(4, 1)?,
        RegressionStats::new(4, 1)?,
    );
    for i in 0..20_000 {
        let (class, parts) = (rng.random_range(0..3), inputs::positive_vector(rng, 3));
        dummies.push_weighted(
            &[
                1.0,
                f64::from(class == 0),
                f64::from(class == 1),
                f64::from(class == 2),
            ],
            &[parts[0]],
            parts[1],
        )?;
        shares.push(
            &(&parts / parts.sum()).insert_row(0, 1.0),
            &[f64::from(class)],
        )?;
        if [10, 300, 19_999].contains(&i) {
            assert_dependent(
                dummies.least_squares(),
                "regressor 3 depends on regressors [0, 1, 2]",
            );
            assert_dependent(
                shares.least_squares(),
                "regressor 3 depends on regressors [0, 1, 2]",
            );
        }
    }
    Ok(())
}

#[test]
fn nists_filip_polynomial_is_fitted() -> Result<()> {
    let filip: serde_json::Value =
        serde_json::from_str(include_str!("../cases/filip.json")).unwrap();
    let data = DMatrix::from_fn(82, 12, |i, j| {
        let [x, y] = [0, 1].map(|k| filip["points"][i][k].as_f64().unwrap());
        if j < 11 { x.powi(j as i32) } else { y }
    });
    let rows = Vec::from_iter(data.row_iter().map(|row| Row {
        x: row.iter().copied().collect(),
        weight: 1.0,
    }));
    let swept = Gram::of(&rows, 12, &|x| x).swept(11);
    let mut pushed = RegressionStats::new(11, 1)?;
    (rows.iter()).try_for_each(|row| pushed.push(&row.x[..11], &row.x[11..]))?;
    for stats in [
        RegressionStats::from_rows(&data.columns(0, 11), &data.columns(11, 1))?,
        pushed,
    ] {
        for (i, &got) in stats.least_squares()?.iter().enumerate() {
            assert_relative_eq!(got, swept.coefficient(i, 11), max_relative = 1e-9);
            // Rounding the powers to floats has already cost the certified values their eighth digit.
            assert_relative_eq!(
                got,
                filip["certified"][i].as_f64().unwrap(),
                max_relative = 1e-7
            );
        }
    }
    Ok(())
}

#[test]
fn too_few_rows_are_refused_however_they_came() -> Result<()> {
    let mut stats = GaussianStats::from_rows(&matrix![6.3, 4.8; 6.2, 5.4; 5.7, 5.7])?;
    MultivariateGaussian::fit(&stats)?;
    stats.remove(&[5.7, 5.7])?;
    assert_dependent(
        MultivariateGaussian::fit(&stats),
        "column 1 depends on column 0",
    );

    let celsius = inputs::vector(&mut rng(3), 5000) * 10.0;
    let both = DMatrix::from_columns(&[
        celsius.clone(),
        celsius.map(f64::sin),
        celsius.map(|c| 1.8 * c + 32.0),
    ]);
    assert_dependent(
        MultivariateGaussian::fit(&GaussianStats::from_rows(&both)?),
        "column 2 depends on column 0",
    );
    Ok(())
}

#[test]
fn rows_that_all_agree_have_no_scatter() -> Result<()> {
    for (tie, other) in [
        (3.0, 4.0),
        (0.1, 0.7),
        (0.0, 1e-3),
        (-1.7e9, 0.3),
        (0.3, 1e20),
        (0.3, 9.97e36),
    ] {
        for mut stats in [
            ScalarStats::from_slice(&[tie, tie, other])?,
            ScalarStats::from_slice(&[other, tie, tie])?,
        ] {
            stats.remove(other)?;
            assert_eq!(
                (stats.weight(), stats.mean(), stats.scatter()),
                (2.0, tie, 0.0)
            );
        }
    }
    Ok(())
}

#[test]
fn a_fill_value_comes_out_rightly_or_is_refused() -> Result<()> {
    let data = inputs::matrix(&mut rng(4), 2, 9);
    let prior = GaussianWishart::new([0.0; 2], 0.3, Wishart::from_rate(3.5, Matrix2::identity())?)?;
    let (stats, probe) = (GaussianStats::from_columns(&data)?, [0.4, -0.9]);
    let posterior = prior.posterior(&stats)?;
    for fill in [1e8, 1e10, 1e12, 1e14, 1e20, 9.97e36] {
        for x in [[fill, 0.5], [fill, -fill]] {
            let (mut summed, mut updated) = (stats.clone(), posterior.clone());
            summed.push(&x)?;
            updated.observe(&x)?;
            let before = (summed.clone(), updated.clone());
            match summed.remove(&x) {
                Ok(()) => {
                    assert_relative_eq!(summed.scatter(), stats.scatter(), max_relative = 1e-9)
                }
                Err(error) => assert!(
                    error.kind() == ErrorKind::Cancellation && fill > 1e8 && summed == before.0
                ),
            }
            match updated.forget(&x) {
                Ok(()) => assert_relative_eq!(
                    updated.ln_predictive(&probe),
                    posterior.ln_predictive(&probe),
                    max_relative = 1e-9
                ),
                Err(error) => assert!(
                    error.kind() == ErrorKind::Cancellation && fill > 1e8 && updated == before.1
                ),
            }
        }
    }
    Ok(())
}

/// Its ulp is no excuse, since the other rows alone decide the directions across it.
#[test]
fn a_fill_value_that_stays_gives_no_wrong_evidence() -> Result<()> {
    let prior = GaussianWishart::new([0.0; 2], 0.5, Wishart::from_rate(3.5, Matrix2::identity())?)?;
    for fill in [1e8, 1e11, 1e13, 1e20] {
        let mut data = inputs::matrix(&mut rng(5), 30, 2);
        data.row_mut(7).copy_from_slice(&[fill, 0.7 * fill]);
        let before = Gram(Vec::from_iter((0..3).map(|i| {
            Vec::from_iter((0..3).map(|j| ratio(f64::from(i == j) * [0.5, 1.0, 1.0][i])))
        })));
        let mut after = before.clone();
        data.row_iter()
            .for_each(|row| after.add(&[1.0, row[0], row[1]].map(ratio), 1.0));
        match prior.ln_evidence(&GaussianStats::from_rows(&data)?) {
            Ok(got) => assert_relative_eq!(
                got,
                ln_evidence([&before, &after], 1, 3.5, 30.0),
                max_relative = 1e-12
            ),
            Err(error) => assert!(error.kind() == ErrorKind::Cancellation && fill > 1e8),
        }
    }
    Ok(())
}

#[test]
fn an_emptied_cluster_is_its_prior_to_the_bit() -> Result<()> {
    let data = inputs::matrix(&mut rng(6), 3, 400);
    let prior = GaussianWishart::new(
        DVector::zeros(3),
        0.3,
        Wishart::from_rate(4.5, DMatrix::identity(3, 3))?,
    )?;
    for count in [1, 2, 30, 400] {
        let mut cluster =
            prior.posterior(&GaussianStats::from_columns(&data.columns(0, count))?)?;
        data.columns(0, count)
            .column_iter()
            .try_for_each(|x| cluster.forget(&x))?;
        assert_eq!(
            (cluster.location(), cluster.strength(), cluster.wishart()),
            (prior.location(), 0.3, prior.wishart())
        );
    }
    Ok(())
}

#[test]
fn equality_does_not_depend_on_the_history() -> Result<()> {
    let data = inputs::matrix(&mut rng(7), 3, 12);
    let prior = GaussianWishart::new(
        DVector::zeros(3),
        0.3,
        Wishart::from_rate(4.5, DMatrix::identity(3, 3))?,
    )?;
    let (mut stats, mut posterior) = (GaussianStats::new(3)?, prior.clone());
    for x in data.column_iter().rev() {
        stats.push(&x)?;
        posterior.observe(&x)?;
    }
    for x in data.columns(8, 4).column_iter() {
        stats.remove(&x)?;
        posterior.forget(&x)?;
    }
    assert_eq!(stats, GaussianStats::from_columns(&data.columns(0, 8))?);
    assert_eq!(posterior, prior.posterior(&stats)?);

    let prior = GaussianInverseGamma::new(0.0, 1.0, InverseGamma::new(2.0, 1.0)?)?;
    let mut posterior = prior;
    (0..2).try_for_each(|_| posterior.observe(2.0))?;
    assert_eq!(
        posterior,
        prior.posterior(&ScalarStats::from_slice(&[2.0; 2])?)?
    );
    Ok(())
}

#[test]
fn a_prior_takes_statistics_of_either_kind_of_size() -> Result<()> {
    let (fixed, dynamic) = (
        matrix![1.0, 2.1; 1.4, 2.9; 0.7, 1.6],
        dmatrix![1.0, 2.1; 1.4, 2.9; 0.7, 1.6],
    );
    let (fixed, dynamic) = (
        GaussianStats::from_rows(&fixed)?,
        GaussianStats::from_rows(&dynamic)?,
    );
    let known = KnownMean::new([0.0; 2], Wishart::from_rate(3.5, Matrix2::identity())?)?;
    assert_eq!(known.posterior(&dynamic)?, known.posterior(&fixed)?);
    let diagonal = DiagonalGaussianGamma::new(vec![0.0; 2], 0.1, 2.0, [1.0, 4.0])?;
    assert_eq!(
        diagonal.ln_evidence(&fixed)?,
        diagonal.ln_evidence(&dynamic)?
    );
    assert_eq!(
        known.posterior(&GaussianStats::new(3)?).unwrap_err().kind(),
        ErrorKind::Shape
    );
    Ok(())
}

#[test]
fn a_regression_of_a_fixed_size_predicts_dynamic_rows() -> Result<()> {
    let noise = InverseWishart::new(3.0, matrix![1.0])?;
    let prior = MatrixGaussianInverseWishart::new(matrix![1.0; 2.0], Matrix2::identity(), noise)?;
    let law = prior.predictive_rows(&dmatrix![1.0, 0.5; 0.0, 3.0; 2.0, 2.0])?;
    assert_eq!(law.location().as_slice(), [2.0, 6.0, 6.0]);
    let error = prior.predictive_rows(&dmatrix![1.0, 0.5, 0.0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_dummy_that_has_faded_keeps_its_coefficient() -> Result<()> {
    let (mut stats, mut sums) = (RegressionStats::new(2, 1)?, [0.0; 2]);
    stats.push(&[1.0, 1.0], &[10.0])?;
    for i in 1..6000 {
        let y = f64::from(i % 7);
        stats.discount(0.9)?;
        stats.push(&[1.0, 0.0], &[y])?;
        sums = [0.9 * sums[0] + y, 0.9 * sums[1] + 1.0];
        let level = sums[0] / sums[1];
        assert_relative_eq!(
            stats.least_squares()?,
            dmatrix![level; 10.0 - level],
            max_relative = 1e-12
        );
    }
    Ok(())
}

#[test]
fn no_weight_changes_the_solution_of_a_square_system() -> Result<()> {
    let x = dmatrix![1.0, 0.14, 1.0; 1.0, 0.5, 0.0; 1.0, 0.47, 0.0];
    let y = dmatrix![1.06; 0.92; 0.16];
    let want = RegressionStats::from_rows(&x, &y)?.least_squares()?;
    for last in [1e-10, 1e-20, 1e-26, 1e-40, 1e-100, 1e-200] {
        let (weights, mut pushed) = ([0.3, 0.15, last], RegressionStats::new(3, 1)?);
        for (i, weight) in weights.into_iter().enumerate() {
            pushed.push_weighted(&x.row(i), &y.row(i), weight)?;
        }
        for stats in [
            pushed,
            RegressionStats::from_weighted_rows(&x, &y, &weights)?,
        ] {
            match stats.least_squares() {
                Ok(got) => assert_relative_eq!(got, want, max_relative = 1e-12),
                // An ulp of the heavy rows then outweighs the light one.
                Err(error) => assert!(last < 1e-28, "{error}"),
            }
        }
    }
    Ok(())
}
