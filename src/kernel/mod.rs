//! The tuned path: the only home of SIMD and threads.
//!
//! Everything here works on slices and views, so it is compiled once, whatever dimensions the
//! caller uses. Each kernel is generic over the SIMD level, which is chosen at run time.
//!
//! Its functions are forced inline only under `cfg(optimised)`, which `build.rs` explains.
//!
//! A batch is cut into tiles of as many points as two registers have lanes. [`tiles`] moves
//! tiles in and out of the caller's memory, and [`triangular`] applies a triangular matrix to one.
//! Distances, draws, products and the Cholesky factorisation are all built of those two.

// A counted loop of constant length unrolls into registers, where an iterator may not.
#![allow(clippy::needless_range_loop)]

mod boxes;
mod distance;
mod double;
mod gaps;
mod gradient;
mod gram;
mod kalman;
mod mixture;
mod moments;
mod random;
mod scratch;
pub(crate) mod simd;
mod threads;
mod tiles;
mod triangular;

pub use boxes::*;
pub use distance::*;
pub use double::*;
pub use gaps::{Completion, PackedSolve, mark_gaps};
pub use gradient::*;
pub use gram::*;
pub use kalman::*;
pub use mixture::*;
pub use moments::*;
pub use random::*;
pub use scratch::{keep_when_freed, with_scratch};
pub use threads::triangle_cost;
pub use tiles::batch::drawn_together;
pub use tiles::*;
pub use triangular::*;
