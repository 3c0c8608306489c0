//! Maps between an [`Spd`] and a vector with no constraints, for samplers and optimisers.
//!
//! A covariance is its Cholesky factor with the log of the diagonal. A correlation matrix is the
//! inverse hyperbolic tangents of its canonical partial correlations (Lewandowski, Kurowicka and
//! Joe 2009). Both list the lower triangle row by row.

use std::f64::consts::LN_2;

use nalgebra::{DVector, DefaultAllocator, Dim, Matrix, OMatrix, RawStorage};

use super::square_zeros;
use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, PointsMut, Shape, Triangle, transform};
use crate::linalg::{Allocate, AsVector, AsVectorMut, IntoDim, Spd, check_finite, saturate};
use crate::special::{ln_1p, ln_quotient};

/// The greatest size of a coordinate whose exponential is taken.
const GREATEST_EXPONENT: f64 = 700.0;

/// Which entries of the lower triangle have a coordinate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Chart {
    /// All of them.
    Covariance,
    /// Those below the diagonal.
    Correlation,
}

impl Chart {
    /// The number of coordinates.
    pub(crate) fn length(self, dim: usize) -> usize {
        dim * (dim - 1) / 2 + if self == Self::Covariance { dim } else { 0 }
    }

    /// Each coordinate's index, row and column.
    pub(crate) fn entries(self, dim: usize) -> impl Iterator<Item = (usize, (usize, usize))> {
        let diagonal = usize::from(self == Self::Covariance);
        let row = move |i| (0..i + diagonal).map(move |j| (i, j));
        (0..dim).flat_map(row).enumerate()
    }

    /// Refuses coordinates that are not finite, or not as many as a matrix of `dim` rows has.
    pub(crate) fn check(self, dim: usize, coordinates: Entries<'_>) -> Result<()> {
        check::not_empty("dim", dim)?;
        check::allocatable("dim", dim, dim)?;
        check::length("coordinates", coordinates.len(), self.length(dim))?;
        check::each("coordinates", coordinates.iter(), check::finite)
    }
}

