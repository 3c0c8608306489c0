//! The weight, mean and centred scatter of a batch.
//!
//! Each block of points is centred on its own mean while it is in cache, so the data are read
//! once and no sum of squares cancels.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use nalgebra::{DVectorView, Dyn};

use super::gram::{Block, SIDE};
use super::lanes::{MAX_WIDTH, Row, Wide};
use super::level::{Level, dispatch};
use super::points::{Points, with_slice};
use super::scratch::with_scratch;
use super::threads::{fold_parts, in_pool, triangle_cost, workers};

/// The points in a block.
const BLOCK: usize = 256;

/// The most axes in a block of a diagonal scatter, so that it does not grow with the dimension.
const BAND: usize = 16;

/// From this dimension on, threads share the columns of one scatter, not the points. A scatter for
/// each thread would cost more to clear and pool than the sharing of the rest saves.
const WIDE: usize = 400;

/// A weight for each point, or none for weights of one.
pub type Weights<'a> = Option<DVectorView<'a, f64, Dyn, Dyn>>;

/// Statistics being gathered. The scatter is D×D, of which only the lower triangle is kept up, or
/// it is the D entries of the diagonal.
pub struct Moments<'a> {
    pub weight: f64,
    pub mean: &'a mut [f64],
    pub scatter: &'a mut [f64],
}

impl Moments<'_> {
    #[inline(always)]
    fn is_diagonal(&self) -> bool {
        self.scatter.len() == self.mean.len()
    }

    /// Pools in another group (Chan, Golub and LeVeque 1979), or with a negative weight takes it
    /// out. `scatter` may be empty, for a group of one point.
    #[inline]
    pub fn pool(&mut self, weight: f64, mean: &[f64], scatter: &[f64]) {
        if weight == 0.0 {
            return;
        }
        let (dim, total) = (mean.len(), self.weight + weight);
        let coupling = self.weight * (weight / total);
        if self.is_diagonal() {
            for (sum, (new, old)) in self.scatter.iter_mut().zip(mean.iter().zip(&*self.mean)) {
                *sum += coupling * (new - old) * (new - old);
            }
        } else {
            for (j, column) in self.scatter.chunks_exact_mut(dim).enumerate() {
                let factor = coupling * (mean[j] - self.mean[j]);
                for (sum, (new, old)) in column[j..]
                    .iter_mut()
                    .zip(mean[j..].iter().zip(&self.mean[j..]))
                {
                    *sum += factor * (new - old);
                }
            }
        }
        self.scatter
            .iter_mut()
            .zip(scatter)
            .for_each(|(sum, other)| *sum += other);
        for (old, &new) in self.mean.iter_mut().zip(mean) {
            *old = weighted_mean((self.weight, *old), (weight, new));
        }
        self.weight = total;
    }

    /// Adds a batch. A negative weight or a value that is not
    /// finite leaves a result that is not finite.
    pub fn add_batch(&mut self, points: Points<'_>, weights: Weights<'_>) {
        let (dim, count) = (points.dim(), points.count());
        // Parts depend on the shape alone and are pooled in order, whatever the threads.
        let part = (262_144 / dim).next_multiple_of(BLOCK).max(2 * BLOCK);
        if dim >= WIDE && !self.is_diagonal() {
            let threads = workers(count.min(BLOCK) * triangle_cost(dim));
            return in_pool(threads, || self.add_part(points, weights, 0..count));
        }
        if count <= part {
            return self.add_part(points, weights, 0..count);
        }
        let cost = if self.is_diagonal() {
            dim
        } else {
            triangle_cost(dim)
        };
        fold_parts(
            (count, part),
            cost,
            1 + dim + self.scatter.len(),
            &|range, slot| {
                let (mean, scatter) = slot[1..].split_at_mut(dim);
                let mut moments = Moments {
                    weight: 0.0,
                    mean,
                    scatter,
                };
                moments.add_part(points, weights, range);
                slot[0] = moments.weight;
            },
            &mut |slot| {
                self.pool(slot[0], &slot[1..=dim], &slot[dim + 1..]);
                // A part of no weight must still report a bad value.
                self.weight += slot[1..=dim].iter().map(|x| 0.0 * x).sum::<f64>();
            },
        );
    }

    fn add_part(&mut self, points: Points<'_>, weights: Weights<'_>, range: Range<usize>) {
        let dim = points.dim();
        // The axes of a diagonal never meet, so they go through the cache a band at a time.
        let band = if self.is_diagonal() {
            dim.div_ceil(dim.div_ceil(BAND))
        } else {
            dim
        };
        let length = range.len().min(BLOCK).next_multiple_of(MAX_WIDTH);
        // The gap keeps the axes out of each other's cache sets.
        let stride = length + MAX_WIDTH;
        with_scratch((band.next_multiple_of(SIDE) + 2) * stride, |scratch| {
            for first in range.clone().step_by(BLOCK) {
                let block = first..range.end.min(first + BLOCK);
                let (shares, rest) = scratch.split_at_mut(2 * stride);
                copy_weights(weights, block.clone(), &mut shares[..stride]);
                let (before, width) = (self.weight, self.scatter.len() / dim * band);
                let bands = self
                    .mean
                    .chunks_mut(band)
                    .zip(self.scatter.chunks_mut(width));
                for (start, (mean, scatter)) in (0..).step_by(band).zip(bands) {
                    let block = points.part(start..start + mean.len(), block.clone());
                    let mut moments = Moments {
                        weight: before,
                        mean,
                        scatter,
                    };
                    block.with_dense(&mut |block| dispatch!(simd => moments.centre(simd, block, weights.is_some(), shares, rest)));
                    let centred = Block {
                        values: rest,
                        stride,
                        count: block.count(),
                        source: block,
                    };
                    if moments.is_diagonal() {
                        centred.add_squares(moments.scatter);
                    } else {
                        centred.add_products(moments.scatter, dim, dim >= WIDE);
                    }
                    self.weight = moments.weight;
                }
            }
        });
    }

    /// Pools a block's weight and mean, and writes to `axes` the points whose products are the rest.
    /// `shares` holds the block's weights, and has as much room again for their roots.
    #[inline(always)]
    fn centre<S: Level>(
        &mut self,
        simd: S,
        block: Points<'_>,
        weighted: bool,
        shares: &mut [f64],
        axes: &mut [f64],
    ) {
        let width = Wide::<S>::WIDTH;
        let (stride, tiles) = (shares.len() / 2 / width, block.count().div_ceil(width));
        let axes: &mut [Row<S>] = cast_slice_mut(axes);
        let (weights, roots) = cast_slice_mut::<_, Row<S>>(shares).split_at_mut(stride);
        let (weights, roots) = (&weights[..tiles], &mut roots[..tiles]);

        let (mut sum, mut greatest) = (Wide::splat(simd, 0.0), Wide::splat(simd, 0.0));
        for (&weight, root) in weights.iter().zip(roots.iter_mut()) {
            let weight = Wide::new(simd, weight);
            *root = if weighted { weight.sqrt() } else { weight }.raw;
            // The root of a negative weight is NaN, and spoils the sum.
            (sum, greatest) = (
                Wide::new(simd, *root).mul_add(0.0, sum + weight),
                greatest.max(weight),
            );
        }
        let (weight, greatest) = (
            sum.sum(),
            simd.reduce_max_f64s(simd.max_f64s(greatest.raw[0], greatest.raw[1])),
        );
        // Offsets from a heavy point are small, and are exactly zero on a constant axis.
        let heavy = cast_slice::<_, f64>(weights)
            .iter()
            .position(|&w| w >= 0.5 * greatest)
            .unwrap_or(0);

        load_block(simd, block, axes, stride);
        // The products fetch an axis of the next block with each of their squares.
        let groups = if self.scatter.len() == self.mean.len() {
            0
        } else {
            block.dim().div_ceil(SIDE)
        };
        let fetched = groups * (groups + 1) / 2;
        let total = self.weight + weight;
        let (reciprocal, pull) = if weight == 0.0 {
            (0.0, 0.0)
        } else {
            (
                1.0 / weight.max(f64::MIN_POSITIVE),
                (self.weight / total).sqrt(),
            )
        };
        for (index, (axis, mean)) in axes
            .chunks_exact_mut(stride)
            .zip(self.mean.iter_mut())
            .enumerate()
        {
            // Each of the two passes fetches half of the share of an axis that they leave.
            let (mut ahead, step) = if index < fetched {
                (axis.as_ptr().cast(), 0)
            } else {
                (block.next_run(index), S::F64_LANES)
            };
            let (axis, mut sum) = (&mut axis[..tiles], Wide::splat(simd, 0.0));
            let origin: f64 = cast_slice(axis)[heavy];
            for (&x, &weight) in axis.iter().zip(weights) {
                simd.prefetch(ahead);
                ahead = ahead.wrapping_add(step);
                sum = (Wide::new(simd, x) - origin).mul_add(Wide::new(simd, weight), sum);
            }
            let offset = sum.sum() * reciprocal;
            // Centring a little off the block's mean adds just the scatter between the two means.
            let shift = offset + pull * (origin - *mean + offset);
            for (x, &root) in axis.iter_mut().zip(roots.iter()) {
                simd.prefetch(ahead);
                ahead = ahead.wrapping_add(step);
                *x = ((Wide::new(simd, *x) - origin - shift) * Wide::new(simd, root)).raw;
            }
            *mean = match weight {
                0.0 => *mean + offset,
                _ => weighted_mean((self.weight, *mean), (weight, origin + offset)),
            };
        }
        self.weight = total;
    }
}

