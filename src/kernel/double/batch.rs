//! The sums of a batch in two floats.
//!
//! A dot product's running sum starts at four times the most that it can reach. Then what an
//! addition took is an exact difference, and one more fused multiply-add gives what it left (Rump,
//! Ogita and Oishi 2008). That is four operations for a product, where a sum in two floats takes 15.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::block::Block;
use super::short::{FEW, add_short};
use crate::kernel::moments::centred::WIDE;
use crate::kernel::scratch::{align_stack, with_scratch};
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{fold_parts, in_pool, share_chunks, triangle_cost, workers};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::weights::{Weights, copy_weights};
use crate::special::{Double, Float};

/// The most points whose products are summed at once.
const BLOCK: usize = 256;

/// The axes of a diagonal that are read at once, and the columns of products that stay in cache.
pub(super) const BAND: usize = 48;

/// The columns of products that a thread takes at once. No tile, four wide, may straddle two strips.
const STRIP: usize = 16;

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
        let at = 4 * self.size + place(self.size, self.is_full, i, j);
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

/// Where a product lies among those that follow the fingerprints.
#[cfg_attr(optimised, inline(always))]
fn place(size: usize, is_full: bool, i: usize, j: usize) -> usize {
    2 * (i + size * if is_full { j } else { j.min(1) })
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
    let cost = 4 * if is_full { triangle_cost(size) } else { size };
    let (part, threads) = match is_full && origin.len() >= WIDE {
        true => (count.max(1), workers(count.min(BLOCK) * cost)),
        false => ((131_072 / size).max(8 * BLOCK), 1),
    };
    let batch = Batch {
        points,
        weights,
        origin,
        lengths,
        is_full,
        is_shared: threads > 1,
    };
    fold_parts(
        (count, part),
        cost,
        4 * size + place(size, is_full, size, size - 1),
        &|range, slot| in_pool(threads, || batch.add_part(range, slot)),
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
    /// Whether threads share the columns of the products.
    is_shared: bool,
}

/// A running sum of products, which starts at four times the most that it can reach.
#[derive(Clone, Copy)]
pub(super) struct Biased<S: Level>(Double<Lanes<S>>);

impl<S: Level> Biased<S> {
    /// `most` bounds the sum of the products' sizes.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(simd: S, most: f64) -> Self {
        Self::of_lanes(Lanes::splat(simd, most))
    }

    /// With a bound for each lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn of_lanes(most: Lanes<S>) -> Self {
        Self(Double {
            high: most * 4.0,
            low: Lanes::splat(most.simd, 0.0),
        })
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

    /// The sum in each lane, whose low part may be the greater.
    #[cfg_attr(optimised, inline(always))]
    pub fn lanes(self, most: Lanes<S>) -> Double<Lanes<S>> {
        Double {
            high: self.0.high - most * 4.0,
            low: self.0.low,
        }
    }

    /// The lanes' gains are multiples of one small ulp, so their sum is exact.
    #[cfg_attr(optimised, inline(always))]
    pub fn total(self, most: f64) -> Double {
        let Double { high, low } = self.lanes(Lanes::splat(self.0.high.simd, most));
        Double {
            high: high.sum(),
            low: low.sum(),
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
                    self.add_block(&mut block, points.len(), slot);
                }
            }
        });
    }

    fn add_block(&self, block: &mut Block<'_>, count: usize, slot: &mut [f64]) {
        let (size, origin) = (self.origin.len() + 1, &self.origin[block.start..]);
        let (totals, products) = slot.split_at_mut(4 * size);
        let totals = cast_slice_mut(totals);
        let has_low_parts = dispatch!(simd => if self.weights.is_some() {
            block.add_fingerprints::<true>(totals, count);
            block.centre::<_, true>(simd, origin, count);
            true
        } else {
            block.add_fingerprints::<false>(totals, count);
            block.centre::<_, false>(simd, origin, count)
        });
        let (block, column) = (&*block, 2 * size);
        let strip = match self.is_shared {
            true => STRIP * column,
            false => products.len(),
        };
        share_chunks(products, strip, &|offset, products| {
            let columns = offset / column..(offset + products.len()) / column;
            let mut sums = Slot {
                products,
                size,
                is_full: self.is_full,
                corner: (block.start, columns.start),
            };
            dispatch!(simd => {
                align_stack();
                match has_low_parts {
                    true => block.add_products::<_, true>(simd, columns, &mut sums),
                    false => block.add_products::<_, false>(simd, columns, &mut sums),
                }
            });
            true
        });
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

/// Some columns of a part's products.
pub(super) struct Slot<'a> {
    pub products: &'a mut [f64],
    pub size: usize,
    pub is_full: bool,
    /// The axis at which the block's begin, and the first of the columns.
    pub corner: (usize, usize),
}

impl Slot<'_> {
    #[cfg_attr(optimised, inline(always))]
    pub fn add(&mut self, i: usize, j: usize, term: Double) {
        let (start, first) = self.corner;
        if i == 0 && start > 0 {
            return;
        }
        let at = place(self.size, self.is_full, i + start, j - first);
        let sum = Double {
            high: self.products[at],
            low: self.products[at + 1],
        } + term;
        (self.products[at], self.products[at + 1]) = (sum.high, sum.low);
    }
}
