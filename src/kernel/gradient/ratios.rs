//! Sums over the ratios of positive data to their mean: all that a gamma or a Dirichlet needs.

use std::slice::ChunksExact;

use bytemuck::cast_slice_mut;

use super::deviance::{first_lanes, if_below, unit_deviance};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::fold_parts;
use crate::kernel::tiles::points::Points;
use crate::kernel::triangular::triangle::add_multiple;

/// The most tiles whose ratios share one logarithm.
const DEPTH: usize = 16;

/// What stands for each class of a point, before it is multiplied by that class's factor.
#[derive(Clone, Copy, PartialEq)]
pub enum Ratio {
    /// The number x.
    Value,
    /// 1/x.
    Reciprocal,
    /// Two classes: x and 1 − x.
    WithComplement,
    /// Each entry over the point's sum, which must be within the tolerance of 1.
    Shares { tolerance: f64 },
}

/// Adds Σ (r − 1), Σ ln r and Σ (r − 1 − ln r) over the ratios r of each class to its three `sums`.
/// A ratio that is not a positive, normal float leaves the last of them not finite.
pub fn ratio_sums(points: Points<'_>, ratio: Ratio, factors: &[f64], sums: &mut [f64]) {
    let classes = factors.len();
    let most = (2048 / classes)
        .min(points.count().div_ceil(8))
        .clamp(1, DEPTH);
    fold_parts(
        (points.count(), (32_768 / classes).max(256)),
        6 * classes,
        3 * classes,
        &|range, slot| {
            with_scratch(((most + 3) * classes + 2 * most) * MAX_WIDTH, |scratch| {
                let (lanes, tiles) = scratch.split_at_mut(3 * classes * MAX_WIDTH);
                let part = points.part(0..points.dim(), range);
                part.in_dense_blocks(&mut |_, block| {
                    dispatch!(simd => add_block(simd, block, ratio, factors, cast_slice_mut(tiles), cast_slice_mut(lanes)));
                });
                dispatch!(simd => for (sum, row) in slot.iter_mut().zip(cast_slice_mut(lanes)) {
                    *sum = Wide::new(simd, *row).sum();
                });
            });
        },
        &mut |slot| add_multiple(sums, 1.0, slot),
    );
}

#[cfg_attr(optimised, inline(always))]
fn add_block<S: Level>(
    simd: S,
    points: Points<'_>,
    ratio: Ratio,
    factors: &[f64],
    room: &mut [Row<S>],
    sums: &mut [Row<S>],
) {
    let (width, size) = (Wide::<S>::WIDTH, factors.len() + 2);
    let depth = (room.len() / size).min(DEPTH);
    for start in (0..points.count()).step_by(depth * width) {
        let tiles = &mut room[..size * depth.min((points.count() - start).div_ceil(width))];
        for (index, tile) in tiles.chunks_exact_mut(size).enumerate() {
            load(simd, points, start + index * width, ratio, tile);
        }
        for (class, &factor) in factors.iter().enumerate() {
            let sums = &mut sums[3 * class..][..3];
            if add_ratios(simd, tiles.chunks_exact(size), class, factor, sums) {
                continue;
            }
            for tile in tiles.chunks_exact(size) {
                if !add_ratios(simd, tile.chunks_exact(size), class, factor, sums) {
                    sums[2] = Wide::splat(simd, f64::NAN).raw;
                }
            }
        }
    }
}

/// Writes a factor and a term that all the classes of a point share, and then a row for each class.
/// Past the last point they make every ratio 1.
#[cfg_attr(optimised, inline(always))]
fn load<S: Level>(simd: S, points: Points<'_>, first: usize, ratio: Ratio, tile: &mut [Row<S>]) {
    let [zero, one, nan] = [
        Wide::splat(simd, 0.0),
        Wide::splat(simd, 1.0),
        Wide::splat(simd, f64::NAN),
    ];
    let (present, (shared, rows)) = (
        first_lanes(simd, points.count() - first),
        tile.split_at_mut(2),
    );
    points.load_tile(simd, first, rows, false);
    let mut common = one;
    match ratio {
        Ratio::Value => {}
        Ratio::Reciprocal => {
            rows[0] = if_below(present, 0.5, one, one / Wide::new(simd, rows[0])).raw
        }
        Ratio::WithComplement => rows[1] = (one - Wide::new(simd, rows[0])).raw,
        Ratio::Shares { tolerance } => {
            let mut total = zero;
            for &row in &*rows {
                total = total + Wide::new(simd, row);
            }
            common = if_below((total - 1.0).abs(), tolerance, one / total, nan);
        }
    }
    (shared[0], shared[1]) = (
        if_below(present, 0.5, zero, common).raw,
        (one - present).raw,
    );
}

/// Adds one class's ratios in some `tiles` to its three `sums`, by way of their product. It declines if
/// that leaves the range of normal floats.
///
/// With d(r) = r − 1 − ln r, d(p) + d(r) = d(pr) − (p − 1)(r − 1). Near 1 that keeps the digits which the
/// difference of the first two sums loses.
#[cfg_attr(optimised, inline(always))]
fn add_ratios<S: Level>(
    simd: S,
    tiles: ChunksExact<'_, Row<S>>,
    class: usize,
    factor: f64,
    sums: &mut [Row<S>],
) -> bool {
    let [mut product, mut least] = [Wide::splat(simd, 1.0); 2];
    let [mut excesses, mut of_product, mut cross] = [Wide::splat(simd, 0.0); 3];
    for tile in tiles {
        let x = Wide::new(simd, tile[2 + class]);
        let r = (x * factor).mul_add(Wide::new(simd, tile[0]), Wide::new(simd, tile[1]));
        let excess = r - 1.0;
        (product, excesses) = (product * r, excesses + excess);
        least = least.min(r.min(product));
        cross = of_product.mul_add(excess, cross);
        of_product = of_product.mul_add(r, excess);
    }
    let (ln, nan) = (product.ln(), Wide::splat(simd, f64::NAN));
    if if_below(least, f64::MIN_POSITIVE, nan, product * 0.0)
        .sum()
        .is_nan()
    {
        return false;
    }
    let (far, near) = (excesses - ln, unit_deviance(of_product, ln) - cross);
    let terms = [excesses, ln, if_below(far, 0.25, near, far)];
    for k in 0..3 {
        sums[k] = (terms[k] + Wide::new(simd, sums[k])).raw;
    }
    true
}
