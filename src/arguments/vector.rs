//! What may be passed as a vector that is read or written in place.

use nalgebra::{
    Const, DVectorView, DVectorViewMut, Dim, Dyn, RawStorage, RawStorageMut, RowVector, Scalar, U1,
    Vector,
};

use super::entries::{Entries, EntriesMut, Line, LineMut};
use super::for_pointers;

/// A point, or a list of weights or counts, read in place: a nalgebra column or row in any storage,
/// a slice, an array, a `Vec`, or under the feature `ndarray` an array with one axis.
///
/// A type of your own implements [`as_vector`](Self::as_vector). Generic code reads
/// [`as_entries`](Self::as_entries), which every vector has.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector, slice, array or `Vec` of `{T}`",
    note = "a matrix with one column is passed as `&matrix.column(0)`",
    note = "a row of a generic size, or of a fixed size above 129, is passed as `&row.transpose()`"
)]
pub trait AsVector<T = f64> {
    /// The entries as a nalgebra column, with any stride.
    ///
    /// # Panics
    /// For a nalgebra row, and for an `ndarray` array with gaps. nalgebra cannot view them so.
    fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn>;

    /// The entries.
    #[inline(always)]
    fn as_entries(&self) -> Entries<'_, T>
    where
        T: Scalar,
    {
        Entries(Line::Column(self.as_vector()))
    }
}

/// A buffer for results: any [`AsVector`] of `f64` that can be changed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector, slice, array or `Vec` of `f64`"
)]
pub trait AsVectorMut {
    /// The entries as a nalgebra column. Panics as [`AsVector::as_vector`] does.
    fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn>;

    /// The entries.
    #[inline(always)]
    fn as_entries_mut(&mut self) -> EntriesMut<'_> {
        EntriesMut(LineMut::Column(self.as_vector_mut()))
    }
}

/// The length of a row that is not also a column: `Dyn`, or `Const<N>` for N from 2 to 129.
pub trait RowLength: Dim {}

impl RowLength for Dyn {}

/// Each bit doubles the list of sizes.
macro_rules! row_lengths {
    ($size:expr;) => {
        #[doc(hidden)]
        impl RowLength for Const<{ $size }> {}
    };
    ($size:expr; $bit:literal $($bits:literal)*) => {
        row_lengths!($size; $($bits)*);
        row_lengths!($size + $bit; $($bits)*);
    };
}

row_lengths!(2; 1 2 4 8 16 32 64);

/// The panic of [`AsVector::as_vector`].
pub(super) fn not_a_column() -> ! {
    panic!("this vector is not a nalgebra column: read it with `as_entries`")
}

impl<T, R: Dim, S: RawStorage<T, R>> AsVector<T> for Vector<T, R, S> {
    #[inline(always)]
    fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
        self.generic_view_with_steps((0, 0), (Dyn(self.nrows()), U1), (0, 0))
    }
}

impl<R: Dim, S: RawStorageMut<f64, R>> AsVectorMut for Vector<f64, R, S> {
    #[inline(always)]
    fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn> {
        self.generic_view_with_steps_mut((0, 0), (Dyn(self.nrows()), U1), (0, 0))
    }
}

impl<T: Scalar, C: RowLength, S: RawStorage<T, U1, C>> AsVector<T> for RowVector<T, C, S> {
    fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
        not_a_column()
    }

    #[inline(always)]
    fn as_entries(&self) -> Entries<'_, T> {
        let shape = (U1, Dyn(self.ncols()));
        Entries(Line::Row(self.generic_view_with_steps(
            (0, 0),
            shape,
            (0, 0),
        )))
    }
}

impl<C: RowLength, S: RawStorageMut<f64, U1, C>> AsVectorMut for RowVector<f64, C, S> {
    fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn> {
        not_a_column()
    }

    #[inline(always)]
    fn as_entries_mut(&mut self) -> EntriesMut<'_> {
        let shape = (U1, Dyn(self.ncols()));
        EntriesMut(LineMut::Row(self.generic_view_with_steps_mut(
            (0, 0),
            shape,
            (0, 0),
        )))
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $list:ty, $floats:ty;)*) => {$(
        impl<T: Scalar, $($generics)*> AsVector<T> for $list {
            #[inline(always)]
            fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
                let length = Dyn(self.len());
                DVectorView::from_slice_with_strides_generic(self, length, U1, Dyn(1), length)
            }
        }

        impl<$($generics)*> AsVectorMut for $floats {
            #[inline(always)]
            fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn> {
                let length = Dyn(self.len());
                DVectorViewMut::from_slice_with_strides_generic(self, length, U1, Dyn(1), length)
            }
        }
    )*};
}

slices! {
    [] [T], [f64];
    [] Vec<T>, Vec<f64>;
    [const N: usize] [T; N], [f64; N];
}

impl<T: Scalar> AsVector<T> for Entries<'_, T> {
    fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
        match &self.0 {
            Line::Column(column) => column.as_vector(),
            _ => not_a_column(),
        }
    }

    #[inline(always)]
    fn as_entries(&self) -> Entries<'_, T> {
        self.part(0..self.len())
    }
}

macro_rules! forward {
    ([$($generics:tt)*] $pointer:ty => $target:ty) => {
        impl<T, $($generics)*> AsVector<T> for $pointer where $target: AsVector<T> {
            #[inline(always)]
            fn as_vector(&self) -> DVectorView<'_, T, Dyn, Dyn> {
                <$target>::as_vector(self)
            }

            #[inline(always)]
            fn as_entries(&self) -> Entries<'_, T> where T: Scalar {
                <$target>::as_entries(self)
            }
        }
    };
}

macro_rules! forward_mut {
    ([$($generics:tt)*] $pointer:ty => $target:ty) => {
        impl<$($generics)*> AsVectorMut for $pointer where $target: AsVectorMut {
            #[inline(always)]
            fn as_vector_mut(&mut self) -> DVectorViewMut<'_, f64, Dyn, Dyn> {
                <$target>::as_vector_mut(self)
            }

            #[inline(always)]
            fn as_entries_mut(&mut self) -> EntriesMut<'_> {
                <$target>::as_entries_mut(self)
            }
        }
    };
}

for_pointers!(forward);
for_pointers!(mut forward_mut);

#[cfg(feature = "ndarray")]
forward!([S: ndarray::Data] ndarray::ArrayBase<S, ndarray::Ix1> => ndarray::ArrayRef1<S::Elem>);

#[cfg(feature = "ndarray")]
forward_mut!([S: ndarray::DataMut] ndarray::ArrayBase<S, ndarray::Ix1> => ndarray::ArrayRef1<S::Elem>);
