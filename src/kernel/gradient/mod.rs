//! The sums over a batch of which a likelihood's gradient in its parameters is made.

pub mod deviance;
pub mod latent;
pub mod ratios;
pub mod shortfall;
pub mod whitened;

pub use ratios::{Ratio, ratio_sums};
pub use shortfall::mean_and_shortfall;
pub use whitened::{Reweighting, add_lower_product, write_offsets};
