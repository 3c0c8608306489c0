//! The Gaussian over vectors, and its forms with a full, diagonal or spherical covariance.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::batch_calls;
use super::elliptical::{Elliptical, Linear, evaluate_once};
use super::gradient::gradient_calls;
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, PointsMut, gaussian_noise};
use crate::linalg::{
    Allocate, AsVector, Covariance, Diagonal, IntoSpd, IntoVector, Map, Spd, Spherical, VectorOf,
    variances,
};
use crate::special::LN_2PI;
use crate::traits::Density;

/// A Gaussian over vectors with a full covariance Σ.
///
/// The density is (2π)^{−D/2} |Σ|^{−1/2} exp(−½ (x − μ)ᵀΣ⁻¹(x − μ)), for a finite mean μ and a
/// positive-definite Σ. It is SciPy's `multivariate_normal(mean, cov)`, and Stan's `multi_normal`
/// and `multi_normal_prec`.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let gaussian = MultivariateGaussian::from_covariance([1.0, -1.0], matrix![2.0, 0.6; 0.6, 1.0])?;
/// let draws = gaussian.sample_rows(&mut bartlett::rand::rng(), 1000);
/// let scores = gaussian.ln_pdf_rows(&draws)?;
/// assert!(scores.max() <= gaussian.ln_pdf(&[1.0, -1.0]));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type MultivariateGaussian<D = Dyn> = VectorGaussian<D, Spd<D>>;

/// A Gaussian over vectors whose axes are independent: Σ = diag(v). It takes O(D) time and memory.
///
/// ```
/// use bartlett::prelude::*;
///
/// let gaussian = DiagonalGaussian::from_variances(vec![0.0, 1.0], vec![4.0, 0.25])?;
/// assert_eq!(gaussian.mahalanobis(&[6.0, 3.0]), 5.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type DiagonalGaussian<D = Dyn> = VectorGaussian<D, Diagonal<D>>;

/// A Gaussian over vectors with one variance for all axes: Σ = vI. It takes O(D) time and memory.
///
/// ```
/// use bartlett::prelude::*;
///
/// let gaussian = SphericalGaussian::from_precision([0.0, 0.0, 0.0], 4.0)?;
/// assert_eq!(gaussian.variance(), 0.25);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type SphericalGaussian<D = Dyn> = VectorGaussian<D, Spherical<D>>;

/// The one type behind [`MultivariateGaussian`], [`DiagonalGaussian`], [`SphericalGaussian`],
/// [`LowRankGaussian`](super::LowRankGaussian) and
/// [`DegenerateGaussian`](super::DegenerateGaussian).
///
/// ```
/// use bartlett::linalg::Covariance;
/// use bartlett::nalgebra::Dyn;
/// use bartlett::prelude::*;
///
/// fn peak<C: Covariance<Dyn>>(gaussian: &VectorGaussian<Dyn, C>) -> f64 {
///     gaussian.ln_pdf(&gaussian.mode())
/// }
/// assert!(peak(&SphericalGaussian::from_variance(vec![0.0; 3], 0.1)?) > 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct VectorGaussian<D: Dim, C: Covariance<D>>
where
    DefaultAllocator: Allocator<D>,
{
    pub(crate) shape: Elliptical<D, C>,
    ln_normalizer: f64,
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the mean μ and the covariance Σ.
    #[inline(always)]
    pub fn from_covariance(mean: impl VectorOf<D>, covariance: impl IntoSpd<D>) -> Result<Self> {
        let covariance = covariance.into_spd("covariance")?;
        Ok(Self::from_parts(
            mean.checked("mean", covariance.dim_generic())?,
            covariance,
        ))
    }

    /// From the mean μ and the precision Σ⁻¹, which is never inverted.
    #[inline]
    pub fn from_precision(mean: impl VectorOf<D>, precision: impl IntoSpd<D>) -> Result<Self> {
        Self::from_covariance(mean, precision.into_spd("precision")?.into_inverse())
    }

    /// From the natural parameters: the information vector Σ⁻¹μ and the precision Σ⁻¹.
    pub fn from_information(
        information: impl VectorOf<D>,
        precision: impl IntoSpd<D>,
    ) -> Result<Self> {
        let precision = precision.into_spd("precision")?;
        let mut mean = information.checked("information", precision.dim_generic())?;
        precision.map_columns(Map::Solve, PointsMut::new(&mut mean, Orientation::Columns));
        super::algebra::check_mean_in_range("the mean that information gives", mean.as_slice())?;
        Self::from_precision(mean, precision)
    }

    /// The precision Σ⁻¹.
    pub fn precision(&self) -> Spd<D> {
        self.shape.spread.inverse()
    }

    /// The information vector Σ⁻¹μ.
    pub fn information(&self) -> OVector<f64, D> {
        self.shape
            .spread
            .solve(&self.shape.centre)
            .expect("the mean is finite, and of the right length")
    }
}

