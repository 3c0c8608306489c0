//! Gamma variates of any shape, and their logs.

use rand::distr::Open01;
use rand::{Rng, RngExt};

use super::{standard_exponential, standard_normal};
use crate::special::{clamp_positive, ln_quotient, scaled_exp, x_minus_ln_1p};

/// A gamma of unit scale, by Marsaglia and Tsang (2000), "A simple method for generating gamma
/// variables". A shape a below 1 is drawn as G·U^{1/a}, where G has shape a + 1 and U is uniform.
/// The shapes 1 and ½ are an exponential and half a squared normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GammaVariate {
    shape: f64,
    /// The paper's d: the shape of G, less ⅓.
    centre: f64,
    /// The paper's c, 1/√(9d).
    spread: f64,
}

impl GammaVariate {
    /// `shape` is positive and finite.
    #[inline]
    pub(crate) fn new(shape: f64) -> Self {
        let centre = shape + if shape < 1.0 { 2.0 / 3.0 } else { -1.0 / 3.0 };
        Self {
            shape,
            centre,
            spread: (1.0 / 3.0) / centre.sqrt(),
        }
    }

    /// A draw. One that underflows is the least positive float.
    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (factor, exponent) = self.sample_parts(rng);
        clamp_positive(scaled_exp(factor, exponent))
    }

    /// The log of a draw, which is finite.
    #[inline]
    pub(crate) fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (factor, exponent) = self.sample_parts(rng);
        factor.ln() + exponent
    }

    /// A draw as factor · exp(exponent). Neither part underflows or overflows, and the exponent is
    /// 0 for a shape of 1 or more.
    #[inline(always)]
    pub(crate) fn sample_parts<R: Rng + ?Sized>(&self, rng: &mut R) -> (f64, f64) {
        if self.shape == 1.0 {
            return (standard_exponential(rng), 0.0);
        }
        if self.shape == 0.5 {
            let normal = standard_normal(rng);
            return ((0.5 * normal * normal).max(f64::MIN_POSITIVE), 0.0);
        }
        let factor = self.cubed_normal(rng);
        if self.shape > 1.0 {
            return (factor, 0.0);
        }
        let exponent = -standard_exponential(rng) / self.shape;
        (factor, exponent.max(f64::MIN))
    }

    /// Each round accepts with a probability above 0.95.
    #[inline(always)]
    fn cubed_normal<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        loop {
            let normal = standard_normal(rng);
            let step = self.spread * normal;
            if step <= -1.0 {
                continue;
            }
            let uniform: f64 = rng.sample(Open01);
            if is_surely_accepted(normal, step, uniform) || self.accepts(step, uniform) {
                let root = 1.0 + step;
                return self.centre * (root * root * root);
            }
        }
    }

    /// The paper's test, ln u < x²/2 + d(1 − v + ln v), with the terms that cancel at large shapes
    /// taken out.
    fn accepts(&self, step: f64, uniform: f64) -> bool {
        let remainder = step * step * (1.5 - step) - 3.0 * x_minus_ln_1p(step);
        uniform.ln() < self.centre * remainder
    }
}

/// A squeeze that is tighter than the paper's, and more so as the shape grows. For the normal x and
/// the step s, the series of the full test bounds the chance to reject by x²s²/(12(1 + min(s, 0))).
#[inline(always)]
fn is_surely_accepted(normal: f64, step: f64, uniform: f64) -> bool {
    (normal * step).powi(2) < 12.0 * (1.0 - uniform) * (1.0 + step.min(0.0))
}

/// The ratio of two independent gammas of unit scale: the odds of a beta.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GammaRatio {
    numerator: GammaVariate,
    denominator: GammaVariate,
}

impl GammaRatio {
    #[inline]
    pub(crate) fn new(numerator_shape: f64, denominator_shape: f64) -> Self {
        Self {
            numerator: GammaVariate::new(numerator_shape),
            denominator: GammaVariate::new(denominator_shape),
        }
    }

    /// A draw as numerator/denominator · exp(exponent). No part underflows or overflows.
    #[inline(always)]
    pub(crate) fn sample_parts<R: Rng + ?Sized>(&self, rng: &mut R) -> (f64, f64, f64) {
        let (numerator, gain) = self.numerator.sample_parts(rng);
        let (denominator, loss) = self.denominator.sample_parts(rng);
        (numerator, denominator, gain - loss)
    }

    /// A draw as a numerator and a denominator, of which at most one underflows.
    #[inline(always)]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> (f64, f64) {
        let (numerator, denominator, exponent) = self.sample_parts(rng);
        (scaled_exp(numerator, exponent.min(700.0)), denominator)
    }

    /// The log of a draw.
    #[inline]
    pub(crate) fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (numerator, denominator, exponent) = self.sample_parts(rng);
        ln_quotient(numerator, denominator) + exponent
    }
}

#[cfg(test)]
mod tests {
    use super::{GammaVariate, is_surely_accepted};

    #[test]
    fn the_squeeze_accepts_only_what_the_full_test_does() {
        let mut squeezed = 0;
        for shape in [0.01, 1.0001, 1.5, 4.0, 100.0] {
            let gamma = GammaVariate::new(shape);
            for normal in (-80..=80).map(|i| 0.1 * f64::from(i)) {
                let step = gamma.spread * normal;
                for uniform in (1..200).map(|i| 1.0 - 0.9f64.powi(i)) {
                    if step > -1.0 && is_surely_accepted(normal, step, uniform) {
                        assert!(gamma.accepts(step, uniform), "{shape}, {normal}, {uniform}");
                        squeezed += 1;
                    }
                }
            }
        }
        assert!(squeezed > 10_000);
    }
}
