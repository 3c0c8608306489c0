//! The laws of conjugate updating, on both joint priors.

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};

use crate::dense::{self, Elliptical, assert_all_close, assert_close};
use crate::support::{fit, inputs, rng};

/// A mean, and a precision or a covariance.
type Parameter = (DVector<f64>, Spd);

/// What the laws need of a prior over a Gaussian's mean and spread.
trait JointPrior:
    ConjugatePrior<
        Stats = GaussianStats,
        Observation = DVector<f64>,
        Given = (),
        Predictive = MultivariateT,
    > + Density<Point = Parameter>
    + Distribution<Parameter>
{
    fn build(location: &DVector<f64>, strength: f64, dof: f64, rate: Spd) -> Result<Self>;
    /// Location, strength, degrees of freedom and rate.
    fn parameters(&self) -> (DVector<f64>, f64, f64, DMatrix<f64>);
    fn covariance(drawn: &Spd) -> DMatrix<f64>;
}

impl JointPrior for GaussianWishart {
    fn build(location: &DVector<f64>, strength: f64, dof: f64, rate: Spd) -> Result<Self> {
        Self::new(location, strength, Wishart::from_rate(dof, rate)?)
    }
    fn parameters(&self) -> (DVector<f64>, f64, f64, DMatrix<f64>) {
        let wishart = self.wishart();
        (
            self.location(),
            self.strength(),
            wishart.dof(),
            wishart.rate().to_matrix(),
        )
    }
    fn covariance(drawn: &Spd) -> DMatrix<f64> {
        drawn.inverse().to_matrix()
    }
}

impl JointPrior for GaussianInverseWishart {
    fn build(location: &DVector<f64>, strength: f64, dof: f64, rate: Spd) -> Result<Self> {
        Self::new(location, strength, InverseWishart::new(dof, rate)?)
    }
    fn parameters(&self) -> (DVector<f64>, f64, f64, DMatrix<f64>) {
        let spread = self.inverse_wishart();
        (
            self.location(),
            self.strength(),
            spread.dof(),
            spread.scale().to_matrix(),
        )
    }
    fn covariance(drawn: &Spd) -> DMatrix<f64> {
        drawn.to_matrix()
    }
}

struct Problem<P> {
    prior: P,
    points: Vec<DVector<f64>>,
    weights: DVector<f64>,
}

impl<P: JointPrior> Problem<P> {
    /// Fewer points than dimensions, and more; the rate held each way.
    fn all() -> impl Iterator<Item = Self> {
        let sizes = [
            (1, 1),
            (2, 9),
            (3, 2),
            (4, 12),
            (5, 12),
            (17, 4),
            (17, 40),
            (70, 9),
        ];
        sizes.into_iter().flat_map(|(dim, count)| {
            let mut rng = rng(dim as u64);
            dense::both_forms(&inputs::positive_definite(&mut rng, dim)).map(|rate| Self {
                prior: P::build(&inputs::vector(&mut rng, dim), 0.4, dim as f64 + 6.5, rate)
                    .unwrap(),
                points: (0..count)
                    .map(|_| inputs::vector(&mut rng, dim).add_scalar(0.5))
                    .collect(),
                weights: inputs::positive_vector(&mut rng, count),
            })
        })
    }

    fn plain(&self) -> Result<GaussianStats> {
        GaussianStats::from_columns(&DMatrix::from_columns(&self.points))
    }

    fn weighted(&self) -> Result<GaussianStats> {
        GaussianStats::from_weighted_columns(&DMatrix::from_columns(&self.points), &self.weights)
    }
}

#[track_caller]
fn assert_same<P: JointPrior>(got: &P, want: &P) {
    let (got, want) = (got.parameters(), want.parameters());
    assert_all_close("location", &got.0, &want.0);
    assert_close("strength", got.1, want.1);
    assert_close("dof", got.2, want.2);
    assert_all_close("rate", &got.3, &want.3);
}

fn prior_times_likelihood_is_evidence_times_posterior<P: JointPrior>() -> Result<()> {
    for problem in Problem::<P>::all() {
        let (prior, stats) = (&problem.prior, problem.weighted()?);
        let posterior = prior.posterior(&stats)?;
        for parameter in [prior, &posterior].map(|source| source.sample(&mut rng(1))) {
            let model = Elliptical::gaussian(&parameter.0, &P::covariance(&parameter.1));
            let likelihood = model
                .ln_pdfs(&DMatrix::from_columns(&problem.points))
                .dot(&problem.weights);
            let right = prior.ln_evidence(&stats)? + posterior.ln_density(&parameter);
            assert_close(
                "Bayes' rule",
                prior.ln_density(&parameter) + likelihood,
                right,
            );
        }
    }
    Ok(())
}

fn a_batch_equals_its_points_in_turn<P: JointPrior>() -> Result<()> {
    for problem in Problem::<P>::all() {
        let (mut plain, mut weighted, mut evidence) =
            (problem.prior.clone(), problem.prior.clone(), 0.0);
        for (x, &weight) in problem.points.iter().zip(&problem.weights) {
            assert_close(
                "predictive",
                plain.predictive(&())?.ln_pdf(x),
                plain.ln_predictive(x),
            );
            evidence += plain.ln_predictive(x);
            plain.observe(x)?;
            weighted.observe_weighted(x, weight)?;
        }
        assert_same(&plain, &problem.prior.posterior(&problem.plain()?)?);
        assert_same(&weighted, &problem.prior.posterior(&problem.weighted()?)?);
        assert_close(
            "evidence",
            problem.prior.ln_evidence(&problem.plain()?)?,
            evidence,
        );
    }
    Ok(())
}

