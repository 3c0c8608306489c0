//! Batches in the caller's memory, and their way into and out of tiles.

pub mod batch;
mod columns;
pub mod dense;
mod indirect;
pub mod points;
pub mod points_mut;
pub mod short;
pub mod weights;

pub use batch::{read_points, read_points_of, write_points};
pub use points::{Orientation, Points, View, view, with_slice, with_slice_mut};
pub use points_mut::PointsMut;
pub use weights::Weights;
