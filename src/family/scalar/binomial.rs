//! The binomial distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::Bernoulli;
use super::counting::{Counting, Outline, count_methods};
use super::forward::{forward_density, forward_tails};
use crate::check;
use crate::error::{Error, Result};
use crate::special::{MultinomialKernel, Share, Tail, incomplete_beta};
use crate::variate::BinomialVariate;

/// The number of successes in independent trials.
///
/// The mass at k is C(n, k) pᵏ (1 − p)ⁿ⁻ᵏ, for any number n of `trials` and `p` in [0, 1]. It is
/// SciPy's `binom(trials, p)`, and the [`Multinomial`](crate::Multinomial) of two classes.
///
/// ```
/// use bartlett::prelude::*;
///
/// let heads = Binomial::new(10, 0.5)?;
/// assert!((heads.sf(8) - 11.0 / 1024.0).abs() < 1e-15);
/// assert_eq!(heads.quantile(0.5)?, 5);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binomial {
    kernel: MultinomialKernel,
    /// Of success and of failure.
    pub(crate) shares: [Share; 2],
    variate: BinomialVariate,
}

impl Binomial {
    /// The binomial of `trials` trials, each a success with probability `p`.
    #[inline]
    pub fn new(trials: u64, p: f64) -> Result<Self> {
        let shares = Share::complementary(check::probability("p", p)?.abs());
        Ok(Self::from_shares(trials, shares))
    }

    #[inline]
    pub(crate) fn from_shares(trials: u64, shares: [Share; 2]) -> Self {
        Self {
            kernel: MultinomialKernel::new(trials),
            shares,
            variate: BinomialVariate::new(trials, shares),
        }
    }

    /// The number of trials, n.
    pub fn trials(&self) -> u64 {
        self.kernel.trials
    }

    /// The probability of a success.
    pub fn p(&self) -> f64 {
        self.shares[0].value
    }

    fn q(&self) -> f64 {
        self.shares[1].value
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: u64) -> f64 {
        self.kernel.ln_binomial_mass(k, &self.shares)
    }

    count_methods!();

    /// The mean, np.
    pub fn mean(&self) -> f64 {
        self.trials() as f64 * self.p()
    }

    /// The variance, np(1 − p).
    pub fn variance(&self) -> f64 {
        self.mean() * self.q()
    }

    /// The most likely count, ⌊(n + 1)p⌋ but at most n.
    pub fn mode(&self) -> u64 {
        let size = self.trials() as f64 + 1.0;
        if self.p() <= 0.5 {
            (size * self.p()) as u64
        } else {
            self.trials() - ((size * self.q()).ceil() as u64).saturating_sub(1)
        }
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.summed_entropy(self.mode())
    }

    /// KL(`self` ‖ `other`), in nats.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        if other.trials() != self.trials() {
            return Ok(self.summed_divergence(self.mode(), other));
        }
        Ok(self.kernel.kl_divergence(&self.shares, &other.shares))
    }
}

impl Distribution<u64> for Binomial {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.variate.sample(rng)
    }
}

impl Counting for Binomial {
    fn outline(&self) -> Outline {
        Outline {
            first: if self.q() == 0.0 { self.trials() } else { 0 },
            last: Some(if self.p() == 0.0 { 0 } else { self.trials() }),
            mean: self.mean(),
            variance: self.variance(),
            lean: self.q() - self.p(),
            least_shape: f64::INFINITY,
        }
    }

    fn tail(&self, k: u64) -> Tail {
        let rest = self.trials().saturating_sub(k);
        if rest == 0 {
            Tail::ABOVE
        } else if rest == k + 1 && self.p() == 0.5 {
            // Exactly a half, so that rounding does not decide the median of a fair coin.
            Tail::from_lower(0.5)
        } else {
            incomplete_beta(k as f64 + 1.0, rest as f64, self.p(), self.q()).flip()
        }
    }

    fn ln_mass(&self, steps: u128, fraction: f64) -> f64 {
        let counts = both_counts(self.trials(), steps, fraction);
        self.kernel.ln_real_binomial_mass(counts, &self.shares)
    }

    fn ratio(&self, below: f64, above: f64) -> (f64, f64) {
        (above * self.p(), (below + 1.0) * self.q())
    }
}

/// The successes and the failures at a position between the integers.
pub(crate) fn both_counts(trials: u64, steps: u128, fraction: f64) -> [f64; 2] {
    let k = steps as u64;
    [k as f64 + fraction, (trials - k) as f64 - fraction]
}

/// The binomial of one trial.
impl From<Bernoulli> for Binomial {
    fn from(bernoulli: Bernoulli) -> Self {
        Self::from_shares(1, Share::complementary(bernoulli.p()))
    }
}

/// Refuses any number of trials but one.
impl TryFrom<Binomial> for Bernoulli {
    type Error = Error;

    fn try_from(binomial: Binomial) -> Result<Self> {
        let trials = binomial.trials();
        check::require(trials == 1, "trials", trials as f64, "be 1")?;
        Self::new(binomial.p())
    }
}

forward_density!(Binomial, u64, ln_pmf, pmf);
forward_tails!(Binomial);
