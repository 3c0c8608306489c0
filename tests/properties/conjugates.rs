//! The statistics and the conjugate pairs.

use std::fmt::Debug;

use bartlett::conjugate::Scatter;
use bartlett::prelude::*;
use nalgebra::{DVector, Dyn};

use crate::properties::case::{Case, for_all};
use crate::properties::laws::{answer, density, not_negative, numbers, score, update};

const CASES: u32 = 150;

/// An update names its arguments, or the parameter that they would push out of range.
const UPDATE: &str =
    "x y weight weighted stats other data count counts exposure exposures posterior coefficient";

fn weights(c: &Case, count: usize) -> DVector<f64> {
    c.reals(count).abs()
}

/// Changes statistics in every way. `$x` makes the arguments that are one observation.
macro_rules! revise {
    ($c:ident, $stats:ident, $other:expr, $($x:ident = $make:expr),+) => {
        let (weight, $($x),+) = ($c.size(), $($make),+);
        update(UPDATE, &mut $stats, |s| s.push_weighted($($x,)+ weight));
        match $c.below(5) {
            0 => update(UPDATE, &mut $stats, |s| s.remove_weighted($($x,)+ weight)),
            1 => update(UPDATE, &mut $stats, |s| s.remove($($make),+)),
            2 => update(UPDATE, &mut $stats, |s| s.push($($make),+)),
            3 => update("factor", &mut $stats, |s| s.discount($c.probability())),
            _ => {
                let other = answer("x y data", $other)?;
                update(UPDATE, &mut $stats, |s| s.merge(&other));
            }
        }
        not_negative!($stats; [$stats.weight()]);
    };
}

fn vector_stats<S: Scatter<Dyn>>(c: &Case) -> Option<VectorStats<Dyn, S>> {
    let data = c.points();
    let mut stats = answer(
        "data weights",
        match c.below(3) {
            0 => VectorStats::from_columns(&data),
            1 => VectorStats::from_weighted_rows(&data.transpose(), &weights(c, data.ncols())),
            _ => VectorStats::from_weighted_columns(&data, &weights(c, data.ncols())),
        },
    )?;
    for _ in 0..c.below(3) {
        revise!(
            c,
            stats,
            VectorStats::from_rows(&c.points().transpose()),
            x = &c.vector()
        );
    }
    not_negative!(stats; stats.scatter_diagonal());
    Some(stats)
}

fn scalar_stats(c: &Case) -> Option<ScalarStats> {
    let count = c.below(4);
    let stats = ScalarStats::from_weighted_slice(&c.reals(count), &weights(c, count));
    let mut stats = answer("data weights", stats)?;
    for _ in 0..c.below(3) {
        revise!(
            c,
            stats,
            ScalarStats::from_slice(&c.reals(20)),
            x = c.real()
        );
    }
    not_negative!(stats; [stats.scatter()]);
    Some(stats)
}

fn regression_stats(c: &Case) -> Option<RegressionStats> {
    let x = c.points();
    let (y, w) = (c.matrix(2, x.ncols()), weights(c, x.ncols()));
    let mut stats = answer(
        "x y weights",
        match c.below(3) {
            0 => RegressionStats::from_rows(&x.transpose(), &y.transpose()),
            1 => RegressionStats::from_weighted_rows(&x.transpose(), &y.transpose(), &w),
            _ => RegressionStats::from_weighted_columns(&x, &y, &w),
        },
    )?;
    for _ in 0..c.below(3) {
        revise!(
            c,
            stats,
            RegressionStats::from_columns(&c.matrix(c.dim, 3), &c.matrix(2, 3)),
            x = &c.vector(),
            y = &c.reals(2)
        );
    }
    answer("coefficient", stats.least_squares());
    Some(stats)
}

fn count_stats(c: &Case) -> Option<CountStats> {
    let mut stats = answer("data counts", CountStats::from_columns(&c.points().abs()))?;
    let other = answer(
        "data counts",
        CountStats::from_rows(&c.matrix(2, c.dim).abs()),
    )?;
    update(UPDATE, &mut stats, |s| {
        s.push_weighted(&c.positives(), c.size())
    });
    update(UPDATE, &mut stats, |s| s.merge(&other));
    update("factor", &mut stats, |s| s.discount(c.probability()));
    Some(stats)
}

