//! Families whose draw is a vector.

mod algebra;
pub(crate) mod batch;
mod boxes;
mod classes;
mod conditioner;
pub(crate) mod conversions;
mod degenerate;
mod dirichlet;
mod dirichlet_fit;
mod dirichlet_multinomial;
mod elliptical;
pub(crate) mod gaussian;
mod generalize;
mod gradient;
mod low_rank;
pub(crate) mod missing;
mod multinomial;
pub(crate) mod product_t;
mod t;

pub(crate) use batch::{batch_calls, batch_density, batch_values};
pub use boxes::{Accuracy, BoxProbability, TruncatedSampler};
pub use conditioner::Conditioner;
pub use conversions::CanBe;
pub use degenerate::{DegenerateGaussian, DegenerateT};
pub use dirichlet::Dirichlet;
pub(crate) use dirichlet::SUM_TOLERANCE;
pub use dirichlet_multinomial::DirichletMultinomial;
pub(crate) use elliptical::{
    Elliptical, Linear, Radial, Rescaled, draw_point, evaluate_batch, evaluate_once, ln_distance,
};
pub use gaussian::{DiagonalGaussian, MultivariateGaussian, SphericalGaussian, VectorGaussian};
pub use low_rank::LowRankGaussian;
pub use multinomial::Multinomial;
pub use product_t::ProductT;
pub(crate) use t::StudentRadial;
pub use t::{MultivariateT, SphericalT, VectorT};

#[cfg(feature = "serde")]
pub(crate) use t::check_dof;
