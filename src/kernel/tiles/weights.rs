//! The weights of a batch of points.

use std::ops::Range;

use super::points::Points;
use crate::arguments::Entries;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH};
use crate::kernel::simd::level::{Level, dispatch};

/// A weight for each point, or none for weights of one.
pub type Weights<'a> = Option<Entries<'a>>;

/// Writes the weights of the points in `range` to the front of `out`, and zeros after them.
pub fn copy_weights(weights: Weights<'_>, range: Range<usize>, out: &mut [f64]) {
    let (own, padding) = out.split_at_mut(range.len());
    match weights {
        Some(weights) => weights.copy_part(range, own),
        None => own.fill(1.0),
    }
    padding.fill(0.0);
}

/// Some consecutive points of a batch, with their weights at hand.
pub struct Stage<'a> {
    pub points: Points<'a>,
    /// The weights, and zeros up to a multiple of `MAX_WIDTH`.
    pub shares: &'a [f64],
    /// Their sum, which is NaN if one is negative.
    pub weight: f64,
}

impl<'a> Stage<'a> {
    /// The `points` are those of the batch from `first` on. Each stage of a batch is lent the same
    /// `shares`, which start as zeros.
    pub fn new(
        points: Points<'a>,
        weights: &'a Weights<'_>,
        first: usize,
        shares: &'a mut [f64],
    ) -> Self {
        let count = points.count();
        let shares = &mut shares[..count.next_multiple_of(MAX_WIDTH)];
        if let Some(all) = weights.as_ref().and_then(Entries::as_slice)
            && count == shares.len()
        {
            return Self::with_shares(points, &all[first..][..count]);
        }
        // The last stage's ones serve again.
        if weights.is_some() || count < shares.len() || shares[count - 1] == 0.0 {
            copy_weights(*weights, first..first + count, shares);
        }
        match weights {
            Some(_) => Self::with_shares(points, shares),
            None => Self {
                points,
                shares,
                weight: count as f64,
            },
        }
    }

    /// For `shares` that are padded already.
    pub fn with_shares(points: Points<'a>, shares: &'a [f64]) -> Self {
        Self {
            points,
            shares,
            weight: dispatch!(simd => total(simd, shares)),
        }
    }

    /// At most so many of its points, a multiple of `MAX_WIDTH`, with the weight of all.
    pub fn first(&self, count: usize) -> Stage<'_> {
        Stage {
            points: (self.points).part(0..self.points.dim(), 0..count.min(self.points.count())),
            shares: &self.shares[..count.min(self.shares.len())],
            weight: self.weight,
        }
    }

    /// A point that has at least half of the mean weight.
    pub fn heavy_point(&self) -> usize {
        let enough = 0.5 * self.weight / self.points.count() as f64;
        self.shares
            .iter()
            .position(|&share| share > enough)
            .unwrap_or(0)
    }
}

#[cfg_attr(optimised, inline(always))]
fn total<S: Level>(simd: S, shares: &[f64]) -> f64 {
    let chunks = shares.chunks_exact(Lanes::<S, 4>::WIDTH);
    let mut sum = Lanes::<S, 4>::load_padded(simd, chunks.remainder());
    let mut least = sum.min(0.0);
    for chunk in chunks {
        let share = Lanes::load(simd, chunk);
        (sum, least) = (sum + share, least.min(share));
    }
    if least.sum() < 0.0 {
        f64::NAN
    } else {
        sum.sum()
    }
}
