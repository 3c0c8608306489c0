//! One round of iterative refinement, after readings that are far more precise than the state.
//!
//! An axis that they determine is left with the rounding of what it held before. Given the readings,
//! Hx + ε has no spread and its mean is y. The rows of ε come through the rotations with their digits,
//! so what Hx + ε still holds is that rounding, and the gain takes it out.

use super::array::Array;
use crate::kernel::triangular::rotate::map_pairs;
use crate::kernel::triangular::triangle::add_multiple;
use crate::kernel::{Tall, with_fused, with_scratch};

/// Nothing has cancelled in the determinant. Corrections that change it by more than this have swamped a
/// diagonal entry of a nearly singular factor, and are dropped.
const GROWTH: f64 = 2e-13;

impl Array<'_> {
    /// Refines the state of an array that has carried its noise, and whose mean is conditioned on `y`.
    pub fn refine(&mut self, h: Tall<'_>, y: &[f64]) {
        let (pivots, stride, top) = (self.pivots, self.stride, self.tops[0]);
        let (triangle, spare) = self.entries.split_at_mut(pivots * stride);
        for (column, weight) in spare
            .chunks_exact_mut(stride)
            .zip(&mut self.weights[pivots..])
        {
            let root = weight.sqrt();
            column.iter_mut().for_each(|x| *x *= root);
            *weight = f64::from(root != 0.0);
        }
        add_multiple(&mut self.mean[stride - top..][..pivots], -1.0, y);
        remove_residual(h, triangle, top, self.mean);
        with_scratch(spare.len(), |refined| {
            refined.copy_from_slice(spare);
            for column in refined.chunks_exact_mut(stride) {
                remove_residual(h, triangle, top, column);
            }
            restore_triangle(refined, stride, top);
            let diagonal = (0..self.reach).map(|j| j * stride + top + j);
            let changed = diagonal.filter(|&at| refined[at] != spare[at]);
            let growth: f64 = changed.map(|at| refined[at] / spare[at]).product();
            if (growth - 1.0).abs() <= GROWTH {
                spare.copy_from_slice(refined);
            }
        });
    }
}

/// Takes the gain times Hx + ε from the x of a `column`, which starts at `top`. Its ε comes last.
fn remove_residual(h: Tall<'_>, triangle: &[f64], top: usize, column: &mut [f64]) {
    let stride = column.len();
    let (state, noise) = column[top..].split_at_mut(stride - 2 * top);
    let (state, residual) = (&mut state[..h.columns], &mut noise[..h.rows]);
    with_fused(
        #[inline(always)]
        || {
            for (k, &x) in state.iter().enumerate().filter(|(_, x)| **x != 0.0) {
                add_multiple(residual, x, h.column(k));
            }
            for (i, pivot) in triangle.chunks_exact(stride).enumerate() {
                let source = residual[i] / pivot[i];
                add_multiple(&mut residual[i + 1..], -source, &pivot[i + 1..h.rows]);
                add_multiple(state, -source, &pivot[top..][..h.columns]);
            }
        },
    );
}

/// Rotates away what lies above the diagonal of some `columns`, in the rows from `top` on. A row with no
/// diagonal entry depends on those before it, and has only rounding there.
fn restore_triangle(mut columns: &mut [f64], stride: usize, top: usize) {
    for row in top..top + columns.len() / stride {
        let own;
        (own, columns) = columns.split_at_mut(stride);
        for other in columns.chunks_exact_mut(stride) {
            if own[row] != 0.0 && other[row] != 0.0 {
                let length = own[row].hypot(other[row]);
                let (cos, sin) = (own[row] / length, other[row] / length);
                map_pairs(&mut own[row..], &mut other[row..], |x, y| {
                    (cos * x + sin * y, cos * y - sin * x)
                });
            }
        }
    }
}
