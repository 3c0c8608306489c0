//! A caller's box, put in standard units.

use super::accuracy::{Accuracy, BoxProbability};
use super::estimate::Estimate;
use super::exits::{Side, probability};
use super::region::{DEPENDENT, LINE, Region, divide, intersect, is_bounded};
use crate::arguments::Entries;
use crate::check::{self, Entry};
use crate::error::{Number, Result};
use crate::kernel::{Tall, dot, norm, with_scratch};
use crate::special::Interval;

/// Past these degrees of freedom a t's boxes are a Gaussian's, to 13 digits in every tail.
const GAUSSIAN_DOF: f64 = 1e20;

/// The lower bounds and the upper ones.
pub(super) type Bounds<'a> = [Entries<'a>; 2];

pub(super) fn check_lengths([lower, upper]: Bounds<'_>, dim: usize) -> Result<()> {
    check::length("lower", lower.len(), dim)?;
    check::length("upper", upper.len(), dim)
}

/// Refuses a box that has no inside.
#[inline]
pub(super) fn check_open(bounds @ [lower, upper]: Bounds<'_>, dim: usize) -> Result<()> {
    check_lengths(bounds, dim)?;
    (0..dim).try_for_each(|i| {
        check::interval((Entry("lower", i), lower[i]), (Entry("upper", i), upper[i]))
    })
}

fn check_ordered(bounds @ [lower, upper]: Bounds<'_>, dim: usize) -> Result<()> {
    check_lengths(bounds, dim)?;
    for i in 0..dim {
        let low = check::number(Entry("lower", i), lower[i])?;
        let high = check::number(Entry("upper", i), upper[i])?;
        check::require(
            low <= high,
            Entry("lower", i),
            low,
            format_args!("not exceed upper[{i}], which is {}", Number(high)),
        )?;
    }
    Ok(())
}

/// A centre, and a D×r root of the scale matrix.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub centre: &'a [f64],
    pub root: Tall<'a>,
}

impl Frame<'_> {
    /// Runs `body` on each axis's unit row, its interval in standard units, and its deviation. An axis
    /// that never varies has the whole line if it is within its bounds, and otherwise no width.
    pub(super) fn standardize<T>(
        &self,
        [lower, upper]: Bounds<'_>,
        body: impl FnOnce(&[f64], &mut [Interval], &[f64]) -> T,
    ) -> T {
        let (dim, length) = (self.root.rows, self.root.columns);
        with_scratch(dim * (length + 4), |scratch| {
            let (rows, scratch) = scratch.split_at_mut(dim * length);
            let (deviations, intervals) = scratch.split_at_mut(dim);
            let intervals: &mut [Interval] = intervals.as_chunks_mut().0;
            for axis in 0..dim {
                let row = &mut rows[axis * length..][..length];
                (0..length)
                    .for_each(|j| row[j] = self.root.column(j)[axis].clamp(f64::MIN, f64::MAX));
                let (low, high, centre) = (lower[axis], upper[axis], self.centre[axis]);
                let deviation = norm(row).min(f64::MAX);
                deviations[axis] = deviation;
                intervals[axis] = if deviation > 0.0 && low < high {
                    row.iter_mut().for_each(|x| *x /= deviation);
                    [(low, centre), (high, centre), (high, low)]
                        .map(|(x, origin)| standardize(x, origin, deviation))
                } else if deviation == 0.0 && (low..=high).contains(&centre) {
                    LINE
                } else {
                    [0.0; 3]
                };
            }
            body(rows, intervals, deviations)
        })
    }

    /// The probability of one side of a box, under a t with `dof` degrees of freedom.
    pub(super) fn probability(
        &self,
        dof: f64,
        bounds: Bounds<'_>,
        side: Side,
        goal: Accuracy,
    ) -> Result<BoxProbability> {
        check_ordered(bounds, self.centre.len())?;
        goal.check()?;
        self.standardize(bounds, |rows, intervals, _| {
            if self.root.columns < self.root.rows {
                merge_parallel_axes(rows, intervals);
            }
            if intervals.iter().any(is_empty) {
                let inside = Estimate::ZERO;
                return goal.judge(
                    if side == Side::Inside {
                        inside
                    } else {
                        inside.complement()
                    },
                    0,
                );
            }
            let dof = if dof < GAUSSIAN_DOF {
                dof
            } else {
                f64::INFINITY
            };
            probability(dof, Region { rows, intervals }, side, goal)
        })
    }
}

/// Whether an interval has no width, or lies beyond the range of floats.
pub(super) fn is_empty(&[start, end, width]: &Interval) -> bool {
    width <= 0.0 || start == f64::INFINITY || end == f64::NEG_INFINITY
}

/// Moves the bounds of each axis that is a multiple of an earlier one to that axis.
fn merge_parallel_axes(rows: &[f64], intervals: &mut [Interval]) {
    let length = rows.len() / intervals.len();
    let row = |axis: usize| &rows[axis * length..][..length];
    for (i, j) in (0..intervals.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        if is_bounded(&intervals[i]) && is_bounded(&intervals[j]) {
            let sign = dot(row(i), row(j)).signum();
            if row(i)
                .iter()
                .zip(row(j))
                .all(|(x, y)| (x - sign * y).abs() <= DEPENDENT)
            {
                intervals[j] = intersect(intervals[j], divide(intervals[i], sign));
                intervals[i] = LINE;
            }
        }
    }
}

/// (x − origin)/scale, also where the difference alone overflows.
fn standardize(x: f64, origin: f64, scale: f64) -> f64 {
    match x - origin {
        offset if offset.is_finite() => offset / scale,
        _ => (0.5 * x - 0.5 * origin) / scale * 2.0,
    }
}
