//! Rotations without square roots (Gentleman 1973), in the order of Bierman's update (1977).
//!
//! The divisions of one row do not wait for each other, and a column that is 0 there costs nothing.

use super::array::Array;
use super::step::Rank;
use super::unrolled;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;

/// Weights between this and its reciprocal multiply without scaling.
const LEAST_WEIGHT: f64 = 1e-100;

/// A pivot below this share of its row's variance, had nothing cancelled, may hold rounding that
/// matters.
pub(super) const SUSPECT: f64 = 1e-10;

/// The numbers of the spare columns that are rotated together, so that they stay in the first cache.
const GROUP: usize = 3072;

/// The most registers of a column that one pass holds.
const STRIP: usize = 8;

/// The running variance of one row, as the columns join its pivot.
struct Pivot {
    variance: f64,
    /// −1 over the variance, or 0.
    slope: f64,
    is_in_range: bool,
}

impl Pivot {
    /// Also returns the factor with which the pivot's own column starts the row's covariances.
    #[inline(always)]
    fn new(entry: f64, weight: f64) -> (Self, f64) {
        let (variance, is_empty) = (weight * entry * entry, entry == 0.0);
        let pivot = Self {
            variance,
            slope: if is_empty { 0.0 } else { -1.0 / variance },
            is_in_range: is_empty || variance >= LEAST_WEIGHT,
        };
        (pivot, weight * entry)
    }

    /// Takes in a column x, and lowers its weight. With b the row's covariances so far, and the
    /// result (g, k), b becomes b + gx while x becomes x + kb.
    #[inline(always)]
    fn join(&mut self, entry: f64, weight: &mut f64) -> Option<(f64, f64)> {
        let share = *weight * entry;
        if share == 0.0 {
            return None;
        }
        let (before, regression) = (self.variance, entry * self.slope);
        self.variance += share * entry;
        self.slope = -1.0 / self.variance;
        *weight = -(*weight * before) * self.slope;
        if !(LEAST_WEIGHT..).contains(weight) {
            // The first column to join an empty pivot is used up.
            self.is_in_range &= before == 0.0 && self.variance >= LEAST_WEIGHT;
            *weight = 0.0;
        }
        Some((share, regression))
    }
}

