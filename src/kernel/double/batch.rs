//! The sums of a batch in two floats.
//!
//! A dot product's running sum starts at four times the most that it can reach. Then what an
//! addition took is an exact difference, and one more fused multiply-add gives what it left (Rump,
//! Ogita and Oishi 2008). That is four operations for a product, where a sum in two floats takes 15.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::sums::fingerprint;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{fold_parts, triangle_cost};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::weights::{Weights, copy_weights};
use crate::special::{Double, Float};

/// The most points whose products are summed at once.
const BLOCK: usize = 256;

/// The axes of a diagonal that are read at once, and the columns of products that stay in cache.
const BAND: usize = 48;

/// The sums of wzzᵀ over part of a batch, for z = (1, x − origin).
pub struct BatchSums<'a> {
    size: usize,
    is_full: bool,
    values: &'a [f64],
}

impl BatchSums<'_> {
    /// The sum for entries i ≥ j of z. A diagonal has only those with j = 0 and j = i.
    #[inline]
    pub fn product(&self, i: usize, j: usize) -> Double {
        let at = place(self.size, self.is_full, i, j);
        Double {
            high: self.values[at],
            low: self.values[at + 1],
        }
    }

    /// The sum of the fingerprints of the weights for i = 0, and otherwise of axis i − 1. Points
    /// of no weight do not count.
    pub fn fingerprint(&self, i: usize) -> [u64; 4] {
        cast_slice(&self.values[..4 * self.size])[i]
    }

    /// A bound on the error of a sum of squares over `count` points, as a share of that sum.
    pub fn rounding(count: usize) -> f64 {
        (BLOCK / 4 + count / BLOCK) as f64 * f64::EPSILON * f64::EPSILON
    }
}

#[inline(always)]
fn place(size: usize, is_full: bool, i: usize, j: usize) -> usize {
    4 * size + 2 * (i + size * if is_full { j } else { j.min(1) })
}

/// Hands `take` the sums of each part of a batch in order. A point is the axes of all the `sides`
/// in turn. The weights are valid, and the sums of squares finite.
pub fn sum_batch(
    sides: &[Points<'_>],
    weights: Weights<'_>,
    (origin, is_full): (&[f64], bool),
    take: &mut (dyn FnMut(BatchSums<'_>) + Send),
) {
    let (size, count) = (origin.len() + 1, sides[0].count());
    let batch = Batch {
        sides,
        weights,
        origin,
        is_full,
    };
    fold_parts(
        (count, (131_072 / size).max(8 * BLOCK)),
        4 * if is_full { triangle_cost(size) } else { size },
        place(size, is_full, size, size - 1),
        &|range, slot| batch.add_part(range, slot),
        &mut |values| {
            take(BatchSums {
                size,
                is_full,
                values,
            })
        },
    );
}

struct Batch<'a, 'p, 'w> {
    sides: &'a [Points<'p>],
    weights: Weights<'w>,
    origin: &'a [f64],
    is_full: bool,
}

impl Batch<'_, '_, '_> {
    fn add_part(&self, range: Range<usize>, slot: &mut [f64]) {
        let dim = self.origin.len();
        let band = if self.is_full { dim } else { dim.min(BAND) };
        // A block of a few dozen axes fits in the scratch that a fixed size has on the stack.
        let longest = if dim > 64 {
            BLOCK
        } else {
            (1536 / (band + 1) / MAX_WIDTH * MAX_WIDTH).clamp(64, BLOCK)
        };
        let length = range.len().min(longest).next_multiple_of(MAX_WIDTH);
        // The gap keeps the axes out of each other's cache sets.
        let stride = length + MAX_WIDTH / 2;
        with_scratch((band + 1) * (4 * stride + 1), |scratch| {
            let (planes, lengths) = scratch.split_at_mut((band + 1) * 4 * stride);
            for first in range.clone().step_by(length) {
                let points = first..range.end.min(first + length);
                for start in (0..dim).step_by(band) {
                    let axes = start..dim.min(start + band);
                    let mut block = Block {
                        plane: (band + 1) * stride,
                        planes: &mut *planes,
                        stride,
                        length: points.len().next_multiple_of(MAX_WIDTH),
                        lengths: &mut lengths[..=axes.len()],
                        start,
                    };
                    self.load(&mut block, axes, points.clone());
                    dispatch!(simd => self.add_block(simd, &mut block, slot));
                }
            }
        });
    }

    /// Copies in the weights, and the values of some axes.
    fn load(&self, block: &mut Block<'_>, axes: Range<usize>, points: Range<usize>) {
        copy_weights(
            self.weights,
            points.clone(),
            &mut block.planes[..block.length],
        );
        let (stride, mut before) = (block.stride, 0);
        for side in self.sides {
            let own = axes.start.clamp(before, before + side.dim())
                ..axes.end.clamp(before, before + side.dim());
            if !own.is_empty() {
                let rows = &mut block.planes[(1 + own.start - axes.start) * stride..];
                let part = side.part(own.start - before..own.end - before, points.clone());
                part.with_dense(&mut |part| dispatch!(simd => copy_axes(simd, part, rows, stride)));
            }
            before += side.dim();
        }
    }

    #[inline(always)]
    fn add_block<S: Level>(&self, simd: S, block: &mut Block<'_>, slot: &mut [f64]) {
        let size = self.origin.len() + 1;
        block.add_fingerprints(cast_slice_mut(&mut slot[..4 * size]));
        let has_low_parts = block.centre(simd, self.origin) || self.weights.is_some();
        let (block, rows) = (&*block, block.lengths.len());
        let mut sums = Slot {
            values: slot,
            size,
            is_full: self.is_full,
            start: block.start,
        };
        if has_low_parts {
            block.add_products::<S, true>(simd, rows, &mut sums);
        } else {
            block.add_products::<S, false>(simd, rows, &mut sums);
        }
    }
}

