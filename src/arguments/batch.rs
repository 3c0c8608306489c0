//! What may be passed as a batch of points, and the batches that are nalgebra matrices.

use std::ops::Range;

use nalgebra::{Dim, Matrix, RawStorage, RawStorageMut, Scalar};

use super::for_pointers;
use super::views::{View, ViewMut, view};
use crate::error::Result;

/// A batch of points, of `f64` or `f32`, which is read where it lies or a block at a time.
///
/// | A batch | A point of a `_rows` call | A point of a `_columns` call |
/// |---|---|---|
/// | a nalgebra matrix or view | a row | a column |
/// | an `ndarray` array or view with two axes, under the feature `ndarray` | a row | a column |
/// | a slice, array or `Vec` of arrays, slices, `Vec`s or nalgebra vectors | an item | an item |
/// | a slice, array or `Vec` of numbers, or an `ndarray` array with one axis | a number | a number |
///
/// ```
/// use bartlett::nalgebra::{matrix, vector};
/// use bartlett::prelude::*;
///
/// let stats = GaussianStats::from_rows(&matrix![1.0, 2.0; 3.0, 5.0; 4.0, 4.0])?;
/// let model = MultivariateGaussian::fit(&stats)?;
/// let scores = model.ln_pdf_rows(&[[1.0, 2.0], [2.5, 3.0]])?;
/// assert_eq!(scores, model.ln_pdf_rows(&vec![vector![1.0_f32, 2.0], vector![2.5, 3.0]])?);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of points",
    note = "a batch is a nalgebra matrix, or a slice or `Vec` of arrays or vectors, of `f64` or `f32`",
    note = "an `ndarray` array needs bartlett's feature `ndarray`"
)]
#[allow(private_bounds, reason = "how a batch is read is private")]
pub trait AsBatch: Read {
    /// The dimension of a point in a `_rows` call.
    type RowDim: Dim;
    /// The dimension of a point in a `_columns` call.
    type ColumnDim: Dim;
    /// The number of points in a `_rows` call.
    type RowCount: Dim;
}

/// A batch of points to write: any [`AsBatch`] of `f64` that can be changed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of points that can be written",
    note = "results are `f64`, in a nalgebra matrix, or a slice or `Vec` of arrays or vectors",
    note = "an `ndarray` array needs bartlett's feature `ndarray`"
)]
#[allow(private_bounds, reason = "how a batch is written is private")]
pub trait AsBatchMut: AsBatch + Write {}

/// The numbers that a batch may hold: `f64` or `f32`.
#[allow(private_bounds, reason = "how a batch is read is private")]
pub trait Element: Scalar + Copy + Sync + Into<f64> + Width {}

impl Element for f64 {}
impl Element for f32 {}

/// Makes `f64` the [`Element`] of a batch that leaves it open, as `DMatrix::zeros(3, 2)` does.
///
/// The bound on a matrix holds for both elements. Where `T` is still unknown, the compiler looks
/// for `Done` in the trait object's own type first, and so settles on `f64`.
pub trait Infer<T> {
    /// Always `()`.
    type Done;
}

impl<X: ?Sized> Infer<f32> for X {
    type Done = ();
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

    /// The orientation of the same points in the transposed matrix.
    #[cfg(feature = "ndarray")]
    #[inline(always)]
    pub fn transposed(self) -> Self {
        self.order((Self::Rows, Self::Columns)).0
    }
}

