//! The scores of a block under a few Gaussians or t's, which share each tile while it is in the
//! first cache.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::table::Table;
use crate::kernel::distance::batch::{Factors, Profile, add_square};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::short::SHORT;
use crate::kernel::triangular::panels::Panels;

/// The most components in a group.
pub const GROUP: usize = 4;

/// A W with WᵀW = Σ⁻¹.
#[derive(Clone, Copy)]
pub enum Whitening<'a> {
    Diagonal(Factors<'a>),
    /// A product, which unlike a solve has no serial chain.
    Triangular(Panels<'a>),
}

impl Whitening<'_> {
    /// Whether triangles of this size gain from a group. Short ones have kernels of their own, and large
    /// ones would crowd each other out of the cache.
    pub fn is_packed_at(dim: usize) -> bool {
        (SHORT + 1..=128).contains(&dim)
    }
}

/// A component whose score is the profile of ‖W(x − centre)‖².
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub centre: &'a [f64],
    pub whitening: Whitening<'a>,
    pub profile: Profile,
}

/// Some components of one structure, and the line of scores at which theirs start.
pub struct Group<'a> {
    pub members: &'a [Member<'a>],
    pub first: usize,
    /// The next block, and the axes of it that this group fetches, evenly over the work.
    pub upcoming: (Points<'a>, Range<usize>),
}

/// A member's triangle, its centre in that triangle's order, and its profile's offset and slope.
type Packed<'a> = (Panels<'a>, &'a [f64], (f64, f64));

