//! The micro-kernel: a triangular matrix, packed in panels of rows, applied to a tile of points.

use std::ops::Range;

use super::triangle::Triangle;
use crate::kernel::simd::lanes::{Row, Wide};
use crate::kernel::simd::level::{Level, at_level};
use crate::kernel::tiles::points::Ahead;

/// The rows in a panel.
pub const HEIGHT: usize = 8;

/// One column of a panel.
pub type Column = [f64; HEIGHT];

/// How the rows of a lower triangle divide into panels.
///
/// The short panel comes first, where the rows are short too, so a size between two multiples of
/// `HEIGHT` wastes almost nothing. Each panel is stored as its columns up to the diagonal.
#[derive(Clone, Copy)]
pub struct Layout {
    pub dim: usize,
}

impl Layout {
    #[inline(always)]
    pub fn panels(self) -> usize {
        self.dim.div_ceil(HEIGHT)
    }

    #[inline(always)]
    pub fn rows(self, panel: usize) -> Range<usize> {
        let end = (self.dim - 1) % HEIGHT + 1 + panel * HEIGHT;
        end.saturating_sub(HEIGHT)..end
    }

    /// Where a panel lies among all the packed columns.
    #[inline(always)]
    pub fn columns(self, panel: usize) -> Range<usize> {
        let start = panel * self.rows(0).end + panel * panel.saturating_sub(1) / 2 * HEIGHT;
        start..start + self.rows(panel).end
    }

    /// The numbers in a packed triangle.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.columns(self.panels()).start * HEIGHT
    }

    /// Packs the columns of one panel from `first` on. The matrix is `triangle`'s, or its mirror
    /// image if that is upper. For a solve, the entries are negated and the diagonal inverted.
    #[inline(always)]
    pub fn pack(self, triangle: Triangle<'_>, panel: usize, first: usize, packed: &mut [Column]) {
        let (dim, rows) = (self.dim, self.rows(panel));
        let sign = if triangle.solve { -1.0 } else { 1.0 };
        let out = &mut packed[self.columns(panel)];
        if triangle.transposed {
            for (i, row) in rows.clone().enumerate() {
                let column = &triangle.column(dim - 1 - row)[dim - 1 - row..];
                for (to, from) in out.iter_mut().zip(column.iter().rev()) {
                    to[i] = sign * from;
                }
            }
        } else {
            for (k, to) in out.iter_mut().enumerate().skip(first) {
                let from = &triangle.column(k)[rows.clone()];
                match <&Column>::try_from(from) {
                    Ok(from) => {
                        *to = from.map(
                            #[inline(always)]
                            |x| sign * x,
                        )
                    }
                    Err(_) => to.iter_mut().zip(from).for_each(|(to, x)| *to = sign * x),
                }
            }
        }
        if triangle.solve {
            for (i, row) in rows.enumerate() {
                out[row][i] = -1.0 / out[row][i];
            }
        }
    }
}

/// A packed triangle. An upper one is packed as its mirror image, which is lower, and so it
/// works on tiles whose axes are in reverse order.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    pub packed: &'a [Column],
    pub layout: Layout,
    pub solve: bool,
    pub reversed: bool,
}

impl<'a> Panels<'a> {
    /// Packs `triangle` into `zeros`, which holds at least [`Layout::size`] of them.
    pub fn new(triangle: Triangle<'_>, zeros: &'a mut [f64]) -> Self {
        let (layout, (packed, _)) = (Layout { dim: triangle.dim }, zeros.as_chunks_mut());
        for panel in 0..layout.panels() {
            layout.pack(triangle, panel, 0, packed);
        }
        Self {
            packed,
            layout,
            solve: triangle.solve,
            reversed: triangle.transposed,
        }
    }

    /// The row of a tile that holds `axis`.
    #[inline(always)]
    pub fn row_of(&self, axis: usize) -> usize {
        if self.reversed {
            self.layout.dim - 1 - axis
        } else {
            axis
        }
    }

    /// Applies the triangle to a tile in place, and returns each point's squared norm.
    ///
    /// The rows before `span` must be zero, and those after it are not wanted. The memory `ahead`
    /// is fetched evenly over the work, since a burst would stall.
    #[inline(never)]
    pub fn apply<S: Level>(
        &self,
        simd: S,
        tile: &mut [Row<S>],
        span: Range<usize>,
        ahead: Option<Ahead>,
    ) -> Wide<S> {
        at_level!(simd => self.apply_inline(simd, tile, span, ahead))
    }

