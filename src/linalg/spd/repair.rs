//! The least jitter that makes a matrix positive definite.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::validate::{check_finite, check_square, check_symmetric};
use crate::check;
use crate::error::{Error, Number, Result};
use crate::kernel::{View, view};
use crate::linalg::semidefinite::NoiseLevel;
use crate::linalg::{Allocate, IntoMatrix, IntoSpd, Spd};

/// The search ends when it knows the jitter to this ratio.
const PRECISION: f64 = 1.001;

/// The greatest |aᵢⱼ − aⱼᵢ| / √(aᵢᵢ aⱼⱼ) that is averaged away.
const ASYMMETRY: f64 = 1e-2;

/// Where every entry has noise of one size, no variance grows by more than this share of itself.
const SLIGHT: f64 = 1e-9;

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Repairs a matrix A that [`new`](Self::new) may refuse. Returns A + j·diag(A) and the jitter j:
    /// the least, to 0.1%, for which that is accepted, and 0 if A is.
    ///
    /// Each variance grows by the same share, so units do not matter. That cannot mend a variance
    /// that is itself only rounding, as a Gaussian process has at a training point. For such a matrix,
    /// which is within 1e-10 of its largest variance v, it returns A + jvI. An axis of zeros gets jv.
    ///
    /// Mirrored entries may differ by 1% on a unit diagonal, as those of an inverse in single precision
    /// do, and are averaged. It refuses a matrix that needs more than `max_jitter`, which may be
    /// infinite. The search takes some twenty factorisations.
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
        let mut matrix = matrix.into_matrix("matrix")?;
        if let Ok(sound) = (&matrix).into_spd("matrix") {
            return Ok((sound, 0.0));
        }
        check_square("matrix", matrix.shape())?;
        check_finite("matrix", &matrix)?;
        let largest = NoiseLevel::of(view(&matrix)).and_then(|noise| noise.unit);
        let (dim, variances) = (matrix.nrows(), matrix.diagonal());
        let roots = variances.map(|variance| variance.abs().sqrt());
        for (i, j) in (0..dim).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (a, b) = (matrix[(i, j)], matrix[(j, i)]);
            if largest.is_some() || (a - b).abs() <= ASYMMETRY * roots[i] * roots[j] {
                (matrix[(i, j)], matrix[(j, i)]) = (a.midpoint(b), a.midpoint(b));
            }
        }
        check_symmetric("matrix", view(&matrix))?;
        let fault = match (&matrix).into_spd("matrix") {
            Ok(sound) => return Ok((sound, 0.0)),
            Err(fault) => fault,
        };
        // An axis of zeros has no unit of its own.
        let is_unused = |i: usize| matrix.column(i).iter().all(|&x| x == 0.0);
        let units =
            variances.map_with_location(|i, _, v| if is_unused(i) { variances.max() } else { v });
        let high = max_jitter.min(if largest.is_some() {
            SLIGHT
        } else {
            ample_jitter(view(&matrix), units.as_slice())
        });
        let repaired = least_jitter(&matrix, &units, high)
            .or_else(|| least_jitter(&matrix, &variances.map(|_| largest.unwrap_or(0.0)), high));
        repaired.ok_or_else(|| match units.iter().position(|&unit| unit <= 0.0) {
            Some(i) if largest.is_none() => Error::out_of_range(
                format_args!("matrix[{i}, {i}]"),
                variances[i],
                "be positive for jitter to scale it",
            ),
            _ => Error::new(
                fault.kind(),
                format_args!(
                    "{fault}, and a jitter of {} does not repair it",
                    Number(high)
                ),
            ),
        })
    }
}

/// A jitter that makes a matrix diagonally dominant (Gershgorin).
fn ample_jitter(matrix: View<'_>, units: &[f64]) -> f64 {
    let (dim, root) = (matrix.nrows(), |i: usize| units[i].sqrt());
    let row_sum = |i| {
        (0..dim)
            .map(|j| matrix[(i, j)].abs() / root(i) / root(j))
            .sum::<f64>()
    };
    (2.0 * (0..dim).map(row_sum).fold(0.0, f64::max)).min(f64::MAX)
}

/// The matrix with the least multiple of `units` on its diagonal that makes it definite, and that
/// multiple, if it is at most `high`.
fn least_jitter<D: Dim>(
    matrix: &OMatrix<f64, D, D>,
    units: &OVector<f64, D>,
    mut high: f64,
) -> Option<(Spd<D>, f64)>
where
    DefaultAllocator: Allocate<D>,
{
    let attempt = |jitter: f64| {
        let mut jittered = matrix.clone();
        (0..units.len()).for_each(|i| jittered[(i, i)] += jitter * units[i]);
        jittered.into_spd("matrix").ok()
    };
    // Any less would round away.
    let (mut best, mut low) = (attempt(high)?, 0.5 * f64::EPSILON);
    while high > PRECISION * low {
        let middle = low.sqrt() * high.sqrt();
        match attempt(middle) {
            Some(repaired) => (best, high) = (repaired, middle),
            None => low = middle,
        }
    }
    Some((best, high))
}
