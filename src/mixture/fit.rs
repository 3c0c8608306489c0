//! The fit of a Gaussian mixture by expectation–maximisation (Dempster, Laird and Rubin 1977).

use nalgebra::{DefaultAllocator, Dim, OVector, U1};
use rand::Rng;

use super::k_means::KMeans;
use super::spreads::{check_data, spreads};
use super::statistics::Gather;
use super::{Mixture, Summarised};
use crate::check;
use crate::error::{Error, Result};
use crate::family::matrix::InverseWishart;
use crate::family::scalar::Gaussian;
use crate::family::vector::{DiagonalGaussian, MultivariateGaussian, SphericalGaussian};
use crate::kernel::{Orientation, Points, read_points, read_points_of};
use crate::linalg::{Allocate, AsBatch, Spd};
use crate::prior::GaussianInverseWishart;

/// The settings of [`Mixture::fit_rows`].
///
/// ```
/// use bartlett::prelude::*;
///
/// let quick = Em { max_rounds: 20, ..Em::default() };
/// assert!(quick.regularized);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Em {
    /// The fit has converged once a round changes the log-likelihood of the average point by less
    /// than this. The default is 1e-6.
    pub tolerance: f64,
    /// The most rounds. The default is 1000.
    pub max_rounds: usize,
    /// Whether a weak prior keeps each covariance from collapsing, as it does by default. Without it
    /// the fit is the plain maximum of the likelihood, and a collapse is an error.
    pub regularized: bool,
}

impl Default for Em {
    fn default() -> Self {
        Self {
            tolerance: 1e-6,
            max_rounds: 1000,
            regularized: true,
        }
    }
}

/// The outcome of [`Mixture::fit_rows`], or its state after a round.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MixtureFit<F> {
    /// The fitted mixture.
    pub mixture: Mixture<F>,
    /// The log-likelihood of the data under it.
    pub ln_likelihood: f64,
    /// The rounds taken.
    pub rounds: usize,
    /// Whether the last of them met the tolerance.
    pub converged: bool,
}

/// A Gaussian whose mixtures can be fitted: scalar, full, diagonal or spherical.
#[allow(private_bounds, reason = "how a component is estimated is private")]
pub trait Fitted: Summarised + Estimate + Clone {}

impl Fitted for Gaussian {}
impl<D: Dim> Fitted for MultivariateGaussian<D> where DefaultAllocator: Allocate<D> {}
impl<D: Dim> Fitted for DiagonalGaussian<D> where DefaultAllocator: Allocate<D> {}
impl<D: Dim> Fitted for SphericalGaussian<D> where DefaultAllocator: Allocate<D> {}

/// The operations behind [`Fitted`].
pub(crate) trait Estimate: Summarised + Sized {
    /// Whether all its axes have one variance.
    const IS_SPHERICAL: bool = false;

    /// The family's `fit`.
    fn fit(stats: &Self::Stats) -> Result<Self>;

    /// The fit with one more point, whose scatter is the squares of `spreads`.
    fn regularized(stats: &Self::Stats, spreads: &[f64]) -> Result<Self>;
}

