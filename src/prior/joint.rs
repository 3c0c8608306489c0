//! The updates of a joint prior of a Gaussian's mean and spread, whatever the spread's structure.

use super::spread::Spread;
use crate::check;
use crate::error::{Number, Result};
use crate::kernel::{weighted_mean, with_scratch, with_slice};
use crate::linalg::{AsVector, check_remainder};
use crate::special::ln_1p_quotient;
use crate::stats::scatter::Summary;

/// A location m, a strength κ and a [`Spread`].
pub trait Joint: Clone {
    type Spread: Spread;

    fn parts(&self) -> (&[f64], f64, &Self::Spread);

    fn parts_mut(&mut self) -> (&mut [f64], &mut f64, &mut Self::Spread);

    /// The posterior after a batch, and the batch's log-evidence.
    fn updated(&self, stats: Summary<'_>) -> Result<(Self, f64)> {
        let ((location, strength, _), weight) = (self.parts(), stats.ledger.weight);
        check::dimension("stats", stats.mean.len(), location.len())?;
        let mut posterior = self.clone();
        if weight == 0.0 {
            return Ok((posterior, 0.0));
        }
        let of_spread =
            posterior.take(weight, stats.mean, |spread, v| spread.add_batch(stats, v))?;
        let of_mean = 0.5 * location.len() as f64 * ln_1p_quotient(weight, strength);
        Ok((posterior, of_spread - of_mean))
    }

    /// Takes in one point, or for a negative weight takes it out.
    #[inline]
    fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        let (location, strength, spread) = self.parts();
        if weight < 0.0 {
            let requirement = format_args!("be below the strength, {}", Number(strength));
            check::require(-weight <= strength, "weight", -weight, requirement)?;
            check_remainder(
                "the strength",
                (strength + weight) / (strength + spread.released()),
            )?;
        }
        let x = x.as_entries();
        check::length("x", x.len(), location.len())?;
        with_slice(x, |x| {
            check::each("x", x, check::finite)?;
            match weight {
                0.0 => Ok(()),
                _ => self.take(weight, x, |spread, v| spread.step(weight, v)),
            }
        })
    }

    /// Hands `change` the v whose outer product the rate gains from a `weight` at x, or for a
    /// negative weight loses. If that succeeds, the location and the strength follow.
    #[inline]
    fn take<T>(
        &mut self,
        weight: f64,
        x: &[f64],
        change: impl FnOnce(&mut Self::Spread, &mut [f64]) -> Result<T>,
    ) -> Result<T> {
        let (location, strength, spread) = self.parts_mut();
        let total = check::finite("strength with the weight", *strength + weight)?;
        let (small, large) = (weight.abs().min(*strength), weight.abs().max(*strength));
        let factor = (small * (large / total)).sqrt();
        let result = with_scratch(location.len(), |v| {
            for ((v, x), m) in v.iter_mut().zip(x).zip(&*location) {
                *v = factor * (x - m);
            }
            change(spread, v)
        })?;
        for (m, &x) in location.iter_mut().zip(x) {
            *m = weighted_mean((*strength, *m), (weight, x));
        }
        *strength = total;
        Ok(result)
    }

    /// κ/(κ + 1): the share of the precision that the next observation has about m.
    #[inline]
    fn share(&self) -> f64 {
        let (_, strength, _) = self.parts();
        strength / (strength + 1.0)
    }

    /// The log-density of the next observation.
    #[inline]
    #[track_caller]
    fn ln_next(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let ((location, _, spread), x) = (self.parts(), x.as_entries());
        check::assert_point_length(x.len(), location.len());
        with_slice(x, |x| spread.ln_predictive(self.share(), location, x))
    }
}
