//! What may be passed as a vector or a matrix that the callee keeps.

use nalgebra::allocator::Allocator;
use nalgebra::{
    Const, DVector, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage, RowVector,
    SVector, Storage, U1, Vector,
};

use super::{AsVector, Entries, RowLength, views};
use crate::check;
use crate::error::Result;

/// A vector parameter that sets the dimension `D`: a nalgebra column or row (owned, borrowed or a
/// view), an array (a fixed size), or a `Vec`, a slice or an `ndarray` array (a dynamic size).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector of `f64` of dimension `{D}`",
    note = "an array has a fixed size, and a `Vec` or a slice a dynamic one"
)]
pub trait IntoVector<D: Dim>
where
    DefaultAllocator: Allocator<D>,
{
    /// The owned vector, in the same allocation where there is one. Errors call it `name`.
    fn into_vector(self, name: &str) -> Result<OVector<f64, D>>;
}

impl<D: Dim, S: Storage<f64, D>> IntoVector<D> for Vector<f64, D, S>
where
    DefaultAllocator: Allocator<D>,
{
    #[inline]
    fn into_vector(self, name: &str) -> Result<OVector<f64, D>> {
        self.into_matrix(name)
    }
}

impl<D: Dim, S: Storage<f64, D>> IntoVector<D> for &Vector<f64, D, S>
where
    DefaultAllocator: Allocator<D>,
{
    #[inline]
    fn into_vector(self, name: &str) -> Result<OVector<f64, D>> {
        self.into_matrix(name)
    }
}

impl<const N: usize> IntoVector<Const<N>> for [f64; N] {
    #[inline]
    fn into_vector(self, _: &str) -> Result<SVector<f64, N>> {
        Ok(self.into())
    }
}

impl<const N: usize> IntoVector<Const<N>> for &[f64; N] {
    #[inline]
    fn into_vector(self, _: &str) -> Result<SVector<f64, N>> {
        Ok((*self).into())
    }
}

impl IntoVector<Dyn> for Vec<f64> {
    #[inline]
    fn into_vector(self, _: &str) -> Result<DVector<f64>> {
        Ok(self.into())
    }
}

/// A copy of a vector that has the length `dim`.
#[inline]
pub(super) fn copied<D: Dim>(name: &str, entries: Entries<'_>, dim: D) -> Result<OVector<f64, D>>
where
    DefaultAllocator: Allocator<D>,
{
    check::length(name, entries.len(), dim.value())?;
    check::allocatable(name, dim.value(), 1)?;
    Ok(OVector::from_fn_generic(dim, U1, |i, _| entries[i]))
}

/// Makes parameters of vectors that are copied, each with the dimension that it sets.
macro_rules! copied_vectors {
    ($([$($generics:tt)*] $vector:ty: $dim:ty),* $(,)?) => {$(
        impl<$($generics)*> IntoVector<$dim> for $vector
        where
            DefaultAllocator: Allocator<$dim>,
        {
            #[inline]
            fn into_vector(self, name: &str) -> Result<OVector<f64, $dim>> {
                let entries = self.as_entries();
                copied(name, entries, <$dim>::from_usize(entries.len()))
            }
        }

        vectors_of!([$($generics)*] $vector);
    )*};
}

/// A vector parameter whose dimension `D` another argument sets. Here an array or a `Vec` suits
/// both fixed and dynamic sizes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector of `f64` of dimension `{D}`")]
pub trait VectorOf<D: Dim>
where
    DefaultAllocator: Allocator<D>,
{
    /// The owned vector, if it is finite and has the length `dim`. Errors call it `name`.
    fn checked(self, name: &str, dim: D) -> Result<OVector<f64, D>>;
}

macro_rules! vectors_of {
    ($([$($generics:tt)*] $vector:ty),*) => {$(
        impl<D: Dim, $($generics)*> VectorOf<D> for $vector
        where
            DefaultAllocator: Allocator<D>,
        {
            #[inline]
            fn checked(self, name: &str, dim: D) -> Result<OVector<f64, D>> {
                let vector = copied(name, self.as_entries(), dim)?;
                check::each(name, vector.as_slice(), check::finite)?;
                Ok(vector)
            }
        }
    )*};
}

vectors_of!(
    [S: Storage<f64, D>] &Vector<f64, D, S>,
    [const N: usize] [f64; N],
    [const N: usize] &[f64; N],
    [] Vec<f64>
);

copied_vectors!(
    [] &Vec<f64>: Dyn,
    [] &[f64]: Dyn,
    [] Entries<'_>: Dyn,
    [C: RowLength, S: RawStorage<f64, U1, C>] RowVector<f64, C, S>: C,
    [C: RowLength, S: RawStorage<f64, U1, C>] &RowVector<f64, C, S>: C,
);

#[cfg(feature = "ndarray")]
copied_vectors!(
    [] &ndarray::ArrayRef1<f64>: Dyn,
    [S: ndarray::Data<Elem = f64>] ndarray::ArrayBase<S, ndarray::Ix1>: Dyn,
    [S: ndarray::Data<Elem = f64>] &ndarray::ArrayBase<S, ndarray::Ix1>: Dyn,
);

impl<D: Dim, S: Storage<f64, D>> VectorOf<D> for Vector<f64, D, S>
where
    DefaultAllocator: Allocator<D>,
{
    #[inline]
    fn checked(self, name: &str, dim: D) -> Result<OVector<f64, D>> {
        check::length(name, self.len(), dim.value())?;
        let vector = self.into_vector(name)?;
        check::each(name, vector.as_slice(), check::finite)?;
        Ok(vector)
    }
}

/// A matrix parameter: a nalgebra matrix, owned, borrowed or a view.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `{R}` by `{C}` matrix of `f64`")]
pub trait IntoMatrix<R: Dim, C: Dim>
where
    DefaultAllocator: Allocator<R, C>,
{
    /// The owned matrix, in the same allocation where there is one. Errors call it `name`.
    fn into_matrix(self, name: &str) -> Result<OMatrix<f64, R, C>>;
}

impl<R: Dim, C: Dim, S: Storage<f64, R, C>> IntoMatrix<R, C> for Matrix<f64, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
{
    #[inline]
    fn into_matrix(self, name: &str) -> Result<OMatrix<f64, R, C>> {
        check::allocatable(name, self.nrows(), self.ncols())?;
        Ok(views::owned(self))
    }
}

impl<R: Dim, C: Dim, S: Storage<f64, R, C>> IntoMatrix<R, C> for &Matrix<f64, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
{
    #[inline]
    fn into_matrix(self, name: &str) -> Result<OMatrix<f64, R, C>> {
        check::allocatable(name, self.nrows(), self.ncols())?;
        Ok(views::cloned(self))
    }
}
