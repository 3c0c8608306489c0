//! Removals in pieces, in runs, under a discount, and of an outlier from a narrow posterior.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{Matrix2, matrix};

#[test]
fn a_weight_may_leave_in_pieces() -> Result<()> {
    for outlier in [30.0, 1e6, 1e8] {
        let mut stats = ScalarStats::from_weighted_slice(&[1.0, 2.0, outlier], &[1.0, 1.0, 2.0])?;
        let mut prior =
            GaussianGamma::new(0.0, 1.0, Gamma::from_rate(1.0, 1.0)?)?.posterior(&stats)?;
        for _ in 0..2 {
            stats.remove(outlier)?;
            prior.forget(outlier)?;
        }
        assert_relative_eq!(stats.scatter(), 0.5, max_relative = 1e-9);
        assert_relative_eq!(prior.gamma().rate(), 2.0, max_relative = 1e-9);

        // Counted by calls, only the 2 is left.
        let mut stats = ScalarStats::from_weighted_slice(&[1.0, 2.0, outlier], &[2.0, 1.0, 1.0])?;
        stats.remove(1.0)?;
        stats.remove(outlier)?;
        assert_relative_eq!(stats.scatter(), 0.5, max_relative = 1e-9);
    }
    Ok(())
}

#[test]
fn a_counted_row_with_a_zero_leaves_one_copy_at_a_time() -> Result<()> {
    let (row, mut stats) = ([0.0, 1.7e9, 2.5], GaussianStats::new(3)?);
    stats.push_weighted(&row, 3.0)?;
    for left in [2.0, 1.0] {
        stats.remove(&row)?;
        assert_eq!((stats.weight(), stats.mean().as_slice()), (left, &row[..]));
        assert_eq!(stats.scatter().amax(), 0.0);
    }
    stats.remove(&row)?;
    assert_eq!(stats, GaussianStats::new(3)?);
    Ok(())
}

#[test]
fn a_weighted_value_leaves_a_window_of_zeros_exactly() -> Result<()> {
    for weight in [0.1, 1.0 / 3.0, 1.0] {
        for cents in 3000..3200 {
            let value = f64::from(cents) / 100.0;
            let mut stats = ScalarStats::new();
            for x in [0.0, value, 0.0] {
                stats.push_weighted(x, weight)?;
            }
            stats.remove_weighted(value, weight)?;
            assert_eq!((stats.mean(), stats.scatter()), (0.0, 0.0));
        }
    }
    Ok(())
}