impl<D: Dim> DiagonalGaussian<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the mean and each axis's variance.
    pub fn from_variances(mean: impl IntoVector<D>, variances: impl VectorOf<D>) -> Result<Self> {
        Self::from_entries(mean.into_vector("mean")?, "variances", variances, false)
    }

    /// From the mean and each axis's precision.
    pub fn from_precisions(mean: impl IntoVector<D>, precisions: impl VectorOf<D>) -> Result<Self> {
        Self::from_entries(mean.into_vector("mean")?, "precisions", precisions, true)
    }

    fn from_entries(
        mean: OVector<f64, D>,
        name: &str,
        entries: impl VectorOf<D>,
        inverted: bool,
    ) -> Result<Self> {
        let dim = check_mean("mean", &mean)?;
        Ok(Self::from_parts(
            mean,
            Diagonal::named(name, entries.checked(name, dim)?, inverted)?,
        ))
    }

    /// Each axis's precision.
    pub fn precisions(&self) -> OVector<f64, D> {
        self.shape.spread.inverse().diagonal()
    }
}

impl<D: Dim> SphericalGaussian<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the mean and the variance of every axis.
    pub fn from_variance(mean: impl IntoVector<D>, variance: f64) -> Result<Self> {
        Self::from_value(mean.into_vector("mean")?, "variance", variance, false)
    }

    /// From the mean and the precision of every axis.
    pub fn from_precision(mean: impl IntoVector<D>, precision: f64) -> Result<Self> {
        Self::from_value(mean.into_vector("mean")?, "precision", precision, true)
    }

    fn from_value(mean: OVector<f64, D>, name: &str, value: f64, inverted: bool) -> Result<Self> {
        let dim = check_mean("mean", &mean)?;
        Ok(Self::from_parts(
            mean,
            Spherical::named(name, dim, value, inverted)?,
        ))
    }

    /// The variance of every axis.
    pub fn variance(&self) -> f64 {
        self.shape.spread.value()
    }

    /// The precision of every axis.
    pub fn precision(&self) -> f64 {
        self.shape.spread.inverse().value()
    }
}

/// Checks a mean that sets the dimension, and returns that.
pub(crate) fn check_mean<D: Dim>(name: &str, mean: &OVector<f64, D>) -> Result<D>
where
    DefaultAllocator: Allocator<D>,
{
    check::not_empty(name, mean.len())?;
    check::each(name, mean.as_slice(), check::finite)?;
    Ok(mean.shape_generic().0)
}

