//! The triangular factor of a tall, weighted matrix, in memory that does not depend on its height.
//!
//! Each block of points is reflected into the factor (Householder 1958) while it is in cache. One
//! pass over an axis both applies a reflection and takes the dot product that the next one needs.
//! An entry that outweighs its pivot changes places with it (Powell and Reid 1969), so that light
//! points keep their digits beside heavy ones.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{fold_parts, triangle_cost};
use crate::kernel::tiles::points::{Orientation, Points};
use crate::kernel::tiles::weights::{Weights, copy_weights};

/// Within these, a pivot and the entries below it multiply without scaling.
const PLAIN_PIVOTS: Range<f64> = 1e-60..1e60;

/// Writes over `zeros` the lower L with LLᵀ = Σ wᵢzᵢzᵢᵀ, where a point z is the axes of all the
/// `sides` in turn, and returns Σ wᵢ. A negative weight, or a value that is not finite, leaves a
/// result that is not finite.
pub fn factor_batch(sides: &[Points<'_>], weights: Weights<'_>, zeros: &mut [f64]) -> f64 {
    let (dim, count) = (zeros.len().isqrt(), sides[0].count());
    // Pooling a part costs as much as `dim` more points.
    let part = (262_144 / dim).max(32 * dim).next_multiple_of(256);
    if count <= part {
        return add_part(sides, weights, 0..count, zeros);
    }
    let mut weight = 0.0;
    fold_parts(
        (count, part),
        2 * triangle_cost(dim),
        1 + dim * dim,
        &|range, slot| slot[0] = add_part(sides, weights, range, &mut slot[1..]),
        &mut |slot| {
            weight += slot[0];
            add_factor(zeros, &slot[1..]);
        },
    );
    weight
}

/// Turns L into the factor of LLᵀ + MMᵀ, where M is `other`.
pub fn add_factor(lower: &mut [f64], other: &[f64]) {
    let columns = Points::from_slice(other, lower.len().isqrt(), Orientation::Columns);
    add_part(&[columns], None, 0..columns.count(), lower);
}

fn add_part(
    sides: &[Points<'_>],
    weights: Weights<'_>,
    range: Range<usize>,
    lower: &mut [f64],
) -> f64 {
    let dim = lower.len().isqrt();
    let length = block_length(dim)
        .min(range.len().max(1))
        .next_multiple_of(MAX_WIDTH);
    // The gap keeps the axes out of each other's cache sets.
    let stride = length + MAX_WIDTH;
    with_scratch((dim + 1) * stride + dim, |scratch| {
        let (roots, rest) = scratch.split_at_mut(stride);
        let (axes, dots) = rest.split_at_mut(dim * stride);
        let mut weight = 0.0;
        for first in range.clone().step_by(length) {
            let points = first..range.end.min(first + length);
            copy_weights(weights, points.clone(), roots);
            weight += dispatch!(simd => {
                let mut block = Block::new(simd, axes, stride, points.len(), dots);
                let weight = block.load(sides, points, cast_slice_mut(roots), weights.is_some());
                block.reflect_into(lower);
                weight
            });
        }
        weight
    })
}

/// The points in a block: as many as the first cache holds, but enough to outweigh the sums
/// across lanes.
fn block_length(dim: usize) -> usize {
    (3072 / dim).clamp(128, 512)
}

/// Weighted points, axis by axis.
struct Block<'a, S: Level> {
    simd: S,
    axes: &'a mut [Row<S>],
    stride: usize,
    tiles: usize,
    /// The dot product of each axis with the one that is next to be reflected away.
    dots: &'a mut [f64],
}

impl<'a, S: Level> Block<'a, S> {
    #[inline(always)]
    fn new(simd: S, axes: &'a mut [f64], stride: usize, count: usize, dots: &'a mut [f64]) -> Self {
        let width = Wide::<S>::WIDTH;
        Self {
            simd,
            axes: cast_slice_mut(axes),
            stride: stride / width,
            tiles: count.div_ceil(width),
            dots,
        }
    }

    /// Copies in the `points`, times the roots of their `weights`, and returns the sum of those.
    #[inline(always)]
    fn load(
        &mut self,
        sides: &[Points<'_>],
        points: Range<usize>,
        weights: &mut [Row<S>],
        weighted: bool,
    ) -> f64 {
        let (simd, mut start) = (self.simd, 0);
        for side in sides {
            let block = side.part(0..side.dim(), points.clone());
            for tile in 0..self.tiles {
                let first = tile * Wide::<S>::WIDTH;
                let ahead = block.ahead::<S>(first + 2 * Wide::<S>::WIDTH);
                block.load(
                    simd,
                    first,
                    #[inline(always)]
                    |axis, x| {
                        ahead.fetch(simd, axis);
                        self.axes[start + axis * self.stride + tile] = x.raw;
                    },
                );
            }
            start += side.dim() * self.stride;
        }
        let mut sum = Wide::splat(simd, 0.0);
        for weight in &mut weights[..self.tiles] {
            sum = sum + Wide::new(simd, *weight);
            if weighted {
                *weight = Wide::new(simd, *weight).sqrt().raw;
            }
        }
        // Weights of one leave only the last tile's padding to clear.
        let scaled = if weighted { 0 } else { self.tiles - 1 }..self.tiles;
        for axis in self.axes.chunks_exact_mut(self.stride) {
            for (x, &root) in axis[scaled.clone()]
                .iter_mut()
                .zip(&weights[scaled.clone()])
            {
                *x = (Wide::new(simd, *x) * Wide::new(simd, root)).raw;
            }
        }
        sum.sum()
    }

    #[inline(always)]
    fn axis(&mut self, index: usize) -> &mut [Row<S>] {
        &mut self.axes[index * self.stride..][..self.tiles]
    }

    #[inline(always)]
    fn reflect_into(&mut self, lower: &mut [f64]) {
        let dim = self.dots.len();
        self.take_dots(0);
        for (j, column) in lower.chunks_exact_mut(dim).enumerate() {
            // The pivot in the units of the block's axis j, and that unit.
            let (mut pivot, mut unit) = (column[j], 1.0);
            if !(PLAIN_PIVOTS.contains(&pivot) && self.dots[j] <= pivot * pivot) {
                self.exchange(j, column);
                (pivot, unit) = (1.0, column[j]);
                self.divide(j, if unit == 0.0 { 1.0 } else { unit });
                self.take_dots(j);
            }
            let length = (pivot * pivot + self.dots[j]).sqrt();
            column[j] = length * unit;
            let (shrink, spread) = (length.recip(), (pivot + length).recip());
            for (top, dot) in column[j + 1..].iter_mut().zip(&mut self.dots[j + 1..]) {
                let new = (pivot * *top + *dot) * shrink;
                (*top, *dot) = (new, -(*top + new) * spread);
            }
            if j + 1 < dim {
                self.eliminate(j);
            }
        }
    }

    /// Lets the point that is greatest on axis j change places with the factor's `column`, if it
    /// outweighs that. The new pivot is not negative.
    #[inline(always)]
    fn exchange(&mut self, j: usize, column: &mut [f64]) {
        let (simd, mut sizes) = (self.simd, Wide::splat(self.simd, 0.0));
        for &x in &*self.axis(j) {
            sizes = sizes.max(Wide::new(simd, x).abs());
        }
        let greatest = simd.reduce_max_f64s(simd.max_f64s(sizes.raw[0], sizes.raw[1]));
        if greatest > column[j]
            && let Some(point) = cast_slice::<_, f64>(self.axis(j))
                .iter()
                .position(|x| x.abs() == greatest)
        {
            let sign = cast_slice::<_, f64>(self.axis(j))[point].signum();
            for (index, top) in column.iter_mut().enumerate().skip(j) {
                let x: &mut f64 = &mut cast_slice_mut(self.axis(index))[point];
                (*top, *x) = (sign * *x, *top);
            }
        }
    }

    #[inline(always)]
    fn divide(&mut self, j: usize, unit: f64) {
        let simd = self.simd;
        for x in self.axis(j) {
            *x = (Wide::new(simd, *x) / unit).raw;
        }
    }

    /// The dot products of axis j with itself and with each later axis.
    #[inline(always)]
    fn take_dots(&mut self, j: usize) {
        let (simd, axes) = (self.simd, &self.axes[j * self.stride..]);
        for (axis, dot) in axes.chunks_exact(self.stride).zip(&mut self.dots[j..]) {
            let mut sum = Wide::splat(simd, 0.0);
            for (&x, &y) in axis[..self.tiles].iter().zip(axes) {
                sum = Wide::new(simd, x).mul_add(Wide::new(simd, y), sum);
            }
            *dot = sum.sum();
        }
    }

    /// Adds to each later axis the multiple of axis j that `dots` holds, and leaves there the dot
    /// products with axis j + 1.
    #[inline(always)]
    fn eliminate(&mut self, j: usize) {
        let (simd, stride) = (self.simd, self.stride);
        let (leading, later) = self.axes[j * stride..].split_at_mut(2 * stride);
        let (pivot, next) = leading.split_at_mut(stride);
        let (pivot, next) = (&pivot[..self.tiles], &mut next[..self.tiles]);
        let (factor, mut squares) = (self.dots[j + 1], Wide::splat(simd, 0.0));
        for (x, &pivot) in next.iter_mut().zip(pivot) {
            let new = Wide::new(simd, pivot).mul_add(factor, Wide::new(simd, *x));
            (*x, squares) = (new.raw, new.mul_add(new, squares));
        }
        self.dots[j + 1] = squares.sum();
        if S::REGISTER_COUNT >= 32 {
            let (later, dots) =
                update::<S, 4>(simd, pivot, next, later, stride, &mut self.dots[j + 2..]);
            update::<S, 1>(simd, pivot, next, later, stride, dots);
        } else {
            let (later, dots) =
                update::<S, 3>(simd, pivot, next, later, stride, &mut self.dots[j + 2..]);
            update::<S, 1>(simd, pivot, next, later, stride, dots);
        }
    }
}

/// The step of [`Block::eliminate`], on `N` axes at a time. Returns the axes that are left over.
#[inline(always)]
fn update<'a, S: Level, const N: usize>(
    simd: S,
    pivot: &[Row<S>],
    next: &[Row<S>],
    axes: &'a mut [Row<S>],
    stride: usize,
    dots: &'a mut [f64],
) -> (&'a mut [Row<S>], &'a mut [f64]) {
    let (groups, other_dots) = dots.as_chunks_mut::<N>();
    let (axes, other_axes) = axes.split_at_mut(groups.len() * N * stride);
    for (axes, dots) in axes.chunks_exact_mut(N * stride).zip(groups) {
        let (factors, mut sums) = (*dots, [Wide::splat(simd, 0.0); N]);
        for tile in 0..pivot.len() {
            let (pivot, next) = (Wide::new(simd, pivot[tile]), Wide::new(simd, next[tile]));
            for i in 0..N {
                let x = &mut axes[i * stride + tile];
                let new = pivot.mul_add(factors[i], Wide::new(simd, *x));
                (*x, sums[i]) = (new.raw, new.mul_add(next, sums[i]));
            }
        }
        for i in 0..N {
            dots[i] = sums[i].sum();
        }
    }
    (other_axes, other_dots)
}
