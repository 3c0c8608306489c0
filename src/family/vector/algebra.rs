//! Marginals, conditionals, linear maps, sums and products of Gaussians and t's. All work on
//! factors, so a result is positive definite by construction.

use nalgebra::{DVector, DefaultAllocator, Dim, Dyn, Matrix, OVector, RawStorage, U1};

use super::elliptical::Elliptical;
use super::{MultivariateGaussian, MultivariateT};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Triangle, dot, rank_k_update, with_scratch};
use crate::linalg::{
    Allocate, AsVector, Conditioned, IntoSpd, Spd, check_finite, congruence, ln_product, multiply,
    nan_to_infinity, other_axes, square_zeros, with_checked_copy,
};
use crate::special::LN_2PI;

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of the axes `indices`, in the order given.
    pub fn marginal(&self, indices: &[usize]) -> Result<MultivariateGaussian> {
        let (mean, covariance) = self.shape.marginal(indices)?;
        Ok(gaussian::<Dyn>(mean, covariance))
    }

    /// The law of the other axes, in ascending order, given that the axes `given` have `values`.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let joint = MultivariateGaussian::from_covariance([0.0, 0.0], matrix![4.0, 2.0; 2.0, 2.0])?;
    /// let second = joint.conditional(&[0], &[6.0])?;
    /// assert_eq!((second.mean()[0], second.variances()[0]), (3.0, 1.0));
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn conditional(
        &self,
        given: &[usize],
        values: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateGaussian> {
        let Conditioned { shift, spread, .. } = self.shape.conditional(given, values)?;
        Ok(gaussian::<Dyn>(shift, spread))
    }

    /// The law of Ax + b. The rows of `a` must be independent.
    pub fn affine<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        Ok(gaussian::<R>(
            self.shape.mapped_centre(a, b)?,
            congruence::<R, C, D>("a", a, &self.shape.spread)?,
        ))
    }

    /// The law of Ax + ε, for an independent Gaussian `noise` ε and any A. This is the prediction
    /// step of a Kalman filter.
    pub fn propagate<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: &MultivariateGaussian<R>,
    ) -> Result<MultivariateGaussian<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        check::dimension("noise", noise.dim(), a.nrows())?;
        let mean = self.shape.mapped_centre(a, &noise.shape.centre)?;
        let mut lower = noise.shape.spread.cholesky();
        self.shape.spread.add_image_to(lower.as_mut_slice(), a);
        Ok(gaussian::<R>(mean, Spd::<R>::from_parts(lower, false)))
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
        let (root, innovation) = (
            self.shape.spread.root(),
            &other.shape.centre - &self.shape.centre,
        );
        self.observed(
            [root.as_slice(); 2],
            other.shape.spread.cholesky().as_slice(),
            innovation.as_slice(),
        )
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
        let mut noise = noise.into_spd("noise")?;
        check::shape("h", h.shape(), (noise.dim(), self.dim()))?;
        check_finite("h", h)?;
        noise.set_form(false);
        with_checked_copy("y", y, h.nrows(), |y| {
            with_scratch(y.len(), |innovation| {
                multiply(h, self.shape.centre.as_slice(), innovation);
                innovation
                    .iter_mut()
                    .zip(&*y)
                    .for_each(|(r, y)| *r = y - *r);
                let root = self.shape.spread.root();
                self.shape.spread.with_image(h, |image| {
                    self.observed(
                        [image, root.as_slice()],
                        noise.held().as_slice(),
                        innovation,
                    )
                })
            })
        })
    }

    /// The array form of the update (Morf and Kailath 1975). The joint covariance of (y, x) has the
    /// factor [S 0; K L], where S is the factor for y, and L that for x given y.
    ///
    /// It is given HC and C for the covariance CCᵀ, the factor of the noise, and y − Hμ.
    #[inline]
    fn observed(
        &self,
        [image, root]: [&[f64]; 2],
        noise: &[f64],
        innovation: &[f64],
    ) -> Result<(Self, f64)> {
        let (dim, seen) = (self.dim(), innovation.len());
        let size = seen + dim;
        let (mut mean, mut lower) = (self.mean(), square_zeros(self.shape.spread.dim_generic()));
        let ln_evidence = with_scratch(size * (size + dim + 1), |scratch| {
            let (joint, rest) = scratch.split_at_mut(size * size);
            let (stacked, residual) = rest.split_at_mut(size * dim);
            for (to, from) in joint.chunks_exact_mut(size).zip(noise.chunks_exact(seen)) {
                to[..seen].copy_from_slice(from);
            }
            // From the last column back, the work keeps the zeros of a lower-triangular C.
            let columns = image.chunks_exact(seen).zip(root.chunks_exact(dim));
            for (stacked, (top, bottom)) in stacked.chunks_exact_mut(size).zip(columns.rev()) {
                stacked[..seen].copy_from_slice(top);
                stacked[seen..].copy_from_slice(bottom);
            }
            rank_k_update(joint, stacked, size);
            for (to, from) in lower
                .as_mut_slice()
                .chunks_exact_mut(dim)
                .zip(joint.chunks_exact(size).skip(seen))
            {
                to.copy_from_slice(&from[seen..]);
            }
            // With the identity in L's place, one substitution gives z = S⁻¹(y − Hμ), then −Kz.
            for (j, column) in joint.chunks_exact_mut(size).enumerate().skip(seen) {
                column.fill(0.0);
                column[j] = 1.0;
            }
            residual[..seen].copy_from_slice(innovation);
            residual[seen..].fill(0.0);
            Triangle::new(joint, size).inverse().apply(residual);
            let (z, gain) = residual.split_at(seen);
            mean.iter_mut()
                .zip(gain)
                .for_each(|(mean, gain)| *mean -= gain);
            let ln_root = ln_product(joint.iter().step_by(size + 1).take(seen).copied());
            -nan_to_infinity(0.5 * (seen as f64 * LN_2PI + dot(z, z)) + ln_root)
        });
        check_mean_in_range("the posterior mean", mean.as_slice())?;
        Ok((
            Self::from_parts(mean, Spd::from_parts(lower, false)),
            ln_evidence,
        ))
    }
}

