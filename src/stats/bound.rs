//! The one judgement of whether sums still have their digits.
//!
//! Every operation adds what it may have rounded off to a bound on the absolute error. A value may
//! be read while that error is within the promise: a share of the value, plus what moving the rows
//! by an ulp would do to it, plus the rounding that summing those rows afresh would leave.

use super::{Header, Sums};
use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::kernel::{Triangle, with_scratch};
use crate::linalg::dependence::{inverse_row, is_magnified_below};
use crate::linalg::nan_to_infinity;
use crate::special::Tally;

/// The share of a value by which it may err.
pub(crate) const PROMISE: f64 = 1e-12;

/// The same, once rows have been taken out.
pub(crate) const PROMISE_AFTER_REMOVAL: f64 = 1e-9;

/// What one operation in two floats may round off, as a share of its terms.
pub(crate) const DOUBLE_ROUNDING: f64 = f64::EPSILON * f64::EPSILON;

/// What sums in plain floats, added in blocks and across lanes, round off.
pub(crate) const PLAIN_ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Below this, the low part of a sum of squares has underflowed.
pub(crate) const LEAST_SQUARES: f64 = f64::MIN_POSITIVE / f64::EPSILON;

/// The errors that the promise allows on one axis, apart from its share of the value.
#[derive(Clone, Copy)]
struct Allowance {
    /// An ulp of one weighted row.
    ulp: f64,
    /// The root of the bound that the same rows would have, had they been pushed afresh.
    afresh: f64,
}

impl Header {
    /// How many times their bounds the sums of rows that all agree may be from 0. Where weights have
    /// more digits than one float, those that left may have been a few ulps from those that were held.
    #[inline(always)]
    pub(super) fn doubt(&self) -> f64 {
        if self.weight.low == 0.0 {
            1.0
        } else {
            16.0 / f64::EPSILON
        }
    }
}

