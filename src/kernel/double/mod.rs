//! Sums and factors in two floats.

mod batch;
mod block;
mod cholesky;
mod factor;
mod point;
mod short;
mod sums;

pub use batch::{BatchSums, copy_axes, sum_batch};
pub use cholesky::factor_sum;
pub use factor::{
    add_product_in_two_floats, rotate_in, rotate_out, rotate_pair, substitute, substitute_back,
};
pub use point::{add_outer, add_point};
pub use sums::{AXIS_ROWS, Axes, cross_index, fingerprint};

use super::scratch::with_scratch;
use super::simd::lanes::Lanes;
use super::simd::level::{Level, dispatch};
use crate::special::{Double, Doubles, DoublesMut, Float};

/// Runs `body` on `length` zeros.
#[inline]
pub fn with_doubles<T>(length: usize, body: impl FnOnce(DoublesMut<'_>) -> T) -> T {
    with_scratch(2 * length, |scratch| body(Double::halves_mut(scratch)))
}

/// Runs an `#[inline(always)]` closure with the processor's fused multiply-add, which is otherwise
/// a call for each product.
#[cfg_attr(optimised, inline(always))]
pub fn with_fused<T>(body: impl FnOnce() -> T) -> T {
    dispatch!(_simd => body())
}

impl<S: Level> std::ops::Neg for Lanes<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self::new(self.simd, [self.simd.neg_f64s(self.raw[0])])
    }
}

impl<S: Level> Float for Lanes<S> {
    #[cfg_attr(optimised, inline(always))]
    fn fused(self, factor: Self, term: Self) -> Self {
        Self::new(
            self.simd,
            [self
                .simd
                .mul_add_f64s(self.raw[0], factor.raw[0], term.raw[0])],
        )
    }
}

impl<S: Level> Double<Lanes<S>> {
    #[cfg_attr(optimised, inline(always))]
    fn splat(simd: S, value: Double) -> Self {
        Self {
            high: Lanes::splat(simd, value.high),
            low: Lanes::splat(simd, value.low),
        }
    }

    /// The entries from `first` on, and zeros past their end.
    #[cfg_attr(optimised, inline(always))]
    fn load(simd: S, values: Doubles<'_>, first: usize) -> Self {
        Self {
            high: Lanes::load_padded(simd, &values.high[first..]),
            low: Lanes::load_padded(simd, &values.low[first..values.high.len()]),
        }
    }

    /// [`load`](Self::load), where the entries fill a register.
    #[cfg_attr(optimised, inline(always))]
    fn load_whole(simd: S, values: Doubles<'_>, first: usize) -> Self {
        Self {
            high: Lanes::load(simd, &values.high[first..]),
            low: Lanes::load(simd, &values.low[first..]),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_whole(self, out: &mut DoublesMut<'_>, first: usize) {
        self.store(&mut out.part(first..first + S::F64_LANES), 0);
    }

    #[cfg_attr(optimised, inline(always))]
    fn store(self, out: &mut DoublesMut<'_>, first: usize) {
        self.high.store(&mut out.high[first..]);
        self.low.store(&mut out.low[first..out.high.len()]);
    }
}
