//! Squared distances of a batch under covariances of low rank, with and without a diagonal.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::batch::{Factors, Profile, diagonal_distances, in_parts};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, at_level, dispatch};
use crate::kernel::threads::triangle_cost;
use crate::kernel::tiles::points::Points;
use crate::kernel::triangular::panels::{Layout, Panels};
use crate::kernel::triangular::reflect::Reflections;
use crate::kernel::triangular::tall::Tall;
use crate::kernel::triangular::triangle::Triangle;

/// The most axes in a tile. Longer points are read twice, a block at a time, so that the working
/// memory does not grow with D.
const BLOCK: usize = 128;

/// The tiles of long points that take each block together, while the factor's share is in cache.
const STRIP: usize = 4;

/// How many tiles ahead memory is asked for. The last cache line of a row that is not aligned
/// belongs to the next tile, so one would not do.
const AHEAD: usize = 3;

/// The distance ‖Qᵀ[w ∘ (x − centre); 0]‖² over the free rows: the residual of a least-squares
/// problem, as a sum of squares.
#[derive(Clone, Copy)]
pub struct Residual<'a> {
    /// w.
    pub weights: &'a [f64],
    pub reflections: Reflections<'a>,
}

impl Residual<'_> {
    /// The profile of each point's distance. Returns as [`Profile::fill`] does.
    pub fn batch(
        self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        let (dim, rank) = (centre.len(), self.reflections.coupling.dim);
        if rank == 0 {
            return diagonal_distances(Factors::Each(self.weights), centre, points, profile, out);
        }
        let strip = if dim > BLOCK { STRIP } else { 1 };
        with_scratch(Layout { dim: rank }.size(), |packed| {
            let batch = Strips {
                residual: self,
                coupling: Panels::new(self.reflections.coupling.inverse(), packed),
                centre,
                strip,
            };
            in_parts(points, dim * (rank + 6) / 4, out, |points, out| {
                with_scratch(
                    (dim.min(BLOCK) + strip * rank) * MAX_WIDTH,
                    |scratch| dispatch!(simd => batch.run(simd, cast_slice_mut(scratch), points, profile, out)),
                )
            })
        })
    }
}

#[derive(Clone, Copy)]
struct Strips<'a> {
    residual: Residual<'a>,
    coupling: Panels<'a>,
    centre: &'a [f64],
    strip: usize,
}

impl Strips<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<S: Level>(
        self,
        simd: S,
        scratch: &mut [Row<S>],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        let width = Wide::<S>::WIDTH;
        let (mut norms, mut done) = ([Wide::splat(simd, 0.0); STRIP], 0..0);
        profile.fill(
            simd,
            out,
            #[inline(always)]
            |first| {
                if first >= done.end {
                    done = first..points.count().min(first + self.strip * width);
                    norms = self.measure(simd, scratch, points, done.clone());
                }
                norms[(first - done.start) / width]
            },
        )
    }

    /// The distances of the tiles of one strip.
    #[cfg_attr(optimised, inline(always))]
    fn measure<S: Level>(
        self,
        simd: S,
        scratch: &mut [Row<S>],
        points: Points<'_>,
        strip: Range<usize>,
    ) -> [Wide<S>; STRIP] {
        let Reflections { blocks, free, .. } = self.residual.reflections;
        let (dim, rank, width) = (self.centre.len(), blocks[0].columns, Wide::<S>::WIDTH);
        let (tiles, zero) = (strip.len().div_ceil(width), Wide::splat(simd, 0.0));
        let (x, c) = scratch.split_at_mut(dim.min(BLOCK));
        c[..tiles * rank].fill(zero.raw);
        for start in (0..dim).step_by(BLOCK) {
            let x = &mut x[..BLOCK.min(dim - start)];
            for tile in 0..tiles {
                self.load(simd, points, start, strip.start + tile * width, x);
                blocks[0].project(simd, start, x, &mut c[tile * rank..]);
            }
        }
        let mut norms = [zero; STRIP];
        for tile in 0..tiles {
            let c = &mut c[tile * rank..][..rank];
            self.coupling.apply(simd, c, 0..rank, None);
            blocks[1].combine(
                simd,
                0..rank,
                c,
                #[inline(always)]
                |row, fitted| norms[tile] = (fitted * free[1][row]).mul_add(fitted, norms[tile]),
            );
        }
        for start in (0..dim).step_by(BLOCK) {
            let x = &mut x[..BLOCK.min(dim - start)];
            for tile in 0..tiles {
                let first = strip.start + tile * width;
                if dim > BLOCK {
                    self.load(simd, points, start, first, x);
                }
                let (mut sum, ahead) = (
                    zero,
                    points.ahead::<S>(first + self.strip.max(AHEAD) * width),
                );
                blocks[0].combine(
                    simd,
                    start..start + x.len(),
                    &c[tile * rank..][..rank],
                    #[inline(always)]
                    |axis, fitted| {
                        ahead.fetch(simd, axis);
                        let rest = Wide::new(simd, x[axis - start]) - fitted;
                        sum = (rest * free[0][axis]).mul_add(rest, sum);
                    },
                );
                norms[tile] = norms[tile] + sum;
            }
        }
        norms
    }

    /// Fills `x` with the weighted offsets of a tile, from the axis `start` on.
    #[inline(never)]
    fn load<S: Level>(
        self,
        simd: S,
        points: Points<'_>,
        start: usize,
        first: usize,
        x: &mut [Row<S>],
    ) {
        let axes = start..start + x.len();
        let centre = &self.centre[axes.clone()];
        let weights = &self.residual.weights[axes.clone()];
        at_level!(simd => points.part(axes, 0..points.count()).load(
            simd,
            first,
            #[inline(always)]
            |i, value| x[i] = ((value - centre[i]) * weights[i]).raw,
        ));
    }
}

