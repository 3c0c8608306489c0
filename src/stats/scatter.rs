//! How much of a scatter the statistics keep, and the view of them that priors read.

use std::fmt::Debug;

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::ledger::Ledger;
use crate::check;
use crate::error::Result;
use crate::kernel::mirror;
use crate::linalg::{Allocate, square_zeros};

/// The part of the scatter that [`VectorStats`](crate::VectorStats) keeps: all of it, or its
/// diagonal.
///
/// It lets code be generic over the two, as in the example of
/// [`VectorStats`](crate::VectorStats). Other crates cannot implement it.
pub trait Scatter<D: Dim>: Entries<D> + Clone + Debug + PartialEq {}

impl<D: Dim, S: Entries<D> + Clone + Debug + PartialEq> Scatter<D> for S {}

/// The operations behind [`Scatter`].
pub trait Entries<D: Dim>: Sized {
    /// Errors call the dimension `name`.
    fn zeros(name: &str, dim: D) -> Result<Self>;

    fn entries(&self) -> &[f64];

    fn entries_mut(&mut self) -> &mut [f64];
}

/// A whole scatter. Only the lower triangle is kept up.
#[derive(Clone, Debug, PartialEq)]
pub struct FullScatter<D: Dim>(OMatrix<f64, D, D>)
where
    DefaultAllocator: Allocate<D>;

/// The diagonal of a scatter.
#[derive(Clone, Debug, PartialEq)]
pub struct DiagonalScatter<D: Dim>(OVector<f64, D>)
where
    DefaultAllocator: Allocate<D>;

macro_rules! forward_entries {
    () => {
        #[inline]
        fn entries(&self) -> &[f64] {
            self.0.as_slice()
        }

        #[inline]
        fn entries_mut(&mut self) -> &mut [f64] {
            self.0.as_mut_slice()
        }
    };
}

impl<D: Dim> Entries<D> for FullScatter<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn zeros(name: &str, dim: D) -> Result<Self> {
        check::allocatable(name, dim.value(), dim.value())?;
        Ok(Self(square_zeros(dim)))
    }

    forward_entries!();
}

impl<D: Dim> Entries<D> for DiagonalScatter<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn zeros(name: &str, dim: D) -> Result<Self> {
        check::allocatable(name, dim.value(), 1)?;
        Ok(Self(OVector::zeros_generic(dim, U1)))
    }

    forward_entries!();
}

/// Gaussian statistics of any dimension and structure.
#[derive(Clone, Copy)]
pub struct Summary<'a> {
    pub ledger: Ledger,
    pub mean: &'a [f64],
    /// The entries of a [`FullScatter`] or of a [`DiagonalScatter`].
    pub scatter: &'a [f64],
}

impl Summary<'_> {
    /// One entry of the scatter's diagonal.
    #[inline]
    pub fn squares(&self, axis: usize) -> f64 {
        let dim = self.mean.len();
        self.scatter[if self.scatter.len() == dim {
            axis
        } else {
            axis * (dim + 1)
        }]
    }

    /// The symmetric matrix of a [`FullScatter`].
    pub fn dense_scatter<D: Dim>(&self) -> OMatrix<f64, D, D>
    where
        DefaultAllocator: Allocate<D>,
    {
        let dim = D::from_usize(self.mean.len());
        let mut dense = OMatrix::from_column_slice_generic(dim, dim, self.scatter);
        mirror(dense.as_mut_slice(), self.mean.len());
        dense
    }
}

/// Statistics that a Gaussian model can read.
pub trait Summarise {
    fn summary(&self) -> Summary<'_>;
}
