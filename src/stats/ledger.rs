//! The account of weights that every running statistic keeps.

use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::kernel::{Points, Weights, with_slice};
use crate::linalg::{LEAST_REMAINDER, check_finite, check_remainder};

/// How much data a statistic holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ledger {
    pub weight: f64,
    /// How many points of positive weight are in.
    pub count: u64,
    /// The greatest that the weight has been, which sets the size of its rounding.
    pub peak: f64,
}

impl Ledger {
    /// One point, of a positive weight.
    #[inline]
    pub fn point(weight: f64) -> Self {
        Self {
            weight,
            count: 1,
            peak: weight,
        }
    }

    /// A batch of `count` points, whose weights add up to `weight`.
    pub fn batch(weight: f64, count: usize, weights: Weights<'_>) -> Self {
        let positive = |weights: &[f64]| weights.iter().filter(|&&w| w > 0.0).count();
        let count = weights.map_or(count, |weights| with_slice(weights, positive)) as u64;
        Self {
            weight,
            count,
            peak: weight,
        }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Result<Self> {
        let weight = check::finite("the total weight", self.weight + other.weight)?;
        Ok(Self {
            weight,
            count: self.count.saturating_add(other.count),
            peak: self.peak.max(other.peak).max(weight),
        })
    }

    /// What is left without one point of this `weight`, or `None` if nothing is. The point may
    /// stand for several if it `is_whole`: all the data lie at it.
    pub fn minus(self, weight: f64, is_whole: impl FnOnce() -> bool) -> Result<Option<Self>> {
        let (left, slack) = (self.weight - weight, LEAST_REMAINDER * self.peak);
        let requirement = format_args!("be at most the total weight, {}", Number(self.weight));
        check::require(left >= -slack, "weight", weight, requirement)?;
        if left <= slack && (self.count <= 1 || is_whole()) {
            return Ok(None);
        }
        check_remainder("the weight", left / self.peak)?;
        Ok(Some(Self {
            weight: left,
            count: self.count.saturating_sub(1),
            ..self
        }))
    }

    /// Every weight times a `factor` in [0, 1], or `None` if nothing is left.
    pub fn discounted(self, factor: f64) -> Result<Option<Self>> {
        let weight = check::probability("factor", factor)? * self.weight;
        Ok((weight > 0.0).then_some(Self {
            weight,
            peak: self.peak * factor,
            ..self
        }))
    }
}

/// Refuses weights that are not one for each of `count` points.
pub(crate) fn check_weight_count(weights: Weights<'_>, count: usize) -> Result<()> {
    check::length("weights", weights.map_or(count, |w| w.len()), count)
}

/// Why the sums over the named matrices of a batch are not finite.
#[cold]
pub(crate) fn blame_batch(matrices: &[(&str, Points<'_>)], weights: Weights<'_>) -> Error {
    let cause = || {
        weights.map_or(Ok(()), |w| {
            check::each("weights", w.iter(), check::non_negative)
        })?;
        matrices
            .iter()
            .try_for_each(|(name, points)| check_finite(name, points.matrix()))
    };
    cause().err().unwrap_or_else(|| {
        let sizes = matrices.iter().map(|(name, points)| (*name, points.matrix().amax()));
        let (name, size) = sizes.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let message = format_args!(
            "{name} reaches {size:e}, but it and the weights must be small enough for their sums of squares to be finite"
        );
        Error::new(ErrorKind::OutOfRange, message)
    })
}
