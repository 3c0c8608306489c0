//! The steps of a small fixed size, compiled for it. They give up on anything out of the ordinary.
//!
//! Their arguments come from closures, so that the code of each level still knows their sizes.

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::observe::ln_density;
use super::{Factored, Term};
use crate::arguments::Entries;
use crate::kernel::{Orientation, Points, TINY_STEP, Tall, View, tiny_step};
use crate::linalg::Allocate;

/// Whether `D` is fixed and tiny. As a constant, it spares other sizes the compiling of these steps.
pub(crate) const fn is_tiny<D: Dim>() -> bool
where
    DefaultAllocator: nalgebra::allocator::Allocator<D>,
{
    size_of::<D>() == 0 && size_of::<OVector<f64, D>>() <= size_of::<[f64; TINY_STEP]>()
}

/// A matrix with so many `rows` and `columns`, which is copied to `room` if it has gaps.
#[inline(always)]
fn dense<'a>(
    matrix: &'a Points<'_>,
    rows: usize,
    columns: usize,
    room: &'a mut Option<[f64; TINY_STEP * TINY_STEP]>,
) -> Tall<'a> {
    if let Some(entries) = matrix.as_slice() {
        return Tall::new(entries, rows, columns);
    }
    let entries = room.insert([0.0; TINY_STEP * TINY_STEP]);
    (0..rows * columns).for_each(|at| entries[at] = matrix.get(at % rows, at / rows));
    Tall::new(entries, rows, columns)
}

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Writes the law of Ax + ε to `out`.
    #[inline(always)]
    pub(crate) fn advance_tiny<'a>(
        &self,
        a: impl Fn() -> View<'a>,
        noise: impl Fn() -> Term<'a>,
        out: &mut Self,
    ) -> Option<()> {
        tiny_step!(simd => {
            let (dim, noise, a) = (self.dim(), noise(), a());
            let (a, mut room) = (Points::new(&a, Orientation::Columns), None);
            self.step(dense(&a, dim, dim, &mut room), &noise).run_tiny(
                simd,
                #[inline(always)]
                |array| out.read::<true>(array),
            )
        })
    }

    /// [`observe`](Self::observe), with no link. The result is not finite if a reading is not.
    #[inline(always)]
    pub(crate) fn observe_tiny<'a>(
        &self,
        h: impl Fn() -> View<'a>,
        noise: impl Fn() -> Term<'a>,
        y: impl Fn() -> Entries<'a>,
        out: &mut Self,
    ) -> Option<f64> {
        tiny_step!(simd => {
            let (noise, y, mut values) = (noise(), y(), [0.0; TINY_STEP]);
            let (count, dim) = (noise.mean.len(), self.dim());
            // A factor of a singular matrix is not a triangle.
            if !noise.root.is_triangular() {
                return None;
            }
            (0..count).for_each(|i| values[i] = y[i]);
            let h = h();
            let (h, mut room) = (Points::new(&h, Orientation::Columns), None);
            let mut step = self.step(dense(&h, count, dim, &mut room), &noise);
            step.carried[0] = step.state;
            step.run_tiny(
                simd,
                #[inline(always)]
                |array| {
                    array.condition_mean::<true>(&values);
                    out.read_posterior::<true>(array, self, count);
                    ln_density(array, count)
                },
            )
        })
    }
}
