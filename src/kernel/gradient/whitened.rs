//! The moments of whitened points, each weighted as a t weighs it.
//!
//! Points are whitened before they are multiplied, so the error grows with the condition of the
//! factor and not with its square.

use bytemuck::cast_slice_mut;

use super::deviance::{first_lanes, unit_deviance};
use crate::kernel::moments::centred::add_product;
use crate::kernel::moments::gram::{Block, SIDE};
use crate::kernel::scratch::with_stale_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{fold_parts, triangle_cost};
use crate::kernel::tiles::points::Points;
use crate::kernel::triangular::panels::{Layout, Panels};
use crate::kernel::triangular::product::is_few;
use crate::kernel::triangular::triangle::{Triangle, add_multiple};
use crate::special::ln_1p_quotient;

/// The most points whose products are summed at once.
const BLOCK: usize = 256;

/// The map x ↦ z = W(x − centre), and the weight w = (ν + D)/(ν + q) of a point with q = ‖z‖².
/// With infinite degrees of freedom ν, every weight is 1.
#[derive(Clone, Copy)]
pub struct Reweighting<'a> {
    pub map: Triangle<'a>,
    pub centre: &'a [f64],
    pub dof: f64,
}

impl Reweighting<'_> {
    /// Adds Σ wz to `sum` and the lower triangle of Σ wzzᵀ to `products`. It returns
    /// Σ (ν + D) ln(1 + q/ν), which at ν = ∞ is Σ q, and Σ (w − 1 − ln w). A bad point, or one whose
    /// distance overflows, leaves the first not finite.
    pub fn add_moments(
        self,
        points: Points<'_>,
        sum: &mut [f64],
        products: &mut [f64],
    ) -> [f64; 2] {
        let (dim, mut totals) = (self.map.dim, [0.0; 2]);
        with_stale_scratch(Layout { dim }.size(), |packed| {
            let panels = Panels::new(self.map, packed);
            fold_parts(
                (points.count(), (131_072 / dim).max(2 * BLOCK)),
                2 * triangle_cost(dim) + 8,
                2 + dim + dim * dim,
                &|range, slot| self.gather(panels, points.part(0..dim, range), slot),
                &mut |slot| {
                    add_multiple(&mut totals, 1.0, &slot[..2]);
                    add_multiple(sum, 1.0, &slot[2..2 + dim]);
                    add_multiple(products, 1.0, &slot[2 + dim..]);
                },
            );
        });
        totals
    }

    fn gather(self, panels: Panels<'_>, points: Points<'_>, slot: &mut [f64]) {
        let (dim, count) = (self.map.dim, points.count());
        let (sums, products) = slot.split_at_mut(2 + dim);
        // The spare lanes keep the axes out of each other's cache sets.
        let stride = count.min(BLOCK).next_multiple_of(MAX_WIDTH) + MAX_WIDTH;
        let room = dim.max(SIDE) * stride;
        with_stale_scratch(room + (2 * dim + 2) * MAX_WIDTH, |scratch| {
            let (axes, rest) = scratch.split_at_mut(room);
            let (tile, lanes) = rest.split_at_mut(dim * MAX_WIDTH);
            lanes.fill(0.0);
            for first in (0..count).step_by(BLOCK) {
                let block = points.part(0..dim, first..count.min(first + BLOCK));
                block.with_dense(&mut |source| {
                    dispatch!(simd => {
                        let rows = [&mut *axes, &mut *tile, &mut *lanes].map(cast_slice_mut);
                        self.whiten_block(simd, panels, source, stride, rows);
                    });
                    let whitened = Block {
                        values: axes,
                        stride,
                        count: source.count(),
                        next: block.next_runs(),
                    };
                    whitened.add_products(products, dim, false);
                });
            }
            dispatch!(simd => for (sum, row) in sums.iter_mut().zip(cast_slice_mut(lanes)) {
                *sum = Wide::new(simd, *row).sum();
            });
        });
    }

    /// Writes each √w z to `axes`, and adds to the two totals and to Σ wz in `sums`, lane by lane.
    #[cfg_attr(optimised, inline(always))]
    fn whiten_block<S: Level>(
        self,
        simd: S,
        panels: Panels<'_>,
        points: Points<'_>,
        stride: usize,
        [axes, tile, sums]: [&mut [Row<S>]; 3],
    ) {
        let (dim, width, dof) = (self.map.dim, Wide::<S>::WIDTH, self.dof);
        let (tile, (totals, sums)) = (&mut tile[..dim], sums.split_at_mut(2));
        let (centre, size, mut distances) = (&self.centre[..dim], dim as f64, [0.0; BLOCK]);
        let tiles = points.count().div_ceil(width);
        for index in 0..tiles.min(stride / width) {
            let present = first_lanes(simd, points.count() - index * width);
            points.load(
                simd,
                index * width,
                #[inline(always)]
                |axis, x| tile[axis] = ((x - centre[axis]) * present).raw,
            );
            if panels.reversed {
                tile.reverse();
            }
            let q = panels.apply(
                simd,
                tile,
                0..dim,
                Some(points.ahead::<S>((index + 2) * width)),
            );
            if panels.reversed {
                tile.reverse();
            }
            q.store(&mut distances[index * width..]);
            let root = match dof {
                f64::INFINITY => present,
                _ => (present * (dof + size) / (q + dof)).sqrt(),
            };
            let lines = axes.chunks_exact_mut(stride / width).zip(&mut *sums);
            for (&z, (line, [sum, _])) in tile.iter().zip(lines) {
                let weighted = Wide::new(simd, z) * root;
                line[index] = weighted.raw;
                add_product(sum, weighted, root);
            }
        }
        // The logs are long chains, which overlap only in a loop of their own.
        let ln_greatest_weight = ln_1p_quotient(size, dof);
        for first in (0..points.count()).step_by(width) {
            let q = Wide::load(simd, &distances[first..]);
            let mut penalty = q;
            if dof < f64::INFINITY {
                let ln_growth = (q * dof.recip()).ln_1p();
                let reciprocal = first_lanes(simd, points.count() - first) / (q + dof);
                let deviance = unit_deviance(
                    (Wide::splat(simd, size) - q) * reciprocal,
                    Wide::splat(simd, ln_greatest_weight) - ln_growth,
                );
                totals[1] = (deviance + Wide::new(simd, totals[1])).raw;
                penalty = ln_growth * (dof + size);
            }
            totals[0] = (penalty + Wide::new(simd, totals[0])).raw;
        }
    }
}

/// Writes each x − `centre` to `offsets`, end to end, and adds it to `sum`.
pub fn write_offsets(points: Points<'_>, centre: &[f64], offsets: &mut [f64], sum: &mut [f64]) {
    let dim = centre.len();
    if is_few(dim, points.count()) {
        for (point, copy) in offsets.chunks_exact_mut(dim).enumerate() {
            points.with_point(point, |x| copy.copy_from_slice(x));
        }
    } else {
        points.copy_to_columns(offsets);
    }
    dispatch!(_simd => for offset in offsets.chunks_exact_mut(dim) {
        add_multiple(offset, -1.0, centre);
        add_multiple(sum, 1.0, offset);
    });
}

/// Adds the lower triangle of ABᵀ to a square matrix of `dim` rows. A and B have few columns.
pub fn add_lower_product(a: &[f64], b: &[f64], dim: usize, sum: &mut [f64]) {
    dispatch!(_simd => for (j, column) in sum.chunks_exact_mut(dim).enumerate() {
        for (a, b) in a.chunks_exact(dim).zip(b.chunks_exact(dim)) {
            add_multiple(&mut column[j..], b[j], &a[j..]);
        }
    });
}
