//! The beta-binomial distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::binomial::both_counts;
use super::counting::{Counting, Outline, count_methods};
use super::forward::{forward_density, forward_tails};
use crate::check;
use crate::error::Result;
use crate::special::{PolyaKernel, Share};
use crate::variate::{BinomialVariate, GammaVariate, dirichlet_weights};

/// The number of successes in trials that share one probability, drawn from a beta.
///
/// The mass at k is C(n, k) B(a + k, b + n − k)/B(a, b), for any number n of `trials` and positive
/// `a` and `b`. It is SciPy's `betabinom(trials, a, b)`, and the
/// [`DirichletMultinomial`](crate::DirichletMultinomial) of two classes.
///
/// ```
/// use bartlett::prelude::*;
///
/// // Under a uniform prior, every count is as likely as any other.
/// let successes = BetaBinomial::new(9, 1.0, 1.0)?;
/// assert!((successes.pmf(4) - 0.1).abs() < 1e-14);
/// assert!((successes.cdf(2) - 0.3).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BetaBinomial {
    trials: u64,
    a: f64,
    b: f64,
    kernel: PolyaKernel,
    gammas: [GammaVariate; 2],
}

impl BetaBinomial {
    /// The successes in `trials` trials whose probability is drawn from Beta(`a`, `b`).
    pub fn new(trials: u64, a: f64, b: f64) -> Result<Self> {
        let total = check::positive("a", a)? + check::positive("b", b)?;
        Ok(Self {
            trials,
            a,
            b,
            kernel: PolyaKernel::new(trials as f64, check::finite("a + b", total)?),
            gammas: [a, b].map(GammaVariate::new),
        })
    }

    /// The number of trials, n.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// The beta's shape for successes.
    pub fn a(&self) -> f64 {
        self.a
    }

    /// The beta's shape for failures.
    pub fn b(&self) -> f64 {
        self.b
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: u64) -> f64 {
        if k > self.trials {
            return f64::NEG_INFINITY;
        }
        self.ln_mass(k.into(), 0.0).min(0.0)
    }

    count_methods!();

    /// The mean, na/(a + b).
    pub fn mean(&self) -> f64 {
        self.trials as f64 * (self.a / (self.a + self.b))
    }

    /// The variance, nab(a + b + n)/((a + b)²(a + b + 1)).
    pub fn variance(&self) -> f64 {
        let total = self.a + self.b;
        self.mean() * (self.b / total) * ((total + self.trials as f64) / (total + 1.0))
    }

    /// A most likely count: ⌊(n + 1)(a − 1)/(a + b − 2)⌋ if both shapes exceed 1, and otherwise the
    /// end that the greater shape favours.
    pub fn mode(&self) -> u64 {
        let (small, large) = (self.a.min(self.b) - 1.0, self.a.max(self.b) - 1.0);
        let share = if small > 0.0 {
            small / (small + large)
        } else {
            0.0
        };
        let rarer = ((self.trials as f64 + 1.0) * share) as u64;
        if self.a > self.b {
            self.trials - rarer
        } else {
            rarer
        }
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.summed_entropy(self.mode())
    }

    /// KL(`self` ‖ `other`), in nats. It is infinite unless the other support holds this one.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(self.summed_divergence(self.mode(), other))
    }
}

impl Distribution<u64> for BetaBinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let mut weights = [0.0; 2];
        dirichlet_weights(rng, &[self.a, self.b], &self.gammas, &mut weights);
        BinomialVariate::new(self.trials, Share::split(weights[0], weights[1])).sample(rng)
    }
}

impl Counting for BetaBinomial {
    fn outline(&self) -> Outline {
        let total = self.a + self.b;
        Outline {
            first: 0,
            last: Some(self.trials),
            mean: self.mean(),
            variance: self.variance(),
            lean: (self.b - self.a) / total * ((total + 2.0 * self.trials as f64) / (total + 2.0)),
            least_shape: self.a.min(self.b),
        }
    }

    #[inline]
    fn ln_mass(&self, steps: u128, fraction: f64) -> f64 {
        let [successes, failures] = both_counts(self.trials, steps, fraction);
        self.kernel
            .ln_mass([(successes, self.a), (failures, self.b)])
    }

    #[inline]
    fn ratio(&self, below: f64, above: f64) -> (f64, f64) {
        (
            (below + self.a) / (below + 1.0),
            (above - 1.0 + self.b) / above,
        )
    }
}

forward_density!(BetaBinomial, u64, ln_pmf, pmf);
forward_tails!(BetaBinomial);
