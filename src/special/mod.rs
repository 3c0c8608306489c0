//! Gamma and beta functions, in logs.
//!
//! ```
//! use bartlett::special::{ln_beta, ln_binomial};
//!
//! assert!((ln_binomial(52, 5).exp() - 2_598_960.0).abs() < 1e-6);
//! // B(1, b) is 1/b, which a difference of log-gammas would lose at this size.
//! assert!((ln_beta(1.0, 1e15) + 1e15_f64.ln()).abs() < 1e-13);
//! ```

mod elementary;
mod gamma;
mod stirling;
mod student;

pub use gamma::{
    digamma, ln_beta, ln_binomial, ln_gamma, ln_multivariate_gamma, multivariate_digamma, trigamma,
};

pub(crate) use elementary::*;
pub(crate) use stirling::*;
pub(crate) use student::{StudentKernel, half};
