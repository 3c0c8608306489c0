//! Each prior's statistics and predictive, for generic code.

use nalgebra::{Const, DefaultAllocator, Dim};

use super::{
    DiagonalGaussianGamma, GammaPoisson, GaussianGamma, GaussianInverseGamma, GaussianJoint,
    KnownCovariance, KnownMean, MatrixGaussianInverseWishart, SphericalGaussianGamma,
};
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Wishart, WishartForm};
use crate::family::scalar::{Beta, Gamma, Gaussian, InverseChiSquared, InverseGamma};
use crate::family::vector::{Dirichlet, DirichletMultinomial, MultivariateGaussian};
use crate::linalg::Allocate;
use crate::stats::{CountStats, PoissonStats, RegressionStats, ScalarStats, VectorStats};
use crate::traits::ConjugatePrior;

/// A prior whose statistics generic code can make, fill and merge. Every prior here is one.
///
/// ```
/// use bartlett::prelude::*;
///
/// /// Trains on shards, and scores a held-out observation.
/// fn score<P: Summarize>(prior: &P, shards: &[&[P::Observation]], x: &P::Observation) -> bartlett::Result<f64> {
///     let mut all = prior.stats_of(&[])?;
///     for shard in shards {
///         P::merge_stats(&mut all, &prior.stats_of(shard)?)?;
///     }
///     let predictive = prior.posterior(&all)?.predictive(&P::given(x))?;
///     Ok(P::ln_density_under(&predictive, x))
/// }
/// let prior = GaussianGamma::new(0.0, 1.0, Gamma::from_rate(2.0, 1.0)?)?;
/// assert!(score(&prior, &[&[0.3, -1.2], &[0.8]], &0.1)? < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Summarize: ConjugatePrior {
    /// The statistics of some observations, or of none, at this prior's size.
    fn stats_of(&self, data: &[Self::Observation]) -> Result<Self::Stats>;

    /// Adds an observation that counts `weight` times. A failure changes nothing.
    fn push_stats(stats: &mut Self::Stats, x: &Self::Observation, weight: f64) -> Result<()>;

    /// Adds the observations of `other`. A failure changes nothing.
    fn merge_stats(stats: &mut Self::Stats, other: &Self::Stats) -> Result<()>;

    /// What an observation is conditioned on: its regressors, trials or exposure, or `()`.
    fn given(x: &Self::Observation) -> Self::Given;

    /// The log-density of an observation under a predictive that was built for what it is
    /// [`given`](Self::given). Counts that are not whole have no mass there.
    fn ln_density_under(predictive: &Self::Predictive, x: &Self::Observation) -> f64;
}

/// Implements [`Summarize`] from: the empty statistics; the observation as the arguments of
/// `push_weighted`; what it is given; and its log-density under the predictive `law`.
macro_rules! summarize {
    ($([$($generics:tt)*] $prior:ty $(where $bound:path)?),+ => $rest:tt) => {
        $(summarize!(@one [$($generics)*] $prior, [$($bound)?] $rest);)+
    };
    (@one [$($generics:tt)*] $prior:ty, [$($bound:path)?] {
        |$this:pat_param| $empty:expr;
        |$x:pat_param| ($($argument:expr),+);
        $given:expr;
        |$law:ident| $score:expr
    }) => {
        #[allow(unused_variables, reason = "each call reads its own part of an observation")]
        impl<$($generics)*> Summarize for $prior $(where DefaultAllocator: $bound)? {
            fn stats_of(&self, data: &[Self::Observation]) -> Result<Self::Stats> {
                let $this = self;
                let mut stats = $empty;
                data.iter().try_for_each(|x| Self::push_stats(&mut stats, x, 1.0))?;
                Ok(stats)
            }

            fn push_stats(stats: &mut Self::Stats, $x: &Self::Observation, weight: f64) -> Result<()> {
                stats.push_weighted($($argument),+, weight)
            }

            fn merge_stats(stats: &mut Self::Stats, other: &Self::Stats) -> Result<()> {
                stats.merge(other)
            }

            fn given($x: &Self::Observation) -> Self::Given {
                $given
            }

            fn ln_density_under($law: &Self::Predictive, $x: &Self::Observation) -> f64 {
                $score
            }
        }
    };
}

summarize!(
    [] GaussianGamma,
    [] GaussianInverseGamma,
    [] KnownCovariance<Gaussian>,
    [] KnownMean<Gamma>,
    [] KnownMean<InverseGamma>,
    [] KnownMean<InverseChiSquared> => {
        |_| ScalarStats::new();
        |&x| (x);
        {};
        |law| law.ln_pdf(x)
    }
);

summarize!(
    [D: Dim, W: WishartForm<D>] GaussianJoint<D, W> where Allocate<D>,
    [D: Dim] DiagonalGaussianGamma<D> where Allocate<D>,
    [D: Dim] SphericalGaussianGamma<D> where Allocate<D>,
    [D: Dim] KnownCovariance<MultivariateGaussian<D>> where Allocate<D>,
    [D: Dim] KnownMean<Wishart<D>> where Allocate<D>,
    [D: Dim] KnownMean<InverseWishart<D>> where Allocate<D> => {
        |prior| VectorStats::new(D::from_usize(prior.dim()))?;
        |x| (x);
        {};
        |law| law.ln_pdf(x)
    }
);

summarize!([K: Dim, P: Dim] MatrixGaussianInverseWishart<K, P> where Allocate<K, P> => {
    |prior| RegressionStats::new(K::from_usize(prior.shape().0), P::from_usize(prior.shape().1))?;
    |(x, y)| (x, y);
    x.clone();
    |law| law.ln_pdf(y)
});

summarize!([] GammaPoisson => {
    |_| PoissonStats::new();
    |&(count, exposure)| (count, exposure);
    exposure;
    |law| law.ln_pmf(count)
});

summarize!([D: Dim] Dirichlet<D> where Allocate<D> => {
    |prior| CountStats::new(D::from_usize(prior.dim()))?;
    |counts| (counts);
    counts.sum() as u64;
    |law| ln_mass_of_whole(law, counts.as_slice())
});

summarize!([] Beta => {
    |_| CountStats::new(Const::<2>)?;
    |counts| (counts);
    (counts[0] + counts[1]) as u64;
    |law| ln_mass_of_whole(&(*law).into(), counts)
});

fn ln_mass_of_whole(law: &DirichletMultinomial, counts: &[f64]) -> f64 {
    let whole: Vec<u64> = counts.iter().map(|&count| count as u64).collect();
    let ln_mass = law.ln_pmf(&whole);
    if counts.iter().any(|count| count.is_nan()) {
        f64::NAN
    } else if whole
        .iter()
        .zip(counts)
        .all(|(&n, &count)| n as f64 == count)
    {
        ln_mass
    } else {
        f64::NEG_INFINITY
    }
}
