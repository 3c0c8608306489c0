//! The reference cases.

use bartlett::Result;
use bartlett::prelude::*;

use crate::support::cases::{Answer, Arguments, Case, run};

/// Answers the calls that every one-dimensional family has.
macro_rules! scalar_call {
    ($family:expr, $case:expr, $point:expr) => {{
        let (family, at) = ($family, &$case.at);
        match $case.call.as_str() {
            "construct" => Answer::Built,
            "ln_pmf" => family.ln_pmf($point(at)).into(),
            "pmf" => family.pmf($point(at)).into(),
            "cdf" => family.cdf($point(at)).into(),
            "sf" => family.sf($point(at)).into(),
            "ln_cdf" => family.ln_cdf($point(at)).into(),
            "ln_sf" => family.ln_sf($point(at)).into(),
            "quantile" => family.quantile(at.real(0))?.into(),
            "inverse_sf" => family.inverse_sf(at.real(0))?.into(),
            "mean" => family.mean().into(),
            "variance" => family.variance().into(),
            "entropy" => family.entropy().into(),
            _ => Answer::Unhandled,
        }
    }};
}

fn divergence(case: &Case) -> Result<Answer> {
    let (args, at) = (&case.args, &case.at);
    let divergence = match case.family() {
        "DirichletMultinomial" => DirichletMultinomial::new(args.count(0), args.reals(1))?
            .kl_divergence(&DirichletMultinomial::new(at.count(0), at.reals(1))?),
        "Bernoulli" => Bernoulli::new(args.real(0))?.kl_divergence(&Bernoulli::new(at.real(0))?),
        "Poisson" => Poisson::new(args.real(0))?.kl_divergence(&Poisson::new(at.real(0))?),
        "Categorical" => {
            Categorical::new(args.reals(0))?.kl_divergence(&Categorical::new(at.reals(0))?)
        }
        "Dirichlet" => Dirichlet::new(args.reals(0))?.kl_divergence(&Dirichlet::new(at.reals(0))?),
        _ => return Ok(Answer::Unhandled),
    };
    divergence.map(Answer::from)
}

fn dirichlet(case: &Case) -> Result<Answer> {
    let (family, at) = (Dirichlet::new(case.args.reals(0))?, &case.at);
    Ok(match case.call.as_str() {
        "ln_pdf" => family.ln_pdf(&at.reals(0)).into(),
        "entropy" => family.entropy().into(),
        "ln_normalizer" => family.ln_normalizer().into(),
        "mean_ln" => family.mean_ln().into(),
        "ln_product_moment" => family.ln_product_moment(&at.reals(0))?.into(),
        "ln_evidence" => family
            .ln_evidence(&CountStats::from_rows(&at.matrix(0))?)?
            .into(),
        _ => Answer::Unhandled,
    })
}

fn answer(case: &Case) -> Result<Answer> {
    let (args, at) = (&case.args, &case.at);
    let count = |at: &Arguments| at.count(0);
    let multinomial = || Multinomial::new(args.count(0), args.reals(1));
    let polya = || DirichletMultinomial::new(args.count(0), args.reals(1));
    Ok(match (case.family(), case.call.as_str()) {
        (_, "kl_divergence") => divergence(case)?,
        ("Dirichlet", _) => dirichlet(case)?,
        ("Poisson", _) => scalar_call!(Poisson::new(args.real(0))?, case, count),
        ("Binomial", _) => scalar_call!(Binomial::new(args.count(0), args.real(1))?, case, count),
        ("NegativeBinomial", _) => {
            scalar_call!(
                NegativeBinomial::new(args.real(0), args.real(1))?,
                case,
                count
            )
        }
        ("BetaBinomial", _) => {
            scalar_call!(
                BetaBinomial::new(args.count(0), args.real(1), args.real(2))?,
                case,
                count
            )
        }
        ("Hypergeometric", _) => {
            let family = Hypergeometric::new(args.count(0), args.count(1), args.count(2))?;
            scalar_call!(family, case, count)
        }
        ("DiscreteUniform", _) => {
            let family = DiscreteUniform::new(args.integer(0)..=args.integer(1))?;
            scalar_call!(family, case, |at: &Arguments| at.integer(0))
        }
        ("Categorical", _) => {
            scalar_call!(Categorical::new(args.reals(0))?, case, |at| count(at)
                as usize)
        }
        ("Multinomial", "ln_pmf") => multinomial()?.ln_pmf(&at.counts(0)).into(),
        ("Multinomial", "entropy") => multinomial()?.entropy().into(),
        ("DirichletMultinomial", "ln_pmf") => polya()?.ln_pmf(&at.counts(0)).into(),
        ("DirichletMultinomial", "entropy") => polya()?.entropy().into(),
        ("GammaPoisson", "ln_evidence") => {
            let prior = GammaPoisson::new(Gamma::from_rate(args.real(0), args.real(1))?)?;
            prior
                .ln_evidence(&PoissonStats::from_exposures(&at.counts(0), &at.reals(1))?)?
                .into()
        }
        _ => Answer::Unhandled,
    })
}

#[test]
fn generated_cases_hold() {
    run("counts.jsonl", answer);
}

#[test]
fn fixed_cases_hold() {
    run("counts_fixed.jsonl", answer);
}

#[test]
fn large_and_nearly_equal_dirichlet_multinomials_hold() {
    run("polya.jsonl", answer);
}
