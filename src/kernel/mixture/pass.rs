//! One pass over a batch, a block at a time, with every component's share of each point.

use std::ops::Range;

use super::components::Components;
use super::table::Table;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::MAX_WIDTH;
use crate::kernel::threads::{share_chunks, share_points, workers};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::points_mut::PointsMut;

/// The numbers, one for each component, that go with each point.
#[derive(Clone, Copy)]
pub enum Shares<'a> {
    /// The components' log-densities, without their weights.
    Scores(&'a Components<'a>),
    Responsibilities(&'a Components<'a>),
    /// None, since only the log-densities under the whole mixture are wanted.
    Unwanted(&'a Components<'a>),
    /// The caller's own, as points with an axis for each component.
    Given(Points<'a>),
}

/// A batch, and its shares.
#[derive(Clone, Copy)]
pub struct MixturePass<'a> {
    pub points: Points<'a>,
    pub shares: Shares<'a>,
}

/// The points from `first` on, and what is known of them.
pub(super) struct Block<'a> {
    pub first: usize,
    pub points: Table<'a>,
    pub shares: Table<'a>,
    /// With responsibilities, each point's log-density.
    pub ln_pdf: Table<'a>,
    /// Their total.
    pub ln_likelihood: f64,
}

impl MixturePass<'_> {
    pub fn components(&self) -> usize {
        match self.shares {
            Shares::Scores(all) | Shares::Responsibilities(all) | Shares::Unwanted(all) => {
                all.scorers.len()
            }
            Shares::Given(shares) => shares.dim(),
        }
    }

    /// The rough cycles that it takes to find one point's shares.
    pub(super) fn cost(&self) -> usize {
        match self.shares {
            Shares::Scores(all) | Shares::Responsibilities(all) | Shares::Unwanted(all) => {
                all.scorers.iter().map(|scorer| scorer.cost() + 3).sum()
            }
            Shares::Given(shares) => shares.dim(),
        }
    }

    /// The most points in a block. It stays in the second cache, unless it would then be too short
    /// to repay the packing of a triangle.
    pub(super) fn capacity(&self) -> usize {
        let of_points = match self.points.dim() {
            dim @ ..=1024 => ((1 << 15) / dim).clamp(256, 512),
            dim => (1 << 18) / dim,
        };
        let most = of_points.min((1 << 17) / self.components());
        most.clamp(1, self.points.count().max(1))
            .next_multiple_of(MAX_WIDTH)
    }

    /// Calls `body` on each block of a range of the points.
    pub(super) fn run(&self, range: Range<usize>, body: &mut dyn FnMut(&mut Block<'_>)) {
        let (dim, count, capacity) = (self.points.dim(), self.components(), self.capacity());
        let stride = Table::stride_for(capacity);
        with_scratch((1 + dim + count) * stride, |scratch| {
            let (ln_pdf, rest) = scratch.split_at_mut(stride);
            let (points, shares) = rest.split_at_mut(dim * stride);
            let [points, shares, ln_pdf] = [points, shares, ln_pdf].map(|x| Table::new(x, stride));
            let mut block = Block {
                first: 0,
                points,
                shares,
                ln_pdf,
                ln_likelihood: 0.0,
            };
            for first in range.clone().step_by(capacity) {
                let own = first..range.end.min(first + capacity);
                block.first = first;
                block.points.load(self.points.part(0..dim, own.clone()));
                let (points, shares) = (&mut block.points, &mut block.shares);
                let next = self.points.part(0..dim, own.end - 1..range.end);
                match self.shares {
                    Shares::Scores(all) => all.score(points, next, shares),
                    Shares::Responsibilities(all) | Shares::Unwanted(all) => {
                        let normalize = matches!(self.shares, Shares::Responsibilities(_));
                        all.score(points, next, shares);
                        block.ln_likelihood =
                            all.share_out(points, shares, &mut block.ln_pdf, normalize);
                    }
                    Shares::Given(given) => shares.load(given.part(0..count, own)),
                }
                body(&mut block);
            }
        });
    }

    /// How many pieces threads should share. Spare ones let a thread that starts early take more.
    fn pieces(&self) -> usize {
        match workers(self.points.count() * self.cost()) {
            1 => 1,
            workers => (4 * workers).min(self.points.count().div_ceil(self.capacity())),
        }
    }

    /// Writes each point's log-density under the whole mixture.
    pub fn write_ln_pdf(&self, out: &mut [f64]) {
        let size = out.len().div_ceil(self.pieces()).max(1);
        share_chunks(out, size, &|start, out| {
            self.run(start..start + out.len(), &mut |block| {
                block.copy_ln_pdf(&mut out[block.first - start..]);
            });
            true
        });
    }

    /// Writes each point's shares, and its log-density unless `ln_pdf` is empty.
    pub fn write_shares(&self, out: PointsMut<'_>, ln_pdf: &mut [f64]) {
        let (lines, size) = (0..self.components(), usize::from(!ln_pdf.is_empty()));
        share_points(
            out,
            (ln_pdf, size),
            self.pieces(),
            &|start, mut out, ln_pdf| {
                self.run(start..start + out.read().count(), &mut |block| {
                    let first = block.first - start;
                    (block.shares)
                        .store(out.part(lines.clone(), first..first + block.shares.count));
                    if !ln_pdf.is_empty() {
                        block.copy_ln_pdf(&mut ln_pdf[first..]);
                    }
                });
            },
        );
    }
}

impl Block<'_> {
    fn copy_ln_pdf(&self, out: &mut [f64]) {
        out[..self.ln_pdf.count].copy_from_slice(self.ln_pdf.line(0));
    }
}