impl Array<'_> {
    /// Rotates the spare columns into the triangle, whose diagonal becomes 1. It tells whether the
    /// weights stayed in range.
    #[inline(always)]
    pub(super) fn rotate_root_free<S: Level>(&mut self, simd: S) -> bool {
        let (mut end, mut is_in_range) = (self.weights.len(), true);
        let group = if end * self.stride <= GROUP {
            end
        } else {
            (GROUP / self.stride).max(16)
        };
        loop {
            // From the last column back, the work keeps the zeros of a lower triangle.
            let start = end.saturating_sub(group).max(self.pivots);
            for i in 0..self.pivots {
                let pivot = self.rotate_row(simd, i, start, end);
                is_in_range &= self.set_pivot(i, pivot);
            }
            if start == self.pivots {
                return is_in_range;
            }
            end = start;
        }
    }

    /// [`rotate_root_free`](Self::rotate_root_free) in plain floats, compiled for its size.
    #[inline(always)]
    pub(super) fn rotate_tiny(&mut self) -> bool {
        let mut is_in_range = true;
        unrolled!(i in 0..self.pivots => is_in_range &= self.rotate_tiny_row(i));
        is_in_range
    }

    #[inline(always)]
    fn rotate_tiny_row(&mut self, i: usize) -> bool {
        let (own, count) = (i * self.stride, self.weights.len());
        let (mut pivot, share) = Pivot::new(self.entries[own + i], self.weights[i]);
        for row in i + 1..self.stride {
            self.entries[own + row] *= share;
        }
        unrolled!(k in 0..count - self.pivots => self.join_tiny(&mut pivot, i, count - 1 - k));
        let left = (count - self.pivots).saturating_sub(super::TINY_STEP);
        unrolled!(k in 0..left => self.join_tiny(&mut pivot, i, self.pivots + left - 1 - k));
        for row in i + 1..self.stride {
            self.entries[own + row] *= -pivot.slope;
        }
        self.set_pivot(i, pivot)
    }

    #[inline(always)]
    fn join_tiny(&mut self, pivot: &mut Pivot, i: usize, j: usize) {
        let (entries, own, other) = (&mut *self.entries, i * self.stride, j * self.stride);
        if let Some((share, regression)) = pivot.join(entries[other + i], &mut self.weights[j]) {
            for row in i + 1..self.stride {
                let (x, sum) = (entries[other + row], entries[own + row]);
                (entries[other + row], entries[own + row]) =
                    (x + regression * sum, sum + share * x);
            }
        }
    }

    #[inline(always)]
    fn set_pivot(&mut self, i: usize, pivot: Pivot) -> bool {
        self.weights[i] = pivot.variance;
        self.entries[i * (self.stride + 1)] = f64::from(pivot.variance != 0.0);
        pivot.is_in_range
    }

    /// Whether no pivot is too great, or if the `rank` matters so small that it may be rounding.
    #[inline(always)]
    pub(super) fn has_plain_pivots(&self, rank: Rank) -> bool {
        let mut are_plain = true;
        for i in 0..self.pivots {
            are_plain &= self.weights[i] <= LEAST_WEIGHT.recip();
            are_plain &= (rank == Rank::Ignored) | (self.weights[i] > SUSPECT * self.scales[i]);
        }
        are_plain
    }

    /// Clears row i of the columns from `start` to `end`.
    #[inline(always)]
    fn rotate_row<S: Level>(&mut self, simd: S, i: usize, start: usize, end: usize) -> Pivot {
        let first = (i + 1) / S::F64_LANES;
        let mut last = self.rows.div_ceil(S::F64_LANES);
        // The top strip may hold row i, so it goes last, and it alone changes the weights.
        while last > first + STRIP {
            last -= STRIP;
            self.rotate_strip::<S, STRIP, false>(simd, i, last, start, end);
        }
        macro_rules! by_registers {
            ($($count:literal)*) => {
                match last - first {
                    $($count => self.rotate_strip::<S, $count, true>(simd, i, first, start, end),)*
                    _ => self.rotate_strip::<S, STRIP, true>(simd, i, first, start, end),
                }
            };
        }
        by_registers!(0 1 2 3 4 5 6 7)
    }

    /// The part of [`rotate_row`](Self::rotate_row) in `N` registers, from the `first` on.
    #[inline(always)]
    fn rotate_strip<S: Level, const N: usize, const IS_TOP: bool>(
        &mut self,
        simd: S,
        i: usize,
        first: usize,
        start: usize,
        end: usize,
    ) -> Pivot {
        let (stride, top, height) = (self.stride, first * S::F64_LANES, N * S::F64_LANES);
        let (triangle, spare) = self.entries.split_at_mut(start * stride);
        let own = &mut triangle[i * stride..][..stride];
        let (mut pivot, share) = Pivot::new(own[i], self.weights[i]);
        let own = &mut own[top..][..height];
        let mut sum = Lanes::<S, N>::load(simd, own) * share;
        let mut spare = &mut spare[..(end - start) * stride];
        for weight in self.weights[start..end].iter_mut().rev() {
            let (earlier, column) = spare.split_at_mut(spare.len() - stride);
            let mut lowered = *weight;
            spare = earlier;
            if let Some((share, regression)) = pivot.join(column[i], &mut lowered) {
                let column = &mut column[top..][..height];
                let x = Lanes::<S, N>::load(simd, column);
                sum.mul_add(regression, x).store(column);
                sum = x.mul_add(share, sum);
                if IS_TOP {
                    *weight = lowered;
                }
            }
        }
        (sum * -pivot.slope).store(own);
        pivot
    }
}
