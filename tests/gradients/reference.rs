//! Derivatives from mpmath.

use bartlett::Result;
use bartlett::prelude::*;

use crate::gradients::chains::Chart;
use crate::gradients::forms::{Forms, forms};
use crate::support::cases::{Answer, Case, run};

#[test]
fn every_gradient_keeps_the_promise() {
    run("gradients.jsonl", |case| match case.family() {
        "Spd" => chain(case),
        _ => {
            let answer = |forms: &Forms| forms.get(&case.call).into();
            Ok(Answer::Each(routes(case)?.iter().map(answer).collect()))
        }
    });
}

/// The case by each way that its family takes data.
fn routes(case: &Case) -> Result<Vec<Forms>> {
    let (args, at) = (&case.args, &case.at);
    macro_rules! on_batches {
        ($family:expr $(, $stats:ty)*) => {{
            let (family, rows) = ($family, at.matrix(0));
            vec![
                forms(family.ln_likelihood_with_gradient_rows(&rows))?,
                forms(family.ln_likelihood_with_gradient_columns(&rows.transpose()))?,
                $(forms(family.ln_likelihood_with_gradient(&<$stats>::from_rows(&rows)?))?,)*
            ]
        }};
    }
    macro_rules! on_list {
        ($family:expr, $data:expr) => {
            vec![forms($family?.ln_likelihood_with_gradient(&$data))?]
        };
    }
    let matrices = || Result::<Vec<_>>::from_iter((0..at.list(0).len()).map(|i| at.list(0).spd(i)));
    Ok(match case.family() {
        "MultivariateGaussian" => on_batches!(
            MultivariateGaussian::from_covariance(args.vector(0), args.spd(1)?)?,
            GaussianStats
        ),
        "DiagonalGaussian" => on_batches!(
            DiagonalGaussian::from_variances(args.vector(0), args.vector(1))?,
            DiagonalStats,
            GaussianStats
        ),
        "SphericalGaussian" => on_batches!(
            SphericalGaussian::from_variance(args.vector(0), args.real(1))?,
            DiagonalStats
        ),
        "LowRankGaussian" => on_batches!(
            LowRankGaussian::new(args.vector(0), args.matrix(1), args.vector(2))?,
            GaussianStats
        ),
        "MultivariateT" => on_batches!(MultivariateT::new(
            args.real(0),
            args.vector(1),
            args.spd(2)?
        )?),
        "Dirichlet" => on_batches!(Dirichlet::new(args.vector(0))?),
        "Wishart" => on_list!(Wishart::from_scale(args.real(0), args.spd(1)?), matrices()?),
        "InverseWishart" => on_list!(InverseWishart::new(args.real(0), args.spd(1)?), matrices()?),
        "Beta" => on_list!(Beta::new(args.real(0), args.real(1)), at.reals(0)),
        "Gamma" => on_list!(Gamma::from_rate(args.real(0), args.real(1)), at.reals(0)),
        "InverseGamma" => on_list!(InverseGamma::new(args.real(0), args.real(1)), at.reals(0)),
        other => panic!("there is no {other}"),
    })
}

fn chain(case: &Case) -> Result<Answer> {
    let chart = match case.make.as_str() {
        "Spd::from_unconstrained" => Chart::Covariance,
        "Spd::correlation_from_unconstrained" => Chart::Correlation,
        _ => Chart::ScaledCorrelation,
    };
    let (a, z) = (case.at.vector(0), case.at.vector(1));
    let (matrix, _) = chart.matrix(a.len(), &case.args.reals(1))?;
    let slopes = match case.call.as_str() {
        "linear" => a * z.transpose(),
        _ => {
            let gaussian = MultivariateGaussian::from_covariance(z, &matrix)?;
            gaussian.ln_likelihood_with_gradient_columns(&a)?.1.factor()
        }
    };
    Ok(Answer::Reals(chart.chain(&matrix, &slopes)?))
}
