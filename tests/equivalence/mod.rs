//! Each scalar family is its vector or matrix family at one dimension, or at two classes.
//!
//! The draws are compared in under 400 assertions, each with a false-alarm rate of 1e-6.

mod classes;
mod continuous;
mod identities;
mod plain;
