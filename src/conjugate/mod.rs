//! Sufficient statistics, and the posterior, evidence and predictive of each prior.

mod class_priors;
mod count_stats;
mod gamma_poisson;
mod gaussian_joint;
mod gaussian_stats;
mod tally;

pub use count_stats::{ClassCounts, CountStats, PoissonStats};
pub use gamma_poisson::GammaPoisson;
pub use gaussian_stats::GaussianStats;
