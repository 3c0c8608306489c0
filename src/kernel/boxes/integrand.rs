//! The integrand of a box probability.
//!
//! The variables are drawn in turn, each from a Gaussian cut to what the earlier ones leave of the
//! box, and a point's weight is the product of the masses that the cuts keep (Genz 1992). The lanes
//! run across points.

use std::ops::Range;

use super::cut::Cut;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH};
use crate::kernel::simd::level::Level;
use crate::special::Interval;

/// Each variable waits for the one before, so many points must be in flight to fill the pipeline.
pub type Many<S> = Lanes<S, REGISTERS>;

/// An unoptimised build has no pipeline to fill, and keeps every term on the stack.
pub(super) const REGISTERS: usize = if cfg!(optimised) { 4 } else { 1 };

/// The most lanes of a [`Many`].
pub const MANY: usize = 2 * MAX_WIDTH;

/// Stands for the log of a weight of 0.
pub const LN_ZERO: f64 = -1e300;

/// Stands for an infinite end.
pub(super) const ENDLESS: f64 = 1e100;

/// How many values of a t's scale have tilts of their own. Between them, tilts are interpolated.
pub const TILT_NODES: usize = 9;

/// The normal score of the scale at a node.
#[cfg_attr(optimised, inline(always))]
pub fn tilt_node(node: usize) -> f64 {
    node as f64 - (TILT_NODES / 2) as f64
}

/// Turns a standard normal into a factor for the whole box, and the log of a weight.
pub type Stretch<'a> = &'a (dyn Fn(f64) -> (f64, f64) + Sync);

/// A box as constraints on standard normal variables y. Constraint i belongs to a variable v, and
/// says that yᵥ + Σ Aᵢⱼyⱼ, over j < v, lies in the i-th interval. Only in a singular box has a
/// variable more than one.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    pub intervals: &'a [Interval],
    /// The rows of A, which start `stride` apart.
    pub coupling: &'a [f64],
    pub stride: usize,
    /// Where each variable's constraints start, and last their number.
    pub starts: &'a [u64],
}

impl<'a> Constraints<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub fn variables(&self) -> usize {
        self.starts.len() - 1
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn of(&self, variable: usize) -> Range<usize> {
        self.starts[variable] as usize..self.starts[variable + 1] as usize
    }

    /// Row i of A, for a constraint of `variable`.
    #[cfg_attr(optimised, inline(always))]
    pub fn row(&self, i: usize, variable: usize) -> &'a [f64] {
        &self.coupling[i * self.stride..][..variable]
    }

    /// The ends between which constraint i keeps the variable that follows `y`.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn ends<S: Level>(
        &self,
        i: usize,
        y: &[[S::f64s; REGISTERS]],
        scale: Many<S>,
    ) -> [Many<S>; 2] {
        let (simd, mut base) = (scale.simd, Many::splat(scale.simd, 0.0));
        for (&entry, &y) in self.row(i, y.len()).iter().zip(y) {
            base = Many::new(simd, y).mul_add(-entry, base);
        }
        let mut ends = [Many::splat(simd, -ENDLESS), Many::splat(simd, ENDLESS)];
        for side in 0..2 {
            if self.intervals[i][side].is_finite() {
                ends[side] = scale.mul_add(self.intervals[i][side], base);
            }
        }
        ends
    }
}

/// The weights whose mean over the unit cube is the probability of some constraints.
#[derive(Clone, Copy)]
pub struct BoxIntegrand<'a> {
    pub constraints: Constraints<'a>,
    /// The mean with which each variable is proposed; with a stretch, those of each node in turn.
    pub tilts: &'a [f64],
    pub stretch: Option<Stretch<'a>>,
}

impl BoxIntegrand<'_> {
    /// The logs of the weights of some points, whose coordinates `uniform` gives. It tallies in
    /// `exits` the share of the proposal that each end of each constraint cuts off.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn ln_weights<S: Level>(
        self,
        simd: S,
        y: &mut [[S::f64s; REGISTERS]],
        exits: &mut [[S::f64s; 3]],
        uniform: impl Fn(usize) -> Many<S>,
    ) -> Many<S> {
        let (constraints, variables) = (self.constraints, self.constraints.variables());
        let (zero, mut product) = (Many::splat(simd, 0.0), Many::splat(simd, 1.0));
        let [scale, score, mut ln_weight] = match self.stretch {
            Some(stretch) => draw_stretch(stretch, uniform(0)),
            None => [product, zero, zero],
        };
        for v in 0..variables {
            let cut = Cut::new(&constraints, &y[..v], scale, self.tilt(v, score));
            cut.tally(&constraints, &y[..v], scale, exits);
            // The last variable has no tilt, and nothing depends on its value.
            let u = uniform(v + usize::from(self.stretch.is_some()));
            let mut drawn = cut.draw(u, v + 1 < variables);
            if cut.is_plain(product) {
                product = product * cut.mass;
            } else {
                drawn = cut.draw_with_care(drawn, cut.width(&constraints, v, scale), u);
                drawn[1] = drawn[1] + product.ln();
                product = Many::splat(simd, 1.0);
            }
            (y[v], ln_weight) = (drawn[0].raw, ln_weight + drawn[1]);
        }
        (ln_weight + product.ln()).max(LN_ZERO)
    }

    /// The tilt of a variable, where the stretch has the normal `score`.
    #[cfg_attr(optimised, inline(always))]
    fn tilt<S: Level>(self, variable: usize, score: Many<S>) -> Many<S> {
        if self.stretch.is_none() {
            return Many::splat(score.simd, self.tilts[variable]);
        }
        let score = score.max(tilt_node(0)).min(tilt_node(TILT_NODES - 1));
        let mut tilt = Many::splat(score.simd, 0.0);
        for node in 0..TILT_NODES {
            let share = (score - tilt_node(node)).abs().complement().max(0.0);
            tilt = share.mul_add(
                self.tilts[node * self.constraints.variables() + variable],
                tilt,
            );
        }
        tilt
    }
}

/// The scale at the quantile `u`, its normal score, and the log of its weight.
#[cfg_attr(optimised, inline(always))]
fn draw_stretch<S: Level>(stretch: Stretch<'_>, u: Many<S>) -> [Many<S>; 3] {
    let (score, mut values) = (u.normal_score(u.complement()), [[0.0; MANY]; 2]);
    score.store(&mut values[0]);
    for lane in 0..Many::<S>::WIDTH {
        (values[0][lane], values[1][lane]) = stretch(values[0][lane]);
    }
    [
        Many::load(u.simd, &values[0]),
        score,
        Many::load(u.simd, &values[1]),
    ]
}
