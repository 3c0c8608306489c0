//! A regression's rows \[x y\], one at a time or as a batch, and the checks of their size.

use std::ops::Range;

use nalgebra::Dyn;

use super::Sums;
use crate::arguments::{AsBatch, Memory, Read, Scattered};
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, copy_axes, with_fused, with_scratch};
use crate::linalg::{AsVector, with_checked_copy};
use crate::special::{Double, DoublesMut};

/// Checks an observation of k regressors and p responses. Unless the `weight` is zero, runs `body`
/// on the row \[x y\].
pub(crate) fn with_row(
    x: &(impl AsVector + ?Sized),
    y: &(impl AsVector + ?Sized),
    (k, p): (usize, usize),
    weight: f64,
    body: impl FnOnce(&[f64]) -> Result<()>,
) -> Result<()> {
    with_scratch(k + p, |row| {
        with_checked_copy("x", x, k, |x| {
            row[..k].copy_from_slice(x);
            Ok(())
        })?;
        with_checked_copy("y", y, p, |y| {
            row[k..].copy_from_slice(y);
            Ok(())
        })?;
        if weight == 0.0 { Ok(()) } else { body(row) }
    })
}

/// Writes a row times the root of its weight.
pub(crate) fn write_weighted(row: &[f64], weight: f64, out: &mut DoublesMut<'_>) {
    with_fused(
        #[inline(always)]
        || {
            let root = Double::from(weight).sqrt();
            out.update(
                #[inline(always)]
                |axis, _| root.scaled(row[axis]).rounded(),
            );
        },
    );
}

/// Refuses a finite row with which the sums would overflow.
pub(crate) fn check_row(sums: Sums<'_>, row: &[f64], weight: f64) -> Result<()> {
    for (axis, x) in row.iter().enumerate() {
        check_column(axis, weight.abs() * x * x)?;
    }
    sums.check_room("[x y]", row, weight)
}

fn check_column(axis: usize, squares: f64) -> Result<()> {
    check::finite(
        format_args!("the sum of squares of column {axis} of [x y]"),
        squares,
    )
    .map(drop)
}

/// Refuses sums in which a column's squares about zero have overflowed.
pub(crate) fn check_lengths(sums: Sums<'_>) -> Result<()> {
    let (axes, weight) = (sums.axes(), sums.weight().abs());
    (0..sums.dim()).try_for_each(|axis| {
        check_column(
            axis,
            weight * axes.origin[axis] * axes.origin[axis] + axes.squares.high[axis],
        )
    })
}

/// The rows \[x y\] of two batches, as one batch.
pub(super) struct Joined<'x, 'y>(pub Points<'x>, pub Points<'y>);

impl AsBatch for Joined<'_, '_> {
    type RowDim = Dyn;
    type ColumnDim = Dyn;
    type RowCount = Dyn;
}

impl Read for Joined<'_, '_> {
    fn lend<U>(
        &self,
        _: &str,
        orientation: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        body(Memory::Scattered(self), orientation)
    }
}

impl Scattered for Joined<'_, '_> {
    fn shape(&self) -> (usize, usize) {
        (self.0.count(), self.0.dim() + self.1.dim())
    }

    fn read(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let (k, count) = (self.0.dim(), rows.len());
        let (of_x, of_y) = (
            columns.start.min(k)..columns.end.min(k),
            columns.start.max(k) - k..columns.end.max(k) - k,
        );
        let (x, y) = out.split_at_mut(of_x.len() * count);
        if !x.is_empty() {
            copy_axes(self.0.part(of_x, rows.clone()), x, count);
        }
        if !y.is_empty() {
            copy_axes(self.1.part(of_y, rows), y, count);
        }
    }
}
