//! Batches and vectors that are `ndarray` arrays.

use std::ops::Range;

use nalgebra::{DVectorView, DVectorViewMut, Dyn, Scalar, U1};
use ndarray::{ArrayRef1, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, Slice};

use super::batch::{AsBatch, AsBatchMut, Element, Memory, Orientation, Read, Scattered, Write};
use super::entries::{Entries, EntriesMut, Line, LineMut};
use super::vector::{AsVector, AsVectorMut, not_a_column};
use super::views::{View, ViewMut};
use crate::error::Result;

impl<T: Element> AsBatch for ArrayRef2<T> {
    type RowDim = Dyn;
    type ColumnDim = Dyn;
    type RowCount = Dyn;
}

/// Whether an array's rows run along its memory, more than its columns do.
fn is_by_rows<T>(array: &ArrayRef2<T>) -> bool {
    let [down, across] = [0, 1].map(|axis| match array.len_of(Axis(axis)) {
        ..=1 => usize::MAX,
        _ => array.strides()[axis].unsigned_abs(),
    });
    across < down
}

impl<T: Element> Read for ArrayRef2<T> {
    fn lend<U>(
        &self,
        _: &str,
        orientation: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        let (lines, orientation) = match is_by_rows(self) {
            true => (self.view(), orientation.transposed()),
            false => (self.t(), orientation),
        };
        let (count, length) = lines.dim();
        let memory = match lines.as_slice() {
            Some(all) => T::memory(View::from_slice_with_strides(all, length, count, 1, length)),
            None => Memory::Scattered(&lines),
        };
        body(memory, orientation)
    }
}

/// Each row of the array is a column of the matrix.
impl<T: Element> Scattered for ArrayView2<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.ncols(), self.nrows())
    }

    fn read(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        if let [only] = out {
            *only = self[(columns.start, rows.start)].into();
            return;
        }
        let lines = self.slice_axis(Axis(0), Slice::from(columns));
        let block = lines.slice_axis(Axis(1), Slice::from(rows));
        ArrayViewMut2::from_shape(block.dim(), out)
            .expect("`out` holds the block")
            .zip_mut_with(&block, |to, &from| *to = from.into());
    }
}

impl AsBatchMut for ArrayRef2<f64> {}

impl Write for ArrayRef2<f64> {
    fn in_place(&mut self, orientation: Orientation) -> Option<(ViewMut<'_>, Orientation)> {
        let (lines, orientation) = match is_by_rows(self) {
            true => (self.view_mut(), orientation.transposed()),
            false => (self.view_mut().reversed_axes(), orientation),
        };
        let ((count, length), all) = (lines.dim(), lines.into_slice()?);
        let matrix = ViewMut::from_slice_with_strides_mut(all, length, count, 1, length);
        Some((matrix, orientation))
    }

    #[inline(always)]
    fn set(&mut self, row: usize, column: usize, value: f64) {
        let index = if is_by_rows(self) {
            (column, row)
        } else {
            (row, column)
        };
        self[index] = value;
    }
}

impl<T: Element> AsBatch for ArrayRef1<T> {
    type RowDim = U1;
    type ColumnDim = U1;
    type RowCount = Dyn;
}

impl<T: Element> Read for ArrayRef1<T> {
    fn lend<U>(
        &self,
        name: &str,
        _: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        let column = self.view().insert_axis(Axis(1));
        ArrayRef2::lend(&column, name, Orientation::Rows, body)
    }
}

impl AsBatchMut for ArrayRef1<f64> {}

impl Write for ArrayRef1<f64> {
    fn in_place(&mut self, orientation: Orientation) -> Option<(ViewMut<'_>, Orientation)> {
        self.as_slice_mut()?.in_place(orientation)
    }

    /// One of the two indices is 0.
    fn set(&mut self, row: usize, column: usize, value: f64) {
        self[row + column] = value;
    }
}

impl<T: Scalar> AsVector<T> for ArrayRef1<T> {
    #[inline(always)]
    fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
        self.as_slice()
            .unwrap_or_else(|| not_a_column())
            .as_vector()
    }

    #[inline(always)]
    fn as_entries(&self) -> Entries<'_, T> {
        Entries(match self.is_standard_layout() {
            true => Line::Column(self.as_vector()),
            false => Line::Array(self.view()),
        })
    }
}

impl AsVectorMut for ArrayRef1<f64> {
    #[inline(always)]
    fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn> {
        self.as_slice_mut()
            .unwrap_or_else(|| not_a_column())
            .as_vector_mut()
    }

    #[inline(always)]
    fn as_entries_mut(&mut self) -> EntriesMut<'_> {
        EntriesMut(match self.is_standard_layout() {
            true => LineMut::Column(self.as_vector_mut()),
            false => LineMut::Array(self.view_mut()),
        })
    }
}
