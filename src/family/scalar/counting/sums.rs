//! Sums of masses over any number of counts, in bounded time.
//!
//! A sum runs outwards from its greatest terms and stops when the rest is negligible. Where the mass
//! changes quickly it goes count by count, by the ratio of neighbours. Where it changes slowly, a
//! panel of 2ⁿ counts is summed from 16 points by a Gaussian rule. Panels double in width away from
//! the ends of the support, so a few hundred cross the widest.

use super::{Counting, Outline, Position, ln_add_exp};
use crate::special::gram_rule;

/// The narrowest panel has 2⁹ counts. Fewer are quicker one by one.
const LEAST_LEVEL: u32 = 9;

/// The counts taken by ratios before the mass is computed afresh, and a panel is tried again.
const RUN: u128 = 256;

/// A remainder below this fraction of the sum is dropped.
const NEGLIGIBLE: f64 = 2e-17;

/// Across a panel the log-mass may change and bend by this much, for the rule to be exact to
/// rounding.
const MAX_CHANGE: f64 = 10.0;
const MAX_BEND: f64 = 3.0;

/// The log of the sum of the masses from `from` to `to`, both included.
pub(crate) fn ln_sum(family: &impl Counting, outline: &Outline, from: u128, to: u128) -> f64 {
    let walk = Walk::new(family, outline, from, to);
    let ln_unit = walk.ln_first;
    let spike = walk.spike;
    let ln_sum = ln_unit + walk.sum(ln_unit, |_, _, _| ()).ln();
    spike.map_or(ln_sum, |ln_spike| ln_add_exp(ln_sum, ln_spike))
}

/// The same sum in units of exp(`ln_unit`). It also calls `visit(position, weight, mass)` on the
/// points of its rule.
pub(crate) fn sum(
    family: &impl Counting,
    outline: &Outline,
    from: u128,
    to: u128,
    ln_unit: f64,
    mut visit: impl FnMut(Position, f64, f64),
) -> f64 {
    let walk = Walk::new(family, outline, from, to);
    let spike = walk
        .spike
        .map_or(0.0, |ln_spike| (ln_spike - ln_unit).exp());
    if spike > 0.0 {
        visit((to, 0.0), 1.0, spike);
    }
    spike + walk.sum(ln_unit, visit)
}

struct Walk<'a, F> {
    family: &'a F,
    span: u128,
    upwards: bool,
    /// The next position, and the number of counts still to take.
    at: u128,
    left: u128,
    /// The width of panel to try next is 2 to this power.
    level: u32,
    ln_first: f64,
    /// The log-mass at the far end, if it can dwarf its neighbours. The walk then stops short of it.
    spike: Option<f64>,
}

impl<'a, F: Counting> Walk<'a, F> {
    #[inline]
    fn new(family: &'a F, outline: &Outline, from: u128, to: u128) -> Self {
        let has_spike = outline.least_shape < 1.0 && outline.last.is_some() && from != to;
        Self {
            family,
            span: outline.span(),
            upwards: to > from,
            at: from,
            left: from.abs_diff(to).saturating_add(u128::from(!has_spike)),
            level: ((16.0 * outline.variance).sqrt() as u64).max(1).ilog2(),
            ln_first: family.ln_mass(from, 0.0),
            spike: has_spike.then(|| family.ln_mass(to, 0.0)),
        }
    }

    #[inline]
    fn sum(mut self, ln_unit: f64, mut visit: impl FnMut(Position, f64, f64)) -> f64 {
        let (mut total, mut ln_next) = (0.0, self.ln_first);
        loop {
            let (taken, is_done) = match self.widest_panel(ln_next) {
                Some((level, fall)) => {
                    let part = self.panel(level, ln_unit, &mut visit);
                    total += part;
                    self.level = level + 1;
                    (1 << level, part <= NEGLIGIBLE * total * fall)
                }
                None => {
                    let is_done = self.run((ln_next - ln_unit).exp(), &mut total, &mut visit);
                    self.level = LEAST_LEVEL;
                    (RUN, is_done)
                }
            };
            if is_done || taken >= self.left {
                return total;
            }
            (self.at, self.left) = (self.ahead(taken), self.left - taken);
            ln_next = self.family.ln_mass(self.at, 0.0);
        }
    }

    fn ahead(&self, steps: u128) -> u128 {
        if self.upwards {
            self.at + steps
        } else {
            self.at - steps
        }
    }

    /// The level of the widest panel over which the mass is smooth, and the fall of its log there.
    ///
    /// The continued mass has poles beyond the ends of the support, so a panel keeps its own width
    /// away from them.
    #[inline]
    fn widest_panel(&self, ln_near: f64) -> Option<(u32, f64)> {
        let behind = if self.upwards {
            self.at
        } else {
            self.span - self.at
        };
        let room = behind.min(self.left / 2).checked_ilog2()?;
        let rounding = 1e-14 * ln_near.abs();
        (LEAST_LEVEL..=self.level.min(room))
            .rev()
            .find_map(|level| {
                let ln_mass = |level: u32| self.family.ln_mass(self.ahead(1 << level), 0.0);
                let fall = ln_near - ln_mass(level);
                let is_smooth = fall.abs() + rounding <= MAX_CHANGE
                    && (2.0 * (ln_near - ln_mass(level - 1)) - fall).abs() <= MAX_BEND;
                is_smooth.then_some((level, fall))
            })
    }

    fn panel(&self, level: u32, ln_unit: f64, visit: &mut impl FnMut(Position, f64, f64)) -> f64 {
        let term = |&(offset, weight): &(f64, f64)| {
            let whole = offset.floor();
            let steps = self.ahead(whole as u128);
            let fraction = if self.upwards {
                offset - whole
            } else {
                whole - offset
            };
            let mass = (self.family.ln_mass(steps, fraction) - ln_unit).exp();
            visit((steps, fraction), weight, mass);
            weight * mass
        };
        gram_rule(level).iter().map(term).sum()
    }

    /// Adds up to [`RUN`] masses one by one, and tells whether the rest is negligible.
    #[inline]
    fn run(
        &self,
        mut mass: f64,
        total: &mut f64,
        visit: &mut impl FnMut(Position, f64, f64),
    ) -> bool {
        let (below, above) = (self.at as f64, (self.span - self.at) as f64);
        let mut steps = 0.0;
        for taken in 0..self.left.min(RUN) as u32 {
            visit((self.ahead(taken.into()), 0.0), 1.0, mass);
            *total += mass;
            let ratio = if self.upwards {
                let (numerator, denominator) = self.family.ratio(below + steps, above - steps);
                numerator / denominator
            } else {
                let back = steps + 1.0;
                let (numerator, denominator) = self.family.ratio(below - back, above + back);
                denominator / numerator
            };
            (mass, steps) = (mass * ratio, steps + 1.0);
            if mass <= NEGLIGIBLE * *total * (1.0 - ratio) {
                return true;
            }
        }
        false
    }
}
