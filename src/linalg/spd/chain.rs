//! The chain rules that carry a gradient in an [`Spd`], or in its factor, to its unconstrained
//! coordinates.

use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, RawStorage};

use super::unconstrained::Chart;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, PointsMut, Shape, Triangle, norm, transform};
use crate::linalg::{Allocate, AsVectorMut, Spd, check_finite, saturate};

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The chain rule for [`from_unconstrained`](Self::from_unconstrained), at this matrix A.
    ///
    /// Given `gradient`, the derivatives of a function f in all D² entries of A, it writes the
    /// gradient of f in the coordinates to `out`. That of the log-Jacobian is not included, since
    /// the priors' unconstrained densities have it.
    ///
    /// A gradient in the matrix has lost twice the digits of one in its factor. Where there is a
    /// choice, use [`factor_chain_to_unconstrained`](Self::factor_chain_to_unconstrained).
    pub fn chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        let lower = self.cholesky();
        Chart::Covariance.pull_back(&lower, &in_factor(&lower, gradient)?, out)
    }

    /// [`chain_to_unconstrained`](Self::chain_to_unconstrained) for the coordinates of
    /// [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    pub fn correlation_chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        let lower = self.correlation_factor("matrix")?;
        Chart::Correlation.pull_back(&lower, &in_factor(&lower, gradient)?, out)
    }

    /// The chain rule for [`from_unconstrained`](Self::from_unconstrained), from a gradient in the
    /// factor. It takes O(D²) time.
    ///
    /// The lower triangle of the finite D×D `gradient` holds the derivatives of a function f in the
    /// entries of [`cholesky`](Self::cholesky); the rest is not used. It writes the gradient of f in the
    /// coordinates to `out`, without that of the log-Jacobian.
    ///
    /// ```
    /// use bartlett::nalgebra::vector;
    /// use bartlett::prelude::*;
    ///
    /// // f = aᵀLz has the gradient azᵀ in L.
    /// let (a, z) = (vector![1.0, 2.0], vector![3.0, 5.0]);
    /// let (covariance, _) = Spd::from_unconstrained(2, &[0.0, 0.7, 0.0])?;
    /// let mut gradient = [0.0; 3];
    /// covariance.factor_chain_to_unconstrained(&(a * z.transpose()), &mut gradient)?;
    /// assert_eq!(gradient, [3.0, 6.0, 10.0]);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn factor_chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        check_gradient(self.dim(), gradient)?;
        Chart::Covariance.pull_back(self.in_form(false).held(), gradient, out)
    }

    /// [`factor_chain_to_unconstrained`](Self::factor_chain_to_unconstrained) for the coordinates of
    /// [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    pub fn correlation_factor_chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        check_gradient(self.dim(), gradient)?;
        Chart::Correlation.pull_back(&self.correlation_factor("matrix")?, gradient, out)
    }

    /// [`factor_chain_to_unconstrained`](Self::factor_chain_to_unconstrained) for the coordinates of
    /// [`scaled_correlation_from_unconstrained`](Self::scaled_correlation_from_unconstrained).
    pub fn scaled_correlation_factor_chain_to_unconstrained<R: Dim, C: Dim>(
        &self,
        gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        check_gradient(self.dim(), gradient)?;
        Chart::ScaledCorrelation.pull_back(self.in_form(false).held(), gradient, out)
    }
}

impl Chart {
    /// Writes the gradient in the coordinates, given the `slopes` in the factor `lower`.
    fn pull_back<D: Dim, R: Dim, C: Dim>(
        self,
        lower: &OMatrix<f64, D, D>,
        slopes: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()>
    where
        DefaultAllocator: Allocate<D>,
    {
        let dim = lower.nrows();
        let mut out = out.as_entries_mut().checked("out", self.length(dim))?;
        let mut write = |at, mut slope: f64| {
            saturate(std::slice::from_mut(&mut slope));
            out[self.index(dim, at)] = slope;
        };
        for i in 0..dim {
            // The slope in the log of the length of what is left of the row.
            let (mut rest, mut of_rest) = (lower[(i, i)], slopes[(i, i)] * lower[(i, i)]);
            for j in (0..i).rev() {
                let (entry, slope) = (lower[(i, j)], slopes[(i, j)]);
                if self == Self::Covariance {
                    write((i, j), slope);
                    continue;
                }
                // A partial correlation moves its own entry, and shrinks the rest of the row.
                let length = norm(&[rest, entry]);
                write(
                    (i, j),
                    slope * rest * (rest / length) - of_rest * (entry / length),
                );
                (rest, of_rest) = (length, of_rest + slope * entry);
            }
            if self != Self::Correlation {
                write((i, i), of_rest);
            }
        }
        Ok(())
    }
}

fn check_gradient<R: Dim, C: Dim>(
    dim: usize,
    gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
) -> Result<()> {
    check::shape("gradient", gradient.shape(), (dim, dim))?;
    check_finite("gradient", gradient)
}

/// (G + Gᵀ)L in its lower triangle: the gradient in L of a function whose gradient in LLᵀ is G.
fn in_factor<D: Dim, R: Dim, C: Dim>(
    lower: &OMatrix<f64, D, D>,
    gradient: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
) -> Result<OMatrix<f64, D, D>>
where
    DefaultAllocator: Allocate<D>,
{
    let dim = lower.nrows();
    check_gradient(dim, gradient)?;
    let mut sum = lower.map_with_location(|i, j, _| gradient[(i, j)] + gradient[(j, i)]);
    let rows = PointsMut::from_slice(sum.as_mut_slice(), dim, Orientation::Rows);
    transform(
        Triangle::new(lower.as_slice(), dim).transpose(),
        rows,
        Shape::Dense,
    );
    Ok(sum)
}
