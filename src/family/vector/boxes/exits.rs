//! The probability of a box or of its outside, as a sum of parts that a lattice samples well.
//!
//! What a set of bounds cuts from a box is a sum of disjoint boxes, one for each bound: there, that
//! bound is the first to be crossed. Each is rare, but tilting aims the points at it. So a box is
//! the box without its rarely met bounds, less their exits, and its outside is the exits of them all.

use std::ops::ControlFlow;

use super::accuracy::{Accuracy, BoxProbability};
use super::estimate::Estimate;
use super::genz::{LEAST_POINTS, Lattice, ln_rounding, with_lattice};
use super::order::{Layout, STEEP};
use super::quadrature::ln_bivariate;
use super::region::{LINE, Region};
use super::stretch::ChiNodes;
use crate::error::Result;
use crate::family::scalar::{StudentT, Truncated};
use crate::kernel::with_scratch;
use crate::special::Interval;

/// With more than this beyond one bound, the outside keeps its digits as 1 less the inside.
const COMMON: f64 = 0.01;

/// A box of more than this is nearly certain, and its outside is the smaller side by far.
const NEARLY_CERTAIN: f64 = 0.9;

/// The exits of exits have no exits split off below this depth.
const DEEPEST: u32 = 2;

/// Which probability is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Inside,
    Outside,
}

/// What one part of the sum may use.
#[derive(Clone, Copy)]
struct Part {
    /// Its share of the error, in the sense of [`Estimate::share_of`].
    share: f64,
    /// How many parts wait for the least of lattices from the budget.
    waiting: u64,
    depth: u32,
}

/// The state of one call.
struct Sum<'a> {
    region: Region<'a>,
    /// The law of one axis.
    axis: StudentT,
    nodes: Option<&'a ChiNodes>,
    side: Side,
    goal: Accuracy,
    /// The points taken so far, and the most that may be.
    points: u64,
    budget: u64,
    /// The log of what the answer is known to reach, which sets a relative tolerance's allowance.
    ln_reached: f64,
    /// The log of the greatest mass beyond one bound.
    ln_likeliest_exit: f64,
}

/// The probability of one side of a region, under a t with `dof` degrees of freedom.
pub(super) fn probability(
    dof: f64,
    region: Region<'_>,
    side: Side,
    goal: Accuracy,
) -> Result<BoxProbability> {
    let dim = region.bounded_axes().count();
    let nodes = (dof.is_finite() && dim > 1)
        .then(|| ChiNodes::new(dof))
        .transpose()?;
    let mut sum = Sum {
        region,
        axis: StudentT::from_scale(dof, 0.0, 1.0)?,
        nodes: nodes.as_ref(),
        side,
        goal,
        points: 0,
        budget: goal.budget_at(dim as u64),
        ln_reached: f64::NEG_INFINITY,
        ln_likeliest_exit: f64::NEG_INFINITY,
    };
    let exits =
        sides(region.intervals).map(|(axis, side)| sum.ln_beyond(region.intervals[axis], side));
    sum.ln_likeliest_exit = exits.fold(f64::NEG_INFINITY, f64::max);
    let estimate = sum.total();
    goal.judge(estimate, sum.points)
}

/// The axis and the side, 0 for lower, of each finite bound.
fn sides(intervals: &[Interval]) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..intervals.len()).flat_map(|axis| [(axis, 0), (axis, 1)]);
    all.filter(|&(axis, side)| intervals[axis][side].is_finite())
}

