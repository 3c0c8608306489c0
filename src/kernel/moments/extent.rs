//! The sum and the extremes of a list of numbers.

use crate::kernel::simd::lanes::Wide;
use crate::kernel::simd::level::{Level, dispatch};

/// The sum of some numbers, the least and the greatest. A NaN shows in the sum alone.
#[derive(Clone, Copy)]
pub struct Extent {
    pub sum: f64,
    pub least: f64,
    pub greatest: f64,
}

impl Extent {
    /// With each term of the sum multiplied by `share`.
    #[inline]
    pub fn of(values: &[f64], share: f64) -> Self {
        let empty = Self {
            sum: 0.0,
            least: f64::INFINITY,
            greatest: f64::NEG_INFINITY,
        };
        if values.len() < 16 {
            return empty.and(values, share);
        }
        dispatch!(simd => empty.and_lanes(simd, values, share))
    }

    #[cfg_attr(optimised, inline(always))]
    fn and(mut self, values: &[f64], share: f64) -> Self {
        for &x in values {
            self.sum += share * x;
            self.least = if x < self.least { x } else { self.least };
            self.greatest = if x > self.greatest { x } else { self.greatest };
        }
        self
    }

    #[cfg_attr(optimised, inline(always))]
    fn and_lanes<S: Level>(self, simd: S, values: &[f64], share: f64) -> Self {
        let tiles = values.chunks_exact(Wide::<S>::WIDTH);
        let mut sum = Wide::splat(simd, self.sum);
        let mut least = Wide::splat(simd, self.least);
        let mut greatest = Wide::splat(simd, self.greatest);
        for tile in tiles.clone() {
            let x = Wide::load(simd, tile);
            (sum, least, greatest) = (x.mul_add(share, sum), x.min(least), x.max(greatest));
        }
        let whole = Self {
            sum: sum.sum(),
            least: simd.reduce_min_f64s(simd.lesser(least.raw[0], least.raw[1])),
            greatest: simd.reduce_max_f64s(simd.greater(greatest.raw[0], greatest.raw[1])),
        };
        whole.and(tiles.remainder(), share)
    }
}
