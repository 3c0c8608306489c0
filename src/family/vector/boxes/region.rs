//! A box in standard units.

use crate::special::Interval;

/// The interval of an axis that has no bound.
pub(super) const LINE: Interval = [f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY];

/// An axis that the others leave no more than this share of its deviation depends on them.
pub(super) const DEPENDENT: f64 = 1e-14;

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

impl<'a> Region<'a> {
    pub(super) fn row(&self, axis: usize) -> &'a [f64] {
        let length = self.rows.len() / self.intervals.len();
        &self.rows[axis * length..][..length]
    }

    pub(super) fn bounded_axes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.intervals.len()).filter(|&axis| is_bounded(&self.intervals[axis]))
    }
}