fn poisson_stats(c: &Case) -> Option<PoissonStats> {
    let stats = PoissonStats::from_exposures(&[c.count(), c.count()], &[c.size(), c.size()]);
    let mut stats = answer("exposures exposure", stats)?;
    update(UPDATE, &mut stats, |s| {
        s.push_weighted(c.count(), c.size(), c.size())
    });
    update(UPDATE, &mut stats, |s| {
        s.merge(&PoissonStats::from_counts(&[c.count()])?)
    });
    update("factor", &mut stats, |s| s.discount(c.probability()));
    Some(stats)
}

/// Updates a prior in every way, and then predicts from it.
fn pair<P>(
    c: &Case,
    mut prior: P,
    stats: Option<P::Stats>,
    given: P::Given,
    point: impl Fn() -> P::Observation,
) -> Option<()>
where
    P: ConjugatePrior<Observation: Debug, Stats: Debug> + Debug,
    P::Predictive: Density<Point: Debug> + Distribution<<P::Predictive as Density>::Point> + Debug,
{
    if let Some(stats) = stats {
        let evidence = prior.ln_evidence(&stats);
        assert!(
            !evidence.as_ref().is_ok_and(|x| x.is_nan()),
            "{prior:?} with {stats:?}"
        );
        answer(UPDATE, evidence);
        prior = answer(UPDATE, prior.posterior(&stats)).unwrap_or(prior);
    }
    let (x, weight) = (point(), c.size());
    update(UPDATE, &mut prior, |p| p.observe_weighted(&x, weight));
    match c.below(4) {
        0 => update(UPDATE, &mut prior, |p| p.forget_weighted(&x, weight)),
        1 => update(UPDATE, &mut prior, |p| {
            p.forget_weighted(&point(), c.size())
        }),
        2 => update(UPDATE, &mut prior, |p| p.forget(&point())),
        _ => update(UPDATE, &mut prior, |p| p.observe(&point())),
    }
    let x = point();
    score(&prior, &x, prior.ln_predictive(&x));
    let predictive = answer("x xᵀVx predicted exposure", prior.predictive(&given))?;
    let draw = predictive.sample(&mut *c.rng());
    density(c, &predictive, &draw);
    Some(())
}

/// The expected log-likelihood, of one point and of batches.
macro_rules! expectations {
    ($c:ident, $prior:ident) => {
        let points = $c.points();
        let by_rows = $prior
            .expected_ln_likelihood_rows(&points.transpose())
            .unwrap();
        let by_columns = $prior.expected_ln_likelihood_columns(&points).unwrap();
        for (i, x) in points.column_iter().enumerate() {
            for value in [by_rows[i], by_columns[i], $prior.expected_ln_likelihood(&x)] {
                score(&$prior, &x.as_slice(), value);
            }
        }
    };
}

fn gamma(c: &Case) -> Option<Gamma> {
    [Gamma::from_rate, Gamma::from_scale][c.below(2)](c.size(), c.size()).ok()
}

#[test]
fn gaussian_wisharts() {
    for_all(CASES, |c| {
        let wishart = Wishart::from_rate(c.dof(), c.spd()).ok()?;
        let prior = GaussianWishart::new(c.vector(), c.size(), wishart.clone()).ok()?;
        expectations!(c, prior);
        pair(c, prior, vector_stats(c), (), || c.vector());
        let prior = GaussianInverseWishart::new(c.vector(), c.size(), wishart.inverse()).ok()?;
        pair(c, prior, vector_stats(c), (), || c.vector())
    });
}

#[test]
fn vector_gaussian_gammas() {
    for_all(CASES, |c| {
        let prior =
            DiagonalGaussianGamma::new(c.vector(), c.size(), c.size(), c.positives()).ok()?;
        expectations!(c, prior);
        pair(c, prior, vector_stats(c), (), || c.vector());
        let prior = SphericalGaussianGamma::new(c.vector(), c.size(), gamma(c)?).ok()?;
        expectations!(c, prior);
        pair(c, prior, vector_stats(c), (), || c.vector())
    });
}

