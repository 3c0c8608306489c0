//! The array that a step rotates, and the ways into it and out of it.

use super::strips::strip;
use super::{UNROLLED, by_registers, each, unrolled};
use crate::kernel::Tall;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level, dispatch};

/// A factor whose columns have weights, and a mean.
///
/// The first `pivots` columns are a triangle in the first `pivots` rows, and the others are the
/// *spare* ones. A step leaves rounding where the rotations make zeros: above the diagonal of the
/// triangle, and in the first rows of the spare columns.
pub struct Array<'a> {
    pub(super) pivots: usize,
    /// The first row of each carried block. Rows of zeros make it the start of a register.
    pub tops: [usize; 2],
    /// The length of a column, which whole registers fill.
    pub(super) stride: usize,
    pub(super) entries: &'a mut [f64],
    /// The variance of each column's source.
    pub weights: &'a mut [f64],
    /// Each row's mean.
    pub mean: &'a mut [f64],
    /// For each pivot row, the standard deviation that it would have if nothing cancelled. Only
    /// Givens rotations leave it so: the root-free ones keep the variance here, if they need it.
    pub scales: &'a mut [f64],
    /// How many of the state's columns are here. The step leaves the later ones as they are.
    pub reach: usize,
    /// Whether Givens rotations were used. If not, all the entries are of a plain size, and every
    /// reading has a pivot.
    pub is_tracked: bool,
    /// Whether a reading is so precise that the step must carry its noise. If it does not, it has
    /// rotated nothing.
    pub is_precise: bool,
}

