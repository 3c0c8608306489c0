//! The entries of a caller's vector, at whatever stride.

use std::ops::{Index, IndexMut, Range};

use nalgebra::{DVectorView, DVectorViewMut, Dyn, MatrixView, MatrixViewMut, Scalar, U1};
#[cfg(feature = "ndarray")]
use ndarray::{ArrayView1, ArrayViewMut1, Axis};

use super::batch::{AsBatch, Memory, Orientation, Read};
use super::views::view;
use crate::check;
use crate::error::Result;

/// The entries of an [`AsVector`](super::AsVector), to be read by index.
#[derive(Clone, Copy, Debug)]
pub struct Entries<'a, T: Scalar = f64>(pub(super) Line<'a, T>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Line<'a, T: Scalar> {
    Column(DVectorView<'a, T, Dyn, Dyn>),
    Row(MatrixView<'a, T, U1, Dyn, Dyn, Dyn>),
    #[cfg(feature = "ndarray")]
    Array(ArrayView1<'a, T>),
}

impl<T: Scalar> Entries<'_, T> {
    /// Their number.
    #[inline(always)]
    pub fn len(&self) -> usize {
        match &self.0 {
            Line::Column(column) => column.nrows(),
            Line::Row(row) => row.ncols(),
            #[cfg(feature = "ndarray")]
            Line::Array(array) => array.len(),
        }
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each in turn.
    #[inline(always)]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// The entries, if they are known to be adjacent.
    #[inline(always)]
    pub(crate) fn as_slice(&self) -> Option<&[T]> {
        match &self.0 {
            Line::Column(column) if column.strides().0 == 1 => {
                Some(DVectorView::<T, U1, Dyn>::from(column).data.into_slice())
            }
            _ => None,
        }
    }

    /// Whether they are one number, which a stride of 0 repeats.
    pub(crate) fn is_repeated(&self) -> bool {
        self.len() > 1 && std::ptr::eq(&self[0], &self[1])
    }

    /// Some of them.
    #[inline(always)]
    pub(crate) fn part(&self, range: Range<usize>) -> Entries<'_, T> {
        Entries(match &self.0 {
            Line::Column(column) => Line::Column(column.rows_range(range)),
            Line::Row(row) => Line::Row(row.columns_range(range)),
            #[cfg(feature = "ndarray")]
            Line::Array(array) => Line::Array(array.slice_axis(Axis(0), range.into())),
        })
    }
}

impl Entries<'_> {
    /// Copies a `range` of them over `out`, which is as long.
    #[inline]
    pub(crate) fn copy_part(&self, range: Range<usize>, out: &mut [f64]) {
        match self.as_slice() {
            Some(all) => out.copy_from_slice(&all[range]),
            None => (out.iter_mut().zip(range)).for_each(|(to, i)| *to = self[i]),
        }
    }
}

impl<T: Scalar> Index<usize> for Entries<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        match &self.0 {
            Line::Column(column) => &column[(index, 0)],
            Line::Row(row) => &row[(0, index)],
            #[cfg(feature = "ndarray")]
            Line::Array(array) => &array[index],
        }
    }
}

/// Each entry is a point.
impl AsBatch for Entries<'_> {
    type RowDim = U1;
    type ColumnDim = U1;
    type RowCount = Dyn;
}

impl Read for Entries<'_> {
    #[cfg_attr(not(feature = "ndarray"), allow(unused_variables))]
    fn lend<U>(
        &self,
        name: &str,
        _: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        match &self.0 {
            Line::Column(column) => body(Memory::Double(view(column)), Orientation::Rows),
            Line::Row(row) => body(Memory::Double(view(row)), Orientation::Columns),
            #[cfg(feature = "ndarray")]
            Line::Array(array) => array.lend(name, Orientation::Rows, body),
        }
    }
}

/// The entries of an [`AsVectorMut`](super::AsVectorMut), to be written by index.
#[derive(Debug)]
pub struct EntriesMut<'a>(pub(super) LineMut<'a>);

#[derive(Debug)]
pub(super) enum LineMut<'a> {
    Column(DVectorViewMut<'a, f64, Dyn, Dyn>),
    Row(MatrixViewMut<'a, f64, U1, Dyn, Dyn, Dyn>),
    #[cfg(feature = "ndarray")]
    Array(ArrayViewMut1<'a, f64>),
}

impl EntriesMut<'_> {
    /// Their number.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.read().len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Refuses an output that is not of this length, or whose entries overlap.
    #[inline(always)]
    pub(crate) fn checked(self, name: &str, length: usize) -> Result<Self> {
        check::length(name, self.len(), length)?;
        let stride = usize::from(!self.read().is_repeated());
        check::distinct(name, (length, 1), (stride, length))?;
        Ok(self)
    }

    #[inline(always)]
    pub(crate) fn read(&self) -> Entries<'_> {
        Entries(match &self.0 {
            LineMut::Column(column) => Line::Column(column.rows_range(..)),
            LineMut::Row(row) => Line::Row(row.columns_range(..)),
            #[cfg(feature = "ndarray")]
            LineMut::Array(array) => Line::Array(array.view()),
        })
    }

    /// The entries, if they are known to be adjacent.
    #[inline(always)]
    pub(crate) fn as_mut_slice(&mut self) -> Option<&mut [f64]> {
        match &mut self.0 {
            LineMut::Column(column) if column.strides().0 == 1 => Some(
                DVectorViewMut::<f64, U1, Dyn>::from(column)
                    .data
                    .into_slice_mut(),
            ),
            _ => None,
        }
    }

    /// Some of them.
    #[inline(always)]
    pub(crate) fn part(&mut self, range: Range<usize>) -> EntriesMut<'_> {
        EntriesMut(match &mut self.0 {
            LineMut::Column(column) => LineMut::Column(column.rows_range_mut(range)),
            LineMut::Row(row) => LineMut::Row(row.columns_range_mut(range)),
            #[cfg(feature = "ndarray")]
            LineMut::Array(array) => LineMut::Array(array.slice_axis_mut(Axis(0), range.into())),
        })
    }

    /// Writes `values` from the index `first` on.
    #[inline]
    pub(crate) fn write(&mut self, first: usize, values: &[f64]) {
        match self.as_mut_slice() {
            Some(slice) => slice[first..][..values.len()].copy_from_slice(values),
            None => (first..)
                .zip(values)
                .for_each(|(index, &x)| self[index] = x),
        }
    }

    /// Replaces each entry by its image.
    #[inline]
    pub(crate) fn apply(&mut self, mut map: impl FnMut(f64) -> f64) {
        match self.as_mut_slice() {
            Some(slice) => slice.iter_mut().for_each(|x| *x = map(*x)),
            None => (0..self.len()).for_each(|index| self[index] = map(self[index])),
        }
    }
}

impl Index<usize> for EntriesMut<'_> {
    type Output = f64;

    #[inline(always)]
    fn index(&self, index: usize) -> &f64 {
        match &self.0 {
            LineMut::Column(column) => &column[(index, 0)],
            LineMut::Row(row) => &row[(0, index)],
            #[cfg(feature = "ndarray")]
            LineMut::Array(array) => &array[index],
        }
    }
}

impl IndexMut<usize> for EntriesMut<'_> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut f64 {
        match &mut self.0 {
            LineMut::Column(column) => &mut column[(index, 0)],
            LineMut::Row(row) => &mut row[(0, index)],
            #[cfg(feature = "ndarray")]
            LineMut::Array(array) => &mut array[index],
        }
    }
}
