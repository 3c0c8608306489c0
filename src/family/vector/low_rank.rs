//! The Gaussian whose covariance is a diagonal plus a matrix of low rank.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};

use super::VectorGaussian;
use crate::error::Result;
use crate::linalg::{Allocate, IntoMatrix, LowRank, VectorOf};

/// The Gaussian of factor analysis: k shared factors and each axis's own noise, Σ = FFᵀ + diag(v).
///
/// The factor F is any finite D×k matrix, and the variances v are positive. Building it takes
/// O(Dk²) time, and a point O(Dk); it takes the memory of two factors. It keeps its digits however
/// small v is beside FFᵀ. It is PyTorch's `LowRankMultivariateNormal(loc, cov_factor, cov_diag)`,
/// and has every call of [`VectorGaussian`].
///
/// ```
/// use bartlett::nalgebra::DMatrix;
/// use bartlett::prelude::*;
///
/// let factor = DMatrix::from_fn(1000, 3, |i, j| ((i * (j + 1)) as f64).cos());
/// let gaussian = LowRankGaussian::new(vec![0.0; 1000], factor, vec![1e-12; 1000])?;
/// let draws = gaussian.sample_rows(&mut bartlett::rand::rng(), 50);
/// let typical = -gaussian.entropy();
/// assert!((gaussian.ln_pdf_rows(&draws)?.mean() - typical).abs() < 30.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type LowRankGaussian<D = Dyn, K = Dyn> = VectorGaussian<D, LowRank<D, K>>;

impl<D: Dim, K: Dim> LowRankGaussian<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    /// From the mean μ, the D×k factor F and the `variances` v. The count k may be 0, or exceed D.
    pub fn new(
        mean: impl VectorOf<D>,
        factor: impl IntoMatrix<D, K>,
        variances: impl VectorOf<D>,
    ) -> Result<Self> {
        let factor = factor.into_matrix("factor")?;
        let mean = mean.checked("mean", factor.shape_generic().0)?;
        let covariance = LowRank::<D, K>::new(factor, variances)?;
        Ok(Self::from_parts(mean, covariance))
    }

    /// The factor F.
    pub fn factor(&self) -> &OMatrix<f64, D, K> {
        self.shape.spread.factor()
    }

    /// The variances v of each axis's own noise. [`variances`](Self::variances) adds the factors'
    /// share to them.
    pub fn noise_variances(&self) -> &OVector<f64, D> {
        self.shape.spread.noise_variances()
    }
}
