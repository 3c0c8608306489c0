//! Taking data back out of a parameter that is a running total.

use std::fmt::Display;

use crate::error::{Error, ErrorKind, Number, Result};

/// The share of a total that must remain, for six digits to survive.
const LEAST_REMAINDER: f64 = 1e-10;

/// Returns `total` − `part`, or refuses a remainder that is negative or has fewer than six digits.
pub(super) fn check_removal(name: impl Display, total: f64, part: f64) -> Result<f64> {
    let remainder = total - part;
    let kept = remainder / total;
    if kept >= LEAST_REMAINDER {
        return Ok(remainder);
    }
    if kept < -LEAST_REMAINDER {
        let name = format_args!("{name} after forgetting");
        return Err(Error::out_of_range(name, remainder, "be positive"));
    }
    let (total, part) = (Number(total), Number(part));
    let message = format_args!(
        "taking {part} from {name}, {total}, leaves fewer than six digits: rebuild from the data"
    );
    Err(Error::new(ErrorKind::Cancellation, message))
}
