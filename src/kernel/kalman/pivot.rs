//! Rotations without square roots (Gentleman 1973), in the order of Bierman's update (1977).
//!
//! The divisions of one row do not wait for each other, and a column that is 0 there costs nothing.

use super::array::Array;
use super::step::Rank;
use crate::kernel::simd::level::Level;

/// Weights between this and its reciprocal multiply without scaling.
pub(super) const LEAST_WEIGHT: f64 = 1e-100;

/// A pivot below this share of its row's variance, had nothing cancelled, may hold rounding that
/// matters.
pub(super) const SUSPECT: f64 = 1e-10;

/// A noise below this share of that variance cancels more than the promise allows from the state's
/// factor, which must then be [refined](super::refine).
pub const PRECISE: f64 = 1e-7;

/// The running variance of one row, as the columns join its pivot.
///
/// The row's covariances b start as a multiple of the pivot's own column. A column x joins with a
/// *share* g and a *regression* k: b becomes b + gx, while x becomes x − kb. At the end b over the
/// variance is the pivot's column.
pub(super) struct Pivot {
    pub variance: f64,
    /// The reciprocal of the variance, or 0.
    pub precision: f64,
    /// The least weight or variance so far.
    least: f64,
    pub is_empty: bool,
}

impl Pivot {
    /// The pivot that no column has joined.
    pub const EMPTY: Self = Self {
        variance: 0.0,
        precision: 0.0,
        least: 1.0,
        is_empty: true,
    };

    /// The pivot that has used up a first column, and that column's share.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(entry: f64, weight: f64) -> (Self, f64) {
        let share = weight * entry;
        let variance = share * entry;
        (
            Self {
                variance,
                precision: 1.0 / variance,
                least: variance,
                is_empty: false,
            },
            share,
        )
    }

    /// Takes in a further column, and lowers its weight. Returns its share and its regression.
    #[cfg_attr(optimised, inline(always))]
    pub fn join<S: Level>(&mut self, entry: f64, weight: &mut f64) -> (f64, f64) {
        let (share, regression) = (*weight * entry, entry * self.precision);
        let before = *weight * self.variance;
        self.variance = mul_add::<S>(share, entry, self.variance);
        self.precision = 1.0 / self.variance;
        *weight = before * self.precision;
        self.least = if self.least < *weight {
            self.least
        } else {
            *weight
        };
        (share, regression)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn is_in_range(&self) -> bool {
        (self.least >= LEAST_WEIGHT) & (self.variance <= LEAST_WEIGHT.recip())
    }
}

/// ab + c, fused at the levels that have the instruction.
#[cfg_attr(optimised, inline(always))]
pub(super) fn mul_add<S: Level>(a: f64, b: f64, c: f64) -> f64 {
    if S::F64_LANES > 1 {
        a.mul_add(b, c)
    } else {
        a * b + c
    }
}

impl Array<'_> {
    /// Whether, before the rotations, each reading's noise exceeds this `share` of its variance.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn is_noisy(&self, share: f64) -> bool {
        let mut is_noisy = true;
        for i in 0..self.pivots {
            is_noisy &= self.entries[i * (self.stride + 1)].powi(2) > share * self.scales[i];
        }
        is_noisy
    }

    /// Whether the `rank` does not matter, or no pivot is so small that it may be rounding.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn has_plain_pivots(&self, rank: Rank) -> bool {
        let mut are_plain = true;
        for i in 0..self.pivots {
            are_plain &= self.weights[i] > SUSPECT * self.scales[i];
        }
        are_plain | (rank == Rank::Ignored)
    }
}
