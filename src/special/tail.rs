//! Both tails of a distribution at one point, and their logs, from whichever tail was computed.

use std::f64::consts::LN_2;

use super::{ln_1p, scaled_exp};

/// P(X ≤ x) and P(X > x), held as the one that is not near 1.
///
/// That one is factor · exp(exponent), so its log survives where it underflows, and a caller who
/// wants only the log pays for no exponential.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tail {
    holds_upper: bool,
    factor: f64,
    exponent: f64,
}

impl Tail {
    /// The tails at a point below the support.
    pub(crate) const BELOW: Self = Self::from_lower(0.0);

    /// The tails at a point above the support.
    pub(crate) const ABOVE: Self = Self::BELOW.flip();

    /// The tails at NaN.
    pub(crate) const NAN: Self = Self::from_lower(f64::NAN);

    /// From a lower tail of `factor` · exp(`exponent`). The upper one is 1 less that, so it has
    /// only the digits that the subtraction leaves.
    #[inline]
    pub(crate) const fn from_lower_parts(factor: f64, exponent: f64) -> Self {
        Self {
            holds_upper: false,
            factor,
            exponent,
        }
    }

    /// From a lower tail that is exact, or is not near 1.
    #[inline]
    pub(crate) const fn from_lower(lower: f64) -> Self {
        Self::from_lower_parts(lower, 0.0)
    }

    /// From an upper tail that is exact, or is not near 1.
    #[inline]
    pub(crate) const fn from_upper(upper: f64) -> Self {
        Self::from_lower(upper).flip()
    }

    /// From the log of the lower tail. A log near 0 gives its digits to the upper tail.
    #[inline]
    pub(crate) fn from_ln_lower(ln_lower: f64) -> Self {
        if ln_lower > -LN_2 {
            Self::from_upper(ln_lower.min(0.0).exp_m1().abs())
        } else {
            Self::from_lower_parts(1.0, ln_lower)
        }
    }

    /// From both tails, of which it keeps the smaller.
    #[inline]
    pub(crate) fn from_both(lower: f64, upper: f64) -> Self {
        if upper < lower {
            Self::from_upper(upper)
        } else {
            Self::from_lower(lower)
        }
    }

    /// The tails of a decreasing function of X: lower and upper change places.
    #[inline]
    pub(crate) const fn flip(self) -> Self {
        self.flip_if(true)
    }

    #[inline]
    pub(crate) const fn flip_if(self, flip: bool) -> Self {
        Self {
            holds_upper: self.holds_upper != flip,
            ..self
        }
    }

    /// The tails of a symmetric X at x ≥ 0, given those of |X|.
    #[inline]
    pub(crate) fn unfold(self) -> Self {
        if self.holds_upper {
            Self::from_lower_parts(0.5 * self.factor, self.exponent).flip()
        } else {
            Self::from_upper(0.5 * self.upper())
        }
    }

    #[inline]
    pub(crate) fn lower(self) -> f64 {
        let held = self.held();
        if self.holds_upper { 1.0 - held } else { held }
    }

    #[inline]
    pub(crate) fn upper(self) -> f64 {
        self.flip().lower()
    }

    #[inline]
    pub(crate) fn ln_lower(self) -> f64 {
        if self.holds_upper {
            ln_1p(-self.held())
        } else {
            let ln_held = self.factor.ln() + self.exponent;
            if ln_held > 0.0 { 0.0 } else { ln_held }
        }
    }

    #[inline]
    pub(crate) fn ln_upper(self) -> f64 {
        self.flip().ln_lower()
    }

    /// The smaller tail, and a number that is negative if that is the lower one.
    #[inline]
    pub(crate) fn smaller_with_side(self) -> (f64, f64) {
        let (lower, upper) = (self.lower(), self.upper());
        (if lower < upper { lower } else { upper }, lower - upper)
    }

    #[inline]
    fn held(self) -> f64 {
        let held = scaled_exp(self.factor, self.exponent);
        if held > 1.0 { 1.0 } else { held }
    }
}
