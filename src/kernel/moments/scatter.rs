//! The weight, mean and centred scatter of a batch.
//!
//! A batch is read once, in stages. Each stage is centred on the mean of those before it, so that a
//! small correction turns its products into scatter. One that far outweighs them is read twice, and
//! centred on its own mean. So no sum of squares cancels by more than a factor of three.

use std::ops::Range;

use super::centred::{BLOCK, WIDE, add_products, add_squares, room_for};
use super::short::add_short_products;
use super::sparse::{Selection, copy_weighted, poison, too_many};
use crate::arguments::Entries;
use crate::kernel::scratch::{with_scratch, with_stale_scratch};
use crate::kernel::simd::lanes::MAX_WIDTH;
use crate::kernel::simd::level::dispatch;
use crate::kernel::threads::{fold_parts, in_pool, triangle_cost, workers};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::short::SHORT;
use crate::kernel::tiles::weights::{Stage, Weights};
use crate::kernel::triangular::triangle::add_multiple;
use crate::special::Double;

/// The most points in a stage. It bounds the terms of any one running sum.
pub const STAGE: usize = 2048;

/// The points that show whether it is worth looking for those of a stage that can be left out.
const SAMPLE: usize = 128;

/// Statistics being gathered. The scatter is D×D, of which only the lower triangle is kept up, or
/// it is the D entries of the diagonal.
pub struct Moments<'a> {
    pub weight: f64,
    pub mean: &'a mut [f64],
    /// What the mean has rounded off. With it, the data's distance from zero costs no digits.
    pub low: &'a mut [f64],
    pub scatter: &'a mut [f64],
}

impl<'a> Moments<'a> {
    /// `values` holds the mean, its low parts and then the scatter.
    #[inline]
    pub fn new(weight: f64, dim: usize, values: &'a mut [f64]) -> Self {
        let (mean, rest) = values.split_at_mut(dim);
        let (low, scatter) = rest.split_at_mut(dim);
        Self {
            weight,
            mean,
            low,
            scatter,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn is_diagonal(&self) -> bool {
        self.scatter.len() == self.mean.len()
    }

    /// Pools in another group (Chan, Golub and LeVeque 1979). Its `values` lie as for
    /// [`new`](Self::new), and may end before the scatter.
    pub fn pool(&mut self, weight: f64, values: &[f64]) {
        if weight == 0.0 {
            return;
        }
        let (dim, total) = (self.mean.len(), self.weight + weight);
        let (mean, low) = (&values[..dim], &values[dim..2 * dim]);
        add(self.scatter, &values[2 * dim..]);
        with_scratch(dim, |gap| {
            for axis in 0..dim {
                gap[axis] = (mean[axis] - self.mean[axis]) + (low[axis] - self.low[axis]);
            }
            add_outer(self.scatter, self.weight * (weight / total), gap);
            // The new mean is a step from the heavier of the two.
            let mut share = weight / total;
            if weight > self.weight {
                self.mean.copy_from_slice(mean);
                self.low.copy_from_slice(low);
                share = -self.weight / total;
            }
            for (gap, low) in gap.iter_mut().zip(&*self.low) {
                *gap = share * *gap + low;
            }
            self.move_mean(gap);
        });
        self.weight = total;
    }

    /// Puts the mean a `step` from its high parts.
    #[cfg_attr(optimised, inline(always))]
    fn move_mean(&mut self, step: &[f64]) {
        for ((mean, low), &step) in self.mean.iter_mut().zip(&mut *self.low).zip(step) {
            Double {
                high: *mean,
                low: *low,
            } = Double::sum(*mean, step);
        }
    }

    /// Adds a batch. A negative weight or a value that is not finite leaves a result that is not
    /// finite.
    pub fn add_batch(&mut self, points: Points<'_>, weights: Weights<'_>) {
        let (dim, count) = (points.dim(), points.count());
        // Parts depend on the shape alone and are pooled in order, whatever the threads.
        let part = (262_144 / dim).next_multiple_of(BLOCK).max(2 * BLOCK);
        if dim >= WIDE && !self.is_diagonal() {
            let threads = workers(count.min(BLOCK) * triangle_cost(dim));
            return in_pool(threads, || self.add_part(points, weights, 0..count));
        }
        if count <= part {
            return self.add_part(points, weights, 0..count);
        }
        let cost = if self.is_diagonal() {
            dim
        } else {
            triangle_cost(dim)
        };
        fold_parts(
            (count, part),
            cost,
            1 + 2 * dim + self.scatter.len(),
            &|range, slot| {
                let mut moments = Moments::new(0.0, dim, &mut slot[1..]);
                moments.add_part(points, weights, range);
                slot[0] = moments.weight;
            },
            &mut |slot| {
                self.pool(slot[0], &slot[1..]);
                // A part of no weight must still report a bad value.
                self.weight += slot[1..=dim].iter().map(|x| 0.0 * x).sum::<f64>();
            },
        );
    }

    fn add_part(&mut self, points: Points<'_>, weights: Weights<'_>, range: Range<usize>) {
        let (dim, longest) = (points.dim(), range.len().min(STAGE));
        with_room(dim, longest, self.is_diagonal(), |room| {
            let own = points.part(0..dim, range.clone());
            if weights.is_some_and(|all| self.add_sparse(own, all.part(range.clone()), room)) {
                return;
            }
            with_scratch(longest.next_multiple_of(MAX_WIDTH), |shares| {
                let mut first = range.start;
                while first < range.end {
                    // A stage is no longer than all those before it, so plain data are read twice only once.
                    let end = range
                        .end
                        .min(first + (first - range.start).clamp(BLOCK, STAGE));
                    let stage =
                        Stage::new(points.part(0..dim, first..end), &weights, first, shares);
                    self.add_stage(&stage, room);
                    first = end;
                }
            })
        });
    }

    /// Adds the points that have a weight, if leaving the others out saves time, and tells whether it did.
    /// Those are still read, since they must be finite.
    fn add_sparse(&mut self, points: Points<'_>, weights: Entries<'_>, room: &mut [f64]) -> bool {
        let saving = self.cost(points).saturating_sub(self.mean.len() / 2 + 4);
        let is_added = saving > 0
            && copy_weighted(points, weights, too_many(points, saving), &mut |stage| {
                self.add_stage(stage, room)
            });
        if is_added {
            self.weight += poison(points);
        }
        is_added
    }

    /// Returns the stage of some points and their padded `shares`. Sums that it far outweighs cannot show
    /// which of those matter. So they first take the points that are not `negligible` beside the stage
    /// itself, if those are few, and their shares become 0.
    pub fn add_heaviest<'b>(
        &mut self,
        points: Points<'b>,
        shares: &'b mut [f64],
        negligible: f64,
        room: &mut [f64],
    ) -> Stage<'b> {
        let stage = Stage::with_shares(points, shares);
        let weight = stage.weight;
        if !self.can_centre(&stage)
            && let Some(few) = Selection::above(&stage, negligible * weight, self.cost(points))
        {
            few.copy(&stage, &mut |stage| self.add_stage(stage, room));
            few.places().for_each(|place| shares[place] = 0.0);
            return Stage::with_shares(points, shares);
        }
        Stage {
            points,
            shares,
            weight,
        }
    }

