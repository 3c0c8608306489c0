//! The Bernoulli distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::counting::{BothTails, Goal, quantile_methods};
use super::forward::{forward_density, forward_tails, tail_methods};
use crate::error::{Error, Result};
use crate::special::{Share, Tail};

/// One trial, which is `true` with probability `p` in [0, 1].
///
/// Tails and moments count `false` as 0 and `true` as 1. It is SciPy's `bernoulli(p)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let coin = Bernoulli::new(0.25)?;
/// assert_eq!(coin.pmf(false), 0.75);
/// assert!(!coin.quantile(0.5)?);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernoulli {
    /// Of `true` and of `false`.
    shares: [Share; 2],
    variate: rand::distr::Bernoulli,
}

impl Bernoulli {
    /// The trial that is `true` with probability `p`.
    #[inline]
    pub fn new(p: f64) -> Result<Self> {
        let refusal = |_| Error::out_of_range("p", p, "lie in [0, 1]");
        Ok(Self {
            variate: rand::distr::Bernoulli::new(p).map_err(refusal)?,
            shares: Share::complementary(p.abs()),
        })
    }

    /// The probability of `true`.
    pub fn p(&self) -> f64 {
        self.shares[0].value
    }

    /// ln P(X = x).
    #[inline]
    pub fn ln_pmf(&self, x: bool) -> f64 {
        self.shares[usize::from(!x)].ln
    }

    /// P(X = x).
    #[inline]
    pub fn pmf(&self, x: bool) -> f64 {
        self.shares[usize::from(!x)].value
    }

    tail_methods!(bool);
    quantile_methods!(bool);

    #[inline]
    fn tail(&self, x: bool) -> Tail {
        Tail::from_upper(if x { 0.0 } else { self.p() })
    }

    #[inline]
    fn invert(&self, goal: Goal) -> Result<bool> {
        let (p, q) = (self.pmf(true), self.pmf(false));
        Ok(q == 0.0 || (p > 0.0 && goal.is_beyond(BothTails(q, p))))
    }

    /// The mean, p.
    pub fn mean(&self) -> f64 {
        self.p()
    }

    /// The variance, p(1 − p).
    pub fn variance(&self) -> f64 {
        self.pmf(true) * self.pmf(false)
    }

    /// The likelier outcome, and `false` for a fair coin.
    pub fn mode(&self) -> bool {
        self.p() > 0.5
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        Share::entropy(&self.shares)
    }

    /// KL(`self` ‖ `other`), in nats.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(Share::kl_divergence(&self.shares, &other.shares))
    }
}

impl Distribution<bool> for Bernoulli {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> bool {
        self.variate.sample(rng)
    }
}

forward_density!(Bernoulli, bool, ln_pmf, pmf);
forward_tails!(Bernoulli);
