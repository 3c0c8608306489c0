//! A copy of points, one after another.

use super::points::{Orientation, Points, column};
use super::points_mut::PointsMut;
use crate::kernel::simd::lanes::Wide;
use crate::kernel::simd::level::{Level, dispatch};

impl Points<'_> {
    /// Writes the points end to end.
    pub fn copy_to_columns(&self, out: &mut [f64]) {
        let dim = self.dim();
        self.in_dense_blocks(&mut |first, block| {
            let out = &mut out[first * dim..][..block.count() * dim];
            match block.as_slice() {
                Some(entries) => out.copy_from_slice(entries),
                None if block.has_adjacent_axes() => {
                    for (point, out) in out.chunks_exact_mut(dim).enumerate() {
                        out.copy_from_slice(column(&block.adjacent(), point));
                    }
                }
                None => dispatch!(simd => transpose(simd, block, out)),
            }
        });
    }
}

/// The points are the rows of a matrix whose columns are adjacent entries.
#[cfg_attr(optimised, inline(always))]
fn transpose<S: Level>(simd: S, points: Points<'_>, out: &mut [f64]) {
    let (matrix, mut out) = (
        points.adjacent(),
        PointsMut::from_slice(out, points.dim(), Orientation::Columns),
    );
    for first in (0..points.count()).step_by(Wide::<S>::WIDTH) {
        // There may be more columns than the processor follows by itself.
        let ahead = points.ahead::<S>(first + 4 * Wide::<S>::WIDTH);
        out.store(
            simd,
            first,
            #[inline(always)]
            |axis| {
                ahead.fetch(simd, axis);
                Wide::load_padded(simd, &column(&matrix, axis)[first..])
            },
        );
    }
}
