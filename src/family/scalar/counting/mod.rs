//! What the families on the integers share: long sums of masses, and the search for a quantile.

mod search;
mod sums;

pub(crate) use search::{Goal, quantile_methods};

use crate::error::{Error, ErrorKind, Number, Result};
use crate::special::{LN_2PI, Tail, ln_1p, ln_add_exp, normal_score, xlogy};
use crate::traits::Tails;

/// From this variance and shape on, the second term of Edgeworth's series is below 1e-13.
const NEARLY_GAUSSIAN: f64 = 1e6;

/// Past this ratio of variance to shape, the Cornish–Fisher guess is off by many counts.
const WIDE: f64 = 1e3;

/// The support and the first cumulants of a count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub(crate) first: u64,
    /// `None` if the support has no end.
    pub(crate) last: Option<u64>,
    pub(crate) mean: f64,
    pub(crate) variance: f64,
    /// The third cumulant over the variance.
    pub(crate) lean: f64,
    /// The least shape of the gamma or beta that the count is mixed over, and ∞ if there is none.
    /// Below 1, the mass may spike at an end of the support.
    pub(crate) least_shape: f64,
}

impl Outline {
    /// The number of steps from the first count to the last.
    fn span(&self) -> u128 {
        self.last
            .map_or(u128::MAX, |last| (last - self.first).into())
    }

    pub(crate) fn is_nearly_gaussian(&self) -> bool {
        self.variance.min(self.least_shape) > NEARLY_GAUSSIAN
    }
}

/// Whole steps from the first count of the support, and a fraction of a step.
type Position = (u128, f64);

/// A family of counts.
pub(crate) trait Counting: Tails<Point = u64> + Sized {
    fn outline(&self) -> Outline;

    /// The log-mass, continued between the integers, at this [`Position`].
    fn ln_mass(&self, steps: u128, fraction: f64) -> f64;

    /// P(k + 1)/P(k) as a numerator and a denominator, where k has `below` counts of the support
    /// below it and `above` above.
    fn ratio(&self, below: f64, above: f64) -> (f64, f64);