/// Refuses a computed mean that has overflowed.
pub(super) fn check_mean_in_range(name: &str, mean: &[f64]) -> Result<()> {
    check::each(name, mean, |name, x| {
        check::finite(name, nan_to_infinity(x))
    })
}

fn gaussian<D: Dim>(mean: OVector<f64, D>, covariance: Spd<D>) -> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    MultivariateGaussian::from_parts(mean, covariance)
}

impl<D: Dim> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of the axes `indices`, in the order given.
    pub fn marginal(&self, indices: &[usize]) -> Result<MultivariateT> {
        let (location, scale) = self.shape.marginal(indices)?;
        Ok(MultivariateT::<Dyn>::from_parts(
            self.dof(),
            location,
            scale,
        ))
    }

    /// The law of the other axes, in ascending order, given that the axes `given` have `values`. It
    /// gains a degree of freedom for each, and is wider the further out they lie.
    pub fn conditional(
        &self,
        given: &[usize],
        values: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateT> {
        let Conditioned {
            shift,
            spread,
            distance,
        } = self.shape.conditional(given, values)?;
        let dof = self.dof() + given.len() as f64;
        let widening = if dof.is_finite() {
            self.dof() / dof + distance / dof
        } else {
            1.0
        };
        check::finite("the squared distance of the values", widening)?;
        Ok(MultivariateT::<Dyn>::from_parts(
            dof,
            shift,
            spread.stretched(widening.sqrt()),
        ))
    }

    /// The law of Ax + b. The rows of `a` must be independent.
    pub fn affine<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<MultivariateT<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        let location = self.shape.mapped_centre(a, b)?;
        Ok(MultivariateT::<R>::from_parts(
            self.dof(),
            location,
            congruence::<R, C, D>("a", a, &self.shape.spread)?,
        ))
    }
}

impl<D: Dim> Elliptical<D, Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    fn marginal(&self, indices: &[usize]) -> Result<(DVector<f64>, Spd)> {
        check::not_empty("indices", indices.len())?;
        let dropped = other_axes("indices", indices, self.centre.len())?;
        let centre: Vec<f64> = indices.iter().map(|&axis| self.centre[axis]).collect();
        Ok((centre.into(), self.spread.select(indices, &dropped)))
    }

    /// The result's `shift` is the conditional centre itself.
    fn conditional(
        &self,
        given: &[usize],
        values: &(impl AsVector + ?Sized),
    ) -> Result<Conditioned> {
        let rest = other_axes("given", given, self.centre.len())?;
        if rest.is_empty() {
            let message = format!(
                "given has all {} axes, but must leave at least 1",
                given.len()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let offset = with_checked_copy("values", values, given.len(), |values| {
            Ok(values
                .iter()
                .zip(given)
                .map(|(x, &axis)| x - self.centre[axis])
                .collect())
        })?;
        let mut result = self.spread.condition(given, &rest, offset);
        result
            .shift
            .iter_mut()
            .zip(&rest)
            .for_each(|(x, &axis)| *x += self.centre[axis]);
        check_mean_in_range("the conditional mean", result.shift.as_slice())?;
        Ok(result)
    }

    /// Checks a and b, and gives a · centre + b.
    fn mapped_centre<R: Dim, C: Dim>(
        &self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        b: &(impl AsVector + ?Sized),
    ) -> Result<OVector<f64, R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        check::not_empty("a", a.nrows())?;
        check::shape("a", a.shape(), (a.nrows(), self.centre.len()))?;
        check::allocatable("a", a.nrows(), a.ncols())?;
        check_finite("a", a)?;
        let mut centre = OVector::<f64, R>::zeros_generic(a.shape_generic().0, U1);
        multiply(a, self.centre.as_slice(), centre.as_mut_slice());
        with_checked_copy("b", b, a.nrows(), |b| {
            centre.iter_mut().zip(b).for_each(|(x, b)| *x += *b);
            check_mean_in_range("the mapped mean", centre.as_slice())
        })?;
        Ok(centre)
    }
}
