//! Batches of random numbers.

pub mod box_muller;
pub mod draw;
pub mod latent;
pub mod short;

pub use box_muller::fill_normals;
pub use draw::{Colouring, Noise, Source, draw_batch, gaussian_noise};
pub use latent::FactorModel;
