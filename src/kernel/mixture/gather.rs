//! The weight, mean and scatter of every component, from one pass over a batch.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::pass::{Block, MixturePass, Shares};
use super::table::Table;
use crate::error::Result;
use crate::kernel::moments::chosen::Chosen;
use crate::kernel::moments::scatter::{Moments, are_squares_by_rows, with_room};
use crate::kernel::moments::sparse::{count_positive, for_each_above};
use crate::kernel::moments::squares::{RowSums, add_row_squares};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::Wide;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::fold_parts;
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::weights::Stage;
use crate::special::Sum;

/// The sums of all the components.
pub struct Gathered {
    /// The total of the points' log-densities, or 0 for shares that were given. It is NaN if a
    /// point is not finite.
    pub ln_likelihood: f64,
    layout: Layout,
    values: Vec<f64>,
}

impl Gathered {
    /// Whether the sums are finite, which any bad input prevents.
    pub fn is_sound(&self) -> bool {
        !self.ln_likelihood.is_nan() && self.values.iter().fold(true, |all, x| all & x.is_finite())
    }

    /// Each component's moments, and a bound on the points in them, which is exact for given shares.
    pub fn moments(&mut self) -> impl Iterator<Item = (Moments<'_>, usize)> {
        let layout = self.layout;
        self.values
            .chunks_exact_mut(layout.size())
            .map(move |slot| {
                let (&mut [_, points], moments) = layout.open(slot);
                (moments, points as usize)
            })
    }
}

/// What a second pass needs to know of one component from the first.
pub struct Outline {
    pub index: usize,
    weight: f64,
    /// Each axis's mean and sum of squares.
    axes: Vec<(f64, f64)>,
}

impl Outline {
    pub fn new(index: usize, moments: &Moments<'_>) -> Self {
        Self {
            index,
            weight: moments.weight,
            axes: moments.axes().collect(),
        }
    }
}

/// One component's slot: its weight, its number of points, and then the rest of its [`Moments`].
#[derive(Clone, Copy)]
struct Layout {
    dim: usize,
    entries: usize,
}

impl Layout {
    fn size(self) -> usize {
        2 + 2 * self.dim + self.entries
    }

    /// The first two numbers of a slot, and its moments, whose weight is a copy of the first.
    fn open(self, slot: &mut [f64]) -> (&mut [f64; 2], Moments<'_>) {
        let (front, rest) = slot.split_first_chunk_mut().expect("a slot has a weight");
        let moments = Moments::new(front[0], self.dim, rest);
        (front, moments)
    }
}

