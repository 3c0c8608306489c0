//! The multivariate t.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::batch_calls;
use super::elliptical::{Elliptical, Radial};
use super::gaussian::check_mean;
use super::gradient::gradient_calls;
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::kernel::{Noise, Points, PointsMut, Profile, Source};
use crate::linalg::{
    Allocate, AsVector, Covariance, IntoSpd, IntoVector, Spd, Spherical, VectorOf, variances,
};
use crate::special::{StudentKernel, clamp_positive, half};
use crate::traits::Density;
use crate::variate::GammaVariate;

/// The multivariate t: a Gaussian whose scale is uncertain, and so has heavy tails.
///
/// The density is proportional to (1 + (x − μ)ᵀS⁻¹(x − μ)/ν)^{−(ν+D)/2}, for degrees of freedom
/// ν > 0, a finite location μ and a positive-definite scale matrix S. With ν = ∞ it is the
/// Gaussian. It is SciPy's `multivariate_t(loc, shape, df)` and Stan's `multi_student_t`.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let scale = matrix![2.0, 0.6; 0.6, 1.0];
/// let t = MultivariateT::new(3.0, [0.0, 0.0], scale)?;
/// let gaussian = MultivariateGaussian::from_covariance([0.0, 0.0], scale)?;
/// assert!(t.ln_pdf(&[9.0, -9.0]) > gaussian.ln_pdf(&[9.0, -9.0]));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type MultivariateT<D = Dyn> = VectorT<D, Spd<D>>;

/// The multivariate t whose scale matrix is a multiple of the identity. It takes O(D) time and
/// memory.
///
/// ```
/// use bartlett::prelude::*;
///
/// let t = SphericalT::from_squared_scale(4.0, [0.0, 0.0], 1.5)?;
/// assert_eq!(t.variances().unwrap()[0], 3.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type SphericalT<D = Dyn> = VectorT<D, Spherical<D>>;

/// The one type behind [`MultivariateT`], [`SphericalT`] and [`DegenerateT`](super::DegenerateT).
///
/// ```
/// use bartlett::linalg::Covariance;
/// use bartlett::nalgebra::Dyn;
/// use bartlett::prelude::*;
///
/// fn has_mean<C: Covariance<Dyn>>(t: &VectorT<Dyn, C>) -> bool {
///     t.mean().is_some()
/// }
/// assert!(!has_mean(&SphericalT::from_squared_scale(1.0, vec![0.0; 3], 2.0)?));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct VectorT<D: Dim, C: Covariance<D>>
where
    DefaultAllocator: Allocator<D>,
{
    pub(crate) shape: Elliptical<D, C>,
    pub(crate) radial: StudentRadial,
}

/// The log-density of a t, as a function of the squared Mahalanobis distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StudentRadial {
    kernel: StudentKernel,
    ln_normalizer: f64,
}

impl StudentRadial {
    /// For a scale matrix with the log-determinant `ln_det`.
    #[inline]
    pub(crate) fn new(dof: f64, dim: usize, ln_det: f64) -> Self {
        let kernel = StudentKernel::new(dof, dim);
        Self {
            kernel,
            ln_normalizer: kernel.ln_normalizer() - 0.5 * ln_det,
        }
    }
}

impl From<StudentKernel> for StudentRadial {
    #[inline]
    fn from(kernel: StudentKernel) -> Self {
        Self {
            kernel,
            ln_normalizer: kernel.ln_normalizer(),
        }
    }
}

impl Radial for StudentRadial {
    #[inline]
    fn at(&self, q: f64) -> f64 {
        self.ln_normalizer + self.kernel.ln_kernel(q)
    }

    fn at_ln(&self, ln_q: f64) -> f64 {
        self.ln_normalizer + self.kernel.ln_kernel_from_ln(ln_q)
    }
}

impl From<StudentRadial> for Profile {
    fn from(radial: StudentRadial) -> Self {
        let dof = Some(radial.kernel.dof()).filter(|dof| dof.is_finite());
        Self {
            offset: radial.ln_normalizer,
            slope: dof.map_or(-0.5, |_| -radial.kernel.exponent()),
            dof,
        }
    }
}

pub(crate) fn check_dof(dof: f64) -> Result<f64> {
    check::require(dof > 0.0, "dof", dof, "be positive")
}

impl<D: Dim> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the degrees of freedom ν, which may be infinite, the location μ and the scale matrix S.
    pub fn new(
        dof: f64,
        location: impl VectorOf<D>,
        scale_matrix: impl IntoSpd<D>,
    ) -> Result<Self> {
        let (dof, scale) = (check_dof(dof)?, scale_matrix.into_spd("scale_matrix")?);
        Ok(Self::from_parts(
            dof,
            location.checked("location", scale.dim_generic())?,
            scale,
        ))
    }

    /// The covariance νS/(ν − 2), which exists for ν > 2.
    pub fn covariance(&self) -> Option<Spd<D>> {
        (self.dof() > 2.0).then(|| self.scale_matrix().stretched(self.inflation().sqrt()))
    }
}

