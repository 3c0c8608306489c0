//! A probability and its error, in logs.

use super::accuracy::ROUNDING;
use crate::special::{Tail, ln_add_exp};

/// The logs of a probability and of the two parts of its error.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub ln_value: f64,
    /// The part that comes of chance, and adds in squares.
    pub ln_noise: f64,
    /// A bound on the mass that the points may have missed, which adds plainly.
    pub ln_unseen: f64,
}

impl Estimate {
    pub(super) const ZERO: Self = Self::at_most(f64::NEG_INFINITY);

    /// Zero, for a probability that is too small to matter.
    pub(super) const fn at_most(ln_bound: f64) -> Self {
        Self {
            ln_value: f64::NEG_INFINITY,
            ln_noise: f64::NEG_INFINITY,
            ln_unseen: ln_bound,
        }
    }

    /// A value whose only error is rounding.
    pub(super) fn exact(ln_value: f64) -> Self {
        let ln_value = if ln_value > 0.0 { 0.0 } else { ln_value };
        Self {
            ln_value,
            ln_noise: (ln_value + ROUNDING.ln()).min(1e-14f64.ln()),
            ..Self::ZERO
        }
    }

    pub(super) fn ln_error(&self) -> f64 {
        ln_add_exp(self.ln_noise, self.ln_unseen)
    }

    /// The log of the value less its error.
    pub(super) fn ln_least(&self) -> f64 {
        self.minus(Self {
            ln_value: self.ln_error(),
            ..Self::ZERO
        })
        .ln_value
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            ln_value: ln_add_exp(self.ln_value, other.ln_value).min(0.0),
            ln_noise: 0.5 * ln_add_exp(2.0 * self.ln_noise, 2.0 * other.ln_noise),
            ln_unseen: ln_add_exp(self.ln_unseen, other.ln_unseen),
        }
    }

    /// The probability without a `part` of its event.
    pub(super) fn minus(self, part: Self) -> Self {
        let ln_kept = Tail::from_ln_lower((part.ln_value - self.ln_value).min(0.0)).ln_upper();
        Self {
            ln_value: self.ln_value + ln_kept,
            ..self.plus(part)
        }
    }

    pub(super) fn complement(self) -> Self {
        Self {
            ln_value: Tail::from_ln_lower(self.ln_value).ln_upper(),
            ..self
        }
    }

    /// The share s of an allowance that the error uses: noise/√s + unseen/s is the allowance. A sum
    /// whose terms' shares add up to 1 then errs by 1.25 allowances at most.
    pub(super) fn share_of(&self, ln_allowance: f64) -> f64 {
        let [noise, unseen] = [self.ln_noise, self.ln_unseen].map(|x| (x - ln_allowance).exp());
        (0.5 * (noise + (noise * noise + 4.0 * unseen).sqrt())).powi(2)
    }
}
