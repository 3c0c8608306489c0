//! Weighted sums, squares and products of long points' offsets from a centre.
//!
//! The offsets are copied axis by axis, times the roots of their weights. In front of each axis
//! lie its sum and its sum of squares.

use bytemuck::cast_slice_mut;

use super::gram::{Block, SIDE};
use super::squares::{RowSums, add_row_squares};
use crate::kernel::scratch::Aligned;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::simd::number::Number;
use crate::kernel::threads::{share_chunks, workers};
use crate::kernel::tiles::points::{Points, column};
use crate::kernel::tiles::weights::Stage;

/// The most points whose products are summed at once.
pub const BLOCK: usize = 256;

/// From this dimension on, threads share the columns of one scatter, not the points. A scatter for
/// each thread would cost more to clear and pool than the sharing of the rest saves.
pub const WIDE: usize = 400;

/// The most axes of a diagonal that are read at once, so that scratch does not grow with them.
const BAND: usize = 1024;

/// The numbers from one axis to the next. The sums keep the axes out of each other's cache sets.
fn stride_for(count: usize) -> usize {
    MAX_WIDTH + count.min(BLOCK).next_multiple_of(MAX_WIDTH)
}

/// The scratch that stages of up to `count` points need.
pub fn room_for(dim: usize, count: usize, is_diagonal: bool) -> usize {
    if is_diagonal {
        dim.min(BAND) * MAX_WIDTH
    } else {
        dim.max(SIDE) * stride_for(count)
    }
}

/// Adds each axis's Σ wz to `sums`, and its Σ wz² to `squares` unless that is empty.
pub fn add_squares(
    stage: &Stage<'_>,
    centre: &[f64],
    sums: &mut [f64],
    squares: &mut [f64],
    room: &mut [f64],
) {
    let (dim, band) = (
        centre.len(),
        centre.len().div_ceil(centre.len().div_ceil(BAND)),
    );
    for start in (0..dim).step_by(band) {
        let axes = start..dim.min(start + band);
        let points = stage.points.part(axes.clone(), 0..stage.points.count());
        points.in_dense_blocks(&mut |first, points| {
            let (centre, shares) = (&centre[axes.clone()], &stage.shares[first..]);
            let sums = &mut sums[axes.clone()];
            let squares = squares.get_mut(axes.clone()).unwrap_or_default();
            if !points.has_adjacent_axes() {
                return add_row_squares(
                    points,
                    &mut [RowSums {
                        shares,
                        centre,
                        sums,
                        squares,
                    }],
                );
            }
            let offsets = Offsets {
                points,
                centre,
                shares,
                stride: MAX_WIDTH,
            };
            offsets.gather(0, &mut room[..axes.len() * MAX_WIDTH]);
            offsets.add_front(room, 0, sums);
            offsets.add_front(room, 1, squares);
        });
    }
}

/// Adds Σ wz to `sums`, and the lower triangle of Σ wzzᵀ to `products`.
pub fn add_products(
    stage: &Stage<'_>,
    centre: &[f64],
    sums: &mut [f64],
    products: &mut [f64],
    room: &mut [f64],
) {
    let (dim, count) = (centre.len(), stage.points.count());
    let stride = stride_for(count);
    for first in (0..count).step_by(BLOCK) {
        let source = stage.points.part(0..dim, first..count.min(first + BLOCK));
        let (shares, axes) = (&stage.shares[first..], &mut room[..dim * stride]);
        let next = match source.singles() {
            Some(points) => {
                Offsets {
                    points,
                    centre,
                    shares,
                    stride,
                }
                .write(axes, sums);
                points.next_runs()
            }
            None => {
                source.with_dense(&mut |points| {
                    Offsets {
                        points,
                        centre,
                        shares,
                        stride,
                    }
                    .write(axes, sums)
                });
                source.next_runs()
            }
        };
        let block = Block {
            values: &room[MAX_WIDTH..],
            stride,
            count: source.count(),
            next,
        };
        block.add_products(products, dim, dim >= WIDE);
    }
}

#[derive(Clone, Copy)]
struct Offsets<'a, T: Number> {
    points: Points<'a, T>,
    centre: &'a [f64],
    shares: &'a [f64],
    /// If it leaves no room for the offsets, their squares are summed instead.
    stride: usize,
}