    /// [`apply`](Self::apply), for a caller whose tiles are so short that the call would show.
    #[inline(always)]
    pub fn apply_inline<S: Level>(
        &self,
        simd: S,
        tile: &mut [Row<S>],
        span: Range<usize>,
        ahead: Option<Ahead>,
    ) -> Wide<S> {
        let (mut norms, count) = (Wide::splat(simd, 0.0), self.layout.panels());
        let squares = span.len().div_ceil(HEIGHT) * (span.len().div_ceil(HEIGHT) + 1) / 2;
        let (pace, mut unfetched) = (span.len().div_ceil(squares.max(1)), span.clone());
        for step in 0..count {
            // A solve needs the finished rows above it, and a product the untouched ones.
            let panel = if self.solve { step } else { count - 1 - step };
            let rows = self.layout.rows(panel);
            if rows.end <= span.start || rows.start >= span.end {
                continue;
            }
            fetch(simd, ahead, &mut unfetched, pace);
            let (left, diagonal_block) =
                self.packed[self.layout.columns(panel)].split_at(rows.start);
            let (above, own) = tile[..rows.end].split_at_mut(rows.start);
            let mut sums = [Wide::splat(simd, 0.0); HEIGHT];
            if panel == 0 {
                norms = self.finish(sums, diagonal_block, own, norms);
            } else {
                let skip = span.start.min(rows.start);
                for (left, above) in left[skip..]
                    .chunks(HEIGHT)
                    .zip(above[skip..].chunks(HEIGHT))
                {
                    accumulate(simd, &mut sums, left, above);
                    fetch(simd, ahead, &mut unfetched, pace);
                }
                norms = self.finish(sums, &diagonal_block[..HEIGHT], &mut own[..HEIGHT], norms);
            }
        }
        norms
    }

    /// The small triangle on the diagonal, given the `sums` of the columns to its left.
    #[inline(always)]
    fn finish<S: Level>(
        &self,
        mut sums: [Wide<S>; HEIGHT],
        diagonal_block: &[Column],
        own: &mut [Row<S>],
        mut norms: Wide<S>,
    ) -> Wide<S> {
        // Each row is spelt out, so that `sums` stays in registers.
        macro_rules! each_row {
            ($solve:literal) => { each_row!($solve: 0 1 2 3 4 5 6 7) };
            ($solve:literal: $($k:literal)*) => {{
                $(if $k < own.len() {
                    norms = eliminate::<S, $solve, $k>(&mut sums, &diagonal_block[$k], own, norms);
                })*
            }};
        }
        if self.solve {
            each_row!(true)
        } else {
            each_row!(false)
        }
        norms
    }
}

/// Fetches the next `pace` of the `axes` that are left.
#[inline(always)]
fn fetch<S: Level>(simd: S, ahead: Option<Ahead>, axes: &mut Range<usize>, pace: usize) {
    if axes.start < axes.end
        && let Some(ahead) = ahead
    {
        for axis in axes.start..axes.end.min(axes.start + pace) {
            ahead.fetch(simd, axis);
        }
        axes.start += pace;
    }
}

/// Finishes row `K` of a panel, and adds its share to the rows below.
#[inline(always)]
fn eliminate<S: Level, const SOLVE: bool, const K: usize>(
    sums: &mut [Wide<S>; HEIGHT],
    column: &Column,
    own: &mut [Row<S>],
    norms: Wide<S>,
) -> Wide<S> {
    let input = Wide::new(norms.simd, own[K]);
    let output = if SOLVE {
        (input + sums[K]) * column[K]
    } else {
        input.mul_add(column[K], sums[K])
    };
    let source = if SOLVE { output } else { input };
    for i in K + 1..HEIGHT {
        sums[i] = source.mul_add(column[i], sums[i]);
    }
    own[K] = output.raw;
    output.mul_add(output, norms)
}

/// Adds the product of a panel and a tile to `sums`, which stay in registers throughout.
#[inline(always)]
pub fn accumulate<S: Level>(
    simd: S,
    sums: &mut [Wide<S>; HEIGHT],
    panel: &[Column],
    tile: &[Row<S>],
) {
    if S::REGISTER_COUNT >= 32 {
        accumulate_rows::<S, 0, HEIGHT>(simd, sums, panel, tile);
    } else {
        accumulate_rows::<S, 0, 4>(simd, sums, panel, tile);
        accumulate_rows::<S, 4, HEIGHT>(simd, sums, panel, tile);
    }
}

#[inline(always)]
fn accumulate_rows<S: Level, const FROM: usize, const TO: usize>(
    simd: S,
    sums: &mut [Wide<S>; HEIGHT],
    panel: &[Column],
    tile: &[Row<S>],
) {
    for (column, &row) in panel.iter().zip(tile) {
        for i in FROM..TO {
            sums[i] = Wide::new(simd, row).mul_add(column[i], sums[i]);
        }
    }
}
