//! The columns of an array as strips of registers, and the lists of those that are rotated.

use bytemuck::cast_slice_mut;

use super::array::registers_mut;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;

/// A spare column that has a weight. Scratch memory holds floats, so this is its weight, and the bits
/// of its index in its group and of its first register there.
pub(super) type Spare = [f64; 2];

/// A [`Spare`] that joins a pivot: its share, its bits and its regression. Each row's record starts
/// with the share of the pivot's own column, the number that join, and the pivot's precision.
///
/// Side by side, a share and a regression would be computed as a pair, and so wait for a division.
pub(super) type Rotation = [f64; 3];

#[cfg_attr(optimised, inline(always))]
pub(super) fn index_of(bits: f64) -> usize {
    (bits.to_bits() >> 32) as usize
}

#[cfg_attr(optimised, inline(always))]
pub(super) fn start_of(bits: f64) -> usize {
    bits.to_bits() as u32 as usize
}

/// The columns before `start` and the rest, from the register `top` on. They have this `height`.
#[cfg_attr(optimised, inline(always))]
pub(super) fn split<S: Level>(
    values: &mut [f64],
    height: usize,
    start: usize,
    top: usize,
) -> (&mut [S::f64s], &mut [S::f64s]) {
    let values = registers_mut::<S>(values)
        .get_mut(top..)
        .unwrap_or_default();
    values.split_at_mut(values.len().min(start * height))
}

#[cfg_attr(optimised, inline(always))]
pub(super) fn lane_of<S: Level>(registers: &mut [S::f64s], index: usize, lane: usize) -> &mut f64 {
    &mut cast_slice_mut(std::slice::from_mut(&mut registers[index]))[lane]
}

/// The `N` registers from the `first` on.
#[cfg_attr(optimised, inline(always))]
pub(super) fn strip<S: Level, const N: usize>(
    registers: &mut [S::f64s],
    first: usize,
) -> &mut [S::f64s; N] {
    (&mut registers[first..first + N])
        .try_into()
        .expect("the length is N")
}

/// Replaces x by x + `pull`·b, and returns b + `share`·x.
#[cfg_attr(optimised, inline(always))]
pub(super) fn rotated<S: Level, const N: usize>(
    mut b: Lanes<S, N>,
    x: &mut [S::f64s; N],
    share: f64,
    pull: f64,
) -> Lanes<S, N> {
    for n in 0..N {
        let (old, sum) = (Lanes::new(b.simd, [x[n]]), Lanes::new(b.simd, [b.raw[n]]));
        ([x[n]], [b.raw[n]]) = (sum.mul_add(pull, old).raw, old.mul_add(share, sum).raw);
    }
    b
}
