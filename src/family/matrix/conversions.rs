//! The scalar families as matrix families of size 1×1, and back.
//!
//! Degrees of freedom are twice a shape. Past the greatest float, they become that float.

use std::f64::consts::SQRT_2;

use nalgebra::{DefaultAllocator, Dim, OMatrix};

use super::{InverseWishart, MatrixGaussian, Wishart};
use crate::check;
use crate::error::{Error, Result};
use crate::family::scalar::{ChiSquared, Gamma, Gaussian, InverseChiSquared, InverseGamma};
use crate::family::vector::conversions::{CanBe, VALID, convert, root_of, square_of};
use crate::linalg::Allocate;
use crate::special::{clamp_positive, half};

convert! {
    /// The shape α and the rate β become ν = 2α and R = 2β.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let wishart: Wishart = Gamma::from_rate(1.5, 4.0)?.into();
    /// assert_eq!(wishart.dof(), 3.0);
    /// assert!((Gamma::try_from(wishart)?.rate() - 4.0).abs() < 1e-14);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    Gamma <=> Wishart<D>, 1,
    |gamma| {
        let root = match gamma.wishart_rate() {
            rate if rate.is_finite() => rate.sqrt(),
            _ => SQRT_2 / gamma.scale().sqrt(),
        };
        Self::from_rate(clamp_positive(gamma.dof()), square_of::<D>(root)).expect(VALID)
    },
    |wishart| {
        let root = root_of("rate", &wishart.rate())?;
        Self::from_rate(half(wishart.dof()), 0.5 * root * root)
    },
}

convert! {
    /// The Wishart of scale 1. Only such a one converts back.
    ChiSquared <=> Wishart<D>, 1,
    |scalar| Self::from_scale(scalar.dof(), square_of::<D>(1.0)).expect(VALID),
    |wishart| {
        let scale = root_of("scale", &wishart.scale())?.powi(2);
        check::require((scale - 1.0).abs() <= 4.0 * f64::EPSILON, "scale", scale, "be 1")?;
        Self::new(wishart.dof())
    },
}

convert! {
    /// The shape α and the scale β become ν = 2α and Ψ = 2β.
    InverseGamma <=> InverseWishart<D>, 1,
    |scalar| Wishart::from(*scalar.reciprocal()).inverse(),
    |matrix| {
        let reciprocal = Gamma::try_from(matrix.inverse())?;
        Self::new(reciprocal.shape(), reciprocal.rate())
    },
}

convert! {
    /// The scale Ψ is the degrees of freedom times the squared scale.
    InverseChiSquared <=> InverseWishart<D>, 1,
    |scalar| InverseGamma::from(scalar).into(),
    |matrix| {
        let root = root_of("scale", &matrix.scale())?;
        Self::from_variance(matrix.dof(), root / matrix.dof() * root)
    },
}

/// The row covariance is the variance, and the column covariance is 1.
impl<R: CanBe<1>, C: CanBe<1>> From<Gaussian> for MatrixGaussian<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    fn from(scalar: Gaussian) -> Self {
        let mean = OMatrix::from_element_generic(R::from_usize(1), C::from_usize(1), scalar.mean());
        Self::from_parts(mean, square_of(scalar.std_dev()), square_of(1.0))
    }
}

/// Refuses any size but 1×1.
impl<R: Dim, C: Dim> TryFrom<MatrixGaussian<R, C>> for Gaussian
where
    DefaultAllocator: Allocate<R, C>,
{
    type Error = Error;

    fn try_from(matrix: MatrixGaussian<R, C>) -> Result<Self> {
        let row_root = root_of("row_covariance", &matrix.row_covariance())?;
        let column_root = root_of("column_covariance", &matrix.column_covariance())?;
        Self::from_std_dev(matrix.mean()[0], row_root * column_root)
    }
}
