//! Sufficient statistics. Data are their sums, held in two floats.
//!
//! [`sums`] has the one type of sums, and [`update`] and [`batch`] change it. [`cholesky`] turns it
//! into a triangular [`factor`], and [`bound`] decides whether enough of its digits are left.

mod batch;
pub(crate) mod bound;
mod cholesky;
pub(crate) mod counts;
mod design;
mod factor;
mod fit;
mod fold;
mod origin;
mod regression;
pub(crate) mod rows;
mod scalar;
mod scatter;
mod store;
mod sums;
mod update;
mod vector;

pub use counts::{ClassCounts, CountStats, PoissonStats};
pub use regression::RegressionStats;
pub use scalar::ScalarStats;
pub use vector::{
    DiagonalScatter, DiagonalStats, FullScatter, GaussianStats, Scatter, StatsOf, VectorStats,
};

pub(crate) use batch::factor_batch_plainly;
pub(crate) use design::{Design, solve_coefficients};
pub(crate) use factor::{Factor, Step};
pub(crate) use store::{Flat, Store, Summed};
pub(crate) use sums::{AxisNumbers, CERTAIN, Header, Sums};
pub(crate) use update::SumsMut;
