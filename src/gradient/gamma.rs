//! The gradients of the gamma's and the inverse gamma's log-likelihoods.

use super::ratios::sum_ratios;
use super::{finite, read_numbers, saturated};
use crate::error::Result;
use crate::family::scalar::{Gamma, InverseGamma};
use crate::kernel::{Points, Ratio};
use crate::linalg::AsVector;
use crate::special::digamma_less_ln;

/// The gradient of a [`Gamma`]'s log-likelihood.
///
/// ```
/// use bartlett::Gamma;
///
/// let data = [0.8, 1.9, 1.1, 3.0, 0.7];
/// let (_, gradient) = Gamma::fit(&data)?.ln_likelihood_with_gradient(&data)?;
/// assert!(gradient.shape().abs() < 1e-12 && gradient.rate().abs() < 1e-12);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct GammaGradient {
    shape: f64,
    rate: f64,
    scale: f64,
}

impl GammaGradient {
    /// In the shape α, at a fixed rate and scale.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    /// In the rate β.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// In the scale 1/β.
    pub fn scale(&self) -> f64 {
        self.scale
    }
}

impl Gamma {
    /// The log-likelihood of positive `data`, and its gradient in the parameters. It refuses 0, where
    /// the gradient in the shape is infinite.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &(impl AsVector + ?Sized),
    ) -> Result<(f64, GammaGradient)> {
        read_numbers(data, |points| {
            self.differentiate_batch(points, Ratio::Value)
        })
    }

    /// With r = βy/α for a draw y, the log-density of a datum x is a peak, less α(r − 1 − ln r) and
    /// ln x. The draw is x or its reciprocal, as `ratio` says.
    fn differentiate_batch(
        &self,
        points: Points<'_>,
        ratio: Ratio,
    ) -> Result<(f64, GammaGradient)> {
        let (count, shape, mut sums) = (points.count() as f64, self.shape(), [0.0; 3]);
        sum_ratios(
            points,
            ratio,
            &[self.rate() / shape],
            &|_| -self.ln_mean(),
            &mut sums,
        )?;
        let [excess, ln_ratios, deviance] = sums;
        let ln_draws = ln_ratios + count * self.ln_mean();
        let ln_data = if ratio == Ratio::Value {
            ln_draws
        } else {
            -ln_draws
        };
        let ln_likelihood = count * self.kernel().ln_peak() - shape * deviance - ln_data;
        let gradient = GammaGradient {
            shape: ln_ratios - count * saturated(digamma_less_ln(shape)),
            rate: self.times_scale(-shape * excess),
            scale: shape * excess / self.scale(),
        };
        Ok((finite(ln_likelihood)?, gradient))
    }
}

/// The gradient of an [`InverseGamma`]'s log-likelihood.
///
/// ```
/// let prior = bartlett::InverseGamma::new(3.0, 4.0)?;
/// let (_, gradient) = prior.ln_likelihood_with_gradient(&[2.0])?;
/// assert!((gradient.scale() - (3.0 / 4.0 - 1.0 / 2.0)).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct InverseGammaGradient(GammaGradient);

impl InverseGammaGradient {
    /// In the shape α.
    pub fn shape(&self) -> f64 {
        self.0.shape()
    }

    /// In the scale β.
    pub fn scale(&self) -> f64 {
        self.0.rate()
    }
}

impl InverseGamma {
    /// The log-likelihood of positive `data`, and its gradient in the parameters.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &(impl AsVector + ?Sized),
    ) -> Result<(f64, InverseGammaGradient)> {
        let (ln_likelihood, gradient) = read_numbers(data, |points| {
            self.reciprocal()
                .differentiate_batch(points, Ratio::Reciprocal)
        })?;
        Ok((ln_likelihood, InverseGammaGradient(gradient)))
    }
}