#[inline(always)]
fn copy_axes<S: Level>(simd: S, points: Points<'_>, rows: &mut [f64], stride: usize) {
    for first in (0..points.count()).step_by(Wide::<S>::WIDTH) {
        points.load(
            simd,
            first,
            #[inline(always)]
            |axis, x| x.store(&mut rows[axis * stride + first..]),
        );
    }
}

/// The sums of a part, as a block whose axes begin at `start` sees them.
struct Slot<'a> {
    values: &'a mut [f64],
    size: usize,
    is_full: bool,
    start: usize,
}

impl Slot<'_> {
    #[inline(always)]
    fn add(&mut self, i: usize, j: usize, term: Double) {
        if i == 0 && self.start > 0 {
            return;
        }
        let at = place(self.size, self.is_full, i + self.start, j);
        let sum = Double {
            high: self.values[at],
            low: self.values[at + 1],
        } + term;
        (self.values[at], self.values[at + 1]) = (sum.high, sum.low);
    }
}

/// Some points, axis by axis, after a row for the 1 of z.
struct Block<'a> {
    /// The high and low parts of z, and then of wz. The first starts as the weights and the values.
    planes: &'a mut [f64],
    plane: usize,
    stride: usize,
    /// The points, with some of no weight to fill the last tile.
    length: usize,
    /// √Σ wz² for each row.
    lengths: &'a mut [f64],
    start: usize,
}

