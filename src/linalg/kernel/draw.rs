//! Batches of draws: random words become normals, which are coloured a tile at a time.
//!
//! The words come from the caller's generator in series, in an order that depends only on the
//! shape of the batch. The SIMD level, the threads and the orientation do not change it.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use rand::Rng;

use super::distance::Factors;
use super::elementary::box_muller;
use super::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use super::level::{Level, dispatch};
use super::panels::{Layout, Panels};
use super::points::PointsMut;
use super::scratch::with_scratch;
use super::threads::{share_points, triangle_cost, workers};
use super::triangle::Triangle;
use crate::variate::standard_normal;

/// The words that are turned into normals together: half give radii, and half angles.
const RUN: usize = 16;

/// The most axes of a diagonal Gaussian that are drawn at once.
const AXES: usize = 256;

/// The source of a batch's randomness, with the generator's type erased.
pub trait Noise {
    /// Fills `words` with random bits.
    fn words(&mut self, words: &mut [f64]);

    /// Draws a factor for the noise of each point, or leaves the ones that are there.
    fn stretches(&mut self, factors: &mut [f64]);

    /// Fills a few values with standard normals.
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
    fn words(&mut self, words: &mut [f64]) {
        fill_words(self.0, words);
    }

    fn stretches(&mut self, factors: &mut [f64]) {
        if let Some(stretch) = &self.1 {
            factors.fill_with(|| stretch(self.0));
        }
    }

    fn normals(&mut self, out: &mut [f64]) {
        fill_normals(self.0, out);
    }
}

// Kept apart, the generator is known not to alias the words, and its state stays in registers.
#[inline(never)]
fn fill_words<R: Rng + ?Sized>(rng: &mut R, words: &mut [f64]) {
    cast_slice_mut(words).fill_with(|| rng.next_u64());
}

/// Fills `out` with standard normals.
#[inline]
pub fn fill_normals<R: Rng + ?Sized>(rng: &mut R, out: &mut [f64]) {
    let whole = if out.len() < 2 * RUN {
        0
    } else {
        out.len() / RUN * RUN
    };
    let (runs, rest) = out.split_at_mut(whole);
    for block in runs.chunks_mut(2048) {
        fill_words(rng, block);
        words_to_normals(block);
    }
    rest.fill_with(|| standard_normal(rng));
}

/// Turns whole runs of random words into standard normals.
pub fn words_to_normals(words: &mut [f64]) {
    dispatch!(simd => normals_by_run(simd, words));
}

#[inline(always)]
fn normals_by_run<S: Level>(simd: S, words: &mut [f64]) {
    for run in words.as_chunks_mut::<RUN>().0 {
        let (radial, angular) = run.split_at_mut(RUN / 2);
        for start in (0..RUN / 2).step_by(S::F64_LANES) {
            let (radial, angular) = (&mut radial[start..], &mut angular[start..]);
            let [x, y] = box_muller::<S, 1>(Lanes::load(simd, radial), Lanes::load(simd, angular));
            x.store(radial);
            y.store(angular);
        }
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
    match colouring {
        Colouring::Triangular(map) => with_scratch(Layout { dim: map.dim }.size(), |packed| {
            let panels = Some(Panels::new(map, packed));
            Painter {
                panels,
                whitening: Factors::All(1.0),
                centre,
            }
            .draw(noise, out);
        }),
        Colouring::Diagonal(whitening) => Painter {
            panels: None,
            whitening,
            centre,
        }
        .draw(noise, out),
    }
}

#[derive(Clone, Copy)]
struct Painter<'a> {
    panels: Option<Panels<'a>>,
    whitening: Factors<'a>,
    centre: &'a [f64],
}

impl Painter<'_> {
    fn draw(self, noise: &mut dyn Noise, mut out: PointsMut<'_>) {
        let (dim, count) = (self.centre.len(), out.read().count());
        let axes = if self.panels.is_some() {
            dim
        } else {
            dim.min(AXES)
        };
        // A block's words fit the first cache. Threads take a wave of several blocks between them.
        let block = (2048 / axes).clamp(1, 256).next_multiple_of(MAX_WIDTH);
        let threads = match self.panels {
            Some(_) if dim >= 24 => workers(count * triangle_cost(dim)),
            _ => 1,
        };
        let blocks = if threads == 1 {
            1
        } else {
            threads * (65536 / (block * axes)).max(1)
        };
        let wave = (blocks * block).min(count.next_multiple_of(MAX_WIDTH));
        with_scratch(wave * (axes + 1), |scratch| {
            let (words, stretches) = scratch.split_at_mut(wave * axes);
            stretches.fill(1.0);
            for first in (0..count).step_by(wave) {
                let points = first..count.min(first + wave);
                for start in (0..dim).step_by(axes) {
                    let axes = start..dim.min(start + axes);
                    let words = &mut words[..points.len().next_multiple_of(MAX_WIDTH) * axes.len()];
                    let blocks = stretches[..points.len()].chunks_mut(block);
                    for (stretches, words) in blocks.zip(words.chunks_mut(block * axes.len())) {
                        if start == 0 {
                            noise.stretches(stretches);
                        }
                        noise.words(words);
                    }
                    let out = out.part(axes.clone(), points.clone());
                    share_points(out, (words, axes.len()), threads, &|first, out, words| {
                        words_to_normals(words);
                        self.paint(
                            axes.clone(),
                            &mut Wave {
                                words,
                                stretches: &stretches[first..],
                                out,
                            },
                        );
                    });
                }
            }
        });
    }

    fn paint(self, axes: Range<usize>, wave: &mut Wave<'_, '_>) {
        with_scratch(axes.len() * MAX_WIDTH, |tile| {
            dispatch!(simd => self.paint_tiles(simd, axes, wave, cast_slice_mut(tile)));
        });
    }

    #[inline(always)]
    fn paint_tiles<S: Level>(
        self,
        simd: S,
        axes: Range<usize>,
        wave: &mut Wave<'_, '_>,
        tile: &mut [Row<S>],
    ) {
        let (tile, centre) = (&mut tile[..axes.len()], &self.centre[axes.clone()]);
        for first in (0..wave.out.read().count()).step_by(Wide::<S>::WIDTH) {
            let (rows, _) =
                wave.words[first / MAX_WIDTH * MAX_WIDTH * axes.len()..].as_chunks::<MAX_WIDTH>();
            for (i, (row, normals)) in tile.iter_mut().zip(rows).enumerate() {
                let z = Wide::load(simd, &normals[first % MAX_WIDTH..]);
                *row = if self.panels.is_some() {
                    z
                } else {
                    z * (1.0 / self.whitening.get(axes.start + i))
                }
                .raw;
            }
            if let Some(panels) = self.panels {
                panels.apply(
                    simd,
                    tile,
                    0..axes.len(),
                    #[inline(always)]
                    |_| {},
                );
            }
            let stretch = Wide::load(simd, &wave.stretches[first..]);
            wave.out.store(
                simd,
                first,
                #[inline(always)]
                |axis| {
                    let row = self.panels.map_or(axis, |panels| panels.row_of(axis));
                    Wide::new(simd, tile[row])
                        .mul_add(stretch, centre[axis])
                        .min(f64::MAX)
                        .max(f64::MIN)
                },
            );
        }
    }
}

/// The noise of some points, in runs of `MAX_WIDTH` points an axis, and the place of their draws.
struct Wave<'a, 'b> {
    words: &'a [f64],
    stretches: &'a [f64],
    out: PointsMut<'b>,
}
