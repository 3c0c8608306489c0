//! The continued fractions of the incomplete gamma and beta functions.
//!
//! Each is a kernel over a tail. They are written in the distance from the mean, so nothing in them
//! cancels at large shapes, and they converge faster the further out the tail is.

/// Several times the terms that any caller's region needs.
const MAX_TERMS: u32 = 1000;

/// b₀ + a₁/(b₁ + a₂/(b₂ + …)), where `term(m)` is (aₘ, bₘ).
///
/// Wallis's recurrence needs no division. Successive convergents differ by ∏aₘ over the product of
/// their denominators, which gives the test of convergence.
#[inline(always)]
fn continued_fraction(first: f64, mut term: impl FnMut(f64) -> (f64, f64)) -> f64 {
    const RESCALE_AT: f64 = 1e60;
    let unit = first.max(1.0);
    let scale = unit.recip();
    // Each is (numerator, denominator).
    let (mut previous, mut current) = ((1.0, 0.0), (first * scale, 1.0));
    let mut determinant = 1.0;
    for m in 1..MAX_TERMS {
        let (a, b) = term(f64::from(m));
        let (a, b) = (a * scale * scale, b * scale);
        let next = (
            b * current.0 + a * previous.0,
            b * current.1 + a * previous.1,
        );
        (previous, current) = (current, next);
        determinant *= a;
        if determinant.abs() <= f64::EPSILON * (current.0 * previous.1).abs() {
            break;
        }
        if current.1 > RESCALE_AT {
            previous = (previous.0 / RESCALE_AT, previous.1 / RESCALE_AT);
            current = (current.0 / RESCALE_AT, current.1 / RESCALE_AT);
            determinant /= RESCALE_AT * RESCALE_AT;
        }
    }
    unit * (current.0 / current.1)
}

/// xᵃe⁻ˣ/Γ(a) over the upper tail Q(a, x), for x > a − 1: Legendre's fraction.
pub(super) fn upper_gamma_fraction(a: f64, x: f64) -> f64 {
    let first = (x - a) + 1.0;
    continued_fraction(first, |m| (m * (a - m), first + 2.0 * m))
}

/// xᵃ(1 − x)ᵇ/(a B(a, b)) over the lower tail Iₓ(a, b), where `shortfall` = a − (a + b)x exceeds −1:
/// the fraction of DiDonato and Morris (1992), algorithm 708, divided through by a.
///
/// It takes b as the product `bx`, so x = 0 gives the lower tail of a gamma at `bx`.
pub(super) fn lower_beta_fraction(a: f64, x: f64, bx: f64, shortfall: f64) -> f64 {
    let offset = shortfall + 1.0;
    let mut reciprocal = (a + 1.0).recip();
    // (a + m − 1)/(a + 2m − 1), but for the first term, from which a/(a + 1) is taken out.
    let mut weight = 1.0;
    let value = continued_fraction(offset, |m| {
        let inner = m * (bx - m * x);
        let numerator = weight * inner * ((bx + (a + (m - 1.0)) * x) * reciprocal);
        let next_reciprocal = (a + (2.0 * m + 1.0)).recip();
        let outer = (a + m) * next_reciprocal * (offset + m * (2.0 - x));
        let denominator = m + inner * reciprocal + outer;
        reciprocal = next_reciprocal;
        weight = (a + m) * reciprocal;
        (numerator, denominator)
    });
    value / (a + 1.0)
}
