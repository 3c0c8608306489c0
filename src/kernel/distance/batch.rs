//! Squared distances of a batch of points from a centre, the heart of every batch density.

use bytemuck::cast_slice_mut;

use super::short::short_distances;
use crate::kernel::scratch::{with_scratch, with_stale_scratch};
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::simd::number::Number;
use crate::kernel::threads::{share_chunks, triangle_cost, workers};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::short::SHORT;
use crate::kernel::triangular::panels::{Layout, Panels};
use crate::kernel::triangular::triangle::Triangle;

/// Turns a squared distance q into `offset + slope · q`, or with `dof` ν into
/// `offset + slope · ln(1 + q/ν)`.
#[derive(Clone, Copy)]
pub struct Profile {
    pub offset: f64,
    pub slope: f64,
    pub dof: Option<f64>,
}

impl Profile {
    /// Writes the profile of `distances(first)` for each tile of `out`, and tells whether all the
    /// results are finite. One that is not may also be wrong: NaN for ∞, or ∞ through overflow.
    #[cfg_attr(optimised, inline(always))]
    pub fn fill<S: Level>(
        self,
        simd: S,
        out: &mut [f64],
        mut distances: impl FnMut(usize) -> Wide<S>,
    ) -> bool {
        self.in_blocks(
            out,
            #[inline(always)]
            |start, (offset, slope), block| {
                let mut poison = Wide::splat(simd, 0.0);
                for first in (0..block.len()).step_by(Wide::<S>::WIDTH) {
                    let value = distances(start + first).mul_add(slope, offset);
                    poison = value.mul_add(0.0, poison);
                    value.store(&mut block[first..]);
                }
                poison.sum() == 0.0
            },
        )
    }

    /// Has `linear(first, (offset, slope), block)` write offset + slope · q to blocks of `out`.
    /// Logarithms take a second pass over each block, which keeps both loops short.
    #[cfg_attr(optimised, inline(always))]
    fn in_blocks(
        self,
        out: &mut [f64],
        mut linear: impl FnMut(usize, (f64, f64), &mut [f64]) -> bool,
    ) -> bool {
        let size = self.dof.map_or(usize::MAX, |_| 2048);
        let line = self.line();
        let mut finite = true;
        for (index, block) in out.chunks_mut(size).enumerate() {
            finite &= linear(index * size, line, block);
            if self.dof.is_some() {
                self.take_logs(block);
            }
        }
        finite
    }

    /// The offset and the slope that come before [`take_logs`](Self::take_logs).
    #[cfg_attr(optimised, inline(always))]
    pub fn line(self) -> (f64, f64) {
        match self.dof {
            Some(dof) => (0.0, 1.0 / dof),
            None => (self.offset, self.slope),
        }
    }

    /// Finishes a profile that has a logarithm.
    #[inline(never)]
    pub fn take_logs(self, block: &mut [f64]) {
        dispatch!(simd => for chunk in block.chunks_mut(width_of(simd)) {
            let x = Wide::load_padded(simd, chunk);
            x.ln_1p().mul_add(self.slope, self.offset).store(chunk);
        });
    }
}

#[cfg_attr(optimised, inline(always))]
fn width_of<S: Level>(_: S) -> usize {
    Wide::<S>::WIDTH
}

