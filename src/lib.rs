//! Probability distributions built on linear algebra.

mod check;
mod error;
mod traits;

pub mod special;
mod variate;

pub mod linalg;
pub mod log_weights;

pub mod matrix;
pub mod scalar;
pub mod vector;

pub mod conjugate;

#[cfg(feature = "serde")]
mod storage;

pub use error::{Error, ErrorKind, Result};
pub use prelude::*;
pub use {nalgebra, rand};

/// Every family, [`Spd`], the statistics and the traits, for a glob import.
pub mod prelude {
    pub use crate::conjugate::*;
    pub use crate::linalg::Spd;
    pub use crate::matrix::*;
    pub use crate::scalar::*;
    pub use crate::traits::{ConjugatePrior, Density, Tails};
    pub use crate::vector::*;
    // The macros `matrix!` and `vector!` expand to paths that start with this name.
    #[doc(no_inline)]
    pub use nalgebra;
    pub use rand::distr::Distribution;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
struct Arrays;

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/storage.md")]
struct Storage;
