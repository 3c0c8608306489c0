//! The χ² distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::Gamma;
use super::forward::{
    forward_density, forward_methods, forward_tails, quantile_methods, tail_methods,
};
use crate::error::Result;
use crate::special::Tail;

/// The χ² distribution: the sum of the squares of k standard Gaussians.
///
/// Its density is x^{k/2−1} exp(−x/2) / (2^{k/2} Γ(k/2)), for x ≥ 0: that of the [`Gamma`] of shape
/// k/2 and rate ½, into which it converts.
///
/// The degrees of freedom k are real, positive and finite.
///
/// In SciPy it is `chi2(df=dof)`, and in Stan `chi_square(dof)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let critical = ChiSquared::new(1.0)?.inverse_sf(0.05)?;
/// assert!((critical - 3.841_458_820_694_126).abs() < 1e-12);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChiSquared {
    gamma: Gamma,
}

impl ChiSquared {
    /// From the degrees of freedom k.
    pub fn new(dof: f64) -> Result<Self> {
        Gamma::from_dof(dof, 1.0).map(|gamma| Self { gamma })
    }

    forward_methods! { to gamma;
        /// The degrees of freedom k.
        pub fn dof() -> f64;
        /// The log of the density at `x`. At 0 it is the limit, which is +∞ for k < 2.
        pub fn ln_pdf(x: f64) -> f64;
        /// The density at `x`.
        pub fn pdf(x: f64) -> f64;
        /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the support.
        pub fn ln_pdf_with_gradient(x: f64) -> (f64, f64);
        /// −(k/2) ln 2 − ln Γ(k/2), the constant in the log-density.
        pub fn ln_normalizer() -> f64;
        fn tail(x: f64) -> Tail;
        fn point_with(tails: Tail) -> f64;
    }

    tail_methods!(f64);
    quantile_methods!();

    forward_methods! { to gamma;
        /// The mean, k.
        pub fn mean() -> f64;
        /// The variance, 2k.
        pub fn variance() -> f64;
        /// The mode, k − 2. It is `None` for k < 2, where the density has no bound at 0.
        pub fn mode() -> Option<f64>;
        /// E ln X = ψ(k/2) + ln 2.
        pub fn mean_ln() -> f64;
        /// The entropy, in nats.
        pub fn entropy() -> f64;
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.gamma.kl_divergence(&other.gamma)
    }

    /// The log of a draw, which keeps the law where draws underflow.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.gamma.sample_ln(rng)
    }
}

impl Distribution<f64> for ChiSquared {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.gamma.sample(rng)
    }
}

impl From<ChiSquared> for Gamma {
    fn from(chi_squared: ChiSquared) -> Self {
        chi_squared.gamma
    }
}

forward_density!(ChiSquared, f64, ln_pdf, pdf);
forward_tails!(ChiSquared);
