//! The memory of sums, at a fixed or a dynamic size.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use nalgebra::{Dim, IsContiguous, Matrix, RawStorageMut};

use super::{Header, Sums, SumsMut};

/// Numbers in one run of memory.
pub(crate) trait Flat {
    fn numbers(&self) -> &[f64];

    fn numbers_mut(&mut self) -> &mut [f64];
}

impl Flat for f64 {
    #[inline]
    fn numbers(&self) -> &[f64] {
        std::slice::from_ref(self)
    }

    #[inline]
    fn numbers_mut(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }
}

impl<const N: usize> Flat for [f64; N] {
    #[inline]
    fn numbers(&self) -> &[f64] {
        self
    }

    #[inline]
    fn numbers_mut(&mut self) -> &mut [f64] {
        self
    }
}

impl<T: Pod, R: Dim, C: Dim, S: RawStorageMut<T, R, C> + IsContiguous> Flat for Matrix<T, R, C, S> {
    #[inline]
    fn numbers(&self) -> &[f64] {
        cast_slice(self.as_slice())
    }

    #[inline]
    fn numbers_mut(&mut self) -> &mut [f64] {
        cast_slice_mut(self.as_mut_slice())
    }
}

/// Sums that own their memory: [`AxisNumbers`](super::AxisNumbers) for each axis, and D×D numbers for the products of
/// different axes, or none.
#[derive(Clone, Copy)]
pub(crate) struct Store<A, C> {
    header: Header,
    axes: A,
    pub(super) cross: C,
}

impl<A: Flat, C: Flat> Store<A, C> {
    /// The sums of no data, in memory that holds zeros.
    pub fn new(axes: A, cross: C) -> Self {
        Self {
            header: Header::default(),
            axes,
            cross,
        }
    }

    /// The same sums, with the axes in another type.
    pub fn map<B>(self, axes: impl FnOnce(A) -> B) -> Store<B, C> {
        Store {
            header: self.header,
            axes: axes(self.axes),
            cross: self.cross,
        }
    }

    #[inline]
    pub fn read(&self) -> Sums<'_> {
        Sums::new(&self.header, self.axes.numbers(), self.cross.numbers())
    }

    #[inline]
    pub fn write(&mut self) -> SumsMut<'_> {
        SumsMut::new(
            &mut self.header,
            self.axes.numbers_mut(),
            self.cross.numbers_mut(),
        )
    }
}

/// Statistics that a Gaussian model can read.
pub(crate) trait Summed {
    fn sums(&self) -> Sums<'_>;
}

impl<T: Summed> Summed for &T {
    fn sums(&self) -> Sums<'_> {
        (**self).sums()
    }
}
