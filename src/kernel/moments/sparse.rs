//! The points of a stage that have weight, copied together so that the others cost nothing.

use bytemuck::cast_slice_mut;

use super::centred::BLOCK;
use super::scatter::STAGE;
use crate::arguments::Entries;
use crate::kernel::scratch::with_stale_scratch;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Orientation, Points, column, with_slice};
use crate::kernel::tiles::weights::Stage;

/// The most numbers that are copied at once, unless the points are long.
const COPY: usize = 1 << 15;

/// Calls `body` on stages that hold every point whose share exceeds `floor`. They hold the others
/// too unless leaving them out saves time, at a `cost` in rough cycles for each point.
pub fn for_each_above(
    stage: &Stage<'_>,
    floor: f64,
    cost: usize,
    body: &mut dyn FnMut(&Stage<'_>),
) {
    match Selection::above(stage, floor, cost) {
        Some(selection) => selection.copy(stage, body),
        None => body(stage),
    }
}

/// The least number of points that take longer to copy than the others would to add, at a `cost` in rough
/// cycles for each.
pub(super) fn too_many(points: Points<'_>, cost: usize) -> usize {
    (points.count() * cost).div_ceil(3 * points.dim() + 24 + cost)
}

/// A bit for each point of a stage.
#[derive(Clone, Copy)]
pub struct Selection {
    words: [u64; STAGE / 64],
    count: usize,
}

impl Selection {
    /// The points whose shares exceed `floor`, if copying them saves time.
    pub fn above(stage: &Stage<'_>, floor: f64, cost: usize) -> Option<Self> {
        // A weight that is negative or NaN has to spoil the sums.
        if cost == 0 || stage.weight.is_nan() {
            return None;
        }
        Self::new(stage.shares, floor, too_many(stage.points, cost))
    }

    fn new(shares: &[f64], floor: f64, too_many: usize) -> Option<Self> {
        let mut words = [0; STAGE / 64];
        let count = dispatch!(simd => mark(simd, shares, floor, too_many, &mut words))?;
        Some(Self { words, count })
    }

    /// The places of the selected points, in order.
    pub fn places(self) -> impl Iterator<Item = usize> {
        let (mut index, mut word) = (0, self.words[0]);
        (0..self.count).map(move |_| {
            while word == 0 {
                index += 1;
                word = self.words[index];
            }
            let place = 64 * index + word.trailing_zeros() as usize;
            word &= word - 1;
            place
        })
    }

    /// Calls `body` on stages that hold copies of the selected points.
    pub fn copy(&self, stage: &Stage<'_>, body: &mut dyn FnMut(&Stage<'_>)) {
        let chosen = self.places().map(|place| (place, stage.shares[place]));
        copy_points(stage.points, self.count, chosen, body);
    }
}