/// Writes the start and the fit, in one orientation.
macro_rules! fit_calls {
    ($orientation:ident, $all:literal, $start:ident, $fit:ident $(, $example:literal)?) => {
        #[doc = concat!("A start for [`", stringify!($fit), "`](Self::", stringify!($fit), "): so many `components`, from k-means++ on the ", $all, " batch.")]
        ///
        /// Each axis is measured in its own spread, so the result does not depend on the units. It
        /// refuses more components than there are distinct points.
        pub fn $start<G: Rng + ?Sized>(
            rng: &mut G,
            data: &(impl AsBatch + ?Sized),
            components: usize,
        ) -> Result<Self> {
            read_points("data", data, Orientation::$orientation, |points| {
                Self::from_k_means(rng, points, components)
            })
        }

        #[doc = concat!("Improves this mixture by EM on the ", $all, " batch, and calls `on_round` after each round.")]
        ///
        /// Running out of rounds is no error: see [`MixtureFit::converged`]. It refuses more
        /// components than there are distinct points.
        $(#[doc = $example])?
        pub fn $fit(
            &self,
            data: &(impl AsBatch + ?Sized),
            settings: Em,
            mut on_round: impl FnMut(&MixtureFit<F>),
        ) -> Result<MixtureFit<F>> {
            read_points_of("data", data, Orientation::$orientation, self.dim(), |points| {
                self.fit(points, settings, &mut on_round)
            })
        }
    };
}

impl<F: Fitted> Mixture<F> {
    fit_calls!(
        Columns,
        "columns of a D×N",
        from_k_means_columns,
        fit_columns
    );
    fit_calls!(
        Rows,
        "rows of an N×D",
        from_k_means_rows,
        fit_rows,
        "
```
use bartlett::prelude::*;

let data = [[1.0, 2.1], [1.2, 1.9], [0.9, 2.0], [7.0, 0.1], [7.3, -0.2], [6.8, 0.3]];
let start = Mixture::<DiagonalGaussian>::from_k_means_rows(&mut bartlett::rand::rng(), &data, 2)?;
let fit = start.fit_rows(&data, Em::default(), |fit| println!(\"{}\", fit.ln_likelihood))?;
assert!(fit.converged && (fit.mixture.weights()[0] - 0.5).abs() < 1e-9);
# Ok::<(), bartlett::Error>(())
```"
    );

    fn from_k_means(
        rng: &mut (impl Rng + ?Sized),
        points: Points<'_>,
        count: usize,
    ) -> Result<Self> {
        check::require(count > 0, "components", 0.0, "be at least 1")?;
        check::not_empty("data", points.dim())?;
        check_data(points, count)?;
        let spreads = spreads(points, count, F::IS_SPHERICAL);
        let whitening: Vec<_> = spreads.iter().map(|x| x.recip().min(f64::MAX)).collect();
        let k_means = KMeans {
            points,
            whitening: &whitening,
        };
        let (stats, _) = k_means.cluster(rng, count, F::Stats::gather)?;
        let each = points.count() as f64 / count as f64;
        Self::maximize(&stats, |_, stats| Self::regularized(stats, each, &spreads))
    }

    /// A component under the prior, where `each` is the mean weight of one.
    ///
    /// A direction in which the data do not vary has only the prior's variance. Were that less for a heavier
    /// component, it would take all the points. So it falls no further from a tenth of the mean weight on.
    fn regularized(stats: &F::Stats, each: f64, spreads: &[f64]) -> Result<F> {
        let stretch = ((stats.weight() + 1.0) / (0.1 * each + 1.0))
            .max(1.0)
            .sqrt();
        F::regularized(
            stats,
            &Vec::from_iter(spreads.iter().map(|spread| stretch * spread)),
        )
    }

    fn fit(
        &self,
        points: Points<'_>,
        settings: Em,
        on_round: &mut dyn FnMut(&MixtureFit<F>),
    ) -> Result<MixtureFit<F>> {
        let tolerance =
            check::non_negative("tolerance", settings.tolerance)? * points.count() as f64;
        let count = self.components.len();
        check_data(points, count)?;
        let spreads = settings
            .regularized
            .then(|| spreads(points, count, F::IS_SPHERICAL));
        let (mut stats, ln_likelihood) = self.expected_stats(points)?;
        let mut fit = MixtureFit {
            mixture: self.clone(),
            ln_likelihood,
            rounds: 0,
            converged: false,
        };
        while !fit.converged && fit.rounds < settings.max_rounds {
            fit.mixture = Self::maximize(&stats, |k, own| match &spreads {
                // A component that has lost all its weight stays where it was.
                _ if own.weight() == 0.0 => Ok(fit.mixture.components[k].clone()),
                Some(spreads) => {
                    Self::regularized(own, points.count() as f64 / count as f64, spreads)
                }
                None => F::fit(own),
            })?;
            let before = fit.ln_likelihood;
            (stats, fit.ln_likelihood) = fit.mixture.expected_stats(points)?;
            fit.rounds += 1;
            fit.converged = (fit.ln_likelihood - before).abs() < tolerance;
            on_round(&fit);
        }
        Ok(fit)
    }

    /// The M-step, given how to `estimate` a component from its index and statistics.
    fn maximize(
        stats: &[F::Stats],
        estimate: impl Fn(usize, &F::Stats) -> Result<F>,
    ) -> Result<Self> {
        let component = |(k, stats)| {
            let blame = |error: Error| Error::new(error.kind(), format!("component {k}: {error}"));
            estimate(k, stats).map_err(blame)
        };
        let components = stats
            .iter()
            .enumerate()
            .map(component)
            .collect::<Result<_>>()?;
        Self::new(
            stats.iter().map(Gather::weight).collect::<Vec<_>>(),
            components,
        )
    }
}

/// One axis's variance, from its sum of squares and one more point.
fn regularized_variance(weight: f64, squares: f64, spread: f64) -> f64 {
    (squares + spread * spread) / (weight + 1.0)
}

impl Estimate for Gaussian {
    fn fit(stats: &Self::Stats) -> Result<Self> {
        Self::fit(stats)
    }

    fn regularized(stats: &Self::Stats, spreads: &[f64]) -> Result<Self> {
        let variance = regularized_variance(stats.weight(), stats.scatter(), spreads[0]);
        Self::from_variance(stats.mean(), variance)
    }
}

impl<D: Dim> Estimate for MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn fit(stats: &Self::Stats) -> Result<Self> {
        Self::fit(stats)
    }

    /// The conjugate update adds the scatter without rounding it to a matrix, which collinear data
    /// would not survive. A prior that sits at the mean does not pull on it.
    fn regularized(stats: &Self::Stats, spreads: &[f64]) -> Result<Self> {
        let dim = D::from_usize(stats.dim());
        let factor = OVector::from_column_slice_generic(dim, U1, spreads);
        let scale = Spd::from_parts(nalgebra::OMatrix::from_diagonal(&factor), false);
        let law = InverseWishart::new(stats.dim() as f64, scale)?;
        let posterior = GaussianInverseWishart::new(stats.mean(), 1.0, law)?.posterior(stats)?;
        let scatter = posterior.inverse_wishart().scale();
        Ok(Self::from_parts(
            stats.mean(),
            scatter.stretched((stats.weight() + 1.0).sqrt().recip()),
        ))
    }
}

impl<D: Dim> Estimate for DiagonalGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn fit(stats: &Self::Stats) -> Result<Self> {
        Self::fit(stats)
    }

    fn regularized(stats: &Self::Stats, spreads: &[f64]) -> Result<Self> {
        let variance =
            |axis, _, squares| regularized_variance(stats.weight(), squares, spreads[axis]);
        Self::from_variances(
            stats.mean(),
            stats.scatter_diagonal().map_with_location(variance),
        )
    }
}

impl<D: Dim> Estimate for SphericalGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    const IS_SPHERICAL: bool = true;

    fn fit(stats: &Self::Stats) -> Result<Self> {
        Self::fit(stats)
    }

    fn regularized(stats: &Self::Stats, spreads: &[f64]) -> Result<Self> {
        let squares = (stats.scatter_diagonal() / stats.dim() as f64).sum();
        Self::from_variance(
            stats.mean(),
            regularized_variance(stats.weight(), squares, spreads[0]),
        )
    }
}
