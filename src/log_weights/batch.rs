//! Many lists of log weights at once.

use nalgebra::{DVector, Dim, Matrix, RawStorageMut};

use super::greatest_of_list;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, PointsMut, softmax_points, with_slice};

/// [`softmax`](super::softmax) of each row of an N×K matrix, in place: the responsibilities of a
/// mixture. Returns the log of the sum of each row's weights.
///
/// A probability below 1e-308 may come out as 0. A refusal changes nothing.
///
/// ```
/// use bartlett::nalgebra::matrix;
///
/// let mut scores = matrix![-800.0, -800.0; 3.0, f64::NEG_INFINITY];
/// let ln_sums = bartlett::log_weights::softmax_rows(&mut scores)?;
/// assert_eq!((scores, ln_sums[1]), (matrix![0.5, 0.5; 1.0, 0.0], 3.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub fn softmax_rows<R: Dim, C: Dim>(
    ln_weights: &mut Matrix<f64, R, C, impl RawStorageMut<f64, R, C>>,
) -> Result<DVector<f64>> {
    softmax_each(
        PointsMut::new(ln_weights, Orientation::Rows),
        Orientation::Rows,
    )
}

/// [`softmax_rows`], for each column of a K×N matrix.
pub fn softmax_columns<R: Dim, C: Dim>(
    ln_weights: &mut Matrix<f64, R, C, impl RawStorageMut<f64, R, C>>,
) -> Result<DVector<f64>> {
    softmax_each(
        PointsMut::new(ln_weights, Orientation::Columns),
        Orientation::Columns,
    )
}

fn softmax_each(lists: PointsMut<'_>, orientation: Orientation) -> Result<DVector<f64>> {
    check::not_empty("ln_weights", lists.read().dim())?;
    check::readable("ln_weights", lists.read().count(), lists.read().dim())?;
    check::allocatable("ln_weights", lists.read().count(), 1)?;
    let mut ln_sums = vec![0.0; lists.read().count()];
    if !ln_sums.is_empty() {
        check_lists(lists.read(), orientation)?;
        softmax_points(lists, &mut ln_sums);
    }
    Ok(ln_sums.into())
}

fn check_lists(lists: Points<'_>, orientation: Orientation) -> Result<()> {
    let all_finite = |values: &[f64]| {
        values
            .iter()
            .fold(true, |all, x| all & (x.abs() < f64::INFINITY))
    };
    if lists
        .matrix()
        .column_iter()
        .all(|column| with_slice(column, all_finite))
    {
        return Ok(());
    }
    let (_, kind) = orientation.order(("row", "column"));
    for list in 0..lists.count() {
        let entries = (0..lists.dim()).map(|axis| lists.get(axis, list));
        greatest_of_list(
            format_args!("{kind} {list} of ln_weights"),
            entries,
            |axis| {
                let (i, j) = orientation.order((axis, list));
                format!("ln_weights[{i}, {j}]")
            },
        )?;
    }
    Ok(())
}
