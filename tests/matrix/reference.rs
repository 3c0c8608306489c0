//! Values from mpmath, within the tolerance of the accuracy promise.

use bartlett::Result;
use bartlett::linalg::Covariance;
use bartlett::matrix::WishartForm;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn};

use crate::subjects::{By, VectorFamily, view};
use crate::support::cases::{self, Answer, Arguments, Case};

#[test]
fn the_fixed_sample() {
    cases::run("matrix_sample.jsonl", answer);
}

#[test]
fn inputs_reported_against_other_libraries() {
    cases::run("matrix_reported.jsonl", answer);
}

#[test]
fn the_whole_range() {
    cases::run("matrix_range.jsonl", answer);
}

fn answer(case: &Case) -> Result<Answer> {
    match case.make.as_str() {
        "MultivariateGaussian::from_covariance" => full(case, |a| {
            MultivariateGaussian::from_covariance(a.vector(0), a.spd(1)?)
        }),
        "MultivariateGaussian::from_precision" => full(case, |a| {
            MultivariateGaussian::from_precision(a.vector(0), a.spd(1)?)
        }),
        "MultivariateGaussian::from_information" => full(case, |a| {
            MultivariateGaussian::from_information(a.vector(0), a.spd(1)?)
        }),
        "DiagonalGaussian::from_variances" => gaussian(case, |a| {
            DiagonalGaussian::from_variances(a.vector(0), a.vector(1))
        }),
        "DiagonalGaussian::from_precisions" => gaussian(case, |a| {
            DiagonalGaussian::from_precisions(a.vector(0), a.vector(1))
        }),
        "SphericalGaussian::from_variance" => gaussian(case, |a| {
            SphericalGaussian::from_variance(a.vector(0), a.real(1))
        }),
        "SphericalGaussian::from_precision" => gaussian(case, |a| {
            SphericalGaussian::from_precision(a.vector(0), a.real(1))
        }),
        "MultivariateT::new" => student(case),
        "MatrixGaussian::new" => matrix_gaussian(case),
        "Wishart::from_scale" => wishart(case, |a| Wishart::from_scale(a.real(0), a.spd(1)?)),
        "Wishart::from_rate" => wishart(case, |a| Wishart::from_rate(a.real(0), a.spd(1)?)),
        "InverseWishart::new" => inverse_wishart(case),
        "GaussianWishart::new" => joint(case, Wishart::from_rate),
        "GaussianInverseWishart::new" => joint(case, InverseWishart::new),
        "GaussianStats::from_rows" | "GaussianStats::from_weighted_rows" => statistics(case),
        _ => Ok(Answer::Unhandled),
    }
}

/// A density goes by three routes: alone, and in a batch by columns and by rows.
fn vector_family(case: &Case, family: &impl VectorFamily) -> Result<Answer> {
    Ok(match case.call.as_str() {
        "construct" => Answer::Built,
        "entropy" => family.summary().entropy.into(),
        "ln_normalizer" => family.summary().ln_normalizer.into(),
        "ln_pdf" => {
            let points = DMatrix::from_columns(&vec![case.at.vector(0); 50]);
            let mut routes = vec![family.score(view(&points).column(0)).into()];
            for by in By::BOTH {
                routes.push(family.score_batch(by, view(&by.turn(&points)))?[0].into());
            }
            Answer::Each(routes)
        }
        _ => Answer::Unhandled,
    })
}

fn gaussian<C: Covariance<Dyn>>(
    case: &Case,
    build: impl Fn(&Arguments) -> Result<VectorGaussian<Dyn, C>>,
) -> Result<Answer>
where
    VectorGaussian<Dyn, C>: VectorFamily,
{
    let family = build(&case.args)?;
    match case.call.as_str() {
        "mean" => Ok(family.mean().into()),
        "kl_divergence" => Ok(family.kl_divergence(&build(&case.at)?)?.into()),
        _ => vector_family(case, &family),
    }
}

/// Forwards the calls that the full Gaussian and the t share.
macro_rules! algebra {
    ($case:ident, $family:expr, $otherwise:expr) => {{
        let (family, at) = ($family, &$case.at);
        Ok(match $case.call.as_str() {
            "covariance" => family.covariance().into(),
            "marginal_ln_pdf" => family
                .marginal(&at.indices(0))?
                .ln_pdf(&at.vector(1))
                .into(),
            "conditional_ln_pdf" => family
                .conditional(&at.indices(0), &at.vector(1))?
                .ln_pdf(&at.vector(2))
                .into(),
            "affine_ln_pdf" => family
                .affine(&at.matrix(0), &at.vector(1))?
                .ln_pdf(&at.vector(2))
                .into(),
            _ => $otherwise?,
        })
    }};
}

