//! Sums of many terms, and the shares that weights have of their sum.

use super::{Double, deviance_with_excess, ln_1p, ln_1p_quotient, ln_quotient};
use crate::check;
use crate::error::{Error, Result};

/// A running sum that keeps what each addition rounds off (Knuth's two-sum), so that its error does
/// not grow with the number of terms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    pub(crate) fn of(terms: impl IntoIterator<Item = f64>) -> f64 {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum.value()
    }

    #[inline]
    pub(crate) fn add(&mut self, term: f64) {
        let sum = Double::sum(self.rounded, term);
        (self.rounded, self.lost) = (sum.high, self.lost + sum.low);
    }

    #[inline]
    pub(crate) fn plus(mut self, term: f64) -> Self {
        self.add(term);
        self
    }

    #[inline]
    pub(crate) fn value(&self) -> f64 {
        if self.lost.is_finite() {
            self.rounded + self.lost
        } else {
            self.rounded
        }
    }
}

impl From<f64> for Sum {
    #[inline]
    fn from(term: f64) -> Self {
        Self::default().plus(term)
    }
}

/// Drops a correction that has overflowed.
#[inline]
pub(crate) fn finite_or_zero(x: f64) -> f64 {
    if x.is_finite() { x } else { 0.0 }
}

/// The index of the greatest of `values`, the first among equals.
pub(crate) fn index_of_greatest(values: impl IntoIterator<Item = f64>) -> usize {
    let indexed = values.into_iter().enumerate();
    let greatest = indexed.reduce(|best, next| if next.1 > best.1 { next } else { best });
    greatest.map_or(0, |(index, _)| index)
}

/// Each of `weights` with the sum of all the others. The greatest weight is never subtracted,
/// because that would cancel.
pub(crate) fn with_rest(
    weights: impl Iterator<Item = f64> + Clone,
) -> impl Iterator<Item = (f64, f64)> + Clone {
    let greatest = index_of_greatest(weights.clone());
    let (mut top, mut lesser) = (0.0, Sum::default());
    for (i, weight) in weights.clone().enumerate() {
        if i == greatest {
            top = weight;
        } else {
            lesser.add(weight);
        }
    }
    let pair = move |(i, weight): (usize, f64)| {
        let rest = if i == greatest {
            lesser
        } else {
            lesser.plus(-weight).plus(top)
        };
        (weight, rest.value())
    };
    weights.enumerate().map(pair)
}

/// A probability with its log, which stays right where the probability underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Share {
    pub(crate) value: f64,
    pub(crate) ln: f64,
}

impl Share {
    /// The shares `p` and 1 − `p`.
    #[inline]
    pub(crate) fn complementary(p: f64) -> [Self; 2] {
        [(p, p.ln()), (1.0 - p, ln_1p(-p))].map(|(value, ln)| Self { value, ln })
    }

    /// The shares of two weights, whose sum is positive.
    #[inline]
    pub(crate) fn split(first: f64, second: f64) -> [Self; 2] {
        [Self::beside(first, second), Self::beside(second, first)]
    }

    /// The share of `weight` beside the `rest`.
    #[inline]
    pub(crate) fn beside(weight: f64, rest: f64) -> Self {
        let (total, ln) = (weight + rest, -ln_1p_quotient(rest, weight));
        let value = if total.is_finite() {
            weight / total
        } else {
            ln.exp()
        };
        Self { value, ln }
    }

    /// The shares of any number of weights, which are checked.
    pub(crate) fn of_weights(weights: &[f64]) -> Result<Vec<Self>> {
        check::not_empty("weights", weights.len())?;
        check::each("weights", weights, check::non_negative)?;
        let scale = scale_against_overflow(weights);
        let scaled = weights.iter().map(|weight| weight * scale);
        let total = Sum::of(scaled.clone());
        if total == 0.0 {
            let name = "the sum of weights";
            return Err(Error::out_of_range(name, total, "be positive"));
        }
        let share = |(&weight, (scaled, rest)): (&f64, (f64, f64))| Self {
            value: scaled / total,
            ln: if scaled > rest {
                -ln_1p(rest / scaled)
            } else {
                ln_quotient(weight, total) + scale.ln()
            },
        };
        Ok(weights.iter().zip(with_rest(scaled)).map(share).collect())
    }

    /// The deviance of `count` from this share of `total`, which exceeds it by `excess`.
    #[inline(always)]
    pub(crate) fn deviance(self, count: f64, total: f64, excess: f64) -> f64 {
        let expected = self.value * total;
        if self.value.min(expected) >= f64::MIN_POSITIVE || count == 0.0 {
            deviance_with_excess(count, expected, excess)
        } else {
            (count * (ln_quotient(count, total) - self.ln - 1.0) + expected).max(0.0)
        }
    }

    /// −Σ p ln p.
    pub(crate) fn entropy(shares: &[Self]) -> f64 {
        let possible = shares.iter().filter(|share| share.value > 0.0);
        Sum::of(possible.map(|share| -share.value * share.ln))
    }

    /// Σ p ln(p/q), as a sum of deviances, none of which is negative.
    pub(crate) fn kl_divergence(shares: &[Self], others: &[Self]) -> f64 {
        let term = |(p, q): (&Self, &Self)| {
            if q.ln == f64::NEG_INFINITY && p.ln > q.ln {
                f64::INFINITY
            } else {
                q.deviance(p.value, 1.0, q.value - p.value)
            }
        };
        Sum::of(shares.iter().zip(others).map(term))
    }
}

/// A power of two by which finite `weights` are multiplied so that their sum is finite.
pub(crate) fn scale_against_overflow(weights: &[f64]) -> f64 {
    if weights.iter().sum::<f64>() < 0.5 * f64::MAX {
        1.0
    } else {
        f64::EPSILON * f64::EPSILON
    }
}
