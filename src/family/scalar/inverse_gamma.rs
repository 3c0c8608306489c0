//! The inverse gamma distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::{Gamma, off_support, off_support_with_gradient};
use crate::check;
use crate::error::Result;
use crate::special::{Local, Tail, clamp_positive, invert, scaled_exp};

/// The inverse gamma distribution: the reciprocal of a [`Gamma`], and the usual prior of a
/// variance.
///
/// Its density is βᵅ x⁻ᵅ⁻¹ exp(−β/x) / Γ(α), for x > 0.
///
/// The shape α and the scale β are positive and finite. The scale is the rate of the reciprocal.
///
/// In SciPy it is `invgamma(a=shape, scale=scale)`, and in Stan `inv_gamma(shape, scale)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let variance = InverseGamma::new(3.0, 4.0)?;
/// assert_eq!(variance.mean(), Some(2.0));
/// assert_eq!(variance.cdf(2.0), variance.reciprocal().sf(0.5));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseGamma {
    reciprocal: Gamma,
}

impl InverseGamma {
    /// From the shape α and the scale β.
    pub fn new(shape: f64, scale: f64) -> Result<Self> {
        let shape = check::positive("shape", shape)?;
        let reciprocal = Gamma::from_valid_rate(shape, check::positive("scale", scale)?);
        Ok(Self { reciprocal })
    }

    /// The law of 1/x, for an x of this law.
    pub(crate) fn of_reciprocal(reciprocal: Gamma) -> Self {
        Self { reciprocal }
    }

    /// The shape α.
    #[inline]
    pub fn shape(&self) -> f64 {
        self.reciprocal.shape()
    }

    /// The scale β.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.reciprocal.rate()
    }

    /// The law of 1/X: the gamma of shape α and rate β.
    #[inline]
    pub fn reciprocal(&self) -> &Gamma {
        &self.reciprocal
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if x > 0.0 {
            let (kernel, ln_scale) = (self.reciprocal.kernel(), self.reciprocal.ln_rate());
            kernel.ln_kernel(1.0, self.scale() / x, || ln_scale - x.ln()) - ln_scale
        } else {
            off_support(x)
        }
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the support.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        if x > 0.0 {
            (self.ln_pdf(x), (self.scale() / x - self.shape() - 1.0) / x)
        } else {
            off_support_with_gradient(x)
        }
    }

    /// α ln β − ln Γ(α), the constant in the log-density.
    pub fn ln_normalizer(&self) -> f64 {
        self.reciprocal.ln_normalizer()
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    pub(crate) fn tail(&self, x: f64) -> Tail {
        if x <= 0.0 {
            Tail::BELOW
        } else {
            self.local(x).tail
        }
    }

    #[inline]
    fn local(&self, x: f64) -> Local {
        let ln_scaled = || self.reciprocal.ln_rate() - x.ln();
        self.reciprocal
            .kernel()
            .local(self.scale() / x, ln_scaled)
            .flip()
    }

    pub(crate) fn point_with(&self, tails: Tail) -> f64 {
        let ln_start = self.reciprocal.ln_rate() - self.reciprocal.kernel().ln_guess(tails.flip());
        invert(tails, ln_start.exp(), |x| self.local(x))
    }

    /// The mean, β/(α − 1). It is `Some(INFINITY)` for α ≤ 1.
    pub fn mean(&self) -> Option<f64> {
        Some(self.scale() / (self.shape() - 1.0).max(0.0))
    }

    /// The variance, β²/((α − 1)²(α − 2)). It is infinite for 1 < α ≤ 2, and `None` for α ≤ 1.
    pub fn variance(&self) -> Option<f64> {
        let (shape, mean) = (self.shape(), self.mean()?);
        if shape > 2.0 {
            Some(mean * (mean / (shape - 2.0)))
        } else {
            (shape > 1.0).then_some(f64::INFINITY)
        }
    }

    /// The mode, β/(α + 1).
    pub fn mode(&self) -> f64 {
        self.scale() / (self.shape() + 1.0)
    }

    /// E ln X = ln β − ψ(α).
    pub fn mean_ln(&self) -> f64 {
        -self.reciprocal.mean_ln()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.reciprocal.kernel().entropy() + self.mean_ln()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.reciprocal.kl_divergence(&other.reciprocal)
    }

    /// The log of a draw. It keeps the law at tiny shapes, where `sample` gives the greatest finite
    /// float for every draw that overflows.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        -self.reciprocal.sample_ln(rng)
    }
}

impl Distribution<f64> for InverseGamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (factor, exponent) = self.reciprocal.variate().sample_parts(rng);
        clamp_positive(scaled_exp(self.scale() / factor, -exponent))
    }
}

forward_density!(InverseGamma, f64, ln_pdf, pdf);
forward_tails!(InverseGamma);
