//! The numbers that a kernel can load into lanes of `f64`.

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::lanes::{Lanes, MAX_WIDTH};
use super::level::Level;
use crate::arguments::Element;

/// `f64`, or `f32` that is widened as it is loaded.
pub trait Number: Element + Pod {
    /// As [`Lanes::load`].
    fn load<S: Level, const N: usize>(simd: S, values: &[Self]) -> Lanes<S, N>;

    /// As [`Lanes::load_padded`].
    fn load_padded<S: Level, const N: usize>(simd: S, values: &[Self]) -> Lanes<S, N>;

    /// The four registers that `fill` writes, as one run of numbers.
    fn assemble<S: Level>(simd: S, fill: impl FnOnce(&mut [Self])) -> [S::f64s; 4];
}

impl Number for f64 {
    #[cfg_attr(optimised, inline(always))]
    fn load<S: Level, const N: usize>(simd: S, values: &[f64]) -> Lanes<S, N> {
        Lanes::load(simd, values)
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_padded<S: Level, const N: usize>(simd: S, values: &[f64]) -> Lanes<S, N> {
        Lanes::load_padded(simd, values)
    }

    #[cfg_attr(optimised, inline(always))]
    fn assemble<S: Level>(_: S, fill: impl FnOnce(&mut [f64])) -> [S::f64s; 4] {
        let mut registers = [S::f64s::zeroed(); 4];
        fill(cast_slice_mut(&mut registers));
        registers
    }
}

impl Number for f32 {
    #[cfg_attr(optimised, inline(always))]
    fn load<S: Level, const N: usize>(simd: S, values: &[f32]) -> Lanes<S, N> {
        let (values, mut lanes) = (&values[..N * S::F64_LANES], Lanes::splat(simd, 0.0));
        for n in 0..N {
            lanes.raw[n] = simd.widen(&values[n * S::F64_LANES..]);
        }
        lanes
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_padded<S: Level, const N: usize>(simd: S, values: &[f32]) -> Lanes<S, N> {
        #[cold]
        fn padded(values: &[f32]) -> [f32; MAX_WIDTH] {
            std::array::from_fn(|i| values.get(i).copied().unwrap_or(0.0))
        }
        if values.len() >= N * S::F64_LANES {
            return Self::load(simd, values);
        }
        Self::load(simd, &padded(values))
    }

    #[cfg_attr(optimised, inline(always))]
    fn assemble<S: Level>(simd: S, fill: impl FnOnce(&mut [f32])) -> [S::f64s; 4] {
        let mut singles = [0.0; 2 * MAX_WIDTH];
        fill(&mut singles);
        Self::load(simd, &singles).raw
    }
}
