//! The exact sampler and the Gibbs sweep of a Gaussian in a box.

use std::hint::black_box;

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector, matrix};

use crate::support::{fit, inputs, rng};
use crate::truncation::{INF, assert_refused, equicorrelated};

fn column(draws: &DMatrix<f64>, axis: usize) -> Vec<f64> {
    draws.column(axis).iter().copied().collect()
}

#[test]
fn in_one_dimension_both_are_the_scalar() -> Result<()> {
    let rng = &mut rng(1);
    let gaussian = MultivariateGaussian::from_precision([-2000.0], matrix![0.25])?;
    for (lower, upper) in [
        (-2001.0, -1995.0),
        (0.0, INF),
        (-INF, -2003.0),
        (0.0, 1e-12),
    ] {
        let scalar = Truncated::new(Gaussian::from_std_dev(-2000.0, 2.0)?, lower, upper)?;
        let sampler = gaussian.truncated_sampler(&[lower], &[upper])?;
        assert!(sampler.acceptance_rate() > 0.999);
        let exact = sampler.sample_rows(rng, 10_000);
        fit::assert_follows("sampler", exact.as_slice(), |x| scalar.cdf(x));
        let mut x = [exact[0]];
        let sweep = |_| {
            gaussian
                .truncated_sweep(rng, &[lower], &[upper], &mut x)
                .map(|()| x[0])
        };
        let swept = (0..10_000).map(sweep).collect::<Result<Vec<_>>>()?;
        fit::assert_follows("sweep", &swept, |x| scalar.cdf(x));
    }
    Ok(())
}

#[test]
fn both_agree_with_plain_rejection() -> Result<()> {
    let (rng, count) = (&mut rng(2), 10_000);
    let units = DVector::from_vec(vec![1e-9, 1.0, 1e9, 30.0]);
    let correlation = Spd::new(inputs::positive_definite(rng, 4))?
        .to_correlation()
        .1;
    let covariance = Spd::from_correlation(&units, correlation)?;
    let by_precision = Spd::new(covariance.inverse().to_matrix())?.inverse();
    let [lower, upper] = [[5.2, -INF, 4.0, -INF], [INF, 5.3, 5.5, INF]]
        .map(|ends| units.component_mul(&DVector::from_row_slice(&ends)));
    for covariance in [covariance, by_precision] {
        let gaussian = MultivariateGaussian::from_covariance(&units * 5.0, covariance)?;
        let is_inside = |x: &DVector<f64>| lower <= *x && *x <= upper;
        let plain: Vec<_> = (&gaussian)
            .sample_iter(&mut *rng)
            .filter(is_inside)
            .take(count)
            .collect();
        let exact = gaussian
            .truncated_sampler(&lower, &upper)?
            .sample_columns(rng, count);
        let (mut x, mut swept) = (plain[0].clone(), Vec::new());
        for _ in 0..count {
            (0..10).try_for_each(|_| gaussian.truncated_sweep(rng, &lower, &upper, &mut x))?;
            swept.push(x.clone());
        }
        for _ in 0..6 {
            let direction = inputs::vector(rng, 4).component_div(&units);
            let along =
                |draws: &[DVector<f64>]| Vec::from_iter(draws.iter().map(|x| x.dot(&direction)));
            fit::assert_same_law(
                "sampler",
                &along(&plain),
                exact.tr_mul(&direction).as_slice(),
            );
            fit::assert_same_law("sweep", &along(&plain), &along(&swept));
        }
    }
    Ok(())
}

/// A box's probability with one bound moved gives that axis's tail.
#[test]
fn rare_and_thin_boxes_have_the_right_margins() -> Result<()> {
    let rng = &mut rng(3);
    for (rho, lower, upper) in [
        (0.5, vec![25.0; 4], vec![INF; 4]),
        (-0.3, vec![1.0, 2.0, 0.0], vec![INF, 2.000_001, 4.0]),
        (1.0 - 1e-10, vec![4.0, -INF, -INF], vec![INF, 4.0, 4.0]),
        (0.9999, vec![1.0, -INF, 0.0], vec![INF, 0.0, INF]),
    ] {
        let (gaussian, count) = (equicorrelated(lower.len(), rho), 20_000);
        let draws = gaussian
            .truncated_sampler(&lower, &upper)?
            .sample_rows(rng, count);
        let ln_mass = |upper: &[f64]| {
            gaussian
                .box_probability(&lower, upper, Accuracy::relative(1e-3))
                .map(|p| p.ln_value)
        };
        for axis in 0..lower.len() {
            let (values, mut nearer) = (column(&draws, axis), upper.clone());
            nearer[axis] = draws.column(axis).mean();
            let share = (ln_mass(&nearer)? - ln_mass(&upper)?).exp();
            let below = values.iter().filter(|&&x| x <= nearer[axis]).count() as u64;
            fit::assert_counts(
                format!("{rho}, axis {axis}"),
                &[below, count as u64 - below],
                &[share, 1.0 - share],
            );
        }
    }
    Ok(())
}

