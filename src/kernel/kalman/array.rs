//! The array that a step rotates, and the product that fills it.

use super::{each, unrolled};
use crate::kernel::Tall;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};

/// A factor whose columns have weights, and a mean.
///
/// The first `pivots` columns are a triangle in the first `pivots` rows, and the others are the
/// *spare* ones. A step leaves rounding where the rotations make zeros: above the diagonal of the
/// triangle, and in the first rows of the spare columns.
pub struct Array<'a> {
    pub(super) pivots: usize,
    pub rows: usize,
    /// The distance between columns, which whole registers fill.
    pub(super) stride: usize,
    pub(super) entries: &'a mut [f64],
    /// The variance of each column's source.
    pub weights: &'a mut [f64],
    /// Each row's mean.
    pub mean: &'a mut [f64],
    /// For each pivot row, the standard deviation that it would have if nothing cancelled. While
    /// the root-free rotations run, it is the variance.
    pub scales: &'a mut [f64],
    /// Whether Givens rotations were used. If not, all the entries are of a plain size.
    pub is_tracked: bool,
}

impl Array<'_> {
    #[inline(always)]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.entries[j * self.stride..][..self.rows]
    }

    #[inline(always)]
    pub(super) fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.entries[j * self.stride..][..self.rows]
    }

    /// Whether row i has variance left, given the rows above it.
    #[inline(always)]
    pub fn has_pivot(&self, i: usize) -> bool {
        self.weights[i] != 0.0
    }

    /// Conditions the mean on the pivot rows being `y`. Each of those is left with its innovation,
    /// negated and over its diagonal entry, or if it has no pivot with its negated innovation.
    #[inline(always)]
    pub fn condition_mean<const TINY: bool>(&mut self, y: &[f64]) {
        for i in 0..self.pivots {
            self.mean[i] -= y[i];
        }
        each!(TINY, i in 0..self.pivots => if !self.is_tracked || self.has_pivot(i) {
            let column = &self.entries[i * self.stride..][..self.rows];
            if self.is_tracked {
                self.mean[i] /= column[i];
            }
            let (source, mean) = (self.mean[i], &mut self.mean[..self.rows]);
            for row in i + 1..self.rows {
                mean[row] -= source * column[row];
            }
        });
    }

    /// Copies the lower triangle of a square block of this `size`, given its `first` row and column,
    /// over that of a `square` matrix.
    #[inline(always)]
    pub fn copy_lower<const TINY: bool>(&self, first: usize, size: usize, square: &mut [f64]) {
        each!(TINY, j in 0..size => {
            square[j * size..][j..size].copy_from_slice(&self.column(first + j)[first..][j..size]);
        });
    }

    /// Copies out a square block of this `size`, given its first row and column.
    pub fn copy_square(&self, (row, column): (usize, usize), size: usize, square: &mut [f64]) {
        for j in 0..size {
            square[j * size..][..size].copy_from_slice(&self.column(column + j)[row..][..size]);
        }
    }
}

/// Writes ML to `out`, for a square lower-triangular L.
pub fn multiply(map: Tall<'_>, lower: &[f64], out: &mut [f64]) {
    dispatch!(simd => product::<_, false>(simd, map, (lower, true), out, map.rows));
}

/// [`multiply`], for any square matrix.
pub fn multiply_dense(map: Tall<'_>, square: &[f64], out: &mut [f64]) {
    dispatch!(simd => product::<_, false>(simd, map, (square, false), out, map.rows));
}

/// Writes MF, or with `SIZES` the product of the entries' sizes, to columns that are `stride`
/// apart. F is square, and comes with whether it is lower triangular.
/// Zeros fill the rest of the last register, as far as the next column.
#[inline(always)]
pub(super) fn product<S: Level, const SIZES: bool>(
    simd: S,
    map: Tall<'_>,
    factor: (&[f64], bool),
    out: &mut [f64],
    stride: usize,
) {
    let mut first = 0;
    while first + S::F64_LANES < map.rows {
        strip::<S, 2, SIZES>(simd, map, first, factor, out, stride);
        first += 2 * S::F64_LANES;
    }
    if first < map.rows {
        strip::<S, 1, SIZES>(simd, map, first, factor, out, stride);
    }
}

/// The rows of [`product`] that `N` registers hold, from the `first` on.
#[inline(always)]
fn strip<S: Level, const N: usize, const SIZES: bool>(
    simd: S,
    map: Tall<'_>,
    first: usize,
    (factor, is_lower): (&[f64], bool),
    out: &mut [f64],
    stride: usize,
) {
    let dim = map.columns;
    for start in (0..dim).step_by(4) {
        // A short last group repeats its last column.
        let mut columns = [&[][..]; 4];
        for j in 0..4 {
            columns[j] = &factor[(start + j).min(dim - 1) * dim..][..dim];
        }
        let mut sums = [Lanes::<S, N>::splat(simd, 0.0); 4];
        for k in if is_lower { start } else { 0 }..dim {
            let x = Lanes::<S, N>::load_padded(simd, &map.column(k)[first..]);
            for j in 0..4 {
                sums[j] = if SIZES {
                    x.abs().mul_add(columns[j][k].abs(), sums[j])
                } else {
                    x.mul_add(columns[j][k], sums[j])
                };
            }
        }
        for j in 0..4 {
            if start + j < dim {
                sums[j].store(&mut out[(start + j) * stride..][first..stride]);
            }
        }
    }
}
