//! The singular covariances that people compute, whose rounding makes them indefinite.

use bartlett::nalgebra::{DMatrix, DVector, dmatrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use rand::RngExt;

use crate::kalman::{assert_all_near, assert_near, assert_refused};
use crate::support::{inputs, rng};

fn centred(covariance: &DMatrix<f64>) -> Result<DegenerateGaussian> {
    DegenerateGaussian::from_covariance(DVector::zeros(covariance.nrows()), covariance)
}

/// Both constructors accept the matrix, and stay this close to it. Returns the rank.
#[track_caller]
fn assert_accepted(
    name: impl std::fmt::Display,
    covariance: &DMatrix<f64>,
    tolerance: f64,
) -> usize {
    let gaussian = centred(covariance).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert_all_near(
        &name,
        &gaussian.covariance().to_matrix(),
        covariance,
        tolerance,
    );
    assert!(
        gaussian.ln_pdf(&gaussian.sample(&mut rng(1))).is_finite(),
        "{name}"
    );
    let (repaired, _) =
        Spd::with_jitter(covariance, 1e-5).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert_all_near(&name, &repaired.to_matrix(), covariance, tolerance);
    gaussian.rank()
}

fn single(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    matrix.map(|x| f64::from(x as f32))
}

#[test]
fn what_conditioning_leaves_of_an_axis_is_nothing() -> Result<()> {
    let p = dmatrix![0.1, 0.03; 0.03, 1.0];
    assert_eq!(
        assert_accepted("Schur", &(&p - p.column(0) * p.row(0) / p[0]), 1e-15),
        1
    );
    for noise in [
        dmatrix![0.5, 1e-17; 1e-17, 0.0],
        dmatrix![0.5, 0.0; 0.0, 0.0],
        dmatrix![0.5, 0.0; 0.0, -1e-17],
        dmatrix![0.5, 1e-17; -2e-17, 0.0],
    ] {
        assert_eq!(assert_accepted(&noise, &noise, 1e-15), 1);
        assert_near(
            &noise,
            centred(&noise)?.ln_pdf(&[0.0; 2]),
            -0.5723649429247,
            1e-13,
        );
    }
    Ok(())
}

#[test]
fn backward_sampling_covariances_are_accepted() {
    let mut season = DMatrix::zeros(5, 5);
    season.view_mut((0, 0), (2, 2)).fill_upper_triangle(1.0, 0);
    season.view_mut((2, 2), (1, 3)).fill(-1.0);
    (season[(3, 2)], season[(4, 3)]) = (1.0, 1.0);
    for (a, g, h) in [
        (
            dmatrix![1.0, 1.0; 0.0, 1.0],
            dmatrix![0.5; 1.0],
            dmatrix![1.0, 0.0],
        ),
        (
            dmatrix![0.5, 0.25; 1.0, 0.0],
            dmatrix![1.0; 0.0],
            dmatrix![1.0, 0.0],
        ),
        (
            dmatrix![0.5, 0.2, 0.1; 1.0, 0.0, 0.0; 0.0, 1.0, 0.0],
            dmatrix![1.0; 0.0; 0.0],
            dmatrix![1.0, 0.0, 0.0],
        ),
        (
            season,
            DMatrix::identity(5, 3) * 0.3,
            dmatrix![1.0, 0.0, 1.0, 0.0, 0.0],
        ),
    ] {
        let (mut p, rng) = (DMatrix::<f64>::identity(a.nrows(), a.nrows()), &mut rng(2));
        for t in 0..199 {
            let cross = &p * h.transpose();
            p -= &cross * cross.transpose() / ((&h * &cross)[0] + rng.random_range(0.3..3.0));
            let next = &a * &p * a.transpose() + &g * g.transpose();
            let gain = &p * a.transpose() * next.clone().try_inverse().unwrap();
            assert_accepted(
                format_args!("{a} at {t}"),
                &(&p - &gain * &next * gain.transpose()),
                1e-12,
            );
            p = next;
        }
    }
}

#[test]
fn a_gaussian_process_posterior_on_a_grid_is_accepted() {
    for (count, length, training) in [
        (41, 0.3, vec![0.25]),
        (101, 0.2, vec![0.1, 0.5, 0.73, 0.9]),
        (60, 0.5, vec![0.1234, 0.4567, 0.789]),
        (200, 0.05, vec![0.0, 0.31, 1.0]),
    ] {
        let grid: Vec<f64> = (0..count)
            .map(|i| f64::from(i) / f64::from(count - 1))
            .collect();
        let kernel = |x: &[f64], y: &[f64]| {
            DMatrix::from_fn(x.len(), y.len(), |i, j| {
                (-0.5 * ((x[i] - y[j]) / length).powi(2)).exp()
            })
        };
        let (cross, inverse) = (
            kernel(&grid, &training),
            kernel(&training, &training).try_inverse().unwrap(),
        );
        let posterior = kernel(&grid, &grid) - &cross * inverse * cross.transpose();
        for amplitude in [1.0, 0.37] {
            assert!(assert_accepted(count, &(&posterior * amplitude), 1e-9) < 70);
        }
    }
}

#[test]
fn a_matrix_that_went_through_single_precision_keeps_its_rank() -> Result<()> {
    let shares = single(&DMatrix::from_fn(4, 4, |i, j| {
        if i == j { 1.0 } else { -1.0 / 3.0 }
    }));
    assert_eq!(assert_accepted("shares", &shares, 1e-6), 3);
    assert!(centred(&shares)?.pdf(&[1.0, 0.5, -2.0, 0.5]) > 0.0);
    assert_eq!(centred(&shares)?.pdf(&[1.0, 0.5, -2.0, 0.6]), 0.0);

    let rng = &mut rng(3);
    for trial in 0..100 {
        let (dim, rank) = [(12, 3), (20, 8), (40, 25)][trial % 3];
        let units = DVector::from_fn(dim, |_, _| {
            10f64.powf((trial % 4) as f64 * rng.random_range(-2.0..2.0))
        });
        let factor = DMatrix::from_diagonal(&units) * inputs::matrix(rng, dim, rank);
        let gaussian = centred(&single(&(&factor * factor.transpose())))?;
        assert_eq!(gaussian.rank(), rank, "trial {trial}");
        assert!(
            gaussian
                .ln_pdf(&(&factor * inputs::vector(rng, rank)))
                .is_finite(),
            "trial {trial}"
        );
    }
    Ok(())
}

#[test]
fn a_multiple_of_such_a_matrix_keeps_its_small_variances() -> Result<()> {
    let rng = &mut rng(5);
    for trial in 0..300 {
        let units = DVector::from_fn(4, |_, _| 10f64.powi(rng.random_range(-5..6)));
        let factor = DMatrix::from_diagonal(&units) * inputs::matrix(rng, 4, 2);
        let given = single(&(&factor * factor.transpose())) * [1.5, 0.1, 252.0][trial % 3];
        let shares = centred(&given)?
            .variances()
            .component_div(&given.diagonal());
        assert_all_near(trial, &shares, &DVector::repeat(4, 1.0), 1e-4);
    }
    Ok(())
}

#[test]
fn rounding_among_dummies_says_nothing_of_an_income() -> Result<()> {
    let rng = &mut rng(6);
    for trial in 0..100 {
        let mut rows = inputs::matrix(rng, 200, 4) * 1e4;
        for mut row in rows.row_iter_mut() {
            let class = rng.random_range(0..3);
            (0..3).for_each(|j| row[j] = f64::from(j == class));
        }
        let stats = GaussianStats::from_rows(&rows)?;
        let covariance = single(&(stats.scatter() / 199.0));
        let law = DegenerateGaussian::from_covariance(stats.mean(), covariance)?;
        let given_all = law.conditional(&[0, 1, 2], &[0.0, 1.0, 0.0])?;
        let given_two = law
            .marginal(&[0, 1, 3])?
            .conditional(&[0, 1], &[0.0, 1.0])?;
        let gap = given_all.mean()[0] - given_two.mean()[0];
        assert!(gap.abs() < 100.0, "trial {trial}: {gap}");
        let ratio = given_all.variances()[0] / given_two.variances()[0];
        assert_near(trial, ratio, 1.0, 1e-3);
    }
    Ok(())
}

#[test]
fn nor_does_that_of_a_total_printed_to_seven_digits() -> Result<()> {
    let rng = &mut rng(9);
    for trial in 0..200 {
        let mut rows = inputs::matrix(rng, 200, 5);
        rows.set_column(3, &rows.columns(0, 3).column_sum());
        let covariance = rows.tr_mul(&rows) / 200.0;
        let printed = covariance.map(|x| format!("{x:.6e}").parse::<f64>().unwrap());
        let law = centred(&printed)?.conditional(&[0, 1, 2, 3], &[0.0; 4])?;
        assert!(law.variances()[0] > 0.5, "trial {trial}");
    }
    Ok(())
}

#[test]
fn a_smooth_process_is_forecast_within_its_range_and_imputed_on_its_support() -> Result<()> {
    let kernel = |i: usize, j| (-0.5 * (i.abs_diff(j) as f64 / 4.9).powi(2)).exp();
    let (process, rng) = (centred(&DMatrix::from_fn(50, 50, kernel))?, &mut rng(7));
    let past = Vec::from_iter(0..37);
    let values = Vec::from_iter(past.iter().map(|&t| (t as f64 / 2.45).sin()));
    let forecast = process.conditional(&past, &values)?;
    assert!(forecast.mean().amax() < 1.5);
    assert!((0.1..1.0).contains(&forecast.variances()[12]));

    let mut rows = process.sample_rows(rng, 60);
    rows.apply(|x| *x = if rng.random_bool(0.4) { f64::NAN } else { *x });
    process.impute_rows(rng, &mut rows)?;
    assert!(process.ln_pdf_rows(&rows)?.min().is_finite());
    Ok(())
}

#[test]
fn a_constraint_holds_to_within_the_rounding_of_its_terms() -> Result<()> {
    let line = DegenerateGaussian::from_factor(vec![0.0; 2], dmatrix![0.1; 0.3])?;
    let a = dmatrix![1.0, 0.0; 3.0, -1.0];
    let mapped = line.affine(&a, &[0.0; 2])?;
    let images = line.sample_rows(&mut rng(8), 200) * a.transpose();
    assert!(mapped.ln_pdf_rows(&images)?.min().is_finite());
    assert_eq!(mapped.pdf(&[0.1, 1e-10]), 0.0);
    Ok(())
}

#[test]
fn jitter_averages_an_inverse_in_single_precision() -> Result<()> {
    let points = DMatrix::from_fn(12, 12, |i, j| (-0.3 * (i.abs_diff(j) as f32).powi(2)).exp());
    let inverse = points.try_inverse().unwrap().map(f64::from);
    assert_refused(
        Spd::new(&inverse),
        ErrorKind::NotPositiveDefinite,
        "not symmetric",
    );
    let (repaired, jitter) = Spd::with_jitter(&inverse, 1e-6)?;
    assert_eq!(jitter, 0.0);
    assert_all_near(
        "inverse",
        &repaired.to_matrix(),
        &inverse.symmetric_part(),
        1e-14,
    );
    Ok(())
}

#[test]
fn a_plainly_indefinite_block_in_small_units_is_refused() {
    let block = dmatrix![1.0, 0.0, 0.0; 0.0, 1.0, 2.0; 0.0, 2.0, 1.0];
    let coupled = dmatrix![1.0, 0.3, 0.2; 0.3, 1.0, 1.5; 0.2, 1.5, 1.0];
    for matrix in [block, coupled] {
        for (large, small) in [
            (1.0, 1e-4),
            (1.0, 1e-6),
            (1.0, 1e-9),
            (1e9, 1.0),
            (1e9, 1e-9),
        ] {
            let units = DMatrix::from_diagonal(&vec![large, small, small].into());
            let scaled = &units * &matrix * &units;
            assert_refused(
                centred(&scaled),
                ErrorKind::NotPositiveDefinite,
                "not positive semi-definite",
            );
            assert_refused(
                Spd::with_jitter(&scaled, 1e-3),
                ErrorKind::NotPositiveDefinite,
                "does not repair",
            );
        }
    }
    assert!(centred(&dmatrix![1.0, 1.00001; 1.00001, 1.0]).is_err());
    assert!(centred(&dmatrix![1.0, 0.0; 0.0, -1e-9]).is_err());
}

#[test]
fn a_tolerance_drops_the_eigenvalues_below_it() -> Result<()> {
    let rng = &mut rng(4);
    let with = |matrix: &DMatrix<f64>, tolerance| {
        DegenerateGaussian::from_covariance_with_tolerance(
            DVector::zeros(matrix.nrows()),
            matrix,
            tolerance,
        )
    };
    for (values, rank) in [
        (vec![3.0, 1.1e-3, 0.9e-3, 1e-5, 0.0], 2),
        (vec![2.0, 1.0, 1.01e-3, 5e-4, -9e-4, -1e-8], 3),
    ] {
        let basis = inputs::matrix(rng, values.len(), values.len()).qr().q();
        let compose =
            |values: Vec<f64>| &basis * DMatrix::from_diagonal(&values.into()) * basis.transpose();
        let kept = compose(
            values
                .iter()
                .map(|&v| if v < 1e-3 { 0.0 } else { v })
                .collect(),
        );
        let gaussian = with(&compose(values), 1e-3)?;
        assert_eq!(gaussian.rank(), rank);
        assert_all_near("kept", &gaussian.covariance().to_matrix(), &kept, 1e-13);
        assert!(gaussian.ln_pdf(&(basis.column(rank) * 0.03)).is_finite());
        assert_eq!(gaussian.pdf(&(basis.column(rank) * 30.0)), 0.0);
    }
    // No axis has that much variance, but their sum does.
    assert_eq!(with(&DMatrix::from_element(10, 10, 0.5), 1.0)?.rank(), 1);
    let graded = dmatrix![1e18, 5e8, 0.0; 5e8, 1.0, 0.0; 0.0, 0.0, 1e-6];
    assert_eq!(
        [1e-7, 1e-5, 0.74, 0.76, 1e19].map(|t| with(&graded, t).unwrap().rank()),
        [3, 2, 2, 1, 0]
    );
    let small = DMatrix::from_diagonal(&vec![1.0, 5e-10, -5e-11].into());
    assert_near(
        "small",
        with(&small, 6e-11)?.variances()[1] / 5e-10,
        1.0,
        1e-12,
    );
    assert_eq!(with(&graded, 0.0)?, centred(&graded)?);
    assert_eq!(with(&dmatrix![-1e-17, 2e-17; 1e-17, 0.0], 1e-15)?.rank(), 0);
    assert_refused(
        with(&dmatrix![1.0, 2.0; 2.0, 1.0], 0.5),
        ErrorKind::NotPositiveDefinite,
        "tolerance of 0.5",
    );
    assert_refused(
        with(&graded, -1.0),
        ErrorKind::OutOfRange,
        "tolerance is -1",
    );
    Ok(())
}
