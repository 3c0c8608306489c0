//! Making, changing and applying triangular factors.

pub mod cholesky;
pub mod diagonal_block;
pub mod householder;
mod long;
pub mod panels;
pub mod product;
pub mod reflect;
pub mod rotate;
pub mod symmetry;
pub mod tall;
pub mod triangle;
mod unpacked;
pub mod whitener;

pub use cholesky::{factor, factor_lower};
pub use householder::rank_k_update;
pub use panels::Panels;
pub use product::{
    Shape, invert, is_few, mirror, multiply_left, multiply_right, squares_below_diagonal,
    subtract_outer, times_transpose, transform, write_lower_square,
};
pub use reflect::{Reduction, Reflections, norm, position_of_largest};
pub use rotate::{rank_one_downdate, rank_one_update};
pub use symmetry::is_symmetric;
pub use tall::Tall;
pub(crate) use triangle::divide;
pub use triangle::{Triangle, dot};
pub use unpacked::Unpacked;
pub use whitener::{Whitener, whitened_distance};
