//! The probability that a Gaussian or a t falls in a box.

mod accuracy;
mod genz;
mod quadrature;
mod stretch;
mod tilt;

pub use accuracy::{Accuracy, BoxProbability};

use nalgebra::{DVectorView, DefaultAllocator, Dim, Dyn};

use super::elliptical::Elliptical;
use super::{MultivariateGaussian, MultivariateT};
use crate::check;
use crate::error::{Number, Result};
use crate::kernel::{Interval, norm, with_scratch};
use crate::linalg::{Allocate, AsVector, Spd, saturate};

/// Past these degrees of freedom a t's boxes are a Gaussian's, to 13 digits in every tail.
const GAUSSIAN_DOF: f64 = 1e20;

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// P(`lower` ≤ X ≤ `upper`), with an estimate of its error. Bounds may be infinite.
    ///
    /// `tolerance` is the absolute error to allow, or an [`Accuracy`]. If only one or two axes have
    /// a finite bound, the result is right to rounding whatever the tolerance. Otherwise it comes
    /// from Genz's method on a randomly shifted lattice. The shifts have a fixed seed, so the same
    /// call gives the same result.
    ///
    /// It refuses a NaN bound, a lower bound above an upper one and a tolerance that is not
    /// positive. If the budget runs out, the error has the kind
    /// [`NotConverged`](crate::ErrorKind::NotConverged).
    ///
    /// ```
    /// use bartlett::nalgebra::Matrix3;
    /// use bartlett::prelude::*;
    ///
    /// let covariance = Matrix3::from_fn(|i, j| if i == j { 1.0 } else { 0.5 });
    /// let gaussian = MultivariateGaussian::from_covariance([0.0; 3], covariance)?;
    /// let orthant = gaussian.box_probability(&[0.0; 3], &[f64::INFINITY; 3], 1e-6)?;
    /// assert!((orthant.value - 0.25).abs() <= orthant.error && orthant.error <= 1e-6);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn box_probability(
        &self,
        lower: &(impl AsVector + ?Sized),
        upper: &(impl AsVector + ?Sized),
        tolerance: impl Into<Accuracy>,
    ) -> Result<BoxProbability> {
        let bounds = [lower.as_vector(), upper.as_vector()];
        self.shape
            .box_probability(f64::INFINITY, bounds, tolerance.into())
    }
}

impl<D: Dim> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// P(`lower` ≤ X ≤ `upper`), as for [the Gaussian](MultivariateGaussian::box_probability), but
    /// the lattice serves from two bounded axes on.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let t = MultivariateT::new(4.0, [0.0, 0.0], matrix![1.0, 0.5; 0.5, 1.0])?;
    /// let rare = t.box_probability(&[1e3; 2], &[f64::INFINITY; 2], Accuracy::relative(1e-4))?;
    /// assert!(rare.value > 0.0 && rare.value < 1e-12);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn box_probability(
        &self,
        lower: &(impl AsVector + ?Sized),
        upper: &(impl AsVector + ?Sized),
        tolerance: impl Into<Accuracy>,
    ) -> Result<BoxProbability> {
        let bounds = [lower.as_vector(), upper.as_vector()];
        self.shape
            .box_probability(self.dof(), bounds, tolerance.into())
    }
}

type Bounds<'a> = [DVectorView<'a, f64, Dyn, Dyn>; 2];

impl<D: Dim> Elliptical<D, Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    fn box_probability(
        &self,
        dof: f64,
        bounds: Bounds<'_>,
        goal: Accuracy,
    ) -> Result<BoxProbability> {
        let mut root = self.spread.root();
        saturate(root.as_mut_slice());
        probability(dof, self.centre.as_slice(), root.as_slice(), bounds, goal)
    }
}

fn check_bounds([lower, upper]: Bounds<'_>, dim: usize) -> Result<()> {
    check::length("lower", lower.len(), dim)?;
    check::length("upper", upper.len(), dim)?;
    let not_nan = |name, x: f64| check::require(!x.is_nan(), name, x, "be a number");
    check::each("lower", lower, not_nan)?;
    check::each("upper", upper, not_nan)?;
    for (i, (&low, &high)) in lower.iter().zip(&upper).enumerate() {
        let requirement = format_args!("not exceed upper[{i}], which is {}", Number(high));
        check::require(low <= high, format_args!("lower[{i}]"), low, requirement)?;
    }
    Ok(())
}

/// Puts the box in standard units, without its unbounded axes, and chooses the method. The scale
/// matrix is `root` times its transpose.
fn probability(
    dof: f64,
    centre: &[f64],
    root: &[f64],
    bounds: Bounds<'_>,
    goal: Accuracy,
) -> Result<BoxProbability> {
    let (dim, dof) = (
        centre.len(),
        if dof < GAUSSIAN_DOF {
            dof
        } else {
            f64::INFINITY
        },
    );
    check_bounds(bounds, dim)?;
    goal.check()?;
    with_scratch(dim * (dim + 3), |scratch| {
        let (rows, intervals) = scratch.split_at_mut(dim * dim);
        let (intervals, mut count): (&mut [Interval], _) = (intervals.as_chunks_mut().0, 0);
        for axis in 0..dim {
            let row = &mut rows[count * dim..][..dim];
            (0..dim).for_each(|j| row[j] = root[axis + j * dim]);
            let scale = norm(row).min(f64::MAX);
            let [low, high] = bounds.map(|ends| ends[(axis, 0)]);
            let (start, end) = (
                standardize(low, centre[axis], scale),
                standardize(high, centre[axis], scale),
            );
            if low == high || start == f64::INFINITY || end == f64::NEG_INFINITY {
                return Ok(BoxProbability::rounded(0.0));
            }
            // An axis with only a lower bound is mirrored, so that every upper end is finite.
            let sign = if end == f64::INFINITY { -1.0 } else { 1.0 };
            let (start, end) = if sign < 0.0 {
                (-end, -start)
            } else {
                (start, end)
            };
            row.iter_mut().for_each(|x| *x /= sign * scale);
            intervals[count] = [start, end, standardize(high, low, scale)];
            count += usize::from(end < f64::INFINITY);
        }
        let (rows, intervals) = (&mut rows[..count * dim], &mut intervals[..count]);
        match *intervals {
            [] => Ok(BoxProbability::rounded(1.0)),
            [only] => quadrature::univariate(dof, only).map(BoxProbability::rounded),
            [first, second] if dof == f64::INFINITY => Ok(BoxProbability::rounded(
                quadrature::bivariate(rows, [first, second]),
            )),
            _ => genz::integrate(dof, rows, intervals, goal),
        }
    })
}

/// (x − origin)/scale, also where the difference alone overflows.
fn standardize(x: f64, origin: f64, scale: f64) -> f64 {
    match x - origin {
        offset if offset.is_finite() => offset / scale,
        _ => (0.5 * x - 0.5 * origin) / scale * 2.0,
    }
}
