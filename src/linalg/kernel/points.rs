//! A batch of points in the caller's memory, and its way into and out of tiles.
//!
//! In a tile the lanes run across points. Points stored as rows already lie that way; points
//! stored as columns are transposed in registers; any other stride is read entry by entry.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};
use nalgebra::{
    DMatrixView, DMatrixViewMut, DVectorView, Dim, Dyn, Matrix, RawStorage, RawStorageMut, U1,
};

use super::lanes::{Lanes, MAX_WIDTH, Wide, deinterleave};
use super::level::Level;
use super::scratch::with_scratch;

/// A matrix with any strides.
pub type View<'a> = DMatrixView<'a, f64, Dyn, Dyn>;
type ViewMut<'a> = DMatrixViewMut<'a, f64, Dyn, Dyn>;

/// Views any matrix as a [`View`].
#[inline(always)]
pub fn view<R: Dim, C: Dim>(matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>) -> View<'_> {
    matrix.view_with_steps((0, 0), matrix.shape(), (0, 0))
}

/// One column of a matrix, as a slice.
#[inline(always)]
pub fn column<'a>(matrix: &'a DMatrixView<'_, f64>, index: usize) -> &'a [f64] {
    matrix.column(index).data.into_slice()
}

/// Whether each point is a row or a column of its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    Rows,
    Columns,
}

impl Orientation {
    /// Turns (axis, point) into (row, column), and back.
    #[inline(always)]
    pub fn order<T>(self, (axis, point): (T, T)) -> (T, T) {
        match self {
            Self::Rows => (point, axis),
            Self::Columns => (axis, point),
        }
    }
}

/// Runs `body` on a vector's entries, which are copied only if they are not adjacent.
#[inline(always)]
pub fn with_slice<T>(vector: DVectorView<'_, f64, Dyn, Dyn>, body: impl FnOnce(&[f64]) -> T) -> T {
    if vector.strides().0 == 1 {
        return body(DVectorView::<f64, U1, Dyn>::from(&vector).as_slice());
    }
    with_scratch(vector.len(), |copy| {
        copy.iter_mut()
            .zip(&vector)
            .for_each(|(to, from)| *to = *from);
        body(copy)
    })
}

/// Points to read.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    matrix: View<'a>,
    orientation: Orientation,
}

impl<'a> Points<'a> {
    #[inline(always)]
    pub fn new<R: Dim, C: Dim>(
        matrix: &'a Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        orientation: Orientation,
    ) -> Self {
        Self {
            matrix: view(matrix),
            orientation,
        }
    }

    /// The points of a column-major matrix with so many rows.
    #[inline(always)]
    pub fn from_slice(values: &'a [f64], rows: usize, orientation: Orientation) -> Self {
        let matrix = View::from_slice_with_strides(values, rows, values.len() / rows, 1, rows);
        Self {
            matrix,
            orientation,
        }
    }

