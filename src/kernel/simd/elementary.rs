//! Logarithms, a register at a time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::lanes::Lanes;
use super::level::Level;

const MANTISSA: u64 = (1 << 52) - 1;

/// Taylor coefficients of 2 atanh(s)/s in s².
const fn twice_atanh<const TERMS: usize>() -> [f64; TERMS] {
    let (mut terms, mut i) = ([0.0; TERMS], 0);
    while i < TERMS {
        terms[i] = 2.0 / (2 * i + 1) as f64;
        i += 1;
    }
    terms
}

impl<S: Level, const N: usize> Lanes<S, N> {
    /// Adds an integer to the bits of each lane.
    #[cfg_attr(optimised, inline(always))]
    fn add_to_bits(self, term: u64) -> Self {
        let (simd, term) = (self.simd, self.simd.splat_u64s(term));
        self.map(
            #[inline(always)]
            |x| bytemuck::cast(simd.add_u64s(bytemuck::cast(x), term)),
        )
    }

    /// The natural logarithm of positive, finite, normal numbers.
    #[cfg_attr(optimised, inline(always))]
    pub fn ln(self) -> Self {
        self.ln_to::<10>()
    }

    /// [`ln`](Self::ln) by so many terms of a series. Each is worth a digit and a half, and six
    /// give a relative error of 5e-11.
    #[cfg_attr(optimised, inline(always))]
    pub fn ln_to<const TERMS: usize>(self) -> Self {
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
        s.mul_add(
            (s * s).polynomial(const { twice_atanh::<TERMS>() }),
            k * LN_2,
        )
    }

    /// ln(1 + x), for finite x ≥ 0.
    #[cfg_attr(optimised, inline(always))]
    pub fn ln_1p(self) -> Self {
        let rounded = self + 1.0;
        rounded.ln() + (self - (rounded - 1.0)) / rounded
    }
}
