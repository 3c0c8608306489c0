//! Logarithms and normal variates, a register at a time.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use super::lanes::Lanes;
use super::level::Level;

const MANTISSA: u64 = (1 << 52) - 1;

/// Taylor coefficients of atanh(s)/s in s²: full precision for |s| ≤ 0.172.
const ATANH: [f64; 10] = {
    let (mut terms, mut i) = ([0.0; 10], 0);
    while i < terms.len() {
        terms[i] = 1.0 / (2 * i + 1) as f64;
        i += 1;
    }
    terms
};

/// Taylor coefficients in θ² of cos θ (`offset` 0) or sin(θ)/θ (`offset` 1), for |θ| ≤ π/4.
const fn circular(offset: usize) -> [f64; 8] {
    let (mut terms, mut i) = ([1.0; 8], 1);
    while i < terms.len() {
        let power = 2 * i + offset;
        terms[i] = -terms[i - 1] / (power * (power - 1)) as f64;
        i += 1;
    }
    terms
}

impl<S: Level, const N: usize> Lanes<S, N> {
    /// Adds an integer to the bits of each lane.
    #[inline(always)]
    fn add_to_bits(self, term: u64) -> Self {
        let (simd, term) = (self.simd, self.simd.splat_u64s(term));
        self.map(
            #[inline(always)]
            |x| bytemuck::cast(simd.add_u64s(bytemuck::cast(x), term)),
        )
    }

    /// The natural logarithm of positive, finite, normal numbers.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // Write x = 2ᵏm with m in [√½, √2). Then ln m = 2 atanh((m − 1)/(m + 1)).
        let (simd, root_half) = (self.simd, FRAC_1_SQRT_2.to_bits());
        let shifted = self.add_to_bits(1f64.to_bits() - root_half);
        let m = shifted.and(f64::from_bits(MANTISSA)).add_to_bits(root_half);
        let biased = shifted.map(
            #[inline(always)]
            |x| bytemuck::cast(simd.exponent_bits(bytemuck::cast(x))),
        );
        // An integer in the mantissa of 2⁵² converts by a subtraction.
        let two_52 = (1u64 << 52) as f64;
        let k = biased.or(two_52) - (two_52 + 1023.0);
        let s = (m - 1.0) / (m + 1.0);
        (s + s).mul_add((s * s).polynomial(ATANH), k * LN_2)
    }

    /// ln(1 + x), for finite x ≥ 0.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let rounded = self + 1.0;
        rounded.ln() + (self - (rounded - 1.0)) / rounded
    }

    /// A uniform variate in [1, 2), from the low 52 of a lane's random bits.
    #[inline(always)]
    fn uniform(self) -> Self {
        self.and(f64::from_bits(MANTISSA)).or(1.0)
    }
}

/// Two independent standard normals in each lane, from two random words (Box and Muller 1958).
#[inline(always)]
pub fn box_muller<S: Level, const N: usize>(
    radial: Lanes<S, N>,
    angular: Lanes<S, N>,
) -> [Lanes<S, N>; 2] {
    // The offsets centre each uniform in its cell, which keeps it off 0 and symmetric.
    let half_cell = f64::EPSILON / 2.0;
    let radius = ((radial.uniform() - (1.0 - half_cell)).ln() * -2.0).sqrt();
    let theta = (angular.uniform() - 1.5 + half_cell) * FRAC_PI_2;
    let square = theta * theta;
    let cos = square.polynomial(const { circular(0) });
    let sin = square.polynomial(const { circular(1) }) * theta;
    // The angle 2θ covers half the circle, and the word's top bit chooses the half.
    let radius = radius.or(angular.and(-0.0));
    let twice_sin = sin + sin;
    [radius - radius * twice_sin * sin, radius * twice_sin * cos]
}