    /// The points of a stage to add, if it saves time to leave out those whose shares are at most
    /// `negligible` times the `limit`. That is at most the weight so far, and is found only if it may matter.
    pub fn select(
        &self,
        stage: &Stage<'_>,
        negligible: f64,
        limit: impl Fn(&Self) -> f64,
    ) -> Option<Selection> {
        let above = |stage: &Stage<'_>, share| {
            Selection::above(stage, negligible * share, self.cost(stage.points))
        };
        above(&stage.first(SAMPLE), self.weight).and_then(|_| above(stage, limit(self)))
    }

    /// The rough cycles that one point takes.
    fn cost(&self, points: Points<'_>) -> usize {
        match (self.mean.len(), self.is_diagonal()) {
            (dim, false) => triangle_cost(dim),
            (dim, true) if points.has_adjacent_axes() => dim,
            (dim, true) => dim.div_ceil(3),
        }
    }

    /// Each axis's mean and sum of squares.
    #[inline]
    pub fn axes(&self) -> impl Iterator<Item = (f64, f64)> {
        let apart = if self.is_diagonal() {
            1
        } else {
            self.mean.len() + 1
        };
        (self.mean.iter().enumerate()).map(move |(axis, &mean)| (mean, self.scatter[axis * apart]))
    }

    /// Whether a stage is light enough to be measured from the mean so far.
    pub fn can_centre(&self, stage: &Stage<'_>) -> bool {
        stage.weight <= 2.0 * self.weight
    }

    /// Takes in a stage of this `weight`, whose products about the mean are already in the scatter. It
    /// overwrites the weighted `sums` of the stage's offsets.
    pub fn recentre(&mut self, weight: f64, sums: &mut [f64]) {
        let (before, total, step) = (self.weight, self.weight + weight, sums);
        dispatch!(_simd => {
            divide_all(step, total);
            // The earlier points, too, are measured from the high parts.
            add_outer(self.scatter, before, self.low);
            if before > 0.0 {
                add_multiple(step, before / total, self.low);
            }
            self.weight = total;
            self.take_out(total, step);
            self.move_mean(step);
        });
    }

    pub fn add_stage(&mut self, stage: &Stage<'_>, room: &mut [f64]) {
        let (room, vectors) = room.split_at_mut(room.len() - 2 * self.mean.len());
        let (centre, step) = vectors.split_at_mut(self.mean.len());
        if self.can_centre(stage) {
            measure(stage, self.mean, step, self.scatter, room);
            return self.recentre(stage.weight, step);
        }
        // Offsets from a heavy point are small, and are exactly zero on a constant axis.
        stage
            .points
            .with_point(stage.heavy_point(), |x| centre.copy_from_slice(x));
        measure(stage, centre, step, &mut [], room);
        divide_all(step, stage.weight);
        add(centre, step);
        measure(stage, centre, step, self.scatter, room);
        divide_all(step, stage.weight);
        self.take_out(stage.weight, step);
        self.pool(stage.weight, vectors);
    }

    /// Takes `weight` · step · stepᵀ from the scatter.
    #[cfg_attr(optimised, inline(always))]
    fn take_out(&mut self, weight: f64, step: &[f64]) {
        add_outer(self.scatter, -weight, step);
        // Squares that underflowed leave nothing to take from.
        let clamp = |squares: &mut f64| *squares = squares.clamp(0.0, f64::INFINITY);
        if self.is_diagonal() {
            self.scatter.iter_mut().for_each(clamp);
        } else {
            self.scatter
                .iter_mut()
                .step_by(step.len() + 1)
                .for_each(clamp);
        }
    }
}

