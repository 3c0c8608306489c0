//! Kullback–Leibler divergences of gammas and Dirichlets, as sums of terms that are not negative.

use super::stirling::STIRLING_FROM;
use super::{
    deviance_with_ln, ln_gamma_peak, ln_quotient, scaled_digamma_less_ln, stirling_remainder,
    unit_deviance_of_quotient,
};

/// ln Γ(b) − ln Γ(a) − (b − a) ψ(a) + b ln(a/b) + b − a: the divergence of a gamma of shape b from
/// one of shape a with the same mean.
pub(crate) fn ln_gamma_kl(a: f64, b: f64) -> f64 {
    let growth = (b - a) / a;
    let slope = scaled_digamma_less_ln(a);
    let divergence = if a.min(b) >= STIRLING_FROM {
        let remainders = stirling_remainder(b) - stirling_remainder(a) - growth * (slope + 0.5);
        0.5 * unit_deviance_of_quotient(b, a) + remainders
    } else {
        ln_gamma_peak(a) - ln_gamma_peak(b) - growth * slope
    };
    if divergence < 0.0 { 0.0 } else { divergence }
}

/// The divergence of the Dirichlet with concentrations `others` from the one with
/// `concentrations`. Both lists have finite sums.
///
/// Independent gammas are a Dirichlet and an independent sum, so their divergence is the
/// Dirichlets' plus the sums'. The rates are chosen to give both sums the same mean.
pub(crate) fn dirichlet_kl(concentrations: &[f64], others: &[f64]) -> f64 {
    let (total, other_total): (f64, f64) = (concentrations.iter().sum(), others.iter().sum());
    let class = |(&a, &b): (&f64, &f64)| {
        let ln_ratio = || ln_quotient(a, total) - ln_quotient(b, other_total);
        let matched = match other_total / total {
            growth if growth.is_normal() => a * growth,
            _ => (b.ln() + ln_ratio()).exp(),
        };
        ln_gamma_kl(a, b) + deviance_with_ln(b, matched, ln_ratio)
    };
    match concentrations.iter().zip(others).map(class).sum() {
        f64::INFINITY => f64::INFINITY,
        classes => (classes - ln_gamma_kl(total, other_total)).max(0.0),
    }
}
