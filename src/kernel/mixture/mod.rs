//! Work on a batch under many components at once.
//!
//! A block of points is copied once, axis by axis. While it is in cache it is scored under every
//! component, normalised, and added to every component's sums, by the kernels of a single Gaussian.

pub mod components;
pub mod gather;
pub mod group;
pub mod pass;
pub mod softmax;
pub mod table;

pub use components::{Components, Score};
pub use gather::Outline;
pub use group::{Member, Whitening};
pub use pass::{MixturePass, Shares};
pub use softmax::{exponentiate, softmax_points};
