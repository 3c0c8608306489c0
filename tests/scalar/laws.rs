//! Laws that tie each call of a family to the others.

use approx::assert_relative_eq;
use bartlett::prelude::*;

use crate::scalar::families::{Continuous, WITH_DIVERGENCE, build, divergence, examples};
use crate::support::differences::{derivative, integral};

const PROBABILITIES: [f64; 9] = [1e-6, 1e-3, 0.04, 0.3, 0.52, 0.7, 0.9, 0.97, 0.999];

fn points(family: &dyn Continuous) -> [f64; 9] {
    PROBABILITIES.map(|p| family.quantile(p).unwrap())
}

/// E f(X), as an integral over the log-odds of the probability, which tames both tails.
fn expectation(family: &dyn Continuous, f: impl Fn(f64) -> f64) -> f64 {
    let integrand = |t: f64| {
        let tail = 1.0 / (1.0 + t.exp());
        let pair = f(family.quantile(tail).unwrap()) + f(family.inverse_sf(tail).unwrap());
        pair * tail * (1.0 - tail)
    };
    integral(integrand, 0.0, 60.0, 1500)
}

#[test]
fn the_tails_sum_to_one_and_match_their_logs() {
    for family in examples() {
        for x in points(&*family) {
            assert_relative_eq!(family.cdf(x) + family.sf(x), 1.0, max_relative = 1e-15);
            assert_relative_eq!(family.ln_cdf(x).exp(), family.cdf(x), max_relative = 1e-14);
            assert_relative_eq!(family.ln_sf(x).exp(), family.sf(x), max_relative = 1e-14);
        }
    }
}

#[test]
fn quantiles_invert_the_tails() {
    for family in examples() {
        for p in PROBABILITIES.into_iter().chain([1e-17, 1e-90, 1e-270]) {
            // The answer is right if the probability lies between the tails at its neighbours.
            let around = |x: f64| [x - 1e-13 * x.abs() - 1e-307, x + 1e-13 * x.abs() + 1e-307];
            let clamp = |x: f64| x.clamp(f64::MIN, f64::MAX);
            let [low, high] = around(clamp(family.quantile(p).unwrap())).map(|x| family.cdf(x));
            assert!(
                low <= p * (1.0 + 1e-12) && p * (1.0 - 1e-12) <= high,
                "{family:?} at {p}"
            );
            let [high, low] = around(clamp(family.inverse_sf(p).unwrap())).map(|x| family.sf(x));
            assert!(
                low <= p * (1.0 + 1e-12) && p * (1.0 - 1e-12) <= high,
                "{family:?} at {p}"
            );
        }
    }
}

#[test]
fn a_density_integrates_to_its_cdf() {
    for family in examples() {
        let [low, high] = [0.55, 0.7].map(|p| family.quantile(p).unwrap());
        let mass = integral(|x| family.density(&x), low, high, 2000);
        assert!((mass - 0.15).abs() < 1e-9, "{family:?} has {mass}");
    }
}

#[test]
fn gradients_match_finite_differences() {
    for family in examples() {
        for x in points(&*family) {
            let (ln_pdf, gradient) = family.with_gradient(x);
            assert_eq!(ln_pdf, family.ln_density(&x));
            // A power of two, over which the smaller tail changes by about a thousandth.
            let reach = family.cdf(x).min(family.sf(x)) / family.density(&x);
            let step = (1e-3 * reach).log2().floor().exp2();
            let estimate = derivative(|x| family.ln_density(&x), x, step);
            assert!(
                (gradient - estimate).abs() < 1e-7 * (gradient.abs() + reach.recip()),
                "{family:?} at {x}: {gradient} against {estimate}"
            );
        }
    }
}

#[test]
fn the_mode_is_the_highest_point() {
    for family in examples() {
        let Some(mode) = family.summary("mode") else {
            continue;
        };
        let peak = family.ln_density(&mode);
        for x in points(&*family) {
            for nearer in [x, mode + 1e-3 * (x - mode)] {
                assert!(
                    family.ln_density(&nearer) <= peak + 1e-13,
                    "{family:?} at {nearer}"
                );
            }
        }
    }
}

