//! Work on a batch under many components at once.

pub mod softmax;

pub use softmax::softmax_points;
