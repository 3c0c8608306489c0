//! Batches of draws: normals are coloured a tile at a time.
//!
//! The normals come from the caller's generator in series, in an order that depends only on the
//! shape of the batch. The SIMD level, the threads and the orientation do not change it.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use rand::Rng;

use super::box_muller::fill_normals;
use super::short::{SHORT_DRAW, ShortColouring};
use crate::kernel::distance::batch::Factors;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_points, triangle_cost, workers};
use crate::kernel::tiles::batch::drawn_together;
use crate::kernel::tiles::points_mut::PointsMut;
use crate::kernel::triangular::panels::{Layout, Panels};
use crate::kernel::triangular::triangle::Triangle;

/// The most axes of a diagonal Gaussian that are drawn at once.
const AXES: usize = 256;

/// The source of a batch's randomness, with the generator's type erased.
pub trait Noise {
    /// Draws a factor for the noise of each point, or leaves the ones that are there.
    fn stretches(&mut self, factors: &mut [f64]);

    /// Fills `out` with standard normals.
    fn normals(&mut self, out: &mut [f64]);
}

/// A generator, and a way to draw each point's stretch from it.
pub struct Source<'a, R: ?Sized, F>(pub &'a mut R, pub Option<F>);

/// Noise with no stretch.
#[inline]
pub fn gaussian_noise<R: Rng + ?Sized>(rng: &mut R) -> impl Noise {
    Source(rng, None::<fn(&mut R) -> f64>)
}

impl<R: Rng + ?Sized, F: Fn(&mut R) -> f64> Noise for Source<'_, R, F> {
    fn stretches(&mut self, factors: &mut [f64]) {
        if let Some(stretch) = &self.1 {
            factors.fill_with(|| stretch(self.0));
        }
    }

    fn normals(&mut self, out: &mut [f64]) {
        fill_normals(self.0, out);
    }
}

