//! What remains of ln Γ and ψ once their large terms are taken out.
//!
//! Densities, entropies and divergences are written in these remainders, so that the large terms
//! cancel on paper and not in floating point.

use super::{LN_2PI, ln_1p, ln_1p_quotient, ln_gamma, polynomial, trigamma, x_minus_ln_1p};

/// From here on, eight terms of Stirling's series are exact to rounding.
pub(super) const STIRLING_FROM: f64 = 10.0;

/// The Bernoulli numbers B₂, B₄, …, B₁₆.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// Σ B₂ₖ/(divisor(2k) a^{2k−2}) over k = 1, …, 8. The divisions happen at compile time.
#[inline(always)]
fn bernoulli_series(reciprocal: f64, divisor: impl Fn(f64) -> f64) -> f64 {
    let coefficients: [f64; 8] =
        std::array::from_fn(|i| BERNOULLI[i] / divisor(2.0 * (i as f64 + 1.0)));
    polynomial(reciprocal * reciprocal, &coefficients)
}

/// ln Γ(a) − [(a − ½) ln a − a + ½ ln 2π], for a > 0. It tends to 1/(12a).
#[inline]
pub(crate) fn stirling_remainder(a: f64) -> f64 {
    if a >= STIRLING_FROM {
        let reciprocal = a.recip();
        reciprocal * bernoulli_series(reciprocal, |n| n * (n - 1.0))
    } else {
        ln_gamma(a) - (a - 0.5) * a.ln() + a - 0.5 * LN_2PI
    }
}

/// a ln a − a − ln Γ(a), the greatest value of ln(xᵃe⁻ˣ/Γ(a)), for a > 0. At any other x that log
/// is less by `deviance(a, x)`.
#[inline]
pub(crate) fn ln_gamma_peak(a: f64) -> f64 {
    if a >= STIRLING_FROM {
        0.5 * (a.ln() - LN_2PI) - stirling_remainder(a)
    } else {
        a * (a.ln() - 1.0) - ln_gamma(a)
    }
}

/// The greatest value of ln(xᵃ(1 − x)ᵇ/B(a, b)), which it takes at x = a/(a + b).
#[inline]
pub(crate) fn ln_beta_peak(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    let drop = if large >= STIRLING_FROM {
        0.5 * ln_1p(small / large) + stirling_remainder(large) - stirling_remainder(a + b)
    } else {
        ln_gamma_peak(a + b) - ln_gamma_peak(large)
    };
    ln_gamma_peak(small) - drop
}

/// ln Γ(1 + a), with the digits of a small a that the sum rounds away.
pub(crate) fn ln_gamma_1p(a: f64) -> f64 {
    const SLOPE_AT_ONE: f64 = -0.577_215_664_901_532_9;
    let sum = 1.0 + a;
    ln_gamma(sum) + SLOPE_AT_ONE * (a - (sum - 1.0))
}

/// a (ψ(a) − ln a), which rises from −1 at a = 0 to −½ at a = ∞.
#[inline]
pub(crate) fn scaled_digamma_less_ln(a: f64) -> f64 {
    let series = |reciprocal: f64| -0.5 - reciprocal * bernoulli_series(reciprocal, |n| n);
    if a >= STIRLING_FROM {
        return series(a.recip());
    }
    // ψ(a) = ψ(a + n) − Σ 1/(a + i), and the two logs become one, so no large term is subtracted.
    let (mut steps, mut sum) = (1.0, 0.0);
    while a + steps < STIRLING_FROM {
        sum += (a + steps).recip();
        steps += 1.0;
    }
    let reciprocal = (a + steps).recip();
    a * (ln_1p_quotient(steps, a) - sum + reciprocal * series(reciprocal)) - 1.0
}

/// ψ(a) − ln a, for a > 0. It tends to −1/(2a).
#[inline]
pub(crate) fn digamma_less_ln(a: f64) -> f64 {
    scaled_digamma_less_ln(a) / a
}

/// a²(ψ′(a) − 1/a), which falls from 1 at a = 0 to ½ at a = ∞.
pub(crate) fn scaled_trigamma_less_reciprocal(a: f64) -> f64 {
    if a >= STIRLING_FROM {
        0.5 + bernoulli_series(a.recip(), |_| 1.0) / a
    } else {
        1.0 + a * (a * trigamma(a + 1.0) - 1.0)
    }
}

/// ψ(a + h) − ψ(a), for a > 0 and h ≥ 0, with all its digits even where h is tiny.
pub(crate) fn digamma_difference(mut a: f64, h: f64) -> f64 {
    let mut sum = 0.0;
    while a < STIRLING_FROM {
        sum += (1.0 + a / h).recip() / a;
        a += 1.0;
    }
    sum + ln_1p(h / a) + digamma_less_ln_difference(a, h)
}

/// ψ(a + h) − ψ(a) − ln(1 + h/a), for a > 0 and h ≥ 0. It tends to h/(2a²), and keeps its digits.
pub(crate) fn digamma_less_ln_difference(a: f64, h: f64) -> f64 {
    if a < STIRLING_FROM {
        return match h < a {
            true => digamma_difference(a, h) - ln_1p(h / a),
            false => digamma_less_ln(a + h) - digamma_less_ln(a),
        };
    }
    // What the series adds to ln a − 1/(2a) differs too little over a short step to subtract.
    let series = |a: f64| bernoulli_series(a.recip(), |n| n) / (a * a);
    let rest = if h < 1e-5 * a {
        let middle = a + 0.5 * h;
        h / middle * bernoulli_series(middle.recip(), |_| 1.0) / (middle * middle)
    } else {
        series(a) - series(a + h)
    };
    0.5 / (1.0 + a / h) / a + rest
}

/// ln Γ(a + h) − ln Γ(a), for a > 0 and a + h > 0.
#[inline]
pub(crate) fn ln_gamma_ratio(a: f64, h: f64) -> f64 {
    if a.min(a + h) >= STIRLING_FROM {
        ln_gamma_ratio_scaled(a, h) + h * a.ln()
    } else {
        ln_gamma(a + h) - ln_gamma(a)
    }
}

/// ln Γ(a + h) − ln Γ(a) − h ln a, for a > 0 and a + h > 0. It is 0 at a = ∞.
#[inline]
pub(crate) fn ln_gamma_ratio_scaled(a: f64, h: f64) -> f64 {
    if a == f64::INFINITY {
        0.0
    } else if a.min(a + h) >= STIRLING_FROM {
        let step = h / a;
        let shortfall = x_minus_ln_1p(step);
        let ln_growth = if step < 1.0 {
            step - shortfall
        } else {
            ln_1p(step)
        };
        (h - 0.5) * ln_growth - a * shortfall + (stirling_remainder(a + h) - stirling_remainder(a))
    } else {
        ln_gamma(a + h) - ln_gamma(a) - h * a.ln()
    }
}
