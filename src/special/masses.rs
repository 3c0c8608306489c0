//! The log-masses of counts and the moments of the simplex, as deviances and Stirling remainders
//! (Loader 2000).
//!
//! Counts are floats here, since a long sum and a weighted batch both pass between the integers.

use std::sync::LazyLock;

use super::stirling::STIRLING_FROM;
use super::{LN_2PI, Share, Sum, deviance, ln_gamma_peak, stirling_remainder, with_rest};
use crate::check;
use crate::error::Result;

/// The counts below this have a factorial that a float holds. The textbook formulas keep twelve
/// digits for them, and need no logarithm but those in the table.
pub(crate) const TABLED_COUNTS: u64 = 171;

struct Tables {
    ln_factorials: [f64; TABLED_COUNTS as usize],
    remainders: [f64; TABLED_COUNTS as usize],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    ln_factorials: std::array::from_fn(|k| (1..=k).map(|i| i as f64).product::<f64>().ln()),
    remainders: std::array::from_fn(|k| untabled_remainder(k as f64)),
});

/// ln k!, for k < [`TABLED_COUNTS`].
#[inline]
pub(crate) fn tabled_ln_factorial(k: u64) -> f64 {
    TABLES.ln_factorials[k as usize]
}

/// ln k! − (k ln k − k), for real k ≥ 0. It is minus the log-mass of k under a Poisson of rate k.
#[inline(always)]
pub(crate) fn factorial_remainder(k: f64) -> f64 {
    if k < TABLED_COUNTS as f64 && f64::from(k as u32) == k {
        TABLES.remainders[k as u32 as usize]
    } else if k >= STIRLING_FROM {
        0.5 * (k.ln() + LN_2PI) + stirling_remainder(k)
    } else {
        untabled_remainder(k)
    }
}

fn untabled_remainder(k: f64) -> f64 {
    if k > 0.0 {
        k.ln() - ln_gamma_peak(k)
    } else {
        0.0
    }
}

/// The Poisson's log-mass at `k`.
#[inline]
pub(crate) fn ln_poisson(k: f64, rate: f64) -> f64 {
    0.0 - factorial_remainder(k) - deviance(k, rate)
}

/// The deviance of two counts from the given shares of their sum.
#[inline]
pub(crate) fn split_deviance([x, y]: [f64; 2], [p, q]: [Share; 2]) -> f64 {
    let excess = y * p.value - x * q.value;
    p.deviance(x, x + y, excess) + q.deviance(y, x + y, -excess)
}

/// The negative binomial's log-mass: the evidence for a Poisson count under a gamma prior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NegativeBinomialKernel {
    /// The prior's shape.
    pub(crate) successes: f64,
    /// Of success and of failure, or of the prior's rate and of the exposure.
    pub(crate) shares: [Share; 2],
    ln_peak: f64,
}

impl NegativeBinomialKernel {
    #[inline]
    pub(crate) fn new(successes: f64, shares: [Share; 2]) -> Self {
        Self {
            successes,
            shares,
            ln_peak: ln_gamma_peak(successes),
        }
    }

    #[inline]
    pub(crate) fn ln_mass(&self, k: f64) -> f64 {
        self.ln_occam_factor(k) - factorial_remainder(k)
    }

    /// The log-evidence for `k`, less its greatest log-likelihood.
    #[inline]
    pub(crate) fn ln_occam_factor(&self, k: f64) -> f64 {
        let r = self.successes;
        if k == 0.0 {
            return r * self.shares[0].ln;
        }
        self.ln_peak - ln_gamma_peak(r + k) - split_deviance([r, k], self.shares)
    }
}

/// The multinomial's log-mass, and so the binomial's: independent Poissons, given their sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MultinomialKernel {
    pub(crate) trials: u64,
    constant: f64,
}

impl MultinomialKernel {
    #[inline]
    pub(crate) fn new(trials: u64) -> Self {
        let constant = factorial_remainder(trials as f64);
        Self { trials, constant }
    }

    /// The log-mass of whole counts that sum to the trials, each with the share of its class.
    #[inline]
    pub(crate) fn ln_mass(&self, classes: impl Iterator<Item = (u64, Share)>) -> f64 {
        if self.trials < TABLED_COUNTS {
            self.ln_tabled_mass(classes)
        } else {
            self.constant - Sum::of(classes.map(|(k, share)| self.cost(k as f64, share)))
        }
    }

    /// The case of two classes, at any count of the first.
    #[inline]
    pub(crate) fn ln_binomial_mass(&self, k: u64, shares @ [p, q]: &[Share; 2]) -> f64 {
        match self.trials.checked_sub(k) {
            None => f64::NEG_INFINITY,
            Some(rest) if self.trials < TABLED_COUNTS => self.ln_tabled_mass([(k, *p), (rest, *q)]),
            Some(rest) => self.ln_real_binomial_mass([k as f64, rest as f64], shares),
        }
    }

