//! The discrete uniform distribution.

use std::ops::RangeInclusive;

use rand::Rng;
use rand::distr::{Distribution, Uniform};

use super::counting::{BothTails, Goal, quantile_methods};
use super::forward::{forward_density, forward_tails, tail_methods};
use crate::error::{Error, ErrorKind, Result};
use crate::special::ln_quotient;

/// Equal odds on consecutive integers.
///
/// The mass is 1/N on the N integers of `low..=high`, which may be all of `i64`. It is SciPy's
/// `randint(low, high + 1)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let die = DiscreteUniform::new(1..=6)?;
/// assert_eq!(die.cdf(3), 0.5);
/// assert_eq!(die.mean(), 3.5);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiscreteUniform {
    low: i64,
    high: i64,
    size: f64,
    mass: f64,
    ln_mass: f64,
    variate: Uniform<i64>,
}

impl DiscreteUniform {
    /// The uniform distribution on `range`. Refuses an empty one.
    pub fn new(range: RangeInclusive<i64>) -> Result<Self> {
        let (low, high) = range.into_inner();
        let variate = Uniform::new_inclusive(low, high).map_err(|_| {
            let message = format_args!("high is {high}, but must be at least {low} (low)");
            Error::new(ErrorKind::OutOfRange, message)
        })?;
        let size = count(low, high);
        Ok(Self {
            low,
            high,
            size,
            mass: size.recip(),
            ln_mass: 0.0 - size.ln(),
            variate,
        })
    }

    /// The least value.
    pub fn low(&self) -> i64 {
        self.low
    }

    /// The greatest value.
    pub fn high(&self) -> i64 {
        self.high
    }

    #[inline]
    fn contains(&self, k: i64) -> bool {
        k.wrapping_sub(self.low) as u64 <= self.high.wrapping_sub(self.low) as u64
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: i64) -> f64 {
        if self.contains(k) {
            self.ln_mass
        } else {
            f64::NEG_INFINITY
        }
    }

    /// P(X = k).
    #[inline]
    pub fn pmf(&self, k: i64) -> f64 {
        if self.contains(k) { self.mass } else { 0.0 }
    }

    tail_methods!(i64);
    quantile_methods!(i64);

    #[inline]
    fn tail(&self, k: i64) -> BothTails {
        if k < self.low {
            BothTails(0.0, 1.0)
        } else if k >= self.high {
            BothTails(1.0, 0.0)
        } else {
            BothTails(
                count(self.low, k) / self.size,
                count(k + 1, self.high) / self.size,
            )
        }
    }

    fn invert(&self, goal: Goal) -> Result<i64> {
        let (span, guess) = (
            self.high.abs_diff(self.low),
            goal.tail().lower() * self.size,
        );
        let point = |steps| self.low.wrapping_add_unsigned(steps);
        Ok(point(goal.search(self, span, guess as u64, point)))
    }

    /// The mean, the midpoint of the range.
    pub fn mean(&self) -> f64 {
        0.5 * (i128::from(self.low) + i128::from(self.high)) as f64
    }

    /// The variance, (N² − 1)/12.
    pub fn variance(&self) -> f64 {
        (self.size - 1.0) * (self.size + 1.0) / 12.0
    }

    /// The least value, since all are equally likely.
    pub fn mode(&self) -> i64 {
        self.low
    }

    /// The entropy, ln N.
    pub fn entropy(&self) -> f64 {
        self.size.ln()
    }

    /// KL(`self` ‖ `other`), in nats. It is infinite unless the other range holds this one.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let is_held = other.contains(self.low) && other.contains(self.high);
        Ok(if is_held {
            ln_quotient(other.size, self.size)
        } else {
            f64::INFINITY
        })
    }
}

/// The number of integers in `low..=high`.
#[inline]
fn count(low: i64, high: i64) -> f64 {
    high.abs_diff(low) as f64 + 1.0
}

impl Distribution<i64> for DiscreteUniform {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> i64 {
        self.variate.sample(rng)
    }
}

forward_density!(DiscreteUniform, i64, ln_pmf, pmf);
forward_tails!(DiscreteUniform);
