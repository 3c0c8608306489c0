//! The two ways to put a prior on a Gaussian's spread: by its precision or by its covariance.

use std::fmt::Debug;

use nalgebra::{DefaultAllocator, Dim};

use super::{InverseWishart, Wishart};
use crate::linalg::{Allocate, Spd};
use crate::traits::Density;

/// [`Wishart`], over a precision, or [`InverseWishart`], over a covariance.
///
/// It lets code be generic over the two, as in the example of
/// [`GaussianJoint`](crate::GaussianJoint). Other crates cannot implement it.
#[allow(private_bounds, reason = "how a prior is updated is private")]
pub trait WishartForm<D: Dim>:
    Form<D> + Density<Point = Spd<D>> + Clone + Debug + PartialEq
where
    DefaultAllocator: Allocate<D>,
{
}

impl<D: Dim> WishartForm<D> for Wishart<D> where DefaultAllocator: Allocate<D> {}

impl<D: Dim> WishartForm<D> for InverseWishart<D> where DefaultAllocator: Allocate<D> {}

/// The operations behind [`WishartForm`].
pub(crate) trait Form<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    /// Whether a draw is a covariance.
    const OF_COVARIANCE: bool;

    /// The law of the precision.
    fn of_precision(&self) -> &Wishart<D>;

    /// The law of the precision, to update.
    fn of_precision_mut(&mut self) -> &mut Wishart<D>;

    /// The family whose law of the precision is `wishart`.
    #[cfg(feature = "serde")]
    fn from_precision(wishart: Wishart<D>) -> Self;

    /// Turns a precision into a draw of this family, and back.
    fn convert(matrix: Spd<D>) -> Spd<D> {
        if Self::OF_COVARIANCE {
            matrix.into_inverse()
        } else {
            matrix
        }
    }
}

impl<D: Dim> Form<D> for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    const OF_COVARIANCE: bool = false;

    #[cfg(feature = "serde")]
    fn from_precision(wishart: Self) -> Self {
        wishart
    }

    fn of_precision(&self) -> &Wishart<D> {
        self
    }

    fn of_precision_mut(&mut self) -> &mut Wishart<D> {
        self
    }
}

impl<D: Dim> Form<D> for InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    const OF_COVARIANCE: bool = true;

    #[cfg(feature = "serde")]
    fn from_precision(inverse: Wishart<D>) -> Self {
        Self { inverse }
    }

    fn of_precision(&self) -> &Wishart<D> {
        &self.inverse
    }

    fn of_precision_mut(&mut self) -> &mut Wishart<D> {
        &mut self.inverse
    }
}
