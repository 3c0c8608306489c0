//! The order in which a box's variables are drawn, and its axes as constraints on them.

use bytemuck::cast_slice_mut;

use super::region::{DEPENDENT, LINE, Region, carve, divide, is_bounded};
use crate::kernel::{Constraints, Tall, dot, norm, with_scratch};
use crate::special::{Interval, TruncatedNormal};

/// An axis whose coupling is more than this times its own noise is steep.
pub(super) const STEEP: f64 = 2.0;

/// A conditional standard deviation is taken to be at least this. A smaller one is a step anyway.
const LEAST_DEVIATION: f64 = 1e-100;

/// Which axes get a variable of their own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// All of them, bounded or not.
    EveryAxis,
    /// The bounded ones. One that depends on earlier ones joins their last variable.
    Plain,
    /// The same, but what sets nearly parallel axes apart is drawn first, with no bounds. They then
    /// join one variable, and the integrand has a kink where it would have had a near step.
    NoiseFirst,
}

/// A region's constraints, in the order in which they are met.
#[derive(Clone, Copy)]
pub(super) struct Separated<'a> {
    pub constraints: Constraints<'a>,
    /// The axis of each constraint that has a bound.
    pub axes: &'a [u64],
    /// What each axis was divided by: its coefficient on its variable.
    pub divisors: &'a [f64],
}

/// Orders the axes, and writes each as a variable plus a coupling to the earlier ones.
///
/// Next comes the axis least likely to fit the box times `scale`, given the means of the earlier
/// ones (Gibson, Glasbey and Elston 1994). The rows are orthogonalised, so no correlation is ever
/// squared.
pub(super) fn separate<T>(
    region: Region<'_>,
    layout: Layout,
    scale: f64,
    body: impl FnOnce(Separated<'_>) -> T,
) -> T {
    let counts = |&axis: &usize| layout == Layout::EveryAxis || is_bounded(&region.intervals[axis]);
    let chosen = (0..region.intervals.len()).filter(counts);
    let (count, length) = (chosen.clone().count(), region.row(0).len());
    let room = if layout == Layout::NoiseFirst {
        2 * count
    } else {
        count
    };
    let stride = room.min(length);
    with_scratch(room * (length + stride + 7) + 1, |mut scratch| {
        let mut take = |length| carve(&mut scratch, length);
        let mut order = Order {
            length,
            stride,
            rows: take(room * length),
            coupling: take(room * stride),
            intervals: take(3 * room).as_chunks_mut().0,
            axes: cast_slice_mut(take(room)),
            divisors: take(room),
            placed: 0,
            count,
        };
        let (means, starts) = (take(room), cast_slice_mut(take(room + 1)));
        for (i, axis) in chosen.enumerate() {
            order.rows[i * length..][..length].copy_from_slice(region.row(axis));
            (order.intervals[i], order.axes[i]) = (region.intervals[axis], axis as u64);
        }
        let mut variable = 0;
        while order.placed < order.count {
            let (mut next, mut mean) = order.tightest(scale, &means[..variable]);
            if order.count < room && variable + 1 < length && order.add_noise_beside(next) {
                (next, mean) = (order.count - 1, 0.0);
            }
            order.place_variable(next, variable);
            if layout != Layout::EveryAxis {
                order.place_dependent(variable);
            }
            (means[variable], starts[variable + 1]) = (mean, order.placed as u64);
            variable += 1;
        }
        body(Separated {
            constraints: Constraints {
                intervals: &order.intervals[..order.count],
                coupling: order.coupling,
                stride,
                starts: &starts[..=variable],
            },
            axes: &order.axes[..order.count],
            divisors: order.divisors,
        })
    })
}

/// `count` axes, of which the first `placed` are in order. The others' `rows` are what the variables
/// so far leave of them.
struct Order<'a> {
    length: usize,
    stride: usize,
    rows: &'a mut [f64],
    coupling: &'a mut [f64],
    intervals: &'a mut [Interval],
    axes: &'a mut [u64],
    divisors: &'a mut [f64],
    placed: usize,
    count: usize,
}

impl Order<'_> {
    fn deviation(&self, i: usize) -> f64 {
        norm(&self.rows[i * self.length..][..self.length]).max(LEAST_DEVIATION)
    }

    /// The axis that is least likely to fit, and the mean that its variable would have.
    fn tightest(&self, scale: f64, means: &[f64]) -> (usize, f64) {
        let candidate = |i: usize| {
            let (deviation, centre) = (
                self.deviation(i),
                dot(&self.coupling[i * self.stride..][..means.len()], means),
            );
            let interval = self.intervals[i].map(|x| scale * x / deviation);
            let cut = TruncatedNormal::shifted(interval, centre / deviation);
            (i, cut, cut.ln_mass())
        };
        let (next, cut, _) = (self.placed..self.count)
            .map(candidate)
            .min_by(|a, b| a.2.total_cmp(&b.2))
            .expect("an axis is left");
        (next, (cut.peak + cut.moments().0).clamp(-1e100, 1e100))
    }

    /// If some axis is nearly parallel to axis `i`, it adds an unbounded one along their difference.
    fn add_noise_beside(&mut self, i: usize) -> bool {
        let (length, deviation) = (self.length, self.deviation(i));
        let (rows, rest) = self.rows.split_at_mut(self.count * length);
        let (own, noise) = (&rows[i * length..][..length], &mut rest[..length]);
        for row in rows.chunks_exact(length).skip(self.placed) {
            let along = dot(own, row) / deviation;
            noise.copy_from_slice(row);
            Tall::new(own, length, 1).add_product(&[-along / deviation], noise);
            let across = norm(noise);
            if DEPENDENT < across && STEEP * across < along.abs() {
                noise.iter_mut().for_each(|x| *x /= across);
                self.intervals[self.count] = LINE;
                self.count += 1;
                return true;
            }
        }
        false
    }

    /// Makes what is left of axis `i` the next `variable`.
    fn place_variable(&mut self, i: usize, variable: usize) {
        let (length, deviation) = (self.length, self.deviation(i));
        self.place(i, variable, deviation);
        let (own, later) = self.rows[(self.placed - 1) * length..].split_at_mut(length);
        own.iter_mut().for_each(|x| *x /= deviation);
        for (row, i) in later.chunks_exact_mut(length).zip(self.placed..self.count) {
            let entry = dot(own, row);
            self.coupling[i * self.stride + variable] = entry;
            Tall::new(own, length, 1).add_product(&[-entry], row);
        }
    }

    /// Gives to `variable` the axes that it leaves nothing of.
    fn place_dependent(&mut self, variable: usize) {
        for i in self.placed..self.count {
            if variable + 1 == self.length || self.deviation(i) <= DEPENDENT {
                let entry = self.coupling[i * self.stride + variable];
                self.place(
                    i,
                    variable,
                    entry.abs().max(LEAST_DEVIATION).copysign(entry),
                );
            }
        }
    }

    fn place(&mut self, i: usize, variable: usize, divisor: f64) {
        let (to, length, stride) = (self.placed, self.length, self.stride);
        self.axes.swap(to, i);
        self.intervals.swap(to, i);
        (0..length).for_each(|j| self.rows.swap(to * length + j, i * length + j));
        (0..=variable).for_each(|j| self.coupling.swap(to * stride + j, i * stride + j));
        (self.intervals[to], self.divisors[to]) = (divide(self.intervals[to], divisor), divisor);
        let coupling = &mut self.coupling[to * stride..][..variable];
        coupling.iter_mut().for_each(|x| *x /= divisor);
        self.placed += 1;
    }
}
