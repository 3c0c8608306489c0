//! Genz's method: order the axes, and refine a randomly shifted lattice until its shifts agree.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::accuracy::{Accuracy, BoxProbability, ROUNDING};
use super::stretch::ChiStretch;
use super::tilt::{Truncated, minimax_tilt};
use crate::error::{Error, ErrorKind, Number, Result};
use crate::kernel::{BoxIntegrand, FINEST_LEVEL, Interval, Tall, dot, norm, with_scratch};

/// The independent shifts of the lattice, whose spread gives the error.
const SHIFTS: usize = 16;

/// The first lattice has 2⁸ points.
const FIRST_LEVEL: u32 = 8;

pub(super) const LEAST_POINTS: u64 = (SHIFTS as u64) << FIRST_LEVEL;

/// The error, in standard errors. For Gaussian estimates 2.95 would cover 99%; the rest allows for
/// their skew, and for stopping at the first level that looks good enough.
const STANDARD_ERRORS: f64 = 4.0;

/// A conditional standard deviation is taken to be at least this. A smaller one is a step anyway.
const LEAST_DEVIATION: f64 = 1e-100;

/// The probability that the products of `rows` with a standard t vector lie in `intervals`. The rows
/// have unit length. It overwrites both.
pub(super) fn integrate(
    dof: f64,
    rows: &mut [f64],
    intervals: &mut [Interval],
    goal: Accuracy,
) -> Result<BoxProbability> {
    let dim = intervals.len();
    let distance = intervals
        .iter()
        .fold(0.0, |far, [start, end, _]| start.max(-end).max(far));
    let stretch = dof
        .is_finite()
        .then(|| ChiStretch::new(dof, distance))
        .transpose()?;
    let typical = stretch.as_ref().map_or(1.0, ChiStretch::typical);
    with_scratch(dim * (dim + 1), |scratch| {
        let (coupling, tilts) = scratch.split_at_mut(dim * dim);
        separate(rows, intervals, typical, coupling);
        if stretch.is_none() {
            minimax_tilt(intervals, coupling, tilts);
        }
        let draw = stretch.as_ref().map(|stretch| |z| stretch.at(z));
        let integrand = BoxIntegrand {
            intervals,
            rows: coupling,
            tilts,
            stretch: draw.as_ref().map(|draw| draw as _),
        };
        refine(integrand, goal)
    })
}

/// Orders the axes, and writes each as its own noise plus a `coupling` to the earlier ones, with its
/// interval in units of that noise.
///
/// Next comes the axis least likely to fit the box times `scale`, given the means of the earlier ones
/// (Gibson, Glasbey and Elston 1994). The rows are orthogonalised, so no correlation is ever squared.
fn separate(rows: &mut [f64], intervals: &mut [Interval], scale: f64, coupling: &mut [f64]) {
    let dim = intervals.len();
    let length = rows.len() / dim;
    with_scratch(dim, |means| {
        for step in 0..dim {
            let candidate = |i: usize| {
                let deviation = norm(&rows[i * length..][..length]).max(LEAST_DEVIATION);
                let centre = dot(&coupling[i * dim..][..step], &means[..step]);
                let interval = intervals[i].map(|x| scale * x / deviation);
                (i, deviation, Truncated::new(interval, centre / deviation))
            };
            let tighter =
                |a: &(_, _, Truncated), b: &(_, _, Truncated)| a.2.ln_mass.total_cmp(&b.2.ln_mass);
            let (next, deviation, cut) = (step..dim)
                .map(candidate)
                .min_by(tighter)
                .expect("an axis is left");
            intervals.swap(step, next);
            (0..length).for_each(|j| rows.swap(step * length + j, next * length + j));
            (0..step).for_each(|j| coupling.swap(step * dim + j, next * dim + j));

            means[step] = cut.mean;
            let [start, end, width] = intervals[step].map(|x| x / deviation);
            intervals[step] = [start.min(f64::MAX), end.clamp(f64::MIN, f64::MAX), width];
            coupling[step * dim..][..step]
                .iter_mut()
                .for_each(|x| *x /= deviation);
            let (own, later) = rows[step * length..].split_at_mut(length);
            own.iter_mut().for_each(|x| *x /= deviation);
            for (row, i) in later.chunks_exact_mut(length).zip(step + 1..) {
                coupling[i * dim + step] = dot(own, row);
                Tall::new(own, length, 1).add_product(&[-coupling[i * dim + step]], row);
            }
        }
    });
}

/// Doubles the lattice, which keeps its earlier points, until the error is within the goal.
fn refine(integrand: BoxIntegrand<'_>, goal: Accuracy) -> Result<BoxProbability> {
    let dim = integrand.intervals.len();
    let cost = |dim: u64| dim * (dim + 160);
    let budget = goal
        .budget
        .unwrap_or((cost(20) << 24) / cost(dim.max(20) as u64));
    with_scratch(SHIFTS * (dim + 1), |shifts| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(goal.seed);
        shifts.fill_with(|| rng.random());
        let (mut sums, mut level, mut before) = ([0.0; SHIFTS], FIRST_LEVEL, 0.0);
        loop {
            integrand.add_level(level, level > FIRST_LEVEL, shifts, &mut sums);
            let (points, mean) = (
                (SHIFTS as u64) << level,
                sums.iter().sum::<f64>() / SHIFTS as f64,
            );
            let (size, pairs) = (f64::from(1 << level), (SHIFTS * (SHIFTS - 1)) as f64);
            let spread = STANDARD_ERRORS * norm(&sums.map(|sum| sum - mean)) / pairs.sqrt() / size;
            let value = (mean / size).min(1.0);
            // A sudden fall in the spread is more likely luck than convergence.
            let error = spread.max(0.25 * before).max(ROUNDING * value);
            if error <= goal.allowance(value) && mean.is_finite() {
                return Ok(BoxProbability {
                    value,
                    error,
                    points,
                });
            }
            if 2 * points > budget || level == FINEST_LEVEL || error == ROUNDING * value {
                let (value, allowance) = (Number(value), goal.allowance(value));
                let message = format_args!(
                    "the probability is {value} ± {error:.1e} after {points} points, but the tolerance allows only ± {allowance:.1e}"
                );
                return Err(Error::new(ErrorKind::NotConverged, message));
            }
            (level, before) = (level + 1, spread);
        }
    })
}
