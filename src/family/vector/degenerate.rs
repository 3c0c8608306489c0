//! The Gaussian and the t whose matrix may be singular.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, MatrixView, RawStorage};

use super::t::check_dof;
use super::{VectorGaussian, VectorT};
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
    /// An axis adds to the rank if the others leave more than 1e-12 of its variance. A matrix that
    /// rounding has made indefinite is accepted if it is within 1e-6 of semi-definite on a unit
    /// diagonal, or within 1e-10 of its largest variance. What lies below that noise counts as 0.
    pub fn from_covariance(
        mean: impl VectorOf<D>,
        covariance: impl IntoMatrix<D, D>,
    ) -> Result<Self> {
        let covariance = covariance.into_matrix("covariance")?;
        let mean = mean.checked("mean", covariance.shape_generic().0)?;
        let covariance = Semidefinite::from_covariance("covariance", view(&covariance), &mean)?;
        Ok(Self::from_parts(mean, covariance))
    }

    /// [`from_covariance`](Self::from_covariance), where a variance below the absolute `tolerance`,
    /// in any direction, counts as 0. So does a negative one down to −`tolerance`.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // The eigenvalues are 2.001 and −0.001.
    /// let rounded = matrix![1.0, 1.001; 1.001, 1.0];
    /// assert!(DegenerateGaussian::from_covariance([0.0; 2], rounded).is_err());
    /// assert_eq!(DegenerateGaussian::from_covariance_with_tolerance([0.0; 2], rounded, 0.01)?.rank(), 1);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn from_covariance_with_tolerance(
        mean: impl VectorOf<D>,
        covariance: impl IntoMatrix<D, D>,
        tolerance: f64,
    ) -> Result<Self> {
        let covariance = covariance.into_matrix("covariance")?;
        let mean = mean.checked("mean", covariance.shape_generic().0)?;
        let covariance = Semidefinite::with_tolerance(covariance, &mean, tolerance)?;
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

/// A t that lives on a subspace through its location: the scale matrix S is only semi-definite.
///
/// With r the rank, the density on the subspace is proportional to
/// (1 + (x − μ)ᵀS⁺(x − μ)/ν)^{−(ν+r)/2}. It is the law of more contrasts than there are means. Rank
/// and support are judged as for [`DegenerateGaussian`], and it has every call of [`VectorT`].
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// // The three differences of three means.
/// let contrasts = matrix![1.0, -1.0, 0.0; 1.0, 0.0, -1.0; 0.0, 1.0, -1.0];
/// let t = DegenerateT::new(12.0, [0.0; 3], contrasts * contrasts.transpose() / 2.0)?;
/// assert_eq!(t.rank(), 2);
/// assert!(t.pdf(&[1.0, 1.5, 0.5]) > 0.0 && t.pdf(&[1.0, 1.5, 0.6]) == 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type DegenerateT<D = Dyn> = VectorT<D, Semidefinite<D>>;

impl<D: Dim> DegenerateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the degrees of freedom ν, which may be infinite, the location μ and a positive
    /// semi-definite scale matrix S.
    pub fn new(
        dof: f64,
        location: impl VectorOf<D>,
        scale_matrix: impl IntoMatrix<D, D>,
    ) -> Result<Self> {
        let (dof, scale) = (check_dof(dof)?, scale_matrix.into_matrix("scale_matrix")?);
        let location = location.checked("location", scale.shape_generic().0)?;
        let scale = Semidefinite::from_covariance("scale_matrix", view(&scale), &location)?;
        Ok(Self::from_parts(dof, location, scale))
    }

    /// From ν, μ and any D×k factor F of S = FFᵀ. The columns need not be independent.
    pub fn from_factor<K: Dim, S: RawStorage<f64, D, K>>(
        dof: f64,
        location: impl VectorOf<D>,
        factor: impl std::borrow::Borrow<Matrix<f64, D, K, S>>,
    ) -> Result<Self> {
        let (dof, factor) = (check_dof(dof)?, factor.borrow());
        let location = location.checked("location", factor.shape_generic().0)?;
        let scale = Semidefinite::from_factor(view(factor), &location)?;
        Ok(Self::from_parts(dof, location, scale))
    }

    /// A D×r factor F of S = FFᵀ, whose columns are independent.
    pub fn factor(&self) -> MatrixView<'_, f64, D, Dyn, Dyn, Dyn> {
        self.shape.spread.factor()
    }

    /// The dimension r of the subspace.
    pub fn rank(&self) -> usize {
        self.shape.spread.rank()
    }
}