impl MixturePass<'_> {
    /// Sums the points for each component, weighted by its shares, in plain floats. A scatter has so
    /// many `entries`: D or D².
    pub fn gather(&self, entries: usize) -> Gathered {
        let (dim, count) = (self.points.dim(), self.points.count());
        let layout = Layout { dim, entries };
        let mut values = vec![0.0; self.components() * layout.size()];
        let cost = self.cost() + self.components() * entries.div_ceil(16);
        let part = self.part(cost);
        let mut ln_likelihood = Sum::default();
        // All the shares that one part leaves out change no sum by more than its last bit.
        let negligible = 0.25 * f64::EPSILON / part as f64;
        fold_parts(
            (count, part),
            cost,
            1 + values.len(),
            &|range, slot| {
                let (total, slots) = slot.split_first_mut().expect("a slot has a total");
                let (mut sum, mut bounds) = (Sum::default(), vec![(0.0, 0.0); dim]);
                with_room(dim, self.capacity(), entries == dim, |room| {
                    self.run(range, &mut |block| {
                        let poison = dispatch!(simd => bound(simd, &mut block.points, &mut bounds));
                        sum.add(block.ln_likelihood + poison);
                        self.add_block(block, (layout, slots), (negligible, &bounds), room);
                    });
                });
                *total = sum.value();
            },
            &mut |slot| {
                ln_likelihood.add(slot[0]);
                let parts = slot[1..].chunks_exact(layout.size());
                for (own, part) in values.chunks_exact_mut(layout.size()).zip(parts) {
                    let (front, mut moments) = layout.open(own);
                    moments.pool(part[0], &part[2..]);
                    *front = [moments.weight, front[1] + part[1]];
                }
            },
        );
        Gathered {
            ln_likelihood: ln_likelihood.value(),
            layout,
            values,
        }
    }

    /// Adds a block to each component's slot. It need not add a share that is `negligible` beside the
    /// [`doubling_share`] within the block's `bounds`.
    fn add_block(
        &self,
        block: &mut Block<'_>,
        (layout, slots): (Layout, &mut [f64]),
        (negligible, bounds): (f64, &[(f64, f64)]),
        room: &mut [f64],
    ) {
        let (dim, points) = (layout.dim, block.points.points());
        let can_wait = layout.entries == dim && are_squares_by_rows(points);
        // Diagonals that take every point wait to share one sweep.
        let mut waiting = Vec::with_capacity(if can_wait { self.components() } else { 0 });
        block.shares.clear_padding();
        let mut chosen = Chosen::default();
        for (slot, shares) in
            (slots.chunks_exact_mut(layout.size())).zip(block.shares.padded_lines())
        {
            let ([weight, count], mut moments) = layout.open(slot);
            *count += self.points_in(&shares[..points.count()]) as f64;
            let stage = moments.add_heaviest(points, shares, negligible, room);
            let limit = |own: &Moments<'_>| doubling_share(own.weight, own.axes(), bounds);
            let is_swept = can_wait && moments.can_centre(&stage);
            match moments.select(&stage, negligible, limit) {
                Some(few) if is_swept => chosen.add(&mut moments, &stage, &few, room),
                Some(few) => few.copy(&stage, &mut |stage| moments.add_stage(stage, room)),
                None if is_swept => {
                    waiting.push((weight, moments, stage));
                    continue;
                }
                None => moments.add_stage(&stage, room),
            }
            *weight = moments.weight;
        }
        with_scratch(waiting.len() * dim, |sums| {
            let all = waiting.iter_mut().zip(sums.chunks_exact_mut(dim));
            let mut all = Vec::from_iter(all.map(|((_, moments, stage), sums)| RowSums {
                shares: stage.shares,
                centre: moments.mean,
                sums,
                squares: moments.scatter,
            }));
            if !all.is_empty() {
                add_row_squares(points, &mut all);
            }
            for ((weight, mut moments, stage), sums) in
                waiting.into_iter().zip(sums.chunks_exact_mut(dim))
            {
                moments.recentre(stage.weight, sums);
                *weight = moments.weight;
            }
        });
    }

    /// The points of a block that one component has a share in. Only given shares are worth counting:
    /// a caller who knows them can take the points back out.
    fn points_in(&self, shares: &[f64]) -> usize {
        match self.shares {
            Shares::Given(_) => count_positive(shares),
            _ => shares.len(),
        }
    }

    /// The most points in a part, at this `cost` for each. It depends on the shape alone. Every part
    /// starts from empty sums, so they are few and long.
    fn part(&self, cost: usize) -> usize {
        let half = self.points.count().div_ceil(2);
        half.max((1 << 18) / cost).clamp(1024, 16_384)
    }

    /// Goes over the batch again for some `components`, leaving out only shares that would not change
    /// a sum held in two floats.
    ///
    /// Each part of the batch has sums that begin `empty`, and are handed to `pool` in order. `add` is
    /// given them, a place in `components`, some points and that component's shares in them.
    pub fn revisit<T: Send>(
        &self,
        components: &[Outline],
        empty: &(impl Fn() -> Result<T> + Sync),
        add: &(impl Fn(&mut T, usize, Points<'_>, &[f64]) -> Result<()> + Sync),
        pool: &mut (impl FnMut(T) -> Result<()> + Send),
    ) -> Result<()> {
        let (dim, count) = (self.points.dim(), self.points.count());
        let negligible = 0.25 * f64::EPSILON * f64::EPSILON / count as f64;
        // Products in two floats cost so much that a copy nearly always pays.
        let each = 8 * (dim + 4);
        let sum_part = |range| {
            let (mut sums, mut outcome, mut bounds) = (empty()?, Ok(()), vec![(0.0, 0.0); dim]);
            self.run(range, &mut |block| {
                dispatch!(simd => bound(simd, &mut block.points, &mut bounds));
                block.shares.clear_padding();
                for (place, own) in components.iter().enumerate() {
                    let floor =
                        negligible * doubling_share(own.weight, own.axes.iter().copied(), &bounds);
                    let mut add = |stage: &Stage<'_>| {
                        let shares = &stage.shares[..stage.points.count()];
                        outcome = outcome
                            .clone()
                            .and_then(|()| add(&mut sums, place, stage.points, shares));
                    };
                    let stage =
                        Stage::with_shares(block.points.points(), block.shares.padded(own.index));
                    for_each_above(&stage, floor, each, &mut add);
                }
            });
            outcome.map(|()| sums)
        };
        let (cost, mut outcome) = (self.cost() + each, Ok(()));
        // The sums are no plain numbers, so they wait here, and the slots only keep the order.
        let waiting = Mutex::new(BTreeMap::new());
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        fold_parts(
            (count, self.part(cost)),
            cost,
            1,
            &|range, _| {
                let sums = sum_part(range.clone());
                waiting().insert(range.start, sums);
            },
            &mut |_| {
                let (_, sums) = waiting().pop_first().expect("each slot has its sums");
                outcome = outcome.clone().and(sums).and_then(&mut *pool);
            },
        );
        outcome
    }

    /// The first point whose shares are NaN.
    pub fn first_unshared(&self) -> Option<usize> {
        let mut found = None;
        self.run(0..self.points.count(), &mut |block| {
            let place = block.shares.line(0).iter().position(|share| share.is_nan());
            found = found.or(place.map(|place| block.first + place));
        });
        found
    }
}

