//! The inverse χ² distribution, plain and scaled.

use rand::Rng;
use rand::distr::Distribution;

use super::InverseGamma;
use super::forward::{
    forward_density, forward_methods, forward_tails, quantile_methods, tail_methods,
};
use crate::check;
use crate::error::Result;
use crate::special::{Tail, half};

/// The inverse χ² distribution: 1/χ²ₖ, or k s²/χ²ₖ, which is what k observations of mean square s²
/// say of a variance.
///
/// Its density is that of the [`InverseGamma`] of shape k/2 and scale k s²/2, into which it
/// converts. The plain form has s² = 1/k.
///
/// The degrees of freedom k, the variance s² and their product are positive and finite.
///
/// In SciPy it is `invgamma(a=dof / 2, scale=dof * variance / 2)`, and in Stan
/// `inv_chi_square(dof)` or `scaled_inv_chi_square(dof, sqrt(variance))`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let belief = InverseChiSquared::from_variance(10.0, 4.0)?;
/// assert_eq!(belief.squared_scale(), 4.0);
/// assert_eq!(belief.mean(), Some(5.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseChiSquared {
    dof: f64,
    squared_scale: f64,
    inverse_gamma: InverseGamma,
}

impl InverseChiSquared {
    /// The law of 1/χ²ₖ, from the degrees of freedom k.
    pub fn new(dof: f64) -> Result<Self> {
        Ok(Self {
            dof,
            squared_scale: check::positive("dof", dof)?.recip(),
            inverse_gamma: InverseGamma::new(half(dof), 0.5)?,
        })
    }

    /// The law of k s²/χ²ₖ, from the degrees of freedom k and the variance s².
    pub fn from_variance(dof: f64, variance: f64) -> Result<Self> {
        let product = check::positive("dof", dof)? * check::positive("variance", variance)?;
        let scale = half(check::positive("dof × variance", product)?);
        Ok(Self {
            dof,
            squared_scale: variance,
            inverse_gamma: InverseGamma::new(half(dof), scale)?,
        })
    }

    /// The degrees of freedom k.
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// The parameter s², which [`from_variance`](Self::from_variance) takes. The distribution's
    /// own variance is [`variance`](Self::variance).
    pub fn squared_scale(&self) -> f64 {
        self.squared_scale
    }

    forward_methods! { to inverse_gamma;
        /// The log of the density at `x`.
        pub fn ln_pdf(x: f64) -> f64;
        /// The density at `x`.
        pub fn pdf(x: f64) -> f64;
        /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the support.
        pub fn ln_pdf_with_gradient(x: f64) -> (f64, f64);
        /// (k/2) ln(k s²/2) − ln Γ(k/2), the constant in the log-density.
        pub fn ln_normalizer() -> f64;
        fn tail(x: f64) -> Tail;
        fn point_with(tails: Tail) -> f64;
    }

    tail_methods!(f64);
    quantile_methods!();

    forward_methods! { to inverse_gamma;
        /// The mean, k s²/(k − 2). It is `Some(INFINITY)` for k ≤ 2.
        pub fn mean() -> Option<f64>;
        /// The variance, 2 mean²/(k − 4). It is infinite for 2 < k ≤ 4, and `None` for k ≤ 2.
        pub fn variance() -> Option<f64>;
        /// The mode, k s²/(k + 2).
        pub fn mode() -> f64;
        /// E ln X = ln(k s²/2) − ψ(k/2).
        pub fn mean_ln() -> f64;
        /// The entropy, in nats.
        pub fn entropy() -> f64;
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.inverse_gamma.kl_divergence(&other.inverse_gamma)
    }

    /// The log of a draw, which keeps the law where draws overflow.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.inverse_gamma.sample_ln(rng)
    }
}

impl Distribution<f64> for InverseChiSquared {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.inverse_gamma.sample(rng)
    }
}

impl From<InverseChiSquared> for InverseGamma {
    fn from(inverse_chi_squared: InverseChiSquared) -> Self {
        inverse_chi_squared.inverse_gamma
    }
}

forward_density!(InverseChiSquared, f64, ln_pdf, pdf);
forward_tails!(InverseChiSquared);
