//! Families whose draw is a vector.

mod algebra;
pub(crate) mod batch;
mod elliptical;
mod gaussian;
mod t;

pub use gaussian::{DiagonalGaussian, MultivariateGaussian, SphericalGaussian, VectorGaussian};
pub use t::{MultivariateT, SphericalT, VectorT};

pub(crate) use batch::{batch_calls, batch_values};
pub(crate) use elliptical::{Linear, Rescaled, draw_point, evaluate_batch, evaluate_once};
pub(crate) use t::StudentRadial;
