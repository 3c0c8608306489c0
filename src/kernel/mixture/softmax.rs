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

/// Taylor coefficients of eʳ: full precision for |r| ≤ ½ ln 2.
const EXPONENTIAL: [f64; 14] = {
    let (mut terms, mut i) = ([1.0; 14], 1);
    while i < terms.len() {
        terms[i] = terms[i - 1] / i as f64;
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
        let mut greatest = Wide::splat(simd, f64::NEG_INFINITY);
        for &x in &tile[..dim] {
            greatest = greatest.max(Wide::new(simd, x));
        }
        let mut sum = Wide::splat(simd, 0.0);
        for x in &mut tile[..dim] {
            let weight = exp(Wide::new(simd, *x) - greatest);
            (*x, sum) = (weight.raw, sum + weight);
        }
        let reciprocal = Wide::splat(simd, 1.0) / sum;
        for x in &mut tile[..dim] {
            *x = (Wide::new(simd, *x) * reciprocal).raw;
        }
        points.store_tile(simd, first, tile, false);
        (greatest + sum.ln()).store(&mut ln_sums[first..]);
    }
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
    r.polynomial(EXPONENTIAL) * power
}