/// A subspace, spanned by a factor that is a triangle L above a matrix M once its rows are ordered.
///
/// An offset (a, b) in that order has the coordinates z = L⁻¹a. Its distance is ‖z‖² if each entry
/// of b − Mz is within floor + slope · ‖z‖, and ∞ if not.
#[derive(Clone, Copy)]
pub struct Subspace<'a> {
    /// The place of each axis in the order.
    pub places: &'a [usize],
    pub leading: Triangle<'a>,
    pub following: Tall<'a>,
    pub floors: &'a [f64],
    pub slopes: &'a [f64],
}

impl Subspace<'_> {
    /// The profile of each point's distance. Returns as [`Profile::fill`] does.
    pub fn batch(
        self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        let (dim, rank) = (centre.len(), self.leading.dim);
        let cost = triangle_cost(rank) + (dim - rank) * (rank + 12) / 8;
        with_scratch(Layout { dim: rank.max(1) }.size(), |packed| {
            let solve = (rank > 0).then(|| Panels::new(self.leading.inverse(), packed));
            in_parts(points, cost, out, |points, out| {
                with_scratch(dim * MAX_WIDTH, |tile| {
                    dispatch!(simd => profile.fill(
                        simd,
                        out,
                        #[inline(always)]
                        |first| self.measure(simd, solve, centre, points, first, cast_slice_mut(tile)),
                    ))
                })
            })
        })
    }

    #[cfg_attr(optimised, inline(always))]
    fn measure<S: Level>(
        self,
        simd: S,
        solve: Option<Panels<'_>>,
        centre: &[f64],
        points: Points<'_>,
        first: usize,
        tile: &mut [Row<S>],
    ) -> Wide<S> {
        let (dim, rank, zero) = (centre.len(), self.leading.dim, Wide::splat(simd, 0.0));
        let ahead = points.ahead::<S>(first + AHEAD * Wide::<S>::WIDTH);
        points.load(
            simd,
            first,
            #[inline(always)]
            |axis, x| tile[self.places[axis]] = (x - centre[axis]).raw,
        );
        let (z, rest) = tile.split_at_mut(rank);
        let distance = match solve {
            Some(solve) => solve.apply(simd, z, 0..rank, Some(ahead)),
            None => zero,
        };
        let (length, mut excess) = (distance.sqrt(), zero);
        self.following.combine(
            simd,
            0..dim - rank,
            z,
            #[inline(always)]
            |i, fitted| {
                ahead.fetch(simd, rank + i);
                let slack = length.mul_add(self.slopes[i], self.floors[i]);
                let over = (Wide::new(simd, rest[i]) - fitted).abs() - slack;
                // Unlike `max`, this keeps a NaN.
                excess = excess + (over + over.abs());
            },
        );
        // The least positive excess overflows.
        distance + excess * f64::MAX * f64::MAX * f64::MAX
    }
}
