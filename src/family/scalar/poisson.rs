//! The Poisson distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::counting::{Counting, Outline, count_methods};
use super::forward::{forward_density, forward_tails};
use crate::check;
use crate::error::Result;
use crate::special::{
    TABLED_COUNTS, Tail, deviance, incomplete_gamma, ln_poisson, tabled_ln_factorial,
};
use crate::variate::{MAX_RATE, PoissonVariate};

/// The number of independent events in an interval.
///
/// The mass at k is e^(−λ) λᵏ/k!, for a `rate` λ from 0 to 1.844e19, beyond which a draw would not
/// fit a `u64`. It is SciPy's `poisson(rate)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let calls = Poisson::new(4.0)?;
/// assert!((calls.pmf(2) - 8.0 * (-4.0_f64).exp()).abs() < 1e-15);
/// assert_eq!(calls.inverse_sf(0.01)?, 9);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poisson {
    rate: f64,
    ln_rate: f64,
    variate: PoissonVariate,
}

impl Poisson {
    /// The Poisson whose mean is `rate`.
    #[inline]
    pub fn new(rate: f64) -> Result<Self> {
        check::non_negative("rate", rate)?;
        let requirement = format_args!("be at most {MAX_RATE:e}, for a draw to fit a u64");
        let rate = check::require(rate <= MAX_RATE, "rate", rate, requirement)?.abs();
        Ok(Self {
            rate,
            ln_rate: rate.ln(),
            variate: PoissonVariate::new(rate),
        })
    }

    /// The rate λ.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: u64) -> f64 {
        if k < TABLED_COUNTS && self.rate > 0.0 {
            f64::from(k as u32) * self.ln_rate - self.rate - tabled_ln_factorial(k)
        } else {
            ln_poisson(k as f64, self.rate)
        }
    }

    count_methods!();

    /// The mean, λ.
    pub fn mean(&self) -> f64 {
        self.rate
    }

    /// The variance, λ.
    pub fn variance(&self) -> f64 {
        self.rate
    }

    /// The most likely count, ⌊λ⌋.
    pub fn mode(&self) -> u64 {
        self.rate as u64
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.summed_entropy(self.mode())
    }

    /// KL(`self` ‖ `other`), in nats.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(deviance(self.rate, other.rate))
    }
}

impl Distribution<u64> for Poisson {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.variate.sample(rng)
    }
}

impl Counting for Poisson {
    fn outline(&self) -> Outline {
        Outline {
            first: 0,
            last: (self.rate == 0.0).then_some(0),
            mean: self.rate,
            variance: self.rate,
            lean: 1.0,
            least_shape: f64::INFINITY,
        }
    }

    fn tail(&self, k: u64) -> Tail {
        incomplete_gamma(k as f64 + 1.0, self.rate).flip()
    }

    fn ln_mass(&self, steps: u128, fraction: f64) -> f64 {
        ln_poisson(steps as f64 + fraction, self.rate)
    }

    fn ratio(&self, below: f64, _: f64) -> (f64, f64) {
        (self.rate, below + 1.0)
    }
}

forward_density!(Poisson, u64, ln_pmf, pmf);
forward_tails!(Poisson);
