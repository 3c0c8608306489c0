//! The public gamma and beta functions.

use std::f64::consts::PI;

use super::stirling::{STIRLING_FROM, ln_gamma_ratio, stirling_remainder};
use super::{LN_2PI, LN_PI, gram_rule, ln_1p};

/// ln |Γ(x)|. It is +∞ at the poles 0, −1, −2, ….
///
/// ```
/// assert!((bartlett::special::ln_gamma(5.0) - 24_f64.ln()).abs() < 1e-15);
/// ```
#[inline]
pub fn ln_gamma(x: f64) -> f64 {
    special::Gamma::ln_gamma(x).0
}

/// The digamma function ψ(x), the derivative of ln Γ. It is −∞ at 0, and NaN at the other poles.
///
/// ```
/// use bartlett::special::digamma;
///
/// assert!((digamma(4.0) - digamma(3.0) - 1.0 / 3.0).abs() < 1e-15);
/// ```
pub fn digamma(x: f64) -> f64 {
    if x >= 0.0 {
        return special::Gamma::digamma(x.abs());
    }
    let fraction = x - x.round();
    if fraction == 0.0 || fraction.is_nan() {
        return f64::NAN;
    }
    digamma(1.0 - x) - PI / (PI * fraction).tan()
}

/// The trigamma function ψ′(x). It is +∞ at the poles 0, −1, −2, ….
///
/// ```
/// use std::f64::consts::PI;
///
/// assert!((bartlett::special::trigamma(1.0) - PI * PI / 6.0).abs() < 1e-14);
/// ```
pub fn trigamma(x: f64) -> f64 {
    if x > 0.0 {
        special::Gamma::trigamma(&x)
    } else if x.is_finite() {
        (PI / (PI * (x - x.round())).sin()).powi(2) - trigamma(1.0 - x)
    } else {
        f64::NAN
    }
}

/// ln B(a, b) = ln Γ(a) + ln Γ(b) − ln Γ(a + b), without the cancellation of that sum. It is NaN
/// for a negative argument.
///
/// ```
/// assert!((bartlett::special::ln_beta(2.0, 3.0) + 12_f64.ln()).abs() < 1e-15);
/// ```
pub fn ln_beta(a: f64, b: f64) -> f64 {
    if !(a >= 0.0 && b >= 0.0) {
        return f64::NAN;
    }
    let (small, large) = (a.min(b), a.max(b));
    if small == 0.0 {
        f64::INFINITY
    } else if large == f64::INFINITY {
        f64::NEG_INFINITY
    } else if small < STIRLING_FROM {
        ln_gamma(small) - ln_gamma_ratio(large, small)
    } else {
        let remainders = stirling_remainder(a) + stirling_remainder(b) - stirling_remainder(a + b);
        0.5 * (LN_2PI - large.ln()) + remainders
            - (small - 0.5) * ln_1p(large / small)
            - large * ln_1p(small / large)
    }
}

/// The log of the binomial coefficient, "`n` choose `k`". It is −∞ for `k` > `n`.
///
/// ```
/// assert!((bartlett::special::ln_binomial(5, 2) - 10_f64.ln()).abs() < 1e-14);
/// ```
pub fn ln_binomial(n: u64, k: u64) -> f64 {
    let Some(rest) = n.checked_sub(k) else {
        return f64::NEG_INFINITY;
    };
    let (small, large) = (k.min(rest) as f64, k.max(rest) as f64);
    if small == 0.0 {
        0.0
    } else {
        -small.ln() - ln_beta(small, large + 1.0)
    }
}

/// The log of the multivariate gamma function, Γ_D(a) = π^{D(D−1)/4} ∏ Γ(a − i/2) over
/// i = 0, …, D − 1. It is NaN for a < (D − 1)/2.
///
/// ```
/// use bartlett::special::{ln_gamma, ln_multivariate_gamma};
///
/// assert_eq!(ln_multivariate_gamma(1, 2.5), ln_gamma(2.5));
/// ```
pub fn ln_multivariate_gamma(dim: usize, a: f64) -> f64 {
    let d = dim as f64;
    0.25 * d * (d - 1.0) * LN_PI + sum_over_half_steps(dim, a, ln_gamma)
}

/// The derivative of [`ln_multivariate_gamma`] in `a`: ψ_D(a) = Σ ψ(a − i/2) over i = 0, …, D − 1.
/// It is NaN for a < (D − 1)/2.
///
/// ```
/// use bartlett::special::{digamma, multivariate_digamma};
///
/// assert_eq!(multivariate_digamma(2, 3.0), digamma(3.0) + digamma(2.5));
/// ```
pub fn multivariate_digamma(dim: usize, a: f64) -> f64 {
    sum_over_half_steps(dim, a, digamma)
}

/// Σ function(a − i/2), from the least argument up. Away from the pole at 0 the terms are smooth,
/// so a quadrature rule stands for each long run, and no dimension takes long.
fn sum_over_half_steps(dim: usize, a: f64, function: fn(f64) -> f64) -> f64 {
    const SHORTEST_RUN: usize = 256;
    let least = a - 0.5 * (dim as f64 - 1.0);
    if least < 0.0 {
        return f64::NAN;
    }
    let (mut sum, mut done) = (0.0, 0);
    while done < dim {
        let term = |offset: f64| function(least + 0.5 * (done as f64 + offset));
        let run = done.min(dim - done);
        if run < SHORTEST_RUN {
            sum += term(0.0);
            done += 1;
        } else {
            let rule = gram_rule(run.ilog2()).iter();
            sum += rule
                .map(|&(offset, weight)| weight * term(offset))
                .sum::<f64>();
            done += 1 << run.ilog2();
        }
    }
    sum
}
