//! The values from mpmath, and SciPy's box probabilities.

use bartlett::Result;
use bartlett::linalg::Covariance;
use bartlett::prelude::*;
use nalgebra::{DMatrix, Dyn};

use crate::support::cases::{self, Answer, Arguments, Case};

fn low_rank(args: &Arguments) -> Result<LowRankGaussian> {
    LowRankGaussian::new(args.vector(0), args.matrix(1), args.vector(2))
}

fn lkj(args: &Arguments) -> Result<Lkj> {
    Lkj::new(args.count(0) as usize, args.real(1))
}

/// `ln_pdf` goes through the batch kernel if `batched`.
fn of_gaussian<C: Covariance<Dyn>>(
    gaussian: &VectorGaussian<Dyn, C>,
    case: &Case,
    batched: bool,
) -> Result<Answer> {
    Ok(match case.call.as_str() {
        "ln_pdf" if batched => {
            let copies = DMatrix::from_columns(&vec![case.at.vector(0); 20]);
            gaussian.ln_pdf_columns(&copies)?[17].into()
        }
        "ln_pdf" => gaussian.ln_pdf(&case.at.vector(0)).into(),
        "gradient" => gaussian.ln_pdf_with_gradient(&case.at.vector(0)).1.into(),
        "entropy" => gaussian.entropy().into(),
        _ => Answer::Unhandled,
    })
}

fn answer(case: &Case, batched: bool) -> Result<Answer> {
    let (args, at) = (&case.args, &case.at);
    let degenerate = || match case.make.ends_with("factor") {
        true => DegenerateGaussian::from_factor(args.vector(0), args.matrix(1)),
        false => DegenerateGaussian::from_covariance(args.vector(0), args.matrix(1)),
    };
    Ok(match (case.family(), case.call.as_str()) {
        ("LowRankGaussian", "kl_divergence") => {
            low_rank(args)?.kl_divergence(&low_rank(at)?)?.into()
        }
        ("LowRankGaussian", _) => of_gaussian(&low_rank(args)?, case, batched)?,
        ("DegenerateGaussian", "rank") => degenerate()?.rank().into(),
        ("DegenerateGaussian", _) => of_gaussian(&degenerate()?, case, batched)?,
        ("Lkj", "ln_pdf") => lkj(args)?.ln_pdf(&Spd::new(at.matrix(0))?).into(),
        ("Lkj", "entropy") => lkj(args)?.entropy().into(),
        ("Lkj", "kl_divergence") => lkj(args)?.kl_divergence(&lkj(at)?)?.into(),
        ("MultivariateGaussian", "box_probability") => {
            let gaussian = MultivariateGaussian::from_covariance(args.vector(0), args.matrix(1))?;
            gaussian
                .box_probability(&at.vector(0), &at.vector(1), 1e-5)?
                .value
                .into()
        }
        ("MultivariateT", "box_probability") => {
            let t = MultivariateT::new(args.real(0), args.vector(1), args.matrix(2))?;
            t.box_probability(&at.vector(0), &at.vector(1), 1e-5)?
                .value
                .into()
        }
        _ => Answer::Unhandled,
    })
}

#[test]
fn every_case_is_met_point_by_point_and_in_a_batch() {
    for file in ["covariances_sample.jsonl", "covariances.jsonl"] {
        cases::run(file, |case| answer(case, true));
        cases::run(file, |case| answer(case, false));
    }
}
