//! Taking a vector back out of a triangular factor that may be singular.

use super::{check_remainder, nan_to_infinity};
use crate::error::Result;
use crate::kernel::{dot, rank_one_downdate, rank_one_update, with_scratch};

/// A pivot this far below the norm of its row may be nothing but rounding.
const ROUNDING: f64 = 1e-13;

/// How far from exact a value may be that has kept six digits.
const SLACK: f64 = 1e-7;

/// The sum of the squares in a row of a column-major matrix of this `height`.
pub(crate) fn row_square(matrix: &[f64], height: usize, row: usize) -> f64 {
    matrix[row..].iter().step_by(height).map(|x| x * x).sum()
}

/// Turns L into the factor of LLᵀ − vvᵀ, where LLᵀ is the sum of the outer products of `count`
/// vectors, and v is one of them. It refuses unless six digits remain, and may then have changed L.
pub(crate) fn downdate_semidefinite(lower: &mut [f64], v: &[f64], count: u64) -> Result<()> {
    with_scratch(v.len(), |p| {
        let remainder = remainder(lower, v, count, p).or_else(|_| {
            drop_rounding(lower, p);
            remainder(lower, v, count, p)
        })?;
        rank_one_downdate(lower, p, remainder);
        Ok(())
    })
}

/// Solves Lp = v, with zeros in p where L has no pivot, and returns 1 − ‖p‖².
fn remainder(lower: &[f64], v: &[f64], count: u64, p: &mut [f64]) -> Result<f64> {
    let (dim, mut rank) = (v.len(), 0);
    p.copy_from_slice(v);
    for (j, column) in lower.chunks_exact(dim).enumerate() {
        let entry = if column[j] > 0.0 {
            rank += 1;
            p[j] / column[j]
        } else if p[j].abs() <= SLACK * row_square(lower, dim, j).sqrt() {
            0.0
        } else {
            // v lies outside the span of L.
            f64::INFINITY
        };
        p[j + 1..]
            .iter_mut()
            .zip(&column[j + 1..])
            .for_each(|(p, l)| *p -= entry * l);
        p[j] = entry;
    }
    let remainder = 1.0 - nan_to_infinity(dot(p, p));
    // Each of independent vectors is alone in one direction, so exactly nothing remains of that.
    if count <= rank && remainder.abs() <= SLACK {
        return Ok(1e-200);
    }
    check_remainder("the data's factor", remainder).map(|()| remainder)
}

/// Zeroes each pivot that is only rounding, and hands the rest of its column to the later ones.
fn drop_rounding(lower: &mut [f64], scratch: &mut [f64]) {
    let dim = scratch.len();
    for j in 0..dim {
        if lower[j * (dim + 1)] <= ROUNDING * row_square(lower, dim, j).sqrt() {
            scratch.copy_from_slice(&lower[j * dim..][..dim]);
            scratch[j] = 0.0;
            lower[j * dim..][..dim].fill(0.0);
            rank_one_update(lower, scratch);
        }
    }
}
