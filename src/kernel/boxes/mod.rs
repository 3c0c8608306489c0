//! The integrand of a box probability.

pub mod lattice;
pub mod normal;

pub use lattice::{BoxIntegrand, FINEST_LEVEL, Interval, NARROW};
