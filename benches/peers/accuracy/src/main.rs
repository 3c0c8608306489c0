//! Reads one reference case a line, and prints statrs's answer: a number, `error` for a refusal or
//! a panic, or `absent` for a family or a call that it does not have.

use std::error::Error;
use std::{io, panic};

use nalgebra::DVector;
use serde_json::Value;
use statrs::distribution::*;
use statrs::statistics::{DiscreteDistribution, Distribution};

type Answer = Result<Option<f64>, Box<dyn Error>>;

fn main() -> io::Result<()> {
    panic::set_hook(Box::new(|_| {}));
    println!("ready");
    for line in io::stdin().lines() {
        let case: Value = serde_json::from_str(&line?)?;
        match panic::catch_unwind(|| answer(&case).ok()) {
            Ok(Some(Some(value))) => println!("{value:e}"),
            Ok(Some(None)) => println!("absent"),
            _ => println!("error"),
        }
    }
    Ok(())
}

/// The numbers in nested lists, in order.
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(entries) => entries.iter().flat_map(numbers).collect(),
        Value::String(word) => Vec::from_iter(word.parse().ok()),
        number => Vec::from_iter(number.as_f64()),
    }
}

fn answer(case: &Value) -> Answer {
    let call = case["call"].as_str().ok_or("no call")?;
    let (args, at) = (&case["args"], &case["at"]);
    let list = |i: usize| numbers(&args[i]);
    let real = |i: usize| list(i)[0];
    let count = |i: usize| args[i].as_u64().ok_or("no count");
    let point = DVector::from(numbers(at));
    Ok(match (case["make"].as_str().ok_or("no make")?, call) {
        ("Gaussian::from_std_dev", _) => continuous(Normal::new(real(0), real(1))?, call, at),
        ("Laplace::new", _) => continuous(Laplace::new(real(0), real(1))?, call, at),
        ("LogNormal::new", _) => continuous(LogNormal::new(real(0), real(1))?, call, at),
        ("ContinuousUniform::new", _) => continuous(Uniform::new(real(0), real(1))?, call, at),
        ("Gamma::exponential", _) => continuous(Exp::new(real(0))?, call, at),
        ("StudentT::cauchy", _) => continuous(Cauchy::new(real(0), real(1))?, call, at),
        ("Gamma::from_rate", _) => continuous(Gamma::new(real(0), real(1))?, call, at),
        ("ChiSquared::new", _) => continuous(ChiSquared::new(real(0))?, call, at),
        ("InverseGamma::new", _) => continuous(InverseGamma::new(real(0), real(1))?, call, at),
        ("Beta::new", _) => continuous(Beta::new(real(0), real(1))?, call, at),
        ("StudentT::from_scale", _) => {
            continuous(StudentsT::new(real(1), real(2), real(0))?, call, at)
        }
        ("FisherF::new", _) => continuous(FisherSnedecor::new(real(0), real(1))?, call, at),
        ("Poisson::new", _) => with_moments(Poisson::new(real(0))?, call, at),
        ("Binomial::new", _) => with_moments(Binomial::new(real(1), count(0)?)?, call, at),
        ("Hypergeometric::new", _) => with_moments(
            Hypergeometric::new(count(0)?, count(1)?, count(2)?)?,
            call,
            at,
        ),
        ("NegativeBinomial::new", "mean") => NegativeBinomial::new(real(0), real(1))?.mean(),
        ("NegativeBinomial::new", "variance") => {
            NegativeBinomial::new(real(0), real(1))?.variance()
        }
        ("NegativeBinomial::new", _) => {
            discrete(&NegativeBinomial::new(real(0), real(1))?, call, at)
        }
        ("Categorical::new", "pmf") => discrete(&Categorical::new(&list(0))?, call, at),
        ("Dirichlet::new", "ln_pdf") => Some(Dirichlet::new(list(0))?.ln_pdf(&point)),
        ("Dirichlet::new", "entropy") => Dirichlet::new(list(0))?.entropy(),
        ("Multinomial::new", "ln_pmf") => {
            let counts: Vec<u64> = serde_json::from_value(at[0].clone())?;
            Some(Multinomial::new(list(1), count(0)?)?.ln_pmf(&counts.into()))
        }
        ("MultivariateGaussian::from_covariance", "ln_pdf") => {
            Some(MultivariateNormal::new(list(0), list(1))?.ln_pdf(&point))
        }
        ("MultivariateGaussian::from_covariance", "entropy") => {
            MultivariateNormal::new(list(0), list(1))?.entropy()
        }
        ("MultivariateT::new", "ln_pdf") => {
            Some(MultivariateStudent::new(list(1), list(2), real(0))?.ln_pdf(&point))
        }
        _ => None,
    })
}

fn moment(family: &impl Distribution<f64>, call: &str) -> Option<f64> {
    match call {
        "mean" => family.mean(),
        "variance" => family.variance(),
        "entropy" => family.entropy(),
        _ => None,
    }
}

fn continuous<F>(family: F, call: &str, at: &Value) -> Option<f64>
where
    F: Continuous<f64, f64> + ContinuousCDF<f64, f64> + Distribution<f64>,
{
    let x = || numbers(at)[0];
    match call {
        "ln_pdf" => Some(family.ln_pdf(x())),
        "pdf" => Some(family.pdf(x())),
        "cdf" => Some(family.cdf(x())),
        "sf" => Some(family.sf(x())),
        "quantile" => Some(family.inverse_cdf(x())),
        _ => moment(&family, call),
    }
}

fn discrete<F>(family: &F, call: &str, at: &Value) -> Option<f64>
where
    F: Discrete<u64, f64> + DiscreteCDF<u64, f64>,
{
    let k = at[0].as_u64();
    match call {
        "ln_pmf" => Some(family.ln_pmf(k?)),
        "pmf" => Some(family.pmf(k?)),
        "cdf" => Some(family.cdf(k?)),
        "sf" => Some(family.sf(k?)),
        "quantile" => Some(family.inverse_cdf(at[0].as_f64()?) as f64),
        _ => None,
    }
}

fn with_moments<F>(family: F, call: &str, at: &Value) -> Option<f64>
where
    F: Discrete<u64, f64> + DiscreteCDF<u64, f64> + Distribution<f64>,
{
    discrete(&family, call, at).or_else(|| moment(&family, call))
}