/// Calls `body` on dense parts of a batch and of its results, on several threads if the batch is large.
pub fn in_parts(
    points: Points<'_>,
    cost_of_point: usize,
    out: &mut [f64],
    body: impl Fn(Points<'_>, &mut [f64]) -> bool + Sync,
) -> bool {
    share_parts(points, cost_of_point, out, &|points, out| {
        in_dense_parts(points, out, &body)
    })
}

fn in_dense_parts(
    points: Points<'_>,
    out: &mut [f64],
    body: impl Fn(Points<'_>, &mut [f64]) -> bool,
) -> bool {
    let mut finite = true;
    points.in_dense_blocks(&mut |first, block| {
        finite &= body(block, &mut out[first..first + block.count()])
    });
    finite
}

/// [`in_parts`], with a body that is compiled for `f32` too, and reads that in place.
macro_rules! in_parts_of_any_width {
    ($batch:expr, $cost:expr, $results:expr, |$points:ident, $out:ident| $body:expr) => {
        share_parts(
            $batch,
            $cost,
            $results,
            &|points, $out| match points.singles() {
                Some($points) => $body,
                None => in_dense_parts(points, $out, |$points, $out| $body),
            },
        )
    };
}

#[inline]
fn share_parts(
    points: Points<'_>,
    cost_of_point: usize,
    out: &mut [f64],
    body: &(impl Fn(Points<'_>, &mut [f64]) -> bool + Sync),
) -> bool {
    // Spare pieces let a thread that starts early take more than its share.
    let size = match workers(out.len() * cost_of_point) {
        1 => return body(points, out),
        workers => out.len().div_ceil(8 * workers).next_multiple_of(MAX_WIDTH),
    };
    share_chunks(out, size, &|first, out| {
        body(points.part(0..points.dim(), first..first + out.len()), out)
    })
}

/// The profile of ‖W(x − centre)‖² for each point, where W is L⁻¹ or Lᵀ. Returns as
/// [`Profile::fill`] does.
pub fn triangular_distances(
    whitening: Triangle<'_>,
    centre: &[f64],
    points: Points<'_>,
    profile: Profile,
    out: &mut [f64],
) -> bool {
    let dim = whitening.dim;
    if dim <= SHORT {
        return in_parts_of_any_width!(points, triangle_cost(dim), out, |points, out| {
            profile.in_blocks(out, |first, line, out| {
                short_distances(
                    whitening,
                    centre,
                    points.part(0..dim, first..first + out.len()),
                    line,
                    out,
                )
            })
        });
    }
    with_stale_scratch(Layout { dim }.size(), |packed| {
        let panels = Panels::new(whitening, packed);
        in_parts_of_any_width!(points, triangle_cost(dim), out, |points, out| {
            with_scratch(
                dim * MAX_WIDTH,
                |tile| dispatch!(simd => triangular_tiles(simd, panels, centre, points, profile, cast_slice_mut(tile), out)),
            )
        })
    })
}

#[cfg_attr(optimised, inline(always))]
fn triangular_tiles<S: Level>(
    simd: S,
    panels: Panels<'_>,
    centre: &[f64],
    points: Points<'_, impl Number>,
    profile: Profile,
    tile: &mut [Row<S>],
    out: &mut [f64],
) -> bool {
    let dim = panels.layout.dim;
    let (tile, centre) = (&mut tile[..dim], &centre[..dim]);
    // A tile ends part of the way into a cache line of the next, so that one is too near.
    let ahead = 2 * Wide::<S>::WIDTH;
    profile.fill(
        simd,
        out,
        #[inline(always)]
        |first| {
            points.load(
                simd,
                first,
                #[inline(always)]
                |axis, x| tile[panels.row_of(axis)] = (x - centre[axis]).raw,
            );
            panels.apply_inline(simd, tile, 0..dim, Some(points.ahead::<S>(first + ahead)))
        },
    )
}

/// A factor for each axis, or one for all.
#[derive(Clone, Copy)]
pub enum Factors<'a> {
    Each(&'a [f64]),
    All(f64),
}

impl Factors<'_> {
    #[cfg_attr(optimised, inline(always))]
    pub fn get(self, axis: usize) -> f64 {
        match self {
            Self::Each(factors) => factors[axis],
            Self::All(factor) => factor,
        }
    }

    #[inline]
    pub fn multiply(self, x: &mut [f64]) {
        x.iter_mut()
            .enumerate()
            .for_each(|(axis, x)| *x *= self.get(axis));
    }

    #[inline]
    pub fn divide(self, x: &mut [f64]) {
        x.iter_mut()
            .enumerate()
            .for_each(|(axis, x)| *x /= self.get(axis));
    }
}

/// ‖w ∘ (x − centre)‖² for one point.
#[inline]
pub fn diagonal_distance(whitening: Factors<'_>, centre: &[f64], x: &[f64]) -> f64 {
    if x.len() >= 16 {
        return dispatch!(simd => along_point(simd, whitening, centre, x));
    }
    let squares = x.iter().zip(centre).enumerate();
    squares
        .map(|(axis, (x, centre))| ((x - centre) * whitening.get(axis)).powi(2))
        .sum()
}

#[cfg_attr(optimised, inline(always))]
fn along_point<S: Level>(simd: S, whitening: Factors<'_>, centre: &[f64], x: &[f64]) -> f64 {
    let (width, centre) = (Wide::<S>::WIDTH, &centre[..x.len()]);
    let whole = x.len() / width * width;
    let mut sum = Wide::splat(simd, 0.0);
    for start in (0..whole).step_by(width) {
        let z: Wide<S> = whitened(simd, whitening, centre, x, start, start + width);
        sum = z.mul_add(z, sum);
    }
    let mut sum = Lanes::new(simd, [sum.raw[0]]) + Lanes::new(simd, [sum.raw[1]]);
    for start in (whole..x.len()).step_by(S::F64_LANES) {
        let z: Lanes<S> = whitened(simd, whitening, centre, x, start, x.len());
        sum = z.mul_add(z, sum);
    }
    sum.sum()
}

#[cfg_attr(optimised, inline(always))]
fn whitened<S: Level, const N: usize>(
    simd: S,
    whitening: Factors<'_>,
    centre: &[f64],
    x: &[f64],
    start: usize,
    end: usize,
) -> Lanes<S, N> {
    let offset =
        Lanes::load_padded(simd, &x[start..end]) - Lanes::load_padded(simd, &centre[start..end]);
    match whitening {
        Factors::Each(factors) => offset * Lanes::load_padded(simd, &factors[start..end]),
        Factors::All(factor) => offset * factor,
    }
}

/// The profile of ‖w ∘ (x − centre)‖² for each point. Returns as [`Profile::fill`] does.
pub fn diagonal_distances(
    whitening: Factors<'_>,
    centre: &[f64],
    points: Points<'_>,
    profile: Profile,
    out: &mut [f64],
) -> bool {
    let dim = centre.len();
    if dim <= 6 {
        // So few zeros cost less than the general loop's addressing.
        let mut lower = [0.0; 36];
        (0..dim).for_each(|axis| lower[axis * (dim + 1)] = whitening.get(axis));
        return triangular_distances(
            Triangle::new(&lower, dim).transpose(),
            centre,
            points,
            profile,
            out,
        );
    }
    in_parts_of_any_width!(points, dim, out, |points, out| {
        dispatch!(simd => diagonal_tiles(simd, whitening, centre, points, profile, out))
    })
}

#[cfg_attr(optimised, inline(always))]
fn diagonal_tiles<S: Level>(
    simd: S,
    whitening: Factors<'_>,
    centre: &[f64],
    points: Points<'_, impl Number>,
    profile: Profile,
    out: &mut [f64],
) -> bool {
    let width = Wide::<S>::WIDTH;
    profile.fill(
        simd,
        out,
        #[inline(always)]
        |first| {
            let (mut sum, ahead) = (Wide::splat(simd, 0.0), points.ahead::<S>(first + 2 * width));
            points.load(
                simd,
                first,
                #[inline(always)]
                |axis, x| {
                    ahead.fetch(simd, axis);
                    sum = add_square(sum, x, centre[axis], whitening.get(axis));
                },
            );
            sum
        },
    )
}

/// Adds one axis of a tile to its squared distances. Subtracting first keeps the digits of points
/// that lie far from the origin.
#[cfg_attr(optimised, inline(always))]
pub fn add_square<S: Level>(sum: Wide<S>, x: Wide<S>, centre: f64, factor: f64) -> Wide<S> {
    let z = (x - centre) * factor;
    z.mul_add(z, sum)
}
