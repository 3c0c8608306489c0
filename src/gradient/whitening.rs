//! The root by which a gradient whitens its data.
//!
//! The gradient in a Cholesky factor L needs L⁻¹x. A matrix that is held by its inverse whitens from the
//! last axis to the first instead, and one axis far out would leave its rounding in those before it.

use nalgebra::{DefaultAllocator, Dim, OMatrix};

use crate::kernel::{Triangle, rank_k_update, with_fused};
use crate::linalg::{Allocate, Spd, saturate, square_zeros};

/// A matrix Σ, and a map W with WᵀW = Σ⁻¹.
#[derive(Clone, Debug)]
pub(super) struct Whitening<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    pub matrix: Spd<D>,
    /// L⁻¹, if it has been worked out from the inverse.
    inverse_factor: Option<OMatrix<f64, D, D>>,
}

impl<D: Dim> Whitening<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// By the root that the matrix holds.
    pub fn as_held(matrix: Spd<D>) -> Self {
        Self {
            matrix,
            inverse_factor: None,
        }
    }

    /// By L⁻¹. For a matrix held by its inverse KKᵀ, that is the triangle of the QL decomposition of Kᵀ, in
    /// O(D³). Nothing is inverted, so it keeps its digits however ill-conditioned K is.
    pub fn by_factor(matrix: Spd<D>) -> Self {
        let inverse_factor = matrix.is_inverted().then(|| {
            let (mut upper, mut lower) =
                (matrix.held().clone(), square_zeros(matrix.dim_generic()));
            upper.as_mut_slice().reverse();
            rank_k_update(lower.as_mut_slice(), upper.as_mut_slice(), matrix.dim());
            lower.as_mut_slice().reverse();
            lower.transpose()
        });
        Self {
            matrix,
            inverse_factor,
        }
    }

    /// W.
    pub fn map(&self) -> Triangle<'_> {
        match &self.inverse_factor {
            Some(lower) => Triangle::new(lower.as_slice(), lower.nrows()),
            None => self.matrix.colouring().inverse(),
        }
    }

    /// Cuts `gradient` to its lower triangle, adds `weight`/Lᵢᵢ to its diagonal, and saturates it. That is the
    /// gradient of `weight` · ln |L|. W must be L⁻¹.
    pub fn add_over_roots(&self, gradient: &mut OMatrix<f64, D, D>, weight: f64) {
        let map = self.map();
        let columns = gradient.as_mut_slice().chunks_exact_mut(map.dim);
        with_fused(
            #[inline(always)]
            || {
                for (j, column) in columns.enumerate() {
                    let root = map.column(j)[j];
                    column[..j].fill(0.0);
                    column[j] += if map.solve {
                        weight / root
                    } else {
                        weight * root
                    };
                    saturate(&mut column[j..]);
                }
            },
        );
    }
}