/// ln(1 − tanh² y), which keeps its digits both near 0 and where tanh y rounds to 1.
pub(crate) fn ln_sech_squared(y: f64) -> f64 {
    if y.abs() < 20.0 {
        -ln_1p(y.sinh().powi(2))
    } else {
        2.0 * (LN_2 - y.abs())
    }
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The matrix with these D(D + 1)/2 `coordinates`, and the log-Jacobian of the map from them to
    /// its lower triangle.
    ///
    /// The coordinates are the rows of the Cholesky factor, each ending in the log of its diagonal
    /// entry. They must be finite, and the logs within ±700.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let (covariance, ln_jacobian) = Spd::from_unconstrained(2, &[0.0, 3.0, 0.0])?;
    /// assert_eq!(covariance.to_matrix().as_slice(), [1.0, 3.0, 3.0, 10.0]);
    /// assert_eq!(ln_jacobian, 4f64.ln());
    /// assert_eq!(covariance.to_unconstrained().as_slice(), [0.0, 3.0, 0.0]);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn from_unconstrained(
        dim: impl IntoDim<D>,
        coordinates: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)> {
        Self::from_coordinates(dim.into_dim(), coordinates.as_entries())
    }

    pub(crate) fn from_coordinates(dim: D, y: Entries<'_>) -> Result<(Self, f64)> {
        let size = dim.value();
        Chart::Covariance.check(size, y)?;
        let (mut lower, mut ln_jacobian) = (square_zeros(dim), size as f64 * LN_2);
        for (index, (i, j)) in Chart::Covariance.entries(size) {
            let mut entry = y[index];
            if i == j {
                check::require(
                    entry.abs() <= GREATEST_EXPONENT,
                    format_args!("coordinates[{index}]"),
                    entry,
                    "lie within ±700, as the log of a diagonal entry",
                )?;
                ln_jacobian += (size + 1 - i) as f64 * entry;
                entry = entry.exp();
            }
            lower[(i, j)] = entry;
        }
        Ok((Self::from_parts(lower, false), ln_jacobian))
    }

    /// The inverse of [`from_unconstrained`](Self::from_unconstrained).
    pub fn to_unconstrained(&self) -> DVector<f64> {
        let (direct, chart) = (self.in_form(false), Chart::Covariance);
        let coordinate = |(_, (i, j))| match direct.lower[(i, j)] {
            root if i == j => f64::ln(root),
            entry => entry,
        };
        DVector::from_iterator(
            chart.length(self.dim()),
            chart.entries(self.dim()).map(coordinate),
        )
    }

    /// The correlation matrix with these D(D − 1)/2 finite `coordinates`, and the log-Jacobian of
    /// the map from them to its entries below the diagonal.
    ///
    /// The coordinate of row i and column j is the artanh of the correlation of axes i and j, given
    /// the axes before j. They are listed row by row.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let (correlation, _) = Spd::correlation_from_unconstrained(2, &[0.5])?;
    /// assert_eq!(correlation.to_matrix()[(1, 0)], 0.5f64.tanh());
    /// assert!((correlation.correlation_to_unconstrained()?[0] - 0.5).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn correlation_from_unconstrained(
        dim: impl IntoDim<D>,
        coordinates: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)> {
        let (dim, y) = (dim.into_dim(), coordinates.as_entries());
        let size = dim.value();
        Chart::Correlation.check(size, y)?;
        let (mut lower, mut ln_jacobian) = (square_zeros(dim), 0.0);
        lower.fill_diagonal(1.0);
        // The diagonal entry holds the length that its row has left.
        for (index, (i, j)) in Chart::Correlation.entries(size) {
            let y = y[index];
            lower[(i, j)] = lower[(i, i)] * y.tanh();
            lower[(i, i)] /= y.cosh();
            ln_jacobian += 0.5 * (size - j) as f64 * ln_sech_squared(y);
        }
        Ok((Self::from_parts(lower, false), ln_jacobian))
    }

    /// The inverse of [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    /// Refuses a matrix whose diagonal is not within 1e-8 of 1.
    pub fn correlation_to_unconstrained(&self) -> Result<DVector<f64>> {
        let lower = self.correlation_factor("matrix")?;
        let mut coordinates =
            DVector::<f64>::from(vec![0.0; Chart::Correlation.length(self.dim())]);
        for i in 1..self.dim() {
            let mut rest = lower[(i, i)];
            for j in (0..i).rev() {
                // This ratio is sinh y, which tells apart correlations that round to 1.
                let (entry, ratio) = (lower[(i, j)], lower[(i, j)] / rest);
                coordinates.as_mut_slice()[Chart::Correlation.length(i) + j] =
                    if ratio.abs() < 1e100 {
                        ratio.asinh()
                    } else {
                        (LN_2 + ln_quotient(entry.abs(), rest)).copysign(entry)
                    };
                rest = rest.hypot(entry);
            }
        }
        Ok(coordinates)
    }

    /// The chain rule for [`from_unconstrained`](Self::from_unconstrained), at this matrix A.
    ///
    /// Given `gradient`, the derivatives of a function f in all D² entries of A, it writes the
    /// gradient of f in the coordinates to `out`. That of the log-Jacobian is not included, since
    /// the priors' unconstrained densities have it.
    pub fn chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        let (lower, mut out) = (self.cholesky(), out.as_entries_mut());
        check::length("out", out.len(), Chart::Covariance.length(self.dim()))?;
        let mut slopes = factor_gradient(&lower, gradient)?;
        (0..self.dim()).for_each(|i| slopes[(i, i)] *= lower[(i, i)]);
        saturate(slopes.as_mut_slice());
        for (index, at) in Chart::Covariance.entries(self.dim()) {
            out[index] = slopes[at];
        }
        Ok(())
    }

    /// [`chain_to_unconstrained`](Self::chain_to_unconstrained) for the coordinates of
    /// [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    pub fn correlation_chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        let (lower, mut out) = (self.correlation_factor("matrix")?, out.as_entries_mut());
        check::length("out", out.len(), Chart::Correlation.length(self.dim()))?;
        let slopes = factor_gradient(&lower, gradient)?;
        for i in 1..self.dim() {
            // A coordinate moves its own entry, and shrinks the rest of the row.
            let (mut rest, mut of_rest) = (lower[(i, i)], slopes[(i, i)] * lower[(i, i)]);
            for j in (0..i).rev() {
                let length = rest.hypot(lower[(i, j)]);
                let mut slope = [
                    slopes[(i, j)] * rest * (rest / length) - of_rest * (lower[(i, j)] / length)
                ];
                saturate(&mut slope);
                out[Chart::Correlation.length(i) + j] = slope[0];
                (rest, of_rest) = (length, of_rest + slopes[(i, j)] * lower[(i, j)]);
            }
        }
        Ok(())
    }
}

/// (G + Gᵀ)L in its lower triangle: the gradient in L of a function whose gradient in LLᵀ is G.
fn factor_gradient<D: Dim, R: Dim, C: Dim>(
    lower: &OMatrix<f64, D, D>,
    gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
) -> Result<OMatrix<f64, D, D>>
where
    DefaultAllocator: Allocate<D>,
{
    check::shape("gradient", gradient.shape(), lower.shape())?;
    check_finite("gradient", gradient)?;
    let (dim, mut sum) = (
        lower.nrows(),
        lower.map_with_location(|i, j, _| gradient[(i, j)] + gradient[(j, i)]),
    );
    let rows = PointsMut::from_slice(sum.as_mut_slice(), dim, Orientation::Rows);
    transform(
        Triangle::new(lower.as_slice(), dim).transpose(),
        rows,
        Shape::Dense,
    );
    Ok(sum)
}
