//! How nearly the rows of a triangular factor depend on one another.
//!
//! The factor L stands for some vectors, such as the columns of a design, with their Gram matrix
//! LLᵀ. Row j of L⁻¹ combines the first j + 1 of them into a unit vector, so its size tells how much
//! an error in them is magnified in what is new about vector j.

use std::fmt;

use super::spd::validate::greatest_eigenvalue;
use crate::kernel::{Triangle, dot, with_fused, with_scratch};

/// Vectors are dependent if moving each by this share of its length, a few ulps, can make them so.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A vector that is a combination of earlier ones, to within their rounding.
pub(crate) struct Dependence {
    noun: &'static str,
    index: usize,
    others: Vec<usize>,
}

impl fmt::Display for Dependence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, index) = (self.noun, self.index);
        match &self.others[..] {
            [] => write!(f, "{noun} {index} does not vary"),
            [other] => write!(f, "{noun} {index} depends on {noun} {other}"),
            others => write!(f, "{noun} {index} depends on {noun}s {others:?}"),
        }?;
        f.write_str(", to within rounding")
    }
}

/// Finds the first dependent vector. `lower` may have zero columns. `lengths` are those of the
/// vectors before any cancellation, which set their rounding, and `noun` is what one is called.
pub(crate) fn check_independent(
    noun: &'static str,
    lower: &[f64],
    lengths: &[f64],
) -> Result<(), Dependence> {
    let dim = lengths.len();
    if is_magnified_below(
        Triangle::new(lower, dim),
        lengths,
        1e-6 / (ROUNDING * ROUNDING),
    ) {
        return Ok(());
    }
    with_scratch(dim * (dim + 1), |scratch| {
        let (scaled, row) = scratch.split_at_mut(dim * dim);
        for (j, column) in scaled.chunks_exact_mut(dim).enumerate() {
            (j..dim)
                .for_each(|i| column[i] = lower[i + j * dim] / lengths[i].max(f64::MIN_POSITIVE));
            column[j] = column[j].max(ROUNDING * ROUNDING);
        }
        for index in 0..dim {
            inverse_row(Triangle::new(scaled, dim), index, row);
            let size = dot(row, row).sqrt();
            if size * ROUNDING >= 1.0 || size.is_nan() {
                let others = (0..index).filter(|&i| row[i].abs() > ROUNDING.sqrt() * size);
                return Err(Dependence {
                    noun,
                    index,
                    others: others.collect(),
                });
            }
        }
        Ok(())
    })
}

/// Writes a row of L⁻¹.
pub(crate) fn inverse_row(lower: Triangle<'_>, index: usize, row: &mut [f64]) {
    row.fill(0.0);
    row[index] = 1.0;
    lower.inverse().transpose().apply(row);
}

/// Whether ‖L⁻¹S‖² is below `limit`, for the diagonal S of `scales`, by an estimate in O(D²).
pub(crate) fn is_magnified_below(lower: Triangle<'_>, scales: &[f64], limit: f64) -> bool {
    with_scratch(lower.dim, |x| {
        magnification_bound(lower, scales, x, limit) < limit
            || greatest_eigenvalue(lower.inverse(), scales, x, [1e-6 * limit, 0.2 * limit]) < limit
    })
}

/// A bound on ‖L⁻¹S‖², from one substitution in which nothing cancels (Higham 2002, section 8.3). It
/// stops once it has passed the `limit`.
fn magnification_bound(lower: Triangle<'_>, scales: &[f64], x: &mut [f64], limit: f64) -> f64 {
    x.copy_from_slice(&scales[..lower.dim]);
    with_fused(
        #[inline(always)]
        || {
            let mut bound = 0.0;
            for j in 0..lower.dim {
                let (column, x) = (&lower.column(j)[j..], &mut x[j..]);
                let size = x[0] * column[0].recip();
                bound += size * size;
                if bound >= limit {
                    break;
                }
                for (x, entry) in x[1..].iter_mut().zip(&column[1..]) {
                    *x += size * entry.abs();
                }
            }
            bound
        },
    )
}
