//! Reference values from mpmath.

use bartlett::prelude::*;
use bartlett::{Result, special};

use crate::scalar::families::{build, divergence, gaussian_gamma, gaussian_inverse_gamma};
use crate::support::cases::{Answer, Arguments, Case, run};

#[test]
fn the_fixed_sample_keeps_the_promise() {
    run("continuous_sample.jsonl", answer);
}

#[test]
fn the_generated_cases_keep_the_promise() {
    run("continuous.jsonl", answer);
}

#[test]
fn the_everyday_priors_keep_the_promise() {
    run("priors.jsonl", answer);
}

fn answer(case: &Case) -> Result<Answer> {
    let (make, call) = (case.make.as_str(), case.call.as_str());
    if make == "special" {
        return Ok(special_function(call, &case.at));
    }
    if call == "parameters" {
        return fit(make, &case.args.reals(0));
    }
    let [args, at] =
        [&case.args, &case.at].map(|list| Vec::from_iter((0..list.len()).map(|i| list.real(i))));
    Ok(match (case.family(), call) {
        (_, "kl_divergence") => divergence(make, &args, &at)?.into(),
        ("GaussianGamma", "ln_pdf") => gaussian_gamma(&args)?.ln_pdf(&(at[0], at[1])).into(),
        ("GaussianGamma", "entropy") => gaussian_gamma(&args)?.entropy().into(),
        ("GaussianInverseGamma", "ln_pdf") => gaussian_inverse_gamma(&args)?
            .ln_pdf(&(at[0], at[1]))
            .into(),
        ("GaussianInverseGamma", "entropy") => gaussian_inverse_gamma(&args)?.entropy().into(),
        (_, "ln_pdf") => build(make, &args)?.ln_density(&at[0]).into(),
        (_, "pdf") => build(make, &args)?.density(&at[0]).into(),
        (_, "cdf") => build(make, &args)?.cdf(at[0]).into(),
        (_, "sf") => build(make, &args)?.sf(at[0]).into(),
        (_, "ln_cdf") => build(make, &args)?.ln_cdf(at[0]).into(),
        (_, "ln_sf") => build(make, &args)?.ln_sf(at[0]).into(),
        (_, "quantile") => build(make, &args)?.quantile(at[0])?.into(),
        (_, "inverse_sf") => build(make, &args)?.inverse_sf(at[0])?.into(),
        _ => build(make, &args)?.summary(call).into(),
    })
}

fn fit(make: &str, data: &[f64]) -> Result<Answer> {
    Ok(match make {
        "Gamma::fit" => Gamma::fit(data).map(|fit| Answer::Reals(vec![fit.shape(), fit.rate()]))?,
        "Beta::fit" => Beta::fit(data).map(|fit| Answer::Reals(vec![fit.a(), fit.b()]))?,
        _ => Answer::Unhandled,
    })
}

fn special_function(name: &str, at: &Arguments) -> Answer {
    let dim = || at.count(0) as usize;
    match name {
        "ln_gamma" => special::ln_gamma(at.real(0)).into(),
        "digamma" => special::digamma(at.real(0)).into(),
        "trigamma" => special::trigamma(at.real(0)).into(),
        "ln_beta" => special::ln_beta(at.real(0), at.real(1)).into(),
        "ln_binomial" => special::ln_binomial(at.count(0), at.count(1)).into(),
        "ln_multivariate_gamma" => special::ln_multivariate_gamma(dim(), at.real(1)).into(),
        "multivariate_digamma" => special::multivariate_digamma(dim(), at.real(1)).into(),
        _ => Answer::Unhandled,
    }
}
