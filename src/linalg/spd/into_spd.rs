//! What may be passed as a positive-definite parameter.

use nalgebra::{DefaultAllocator, Dim, Matrix, Storage};

use super::validate::{check_square, factor_checked};
use crate::arguments::{cloned, owned};
use crate::error::Result;
use crate::linalg::{Allocate, Spd};

/// A positive-definite parameter: a square nalgebra matrix or an [`Spd`], owned or borrowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a square matrix of `f64` or an `Spd` of dimension `{D}`",
    note = "the nalgebra arguments of one call are all of fixed size, or all dynamic"
)]
pub trait IntoSpd<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    /// Validates and factors a matrix, or passes an `Spd` through. Errors call it `name`.
    fn into_spd(self, name: &str) -> Result<Spd<D>>;
}

impl<D: Dim, S: Storage<f64, D, D>> IntoSpd<D> for &Matrix<f64, D, D, S>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline(always)]
    fn into_spd(self, name: &str) -> Result<Spd<D>> {
        check_square(name, self.shape())?;
        cloned(self).into_spd(name)
    }
}

impl<D: Dim, S: Storage<f64, D, D>> IntoSpd<D> for Matrix<f64, D, D, S>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline(always)]
    fn into_spd(self, name: &str) -> Result<Spd<D>> {
        check_square(name, self.shape())?;
        let (dim, mut lower) = (self.nrows(), owned(self));
        factor_checked(name, lower.as_mut_slice(), dim)?;
        Ok(Spd {
            lower,
            inverted: false,
        })
    }
}

impl<D: Dim> IntoSpd<D> for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn into_spd(self, _: &str) -> Result<Self> {
        Ok(self)
    }
}

impl<D: Dim> IntoSpd<D> for &Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn into_spd(self, _: &str) -> Result<Spd<D>> {
        Ok(self.clone())
    }
}
