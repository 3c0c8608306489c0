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
fn a_fading_window_comes_to_rest_on_ties() -> Result<()> {
    let value = |i: usize| {
        if i.is_multiple_of(17) {
            4.0 + (i % 5) as f64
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
