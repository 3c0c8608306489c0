//! Families whose draw is a number.

mod bernoulli;
mod beta;
mod beta_binomial;
mod binomial;
mod categorical;
mod chi_squared;
mod continuous_uniform;
pub(crate) mod counting;
mod discrete_uniform;
mod fisher_f;
pub(crate) mod forward;
mod gamma;
mod gaussian;
mod hypergeometric;
mod inverse_chi_squared;
mod inverse_gamma;
mod laplace;
pub(crate) mod location_scale;
mod log_normal;
mod negative_binomial;
mod poisson;
mod student_t;
mod support;
mod truncated;

pub use bernoulli::Bernoulli;
pub use beta::Beta;
pub use beta_binomial::BetaBinomial;
pub use binomial::Binomial;
pub use categorical::Categorical;
pub use chi_squared::ChiSquared;
pub use continuous_uniform::ContinuousUniform;
pub use discrete_uniform::DiscreteUniform;
pub use fisher_f::FisherF;
pub use gamma::Gamma;
pub use gaussian::Gaussian;
pub use hypergeometric::Hypergeometric;
pub use inverse_chi_squared::InverseChiSquared;
pub use inverse_gamma::InverseGamma;
pub use laplace::Laplace;
pub use log_normal::LogNormal;
pub use negative_binomial::NegativeBinomial;
pub use poisson::Poisson;
pub use student_t::StudentT;
pub use truncated::{Continuous, Truncated};

pub(crate) use support::{off_support, off_support_with_gradient};

#[cfg(feature = "serde")]
pub(crate) use {gamma::Unit, gaussian::Spread};
