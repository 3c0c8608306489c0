//! A batch of points in the caller's memory, and the way of tiles back into it.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};
use nalgebra::{DMatrixViewMut, Dim, Dyn, Matrix, RawStorageMut, U1};

use super::points::{Orientation, Points};
use crate::arguments::ViewMut;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Row, Wide, interleave};
use crate::kernel::simd::level::{Level, at_level};

/// Points to write.
pub struct PointsMut<'a> {
    matrix: ViewMut<'a>,
    orientation: Orientation,
}

impl<'a> PointsMut<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new<R: Dim, C: Dim>(
        matrix: &'a mut Matrix<f64, R, C, impl RawStorageMut<f64, R, C>>,
        orientation: Orientation,
    ) -> Self {
        let shape = matrix.shape();
        Self {
            matrix: matrix.view_with_steps_mut((0, 0), shape, (0, 0)),
            orientation,
        }
    }

    /// The points of a column-major matrix with so many rows.
    #[cfg_attr(optimised, inline(always))]
    pub fn from_slice(values: &'a mut [f64], rows: usize, orientation: Orientation) -> Self {
        let columns = values.len() / rows;
        let matrix = ViewMut::from_slice_with_strides_mut(values, rows, columns, 1, rows);
        Self {
            matrix,
            orientation,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn read(&self) -> Points<'_> {
        Points::new(&self.matrix, self.orientation)
    }

    /// Some of the axes of some of the points.
    #[cfg_attr(optimised, inline(always))]
    pub fn part(&mut self, axes: Range<usize>, points: Range<usize>) -> PointsMut<'_> {
        let start = self.orientation.order((axes.start, points.start));
        let shape = self.orientation.order((axes.len(), points.len()));
        PointsMut {
            matrix: self.matrix.view_mut(start, shape),
            orientation: self.orientation,
        }
    }

    /// The first `count` points, and the rest.
    pub fn split_at(&mut self, count: usize) -> (PointsMut<'_>, PointsMut<'_>) {
        let orientation = self.orientation;
        let (left, right) = match orientation {
            Orientation::Rows => self.matrix.rows_range_pair_mut(..count, count..),
            Orientation::Columns => self.matrix.columns_range_pair_mut(..count, count..),
        };
        (
            PointsMut {
                matrix: left,
                orientation,
            },
            PointsMut {
                matrix: right,
                orientation,
            },
        )
    }

    /// Lets `body` change one point.
    #[cfg_attr(optimised, inline(always))]
    pub fn with_point(&mut self, point: usize, body: impl FnOnce(&mut [f64])) {
        if self.read().has_adjacent_axes() {
            return self.with_column(point, body);
        }
        let at = |axis| self.orientation.order((axis, point));
        with_scratch(self.read().dim(), |copy| {
            copy.iter_mut()
                .enumerate()
                .for_each(|(axis, x)| *x = self.matrix[at(axis)]);
            body(copy);
            copy.iter()
                .enumerate()
                .for_each(|(axis, &x)| self.matrix[at(axis)] = x);
        });
    }

    /// Overwrites the points with those that start `values`, one after another.
    pub fn copy_from(&mut self, values: &[f64]) {
        let (dim, count) = (self.read().dim(), self.read().count());
        for axis in 0..dim {
            for (point, value) in (0..count).zip(values.chunks_exact(dim)) {
                self.matrix[self.orientation.order((axis, point))] = value[axis];
            }
        }
    }

    /// Lets `body` change all the entries, which must be adjacent.
    #[cfg_attr(optimised, inline(always))]
    pub fn with_slice(&mut self, body: impl FnOnce(&mut [f64])) {
        let length = Dyn(self.matrix.len());
        let adjacent: DMatrixViewMut<'_, f64> = (&mut self.matrix).into();
        body(adjacent.reshape_generic(length, U1).into());
    }

    /// Lets `body` change one column of the matrix, whose row stride must be 1.
    #[cfg_attr(optimised, inline(always))]
    pub fn with_column(&mut self, index: usize, body: impl FnOnce(&mut [f64])) {
        let mut adjacent: DMatrixViewMut<'_, f64> = (&mut self.matrix).into();
        body(adjacent.column_mut(index).as_mut_slice());
    }

    /// Writes `get(axis)` to each axis of the tile that starts at point `first`.
    #[cfg_attr(optimised, inline(always))]
    pub fn store<S: Level>(&mut self, simd: S, first: usize, get: impl Fn(usize) -> Wide<S>) {
        let (dim, adjacent) = (self.read().dim(), self.matrix.strides().0 == 1);
        let count = Wide::<S>::WIDTH.min(self.read().count() - first);
        let mut tile = self.part(0..dim, first..first + count);
        if adjacent && tile.orientation == Orientation::Rows {
            for axis in 0..dim {
                tile.with_column(
                    axis,
                    #[inline(always)]
                    |out| get(axis).store(out),
                );
            }
        } else if adjacent && dim >= 4 {
            tile.store_columns(simd, S::F64_LANES.min(4), get);
        } else if adjacent && dim >= 2 {
            tile.store_columns(simd, S::F64_LANES.min(2), get);
        } else {
            for axis in 0..dim {
                tile.scatter(axis, cast_slice(&get(axis).raw));
            }
        }
    }

    /// The inverse of [`Points::load_tile`].
    #[inline(never)]
    pub fn store_tile<S: Level>(&mut self, simd: S, first: usize, tile: &[Row<S>], reversed: bool) {
        let dim = self.read().dim();
        at_level!(simd => self.store(
            simd,
            first,
            #[inline(always)]
            |axis| Wide::new(simd, tile[if reversed { dim - 1 - axis } else { axis }]),
        ));
    }

    /// The inverse of [`Points::load`], for the points of one tile.
    #[cfg_attr(optimised, inline(always))]
    fn store_columns<S: Level>(&mut self, simd: S, fields: usize, get: impl Fn(usize) -> Wide<S>) {
        let ((dim, count), width) = (self.matrix.shape(), Wide::<S>::WIDTH);
        if count == width && self.matrix.strides().1 == dim {
            return self.with_slice(
                #[inline(always)]
                |flat| {
                    records(
                        simd,
                        dim,
                        fields,
                        get,
                        #[inline(always)]
                        |point, start, record| {
                            flat[point * dim + start..][..fields].copy_from_slice(record);
                        },
                    );
                },
            );
        }
        records(
            simd,
            dim,
            fields,
            get,
            #[inline(always)]
            |point, start, record| {
                if point < count {
                    self.with_column(
                        point,
                        #[inline(always)]
                        |point| point[start..][..fields].copy_from_slice(record),
                    );
                }
            },
        );
    }

    #[inline(never)]
    fn scatter(&mut self, axis: usize, lanes: &[f64]) {
        for point in 0..self.read().count() {
            self.matrix[self.orientation.order((axis, point))] = lanes[point];
        }
    }
}

/// Transposes a tile, so many `fields` at a time, and calls `put(point, first_axis, values)`.
#[cfg_attr(optimised, inline(always))]
fn records<S: Level>(
    simd: S,
    dim: usize,
    fields: usize,
    get: impl Fn(usize) -> Wide<S>,
    mut put: impl FnMut(usize, usize, &[f64]),
) {
    for group in 0..dim.div_ceil(fields) {
        // The last group overlaps its neighbour, so as not to write past the point.
        let start = (group * fields).min(dim - fields);
        let mut halves = [[S::f64s::zeroed(); 4]; 2];
        for i in 0..fields {
            [halves[0][i], halves[1][i]] = get(start + i).raw;
        }
        for half in 0..2 {
            interleave(
                simd,
                fields,
                halves[half],
                #[inline(always)]
                |lane, record| put(half * S::F64_LANES + lane, start, record),
            );
        }
    }
}
