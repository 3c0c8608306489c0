//! The gamma distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::{off_support, off_support_with_gradient};
use crate::check;
use crate::error::Result;
use crate::kernel::mean_and_shortfall;
use crate::linalg::AsVector;
use crate::special::{
    GammaKernel, Local, Tail, clamp_positive, deviance_with_ln, digamma, digamma_less_ln,
    gamma_newton, half, invert, ln_gamma_kl, scaled_exp,
};
use crate::variate::GammaVariate;

/// The gamma distribution: a waiting time, and the usual prior of a rate or a precision.
///
/// Its density is βᵅ xᵅ⁻¹ exp(−βx) / Γ(α), for x ≥ 0.
///
/// The shape α and the rate β are positive and finite. The scale is 1/β.
///
/// In SciPy it is `gamma(a=shape, scale=scale)`, and in Stan `gamma(shape, rate)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let wait = Gamma::from_rate(3.0, 2.0)?;
/// assert_eq!(wait, Gamma::from_scale(3.0, 0.5)?);
/// assert_eq!(wait.mean(), 1.5);
/// let rare = wait.inverse_sf(1e-30)?;
/// assert!((wait.sf(rare) / 1e-30 - 1.0).abs() < 1e-12);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Gamma {
    kernel: GammaKernel,
    pub(crate) given: Unit,
    ln_rate: f64,
    variate: GammaVariate,
}

/// The unit of x as it was given, since a reciprocal would round, and might overflow.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unit {
    Rate(f64),
    Scale(f64),
}

impl Gamma {
    /// From the shape α and the rate β.
    pub fn from_rate(shape: f64, rate: f64) -> Result<Self> {
        let shape = check::positive("shape", shape)?;
        Ok(Self::from_valid_rate(shape, check::positive("rate", rate)?))
    }

    /// From the shape α and the scale 1/β.
    pub fn from_scale(shape: f64, scale: f64) -> Result<Self> {
        let shape = check::positive("shape", shape)?;
        Ok(Self::new(
            shape,
            Unit::Scale(check::positive("scale", scale)?),
        ))
    }

    /// From the parameters of the 1×1 Wishart that it equals: α is `dof`/2 and β is
    /// `wishart_rate`/2. This is the Gam₂ of Watanabe and Chien.
    pub fn from_dof(dof: f64, wishart_rate: f64) -> Result<Self> {
        let shape = half(check::positive("dof", dof)?);
        let rate = half(check::positive("wishart_rate", wishart_rate)?);
        Ok(Self::from_valid_rate(shape, rate))
    }

