//! Triangular maps applied to whole matrices: products, solves and inverses.

use bytemuck::{cast_slice, cast_slice_mut};

use super::panels::{HEIGHT, Layout, Panels};
use super::triangle::{Triangle, add_multiple, by_tiny};
use super::unpacked::Unpacked;
use crate::kernel::scratch::{with_scratch, with_stale_scratch};
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_points, triangle_cost, workers};
use crate::kernel::tiles::points::{Orientation, Points};
use crate::kernel::tiles::points_mut::PointsMut;

/// Up to this size, a triangle is squared sooner than it is packed.
const UNPACKED: usize = 128;

/// Up to this size, both halves of the square are computed sooner than one is mirrored.
const WHOLE: usize = 32;

/// What is known of a square matrix of points, so that work can be skipped.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Nothing.
    Dense,
    /// The points are triangular in the way that the map preserves.
    Triangular,
    /// Only the axes up to each point's own index are wanted, or from it on if the map is upper.
    Symmetric,
}

/// Whether so few points are better mapped one by one than by packing the triangle.
pub fn is_few(dim: usize, count: usize) -> bool {
    count < 3 || dim * count < 40
}

/// Maps every point in place.
pub fn transform(map: Triangle<'_>, mut points: PointsMut<'_>, shape: Shape) {
    let (dim, count) = (map.dim, points.read().count());
    if is_few(dim, count) {
        return (0..count).for_each(|point| points.with_point(point, |x| map.apply(x)));
    }
    with_stale_scratch(Layout { dim }.size(), |packed| {
        let panels = Panels::new(map, packed);
        let pieces = if shape == Shape::Dense {
            workers(count * triangle_cost(dim))
        } else {
            1
        };
        share_points(points, (&mut [], 0), pieces, &|_, mut points, _| {
            with_scratch(dim * MAX_WIDTH, |tile| {
                dispatch!(simd => transform_tiles(simd, panels, &mut points, shape, tile));
            });
        });
    });
}

#[cfg_attr(optimised, inline(always))]
fn transform_tiles<S: Level>(
    simd: S,
    panels: Panels<'_>,
    points: &mut PointsMut<'_>,
    shape: Shape,
    tile: &mut [f64],
) {
    let (dim, width) = (panels.layout.dim, Wide::<S>::WIDTH);
    let tile: &mut [Row<S>] = cast_slice_mut(tile);
    let count = points.read().count();
    // The short tile goes where it wastes least: on the points that need the fewest axes.
    let short_first = match shape {
        Shape::Dense => false,
        Shape::Triangular => panels.reversed,
        Shape::Symmetric => !panels.reversed,
    };
    let mut first = 0;
    while first < count {
        let size = if short_first && first == 0 {
            (count - 1) % width + 1
        } else {
            width
        };
        let end = count.min(first + size);
        let (axes, span) = match shape {
            Shape::Dense => (0..dim, 0..dim),
            Shape::Triangular if panels.reversed => (0..end, dim - end..dim),
            Shape::Triangular => (first..dim, first..dim),
            Shape::Symmetric if panels.reversed => (first..dim, 0..dim - first),
            Shape::Symmetric => (0..end, 0..end),
        };
        // The panel that holds the first row of the span reads the rows above it too.
        tile[span.start.saturating_sub(HEIGHT)..span.start].fill(Wide::splat(simd, 0.0).raw);
        let rows = if panels.reversed {
            dim - axes.end..dim - axes.start
        } else {
            axes.clone()
        };
        let mut part = points.part(axes, first..end);
        part.read()
            .load_tile(simd, 0, &mut tile[rows.clone()], panels.reversed);
        panels.apply(simd, tile, span, None);
        part.store_tile(simd, 0, &tile[rows], panels.reversed);
        first = end;
    }
}

/// Replaces a lower-triangular X by MX, where M is L or L⁻¹.
pub fn multiply_left(map: Triangle<'_>, lower: &mut [f64]) {
    let columns = PointsMut::from_slice(lower, map.dim, Orientation::Columns);
    transform(map, columns, Shape::Triangular);
}

/// Replaces a lower-triangular X by XM, where M is L or L⁻¹.
pub fn multiply_right(lower: &mut [f64], map: Triangle<'_>) {
    let rows = PointsMut::from_slice(lower, map.dim, Orientation::Rows);
    transform(map.transpose(), rows, Shape::Triangular);
}

/// The sum of the squares below the diagonal of L⁻¹X, for a lower-triangular X. A large product is
/// never stored.
#[inline]
pub fn squares_below_diagonal(factor: Triangle<'_>, lower: &[f64]) -> f64 {
    factor
        .tiny_squares(lower)
        .unwrap_or_else(|| large_squares(factor.inverse(), lower))
}

