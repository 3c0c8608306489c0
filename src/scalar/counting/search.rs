//! The one quantile search over integers.

use crate::check;
use crate::error::Result;
use crate::special::normal_quantile;
use crate::traits::Tails;

/// What a quantile must meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    CdfAtLeast(f64),
    SfAtMost(f64),
}

impl Goal {
    pub(crate) fn quantile(p: f64) -> Result<Self> {
        check::probability("p", p).map(Self::CdfAtLeast)
    }

    pub(crate) fn inverse_sf(q: f64) -> Result<Self> {
        check::probability("q", q).map(Self::SfAtMost)
    }

    pub(super) fn probability(self) -> f64 {
        let (Self::CdfAtLeast(p) | Self::SfAtMost(p)) = self;
        p
    }

    /// The goal's lower tail, roughly.
    pub(crate) fn lower(self) -> f64 {
        match self {
            Self::CdfAtLeast(p) => p,
            Self::SfAtMost(q) => 1.0 - q,
        }
    }

    pub(super) fn normal_score(self) -> f64 {
        match self {
            Self::CdfAtLeast(p) => normal_quantile(p),
            Self::SfAtMost(q) => -normal_quantile(q),
        }
    }

    /// Whether the goal is the end of the support, though the tail may underflow long before.
    fn is_last(self) -> bool {
        self == Self::CdfAtLeast(1.0) || self == Self::SfAtMost(0.0)
    }

    pub(super) fn is_met<F: Tails>(self, family: &F, x: F::Point) -> bool {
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
        self.search_by(1, family, span, guess, point)
    }

    /// [`search`](Self::search) without a guess.
    #[inline]
    pub(crate) fn bisect<F: Tails>(
        self,
        family: &F,
        span: u64,
        point: impl Fn(u64) -> F::Point,
    ) -> u64 {
        self.search_by(span, family, span, span / 2, point)
    }

    #[inline]
    fn search_by<F: Tails>(
        self,
        mut stride: u64,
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
        let (mut low, mut high, mut next) = (0, span, guess);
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

/// Writes `quantile` and `inverse_sf`, which forward to the family's `invert(&self, Goal)`.
macro_rules! quantile_methods {
    ($point:ty) => {
        /// The least x in the support with `cdf(x)` ≥ `p`. Refuses a `p` outside [0, 1].
        ///
        /// At `p` = 1 it is the end of the support, or `u64::MAX` where that has no end.
        pub fn quantile(&self, p: f64) -> $crate::error::Result<$point> {
            self.invert($crate::scalar::counting::Goal::quantile(p)?)
        }

        /// The least x in the support with `sf(x)` ≤ `q`. Refuses a `q` outside [0, 1].
        ///
        /// At `q` = 0 it is the end of the support, or `u64::MAX` where that has no end.
        pub fn inverse_sf(&self, q: f64) -> $crate::error::Result<$point> {
            self.invert($crate::scalar::counting::Goal::inverse_sf(q)?)
        }
    };
}
pub(crate) use quantile_methods;
