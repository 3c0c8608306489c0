//! Draws from a factor model: centre + Fz + ε, for standard normal z and independent noise ε.
//!
//! As in [`draw`](super::draw), the order of the normals depends only on the shape of the batch.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::draw::Noise;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_points, workers};
use crate::kernel::tiles::points_mut::PointsMut;
use crate::kernel::triangular::tall::Tall;

/// The most axes that are drawn at once.
const AXES: usize = 128;

/// The factor F, and the noise of each axis.
#[derive(Clone, Copy)]
pub struct FactorModel<'a> {
    pub factor: Tall<'a>,
    /// The reciprocal of each axis's standard deviation, if there is noise.
    pub weights: Option<&'a [f64]>,
}

impl FactorModel<'_> {
    /// Writes Fz + ε to `x`.
    pub fn draw_offset(self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
        match self.weights {
            Some(weights) => {
                noise.normals(x);
                x.iter_mut().zip(weights).for_each(|(x, w)| *x /= w);
            }
            None => x.fill(0.0),
        }
        with_scratch(self.factor.columns, |z| {
            noise.normals(z);
            self.factor.add_product_wide(z, x);
        });
    }

    /// Fills `out` with draws, a wave of points at a time. A model without ε takes the stretch.
    pub fn draw_batch(self, centre: &[f64], noise: &mut dyn Noise, mut out: PointsMut<'_>) {
        let (dim, rank, count) = (centre.len(), self.factor.columns, out.read().count());
        // Without noise no normals belong to an axis, and all the axes are one pass.
        let (pass, noisy) = match self.weights {
            Some(_) => (dim.min(AXES), dim.min(AXES)),
            None => (dim, 0),
        };
        // A wave of a small model fits the first cache. That of a large one is worth sharing.
        let budget = if dim * rank < 1024 { 2048 } else { 1 << 17 };
        let wave = (budget / (rank + noisy + 1)).clamp(1, count.max(1));
        let wave = wave.next_multiple_of(MAX_WIDTH);
        with_scratch(wave * (rank + noisy), |scratch| {
            let (latent, own) = scratch.split_at_mut(wave * rank);
            for first in (0..count).step_by(wave) {
                let points = first..count.min(first + wave);
                let padded = points.len().next_multiple_of(MAX_WIDTH);
                let latent = &mut latent[..padded * rank];
                noise.normals(latent);
                if self.weights.is_none() && rank > 0 {
                    stretch(noise, latent, rank);
                }
                for start in (0..dim).step_by(pass) {
                    let axes = start..dim.min(start + pass);
                    let size = noisy.min(axes.len());
                    let own = &mut own[..padded * size];
                    noise.normals(own);
                    let threads = workers(padded * axes.len() * (rank + 16) / 8);
                    let out = out.part(axes.clone(), points.clone());
                    share_points(out, (own, size), threads, &|first, mut out, own| {
                        let normals = [&latent[first * rank..], own];
                        self.paint(centre, axes.clone(), normals, &mut out);
                    });
                }
            }
        });
    }

    /// `normals` holds z and ε, in runs of `MAX_WIDTH` points an entry.
    fn paint(
        self,
        centre: &[f64],
        axes: Range<usize>,
        normals: [&[f64]; 2],
        out: &mut PointsMut<'_>,
    ) {
        let rows = self.factor.columns + axes.len().min(AXES);
        with_scratch(rows * MAX_WIDTH, |tile| {
            dispatch!(simd => self.paint_tiles(simd, centre, axes, normals, out, cast_slice_mut(tile)));
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn paint_tiles<S: Level>(
        self,
        simd: S,
        centre: &[f64],
        axes: Range<usize>,
        [latent, noise]: [&[f64]; 2],
        out: &mut PointsMut<'_>,
        tile: &mut [Row<S>],
    ) {
        let (rank, count) = (self.factor.columns, out.read().count());
        let (z, x) = tile.split_at_mut(rank);
        for start in axes.clone().step_by(AXES) {
            let block = start..axes.end.min(start + AXES);
            let mut out = out.part(start - axes.start..block.end - axes.start, 0..count);
            for first in (0..count).step_by(Wide::<S>::WIDTH) {
                let (run, lane) = (first / MAX_WIDTH, first % MAX_WIDTH);
                for j in 0..rank {
                    z[j] = Wide::load(simd, &latent[(run * rank + j) * MAX_WIDTH + lane..]).raw;
                }
                self.factor.combine(
                    simd,
                    block.clone(),
                    z,
                    #[inline(always)]
                    |axis, mut offset| {
                        let i = axis - start;
                        if let Some(weights) = self.weights {
                            let own = &noise[(run * block.len() + i) * MAX_WIDTH + lane..];
                            offset = Wide::load(simd, own).mul_add(1.0 / weights[axis], offset);
                        }
                        x[i] = (offset + centre[axis]).min(f64::MAX).max(f64::MIN).raw;
                    },
                );
                out.store_tile(simd, first, x, false);
            }
        }
    }
}

/// Multiplies each point's z by its stretch.
fn stretch(noise: &mut dyn Noise, latent: &mut [f64], rank: usize) {
    for run in latent.as_chunks_mut::<MAX_WIDTH>().0.chunks_exact_mut(rank) {
        let mut factors = [1.0; MAX_WIDTH];
        noise.stretches(&mut factors);
        for z in run {
            z.iter_mut()
                .zip(factors)
                .for_each(|(z, factor)| *z *= factor);
        }
    }
}
