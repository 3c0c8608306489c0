//! Maximum-likelihood shapes of the gamma and the Dirichlet, by Newton's method.
//!
//! The mean log of a variable enters as its shortfall from the log of the mean. In tight data the
//! two logs share most of their digits, and only the shortfall determines the shapes.

use super::{
    LEAST_POSITIVE, digamma_less_ln, scaled_digamma_less_ln, scaled_exp,
    scaled_trigamma_less_reciprocal,
};
use crate::check;
use crate::error::{Error, ErrorKind, Result};

/// Each of the iterations below needs fewer than 20 steps.
const MAX_STEPS: u32 = 200;

/// Newton's method squares the error, so a step this small is the last.
const LAST_STEP: f64 = 1e-9;

fn require_spread(shortfall: f64) -> Result<()> {
    if shortfall > 0.0 {
        return Ok(());
    }
    let message = "data holds fewer than two distinct observations, but a fit needs at least two";
    Err(Error::new(ErrorKind::TooLittleData, message))
}

/// Applies `step`, which returns its own size, until that is negligible.
fn iterate(mut step: impl FnMut() -> Result<f64>) -> Result<()> {
    for _ in 0..MAX_STEPS {
        if step()?.abs() < LAST_STEP {
            return Ok(());
        }
    }
    let message = format_args!("the fit has not converged after {MAX_STEPS} steps");
    Err(Error::new(ErrorKind::NotConverged, message))
}

/// The gamma shape a with ln a − ψ(a) = `shortfall`. The steps are in 1/a, in which the equation
/// is nearly linear: Minka (2002), "Estimating a gamma distribution".
pub(crate) fn gamma_newton(shortfall: f64) -> Result<f64> {
    require_spread(shortfall)?;
    let mut shape = 0.5 / shortfall;
    iterate(|| {
        let residual = scaled_digamma_less_ln(shape) + shape * shortfall;
        let step = residual / scaled_trigamma_less_reciprocal(shape);
        shape /= 1.0 + step;
        Ok(step)
    })?;
    Ok(shape)
}

/// Writes the Dirichlet concentrations whose mean logs are those of the data. `classes` holds the
/// mean and the shortfall of each class's shares; the means sum to 1.
///
/// With total A, class j has the concentration A mⱼ exp(dⱼ), where ψ(αⱼ) − ψ(A) = ln mⱼ − sⱼ
/// determines dⱼ. That leaves one equation, Σ mⱼ (exp dⱼ − 1) = 0, which is nearly linear in 1/A.
pub(crate) fn dirichlet_newton(classes: &[(f64, f64)], concentrations: &mut [f64]) -> Result<()> {
    let spread: f64 = classes
        .iter()
        .map(|(mean, shortfall)| mean * shortfall)
        .sum();
    require_spread(spread)?;
    // The first-order solution for large concentrations.
    let mut total = 0.5 * (classes.len() as f64 - 1.0) / spread;
    check::require(
        total < 1e300,
        "the fitted concentration",
        total,
        "be below 1e300",
    )?;
    let (mut low, mut high) = (0.0, f64::INFINITY);
    let mut write_concentrations = |total: f64| -> Result<(f64, f64)> {
        let (mut residual, mut slope) = (0.0, 0.0);
        let total_curvature = scaled_trigamma_less_reciprocal(total) / total;
        for (&(mean, shortfall), concentration) in classes.iter().zip(&mut *concentrations) {
            let tilt = class_tilt(total, mean, digamma_less_ln(total) - shortfall)?;
            let share = scaled_exp(mean, tilt);
            *concentration = total * share;
            let curvature = scaled_trigamma_less_reciprocal(*concentration) / *concentration;
            residual += -share * (-tilt).exp_m1();
            slope += share * (curvature - total_curvature) / (1.0 + curvature);
        }
        Ok((residual, slope))
    };
    iterate(|| {
        let (residual, slope) = write_concentrations(total)?;
        *(if residual > 0.0 { &mut low } else { &mut high }) = total;
        let mut next = total / (1.0 - residual / slope);
        if !(low..=high).contains(&next) || next == 0.0 || next == f64::INFINITY {
            next = low.max(1e-4 * total).sqrt() * high.min(1e4 * total).sqrt();
        }
        Ok(next / std::mem::replace(&mut total, next) - 1.0)
    })?;
    write_concentrations(total).map(drop)
}

/// The d with d + ψ(α) − ln α = `target`, where α = `total` · `mean` · exp d.
fn class_tilt(total: f64, mean: f64, target: f64) -> Result<f64> {
    // The start inverts ψ(α) ≈ ln(α − ½), or ψ(α) ≈ −1/α − γ for small α: Minka (2000),
    // "Estimating a Dirichlet distribution", appendix C.
    let ln_untilted = total.ln() + mean.ln();
    let digamma = ln_untilted + target;
    let mut tilt = if digamma > -2.22 {
        target + (0.5 * (-digamma).exp()).ln_1p()
    } else {
        -(-digamma - 0.577).ln() - ln_untilted
    };
    iterate(|| {
        let concentration = (total * scaled_exp(mean, tilt)).max(LEAST_POSITIVE);
        let slope = 1.0 + scaled_trigamma_less_reciprocal(concentration) / concentration;
        let step = (tilt + digamma_less_ln(concentration) - target) / slope;
        tilt -= step;
        Ok(step)
    })?;
    Ok(tilt)
}
