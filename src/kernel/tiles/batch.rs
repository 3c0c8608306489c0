//! The way from a caller's batch, of any kind, to [`Points`] and [`PointsMut`].

use super::points::{Orientation, Points, View};
use super::points_mut::PointsMut;
use crate::arguments::{AsBatch, AsBatchMut};
use crate::check;
use crate::error::Result;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::MAX_WIDTH;

/// Runs `body` on the points of a batch, which errors call `name`.
#[cfg_attr(optimised, inline(always))]
pub fn read_points<T>(
    name: &str,
    batch: &(impl AsBatch + ?Sized),
    named: Orientation,
    body: impl FnOnce(Points<'_>) -> Result<T>,
) -> Result<T> {
    batch.lend(name, named, |memory, orientation| {
        let points = Points {
            named,
            ..Points::of(&memory, orientation)
        };
        check::readable(name, points.count(), points.dim())?;
        body(points)
    })
}

/// [`read_points`], for points that must have the dimension `dim`.
#[cfg_attr(optimised, inline(always))]
pub fn read_points_of<T>(
    name: &str,
    batch: &(impl AsBatch + ?Sized),
    named: Orientation,
    dim: usize,
    body: impl FnOnce(Points<'_>) -> Result<T>,
) -> Result<T> {
    read_points(name, batch, named, |mut points| {
        if batch.lacks_dim() {
            points = Points::in_place(
                View::from_slice_with_strides(&[], dim, 0, 1, dim),
                Orientation::Columns,
            );
        }
        check::dimension(name, points.dim(), dim)?;
        body(points)
    })
}

/// Has `body(first, block)` change the points of a batch, which must have the dimension `dim`.
///
/// A batch with strides is one block. Any other is copied out and back a block at a time, so a call
/// that must change nothing when it fails makes its checks first, with [`read_points_of`].
#[cfg_attr(optimised, inline(always))]
pub fn write_points(
    name: &str,
    batch: &mut (impl AsBatchMut + ?Sized),
    named: Orientation,
    dim: usize,
    mut body: impl FnMut(usize, PointsMut<'_>) -> Result<()>,
) -> Result<()> {
    let count = read_points_of(name, batch, named, dim, |points| Ok(points.count()))?;
    if let Some((mut matrix, orientation)) = batch.in_place(named) {
        check::distinct(name, matrix.shape(), matrix.strides())?;
        return body(0, PointsMut::new(&mut matrix, orientation));
    }
    write_blocks(name, batch, named, (dim, count), &mut body)
}

/// How many points have their normals drawn together. Those fit the first cache, and a short
/// point's come in whole runs of the Box–Muller transform.
pub fn drawn_together(dim: usize) -> usize {
    let run = if dim < 64 { 2 * MAX_WIDTH } else { MAX_WIDTH };
    (2048 / dim).clamp(1, 512).next_multiple_of(run)
}

fn write_blocks(
    name: &str,
    batch: &mut (impl AsBatchMut + ?Sized),
    named: Orientation,
    (dim, count): (usize, usize),
    body: &mut dyn FnMut(usize, PointsMut<'_>) -> Result<()>,
) -> Result<()> {
    // These blocks use a generator as one batch would. The last takes the remainder, which alone
    // might be few enough to be drawn point by point.
    let size = if dim > 4096 { 1 } else { drawn_together(dim) };
    let blocks = (count / size).max(count.min(1));
    with_scratch(count.min(2 * size) * dim, |scratch| {
        for block in 0..blocks {
            let first = block * size;
            let range = first..if block + 1 < blocks {
                first + size
            } else {
                count
            };
            let copy = &mut scratch[..range.len() * dim];
            let (orientation, rows) = read_points(name, batch, named, |points| {
                let block = points.part(0..dim, range.clone()).copy_to(copy);
                Ok((block.orientation, block.matrix.nrows()))
            })?;
            body(first, PointsMut::from_slice(copy, rows, orientation))?;
            let (top, left) = orientation.order((0, first));
            for (j, column) in copy.chunks_exact(rows).enumerate() {
                for (i, &value) in column.iter().enumerate() {
                    batch.set(top + i, left + j, value);
                }
            }
        }
        Ok(())
    })
}