fn full(case: &Case, build: impl Fn(&Arguments) -> Result<MultivariateGaussian>) -> Result<Answer> {
    algebra!(case, build(&case.args)?, gaussian(case, build))
}

fn student(case: &Case) -> Result<Answer> {
    let t = MultivariateT::new(case.args.real(0), case.args.vector(1), case.args.spd(2)?)?;
    algebra!(case, &t, vector_family(case, &t))
}

fn matrix_gaussian(case: &Case) -> Result<Answer> {
    let build = |a: &Arguments| MatrixGaussian::new(a.matrix(0), a.spd(1)?, a.spd(2)?);
    let family = build(&case.args)?;
    Ok(match case.call.as_str() {
        "ln_pdf" => family.ln_pdf(&case.at.matrix(0)).into(),
        "ln_normalizer" => family.ln_normalizer().into(),
        "entropy" => family.entropy().into(),
        "kl_divergence" => family.kl_divergence(&build(&case.at)?)?.into(),
        _ => Answer::Unhandled,
    })
}

/// Forwards the calls that both Wisharts share.
macro_rules! either_wishart {
    ($case:ident, $build:ident) => {{
        let family = $build(&$case.args)?;
        Ok(match $case.call.as_str() {
            "construct" => Answer::Built,
            "ln_pdf" => family.ln_pdf(&$case.at.spd(0)?).into(),
            "ln_normalizer" => family.ln_normalizer().into(),
            "mean" => family.mean().into(),
            "mode" => family.mode().into(),
            "variance" => family.variance().into(),
            "mean_ln_det" => family.mean_ln_det().into(),
            "entropy" => family.entropy().into(),
            "kl_divergence" => family.kl_divergence(&$build(&$case.at)?)?.into(),
            _ => Answer::Unhandled,
        })
    }};
}

fn wishart(case: &Case, build: impl Fn(&Arguments) -> Result<Wishart>) -> Result<Answer> {
    either_wishart!(case, build)
}

fn inverse_wishart(case: &Case) -> Result<Answer> {
    let build = |a: &Arguments| InverseWishart::new(a.real(0), a.spd(1)?);
    either_wishart!(case, build)
}

fn joint<W: WishartForm<Dyn>>(
    case: &Case,
    spread: impl Fn(f64, Spd) -> Result<W>,
) -> Result<Answer> {
    let build =
        |a: &Arguments| GaussianJoint::new(a.vector(0), a.real(1), spread(a.real(2), a.spd(3)?)?);
    let (mut prior, at) = (build(&case.args)?, &case.at);
    let plain = || GaussianStats::from_rows(&at.matrix(0));
    Ok(match case.call.as_str() {
        "ln_pdf" => prior.ln_pdf(&(at.vector(0), at.spd(1)?)).into(),
        "ln_normalizer" => prior.ln_normalizer().into(),
        "entropy" => prior.entropy().into(),
        "kl_divergence" => prior.kl_divergence(&build(at)?)?.into(),
        "mean_marginal_ln_pdf" => prior.mean_marginal().ln_pdf(&at.vector(0)).into(),
        "expected_ln_likelihood" => {
            let rows = DMatrix::from_rows(&vec![at.vector(0).transpose(); 50]);
            let batch = prior.expected_ln_likelihood_rows(&rows)?[0];
            Answer::Each(vec![
                prior.expected_ln_likelihood(&at.vector(0)).into(),
                batch.into(),
            ])
        }
        "ln_evidence" => prior.ln_evidence(&stats(at)?)?.into(),
        "posterior_location" => prior.posterior(&plain()?)?.location().into(),
        "ln_predictive" => predict(&prior, &at.vector(0)),
        "posterior_ln_predictive" => predict(&prior.posterior(&plain()?)?, &at.vector(1)),
        "observed_ln_predictive" => {
            at.matrix(0)
                .row_iter()
                .try_for_each(|x| prior.observe(&x.transpose()))?;
            predict(&prior, &at.vector(1))
        }
        _ => Answer::Unhandled,
    })
}

fn predict<W: WishartForm<Dyn>>(prior: &GaussianJoint<Dyn, W>, x: &DVector<f64>) -> Answer {
    Answer::Each(vec![
        prior.ln_predictive(x).into(),
        prior.predictive().ln_pdf(x).into(),
    ])
}

/// From rows of data, and their weights if there are any.
fn stats(arguments: &Arguments) -> Result<GaussianStats> {
    match arguments.len() {
        1 => GaussianStats::from_rows(&arguments.matrix(0)),
        _ => GaussianStats::from_weighted_rows(&arguments.matrix(0), &arguments.vector(1)),
    }
}

fn statistics(case: &Case) -> Result<Answer> {
    let stats = stats(&case.args)?;
    Ok(match case.call.as_str() {
        "mean" => stats.mean().into(),
        "scatter" => stats.scatter().into(),
        _ => Answer::Unhandled,
    })
}
