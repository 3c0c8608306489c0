//! No call panics or gives NaN, however large or small its valid arguments are.

use std::fmt::Debug;

use bartlett::Result;
use bartlett::conjugate::Scatter;
use bartlett::nalgebra::{DMatrix, DVector, Dyn};
use bartlett::prelude::*;
use bartlett::vector::Precisions;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::{TestRng, inputs, rng};

const ROUNDS: u64 = 3000;
const SIZES: [f64; 11] = [
    5e-324,
    1e-300,
    1e-160,
    1e-18,
    0.3,
    1.0,
    7.0,
    1e18,
    1e150,
    1e300,
    f64::MAX,
];

/// A source of arguments, which are ordinary about half of the time.
struct Wild {
    rng: TestRng,
    dim: usize,
}

impl Wild {
    fn size(&mut self) -> f64 {
        if self.rng.random() {
            1.3
        } else {
            *SIZES.choose(&mut self.rng).unwrap()
        }
    }

    fn matrix(&mut self, rows: usize) -> DMatrix<f64> {
        inputs::matrix(&mut self.rng, rows, self.dim) * 0.5 * self.size()
    }

    fn vector(&mut self) -> DVector<f64> {
        self.matrix(1).row(0).transpose()
    }

    fn sizes(&mut self, count: usize) -> DVector<f64> {
        DVector::from_fn(count, |_, _| self.size())
    }

    fn spd(&mut self) -> Result<Spd> {
        let matrix =
            Spd::new(inputs::positive_definite(&mut self.rng, self.dim))?.scaled(self.size())?;
        Ok(if self.rng.random() {
            matrix.inverse()
        } else {
            matrix
        })
    }

    fn gamma(&mut self) -> Result<Gamma> {
        let make = if self.rng.random() {
            Gamma::from_rate
        } else {
            Gamma::from_scale
        };
        make(self.size(), self.size())
    }

    fn inverse_wishart(&mut self) -> Result<InverseWishart> {
        InverseWishart::new((self.dim - 1) as f64 + self.size(), self.spd()?)
    }

    fn stats<S: Scatter<Dyn>>(&mut self) -> Result<VectorStats<Dyn, S>> {
        VectorStats::from_weighted_rows(&self.matrix(3), &self.sizes(3))
    }

    fn scalar_stats(&mut self) -> Result<ScalarStats> {
        ScalarStats::from_weighted_slice(&self.vector(), &self.sizes(self.dim))
    }

    fn regression(&mut self) -> Result<MatrixGaussianInverseWishart> {
        MatrixGaussianInverseWishart::new(
            self.matrix(self.dim),
            self.spd()?,
            self.inverse_wishart()?,
        )
    }
}

/// A refusal may speak of the NaN that it has kept out.
#[track_caller]
fn sound(value: impl Debug) {
    let shown = format!("{value:?}");
    assert!(!shown.contains("NaN"), "{shown}");
}

fn for_many(exercise: impl Fn(&mut Wild) -> Result<()>) {
    let run = |seed| {
        exercise(&mut Wild {
            rng: rng(seed),
            dim: 1 + seed as usize % 3,
        })
    };
    let completed = (0..ROUNDS).filter(|&seed| run(seed).is_ok()).count();
    assert!(
        completed > ROUNDS as usize / 10,
        "only {completed} rounds got through"
    );
}

fn update<P: ConjugatePrior>(
    mut prior: P,
    stats: &P::Stats,
    x: &P::Observation,
    given: &P::Given,
    weight: f64,
) -> P {
    sound(prior.ln_evidence(stats).ok());
    prior = prior.posterior(stats).unwrap_or(prior);
    for change in [P::forget_weighted, P::observe_weighted, P::forget_weighted] {
        sound(prior.ln_predictive(x));
        drop((prior.predictive(given), change(&mut prior, x, weight)));
    }
    prior
}