    /// The case of two classes, for real counts.
    pub(crate) fn ln_real_binomial_mass(&self, [k, rest]: [f64; 2], [p, q]: &[Share; 2]) -> f64 {
        self.constant - (self.cost(k, *p) + self.cost(rest, *q))
    }

    #[inline(always)]
    fn ln_tabled_mass(&self, classes: impl IntoIterator<Item = (u64, Share)>) -> f64 {
        let (mut ln_orderings, mut ln_sequence) = (tabled_ln_factorial(self.trials), 0.0);
        for (k, share) in classes {
            ln_orderings -= tabled_ln_factorial(k);
            ln_sequence += if k > 0 {
                f64::from(k as u32) * share.ln
            } else {
                0.0
            };
        }
        ln_orderings + ln_sequence
    }

    /// The divergence between two multinomials of these trials.
    pub(crate) fn kl_divergence(&self, shares: &[Share], others: &[Share]) -> f64 {
        match self.trials {
            0 => 0.0,
            trials => trials as f64 * Share::kl_divergence(shares, others),
        }
    }

    /// What one class takes from the log-mass.
    #[inline(always)]
    pub(crate) fn cost(&self, k: f64, share: Share) -> f64 {
        let trials = self.trials as f64;
        factorial_remainder(k) + share.deviance(k, trials, trials * share.value - k)
    }

    /// The log-mass before the costs of the classes.
    pub(crate) fn constant(&self) -> f64 {
        self.constant
    }
}

/// The Dirichlet-multinomial's log-mass, and so the beta-binomial's: independent negative
/// binomials, given their sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PolyaKernel {
    /// The shares of the total concentration and of the trials in the sum of the two.
    pub(crate) shares: [Share; 2],
    /// The Occam factor of the totals, whose deviance is zero by the choice of shares.
    ln_total_factor: f64,
    trials_remainder: f64,
}

impl PolyaKernel {
    pub(crate) fn new(trials: f64, concentration: f64) -> Self {
        Self {
            shares: Share::split(concentration, trials),
            ln_total_factor: ln_gamma_peak(concentration) - ln_gamma_peak(concentration + trials),
            trials_remainder: factorial_remainder(trials),
        }
    }

    /// The log-mass of counts that sum to the trials, each with the concentration of its class.
    #[inline]
    pub(crate) fn ln_mass(&self, classes: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let cost = |(k, concentration)| self.cost(k, concentration);
        self.constant() - Sum::of(classes.into_iter().map(cost))
    }

    /// The log-evidence for such counts, less their greatest log-likelihood.
    pub(crate) fn ln_occam_factor(&self, classes: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let factor = |(k, concentration)| self.class(concentration).ln_occam_factor(k);
        Sum::of(classes.into_iter().map(factor)) - self.ln_total_factor
    }

    /// What one class takes from the log-mass.
    #[inline]
    pub(crate) fn cost(&self, k: f64, concentration: f64) -> f64 {
        -self.class(concentration).ln_mass(k)
    }

    #[inline]
    fn class(&self, concentration: f64) -> NegativeBinomialKernel {
        NegativeBinomialKernel::new(concentration, self.shares)
    }

    /// The log-mass before the costs of the classes.
    pub(crate) fn constant(&self) -> f64 {
        self.trials_remainder - self.ln_total_factor
    }
}

/// ln E ∏ wⱼ^γⱼ under a Dirichlet, where γⱼ is the finite `power(j)`. Refuses, under that `name`,
/// powers whose sum overflows.
///
/// By Bayes' rule it is the product at any point, times the ratio there of this Dirichlet to the one
/// of α + γ. At the mean of the latter, no large terms cancel.
pub(crate) fn ln_simplex_moment(
    name: &str,
    concentrations: &[f64],
    power: impl Fn(usize) -> f64,
) -> Result<f64> {
    let powers = (0..concentrations.len()).map(&power);
    let raised = powers
        .clone()
        .zip(concentrations)
        .map(|(power, a)| a + power);
    if concentrations.len() == 1 {
        return Ok(0.0);
    } else if raised.clone().any(|a| a <= 0.0) {
        return Ok(f64::INFINITY);
    }
    let total = Sum::of(concentrations.iter().copied());
    let name = format_args!("the sum of concentrations and {name}");
    let raised_total = check::finite(name, Sum::of(raised.clone()))?;
    let total_power = Sum::of(powers.clone());
    let term = |((&a, power), (raised, rest)): ((&f64, f64), (f64, f64))| {
        let share = Share::beside(raised, rest);
        let excess = power * (total / raised_total) - a * (total_power / raised_total);
        power * share.ln + (ln_gamma_peak(a) - ln_gamma_peak(raised))
            - share.deviance(a, total, excess)
    };
    let terms = concentrations
        .iter()
        .zip(powers)
        .zip(with_rest(raised))
        .map(term);
    Ok(Sum::of(terms) - (ln_gamma_peak(total) - ln_gamma_peak(raised_total)))
}
