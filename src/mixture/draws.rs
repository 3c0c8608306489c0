//! Batches of draws from a mixture of vector families.

use nalgebra::{DMatrixViewMut, DefaultAllocator, Dim};
use rand::Rng;
use rand::distr::Distribution;

use super::{Component, Mixture};
use crate::error::Result;
use crate::family::vector::{ProductT, VectorGaussian, VectorT, batch_calls};
use crate::kernel::{PointsMut, drawn_together};
use crate::linalg::{Allocate, Covariance};

/// A vector family with batch draws, which its mixtures then have too.
pub trait VectorComponent: Component {
    /// The dimension of a draw.
    type Dim: Dim;

    /// The family's `sample_columns_into`.
    fn draw<G: Rng + ?Sized>(&self, rng: &mut G, out: &mut DMatrixViewMut<'_, f64>) -> Result<()>;
}

macro_rules! forward_draws {
    ($([$($generics:tt)*] $family:ty),+) => {$(
        impl<D: Dim, $($generics)*> VectorComponent for $family
        where
            DefaultAllocator: Allocate<D>,
        {
            type Dim = D;

            fn draw<G: Rng + ?Sized>(&self, rng: &mut G, out: &mut DMatrixViewMut<'_, f64>) -> Result<()> {
                self.sample_columns_into(rng, out)
            }
        }
    )+};
}

forward_draws!([C: Covariance<D>] VectorGaussian<D, C>, [C: Covariance<D>] VectorT<D, C>, [] ProductT<D>);

impl<D: Dim, F: VectorComponent<Dim = D>> Mixture<F> {
    batch_calls!(@ sample_columns, sample_columns_into, Columns, "columns of a D×N", |dim, count| (dim, count), D, nalgebra::Dyn);
    batch_calls!(@ sample_rows, sample_rows_into, Rows, "rows of an N×D", |dim, count| (count, dim), nalgebra::Dyn, D);

    fn dim_generic(&self) -> D {
        D::from_usize(self.dim())
    }

    /// Chooses the components of a block of points, and has each draw all of its own at once.
    fn sample_batch<G: Rng + ?Sized>(&self, rng: &mut G, mut out: PointsMut<'_>) -> Result<()> {
        let (dim, count) = (self.dim(), out.read().count());
        let size = drawn_together(dim).min(count).max(1);
        let mut places = vec![Vec::new(); self.components.len()];
        let (mut draws, mut block) = (vec![0.0; size * dim], vec![0.0; size * dim]);
        for first in (0..count).step_by(size) {
            let own = first..count.min(first + size);
            (0..own.len()).for_each(|place| places[self.choice.sample(rng)].push(place));
            for (component, places) in self.components.iter().zip(&mut places) {
                component.draw(
                    rng,
                    &mut DMatrixViewMut::from_slice(&mut draws, dim, places.len()),
                )?;
                for (place, draw) in places.drain(..).zip(draws.chunks_exact(dim)) {
                    block[place * dim..][..dim].copy_from_slice(draw);
                }
            }
            out.part(0..dim, own).copy_from(&block);
        }
        Ok(())
    }
}