    pub fn matrix(&self) -> &View<'a> {
        &self.matrix
    }

    #[inline(always)]
    pub fn dim(&self) -> usize {
        self.orientation.order(self.matrix.shape()).0
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.orientation.order(self.matrix.shape()).1
    }

    #[inline(always)]
    pub fn get(&self, axis: usize, point: usize) -> f64 {
        self.matrix[self.orientation.order((axis, point))]
    }

    /// Some of the axes of some of the points.
    #[inline(always)]
    pub fn part(&self, axes: Range<usize>, points: Range<usize>) -> Points<'_> {
        let start = self.orientation.order((axes.start, points.start));
        let shape = self.orientation.order((axes.len(), points.len()));
        Points {
            matrix: self.matrix.view(start, shape),
            orientation: self.orientation,
        }
    }

    /// Whether the entries of each point are adjacent in memory.
    #[inline(always)]
    pub fn has_adjacent_axes(&self) -> bool {
        self.orientation == Orientation::Columns && self.matrix.strides().0 == 1
    }

    /// Whether the kernels can read the points by whole registers.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        let packed =
            self.orientation == Orientation::Rows || self.dim() > 8 || self.as_slice().is_some();
        self.matrix.strides().0 == 1 && packed
    }

    /// Calls `body(first, block)` on the points if they are dense, and otherwise on dense copies
    /// of a few at a time.
    pub fn in_dense_blocks(&self, body: &mut dyn FnMut(usize, Points<'_>)) {
        let (dim, count) = (self.dim(), self.count());
        if self.is_dense() {
            return body(0, *self);
        }
        let size = if dim > 4096 {
            1
        } else {
            (4096 / dim).next_multiple_of(MAX_WIDTH)
        }
        .min(count);
        with_scratch(size * dim, |scratch| {
            for first in (0..count).step_by(size.max(1)) {
                let block = self.part(0..dim, first..count.min(first + size));
                body(first, block.copy_to(scratch));
            }
        });
    }

    /// A dense copy, in the order that reads the original most nearly in sequence.
    pub fn copy_to<'b>(&self, scratch: &'b mut [f64]) -> Points<'b> {
        let (matrix, (down, across)) = (self.matrix, self.matrix.strides());
        let (copy, (rows, columns)) = (&mut scratch[..matrix.len()], matrix.shape());
        if down <= across {
            for (j, line) in copy.chunks_exact_mut(rows).enumerate().take(columns) {
                (0..rows).for_each(|i| line[i] = matrix[(i, j)]);
            }
            return Points::from_slice(copy, rows, self.orientation);
        }
        for (i, line) in copy.chunks_exact_mut(columns).enumerate().take(rows) {
            (0..columns).for_each(|j| line[j] = matrix[(i, j)]);
        }
        let turned = if self.orientation == Orientation::Rows {
            Orientation::Columns
        } else {
            Orientation::Rows
        };
        Points::from_slice(copy, columns, turned)
    }

    /// Runs `body` on one point.
    #[inline(always)]
    pub fn with_point<T>(&self, point: usize, body: impl FnOnce(&[f64]) -> T) -> T {
        if self.has_adjacent_axes() {
            return body(column(&self.adjacent(), point));
        }
        with_scratch(self.dim(), |copy| {
            copy.iter_mut()
                .enumerate()
                .for_each(|(axis, x)| *x = self.get(axis, point));
            body(copy)
        })
    }

    /// The matrix, whose row stride must be 1, in a form that [`column`] can slice.
    #[inline(always)]
    pub fn adjacent(&self) -> DMatrixView<'_, f64> {
        (&self.matrix).into()
    }

    /// All the entries, if each point is adjacent to the next.
    #[inline(always)]
    pub fn as_slice(&self) -> Option<&[f64]> {
        if !self.has_adjacent_axes() || self.matrix.strides().1 != self.dim() {
            return None;
        }
        Some(
            self.adjacent()
                .reshape_generic(Dyn(self.matrix.len()), U1)
                .into(),
        )
    }

    /// Hands `put` each axis of the tile that starts at point `first`, in ascending order. Lanes
    /// past the last point hold zeros or copies of it. `dim` is `self.dim()`, which the caller may
    /// know as a constant.
    #[inline(always)]
    pub fn load<S: Level>(
        &self,
        simd: S,
        dim: usize,
        first: usize,
        mut put: impl FnMut(usize, Wide<S>),
    ) {
        let (lanes, last) = (S::F64_LANES, self.count() - 1);
        let adjacent = self.matrix.strides().0 == 1;
        if adjacent && self.orientation == Orientation::Rows {
            for axis in 0..dim {
                put(
                    axis,
                    Wide::load_padded(simd, &column(&self.adjacent(), axis)[first..]),
                );
            }
        } else if adjacent && dim >= lanes {
            let (matrix, mut columns) = (self.adjacent(), [&[][..]; MAX_WIDTH]);
            for lane in 0..2 * lanes {
                columns[lane] = &column(&matrix, last.min(first + lane))[..dim];
            }
            for done in (0..dim).step_by(lanes) {
                // The last square overlaps its neighbour, so as not to read past the point.
                let start = done.min(dim - lanes);
                let square = transposed(
                    simd,
                    lanes,
                    #[inline(always)]
                    |lane| &columns[lane][start..],
                );
                for i in 0..lanes {
                    if start + i >= done {
                        put(start + i, Wide::new(simd, [square[0][i], square[1][i]]));
                    }
                }
            }
        } else if let Some(rest) = self.as_slice().map(|all| &all[first * dim..])
            && let Some(tile) = rest.get(..2 * lanes * dim + lanes)
        {
            // A register holds several short points exactly, or one and the start of the next.
            let exact = dim.is_power_of_two();
            let square = match dim {
                1 => transposed(
                    simd,
                    1,
                    #[inline(always)]
                    |i| &tile[i * lanes..],
                ),
                2 => transposed(
                    simd,
                    2,
                    #[inline(always)]
                    |i| &tile[i * lanes..],
                ),
                _ if exact => transposed(
                    simd,
                    4,
                    #[inline(always)]
                    |i| &tile[i * lanes..],
                ),
                _ => transposed(
                    simd,
                    lanes,
                    #[inline(always)]
                    |i| &tile[i * dim..],
                ),
            };
            for axis in 0..lanes - 1 {
                if axis < dim {
                    put(axis, Wide::new(simd, [square[0][axis], square[1][axis]]));
                }
            }
        } else {
            for axis in 0..dim {
                put(axis, Wide::load(simd, &self.gather(axis, first)));
            }
        }
    }

    #[inline(never)]
    fn gather(&self, axis: usize, first: usize) -> [f64; MAX_WIDTH] {
        let mut lanes = [0.0; MAX_WIDTH];
        for (lane, point) in lanes.iter_mut().zip(first..self.count()) {
            *lane = self.get(axis, point);
        }
        lanes
    }

    /// Asks for the memory of some axes of the tile that starts at point `first`, which may lie
    /// past the end.
    #[inline(always)]
    pub fn prefetch<S: Level>(&self, simd: S, axes: Range<usize>, first: usize) {
        let (axis_stride, point_stride) = self.orientation.order(self.matrix.strides());
        let tile = self
            .matrix
            .as_ptr()
            .wrapping_add(first.wrapping_mul(point_stride));
        // Where each point is adjacent, the tile is one run of memory, fetched in step with the axes.
        let step = if axis_stride == 1 {
            Wide::<S>::WIDTH
        } else {
            axis_stride
        };
        for axis in axes {
            for line in (0..Wide::<S>::WIDTH).step_by(8) {
                simd.prefetch(tile.wrapping_add(axis * step + line));
            }
        }
    }
}

