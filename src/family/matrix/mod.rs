//! Families whose draw is, or includes, a matrix.

mod conversions;
mod gaussian;
mod inverse_wishart;
mod lkj;
mod t;
mod unconstrained;
mod wishart;
mod wishart_form;

pub use gaussian::MatrixGaussian;
pub use inverse_wishart::InverseWishart;
pub use lkj::Lkj;
pub use t::MatrixT;
pub use wishart::Wishart;
pub use wishart_form::WishartForm;
