//! Linear maps, sums, products and updates of Gaussians and t's. All work on factors, so a result is
//! semi-definite by construction.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, OVector, RawStorage, U1};

use super::elliptical::Elliptical;
use super::{DegenerateGaussian, MultivariateGaussian, MultivariateT, VectorGaussian};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Factors, Orientation, PointsMut, Root, Tall, View, dot, view, with_scratch};
use crate::linalg::factored::{Factored, Term, check_rows, with_tall};
use crate::linalg::{
    Allocate, AsVector, Covariance, IntoSpd, Map, Spd, check_finite, nan_to_infinity,
    with_checked_copy,
};

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of Ax + b. The rows of `a` must be independent.
    pub fn affine<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        let (mean, covariance) = self.shape.affine::<R>(view(a), b)?;
        Ok(MultivariateGaussian::<R>::from_parts(mean, covariance))
    }

    /// The law of Ax + ε, for any A and an independent Gaussian `noise` ε of any structure. This is the
    /// prediction step of a Kalman filter. It refuses a result that is singular.
    pub fn propagate<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: &VectorGaussian<R, impl Covariance<R>>,
    ) -> Result<MultivariateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        let law = self.mapped::<R>(view(a), noise.term())?;
        if noise.shape.spread.nullity() > 0
            && let Err(dependence) = check_rows(&law.factor())
        {
            let message = format!(
                "a and noise give a singular result, in whose covariance {dependence} (`DegenerateGaussian::from(gaussian).propagate` gives such a law)"
            );
            return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
        }
        Ok(MultivariateGaussian::<R>::from_factored(law))
    }

    /// The law of the sum of this and an independent Gaussian.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        check::dimension("other", other.dim(), self.dim())?;
        let mean = &self.shape.centre + &other.shape.centre;
        check_mean_in_range("the sum's mean", mean.as_slice())?;
        Ok(Self::from_parts(
            mean,
            self.shape.spread.plus(&other.shape.spread),
        ))
    }

    /// The product of two densities: the Gaussian to which it is proportional, and the log of its
    /// integral.
    pub fn product(&self, other: &Self) -> Result<(Self, f64)> {
        check::dimension("other", other.dim(), self.dim())?;
        // A precision keeps its digits as the noise, and a covariance as either.
        let (own, other) = match self.shape.spread.is_inverted() {
            true => (other, self),
            false => (self, other),
        };
        let step_from = |start: &Self, end: &Self| {
            start.updated::<D>(view(&self.identity()), end.covariance(), &end.shape.centre)
        };
        let (mut law, ln_integral) = step_from(own, other)?;
        // The mean has the rounding of its step, so an axis that ends beside the other mean steps from there.
        let is_beside = |axis: usize, x: f64| {
            let [far, near] = [own, other].map(|law| (law.shape.centre[axis] - x).abs());
            far > 256.0 * near.max(x.abs())
        };
        if (0..self.dim()).any(|axis| is_beside(axis, law.mean[axis])) {
            let reverse = step_from(other, own)?.0.mean;
            for (axis, x) in law.mean.iter_mut().enumerate() {
                if is_beside(axis, *x) {
                    *x = reverse[axis];
                }
            }
        }
        Ok((Self::from_factored(law), ln_integral))
    }

    /// Conditions on having seen y = Hx + ε, where ε is centred with the covariance `noise`. Returns
    /// the posterior and the log-evidence ln p(y). This is the update step of a Kalman filter.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // A position and a velocity, of which only the position is measured.
    /// let state = MultivariateGaussian::from_covariance([0.0, 0.0], matrix![1.0, 0.5; 0.5, 1.0])?;
    /// let (state, ln_evidence) = state.update_linear(&matrix![1.0, 0.0], matrix![1.0], &[2.0])?;
    /// assert!((state.mean()[1] - 0.5).abs() < 1e-15 && ln_evidence < 0.0);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn update_linear<R: Dim, C: Dim>(
        &self,
        h: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: impl IntoSpd<R>,
        y: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)>
    where
        DefaultAllocator: Allocate<R>,
    {
        let (law, ln_evidence) = self.updated::<R>(view(h), noise.into_spd("noise")?, y)?;
        Ok((Self::from_factored(law), ln_evidence))
    }

    #[inline]
    fn from_factored(law: Factored<D>) -> Self {
        let (mean, covariance) = law.into_definite();
        Self::from_parts(mean, covariance)
    }
}

