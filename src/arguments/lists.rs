//! Batches that are lists, with a point in each item.

use std::ops::Range;

use nalgebra::{Const, Dim, Dyn, RawStorage, RawStorageMut, RowVector, U1, Vector};

use super::batch::{AsBatch, AsBatchMut, Element, Memory, Orientation, Read, Scattered, Write};
use super::views::{View, ViewMut};
use super::{AsVector, Entries, RowLength};
use crate::check;
use crate::error::{Error, ErrorKind, Result};

/// An item of a list that is a batch: a number, or an array, slice, `Vec` or nalgebra vector.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a point of `f64` or `f32`")]
#[allow(private_bounds, reason = "how a point is read is private")]
pub trait AsPoint: Item {
    /// Its dimension.
    type Dim: Dim;
}

pub(crate) trait Item: Sized + Sync {
    fn entries(&self) -> Entries<'_, impl Element>;

    #[inline(always)]
    fn length(&self) -> usize {
        self.entries().len()
    }

    /// The list as the columns of a matrix, if it has no gaps.
    fn columns(_list: &[Self]) -> Option<Memory<'_>> {
        None
    }
}

pub(crate) trait ItemMut: Item {
    fn set(&mut self, axis: usize, value: f64);

    /// As [`Item::columns`].
    fn columns_mut(_list: &mut [Self]) -> Option<ViewMut<'_>> {
        None
    }
}

impl<P: AsPoint> AsBatch for [P] {
    type RowDim = P::Dim;
    type ColumnDim = P::Dim;
    type RowCount = Dyn;
}

impl<P: AsPoint> Read for [P] {
    #[inline]
    fn lend<U>(
        &self,
        name: &str,
        _: Orientation,
        body: impl FnOnce(Memory<'_>, Orientation) -> Result<U>,
    ) -> Result<U> {
        let length = P::Dim::try_to_usize().or(self.first().map(P::length));
        let list = List(self, length.unwrap_or(0));
        if P::Dim::try_to_usize().is_none()
            && let Some(index) = self.iter().position(|point| point.length() != list.1)
        {
            let (found, first) = (self[index].length(), list.1);
            return Err(Error::new(
                ErrorKind::Shape,
                format_args!("{name}[{index}] has length {found}, but {name}[0] has {first}"),
            ));
        }
        check::readable(name, self.len(), list.1)?;
        let memory = P::columns(self).unwrap_or(Memory::Scattered(&list));
        body(memory, Orientation::Columns)
    }

    fn lacks_dim(&self) -> bool {
        self.is_empty() && P::Dim::try_to_usize().is_none()
    }
}

impl<P: AsPoint + ItemMut> AsBatchMut for [P] {}

impl<P: ItemMut> Write for [P] {
    fn in_place(&mut self, _: Orientation) -> Option<(ViewMut<'_>, Orientation)> {
        Some((P::columns_mut(self)?, Orientation::Columns))
    }

    #[inline(always)]
    fn set(&mut self, axis: usize, point: usize, value: f64) {
        self[point].set(axis, value);
    }
}

/// Points, and the length of each.
struct List<'a, P>(&'a [P], usize);

impl<P: AsPoint> Scattered for List<'_, P> {
    fn shape(&self) -> (usize, usize) {
        (self.1, self.0.len())
    }

    fn read(&self, axes: Range<usize>, points: Range<usize>, out: &mut [f64]) {
        #[inline(always)]
        fn copy(points: &[impl Item], axes: Range<usize>, out: &mut [f64]) {
            for (point, out) in points.iter().zip(out.chunks_exact_mut(axes.len())) {
                let entries = point.entries();
                match entries.as_slice() {
                    Some(slice) => out
                        .iter_mut()
                        .zip(&slice[axes.clone()])
                        .for_each(|(to, &x)| *to = x.into()),
                    None => out
                        .iter_mut()
                        .zip(axes.clone())
                        .for_each(|(to, axis)| *to = entries[axis].into()),
                }
            }
        }
        // A loop over a whole point of a known size unrolls.
        match (P::Dim::try_to_usize(), axes.start, axes.end) {
            (Some(dim), ..) if axes.len() == dim => copy(&self.0[points], 0..dim, out),
            (None, 0, 2) => copy(&self.0[points], 0..2, out),
            (None, 0, 3) => copy(&self.0[points], 0..3, out),
            _ => copy(&self.0[points], axes, out),
        }
    }
}

