//! How far an outer product raises a log-determinant.

use nalgebra::{DefaultAllocator, Dim};

use crate::kernel::with_scratch;
use crate::linalg::{Allocate, Spd};
use crate::special::{ln_1p, ln_quotient};

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Adds vvᵀ to LLᵀ, and returns the growth of ln |LLᵀ|, which keeps its digits however small it
    /// is. It overwrites `v`.
    pub(crate) fn grow(&mut self, v: &mut [f64]) -> f64 {
        with_scratch(v.len(), |before| {
            before
                .iter_mut()
                .zip(self.roots())
                .for_each(|(to, root)| *to = root);
            self.add_outer(v);
            let term = |((&added, &old), new): ((&f64, &f64), f64)| match added.abs() {
                0.0 => 0.0,
                size if size < old => ln_1p((size / old).powi(2)),
                _ => 2.0 * ln_quotient(new, old),
            };
            v.iter().zip(&*before).zip(self.roots()).map(term).sum()
        })
    }
}