impl Group<'_> {
    /// Writes each member's scores, and returns as [`Profile::fill`] does.
    pub fn score(&self, block: &mut Table<'_>, scores: &mut Table<'_>) -> bool {
        let finite = match self.members[0].whitening {
            Whitening::Triangular(_) => self.triangles(block, scores),
            Whitening::Diagonal(_) => match self.members.len() {
                1 => self.diagonals::<1>(block, scores),
                2 => self.diagonals::<2>(block, scores),
                3 => self.diagonals::<3>(block, scores),
                _ => self.diagonals::<GROUP>(block, scores),
            },
        };
        for (k, member) in (self.first..).zip(self.members) {
            if member.profile.dof.is_some() {
                member.profile.take_logs(scores.padded_line(k));
            }
        }
        finite
    }

    #[cfg_attr(optimised, inline(always))]
    fn fetch<S: Level>(&self, simd: S, tile: usize) {
        let (points, axes) = &self.upcoming;
        let ahead = points.ahead::<S>(tile * Wide::<S>::WIDTH);
        for axis in axes.clone() {
            ahead.fetch(simd, axis);
        }
    }

    fn triangles(&self, block: &mut Table<'_>, scores: &mut Table<'_>) -> bool {
        let dim = block.lines();
        with_scratch(dim * (MAX_WIDTH + GROUP), |scratch| {
            let (tile, centres) = scratch.split_at_mut(dim * MAX_WIDTH);
            let mut all = [None; GROUP];
            for (k, (member, centre)) in
                self.members.iter().zip(centres.chunks_mut(dim)).enumerate()
            {
                let Whitening::Triangular(panels) = member.whitening else {
                    unreachable!("a group has one structure")
                };
                (0..dim).for_each(|axis| centre[panels.row_of(axis)] = member.centre[axis]);
                all[k] = Some((panels, &*centre, member.profile.line()));
            }
            dispatch!(simd => self.triangular_tiles(simd, &all, cast_slice_mut(tile), block, scores))
        })
    }

    #[cfg_attr(optimised, inline(always))]
    fn triangular_tiles<S: Level>(
        &self,
        simd: S,
        all: &[Option<Packed<'_>>],
        tile: &mut [Row<S>],
        block: &mut Table<'_>,
        scores: &mut Table<'_>,
    ) -> bool {
        let (dim, tiles) = (block.lines(), block.padded_count() / Wide::<S>::WIDTH);
        let ((axes, stride), (lines, _)) = (block.tiles::<S>(), scores.tiles::<S>());
        let (tile, mut poison) = (&mut tile[..dim], Wide::splat(simd, 0.0));
        for index in 0..tiles {
            self.fetch(simd, index);
            for (axis, row) in tile.iter_mut().enumerate() {
                *row = axes[axis * stride + index];
            }
            let mut is_reversed = false;
            for (k, (panels, centre, (offset, slope))) in all.iter().flatten().enumerate() {
                if std::mem::replace(&mut is_reversed, panels.reversed) != panels.reversed {
                    tile.reverse();
                }
                let score = panels
                    .distances(simd, tile, centre)
                    .mul_add(*slope, *offset);
                (lines[(self.first + k) * stride + index], poison) = (score.raw, poison + score);
            }
        }
        poison.sum().is_finite()
    }

    /// One factor for all axes is applied to the sum of squares, which halves the products, unless
    /// it is so extreme that the squares could leave the range of floats.
    fn diagonals<const N: usize>(&self, block: &mut Table<'_>, scores: &mut Table<'_>) -> bool {
        let factors: [_; N] = std::array::from_fn(|k| match self.members[k].whitening {
            Whitening::Diagonal(factors) => factors,
            Whitening::Triangular(_) => unreachable!("a group has one structure"),
        });
        let is_round = |f| matches!(f, Factors::All(1e-100..1e100));
        let are_round = factors.into_iter().all(is_round);
        let lines: [_; N] = std::array::from_fn(|k| {
            let (offset, slope) = self.members[k].profile.line();
            let unit = if are_round { factors[k].get(0) } else { 1.0 };
            (offset, slope * unit * unit)
        });
        with_scratch(2 * N * block.lines(), |scratch| {
            let axes = scratch.as_chunks_mut::<N>().0.as_chunks_mut::<2>().0;
            for k in 0..N {
                for (axis, [centres, scales]) in axes.iter_mut().enumerate() {
                    (centres[k], scales[k]) = (self.members[k].centre[axis], factors[k].get(axis));
                }
            }
            if are_round {
                dispatch!(simd => self.diagonal_tiles::<_, N, true>(simd, axes, lines, block, scores))
            } else {
                dispatch!(simd => self.diagonal_tiles::<_, N, false>(simd, axes, lines, block, scores))
            }
        })
    }

    /// `parameters` has each axis's centres and factors, and `profiles` each offset and slope.
    #[cfg_attr(optimised, inline(always))]
    fn diagonal_tiles<S: Level, const N: usize, const ROUND: bool>(
        &self,
        simd: S,
        parameters: &[[[f64; N]; 2]],
        profiles: [(f64, f64); N],
        block: &mut Table<'_>,
        scores: &mut Table<'_>,
    ) -> bool {
        let tiles = block.padded_count() / Wide::<S>::WIDTH;
        let ((axes, stride), (lines, _)) = (block.tiles::<S>(), scores.tiles::<S>());
        let mut poison = Wide::splat(simd, 0.0);
        // With a check of bounds in the inner loop, its sums are copied about and spilled.
        let axes = axes.chunks_exact(stride).zip(parameters);
        for index in 0..tiles.min(stride) {
            self.fetch(simd, index);
            let mut sums = [Wide::splat(simd, 0.0); N];
            for (axis, [centres, factors]) in axes.clone() {
                let x = Wide::new(simd, axis[index]);
                for k in 0..N {
                    let factor = if ROUND { 1.0 } else { factors[k] };
                    sums[k] = add_square(sums[k], x, centres[k], factor);
                }
            }
            for k in 0..N {
                let score = sums[k].mul_add(profiles[k].1, profiles[k].0);
                (lines[(self.first + k) * stride + index], poison) = (score.raw, poison + score);
            }
        }
        // A sum that overflows only costs a needless search.
        poison.sum().is_finite()
    }
}