impl<'a> Array<'a> {
    /// An empty array with a column for each of the `weights`, given the tops of its blocks and where
    /// they end.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn new(
        zeros: &'a mut [f64],
        weights: &'a mut [f64],
        pivots: usize,
        tops: [usize; 3],
        reach: usize,
    ) -> Self {
        let [first, second, stride] = tops;
        let (entries, rest) = zeros.split_at_mut(weights.len() * stride);
        let (mean, rest) = rest.split_at_mut(stride);
        let scales = &mut rest[..stride];
        Self {
            pivots,
            tops: [first, second],
            stride,
            entries,
            weights,
            mean,
            scales,
            reach,
            is_tracked: false,
            is_precise: false,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.entries[j * self.stride..][..self.stride]
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.entries[j * self.stride..][..self.stride]
    }

    /// Whether there are rows below the pivots.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn carries(&self) -> bool {
        self.tops[0] < self.stride
    }

    /// Whether row i has variance left, given the rows above it.
    #[cfg_attr(optimised, inline(always))]
    pub fn has_pivot(&self, i: usize) -> bool {
        self.weights[i] != 0.0
    }

    /// Conditions the mean on the pivot rows being `y`. Each of those is left with its innovation,
    /// negated and over its diagonal entry, or if it has no pivot with its negated innovation.
    #[cfg_attr(optimised, inline(always))]
    pub fn condition_mean<const TINY: bool>(&mut self, y: &[f64]) {
        let (mean, is_unrolled) = (
            &mut self.mean[..self.pivots],
            TINY && self.pivots <= UNROLLED,
        );
        each!(is_unrolled, i in 0..mean.len() => {
            let mut left = mean[i] - y[i];
            // A column with no pivot is 0.
            for j in 0..i {
                left -= mean[j] * self.entries[j * self.stride + i];
            }
            let is_divided = self.is_tracked && self.weights[i] != 0.0;
            mean[i] = if is_divided { left / self.entries[i * (self.stride + 1)] } else { left };
        });
        if TINY {
            each!(is_unrolled, i in 0..self.pivots => {
                let (source, column) = (self.mean[i], &self.entries[i * self.stride..][..self.stride]);
                for row in self.tops[0]..self.stride {
                    self.mean[row] -= source * column[row];
                }
            });
        } else {
            dispatch!(simd => self.shift_carried(simd));
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn shift_carried<S: Level>(&mut self, simd: S) {
        let (sources, carried) = self.mean.split_at_mut(self.tops[0]);
        let (entries, apart) = (registers::<S>(self.entries), self.stride / S::F64_LANES);
        for (register, mean) in registers_mut::<S>(carried).iter_mut().enumerate() {
            let (mut sum, at) = (
                Lanes::new(simd, [*mean]),
                self.tops[0] / S::F64_LANES + register,
            );
            for (i, source) in sources[..self.pivots].iter().enumerate() {
                sum = Lanes::new(simd, [entries[at + i * apart]]).mul_add(-source, sum);
            }
            [*mean] = sum.raw;
        }
    }

    /// Copies the lower triangle of a block, given its first row and column, to a lower-triangular
    /// `block` of so many `rows`.
    #[cfg_attr(optimised, inline(always))]
    pub fn copy_lower<const TINY: bool>(
        &self,
        (row, column): (usize, usize),
        (rows, columns): (usize, usize),
        block: &mut [f64],
    ) {
        if TINY {
            let is_unrolled = columns <= UNROLLED;
            each!(is_unrolled, j in 0..columns => {
                let (to, from) = (&mut block[j * rows..][..rows], &self.column(column + j)[row..][..rows]);
                for i in if is_unrolled { j } else { 0 }..rows {
                    to[i] = if i < j { 0.0 } else { from[i] };
                }
            });
        } else {
            self.copy_out::<true>(column * self.stride + row, (rows, columns), block);
        }
    }

    /// Copies out a block of this `shape`, given its first row and column.
    pub fn copy_block(
        &self,
        (row, column): (usize, usize),
        shape: (usize, usize),
        block: &mut [f64],
    ) {
        self.copy_out::<false>(column * self.stride + row, shape, block);
    }

    fn copy_out<const IS_LOWER: bool>(
        &self,
        start: usize,
        shape: (usize, usize),
        block: &mut [f64],
    ) {
        let (from, stride) = (self.entries.get(start..).unwrap_or_default(), self.stride);
        dispatch!(simd => copy_out::<_, IS_LOWER>(simd, (from, stride), shape, block));
    }

    /// Writes a `block` over zeros, given its first row and column and whether it is lower triangular.
    #[inline(never)]
    pub(super) fn copy_in<S: Level>(
        &mut self,
        simd: S,
        (row, column): (usize, usize),
        block: Tall<'_>,
        is_lower: bool,
    ) {
        let (stride, to) = (self.stride, &mut self.entries[column * self.stride..]);
        at_level!(simd => {
            let (to, height) = (registers_mut::<S>(to), stride / S::F64_LANES);
            let (mut top, end) = (0, block.rows.div_ceil(S::F64_LANES));
            while top < end {
                let (first, size) = (top * S::F64_LANES, (end - top).min(4));
                let reach = if is_lower { first + size * S::F64_LANES } else { usize::MAX };
                by_registers!(size, [1 2 3 4], N => {
                    let mut rows = RowsOf::<S, N>::new(simd, block, first);
                    for j in 0..block.columns.min(reach) {
                        *strip::<S, N>(to, j * height + row / S::F64_LANES + top) = rows.next().raw;
                    }
                });
                top += size;
            }
        });
    }
}

/// A column's last register may spill zeros into the top of the next, so the top is written last. They
/// may also spill beyond the last column.
#[cfg_attr(optimised, inline(always))]
fn copy_out<S: Level, const IS_LOWER: bool>(
    simd: S,
    (from, stride): (&[f64], usize),
    (rows, columns): (usize, usize),
    to: &mut [f64],
) {
    let (from, height) = (registers::<S>(from), stride / S::F64_LANES);
    for register in (0..rows.div_ceil(S::F64_LANES)).rev() {
        let first = register * S::F64_LANES;
        let (mask, mut at) = (
            Lanes::<S>::mask_before(simd, rows - first),
            (register, first),
        );
        let whole = if IS_LOWER {
            columns.min(first + 1)
        } else {
            columns
        };
        for _ in 0..whole {
            mask.and(Lanes::new(simd, [from[at.0]]))
                .store(&mut to[at.1..]);
            at = (at.0 + height, at.1 + rows);
        }
        for j in whole..columns.min(first + S::F64_LANES) {
            let mask = mask.and(Lanes::mask_from(simd, j - first));
            mask.and(Lanes::new(simd, [from[at.0]]))
                .store(&mut to[at.1..]);
            at = (at.0 + height, at.1 + rows);
        }
    }
}

#[cfg_attr(optimised, inline(always))]
pub(super) fn registers<S: Level>(values: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

#[cfg_attr(optimised, inline(always))]
pub(super) fn registers_mut<S: Level>(values: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

/// The rows of a matrix that `N` registers hold, a column at a time.
pub(super) struct RowsOf<'a, S: Level, const N: usize> {
    rest: &'a [f64],
    apart: usize,
    /// The lanes that are rows of the matrix. A load runs on into the next column.
    mask: Lanes<S, N>,
}

impl<'a, S: Level, const N: usize> RowsOf<'a, S, N> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new(simd: S, matrix: Tall<'a>, first: usize) -> Self {
        Self {
            rest: matrix.entries.get(first..).unwrap_or_default(),
            apart: matrix.rows,
            mask: Lanes::mask_before(simd, matrix.rows - first),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn next(&mut self) -> Lanes<S, N> {
        let (simd, rest) = (self.mask.simd, self.rest);
        if rest.len() >= self.apart.max(N * S::F64_LANES) {
            self.rest = &rest[self.apart..];
            return Lanes::load(simd, rest).and(self.mask);
        }
        self.rest = rest.get(self.apart..).unwrap_or_default();
        Lanes::load_padded(simd, rest).and(self.mask)
    }
}