/// Calls `body` on stages that hold copies of the points that have a weight, unless those are `too_many` or
/// a weight is not valid. It tells whether it did.
pub fn copy_weighted(
    points: Points<'_>,
    weights: Entries<'_>,
    too_many: usize,
    body: &mut dyn FnMut(&Stage<'_>),
) -> bool {
    with_slice(weights, |all| {
        let mut count = 0;
        let are_few = all.chunks(STAGE / 4).all(|run| {
            count += count_positive(run);
            count < too_many && !is_spoilt(run)
        });
        if are_few {
            let chosen = (0..)
                .step_by(STAGE)
                .zip(all.chunks(STAGE))
                .flat_map(|(first, run)| {
                    let positive = Selection::new(run, 0.0, usize::MAX).expect("there is no limit");
                    positive
                        .places()
                        .map(move |place| (first + place, run[place]))
                });
            copy_points(points, count, chosen, body);
        }
        are_few
    })
}

/// Whether a weight is negative or NaN.
fn is_spoilt(weights: &[f64]) -> bool {
    dispatch!(_simd => {
        let mut are_valid = true;
        for &weight in weights {
            are_valid &= weight >= 0.0;
        }
        !are_valid
    })
}

pub fn count_positive(weights: &[f64]) -> usize {
    dispatch!(_simd => {
        let mut count = 0;
        for &weight in weights {
            count += usize::from(weight > 0.0);
        }
        count
    })
}

/// Calls `body` on stages that hold copies of the `count` points that are `chosen`, by place and share.
fn copy_points(
    points: Points<'_>,
    count: usize,
    mut chosen: impl Iterator<Item = (usize, f64)>,
    body: &mut dyn FnMut(&Stage<'_>),
) {
    let size = (COPY / (points.dim() + 2)).clamp(2 * MAX_WIDTH, BLOCK);
    let padded = size.min(count).next_multiple_of(MAX_WIDTH);
    with_stale_scratch(2 * padded + size.min(count) * points.dim(), |scratch| {
        let (shares, rest) = scratch.split_at_mut(padded);
        let (places, copy) = rest.split_at_mut(padded);
        for first in (0..count).step_by(size) {
            let held = size.min(count - first);
            let places: &mut [u64] = cast_slice_mut(&mut places[..held]);
            for (i, (place, share)) in chosen.by_ref().take(held).enumerate() {
                (places[i], shares[i]) = (place as u64, share);
            }
            let shares = &mut shares[..held.next_multiple_of(MAX_WIDTH)];
            shares[held..].fill(0.0);
            body(&Stage::with_shares(gather(points, places, copy), shares));
        }
    });
}

/// Sets the bits of the shares that exceed `floor`, and counts them unless they are `too_many`.
#[cfg_attr(optimised, inline(always))]
fn mark<S: Level>(
    simd: S,
    shares: &[f64],
    floor: f64,
    too_many: usize,
    words: &mut [u64],
) -> Option<usize> {
    let mut count = 0;
    for (word, shares) in words.iter_mut().zip(shares.chunks(64)) {
        let (runs, rest) = shares.as_chunks::<MAX_WIDTH>();
        for (place, &share) in rest.iter().enumerate() {
            *word |= u64::from(share > floor) << (runs.len() * MAX_WIDTH + place);
        }
        for (run, shares) in runs.iter().enumerate() {
            let mut bits = 0;
            for i in 0..MAX_WIDTH / S::F64_LANES {
                let [x] = Lanes::load(simd, &shares[i * S::F64_LANES..]).raw;
                bits |= simd.bits_above(x, floor) << (i * S::F64_LANES);
            }
            *word |= bits << (run * MAX_WIDTH);
        }
        count += word.count_ones() as usize;
        if count >= too_many {
            return None;
        }
    }
    Some(count)
}

fn gather<'a>(points: Points<'_>, places: &[u64], scratch: &'a mut [f64]) -> Points<'a> {
    let (dim, count) = (points.dim(), places.len());
    let copy = &mut scratch[..dim * count];
    if points.has_adjacent_axes() {
        for (to, &place) in copy.chunks_exact_mut(dim).zip(places) {
            to.copy_from_slice(column(&points.adjacent(), place as usize));
        }
        return Points::from_slice(copy, dim, Orientation::Columns);
    }
    let matrix = points.is_dense().then(|| points.adjacent());
    for (axis, line) in copy.chunks_exact_mut(count).enumerate() {
        let pairs = line.iter_mut().zip(places);
        match matrix.as_ref().map(|matrix| column(matrix, axis)) {
            Some(from) => pairs.for_each(|(to, &place)| *to = from[place as usize]),
            None => pairs.for_each(|(to, &place)| *to = points.get(axis, place as usize)),
        }
    }
    Points::from_slice(copy, count, Orientation::Rows)
}

/// Zero, or NaN if an entry is not finite.
pub fn poison(points: Points<'_>) -> f64 {
    let mut poison = 0.0;
    points.in_dense_blocks(&mut |_, block| {
        if let Some(all) = block.as_slice() {
            return poison += poison_of_slice(all);
        }
        let matrix = block.adjacent();
        dispatch!(simd => for index in 0..matrix.ncols() {
            poison += poison_of(simd, column(&matrix, index));
        });
    });
    poison
}

/// [`poison`], of some numbers.
pub fn poison_of_slice(values: &[f64]) -> f64 {
    dispatch!(simd => poison_of(simd, values))
}

#[cfg_attr(optimised, inline(always))]
fn poison_of<S: Level>(simd: S, values: &[f64]) -> f64 {
    let chunks = values.chunks_exact(Lanes::<S, 4>::WIDTH);
    let mut poison = Lanes::<S, 4>::load_padded(simd, chunks.remainder()) * 0.0;
    for chunk in chunks {
        poison = Lanes::<S, 4>::load(simd, chunk).mul_add(0.0, poison);
    }
    poison.sum()
}
