//! Gamma and beta functions, in logs.
//!
//! ```
//! use bartlett::special::{ln_beta, ln_binomial};
//!
//! assert!((ln_binomial(52, 5).exp() - 2_598_960.0).abs() < 1e-6);
//! // B(1, b) is 1/b, which a difference of log-gammas would lose at this size.
//! assert!((ln_beta(1.0, 1e15) + 1e15_f64.ln()).abs() < 1e-13);
//! ```

mod divergence;
mod double;
mod elementary;
mod fraction;
mod gamma;
mod gram;
mod incomplete_beta;
mod incomplete_gamma;
mod invert;
mod masses;
mod newton;
mod normal;
mod quadrature;
mod stirling;
mod student;
mod tail;
mod total;
mod truncated_normal;

pub use gamma::{
    digamma, ln_beta, ln_binomial, ln_gamma, ln_multivariate_gamma, multivariate_digamma, trigamma,
};

pub(crate) use divergence::{dirichlet_kl, ln_gamma_kl};
pub(crate) use double::{Double, Doubles, DoublesMut, Float, Tally};
pub(crate) use elementary::*;
pub(crate) use gram::gram_rule;
pub(crate) use incomplete_beta::{BetaKernel, incomplete_beta};
pub(crate) use incomplete_gamma::{GammaKernel, incomplete_gamma};
pub(crate) use invert::{Local, invert};
pub(crate) use masses::*;
pub(crate) use newton::{dirichlet_newton, gamma_newton};
pub(crate) use normal::{
    CENTRE, FAR_TAIL, NEAR_TAIL, Rational, normal_quantile, normal_score, normal_tail,
};
pub(crate) use quadrature::{adaptive_integral, panel};
pub(crate) use stirling::*;
pub(crate) use student::{StudentKernel, half};
pub(crate) use tail::Tail;
pub(crate) use total::*;
pub(crate) use truncated_normal::{Interval, TruncatedNormal};