/// The matrix in which a batch lies.
#[derive(Clone, Copy)]
pub(crate) enum Memory<'a> {
    Double(View<'a>),
    Single(View<'a, f32>),
    Scattered(&'a dyn Scattered),
}

/// A matrix that no view describes.
pub(crate) trait Scattered: Sync {
    fn shape(&self) -> (usize, usize);

    /// Writes a block that is not empty to `out`, column after column.
    fn read(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]);
}

pub(crate) trait Width: Sized {
    fn memory(matrix: View<'_, Self>) -> Memory<'_>;
}

impl Width for f64 {
    #[inline(always)]
    fn memory(matrix: View<'_>) -> Memory<'_> {
        Memory::Double(matrix)
    }
}

impl Width for f32 {
    #[inline(always)]
    fn memory(matrix: View<'_, f32>) -> Memory<'_> {
        Memory::Single(matrix)
    }
}

pub(crate) trait Read {
    /// Hands `body` the batch's memory, and how the points of a call of this `orientation` lie in it.
    fn lend<U>(
        &self,
        name: &str,
        orientation: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U>;

    /// Whether the batch has no point from which to learn its dimension.
    fn lacks_dim(&self) -> bool {
        false
    }
}

pub(crate) trait Write {
    /// What [`Read::lend`] lends, or `None` if the batch is [`Scattered`].
    fn in_place(&mut self, orientation: Orientation) -> Option<(ViewMut<'_>, Orientation)>;

    /// Sets one entry of the matrix that [`Read::lend`] lends.
    fn set(&mut self, row: usize, column: usize, value: f64);
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>> AsBatch for Matrix<T, R, C, S>
where
    dyn Infer<f64, Done = ()>: Infer<T, Done = ()>,
{
    type RowDim = C;
    type ColumnDim = R;
    type RowCount = R;
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>> Read for Matrix<T, R, C, S> {
    #[inline(always)]
    fn lend<U>(
        &self,
        _: &str,
        orientation: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        body(T::memory(view(self)), orientation)
    }
}

impl<R: Dim, C: Dim, S: RawStorageMut<f64, R, C>> AsBatchMut for Matrix<f64, R, C, S> {}

impl<R: Dim, C: Dim, S: RawStorageMut<f64, R, C>> Write for Matrix<f64, R, C, S> {
    #[inline(always)]
    fn in_place(&mut self, orientation: Orientation) -> Option<(ViewMut<'_>, Orientation)> {
        let shape = self.shape();
        Some((self.view_with_steps_mut((0, 0), shape, (0, 0)), orientation))
    }

    fn set(&mut self, row: usize, column: usize, value: f64) {
        self[(row, column)] = value;
    }
}

/// Makes a batch of a type that dereferences to one.
macro_rules! forward_batch {
    ([$($generics:tt)*] $pointer:ty => $target:ty) => {
        impl<$($generics)*> AsBatch for $pointer where $target: AsBatch {
            type RowDim = <$target as AsBatch>::RowDim;
            type ColumnDim = <$target as AsBatch>::ColumnDim;
            type RowCount = <$target as AsBatch>::RowCount;
        }

        impl<$($generics)*> Read for $pointer where $target: AsBatch {
            #[inline(always)]
            fn lend<U>(
                &self,
                name: &str,
                orientation: Orientation,
                body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
            ) -> Result<U> {
                <$target>::lend(self, name, orientation, body)
            }

            fn lacks_dim(&self) -> bool {
                <$target>::lacks_dim(self)
            }
        }
    };
}

/// As [`forward_batch`], for writing.
macro_rules! forward_batch_mut {
    ([$($generics:tt)*] $pointer:ty => $target:ty) => {
        impl<$($generics)*> AsBatchMut for $pointer where $target: AsBatchMut {}

        impl<$($generics)*> Write for $pointer where $target: AsBatchMut {
            #[inline(always)]
            fn in_place(&mut self, orientation: Orientation) -> Option<(ViewMut<'_>, Orientation)> {
                <$target>::in_place(self, orientation)
            }

            #[inline(always)]
            fn set(&mut self, row: usize, column: usize, value: f64) {
                <$target>::set(self, row, column, value);
            }
        }
    };
}

for_pointers!(forward_batch);
forward_batch!([P] Vec<P> => [P]);
forward_batch!([P, const N: usize] [P; N] => [P]);

for_pointers!(mut forward_batch_mut);
forward_batch_mut!([P] Vec<P> => [P]);
forward_batch_mut!([P, const N: usize] [P; N] => [P]);

#[cfg(feature = "ndarray")]
forward_batch!([S: ndarray::Data, I] ndarray::ArrayBase<S, I> => ndarray::ArrayRef<S::Elem, I>);

#[cfg(feature = "ndarray")]
forward_batch_mut!(
    [S: ndarray::DataMut, I: ndarray::Dimension] ndarray::ArrayBase<S, I> => ndarray::ArrayRef<S::Elem, I>
);