impl Block<'_> {
    #[inline(always)]
    fn row(&self, plane: usize, row: usize) -> &[f64] {
        &self.planes[plane * self.plane + row * self.stride..][..self.length]
    }

    #[inline(always)]
    fn add_fingerprints(&self, totals: &mut [[u64; 4]]) {
        for row in usize::from(self.start > 0)..self.lengths.len() {
            let mut sums = totals[self.start + row];
            for (&x, &weight) in self.row(0, row).iter().zip(self.row(0, 0)) {
                let terms = fingerprint(if weight > 0.0 { x } else { 0.0 });
                for k in 0..4 {
                    sums[k] = sums[k].wrapping_add(terms[k]);
                }
            }
            totals[self.start + row] = sums;
        }
    }

    /// Turns the values into z and wz, and tells whether some z needs two floats.
    #[inline(always)]
    fn centre<S: Level>(&mut self, simd: S, origin: &[f64]) -> bool {
        let (zero, mut inexact) = (Lanes::<S>::splat(simd, 0.0), 0.0);
        for row in (0..self.lengths.len()).rev() {
            let (mut squares, mut lows) = (zero, zero);
            let centre = if row == 0 {
                0.0
            } else {
                origin[self.start + row - 1]
            };
            for first in (0..self.length).step_by(S::F64_LANES) {
                let (at, high) = (
                    row * self.stride + first,
                    Lanes::load(simd, &self.planes[first..]),
                );
                let x = if row == 0 {
                    zero + 1.0
                } else {
                    Lanes::load(simd, &self.planes[at..])
                };
                // A lane of no weight, which may hold anything, is cleared.
                let keep = simd.greater_than_f64s(high.raw[0], zero.raw[0]);
                let x = Lanes::new(
                    simd,
                    [simd.select_f64s(keep, x.raw[0], simd.splat_f64s(centre))],
                );
                let z = Double::sum(x, zero - centre);
                let weighted = z.times(Double { high, low: zero });
                (squares, lows) = (weighted.high.mul_add(z.high, squares), lows + z.low.abs());
                z.high.store(&mut self.planes[at..]);
                z.low.store(&mut self.planes[at + self.plane..]);
                weighted.high.store(&mut self.planes[at + 2 * self.plane..]);
                weighted.low.store(&mut self.planes[at + 3 * self.plane..]);
            }
            self.lengths[row] = squares.sum().sqrt();
            inexact += lows.sum();
        }
        inexact != 0.0
    }

    #[inline(always)]
    fn add_products<S: Level, const LOW: bool>(&self, simd: S, rows: usize, sums: &mut Slot<'_>) {
        if !sums.is_full {
            for i in 0..rows {
                let [[sum, square]] = self.dots::<S, LOW, 1, 2>(simd, [i], [0, i]);
                sums.add(i, 0, sum);
                if i > 0 {
                    sums.add(i, i, square);
                }
            }
            return;
        }
        for strip in (0..rows).step_by(BAND) {
            for i in (strip..rows).step_by(2) {
                for j in (strip..(strip + BAND).min(i + 2).min(rows)).step_by(4) {
                    if j + 2 >= (i + 2).min(rows) {
                        self.add_tile::<S, LOW, 2>(simd, (i, j), sums);
                    } else {
                        self.add_tile::<S, LOW, 4>(simd, (i, j), sums);
                    }
                }
            }
        }
    }

    /// The products of two rows from i on, with so many from j on.
    #[inline(always)]
    fn add_tile<S: Level, const LOW: bool, const N: usize>(
        &self,
        simd: S,
        (i, j): (usize, usize),
        sums: &mut Slot<'_>,
    ) {
        let (last, mut columns) = (self.lengths.len() - 1, [0; N]);
        for k in 0..N {
            columns[k] = last.min(j + k);
        }
        let dots = self.dots::<S, LOW, 2, N>(simd, [i, last.min(i + 1)], columns);
        for m in 0..2 {
            for n in 0..N {
                if j + n <= i + m && i + m <= last {
                    sums.add(i + m, j + n, dots[m][n]);
                }
            }
        }
    }

    #[inline(always)]
    fn registers<S: Level>(&self, plane: usize, row: usize) -> &[S::f64s] {
        cast_slice(self.row(plane, row))
    }

    /// Σ wzᵢzⱼ for each i of `rows` and j of `columns`. Without `LOW` parts, wz is z.
    #[inline(always)]
    fn dots<S: Level, const LOW: bool, const M: usize, const N: usize>(
        &self,
        simd: S,
        rows: [usize; M],
        columns: [usize; N],
    ) -> [[Double; N]; M] {
        let (mut a, mut b) = ([[&[][..]; 2]; M], [[&[][..]; 2]; N]);
        let mut starts = [[0.0; N]; M];
        let mut sums = [[Double::splat(simd, Double::ZERO); N]; M];
        for m in 0..M {
            a[m] = [
                self.registers::<S>(if LOW { 2 } else { 0 }, rows[m]),
                self.registers::<S>(3, rows[m]),
            ];
            for n in 0..N {
                b[n] = [
                    self.registers::<S>(0, columns[n]),
                    self.registers::<S>(1, columns[n]),
                ];
                starts[m][n] = 4.0 * self.lengths[rows[m]] * self.lengths[columns[n]];
                sums[m][n].high = Lanes::splat(simd, starts[m][n]);
            }
        }
        for k in 0..a[0][0].len() {
            for n in 0..N {
                for m in 0..M {
                    let (x, y) = (
                        Lanes::new(simd, [a[m][0][k]]),
                        Lanes::new(simd, [b[n][0][k]]),
                    );
                    let high = x.fused(y, sums[m][n].high);
                    let mut left = x.fused(y, sums[m][n].high - high);
                    if LOW {
                        left = x.mul_add(Lanes::new(simd, [b[n][1][k]]), left);
                        left = y.mul_add(Lanes::new(simd, [a[m][1][k]]), left);
                    }
                    sums[m][n] = Double {
                        high,
                        low: sums[m][n].low + left,
                    };
                }
            }
        }
        let mut dots = [[Double::ZERO; N]; M];
        for m in 0..M {
            for n in 0..N {
                // The lanes' gains are multiples of one small ulp, so their sum is exact.
                dots[m][n] = Double {
                    high: (sums[m][n].high - starts[m][n]).sum(),
                    low: sums[m][n].low.sum(),
                };
            }
        }
        dots
    }
}
