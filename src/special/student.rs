//! The part of a t density that does not depend on its location and scale.

use super::{
    LEAST_POSITIVE, LN_2PI, ln_1p_exp, ln_1p_quotient, ln_gamma_ratio_scaled,
    scaled_digamma_less_ln,
};

/// A t in D dimensions with a unit scale matrix, as a function of the squared distance q from its
/// centre. With infinite degrees of freedom it is the Gaussian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StudentKernel {
    dof: f64,
    half_dim: f64,
    ln_normalizer: f64,
}

impl StudentKernel {
    /// `dof` is positive, and may be infinite.
    #[inline]
    pub(crate) fn new(dof: f64, dim: usize) -> Self {
        let half_dim = 0.5 * dim as f64;
        let ln_normalizer = ln_gamma_ratio_scaled(half(dof), half_dim) - half_dim * LN_2PI;
        Self::with_normalizer(dof, dim, ln_normalizer)
    }

    /// The same t, times a constant that gives it this `ln_normalizer`.
    #[inline]
    pub(crate) fn with_normalizer(dof: f64, dim: usize, ln_normalizer: f64) -> Self {
        Self {
            dof,
            half_dim: 0.5 * dim as f64,
            ln_normalizer,
        }
    }

    #[inline]
    pub(crate) fn dof(&self) -> f64 {
        self.dof
    }

    /// ln Γ((ν + D)/2) − ln Γ(ν/2) − (D/2) ln νπ.
    #[inline]
    pub(crate) fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    /// −(ν + D)/2 · ln(1 + q/ν).
    #[inline]
    pub(crate) fn ln_kernel(&self, q: f64) -> f64 {
        if self.dof == f64::INFINITY {
            -0.5 * q
        } else {
            -self.exponent() * ln_1p_quotient(q, self.dof)
        }
    }

    /// [`ln_kernel`](Self::ln_kernel) from ln q, for a q that overflows.
    pub(crate) fn ln_kernel_from_ln(&self, ln_q: f64) -> f64 {
        if self.dof == f64::INFINITY {
            -(ln_q - std::f64::consts::LN_2).exp()
        } else {
            -self.exponent() * ln_1p_exp(ln_q - self.dof.ln())
        }
    }

    /// (ν + D)/2 · [ψ((ν + D)/2) − ψ(ν/2)], less the log normaliser.
    pub(crate) fn entropy(&self) -> f64 {
        if self.dof == f64::INFINITY {
            return self.half_dim - self.ln_normalizer;
        }
        let (shape, exponent) = (half(self.dof), self.exponent());
        exponent * ln_1p_quotient(self.half_dim, shape) + scaled_digamma_less_ln(exponent)
            - exponent / shape * scaled_digamma_less_ln(shape)
            - self.ln_normalizer
    }

    /// (ν + D)/2.
    #[inline]
    pub(crate) fn exponent(&self) -> f64 {
        0.5 * self.dof + self.half_dim
    }
}

/// The gamma shape for these degrees of freedom. It stays positive where halving would round to 0.
#[inline]
pub(crate) fn half(dof: f64) -> f64 {
    (0.5 * dof).max(LEAST_POSITIVE)
}
