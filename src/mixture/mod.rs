//! Mixtures of any one family, the E-step of Gaussian ones, and their fit by EM.
//!
//! Start with [`Mixture`]. The traits here say which of its calls a family of components allows, and
//! a caller need not import them.

mod batch;
mod draws;
mod expected;
mod families;
mod fit;
mod k_means;
mod moments;
mod scorers;
mod spreads;
mod statistics;
mod tails;

pub use draws::VectorComponent;
pub use expected::{Expected, JointPrior};
pub use families::{Component, DensityAt};
pub use fit::{Em, Fitted, MixtureFit};
pub use moments::Moments;
pub use scorers::Batched;
pub use statistics::Summarised;
pub use tails::Ordinal;

use nalgebra::DVector;
use rand::Rng;
use rand::distr::Distribution;

use crate::check;
use crate::error::Result;
use crate::family::scalar::Categorical;
use crate::kernel::with_scratch;
use crate::linalg::AsVector;
use crate::log_weights::ln_sum_exp;
use crate::traits::Density;

/// A draw from one of K components of the same family, chosen at random.
///
/// The density is Σ wₖ pₖ(x), for finite weights wₖ that are not negative and not all zero. They are
/// divided by their sum. It is scikit-learn's `GaussianMixture`, SciPy's `Mixture` and Stan's
/// `log_mix`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let waits = vec![Gaussian::from_std_dev(54.0, 6.0)?, Gaussian::from_std_dev(80.0, 6.0)?];
/// let geyser = Mixture::new([1.0, 3.0], waits)?;
/// assert_eq!(geyser.mean(), 73.5);
/// assert!((geyser.cdf(geyser.quantile(0.1)?) - 0.1).abs() < 1e-14);
///
/// let (responsibilities, ln_pdf) = geyser.responsibilities_rows(&[50.0, 67.0, 85.0])?;
/// assert!((responsibilities[(1, 0)] - 0.25).abs() < 1e-14);
/// assert!((ln_pdf[2] - geyser.ln_pdf(85.0)).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Mixture<F> {
    pub(crate) choice: Categorical,
    weights: DVector<f64>,
    ln_weights: Vec<f64>,
    components: Vec<F>,
}

impl<F: Component> Mixture<F> {
    /// From a weight for each component. The components must have one dimension.
    pub fn new(weights: impl AsVector, components: Vec<F>) -> Result<Self> {
        let count = components.len();
        check::require(count > 0, "the number of components", 0.0, "be at least 1")?;
        check::length("weights", weights.as_entries().len(), count)?;
        let shape = components[0].shape();
        if let Some(k) = components.iter().position(|other| other.shape() != shape) {
            let (name, found) = (format!("components[{k}]"), components[k].shape());
            check::dimension(&name, found.0, shape.0)?;
            check::shape(&name, found, shape)?;
        }
        let choice = Categorical::new(weights)?;
        Ok(Self {
            weights: choice.probabilities(),
            ln_weights: (0..count).map(|k| choice.ln_pmf(k)).collect(),
            choice,
            components,
        })
    }

    /// The length D of a draw: 1 for a number, and the rows of a matrix.
    pub fn dim(&self) -> usize {
        self.components[0].shape().0
    }
}

impl<F> Mixture<F> {
    /// The weights, which sum to one.
    pub fn weights(&self) -> &DVector<f64> {
        &self.weights
    }

    /// The components.
    pub fn components(&self) -> &[F] {
        &self.components
    }

    /// The index of each component of positive weight, and the component. No other is consulted.
    fn weighted(&self) -> impl Iterator<Item = (usize, &F)> + Clone {
        let all = self.components.iter().enumerate();
        all.filter(|&(k, _)| self.ln_weights[k] > f64::NEG_INFINITY)
    }

    /// ln Σ wₖ exp(`ln_term` of component k).
    fn ln_average(&self, ln_term: impl Fn(&F) -> f64) -> f64 {
        with_scratch(self.components.len(), |terms| {
            terms.fill(f64::NEG_INFINITY);
            for (k, component) in self.weighted() {
                terms[k] = self.ln_weights[k] + ln_term(component);
            }
            ln_sum_exp(terms)
        })
    }

    /// The log-density of a point, which is passed as the components take it.
    ///
    /// # Panics
    /// If `x` is not of the components' dimension.
    pub fn ln_pdf<X: Copy>(&self, x: X) -> f64
    where
        F: DensityAt<X>,
    {
        self.ln_average(|component| component.ln_density_at(x))
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    pub fn pdf<X: Copy>(&self, x: X) -> f64
    where
        F: DensityAt<X>,
    {
        self.ln_pdf(x).exp()
    }

    /// [`ln_pdf`](Self::ln_pdf), by the name that it has for counts.
    pub fn ln_pmf<X: Copy>(&self, x: X) -> f64
    where
        F: DensityAt<X>,
    {
        self.ln_pdf(x)
    }

    /// [`pdf`](Self::pdf), by the name that it has for counts.
    pub fn pmf<X: Copy>(&self, x: X) -> f64
    where
        F: DensityAt<X>,
    {
        self.pdf(x)
    }
}

impl<F: Density> Density for Mixture<F> {
    type Point = F::Point;

    fn ln_density(&self, x: &F::Point) -> f64 {
        self.ln_average(|component| component.ln_density(x))
    }
}

impl<T, F: Distribution<T>> Distribution<T> for Mixture<F> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        self.components[self.choice.sample(rng)].sample(rng)
    }
}
