//! The negative binomial distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::counting::{Counting, Outline, count_methods};
use super::forward::{forward_density, forward_tails};
use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::special::{NegativeBinomialKernel, Share, Tail, incomplete_beta};
use crate::variate::{GammaVariate, PoissonVariate};

/// The most probability that may lie beyond `u64::MAX`.
const MAX_OVERFLOW: f64 = 1e-6;

/// The number of failures before a given number of successes: a Poisson whose rate is a gamma.
///
/// The mass at k is Γ(k + r)/(k! Γ(r)) pʳ (1 − p)ᵏ, for a real number r > 0 of `successes` and `p`
/// in (0, 1]. It is SciPy's `nbinom(successes, p)`.
///
/// Parameters are refused if more than one draw in a million would exceed `u64::MAX`. A rarer draw
/// of that size comes back as `u64::MAX`, and such a quantile is an error.
///
/// ```
/// use bartlett::prelude::*;
///
/// let failures = NegativeBinomial::new(2.5, 0.25)?;
/// assert_eq!(failures.mean(), 7.5);
/// assert!((failures.pmf(0) - 1.0 / 32.0).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NegativeBinomial {
    pub(crate) kernel: NegativeBinomialKernel,
    gamma: GammaVariate,
}

impl NegativeBinomial {
    /// The failures before success number `successes`, where a trial succeeds with probability `p`.
    pub fn new(successes: f64, p: f64) -> Result<Self> {
        check::positive("successes", successes)?;
        check::require(p > 0.0 && p <= 1.0, "p", p, "lie in (0, 1]")?;
        Self::from_shares(successes, Share::complementary(p))
    }

    /// From the shares of success and of failure.
    pub(crate) fn from_shares(successes: f64, shares: [Share; 2]) -> Result<Self> {
        let family = Self {
            kernel: NegativeBinomialKernel::new(successes, shares),
            gamma: GammaVariate::new(successes),
        };
        let is_far_from_overflow = successes + 20.0 < 1e18 * family.p();
        if is_far_from_overflow || family.sf(u64::MAX) <= MAX_OVERFLOW {
            return Ok(family);
        }
        let (successes, p) = (Number(successes), Number(family.p()));
        let message = format_args!(
            "successes is {successes} and p is {p}, but they must keep the draws within a u64"
        );
        Err(Error::new(ErrorKind::TooLarge, message))
    }

    /// The number of successes, r.
    pub fn successes(&self) -> f64 {
        self.kernel.successes
    }

    /// The probability of a success.
    pub fn p(&self) -> f64 {
        self.kernel.shares[0].value
    }

    fn q(&self) -> f64 {
        self.kernel.shares[1].value
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: u64) -> f64 {
        self.kernel.ln_mass(k as f64)
    }

    count_methods!();

    /// The mean, r(1 − p)/p.
    pub fn mean(&self) -> f64 {
        self.successes() * self.q() / self.p()
    }

    /// The variance, r(1 − p)/p².
    pub fn variance(&self) -> f64 {
        self.mean() / self.p()
    }

    /// The most likely count, ⌊(r − 1)(1 − p)/p⌋ but at least 0.
    pub fn mode(&self) -> u64 {
        ((self.successes() - 1.0) * self.q() / self.p()) as u64
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.summed_entropy(self.mode())
    }

    /// KL(`self` ‖ `other`), in nats.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        if other.successes() != self.successes() {
            return Ok(self.summed_divergence(self.mode(), other));
        }
        let per_trial = Share::kl_divergence(&self.kernel.shares, &other.kernel.shares);
        let trials = self.successes() / self.p();
        Ok(if trials.is_finite() {
            per_trial * trials
        } else {
            per_trial / self.p() * self.successes()
        })
    }
}

impl Distribution<u64> for NegativeBinomial {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let [p, q] = self.kernel.shares;
        let rate = match self.gamma.sample_parts(rng) {
            (gamma, 0.0) => gamma * q.value / p.value,
            (factor, exponent) => factor * (exponent + q.ln - p.ln).exp(),
        };
        PoissonVariate::new(rate).sample(rng)
    }
}

impl Counting for NegativeBinomial {
    fn outline(&self) -> Outline {
        Outline {
            first: 0,
            last: (self.q() == 0.0).then_some(0),
            mean: self.mean(),
            variance: self.variance(),
            lean: (1.0 + self.q()) / self.p(),
            least_shape: self.successes(),
        }
    }

    fn tail(&self, k: u64) -> Tail {
        incomplete_beta(self.successes(), k as f64 + 1.0, self.p(), self.q())
    }

    fn ln_mass(&self, steps: u128, fraction: f64) -> f64 {
        self.kernel.ln_mass(steps as f64 + fraction)
    }

    fn ratio(&self, below: f64, _: f64) -> (f64, f64) {
        ((below + self.successes()) * self.q(), below + 1.0)
    }
}

forward_density!(NegativeBinomial, u64, ln_pmf, pmf);
forward_tails!(NegativeBinomial);
