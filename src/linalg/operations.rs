//! The solves and products that every structure of matrix offers in the same form.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OMatrix};

use super::{AsColumns, AsVector};
use crate::check;
use crate::error::Result;
use crate::kernel::{Factors, Orientation, PointsMut, dot, with_scratch};

/// A linear map that belongs to a matrix A = (WᵀW)⁻¹.
#[derive(Clone, Copy)]
pub(crate) enum Map {
    /// W.
    Whiten,
    /// W⁻¹.
    Colour,
    /// W⁻ᵀ.
    Root,
    /// A⁻¹.
    Solve,
}

/// Applies one of the maps of a diagonal matrix, given the entries of its W.
pub(crate) fn scale_columns(whitening: Factors<'_>, map: Map, mut x: PointsMut<'_>) {
    for point in 0..x.read().count() {
        x.with_point(point, |x| match map {
            Map::Whiten => whitening.multiply(x),
            Map::Colour | Map::Root => whitening.divide(x),
            Map::Solve => (0..2).for_each(|_| whitening.multiply(x)),
        });
    }
}

/// Checks the columns of `x`, and maps a copy of them.
pub(crate) fn mapped<D: Dim, X: AsColumns<D> + ?Sized>(
    name: &str,
    x: &X,
    dim: usize,
    map: impl FnOnce(PointsMut<'_>),
) -> Result<OMatrix<f64, X::Rows, X::Columns>>
where
    DefaultAllocator: Allocator<X::Rows, X::Columns>,
{
    let mut result = x.to_columns(name, dim)?;
    super::check_finite(name, &result)?;
    map(PointsMut::from_slice(
        result.as_mut_slice(),
        dim,
        Orientation::Columns,
    ));
    saturate(result.as_mut_slice());
    Ok(result)
}

/// Checks `x`, and gives the squared norm of its image.
pub(crate) fn squared_norm(
    x: &(impl AsVector + ?Sized),
    dim: usize,
    map: impl FnOnce(PointsMut<'_>),
) -> Result<f64> {
    with_checked_copy("x", x, dim, |copy| {
        map(PointsMut::from_slice(copy, dim, Orientation::Columns));
        Ok(nan_to_infinity(dot(copy, copy)))
    })
}

/// Runs `body` on a copy of a vector, once it is known to be finite and of the right length.
#[inline]
pub(crate) fn with_checked_copy<T>(
    name: &str,
    x: &(impl AsVector + ?Sized),
    dim: usize,
    body: impl FnOnce(&mut [f64]) -> Result<T>,
) -> Result<T> {
    let x = x.as_entries();
    check::length(name, x.len(), dim)?;
    with_scratch(dim, |copy| {
        copy.iter_mut().enumerate().for_each(|(i, to)| *to = x[i]);
        check::each(name, &*copy, check::finite)?;
        body(copy)
    })
}

/// A sum of squares of finite inputs, which is NaN only through overflow.
#[inline]
pub(crate) fn nan_to_infinity(sum: f64) -> f64 {
    if sum.is_nan() { f64::INFINITY } else { sum }
}

/// Replaces what has overflowed by the greatest float.
#[inline]
#[allow(clippy::manual_clamp, reason = "`clamp` would keep the NaN of ∞ − ∞")]
pub(crate) fn saturate(values: &mut [f64]) {
    values
        .iter_mut()
        .for_each(|x| *x = x.min(f64::MAX).max(f64::MIN));
}

/// Writes the calls that every structure has, which forward to its `fn map_columns`.
macro_rules! matrix_operations {
    () => {
        /// A⁻¹b, for a vector or a matrix b.
        pub fn solve<X: $crate::linalg::AsColumns<D> + ?Sized>(
            &self,
            b: &X,
        ) -> Result<OMatrix<f64, X::Rows, X::Columns>>
        where
            DefaultAllocator: Allocator<X::Rows, X::Columns>,
        {
            mapped("b", b, self.dim(), |b| self.map_columns(Map::Solve, b))
        }

        /// Wx, for a vector or each column of a matrix, where WᵀW = A⁻¹. It turns noise of
        /// covariance A into noise of unit covariance. W is the inverse of the root that
        /// [`colour`](Self::colour) uses.
        pub fn whiten<X: $crate::linalg::AsColumns<D> + ?Sized>(
            &self,
            x: &X,
        ) -> Result<OMatrix<f64, X::Rows, X::Columns>>
        where
            DefaultAllocator: Allocator<X::Rows, X::Columns>,
        {
            mapped("x", x, self.dim(), |x| self.map_columns(Map::Whiten, x))
        }

        /// The inverse of [`whiten`](Self::whiten): it gives unit noise the covariance A.
        ///
        /// It is Cz, for a root with CCᵀ = A. For a diagonal A, or an [`Spd`](crate::Spd) that holds
        /// its own factor, C is the lower-triangular [`cholesky`](crate::Spd::cholesky). **For an `Spd`
        /// held by its inverse it is not**: with A⁻¹ = KKᵀ, C is the upper-triangular K⁻ᵀ. An
        /// `inverse()` is held so, as are a covariance given as a precision and the draws of a
        /// Wishart given by its rate. Where a gradient is derived for Lz, multiply by `cholesky()`.
        pub fn colour<X: $crate::linalg::AsColumns<D> + ?Sized>(
            &self,
            z: &X,
        ) -> Result<OMatrix<f64, X::Rows, X::Columns>>
        where
            DefaultAllocator: Allocator<X::Rows, X::Columns>,
        {
            mapped("z", z, self.dim(), |z| self.map_columns(Map::Colour, z))
        }

        /// xᵀAx.
        pub fn quadratic_form(&self, x: &(impl AsVector + ?Sized)) -> Result<f64> {
            squared_norm(x, self.dim(), |x| self.map_columns(Map::Root, x))
        }

        /// xᵀA⁻¹x.
        pub fn inverse_quadratic_form(&self, x: &(impl AsVector + ?Sized)) -> Result<f64> {
            squared_norm(x, self.dim(), |x| self.map_columns(Map::Whiten, x))
        }
    };
}
pub(super) use matrix_operations;
