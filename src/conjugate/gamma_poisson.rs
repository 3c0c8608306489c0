//! The gamma, as the prior of a Poisson rate.

use super::count_stats::{PoissonStats, check_exposure};
use super::tally::check_removal;
use crate::check;
use crate::error::Result;
use crate::scalar::{Gamma, NegativeBinomial};
use crate::special::{NegativeBinomialKernel, Share};
use crate::traits::ConjugatePrior;

/// A gamma prior on the rate λ of counts that are Poisson with mean λ times their exposure.
///
/// A count k with exposure t adds k to the gamma's shape and t to its rate. As a
/// [`ConjugatePrior`], an observation is `(count, exposure)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut faults = GammaPoisson::new(Gamma::from_rate(2.0, 1.0)?);
/// faults.observe(7, 3.5)?; // 7 faults in 3.5 years
/// assert_eq!(faults.gamma().mean(), 2.0);
/// assert!((faults.predictive(0.5)?.mean() - 1.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GammaPoisson {
    gamma: Gamma,
}

impl GammaPoisson {
    /// From the distribution of the rate.
    pub fn new(gamma: Gamma) -> Self {
        Self { gamma }
    }

    /// The distribution of the rate.
    pub fn gamma(&self) -> &Gamma {
        &self.gamma
    }

    /// The prior after a batch.
    pub fn posterior(&self, stats: &PoissonStats) -> Result<Self> {
        self.plus(stats.count(), stats.exposure())
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &PoissonStats) -> Result<f64> {
        check::finite(
            "the sum of shape and counts",
            self.gamma.shape() + stats.count(),
        )?;
        Ok(
            stats.max_ln_likelihood()
                + self.kernel(stats.exposure()).ln_occam_factor(stats.count()),
        )
    }

    /// The next count, at this `exposure`. Refuses a negative one, and one so large that the count
    /// would not fit a `u64`.
    pub fn predictive(&self, exposure: f64) -> Result<NegativeBinomial> {
        let kernel = self.kernel(check::non_negative("exposure", exposure)?);
        NegativeBinomial::from_shares(kernel.successes, kernel.shares)
    }

    /// The log-mass of the next count. It is −∞ for a negative or infinite exposure.
    pub fn ln_predictive(&self, count: u64, exposure: f64) -> f64 {
        if exposure < 0.0 || exposure == f64::INFINITY {
            return f64::NEG_INFINITY;
        }
        self.kernel(exposure).ln_mass(count as f64)
    }

    /// Takes in one count. Its exposure is positive, or may be 0 if the count is.
    pub fn observe(&mut self, count: u64, exposure: f64) -> Result<()> {
        self.observe_weighted(count, exposure, 1.0)
    }

    /// Takes in an observation that counts `weight` times. A failure changes nothing.
    pub fn observe_weighted(&mut self, count: u64, exposure: f64, weight: f64) -> Result<()> {
        let (count, exposure) = weighted(count, exposure, weight)?;
        *self = self.plus(count, exposure)?;
        Ok(())
    }

    /// Takes one count back out. Refuses, and changes nothing, if the shape or the rate would turn
    /// negative or keep fewer than six digits.
    pub fn forget(&mut self, count: u64, exposure: f64) -> Result<()> {
        self.forget_weighted(count, exposure, 1.0)
    }

    /// Undoes [`observe_weighted`](Self::observe_weighted).
    pub fn forget_weighted(&mut self, count: u64, exposure: f64, weight: f64) -> Result<()> {
        let (count, exposure) = weighted(count, exposure, weight)?;
        check_removal("the shape", self.gamma.shape(), count)?;
        check_removal("the rate", self.gamma.rate(), exposure)?;
        *self = self.plus(-count, -exposure)?;
        Ok(())
    }

    fn plus(&self, count: f64, exposure: f64) -> Result<Self> {
        // A gamma given by its scale stays as it was given.
        if count == 0.0 && exposure == 0.0 {
            return Ok(*self);
        }
        Gamma::from_rate(self.gamma.shape() + count, self.gamma.rate() + exposure).map(Self::new)
    }

    fn kernel(&self, exposure: f64) -> NegativeBinomialKernel {
        let shares = Share::split(self.gamma.rate(), exposure.abs());
        NegativeBinomialKernel::new(self.gamma.shape(), shares)
    }
}

/// Checks an observation, and multiplies it by its weight.
fn weighted(count: u64, exposure: f64, weight: f64) -> Result<(f64, f64)> {
    check_exposure("exposure", count, exposure)?;
    check::non_negative("weight", weight)?;
    Ok((weight * count as f64, weight * exposure))
}

impl ConjugatePrior for GammaPoisson {
    type Stats = PoissonStats;
    type Observation = (u64, f64);
    type Given = f64;
    type Predictive = NegativeBinomial;

    fn posterior(&self, stats: &PoissonStats) -> Result<Self> {
        Self::posterior(self, stats)
    }

    fn ln_evidence(&self, stats: &PoissonStats) -> Result<f64> {
        Self::ln_evidence(self, stats)
    }

    fn predictive(&self, exposure: &f64) -> Result<NegativeBinomial> {
        Self::predictive(self, *exposure)
    }

    fn ln_predictive(&self, &(count, exposure): &(u64, f64)) -> f64 {
        Self::ln_predictive(self, count, exposure)
    }

    fn observe_weighted(&mut self, &(count, exposure): &(u64, f64), weight: f64) -> Result<()> {
        Self::observe_weighted(self, count, exposure, weight)
    }

    fn forget_weighted(&mut self, &(count, exposure): &(u64, f64), weight: f64) -> Result<()> {
        Self::forget_weighted(self, count, exposure, weight)
    }
}
