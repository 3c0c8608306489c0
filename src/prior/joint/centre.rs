//! The location and the strength of a joint prior, as sums move them.

use crate::kernel::{divide, weighted_mean};
use crate::special::Double;
use crate::stats::Sums;

/// The location m and the strength κ before any data.
#[derive(Clone, Copy)]
pub(crate) struct Centre<'a> {
    pub location: &'a [f64],
    pub strength: f64,
}

impl Centre<'_> {
    /// The strength that the `sums` do not already hold.
    #[inline(always)]
    pub(super) fn strength_beside(self, sums: Sums<'_>) -> f64 {
        if sums.is_folded() { 0.0 } else { self.strength }
    }

    /// The strength after the `sums`.
    #[inline(always)]
    pub(super) fn strength_after(self, sums: Sums<'_>) -> f64 {
        sums.header.weight.rounded_plus(self.strength)
    }

    /// Writes x − m for the location m after the `sums`, and returns the [`coupling`] of a `weight`
    /// at x. It measures from the origin of the sums, which spares it the rounding of m.
    #[inline(always)]
    pub(super) fn write_offset(self, sums: Sums<'_>, x: &[f64], weight: f64, v: &mut [f64]) -> f64 {
        let (axes, total, dim) = (sums.axes(), self.strength_after(sums), v.len());
        let (x, origin, own, first) = (
            &x[..dim],
            &axes.origin[..dim],
            &axes.sums.high[..dim],
            &self.location[..dim],
        );
        let share = self.strength_beside(sums) / total;
        for i in 0..dim {
            v[i] = (x[i] - origin[i]) - (share * (first[i] - origin[i]) + own[i] / total);
        }
        plain_coupling(total, weight)
    }

    /// The location after the `sums` on each axis, in two floats.
    #[inline(always)]
    pub(super) fn locations<'a>(self, sums: Sums<'a>) -> impl Fn(usize) -> Double {
        let (axes, total) = (sums.axes(), sums.header.weight + self.strength.into());
        let (share, dim) = (sums.header.total() / total, self.location.len());
        let (origin, own) = (&axes.origin[..dim], axes.sums.truncated(dim));
        #[inline(always)]
        move |axis| {
            let gap = Double::sum(origin[axis], -self.location[axis]);
            share.times(gap) + own.get(axis).over(total) + self.location[axis].into()
        }
    }

    /// The location after data of this `weight` and `mean`, for a prior of this `strength`.
    #[inline(always)]
    pub(super) fn pooled(self, axis: usize, strength: f64, weight: f64, mean: f64) -> f64 {
        weighted_mean((strength, self.location[axis]), (weight, mean))
    }
}

/// |κn/(κ + n)|: the multiple of (x − m)(x − m)ᵀ that a rate gains from a weight n at x.
#[inline(always)]
pub(super) fn coupling(strength: Double, weight: Double) -> Double {
    let (small, large) = if strength.high < weight.high.abs() {
        (strength, weight)
    } else {
        (weight, strength)
    };
    (small * (large / (strength + weight))).abs()
}

/// [`coupling`], in plain floats.
#[inline(always)]
pub(super) fn plain_coupling(strength: f64, weight: f64) -> f64 {
    strength.min(weight.abs()) * (strength.max(weight.abs()) / (strength + weight))
}

/// Writes the location after the `sums`, less a row and its weight if one is `leaving` them.
#[inline(always)]
pub(super) fn write_location(
    sums: Sums<'_>,
    first: Centre<'_>,
    leaving: Option<(&[f64], f64)>,
    location: &mut [f64],
) {
    let (axes, dim, strength) = (sums.axes(), location.len(), first.strength_beside(sums));
    let (origin, own) = (&axes.origin[..dim], &axes.sums.high[..dim]);
    let weight = match leaving {
        Some((_, weight)) => sums.header.total().rounded_plus(-weight),
        None => sums.header.rounded_total(),
    };
    let first = Centre {
        location: &first.location[..dim],
        ..first
    };
    for axis in 0..dim {
        let sum = leaving.map_or(own[axis], |(x, weight)| {
            own[axis] - weight * (x[..dim][axis] - origin[axis])
        });
        location[axis] = first.pooled(axis, strength, weight, origin[axis] + divide(sum, weight));
    }
}
