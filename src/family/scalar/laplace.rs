//! The Laplace distribution.

use std::f64::consts::LN_2;

use rand::distr::Distribution;
use rand::{Rng, RngExt};

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::location_scale::LocationScale;
use crate::check;
use crate::error::Result;
use crate::special::{Tail, unit_deviance_of_quotient, x_minus_ln_1p};
use crate::variate::standard_exponential;

/// The Laplace, or double exponential, distribution: errors whose best summary is their median.
///
/// Its density is exp(−|x − μ|/b) / (2b).
///
/// The location μ is finite, and the scale b is positive and finite.
///
/// In SciPy it is `laplace(loc=location, scale=scale)`, and in Stan
/// `double_exponential(location, scale)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let noise = Laplace::new(1.0, 2.0)?;
/// assert_eq!(noise.variance(), 8.0);
/// assert!((noise.sf(3.0) - 0.5 * (-1.0_f64).exp()).abs() < 1e-16);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Laplace {
    axis: LocationScale,
}

impl Laplace {
    /// From the location μ and the scale b.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self> {
        let location = check::finite("location", location)?;
        let axis = LocationScale::new(location, check::positive("scale", scale)?);
        Ok(Self { axis })
    }

    /// The location μ.
    #[inline]
    pub fn location(&self) -> f64 {
        self.axis.location
    }

    /// The scale b.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.axis.scale
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        self.ln_normalizer() - self.axis.standardize(x).abs()
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`. At the location, where there is
    /// no derivative, it gives the subgradient 0.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        let offset = self.location() - x;
        let sign = if offset == 0.0 { 0.0 } else { offset.signum() };
        (self.ln_pdf(x), sign / self.scale())
    }

    /// −ln 2b, the constant in the log-density.
    #[inline]
    pub fn ln_normalizer(&self) -> f64 {
        -LN_2 - self.axis.ln_scale
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    fn tail(&self, x: f64) -> Tail {
        let z = self.axis.standardize(x);
        Tail::from_lower_parts(0.5, -z.abs()).flip_if(z > 0.0)
    }

    #[inline]
    fn point_with(&self, tails: Tail) -> f64 {
        let (smaller, side) = tails.smaller_with_side();
        self.axis.restore((2.0 * smaller).ln().copysign(side))
    }

    /// The mean, which is the location.
    pub fn mean(&self) -> f64 {
        self.location()
    }

    /// The mode, which is the location.
    pub fn mode(&self) -> f64 {
        self.location()
    }

    /// The variance, 2b².
    pub fn variance(&self) -> f64 {
        2.0 * self.scale() * self.scale()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        1.0 - self.ln_normalizer()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        // The shift adds (b/b′)(d + e⁻ᵈ − 1), where d is its size in units of b.
        let distance = self.axis.standardize(other.location()).abs();
        let decay = (-distance).exp_m1();
        let share = match distance {
            0.0 => 0.0,
            ..1.0 => x_minus_ln_1p(decay) / distance,
            _ => 1.0 + decay / distance,
        };
        let shift = other.axis.standardize(self.location()).abs();
        let shift_term = if share == 0.0 { 0.0 } else { shift * share };
        Ok(shift_term + unit_deviance_of_quotient(self.scale(), other.scale()))
    }
}

impl Distribution<f64> for Laplace {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let distance = self.scale() * standard_exponential(rng);
        self.axis
            .draw_at(distance.copysign(f64::from(rng.random::<i32>())))
    }
}

forward_density!(Laplace, f64, ln_pdf, pdf);
forward_tails!(Laplace);