fn gaussian_gamma<P: Precisions>(
    w: &mut Wild,
    make: impl Fn(&mut Wild) -> Result<VectorGaussianGamma<Dyn, P>>,
) -> Result<()>
where
    VectorGaussianGamma<Dyn, P>:
        ConjugatePrior<Stats = DiagonalStats, Observation = DVector<f64>, Given = ()>,
{
    let (prior, other) = (make(w)?, make(w)?);
    let draw = other.sample(&mut w.rng);
    sound((
        &draw,
        prior.ln_pdf(&draw),
        prior.ln_normalizer(),
        prior.entropy(),
        &prior,
    ));
    sound((
        prior.mean(),
        prior.mode(),
        prior.variance(),
        prior.kl_divergence(&other)?,
    ));
    sound((
        prior.expected_ln_likelihood(&w.vector()),
        prior.expected_ln_likelihood_rows(&w.matrix(20))?,
    ));
    let posterior = update(prior, &w.stats()?, &w.vector(), &(), w.size());
    sound((posterior.location(), posterior.mean()));
    Ok(())
}

#[test]
fn gaussian_gammas() {
    for_many(|w| {
        gaussian_gamma(w, |w| {
            DiagonalGaussianGamma::new(w.vector(), w.size(), w.size(), w.sizes(w.dim))
        })
    });
    for_many(|w| {
        gaussian_gamma(w, |w| {
            SphericalGaussianGamma::new(w.vector(), w.size(), w.gamma()?)
        })
    });
}

#[test]
fn scalar_pairs() {
    for_many(|w| {
        let (stats, mean, x, weight) = (w.scalar_stats()?, w.vector()[0], w.vector()[0], w.size());
        sound(
            update(
                GaussianGamma::new(mean, w.size(), w.gamma()?)?,
                &stats,
                &x,
                &(),
                weight,
            )
            .mean(),
        );
        sound(
            update(KnownMean::new(mean, w.gamma()?)?, &stats, &x, &(), weight)
                .prior()
                .mean(),
        );
        let pair = KnownCovariance::new(Gaussian::from_std_dev(mean, w.size())?, w.size())?;
        sound(update(pair, &stats, &x, &(), weight).prior());
        let pair = KnownMean::new(mean, InverseChiSquared::from_variance(w.size(), w.size())?)?;
        sound(update(pair, &stats, &x, &(), weight).prior().mode());
        Ok(())
    });
}

#[test]
fn known_mean_and_covariance() {
    for_many(|w| {
        let (stats, x, weight) = (w.stats()?, w.vector(), w.size());
        let prior = MultivariateGaussian::from_covariance(w.vector(), w.spd()?)?;
        sound(
            update(
                KnownCovariance::new(prior, w.spd()?)?,
                &stats,
                &x,
                &(),
                weight,
            )
            .prior(),
        );
        sound(
            update(
                KnownMean::new(w.vector(), w.inverse_wishart()?)?,
                &stats,
                &x,
                &(),
                weight,
            )
            .prior(),
        );
        Ok(())
    });
}

#[test]
fn ts() {
    for_many(|w| {
        let t = ProductT::from_squared_scales(w.size(), w.vector(), w.sizes(w.dim))?;
        sound((
            t.ln_pdf(&w.vector()),
            t.ln_pdf_rows(&w.matrix(20))?,
            t.sample(&mut w.rng),
            t.entropy(),
            t.variances(),
        ));
        let t = MatrixT::new(w.size(), w.matrix(w.dim), w.spd()?, w.spd()?)?;
        let (x, draw) = (w.matrix(w.dim), t.sample(&mut w.rng));
        sound((
            t.ln_pdf(&x),
            t.ln_pdf(&draw),
            t.ln_pdf(&x.add_scalar(f64::INFINITY)),
            draw,
            t.entropy(),
            t.variance(),
            t,
        ));
        Ok(())
    });
}

#[test]
fn regression() {
    for_many(|w| {
        let (prior, other) = (w.regression()?, w.regression()?);
        let draw = other.sample(&mut w.rng);
        sound((
            prior.ln_pdf(&draw),
            draw,
            prior.entropy(),
            prior.ln_normalizer(),
            prior.kl_divergence(&other)?,
        ));
        sound(prior.predictive_rows(&w.matrix(2)).ok());

        let mut stats =
            RegressionStats::from_weighted_rows(&w.matrix(3), &w.matrix(3), &w.sizes(3))?;
        let (row, weight) = ((w.vector(), w.vector()), w.size());
        drop((
            stats.push_weighted(&row.0, &row.1, weight),
            stats.remove_weighted(&row.0, &row.1, weight),
        ));
        sound((stats.factor(), stats.least_squares().ok()));
        let posterior = update(prior, &stats, &row, &row.0, weight);
        sound((posterior.mode(), posterior.row_covariance()));
        Ok(())
    });
}
