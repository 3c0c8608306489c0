//! The Gaussian–gamma and the Gaussian–inverse-gamma. Each assertion of fit has a false-alarm rate
//! of 1e-6.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::prelude::*;

use crate::scalar::families::{gaussian_gamma, gaussian_inverse_gamma};
use crate::support::differences::{gradient, integral};
use crate::support::fit::{assert_follows, assert_mean};
use crate::support::rng;

const ARGS: [f64; 4] = [0.7, 1.9, 9.6, 3.3];

#[test]
fn the_two_forms_differ_by_a_jacobian() -> Result<()> {
    let (in_precision, in_variance) = (gaussian_gamma(&ARGS)?, gaussian_inverse_gamma(&ARGS)?);
    assert_eq!(in_variance.gaussian_gamma(), &in_precision);
    for (mean, variance) in [(0.2, 0.4), (-3.0, 7.0)] {
        let expected = in_precision.ln_pdf(&(mean, 1.0 / variance)) - 2.0 * f64::ln(variance);
        assert_relative_eq!(
            in_variance.ln_pdf(&(mean, variance)),
            expected,
            max_relative = 1e-13
        );
    }
    Ok(())
}

#[test]
fn the_normalizer_is_the_density_over_the_kernel() -> Result<()> {
    let (prior, [location, strength, shape, rate]) = (gaussian_gamma(&ARGS)?, ARGS);
    let (mean, r): (f64, f64) = (0.2, 2.5);
    let ln_kernel =
        (shape - 0.5) * r.ln() - r * (rate + 0.5 * strength * (mean - location).powi(2));
    assert_relative_eq!(
        prior.ln_pdf(&(mean, r)) - ln_kernel,
        prior.ln_normalizer(),
        epsilon = 1e-13
    );
    Ok(())
}

#[test]
fn the_density_integrates_to_the_marginal_of_the_mean() -> Result<()> {
    let prior = gaussian_gamma(&ARGS)?;
    for mean in [-1.0, 0.7, 1.2] {
        let marginal = integral(|r| prior.pdf(&(mean, r)), 0.0, 30.0, 3000);
        assert_relative_eq!(
            marginal,
            prior.mean_marginal().pdf(mean),
            max_relative = 1e-10
        );
    }
    Ok(())
}

#[test]
fn the_density_is_flat_at_the_joint_mode() -> Result<()> {
    fn assert_flat(prior: &impl Density<Point = (f64, f64)>, mode: (f64, f64)) {
        let slopes = gradient(|x| prior.ln_density(&(x[0], x[1])), &[mode.0, mode.1], 1e-4);
        assert!(slopes.iter().all(|slope| slope.abs() < 1e-8), "{slopes:?}");
    }
    let (in_precision, in_variance) = (gaussian_gamma(&ARGS)?, gaussian_inverse_gamma(&ARGS)?);
    assert_flat(&in_precision, in_precision.mode().unwrap());
    assert_flat(&in_variance, in_variance.mode());
    assert_eq!(gaussian_gamma(&[0.7, 1.9, 0.5, 3.3])?.mode(), None);
    Ok(())
}

/// Checks the moments, and that μ is Gaussian given the second variable, whose `power` is 1/σ.
fn assert_draws_match(
    prior: &impl Distribution<(f64, f64)>,
    [mean, variance]: [(f64, f64); 2],
    power: f64,
    spread_cdf: impl Fn(f64) -> f64,
) -> Result<()> {
    let pairs: Vec<_> = prior.sample_iter(rng(5)).take(100_000).collect();
    let each = |f: &dyn Fn(f64, f64) -> f64| Vec::from_iter(pairs.iter().map(|&(m, s)| f(m, s)));
    let residual = Gaussian::from_precision(0.0, ARGS[1])?;
    assert_follows(
        "residual",
        &each(&|m, s| (m - mean.0) * s.powf(power)),
        |x| residual.cdf(x),
    );
    assert_follows("spread", &each(&|_, s| s), spread_cdf);
    assert_mean("mean of the spread", &each(&|_, s| s), mean.1);
    assert_mean(
        "variance of the mean",
        &each(&|m, _| (m - mean.0).powi(2)),
        variance.0,
    );
    assert_mean(
        "variance of the spread",
        &each(&|_, s| (s - mean.1).powi(2)),
        variance.1,
    );
    Ok(())
}

#[test]
fn draws_follow_the_joint_law() -> Result<()> {
    let prior = gaussian_gamma(&ARGS)?;
    let moments = [prior.mean(), prior.variance().unwrap()];
    assert_draws_match(&prior, moments, 0.5, |r| prior.gamma().cdf(r))?;
    let prior = gaussian_inverse_gamma(&ARGS)?;
    let moments = [prior.mean().unwrap(), prior.variance().unwrap()];
    assert_draws_match(&prior, moments, -0.5, |v| prior.inverse_gamma().cdf(v))
}
