//! The one place that reads a caller's nalgebra views.
//!
//! nalgebra's iterator finds the end of a column by its address, so at a row stride of 0 it leaves
//! the view. `into_owned`, `amax`, `==` and much else are built on it. Indexing is always right.

use nalgebra::allocator::Allocator;
use nalgebra::{
    DMatrixView, DMatrixViewMut, DVectorView, DefaultAllocator, Dim, Dyn, Matrix, OMatrix,
    RawStorage, Scalar, Storage, U1, Vector,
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

/// A view of any vector that may be iterated over, from the front.
#[inline(always)]
pub fn iterable<T: Scalar, R: Dim>(
    vector: &Vector<T, R, impl RawStorage<T, R>>,
) -> DVectorView<'_, T, Dyn, Dyn> {
    let length = Dyn(vector.nrows());
    if vector.strides().0 == 0 && length.0 > 0 {
        // With both strides 0, the iterator has nowhere to go.
        let entry = std::slice::from_ref(&vector[(0, 0)]);
        return DVectorView::from_slice_with_strides_generic(entry, length, U1, Dyn(0), Dyn(0));
    }
    vector.generic_view_with_steps((0, 0), (length, U1), (0, 0))
}

/// A copy of any matrix.
#[inline]
pub fn copied<R: Dim, C: Dim>(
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
