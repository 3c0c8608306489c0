//! The rule for taking data back out: six digits must remain.

use crate::error::{Error, ErrorKind, Result};

/// Taking data out must leave this share of what was there.
pub(crate) const LEAST_REMAINDER: f64 = 1e-10;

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

/// Refuses to take a running sum from `old` down to `new` if that leaves under six digits.
#[inline]
pub(crate) fn check_wear(what: &str, wear: f64, old: f64, new: f64) -> Result<()> {
    if new > 0.5 * old && wear < 1e20 {
        return Ok(());
    }
    // The allowance lets a sum that is ten steps old still fall to `LEAST_REMAINDER` at once.
    let (share, ulps_squared) = (
        if old == new { 1.0 } else { new / old },
        (0.1 * wear).max(1.0),
    );
    if share > 0.0 && share * share >= LEAST_REMAINDER * LEAST_REMAINDER * ulps_squared {
        return Ok(());
    }
    Err(cancellation(what, share / ulps_squared.sqrt()))
}
