//! The diagonal of a scatter, from a block that [`scatter`](super::scatter) has centred.

use super::lanes::{Row, Wide};
use super::level::Level;

/// The most axes in a block, so that its size does not grow with the dimension.
pub const BAND: usize = 16;

/// Adds each axis's sum of squares to its entry of `sums`. An axis is `length` rows, and starts
/// `stride` after the last.
#[inline(always)]
pub fn add_squares<S: Level>(
    simd: S,
    axes: &[Row<S>],
    stride: usize,
    length: usize,
    sums: &mut [f64],
) {
    for (axis, sum) in axes.chunks_exact(stride).zip(sums) {
        let mut squares = Wide::splat(simd, 0.0);
        for &x in &axis[..length] {
            let x = Wide::new(simd, x);
            squares = x.mul_add(x, squares);
        }
        *sum += squares.sum();
    }
}
