//! Log-determinants, and the discrepancy between two matrices, without overflow or cancellation.

use super::nan_to_infinity;
use crate::kernel::{Triangle, squares_below_diagonal};
use crate::special::{ln_quotient, unit_deviance};

/// tr X − D − ln |X| for X = R⁻¹A/`root`², from the factors of A and R, or if `inverted` of their
/// inverses.
///
/// The two give a triangular T for which TTᵀ is similar to X. Its diagonal yields deviances and the
/// rest squares, so nothing cancels when X is near the identity.
#[inline(always)]
pub(crate) fn factor_discrepancy(
    a: Triangle<'_>,
    r: Triangle<'_>,
    inverted: bool,
    root: f64,
) -> f64 {
    let (top, bottom) = if inverted {
        (r.lower, a.lower)
    } else {
        (a.lower, r.lower)
    };
    let rest = squares_below_diagonal(Triangle::new(bottom, a.dim), top);
    discrepancy_beside(rest, Triangle::new(top, a.dim), bottom, root)
}

/// [`factor_discrepancy`] for T = `bottom`⁻¹ `top`, given the `rest`: the sum of its squares below the diagonal.
#[inline(always)]
pub(crate) fn discrepancy_beside(rest: f64, top: Triangle<'_>, bottom: &[f64], root: f64) -> f64 {
    let (unit, mut sum, mut product) = (1.0 / root, 0.0, 1.0);
    for at in (0..top.dim).map(|i| i * (top.dim + 1)) {
        let (a, b) = (top.lower[at], bottom[at]);
        let ratio = (a * (unit / b)).powi(2);
        // Ratios that are too far from 1 to cancel share one logarithm.
        if (ratio - 1.0).abs() > 0.25 && (1e-100..1e100).contains(&(product * ratio)) {
            (sum, product) = (sum + (ratio - 1.0), product * ratio);
        } else {
            sum += root_deviance(a, b, root);
        }
    }
    nan_to_infinity(sum - f64::ln(product) + rest * unit * unit)
}

/// r − 1 − ln r for r = (a/(bc))², also where r leaves the range of floats.
pub(crate) fn root_deviance(a: f64, b: f64, c: f64) -> f64 {
    let ratio = (a / b / c).powi(2);
    if ratio.is_normal() {
        return unit_deviance(ratio);
    }
    let ln_ratio = 2.0 * (ln_quotient(a, b) - c.ln());
    ln_ratio.exp() - 1.0 - ln_ratio
}

/// The sum of the logs of positive numbers, with as few logarithms as the range of floats allows.
#[inline]
pub(crate) fn ln_product(factors: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut product) = (0.0, 1.0);
    for factor in factors {
        if (1e-300..1e300).contains(&(product * factor)) {
            product *= factor;
        } else {
            sum += f64::ln(product) + factor.ln();
            product = 1.0;
        }
    }
    sum + f64::ln(product)
}
