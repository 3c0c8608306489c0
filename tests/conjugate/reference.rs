//! The Gaussian pairs, regression and the matrix t against mpmath, by every route.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, DVector, Dyn};
use bartlett::prelude::*;
use bartlett::vector::Precisions;

use crate::support::cases::{self, Answer, Arguments, Case};

#[test]
fn pairs() {
    cases::run("pairs.jsonl", answer);
}

#[test]
fn matrix_t() {
    cases::run("matrix_t_sample.jsonl", answer);
}

fn answer(case: &Case) -> Result<Answer> {
    match case.family() {
        "DiagonalGaussianGamma" => {
            let make = |a: &Arguments| {
                DiagonalGaussianGamma::new(a.vector(0), a.real(1), a.real(2), a.vector(3))
            };
            gaussian_gamma(case, make, |at| at.vector(1))
        }
        "SphericalGaussianGamma" => {
            let make = |a: &Arguments| {
                SphericalGaussianGamma::new(
                    a.vector(0),
                    a.real(1),
                    Gamma::from_rate(a.real(2), a.reals(3)[0])?,
                )
            };
            gaussian_gamma(case, make, |at| at.reals(1)[0])
        }
        "KnownMean" => known_mean(case),
        "KnownCovariance" => known_covariance(case),
        "MatrixGaussianInverseWishart" => regression(case),
        "MatrixT" => {
            let a = &case.args;
            let t = MatrixT::new(a.real(0), a.matrix(1), a.matrix(2), a.matrix(3))?;
            Ok(match case.call.as_str() {
                "ln_pdf" => t.ln_pdf(&case.at.matrix(0)).into(),
                "entropy" => t.entropy().into(),
                _ => Answer::Unhandled,
            })
        }
        _ => Ok(Answer::Unhandled),
    }
}

/// The evidence, or the predictive after the batch and after each of its points in turn.
fn update<P: ConjugatePrior>(
    case: &Case,
    mut prior: P,
    stats: &P::Stats,
    point: impl Fn(DVector<f64>) -> P::Observation,
) -> Result<Vec<Answer>> {
    if case.call == "ln_evidence" {
        return Ok(vec![prior.ln_evidence(stats)?.into()]);
    }
    assert_eq!(case.call, "posterior_ln_predictive");
    let (posterior, x) = (prior.posterior(stats)?, point(case.at.vector(2)));
    for (row, weight) in case.at.matrix(0).row_iter().zip(case.at.reals(1)) {
        prior.observe_weighted(&point(row.transpose()), weight)?;
    }
    Ok(vec![
        posterior.ln_predictive(&x).into(),
        prior.ln_predictive(&x).into(),
    ])
}

fn by_vectors<P>(case: &Case, prior: P) -> Result<Vec<Answer>>
where
    P: ConjugatePrior<Stats = GaussianStats, Observation = DVector<f64>>,
{
    let stats = GaussianStats::from_weighted_rows(&case.at.matrix(0), &case.at.vector(1))?;
    update(case, prior, &stats, |x| x)
}

/// A case of one dimension is also put to each scalar pair.
fn by_numbers<P>(case: &Case, prior: P) -> Result<Vec<Answer>>
where
    P: ConjugatePrior<Stats = ScalarStats, Observation = f64>,
{
    if case.args.vector(0).len() > 1 {
        return Ok(Vec::new());
    }
    let stats = ScalarStats::from_weighted_slice(case.at.matrix(0).as_slice(), &case.at.vector(1))?;
    update(case, prior, &stats, |x| x[0])
}

fn each<const N: usize>(routes: [Result<Vec<Answer>>; N]) -> Result<Answer> {
    let routes: Vec<_> = routes.into_iter().collect::<Result<_>>()?;
    Ok(Answer::Each(routes.into_iter().flatten().collect()))
}