/// The greatest share with which no point within `bounds` adds more than the `weight`, or than any of
/// the `axes` has for its sum of squares. Both only grow, so that holds for the final sums too.
fn doubling_share(
    weight: f64,
    axes: impl Iterator<Item = (f64, f64)>,
    bounds: &[(f64, f64)],
) -> f64 {
    let mut share = weight;
    for ((mean, squares), &(low, high)) in axes.zip(bounds) {
        let farthest = (mean - low).max(high - mean).powi(2);
        // The NaN of a constant axis sets no limit.
        share = share.min(squares / farthest);
    }
    share
}

/// Writes the least and the greatest of each axis. Returns 0, or NaN if an entry is not finite.
#[cfg_attr(optimised, inline(always))]
fn bound<S: Level>(simd: S, block: &mut Table<'_>, bounds: &mut [(f64, f64)]) -> f64 {
    let tiles = block.padded_count() / Wide::<S>::WIDTH;
    let ((axes, stride), mut poison) = (block.tiles::<S>(), 0.0);
    for (axis, bounds) in axes.chunks_exact(stride).zip(bounds) {
        let [mut low, mut high] = [Wide::new(simd, axis[0]); 2];
        let mut zeros = Wide::splat(simd, 0.0);
        for &x in &axis[..tiles] {
            let x = Wide::new(simd, x);
            (low, high, zeros) = (low.min(x), high.max(x), x.mul_add(0.0, zeros));
        }
        poison += zeros.sum();
        *bounds = (
            simd.reduce_min_f64s(simd.min_f64s(low.raw[0], low.raw[1])),
            simd.reduce_max_f64s(simd.max_f64s(high.raw[0], high.raw[1])),
        );
    }
    poison
}
