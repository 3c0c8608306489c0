//! The families, by the shape of a draw.

pub mod matrix;
pub mod scalar;
pub mod vector;
