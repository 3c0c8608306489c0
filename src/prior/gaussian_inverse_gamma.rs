//! The joint prior of a Gaussian's mean and variance.

use rand::Rng;
use rand::distr::Distribution;

use super::GaussianGamma;
use super::forward::{forward_conjugate, update_methods};
use crate::error::Result;
use crate::family::scalar::forward::forward_methods;
use crate::family::scalar::{InverseGamma, StudentT, off_support};
use crate::stats::ScalarStats;
use crate::traits::{ConjugatePrior, Density};

/// The Gaussian–inverse-gamma distribution: the conjugate prior of a Gaussian's mean μ and
/// variance v. It is the [`GaussianGamma`] in v = 1/r.
///
/// Its density is N(μ | m, v/κ) · InverseGamma(v | α, β). A point is the pair (μ, v).
///
/// The location m is finite. The strength κ, the number of observations that m is worth, is
/// positive and finite.
///
/// In SciPy it is `normal_inverse_gamma(mu=location, lmbda=strength, a=shape, b=scale)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let prior = GaussianInverseGamma::new(1.0, 2.0, InverseGamma::new(3.0, 9.0)?)?;
/// assert_eq!(prior.mean(), Some((1.0, 4.5)));
/// assert_eq!(prior.mode(), (1.0, 2.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct GaussianInverseGamma {
    pub(crate) in_precision: GaussianGamma,
    inverse_gamma: InverseGamma,
}

impl PartialEq for GaussianInverseGamma {
    fn eq(&self, other: &Self) -> bool {
        self.in_precision == other.in_precision
    }
}

impl GaussianInverseGamma {
    /// From the location m, the strength κ and the law of the variance.
    pub fn new(location: f64, strength: f64, inverse_gamma: InverseGamma) -> Result<Self> {
        Ok(Self {
            in_precision: GaussianGamma::new(location, strength, *inverse_gamma.reciprocal())?,
            inverse_gamma,
        })
    }

    pub(crate) fn of(in_precision: GaussianGamma) -> Self {
        Self {
            in_precision,
            inverse_gamma: InverseGamma::of_reciprocal(in_precision.gamma),
        }
    }

    forward_methods! { to in_precision;
        /// The location m.
        pub fn location() -> f64;
        /// The strength κ.
        pub fn strength() -> f64;
        /// The marginal of the mean: a t with 2α degrees of freedom and the squared scale β/(ακ).
        pub fn mean_marginal() -> StudentT;
        /// ½ ln(κ/2π) + α ln β − ln Γ(α), the constant in the log-density.
        pub fn ln_normalizer() -> f64;
        /// The log marginal likelihood of a batch.
        pub fn ln_evidence(stats: &ScalarStats) -> Result<f64>;
        /// The law of the next observation: a t with 2α degrees of freedom.
        pub fn predictive() -> StudentT;
        /// The log-density of the next observation, without building the t.
        pub fn ln_predictive(x: f64) -> f64;
    }

    /// The marginal of the variance.
    #[inline]
    pub fn inverse_gamma(&self) -> &InverseGamma {
        &self.inverse_gamma
    }

    /// The law of (μ, 1/v).
    #[inline]
    pub fn gaussian_gamma(&self) -> &GaussianGamma {
        &self.in_precision
    }

    /// The log of the density at the pair (μ, v).
    #[inline]
    pub fn ln_pdf(&self, point: &(f64, f64)) -> f64 {
        let &(mean, variance) = point;
        if variance > 0.0 && mean.is_finite() {
            self.inverse_gamma.ln_pdf(variance) - 0.5 * variance.ln()
                + self
                    .in_precision
                    .ln_conditional(mean, variance.sqrt().recip())
        } else {
            off_support(mean) + off_support(variance)
        }
    }

    /// The density at the pair (μ, v).
    #[inline]
    pub fn pdf(&self, point: &(f64, f64)) -> f64 {
        self.ln_pdf(point).exp()
    }

    /// The pair (m, β/(α − 1)). The second is infinite for ½ < α ≤ 1, and the pair is `None` for
    /// α ≤ ½.
    pub fn mean(&self) -> Option<(f64, f64)> {
        let mean = (self.location(), self.inverse_gamma.mean()?);
        (self.inverse_gamma.shape() > 0.5).then_some(mean)
    }

    /// The variances of μ and of v, which are uncorrelated. The second is infinite for 1 < α ≤ 2,
    /// and the pair is `None` for α ≤ 1.
    pub fn variance(&self) -> Option<(f64, f64)> {
        Some((
            self.mean_marginal().variance()?,
            self.inverse_gamma.variance()?,
        ))
    }

    /// The joint mode, (m, β/(α + 3/2)).
    pub fn mode(&self) -> (f64, f64) {
        let (shape, scale) = (self.inverse_gamma.shape(), self.inverse_gamma.scale());
        (self.location(), scale / (shape + 1.5))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.in_precision.entropy_in_ln_precision() + 1.5 * self.inverse_gamma.mean_ln()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.in_precision.kl_divergence(&other.in_precision)
    }

    /// The prior after a batch, as for the [`GaussianGamma`].
    pub fn posterior(&self, stats: &ScalarStats) -> Result<Self> {
        self.in_precision.posterior(stats).map(Self::of)
    }

    update_methods!(all "constant time", x: f64);

    fn step(&mut self, x: f64, weight: f64) -> Result<()> {
        self.in_precision.step(x, weight)?;
        self.inverse_gamma = InverseGamma::of_reciprocal(self.in_precision.gamma);
        Ok(())
    }
}

impl ConjugatePrior for GaussianInverseGamma {
    type Stats = ScalarStats;
    type Observation = f64;
    type Given = ();
    type Predictive = StudentT;

    forward_conjugate!(&x => x);
}

impl Distribution<(f64, f64)> for GaussianInverseGamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> (f64, f64) {
        let variance = self.inverse_gamma.sample(rng);
        (
            self.in_precision.sample_mean(variance.sqrt(), rng),
            variance,
        )
    }
}

impl Density for GaussianInverseGamma {
    type Point = (f64, f64);

    #[inline]
    fn ln_density(&self, point: &(f64, f64)) -> f64 {
        self.ln_pdf(point)
    }
}
