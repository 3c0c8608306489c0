//! An [`Spd`] as standard deviations and a correlation matrix.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use crate::check;
use crate::error::Result;
use crate::linalg::{Allocate, IntoSpd, Spd, VectorOf, normalize_rows};
use crate::special::{ln_1p, ln_quotient};

/// How far the diagonal of a correlation matrix may lie from 1.
const UNIT_TOLERANCE: f64 = 1e-8;

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The matrix with the entries σᵢσⱼCᵢⱼ, for positive `std_devs` σ and a `correlation` matrix C,
    /// whose diagonal must be within 1e-8 of 1.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let covariance = Spd::from_correlation([2.0, 5.0], matrix![1.0, 0.6; 0.6, 1.0])?;
    /// assert!((covariance.to_matrix() - matrix![4.0, 6.0; 6.0, 25.0]).norm() < 1e-14);
    /// let (std_devs, correlation) = covariance.to_correlation();
    /// assert!((std_devs[1] - 5.0).abs() < 1e-15);
    /// assert!((correlation.to_matrix()[(0, 1)] - 0.6).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn from_correlation(
        std_devs: impl VectorOf<D>,
        correlation: impl IntoSpd<D>,
    ) -> Result<Self> {
        let correlation = correlation.into_spd("correlation")?;
        let std_devs = std_devs.checked("std_devs", correlation.dim_generic())?;
        check::each("std_devs", std_devs.as_slice(), check::positive)?;
        let mut lower = correlation.correlation_factor("correlation")?;
        for mut column in lower.column_iter_mut() {
            column.component_mul_assign(&std_devs);
        }
        Ok(Self::from_parts(lower, false))
    }

    /// The standard deviations, which are the roots of the diagonal, and the correlation matrix.
    pub fn to_correlation(&self) -> (OVector<f64, D>, Self) {
        let mut lower = self.cholesky();
        let std_devs = normalize_rows(&mut lower);
        (std_devs, Self::from_parts(lower, false))
    }

    /// The lower factor of a correlation matrix. Errors call the matrix `name`.
    pub(crate) fn correlation_factor(&self, name: &str) -> Result<OMatrix<f64, D, D>> {
        let lower = self.cholesky();
        for (i, row) in lower.row_iter().enumerate() {
            let (entry, name) = (row.norm_squared(), format_args!("{name}[{i}, {i}]"));
            check::require(is_unit(entry), name, entry, "be 1 in a correlation matrix")?;
        }
        Ok(lower)
    }

    /// ln |A| if the diagonal is 1. Each pivot is taken from the rest of its row, so the result keeps
    /// its digits near the identity.
    pub(crate) fn correlation_ln_det(&self) -> Option<f64> {
        let direct = self.in_form(false);
        let mut ln_det = 0.0;
        for (i, root) in direct.roots().enumerate() {
            let rest: f64 = (0..i).map(|j| direct.lower[(i, j)].powi(2)).sum();
            let entry = rest + root * root;
            if !is_unit(entry) {
                return None;
            }
            ln_det += if rest < 0.5 {
                ln_1p(-rest / entry)
            } else {
                2.0 * ln_quotient(root, entry.sqrt())
            };
        }
        Some(ln_det)
    }
}

fn is_unit(entry: f64) -> bool {
    (entry - 1.0).abs() <= UNIT_TOLERANCE
}
