//! The scores and responsibilities of a block of points under all the components of a mixture.

use super::group::{GROUP, Group, Member};
use super::softmax::softmax_tile;
use super::table::Table;
use crate::kernel::simd::lanes::Wide;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Orientation, Points};

/// The tiles whose logs are taken together. A log is a long chain, and only then do they overlap.
const RUN: usize = 16;

/// One component, as the kernel sees it.
pub trait Score: Sync {
    /// Writes the log-density of each of some dense points.
    fn score(&self, points: Points<'_>, out: &mut [f64]);

    /// The rough cycles that one point takes.
    fn cost(&self) -> usize;

    /// The same score, if a group can take it.
    fn as_member(&self) -> Option<Member<'_>> {
        None
    }

    /// ln(−ln p), up to a constant, where ln p is below every float. It is ∞ outside the support.
    fn remoteness(&self, _x: &[f64]) -> f64 {
        f64::INFINITY
    }
}

/// The components of a mixture, and the logs of their weights.
pub struct Components<'a> {
    pub scorers: Vec<Box<dyn Score + 'a>>,
    pub ln_weights: &'a [f64],
}

impl Components<'_> {
    /// Writes each component's log-densities to its line of `scores`.
    /// The `next` block is fetched meanwhile.
    pub(super) fn score(&self, block: &mut Table<'_>, next: Points<'_>, scores: &mut Table<'_>) {
        let axis_at = |k: usize| k * next.dim() / self.scorers.len();
        scores.count = block.count;
        for (first, scorers) in (0..).step_by(GROUP).zip(self.scorers.chunks(GROUP)) {
            let outcome = members(scorers).map(|members| {
                let group = Group {
                    members: &members[..scorers.len()],
                    first,
                    upcoming: (next, axis_at(first)..axis_at(first + scorers.len())),
                };
                group.score(block, scores)
            });
            if outcome == Some(true) {
                continue;
            }
            let points = block.first_points(block.padded_count());
            for (k, scorer) in (first..).zip(scorers) {
                let line = scores.padded_line(k);
                if outcome.is_none() {
                    scorer.score(points, line);
                    continue;
                }
                for (point, score) in line.iter_mut().enumerate().filter(|(_, x)| !x.is_finite()) {
                    let alone = points.part(0..points.dim(), point..point + 1);
                    scorer.score(alone, std::slice::from_mut(score));
                }
            }
        }
    }

    /// Writes each point's log-density to the one line of `ln_sums`, and returns their total. If it is
    /// to `normalize`, it turns the scores in `shares` into responsibilities.
    pub(super) fn share_out(
        &self,
        block: &Table<'_>,
        shares: &mut Table<'_>,
        ln_sums: &mut Table<'_>,
        normalize: bool,
    ) -> f64 {
        for (k, &ln_weight) in self.ln_weights.iter().enumerate() {
            // Without weight, not even an infinite density counts.
            if ln_weight == f64::NEG_INFINITY {
                shares.padded_line(k).fill(0.0);
            }
        }
        ln_sums.count = block.count;
        let total =
            dispatch!(simd => self.softmax(simd, shares, ln_sums.padded_line(0), normalize));
        if total.is_finite() {
            return total;
        }
        let ln_sums = &mut ln_sums.padded_line(0)[..block.count];
        for (point, ln_sum) in ln_sums.iter_mut().enumerate() {
            if !ln_sum.is_finite() {
                let x: Vec<_> = (0..block.lines()).map(|i| block.line(i)[point]).collect();
                *ln_sum = self.share_extreme(&x, |k, share| shares.padded_line(k)[point] = share);
            }
        }
        ln_sums.iter().sum()
    }

    #[cfg_attr(optimised, inline(always))]
    fn softmax<S: Level>(
        &self,
        simd: S,
        shares: &mut Table<'_>,
        ln_sums: &mut [f64],
        normalize: bool,
    ) -> f64 {
        let (width, count) = (Wide::<S>::WIDTH, shares.count);
        let ((lines, stride), mut total) = (shares.tiles::<S>(), Wide::splat(simd, 0.0));
        let (terms, mut sums) = (self.ln_weights, [total; RUN]);
        for (run, out) in ln_sums[..count].chunks_mut(RUN * width).enumerate() {
            for (tile, out) in out.chunks_mut(width).enumerate() {
                let rows = (&mut lines[run * RUN + tile..], stride);
                let (greatest, sum) = softmax_tile(
                    simd,
                    rows,
                    terms.len(),
                    #[inline(always)]
                    |k| terms[k],
                    normalize,
                );
                greatest.store(out);
                sums[tile] = sum;
            }
            for (out, sum) in out.chunks_mut(width).zip(&sums) {
                (Wide::load_padded(simd, out) + sum.ln()).store(out);
                total = total + Wide::load_padded(simd, out);
            }
        }
        total.sum()
    }

    /// Hands `put` the responsibilities for a point whose log-density is not finite, and returns
    /// that. In the limit the least remote components take all of it. If there are none, they are NaN.
    #[cold]
    fn share_extreme(&self, x: &[f64], mut put: impl FnMut(usize, f64)) -> f64 {
        let is_number = !x.iter().any(|x| x.is_nan());
        let remoteness = |k: usize| {
            if !is_number || self.ln_weights[k] == f64::NEG_INFINITY {
                return f64::INFINITY;
            }
            let mut score = [0.0];
            self.scorers[k].score(Points::from_slice(x, 1, Orientation::Rows), &mut score);
            match score {
                [f64::INFINITY] => f64::NEG_INFINITY,
                _ => self.scorers[k].remoteness(x),
            }
        };
        let all: Vec<_> = (0..self.scorers.len()).map(remoteness).collect();
        let least = all.iter().copied().fold(f64::INFINITY, f64::min);
        // Those that tie share by their weights.
        let ln_shares = (0..all.len()).map(|k| match all[k] == least && least < f64::INFINITY {
            true => self.ln_weights[k],
            false => f64::NEG_INFINITY,
        });
        let greatest = ln_shares.clone().fold(f64::NEG_INFINITY, f64::max);
        let shares = ln_shares.map(|ln_share| (ln_share - greatest).exp());
        let total: f64 = shares.clone().sum();
        shares
            .enumerate()
            .for_each(|(k, share)| put(k, share / total));
        match least {
            _ if !is_number => f64::NAN,
            f64::NEG_INFINITY => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        }
    }
}

/// The scorers as the first members of a group, if every one can be a member.
fn members<'a>(scorers: &'a [Box<dyn Score + '_>]) -> Option<[Member<'a>; GROUP]> {
    let mut members = [scorers[0].as_member()?; GROUP];
    for k in 1..scorers.len() {
        members[k] = scorers[k].as_member()?;
    }
    Some(members)
}
