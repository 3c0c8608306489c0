//! The sums of a batch in two floats.
//!
//! A dot product's running sum starts at four times the most that it can reach. Then what an
//! addition took is an exact difference, and one more fused multiply-add gives what it left (Rump,
//! Ogita and Oishi 2008). That is four operations for a product, where a sum in two floats takes 15.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::short::{FEW, add_short};
use super::sums::fingerprint;
use crate::kernel::scratch::{align_stack, with_scratch};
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
        (16 + 8 * count.isqrt() + count / BLOCK) as f64 * f64::EPSILON * f64::EPSILON
    }
}

#[cfg_attr(optimised, inline(always))]
fn place(size: usize, is_full: bool, i: usize, j: usize) -> usize {
    4 * size + 2 * (i + size * if is_full { j } else { j.min(1) })
}

/// Hands `take` the sums of each part of a batch in order. The weights are valid, and the sums of
/// squares finite. `lengths` has √Σ wz² for each entry of z, to a few digits.
pub fn sum_batch(
    points: Points<'_>,
    weights: Weights<'_>,
    (origin, lengths, is_full): (&[f64], &[f64], bool),
    take: &mut (dyn FnMut(BatchSums<'_>) + Send),
) {
    let (size, count) = (origin.len() + 1, points.count());
    let batch = Batch {
        points,
        weights,
        origin,
        lengths,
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

pub(super) struct Batch<'a, 'p, 'w> {
    pub points: Points<'p>,
    pub weights: Weights<'w>,
    pub origin: &'a [f64],
    pub lengths: &'a [f64],
    pub is_full: bool,
}

/// A running sum of products, which starts at four times the most that it can reach.
#[derive(Clone, Copy)]
pub(super) struct Biased<S: Level>(Double<Lanes<S>>);

impl<S: Level> Biased<S> {
    /// `most` bounds the sum of the products' sizes.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(simd: S, most: f64) -> Self {
        Self(Double::splat(simd, (4.0 * most).into()))
    }

    /// Adds xy to the high part, and returns what that has left.
    #[cfg_attr(optimised, inline(always))]
    fn take(&mut self, x: Lanes<S>, y: Lanes<S>) -> Lanes<S> {
        let old = self.0.high;
        self.0.high = x.fused(y, old);
        x.fused(y, old - self.0.high)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn add(&mut self, x: Lanes<S>, y: Lanes<S>) {
        self.0.low = self.take(x, y) + self.0.low;
    }

    /// [`add`](Self::add), for factors in two floats.
    #[cfg_attr(optimised, inline(always))]
    pub fn add_product(&mut self, x: Double<Lanes<S>>, y: Double<Lanes<S>>) {
        let left = x.high.mul_add(y.low, self.take(x.high, y.high));
        self.0.low = y.high.mul_add(x.low, left) + self.0.low;
    }

    /// The lanes' gains are multiples of one small ulp, so their sum is exact.
    #[cfg_attr(optimised, inline(always))]
    pub fn total(self, most: f64) -> Double {
        Double {
            high: (self.0.high - 4.0 * most).sum(),
            low: self.0.low.sum(),
        }
    }
}

impl Batch<'_, '_, '_> {
    fn add_part(&self, range: Range<usize>, slot: &mut [f64]) {
        let dim = self.origin.len();
        if dim <= FEW {
            return add_short(self, range, slot);
        }
        let band = if self.is_full { dim } else { dim.min(BAND) };
        // While it can, a block stays within the first cache, and the scratch that needs no heap.
        let longest = match band {
            ..=96 => (2048 / (band + 1)).clamp(64, BLOCK),
            _ => BLOCK,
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
                    lengths[0] = self.lengths[0];
                    lengths[1..=axes.len()].copy_from_slice(&self.lengths[1..][axes.clone()]);
                    let mut block = Block {
                        plane: (band + 1) * stride,
                        planes: &mut *planes,
                        stride,
                        length: points.len().next_multiple_of(MAX_WIDTH),
                        lengths: &lengths[..=axes.len()],
                        start,
                        weighted: if self.weights.is_some() { 2 } else { 0 },
                    };
                    copy_weights(
                        self.weights,
                        points.clone(),
                        &mut block.planes[..block.length],
                    );
                    copy_axes(
                        self.points.part(axes, points.clone()),
                        &mut block.planes[stride..],
                        stride,
                    );
                    dispatch!(simd => self.add_block(simd, &mut block, points.len(), slot));
                }
            }
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_block<S: Level>(&self, simd: S, block: &mut Block<'_>, count: usize, slot: &mut [f64]) {
        align_stack();
        let size = self.origin.len() + 1;
        let (origin, totals) = (
            &self.origin[block.start..],
            cast_slice_mut(&mut slot[..4 * size]),
        );
        let has_low_parts = if self.weights.is_some() {
            block.add_fingerprints::<true>(totals, count);
            block.centre::<S, true>(simd, origin, count);
            true
        } else {
            block.add_fingerprints::<false>(totals, count);
            block.centre::<S, false>(simd, origin, count)
        };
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

/// Copies each axis of some `points` to the front of a row. The rows lie `stride` apart.
pub fn copy_axes(points: Points<'_>, rows: &mut [f64], stride: usize) {
    let count = points.count();
    points.in_dense_blocks(&mut |start, block| {
        dispatch!(simd => for first in (0..block.count()).step_by(width(simd)) {
            let (from, to) = (start + first, count.min(start + first + width(simd)));
            block.load(simd, first, #[inline(always)] |axis, x| x.store(&mut rows[axis * stride..][from..to]));
        });
    });
}

#[cfg_attr(optimised, inline(always))]
fn width<S: Level>(_: S) -> usize {
    Wide::<S>::WIDTH
}

/// The sums of a part, as a block whose axes begin at `start` sees them.
pub(super) struct Slot<'a> {
    pub values: &'a mut [f64],
    pub size: usize,
    pub is_full: bool,
    pub start: usize,
}

impl Slot<'_> {
    #[cfg_attr(optimised, inline(always))]
    pub fn add(&mut self, i: usize, j: usize, term: Double) {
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
    lengths: &'a [f64],
    start: usize,
    /// The first plane of wz, which without weights is that of z.
    weighted: usize,
}

impl Block<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn row(&self, plane: usize, row: usize) -> &[f64] {
        &self.planes[plane * self.plane + row * self.stride..][..self.length]
    }

    /// Adds those of the first `count` points, but for any of no weight.
    #[cfg_attr(optimised, inline(always))]
    fn add_fingerprints<const WEIGHTED: bool>(&self, totals: &mut [[u64; 4]], count: usize) {
        for row in usize::from(self.start > 0)..self.lengths.len() {
            // Weights of one are all alike.
            let (length, times) = if WEIGHTED || row > 0 {
                (count, 1)
            } else {
                (1, count as u64)
            };
            let mut sums = [0_u64; 4];
            for (&x, &weight) in self.row(0, row)[..length].iter().zip(self.row(0, 0)) {
                let terms = fingerprint(if WEIGHTED && weight == 0.0 { 0.0 } else { x });
                sums = [
                    sums[0].wrapping_add(terms[0]),
                    sums[1].wrapping_add(terms[1]),
                    sums[2].wrapping_add(terms[2]),
                    sums[3].wrapping_add(terms[3]),
                ];
            }
            for (total, sum) in totals[self.start + row].iter_mut().zip(sums) {
                *total = total.wrapping_add(sum.wrapping_mul(times));
            }
        }
    }

    /// Turns the values of `count` points into z and wz, and tells whether some z needs two floats.
    #[cfg_attr(optimised, inline(always))]
    fn centre<S: Level, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        origin: &[f64],
        count: usize,
    ) -> bool {
        let (zero, mut lows) = (Lanes::<S>::splat(simd, 0.0), Lanes::<S>::splat(simd, 0.0));
        let (plane, stride, length) = (self.plane, self.stride, self.length);
        let (z, wz) = self.planes.split_at_mut(2 * plane);
        let (mut z, wz) = (
            Double::halves_mut(z),
            Double::halves_mut(&mut wz[..2 * plane]),
        );
        if WEIGHTED {
            wz.high[..length].copy_from_slice(&z.high[..length]);
            z.high[..length].fill(1.0);
        }
        let (weights, rest) = wz.high.split_at_mut(stride);
        for (row, &centre) in origin[..self.lengths.len() - 1].iter().enumerate() {
            let start = (row + 1) * stride;
            let own = z.part(start..start + length);
            own.high[count..].fill(centre);
            let offsets = cast_slice_mut(own.high)
                .iter_mut()
                .zip(cast_slice_mut::<_, S::f64s>(own.low));
            let weighted = (cast_slice_mut::<_, S::f64s>(&mut rest[start - stride..][..length])
                .iter_mut())
            .zip(cast_slice_mut::<_, S::f64s>(&mut wz.low[start..][..length]));
            for (((high, low), weighted), &weight) in
                offsets.zip(weighted).zip(cast_slice(&weights[..length]))
            {
                let z = Double::sum(Lanes::new(simd, [*high]), zero - centre);
                (*high, *low) = (z.high.raw[0], z.low.raw[0]);
                if WEIGHTED {
                    let wz = z.scaled(Lanes::new(simd, [weight]));
                    (*weighted.0, *weighted.1) = (wz.high.raw[0], wz.low.raw[0]);
                }
                lows = lows.max(z.low.abs());
            }
        }
        lows.sum() != 0.0
    }

    #[cfg_attr(optimised, inline(always))]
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
        // A sum takes two registers, so sixteen hold only a square of four.
        let columns = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for strip in (0..rows).step_by(BAND) {
            for i in (strip..rows).step_by(2) {
                for j in (strip..(strip + BAND).min(i + 2).min(rows)).step_by(columns) {
                    match (i + 1 == rows, columns == 2 || j + 2 >= (i + 2).min(rows)) {
                        (true, true) => self.add_tile::<S, LOW, 1, 2>(simd, (i, j), sums),
                        (true, false) => self.add_tile::<S, LOW, 1, 4>(simd, (i, j), sums),
                        (false, true) => self.add_tile::<S, LOW, 2, 2>(simd, (i, j), sums),
                        (false, false) => self.add_tile::<S, LOW, 2, 4>(simd, (i, j), sums),
                    }
                }
            }
        }
    }

    /// The products of M rows from i on, with N from j on.
    #[cfg_attr(optimised, inline(always))]
    fn add_tile<S: Level, const LOW: bool, const M: usize, const N: usize>(
        &self,
        simd: S,
        (i, j): (usize, usize),
        sums: &mut Slot<'_>,
    ) {
        let (last, mut columns) = (self.lengths.len() - 1, [0; N]);
        for k in 0..N {
            columns[k] = last.min(j + k);
        }
        let dots = self.dots::<S, LOW, M, N>(
            simd,
            std::array::from_fn(
                #[inline(always)]
                |m| i + m,
            ),
            columns,
        );
        for m in 0..M {
            for n in 0..N {
                if j + n <= i + m {
                    sums.add(i + m, j + n, dots[m][n]);
                }
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn registers<S: Level>(&self, plane: usize, row: usize) -> &[S::f64s] {
        cast_slice(self.row(plane, row))
    }

    /// Σ wzᵢzⱼ for each i of `rows` and j of `columns`. Only with `LOW` are the low parts read.
    #[cfg_attr(optimised, inline(always))]
    fn dots<S: Level, const LOW: bool, const M: usize, const N: usize>(
        &self,
        simd: S,
        rows: [usize; M],
        columns: [usize; N],
    ) -> [[Double; N]; M] {
        let (mut a, mut b) = ([[&[][..]; 2]; M], [[&[][..]; 2]; N]);
        let (mut most, mut sums) = ([[0.0; N]; M], [[Biased::new(simd, 0.0); N]; M]);
        for m in 0..M {
            a[m] = [
                self.registers::<S>(self.weighted, rows[m]),
                self.registers::<S>(self.weighted + 1, rows[m]),
            ];
            for n in 0..N {
                b[n] = [
                    self.registers::<S>(0, columns[n]),
                    self.registers::<S>(1, columns[n]),
                ];
                most[m][n] = self.lengths[rows[m]] * self.lengths[columns[n]];
                sums[m][n] = Biased::new(simd, most[m][n]);
            }
        }
        // Checks against one length leave the loop.
        let length = self.length / S::F64_LANES;
        for k in 0..length {
            for n in 0..N {
                for m in 0..M {
                    let x = Lanes::new(simd, [a[m][0][..length][k]]);
                    let y = Lanes::new(simd, [b[n][0][..length][k]]);
                    if LOW {
                        let x = Double {
                            high: x,
                            low: Lanes::new(simd, [a[m][1][..length][k]]),
                        };
                        let y = Double {
                            high: y,
                            low: Lanes::new(simd, [b[n][1][..length][k]]),
                        };
                        sums[m][n].add_product(x, y);
                    } else {
                        sums[m][n].add(x, y);
                    }
                }
            }
        }
        let mut dots = [[Double::ZERO; N]; M];
        for m in 0..M {
            for n in 0..N {
                dots[m][n] = sums[m][n].total(most[m][n]);
            }
        }
        dots
    }
}
