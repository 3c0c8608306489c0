//! Student's t distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::location_scale::LocationScale;
use crate::check;
use crate::error::Result;
use crate::special::{
    BetaKernel, Local, StudentKernel, Tail, half, invert, normal_score, normal_tail, scaled_exp,
};
use crate::variate::{GammaVariate, standard_normal};

/// Student's t distribution: a Gaussian whose variance is uncertain, and so has heavy tails.
///
/// Its density is in proportion to (1 + (x − μ)²/(νσ²))^{−(ν+1)/2}.
///
/// The degrees of freedom ν are positive; at `INFINITY` it is the Gaussian. The location μ is
/// finite. The scale σ, or its square, is positive and finite.
///
/// In SciPy it is `t(df=dof, loc=location, scale=scale)`, and in Stan
/// `student_t(dof, location, scale)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let t = StudentT::from_scale(10.0, 0.0, 1.0)?;
/// assert!((t.quantile(0.975)? - 2.228_138_851_986_274).abs() < 1e-12);
/// assert_eq!(t.variance(), Some(1.25));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StudentT {
    kernel: StudentKernel,
    axis: LocationScale,
    squared_scale: f64,
    /// z²/ν has the law of this beta's odds. Neither it nor the variate is used at ν = ∞.
    squared: BetaKernel,
    variate: GammaVariate,
}

impl StudentT {
    /// From the degrees of freedom ν, the location μ and the scale σ.
    pub fn from_scale(dof: f64, location: f64, scale: f64) -> Result<Self> {
        check::positive("scale", scale)?;
        Self::new(dof, location, scale, scale * scale)
    }

    /// From the degrees of freedom ν, the location μ and the squared scale σ².
    pub fn from_squared_scale(dof: f64, location: f64, squared_scale: f64) -> Result<Self> {
        check::positive("squared_scale", squared_scale)?;
        Self::new(dof, location, squared_scale.sqrt(), squared_scale)
    }

    /// The Cauchy distribution, which is the t with one degree of freedom.
    ///
    /// ```
    /// let wide = bartlett::StudentT::cauchy(0.0, 2.5)?;
    /// assert!((wide.cdf(2.5) - 0.75).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn cauchy(location: f64, scale: f64) -> Result<Self> {
        Self::from_scale(1.0, location, scale)
    }

    fn new(dof: f64, location: f64, scale: f64, squared_scale: f64) -> Result<Self> {
        check::require(dof > 0.0, "dof", dof, "be positive")?;
        let axis = LocationScale::new(check::finite("location", location)?, scale);
        Ok(Self::from_valid(dof, axis, squared_scale))
    }

    pub(crate) fn from_valid(dof: f64, axis: LocationScale, squared_scale: f64) -> Self {
        let shape = half(dof.min(f64::MAX));
        Self {
            kernel: StudentKernel::new(dof, 1),
            axis,
            squared_scale,
            squared: BetaKernel::new(0.5, shape),
            variate: GammaVariate::new(shape),
        }
    }

    /// The degrees of freedom ν.
    #[inline]
    pub fn dof(&self) -> f64 {
        self.kernel.dof()
    }

    /// The location μ.
    #[inline]
    pub fn location(&self) -> f64 {
        self.axis.location
    }

    /// The scale σ.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.axis.scale
    }

    /// The squared scale σ².
    #[inline]
    pub fn squared_scale(&self) -> f64 {
        self.squared_scale
    }

    #[inline]
    fn is_gaussian(&self) -> bool {
        self.dof() == f64::INFINITY
    }

    /// The log of the density at `x`.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        let z = self.axis.standardize(x);
        let ln_kernel = if z * z < f64::INFINITY {
            self.kernel.ln_kernel(z * z)
        } else {
            self.kernel
                .ln_kernel_from_ln(2.0 * self.axis.ln_distance(x))
        };
        self.ln_normalizer() + ln_kernel
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        let (dof, z) = (self.dof(), self.axis.standardize(x));
        // (ν + 1)z/(ν + z²), with no term that overflows before the result does.
        let pull = if self.is_gaussian() {
            z
        } else {
            (dof / (dof + 1.0) / z + z / (dof + 1.0)).recip()
        };
        (self.ln_pdf(x), -pull / self.scale())
    }

    /// ln Γ((ν + 1)/2) − ln Γ(ν/2) − ½ ln νπσ², the constant in the log-density.
    #[inline]
    pub fn ln_normalizer(&self) -> f64 {
        self.kernel.ln_normalizer() - self.axis.ln_scale
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    fn tail(&self, x: f64) -> Tail {
        let z = self.axis.standardize(x);
        if self.is_gaussian() {
            return normal_tail(z);
        }
        let distance = self.local(z, || self.axis.ln_distance(x));
        distance.tail.unfold().flip_if(z < 0.0)
    }

    /// The law of the distance from the location, at the distance σ|z|.
    #[inline]
    fn local(&self, z: f64, ln_z: impl FnOnce() -> f64) -> Local {
        let ln_odds = || 2.0 * ln_z() - self.dof().ln();
        self.squared
            .local_at_odds(z * (z / self.dof()), ln_odds)
            .sqrt()
    }

    fn point_with(&self, tails: Tail) -> f64 {
        if self.is_gaussian() {
            return self.axis.restore(normal_score(tails));
        }
        let (smaller, side) = tails.smaller_with_side();
        let goal = Tail::from_upper(2.0 * smaller);
        let ln_z = 0.5 * (self.squared.ln_guess(goal) + self.dof().ln());
        let distance = invert(goal, (ln_z + self.axis.ln_scale).exp(), |distance| {
            self.local(distance / self.scale(), || {
                distance.ln() - self.axis.ln_scale
            })
        });
        self.location() + distance.copysign(side)
    }

    /// The mean, which is the location. It is `None` for ν ≤ 1.
    pub fn mean(&self) -> Option<f64> {
        (self.dof() > 1.0).then_some(self.location())
    }

    /// The variance, νσ²/(ν − 2). It is infinite for 1 < ν ≤ 2, and `None` for ν ≤ 1.
    pub fn variance(&self) -> Option<f64> {
        match self.dof() {
            ..=1.0 => None,
            ..=2.0 => Some(f64::INFINITY),
            dof => Some(self.squared_scale * (1.0 + 2.0 / (dof - 2.0))),
        }
    }

    /// The mode, which is the location.
    pub fn mode(&self) -> f64 {
        self.location()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.kernel.entropy() + self.axis.ln_scale
    }
}

impl Distribution<f64> for StudentT {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let normal = standard_normal(rng);
        if self.is_gaussian() {
            return self.axis.draw_at(self.scale() * normal);
        }
        if self.dof() == 1.0 {
            // The Cauchy is a ratio of normals, which spares the square root.
            let divisor = standard_normal(rng).abs().max(f64::MIN_POSITIVE);
            return self.axis.draw_at(self.scale() * (normal / divisor));
        }
        let (factor, exponent) = self.variate.sample_parts(rng);
        let z = normal * (self.squared.shapes().1 / factor).sqrt();
        let distance = scaled_exp(self.scale() * z.abs(), -0.5 * exponent);
        self.axis.draw_at(distance.copysign(z))
    }
}

forward_density!(StudentT, f64, ln_pdf, pdf);
forward_tails!(StudentT);
