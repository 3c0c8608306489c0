//! A batch of points in the caller's memory, and its way into tiles.
//!
//! In a tile the lanes run across points. Points stored as rows already lie that way; points
//! stored as columns are transposed in registers; any other stride is read entry by entry.

use std::ops::Range;

use bytemuck::Zeroable;
use nalgebra::{DMatrixView, Dim, Dyn, Matrix, RawStorage, U1};

use super::indirect::Indirect;
use crate::arguments::{Entries, EntriesMut};
pub use crate::arguments::{Orientation, View, view};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide, deinterleave};
use crate::kernel::simd::level::{Level, at_level};
use crate::kernel::simd::number::Number;

/// One column of a matrix, as a slice.
#[cfg_attr(optimised, inline(always))]
pub fn column<'a, T: Number>(matrix: &'a DMatrixView<'_, T>, index: usize) -> &'a [T] {
    matrix.column(index).data.into_slice()
}

/// Runs `body` on a vector's entries, which are copied only if they are not adjacent.
#[cfg_attr(optimised, inline(always))]
pub fn with_slice<T>(vector: Entries<'_>, body: impl FnOnce(&[f64]) -> T) -> T {
    if let Some(slice) = vector.as_slice() {
        return body(slice);
    }
    with_scratch(vector.len(), |copy| {
        vector.copy_part(0..copy.len(), copy);
        body(copy)
    })
}

/// Lets `body` change a vector's entries, which are copied only if they are not adjacent.
#[cfg_attr(optimised, inline(always))]
pub fn with_slice_mut<T>(mut vector: EntriesMut<'_>, body: impl FnOnce(&mut [f64]) -> T) -> T {
    if let Some(slice) = vector.as_mut_slice() {
        return body(slice);
    }
    with_scratch(vector.len(), |copy| {
        copy.iter_mut()
            .enumerate()
            .for_each(|(i, to)| *to = vector[i]);
        let result = body(copy);
        vector.write(0, copy);
        result
    })
}

/// Points to read. Those that a caller's batch gives are `Points<f64>`, whatever it holds.
#[derive(Clone, Copy)]
pub struct Points<'a, T: Number = f64> {
    /// For `indirect` points it has their shape alone, at strides of 0.
    pub(super) matrix: View<'a, T>,
    pub(super) indirect: Option<Indirect<'a>>,
    /// How the points lie in memory.
    pub(super) orientation: Orientation,
    /// How the caller sees them.
    pub(super) named: Orientation,
}

impl<'a> Points<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new<R: Dim, C: Dim>(
        matrix: &'a Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        orientation: Orientation,
    ) -> Self {
        Self::in_place(view(matrix), orientation)
    }

    /// Runs `body` on one point.
    #[cfg_attr(optimised, inline(always))]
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
}

impl<'a, T: Number> Points<'a, T> {
    #[cfg_attr(optimised, inline(always))]
    pub(in crate::kernel) fn in_place(matrix: View<'a, T>, orientation: Orientation) -> Self {
        Self {
            matrix,
            indirect: None,
            orientation,
            named: orientation,
        }
    }

