//! The steps of a small fixed size, compiled for it. They give up on anything out of the ordinary.

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::observe::ln_density;
use super::{Factored, Term};
use crate::arguments::Entries;
use crate::kernel::{TINY_STEP, Tall, View};
use crate::linalg::Allocate;

/// Whether `D` is fixed and tiny. As a constant, it spares other sizes the compiling of these steps.
pub(crate) const fn is_tiny<D: Dim>() -> bool
where
    DefaultAllocator: nalgebra::allocator::Allocator<D>,
{
    size_of::<D>() == 0 && size_of::<OVector<f64, D>>() <= size_of::<[f64; TINY_STEP]>()
}

/// The columns of a matrix with so many `rows` and `columns`, end to end.
#[inline(always)]
fn copied(matrix: View<'_>, rows: usize, columns: usize) -> [f64; TINY_STEP * TINY_STEP] {
    let mut entries = [0.0; TINY_STEP * TINY_STEP];
    for at in 0..rows * columns {
        entries[at] = matrix[(at % rows, at / rows)];
    }
    entries
}

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Writes the law of Ax + ε to `out`.
    #[inline(always)]
    pub(crate) fn advance_tiny(&self, a: View<'_>, noise: Term<'_>, out: &mut Self) -> Option<()> {
        let dim = self.dim();
        self.step(Tall::new(&copied(a, dim, dim), dim, dim), &noise)
            .run_tiny(
                #[inline(always)]
                |array| out.read::<true>(array, 0),
            )
    }

    /// [`observe`](Self::observe), with no link. The result is not finite if a reading is not.
    #[inline(always)]
    pub(crate) fn observe_tiny(
        &self,
        h: View<'_>,
        noise: Term<'_>,
        y: Entries<'_>,
        out: &mut Self,
    ) -> Option<f64> {
        let (count, dim, mut values) = (noise.mean.len(), self.dim(), [0.0; TINY_STEP]);
        (0..count).for_each(|i| values[i] = y[i]);
        let h = copied(h, count, dim);
        let mut step = self.step(Tall::new(&h, count, dim), &noise);
        step.carried[0] = step.state;
        step.run_tiny(
            #[inline(always)]
            |array| {
                array.condition_mean::<true>(&values);
                out.read::<true>(array, count);
                out.drift
                    .as_mut_slice()
                    .copy_from_slice(self.drift.as_slice());
                ln_density(array, count)
            },
        )
    }
}
