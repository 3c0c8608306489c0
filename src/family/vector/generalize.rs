//! Each vector Gaussian and t as every more general one, and a degenerate one of full rank as a
//! full one.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::{
    DegenerateGaussian, DegenerateT, DiagonalGaussian, LowRankGaussian, MultivariateGaussian,
    MultivariateT, SphericalGaussian, SphericalT,
};
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::factored::{Factored, Term};
use crate::linalg::{Allocate, Diagonal, LowRank, Semidefinite, Spd, Structure};
use crate::special::clamp_positive;

/// Why a conversion cannot fail.
const VALID: &str = "the simpler Gaussian has checked its parameters";

/// ```
/// use bartlett::prelude::*;
///
/// let spherical = SphericalGaussian::from_variance(vec![1.0, 2.0], 4.0)?;
/// let diagonal = DiagonalGaussian::from(spherical.clone());
/// let degenerate = DegenerateGaussian::from(diagonal);
/// assert_eq!(MultivariateGaussian::try_from(degenerate)?, spherical.into());
/// # Ok::<(), bartlett::Error>(())
/// ```
impl<D: Dim> From<SphericalGaussian<D>> for DiagonalGaussian<D>
where
    DefaultAllocator: nalgebra::allocator::Allocator<D>,
{
    fn from(gaussian: SphericalGaussian<D>) -> Self {
        let (mean, spherical) = (gaussian.shape.centre, gaussian.shape.spread);
        let entries = OVector::from_element_generic(mean.shape_generic().0, U1, spherical.given);
        Self::from_parts(
            mean,
            Diagonal::named("entries", entries, spherical.inverted).expect(VALID),
        )
    }
}

/// Writes the conversions into a low-rank Gaussian.
macro_rules! into_low_rank {
    ($($simpler:ident),*) => {$(
        /// It has no factors. A variance beyond the range of floats becomes the nearest one within it.
        impl<D: Dim> From<$simpler<D>> for LowRankGaussian<D, Dyn>
        where
            DefaultAllocator: Allocate<D, Dyn>,
        {
            fn from(gaussian: $simpler<D>) -> Self {
                let factor = OMatrix::<f64, D, Dyn>::zeros_generic(gaussian.shape.centre.shape_generic().0, Dyn(0));
                let covariance = LowRank::<D, Dyn>::new(factor, gaussian.variances().map(clamp_positive));
                Self::from_parts(gaussian.shape.centre, covariance.expect(VALID))
            }
        }
    )*};
}

into_low_rank!(SphericalGaussian, DiagonalGaussian);

/// Writes the conversions into the two dense Gaussians.
macro_rules! into_dense {
    ($($simpler:ident<D $(, $factors:ident)?>),*) => {$(
        /// It takes O(D²) memory.
        impl<D: Dim $(, $factors: Dim)?> From<$simpler<D $(, $factors)?>> for MultivariateGaussian<D>
        where
            DefaultAllocator: Allocate<D> $(+ Allocate<D, $factors>)?,
        {
            fn from(gaussian: $simpler<D $(, $factors)?>) -> Self {
                let (mean, covariance) = gaussian.factored().into_definite();
                Self::from_parts(mean, covariance)
            }
        }

        /// It takes O(D²) memory.
        impl<D: Dim $(, $factors: Dim)?> From<$simpler<D $(, $factors)?>> for DegenerateGaussian<D>
        where
            DefaultAllocator: Allocate<D> $(+ Allocate<D, $factors>)?,
        {
            fn from(gaussian: $simpler<D $(, $factors)?>) -> Self {
                MultivariateGaussian::<D>::from(gaussian).into()
            }
        }
    )*};
}

into_dense!(SphericalGaussian<D>, DiagonalGaussian<D>, LowRankGaussian<D, K>);

/// The rank is D, however ill-conditioned the covariance is.
impl<D: Dim> From<MultivariateGaussian<D>> for DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn from(gaussian: MultivariateGaussian<D>) -> Self {
        Self::from_parts(
            gaussian.shape.centre,
            Semidefinite::from(&gaussian.shape.spread),
        )
    }
}

/// Refuses a rank below D.
impl<D: Dim> TryFrom<DegenerateGaussian<D>> for MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Error = Error;

    fn try_from(gaussian: DegenerateGaussian<D>) -> Result<Self> {
        let covariance = definite("covariance", &gaussian.shape.centre, &gaussian.shape.spread)?;
        Ok(Self::from_parts(gaussian.shape.centre, covariance))
    }
}

/// It takes O(D²) memory.
impl<D: Dim> From<SphericalT<D>> for MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn from(t: SphericalT<D>) -> Self {
        Self::from_parts(t.dof(), t.location(), t.shape.spread.to_spd())
    }
}

/// The rank is D, however ill-conditioned the scale matrix is.
impl<D: Dim> From<MultivariateT<D>> for DegenerateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn from(t: MultivariateT<D>) -> Self {
        Self::from_parts(t.dof(), t.location(), Semidefinite::from(&t.shape.spread))
    }
}

/// Refuses a rank below D.
impl<D: Dim> TryFrom<DegenerateT<D>> for MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Error = Error;

    fn try_from(t: DegenerateT<D>) -> Result<Self> {
        let scale = definite("scale_matrix", &t.shape.centre, &t.shape.spread)?;
        Ok(Self::from_parts(t.dof(), t.location(), scale))
    }
}

fn definite<D: Dim>(
    name: &str,
    centre: &OVector<f64, D>,
    matrix: &Semidefinite<D>,
) -> Result<Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    let (rank, dim) = (matrix.rank(), matrix.dim());
    if rank < dim {
        let message = format!("{name} has rank {rank}, but must have {dim} (the dimension)");
        return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
    }
    let law = Term {
        mean: centre.as_slice(),
        root: matrix.as_root(),
    };
    Ok(Factored::new(centre.shape_generic().0, law)
        .into_definite()
        .1)
}
