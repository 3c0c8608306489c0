//! The tuned path: the only home of SIMD and threads.
//!
//! Everything here works on slices and views, so it is compiled once, whatever dimensions the
//! caller uses. Each kernel is generic over the SIMD level, which is chosen at run time.
//!
//! A batch is cut into tiles of as many points as two registers have lanes. [`points`] moves
//! tiles in and out of the caller's memory, and [`panels`] applies a triangular matrix to one.
//! Distances, draws, products and the Cholesky factorisation are all built of those two.

// A counted loop of constant length unrolls into registers, where an iterator may not.
#![allow(clippy::needless_range_loop)]

mod absorb;
mod box_muller;
mod centred;
mod cholesky;
mod corner;
mod dense;
mod distance;
mod draw;
mod elementary;
mod gram;
mod lanes;
mod latent;
mod lattice;
mod level;
mod normal;
mod panels;
mod points;
mod points_mut;
mod product;
mod qr;
mod reflect;
mod residual;
mod rotate;
mod scatter;
mod scratch;
mod short;
mod softmax;
mod symmetry;
mod tall;
mod threads;
mod triangle;
mod weights;
mod whitener;

pub use absorb::absorb_all;
pub use box_muller::fill_normals;
pub use cholesky::factor;
pub use distance::{Factors, Profile, diagonal_distance, diagonal_distances, triangular_distances};
pub use draw::{Colouring, Noise, Source, draw_batch, gaussian_noise};
pub use latent::FactorModel;
pub use lattice::{BoxIntegrand, FINEST_LEVEL, Interval, NARROW};
pub use points::{Orientation, Points, View, view, with_slice};
pub use points_mut::PointsMut;
pub use product::{
    Shape, invert, is_few, mirror, multiply_left, multiply_right, squares_below_diagonal,
    subtract_outer, times_transpose, transform,
};
pub use qr::{add_factor, factor_batch};
pub use reflect::{Reduction, Reflections, norm, position_of_largest};
pub use residual::{Residual, Subspace};
pub use rotate::{absorb, release};
pub use scatter::{Moments, weighted_mean};
pub use scratch::with_scratch;
pub use softmax::softmax_points;
pub use symmetry::is_symmetric;
pub use tall::Tall;
pub use triangle::{Triangle, dot};
pub use weights::Weights;
pub use whitener::Whitener;
