//! The log-normal distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{
    forward_density, forward_methods, forward_tails, quantile_methods, tail_methods,
};
use super::{Gaussian, off_support, off_support_with_gradient};
use crate::check;
use crate::error::Result;
use crate::special::{Tail, clamp_positive, scaled_exp};

/// The log-normal distribution: a product of many small effects, and a prior for a scale whose
/// order of magnitude is known.
///
/// Its density is exp(−(ln x − μ)²/(2σ²)) / (x √(2πσ²)), for x > 0.
///
/// The parameters are those of ln X: a finite mean μ, and a positive, finite standard deviation σ.
///
/// In SciPy it is `lognorm(s=std_dev_ln, scale=exp(mean_ln))`, and in Stan
/// `lognormal(mean_ln, std_dev_ln)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let size = LogNormal::new(0.0, 0.5)?;
/// assert_eq!(size.quantile(0.5)?, 1.0);
/// assert_eq!(size.cdf(2.0), size.ln().cdf(2_f64.ln()));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogNormal {
    ln: Gaussian,
}

impl LogNormal {
    /// From the mean μ and the standard deviation σ of ln X.
    #[inline]
    pub fn new(mean_ln: f64, std_dev_ln: f64) -> Result<Self> {
        check::finite("mean_ln", mean_ln)?;
        check::positive("std_dev_ln", std_dev_ln)?;
        Gaussian::from_std_dev(mean_ln, std_dev_ln).map(|ln| Self { ln })
    }

    /// E ln X = μ.
    #[inline]
    pub fn mean_ln(&self) -> f64 {
        self.ln.mean()
    }

    /// The standard deviation σ of ln X.
    #[inline]
    pub fn std_dev_ln(&self) -> f64 {
        self.ln.std_dev()
    }

    /// The law of ln X.
    #[inline]
    pub fn ln(&self) -> &Gaussian {
        &self.ln
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if x > 0.0 {
            let ln_x = x.ln();
            self.ln.ln_pdf(ln_x) - ln_x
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
        if x > 0.0 && x < f64::INFINITY {
            let ln_x = x.ln();
            let (ln_pdf, slope) = self.ln.ln_pdf_with_gradient(ln_x);
            (ln_pdf - ln_x, (slope - 1.0) / x)
        } else {
            off_support_with_gradient(x)
        }
    }

    forward_methods! { to ln;
        /// −½ ln 2πσ², the constant in the log-density.
        pub fn ln_normalizer() -> f64;
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    pub(crate) fn tail(&self, x: f64) -> Tail {
        if x <= 0.0 {
            Tail::BELOW
        } else {
            self.ln.tail(x.ln())
        }
    }

    #[inline]
    pub(crate) fn point_with(&self, tails: Tail) -> f64 {
        self.ln.point_with(tails).exp()
    }

    /// The mean, exp(μ + σ²/2).
    pub fn mean(&self) -> f64 {
        (self.mean_ln() + 0.5 * self.ln.variance()).exp()
    }

    /// The variance, (exp σ² − 1) exp(2μ + σ²).
    pub fn variance(&self) -> f64 {
        // The standard deviation is √(1 − exp(−σ²)) exp(μ + σ²), and σ² may have underflowed.
        let root = match self.ln.variance() {
            ..f64::EPSILON => self.std_dev_ln(),
            square => (-(-square).exp_m1()).sqrt(),
        };
        scaled_exp(root, self.mean_ln() + self.ln.variance()).powi(2)
    }

    /// The mode, exp(μ − σ²).
    pub fn mode(&self) -> f64 {
        (self.mean_ln() - self.ln.variance()).exp()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.ln.entropy() + self.mean_ln()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.ln.kl_divergence(&other.ln)
    }

    /// The log of a draw, which keeps the law where draws underflow or overflow.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.ln.sample(rng)
    }
}

impl Distribution<f64> for LogNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        clamp_positive(self.sample_ln(rng).exp())
    }
}

forward_density!(LogNormal, f64, ln_pdf, pdf);
forward_tails!(LogNormal);
