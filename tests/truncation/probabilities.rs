//! Box probabilities near 1, beyond the range of floats, and of singular laws.

use approx::assert_relative_eq;
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, matrix};

use crate::support::differences::integral;
use crate::support::on_small_stack;
use crate::truncation::{INF, assert_refused, equicorrelated};

#[track_caller]
fn assert_near(found: BoxProbability, truth: f64, tolerance: f64) {
    let miss = (found.value - truth).abs();
    assert!(
        miss <= found.error && found.error <= tolerance,
        "{found:?} for {truth:e}"
    );
}

#[test]
fn boxes_near_one_meet_their_tolerance() -> Result<()> {
    for (rho, lower, tolerance, truth) in [
        (0.99, -INF, 1e-6, 0.999_942_979_470),
        (0.99, -4.0, 1e-5, 0.999_885_958_9),
        (0.95, -INF, 1e-5, 0.999_898_440_101),
    ] {
        let found = equicorrelated(10, rho).box_probability(&[lower; 10], &[4.0; 10], tolerance)?;
        assert_near(found, truth, tolerance);
        assert_relative_eq!(found.ln_value.exp(), found.value);
    }
    Ok(())
}

/// ln P(every axis > `bound`) under equal correlations, by an integral over the shared factor.
fn ln_all_above(dim: usize, rho: f64, bound: f64) -> f64 {
    let normal = Gaussian::from_std_dev(0.0, 1.0).unwrap();
    let ln_term = |z: f64| {
        normal.ln_pdf(z) + dim as f64 * normal.ln_sf((bound - rho.sqrt() * z) / (1.0 - rho).sqrt())
    };
    let points = (0..(30.0 * bound) as u32).map(|i| 0.1 * f64::from(i));
    let peak = points
        .max_by(|&a, &b| ln_term(a).total_cmp(&ln_term(b)))
        .unwrap();
    let scaled = integral(
        |z| (ln_term(z) - ln_term(peak)).exp(),
        peak - 9.0,
        peak + 9.0,
        600,
    );
    ln_term(peak) + scaled.ln()
}

#[test]
fn the_log_survives_where_the_value_underflows() -> Result<()> {
    for (dim, rho, bound, tolerance) in [
        (1, 0.5, 45.0, 1e-9),
        (2, 0.3, 45.0, 1e-9),
        (2, 0.9, 1000.0, 1e-6),
        (3, 0.0, 45.0, 1e-9),
        (3, 0.5, 33.0, 1e-4),
        (10, 0.2, 25.0, 1e-3),
        (5, 0.9, 1000.0, 1e-3),
    ] {
        let goal = Accuracy::relative(tolerance);
        let found =
            equicorrelated(dim, rho).box_probability(&vec![bound; dim], &vec![INF; dim], goal)?;
        let truth = ln_all_above(dim, rho, bound);
        assert!(
            found.value == 0.0 && (found.ln_value - truth).abs() < tolerance,
            "{found:?} for {truth}"
        );
    }
    // So far out, no two axes leave together.
    let found = equicorrelated(4, 0.5).outside_box_probability(
        &[-50.0; 4],
        &[50.0; 4],
        Accuracy::relative(1e-6),
    )?;
    let one_side = Gaussian::from_std_dev(0.0, 1.0)?.ln_sf(50.0);
    assert!(
        (found.ln_value - one_side - 8f64.ln()).abs() < 1e-6,
        "{found:?}"
    );
    Ok(())
}

#[test]
fn the_outside_of_few_axes_is_exact() -> Result<()> {
    let tail = Gaussian::from_std_dev(0.0, 1.0)?.sf(9.0);
    let outside = equicorrelated(2, 0.0).outside_box_probability(&[-9.0, -INF], &[9.0; 2], 0.1)?;
    assert_near(outside, 3.0 * tail, 1e-11 * tail);
    let lopsided = equicorrelated(1, 0.0).outside_box_probability(&[-7.0], &[9.0], 0.1)?;
    assert_near(
        lopsided,
        Gaussian::from_std_dev(0.0, 1.0)?.sf(7.0) + tail,
        1e-23,
    );
    let gaussian = equicorrelated(3, 0.4);
    let of =
        |lower: [f64; 3], upper: [f64; 3]| gaussian.outside_box_probability(&lower, &upper, 1e-3);
    assert_eq!(of([-INF; 3], [INF; 3])?.value, 0.0);
    assert_eq!(of([0.0; 3], [1.0, 0.0, 1.0])?.value, 1.0);
    assert_refused(
        of([0.0; 3], [1.0, -1.0, 1.0]),
        ErrorKind::OutOfRange,
        "lower[1] is 0",
    );
    Ok(())
}

