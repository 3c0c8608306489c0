//! The scalar families as vector families of one dimension, or of two classes, and back.
//!
//! `From` gives a fixed or a dynamic size. `TryFrom` refuses any other dimension, and parameters that
//! the scalar family cannot hold.

use nalgebra::{Const, DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::{
    DiagonalGaussian, Dirichlet, DirichletMultinomial, Multinomial, MultivariateGaussian,
    MultivariateT, SphericalGaussian,
};
use crate::check;
use crate::error::{Error, Result};
use crate::family::scalar::{Beta, BetaBinomial, Binomial, Gaussian, StudentT};
use crate::linalg::{Allocate, Spd};
use crate::special::clamp_positive;

/// A dimension that can be `N`: `Const<N>` or `Dyn`.
pub trait CanBe<const N: usize>: Dim {}

impl<const N: usize> CanBe<N> for Const<N> {}

impl<const N: usize> CanBe<N> for Dyn {}

/// Why a conversion cannot fail.
pub(crate) const VALID: &str = "the scalar family has checked its parameters";

pub(crate) fn vector_of<const N: usize, D: CanBe<N>>(entries: [f64; N]) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    OVector::from_column_slice_generic(D::from_usize(N), U1, &entries)
}

/// The 1×1 matrix that holds the square of `root`, which need not be within the range of floats.
pub(crate) fn square_of<D: CanBe<1>>(root: f64) -> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    let one = D::from_usize(1);
    Spd::from_parts(OMatrix::from_element_generic(one, one, root), false)
}

/// The square root of a 1×1 `matrix`. Refuses, under this `name`, any other size.
pub(crate) fn root_of<D: Dim>(name: &str, matrix: &Spd<D>) -> Result<f64>
where
    DefaultAllocator: Allocate<D>,
{
    check::dimension(name, matrix.dim(), 1)?;
    Ok(matrix.cholesky()[0])
}

/// Writes `From` for a scalar family into one that is generic over `D`, and `TryFrom` back.
macro_rules! convert {
    (
        $(#[$doc:meta])*
        $scalar:ident <=> $family:ty, $size:literal,
        |$from:ident| $raise:expr,
        |$back:ident| $lower:expr $(,)?
    ) => {
        $(#[$doc])*
        impl<D: CanBe<$size>> From<$scalar> for $family
        where
            DefaultAllocator: Allocate<D>,
        {
            fn from($from: $scalar) -> Self {
                $raise
            }
        }

        #[doc = concat!("Refuses any dimension but ", $size, ".")]
        impl<D: Dim> TryFrom<$family> for $scalar
        where
            DefaultAllocator: Allocate<D>,
        {
            type Error = Error;

            fn try_from($back: $family) -> Result<Self> {
                $lower
            }
        }
    };
}
pub(crate) use convert;

convert! {
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let scalar = Gaussian::from_std_dev(1.0, 3.0)?;
    /// let vector: MultivariateGaussian = scalar.into();
    /// assert_eq!(vector.variances()[0], 9.0);
    /// assert_eq!(Gaussian::try_from(vector)?, scalar);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    Gaussian <=> MultivariateGaussian<D>, 1,
    |scalar| Self::from_parts(vector_of([scalar.mean()]), square_of(scalar.std_dev())),
    |vector| Self::from_std_dev(vector.mean()[0], root_of("covariance", &vector.covariance())?),
}

convert! {
    /// A variance beyond the range of floats becomes the nearest one within it.
    Gaussian <=> DiagonalGaussian<D>, 1,
    |scalar| {
        let variances = vector_of::<1, D>([clamp_positive(scalar.variance())]);
        Self::from_variances(vector_of::<1, D>([scalar.mean()]), variances).expect(VALID)
    },
    |vector| gaussian_of(vector.mean().as_slice(), vector.variances()[0]),
}

convert! {
    /// A variance beyond the range of floats becomes the nearest one within it.
    Gaussian <=> SphericalGaussian<D>, 1,
    |scalar| {
        let variance = clamp_positive(scalar.variance());
        Self::from_variance(vector_of::<1, D>([scalar.mean()]), variance).expect(VALID)
    },
    |vector| gaussian_of(vector.mean().as_slice(), vector.variance()),
}

fn gaussian_of(mean: &[f64], variance: f64) -> Result<Gaussian> {
    check::dimension("mean", mean.len(), 1)?;
    Gaussian::from_variance(mean[0], variance)
}

convert! {
    StudentT <=> MultivariateT<D>, 1,
    |t| Self::from_parts(t.dof(), vector_of([t.location()]), square_of(t.scale())),
    |t| Self::from_scale(t.dof(), t.location()[0], root_of("scale_matrix", &t.scale_matrix())?),
}

convert! {
    /// The beta's draw is the weight of class 0.
    Beta <=> Dirichlet<D>, 2,
    |beta| Self::new(vector_of::<2, D>([beta.a(), beta.b()])).expect(VALID),
    |dirichlet| {
        check::dimension("concentrations", dirichlet.dim(), 2)?;
        dirichlet.marginal(0)
    },
}

/// The successes are the count of class 0.
impl From<Binomial> for Multinomial {
    fn from(binomial: Binomial) -> Self {
        Self::new(binomial.trials(), [binomial.p(), 1.0 - binomial.p()]).expect(VALID)
    }
}

/// Refuses any number of classes but two.
impl TryFrom<Multinomial> for Binomial {
    type Error = Error;

    fn try_from(multinomial: Multinomial) -> Result<Self> {
        check::dimension("weights", multinomial.dim(), 2)?;
        Self::new(multinomial.trials(), multinomial.probabilities()[0])
    }
}

/// The successes are the count of class 0.
impl From<BetaBinomial> for DirichletMultinomial {
    fn from(scalar: BetaBinomial) -> Self {
        Self::new(scalar.trials(), [scalar.a(), scalar.b()]).expect(VALID)
    }
}

/// Refuses any number of classes but two.
impl TryFrom<DirichletMultinomial> for BetaBinomial {
    type Error = Error;

    fn try_from(vector: DirichletMultinomial) -> Result<Self> {
        check::dimension("concentrations", vector.dim(), 2)?;
        vector.marginal(0)
    }
}