    /// The points of a column-major matrix with so many rows.
    #[cfg_attr(optimised, inline(always))]
    pub fn from_slice(values: &'a [T], rows: usize, orientation: Orientation) -> Self {
        let matrix = View::from_slice_with_strides(values, rows, values.len() / rows, 1, rows);
        Self::in_place(matrix, orientation)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn dim(&self) -> usize {
        self.orientation.order(self.matrix.shape()).0
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn count(&self) -> usize {
        self.orientation.order(self.matrix.shape()).1
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn get(&self, axis: usize, point: usize) -> f64 {
        let index = self.orientation.order((axis, point));
        match &self.indirect {
            None => self.matrix[index].into(),
            Some(indirect) => indirect.get(index),
        }
    }

    /// The row and column by which the caller knows an entry.
    pub fn index(&self, axis: usize, point: usize) -> (usize, usize) {
        self.named.order((axis, point))
    }

    /// Some of the axes of some of the points.
    #[cfg_attr(optimised, inline(always))]
    pub fn part(&self, axes: Range<usize>, points: Range<usize>) -> Points<'_, T> {
        let start = self.orientation.order((axes.start, points.start));
        let shape = self.orientation.order((axes.len(), points.len()));
        Points {
            matrix: self.matrix.view(start, shape),
            indirect: self.indirect.map(|indirect| indirect.from(start)),
            ..*self
        }
    }

    /// Whether the entries of each point are adjacent in memory.
    #[cfg_attr(optimised, inline(always))]
    pub fn has_adjacent_axes(&self) -> bool {
        self.orientation == Orientation::Columns && self.matrix.strides().0 == 1
    }

    /// The matrix, whose row stride must be 1, in a form that [`column()`] can slice.
    #[cfg_attr(optimised, inline(always))]
    pub fn adjacent(&self) -> DMatrixView<'_, T> {
        (&self.matrix).into()
    }

    /// All the entries, if each point is adjacent to the next.
    #[cfg_attr(optimised, inline(always))]
    pub fn as_slice(&self) -> Option<&[T]> {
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
    /// past the last point hold zeros or copies of it.
    #[cfg_attr(optimised, inline(always))]
    pub fn load<S: Level>(&self, simd: S, first: usize, mut put: impl FnMut(usize, Wide<S>)) {
        let (dim, adjacent) = (self.dim(), self.matrix.strides().0 == 1);
        if adjacent && self.orientation == Orientation::Rows {
            // A copy of the view stays in registers, whatever `put` writes.
            let matrix = self.adjacent();
            for axis in 0..matrix.ncols() {
                put(axis, T::load_padded(simd, &column(&matrix, axis)[first..]));
            }
        } else if adjacent && dim >= 2 {
            let (matrix, mut points) = (self.adjacent(), [&[][..]; MAX_WIDTH]);
            for lane in 0..Wide::<S>::WIDTH {
                points[lane] = column(&matrix, (matrix.ncols() - 1).min(first + lane));
            }
            load_points(simd, &points, dim, put);
        } else {
            for axis in 0..dim {
                put(axis, Wide::load(simd, &self.gather(axis, first)));
            }
        }
    }

    /// Copies the tile that starts at point `first` to the rows of `tile`, in order or `reversed`.
    #[inline(never)]
    pub fn load_tile<S: Level>(&self, simd: S, first: usize, tile: &mut [Row<S>], reversed: bool) {
        let dim = self.dim();
        at_level!(simd => self.load(
            simd,
            first,
            #[inline(always)]
            |axis, x| tile[if reversed { dim - 1 - axis } else { axis }] = x.raw,
        ));
    }

    #[inline(never)]
    fn gather(&self, axis: usize, first: usize) -> [f64; MAX_WIDTH] {
        let mut lanes = [0.0; MAX_WIDTH];
        for (lane, point) in lanes.iter_mut().zip(first..self.count()) {
            *lane = self.get(axis, point);
        }
        lanes
    }

    /// The memory of as many points again, in a run for each axis.
    #[cfg_attr(optimised, inline(always))]
    pub fn next_runs(&self) -> Ahead {
        let (axis_stride, _) = self.orientation.order(self.matrix.strides());
        let step = if axis_stride == 1 {
            self.count()
        } else {
            axis_stride
        };
        Ahead {
            step: size_of::<T>() * step,
            ..self.ahead::<pulp::Scalar>(self.count())
        }
    }

    /// The memory of the tile that starts at point `first`, which may lie past the end.
    #[cfg_attr(optimised, inline(always))]
    pub fn ahead<S: Level>(&self, first: usize) -> Ahead {
        let (axis_stride, point_stride) = self.orientation.order(self.matrix.strides());
        Ahead {
            address: (self
                .matrix
                .as_ptr()
                .wrapping_add(first.wrapping_mul(point_stride)))
            .addr(),
            // Where each point is adjacent, the tile is one run, fetched in step with the axes.
            step: size_of::<T>()
                * if axis_stride == 1 {
                    Wide::<S>::WIDTH
                } else {
                    axis_stride
                },
        }
    }
}

/// Hands `put` each axis of a tile, given a point for each lane.
#[cfg_attr(optimised, inline(always))]
pub fn load_points<S: Level, T: Number>(
    simd: S,
    points: &[&[T]; MAX_WIDTH],
    dim: usize,
    put: impl FnMut(usize, Wide<S>),
) {
    match dim {
        4.. => load_fields(simd, S::F64_LANES.min(4), points, dim, put),
        2.. => load_fields(simd, S::F64_LANES.min(2), points, dim, put),
        _ => load_fields(simd, 1, points, dim, put),
    }
}

/// Transposes so many `fields` of each point at a time.
#[cfg_attr(optimised, inline(always))]
fn load_fields<S: Level, T: Number>(
    simd: S,
    fields: usize,
    points: &[&[T]; MAX_WIDTH],
    dim: usize,
    mut put: impl FnMut(usize, Wide<S>),
) {
    for group in 0..dim.div_ceil(fields) {
        // The last group overlaps its neighbour, so as not to read past the point.
        let start = (group * fields).min(dim - fields);
        let mut halves = [[S::f64s::zeroed(); 4]; 2];
        for half in 0..2 {
            halves[half] = deinterleave(
                simd,
                fields,
                #[inline(always)]
                |lane| &points[half * S::F64_LANES + lane][..dim][start..],
            );
        }
        for i in 0..fields {
            if start + i >= group * fields {
                put(start + i, Wide::new(simd, [halves[0][i], halves[1][i]]));
            }
        }
    }
}

/// The memory of a tile that will be wanted soon.
#[derive(Clone, Copy)]
pub struct Ahead {
    /// An address, which is never read, and the bytes from one axis to the next.
    address: usize,
    step: usize,
}

impl Ahead {
    /// The shares of the axes from this one on.
    #[cfg_attr(optimised, inline(always))]
    pub fn from(self, axis: usize) -> Self {
        let address = self.address.wrapping_add(axis * self.step);
        Self { address, ..self }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn start(self) -> *const f64 {
        std::ptr::without_provenance(self.address)
    }

    /// Asks for one axis's share of it.
    #[cfg_attr(optimised, inline(always))]
    pub fn fetch<S: Level>(self, simd: S, axis: usize) {
        for line in (0..Wide::<S>::WIDTH).step_by(8) {
            simd.prefetch(self.from(axis).start().wrapping_add(line));
        }
    }
}
