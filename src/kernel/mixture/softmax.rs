//! Probabilities from the logs of weights, for a batch of points.

use std::f64::consts::LOG2_E;

use bytemuck::{cast, cast_slice_mut};

use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_points, workers};
use crate::kernel::tiles::points_mut::PointsMut;
use crate::special::Sum;

/// ln 2 in two parts. The first has so few bits that its integer multiples are exact.
const LN_2_HEAD: f64 = 0.693_145_751_953_125;
const LN_2_TAIL: f64 = 1.428_606_820_309_417_3e-6;

/// The polynomial that meets eʳ at the Chebyshev points of |r| ≤ ½ ln 2, and errs there by 4e-18.
const EXPONENTIAL: [f64; 12] = [
    1.0,
    1.0,
    0.500_000_000_000_001_9,
    0.166_666_666_666_666_8,
    0.041_666_666_666_487_95,
    0.008_333_333_333_319_589,
    0.001_388_888_895_235_286_3,
    0.000_198_412_698_900_764_03,
    2.480_148_544_156_131_3e-5,
    2.755_724_088_722_987e-6,
    2.763_265_472_252_779e-7,
    2.511_004_920_481_865_8e-8,
];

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

#[cfg_attr(optimised, inline(always))]
fn softmax_tiles<S: Level>(
    simd: S,
    points: &mut PointsMut<'_>,
    ln_sums: &mut [f64],
    tile: &mut [Row<S>],
) {
    let dim = points.read().dim();
    for first in (0..ln_sums.len()).step_by(Wide::<S>::WIDTH) {
        points.read().load_tile(simd, first, tile, false);
        let (greatest, sum) = softmax_tile(
            simd,
            (tile, 1),
            dim,
            #[inline(always)]
            |_| -0.0,
            true,
        );
        (greatest + sum.ln()).store(&mut ln_sums[first..]);
        points.store_tile(simd, first, tile, false);
    }
}

/// Takes `count` rows that lie `stride` apart, each plus its `term`. Returns the greatest, which is not
/// finite if all are NaN, and the sum of the exponentials of the rows less that. If it is to `normalize`,
/// it replaces the rows by their softmax.
#[cfg_attr(optimised, inline(always))]
pub fn softmax_tile<S: Level>(
    simd: S,
    (rows, stride): (&mut [Row<S>], usize),
    count: usize,
    term: impl Fn(usize) -> f64,
    normalize: bool,
) -> (Wide<S>, Wide<S>) {
    let mut greatest = Wide::splat(simd, f64::NEG_INFINITY);
    for k in 0..count {
        greatest = greatest.max(Wide::new(simd, rows[k * stride]) + term(k));
    }
    let mut sum = Wide::splat(simd, 0.0);
    // One exponential is a long chain of products, so two rows overlap.
    for k in (1..count).step_by(2) {
        let [a, b] = (Wide::new(simd, rows[(k - 1) * stride]) + term(k - 1) - greatest).raw;
        let [c, d] = (Wide::new(simd, rows[k * stride]) + term(k) - greatest).raw;
        let [a, b, c, d] = exp(Lanes::new(simd, [a, b, c, d])).raw;
        (rows[(k - 1) * stride], rows[k * stride]) = ([a, b], [c, d]);
        sum = sum + (Wide::new(simd, [a, b]) + Wide::new(simd, [c, d]));
    }
    if count % 2 == 1 {
        let row = &mut rows[(count - 1) * stride];
        let weight = exp(Wide::new(simd, *row) + term(count - 1) - greatest);
        (*row, sum) = (weight.raw, sum + weight);
    }
    if normalize {
        let reciprocal = Wide::splat(simd, 1.0) / sum;
        for k in 0..count {
            rows[k * stride] = (Wide::new(simd, rows[k * stride]) * reciprocal).raw;
        }
    }
    (greatest, sum)
}

/// Replaces each of a few `values` by exp(x − `greatest`), and returns their sum.
pub fn exponentiate(values: &mut [f64], greatest: f64) -> f64 {
    if values.len() >= 8
        && let Some(sum) = dispatch!(simd => exponentiate_lanes(simd, values, greatest))
    {
        return sum;
    }
    values.iter_mut().for_each(|x| *x = (*x - greatest).exp());
    Sum::of(values.iter().copied())
}

/// It declines if a result is subnormal, since lanes would turn that into 0.
#[cfg_attr(optimised, inline(always))]
fn exponentiate_lanes<S: Level>(simd: S, values: &mut [f64], greatest: f64) -> Option<f64> {
    let mut has_subnormal = false;
    for x in &*values {
        has_subnormal |= (x - greatest > -746.0) & (x - greatest < -708.0);
    }
    if has_subnormal {
        return None;
    }
    let mut sum = Wide::splat(simd, 0.0);
    for chunk in values.chunks_mut(Wide::<S>::WIDTH) {
        let weights = exp((Wide::load_padded(simd, chunk) - greatest).min(0.0));
        sum = sum + weights.and(Wide::mask_before(simd, chunk.len()));
        weights.store(chunk);
    }
    Some(sum.sum())
}

/// eˣ, for x ≤ 0. Below 2^−1022.5, where floats are subnormal, it is 0.
#[cfg_attr(optimised, inline(always))]
fn exp<S: Level, const N: usize>(x: Lanes<S, N>) -> Lanes<S, N> {
    // Write x = k ln 2 + r. Adding 1.5 · 2⁵² rounds to an integer, here the biased exponent of 2ᵏ.
    let (simd, x, rounder) = (x.simd, x.max(-709.0), ((3u64 << 51) + 1023) as f64);
    let biased = x.mul_add(LOG2_E, rounder);
    let k = biased - rounder;
    let r = k.mul_add(-LN_2_TAIL, k.mul_add(-LN_2_HEAD, x));
    let power = biased.map(
        #[inline(always)]
        |x| cast(simd.as_exponent(cast(x))),
    );
    // The terms go in pairs, as in Estrin's scheme, which halves the chain of products.
    let (square, pairs) = (r * r, EXPONENTIAL.as_chunks::<2>().0);
    let mut sum = r.mul_add(pairs[5][1], pairs[5][0]);
    for i in (0..5).rev() {
        sum = sum.mul_add(square, r.mul_add(pairs[i][1], pairs[i][0]));
    }
    sum * power
}
