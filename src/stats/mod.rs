//! Sufficient statistics.

pub(crate) mod counts;
pub(crate) mod fit;
pub(crate) mod ledger;
pub(crate) mod regression;
mod scalar;
pub(crate) mod scatter;
mod vector;

pub use counts::{ClassCounts, CountStats, PoissonStats};
pub use regression::RegressionStats;
pub use scalar::ScalarStats;
pub use scatter::Scatter;
pub use vector::{DiagonalStats, GaussianStats, VectorStats};
