//! Arguments that are a number for a scalar prior, and a vector for a vector one.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector};

use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::linalg::{AsVector, VectorOf, with_checked_copy};

/// An observation, as the library holds it: `f64` or an owned vector.
pub trait Point: Clone + std::fmt::Debug + PartialEq {
    fn coordinates(&self) -> &[f64];
}

impl Point for f64 {
    fn coordinates(&self) -> &[f64] {
        std::slice::from_ref(self)
    }
}

impl<D: Dim> Point for OVector<f64, D>
where
    DefaultAllocator: Allocator<D>,
{
    fn coordinates(&self) -> &[f64] {
        self.as_slice()
    }
}

/// What may be passed for a point `X`: a number by value, and any vector by reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observation of this prior",
    note = "a scalar prior takes an `f64`, and a vector prior a reference to a vector, slice or array"
)]
pub trait PointOf<X> {
    fn view(&self) -> Entries<'_>;

    /// Runs `body` on a copy, once that is known to be finite and of the right length.
    fn with_checked<T>(&self, dim: usize, body: impl FnOnce(&mut [f64]) -> Result<T>) -> Result<T> {
        with_checked_copy("x", &self.view(), dim, body)
    }
}

impl PointOf<f64> for f64 {
    fn view(&self) -> Entries<'_> {
        self.coordinates().as_entries()
    }

    fn with_checked<T>(&self, _: usize, body: impl FnOnce(&mut [f64]) -> Result<T>) -> Result<T> {
        body(&mut [check::finite("x", *self)?])
    }
}

impl<D: Dim, V: AsVector + ?Sized> PointOf<OVector<f64, D>> for &V
where
    DefaultAllocator: Allocator<D>,
{
    fn view(&self) -> Entries<'_> {
        self.as_entries()
    }
}

/// A [`Point`] that has been lent, as generic code holds one.
pub(crate) struct Lent<'a, X>(pub &'a X);

impl<X: Point> PointOf<X> for Lent<'_, X> {
    fn view(&self) -> Entries<'_> {
        self.0.coordinates().as_entries()
    }
}

/// What may be passed for a known mean `X`: a number, or any vector parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mean for this prior",
    note = "a scalar prior takes an `f64`, and a Wishart a vector, an array or a `Vec`"
)]
pub trait MeanOf<X> {
    fn into_mean(self, dim: usize) -> Result<X>;
}

impl MeanOf<f64> for f64 {
    fn into_mean(self, _: usize) -> Result<f64> {
        check::finite("mean", self)
    }
}

impl<D: Dim, V: VectorOf<D>> MeanOf<OVector<f64, D>> for V
where
    DefaultAllocator: Allocator<D>,
{
    fn into_mean(self, dim: usize) -> Result<OVector<f64, D>> {
        self.checked("mean", D::from_usize(dim))
    }
}