/// Adds `coupling` · vvᵀ to a diagonal, or to a lower triangle unless it is far below the rounding there.
#[inline]
fn add_outer(scatter: &mut [f64], coupling: f64, v: &[f64]) {
    if coupling == 0.0 {
        return;
    }
    dispatch!(_simd => if scatter.len() == v.len() {
        for (sum, v) in scatter.iter_mut().zip(v) {
            *sum += coupling * v * v;
        }
    } else if !(scatter.iter().step_by(v.len() + 1).zip(v)).all(|(squares, v)| (coupling * v * v).abs() <= 1e-18 * squares) {
        for (j, column) in scatter.chunks_exact_mut(v.len()).enumerate() {
            add_multiple(&mut column[j..], coupling * v[j], &v[j..]);
        }
    });
}

/// Lends `body` the room for stages of up to `longest` points.
pub fn with_room(dim: usize, longest: usize, is_diagonal: bool, body: impl FnOnce(&mut [f64])) {
    let room = if dim <= SHORT {
        0
    } else {
        room_for(dim, longest, is_diagonal)
    };
    with_stale_scratch(room + 2 * dim, body);
}

/// Adds the weighted products of a stage's offsets from `centre` to `scatter`, which may be empty.
/// Writes to `step` the weighted sum of the offsets.
fn measure(
    stage: &Stage<'_>,
    centre: &[f64],
    step: &mut [f64],
    scatter: &mut [f64],
    room: &mut [f64],
) {
    step.fill(0.0);
    let dim = centre.len();
    if dim <= SHORT && !(scatter.len() <= dim && are_squares_by_rows(stage.points)) {
        add_short_products(stage, centre, step, scatter);
    } else if scatter.len() <= dim {
        add_squares(stage, centre, step, scatter, room);
    } else {
        add_products(stage, centre, step, scatter, room);
    }
}

/// Whether a diagonal is summed by [`add_row_squares`](super::squares::add_row_squares). Short points
/// otherwise get all their products, which cost more from four axes on.
pub fn are_squares_by_rows(points: Points<'_>) -> bool {
    points.dim() >= 4 && points.is_dense() && !points.has_adjacent_axes()
}

/// With no weight the sums stay zeros, or NaN for a bad value.
#[cfg_attr(optimised, inline(always))]
fn divide_all(sums: &mut [f64], weight: f64) {
    if weight != 0.0 {
        sums.iter_mut().for_each(|sum| *sum /= weight);
    }
}

fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += term);
}

/// The mean of two (weight, value) pairs, as a step from the heavier.
#[cfg_attr(optimised, inline(always))]
pub fn weighted_mean(a: (f64, f64), b: (f64, f64)) -> f64 {
    let (heavy, light) = if a.0 >= b.0 { (a, b) } else { (b, a) };
    heavy.1 + light.0 / (a.0 + b.0) * (light.1 - heavy.1)
}
