//! Marginals and conditionals of Gaussians and t's.

use nalgebra::allocator::Allocator;
use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, Dyn};

use super::algebra::check_mean_in_range;
use super::elliptical::Elliptical;
use super::{DegenerateGaussian, MultivariateGaussian, MultivariateT};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Tall;
use crate::linalg::{
    Allocate, AsVector, Covariance, Semidefinite, Spd, other_axes, with_checked_copy,
};

/// The regression of some axes of a Gaussian on the others, factored once for many values.
///
/// It comes from `conditioner` on a [`MultivariateGaussian`] or a [`DegenerateGaussian`]. The axes
/// that are not given come in ascending order.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let joint = MultivariateGaussian::from_covariance([0.0, 1.0], matrix![4.0, 2.0; 2.0, 2.0])?;
/// let second = joint.conditioner(&[0])?;
/// assert_eq!((second.coefficients()[0], second.mean(&[6.0])?[0]), (0.5, 4.0));
/// assert_eq!(second.conditional(&[6.0])?, joint.conditional(&[0], &[6.0])?);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Conditioner<C = Spd> {
    given_mean: DVector<f64>,
    rest_mean: DVector<f64>,
    coefficients: DMatrix<f64>,
    covariance: C,
    /// The covariance of the given axes, if that confines their values.
    support: Option<Semidefinite>,
}

impl<C: Covariance<Dyn>> Conditioner<C> {
    /// The conditional mean, given that the axes have these `values`. It takes O(D²).
    pub fn mean(&self, values: &(impl AsVector + ?Sized)) -> Result<DVector<f64>> {
        with_checked_copy("values", values, self.given_mean.len(), |values| {
            if let Some(support) = &self.support {
                support.check_contains("values", self.given_mean.as_slice(), values)?;
            }
            values
                .iter_mut()
                .zip(&self.given_mean)
                .for_each(|(x, mean)| *x -= mean);
            let mut mean = DVector::zeros(self.rest_mean.len());
            Tall::new(self.coefficients.as_slice(), mean.len(), values.len())
                .add_product_wide(values, mean.as_mut_slice());
            mean += &self.rest_mean;
            check_mean_in_range("the conditional mean", mean.as_slice()).map(|()| mean)
        })
    }

    /// The matrix B, with a column for each given axis, by which the conditional mean moves with
    /// their values. A given axis that the other given ones determine has a column of zeros.
    pub fn coefficients(&self) -> &DMatrix<f64> {
        &self.coefficients
    }

    /// The conditional covariance, which is the same for all values.
    pub fn covariance(&self) -> C {
        self.covariance.clone()
    }
}

impl Conditioner<Spd> {
    /// The conditional law, given that the axes have these `values`. It takes O(D²).
    pub fn conditional(&self, values: &(impl AsVector + ?Sized)) -> Result<MultivariateGaussian> {
        Ok(MultivariateGaussian::from_parts(
            self.mean(values)?,
            self.covariance(),
        ))
    }
}

impl Conditioner<Semidefinite> {
    /// The conditional law, given that the axes have these `values`. It refuses values that
    /// contradict each other.
    pub fn conditional(&self, values: &(impl AsVector + ?Sized)) -> Result<DegenerateGaussian> {
        let (mean, mut covariance) = (self.mean(values)?, self.covariance());
        let given = with_checked_copy("values", values, self.given_mean.len(), |values| {
            Ok(DVector::from_column_slice(values))
        })?;
        let terms =
            self.coefficients.abs() * (given.abs() + self.given_mean.abs()) + self.rest_mean.abs();
        covariance.add_rounding_of(terms.as_slice());
        Ok(DegenerateGaussian::from_parts(mean, covariance))
    }
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of the axes `indices`, in the order given.
    pub fn marginal(&self, indices: &[usize]) -> Result<MultivariateGaussian> {
        let (mean, covariance) = self.shape.marginal(indices)?;
        Ok(MultivariateGaussian::<Dyn>::from_parts(mean, covariance))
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
        let (mean, covariance, _) = self.shape.conditional(given, values)?;
        Ok(MultivariateGaussian::<Dyn>::from_parts(mean, covariance))
    }

    /// The regression of the other axes on the axes `given`, for many values of those.
    pub fn conditioner(&self, given: &[usize]) -> Result<Conditioner> {
        let rest = self.shape.rest(given)?;
        let regression = self.shape.spread.regression(given, &rest);
        Ok(Conditioner {
            given_mean: self.shape.centre_of(given),
            rest_mean: self.shape.centre_of(&rest),
            coefficients: regression.coefficients(),
            covariance: regression.rest,
            support: None,
        })
    }
}

