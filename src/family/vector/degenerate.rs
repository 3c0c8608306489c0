//! The Gaussian whose covariance may be singular.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, MatrixView, RawStorage};

use super::VectorGaussian;
use crate::error::Result;
use crate::kernel::view;
use crate::linalg::{Allocate, IntoMatrix, Semidefinite, VectorOf};

/// A Gaussian that lives on a subspace through its mean: the covariance Σ is only semi-definite.
///
/// With r the rank, the density on the subspace is (2π)^{−r/2} pdet(Σ)^{−1/2}
/// exp(−½ (x − μ)ᵀΣ⁺(x − μ)), where pdet is the product of the positive eigenvalues and Σ⁺ the
/// pseudo-inverse. Off the subspace it is 0. It is SciPy's
/// `multivariate_normal(mean, cov, allow_singular=True)`, and has every call of [`VectorGaussian`].
///
/// Units do not affect the rank, or which points are on the subspace. On each axis a point may
/// stray by 1e-8 standard deviations for each unit of its Mahalanobis distance, and by what
/// rounding leaves unknown of Σ and μ. So every draw is on the subspace.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// // The third axis is the sum of the other two.
/// let covariance = matrix![1.0, 0.0, 1.0; 0.0, 2.0, 2.0; 1.0, 2.0, 3.0];
/// let gaussian = DegenerateGaussian::from_covariance([0.0; 3], covariance)?;
/// assert_eq!(gaussian.rank(), 2);
/// assert!(gaussian.pdf(&[0.5, 1.0, 1.5]) > 0.0);
/// assert_eq!(gaussian.pdf(&[0.5, 1.0, 1.6]), 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type DegenerateGaussian<D = Dyn> = VectorGaussian<D, Semidefinite<D>>;

impl<D: Dim> DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the mean μ and a positive semi-definite covariance Σ.
    ///
    /// An axis adds to the rank if the others leave more than 1e-12 of its variance. A pivot below
    /// −1e-10 of its variance is refused.
    pub fn from_covariance(
        mean: impl VectorOf<D>,
        covariance: impl IntoMatrix<D, D>,
    ) -> Result<Self> {
        let covariance = covariance.into_matrix("covariance")?;
        let mean = mean.checked("mean", covariance.shape_generic().0)?;
        let covariance = Semidefinite::from_covariance(view(&covariance), &mean)?;
        Ok(Self::from_parts(mean, covariance))
    }

    /// From the mean μ and any D×k factor F of Σ = FFᵀ, in O(Dk²). The columns need not be
    /// independent.
    ///
    /// A factor determines twice the digits that Σ does: an axis adds to the rank if the others
    /// leave more than 1e-12 of its standard deviation.
    pub fn from_factor<K: Dim, S: RawStorage<f64, D, K>>(
        mean: impl VectorOf<D>,
        factor: impl std::borrow::Borrow<Matrix<f64, D, K, S>>,
    ) -> Result<Self> {
        let factor = factor.borrow();
        crate::check::allocatable("factor", factor.nrows(), factor.ncols())?;
        let mean = mean.checked("mean", factor.shape_generic().0)?;
        let covariance = Semidefinite::from_factor(view(factor), &mean)?;
        Ok(Self::from_parts(mean, covariance))
    }

    /// A D×r factor F of Σ = FFᵀ, whose columns are independent.
    pub fn factor(&self) -> MatrixView<'_, f64, D, Dyn, Dyn, Dyn> {
        self.shape.spread.factor()
    }

    /// The dimension r of the subspace. At 0 every draw is the mean, whose density is 1.
    pub fn rank(&self) -> usize {
        self.shape.spread.rank()
    }
}
