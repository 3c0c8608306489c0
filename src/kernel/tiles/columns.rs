//! A copy of points, one after another.

use bytemuck::cast_slice_mut;

use super::points::{Orientation, Points};
use super::points_mut::PointsMut;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};

impl Points<'_> {
    /// Writes the points end to end.
    pub fn copy_to_columns(&self, out: &mut [f64]) {
        let dim = self.dim();
        with_scratch(dim * MAX_WIDTH, |tile| {
            self.in_dense_blocks(&mut |first, block| {
                let out = &mut out[first * dim..][..block.count() * dim];
                match block.as_slice() {
                    Some(entries) => out.copy_from_slice(entries),
                    None => dispatch!(simd => copy_tiles(simd, block, cast_slice_mut(tile), out)),
                }
            });
        });
    }
}

#[inline(always)]
fn copy_tiles<S: Level>(simd: S, points: Points<'_>, tile: &mut [Row<S>], out: &mut [f64]) {
    let mut out = PointsMut::from_slice(out, points.dim(), Orientation::Columns);
    for first in (0..points.count()).step_by(Wide::<S>::WIDTH) {
        points.load_tile(simd, first, tile, false);
        out.store_tile(simd, first, tile, false);
    }
}