impl<D: Dim> DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of the axes `indices`, in the order given.
    pub fn marginal(&self, indices: &[usize]) -> Result<DegenerateGaussian> {
        check::not_empty("indices", indices.len())?;
        other_axes("indices", indices, self.dim())?;
        let parts = self
            .shape
            .spread
            .partition(self.shape.centre.as_slice(), indices, &[])?;
        let covariance = parts.given.expect("there is an index");
        Ok(DegenerateGaussian::<Dyn>::from_parts(
            self.shape.centre_of(indices),
            covariance,
        ))
    }

    /// The law of the other axes, in ascending order, given that the axes `given` have `values`. Some
    /// of those may determine others, and then values that contradict each other are refused.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // The second axis repeats the first.
    /// let joint = DegenerateGaussian::from_factor([0.0; 3], matrix![1.0, 0.0; 1.0, 0.0; 2.0, 1.0])?;
    /// assert!((joint.conditional(&[0, 1], &[3.0, 3.0])?.mean()[0] - 6.0).abs() < 1e-14);
    /// assert!(joint.conditional(&[0, 1], &[3.0, 3.1]).is_err());
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn conditional(
        &self,
        given: &[usize],
        values: &(impl AsVector + ?Sized),
    ) -> Result<DegenerateGaussian> {
        self.conditioner(given)?.conditional(values)
    }

    /// The regression of the other axes on the axes `given`, for many values of those.
    pub fn conditioner(&self, given: &[usize]) -> Result<Conditioner<Semidefinite>> {
        let rest = self.shape.rest(given)?;
        let parts = self
            .shape
            .spread
            .partition(self.shape.centre.as_slice(), given, &rest)?;
        Ok(Conditioner {
            given_mean: self.shape.centre_of(given),
            rest_mean: self.shape.centre_of(&rest),
            coefficients: parts.coefficients,
            covariance: parts.rest.expect("an axis is left"),
            support: parts.given,
        })
    }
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
        let (location, scale, distance) = self.shape.conditional(given, values)?;
        let dof = self.dof() + given.len() as f64;
        let widening = if dof.is_finite() {
            self.dof() / dof + distance / dof
        } else {
            1.0
        };
        check::finite("the squared distance of the values", widening)?;
        Ok(MultivariateT::<Dyn>::from_parts(
            dof,
            location,
            scale.stretched(widening.sqrt()),
        ))
    }
}

impl<D: Dim, C: Covariance<D>> Elliptical<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    pub(super) fn centre_of(&self, axes: &[usize]) -> DVector<f64> {
        axes.iter()
            .map(|&axis| self.centre[axis])
            .collect::<Vec<f64>>()
            .into()
    }

    /// The axes that are not `given`, of which there must be one.
    fn rest(&self, given: &[usize]) -> Result<Vec<usize>> {
        let rest = other_axes("given", given, self.centre.len())?;
        if rest.is_empty() {
            let message = format!(
                "given has all {} axes, but must leave at least 1",
                given.len()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(rest)
    }
}

impl<D: Dim> Elliptical<D, Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    fn marginal(&self, indices: &[usize]) -> Result<(DVector<f64>, Spd)> {
        check::not_empty("indices", indices.len())?;
        let dropped = other_axes("indices", indices, self.centre.len())?;
        Ok((
            self.centre_of(indices),
            self.spread.select(indices, &dropped),
        ))
    }

    /// The conditional centre and matrix, and the squared distance of the `values`.
    fn conditional(
        &self,
        given: &[usize],
        values: &(impl AsVector + ?Sized),
    ) -> Result<(DVector<f64>, Spd, f64)> {
        let rest = self.rest(given)?;
        with_checked_copy("values", values, given.len(), |offset| {
            offset
                .iter_mut()
                .zip(given)
                .for_each(|(x, &axis)| *x -= self.centre[axis]);
            let regression = self.spread.regression(given, &rest);
            let (mut centre, distance) = regression.shift(offset);
            centre
                .iter_mut()
                .zip(&rest)
                .for_each(|(x, &axis)| *x += self.centre[axis]);
            check_mean_in_range("the conditional mean", centre.as_slice())?;
            Ok((centre, regression.rest, distance))
        })
    }
}