impl Sums<'_> {
    /// The share of a value by which it may err.
    #[inline]
    pub fn tolerance(self) -> f64 {
        if self.header.has_removed {
            PROMISE_AFTER_REMOVAL
        } else {
            PROMISE
        }
    }

    /// A bound on the error of each axis's scatter, unless that has underflowed. An error in the mean
    /// is only a move of the rows by an ulp, until some of them are taken out.
    #[inline(always)]
    fn error_bounds(self) -> impl Fn(usize) -> f64 {
        let (axes, header) = (self.axes(), self.header);
        let total = header.rounded_total();
        let [sums, sum_error, square_error, shift_error] = [
            axes.sums.high,
            axes.sum_error,
            axes.square_error,
            axes.shift_error,
        ]
        .map(
            #[inline(always)]
            |row| &row[..self.dim()],
        );
        #[inline(always)]
        move |axis| {
            let offset = (sums[axis] / total).abs();
            let of_mean =
                shift_error[axis] + offset * (2.0 * sum_error[axis] + offset * header.weight_error);
            square_error[axis]
                + if header.has_removed && total != 0.0 {
                    of_mean
                } else {
                    0.0
                }
        }
    }

    /// A bound on the error of an axis's scatter.
    #[inline]
    pub fn error_bound(self, axis: usize) -> f64 {
        let lost = if self.has_underflowed(axis) {
            self.rows() * DOUBLE_ROUNDING * LEAST_SQUARES
        } else {
            0.0
        };
        self.error_bounds()(axis) + lost
    }

    /// The greatest share of any axis's `squares` that may be error. Those within the tolerance pass
    /// [`check_squares`](Self::check_squares).
    #[inline(always)]
    pub fn greatest_error(self, squares: impl Fn(usize) -> f64) -> f64 {
        let bounds = self.error_bounds();
        (0..self.dim()).fold(
            0.0,
            #[inline(always)]
            |most, axis| {
                nan_to_infinity((bounds(axis) + LEAST_SQUARES) / squares(axis).max(0.0)).max(most)
            },
        )
    }

    #[inline]
    fn has_underflowed(self, axis: usize) -> bool {
        self.axes().squares.high[axis].abs() < LEAST_SQUARES
            && !self.is_empty()
            && self.common_value(axis).is_none()
    }

    fn rows(self) -> f64 {
        self.header.count.max(1) as f64
    }

    /// A bound on the [`length`](Self::length) that an axis has but for its outliers.
    ///
    /// An ulp of a lone outlier hardly moves what the other rows determine, so it excuses no error
    /// there. The fingerprints give the rows' geometric mean, and a row that is more than ε^(-1/4)
    /// times that, which takes half of a float's digits from a sum of squares, is an outlier.
    #[inline]
    fn typical_length(self, axis: usize) -> f64 {
        let [bits, .., count] = self
            .axes()
            .fingerprints
            .map(|row| row[axis].to_bits() as i64 as f64);
        if count <= 0.0 || self.is_folded() {
            return f64::INFINITY;
        }
        // The mean of some floats' bits is near the bits of their geometric mean.
        let mean = |bits: f64, count: f64| {
            f64::from_bits(u64::from((bits / count) as u32) << 31).min(f64::MAX)
        };
        let weight = mean(self.header.weight_bits as i64 as f64, self.rows());
        8192.0 * (weight.sqrt() * count.sqrt()) * mean(bits, count)
    }

    /// Raises the `lengths` by whose rounding the axes' rank is judged, if fewer than the `needed` rows are
    /// left. Then anything more that the sums span is an ulp of weight that a removal has left behind.
    pub(super) fn allow_for_traces(self, needed: usize, lengths: &mut [f64]) {
        if self.header.has_removed && self.header.count < needed as i64 && !self.is_folded() {
            for (axis, length) in lengths.iter_mut().enumerate() {
                let trace = (self.header.doubt() - 1.0) * self.error_bound(axis);
                *length = length.max(trace.sqrt() / f64::EPSILON);
            }
        }
    }

    /// Whether some rows may be too light beside others, or too small, for the sums to hold them.
    pub(super) fn is_lopsided(self) -> bool {
        let (axes, root_weight) = (self.axes(), self.weight().abs().sqrt());
        (0..self.dim()).any(|axis| {
            let longest = axes.squares.high[axis].sqrt() + root_weight * axes.origin[axis].abs();
            self.typical_length(axis) < longest || self.has_underflowed(axis)
        })
    }

    fn allowance(self, axis: usize) -> Allowance {
        let length = self.typical_length(axis).min(self.length(axis));
        let (rounding, root_count) = (f64::EPSILON * length, self.rows().sqrt());
        Allowance {
            ulp: rounding / root_count,
            afresh: 4.0 * rounding * root_count,
        }
    }

    /// The judgement, for an `error` in the square of `root`.
    fn admits(self, error: f64, root: f64, Allowance { ulp, afresh }: Allowance) -> bool {
        error <= (self.tolerance() * root + 8.0 * ulp) * root + afresh * afresh
    }

    /// Refuses sums that have lost the digits of `squares`, which is an axis's scatter and whatever
    /// a prior adds to it.
    pub fn check_squares(self, axis: usize, squares: f64) -> Result<()> {
        let error = self.error_bound(axis);
        if error <= self.tolerance() * squares
            || self.admits(error, squares.max(0.0).sqrt(), self.allowance(axis))
        {
            return Ok(());
        }
        Err(cancellation(format_args!("the scatter of axis {axis}")))
    }

    /// Refuses sums that have lost the digits of an axis's mean. One near 0 needs them only on the
    /// scale of `spread`.
    pub fn check_mean(self, axis: usize, mean: f64, spread: f64) -> Result<()> {
        if self.axes().sum_error[axis] <= self.tolerance() * (mean.abs() + spread) * self.weight() {
            return Ok(());
        }
        Err(cancellation(format_args!("the mean of axis {axis}")))
    }

    /// Refuses sums that have lost the digits of a `total`, which is their weight and a prior's.
    #[inline]
    pub fn check_weight(self, total: f64) -> Result<()> {
        if self.header.weight_error <= PROMISE_AFTER_REMOVAL * total + 5e-324 * self.rows() {
            return Ok(());
        }
        Err(cancellation(format_args!("the weight")))
    }

    /// Whether they fix every row of a factor which was made of them, with no allowance for an ulp of the data.
    pub(super) fn fixes_factor(self, lower: &[f64]) -> bool {
        with_scratch(self.dim(), |errors| self.fixes_factor_with(lower, errors))
    }

    /// The same, which also writes the root of each axis's bound.
    fn fixes_factor_with(self, lower: &[f64], errors: &mut [f64]) -> bool {
        (0..self.dim()).for_each(|axis| errors[axis] = self.error_bound(axis).sqrt());
        is_magnified_below(Triangle::new(lower, self.dim()), errors, self.tolerance())
    }

    /// Refuses sums that have lost the digits of the first `rows` of a factor which was made of them,
    /// and perhaps a prior. Collinear data need more of them than their diagonal shows.
    pub fn check_factor(self, lower: &[f64], rows: usize) -> Result<()> {
        let dim = self.dim();
        with_scratch(dim, |errors| {
            if self.fixes_factor_with(lower, errors) {
                return Ok(());
            }
            with_scratch(dim * (dim + 3), |scratch| {
                let (definite, rest) = scratch.split_at_mut(dim * dim);
                let (row, allowances) = rest.split_at_mut(dim);
                definite.copy_from_slice(lower);
                for axis in 0..dim {
                    let Allowance { ulp, afresh } = self.allowance(axis);
                    (allowances[axis], allowances[dim + axis]) = (ulp, afresh);
                    let least = (DOUBLE_ROUNDING * (errors[axis] + afresh)).max(f64::MIN_POSITIVE);
                    definite[axis * (dim + 1)] = definite[axis * (dim + 1)].max(least);
                }
                for axis in 0..rows {
                    inverse_row(Triangle::new(definite, dim), axis, row);
                    let magnified = |sizes: &[f64]| {
                        row.iter()
                            .zip(sizes)
                            .map(|(y, size)| (y * size).powi(2))
                            .sum::<f64>()
                    };
                    let allowance = Allowance {
                        ulp: magnified(allowances).sqrt(),
                        afresh: magnified(&allowances[dim..]).sqrt(),
                    };
                    if !self.admits(magnified(errors), 1.0, allowance) {
                        return Err(cancellation(format_args!(
                            "what axis {axis} adds to those before it"
                        )));
                    }
                }
                Ok(())
            })
        })
    }

    /// Whether the sums hold more than this weight at x, so that it may be one of their rows.
    #[inline]
    pub fn can_give_up(self, x: &[f64], weight: f64) -> bool {
        let (axes, left) = (self.axes(), self.header.rounded_total() - weight);
        let fits = (x.iter().zip(axes.origin).zip(axes.squares.high))
            .fold(true, |all, ((x, origin), &squares)| {
                all & (weight * (x - origin) * (x - origin) <= squares)
            });
        fits && PROMISE_AFTER_REMOVAL * left > self.header.weight_error + f64::EPSILON * weight
    }

    /// Refuses sums from which more has been taken than was put in, or too much for their digits.
    pub fn check_remaining_rows(self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.check_remaining_weight()?;
        let (axes, dim) = (self.axes(), self.dim());
        let (squares, sum_error, room) = (
            &axes.squares.high[..dim],
            &axes.sum_error[..dim],
            self.tolerance().powi(2) * self.weight(),
        );
        // The scatter in plain floats settles most cases.
        let least = |axis: usize| {
            squares[axis]
                - axes.sums.high[axis] / self.weight() * axes.sums.high[axis]
                - PROMISE * squares[axis].abs()
        };
        if self.greatest_error(least) <= self.tolerance()
            && (0..dim).all(|axis| sum_error[axis].powi(2) <= room * least(axis))
        {
            return Ok(());
        }
        let (moments, root_weight) = (self.moments(), self.weight().sqrt());
        (0..self.dim()).try_for_each(|axis| {
            let (mean, squares) = moments(axis);
            if squares < -self.error_bound(axis) {
                return Err(never_in(format_args!("the scatter of axis {axis}")));
            }
            self.check_squares(axis, squares)?;
            self.check_mean(axis, mean.high, squares.max(0.0).sqrt() / root_weight)
        })
    }

    /// Refuses the removal of a `weight` that is clearly more than `total`, which errors call `name`.
    #[inline]
    pub fn check_removable(self, weight: f64, total: f64, name: &str) -> Result<()> {
        let holds = weight * (1.0 - PROMISE_AFTER_REMOVAL) <= total + self.header.weight_error;
        check::require(
            holds,
            "weight",
            weight,
            format_args!("be at most {name}, {}", Number(total)),
        )
        .map(drop)
    }

    /// Refuses sums whose weight is no longer positive, or has lost its digits.
    pub fn check_remaining_weight(self) -> Result<()> {
        if self.weight() <= 0.0 {
            return Err(never_in(format_args!("the weight")));
        }
        self.check_weight(self.weight())
    }
}

/// Refuses a `tally` from which all has been taken, or too much for its digits.
pub(crate) fn check_tally(name: &str, tally: Tally) -> Result<()> {
    if tally.value() <= 0.0 {
        return Err(never_in(format_args!("{name}")));
    }
    if tally.error_bound > PROMISE_AFTER_REMOVAL * tally.value() {
        return Err(cancellation(format_args!("{name}")));
    }
    Ok(())
}

#[cold]
fn cancellation(what: std::fmt::Arguments<'_>) -> Error {
    let message = format!(
        "far larger values have rounded off the digits of {what}: rebuild from the remaining data"
    );
    Error::new(ErrorKind::Cancellation, message)
}

/// The error for sums that are not those of any rows.
#[cold]
pub(crate) fn never_in(what: std::fmt::Arguments<'_>) -> Error {
    let message = format!(
        "taking this out would leave too little of {what}, as if it had never been in: rebuild from the remaining data"
    );
    Error::new(ErrorKind::Cancellation, message)
}