    /// The count that meets `goal`, searched from the Cornish–Fisher approximation.
    fn invert(&self, goal: Goal) -> Result<u64> {
        let outline = self.outline();
        let (first, z) = (outline.first, normal_score(goal.tail()));
        let shift = outline.variance.sqrt() * z + outline.lean * (z * z - 1.0) / 6.0;
        let mut guess = ((outline.mean + shift + 0.5) as u64).saturating_sub(first);
        let span = outline.last.unwrap_or(u64::MAX) - first;
        if outline.variance > WIDE * outline.least_shape {
            guess = search::refine(self, goal, span, guess);
        }
        let k = first + goal.search(self, span, guess, |steps| first + steps);
        if k == u64::MAX && outline.last.is_none() && !goal.is_met(self, k) {
            let p = Number(goal.probability());
            let message =
                format_args!("the count with a tail of {p} exceeds {k}, the greatest u64");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(k)
    }

    /// The tails at `k`. Where there is no closed form, the masses in the smaller one are summed.
    fn tail(&self, k: u64) -> Tail {
        let outline = self.outline();
        let Some(steps) = k.checked_sub(outline.first).map(u128::from) else {
            return Tail::BELOW;
        };
        if steps >= outline.span() {
            return Tail::ABOVE;
        }
        let ln_tail = |upper: bool| {
            let (from, to) = if upper {
                (steps + 1, outline.span())
            } else {
                (steps, 0)
            };
            sums::ln_sum(self, &outline, from, to)
        };
        let mut upper = k as f64 + 0.5 >= outline.mean;
        let mut ln_held = ln_tail(upper);
        // In a skewed family the tail that leaves out the mean can still be the greater.
        if ln_held > -0.5 {
            upper = !upper;
            ln_held = ln_tail(upper);
        }
        Tail::from_lower_parts(1.0, ln_held).flip_if(upper)
    }

    /// The entropy, by Edgeworth's series or else summed.
    fn summed_entropy(&self, mode: u64) -> f64 {
        let outline = self.outline();
        if outline.is_nearly_gaussian() {
            let squared_skewness = outline.lean * outline.lean / outline.variance;
            return 0.5 * (outline.variance.ln() + LN_2PI + 1.0) - squared_skewness / 12.0;
        }
        let (rest, sum) = self.sum_beside(mode, |_, mass| xlogy(mass, mass));
        ln_1p(rest) - sum / (1.0 + rest)
    }

    /// The expectation of a smooth function of the count.
    fn expectation(&self, mode: u64, function: impl Fn(f64) -> f64) -> f64 {
        let first = self.outline().first as f64;
        let term =
            |(steps, fraction): Position, mass| mass * function(first + steps as f64 + fraction);
        let (rest, sum) = self.sum_beside(mode, term);
        (function(mode as f64) + sum) / (1.0 + rest)
    }

    /// The Kullback–Leibler divergence from `other`, as the expectation of a difference of logs.
    fn summed_divergence(&self, mode: u64, other: &Self) -> f64 {
        let (own, theirs) = (self.outline(), other.outline());
        let Some(shift) = own.first.checked_sub(theirs.first).map(u128::from) else {
            return f64::INFINITY;
        };
        if own.span().saturating_add(shift) > theirs.span() {
            return f64::INFINITY;
        }
        let expectation = |of_ln_ratio: fn(f64) -> f64| {
            let (rest, sum) = self.sum_beside(mode, |(steps, fraction), mass| {
                mass * of_ln_ratio(
                    self.ln_mass(steps, fraction) - other.ln_mass(steps + shift, fraction),
                )
            });
            (of_ln_ratio(self.ln_density(&mode) - other.ln_density(&mode)) + sum) / (1.0 + rest)
        };
        let divergence = expectation(|ln_ratio| ln_ratio);
        if divergence < 0.01 && own.is_nearly_gaussian() && theirs.is_nearly_gaussian() {
            // Adding E(q/p − 1), which is 0, cancels the rounding of two nearly equal log-masses.
            return expectation(|ln_ratio| ln_ratio + (-ln_ratio).exp_m1());
        }
        divergence.max(0.0)
    }

    /// Over all counts but the mode, the sum of the masses and that of `term(position, mass)`.
    /// Masses are in units of the mode's.
    fn sum_beside(&self, mode: u64, term: impl Fn(Position, f64) -> f64) -> (f64, f64) {
        let outline = self.outline();
        let peak = u128::from(mode - outline.first);
        let below = peak.checked_sub(1).map(|from| (from, 0));
        let above = (peak < outline.span()).then(|| (peak + 1, outline.span()));
        let ln_peak = self.ln_mass(peak, 0.0);
        let (mut masses, mut terms) = (0.0, 0.0);
        for (from, to) in below.into_iter().chain(above) {
            masses += sums::sum(
                self,
                &outline,
                from,
                to,
                ln_peak,
                |position, weight, mass| {
                    terms += weight * term(position, mass);
                },
            );
        }
        (masses, terms)
    }
}

/// Both tails, for a family that has each as one quotient. Then `cdf` is the float nearest to a
/// fraction such as 7/10, and `quantile(0.7)` finds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BothTails(pub(crate) f64, pub(crate) f64);

impl BothTails {
    pub(crate) fn lower(self) -> f64 {
        self.0
    }

    pub(crate) fn upper(self) -> f64 {
        self.1
    }

    pub(crate) fn ln_lower(self) -> f64 {
        Tail::from_both(self.0, self.1).ln_lower()
    }

    pub(crate) fn ln_upper(self) -> f64 {
        Tail::from_both(self.0, self.1).ln_upper()
    }
}

/// Writes the calls of a [`Counting`] family that follow from its `ln_pmf` and its tails.
macro_rules! count_methods {
    () => {
        /// P(X = k).
        #[inline]
        pub fn pmf(&self, k: u64) -> f64 {
            self.ln_pmf(k).exp()
        }

        $crate::family::scalar::forward::tail_methods!(u64);
        $crate::family::scalar::counting::quantile_methods!(u64);
    };
}
pub(crate) use count_methods;
