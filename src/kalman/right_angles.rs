//! The quarter turns of a transition.
//!
//! A season's cos(π/2) comes as 6e-17. Times a vague deviation it would pass for a true pivot, and mix the
//! vague sources with the others. Its size beside the sines does not depend on the units.

use crate::kernel::{Tall, with_scratch};

/// A cosine below this share of its sine is 0.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Runs `body` on the transition `a`, with such cosines as 0.
#[inline(always)]
pub(super) fn with_right_angles<T>(a: Tall<'_>, body: impl FnOnce(Tall<'_>) -> T) -> T {
    let (dim, mut has_tiny) = (a.rows, false);
    for cos in a.entries.iter().step_by(dim + 1) {
        // The bits of 0 wrap round to the greatest.
        has_tiny |= cos.abs().to_bits().wrapping_sub(1) < ROUNDING.to_bits();
    }
    if !has_tiny {
        return body(a);
    }
    with_scratch(dim * dim, |copy| {
        copy.copy_from_slice(a.entries);
        for (i, cos) in copy.iter_mut().step_by(dim + 1).enumerate() {
            let sine = |k: usize| (-a.column(k)[i] * a.column(i)[k]).sqrt();
            if cos.abs() < ROUNDING && (0..dim).any(|k| cos.abs() < ROUNDING * sine(k)) {
                *cos = 0.0;
            }
        }
        body(Tall::new(copy, dim, dim))
    })
}