#[test]
fn scalar_gaussian_gammas() {
    for_all(2 * CASES, |c| {
        let prior = GaussianGamma::new(c.real(), c.size(), gamma(c)?).ok()?;
        pair(c, prior, scalar_stats(c), (), || c.real());
        let spread = InverseGamma::new(c.size(), c.size()).ok()?;
        let prior = GaussianInverseGamma::new(c.real(), c.size(), spread).ok()?;
        pair(c, prior, scalar_stats(c), (), || c.real())
    });
}

#[test]
fn known_means() {
    for_all(CASES, |c| {
        let wishart = Wishart::from_scale(c.dof(), c.spd()).ok()?;
        let prior = answer("mean", KnownMean::new(c.vector(), wishart.inverse()))?;
        pair(c, prior, vector_stats(c), (), || c.vector());
        let prior = answer("mean", KnownMean::new(c.vector(), wishart))?;
        pair(c, prior, vector_stats(c), (), || c.vector())
    });
    for_all(2 * CASES, |c| {
        macro_rules! scalars {
            ($($spread:expr),*) => {$(
                let mut prior = answer("mean", KnownMean::new(c.real(), $spread?))?;
                update(UPDATE, &mut prior, |p| p.observe_weighted(c.real(), c.size()));
                numbers!(prior; prior.prior());
                pair(c, prior, scalar_stats(c), (), || c.real());
            )*};
        }
        scalars!(
            gamma(c),
            InverseGamma::new(c.size(), c.size()).ok(),
            InverseChiSquared::from_variance(c.size(), c.size()).ok()
        );
        Some(())
    });
}

#[test]
fn known_covariances() {
    for_all(CASES, |c| {
        let mean = Gaussian::from_std_dev(c.real(), c.size()).ok()?;
        let prior = answer("covariance variance", KnownCovariance::new(mean, c.size()))?;
        numbers!(prior; prior.prior());
        pair(c, prior, scalar_stats(c), (), || c.real());
        let mean = MultivariateGaussian::from_covariance(c.vector(), c.spd()).ok()?;
        let prior = answer("covariance", KnownCovariance::new(mean, c.spd()))?;
        numbers!(prior; prior.prior());
        pair(c, prior, vector_stats(c), (), || c.vector())
    });
}

#[test]
fn regression() {
    for_all(CASES, |c| {
        let noise = InverseWishart::new(1.0 + c.size(), c.spd_of(2)).ok()?;
        let prior = MatrixGaussianInverseWishart::new(c.matrix(c.dim, 2), c.spd(), noise).ok()?;
        answer(
            "x xᵀVx predicted",
            prior.predictive_rows(&c.points().transpose()),
        );
        pair(c, prior, regression_stats(c), c.vector(), || {
            (c.vector(), c.reals(2))
        })
    });
}

#[test]
fn counts() {
    for_all(2 * CASES, |c| {
        pair(
            c,
            GammaPoisson::new(gamma(c)?).ok()?,
            poisson_stats(c),
            c.size(),
            || (c.count(), c.size()),
        );
        let prior = Dirichlet::new(c.positives()).ok()?;
        answer("counts", prior.posterior(&c.positives()));
        answer("counts", prior.ln_evidence(&c.positives()));
        pair(c, prior, count_stats(c), c.count(), || c.positives());
        let mut prior = Beta::new(c.size(), c.size()).ok()?;
        let counts = [c.size(), c.size()];
        answer("counts", prior.posterior(&counts));
        answer("counts", prior.ln_evidence(&counts));
        score(&prior, &counts, prior.ln_predictive(&counts));
        update(UPDATE, &mut prior, |p| {
            p.observe_weighted(&counts, c.size())
        });
        update(UPDATE, &mut prior, |p| p.forget_weighted(&counts, c.size()));
        answer("a b", prior.predictive(c.count())).map(drop)
    });
}

#[test]
fn fits() {
    for_all(CASES, |c| {
        let stats: GaussianStats = vector_stats(c)?;
        numbers!(stats; stats.scatter());
        answer("stats fitted", MultivariateGaussian::fit(&stats));
        answer("stats fitted", DiagonalGaussian::fit(&stats));
        answer("stats fitted", SphericalGaussian::fit(&stats));
        answer("stats fitted", Gaussian::fit(&scalar_stats(c)?));
        Some(())
    });
}
