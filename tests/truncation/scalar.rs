//! `Truncated`: values against mpmath, laws over every family, and draws.

use std::fmt::Debug;

use approx::assert_relative_eq;
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::support::cases::{self, Answer, Case};
use crate::support::{differences::derivative, fit, rng};
use crate::truncation::{INF, assert_refused};

fn cut<F: Continuous>(family: F, case: &Case) -> Result<Truncated<F>> {
    let last = case.args.len() - 1;
    Truncated::new(family, case.args.real(last - 1), case.args.real(last))
}

fn answer<F: Continuous>(family: F, case: &Case) -> Result<Answer> {
    let (law, x) = (cut(family, case)?, || case.at.real(0));
    Ok(Answer::from(match case.call.as_str() {
        "ln_mass" => law.ln_mass(),
        "ln_pdf" => law.ln_pdf(x()),
        "cdf" => law.cdf(x()),
        "sf" => law.sf(x()),
        "ln_cdf" => law.ln_cdf(x()),
        "ln_sf" => law.ln_sf(x()),
        "quantile" => law.quantile(x())?,
        "inverse_sf" => law.inverse_sf(x())?,
        _ => return Ok(Answer::Unhandled),
    }))
}

#[test]
fn values_match_mpmath() {
    cases::run("truncated.jsonl", |case| {
        let [a, b, c] = [0, 1, 2].map(|i| case.args.real(i));
        let gaussian = || cut(Gaussian::from_std_dev(a, b)?, case);
        match (case.family(), case.call.as_str()) {
            (_, "mean") => Ok(gaussian()?.mean().into()),
            (_, "variance") => Ok(gaussian()?.variance().into()),
            (_, "entropy") => Ok(gaussian()?.entropy().into()),
            // The t of infinite degrees of freedom takes the route that all other families do.
            ("Gaussian", _) => Ok(Answer::Each(vec![
                answer(Gaussian::from_std_dev(a, b)?, case)?,
                answer(StudentT::from_scale(INF, a, b)?, case)?,
            ])),
            ("StudentT", _) => answer(StudentT::from_scale(a, b, c)?, case),
            ("Laplace", _) => answer(Laplace::new(a, b)?, case),
            ("Gamma", _) => answer(Gamma::from_rate(a, b)?, case),
            ("InverseGamma", _) => answer(InverseGamma::new(a, b)?, case),
            ("LogNormal", _) => answer(LogNormal::new(a, b)?, case),
            ("Beta", _) => answer(Beta::new(a, b)?, case),
            ("FisherF", _) => answer(FisherF::new(a, b)?, case),
            _ => Ok(Answer::Unhandled),
        }
    });
}

fn assert_draws_follow<F: Continuous + Debug>(law: &Truncated<F>, count: usize) -> Vec<f64> {
    let draws: Vec<_> = law.sample_iter(rng(1)).take(count).collect();
    assert!(draws.iter().all(|&x| law.ln_pdf(x).is_finite()), "{law:?}");
    fit::assert_follows(format_args!("{law:?}"), &draws, |x| law.cdf(x));
    draws
}

fn obeys_the_laws<F: Continuous + Copy + Debug>(family: F) -> Result<()> {
    let whole = Truncated::new(family, -INF, INF)?;
    assert_eq!(whole.ln_mass(), 0.0);
    for p in [1e-9, 0.3, 0.5, 0.99] {
        let x = family.quantile(p)?;
        assert_relative_eq!(whole.quantile(p)?, x, max_relative = 1e-12);
        assert_relative_eq!(whole.pdf(x), family.density(&x), max_relative = 1e-12);
    }
    // Draws are by rejection from a mass of 0.083 on, and by inversion below that.
    for (p, q) in [(0.0, 0.5), (0.45, 0.54), (0.45, 0.53), (0.999, 1.0)] {
        let (lower, upper) = (family.quantile(p)?, family.quantile(q)?);
        let law = Truncated::new(family, lower, upper)?;
        assert_relative_eq!(law.ln_mass(), (q - p).ln(), max_relative = 1e-11);
        assert_eq!((law.quantile(0.0)?, law.quantile(1.0)?), (lower, upper));
        assert_eq!((law.cdf(lower), law.sf(upper)), (0.0, 0.0));
        assert_eq!((law.cdf(-INF), law.cdf(INF)), (0.0, 1.0));
        assert!(law.cdf(f64::NAN).is_nan() && law.ln_pdf(f64::NAN).is_nan());
        let outside = if q < 1.0 { upper + 1.0 } else { lower - 1.0 };
        assert_eq!(law.ln_pdf_with_gradient(outside), (-INF, 0.0));
        let (x, step) = (
            law.quantile(0.3)?,
            law.quantile(0.3001)? - law.quantile(0.3)?,
        );
        assert_relative_eq!(x, family.quantile(p + 0.3 * (q - p))?, max_relative = 1e-11);
        assert_relative_eq!(
            law.pdf(x),
            derivative(|x| law.cdf(x), x, step),
            max_relative = 1e-6
        );
        let slope = derivative(|x| law.ln_pdf(x), x, step);
        assert_relative_eq!(
            law.ln_pdf_with_gradient(x).1,
            slope,
            epsilon = 1e-6,
            max_relative = 1e-6
        );
        assert_draws_follow(&law, 2000);
    }
    Ok(())
}