impl Sum<'_> {
    fn total(&mut self) -> Estimate {
        let (intervals, whole) = (
            self.region.intervals,
            Part {
                share: 1.0,
                waiting: 0,
                depth: 0,
            },
        );
        if self.side == Side::Inside {
            return self.inside(intervals, whole);
        }
        self.ln_reached = self.ln_likeliest_exit;
        let lattices = self.count_parts(intervals, sides(intervals));
        if !self.is_exact() && (self.ln_likeliest_exit > COMMON.ln() || !self.affords(lattices)) {
            return self.inside(intervals, whole).complement();
        }
        with_scratch(3 * intervals.len(), |space| {
            let space = space.as_chunks_mut().0;
            space.fill(LINE);
            self.exits(space, intervals, whole, true)
        })
    }

    fn most_exact_axes(&self) -> usize {
        if self.axis.dof().is_finite() { 1 } else { 2 }
    }

    /// Whether every part has a closed form.
    fn is_exact(&self) -> bool {
        self.region
            .bounded_axes()
            .nth(self.most_exact_axes())
            .is_none()
    }

    fn ln_beyond(&self, interval: Interval, side: usize) -> f64 {
        self.axis
            .ln_cdf(if side == 0 { interval[0] } else { -interval[1] })
    }

    /// The share of the tolerance that one of several parts uses.
    fn share_of(&self, part: Estimate) -> f64 {
        part.share_of(self.goal.ln_allowance(self.ln_reached) - 1.25f64.ln())
    }

    /// The log of a mass that may be left out: all such are a thousandth of the allowance, and of the
    /// outside.
    fn ln_negligible(&self) -> f64 {
        if self.is_exact() {
            return f64::NEG_INFINITY;
        }
        let ln_scale = self
            .goal
            .ln_allowance(self.ln_reached)
            .min(self.ln_likeliest_exit);
        ln_scale - (2000.0 * self.region.intervals.len() as f64).ln()
    }

    /// How many of these bounds have exits that are not negligible.
    fn count_parts(
        &self,
        intervals: &[Interval],
        bounds: impl Iterator<Item = (usize, usize)>,
    ) -> u64 {
        let ln_negligible = self.ln_negligible();
        bounds
            .filter(|&(axis, side)| self.ln_beyond(intervals[axis], side) > ln_negligible)
            .count() as u64
    }

    fn affords(&self, lattices: u64) -> bool {
        self.points + lattices * LEAST_POINTS <= self.budget
    }

    /// The probability of a box.
    fn inside(&mut self, intervals: &[Interval], part: Part) -> Estimate {
        with_scratch(3 * intervals.len(), |core| {
            let (core, mut own) = (core.as_chunks_mut().0, part);
            core.copy_from_slice(intervals);
            let estimate = loop {
                match self.integrate(core, own) {
                    ControlFlow::Break(estimate) => break estimate,
                    ControlFlow::Continue(parts) => {
                        (own.share, own.waiting) = (0.7 * part.share, own.waiting + parts);
                    }
                }
            };
            if core == intervals {
                return estimate;
            }
            let used = self.share_of(estimate);
            let share = (part.share - used.min(own.share)).min(0.999);
            estimate.minus(self.exits(core, intervals, Part { share, ..part }, false))
        })
    }

    /// The probability of the part of `core` that is not in the box `intervals`, which has more
    /// bounds. It leaves `core` as that box.
    fn exits(
        &mut self,
        core: &mut [Interval],
        intervals: &[Interval],
        part: Part,
        is_answer: bool,
    ) -> Estimate {
        let is_new =
            |core: &[Interval], (axis, side): (usize, usize)| core[axis][side].is_infinite();
        let mut left = self.count_parts(
            intervals,
            sides(intervals).filter(|&bound| is_new(core, bound)),
        );
        let (mut sum, mut share, ln_negligible) =
            (Estimate::ZERO, part.share.min(0.999), self.ln_negligible());
        for (axis, side) in sides(intervals) {
            if !is_new(core, (axis, side)) {
                continue;
            }
            let (before, bound) = (core[axis], intervals[axis][side]);
            let ln_beyond = self.ln_beyond(intervals[axis], side);
            let mut exit = Estimate::at_most(ln_beyond);
            if ln_beyond > ln_negligible {
                let own = Part {
                    share: share / left as f64,
                    waiting: part.waiting + left - 1,
                    depth: part.depth + 1,
                };
                core[axis] = LINE;
                core[axis][1 - side] = bound;
                exit = self.inside(core, own);
                share -= self.share_of(exit).min(own.share);
                left -= 1;
            }
            core[axis] = before;
            core[axis][side] = bound;
            if core[axis][..2] == intervals[axis][..2] {
                core[axis] = intervals[axis];
            }
            sum = sum.plus(exit);
            if is_answer {
                self.ln_reached = self.ln_reached.max(sum.ln_value);
            }
        }
        sum
    }

    /// Breaks with the probability of `core`. Or it removes the bounds whose exits are better summed
    /// apart, and continues with the number of lattices that they will take.
    fn integrate(&mut self, core: &mut [Interval], part: Part) -> ControlFlow<Estimate, u64> {
        with_scratch(3 * core.len(), |intervals| {
            let intervals = intervals.as_chunks_mut().0;
            intervals.copy_from_slice(core);
            let region = Region {
                intervals,
                ..self.region
            };
            if let Some(estimate) = self.closed_form(region) {
                return ControlFlow::Break(estimate);
            }
            let nodes = self.nodes;
            let stretch = || nodes.map(ChiNodes::stretch);
            with_lattice(region, Layout::Plain, stretch(), self.seed(), |plain| {
                if part.depth > 0 && plain.ln_ceiling < self.ln_negligible() {
                    return ControlFlow::Break(Estimate::at_most(plain.ln_ceiling));
                }
                let first = self.double(plain, core);
                let mut outcome = None;
                // Which layout is better depends on the bounds, so a steep box tries both.
                if plain.steepness > STEEP
                    && !self.suffices(first, part)
                    && self.affords(part.waiting + 8)
                {
                    outcome = with_lattice(
                        region,
                        Layout::NoiseFirst,
                        stretch(),
                        self.seed(),
                        |other| {
                            let second = self.double(other, core);
                            // A near step converges more slowly than its first lattice shows.
                            let handicap = (plain.steepness / 8.0).min(4.0).ln();
                            let is_better = second.ln_noise
                                < (first.ln_error() + handicap).min(second.ln_value - 1.0);
                            is_better.then(|| self.refine(other, second, core, part))
                        },
                    );
                }
                outcome.unwrap_or_else(|| self.refine(plain, first, core, part))
            })
        })
    }

    fn closed_form(&self, region: Region<'_>) -> Option<Estimate> {
        let mut axes = region.bounded_axes();
        let ln_value = match [(); 3].map(|()| axes.next()) {
            [None, ..] => return Some(Estimate::ZERO.complement()),
            [Some(only), None, _] => Truncated::on(self.axis, region.intervals[only]).ln_mass(),
            [Some(i), Some(j), None] if self.most_exact_axes() == 2 => {
                ln_bivariate([i, j].map(|axis| (region.row(axis), region.intervals[axis])))
            }
            _ => return None,
        };
        Some(Estimate::exact(ln_value))
    }

    /// A seed that no earlier lattice of this call has had, nor any of a nearby seed's.
    fn seed(&self) -> u64 {
        self.goal.seed ^ self.points.reverse_bits()
    }

    fn double(&mut self, lattice: &mut Lattice<'_>, intervals: &[Interval]) -> Estimate {
        self.points += lattice.points().max(LEAST_POINTS);
        lattice.double(|axis, side| self.ln_beyond(intervals[axis], side))
    }

    /// Whether an estimate is good enough. One of the whole box also tells what the answer reaches.
    fn suffices(&mut self, estimate: Estimate, part: Part) -> bool {
        if part.share < 1.0 {
            return self.share_of(estimate) <= part.share;
        }
        let answer = match self.side {
            Side::Inside => estimate,
            Side::Outside => estimate.complement(),
        };
        self.ln_reached = self.ln_reached.max(answer.ln_least());
        answer.ln_error() <= self.goal.ln_allowance(answer.ln_value)
    }

    /// [`integrate`](Self::integrate), by doubling a lattice that has given `estimate`.
    fn refine(
        &mut self,
        lattice: &mut Lattice<'_>,
        mut estimate: Estimate,
        core: &mut [Interval],
        part: Part,
    ) -> ControlFlow<Estimate, u64> {
        while !self.suffices(estimate, part) {
            if part.depth < DEEPEST
                && let Some(parts) = self.remove_bounds(lattice, estimate, core, part)
            {
                return ControlFlow::Continue(parts);
            }
            let is_settled = estimate.ln_error() <= ln_rounding(estimate.ln_value) + 1e-3;
            let lattices = lattice.points() / LEAST_POINTS;
            if is_settled || lattice.is_finest() || !self.affords(part.waiting + lattices) {
                break;
            }
            estimate = self.double(lattice, core);
        }
        ControlFlow::Break(estimate)
    }

    /// Removes all the bounds of a nearly certain box, or else those that are rarely met, if they set
    /// its error. It waits until the lattice has cost half of what their exits will, so that neither
    /// choice can waste much, and returns their number.
    fn remove_bounds(
        &self,
        lattice: &Lattice<'_>,
        estimate: Estimate,
        core: &mut [Interval],
        part: Part,
    ) -> Option<u64> {
        let is_due = |parts| {
            2 * lattice.points() >= parts * LEAST_POINTS && self.affords(part.waiting + parts + 1)
        };
        if estimate.ln_value > NEARLY_CERTAIN.ln() {
            let parts = self.count_parts(core, sides(core));
            if is_due(parts) {
                core.fill(LINE);
                return Some(parts);
            }
        }
        let is_blind = estimate.ln_unseen > estimate.ln_noise - 1.0
            && estimate.ln_error() < estimate.ln_value - 1.0;
        if !is_blind || lattice.rarely_met().next().is_none() {
            return None;
        }
        let parts =
            Some(self.count_parts(core, lattice.rarely_met())).filter(|&parts| is_due(parts))?;
        for (axis, side) in lattice.rarely_met() {
            (core[axis][side], core[axis][2]) = (LINE[side], LINE[2]);
        }
        Some(parts)
    }
}