macro_rules! points {
    ($([$($generics:tt)*] $point:ty: $dim:ty { $($columns:item)? })*) => {$(
        impl<T: Element, $($generics)*> AsPoint for $point {
            type Dim = $dim;
        }

        impl<T: Element, $($generics)*> Item for $point {
            #[inline(always)]
            fn entries(&self) -> Entries<'_, impl Element> {
                AsVector::<T>::as_entries(self)
            }

            $($columns)?
        }
    )*};
}

points! {
    [const N: usize] [T; N]: Const<N> {
        fn columns(list: &[Self]) -> Option<Memory<'_>> {
            let matrix = View::from_slice_with_strides(list.as_flattened(), N, list.len(), 1, N);
            Some(T::memory(matrix))
        }
    }
    [] Vec<T>: Dyn {}
    [] Box<[T]>: Dyn {}
    [] &[T]: Dyn {}
    [] &mut [T]: Dyn {}
    [R: Dim, S: RawStorage<T, R> + Sync] Vector<T, R, S>: R {}
    [C: RowLength, S: RawStorage<T, U1, C> + Sync] RowVector<T, C, S>: C {}
}

#[cfg(feature = "ndarray")]
points! {
    [S: ndarray::Data<Elem = T> + Sync] ndarray::ArrayBase<S, ndarray::Ix1>: Dyn {}
}

impl<P: AsPoint> AsPoint for &P {
    type Dim = P::Dim;
}

impl<P: Item> Item for &P {
    #[inline(always)]
    fn entries(&self) -> Entries<'_, impl Element> {
        P::entries(self)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl AsPoint for $number {
            type Dim = U1;
        }

        impl Item for $number {
            fn entries(&self) -> Entries<'_, impl Element> {
                std::slice::from_ref(self).as_entries()
            }

            fn columns(list: &[Self]) -> Option<Memory<'_>> {
                Item::columns(list.as_chunks::<1>().0)
            }
        }
    )*};
}

numbers!(f64, f32);

impl ItemMut for f64 {
    fn set(&mut self, _: usize, value: f64) {
        *self = value;
    }

    fn columns_mut(list: &mut [Self]) -> Option<ViewMut<'_>> {
        ItemMut::columns_mut(list.as_chunks_mut::<1>().0)
    }
}

impl<const N: usize> ItemMut for [f64; N] {
    fn set(&mut self, axis: usize, value: f64) {
        self[axis] = value;
    }

    fn columns_mut(list: &mut [Self]) -> Option<ViewMut<'_>> {
        let (count, entries) = (list.len(), list.as_flattened_mut());
        Some(ViewMut::from_slice_with_strides_mut(
            entries, N, count, 1, N,
        ))
    }
}

macro_rules! indexed {
    ($([$($generics:tt)*] $point:ty),*) => {$(
        impl<$($generics)*> ItemMut for $point {
            #[inline(always)]
            fn set(&mut self, axis: usize, value: f64) {
                self[axis] = value;
            }
        }
    )*};
}

indexed!(
    [] Vec<f64>,
    [] Box<[f64]>,
    [] &mut [f64],
    [R: Dim, S: RawStorageMut<f64, R> + Sync] Vector<f64, R, S>,
    [C: RowLength, S: RawStorageMut<f64, U1, C> + Sync] RowVector<f64, C, S>
);

#[cfg(feature = "ndarray")]
indexed!([S: ndarray::DataMut<Elem = f64> + Sync] ndarray::ArrayBase<S, ndarray::Ix1>);