/// The map from white noise to a draw's offset from the centre.
#[derive(Clone, Copy)]
pub enum Colouring<'a> {
    /// Multiply by a triangle.
    Triangular(Triangle<'a>),
    /// Divide by these whitening factors.
    Diagonal(Factors<'a>),
}

/// Fills `out` with draws of centre + stretch · colouring · noise.
pub fn draw_batch(
    colouring: Colouring<'_>,
    centre: &[f64],
    noise: &mut dyn Noise,
    out: PointsMut<'_>,
) {
    let dim = centre.len();
    if dim <= SHORT_DRAW {
        let short = ShortColouring::new(centre, |z| match colouring {
            Colouring::Triangular(map) => map.apply(z),
            Colouring::Diagonal(whitening) => whitening.divide(z),
        });
        return in_waves(dim, 1, noise, out, &|_, wave| short.paint(wave));
    }
    match colouring {
        Colouring::Triangular(map) => with_scratch(Layout { dim }.size(), |packed| {
            let (panels, cost) = (
                Panels::new(map, packed),
                out.read().count() * triangle_cost(dim),
            );
            // Below this size the generator, which runs in series, takes most of the time.
            let threads = if dim >= 128 { workers(cost) } else { 1 };
            in_waves(dim, threads, noise, out, &|_, wave| {
                with_scratch(
                    dim * MAX_WIDTH,
                    |tile| dispatch!(simd => paint_triangular(simd, panels, centre, wave, cast_slice_mut(tile))),
                );
            });
        }),
        Colouring::Diagonal(whitening) => {
            in_waves(
                dim.div_ceil(dim.div_ceil(AXES)),
                1,
                noise,
                out,
                &|axes, wave| {
                    with_scratch(axes.len(), |deviations| {
                        deviations
                            .iter_mut()
                            .zip(axes.clone())
                            .for_each(|(to, axis)| *to = 1.0 / whitening.get(axis));
                        dispatch!(simd => paint_diagonal(simd, deviations, &centre[axes], wave));
                    });
                },
            );
        }
    }
}

/// The noise of some points, and the place of their draws.
pub struct Wave<'a, 'b> {
    /// For each `MAX_WIDTH` points in turn, a row of normals for each axis.
    pub normals: &'a [[f64; MAX_WIDTH]],
    /// A factor for each point, and more up to a multiple of `MAX_WIDTH`.
    pub stretches: &'a [f64],
    pub out: PointsMut<'b>,
}

/// Draws the noise of `out`, for at most `band` axes at a time, and hands it to `paint`.
fn in_waves(
    band: usize,
    threads: usize,
    noise: &mut dyn Noise,
    mut out: PointsMut<'_>,
    paint: &(dyn Fn(Range<usize>, &mut Wave<'_, '_>) + Sync),
) {
    let (dim, count) = (out.read().dim(), out.read().count());
    // Threads take a wave of several blocks between them.
    let block = drawn_together(band);
    let blocks = if threads == 1 {
        1
    } else {
        threads * (65536 / (block * band)).max(1)
    };
    let size = (blocks * block).min(count.next_multiple_of(MAX_WIDTH));
    with_scratch(size * (band + 1), |scratch| {
        let (normals, stretches) = scratch.split_at_mut(size * band);
        stretches.fill(1.0);
        for first in (0..count).step_by(size) {
            let points = first..count.min(first + size);
            for start in (0..dim).step_by(band) {
                let axes = start..dim.min(start + band);
                let normals = &mut normals[..points.len().next_multiple_of(MAX_WIDTH) * axes.len()];
                let blocks = stretches[..points.len()].chunks_mut(block);
                for (stretches, normals) in blocks.zip(normals.chunks_mut(block * axes.len())) {
                    if start == 0 {
                        noise.stretches(stretches);
                    }
                    noise.normals(normals);
                }
                let out = out.part(axes.clone(), points.clone());
                share_points(
                    out,
                    (normals, axes.len()),
                    threads,
                    &|first, out, normals| {
                        let (normals, _) = normals.as_chunks();
                        paint(
                            axes.clone(),
                            &mut Wave {
                                normals,
                                stretches: &stretches[first..],
                                out,
                            },
                        );
                    },
                );
            }
        }
    });
}

/// centre + stretch · offset, kept within the range of floats. The NaN of ∞ − ∞ becomes the greatest.
#[cfg_attr(optimised, inline(always))]
pub fn place<S: Level, const N: usize>(
    offset: Lanes<S, N>,
    stretch: Lanes<S, N>,
    centre: f64,
) -> Lanes<S, N> {
    offset.mul_add(stretch, centre).min(f64::MAX).max(f64::MIN)
}

#[cfg_attr(optimised, inline(always))]
fn paint_triangular<S: Level>(
    simd: S,
    panels: Panels<'_>,
    centre: &[f64],
    wave: &mut Wave<'_, '_>,
    tile: &mut [Row<S>],
) {
    let dim = centre.len();
    for first in (0..wave.out.read().count()).step_by(Wide::<S>::WIDTH) {
        for (row, normals) in tile[..dim]
            .iter_mut()
            .zip(&wave.normals[first / MAX_WIDTH * dim..])
        {
            *row = Wide::load(simd, &normals[first % MAX_WIDTH..]).raw;
        }
        let ahead = wave.out.read().ahead::<S>(first + 2 * Wide::<S>::WIDTH);
        panels.apply(simd, tile, 0..dim, Some(ahead));
        let stretch = Wide::load(simd, &wave.stretches[first..]);
        wave.out.store(
            simd,
            first,
            #[inline(always)]
            |axis| {
                place(
                    Wide::new(simd, tile[panels.row_of(axis)]),
                    stretch,
                    centre[axis],
                )
            },
        );
    }
}

#[cfg_attr(optimised, inline(always))]
fn paint_diagonal<S: Level>(simd: S, deviations: &[f64], centre: &[f64], wave: &mut Wave<'_, '_>) {
    for first in (0..wave.out.read().count()).step_by(Wide::<S>::WIDTH) {
        let normals = &wave.normals[first / MAX_WIDTH * centre.len()..];
        let ahead = wave.out.read().ahead::<S>(first + 2 * Wide::<S>::WIDTH);
        let stretch = Wide::load(simd, &wave.stretches[first..]);
        wave.out.store(
            simd,
            first,
            #[inline(always)]
            |axis| {
                ahead.fetch(simd, axis);
                place(
                    Wide::load(simd, &normals[axis][first % MAX_WIDTH..]) * deviations[axis],
                    stretch,
                    centre[axis],
                )
            },
        );
    }
}
