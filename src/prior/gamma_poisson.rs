//! The gamma, as the prior of a Poisson rate.

use super::forward::{forward_conjugate, update_methods};
use crate::check;
use crate::error::{Error, Number, Result};
use crate::family::scalar::{Gamma, NegativeBinomial};
use crate::special::{NegativeBinomialKernel, Share, Tally};
use crate::stats::bound::check_tally;
use crate::stats::counts::{PoissonStats, check_exposure};
use crate::traits::ConjugatePrior;

/// A gamma prior on the rate λ of counts that are Poisson with mean λ times their exposure.
///
/// An exposure is positive, or may be 0 if its count is. A count k with exposure t adds k to the
/// gamma's shape and t to its rate. As a [`ConjugatePrior`], an observation is `(count, exposure)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut faults = GammaPoisson::new(Gamma::from_rate(2.0, 1.0)?)?;
/// faults.observe(7, 3.5)?; // 7 faults in 3.5 years
/// assert_eq!(faults.gamma().mean(), 2.0);
/// assert!((faults.predictive(0.5)?.mean() - 1.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct GammaPoisson {
    gamma: Gamma,
    /// The shape and the rate in two floats, so that no run of updates drifts.
    pub(crate) tallies: [Tally; 2],
}

impl GammaPoisson {
    /// From the distribution of the rate. Refuses a gamma whose scale is too small to invert.
    pub fn new(gamma: Gamma) -> Result<Self> {
        check::positive("the gamma's rate", gamma.rate())?;
        let tallies = [gamma.shape(), gamma.rate()].map(Tally::from);
        Ok(Self { gamma, tallies })
    }

    /// The distribution of the rate.
    pub fn gamma(&self) -> &Gamma {
        &self.gamma
    }

    /// The prior after a batch.
    pub fn posterior(&self, stats: &PoissonStats) -> Result<Self> {
        self.plus(stats.tallies)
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
        NegativeBinomial::from_shares(kernel.successes, kernel.shares).map_err(|error| {
            let exposure = Number(exposure);
            let message =
                format!("exposure is {exposure}, but must keep the next count within a u64");
            Error::new(error.kind(), message)
        })
    }

    /// The log-mass of the next count. It is −∞ for a negative or infinite exposure.
    pub fn ln_predictive(&self, count: u64, exposure: f64) -> f64 {
        if exposure < 0.0 || exposure == f64::INFINITY {
            return f64::NEG_INFINITY;
        }
        if exposure.is_nan() {
            return f64::NAN;
        }
        self.kernel(exposure).ln_mass(count as f64)
    }

    update_methods!(all "O(1)", count: u64, exposure: f64);

    fn step(&mut self, count: u64, exposure: f64, weight: f64) -> Result<()> {
        check_exposure("exposure", count, exposure)?;
        let change = [count as f64, exposure].map(|amount| Tally::of(weight, amount));
        if weight < 0.0 {
            check_tally("the shape", self.tallies[0].plus(change[0]))?;
            check_tally("the rate", self.tallies[1].plus(change[1]))?;
        }
        *self = self.plus(change)?;
        Ok(())
    }

    fn plus(&self, [count, exposure]: [Tally; 2]) -> Result<Self> {
        // A gamma given by its scale stays as it was given.
        if count.value() == 0.0 && exposure.value() == 0.0 {
            return Ok(*self);
        }
        let tallies @ [shape, rate] = [self.tallies[0].plus(count), self.tallies[1].plus(exposure)];
        let gamma = Gamma::from_rate(
            check::positive("the shape with the counts", shape.value())?,
            check::positive("the rate with the exposure", rate.value())?,
        )?;
        Ok(Self { gamma, tallies })
    }

    fn kernel(&self, exposure: f64) -> NegativeBinomialKernel {
        let shares = Share::split(self.gamma.rate(), exposure.abs());
        NegativeBinomialKernel::new(self.gamma.shape(), shares)
    }
}

impl PartialEq for GammaPoisson {
    fn eq(&self, other: &Self) -> bool {
        self.gamma == other.gamma
    }
}

impl ConjugatePrior for GammaPoisson {
    type Stats = PoissonStats;
    type Observation = (u64, f64);
    type Given = f64;
    type Predictive = NegativeBinomial;

    fn predictive(&self, &exposure: &f64) -> Result<NegativeBinomial> {
        Self::predictive(self, exposure)
    }

    forward_conjugate!(@rest &(count, exposure) => count, exposure);
}
