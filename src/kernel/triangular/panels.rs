//! The micro-kernel: a triangular matrix, packed in panels of rows, applied to a tile of points.

use std::hint::black_box;
use std::ops::Range;

use super::triangle::Triangle;
use crate::kernel::simd::lanes::{Row, Wide};
use crate::kernel::simd::level::{Level, at_level, dispatch};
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
    #[cfg_attr(optimised, inline(always))]
    pub fn panels(self) -> usize {
        self.dim.div_ceil(HEIGHT)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn rows(self, panel: usize) -> Range<usize> {
        let end = (self.dim - 1) % HEIGHT + 1 + panel * HEIGHT;
        end.saturating_sub(HEIGHT)..end
    }

    #[cfg_attr(optimised, inline(always))]
    fn panel_of(self, row: usize) -> usize {
        (row + HEIGHT - self.rows(0).end) / HEIGHT
    }

    /// Where a panel lies among all the packed columns.
    #[cfg_attr(optimised, inline(always))]
    pub fn columns(self, panel: usize) -> Range<usize> {
        let start = panel * self.rows(0).end + panel * panel.saturating_sub(1) / 2 * HEIGHT;
        start..start + self.rows(panel).end
    }

    /// The numbers in a packed triangle.
    #[cfg_attr(optimised, inline(always))]
    pub fn size(self) -> usize {
        self.columns(self.panels()).start * HEIGHT
    }

    /// Packs the columns of one panel from `first` on. The matrix is `triangle`'s, or its mirror
    /// image if that is upper. For a solve, the entries are negated and the diagonal inverted.
    #[cfg_attr(optimised, inline(always))]
    pub fn pack(self, triangle: Triangle<'_>, panel: usize, first: usize, packed: &mut [Column]) {
        let (dim, rows) = (self.dim, self.rows(panel));
        let sign = if triangle.solve { -1.0 } else { 1.0 };
        let out = &mut packed[self.columns(panel)];
        if triangle.transposed {
            // A short panel is filled up with zeros.
            let (mut columns, mut signs) = ([&[][..]; HEIGHT], [0.0; HEIGHT]);
            signs[..rows.len()].fill(sign);
            for i in 0..HEIGHT {
                let row = (rows.start + i).min(rows.end - 1);
                columns[i] = &triangle.column(dim - 1 - row)[dim - out.len()..][..out.len()];
            }
            for (k, to) in out.iter_mut().rev().enumerate() {
                for i in 0..HEIGHT {
                    to[i] = signs[i] * columns[i][k];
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
    /// Packs `triangle` into `room`, which holds at least [`Layout::size`] numbers.
    pub fn new(triangle: Triangle<'_>, room: &'a mut [f64]) -> Self {
        let (layout, (packed, _)) = (Layout { dim: triangle.dim }, room.as_chunks_mut());
        // The first panel may be short.
        packed[layout.columns(0)].fill([0.0; HEIGHT]);
        dispatch!(_simd => for panel in 0..layout.panels() {
            layout.pack(triangle, panel, 0, packed);
        });
        Self {
            packed,
            layout,
            solve: triangle.solve,
            reversed: triangle.transposed,
        }
    }

    /// The row of a tile that holds `axis`.
    #[cfg_attr(optimised, inline(always))]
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
    #[cfg_attr(optimised, inline(always))]
    pub fn apply_inline<S: Level>(
        &self,
        simd: S,
        tile: &mut [Row<S>],
        span: Range<usize>,
        ahead: Option<Ahead>,
    ) -> Wide<S> {
        // A solve needs the finished rows above it, and a product the untouched ones.
        if self.solve {
            self.sweep::<S, true>(simd, tile, span, ahead, None)
        } else {
            self.sweep::<S, false>(simd, tile, span, ahead, None)
        }
    }

    /// Each point's ‖M(x − `centre`)‖², for a triangle M that is no solve. The tile stays as it is, and
    /// the centre's axes are in its order.
    #[cfg_attr(optimised, inline(always))]
    pub fn distances<S: Level>(&self, simd: S, tile: &mut [Row<S>], centre: &[f64]) -> Wide<S> {
        self.sweep::<S, false>(simd, tile, 0..self.layout.dim, None, Some(centre))
    }

    #[cfg_attr(optimised, inline(always))]
    fn sweep<S: Level, const SOLVE: bool>(
        &self,
        simd: S,
        tile: &mut [Row<S>],
        span: Range<usize>,
        ahead: Option<Ahead>,
        centre: Option<&[f64]>,
    ) -> Wide<S> {
        let (mut norms, layout) = (Wide::splat(simd, 0.0), self.layout);
        if span.is_empty() {
            return norms;
        }
        let (first, last) = (layout.panel_of(span.start), layout.panel_of(span.end - 1));
        let mut packed = &self.packed[layout.columns(first).start..layout.columns(last).end];
        let mut end = layout.rows(if SOLVE { first } else { last }).end;
        while !packed.is_empty() {
            let columns;
            if SOLVE {
                (columns, packed) = packed.split_at(end);
            } else {
                (packed, columns) = packed.split_at(packed.len() - end);
            }
            let rows = end.saturating_sub(HEIGHT)..end;
            end = if SOLVE { end + HEIGHT } else { rows.start };
            let skip = span.start.min(rows.start);
            let panel = Panel::<SOLVE> {
                columns: &columns[skip..],
                height: HEIGHT,
                ahead: ahead.map(|ahead| ahead.from(rows.start)),
                centre,
            };
            // All but the first panel go without checks of their height.
            let (tile, height) = (&mut tile[skip..rows.end], rows.end);
            norms = match rows.start {
                0 => Panel { height, ..panel }.apply(tile, norms),
                _ => panel.apply(tile, norms),
            };
        }
        norms
    }
}

/// The `columns` of one panel. The last `height` of them hold its triangle on the diagonal.
#[derive(Clone, Copy)]
struct Panel<'a, const SOLVE: bool> {
    columns: &'a [Column],
    height: usize,
    ahead: Option<Ahead>,
    /// With a centre, the rows are read as offsets from it, and are not written.
    centre: Option<&'a [f64]>,
}

impl<const SOLVE: bool> Panel<'_, SOLVE> {
    /// Finishes the panel's rows of a `tile` that has a row for each column, and adds their squares
    /// to `norms`. Sixteen registers hold the sums of only half of the rows.
    #[cfg_attr(optimised, inline(always))]
    fn apply<S: Level>(self, tile: &mut [Row<S>], norms: Wide<S>) -> Wide<S> {
        if const { S::REGISTER_COUNT >= 32 } {
            self.finish::<S, 0, HEIGHT>(tile, norms)
        } else if SOLVE {
            let norms = self.finish::<S, 0, 4>(tile, norms);
            self.finish::<S, 4, HEIGHT>(tile, norms)
        } else {
            let norms = self.finish::<S, 4, HEIGHT>(tile, norms);
            self.finish::<S, 0, 4>(tile, norms)
        }
    }

    /// Finishes rows `FROM..TO`, whose sums stay in registers throughout.
    #[cfg_attr(optimised, inline(always))]
    fn finish<S: Level, const FROM: usize, const TO: usize>(
        self,
        tile: &mut [Row<S>],
        mut norms: Wide<S>,
    ) -> Wide<S> {
        if FROM >= self.height {
            return norms;
        }
        let (simd, rest) = (norms.simd, self.height - FROM);
        let (left, diagonal_block) = self.columns.split_at(tile.len() - rest);
        let (above, own) = tile.split_at_mut(left.len());
        let (diagonal_block, own) = (&diagonal_block[..rest], &mut own[..rest]);
        let mut sums = [Wide::splat(simd, 0.0); HEIGHT];
        for k in FROM..TO {
            if SOLVE && k < self.height {
                sums[k].raw = own[k - FROM];
            }
        }
        accumulate_rows::<S, FROM, TO>(simd, &mut sums, left, above, self.centre);
        let centre = self.centre.map(|centre| &centre[left.len()..][..rest]);
        // Each row is spelt out, so that `sums` stays in registers.
        macro_rules! each_row {
            ($($k:literal)*) => {$(
                if const { matches!(usize::checked_sub($k, FROM), Some(at) if at < TO - FROM) } && $k < self.height {
                    let at = usize::wrapping_sub($k, FROM);
                    let input = offset(simd, own, centre, at);
                    let output = eliminate::<S, SOLVE, $k, TO>(&mut sums, &diagonal_block[at], input);
                    if centre.is_none() {
                        own[at] = output.raw;
                    }
                    norms = output.mul_add(output, norms);
                    if let Some(ahead) = self.ahead {
                        ahead.fetch(simd, $k);
                    }
                }
            )*};
        }
        each_row!(0 1 2 3 4 5 6 7);
        if centre.is_some() {
            // With nothing written, the compiler may put these rows off, and spill their sums.
            black_box(norms.raw);
        }
        norms
    }
}

/// Finishes row `K` of a panel, and adds its share to the rows below it, up to `TO`.
#[cfg_attr(optimised, inline(always))]
fn eliminate<S: Level, const SOLVE: bool, const K: usize, const TO: usize>(
    sums: &mut [Wide<S>; HEIGHT],
    column: &Column,
    input: Wide<S>,
) -> Wide<S> {
    let output = if SOLVE {
        sums[K] * column[K]
    } else {
        input.mul_add(column[K], sums[K])
    };
    let source = if SOLVE { output } else { input };
    for i in K + 1..TO {
        sums[i] = source.mul_add(column[i], sums[i]);
    }
    output
}

#[cfg_attr(optimised, inline(always))]
fn offset<S: Level>(simd: S, tile: &[Row<S>], centre: Option<&[f64]>, row: usize) -> Wide<S> {
    match centre {
        // Only norms are wanted, and this way round the subtraction reads the row from memory.
        Some(centre) => Wide::splat(simd, centre[row]) - Wide::new(simd, tile[row]),
        None => Wide::new(simd, tile[row]),
    }
}

/// Adds the product of a panel and a tile to `sums`, which stay in registers throughout.
#[cfg_attr(optimised, inline(always))]
pub fn accumulate<S: Level>(
    simd: S,
    sums: &mut [Wide<S>; HEIGHT],
    panel: &[Column],
    tile: &[Row<S>],
) {
    if S::REGISTER_COUNT >= 32 {
        accumulate_rows::<S, 0, HEIGHT>(simd, sums, panel, tile, None);
    } else {
        accumulate_rows::<S, 0, 4>(simd, sums, panel, tile, None);
        accumulate_rows::<S, 4, HEIGHT>(simd, sums, panel, tile, None);
    }
}

#[cfg_attr(optimised, inline(always))]
fn accumulate_rows<S: Level, const FROM: usize, const TO: usize>(
    simd: S,
    sums: &mut [Wide<S>; HEIGHT],
    panel: &[Column],
    tile: &[Row<S>],
    centre: Option<&[f64]>,
) {
    let (tile, centre) = (&tile[..panel.len()], centre.map(|x| &x[..panel.len()]));
    for k in 0..panel.len() {
        let x = offset(simd, tile, centre, k);
        for i in FROM..TO {
            sums[i] = x.mul_add(panel[k][i], sums[i]);
        }
    }
}
