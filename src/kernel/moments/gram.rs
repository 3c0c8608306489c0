//! The dot products between the axes of a block of points.
//!
//! Here too the lanes run across points, so a square of products is summed lane by lane, and its
//! lanes are added once, at the end.

use bytemuck::{Zeroable, cast_slice};

use crate::kernel::simd::lanes::{Row, Wide, sum_lanes};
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
    /// `N` axes, from `first` on.
    #[inline(always)]
    fn group<S: Level, const N: usize>(self, first: usize) -> [&'a [Row<S>]; N] {
        let (width, mut group) = (Wide::<S>::WIDTH, [&[][..]; N]);
        let tiles: &[Row<S>] = cast_slice(self.values);
        for i in 0..N {
            group[i] = &tiles[(first + i) * (self.stride / width)..][..self.count.div_ceil(width)];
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
        // Each of the first squares fetches one axis's share of the next block, a tile a step.
        let mut axis = if first == 0 { 0 } else { dim };
        for i in (first..dim).step_by(SIDE) {
            let rows = self.group::<S, SIDE>(i);
            for j in (first..end.min(i + 1)).step_by(SIDE) {
                let ahead = (axis < dim).then(|| self.source.next_run(axis));
                axis += 1;
                let out = &mut strip[(j - first) * dim..];
                if i == j {
                    add_square::<S, true, SIDE>(simd, rows, rows, ahead, (out, dim, i));
                } else if S::REGISTER_COUNT >= 32 {
                    add_square::<S, false, SIDE>(
                        simd,
                        rows,
                        self.group::<S, SIDE>(j),
                        ahead,
                        (out, dim, i),
                    );
                } else {
                    let (left, right) = out.split_at_mut(2 * dim);
                    add_square::<S, false, 2>(
                        simd,
                        rows,
                        self.group::<S, 2>(j),
                        ahead,
                        (left, dim, i),
                    );
                    add_square::<S, false, 2>(
                        simd,
                        rows,
                        self.group::<S, 2>(j + 2),
                        None,
                        (right, dim, i),
                    );
                }
            }
        }
    }
}

/// Adds the products of `rows` and `columns` to the columns of `out`, which are `dim` long, from
/// row `top` on. Those that lie outside it are dropped.
#[inline(always)]
fn add_square<S: Level, const DIAGONAL: bool, const N: usize>(
    simd: S,
    rows: [&[Row<S>]; SIDE],
    columns: [&[Row<S>]; N],
    ahead: Option<*const f64>,
    (out, dim, top): (&mut [f64], usize, usize),
) {
    let mut sums = [[S::f64s::zeroed(); SIDE]; N];
    for tile in 0..rows[0].len() {
        if let Some(ahead) = ahead {
            for line in (0..Wide::<S>::WIDTH).step_by(8) {
                simd.prefetch(ahead.wrapping_add(tile * Wide::<S>::WIDTH + line));
            }
        }
        for half in 0..2 {
            for j in 0..N {
                for i in if DIAGONAL { j } else { 0 }..SIDE {
                    let (a, b) = (rows[i][tile][half], columns[j][tile][half]);
                    sums[j][i] = simd.mul_add_e_f64s(a, b, sums[j][i]);
                }
            }
        }
    }
    for j in 0..N {
        let Some(out) = out.get_mut(j * dim + top..(j + 1) * dim) else {
            break;
        };
        // The next rows' line, which no hardware prefetcher finds in time.
        simd.prefetch(out.as_ptr().wrapping_add(2 * SIDE));
        let totals = sum_lanes(simd, sums[j]);
        match out.first_chunk_mut::<SIDE>() {
            Some(out) => *out = std::array::from_fn(|k| out[k] + totals[k]),
            None => out.iter_mut().zip(totals).for_each(|(sum, x)| *sum += x),
        }
    }
}
