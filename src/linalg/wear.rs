//! The rule for taking data back out: six digits must remain.

use crate::error::{Error, ErrorKind, Result};

/// Taking data out must leave this share of what was there.
pub(crate) const LEAST_REMAINDER: f64 = 1e-10;

/// The wear up to which a sum counts as fresh: that of a prior, a batch and a point.
const FRESH: f64 = 3.0;

/// A step that leaves less than this share of a matrix takes out an outlier, or one of few points.
pub(crate) const STEEP: f64 = 0.1;

/// A pivot counts as at least this share of its diagonal entry, so that data which are nearly
/// collinear by nature can still be taken out.
const NARROWEST: f64 = 1e-5;

/// Refuses a subtraction that would leave too small a `share` of `what`.
#[inline]
pub(crate) fn check_remainder(what: &str, share: f64) -> Result<()> {
    if share >= LEAST_REMAINDER {
        return Ok(());
    }
    Err(cancellation(what, share))
}

#[cold]
fn cancellation(what: &str, share: f64) -> Error {
    let share = share.max(f64::NEG_INFINITY);
    let message = format_args!(
        "taking this out would leave {share:.1e} of {what}, but must leave {LEAST_REMAINDER:e} to keep six digits: rebuild from the remaining data"
    );
    Error::new(ErrorKind::Cancellation, message)
}

/// The wear of a running sum that has gone from `old` to `new`.
///
/// Wear is the variance of the rounding error gathered so far, in squared ulps of the sum. Errors
/// date from when the sum was large, so steps that each keep six digits can together lose them all.
#[inline]
pub(crate) fn worn(wear: f64, old: f64, new: f64) -> f64 {
    let shrinkage = if old == new { 1.0 } else { old / new };
    wear * shrinkage * shrinkage + 1.0
}

/// [`worn`], for a sum that rotations keep as its square root. It is centred on the mean of
/// `count` points, which is infinite if it is not centred.
#[inline]
pub(crate) fn worn_by_rotation(wear: f64, old: f64, new: f64, count: f64) -> f64 {
    // For a tiny x, √(1 + x) falls just short of a tie half the time. So the errors of such
    // steps share a sign, and add up in full.
    #[cold]
    #[inline(never)]
    fn biased(wear: f64) -> f64 {
        wear + 0.3 * wear.sqrt()
    }
    // Beside an outlier x is tiny at every step: about 1/count² if it has moved the mean.
    let change = (new - old).abs();
    let is_slight = change < 1e-6 * old
        && change > 0.0
        && (change < 1e-9 * old || change * count * count < 4.0 * old);
    worn(if is_slight { biased(wear) } else { wear }, old, new)
}

/// Refuses to take a running sum from `old` down to `new` if that leaves under six digits.
#[inline]
pub(crate) fn check_wear(what: &str, wear: f64, old: f64, new: f64) -> Result<()> {
    if new > 0.5 * old && wear < 1e18 {
        return Ok(());
    }
    let share = if old == new { 1.0 } else { new / old };
    // A fresh sum may fall to `LEAST_REMAINDER` at once. With age the margin rises to three
    // standard deviations of the rounding.
    let age = wear / FRESH;
    let ulps_squared = (age * age).min(9.0 * wear).max(1.0);
    if share > 0.0
        && new >= 0.0
        && share * share >= LEAST_REMAINDER * LEAST_REMAINDER * ulps_squared
    {
        return Ok(());
    }
    Err(cancellation(what, share / ulps_squared.sqrt()))
}

/// Refuses to take v out of a worn LLᵀ if that leaves under six digits in some direction.
///
/// It is given the diagonals of LLᵀ and L, then v, p = L⁻¹v and `remainder` = 1 − ‖p‖².
#[inline]
pub(crate) fn check_factor_wear(
    what: &str,
    wear: &[f64],
    (diagonal, roots): (&[f64], impl Iterator<Item = f64>),
    (v, p, remainder): (&[f64], &[f64], f64),
) -> Result<()> {
    for ((&old, &wear), v) in diagonal.iter().zip(wear).zip(v) {
        check_wear(what, wear, old, old - v * v)?;
    }
    if remainder >= STEEP {
        return Ok(());
    }
    // An outlier leaves rounding in the narrow directions of correlated data too. The diagonal
    // hides those, and the pivots that remain show them.
    let mut before = 1.0;
    for (((&old, &wear), root), p) in diagonal.iter().zip(wear).zip(roots).zip(p) {
        let after = (before - p * p).max(remainder);
        if wear > FRESH {
            let pivot = root * root * (after / before);
            check_wear(what, wear, old, pivot.max(NARROWEST * remainder * old))?;
        }
        before = after;
    }
    Ok(())
}
