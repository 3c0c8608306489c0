//! What may be passed as a dimension, a vector, a matrix and a batch.

#[cfg(feature = "ndarray")]
mod arrays;
mod batch;
mod lists;
mod views;

pub(crate) use batch::Memory;
pub use batch::{AsBatch, AsBatchMut, Element, Infer, Orientation};
pub use lists::AsPoint;
pub use views::{View, ViewMut, view};

use nalgebra::allocator::Allocator;
use nalgebra::{
    Const, DVector, DVectorView, DVectorViewMut, DefaultAllocator, Dim, Dyn, Matrix, OMatrix,
    OVector, SVector, Storage, U1, Vector,
};

use crate::check;
use crate::error::Result;

/// The one bound that code generic over a dimension needs: `DefaultAllocator: Allocate<D>`.
///
/// It holds for `Dyn` and for every `Const<N>`, so code generic over `const N: usize` omits it.
/// It also follows from nalgebra's own `Allocator<D> + Allocator<D, D>`. Under either bound the
/// compiler takes an unnamed dimension to be `D`, so name any other: `GaussianStats::<Dyn>::new(2)`.
///
/// ```
/// use bartlett::linalg::Allocate;
/// use bartlett::nalgebra::{DefaultAllocator, Dim, matrix};
/// use bartlett::prelude::*;
///
/// fn volume<D: Dim>(a: &Spd<D>) -> f64
/// where
///     DefaultAllocator: Allocate<D>,
/// {
///     (0.5 * a.ln_det()).exp()
/// }
/// assert!((volume(&Spd::new(matrix![4.0, 2.0; 2.0, 2.0])?) - 2.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Allocate<R: Dim, C: Dim = R>:
    Allocator<R> + Allocator<C> + Allocator<R, R> + Allocator<C, C> + Allocator<R, C> + Allocator<C, R>
{
}

impl<R: Dim, C: Dim> Allocate<R, C> for DefaultAllocator where
    Self: Allocator<R>
        + Allocator<C>
        + Allocator<R, R>
        + Allocator<C, C>
        + Allocator<R, C>
        + Allocator<C, R>
{
}

/// A dimension: a `usize` or `Dyn` for a dynamic size, or `Const::<N>` for a fixed one.
///
/// ```
/// use bartlett::{GaussianStats, nalgebra::Const};
///
/// assert_eq!(GaussianStats::new(3)?.dim(), GaussianStats::new(Const::<3>)?.dim());
/// # Ok::<(), bartlett::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give the dimension `{D}`",
    note = "a dynamic size is a `usize`, and a fixed one is `Const::<N>`"
)]
pub trait IntoDim<D: Dim> {
    /// The dimension as nalgebra holds it.
    fn into_dim(self) -> D;
}

impl IntoDim<Dyn> for usize {
    fn into_dim(self) -> Dyn {
        Dyn(self)
    }
}

impl<D: Dim> IntoDim<D> for D {
    fn into_dim(self) -> Self {
        self
    }
}

/// The entries of a caller's vector.
pub type Entries<'a, T = f64> = DVectorView<'a, T, Dyn, Dyn>;

/// The entries of a caller's buffer.
pub type EntriesMut<'a> = DVectorViewMut<'a, f64, Dyn, Dyn>;

/// A point, or a list of weights or counts, read in place: a nalgebra column vector in any
/// storage, a slice, an array or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a column vector, slice, array or `Vec` of `{T}`",
    note = "pass a row of a matrix as `&matrix.row(i).transpose()`"
)]
pub trait AsVector<T = f64> {
    /// The entries, with any stride.
    fn as_vector(&self) -> Entries<'_, T>;
}

impl<T: nalgebra::Scalar, R: Dim, S: nalgebra::RawStorage<T, R>> AsVector<T> for Vector<T, R, S> {
    #[inline]
    fn as_vector(&self) -> Entries<'_, T> {
        views::iterable(self)
    }
}

impl<T: nalgebra::Scalar> AsVector<T> for [T] {
    #[inline]
    fn as_vector(&self) -> Entries<'_, T> {
        let length = Dyn(self.len());
        DVectorView::from_slice_with_strides_generic(self, length, U1, Dyn(1), length)
    }
}

impl<T: nalgebra::Scalar, const N: usize> AsVector<T> for [T; N] {
    #[inline]
    fn as_vector(&self) -> Entries<'_, T> {
        self[..].as_vector()
    }
}

impl<T: nalgebra::Scalar> AsVector<T> for Vec<T> {
    #[inline]
    fn as_vector(&self) -> Entries<'_, T> {
        self[..].as_vector()
    }
}

impl<T, V: AsVector<T> + ?Sized> AsVector<T> for &V {
    #[inline]
    fn as_vector(&self) -> Entries<'_, T> {
        (**self).as_vector()
    }
}

/// A vector parameter that sets the dimension `D`: a nalgebra vector (owned, borrowed or a view),
/// an array (a fixed size), or a `Vec` or slice (a dynamic size).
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

impl IntoVector<Dyn> for &Vec<f64> {
    fn into_vector(self, _: &str) -> Result<DVector<f64>> {
        Ok(self.clone().into())
    }
}

impl IntoVector<Dyn> for &[f64] {
    fn into_vector(self, _: &str) -> Result<DVector<f64>> {
        Ok(self.to_vec().into())
    }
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

macro_rules! forward_vector_of {
    ($([$($generics:tt)*] $vector:ty),*) => {$(
        impl<D: Dim, $($generics)*> VectorOf<D> for $vector
        where
            DefaultAllocator: Allocator<D>,
        {
            #[inline]
            fn checked(self, name: &str, dim: D) -> Result<OVector<f64, D>> {
                let view = self.as_vector();
                check::length(name, view.len(), dim.value())?;
                check::allocatable(name, dim.value(), 1)?;
                let vector = OVector::from_fn_generic(dim, U1, |i, _| view[(i, 0)]);
                check::each(name, vector.as_slice(), check::finite)?;
                Ok(vector)
            }
        }
    )*};
}

forward_vector_of!(
    [S: Storage<f64, D>] &Vector<f64, D, S>,
    [const N: usize] [f64; N],
    [const N: usize] &[f64; N],
    [] Vec<f64>,
    [] &Vec<f64>,
    [] &[f64]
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

/// A buffer for results: a nalgebra column vector in any storage, a slice, an array or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a column vector, slice, array or `Vec` of `f64`"
)]
pub trait AsVectorMut {
    /// The entries, with any stride.
    fn as_vector_mut(&mut self) -> EntriesMut<'_>;
}

impl<R: Dim, S: nalgebra::RawStorageMut<f64, R>> AsVectorMut for Vector<f64, R, S> {
    #[inline]
    fn as_vector_mut(&mut self) -> EntriesMut<'_> {
        self.generic_view_with_steps_mut((0, 0), (Dyn(self.nrows()), U1), (0, 0))
    }
}

impl AsVectorMut for [f64] {
    #[inline]
    fn as_vector_mut(&mut self) -> EntriesMut<'_> {
        let length = Dyn(self.len());
        DVectorViewMut::from_slice_with_strides_generic(self, length, U1, Dyn(1), length)
    }
}

impl<const N: usize> AsVectorMut for [f64; N] {
    #[inline]
    fn as_vector_mut(&mut self) -> EntriesMut<'_> {
        self[..].as_vector_mut()
    }
}

impl AsVectorMut for Vec<f64> {
    #[inline]
    fn as_vector_mut(&mut self) -> EntriesMut<'_> {
        self[..].as_vector_mut()
    }
}
