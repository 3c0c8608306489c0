//! The uniform distribution on an interval.

use rand::distr::Distribution;
use rand::{Rng, RngExt};

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::{off_support, off_support_with_gradient};
use crate::check;
use crate::error::{Number, Result};
use crate::special::{Tail, ln_quotient};

/// The uniform distribution on an interval: a number of which only the bounds are known.
///
/// Its density is 1/(b − a), for a ≤ x ≤ b.
///
/// The ends a < b are finite.
///
/// In SciPy it is `uniform(loc=low, scale=high - low)`, and in Stan `uniform(low, high)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let angle = ContinuousUniform::new(-1.0, 3.0)?;
/// assert_eq!((angle.pdf(0.0), angle.cdf(0.0)), (0.25, 0.25));
/// assert_eq!(angle.ln_pdf(3.5), f64::NEG_INFINITY);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContinuousUniform {
    low: f64,
    high: f64,
    /// What lengths are multiplied by: 1, or ½ if b − a overflows.
    shrink: f64,
    ln_normalizer: f64,
}

impl ContinuousUniform {
    /// From the ends a and b.
    #[inline]
    pub fn new(low: f64, high: f64) -> Result<Self> {
        check::finite("low", low)?;
        check::finite("high", high)?;
        check::require(
            high > low,
            "high",
            high,
            format_args!("exceed low, which is {}", Number(low)),
        )?;
        let shrink = if (high - low).is_finite() { 1.0 } else { 0.5 };
        Ok(Self {
            low,
            high,
            shrink,
            ln_normalizer: ln_quotient(shrink, shrink * high - shrink * low),
        })
    }

    /// The lower end a.
    #[inline]
    pub fn low(&self) -> f64 {
        self.low
    }

    /// The upper end b.
    #[inline]
    pub fn high(&self) -> f64 {
        self.high
    }

    #[inline]
    fn length(&self, from: f64, to: f64) -> f64 {
        self.shrink * to - self.shrink * from
    }

    #[inline]
    fn width(&self) -> f64 {
        self.length(self.low, self.high)
    }

    #[inline]
    fn contains(&self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if self.contains(x) {
            self.ln_normalizer
        } else {
            off_support(x)
        }
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        if self.contains(x) {
            self.shrink / self.width()
        } else {
            off_support(x).exp()
        }
    }

    /// The log of the density at `x`, and its derivative in `x`, which is 0.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        if self.contains(x) {
            (self.ln_normalizer, 0.0)
        } else {
            off_support_with_gradient(x)
        }
    }

    /// −ln(b − a), the constant in the log-density.
    #[inline]
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    pub(crate) fn tail(&self, x: f64) -> Tail {
        let x = x.clamp(self.low, self.high);
        let (below, above) = (self.length(self.low, x), self.length(x, self.high));
        let shorter = if above < below { above } else { below };
        let smaller = match shorter / self.width() {
            share if share < f64::MIN_POSITIVE && shorter > 0.0 => {
                Tail::from_ln_lower(ln_quotient(shorter, self.width()))
            }
            share => Tail::from_lower(share),
        };
        smaller.flip_if(above < below)
    }

    #[inline]
    pub(crate) fn point_with(&self, tails: Tail) -> f64 {
        let (smaller, side) = tails.smaller_with_side();
        let distance = smaller * self.width() / self.shrink;
        if side < 0.0 {
            self.low + distance
        } else {
            self.high - distance
        }
    }

    /// The mean, (a + b)/2.
    pub fn mean(&self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The midpoint, which is one of the modes: every point of the interval is.
    pub fn mode(&self) -> f64 {
        self.mean()
    }

    /// The variance, (b − a)²/12.
    pub fn variance(&self) -> f64 {
        let width = self.high - self.low;
        width * (width / 12.0)
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        -self.ln_normalizer
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It is infinite unless the
    /// other's interval holds this one, and never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(if other.contains(self.low) && other.contains(self.high) {
            (self.ln_normalizer - other.ln_normalizer).max(0.0)
        } else {
            f64::INFINITY
        })
    }
}

impl Distribution<f64> for ContinuousUniform {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (share, width) = (rng.random::<f64>(), self.high - self.low);
        let x = self.low + share * width;
        if x <= self.high {
            return x;
        }
        // It has rounded past the end, or the width has overflowed.
        ((self.shrink * self.low + share * self.width()) / self.shrink).min(self.high)
    }
}

forward_density!(ContinuousUniform, f64, ln_pdf, pdf);
forward_tails!(ContinuousUniform);