impl<T: Number> Offsets<'_, T> {
    /// Fills all the `axes`, and adds Σ wz to `sums`.
    fn write(&self, axes: &mut [f64], sums: &mut [f64]) {
        let dim = self.centre.len();
        let threads = if dim >= WIDE {
            workers(2 * dim * self.points.count())
        } else {
            1
        };
        share_chunks(
            axes,
            dim.div_ceil(threads) * self.stride,
            &|offset, axes| {
                self.gather(offset / self.stride, axes);
                true
            },
        );
        self.add_front(axes, 0, sums);
    }

    /// Fills `axes` with those from `start` on.
    fn gather(&self, start: usize, axes: &mut [f64]) {
        if self.points.has_adjacent_axes() {
            dispatch!(simd => self.gather_columns(simd, start, cast_slice_mut(axes)));
        } else {
            dispatch!(simd => self.gather_rows(simd, start, cast_slice_mut(axes)));
        }
    }

    /// Takes one axis at a time, so that its sum stays in registers. There is room for the offsets.
    #[cfg_attr(optimised, inline(always))]
    fn gather_rows<S: Level>(&self, simd: S, start: usize, axes: &mut [Row<S>]) {
        let (width, matrix) = (Wide::<S>::WIDTH, self.points.adjacent());
        let mut roots = Aligned([0.0; BLOCK]);
        let roots = &mut roots.0[..self.points.count().next_multiple_of(width)];
        for (root, share) in roots
            .chunks_exact_mut(width)
            .zip(self.shares.chunks_exact(width))
        {
            root_of(simd, share).store(root);
        }
        for (axis, line) in (start..).zip(axes.chunks_exact_mut(self.stride / width)) {
            let (front, offsets) = line.split_at_mut(MAX_WIDTH / width);
            let (centre, x) = (self.centre[axis], column(&matrix, axis));
            // Two tiles a step, so that no sum waits for itself.
            let (mut sums, whole) = ([Wide::splat(simd, 0.0); 2], x.len() / (2 * width));
            let inputs = x.chunks_exact(2 * width).zip(roots.chunks_exact(2 * width));
            for (offsets, (x, roots)) in offsets.chunks_exact_mut(2).zip(inputs) {
                for i in 0..2 {
                    let z = T::load(simd, &x[i * width..]) - centre;
                    offsets[i] = weigh(z, &roots[i * width..], &mut sums[i]);
                }
            }
            for tile in 2 * whole..x.len().div_ceil(width) {
                let z = T::load_padded(simd, &x[tile * width..]) - centre;
                offsets[tile] = weigh(z, &roots[tile * width..], &mut sums[0]);
            }
            cast_slice_mut(front)[0] = (sums[0] + sums[1]).sum();
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn gather_columns<S: Level>(&self, simd: S, start: usize, axes: &mut [Row<S>]) {
        let (width, count) = (Wide::<S>::WIDTH, self.points.count());
        let (stride, front) = (self.stride / width, MAX_WIDTH / width);
        let centre = &self.centre[start..][..axes.len() / stride];
        let points = self.points.part(start..start + centre.len(), 0..count);
        for axis in axes.chunks_exact_mut(stride) {
            axis[0] = Wide::splat(simd, 0.0).raw;
        }
        for tile in 0..count.div_ceil(width) {
            let roots = root_of(simd, &self.shares[tile * width..]);
            let ahead = points.ahead::<S>((tile + 3) * width);
            points.load(
                simd,
                tile * width,
                #[inline(always)]
                |axis, x| {
                    ahead.fetch(simd, axis);
                    let y = (x - centre[axis]) * roots;
                    if stride > front {
                        axes[axis * stride + front + tile] = y.raw;
                    } else {
                        add_product(&mut axes[axis * stride][1], y, y);
                    }
                    add_product(&mut axes[axis * stride][0], y, roots);
                },
            );
        }
        for axis in axes.chunks_exact_mut(stride) {
            let [sums, squares] = axis[0];
            let totals = [simd.reduce_sum_f64s(sums), simd.reduce_sum_f64s(squares)];
            cast_slice_mut(axis)[..2].copy_from_slice(&totals);
        }
    }

    /// Adds to `out` one of the numbers in front of each axis: 0 is the sum, and 1 that of squares.
    fn add_front(&self, axes: &[f64], which: usize, out: &mut [f64]) {
        for (out, axis) in out.iter_mut().zip(axes.chunks_exact(self.stride)) {
            *out += axis[which];
        }
    }
}

/// The roots of a tile's `shares`. Taking those of ones would cost short points a tenth of their time.
#[cfg_attr(optimised, inline(always))]
fn root_of<S: Level>(simd: S, shares: &[f64]) -> Wide<S> {
    let shares = Wide::load(simd, shares);
    if (shares - 1.0).is_zero() {
        shares
    } else {
        shares.sqrt()
    }
}

/// Returns √w z, and adds wz to `sum`.
#[cfg_attr(optimised, inline(always))]
fn weigh<S: Level>(z: Wide<S>, roots: &[f64], sum: &mut Wide<S>) -> Row<S> {
    let root = Wide::load(z.simd, roots);
    let y = z * root;
    *sum = y.mul_add(root, *sum);
    y.raw
}

/// Adds the product of two rows to one register.
#[cfg_attr(optimised, inline(always))]
pub fn add_product<S: Level>(sum: &mut S::f64s, a: Wide<S>, b: Wide<S>) {
    let simd = a.simd;
    for half in 0..2 {
        *sum = simd.mul_add_e_f64s(a.raw[half], b.raw[half], *sum);
    }
}
