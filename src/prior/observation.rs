//! Arguments that are a number for a scalar prior, and a vector for a vector one.

use std::fmt::Debug;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::linalg::{AsVector, VectorOf};
use crate::stats::{AxisNumbers, Flat};

/// An observation, as the library holds it: `f64` or an owned vector.
pub(crate) trait Point: Flat + Clone + Debug + PartialEq {}

impl<X: Flat + Clone + Debug + PartialEq> Point for X {}

/// Room for the sums of each axis.
pub(crate) fn axis_numbers<D: Dim>(dim: D) -> OVector<AxisNumbers, D>
where
    DefaultAllocator: Allocator<D>,
{
    OVector::repeat_generic(dim, U1, AxisNumbers::default())
}

/// What may be passed for a point `X` of a [`KnownMean`](crate::KnownMean) or a
/// [`KnownCovariance`](crate::KnownCovariance): a number by value, and any vector by reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observation of this prior",
    note = "a scalar prior takes an `f64`, and a vector prior a reference to a vector, slice or array"
)]
#[allow(private_bounds, reason = "how a point is read is private")]
pub trait PointOf<X>: Coordinates + Copy {}

/// The operations behind [`PointOf`].
pub(crate) trait Coordinates {
    fn view(&self) -> Entries<'_>;

    /// Refuses a lone number that is not finite, which has no index to name.
    fn check_number(&self) -> Result<()> {
        Ok(())
    }
}

impl PointOf<f64> for f64 {}

impl Coordinates for f64 {
    fn view(&self) -> Entries<'_> {
        self.numbers().as_entries()
    }

    fn check_number(&self) -> Result<()> {
        check::finite("x", *self).map(drop)
    }
}

impl<D: Dim, V: AsVector + ?Sized> PointOf<OVector<f64, D>> for &V where
    DefaultAllocator: Allocator<D>
{
}

impl<V: AsVector + ?Sized> Coordinates for &V {
    fn view(&self) -> Entries<'_> {
        self.as_entries()
    }
}

/// A [`Point`] that has been lent, as generic code holds one.
#[derive(Clone, Copy)]
pub(crate) struct Lent<'a>(pub &'a [f64]);

impl<X> PointOf<X> for Lent<'_> {}

impl Coordinates for Lent<'_> {
    fn view(&self) -> Entries<'_> {
        self.0.as_entries()
    }
}

/// What may be passed for the mean `X` of a [`KnownMean`](crate::KnownMean): a number, or any vector parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mean for this prior",
    note = "a scalar prior takes an `f64`, and a Wishart a vector, an array or a `Vec`"
)]
pub trait MeanOf<X> {
    /// The mean, if it is finite and of length `dim`.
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