#[test]
fn every_continuous_family_obeys_the_laws() -> Result<()> {
    obeys_the_laws(Beta::new(0.7, 2.2)?)?;
    obeys_the_laws(ChiSquared::new(3.3)?)?;
    obeys_the_laws(ContinuousUniform::new(-1.5, 4.0)?)?;
    obeys_the_laws(FisherF::new(3.3, 7.1)?)?;
    obeys_the_laws(Gamma::from_rate(0.4, 1.9)?)?;
    obeys_the_laws(Gaussian::from_std_dev(-0.4, 1.9)?)?;
    obeys_the_laws(InverseChiSquared::new(4.9)?)?;
    obeys_the_laws(InverseGamma::new(2.7, 1.9)?)?;
    obeys_the_laws(Laplace::new(-0.4, 1.9)?)?;
    obeys_the_laws(LogNormal::new(0.3, 1.4)?)?;
    obeys_the_laws(StudentT::from_scale(2.5, 7.0, 0.3)?)
}

/// The proposal changes at a width of 2 about the mean, and where the log-density falls by 1 beside it.
#[test]
fn gaussian_draws_follow_the_law_under_each_proposal() -> Result<()> {
    for (mean, lower, upper) in [
        (0.0, -0.3, 1.69),
        (0.0, -0.3, 1.71),
        (0.0, 0.0, INF),
        (0.0, 1e-9, INF),
        (0.0, 1.0, 1.73),
        (0.0, 1.0, 1.74),
        (0.0, -1.74, -1.0),
        (0.0, -INF, -39.0),
        (-99.0, 0.0, INF),
        (1000.0, -1e-6, 0.0),
        (-1000.0, 0.0, 1.1e-3),
        (-0.9e9, 0.0, 1.0),
        (-1.1e9, 0.0, INF),
        (0.0, -1e-200, 3e-200),
    ] {
        let law = Truncated::new(Gaussian::from_std_dev(mean, 1.0)?, lower, upper)?;
        let scale = law.quantile(0.9)? - law.quantile(0.1)?;
        let draws: Vec<_> = assert_draws_follow(&law, 40_000)
            .iter()
            .map(|x| x / scale)
            .collect();
        fit::assert_mean(format_args!("{law:?}"), &draws, law.mean() / scale);
    }
    Ok(())
}

#[test]
fn far_draws_of_other_families_follow_the_law() -> Result<()> {
    assert_draws_follow(
        &Truncated::new(Gamma::from_rate(2.0, 1.0)?, 2000.0, INF)?,
        500,
    );
    assert_draws_follow(
        &Truncated::new(StudentT::cauchy(0.0, 1.0)?, -INF, -1e200)?,
        500,
    );
    Ok(())
}

fn answers_on_extreme_intervals<F: Continuous + Copy + Debug>(family: F) {
    let ends = [
        -INF,
        -1e300,
        -1e20,
        -1.0,
        0.0,
        1e-300,
        1e-20,
        1.0,
        1f64.next_up(),
        1e20,
        1e300,
        INF,
    ];
    for (lower, upper) in ends.iter().flat_map(|&a| ends.map(|b| (a, b))) {
        let Ok(law) = Truncated::new(family, lower, upper) else {
            continue;
        };
        let x = law.sample(&mut rng(2));
        assert!(
            x.is_finite() && lower <= x && x <= upper,
            "{x} from {law:?}"
        );
        assert!(law.ln_mass() <= 0.0 && !law.ln_pdf(x).is_nan(), "{law:?}");
        assert!((law.cdf(x) + law.sf(x) - 1.0).abs() < 1e-15, "{law:?}");
        assert!(
            (lower..=upper).contains(&law.quantile(0.2).unwrap()),
            "{law:?}"
        );
    }
}

#[test]
fn extreme_intervals_give_numbers() -> Result<()> {
    for scale in [1e-200, 1.0, 1e200] {
        answers_on_extreme_intervals(Gaussian::from_std_dev(0.5, scale)?);
        answers_on_extreme_intervals(StudentT::from_scale(30.0, 0.5, scale)?);
        answers_on_extreme_intervals(Gamma::from_rate(0.001, scale)?);
        answers_on_extreme_intervals(InverseGamma::new(1e6, scale)?);
    }
    answers_on_extreme_intervals(Beta::new(0.01, 0.01)?);
    let beyond = Truncated::new(Gaussian::from_std_dev(0.0, 1.0)?, 1e200, INF)?;
    assert_eq!((beyond.sample(&mut rng(3)), beyond.mean()), (1e200, 1e200));
    Ok(())
}

#[test]
fn bad_intervals_are_named() -> Result<()> {
    let beta = Beta::new(2.0, 3.0)?;
    for (lower, upper, text) in [
        (
            0.5,
            0.5,
            "lower is 0.5, but must be below upper, which is 0.5",
        ),
        (0.7, 0.2, "lower is 0.7, but must be below upper"),
        (f64::NAN, 1.0, "lower is NaN"),
        (0.0, f64::NAN, "upper is NaN"),
        (
            1.0,
            2.0,
            "lower is 1, but must be below 1, where the support ends",
        ),
        (
            -INF,
            0.0,
            "upper is 0, but must be above 0, where the support starts",
        ),
    ] {
        assert_refused(
            Truncated::new(beta, lower, upper),
            ErrorKind::OutOfRange,
            text,
        );
    }
    Ok(())
}
