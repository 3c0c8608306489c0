//! Families whose draw is a vector.

mod algebra;
pub(crate) mod batch;
mod boxes;
mod classes;
mod degenerate;
mod dirichlet;
mod dirichlet_fit;
mod dirichlet_multinomial;
mod elliptical;
mod gaussian;
mod gaussian_gamma;
mod gradient;
pub(crate) mod lift;
mod low_rank;
mod multinomial;
mod product_t;
mod running_gamma;
mod t;

pub(crate) use batch::{batch_calls, batch_values};
pub use boxes::{Accuracy, BoxProbability};
pub use degenerate::DegenerateGaussian;
pub use dirichlet::Dirichlet;
pub use dirichlet_multinomial::DirichletMultinomial;
pub(crate) use elliptical::{Linear, Rescaled, draw_point, evaluate_batch, evaluate_once};
pub use gaussian::{DiagonalGaussian, MultivariateGaussian, SphericalGaussian, VectorGaussian};
pub use gaussian_gamma::{DiagonalGaussianGamma, SphericalGaussianGamma, VectorGaussianGamma};
pub use low_rank::LowRankGaussian;
pub use multinomial::Multinomial;
pub use product_t::ProductT;
pub use running_gamma::Precisions;
pub(crate) use running_gamma::RunningGamma;
pub(crate) use t::StudentRadial;
pub use t::{MultivariateT, SphericalT, VectorT};

#[cfg(feature = "serde")]
pub(crate) use t::check_dof;
