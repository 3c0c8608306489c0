//! Sums over the ratios of positive data to their mean: all that a gamma or a Dirichlet needs.

use bytemuck::cast_slice_mut;

use super::deviance::{first_lanes, if_below, unit_deviance};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::fold_parts;
use crate::kernel::tiles::points::Points;
use crate::kernel::triangular::triangle::add_multiple;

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
    fold_parts(
        (points.count(), (32_768 / classes).max(256)),
        6 * classes,
        3 * classes,
        &|range, slot| {
            with_scratch(4 * classes * MAX_WIDTH, |scratch| {
                let (tile, lanes) = scratch.split_at_mut(classes * MAX_WIDTH);
                let part = points.part(0..points.dim(), range);
                part.in_dense_blocks(&mut |_, block| {
                    dispatch!(simd => add_block(simd, block, ratio, factors, cast_slice_mut(tile), cast_slice_mut(lanes)));
                });
                dispatch!(simd => for (sum, row) in slot.iter_mut().zip(cast_slice_mut(lanes)) {
                    *sum = Wide::new(simd, *row).sum();
                });
            });
        },
        &mut |slot| add_multiple(sums, 1.0, slot),
    );
}

#[inline(always)]
fn add_block<S: Level>(
    simd: S,
    points: Points<'_>,
    ratio: Ratio,
    factors: &[f64],
    tile: &mut [Row<S>],
    sums: &mut [Row<S>],
) {
    let (one, nan) = (Wide::splat(simd, 1.0), Wide::splat(simd, f64::NAN));
    for first in (0..points.count()).step_by(Wide::<S>::WIDTH) {
        points.load_tile(simd, first, tile, false);
        let mut common = one;
        match ratio {
            Ratio::Value => {}
            Ratio::Reciprocal => tile[0] = (one / Wide::new(simd, tile[0])).raw,
            Ratio::WithComplement => tile[1] = (one - Wide::new(simd, tile[0])).raw,
            Ratio::Shares { tolerance } => {
                let mut total = Wide::splat(simd, 0.0);
                for class in 0..factors.len() {
                    total = total + Wide::new(simd, tile[class]);
                }
                common = if_below((total - 1.0).abs(), tolerance, one / total, nan);
            }
        }
        let present = first_lanes(simd, points.count() - first);
        for (class, &factor) in factors.iter().enumerate() {
            let r = Wide::new(simd, tile[class]) * factor * common;
            let r = if_below(present, 0.5, one, if_below(r, f64::MIN_POSITIVE, nan, r));
            let (excess, ln) = (r - 1.0, r.ln());
            let terms = [excess, ln, unit_deviance(excess, ln)];
            for k in 0..3 {
                sums[3 * class + k] = (terms[k] + Wide::new(simd, sums[3 * class + k])).raw;
            }
        }
    }
}
