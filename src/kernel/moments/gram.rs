//! The dot products between the axes of a block of points.
//!
//! Here too the lanes run across points, so a tile of products is summed lane by lane, and its
//! lanes are added once, at the end.

use bytemuck::{Zeroable, cast_slice};

use crate::kernel::simd::lanes::{Row, Wide, sum_lanes};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_chunks, triangle_cost, workers};
use crate::kernel::tiles::points::Ahead;
use crate::kernel::triangular::triangle::add_multiple;

/// The rows of a tile of products, whose sums stay in registers.
pub const SIDE: usize = 4;

/// The columns of products in a strip, whose axes stay in the second cache.
const STRIP: usize = 72;

/// A block of points, axis by axis, on a cache line. There is room for at least `SIDE` axes.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub values: &'a [f64],
    /// The numbers from the start of one axis to the next.
    pub stride: usize,
    /// The points, past which an axis has zeros to the end of its tile.
    pub count: usize,
    /// The next block, in the caller's memory.
    pub next: Ahead,
}

impl<'a> Block<'a> {
    /// `N` axes, from `first` on.
    #[cfg_attr(optimised, inline(always))]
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
            share_chunks(sums, STRIP / 6 * dim, &add);
        } else {
            for (index, strip) in sums.chunks_mut(STRIP * dim).enumerate() {
                add(index * STRIP * dim, strip);
            }
        }
    }

    /// The rows go in groups of four. The odd ones come first, where the triangle is narrow.
    #[cfg_attr(optimised, inline(always))]
    fn add_strip<S: Level>(self, simd: S, first: usize, strip: &mut [f64], dim: usize) {
        let (end, odd) = (first + strip.len() / dim, dim % SIDE);
        // Each of the first tiles fetches one axis's share of the next block.
        let mut axes = if first == 0 { 0..dim } else { 0..0 };
        let mut start = match first.checked_sub(odd) {
            Some(past) => first - past % SIDE,
            None => 0,
        };
        while start < dim {
            let height = if start < odd { odd } else { SIDE };
            let (rows, mut j) = (self.group::<S, SIDE>(start), first);
            while j < end.min(start + height) {
                let tile = Tile {
                    rows,
                    ahead: axes.next().map(|axis| self.next.from(axis).start()),
                };
                let out = (&mut strip[(j - first) * dim + start..], dim);
                // Sixteen registers hold the sums of three columns, and one alone would wait for itself.
                j += match (end.min(start).saturating_sub(j), S::REGISTER_COUNT >= 32) {
                    (0, _) => {
                        let totals = tile.sum::<SIDE, true>(simd, rows);
                        add_corner(out, &totals[j - start..height], height)
                    }
                    (1, _) => {
                        add_columns(simd, out, tile.sum::<1, false>(simd, self.group::<S, 1>(j)))
                    }
                    (2, _) | (4, false) => {
                        add_columns(simd, out, tile.sum::<2, false>(simd, self.group::<S, 2>(j)))
                    }
                    (3 | 5, _) | (_, false) => {
                        add_columns(simd, out, tile.sum::<3, false>(simd, self.group::<S, 3>(j)))
                    }
                    _ => add_columns(simd, out, tile.sum::<4, false>(simd, self.group::<S, 4>(j))),
                };
            }
            start += height;
        }
    }
}

/// Some axes, to be multiplied by others while the memory `ahead` is fetched.
#[derive(Clone, Copy)]
struct Tile<'a, S: Level> {
    rows: [&'a [Row<S>]; SIDE],
    ahead: Option<*const f64>,
}

impl<S: Level> Tile<'_, S> {
    /// The product of each of the `columns` with each row, or on the `DIAGONAL` with each from its own on.
    #[cfg_attr(optimised, inline(always))]
    fn sum<const N: usize, const DIAGONAL: bool>(
        self,
        simd: S,
        columns: [&[Row<S>]; N],
    ) -> [[f64; SIDE]; N] {
        let mut sums = [[S::f64s::zeroed(); SIDE]; N];
        for tile in 0..self.rows[0].len() {
            if let Some(ahead) = self.ahead {
                for line in (0..Wide::<S>::WIDTH).step_by(8) {
                    simd.prefetch(ahead.wrapping_add(tile * Wide::<S>::WIDTH + line));
                }
            }
            for half in 0..2 {
                for i in 0..SIDE {
                    for j in 0..N {
                        if !DIAGONAL || j <= i {
                            let (a, b) = (self.rows[i][tile][half], columns[j][tile][half]);
                            sums[j][i] = simd.mul_add_e_f64s(a, b, sums[j][i]);
                        }
                    }
                }
            }
        }
        let mut totals = [[0.0; SIDE]; N];
        for j in 0..N {
            totals[j] = sum_lanes(simd, sums[j]);
        }
        totals
    }
}

/// Adds `totals` to the front of columns that lie `stride` apart, and returns their number.
#[cfg_attr(optimised, inline(always))]
fn add_columns<S: Level, const N: usize>(
    simd: S,
    (out, stride): (&mut [f64], usize),
    totals: [[f64; SIDE]; N],
) -> usize {
    for j in 0..N {
        let out = &mut out[j * stride..][..SIDE];
        // The next rows' line, which no hardware prefetcher finds in time.
        simd.prefetch(out.as_ptr().wrapping_add(2 * SIDE));
        add_multiple(out, 1.0, &totals[j]);
    }
    N
}

/// [`add_columns`] for so many rows, and for those columns that `out` has.
#[cfg_attr(optimised, inline(always))]
fn add_corner((out, stride): (&mut [f64], usize), totals: &[[f64; SIDE]], height: usize) -> usize {
    for (out, totals) in out.chunks_mut(stride).zip(totals) {
        add_multiple(&mut out[..height], 1.0, &totals[..height]);
    }
    totals.len()
}
