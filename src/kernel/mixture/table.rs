//! A block of points, or of their scores, in working memory.

use bytemuck::cast_slice_mut;

use crate::kernel::View;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Orientation, Points, column};
use crate::kernel::tiles::points_mut::PointsMut;

/// A line for each axis or component, with an entry for each point. Lines start on a cache line, and
/// are padded to whole tiles.
pub struct Table<'a> {
    values: &'a mut [f64],
    /// The numbers from one line to the next.
    stride: usize,
    /// The points that it holds now.
    pub count: usize,
}

impl<'a> Table<'a> {
    /// The numbers in a line for `capacity` points. A spare tile keeps the lines out of each other's
    /// cache sets.
    pub fn stride_for(capacity: usize) -> usize {
        (capacity.div_ceil(MAX_WIDTH) | 1) * MAX_WIDTH
    }

    pub fn new(values: &'a mut [f64], stride: usize) -> Self {
        Self {
            values,
            stride,
            count: 0,
        }
    }

    pub fn lines(&self) -> usize {
        self.values.len() / self.stride
    }

    /// The points and their padding.
    pub fn padded_count(&self) -> usize {
        self.count.next_multiple_of(MAX_WIDTH)
    }

    /// One line, without its padding.
    #[cfg_attr(optimised, inline(always))]
    pub fn line(&self, index: usize) -> &[f64] {
        &self.values[index * self.stride..][..self.count]
    }

    /// One line, with its padding.
    #[cfg_attr(optimised, inline(always))]
    pub fn padded_line(&mut self, index: usize) -> &mut [f64] {
        let count = self.padded_count();
        &mut self.values[index * self.stride..][..count]
    }

    /// [`padded_line`](Self::padded_line), to read.
    pub fn padded(&self, index: usize) -> &[f64] {
        &self.values[index * self.stride..][..self.padded_count()]
    }

    /// Every [`padded_line`](Self::padded_line).
    pub fn padded_lines(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let count = self.padded_count();
        (self.values.chunks_exact_mut(self.stride)).map(move |line| &mut line[..count])
    }

    /// Fills the padding with zeros.
    pub fn clear_padding(&mut self) {
        let count = self.count;
        if count < self.padded_count() {
            self.padded_lines().for_each(|line| line[count..].fill(0.0));
        }
    }

    /// All the lines as tiles, and the tiles from one line to the next.
    #[cfg_attr(optimised, inline(always))]
    pub fn tiles<S: Level>(&mut self) -> (&mut [Row<S>], usize) {
        (cast_slice_mut(self.values), self.stride / Wide::<S>::WIDTH)
    }

    pub fn points(&self) -> Points<'_> {
        self.first_points(self.count)
    }

    /// The first `count` points, which may reach into the padding.
    pub fn first_points(&self, count: usize) -> Points<'_> {
        let lines = View::from_slice_with_strides(self.values, count, self.lines(), 1, self.stride);
        Points::in_place(lines, Orientation::Rows)
    }

    /// Takes a copy of some points, and pads it with the last of them.
    pub fn load(&mut self, points: Points<'_>) {
        self.count = points.count();
        points.in_dense_blocks(&mut |first, block| self.load_dense(first, block));
        for index in 0..self.lines() {
            let count = self.count;
            let (own, padding) = self.padded_line(index).split_at_mut(count);
            padding.fill(own[count - 1]);
        }
    }

    fn load_dense(&mut self, first: usize, points: Points<'_>) {
        let lines = self.values.chunks_exact_mut(self.stride);
        if points.has_adjacent_axes() {
            return dispatch!(simd => self.transpose(simd, first, points));
        }
        for (axis, line) in lines.enumerate() {
            line[first..][..points.count()].copy_from_slice(column(&points.adjacent(), axis));
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn transpose<S: Level>(&mut self, simd: S, start: usize, points: Points<'_>) {
        let (width, stride) = (Wide::<S>::WIDTH, self.stride);
        for first in (0..points.count()).step_by(width) {
            let ahead = points.ahead::<S>(first + 3 * width);
            let (place, room) = (start + first, width.min(stride - start - first));
            points.load(
                simd,
                first,
                #[inline(always)]
                |axis, x| {
                    ahead.fetch(simd, axis);
                    x.store(&mut self.values[axis * stride + place..][..room]);
                },
            );
        }
    }

    /// Writes the points to `out`, which has as many.
    pub fn store(&self, mut out: PointsMut<'_>) {
        if out.read().is_dense() && !out.read().has_adjacent_axes() {
            for index in 0..self.lines() {
                out.with_column(index, |out| out.copy_from_slice(self.line(index)));
            }
            return;
        }
        dispatch!(simd => self.store_tiles(simd, &mut out));
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_tiles<S: Level>(&self, simd: S, out: &mut PointsMut<'_>) {
        for first in (0..self.count).step_by(Wide::<S>::WIDTH) {
            out.store(
                simd,
                first,
                #[inline(always)]
                |index| Wide::load(simd, &self.values[index * self.stride + first..]),
            );
        }
    }
}