fn gaussian_gamma<P: Precisions>(
    case: &Case,
    make: impl Fn(&Arguments) -> Result<VectorGaussianGamma<Dyn, P>>,
    precisions: impl Fn(&Arguments) -> P,
) -> Result<Answer>
where
    VectorGaussianGamma<Dyn, P>: ConjugatePrior<Stats = DiagonalStats, Observation = DVector<f64>>,
{
    let (prior, at) = (make(&case.args)?, &case.at);
    Ok(match case.call.as_str() {
        "ln_pdf" => prior.ln_pdf(&(at.vector(0), precisions(at))).into(),
        "entropy" => prior.entropy().into(),
        "ln_normalizer" => prior.ln_normalizer().into(),
        "kl_divergence" => prior.kl_divergence(&make(at)?)?.into(),
        "expected_ln_likelihood" => {
            let columns = DMatrix::from_columns(&vec![at.vector(0); 40]);
            Answer::Each(vec![
                prior.expected_ln_likelihood(&at.vector(0)).into(),
                prior.expected_ln_likelihood_columns(&columns)?[39].into(),
                prior.expected_ln_likelihood_rows(&columns.transpose())?[17].into(),
            ])
        }
        _ => {
            let stats = DiagonalStats::from_weighted_rows(&at.matrix(0), &at.vector(1))?;
            let (m, strength, shape, rate) = (
                prior.location()[0],
                prior.strength(),
                prior.shape(),
                case.args.reals(3)[0],
            );
            each([
                update(case, prior, &stats, |x| x),
                by_numbers(
                    case,
                    GaussianGamma::new(m, strength, Gamma::from_rate(shape, rate)?)?,
                ),
                by_numbers(
                    case,
                    GaussianInverseGamma::new(m, strength, InverseGamma::new(shape, rate)?)?,
                ),
            ])?
        }
    })
}

fn known_mean(case: &Case) -> Result<Answer> {
    let (mean, dof, rate) = (case.args.vector(0), case.args.real(1), case.args.matrix(2));
    each([
        by_vectors(
            case,
            KnownMean::new(&mean, Wishart::from_rate(dof, &rate)?)?,
        ),
        by_vectors(
            case,
            KnownMean::new(&mean, InverseWishart::new(dof, &rate)?)?,
        ),
        by_numbers(
            case,
            KnownMean::new(mean[0], Gamma::from_dof(dof, rate[0])?)?,
        ),
        by_numbers(
            case,
            KnownMean::new(mean[0], InverseGamma::new(dof / 2.0, rate[0] / 2.0)?)?,
        ),
        by_numbers(
            case,
            KnownMean::new(
                mean[0],
                InverseChiSquared::from_variance(dof, rate[0] / dof)?,
            )?,
        ),
    ])
}

fn known_covariance(case: &Case) -> Result<Answer> {
    let (mean, spread, noise) = (
        case.args.vector(0),
        case.args.matrix(1),
        case.args.matrix(2),
    );
    let precision = Spd::new(&spread)?.inverse().to_matrix();
    each([
        by_vectors(
            case,
            KnownCovariance::new(
                MultivariateGaussian::from_covariance(&mean, &spread)?,
                &noise,
            )?,
        ),
        by_vectors(
            case,
            KnownCovariance::new(
                MultivariateGaussian::from_precision(&mean, precision)?,
                &noise,
            )?,
        ),
        by_numbers(
            case,
            KnownCovariance::new(Gaussian::from_variance(mean[0], spread[0])?, noise[0])?,
        ),
    ])
}

fn regression(case: &Case) -> Result<Answer> {
    let make = |a: &Arguments| {
        MatrixGaussianInverseWishart::new(
            a.matrix(0),
            a.matrix(1),
            InverseWishart::new(a.real(2), a.matrix(3))?,
        )
    };
    let (mut prior, at) = (make(&case.args)?, &case.at);
    let (k, p) = prior.shape();
    let split = |row: DVector<f64>| (row.rows(0, k).into_owned(), row.rows(k, p).into_owned());
    let stats = || {
        let rows = at.matrix(0);
        RegressionStats::from_weighted_rows(&rows.columns(0, k), &rows.columns(k, p), &at.vector(1))
    };
    Ok(match case.call.as_str() {
        "ln_pdf" => prior.ln_pdf(&(at.matrix(0), at.spd(1)?)).into(),
        "entropy" => prior.entropy().into(),
        "kl_divergence" => prior.kl_divergence(&make(at)?)?.into(),
        "posterior_coefficients" => {
            let (first, mut pushed) = (prior.clone(), RegressionStats::new(k, p)?);
            for (row, weight) in at.matrix(0).row_iter().zip(at.reals(1)) {
                let (x, y) = split(row.transpose());
                pushed.push_weighted(&x, &y, weight)?;
                prior.observe_weighted(&x, &y, weight)?;
            }
            let routes = [
                first.posterior(&stats()?)?,
                first.posterior(&pushed)?,
                prior,
            ];
            Answer::Each(
                routes
                    .map(|posterior| posterior.coefficients().into())
                    .into(),
            )
        }
        _ => Answer::Each(update(case, prior, &stats()?, split)?),
    })
}
