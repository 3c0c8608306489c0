//! A covariance without the directions whose variance is below a tolerance.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::{DROPPED_DEVIATIONS, Semidefinite};
use crate::check;
use crate::error::{Error, Number, Result};
use crate::kernel::{View, dot, orthogonalize_columns, view, with_scratch};
use crate::linalg::{Allocate, Structure};

impl<D: Dim> Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// [`from_covariance`](Self::from_covariance), with each eigenvalue that is within `tolerance`
    /// of 0 taken as 0.
    pub(crate) fn with_tolerance(
        mut matrix: OMatrix<f64, D, D>,
        centre: &OVector<f64, D>,
        tolerance: f64,
    ) -> Result<Self> {
        check::non_negative("tolerance", tolerance)?;
        // A cut above the noise would also drop eigenvalues that exceed the tolerance.
        let fault = match Self::from_covariance_with("covariance", view(&matrix), |_| None, centre)
        {
            Ok(whole) => return whole.truncated(centre, 0.0, tolerance),
            Err(fault)
                if matrix.is_square() && fault.kind() == crate::ErrorKind::NotPositiveDefinite =>
            {
                fault
            }
            Err(fault) => return Err(fault),
        };
        // Adding the tolerance to every eigenvalue gives a matrix that has a factor.
        for j in 0..centre.len() {
            matrix[(j, j)] += tolerance;
            for i in 0..j {
                let (a, b) = (matrix[(i, j)], matrix[(j, i)]);
                if (a - b).abs() <= tolerance {
                    (matrix[(i, j)], matrix[(j, i)]) = (a.midpoint(b), a.midpoint(b));
                }
            }
        }
        let shifted = Self::from_covariance("covariance", view(&matrix), centre).map_err(|_| {
            let message = format!(
                "{fault}, which a tolerance of {} does not cover",
                Number(tolerance)
            );
            Error::new(fault.kind(), message)
        })?;
        shifted.truncated(centre, tolerance, tolerance)
    }

    /// Takes `shift` from each eigenvalue, and drops those that are then below the `tolerance`.
    fn truncated(self, centre: &OVector<f64, D>, shift: f64, tolerance: f64) -> Result<Self> {
        let dim = self.dim();
        with_scratch(dim * (self.rank + 1), |scratch| {
            let (slack, factor) = scratch.split_at_mut(dim);
            factor.copy_from_slice(self.model().factor.entries);
            orthogonalize_columns(factor, dim);
            let mut rank = 0;
            for column in factor.chunks_exact_mut(dim) {
                let square = dot(column, column).max(f64::MIN_POSITIVE);
                let stretch = (1.0 - shift / square).abs().sqrt();
                if square - shift >= tolerance {
                    column.iter_mut().for_each(|x| *x *= stretch);
                    rank += 1;
                } else {
                    for (slack, x) in slack.iter_mut().zip(column) {
                        *slack = slack.hypot(DROPPED_DEVIATIONS * stretch * std::mem::take(x));
                    }
                }
            }
            if rank == self.rank && shift == 0.0 {
                return Ok(self);
            }
            let mut result = Self::from_factor(
                View::from_slice_with_strides(factor, dim, self.rank, 1, dim),
                centre,
            )?;
            (0..dim).for_each(|axis| slack[axis] += self.as_root().slack(axis));
            result.add_slack(slack);
            Ok(result)
        })
    }
}
