//! Batch kernels for up to eight axes, compiled for each size so that a point stays in registers.

use std::ops::Range;

use super::points::{Orientation, Points, column};
use crate::kernel::simd::lanes::{Lanes, deinterleave};
use crate::kernel::simd::level::Level;
use crate::kernel::simd::number::Number;

/// The most axes that these kernels take.
pub const SHORT: usize = 8;

/// The kernels take points in groups of so many, which every level's lanes divide.
pub const GROUP: usize = 8;

/// Calls a method that is generic over the SIMD level and the dimension, which is one of those listed.
macro_rules! by_dim {
    ($dim:expr, [$($size:literal)*], $kernel:ident.$method:ident($first:ident, $second:ident)) => {
        match $dim {
            $($size => dispatch!(simd => $kernel.$method::<_, $size>(simd, $first, $second)),)*
            dim => unreachable!("{dim} axes are not short"),
        }
    };
}
pub(crate) use by_dim;

/// Calls `body(points, range)` on the whole groups of a [dense](Points::is_dense) batch, and then
/// on a copy of the rest that zeros pad to a group.
#[inline]
pub fn in_groups<T: Number>(
    points: Points<'_, T>,
    mut body: impl FnMut(Points<'_, T>, Range<usize>),
) {
    let (dim, count) = (points.dim(), points.count());
    let whole = count / GROUP * GROUP;
    if whole > 0 {
        body(points, 0..whole);
    }
    if whole < count {
        let mut rest = [T::zeroed(); GROUP * SHORT];
        for axis in 0..dim {
            for point in whole..count {
                rest[axis * GROUP + point - whole] =
                    points.matrix[points.orientation.order((axis, point))];
            }
        }
        let rest = Points::from_slice(&rest[..GROUP * dim], GROUP, Orientation::Rows);
        body(rest, whole..count);
    }
}

/// For each of `items`, hands `body` the offsets from `centre` of as many more points as there are
/// lanes.
#[cfg_attr(optimised, inline(always))]
pub fn for_each_offset<S: Level, T, const DIM: usize>(
    simd: S,
    points: Points<'_, impl Number>,
    centre: &[f64],
    items: impl ExactSizeIterator<Item = T>,
    mut body: impl FnMut([Lanes<S>; DIM], T),
) {
    let (matrix, flat) = (points.adjacent(), points.as_slice());
    let (mut axes, mut origin) = ([&[][..]; DIM], [0.0; DIM]);
    origin.copy_from_slice(centre);
    if flat.is_none() {
        for axis in 0..DIM {
            axes[axis] = &column(&matrix, axis)[..items.len() * S::F64_LANES];
        }
    }
    for (index, item) in items.enumerate() {
        let (first, mut x) = (index * S::F64_LANES, [Lanes::splat(simd, 0.0); DIM]);
        match flat {
            Some(flat) => x = transposed(simd, &flat[first * DIM..]),
            None => {
                for axis in 0..DIM {
                    x[axis] = Number::load(simd, &axes[axis][first..]);
                }
            }
        }
        for axis in 0..DIM {
            x[axis] = x[axis] - origin[axis];
        }
        body(x, item);
    }
}

/// The axes of as many points as there are lanes, from consecutive points.
#[cfg_attr(optimised, inline(always))]
pub fn transposed<S: Level, const DIM: usize>(simd: S, points: &[impl Number]) -> [Lanes<S>; DIM] {
    let lanes = S::F64_LANES;
    let fields = (1 << DIM.ilog2()).min(lanes).min(4);
    let points = &points[..lanes * DIM];
    prefetch_beyond(simd, points);
    let mut x = [Lanes::splat(simd, 0.0); DIM];
    if let 2 | 3 = DIM {
        let axes: &[S::f64s] = match DIM {
            2 => &simd.unzip(Number::load(simd, points).raw),
            _ => &simd.unzip_three(Number::load(simd, points).raw),
        };
        for axis in 0..DIM {
            x[axis].raw = [axes[axis]];
        }
        return x;
    }
    for group in 0..DIM.div_ceil(fields) {
        let read = if group * fields + 1 == DIM { 1 } else { fields };
        let start = (group * fields).min(DIM - read);
        let registers = deinterleave(
            simd,
            read,
            #[inline(always)]
            |lane| &points[lane * DIM + start..],
        );
        for axis in group * fields..start + read {
            x[axis] = Lanes::new(simd, [registers[axis - start]]);
        }
    }
    x
}

/// Asks for as much memory as `values` has, a page further on.
#[cfg_attr(optimised, inline(always))]
pub fn prefetch_beyond<S: Level, T>(simd: S, values: &[T]) {
    for line in (0..size_of_val(values)).step_by(64) {
        simd.prefetch(values.as_ptr().wrapping_byte_add(line + 4096).cast());
    }
}
