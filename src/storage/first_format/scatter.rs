//! Whether a stored scatter, or its factor, can have come from data.

use nalgebra::DMatrix;

use super::Ledger;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::View;
use crate::linalg::check_symmetric;

/// The share of its diagonal by which any scatter may fall short of semi-definite.
const SLACK: f64 = 1e-8;

/// A generous bound on the relative rounding of one update.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// Below this spread, squares underflow while the products with other axes do not.
const LEAST_SPREAD: f64 = 1e-145;

/// Refuses a scatter that is not symmetric, or not semi-definite to within the rounding that it may
/// have gathered. Its diagonal is not negative, and `wear` is the greatest of its axes'.
///
/// Removals leave behind the rounding of the greater sums that once were, which the wear and the
/// peak record. They also leave the rounding δ of the mean, times offsets u. As
/// δuᵀ + uδᵀ ⪰ −τuuᵀ − δδᵀ/τ for any τ, a wider diagonal covers both.
pub(super) fn check_scatter(
    scatter: View<'_>,
    ledger: Ledger,
    mean: &[f64],
    wear: f64,
) -> Result<()> {
    check_symmetric("scatter", scatter)?;
    if ledger.weight == 0.0 {
        return Ok(());
    }
    let dim = mean.len();
    let rounding = ROUNDING * dim as f64 * wear.sqrt() * (ledger.peak / ledger.weight);
    let slack = SLACK + rounding;
    let of_mean = rounding / slack.sqrt() * ledger.peak.sqrt();
    let widened = |axis: usize| {
        let spread = scatter[(axis, axis)].sqrt() * (1.0 + slack).sqrt();
        spread.hypot(of_mean * mean[axis]).max(LEAST_SPREAD)
    };
    let spreads: Vec<f64> = (0..dim).map(widened).collect();
    let mut correlations =
        DMatrix::from_fn(dim, dim, |i, j| scatter[(i, j)] / spreads[i] / spreads[j]);
    correlations.fill_diagonal(1.0);
    if correlations.cholesky().is_some() {
        return Ok(());
    }
    let message = "scatter is not positive semi-definite, by more than rounding explains";
    Err(Error::new(ErrorKind::NotPositiveDefinite, message))
}

/// Refuses a finite square matrix that is not the R of a QR decomposition, which may be singular.
pub(super) fn check_upper_factor(upper: &DMatrix<f64>) -> Result<()> {
    for (j, column) in upper.column_iter().enumerate() {
        check::non_negative(format_args!("factor[{j}, {j}]"), column[j])?;
        for (i, &x) in column.iter().enumerate().skip(j + 1) {
            let requirement = "be 0 in an upper-triangular factor";
            check::require(x == 0.0, format_args!("factor[{i}, {j}]"), x, requirement)?;
        }
        let squares = column.iter().map(|x| x * x).sum();
        check::finite(
            format_args!("the sum of squares of column {j} of factor"),
            squares,
        )?;
    }
    Ok(())
}
