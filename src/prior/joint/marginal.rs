//! The law of Gaussian data once a Wishart precision is integrated out.

use nalgebra::{DefaultAllocator, Dim, OVector};

use crate::family::matrix::Wishart;
use crate::family::vector::MultivariateT;
use crate::linalg::{Allocate, ln_product, nan_to_infinity};
use crate::special::{LN_PI, half, ln_gamma_ratio_scaled};
use crate::stats::Factor;

/// ν − D + 1, the degrees of freedom of a prediction.
#[inline]
pub(crate) fn predictive_dof<D: Dim>(wishart: &Wishart<D>) -> f64
where
    DefaultAllocator: Allocate<D>,
{
    wishart.dof() - (wishart.dim() - 1) as f64
}

/// The t at `centre` whose scale matrix is s²R/(ν − D + 1).
pub(crate) fn student<D: Dim>(
    wishart: &Wishart<D>,
    centre: OVector<f64, D>,
    s: f64,
) -> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    let dof = predictive_dof(wishart);
    MultivariateT::from_parts(dof, centre, wishart.rate().stretched(s / dof.sqrt()))
}

/// The log marginal likelihood of centred Gaussian data of this `weight`. They have raised ln |R| by
/// `growth`, to where some `pivots` of a factor now have it.
pub(crate) fn ln_evidence_of_rate(
    prior_dof: f64,
    weight: f64,
    factor: &Factor<'_>,
    pivots: std::ops::Range<usize>,
    growth: f64,
) -> f64 {
    // Each axis's n ln n from the gamma functions meets its share of ln |R′| before n scales it.
    let (dim, h) = (pivots.len(), 0.5 * weight);
    let shapes = (0..dim).map(|i| half(prior_dof - i as f64));
    let (ratios, logs) = shapes.fold((0.0, 0.0), |(ratios, logs), a| {
        (ratios + ln_gamma_ratio_scaled(a, h), logs + a.ln())
    });
    let ln_det = 2.0 * ln_product(pivots.map(|axis| factor.pivot(axis).high));
    -nan_to_infinity(half(prior_dof) * growth - ratios - h * (logs - dim as f64 * LN_PI - ln_det))
}
