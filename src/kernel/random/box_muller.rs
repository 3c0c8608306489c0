//! Standard normals in bulk, by the method of Box and Muller (1958) across SIMD lanes.

use std::f64::consts::FRAC_PI_2;

use rand::Rng;

use crate::kernel::simd::lanes::{MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::variate::standard_normal;

/// The normals that are made together: the first half starts as radii, and the second as angles.
pub const RUN: usize = 2 * MAX_WIDTH;

/// Taylor coefficients in θ² of cos θ (`offset` 0) or sin(θ)/θ (`offset` 1), for |θ| ≤ π/4.
/// Their error, 1e-10 at most, is below the spacing of the angles.
const fn circular(offset: usize) -> [f64; 6] {
    let (mut terms, mut i) = ([1.0; 6], 1);
    while i < terms.len() {
        let power = 2 * i + offset;
        terms[i] = -terms[i - 1] / (power * (power - 1)) as f64;
        i += 1;
    }
    terms
}

/// Fills `out` with standard normals.
#[inline]
pub fn fill_normals<R: Rng + ?Sized>(rng: &mut R, out: &mut [f64]) {
    let (runs, rest) = out.as_chunks_mut();
    for block in runs.chunks_mut(64) {
        fill_bits(rng, block);
        bits_to_normals(block);
    }
    rest.fill_with(|| standard_normal(rng));
}

/// A radius takes a word, and an angle half of one, in the top of its mantissa.
// Out of line, the generator is known not to alias the runs, and its state stays in registers.
#[inline(never)]
fn fill_bits<R: Rng + ?Sized>(rng: &mut R, runs: &mut [[f64; RUN]]) {
    for run in runs {
        let (radial, angular) = run.split_at_mut(RUN / 2);
        for (radii, angles) in radial.chunks_exact_mut(2).zip(angular.chunks_exact_mut(2)) {
            radii.fill_with(|| f64::from_bits(rng.next_u64()));
            let word = rng.next_u64();
            (angles[0], angles[1]) = (f64::from_bits(word), f64::from_bits(word.rotate_left(32)));
        }
    }
}

fn bits_to_normals(runs: &mut [[f64; RUN]]) {
    dispatch!(simd => box_muller(simd, runs));
}

/// The radii and the angles take a pass each: short loops let the processor overlap their steps.
#[cfg_attr(optimised, inline(always))]
fn box_muller<S: Level>(simd: S, runs: &mut [[f64; RUN]]) {
    const RADIAL: u64 = (1 << 52) - 1;
    const ANGULAR: u64 = (u32::MAX as u64) << 20;
    let width = Wide::<S>::WIDTH;
    for run in runs.iter_mut() {
        for radial in run[..RUN / 2].chunks_exact_mut(width) {
            // Each uniform is centred in its cell, which keeps it off 0 and symmetric.
            let bits = Wide::load(simd, radial);
            let uniform = bits.and(f64::from_bits(RADIAL)).or(1.0) - (1.0 - 0.5f64.powi(53));
            (uniform.ln_to::<6>() * -2.0)
                .or(bits.and(-0.0))
                .store(radial);
        }
    }
    for run in runs {
        let (radial, angular) = run.split_at_mut(RUN / 2);
        for (radial, angular) in radial
            .chunks_exact_mut(width)
            .zip(angular.chunks_exact_mut(width))
        {
            // The angle 2θ covers half the circle, and the radial word's top bit chooses the half.
            let square = Wide::load(simd, radial);
            let radius = square.abs().sqrt().or(square.and(-0.0));
            let bits = Wide::load(simd, angular).and(f64::from_bits(ANGULAR));
            let theta = (bits.or(1.0) - (1.5 - 0.5f64.powi(33))) * FRAC_PI_2;
            let cos = (theta * theta).polynomial(const { circular(0) });
            let sin = (theta * theta).polynomial(const { circular(1) }) * theta;
            (radius * (sin * -2.0).mul_add(sin, 1.0)).store(radial);
            (radius * ((sin + sin) * cos)).store(angular);
        }
    }
}
