//! Factors of sums and of reordered rows.

use nalgebra::{DMatrix, DefaultAllocator, Dim};

use crate::kernel::{self, Triangle, with_scratch};
use crate::linalg::dependence::is_magnified_below;
use crate::linalg::{Allocate, Spd};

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
fn write_reordered(lower: Triangle<'_>, order: &[usize], zeros: &mut [f64]) {
    // Columns past the last row that is taken are zero in all of them.
    let (size, width) = (order.len(), order.iter().max().map_or(0, |last| last + 1));
    let select = |j: usize, first: usize, to: &mut [f64]| {
        let (column, rows) = (lower.column(j), to[first..].iter_mut().zip(&order[first..]));
        rows.for_each(|(to, &axis)| *to = column[axis]);
    };
    if size == 0 || !order.is_sorted() {
        return kernel::add_columns(zeros, size, width, &|j, to| select(j, 0, to));
    }
    // In ascending order the axes' own columns are still a triangle, and the others update it.
    for (first, to) in zeros.chunks_exact_mut(size).enumerate() {
        select(order[first], first, to);
    }
    let others: Vec<_> = (0..width)
        .filter(|j| order.binary_search(j).is_err())
        .collect();
    kernel::add_columns(zeros, size, others.len(), &|k, to| {
        select(others[k], others[k] - k, to)
    });
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The lower factor of the rows and columns `order` of LLᵀ.
    pub(super) fn reordered(&self, order: &[usize]) -> DMatrix<f64> {
        let mut lower = vec![0.0; order.len() * order.len()];
        write_reordered(self.triangle(), order, &mut lower);
        DMatrix::from_vec(order.len(), order.len(), lower)
    }

    /// A + B.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        let (own, other) = if self.inverted {
            (other, self)
        } else {
            (self, other)
        };
        let (dim, mut lower, inverse) = (
            self.dim(),
            own.cholesky(),
            other.inverted.then(|| other.root()),
        );
        let root = inverse.as_ref().unwrap_or(&other.lower).as_slice();
        kernel::add_columns(lower.as_mut_slice(), dim, dim, &|j, to| {
            let first = if other.inverted { 0 } else { j };
            to[first..].copy_from_slice(&root[j * dim..][first..dim]);
        });
        Self::from_parts(lower, false)
    }
}

/// A matrix that is to be factored in many orders of its axes.
///
/// Factoring the matrix itself is quicker than rotating its factor, but it magnifies rounding by the
/// scaled condition number, and not by its root.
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
            return write_reordered(Triangle::new(&self.entries, self.dim), order, lower);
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