impl<D: Dim> SphericalT<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the degrees of freedom ν, the location μ, and the s² for which S = s²I.
    pub fn from_squared_scale(
        dof: f64,
        location: impl IntoVector<D>,
        squared_scale: f64,
    ) -> Result<Self> {
        let location = location.into_vector("location")?;
        let scale = Spherical::named(
            "squared_scale",
            check_mean("location", &location)?,
            squared_scale,
            false,
        )?;
        Ok(Self::from_parts(check_dof(dof)?, location, scale))
    }

    /// The s² for which S = s²I.
    pub fn squared_scale(&self) -> f64 {
        self.shape.spread.value()
    }

    /// The covariance νs²I/(ν − 2), which exists for ν > 2. It is held within the range of floats.
    pub fn covariance(&self) -> Option<Spherical<D>> {
        (self.dof() > 2.0).then(|| {
            let variance = clamp_positive(self.squared_scale() * self.inflation());
            Spherical::new(self.dim_generic(), variance).expect("the variance is clamped")
        })
    }
}

impl<D: Dim, C: Covariance<D>> VectorT<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    /// The parameters are valid, and of one dimension.
    pub(crate) fn from_parts(dof: f64, location: OVector<f64, D>, scale: C) -> Self {
        let rank = location.len() - scale.nullity();
        let radial = StudentRadial::new(dof, rank, scale.ln_determinant());
        Self {
            shape: Elliptical::new(location, scale),
            radial,
        }
    }

    /// The length D of a draw.
    pub fn dim(&self) -> usize {
        self.shape.centre.len()
    }

    fn dim_generic(&self) -> D {
        self.shape.centre.shape_generic().0
    }

    /// The degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.radial.kernel.dof()
    }

    /// The location μ.
    pub fn location(&self) -> OVector<f64, D> {
        self.shape.centre.clone()
    }

    /// The scale matrix S.
    pub fn scale_matrix(&self) -> C {
        self.shape.spread.clone()
    }

    /// The log-density. With a full scale matrix of fewer than 160 axes, the first call inverts the
    /// factor, so that later ones are plain products.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[inline]
    #[track_caller]
    pub fn ln_pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.shape.evaluate(x.as_entries(), &self.radial)
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// ln Γ((ν + D)/2) − ln Γ(ν/2) − (D/2) ln νπ − ½ ln |S|.
    pub fn ln_normalizer(&self) -> f64 {
        self.radial.ln_normalizer
    }

    gradient_calls!();

    #[inline]
    fn radial_with_dof(&self) -> (StudentRadial, f64) {
        (self.radial, self.dof())
    }

    batch_calls!();

    fn ln_pdf_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        self.shape.evaluate_batch(points, &self.radial, out)
    }

    /// The mean μ, which exists for ν > 1.
    pub fn mean(&self) -> Option<OVector<f64, D>> {
        (self.dof() > 1.0).then(|| self.location())
    }

    /// The mode μ.
    pub fn mode(&self) -> OVector<f64, D> {
        self.location()
    }

    /// Each axis's variance. It is infinite for 1 < ν ≤ 2, and undefined below.
    pub fn variances(&self) -> Option<OVector<f64, D>> {
        let inflate = |variance| {
            if self.dof() > 2.0 {
                self.inflation() * variance
            } else if variance == 0.0 && self.shape.spread.nullity() > 0 {
                0.0
            } else {
                f64::INFINITY
            }
        };
        (self.dof() > 1.0).then(|| variances(&self.shape.spread, self.dim_generic()).map(inflate))
    }

    /// ν/(ν − 2).
    pub(crate) fn inflation(&self) -> f64 {
        1.0 + 2.0 / (self.dof() - 2.0)
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.radial.kernel.entropy() + 0.5 * self.shape.spread.ln_determinant()
    }

    fn sample_batch<G: Rng + ?Sized>(&self, rng: &mut G, out: PointsMut<'_>) -> Result<()> {
        self.shape.draw_batch(&mut self.noise(rng), out)
    }

    /// Gaussian noise, each point stretched by √(ν/χ²).
    fn noise<G: Rng + ?Sized>(&self, rng: &mut G) -> impl Noise {
        let shape = half(self.dof());
        let stretch = shape.is_finite().then(|| {
            let gamma = GammaVariate::new(shape);
            move |rng: &mut G| match gamma.sample_parts(rng) {
                (factor, 0.0) => (shape / factor).sqrt(),
                (factor, exponent) => (0.5 * (shape.ln() - factor.ln() - exponent))
                    .exp()
                    .min(f64::MAX),
            }
        });
        Source(rng, stretch)
    }
}

impl<D: Dim, C: Covariance<D>> Distribution<OVector<f64, D>> for VectorT<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OVector<f64, D> {
        self.shape.draw(&mut self.noise(rng))
    }
}

impl<D: Dim, C: Covariance<D>> crate::BatchDensity for VectorT<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    super::batch_density!();
}

impl<D: Dim, C: Covariance<D>> Density for VectorT<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    type Point = OVector<f64, D>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}
