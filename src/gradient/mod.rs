//! The gradients of log-likelihoods in the parameters, which `ln_likelihood_with_gradient` returns.
//!
//! A gradient's methods are named for the family's parameters. Each is computed when it is called.
//! The gradient in a symmetric matrix Σ is the symmetric G with d ln p = tr(G dΣ), and `factor` is
//! the lower triangle of derivatives in the entries of [`Spd::cholesky`](crate::Spd::cholesky).
//!
//! ```
//! use bartlett::nalgebra::matrix;
//! use bartlett::prelude::*;
//!
//! let stats = GaussianStats::from_rows(&matrix![4.9, 3.0; 5.4, 3.9; 4.6, 3.1; 5.0, 3.6])?;
//! let (_, gradient) = MultivariateGaussian::fit(&stats)?.ln_likelihood_with_gradient(&stats)?;
//! // At the maximum, the gradient is 0 in every form.
//! assert!(gradient.mean().norm() < 1e-9 && gradient.factor().norm() < 1e-9);
//! # Ok::<(), bartlett::Error>(())
//! ```

mod diagonal;
mod dirichlet;
mod gamma;
mod gaussian;
mod low_rank;
mod products;
mod ratios;
mod t;
mod whitening;
mod wishart;

pub use diagonal::{DiagonalGaussianGradient, GaussianGradient, SphericalGaussianGradient};
pub use dirichlet::{BetaGradient, DirichletGradient};
pub use gamma::{GammaGradient, InverseGammaGradient};
pub use gaussian::MultivariateGaussianGradient;
pub use low_rank::LowRankGaussianGradient;
pub use t::{MultivariateTGradient, StudentTGradient};
pub use wishart::{InverseWishartGradient, WishartGradient};

use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Orientation, Points, read_points, with_fused};
use crate::linalg::{AsVector, saturate};
use crate::stats::Sums;

/// Writes a family's two calls on a batch, which forward to
/// `fn differentiate_batch(&self, Points) -> Result<(f64, $gradient)>`.
macro_rules! likelihood_calls {
    ($gradient:ty, $(#[$doc:meta])*) => {
        /// The log-likelihood of the rows of an N×D [batch](crate::linalg::AsBatch), and its
        /// gradient in the parameters.
        ///
        $(#[$doc])*
        pub fn ln_likelihood_with_gradient_rows(
            &self,
            data: &(impl $crate::linalg::AsBatch + ?Sized),
        ) -> Result<(f64, $gradient)> {
            super::likelihood_calls!(@ self, data, Rows)
        }

        /// [`ln_likelihood_with_gradient_rows`](Self::ln_likelihood_with_gradient_rows) for the
        /// columns of a D×N batch.
        pub fn ln_likelihood_with_gradient_columns(
            &self,
            data: &(impl $crate::linalg::AsBatch + ?Sized),
        ) -> Result<(f64, $gradient)> {
            super::likelihood_calls!(@ self, data, Columns)
        }
    };
    (@ $family:ident, $data:ident, $orientation:ident) => {{
        use $crate::kernel::{Orientation, read_points_of};
        read_points_of("data", $data, Orientation::$orientation, $family.dim(), |points| {
            $family.differentiate_batch(points)
        })
    }};
}
use likelihood_calls;

/// Runs `body` on a vector's numbers, as points of one axis.
fn read_numbers<T>(
    data: &(impl AsVector + ?Sized),
    body: impl FnOnce(Points<'_>) -> Result<T>,
) -> Result<T> {
    read_points("data", &data.as_entries(), Orientation::Rows, body)
}

/// Writes √n (x̄ − `centre`). Its outer product and the scatter add up to Σ (x − `centre`)(x − `centre`)ᵀ.
/// Returns whether there is any scatter.
fn write_mean_offset(sums: Sums<'_>, centre: &[f64], zeros: &mut [f64]) -> bool {
    let (root, mut varies) = (sums.weight().sqrt(), false);
    with_fused(
        #[inline(always)]
        || {
            let moments = sums.moments();
            for axis in 0..if root > 0.0 { sums.dim() } else { 0 } {
                let (mean, squares) = moments(axis);
                zeros[axis] = root * (mean - centre[axis].into()).high;
                varies |= squares > 0.0;
            }
        },
    );
    varies
}

/// The greatest float in place of an overflow, so that a count of 0 times it is 0.
fn saturated(mut x: f64) -> f64 {
    saturate(std::slice::from_mut(&mut x));
    x
}

/// Applies a check to every entry of a batch. A point of one number has one index.
fn check_entries(
    points: Points<'_>,
    check: impl Fn(&dyn std::fmt::Display, f64) -> Result<f64>,
) -> Result<()> {
    for point in 0..points.count() {
        for axis in 0..points.dim() {
            let ((row, column), x) = (points.index(axis, point), points.get(axis, point));
            match points.dim() {
                1 => check(&format_args!("data[{point}]"), x)?,
                _ => check(&format_args!("data[{row}, {column}]"), x)?,
            };
        }
    }
    Ok(())
}

/// Passes a log-likelihood through if it is finite, and otherwise blames an entry or the overflow.
fn finite_for(points: Points<'_>, ln_likelihood: f64) -> Result<f64> {
    if !ln_likelihood.is_finite() {
        check_entries(points, |name, x| check::finite(name, x))?;
    }
    finite(ln_likelihood)
}

/// Refuses a log-likelihood that has overflowed, since its gradient then has too.
fn finite(ln_likelihood: f64) -> Result<f64> {
    if ln_likelihood.is_finite() {
        // Adding zero turns the −0 of no data into 0.
        return Ok(ln_likelihood + 0.0);
    }
    let message = "the log-likelihood of data overflows, but they must lie near enough to the family for it to be finite";
    Err(Error::new(ErrorKind::OutOfRange, message))
}
