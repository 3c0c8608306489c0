//! Dirichlet variates, as independent gammas that are yet to be divided by their sum.

use rand::{Rng, RngExt};

use super::GammaVariate;

/// From this shape on, a gamma underflows less than once in 1e15 draws.
const PLAIN_FROM: f64 = 0.05;

/// Fills `weights` with gammas of these `shapes`, on a scale at which their sum is positive.
#[inline]
pub(crate) fn dirichlet_weights<R: Rng + ?Sized>(
    rng: &mut R,
    shapes: &[f64],
    gammas: &[GammaVariate],
    weights: &mut [f64],
) {
    if shapes.iter().all(|&shape| shape >= PLAIN_FROM) {
        for (weight, gamma) in weights.iter_mut().zip(gammas) {
            *weight = gamma.sample(rng);
        }
    } else {
        let greatest = dirichlet_ln_weights(rng, shapes, gammas, weights);
        weights.iter_mut().for_each(|x| *x = (*x - greatest).exp());
    }
}

/// Fills `ln_weights` with the logs of such gammas, and returns the greatest.
pub(crate) fn dirichlet_ln_weights<R: Rng + ?Sized>(
    rng: &mut R,
    shapes: &[f64],
    gammas: &[GammaVariate],
    ln_weights: &mut [f64],
) -> f64 {
    for (ln_weight, gamma) in ln_weights.iter_mut().zip(gammas) {
        *ln_weight = gamma.sample_ln(rng);
    }
    let greatest = ln_weights.iter().copied().fold(f64::MIN, f64::max);
    if greatest > f64::MIN {
        return greatest;
    }
    // Every log has overflowed. Each is −E/shape for an exponential E, which has no memory, so the
    // greatest is still that of a class chosen in proportion to its shape.
    ln_weights[sample_index(rng, shapes.iter().copied())] = 0.0;
    0.0
}

/// Draws an index by inversion, from weights whose sum is positive and finite.
pub(crate) fn sample_index<R: Rng + ?Sized>(
    rng: &mut R,
    weights: impl Iterator<Item = f64> + Clone,
) -> usize {
    let total: f64 = weights.clone().sum();
    let mut left: f64 = rng.random();
    let mut drawn = 0;
    for (index, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        (drawn, left) = (index, left - weight / total);
        if left < 0.0 {
            break;
        }
    }
    drawn
}