#[test]
fn moments_entropy_and_divergence_are_the_integrals_that_define_them() {
    let pairs: [(&str, &[f64], &[f64]); 9] = [
        ("LogNormal::new", &[0.7, 0.6], &[-0.4, 0.8]),
        ("ContinuousUniform::new", &[0.7, 1.9], &[-0.4, 2.8]),
        ("Gaussian::from_std_dev", &[0.7, 1.9], &[-0.4, 0.8]),
        ("Laplace::new", &[0.7, 1.9], &[-0.4, 0.8]),
        ("Gamma::from_scale", &[2.6, 1.9], &[0.7, 0.8]),
        ("ChiSquared::new", &[4.5], &[1.5]),
        ("InverseGamma::new", &[6.5, 1.9], &[0.7, 0.8]),
        ("InverseChiSquared::new", &[14.5], &[1.5]),
        ("Beta::new", &[2.6, 7.9], &[0.7, 1.8]),
    ];
    for (make, first, second) in pairs {
        let (family, other) = (build(make, first).unwrap(), build(make, second).unwrap());
        let [mean, variance, entropy] =
            ["mean", "variance", "entropy"].map(|name| family.summary(name).unwrap());
        let agrees = |value: f64, f: &dyn Fn(f64) -> f64, tolerance: f64| {
            assert_relative_eq!(value, expectation(&*family, f), max_relative = tolerance);
        };
        agrees(mean, &|x| x, 1e-7);
        agrees(variance, &|x| (x - mean).powi(2), 1e-7);
        agrees(entropy, &|x| -family.ln_density(&x), 1e-7);
        // The kink of the other Laplace density limits the quadrature.
        let ln_ratio = |x| family.ln_density(&x) - other.ln_density(&x);
        agrees(divergence(make, first, second).unwrap(), &ln_ratio, 1e-4);
    }
}

#[test]
fn a_family_does_not_diverge_from_itself() {
    for (make, arity) in WITH_DIVERGENCE {
        for args in [[0.7, 1.9, 2.6, 0.3], [3e17, 0.02, 5e11, 7e-9]] {
            let zero = divergence(make, &args[..arity], &args[..arity]).unwrap();
            assert!((0.0..1e-13).contains(&zero), "{make}{args:?} gives {zero}");
        }
    }
}

#[test]
fn special_cases_are_their_families() -> bartlett::Result<()> {
    let gaussian = Gaussian::from_std_dev(0.3, 1.7)?;
    for dof in [1e30, 1e300, f64::MAX, f64::INFINITY] {
        let t = StudentT::from_scale(dof, 0.3, 1.7)?;
        assert_relative_eq!(t.entropy(), gaussian.entropy(), max_relative = 1e-14);
        assert_relative_eq!(t.variance().unwrap(), gaussian.variance());
        for x in [-20.0, -1.0, 0.300_001, 0.4, 3.0] {
            assert_relative_eq!(t.ln_pdf(x), gaussian.ln_pdf(x), max_relative = 1e-12);
            assert_relative_eq!(t.ln_cdf(x), gaussian.ln_cdf(x), max_relative = 1e-12);
            assert_relative_eq!(t.quantile(gaussian.cdf(x))?, x, max_relative = 1e-12);
        }
    }
    let (chi_squared, inverse) = (
        ChiSquared::new(5.0)?,
        InverseChiSquared::from_variance(5.0, 3.0)?,
    );
    assert_eq!(Gamma::from(chi_squared), Gamma::from_scale(2.5, 2.0)?);
    assert_eq!(InverseGamma::from(inverse), InverseGamma::new(2.5, 7.5)?);
    Ok(())
}

#[test]
fn parameters_come_back_as_they_were_given() -> bartlett::Result<()> {
    for value in [2.0, 49.0, 49.3, 1e-310] {
        assert_eq!(Gaussian::from_variance(0.0, value)?.variance(), value);
        assert_eq!(Gaussian::from_std_dev(0.0, value)?.std_dev(), value);
        assert_eq!(Gaussian::from_precision(0.0, value)?.precision(), value);
        assert_eq!(Gamma::from_rate(3.0, value)?.rate(), value);
        assert_eq!(Gamma::from_scale(3.0, value)?.scale(), value);
        assert_eq!(InverseGamma::new(3.0, value)?.scale(), value);
        assert_eq!(
            InverseChiSquared::from_variance(3.0, value)?.squared_scale(),
            value
        );
        assert_eq!(StudentT::from_scale(3.0, 0.0, value)?.scale(), value);
        assert_eq!(
            StudentT::from_squared_scale(3.0, 0.0, value)?.squared_scale(),
            value
        );
    }
    let gamma = Gamma::from_dof(4.7, 0.9)?;
    assert_eq!((gamma.dof(), gamma.wishart_rate()), (4.7, 0.9));
    Ok(())
}
