//! How sums of products lie in memory.
//!
//! The products of different axes lie by wrapped diagonals: diagonal d pairs each axis i with axis
//! i + d, modulo the dimension. So each is a whole row, and a small matrix wastes few lanes.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;
use crate::special::Double;

/// The numbers that each axis has in [`Axes`].
pub const AXIS_ROWS: usize = 12;

/// A row of numbers for each thing that is kept of each axis. The offsets z are from the origin.
pub struct Axes<Row> {
    pub origin: Row,
    /// Σ wz.
    pub sums: Double<Row>,
    /// Σ wz².
    pub squares: Double<Row>,
    /// A bound on the error of `sums`.
    pub sum_error: Row,
    /// A bound on the error of `squares`. The root of the product of two bounds that of their axes' products.
    pub square_error: Row,
    /// What moves of the origin have carried from the first error into the second.
    pub shift_error: Row,
    /// The bits of the wrapping sums of each value's [`fingerprint`].
    pub fingerprints: [Row; 4],
}

impl<Row> Axes<Row> {
    /// Cuts [`AXIS_ROWS`] rows from `values`, by `split`.
    #[cfg_attr(optimised, inline(always))]
    pub fn cut<Rest>(values: Rest, split: impl Fn(Rest) -> (Row, Rest)) -> Self {
        let (origin, rest) = split(values);
        let (high, rest) = split(rest);
        let (low, rest) = split(rest);
        let sums = Double { high, low };
        let (high, rest) = split(rest);
        let (low, rest) = split(rest);
        let (sum_error, rest) = split(rest);
        let (square_error, rest) = split(rest);
        let (shift_error, rest) = split(rest);
        let (a, rest) = split(rest);
        let (b, rest) = split(rest);
        let (c, rest) = split(rest);
        Self {
            origin,
            sums,
            squares: Double { high, low },
            sum_error,
            square_error,
            shift_error,
            fingerprints: [a, b, c, split(rest).0],
        }
    }
}

/// The halves of a value's bits with the exponent first, the sum of their squares, and whether it
/// is not 0. The sums of these over some values are exact, and show whether all are equal.
#[cfg_attr(optimised, inline(always))]
pub fn fingerprint(value: f64) -> [u64; 4] {
    let bits = (value + 0.0).to_bits().rotate_left(1);
    let (high, low) = (bits >> 32, bits & 0xffff_ffff);
    [
        high,
        low,
        (high * high).wrapping_add(low * low),
        u64::from(bits != 0),
    ]
}

/// The [`fingerprint`] of each lane.
#[cfg_attr(optimised, inline(always))]
pub(super) fn fingerprints<S: Level>(x: Lanes<S>) -> [S::u64s; 4] {
    let mut terms = [S::u64s::zeroed(); 4];
    for lane in 0..S::F64_LANES {
        let own = fingerprint(cast_slice(&x.raw)[lane]);
        for k in 0..4 {
            cast_slice_mut(&mut terms)[k * S::F64_LANES + lane] = own[k];
        }
    }
    terms
}

/// Where the product of two different axes lies.
#[cfg_attr(optimised, inline(always))]
pub fn cross_index(dim: usize, i: usize, j: usize) -> usize {
    let (first, apart) = (i.min(j), i.abs_diff(j));
    if 2 * apart <= dim {
        (apart - 1) * dim + first
    } else {
        (dim - apart - 1) * dim + first + apart
    }
}