impl<D: Dim, C: Covariance<D>> VectorGaussian<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    /// The mean is finite, and of the covariance's dimension.
    #[inline(always)]
    pub(crate) fn from_parts(mean: OVector<f64, D>, covariance: C) -> Self {
        let rank = mean.len() - covariance.nullity();
        let ln_normalizer = -0.5 * (rank as f64 * LN_2PI + covariance.ln_determinant());
        Self {
            shape: Elliptical::new(mean, covariance),
            ln_normalizer,
        }
    }

    /// The mean and the covariance, without a copy.
    #[inline]
    pub(crate) fn parts(&self) -> (&OVector<f64, D>, &C) {
        (&self.shape.centre, &self.shape.spread)
    }

    /// The length D of a draw.
    #[inline]
    pub fn dim(&self) -> usize {
        self.shape.centre.len()
    }

    fn dim_generic(&self) -> D {
        self.shape.centre.shape_generic().0
    }

    /// The log-density. With a full covariance of fewer than 160 axes, the first call inverts the
    /// factor, so that later ones are plain products.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[inline]
    #[track_caller]
    pub fn ln_pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.shape.evaluate(x.as_entries(), &self.radial())
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// −(D/2) ln 2π − ½ ln |Σ|, with the rank and the pseudo-determinant of a singular Σ.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    #[inline(always)]
    fn radial(&self) -> Linear {
        Linear {
            offset: self.ln_normalizer,
            slope: -0.5,
        }
    }

    gradient_calls!();

    #[inline]
    fn radial_with_dof(&self) -> (Linear, f64) {
        (self.radial(), f64::INFINITY)
    }

    batch_calls!();

    #[inline]
    fn ln_pdf_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        self.shape.evaluate_batch(points, &self.radial(), out)
    }

    /// The Mahalanobis distance √((x − μ)ᵀΣ⁻¹(x − μ)). Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn mahalanobis(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.shape
            .evaluate(x.as_entries(), &Linear::IDENTITY)
            .sqrt()
    }

    super::batch_values!("The Mahalanobis distance", mahalanobis_batch: mahalanobis_columns, mahalanobis_columns_into, mahalanobis_rows, mahalanobis_rows_into);

    fn mahalanobis_batch(&self, points: Points<'_>, mut out: EntriesMut<'_>) -> Result<()> {
        self.shape
            .evaluate_batch(points, &Linear::IDENTITY, out.part(0..points.count()))?;
        out.apply(f64::sqrt);
        Ok(())
    }

    /// The mean μ.
    pub fn mean(&self) -> OVector<f64, D> {
        self.shape.centre.clone()
    }

    /// The mode, which is the mean.
    pub fn mode(&self) -> OVector<f64, D> {
        self.mean()
    }

    /// The covariance Σ, in its own structure. Its `to_matrix` makes it dense.
    pub fn covariance(&self) -> C {
        self.shape.spread.clone()
    }

    /// Each axis's variance.
    pub fn variances(&self) -> OVector<f64, D> {
        variances(&self.shape.spread, self.dim_generic())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        0.5 * (self.dim() - self.shape.spread.nullity()) as f64 - self.ln_normalizer
    }

    /// KL(self ‖ other). It is infinite for Gaussians on different subspaces.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        let (own, other) = (&self.shape, &other.shape);
        let distance = evaluate_once(
            &other.spread.metric(),
            other.centre.as_slice(),
            own.centre.as_slice(),
            &Linear::IDENTITY,
        );
        Ok(0.5 * (own.spread.discrepancy(&other.spread) + distance))
    }

    #[inline]
    fn sample_batch<G: Rng + ?Sized>(&self, rng: &mut G, out: PointsMut<'_>) -> Result<()> {
        self.shape.draw_batch(&mut gaussian_noise(rng), out)
    }
}

impl<D: Dim, C: Covariance<D>> Distribution<OVector<f64, D>> for VectorGaussian<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    #[inline]
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OVector<f64, D> {
        self.shape.draw(&mut gaussian_noise(rng))
    }
}

impl<D: Dim, C: Covariance<D>> crate::BatchDensity for VectorGaussian<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    super::batch_density!();
}

impl<D: Dim, C: Covariance<D>> Density for VectorGaussian<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    type Point = OVector<f64, D>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}
