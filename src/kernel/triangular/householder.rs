//! Many outer products added to a triangular factor, eight at a time.
//!
//! One reflection (Householder 1958) does the work of eight rotations, with one square root and one
//! pass down a column. A vector that outweighs its pivot first changes places with the column
//! (Powell and Reid 1969), so that light vectors keep their digits beside heavy ones.

use super::reflect::position_of_largest;
use super::rotate::rank_one_update;
use super::triangle::divide;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};

/// The vectors that are taken together, and the axes in a [`Square`].
const SIDE: usize = 8;

/// Some axes of each of the vectors.
type Square = [[f64; SIDE]; SIDE];

/// [`rank_one_update`] for each of the vectors that lie end to end, in order. It may overwrite them.
#[inline]
pub fn rank_k_update(lower: &mut [f64], vectors: &mut [f64], dim: usize) {
    // Short rotations, or a few, are over before a reflection has paid for itself.
    if dim < 20 || vectors.len() < 4 * dim {
        vectors
            .chunks_exact_mut(dim)
            .for_each(|v| rank_one_update(lower, v));
    } else {
        reflect_all(lower, vectors, dim);
    }
}

fn reflect_all(lower: &mut [f64], vectors: &[f64], dim: usize) {
    with_scratch(dim.next_multiple_of(SIDE) * SIDE, |scratch| {
        let squares: &mut [Square] = bytemuck::cast_slice_mut(scratch);
        for group in vectors.chunks(SIDE * dim) {
            // The reflections leave zeros, which pad the last group.
            for (k, vector) in group.chunks_exact(dim).enumerate() {
                let (whole, rest) = vector.as_chunks();
                squares
                    .iter_mut()
                    .zip(whole)
                    .for_each(|(square, axes)| square[k] = *axes);
                if let Some(square) = squares.get_mut(whole.len()) {
                    square[k][..rest.len()].copy_from_slice(rest);
                }
            }
            dispatch!(simd => for (j, column) in lower.chunks_exact_mut(dim).enumerate() {
                let top = j / SIDE;
                reflect(simd, &mut column[top * SIDE..], &mut squares[top..], j % SIDE);
            });
        }
    });
}

/// Moves all that the vectors have on axis j into `column`. All are zero before that axis.
#[cfg_attr(optimised, inline(always))]
fn reflect<S: Level>(simd: S, column: &mut [f64], squares: &mut [Square], j: usize) {
    if (0..SIDE).any(
        #[inline(always)]
        |k| squares[0][k][j].abs() > column[j],
    ) {
        exchange(column, squares, j);
    }
    let (pivot, mut ratios) = (column[j], [0.0; SIDE]);
    for k in 0..SIDE {
        ratios[k] = std::mem::take(&mut squares[0][k][j]);
    }
    if ratios == [0.0; SIDE] {
        return;
    }
    // Over the pivot no entry exceeds 1, so nothing overflows.
    let mut sums = [1.0, 0.0];
    for k in 0..SIDE {
        ratios[k] = divide(ratios[k], pivot);
        sums[k % 2] += ratios[k] * ratios[k];
    }
    let length = (sums[0] + sums[1]).sqrt();
    if length.is_nan() {
        // It would spread to the zeros above the diagonal.
        column[j] = length;
        return;
    }
    let (shrink, spread) = (length.recip(), -(1.0 + length).recip());
    column[j] = 0.0;
    for (rows, square) in column.chunks_mut(SIDE).zip(squares) {
        for first in (0..SIDE).step_by(S::F64_LANES) {
            let Some(rows) = rows.get_mut(first..) else {
                break;
            };
            let old = Lanes::<S>::load_padded(simd, rows);
            // Two sums halve the chain of additions.
            let (mut x, mut sums) = ([old; SIDE], [old, Lanes::splat(simd, 0.0)]);
            for k in 0..SIDE {
                x[k] = Lanes::load(simd, &square[k][first..]);
                sums[k % 2] = x[k].mul_add(ratios[k], sums[k % 2]);
            }
            let sum = sums[0] + sums[1];
            let step = sum.mul_add(shrink * spread, old * spread);
            (sum * shrink).store(rows);
            for k in 0..SIDE {
                step.mul_add(ratios[k], x[k]).store(&mut square[k][first..]);
            }
        }
    }
    column[j] = pivot * length;
}

/// Swaps `column` with the vector that is greatest on axis j, turned so as to be positive there.
#[inline(never)]
fn exchange(column: &mut [f64], squares: &mut [Square], j: usize) {
    let (k, _) = position_of_largest(&squares[0].map(|vector| vector[j]));
    let sign = squares[0][k][j].signum();
    for (rows, square) in column.chunks_mut(SIDE).zip(squares) {
        for (entry, x) in rows.iter_mut().zip(&mut square[k]) {
            // Adding zero turns −0 into 0.
            (*entry, *x) = (sign * *x + 0.0, *entry);
        }
    }
}
