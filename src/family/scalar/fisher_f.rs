//! The F distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::{off_support, off_support_with_gradient};
use crate::check;
use crate::error::Result;
use crate::special::{
    BetaKernel, Local, Tail, clamp_positive, half, invert, ln_quotient, scaled_digamma_less_ln,
    scaled_exp, xlogy,
};
use crate::variate::GammaRatio;

/// The F distribution: the ratio (χ²ₘ/m)/(χ²ₙ/n) of two independent estimates of one variance.
///
/// Its density is (m/n)^{m/2} x^{m/2−1} (1 + mx/n)^{−(m+n)/2} / B(m/2, n/2), for x ≥ 0.
///
/// The degrees of freedom m (`dof1`) and n (`dof2`) are real, positive and finite.
///
/// In SciPy it is `f(dfn=dof1, dfd=dof2)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// // F(1, k) is the square of a t with k degrees of freedom.
/// let p_value = FisherF::new(1.0, 12.0)?.sf(9.0);
/// assert!((p_value - 2.0 * StudentT::from_scale(12.0, 0.0, 1.0)?.sf(3.0)).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FisherF {
    /// mX/n has the law of this beta's odds.
    kernel: BetaKernel,
    /// ln(m/n).
    ln_ratio: f64,
    odds: GammaRatio,
}

impl FisherF {
    /// From the degrees of freedom of the numerator and of the denominator.
    pub fn new(dof1: f64, dof2: f64) -> Result<Self> {
        let a = half(check::positive("dof1", dof1)?);
        let b = half(check::positive("dof2", dof2)?);
        Ok(Self {
            kernel: BetaKernel::new(a, b),
            ln_ratio: ln_quotient(a, b),
            odds: GammaRatio::new(a, b),
        })
    }

    /// The degrees of freedom m of the numerator.
    #[inline]
    pub fn dof1(&self) -> f64 {
        2.0 * self.kernel.shapes().0
    }

    /// The degrees of freedom n of the denominator.
    #[inline]
    pub fn dof2(&self) -> f64 {
        2.0 * self.kernel.shapes().1
    }

    /// mx/n.
    #[inline]
    fn odds_at(&self, x: f64) -> f64 {
        match self.dof1() / self.dof2() {
            ratio if ratio.is_normal() => ratio * x,
            _ => scaled_exp(x, self.ln_ratio),
        }
    }

    /// The log of the density at `x`. At 0 it is the limit, which is +∞ for m < 2.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if x > 0.0 {
            let ln_x = x.ln();
            self.kernel
                .ln_kernel_at_odds(self.odds_at(x), ln_x + self.ln_ratio)
                - ln_x
        } else if x == 0.0 {
            xlogy(self.dof1() - 2.0, 0.0)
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
        if x < 0.0 || x.is_nan() {
            return off_support_with_gradient(x);
        }
        let ((a, b), odds) = (self.kernel.shapes(), self.odds_at(x));
        let gradient = if a == 1.0 {
            -(1.0 + b) / (b + x)
        } else {
            ((a - 1.0) / (1.0 + odds) - (b + 1.0) / (1.0 + odds.recip())) / x.abs()
        };
        (self.ln_pdf(x), gradient)
    }

    /// (m/2) ln(m/n) − ln B(m/2, n/2), the constant in the log-density.
    pub fn ln_normalizer(&self) -> f64 {
        self.kernel.shapes().0 * self.ln_ratio - self.kernel.ln_beta()
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    fn tail(&self, x: f64) -> Tail {
        if x <= 0.0 {
            Tail::BELOW
        } else {
            self.local(x).tail
        }
    }

    #[inline]
    fn local(&self, x: f64) -> Local {
        self.kernel
            .local_at_odds(self.odds_at(x), || x.ln() + self.ln_ratio)
    }

    fn point_with(&self, tails: Tail) -> f64 {
        let start = (self.kernel.ln_guess(tails) - self.ln_ratio).exp();
        invert(tails, start, |x| self.local(x))
    }

    /// The mean, n/(n − 2). It is `Some(INFINITY)` for n ≤ 2.
    pub fn mean(&self) -> Option<f64> {
        Some(self.dof2() / (self.dof2() - 2.0).max(0.0))
    }

    /// The variance, 2 mean² (m + n − 2)/(m(n − 4)). It is infinite for 2 < n ≤ 4, and `None` for
    /// n ≤ 2.
    pub fn variance(&self) -> Option<f64> {
        let (m, n, mean) = (self.dof1(), self.dof2(), self.mean()?);
        if n > 4.0 {
            Some(2.0 * mean * mean * ((n - 4.0).recip() + (n - 2.0) / (n - 4.0) / m))
        } else {
            (n > 2.0).then_some(f64::INFINITY)
        }
    }

    /// The mode, (m − 2)/m · n/(n + 2). It is `None` for m < 2, where the density has no bound at 0.
    pub fn mode(&self) -> Option<f64> {
        let (m, n) = (self.dof1(), self.dof2());
        (m >= 2.0).then(|| (m - 2.0) / m * (n / (n + 2.0)))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        // E ln X = (ψ(a) − ln a) − (ψ(b) − ln b), over one divisor lest both terms overflow.
        let (a, b) = self.kernel.shapes();
        let least = a.min(b);
        let term = |shape: f64| scaled_digamma_less_ln(shape) * (least / shape);
        self.kernel.entropy() + (term(a) - term(b)) / least
    }
}

impl Distribution<f64> for FisherF {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (a, b) = self.kernel.shapes();
        let (numerator, denominator, exponent) = self.odds.sample_parts(rng);
        let factor = (numerator * b) / (denominator * a);
        clamp_positive(if factor.is_normal() {
            scaled_exp(factor, exponent)
        } else {
            (ln_quotient(numerator, denominator) - self.ln_ratio + exponent).exp()
        })
    }
}

forward_density!(FisherF, f64, ln_pdf, pdf);
forward_tails!(FisherF);
