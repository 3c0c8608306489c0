//! The conjugate priors.

mod classes;
mod conversions;
mod forward;
mod gamma_poisson;
mod gamma_updates;
mod gaussian_gamma;
mod gaussian_inverse_gamma;
mod gaussian_wishart;
mod joint;
mod known_covariance;
mod known_mean;
mod observation;
mod regression;
mod regression_updates;
mod running;
mod running_gamma;
mod spread;
mod vector_gaussian_gamma;
mod wishart_updates;

pub use gamma_poisson::GammaPoisson;
pub use gaussian_gamma::GaussianGamma;
pub use gaussian_inverse_gamma::GaussianInverseGamma;
pub use gaussian_wishart::{GaussianInverseWishart, GaussianJoint, GaussianWishart};
pub use known_covariance::{KnownCovariance, MeanPrior};
pub use known_mean::{KnownMean, SpreadPrior};
pub use regression::MatrixGaussianInverseWishart;
pub use running_gamma::Precisions;
pub use vector_gaussian_gamma::{
    DiagonalGaussianGamma, SphericalGaussianGamma, VectorGaussianGamma,
};

pub(crate) use running::{Running, row_squares};
pub(crate) use running_gamma::RunningGamma;
