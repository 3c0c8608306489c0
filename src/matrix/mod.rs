//! Families whose draw is, or includes, a matrix.

mod gaussian;
mod inverse_wishart;
mod joint;
mod lift;
mod lkj;
mod regression;
mod running;
mod spread;
mod t;
mod unconstrained;
mod wishart;

pub use gaussian::MatrixGaussian;
pub use inverse_wishart::InverseWishart;
pub use joint::{GaussianInverseWishart, GaussianJoint, GaussianWishart};
pub use lkj::Lkj;
pub use regression::MatrixGaussianInverseWishart;
pub use spread::WishartForm;
pub use t::MatrixT;
pub use wishart::Wishart;

pub(crate) use running::{Running, row_squares};
