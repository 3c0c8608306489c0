//! Families whose draw is, or includes, a matrix.

mod gaussian;
mod inverse_wishart;
mod joint;
mod lkj;
mod running;
mod spread;
mod unconstrained;
mod wishart;

pub use gaussian::MatrixGaussian;
pub use inverse_wishart::InverseWishart;
pub use joint::{GaussianInverseWishart, GaussianJoint, GaussianWishart};
pub use lkj::Lkj;
pub use spread::WishartForm;
pub use wishart::Wishart;

pub(crate) use running::Evidence;