/// Writes the weights of the points in `range` to the front of `out`, and zeros after them.
pub(super) fn copy_weights(weights: Weights<'_>, range: Range<usize>, out: &mut [f64]) {
    let (own, padding) = out.split_at_mut(range.len());
    match weights {
        Some(weights) => with_slice(weights.rows_range(range), |w| own.copy_from_slice(w)),
        None => own.fill(1.0),
    }
    padding.fill(0.0);
}

/// Copies a block of points axis by axis. Each axis starts `stride` after the last.
#[inline(always)]
pub(super) fn load_block<S: Level>(simd: S, block: Points<'_>, axes: &mut [Row<S>], stride: usize) {
    let width = Wide::<S>::WIDTH;
    for tile in 0..block.count().div_ceil(width) {
        block.load(
            simd,
            block.dim(),
            tile * width,
            #[inline(always)]
            |axis, x| {
                block.prefetch(simd, axis..axis + 1, (tile + 2) * width);
                axes[axis * stride + tile] = x.raw;
            },
        );
    }
}

/// The mean of two (weight, value) pairs, as a step from the heavier.
#[inline(always)]
pub fn weighted_mean(a: (f64, f64), b: (f64, f64)) -> f64 {
    let (heavy, light) = if a.0 >= b.0 { (a, b) } else { (b, a) };
    heavy.1 + light.0 / (a.0 + b.0) * (light.1 - heavy.1)
}
