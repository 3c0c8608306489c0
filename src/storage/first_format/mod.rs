//! Format 1 of the types that take in data, and its way into format 2.
//!
//! It held parameters in plain floats. Each running sum had a `wear`: the variance of the rounding
//! that it had gathered, in squared ulps. A stored posterior becomes a prior with no data, and a
//! statistic becomes sums whose error bound has that rounding in it.

mod counts;
mod priors;
mod scatter;
mod statistics;

use serde::Deserialize;

use crate::check;
use crate::error::Result;
use crate::kernel::Moments;
use crate::stats::SumsMut;
use crate::stats::bound::PLAIN_ROUNDING;

/// How much data a statistic held.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ledger {
    weight: f64,
    count: u64,
    /// The greatest that the weight had been.
    peak: f64,
}

impl Ledger {
    /// Refuses a ledger that is not valid, and `sums` that are not zero though it has no weight.
    fn check<'a>(self, name: &str, sums: impl IntoIterator<Item = &'a f64>) -> Result<()> {
        let Self {
            weight,
            count,
            peak,
        } = self;
        check::non_negative("ledger: weight", weight)?;
        let holds = (weight * (1.0 - PARSING)..f64::INFINITY).contains(&peak);
        check::require(
            holds,
            "ledger: peak",
            peak,
            "be finite and at least the weight",
        )?;
        let holds = weight > 0.0 || (count == 0 && peak == 0.0);
        check::require(
            holds,
            "ledger: weight",
            weight,
            "be positive unless count and peak are 0",
        )?;
        check::each(name, sums, |name, x| {
            check::require(
                weight > 0.0 || x == 0.0,
                name,
                x,
                "be 0 while the weight is",
            )
        })
    }

    /// Sets empty sums to rows of this weight, `mean` and `scatter`.
    fn write(self, sums: &mut SumsMut<'_>, mean: &[f64], scatter: &[f64]) {
        if self.weight > 0.0 {
            let mut values = [mean, &vec![0.0; mean.len()], scatter].concat();
            let moments = Moments::new(self.weight, mean.len(), &mut values);
            sums.set_moments(self.count.clamp(1, 1 << 31) as usize, &moments);
            // The mean was rounded too, unless every row agreed.
            for (error, (mean, squares)) in sums.axes().sum_error.iter_mut().zip(moments.axes()) {
                if squares > 0.0 {
                    *error += 0.5 * PLAIN_ROUNDING * self.weight * mean.abs();
                }
            }
            sums.header.weight_error += f64::EPSILON * (self.peak - self.weight).abs();
        }
    }
}

/// The share of a number by which a parser of text may have moved it.
const PARSING: f64 = 8.0 * f64::EPSILON;

/// Refuses a wear that is not one number of at least 1 for each of `count` running sums.
fn check_wear(wear: &[f64], count: usize) -> Result<()> {
    check::length("wear", wear.len(), count)?;
    check::each("wear", wear, |name, x| {
        check::require(
            (1.0 - PARSING..f64::INFINITY).contains(&x),
            name,
            x,
            "be finite and at least 1",
        )
    })
}

/// Adds to the error bound of each sum of squares its `wear`, which has one entry for each axis or one for all.
fn add_wear(sums: &mut SumsMut<'_>, wear: &[f64]) {
    let axes = sums.axes();
    for ((error, squares), wear) in axes
        .square_error
        .iter_mut()
        .zip(&*axes.squares.high)
        .zip(wear.iter().cycle())
    {
        *error += (f64::EPSILON * wear.sqrt() * squares).min(1e308);
    }
}
