//! Positive-definite matrices, held as factors, and the arguments that calls accept.

mod arguments;
mod covariance;
mod diagonal;
pub(crate) mod kernel;
mod operations;
mod spd;
mod spherical;
mod update;
mod validate;

pub use arguments::{Allocate, AsVector, IntoDim, IntoMatrix, IntoVector, VectorOf};
pub use covariance::Covariance;
pub use diagonal::Diagonal;
pub use spd::{IntoSpd, Spd};
pub use spherical::Spherical;

pub(crate) use covariance::Structure;
pub(crate) use operations::{Map, overflowed, saturate, with_checked_copy};
pub(crate) use spd::square_zeros;
pub(crate) use update::{LEAST_REMAINDER, cancellation, check_squarable};
pub(crate) use validate::check_finite;
