//! Sufficient statistics, and the posterior, evidence and predictive of each prior.

mod gaussian_joint;
mod gaussian_stats;

pub use gaussian_stats::GaussianStats;