impl<D: Dim> DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of Ax + b, for any A.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // The three differences of three independent means.
    /// let means = DegenerateGaussian::from(SphericalGaussian::from_variance([1.0, 2.0, 4.0], 0.5)?);
    /// let contrasts = means.affine(&matrix![1.0, -1.0, 0.0; 1.0, 0.0, -1.0; 0.0, 1.0, -1.0], &[0.0; 3])?;
    /// assert_eq!((contrasts.rank(), contrasts.mean()[1]), (2, -3.0));
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn affine<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<DegenerateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        check_map(view(a), self.dim())?;
        check::allocatable("a", a.nrows(), a.nrows())?;
        with_checked_copy("b", b, a.nrows(), |mean| {
            let root = Root::of_columns(Tall::new(&[], a.nrows(), 0));
            DegenerateGaussian::<R>::from_factored(self.mapped::<R>(view(a), Term { mean, root })?)
        })
    }

    /// The law of Ax + ε, for any A and an independent Gaussian `noise` ε of any structure.
    pub fn propagate<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: &VectorGaussian<R, impl Covariance<R>>,
    ) -> Result<DegenerateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        DegenerateGaussian::<R>::from_factored(self.mapped::<R>(view(a), noise.term())?)
    }

    /// The law of the sum of this and an independent Gaussian of any structure.
    pub fn plus(&self, other: &VectorGaussian<D, impl Covariance<D>>) -> Result<Self> {
        check::dimension("other", other.dim(), self.dim())?;
        Self::from_factored(self.mapped::<D>(view(&self.identity()), other.term())?)
    }

    /// Conditions on having seen y = Hx + ε, where ε is centred with the covariance `noise`. Returns
    /// the posterior and the log-evidence ln p(y). A [`KalmanFilter`](crate::KalmanFilter) also takes
    /// a singular noise.
    pub fn update_linear<R: Dim, C: Dim>(
        &self,
        h: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: impl IntoSpd<R>,
        y: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)>
    where
        DefaultAllocator: Allocate<R>,
    {
        let (mut law, ln_evidence) = self.updated::<R>(view(h), noise.into_spd("noise")?, y)?;
        law.drift += self.shape.centre.abs() * f64::EPSILON;
        Ok((Self::from_factored(law)?, ln_evidence))
    }

    pub(crate) fn from_factored(law: Factored<D>) -> Result<Self> {
        let covariance = law.to_semidefinite()?;
        Ok(Self::from_parts(law.mean, covariance))
    }
}

impl<D: Dim> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of Ax + b. The rows of `a` must be independent.
    pub fn affine<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateT<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        let (location, scale) = self.shape.affine::<R>(view(a), b)?;
        Ok(MultivariateT::<R>::from_parts(self.dof(), location, scale))
    }
}

impl<D: Dim, C: Covariance<D>> VectorGaussian<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    /// This law, as a term of a square-root step.
    #[inline(always)]
    pub(crate) fn term(&self) -> Term<'_> {
        Term {
            mean: self.shape.centre.as_slice(),
            root: self.shape.spread.as_root(),
        }
    }
}

