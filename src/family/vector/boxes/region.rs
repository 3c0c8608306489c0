//! A box in standard units, and its constraints on variables that are drawn in turn.

use bytemuck::cast_slice_mut;

use crate::kernel::{Constraints, Tall, dot, norm, with_scratch};
use crate::special::{Interval, TruncatedNormal};

/// The interval of an axis that has no bound.
pub(super) const LINE: Interval = [f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY];

/// An axis that the others leave no more than this share of its deviation depends on them.
pub(super) const DEPENDENT: f64 = 1e-14;

/// A conditional standard deviation is taken to be at least this. A smaller one is a step anyway.
const LEAST_DEVIATION: f64 = 1e-100;

pub(super) fn is_bounded([start, end, _]: &Interval) -> bool {
    start.is_finite() || end.is_finite()
}

/// The interval over a `divisor` of either sign. Finite ends stay finite.
pub(super) fn divide([start, end, width]: Interval, divisor: f64) -> Interval {
    let [start, end] = [start, end].map(|x| match x.is_finite() {
        true => (x / divisor).clamp(f64::MIN, f64::MAX),
        false => x / divisor,
    });
    [start.min(end), start.max(end), width / divisor.abs()]
}

/// The part of `first` that is in `second`. If there is none, its width is not positive.
pub(super) fn intersect(first: Interval, second: Interval) -> Interval {
    let holds = |outer: Interval, inner: Interval| outer[0] <= inner[0] && inner[1] <= outer[1];
    let (start, end) = (first[0].max(second[0]), first[1].min(second[1]));
    match (holds(first, second), holds(second, first)) {
        (true, true) => [start, end, first[2].min(second[2])],
        (true, false) => second,
        (false, true) => first,
        (false, false) => [start, end, end - start],
    }
}

/// Takes `length` numbers off the front of `scratch`.
pub(super) fn carve<'a>(scratch: &mut &'a mut [f64], length: usize) -> &'a mut [f64] {
    scratch
        .split_off_mut(..length)
        .expect("the scratch was sized for this")
}

/// The event that the product of each row with a standard Gaussian or t vector lies in its interval.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    /// Rows of unit length, one after another.
    pub rows: &'a [f64],
    pub intervals: &'a [Interval],
}

/// A region's constraints, in the order in which they are met.
#[derive(Clone, Copy)]
pub(super) struct Separated<'a> {
    pub constraints: Constraints<'a>,
    /// The axis of each constraint.
    pub axes: &'a [u64],
    /// What each axis was divided by: its coefficient on its variable.
    pub divisors: &'a [f64],
}

/// What [`Region::separate`] is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Only the bounded axes count, and one that depends on earlier ones joins their last variable
    /// (Genz and Kwong 2000).
    Probability,
    /// Every axis has a variable.
    Draws,
}

impl<'a> Region<'a> {
    pub(super) fn row(&self, axis: usize) -> &'a [f64] {
        let length = self.rows.len() / self.intervals.len();
        &self.rows[axis * length..][..length]
    }

    pub(super) fn bounded_axes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.intervals.len()).filter(|&axis| is_bounded(&self.intervals[axis]))
    }

    /// Orders the axes, and writes each as a variable of its own plus a coupling to the earlier ones.
    ///
    /// Next comes the axis least likely to fit the box times `scale`, given the means of the earlier
    /// ones (Gibson, Glasbey and Elston 1994). The rows are orthogonalised, so no correlation is ever
    /// squared.
    pub(super) fn separate<T>(
        &self,
        purpose: Purpose,
        scale: f64,
        body: impl FnOnce(Separated<'_>) -> T,
    ) -> T {
        let counts = |&axis: &usize| purpose == Purpose::Draws || is_bounded(&self.intervals[axis]);
        let chosen = (0..self.intervals.len()).filter(counts);
        let (count, length) = (chosen.clone().count(), self.row(0).len());
        let stride = count.min(length);
        with_scratch(count * (length + stride + 7) + 1, |mut scratch| {
            let mut take = |length| carve(&mut scratch, length);
            let mut order = Order {
                length,
                stride,
                rows: take(count * length),
                coupling: take(count * stride),
                intervals: take(3 * count).as_chunks_mut().0,
                axes: cast_slice_mut(take(count)),
                divisors: take(count),
                placed: 0,
            };
            let (means, starts) = (take(count), cast_slice_mut(take(count + 1)));
            for (i, axis) in chosen.enumerate() {
                order.rows[i * length..][..length].copy_from_slice(self.row(axis));
                (order.intervals[i], order.axes[i]) = (self.intervals[axis], axis as u64);
            }
            let mut variable = 0;
            while order.placed < count {
                means[variable] = order.place_tightest(scale, &means[..variable]);
                if purpose == Purpose::Probability {
                    order.place_dependent(variable);
                }
                variable += 1;
                starts[variable] = order.placed as u64;
            }
            body(Separated {
                constraints: Constraints {
                    intervals: order.intervals,
                    coupling: order.coupling,
                    stride,
                    starts: &starts[..=variable],
                },
                axes: order.axes,
                divisors: order.divisors,
            })
        })
    }
}

/// The axes, of which the first `placed` are in order. The others' `rows` are what the variables so
/// far leave of them.
struct Order<'a> {
    length: usize,
    stride: usize,
    rows: &'a mut [f64],
    coupling: &'a mut [f64],
    intervals: &'a mut [Interval],
    axes: &'a mut [u64],
    divisors: &'a mut [f64],
    placed: usize,
}

impl Order<'_> {
    fn deviation(&self, i: usize) -> f64 {
        norm(&self.rows[i * self.length..][..self.length]).max(LEAST_DEVIATION)
    }

    /// Gives the next variable to the tightest axis, and returns its mean.
    fn place_tightest(&mut self, scale: f64, means: &[f64]) -> f64 {
        let (length, stride, variable) = (self.length, self.stride, means.len());
        let candidate = |i: usize| {
            let (deviation, centre) = (
                self.deviation(i),
                dot(&self.coupling[i * stride..][..variable], means),
            );
            let interval = self.intervals[i].map(|x| scale * x / deviation);
            let cut = TruncatedNormal::shifted(interval, centre / deviation);
            (i, deviation, cut, cut.ln_mass())
        };
        let (next, deviation, cut, _) = (self.placed..self.axes.len())
            .map(candidate)
            .min_by(|a, b| a.3.total_cmp(&b.3))
            .expect("an axis is left");
        self.place(next, variable, deviation);
        let (own, later) = self.rows[(self.placed - 1) * length..].split_at_mut(length);
        own.iter_mut().for_each(|x| *x /= deviation);
        for (row, i) in later.chunks_exact_mut(length).zip(self.placed..) {
            let entry = dot(own, row);
            self.coupling[i * stride + variable] = entry;
            Tall::new(own, length, 1).add_product(&[-entry], row);
        }
        (cut.peak + cut.moments().0).clamp(-1e100, 1e100)
    }

    /// Gives to `variable` the axes that it leaves nothing of.
    fn place_dependent(&mut self, variable: usize) {
        for i in self.placed..self.axes.len() {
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
