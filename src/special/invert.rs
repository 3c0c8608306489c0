//! The one solver for the quantiles of continuous families.

use super::{Tail, clamp_positive};

/// A positive variable X near one point x, seen on the scale of ln x.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Local {
    pub(crate) tail: Tail,
    /// The log-density of ln X.
    pub(crate) ln_density: f64,
    /// The derivative of that in ln x.
    pub(crate) slope: f64,
}

impl Local {
    /// Where only the tails are known, as at the ends of the support.
    pub(super) const fn from_tail(tail: Tail) -> Self {
        Self {
            tail,
            ln_density: f64::NEG_INFINITY,
            slope: 0.0,
        }
    }

    /// The same for 1/X, at 1/x.
    #[inline]
    pub(crate) fn flip(self) -> Self {
        Self {
            tail: self.tail.flip(),
            ln_density: self.ln_density,
            slope: -self.slope,
        }
    }

    /// The same for √X, at √x.
    #[inline]
    pub(crate) fn sqrt(self) -> Self {
        Self {
            tail: self.tail,
            ln_density: self.ln_density + std::f64::consts::LN_2,
            slope: 2.0 * self.slope,
        }
    }
}

/// After this many steps, only bisection is used, which ends within 63 more.
const HALLEY_STEPS: u32 = 24;

/// Halley's method cubes the error, so a step from this close is the last.
const LAST_STEP: f64 = 1e-5;

/// The x ≥ 0 at which a positive variable has the tails `goal`, searched for from `start`.
///
/// It runs Halley's method on the log of the smaller tail against ln x. For gamma variables and
/// their ratios that curve is concave, and nearly straight where the tail is a power. A step that
/// leaves the bracket gives way to bisection on the float's bits.
#[inline]
pub(crate) fn invert(goal: Tail, start: f64, local: impl Fn(f64) -> Local) -> f64 {
    let upper = goal.lower() > 0.5;
    let ln_goal = goal.flip_if(upper).ln_lower();
    if ln_goal == f64::NEG_INFINITY {
        return if upper { f64::INFINITY } else { 0.0 };
    }
    let direction = if upper { -1.0 } else { 1.0 };
    let (mut low, mut high) = (0.0_f64, f64::INFINITY);
    let mut proposal = start;
    let mut steps = 0;
    while high.to_bits() - low.to_bits() > 1 {
        proposal = clamp_positive(proposal);
        let x = if steps < HALLEY_STEPS && (low..=high).contains(&proposal) {
            proposal.clamp(low.next_up(), high.next_down())
        } else {
            f64::from_bits(low.to_bits().midpoint(high.to_bits()))
        };
        let here = local(x);
        let ln_tail = here.tail.flip_if(upper).ln_lower();
        let gap = ln_tail - ln_goal;
        if direction * gap < 0.0 {
            low = x;
        } else {
            high = x;
        }
        let derivative = direction * (here.ln_density - ln_tail).exp();
        let newton = -gap / derivative;
        let bend = 0.5 * newton * (here.slope - derivative);
        let step = if bend.abs() < 0.75 {
            newton / (1.0 + bend)
        } else {
            newton
        };
        if gap.abs() < LAST_STEP && step.abs() < LAST_STEP {
            return x + x * step * (1.0 + step * (0.5 + step / 6.0));
        }
        proposal = x * step.exp();
        steps += 1;
    }
    high
}
