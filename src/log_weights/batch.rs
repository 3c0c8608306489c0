//! Many lists of log weights at once.

use nalgebra::DVector;

use super::greatest_of_list;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, read_points, softmax_points, write_points};
use crate::linalg::AsBatchMut;

/// [`softmax`](super::softmax) of each row of an N×K matrix, in place: the responsibilities of a
/// mixture. Returns the log of the sum of each row's weights.
///
/// A probability below 1e-308 may come out as 0. A refusal changes nothing.
///
/// ```
/// use bartlett::nalgebra::{self, matrix};
///
/// let mut scores = matrix![-800.0, -800.0; 3.0, f64::NEG_INFINITY];
/// let ln_sums = bartlett::log_weights::softmax_rows(&mut scores)?;
/// assert_eq!((scores, ln_sums[1]), (matrix![0.5, 0.5; 1.0, 0.0], 3.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub fn softmax_rows(ln_weights: &mut (impl AsBatchMut + ?Sized)) -> Result<DVector<f64>> {
    softmax_each(ln_weights, Orientation::Rows)
}

/// [`softmax_rows`], for each column of a K×N matrix.
pub fn softmax_columns(ln_weights: &mut (impl AsBatchMut + ?Sized)) -> Result<DVector<f64>> {
    softmax_each(ln_weights, Orientation::Columns)
}

fn softmax_each(
    ln_weights: &mut (impl AsBatchMut + ?Sized),
    orientation: Orientation,
) -> Result<DVector<f64>> {
    if ln_weights.lacks_dim() {
        return Ok(DVector::zeros(0));
    }
    let (dim, count) = read_points("ln_weights", ln_weights, orientation, |lists| {
        check::not_empty("ln_weights", lists.dim())?;
        check::allocatable("ln_weights", lists.count(), 1)?;
        check_lists(lists, orientation).map(|()| (lists.dim(), lists.count()))
    })?;
    let mut ln_sums = vec![0.0; count];
    write_points(
        "ln_weights",
        ln_weights,
        orientation,
        dim,
        |first, lists| {
            let ln_sums = &mut ln_sums[first..first + lists.read().count()];
            if !ln_sums.is_empty() {
                softmax_points(lists, ln_sums);
            }
            Ok(())
        },
    )?;
    Ok(ln_sums.into())
}

fn check_lists(lists: Points<'_>, orientation: Orientation) -> Result<()> {
    if lists.are_finite() {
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
