//! The conjugate priors. A posterior is a prior plus the sums of its data.

mod classes;
mod conversions;
mod forward;
mod gamma_poisson;
mod gaussian_gamma;
mod gaussian_inverse_gamma;
mod gaussian_wishart;
pub(crate) mod joint;
mod known_covariance;
mod known_mean;
mod observation;
mod regression;
mod summaries;
mod vector_gaussian_gamma;

#[cfg(feature = "serde")]
pub(crate) use gaussian_gamma::ScalarJoint;

pub use gamma_poisson::GammaPoisson;
pub use gaussian_gamma::GaussianGamma;
pub use gaussian_inverse_gamma::GaussianInverseGamma;
pub use gaussian_wishart::{GaussianInverseWishart, GaussianJoint, GaussianWishart};
pub use known_covariance::{CovarianceOf, KnownCovariance, MeanPrior};
pub use known_mean::{KnownMean, SpreadPrior};
pub use observation::{MeanOf, PointOf};
pub use regression::MatrixGaussianInverseWishart;
pub use summaries::Summarize;
pub use vector_gaussian_gamma::{
    DiagonalGaussianGamma, Precisions, SphericalGaussianGamma, VectorGaussianGamma,
};
