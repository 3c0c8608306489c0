//! The Gram matrix of some rows of a triangle.

use bytemuck::cast_slice_mut;

use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::{Tall, mirror};

/// Adds RRᵀ to the symmetric `out`, where row i of R is row `order(i)` of a lower triangle.
pub fn add_gram_of_rows(rows: Tall<'_>, order: &dyn Fn(usize) -> usize, out: &mut [f64]) {
    with_scratch(rows.columns * MAX_WIDTH, |tile| {
        dispatch!(simd => lower_half(simd, rows, order, cast_slice_mut(tile), out));
    });
    mirror(out, rows.rows);
}

#[inline(always)]
fn lower_half<S: Level>(
    simd: S,
    rows: Tall<'_>,
    order: &dyn Fn(usize) -> usize,
    tile: &mut [Row<S>],
    out: &mut [f64],
) {
    let (size, width) = (rows.rows, Wide::<S>::WIDTH);
    // The columns from here on are zero in all of these rows.
    let length = |first: usize| {
        (first..size.min(first + width))
            .map(order)
            .max()
            .map_or(0, |last| last + 1)
    };
    for first in (0..size).step_by(width) {
        let own = length(first);
        for k in 0..own {
            tile[k] = Wide::load_padded(simd, &rows.column(k)[first..]).raw;
        }
        for start in (0..=first).step_by(width) {
            rows.combine(
                simd,
                start..size.min(start + width),
                &tile[..own.min(length(start))],
                #[inline(always)]
                |j, sums| {
                    let out = &mut out[j * size..][first..size];
                    (sums + Wide::load_padded(simd, out)).store(out);
                },
            );
        }
    }
}
