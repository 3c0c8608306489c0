//! Factors of sums and of reordered rows, by the quick way where that keeps the digits.
//!
//! Forming a matrix and factoring it takes a third of the time of reflections on factors, but it
//! magnifies rounding by the scaled condition number, and not by its root.

use nalgebra::{DMatrix, DefaultAllocator, Dim};

use crate::kernel::{self, Tall, Triangle, with_scratch};
use crate::linalg::dependence::is_magnified_below;
use crate::linalg::{Allocate, Spd};

/// Below this size, rotations are as quick.
const LEAST_FORMED: usize = 32;

/// The most by which rounding may be magnified: the reciprocal of the least scaled eigenvalue.
const MAGNIFICATION: f64 = 500.0;

/// Replaces a symmetric matrix by its factor, and tells whether that has all but three of its digits.
fn factor_if_well_conditioned(matrix: &mut [f64], dim: usize) -> bool {
    with_scratch(dim, |scales| {
        let is_factored = kernel::factor(matrix, scales)
            && (scales.iter().zip(matrix.iter().step_by(dim + 1))).all(|(&variance, &root)| {
                (1e-280..1e280).contains(&variance)
                    && root > 0.0
                    && MAGNIFICATION * root * root > variance
            });
        scales.iter_mut().for_each(|x| *x = x.sqrt());
        is_factored && is_magnified_below(Triangle::new(matrix, dim), scales, MAGNIFICATION)
    })
}

/// Writes over `zeros` the lower factor of the rows and columns `order` of LLᵀ.
fn write_reordered(lower: Triangle<'_>, order: &[usize], may_form: bool, zeros: &mut [f64]) {
    // Columns past the last row that is taken are zero in all of them.
    let (size, width) = (order.len(), order.iter().max().map_or(0, |last| last + 1));
    let mut rows = Vec::with_capacity(size * width);
    for column in (0..width).map(|j| lower.column(j)) {
        rows.extend(order.iter().map(|&axis| column[axis]));
    }
    if may_form && size >= LEAST_FORMED {
        kernel::add_gram_of_rows(Tall::new(&rows, size, width), &|i| order[i], zeros);
        if factor_if_well_conditioned(zeros, size) {
            return;
        }
        zeros.fill(0.0);
    }
    kernel::rank_k_update(zeros, &mut rows, size);
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The lower factor of the rows and columns `order` of LLᵀ.
    pub(super) fn reordered(&self, order: &[usize]) -> DMatrix<f64> {
        let mut lower = vec![0.0; order.len() * order.len()];
        write_reordered(self.triangle(), order, true, &mut lower);
        DMatrix::from_vec(order.len(), order.len(), lower)
    }

    /// A + B.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        let (own, other) = if self.inverted {
            (other, self)
        } else {
            (self, other)
        };
        let dim = self.dim();
        if dim >= LEAST_FORMED && !own.inverted {
            let mut sum = other.to_matrix();
            kernel::add_gram_of_rows(
                Tall::new(own.lower.as_slice(), dim, dim),
                &|i| i,
                sum.as_mut_slice(),
            );
            if factor_if_well_conditioned(sum.as_mut_slice(), dim) {
                return Self::from_parts(sum, false);
            }
        }
        let mut lower = own.cholesky();
        kernel::rank_k_update(
            lower.as_mut_slice(),
            other.root().as_mut_slice(),
            self.dim(),
        );
        Self::from_parts(lower, false)
    }
}

/// A matrix that is to be factored in many orders of its axes.
pub(crate) struct Reorderings {
    dim: usize,
    /// The matrix itself if it is well conditioned, as all its blocks then are, and else its factor.
    entries: Vec<f64>,
    is_formed: bool,
}

impl Reorderings {
    pub(crate) fn new<D: Dim>(matrix: &Spd<D>) -> Self
    where
        DefaultAllocator: Allocate<D>,
    {
        let formed = matrix.to_matrix();
        let is_formed = factor_if_well_conditioned(formed.clone().as_mut_slice(), matrix.dim());
        let entries = if is_formed { formed } else { matrix.cholesky() };
        Self {
            dim: matrix.dim(),
            entries: entries.as_slice().to_vec(),
            is_formed,
        }
    }

    /// Replaces `lower` by the lower factor of the rows and columns `order`, which is not empty.
    pub(crate) fn factor(&self, order: &[usize], lower: &mut Vec<f64>) {
        lower.clear();
        if !self.is_formed {
            lower.resize(order.len() * order.len(), 0.0);
            return write_reordered(Triangle::new(&self.entries, self.dim), order, false, lower);
        }
        for column in order
            .iter()
            .map(|&axis| &self.entries[axis * self.dim..][..self.dim])
        {
            lower.extend(order.iter().map(|&axis| column[axis]));
        }
        with_scratch(order.len(), |diagonal| kernel::factor(lower, diagonal));
    }
}