/// Loads `count` registers for each half of a tile, from `source(0)` on, and deinterleaves them.
#[inline(always)]
fn transposed<'a, S: Level>(
    simd: S,
    count: usize,
    source: impl Fn(usize) -> &'a [f64],
) -> [[S::f64s; 8]; 2] {
    let mut halves = [[S::f64s::zeroed(); 8]; 2];
    for half in 0..2 {
        for i in 0..count {
            [halves[half][i]] = Lanes::load(simd, source(half * count + i)).raw;
        }
        deinterleave(simd, &mut halves[half], count);
    }
    halves
}

/// Points to write.
pub struct PointsMut<'a> {
    matrix: ViewMut<'a>,
    orientation: Orientation,
}

impl<'a> PointsMut<'a> {
    #[inline(always)]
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
    #[inline(always)]
    pub fn from_slice(values: &'a mut [f64], rows: usize, orientation: Orientation) -> Self {
        let columns = values.len() / rows;
        let matrix = ViewMut::from_slice_with_strides_mut(values, rows, columns, 1, rows);
        Self {
            matrix,
            orientation,
        }
    }

    #[inline(always)]
    pub fn read(&self) -> Points<'_> {
        Points::new(&self.matrix, self.orientation)
    }

    /// Some of the axes of some of the points.
    #[inline(always)]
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
    #[inline(always)]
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

    #[inline(always)]
    fn with_column(&mut self, index: usize, body: impl FnOnce(&mut [f64])) {
        let mut adjacent: DMatrixViewMut<'_, f64> = (&mut self.matrix).into();
        body(adjacent.column_mut(index).as_mut_slice());
    }

    /// Writes `get(axis)` to each axis of the tile that starts at point `first`.
    #[inline(always)]
    pub fn store<S: Level>(&mut self, simd: S, first: usize, get: impl Fn(usize) -> Wide<S>) {
        let (lanes, dim) = (S::F64_LANES, self.read().dim());
        let count = Wide::<S>::WIDTH.min(self.read().count() - first);
        let adjacent = self.matrix.strides().0 == 1;
        if adjacent && self.orientation == Orientation::Rows {
            for axis in 0..dim {
                self.with_column(
                    axis,
                    #[inline(always)]
                    |out| get(axis).store(&mut out[first..]),
                );
            }
        } else if adjacent && dim >= lanes {
            for done in (0..dim).step_by(lanes) {
                let start = done.min(dim - lanes);
                let mut square = [[S::f64s::zeroed(); 8]; 2];
                for i in 0..lanes {
                    [square[0][i], square[1][i]] = get(start + i).raw;
                }
                for half in 0..2 {
                    deinterleave(simd, &mut square[half], lanes);
                    for i in 0..lanes {
                        if half * lanes + i < count {
                            self.with_column(
                                first + half * lanes + i,
                                #[inline(always)]
                                |point| {
                                    Lanes::new(simd, [square[half][i]])
                                        .store(&mut point[start..][..lanes]);
                                },
                            );
                        }
                    }
                }
            }
        } else {
            for axis in 0..dim {
                let row = get(axis).raw;
                let mut out = self.part(axis..axis + 1, first..first + count);
                let (values, matrix) = (&cast_slice(&row)[..count], &mut out.matrix);
                match out.orientation {
                    Orientation::Rows => (0..count).for_each(|i| matrix[(i, 0)] = values[i]),
                    Orientation::Columns => (0..count).for_each(|i| matrix[(0, i)] = values[i]),
                }
            }
        }
    }
}