/// Sweeps leave the true law as it is, and would move any other towards it.
#[test]
fn a_hundred_axes_in_a_box_of_1e_minus_100_agree_with_the_sweep() -> Result<()> {
    let (rng, gaussian, lower, upper) = (
        &mut rng(4),
        equicorrelated(100, 0.2),
        [9.5; 100],
        [INF; 100],
    );
    assert!(gaussian.box_probability(&lower, &upper, 1.0)?.value < 1e-100);
    let sampler = gaussian.truncated_sampler(&lower, &upper)?;
    let (exact, mut swept) = (
        sampler.sample_columns(rng, 1000),
        sampler.sample_columns(rng, 1000),
    );
    for mut x in swept.column_iter_mut() {
        (0..10).try_for_each(|_| gaussian.truncated_sweep(rng, &lower, &upper, &mut x))?;
    }
    assert!(exact.min() >= 9.5 && swept.min() >= 9.5);
    fit::assert_same_law(
        "sums",
        exact.row_sum().as_slice(),
        swept.row_sum().as_slice(),
    );
    for axis in [0, 50, 99] {
        fit::assert_same_law(
            axis,
            &column(&exact.transpose(), axis),
            &column(&swept.transpose(), axis),
        );
    }
    Ok(())
}

#[test]
fn a_low_acceptance_rate_is_refused_when_the_sampler_is_built() -> Result<()> {
    // The rate is the product of those of 100 independent pairs.
    let covariance = DMatrix::from_fn(200, 200, |i, j| match (i == j, i / 2 == j / 2) {
        (true, _) => 1.0,
        (_, is_pair) => -0.999 * f64::from(is_pair),
    });
    let gaussian = MultivariateGaussian::from_covariance([0.0; 200], covariance)?;
    let outcome = gaussian
        .truncated_sampler(&[0.0; 200], &[INF; 200])
        .map(|sampler| sampler.acceptance_rate());
    assert_refused(
        outcome.clone(),
        ErrorKind::NotConverged,
        "the acceptance rate in this box is about",
    );
    assert_refused(outcome, ErrorKind::NotConverged, "use `truncated_sweep`");
    Ok(())
}

#[test]
fn bad_bounds_and_starts_name_the_axis_and_change_nothing() {
    use ErrorKind::{OutOfRange, Shape};
    let (gaussian, rng) = (equicorrelated(2, 0.5), &mut rng(5));
    for (upper, kind, text) in [
        (
            &[1.0, 0.0][..],
            OutOfRange,
            "lower[1] is 0, but must be below upper[1], which is 0",
        ),
        (
            &[-1.0, 1.0],
            OutOfRange,
            "lower[0] is 0, but must be below upper[0]",
        ),
        (&[1.0, f64::NAN], OutOfRange, "upper[1] is NaN"),
        (&[1.0], Shape, "upper has length 1"),
    ] {
        assert_refused(gaussian.truncated_sampler(&[0.0; 2], upper), kind, text);
        assert_refused(
            gaussian.truncated_sweep(rng, &[0.0; 2], upper, &mut [0.0; 2]),
            kind,
            text,
        );
    }
    for start in [-0.1, INF, f64::NAN] {
        let mut x = [0.5, start];
        assert_refused(
            gaussian.truncated_sweep(rng, &[0.0; 2], &[INF; 2], &mut x),
            OutOfRange,
            "x[1] is",
        );
        assert_eq!(x[0], 0.5);
    }
    assert_refused(
        gaussian.truncated_sweep(rng, &[0.0; 2], &[1.0; 2], &mut [0.5; 3]),
        Shape,
        "x has length 3",
    );
}

#[test]
fn sweeps_and_fixed_sizes_do_not_allocate() {
    let (dynamic, mut x, rng) = (equicorrelated(300, 0.5), vec![0.0; 300], &mut rng(6));
    let mut run = |width: f64| -> Result<()> {
        dynamic.truncated_sweep(rng, &[-width; 300], &[width; 300], &mut x)?;
        let covariance = matrix![1.0, 0.99, 0.9; 0.99, 1.0, 0.9; 0.9, 0.9, 1.0];
        let fixed = MultivariateGaussian::from_covariance([0.0; 3], covariance)?;
        let (lower, upper) = ([-INF; 3], [4.0 + width; 3]);
        let mut draw = fixed.truncated_sampler(&lower, &upper)?.sample(rng);
        fixed.truncated_sweep(rng, &lower, &upper, &mut draw)?;
        black_box(fixed.outside_box_probability(&lower, &upper, Accuracy::relative(1e-2))?);
        Ok(())
    };
    run(1.0).unwrap();
    assert_eq!(
        allocation_counter::measure(|| run(2.0).unwrap()).count_total,
        0
    );
}
