//! The least jitter that makes a matrix positive definite.

use nalgebra::{DefaultAllocator, Dim};

use super::validate::{check_square, check_symmetric};
use crate::check;
use crate::error::{Error, Number, Result};
use crate::kernel::view;
use crate::linalg::{Allocate, IntoMatrix, IntoSpd, Spd};

/// The search ends when it knows the jitter to this ratio.
const PRECISION: f64 = 1.001;

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Repairs a symmetric matrix A that [`new`](Self::new) may refuse. Returns A + j·diag(A) and
    /// the jitter j: the least, to 0.1%, for which that is accepted, and 0 if A is.
    ///
    /// Each variance grows by the same share, so units do not matter. It refuses a matrix that needs
    /// more than `max_jitter`, which may be infinite, and one whose diagonal is not positive. The
    /// search takes under twenty factorisations.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let (_, jitter) = Spd::with_jitter(matrix![1.0, 1e9; 1e9, 1e18], 1e-6)?;
    /// assert!(jitter > 0.0 && jitter < 1e-13);
    /// assert!(Spd::with_jitter(matrix![1.0, 2.0; 2.0, 1.0], 1e-6).is_err());
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn with_jitter(matrix: impl IntoMatrix<D, D>, max_jitter: f64) -> Result<(Self, f64)> {
        check::require(
            max_jitter >= 0.0,
            "max_jitter",
            max_jitter,
            "not be negative",
        )?;
        let matrix = matrix.into_matrix("matrix")?;
        let fault = match (&matrix).into_spd("matrix") {
            Ok(sound) => return Ok((sound, 0.0)),
            Err(fault) => fault,
        };
        check_square("matrix", matrix.shape())?;
        check_symmetric("matrix", view(&matrix))?;
        let dim = matrix.nrows();
        for i in 0..dim {
            let (name, entry) = (format_args!("matrix[{i}, {i}]"), matrix[(i, i)]);
            check::require(
                entry > 0.0,
                name,
                entry,
                "be positive for jitter to scale it",
            )?;
        }
        let attempt = |jitter: f64| {
            let mut jittered = matrix.clone();
            (0..dim).for_each(|i| jittered[(i, i)] += jitter * matrix[(i, i)]);
            jittered.into_spd("matrix")
        };
        // This much makes the matrix diagonally dominant (Gershgorin).
        let roots = matrix.map_diagonal(f64::sqrt);
        let row_sum = |i| (0..dim).map(move |j| (i, j));
        let scaled = |(i, j): (usize, usize)| matrix[(i, j)].abs() / roots[i] / roots[j];
        let ample = (0..dim).map(|i| row_sum(i).map(scaled).sum::<f64>());
        let mut high = (2.0 * ample.fold(0.0, f64::max))
            .min(max_jitter)
            .min(f64::MAX);
        let mut best = attempt(high).map_err(|_| {
            let message = format_args!(
                "{fault}, and a jitter of {} does not repair it",
                Number(high)
            );
            Error::new(fault.kind(), message)
        })?;
        // Any less would round away.
        let mut low = 0.5 * f64::EPSILON;
        while high > PRECISION * low {
            let middle = low.sqrt() * high.sqrt();
            match attempt(middle) {
                Ok(repaired) => (best, high) = (repaired, middle),
                Err(_) => low = middle,
            }
        }
        Ok((best, high))
    }
}
