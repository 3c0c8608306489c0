//! Families whose draw is a number.

mod beta;
mod chi_squared;
mod fisher_f;
mod gamma;
mod gaussian;
mod gaussian_gamma;
mod gaussian_inverse_gamma;
mod inverse_chi_squared;
mod inverse_gamma;
mod laplace;
mod location_scale;
mod student_t;
mod support;

pub use beta::Beta;
pub use chi_squared::ChiSquared;
pub use fisher_f::FisherF;
pub use gamma::Gamma;
pub use gaussian::Gaussian;
pub use gaussian_gamma::GaussianGamma;
pub use gaussian_inverse_gamma::GaussianInverseGamma;
pub use inverse_chi_squared::InverseChiSquared;
pub use inverse_gamma::InverseGamma;
pub use laplace::Laplace;
pub use student_t::StudentT;

use support::{off_support, off_support_with_gradient};
