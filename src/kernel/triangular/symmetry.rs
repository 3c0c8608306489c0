//! The symmetric part of a square matrix, and whether it differs from the matrix by more than rounding.

use crate::kernel::simd::lanes::{Row, Wide};
use crate::kernel::simd::level::Level;
use crate::kernel::tiles::points::{Orientation, Points};

/// The greatest |aᵢⱼ − aⱼᵢ| / √(aᵢᵢ aⱼⱼ) that counts as rounding. It admits seven printed digits.
const ASYMMETRY: f64 = 1e-6;

/// Whether two mirrored entries are finite and agree, given the diagonal entries of their row and column.
#[cfg_attr(optimised, inline(always))]
pub fn is_symmetric(a: f64, b: f64, diagonal: (f64, f64)) -> bool {
    let gap = (a - b).abs();
    gap == 0.0
        || gap < f64::INFINITY
            && gap <= ASYMMETRY * diagonal.0.abs().sqrt() * diagonal.1.abs().sqrt()
}

/// Copies the symmetric part of the first `size` rows and columns into the lower triangle of `block`,
/// and tells whether they pass [`is_symmetric`].
#[cfg_attr(optimised, inline(always))]
pub fn read_block<const N: usize>(
    matrix: &[f64],
    dim: usize,
    size: usize,
    block: &mut [[f64; N]; N],
) -> bool {
    let mut symmetric = true;
    for j in 0..size {
        block[j][j] = matrix[j * (dim + 1)];
        for i in j + 1..size {
            let (a, b) = (matrix[i + j * dim], matrix[j + i * dim]);
            block[j][i] = a;
            if a - b != 0.0 {
                let mean = reconcile(a, b, (matrix[i * (dim + 1)], matrix[j * (dim + 1)]));
                (block[j][i], symmetric) = (mean, symmetric && !mean.is_nan());
            }
        }
    }
    symmetric
}

/// The mean of two mirrored entries that differ, or NaN if they differ by more than rounding.
#[inline(never)]
fn reconcile(a: f64, b: f64, diagonal: (f64, f64)) -> f64 {
    if is_symmetric(a, b, diagonal) {
        a + 0.5 * (b - a)
    } else {
        f64::NAN
    }
}

/// The number for a diagonal entry whose product with another's is the gap that their row and
/// column may have.
#[cfg_attr(optimised, inline(always))]
pub fn slack(diagonal: f64) -> f64 {
    diagonal.abs().sqrt() * ASYMMETRY.sqrt()
}

/// Loads the start of some rows, averaged with their mirror image, and tells whether they agree.
/// `slacks` holds the [`slack`] of each diagonal entry.
#[cfg_attr(optimised, inline(always))]
pub fn load_symmetric<S: Level>(
    simd: S,
    matrix: &[f64],
    slacks: &[f64],
    first: usize,
    tile: &mut [Row<S>],
) -> bool {
    let (length, dim) = (tile.len(), slacks.len());
    let own_slacks = Wide::load(simd, &slacks[first..]);
    let columns = Points::from_slice(matrix, dim, Orientation::Columns);
    columns
        .part(0..length, 0..dim)
        .load_tile(simd, first, tile, false);
    let (mut excess, mut poison) = (Wide::splat(simd, 0.0), Wide::splat(simd, 0.0));
    for ((row, column), &slack) in tile.iter_mut().zip(matrix.chunks_exact(dim)).zip(slacks) {
        let x = Wide::load(simd, &column[first..]);
        let gap = Wide::new(simd, *row) - x;
        excess = excess.max(gap.abs() - own_slacks * slack);
        poison = gap.mul_add(0.0, poison);
        *row = gap.mul_add(0.5, x).raw;
    }
    (excess + poison).sum() == 0.0
}
