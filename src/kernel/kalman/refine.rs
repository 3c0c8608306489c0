//! One round of iterative refinement, after readings that are exact or far more precise than the state.
//!
//! An axis that they determine is left with the rounding of what it held before. Given the readings,
//! Hx + ε has no spread and its mean is y. The rows of ε come through the rotations with their digits,
//! so what Hx + ε still holds is that rounding, and the gain takes it out.

use std::ops::Range;

use super::array::Array;
use crate::kernel::triangular::rotate::map_pairs;
use crate::kernel::triangular::triangle::add_multiple;
use crate::kernel::{Tall, with_fused, with_scratch};

/// A residual below this share of its terms is their own rounding. After a vague start that may exceed
/// all that is known.
const SIGNIFICANT: f64 = 1e-13;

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
        remove_residual(h, y, triangle, top, self.mean);
        with_scratch(spare.len(), |refined| {
            refined.copy_from_slice(spare);
            for column in refined.chunks_exact_mut(stride) {
                remove_residual(h, &[], triangle, top, column);
            }
            // What has been judged certain stays so.
            for row in top..stride - top {
                if spare.iter().skip(row).step_by(stride).all(|&x| x == 0.0) {
                    refined
                        .iter_mut()
                        .skip(row)
                        .step_by(stride)
                        .for_each(|x| *x = 0.0);
                }
            }
            restore_triangle(refined, stride, top..stride - top);
            let diagonal = (0..self.reach).map(|j| j * stride + top + j);
            let changed = diagonal.filter(|&at| refined[at] != spare[at]);
            let growth: f64 = changed.map(|at| refined[at] / spare[at]).product();
            if (growth - 1.0).abs() <= GROWTH {
                spare.copy_from_slice(refined);
            }
        });
    }
}

/// Takes the gain times Hx + ε − y from the carried rows of a `column`, which start at `top` and end with ε.
/// An empty `y` is 0.
fn remove_residual(h: Tall<'_>, y: &[f64], triangle: &[f64], top: usize, column: &mut [f64]) {
    let stride = column.len();
    let (carried, noise) = column[top..].split_at_mut(stride - 2 * top);
    let residual = &mut noise[..h.rows];
    with_scratch(h.rows, |sizes| {
        with_fused(
            #[inline(always)]
            || {
                for (i, (residual, size)) in residual.iter_mut().zip(&mut *sizes).enumerate() {
                    let y = y.get(i).unwrap_or(&0.0);
                    (*residual, *size) = (*residual - y, residual.abs() + y.abs());
                }
                for (k, x) in carried[..h.columns]
                    .iter()
                    .enumerate()
                    .filter(|(_, x)| **x != 0.0)
                {
                    for ((residual, size), h) in
                        residual.iter_mut().zip(&mut *sizes).zip(h.column(k))
                    {
                        (*residual, *size) = (*residual + h * x, *size + (h * x).abs());
                    }
                }
                for (residual, size) in residual.iter_mut().zip(&*sizes) {
                    *residual = if residual.abs() > SIGNIFICANT * size {
                        *residual
                    } else {
                        0.0
                    };
                }
                for (i, pivot) in triangle.chunks_exact(stride).enumerate() {
                    if residual[i] != 0.0 && pivot[i] != 0.0 {
                        let source = residual[i] / pivot[i];
                        add_multiple(&mut residual[i + 1..], -source, &pivot[i + 1..h.rows]);
                        add_multiple(carried, -source, &pivot[top..stride - top]);
                    }
                }
            },
        )
    });
}

/// Rotates away what lies above the diagonal of some `columns`, in these `rows`. A row with no
/// diagonal entry depends on those before it, and has only rounding there.
fn restore_triangle(mut columns: &mut [f64], stride: usize, rows: Range<usize>) {
    with_fused(
        #[inline(always)]
        || {
            for row in rows.start..rows.start + columns.len() / stride {
                let own;
                (own, columns) = std::mem::take(&mut columns).split_at_mut(stride);
                for other in columns.chunks_exact_mut(stride) {
                    if own[row] != 0.0 && other[row] != 0.0 {
                        let tan = other[row] / own[row];
                        let cos = if tan.abs() < 1e-8 {
                            1.0
                        } else {
                            tan.hypot(1.0).recip()
                        };
                        map_pairs(
                            &mut own[row..rows.end],
                            &mut other[row..rows.end],
                            |x, y| (cos * (x + tan * y), cos * (y - tan * x)),
                        );
                    }
                }
            }
        },
    );
}
