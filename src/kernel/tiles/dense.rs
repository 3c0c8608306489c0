//! Dense copies of points whose strides the kernels cannot read in place.

use super::points::{Orientation, Points, column};
use super::short::SHORT;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::MAX_WIDTH;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::simd::number::Number;

impl<T: Number> Points<'_, T> {
    /// Whether the kernels can read the points in place. The row stride must be 1, and columns of at
    /// most [`SHORT`] axes must have no gaps between them.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_dense(&self) -> bool {
        let has_short_columns = self.orientation == Orientation::Columns && self.dim() <= SHORT;
        self.matrix.strides().0 == 1 && (!has_short_columns || self.as_slice().is_some())
    }
}

impl Points<'_> {
    /// Calls `body(first, block)` on the points if they are dense, and otherwise on dense copies of a
    /// few at a time.
    pub fn in_dense_blocks(&self, body: &mut dyn FnMut(usize, Points<'_>)) {
        let (dim, count) = (self.dim(), self.count());
        if self.is_dense() {
            return body(0, *self);
        }
        let size = block_size(dim).min(count);
        with_scratch(size * dim, |scratch| {
            for first in (0..count).step_by(size.max(1)) {
                let block = self.part(0..dim, first..count.min(first + size));
                body(first, block.copy_to(scratch));
            }
        });
    }

    /// Calls `body` on the points, or if they are not dense on a dense copy of them all.
    pub fn with_dense(&self, body: &mut dyn FnMut(Points<'_>)) {
        if self.is_dense() {
            return body(*self);
        }
        with_scratch(self.matrix.len(), |scratch| body(self.copy_to(scratch)));
    }

    /// Whether no entry is NaN or infinite.
    pub fn are_finite(&self) -> bool {
        let is_finite = |all, x: &f64| all & (x.abs() < f64::INFINITY);
        let mut all = true;
        self.in_dense_blocks(&mut |_, block| match block.as_slice() {
            Some(entries) => all = entries.iter().fold(all, is_finite),
            None => (0..block.matrix.ncols())
                .for_each(|j| all = column(&block.adjacent(), j).iter().fold(all, is_finite)),
        });
        all
    }

    /// A dense copy. It reads the original in sequence, unless that makes the inner loop short.
    pub(super) fn copy_to<'b>(&self, scratch: &'b mut [f64]) -> Points<'b> {
        let (dim, count) = (self.dim(), self.count());
        let (copy, (axis_stride, point_stride)) = (
            &mut scratch[..dim * count],
            self.orientation.order(self.matrix.strides()),
        );
        if let Some(indirect) = &self.indirect {
            indirect.read(self.matrix.shape(), self.orientation, copy);
            Points::from_slice(copy, self.matrix.nrows(), self.orientation)
        } else if dim >= 4 && axis_stride <= point_stride {
            dispatch!(simd => copy_points(simd, *self, copy));
            Points::from_slice(copy, dim, Orientation::Columns)
        } else {
            copy_axes(*self, copy);
            Points::from_slice(copy, count, Orientation::Rows)
        }
    }
}

/// How many points are copied at a time.
fn block_size(dim: usize) -> usize {
    match dim {
        4097.. => 1,
        _ => (2048 / dim.max(1)).max(1).next_multiple_of(MAX_WIDTH),
    }
}

fn copy_axes(points: Points<'_>, copy: &mut [f64]) {
    let count = points.count();
    let get = |axis, point| points.matrix[points.orientation.order((axis, point))];
    for (axis, line) in (0..points.dim()).zip(copy.chunks_exact_mut(count)) {
        // From the far end, one check of bounds serves eight entries.
        let (eights, rest) = line.as_chunks_mut::<8>();
        for (first, eight) in (0..).step_by(8).zip(eights) {
            for i in (0..8).rev() {
                eight[i] = get(axis, first + i);
            }
        }
        for (point, x) in (count - rest.len()..).zip(rest) {
            *x = get(axis, point);
        }
    }
}

/// There are at least four axes.
#[cfg_attr(optimised, inline(always))]
fn copy_points<S: Level>(simd: S, points: Points<'_>, copy: &mut [f64]) {
    // Told that a stride is 1, the compiler makes one load of each four.
    let matrix = points.matrix;
    match (points.orientation, matrix.strides()) {
        (Orientation::Rows, (_, 1)) => {
            copy_fours(simd, Points::new(&matrix, Orientation::Rows), copy)
        }
        (Orientation::Columns, (1, _)) => {
            copy_fours(simd, Points::new(&matrix, Orientation::Columns), copy)
        }
        _ => copy_fours(simd, points, copy),
    }
}

#[cfg_attr(optimised, inline(always))]
fn copy_fours<S: Level>(simd: S, points: Points<'_>, copy: &mut [f64]) {
    let (dim, count) = (points.dim(), points.count());
    let (axis_stride, _) = points.orientation.order(points.matrix.strides());
    for (point, line) in (0..count).zip(copy.chunks_exact_mut(dim)) {
        let next = points.ahead::<S>(count + point).start();
        for group in 0..dim.div_ceil(4) {
            // The last group overlaps its neighbour.
            let axis = (4 * group).min(dim - 4);
            simd.prefetch(next.wrapping_add(axis * axis_stride));
            let mut four = [0.0; 4];
            for i in (0..4).rev() {
                four[i] = points.matrix[points.orientation.order((axis + i, point))];
            }
            line[axis..][..4].copy_from_slice(&four);
        }
    }
}
