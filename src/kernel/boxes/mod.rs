//! The integrand of a box probability.

mod cut;
pub mod integrand;
pub mod lattice;
pub mod normal;

pub use integrand::{BoxIntegrand, Constraints, TILT_NODES, tilt_node};
pub use lattice::{FINEST_LEVEL, NO_WEIGHTS, Pass};
