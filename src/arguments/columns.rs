//! What may be passed to a solve.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, OVector, Storage, U1};

use super::parameter::copied;
use super::{AsVector, IntoMatrix, for_pointers};
use crate::check;
use crate::error::Result;

/// What a matrix of dimension `D` acts on: any vector, or the columns of a nalgebra matrix.
///
/// The result has the shape of a nalgebra argument, and is otherwise a column of dimension `D`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a vector or a nalgebra matrix of `f64`")]
pub trait AsColumns<D: Dim> {
    /// The rows of the result.
    type Rows: Dim;
    /// The columns of the result.
    type Columns: Dim;

    /// A copy, if it holds vectors of the length `dim`. Errors call it `name`.
    fn to_columns(&self, name: &str, dim: usize) -> Result<OMatrix<f64, Self::Rows, Self::Columns>>
    where
        DefaultAllocator: Allocator<Self::Rows, Self::Columns>;
}

impl<D: Dim, R: Dim, C: Dim, S: Storage<f64, R, C>> AsColumns<D> for Matrix<f64, R, C, S> {
    type Rows = R;
    type Columns = C;

    #[inline]
    fn to_columns(&self, name: &str, dim: usize) -> Result<OMatrix<f64, R, C>>
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let is_row = R::is::<U1>() && dim > 1;
        check::dimension(name, if is_row { self.ncols() } else { self.nrows() }, dim)?;
        self.into_matrix(name)
    }
}

macro_rules! vectors {
    ($([$($generics:tt)*] $vector:ty),*) => {$(
        impl<D: Dim, $($generics)*> AsColumns<D> for $vector {
            type Rows = D;
            type Columns = U1;

            #[inline]
            fn to_columns(&self, name: &str, dim: usize) -> Result<OVector<f64, D>>
            where
                DefaultAllocator: Allocator<D>,
            {
                copied(name, self.as_entries(), D::from_usize(dim))
            }
        }
    )*};
}

vectors!([] [f64], [] Vec<f64>, [const N: usize] [f64; N]);

#[cfg(feature = "ndarray")]
vectors!([] ndarray::ArrayRef1<f64>, [S: ndarray::Data<Elem = f64>] ndarray::ArrayBase<S, ndarray::Ix1>);

macro_rules! forward {
    ([$($generics:tt)*] $pointer:ty => $target:ty) => {
        impl<D: Dim, $($generics)*> AsColumns<D> for $pointer where $target: AsColumns<D> {
            type Rows = <$target>::Rows;
            type Columns = <$target>::Columns;

            #[inline]
            fn to_columns(&self, name: &str, dim: usize) -> Result<OMatrix<f64, Self::Rows, Self::Columns>>
            where
                DefaultAllocator: Allocator<Self::Rows, Self::Columns>,
            {
                <$target>::to_columns(self, name, dim)
            }
        }
    };
}

for_pointers!(forward);
