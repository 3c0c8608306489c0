//! Positive-definite matrices, held as factors, and the arguments that calls accept.

mod arguments;

pub use arguments::{Allocate, AsVector, IntoDim, IntoVector};
