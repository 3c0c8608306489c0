//! The dot products between the axes of a block of points.
//!
//! Here too the lanes run across points, so a square of products is summed lane by lane, and its
//! lanes are added once, at the end.

use bytemuck::{Zeroable, cast_slice};

use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_chunks, triangle_cost, workers};
use crate::kernel::tiles::points::Points;

/// The side of a square of products whose sums stay in registers.
pub const SIDE: usize = 4;

/// The columns of products in a strip, whose axes stay in the second cache.
const STRIP: usize = 64;

/// A block of points, axis by axis, on a cache line. The axes are padded to a multiple of `SIDE`.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub values: &'a [f64],
    /// The numbers from the start of one axis to the next.
    pub stride: usize,
    /// The points, past which an axis has zeros to the end of its tile.
    pub count: usize,
    /// The block as it lay in the caller's memory, where the next one follows.
    pub source: Points<'a>,
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn axis<S: Level>(self, axis: usize) -> &'a [S::f64s] {
        let registers: &[S::f64s] = cast_slice(self.values);
        &registers[axis * (self.stride / S::F64_LANES)..][..self.count.div_ceil(S::F64_LANES)]
    }

    /// `SIDE` axes, from `first` on.
    #[inline(always)]
    fn group<S: Level>(self, first: usize) -> [&'a [S::f64s]; SIDE] {
        let mut group = [&[][..]; SIDE];
        for i in 0..SIDE {
            group[i] = self.axis::<S>(first + i);
        }
        group
    }

    /// Adds the product of each pair of axes to the lower triangle of the D×D `sums`. If `shared`,
    /// threads may take a strip each.
    pub fn add_products(self, sums: &mut [f64], dim: usize, shared: bool) {
        let add = |offset: usize, strip: &mut [f64]| {
            dispatch!(simd => self.add_strip(simd, offset / dim, strip, dim));
            true
        };
        if shared && workers(self.count * triangle_cost(dim)) > 1 {
            share_chunks(sums, STRIP / 4 * dim, &add);
        } else {
            for (index, strip) in sums.chunks_mut(STRIP * dim).enumerate() {
                add(index * STRIP * dim, strip);
            }
        }
    }

    #[inline(always)]
    fn add_strip<S: Level>(self, simd: S, first: usize, strip: &mut [f64], dim: usize) {
        let end = first + strip.len() / dim;
        // Each of the first squares fetches one axis's share of the next block, a line a step.
        let mut axis = if first == 0 { 0 } else { dim };
        for i in (first..dim).step_by(SIDE) {
            let rows = self.group::<S>(i);
            for j in (first..end.min(i + 1)).step_by(SIDE) {
                let mut sums = [S::f64s::zeroed(); SIDE * SIDE];
                let ahead = if axis < dim {
                    self.source.next_run(axis)
                } else {
                    self.values.as_ptr()
                };
                axis += 1;
                if i == j {
                    square::<S, true, 0, SIDE>(simd, rows, rows, ahead, &mut sums);
                } else if S::REGISTER_COUNT >= 32 {
                    square::<S, false, 0, SIDE>(simd, rows, self.group::<S>(j), ahead, &mut sums);
                } else {
                    square::<S, false, 0, 2>(simd, rows, self.group::<S>(j), ahead, &mut sums);
                    square::<S, false, 2, SIDE>(simd, rows, self.group::<S>(j), ahead, &mut sums);
                }
                for (column, totals) in (j..end).zip(totals(simd, sums)) {
                    let out = &mut strip[(column - first) * dim..][i..dim];
                    // The next rows' line, which no hardware prefetcher finds in time.
                    simd.prefetch(out.as_ptr().wrapping_add(2 * SIDE));
                    match out.first_chunk_mut::<SIDE>() {
                        Some(out) => *out = std::array::from_fn(|k| out[k] + totals[k]),
                        None => out.iter_mut().zip(totals).for_each(|(sum, x)| *sum += x),
                    }
                }
            }
        }
    }
}

/// Columns `FROM..TO` of one square of products, lane by lane.
#[inline(always)]
fn square<S: Level, const DIAGONAL: bool, const FROM: usize, const TO: usize>(
    simd: S,
    rows: [&[S::f64s]; SIDE],
    columns: [&[S::f64s]; SIDE],
    ahead: *const f64,
    sums: &mut [S::f64s; SIDE * SIDE],
) {
    for k in 0..rows[0].len() {
        simd.prefetch(ahead.wrapping_add(k * S::F64_LANES));
        for j in FROM..TO {
            for i in if DIAGONAL { j } else { 0 }..SIDE {
                sums[j * SIDE + i] =
                    simd.mul_add_e_f64s(rows[i][k], columns[j][k], sums[j * SIDE + i]);
            }
        }
    }
}

/// The sum of the lanes of each register. Adding neighbours halves the registers each round.
#[inline(always)]
fn totals<S: Level>(simd: S, mut sums: [S::f64s; SIDE * SIDE]) -> [[f64; SIDE]; SIDE] {
    for round in 1..=3 {
        if S::F64_LANES >> round > 0 {
            for i in 0..(SIDE * SIDE) >> round {
                let [even, odd] = simd.unzip([sums[2 * i], sums[2 * i + 1]]);
                [sums[i]] = (Lanes::new(simd, [even]) + Lanes::new(simd, [odd])).raw;
            }
        }
    }
    let mut totals = [[0.0; SIDE]; SIDE];
    totals
        .as_flattened_mut()
        .copy_from_slice(&cast_slice(&sums)[..SIDE * SIDE]);
    totals
}
