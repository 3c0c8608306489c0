//! Cholesky's method in two floats.

use std::ops::Range;

use super::batch::Biased;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level, dispatch, lanes_of};
use crate::special::{Double, Doubles, DoublesMut};

/// The registers of a column that are summed together.
const STRIP: usize = 2;

/// Replaces the lower triangle of a semi-definite S by the factor of S + PPᵀ, for a lower triangle P,
/// and says whether its pivots are positive. `roots` are those of that sum's diagonal, to a few digits.
/// Where one is 0, so is the factor's column.
pub fn factor_sum(mut matrix: DoublesMut<'_>, prior: Doubles<'_>, roots: &[f64]) -> bool {
    let (dim, none) = (roots.len(), prior.truncated(0));
    dispatch!(simd => {
        // The columns of a panel share each pass over the earlier ones.
        let (size, mut start) = (if lanes_of(simd) >= 8 { 4 } else { 2 }, 0);
        for j in 0..dim {
            if (dim - j) % size == 0 || j < dim % size {
                start = j;
                let earlier = (prior, 0..j);
                match size {
                    _ if j < dim % size => eliminate::<_, 1>(simd, &mut matrix, earlier, roots, j),
                    4 => eliminate::<_, 4>(simd, &mut matrix, earlier, roots, j),
                    _ => eliminate::<_, 2>(simd, &mut matrix, earlier, roots, j),
                }
            } else {
                eliminate::<_, 1>(simd, &mut matrix, (none, start..j), roots, j);
            }
            let mut column = matrix.part(j * dim + start..(j + 1) * dim);
            let scale = match roots[j] {
                0.0 => Double::ZERO,
                _ => column.get(j - start).reciprocal_root(),
            };
            if !scale.high.is_finite() {
                return false;
            }
            column.update(#[inline(always)] |_, entry| entry * scale);
            (0..j - start).for_each(|i| column.set(i, Double::ZERO));
        }
        true
    })
}

/// Adds PPᵀ to `N` columns from row and column j on, unless P is empty, and takes out the products of
/// some `earlier` columns.
#[inline(never)]
fn eliminate<S: Level, const N: usize>(
    simd: S,
    matrix: &mut DoublesMut<'_>,
    (prior, earlier): (Doubles<'_>, Range<usize>),
    roots: &[f64],
    j: usize,
) {
    let (dim, width) = (roots.len(), Lanes::<S, STRIP>::WIDTH);
    let of_prior = if prior.len() == 0 { 0..0 } else { 0..j + N };
    at_level!(simd => for first in (j..dim).step_by(width) {
        let sizes = Lanes::<S, STRIP>::load_padded(simd, &roots[first..]).raw;
        let mut sums = [[Biased::new(simd, 0.0); STRIP]; N];
        for n in 0..N {
            for r in 0..STRIP {
                sums[n][r] = Biased::of_lanes(Lanes::new(simd, [sizes[r]]) * roots[j + n]);
            }
        }
        add_products(simd, &mut sums, (prior, of_prior.clone(), 1.0), dim, (first, j));
        add_products(simd, &mut sums, (matrix.tail(0), earlier.clone(), -1.0), dim, (first, j));
        for n in 0..N {
            let mut column = matrix.part((j + n) * dim..(j + n + 1) * dim);
            for r in 0..STRIP {
                let first = dim.min(first + r * S::F64_LANES);
                let gain = sums[n][r].lanes(Lanes::new(simd, [sizes[r]]) * roots[j + n]);
                let sum = Double::load(simd, column.tail(0), first).gathered(gain);
                Double::sum(sum.high, sum.low).store(&mut column, first);
            }
        }
    });
}

/// Adds, with a `sign`, the products of a strip of a `factor`'s rows from the `first` on with its rows
/// from j on, in some `columns`.
#[cfg_attr(optimised, inline(always))]
fn add_products<S: Level, const N: usize>(
    simd: S,
    sums: &mut [[Biased<S>; STRIP]; N],
    (factor, columns, sign): (Doubles<'_>, Range<usize>, f64),
    dim: usize,
    (first, j): (usize, usize),
) {
    for start in columns.map(|k| k * dim) {
        let own = factor.tail(start + j).truncated(N);
        if own.high.iter().all(|&x| x == 0.0) {
            continue;
        }
        // The lanes that run on into the next column are not used.
        let high = (Lanes::<S, STRIP>::load_padded(simd, &factor.high[start + first..]) * sign).raw;
        let low = (Lanes::<S, STRIP>::load_padded(simd, &factor.low[start + first..]) * sign).raw;
        for n in 0..N {
            for r in 0..STRIP {
                let (high, low) = (Lanes::new(simd, [high[r]]), Lanes::new(simd, [low[r]]));
                sums[n][r].add_product(Double { high, low }, Double::splat(simd, own.get(n)));
            }
        }
    }
}
