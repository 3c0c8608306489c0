//! The one quantile search over integers.

use super::{BothTails, Counting};
use crate::check;
use crate::error::Result;
use crate::special::Tail;
use crate::traits::Tails;

/// What a quantile must meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    CdfAtLeast(f64),
    SfAtMost(f64),
}

impl Goal {
    #[inline]
    pub(crate) fn quantile(p: f64) -> Result<Self> {
        check::probability("p", p).map(Self::CdfAtLeast)
    }

    #[inline]
    pub(crate) fn inverse_sf(q: f64) -> Result<Self> {
        check::probability("q", q).map(Self::SfAtMost)
    }

    pub(crate) fn probability(self) -> f64 {
        let (Self::CdfAtLeast(p) | Self::SfAtMost(p)) = self;
        p
    }

    #[inline]
    pub(crate) fn tail(self) -> Tail {
        match self {
            Self::CdfAtLeast(p) => Tail::from_both(p, 1.0 - p),
            Self::SfAtMost(q) => Tail::from_both(1.0 - q, q),
        }
    }

    /// Whether the goal is the end of the support, though the tail may underflow long before.
    #[inline]
    fn is_last(self) -> bool {
        self == Self::CdfAtLeast(1.0) || self == Self::SfAtMost(0.0)
    }

    /// Whether the answer lies past a point with these tails, which is not the last of the support.
    #[inline]
    pub(crate) fn is_beyond(self, BothTails(cdf, sf): BothTails) -> bool {
        match self {
            Self::CdfAtLeast(p) => (cdf < p) | (p == 1.0),
            Self::SfAtMost(q) => (sf > q) | (q == 0.0),
        }
    }

    pub(crate) fn is_met<F: Tails>(self, family: &F, x: F::Point) -> bool {
        self.is_last()
            || match self {
                Self::CdfAtLeast(p) => family.cdf(x) >= p,
                Self::SfAtMost(q) => family.sf(x) <= q,
            }
    }

    /// The least number of steps, up to `span`, whose `point` meets the goal.
    ///
    /// Strides double from `guess` until they bracket the answer, and then the bracket is halved,
    /// which takes at most 128 tails.
    pub(crate) fn search<F: Tails>(
        self,
        family: &F,
        span: u64,
        guess: u64,
        point: impl Fn(u64) -> F::Point,
    ) -> u64 {
        if self.is_last() {
            return span;
        }
        if self == Self::CdfAtLeast(0.0) || self == Self::SfAtMost(1.0) {
            return 0;
        }
        let (mut low, mut high, mut next, mut stride) = (0, span, guess, 1_u64);
        while low < high {
            let probe = next.clamp(low, high - 1);
            if self.is_met(family, point(probe)) {
                high = probe;
                next = probe.saturating_sub(stride).max(low.midpoint(high));
            } else {
                low = probe + 1;
                next = probe.saturating_add(stride).min(low.midpoint(high));
            }
            stride = stride.saturating_mul(2);
        }
        low
    }
}

/// Improves a `guess` for a count from 0 to `span`, by Newton's method on the log-odds of the tails
/// against the log-odds of the position. For a gamma or a beta that graph is nearly straight.
pub(crate) fn refine(family: &impl Counting, goal: Goal, span: u64, guess: u64) -> u64 {
    const MAX_STEPS: usize = 12;
    let ln_odds = |tail: Tail| tail.ln_lower() - tail.ln_upper();
    let mut k = guess.min(span - 1);
    for _ in 0..MAX_STEPS {
        let (tail, below, above) = (family.tail(k), k as f64 + 1.0, (span - k) as f64);
        let run = (tail.ln_lower() + tail.ln_upper() - family.ln_density(&k)).exp();
        let rise = ln_odds(goal.tail()) - ln_odds(tail);
        let growth = (rise * run * (1.0 / below + 1.0 / above))
            .min(100.0)
            .exp_m1();
        let step = below * above * growth / (above + below * (1.0 + growth));
        let distance = step.abs() as u64;
        let next = if step < 0.0 {
            k.saturating_sub(distance)
        } else {
            k.saturating_add(distance)
        };
        let previous = std::mem::replace(&mut k, next.min(span - 1));
        if k.abs_diff(previous) <= 1 || rise.abs() < 1e-12 {
            break;
        }
    }
    k
}

/// Writes `quantile` and `inverse_sf`, which forward to the family's `invert(&self, Goal)`.
macro_rules! quantile_methods {
    ($point:ty) => {
        /// The least x in the support with `cdf(x)` ≥ `p`. Refuses a `p` outside [0, 1].
        ///
        /// At `p` = 1 it is the end of the support, or `u64::MAX` where that has no end.
        #[inline]
        pub fn quantile(&self, p: f64) -> $crate::error::Result<$point> {
            self.invert($crate::family::scalar::counting::Goal::quantile(p)?)
        }

        /// The least x in the support with `sf(x)` ≤ `q`. Refuses a `q` outside [0, 1].
        ///
        /// At `q` = 0 it is the end of the support, or `u64::MAX` where that has no end.
        #[inline]
        pub fn inverse_sf(&self, q: f64) -> $crate::error::Result<$point> {
            self.invert($crate::family::scalar::counting::Goal::inverse_sf(q)?)
        }
    };
}
pub(crate) use quantile_methods;