#[test]
fn a_budget_too_small_for_the_exits_is_refused() {
    let starved = Accuracy::absolute(1e-6).with_budget(20_000);
    let outcome = equicorrelated(10, 0.99).box_probability(&[-INF; 10], &[4.0; 10], starved);
    assert_refused(outcome, ErrorKind::NotConverged, "after 16384 points");
}

/// The scale matrix of all standardised differences of some means.
fn tukey(means: usize) -> DMatrix<f64> {
    let pairs: Vec<_> = (0..means)
        .flat_map(|i| (0..i).map(move |j| (i, j)))
        .collect();
    let sign = |row: usize, k| f64::from(k == pairs[row].0) - f64::from(k == pairs[row].1);
    let contrasts = DMatrix::from_fn(pairs.len(), means, sign);
    &contrasts * contrasts.transpose() / 2.0
}

#[test]
fn tukeys_contrasts_have_the_law_of_the_studentised_range() -> Result<()> {
    let t = DegenerateT::new(25.0, [0.0; 10], tukey(5))?;
    assert_near(
        t.box_probability(&[-2.9; 10], &[2.9; 10], 1e-5)?,
        0.945_858_824_6,
        1e-5,
    );

    // The range of five Gaussians exceeds r if, given the least, not all others are within r of it.
    let normal = Gaussian::from_std_dev(0.0, 1.0)?;
    let gaussian = DegenerateGaussian::from_covariance([0.0; 10], tukey(5))?;
    for bound in [0.3, 2.9, 8.0] {
        let density = |x: f64| {
            let beyond = normal.sf(x + bound * 2f64.sqrt()) / normal.sf(x);
            -5.0 * normal.pdf(x) * normal.sf(x).powi(4) * (4.0 * (-beyond).ln_1p()).exp_m1()
        };
        let truth = integral(density, -14.0, 8.0, 1000);
        let found = gaussian.outside_box_probability(
            &[-bound; 10],
            &[bound; 10],
            Accuracy::relative(1e-4),
        )?;
        assert_near(found, truth, 1.01e-4 * truth);
    }
    Ok(())
}

#[test]
fn repeated_and_constant_axes_are_exact() -> Result<()> {
    let gaussian = DegenerateGaussian::from_factor([0.0, 1.0, 7.0], matrix![1.0; -2.0; 0.0])?;
    let of = |lower: [f64; 3], upper: [f64; 3]| gaussian.box_probability(&lower, &upper, 1e-3);
    let normal = Gaussian::from_std_dev(0.0, 1.0)?;
    assert_near(
        of([-3.0, 0.0, 7.0], [3.0, 5.0, 7.0])?,
        normal.cdf(0.5) - normal.cdf(-2.0),
        1e-13,
    );
    assert_eq!(of([-3.0, 0.0, 7.5], [3.0, 5.0, 8.0])?.value, 0.0);
    assert_eq!(of([1.0, 0.0, 0.0], [3.0, 5.0, 8.0])?.value, 0.0);
    let point = DegenerateGaussian::from_covariance([1.0, 2.0], DMatrix::zeros(2, 2))?;
    assert_eq!(
        point.box_probability(&[1.0; 2], &[2.0; 2], 1e-3)?.value,
        1.0
    );
    assert_eq!(
        point
            .outside_box_probability(&[1.5; 2], &[2.0; 2], 1e-3)?
            .value,
        1.0
    );
    Ok(())
}

#[test]
fn a_box_that_only_a_dependent_axis_makes_rare_is_found() -> Result<()> {
    let gaussian =
        DegenerateGaussian::from_factor([0.0; 3], matrix![1.0, 0.0; 0.0, 1.0; 1.0, 1.0])?;
    let normal = Gaussian::from_std_dev(0.0, 1.0)?;
    // Both terms are below `top`, and their sum is within `gap` of twice that.
    for (top, gap) in [(1.0, 0.01), (6.0, 0.5), (1.0, -0.5)] {
        let found = gaussian.box_probability(
            &[-INF, -INF, 2.0 * top - gap],
            &[top, top, INF],
            Accuracy::relative(1e-4),
        )?;
        let density = |x: f64| normal.pdf(x) * (normal.sf(2.0 * top - gap - x) - normal.sf(top));
        let truth = integral(density, top - gap.max(0.0), top, 200);
        assert_near(found, truth, 1.01e-4 * truth + 1e-300);
    }
    Ok(())
}

#[test]
fn exits_within_exits_fit_a_small_stack() {
    let run = || {
        for dim in [6, 12] {
            let t =
                MultivariateT::new(200.0, vec![0.0; dim], equicorrelated(dim, 0.9).covariance())?;
            t.box_probability(&vec![-INF; dim], &vec![7.0; dim], 1e-14)?;
        }
        Result::<()>::Ok(())
    };
    on_small_stack(run).unwrap();
}
