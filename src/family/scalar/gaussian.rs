//! The Gaussian of one variable.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::location_scale::LocationScale;
use crate::check;
use crate::error::Result;
use crate::special::{LN_2PI, Tail, normal_score, normal_tail, unit_deviance_of_quotient};
use crate::variate::standard_normal;

/// The Gaussian, or normal, distribution: the law of a sum of many small effects.
///
/// Its density is exp(−(x − μ)²/(2σ²)) / √(2πσ²).
///
/// The mean μ is finite. The spread is positive and finite, and is given as the variance σ², the
/// standard deviation σ or the precision 1/σ².
///
/// In SciPy it is `norm(loc=mean, scale=std_dev)`, and in Stan `normal(mean, std_dev)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let height = Gaussian::from_std_dev(170.0, 8.0)?;
/// assert!((height.cdf(178.0) - 0.841_344_746_068_543).abs() < 1e-15);
/// // Fifty deviations out the tail underflows, but its log does not.
/// assert!((height.ln_sf(570.0) + 1254.831_361_139_42).abs() < 1e-9);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Gaussian {
    pub(crate) given: Spread,
    axis: LocationScale,
    ln_normalizer: f64,
}

/// The spread as it was given, so that its accessor returns it unrounded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spread {
    Variance(f64),
    StdDev(f64),
    Precision(f64),
}

impl Gaussian {
    /// From the mean and the variance σ².
    #[inline]
    pub fn from_variance(mean: f64, variance: f64) -> Result<Self> {
        Self::new(mean, Spread::Variance(variance))
    }

    /// From the mean and the standard deviation σ.
    #[inline]
    pub fn from_std_dev(mean: f64, std_dev: f64) -> Result<Self> {
        Self::new(mean, Spread::StdDev(std_dev))
    }

    /// From the mean and the precision 1/σ².
    #[inline]
    pub fn from_precision(mean: f64, precision: f64) -> Result<Self> {
        Self::new(mean, Spread::Precision(precision))
    }

    #[inline]
    fn new(mean: f64, given: Spread) -> Result<Self> {
        let mean = check::finite("mean", mean)?;
        let std_dev = match given {
            Spread::Variance(variance) => check::positive("variance", variance)?.sqrt(),
            Spread::StdDev(std_dev) => check::positive("std_dev", std_dev)?,
            Spread::Precision(precision) => check::positive("precision", precision)?.sqrt().recip(),
        };
        let axis = LocationScale::new(mean, std_dev);
        Ok(Self {
            given,
            axis,
            ln_normalizer: -0.5 * LN_2PI - axis.ln_scale,
        })
    }

    /// The mean μ.
    #[inline]
    pub fn mean(&self) -> f64 {
        self.axis.location
    }

    /// The variance σ².
    #[inline]
    pub fn variance(&self) -> f64 {
        match self.given {
            Spread::Variance(variance) => variance,
            Spread::StdDev(std_dev) => std_dev * std_dev,
            Spread::Precision(precision) => precision.recip(),
        }
    }

    /// The standard deviation σ.
    #[inline]
    pub fn std_dev(&self) -> f64 {
        self.axis.scale
    }

    /// The precision 1/σ².
    #[inline]
    pub fn precision(&self) -> f64 {
        match self.given {
            Spread::Precision(precision) => precision,
            _ => self.variance().recip(),
        }
    }

    #[inline]
    pub(super) fn axis(&self) -> &LocationScale {
        &self.axis
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        let z = self.axis.standardize(x);
        self.ln_normalizer - 0.5 * z * z
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        (self.ln_pdf(x), -self.axis.standardize(x) / self.std_dev())
    }

    /// −½ ln 2πσ², the constant in the log-density.
    #[inline]
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    pub(crate) fn tail(&self, x: f64) -> Tail {
        normal_tail(self.axis.standardize(x))
    }

    #[inline]
    pub(crate) fn point_with(&self, tails: Tail) -> f64 {
        self.axis.restore(normal_score(tails))
    }

    /// The mode, which is the mean.
    pub fn mode(&self) -> f64 {
        self.mean()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        0.5 - self.ln_normalizer
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let shift = other.axis.standardize(self.mean());
        // With r = σ/σ′, r² − 1 − ln r² is (r − 1)² + 2(r − 1 − ln r).
        let stretch = (self.std_dev() - other.std_dev()) / other.std_dev();
        Ok(0.5 * shift * shift
            + 0.5 * stretch * stretch
            + unit_deviance_of_quotient(self.std_dev(), other.std_dev()))
    }
}

impl Distribution<f64> for Gaussian {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let z = standard_normal(rng);
        self.axis.draw_at(self.std_dev() * z)
    }
}

/// Equal distributions are equal, whichever constructors made them.
impl PartialEq for Gaussian {
    fn eq(&self, other: &Self) -> bool {
        self.axis == other.axis && self.variance() == other.variance()
    }
}

forward_density!(Gaussian, f64, ln_pdf, pdf);
forward_tails!(Gaussian);
