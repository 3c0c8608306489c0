//! The regression of each axis on all the others.

use nalgebra::{DefaultAllocator, Dim};

use super::{Spd, WhiteningCache, square_zeros};
use crate::kernel::{Triangle, dot, norm, with_scratch};
use crate::linalg::Allocate;
use crate::special::clamp_positive;

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// For A as a covariance, a column for each axis: its coefficient on each other axis, and in its
    /// own place the deviation that they leave it. The first call takes O(D³).
    #[inline]
    pub(crate) fn regressions<'a>(&self, cache: &'a WhiteningCache<D>) -> &'a [f64] {
        let matrix = cache.regressions.get_or_init(|| {
            let mut matrix = square_zeros(self.dim_generic());
            regress(self.colouring().inverse(), matrix.as_mut_slice());
            matrix
        });
        matrix.as_slice()
    }
}

/// The precision is WᵀW. The columns of W are scaled to unit length first, so no unit is squared.
fn regress(whitening: Triangle<'_>, out: &mut [f64]) {
    let dim = whitening.dim;
    with_scratch(dim * (dim + 1), |scratch| {
        let (lengths, columns) = scratch.split_at_mut(dim);
        for (i, column) in columns.chunks_exact_mut(dim).enumerate() {
            column[i] = 1.0;
            whitening.apply(column);
            lengths[i] = norm(column);
            column.iter_mut().for_each(|x| *x /= lengths[i]);
        }
        for (i, own) in columns.chunks_exact(dim).enumerate() {
            out[i * (dim + 1)] = clamp_positive(lengths[i].recip().max(f64::MIN_POSITIVE));
            for (j, other) in columns.chunks_exact(dim).enumerate().take(i) {
                let partial_correlation = -dot(own, other);
                out[i * dim + j] = partial_correlation * lengths[j] / lengths[i];
                out[j * dim + i] = partial_correlation * lengths[i] / lengths[j];
            }
        }
    });
}