fn large_squares(map: Triangle<'_>, lower: &[f64]) -> f64 {
    let dim = map.dim;
    with_scratch(Layout { dim }.size() + dim * MAX_WIDTH, |scratch| {
        let (tile, packed) = scratch.split_at_mut(dim * MAX_WIDTH);
        let panels = Panels::new(map, packed);
        dispatch!(simd => squares_by_tile(simd, panels, lower, cast_slice_mut(tile)))
    })
}

#[cfg_attr(optimised, inline(always))]
fn squares_by_tile<S: Level>(
    simd: S,
    panels: Panels<'_>,
    lower: &[f64],
    tile: &mut [Row<S>],
) -> f64 {
    let (dim, width) = (panels.layout.dim, Wide::<S>::WIDTH);
    let (columns, mut sum) = (
        Points::from_slice(lower, dim, Orientation::Columns),
        Wide::splat(simd, 0.0),
    );
    for first in (0..dim - 1).step_by(width) {
        tile[first.saturating_sub(HEIGHT)..first].fill(Wide::splat(simd, 0.0).raw);
        let part = columns.part(first..dim, first..dim);
        part.load_tile(simd, 0, &mut tile[first..], false);
        panels.apply(simd, tile, first..dim, None);
        for (offset, row) in tile[first..dim].iter().enumerate() {
            // A row's lanes from its diagonal entry on read as zeros.
            let x = Wide::load_padded(simd, &cast_slice(row)[..offset.min(width)]);
            sum = x.mul_add(x, sum);
        }
    }
    sum.sum()
}

/// Writes L⁻¹ over `zeros`.
pub fn invert(lower: Triangle<'_>, zeros: &mut [f64]) {
    zeros
        .iter_mut()
        .step_by(lower.dim + 1)
        .for_each(|x| *x = 1.0);
    multiply_left(lower.inverse(), zeros);
}

/// Writes LLᵀ to `out`.
pub fn times_transpose(lower: Triangle<'_>, out: &mut [f64]) {
    by_tiny!(lower.dim, dim => {
        let (lower, out) = (lower.sized(dim), &mut out[..dim * dim]);
        for j in 0..dim {
            // Whole columns, zeros included, keep the loops' lengths constant.
            for i in 0..dim {
                out[i + j * dim] = (0..dim).map(|k| lower.column(k)[i] * lower.column(k)[j]).sum();
            }
        }
    }, else if lower.dim <= WHOLE {
        let lower = Unpacked::new(lower.lower, lower.dim, true);
        lower.times_transpose(lower, out);
    } else {
        write_lower_square(lower, out);
        mirror(out, lower.dim);
    })
}

/// Writes the lower triangle of LLᵀ to `out`. What lies above it is arbitrary.
pub fn write_lower_square(lower: Triangle<'_>, out: &mut [f64]) {
    if lower.dim <= UNPACKED {
        return Unpacked::new(lower.lower, lower.dim, true).write_lower_square(out);
    }
    out.copy_from_slice(lower.lower);
    let rows = PointsMut::from_slice(out, lower.dim, Orientation::Rows);
    transform(lower, rows, Shape::Symmetric);
}

/// Copies the lower triangle of a square matrix over the upper one.
pub fn mirror(matrix: &mut [f64], dim: usize) {
    dispatch!(simd => mirror_tiles(simd, matrix, dim));
}

#[cfg_attr(optimised, inline(always))]
fn mirror_tiles<S: Level>(simd: S, matrix: &mut [f64], dim: usize) {
    for first in (0..dim).step_by(Wide::<S>::WIDTH) {
        let end = dim.min(first + Wide::<S>::WIDTH);
        let (left, own) = matrix[..end * dim].split_at_mut(first * dim);
        let mut columns = PointsMut::from_slice(own, dim, Orientation::Columns);
        columns.part(0..first, 0..end - first).store(
            simd,
            0,
            #[inline(always)]
            |axis| Wide::load_padded(simd, &left[axis * dim..][first..dim]),
        );
        for j in first..end {
            for i in first..j {
                matrix[i + j * dim] = matrix[j + i * dim];
            }
        }
    }
}

/// Takes vvᵀ from a square matrix.
pub fn subtract_outer(matrix: &mut [f64], v: &[f64]) {
    dispatch!(_simd => for (column, &factor) in matrix.chunks_exact_mut(v.len()).zip(v) {
        if factor != 0.0 {
            add_multiple(column, -factor, v);
        }
    });
}
