//! Sufficient statistics, and the posterior, evidence and predictive of each prior.

mod class_priors;
mod count_stats;
mod forward;
mod gamma_poisson;
mod gaussian_fit;
mod gaussian_gamma;
mod gaussian_joint;
mod gaussian_stats;
mod joint;
mod known_covariance;
mod known_mean;
mod ledger;
mod observation;
mod regression;
mod regression_stats;
mod scalar_stats;
mod scatter;
mod spread;

pub use count_stats::{ClassCounts, CountStats, PoissonStats};
pub use gamma_poisson::GammaPoisson;
pub use gaussian_stats::{DiagonalStats, GaussianStats, VectorStats};
pub use known_covariance::{KnownCovariance, MeanPrior};
pub use known_mean::{KnownMean, SpreadPrior};
pub use regression_stats::RegressionStats;
pub use scalar_stats::ScalarStats;
pub use scatter::Scatter;

#[cfg(feature = "serde")]
pub(crate) use {count_stats::total_count, ledger::Ledger};