    /// The exponential distribution of this `rate`, which is the gamma of shape 1.
    ///
    /// ```
    /// let wait = bartlett::Gamma::exponential(2.0)?;
    /// assert!((wait.ln_sf(3.0) + 6.0).abs() < 1e-14);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn exponential(rate: f64) -> Result<Self> {
        Self::from_rate(1.0, rate)
    }

    /// The maximum-likelihood fit to positive `data`, of which at least two values must differ.
    ///
    /// ```
    /// let fit = bartlett::Gamma::fit(&[0.8, 1.9, 1.1, 3.0, 0.7])?;
    /// assert!((fit.mean() - 1.5).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn fit(data: &(impl AsVector + ?Sized)) -> Result<Self> {
        let data = data.as_entries();
        check::readable("data", data.len(), 1)?;
        let (mean, shortfall) =
            mean_and_shortfall(data.len(), &|range, out| data.copy_part(range, out));
        if mean.is_nan() {
            check::each("data", data.iter(), check::positive)?;
        }
        let shape = gamma_newton(shortfall)?;
        Self::from_rate(shape, check::positive("the fitted rate", shape / mean)?)
    }

    #[inline]
    pub(crate) fn from_valid_rate(shape: f64, rate: f64) -> Self {
        Self::new(shape, Unit::Rate(rate))
    }

    #[inline]
    fn new(shape: f64, given: Unit) -> Self {
        Self {
            kernel: GammaKernel::new(shape),
            given,
            ln_rate: match given {
                Unit::Rate(rate) => rate.ln(),
                Unit::Scale(scale) => -scale.ln(),
            },
            variate: GammaVariate::new(shape),
        }
    }

    /// The shape α.
    #[inline]
    pub fn shape(&self) -> f64 {
        self.kernel.shape()
    }

    /// The rate β.
    #[inline]
    pub fn rate(&self) -> f64 {
        self.times_rate(1.0)
    }

    /// The scale 1/β.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.times_scale(1.0)
    }

    /// The degrees of freedom 2α, as in [`from_dof`](Self::from_dof).
    pub fn dof(&self) -> f64 {
        2.0 * self.shape()
    }

    /// The rate 2β of the 1×1 Wishart, as in [`from_dof`](Self::from_dof).
    pub fn wishart_rate(&self) -> f64 {
        self.times_rate(2.0)
    }

    #[inline]
    fn times_rate(&self, x: f64) -> f64 {
        match self.given {
            Unit::Rate(rate) => x * rate,
            Unit::Scale(scale) => x / scale,
        }
    }

    #[inline]
    pub(crate) fn times_scale(&self, x: f64) -> f64 {
        match self.given {
            Unit::Rate(rate) => x / rate,
            Unit::Scale(scale) => x * scale,
        }
    }

    #[inline]
    pub(crate) fn ln_rate(&self) -> f64 {
        self.ln_rate
    }

    #[inline]
    pub(crate) fn kernel(&self) -> &GammaKernel {
        &self.kernel
    }

    #[inline]
    pub(crate) fn variate(&self) -> &GammaVariate {
        &self.variate
    }

    /// The log of the density at `x`. At 0 it is the limit, which is +∞ for α < 1.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        self.ln_pdf_times_power(0.0, x)
    }

    /// The log of the density times x to the `power`, with the limit at 0.
    #[inline]
    pub(crate) fn ln_pdf_times_power(&self, power: f64, x: f64) -> f64 {
        if x >= 0.0 {
            let ln_scaled = || x.ln() + self.ln_rate;
            self.kernel
                .ln_kernel(power - 1.0, self.times_rate(x), ln_scaled)
                + (1.0 - power) * self.ln_rate
        } else {
            off_support(x)
        }
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the support.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        let scaled = self.times_rate(x);
        if x < 0.0 || x.is_nan() {
            off_support_with_gradient(x)
        } else if self.shape() == 1.0 || scaled == f64::INFINITY {
            (self.ln_pdf(x), -self.rate())
        } else {
            (self.ln_pdf(x), (self.shape() - 1.0 - scaled) / x.abs())
        }
    }

    /// α ln β − ln Γ(α), the constant in the log-density.
    pub fn ln_normalizer(&self) -> f64 {
        self.kernel.ln_peak() + self.shape() * (1.0 - self.ln_mean())
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    pub(crate) fn tail(&self, x: f64) -> Tail {
        if x < 0.0 {
            Tail::BELOW
        } else {
            self.local(x).tail
        }
    }

    #[inline]
    fn local(&self, x: f64) -> Local {
        self.kernel
            .local(self.times_rate(x), || x.ln() + self.ln_rate)
    }

    pub(crate) fn point_with(&self, tails: Tail) -> f64 {
        let start = (self.kernel.ln_guess(tails) - self.ln_rate).exp();
        invert(tails, start, |x| self.local(x))
    }

    /// The mean, α/β.
    #[inline]
    pub fn mean(&self) -> f64 {
        self.times_scale(self.shape())
    }

    /// The variance, α/β².
    pub fn variance(&self) -> f64 {
        self.times_scale(self.mean())
    }

    /// The mode, (α − 1)/β. It is `None` for α < 1, where the density has no bound at 0.
    pub fn mode(&self) -> Option<f64> {
        (self.shape() >= 1.0).then(|| self.times_scale(self.shape() - 1.0))
    }

    /// E ln X = ψ(α) − ln β.
    pub fn mean_ln(&self) -> f64 {
        if self.shape() < 1.0 {
            digamma(self.shape()) - self.ln_rate
        } else {
            digamma_less_ln(self.shape()) + self.ln_mean()
        }
    }

    /// ln(α/β), also where the mean is beyond the range of floats.
    pub(crate) fn ln_mean(&self) -> f64 {
        match self.mean() {
            mean if mean.is_normal() => mean.ln(),
            _ => self.shape().ln() - self.ln_rate,
        }
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.kernel.entropy() + self.mean_ln()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        // One part is due to the shapes, at equal means, and one to the ratio of the means.
        let ln_ratio = || self.ln_mean() - other.ln_mean();
        let matched = match self.mean() {
            mean if mean.is_normal() => other.times_rate(mean),
            _ => scaled_exp(other.shape(), ln_ratio()),
        };
        Ok(ln_gamma_kl(self.shape(), other.shape())
            + deviance_with_ln(other.shape(), matched, ln_ratio))
    }

    /// The log of a draw. It keeps the law at tiny shapes, where `sample` gives the least positive
    /// float for every draw that underflows.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.variate.sample_ln(rng) - self.ln_rate
    }
}

impl Distribution<f64> for Gamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (factor, exponent) = self.variate.sample_parts(rng);
        clamp_positive(scaled_exp(self.times_scale(factor), exponent))
    }
}

/// Equal distributions are equal, whichever constructors made them.
impl PartialEq for Gamma {
    fn eq(&self, other: &Self) -> bool {
        (self.shape(), self.rate(), self.scale()) == (other.shape(), other.rate(), other.scale())
    }
}

forward_density!(Gamma, f64, ln_pdf, pdf);
forward_tails!(Gamma);
