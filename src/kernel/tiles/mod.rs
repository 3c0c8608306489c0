//! Batches in the caller's memory, and their way into and out of tiles.

pub mod dense;
pub mod points;
pub mod points_mut;
pub mod short;
pub mod weights;

pub use points::{Orientation, Points, View, view, with_slice};
pub use points_mut::PointsMut;
pub use weights::Weights;