#[test]
fn a_fading_window_comes_to_rest_on_ties() -> Result<()> {
    let value = |i: usize| {
        if i % 17 < 2 {
            [107.91, 0.03][i % 17] + (i % 5) as f64
        } else {
            (i / 100 % 2 * 3) as f64
        }
    };
    for (factor, length) in [(0.9_f64, 2), (0.95, 2), (0.99, 3), (0.9, 10)] {
        let mut stats = ScalarStats::new();
        for i in 0..3000 {
            stats.discount(factor)?;
            stats.push(value(i))?;
            if let Some(old) = i.checked_sub(length) {
                stats.remove_weighted(value(old), factor.powi(length as i32))?;
                let is_tied = (old + 1..i).all(|j| value(j) == value(i));
                assert_eq!(stats.scatter() == 0.0, is_tied, "{factor}, step {i}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_fading_window_with_too_few_rows_is_not_fitted() -> Result<()> {
    let row = |i: i32| [1.3, 2.9, 0.7].map(|pace| (pace * f64::from(i * i)).sin());
    for (factor, length) in [(0.9_f64, 2), (0.97, 3), (0.7, 3), (0.9, 4)] {
        let (mut stats, mut design) = (GaussianStats::new(3)?, RegressionStats::new(4, 1)?);
        let regressors = |[a, b, c]: [f64; 3]| [1.0, a, b, c];
        for i in 0..300 {
            stats.discount(factor)?;
            design.discount(factor)?;
            stats.push(&row(i))?;
            design.push(&regressors(row(i)), &[f64::from(i)])?;
            if i >= length {
                let (old, weight) = (i - length, factor.powi(length));
                stats.remove_weighted(&row(old), weight)?;
                design.remove_weighted(&regressors(row(old)), &[f64::from(old)], weight)?;
                let fits = [
                    MultivariateGaussian::fit(&stats).is_ok(),
                    design.least_squares().is_ok(),
                ];
                assert_eq!(fits, [length > 3; 2], "{factor}, step {i}");
            }
        }
    }
    Ok(())
}

/// The batch is wide along the first axis, and its distance from the mean turns that onto the second.
#[test]
fn an_outlier_leaves_a_posterior_that_lies_far_from_its_prior() -> Result<()> {
    let rows =
        [[1.0, 6.0], [4.0, 7.0], [4.0, 3.0], [6_074_918.0, 6.0]].map(|x| x.map(|x| 1.7e9 + x));
    let prior = KnownMean::new([0.0, 0.0], Wishart::from_rate(4.0, Matrix2::identity())?)?;
    let mut posterior = prior.posterior(&GaussianStats::from_rows(&rows)?)?;
    posterior.forget(&rows[3])?;
    let fresh = prior.posterior(&GaussianStats::from_rows(&rows[..3])?)?;
    let next = [1.7e9 + 5.0, 1.7e9 + 2.0];
    assert_relative_eq!(
        posterior.ln_predictive(&next),
        fresh.ln_predictive(&next),
        max_relative = 1e-9
    );
    Ok(())
}

#[test]
fn a_run_of_removals_does_not_move_the_location() -> Result<()> {
    let time = |i: u32| [1.7e9 + f64::from((7 * i * i + i) % 101)];
    let mut prior = GaussianWishart::new([1.7e9], 1.0, Wishart::from_rate(2.0, matrix![100.0])?)?;
    (0..200).try_for_each(|i| prior.observe(&time(i)))?;
    (0..197).try_for_each(|i| prior.forget(&time(i)))?;
    let mean = (197..200).map(|i| time(i)[0]).fold(1.7e9, |sum, x| sum + x) / 4.0;
    assert_relative_eq!(prior.location()[0], mean, max_relative = f64::EPSILON);
    Ok(())
}

#[test]
fn a_refused_removal_leaves_the_stored_form_as_it_was() -> Result<()> {
    let mut prior =
        GaussianWishart::new([0.0; 2], 1.0, Wishart::from_rate(4.0, Matrix2::identity())?)?;
    for x in [[3.0, 3.1], [-3.0, -2.9], [5.0, 5.0], [-5.0, -5.2]] {
        prior.observe(&x)?;
    }
    let before = serde_json::to_string(&prior).unwrap();
    assert!(prior.forget(&[3.0, -3.0]).is_err());
    assert_eq!(serde_json::to_string(&prior).unwrap(), before);
    Ok(())
}

/// The first parameters are a posterior, whose rows then leave.
#[test]
fn a_window_that_starts_in_the_prior_outlives_an_outlier() -> Result<()> {
    for outlier in [1e3, 1e6, 1e8] {
        let mut prior = GaussianGamma::new(1.5, 4.0, Gamma::from_rate(3.5, 3.0)?)?;
        for x in [1.0, 2.0, 3.0] {
            prior.observe(x + 10.0)?;
            prior.forget(x)?;
        }
        prior.observe(outlier)?;
        prior.forget(outlier)?;
        assert_relative_eq!(prior.location(), 9.0, max_relative = 1e-9);
        assert_relative_eq!(
            prior.ln_predictive(12.0),
            -2.699307566995646,
            max_relative = 1e-9
        );
    }
    Ok(())
}

#[test]
fn one_axis_may_take_most_of_a_shared_rate_back_out() -> Result<()> {
    let rows = [[1.0, 10.0], [2.0, 30.0], [4.0, 20.0], [3.0, 50.0]];
    let first = SphericalGaussianGamma::new([0.0; 2], 1.0, Gamma::from_rate(2.0, 1.0)?)?;
    let all = first.posterior(&DiagonalStats::from_rows(&rows)?)?;
    let mut restarted = SphericalGaussianGamma::new(all.location(), all.strength(), all.gamma())?;
    restarted.forget(&rows[3])?;
    let rest = first.posterior(&DiagonalStats::from_rows(&rows[..3])?)?;
    assert_relative_eq!(
        restarted.gamma().rate(),
        rest.gamma().rate(),
        max_relative = 1e-9
    );
    Ok(())
}

#[test]
fn rows_that_the_sums_have_lost_are_not_taken_for_the_priors() -> Result<()> {
    let first = KnownMean::new(
        [1.7e12; 2],
        Wishart::from_rate(4.0, Matrix2::identity() * 1e-3)?,
    )?;
    let far = [[667.0, 457.0], [982.0, 102.0]].map(|x| x.map(|x| 1.7e12 + x));
    let (near, mut prior) = ([[6.0, 2.0], [8.0, 4.0]], first.clone());
    far.iter().chain(&near).try_for_each(|x| prior.observe(x))?;
    let want = first
        .posterior(&GaussianStats::from_rows(&near)?)?
        .ln_predictive(&near[0]);
    match far.iter().try_for_each(|x| prior.forget(x)) {
        Ok(()) => assert_relative_eq!(prior.ln_predictive(&near[0]), want, max_relative = 1e-9),
        Err(error) => assert_eq!(error.kind(), bartlett::ErrorKind::Cancellation),
    }
    Ok(())
}
