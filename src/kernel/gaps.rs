//! Points with gaps: where those are, and their conditional means.

use bytemuck::{cast_slice, cast_slice_mut};

use super::scratch::with_scratch;
use super::simd::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use super::simd::level::{Level, dispatch};
use super::tiles::points::load_points;
use super::triangular::Triangle;
use super::triangular::panels::{Layout, Panels};

/// So many numbers stay in the second cache, and need no prefetching.
const CACHED: usize = 1 << 16;

/// Each bit of a word, as a float.
static BITS: [f64; 64] = {
    let (mut bits, mut i) = ([0.0; 64], 0);
    while i < 64 {
        bits[i] = f64::from_bits(1 << i);
        i += 1;
    }
    bits
};

/// Writes a word for each 64 `values`, with a bit for each that is NaN.
pub fn mark_gaps(values: &[f64], words: &mut [u64]) {
    #[cfg_attr(optimised, inline(always))]
    fn gaps<S: Level>(simd: S, values: &[f64; 64]) -> u64 {
        let mut present = Lanes::<S>::splat(simd, 0.0);
        for register in 0..64 / S::F64_LANES {
            let first = register * S::F64_LANES;
            let x = Lanes::<S>::load(simd, &values[first..]).raw[0];
            let bits = Lanes::<S>::load(simd, &BITS[first..]).raw[0];
            let bits = simd.select_f64s(simd.equal_f64s(x, x), bits, simd.splat_f64s(0.0));
            present = present.or(Lanes::new(simd, [bits]));
        }
        !cast_slice::<_, u64>(&present.raw)
            .iter()
            .fold(0, |all, bits| all | bits)
    }
    let ((whole, rest), mut last) = (values.as_chunks::<64>(), [0.0; 64]);
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(simd => for (word, values) in words.iter_mut().zip(whole.iter().chain([&last])) {
        *word = gaps(simd, values);
    });
}

/// The conditional means of the points that share a pattern of gaps.
///
/// With the observed axes first, the factor of the covariance is [L 0; K M]. With the identity in M's
/// place, one substitution gives z = L⁻¹(x − μ), and then −Kz, whose negative is the conditional shift.
#[derive(Clone, Copy)]
pub struct Completion<'a> {
    pub mean: &'a [f64],
    /// The observed axes, and then the missing ones.
    pub order: &'a [usize],
    /// The place of each axis in that order.
    pub places: &'a [usize],
    pub observed: usize,
    pub solve: &'a PackedSolve,
    pub ln_normalizer: f64,
}

/// The substitution by [L 0; K I], or by L alone if no gap is to be filled.
#[derive(Clone, Default)]
pub struct PackedSolve {
    dim: usize,
    packed: Vec<f64>,
}

impl PackedSolve {
    pub fn set(&mut self, lower: Triangle<'_>) {
        self.dim = lower.dim;
        self.packed.clear();
        self.packed.resize(Layout { dim: self.dim }.size(), 0.0);
        Panels::new(lower.inverse(), &mut self.packed);
    }

    pub fn dim(&self) -> usize {
        self.dim
    }
}

impl Completion<'_> {
    /// Fills and scores some `members` of the points that `values` holds end to end.
    pub fn run(&self, members: &[u32], values: &mut [f64], scores: &mut [f64]) {
        let panels = Panels {
            packed: self.solve.packed.as_chunks().0,
            layout: Layout {
                dim: self.solve.dim,
            },
            solve: true,
            reversed: false,
        };
        with_scratch(self.mean.len() * MAX_WIDTH, |tile| {
            dispatch!(simd => self.by_tile(simd, panels, cast_slice_mut(tile), members, values, scores));
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn by_tile<S: Level>(
        &self,
        simd: S,
        panels: Panels<'_>,
        tile: &mut [Row<S>],
        members: &[u32],
        values: &mut [f64],
        scores: &mut [f64],
    ) {
        let (dim, size, width) = (self.mean.len(), self.solve.dim, Wide::<S>::WIDTH);
        let (zero, places) = (Wide::splat(simd, 0.0), &self.places[..dim]);
        for (index, own) in members.chunks(width).enumerate() {
            // Lanes past the last member repeat it.
            let (mut lanes, mut points) = ([0; MAX_WIDTH], [&[][..]; MAX_WIDTH]);
            let mut padded = [own[own.len() - 1]; MAX_WIDTH];
            let own = if own.len() < width {
                padded[..own.len()].copy_from_slice(own);
                &padded[..width]
            } else {
                &own[..width]
            };
            for lane in 0..width {
                lanes[lane] = own[lane] as usize;
                points[lane] = &values[lanes[lane] * dim..][..dim];
            }
            load_points(
                simd,
                &points,
                dim,
                #[inline(always)]
                |axis, x| tile[places[axis]] = (x - self.mean[axis]).raw,
            );
            tile[self.observed..size].fill(zero.raw);
            if values.len() > CACHED
                && let Some(next) = members.get((index + 2) * width..(index + 3) * width)
            {
                for line in 0..dim.div_ceil(8) {
                    for lane in 0..width {
                        simd.prefetch(
                            values
                                .as_ptr()
                                .wrapping_add(next[lane] as usize * dim + 8 * line),
                        );
                    }
                }
            }
            panels.apply_inline(simd, tile, 0..size, None);
            let mut distance = zero;
            for &z in &tile[..self.observed] {
                distance = Wide::new(simd, z).mul_add(Wide::new(simd, z), distance);
            }
            let score = distance
                .min(f64::INFINITY)
                .mul_add(-0.5, self.ln_normalizer);
            for lane in 0..width {
                scores[lanes[lane]] = cast_slice(&score.raw)[lane];
            }
            for (&axis, &shift) in self.order[..size].iter().zip(&*tile).skip(self.observed) {
                let x = Wide::splat(simd, self.mean[axis]) - Wide::new(simd, shift);
                for lane in 0..width {
                    values[lanes[lane] * dim + axis] = cast_slice(&x.raw)[lane];
                }
            }
        }
    }
}
