//! Probabilities from the logs of weights, for a batch of points.

use std::f64::consts::LOG2_E;

use bytemuck::cast_slice_mut;

use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_points, workers};
use crate::kernel::tiles::points_mut::PointsMut;

/// ln 2 in two parts. The first has so few bits that its integer multiples are exact.
const LN_2_HEAD: f64 = 0.693_145_751_953_125;
const LN_2_TAIL: f64 = 1.428_606_820_309_417_3e-6;

/// The even and the odd Taylor coefficients of eʳ: full precision for |r| ≤ ½ ln 2.
const EXPONENTIAL: [[f64; 7]; 2] = {
    let (mut terms, mut term, mut i) = ([[1.0; 7]; 2], 1.0, 1);
    while i < 14 {
        term /= i as f64;
        terms[i % 2][i / 2] = term;
        i += 1;
    }
    terms
};

/// Replaces each point by its softmax, and writes the log of the sum of its weights. Each point
/// has a finite entry, and none that is NaN or +∞.
pub fn softmax_points(points: PointsMut<'_>, ln_sums: &mut [f64]) {
    let dim = points.read().dim();
    let pieces = workers(4 * dim * ln_sums.len());
    share_points(points, (ln_sums, 1), pieces, &|_, mut points, ln_sums| {
        with_scratch(dim * MAX_WIDTH, |tile| {
            dispatch!(simd => softmax_tiles(simd, &mut points, ln_sums, cast_slice_mut(tile)));
        });
    });
}

#[inline(always)]
fn softmax_tiles<S: Level>(
    simd: S,
    points: &mut PointsMut<'_>,
    ln_sums: &mut [f64],
    tile: &mut [Row<S>],
) {
    let dim = points.read().dim();
    for first in (0..ln_sums.len()).step_by(Wide::<S>::WIDTH) {
        points.read().load_tile(simd, first, tile, false);
        softmax_tile(simd, tile, 1, std::iter::repeat_n(-0.0, dim)).store(&mut ln_sums[first..]);
        points.store_tile(simd, first, tile, false);
    }
}

/// Replaces rows that lie `stride` apart, each plus one of the `terms`, by their softmax. It returns the
/// log of the sum of their weights, which is not finite if the greatest is not, or if all are NaN.
#[inline(always)]
pub fn softmax_tile<S: Level>(
    simd: S,
    rows: &mut [Row<S>],
    stride: usize,
    terms: impl ExactSizeIterator<Item = f64> + Clone,
) -> Wide<S> {
    let (count, mut greatest) = (terms.len(), Wide::splat(simd, f64::NEG_INFINITY));
    for (k, term) in terms.clone().enumerate() {
        greatest = greatest.max(Wide::new(simd, rows[k * stride]) + term);
    }
    let mut sum = Wide::splat(simd, 0.0);
    for (k, term) in terms.enumerate() {
        let weight = exp(Wide::new(simd, rows[k * stride]) + term - greatest);
        (rows[k * stride], sum) = (weight.raw, sum + weight);
    }
    let reciprocal = Wide::splat(simd, 1.0) / sum;
    for k in 0..count {
        rows[k * stride] = (Wide::new(simd, rows[k * stride]) * reciprocal).raw;
    }
    greatest + sum.ln()
}

/// eˣ, for x ≤ 0. Below 2^−1022.5, where floats are subnormal, it is 0.
#[inline(always)]
fn exp<S: Level>(x: Wide<S>) -> Wide<S> {
    // Write x = k ln 2 + r. Adding 1.5 · 2⁵² rounds to an integer.
    let (simd, x, rounder) = (x.simd, x.max(-709.0), (3u64 << 51) as f64);
    let k = x.mul_add(LOG2_E, rounder) - rounder;
    let r = k.mul_add(-LN_2_TAIL, k.mul_add(-LN_2_HEAD, x));
    // Beside 2²⁰, the biased exponent of 2ᵏ starts the upper half of the bits.
    let mut power = k + (1023 + (1 << 20)) as f64;
    for halves in cast_slice_mut::<_, S::u32s>(&mut power.raw) {
        *halves = simd.wrapping_dyn_shl_u32s(*halves, simd.splat_u32s(20));
    }
    // Two short chains of products overlap, where one long one would wait on itself.
    let (square, [even, odd]) = (r * r, EXPONENTIAL);
    square.polynomial(odd).mul_add(r, square.polynomial(even)) * power
}
