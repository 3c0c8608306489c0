//! The one place that reads a caller's nalgebra views.
//!
//! nalgebra's iterator finds the end of a column by its address, so at a row stride of 0 it leaves
//! the view. `into_owned`, `amax`, `==` and much else are built on it. Indexing is always right.

use nalgebra::allocator::Allocator;
use nalgebra::{
    DMatrixView, DMatrixViewMut, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, RawStorage, Storage,
};

/// A matrix with any strides, to be read by index alone.
pub type View<'a, T = f64> = DMatrixView<'a, T, Dyn, Dyn>;

/// A matrix with any strides, to be written by index.
pub type ViewMut<'a> = DMatrixViewMut<'a, f64, Dyn, Dyn>;

/// Views any matrix as a [`View`].
#[inline(always)]
pub fn view<T, R: Dim, C: Dim>(matrix: &Matrix<T, R, C, impl RawStorage<T, R, C>>) -> View<'_, T> {
    matrix.view_with_steps((0, 0), matrix.shape(), (0, 0))
}

/// Whether any entry is NaN.
pub fn has_nan<R: Dim, C: Dim>(matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>) -> bool {
    (0..matrix.len()).any(|index| matrix[index].is_nan())
}

/// A copy of any matrix.
#[inline]
fn copied<R: Dim, C: Dim>(
    matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
) -> OMatrix<f64, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    let (rows, columns) = matrix.shape_generic();
    OMatrix::from_fn_generic(rows, columns, |i, j| matrix[(i, j)])
}

/// Any matrix as an owned one, in the same allocation where there is one.
#[inline]
pub fn owned<R: Dim, C: Dim>(
    matrix: Matrix<f64, R, C, impl Storage<f64, R, C>>,
) -> OMatrix<f64, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    match matrix.strides() {
        (0, _) => copied(&matrix),
        _ => matrix.into_owned(),
    }
}

/// [`owned`], for a borrowed matrix.
#[inline]
pub fn cloned<R: Dim, C: Dim>(
    matrix: &Matrix<f64, R, C, impl Storage<f64, R, C>>,
) -> OMatrix<f64, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    match matrix.strides() {
        (0, _) => copied(matrix),
        _ => matrix.clone_owned(),
    }
}