impl<D: Dim, C: Covariance<D>> VectorGaussian<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    /// This law, as the state of a square-root step.
    #[inline]
    pub(crate) fn factored(&self) -> Factored<D> {
        Factored::new(self.shape.centre.shape_generic().0, self.term())
    }

    fn identity(&self) -> OMatrix<f64, D, D> {
        let dim = self.shape.centre.shape_generic().0;
        OMatrix::identity_generic(dim, dim)
    }

    /// Checks a, and gives the law of Ax + ε.
    #[inline]
    fn mapped<R: Dim>(&self, a: View<'_>, noise: Term<'_>) -> Result<Factored<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        check::dimension("noise", noise.mean.len(), a.nrows())?;
        check_map(a, self.dim())?;
        let law = with_tall(&a, |a| self.factored().mapped::<R>(a, noise));
        check_mean_in_range("the mapped mean", law.mean.as_slice()).map(|()| law)
    }

    /// Checks h and y, and gives the posterior and the log-evidence.
    #[inline]
    fn updated<R: Dim>(
        &self,
        h: View<'_>,
        mut noise: Spd<R>,
        y: &(impl AsVector + ?Sized),
    ) -> Result<(Factored<D>, f64)>
    where
        DefaultAllocator: Allocate<R>,
    {
        check::shape("h", h.shape(), (noise.dim(), self.dim()))?;
        check_finite("h", &h)?;
        let (prior, mut posterior) = (
            self.factored(),
            Factored::<D>::zeros(self.shape.centre.shape_generic().0),
        );
        let ln_evidence = with_checked_copy("y", y, h.nrows(), |y| {
            with_scratch(y.len(), |mean| {
                with_tall(&h, |h| {
                    let mut observe = |h: Tall<'_>, root: Root<'_>, y: &[f64]| {
                        prior.observe(&h, &Term { mean, root }, y, &mut posterior)
                    };
                    let white = Root::Diagonal(Factors::All(1.0));
                    if let Some(ln_p) = with_whitened(&noise, h, y, |h, y| observe(h, white, y)) {
                        return Ok(ln_p? - 0.5 * noise.ln_det());
                    }
                    noise.set_form(false);
                    observe(h, Root::Triangular(noise.triangle()), y)
                })
            })
        })?;
        posterior.low = None;
        check_mean_in_range("the posterior mean", posterior.mean.as_slice())?;
        Ok((posterior, ln_evidence))
    }
}

impl<D: Dim> Elliptical<D, Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    /// Checks a and b, and gives the centre and the matrix of Ax + b.
    fn affine<R: Dim>(
        &self,
        a: View<'_>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<(OVector<f64, R>, Spd<R>)>
    where
        DefaultAllocator: Allocate<R>,
    {
        check_map(a, self.centre.len())?;
        let mut centre = OVector::<f64, R>::zeros_generic(R::from_usize(a.nrows()), U1);
        with_tall(&a, |a| {
            a.add_product(self.centre.as_slice(), centre.as_mut_slice());
            with_checked_copy("b", b, a.rows, |b| {
                centre.iter_mut().zip(b).for_each(|(x, b)| *x += *b);
                check_mean_in_range("the mapped mean", centre.as_slice())
            })?;
            Ok((centre, self.spread.congruence::<R>("a", a)?))
        })
    }
}

/// Runs `body` on the readings whitened by a `noise` that is held by its precision, unless their squares
/// would overflow. Inverting an ill-conditioned precision would cost digits.
fn with_whitened<R: Dim, T>(
    noise: &Spd<R>,
    h: Tall<'_>,
    y: &[f64],
    body: impl FnOnce(Tall<'_>, &[f64]) -> T,
) -> Option<T>
where
    DefaultAllocator: Allocate<R>,
{
    noise.is_inverted().then_some(())?;
    with_scratch(h.entries.len() + y.len(), |both| {
        both[..y.len()].copy_from_slice(y);
        both[y.len()..].copy_from_slice(h.entries);
        noise.map_columns(
            Map::Whiten,
            PointsMut::from_slice(both, h.rows, Orientation::Columns),
        );
        let (y, entries) = both.split_at(y.len());
        dot(both, both)
            .is_finite()
            .then(|| body(Tall::new(entries, h.rows, h.columns), y))
    })
}

/// Refuses an `a` that is not a finite map from `dim` axes.
#[inline]
fn check_map(a: View<'_>, dim: usize) -> Result<()> {
    check::not_empty("a", a.nrows())?;
    check::shape("a", a.shape(), (a.nrows(), dim))?;
    check::allocatable("a", a.nrows(), a.ncols())?;
    check_finite("a", &a)
}

/// Refuses a computed mean that has overflowed.
pub(super) fn check_mean_in_range(name: &str, mean: &[f64]) -> Result<()> {
    check::each(name, mean, |name, x| {
        check::finite(name, nan_to_infinity(x))
    })
}