fn forgetting_undoes_observing<P: JointPrior>() -> Result<()> {
    for problem in Problem::<P>::all() {
        let mut plain = problem.prior.posterior(&problem.plain()?)?;
        let mut weighted = problem.prior.posterior(&problem.weighted()?)?;
        for (x, &weight) in problem.points.iter().zip(&problem.weights) {
            plain.forget(x)?;
            weighted.forget_weighted(x, weight)?;
        }
        assert_same(&plain, &problem.prior);
        assert_same(&weighted, &problem.prior);
    }
    Ok(())
}

fn many_gibbs_steps_do_not_drift<P: JointPrior>() -> Result<()> {
    for problem in Problem::<P>::all().filter(|problem| problem.points.len() == 12) {
        let start = problem.prior.posterior(&problem.plain()?)?;
        let mut posterior = start.clone();
        for x in problem.points.iter().cycle().take(5000) {
            posterior.forget(x)?;
            posterior.observe(x)?;
        }
        assert_same(&posterior, &start);
    }
    Ok(())
}

fn no_data_returns_the_prior<P: JointPrior + PartialEq + std::fmt::Debug>() -> Result<()> {
    for Problem { prior, points, .. } in Problem::<P>::all() {
        let empty = GaussianStats::new(points[0].len())?;
        assert_eq!(
            (&prior.posterior(&empty)?, prior.ln_evidence(&empty)?),
            (&prior, 0.0)
        );
        let mut updated = prior.clone();
        updated.observe_weighted(&points[0], 0.0)?;
        updated.forget_weighted(&points[0], 0.0)?;
        assert_eq!(updated, prior);
    }
    Ok(())
}

macro_rules! on_both_priors {
    ($($law:ident),*) => {
        mod on_both_priors {$(
            #[test]
            fn $law() -> bartlett::Result<()> {
                super::$law::<bartlett::GaussianWishart>()?;
                super::$law::<bartlett::GaussianInverseWishart>()
            }
        )*}
    };
}
on_both_priors!(
    prior_times_likelihood_is_evidence_times_posterior,
    a_batch_equals_its_points_in_turn,
    forgetting_undoes_observing,
    many_gibbs_steps_do_not_drift,
    no_data_returns_the_prior
);

#[test]
fn the_two_priors_are_one_model() -> Result<()> {
    for (a, b) in Problem::<GaussianWishart>::all().zip(Problem::<GaussianInverseWishart>::all()) {
        let (p, q, x) = (
            a.prior.posterior(&a.weighted()?)?,
            b.prior.posterior(&b.weighted()?)?,
            &a.points[0],
        );
        let (location, strength, dof, rate) = p.parameters();
        let dof = dof - x.len() as f64 + 1.0;
        let marginal =
            Elliptical::from_root(&location, dense::cholesky(&(rate / (strength * dof))), dof);
        assert_close("marginal", p.mean_marginal().ln_pdf(x), marginal.ln_pdf(x));
        assert_close("marginal", q.mean_marginal().ln_pdf(x), marginal.ln_pdf(x));
        assert_close(
            "divergence",
            p.kl_divergence(&a.prior)?,
            q.kl_divergence(&b.prior)?,
        );
    }
    Ok(())
}

/// Four tests at 1e-6 each.
#[test]
fn expectations_are_those_of_the_draws() -> Result<()> {
    let problem = Problem::<GaussianWishart>::all().nth(4).unwrap();
    let (prior, x) = (&problem.prior, &problem.points[0]);
    let posterior = prior.posterior(&problem.plain()?)?;
    let draws = Vec::from_iter((&posterior).sample_iter(rng(2)).take(20_000));
    let assert_mean = |name, f: &dyn Fn(&Parameter) -> f64, want| {
        fit::assert_mean(name, &Vec::from_iter(draws.iter().map(f)), want);
    };
    let ln_likelihood = |(mean, precision): &Parameter| {
        MultivariateGaussian::from_precision(mean, precision)
            .unwrap()
            .ln_pdf(x)
    };
    assert_mean(
        "ln likelihood",
        &ln_likelihood,
        posterior.expected_ln_likelihood_columns(x)?[0],
    );
    assert_mean(
        "likelihood",
        &|d| ln_likelihood(d).exp(),
        posterior.ln_predictive(x).exp(),
    );
    assert_mean("entropy", &|d| -posterior.ln_pdf(d), posterior.entropy());
    assert_mean(
        "divergence",
        &|d| posterior.ln_pdf(d) - prior.ln_pdf(d),
        posterior.kl_divergence(prior)?,
    );
    Ok(())
}

/// Few points, weak priors and the outlier go through `forget`, and the rest by the closed form.
#[test]
fn leaving_one_out_is_the_predictive_before_it_came() -> Result<()> {
    let rng = &mut rng(9);
    for (dim, strength) in [(1, 1e-3), (2, 0.5), (5, 3.0), (8, 0.01), (19, 1.0)] {
        let rate = Spd::new(inputs::positive_definite(rng, dim))?;
        let location = inputs::vector(rng, dim);
        let mut belief = GaussianWishart::build(&location, strength, dim as f64 - 0.7, rate)?;
        assert!(belief.ln_predictive_without(&(&location * 1e3)).is_err());
        for step in 0..60 {
            let x = inputs::vector(rng, dim) * if step == 40 { 50.0 } else { 1.0 };
            let before = belief.ln_predictive(&x);
            belief.observe(&x)?;
            let error = belief.ln_predictive_without(&x)? - before;
            assert!(
                error.abs() < 1e-11 * before.abs().max(1.0),
                "D = {dim}, step {step}: {error}"
            );
        }
        assert!(belief.ln_predictive_without(&vec![f64::NAN; dim]).is_err());
        assert!(belief.ln_predictive_without(&vec![0.0; dim + 1]).is_err());
    }
    Ok(())
}
