//! The operations of [`Level`] in AVX2 and AVX-512.

use std::arch::x86_64::{__m128d, _MM_HINT_T0};

use bytemuck::cast;
use pulp::x86::{V3, V4};

use super::level::Level;

#[cfg_attr(optimised, inline(always))]
fn load_half(simd: V3, values: &[f64]) -> __m128d {
    match *values {
        [] => simd.sse2._mm_setzero_pd(),
        [a] => simd.sse2._mm_set_sd(a),
        [a, b, ..] => cast([a, b]),
    }
}

#[cfg_attr(optimised, inline(always))]
fn store_half(simd: V3, out: &mut [f64], half: __m128d) {
    match out {
        [] => {}
        [a] => *a = simd.sse2._mm_cvtsd_f64(half),
        [a, b, ..] => [*a, *b] = cast(half),
    }
}

impl Level for V3 {
    // At this level `pulp` makes an indirect call for each partial load and store.
    #[cfg_attr(optimised, inline(always))]
    fn load_first(self, values: &[f64]) -> Self::f64s {
        let (low, high) = values.split_at(values.len().min(2));
        cast(
            self.avx
                ._mm256_set_m128d(load_half(self, high), load_half(self, low)),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_first(self, out: &mut [f64], lanes: Self::f64s) {
        let (low, high) = out.split_at_mut(out.len().min(2));
        store_half(self, low, self.avx._mm256_castpd256_pd128(cast(lanes)));
        store_half(self, high, self.avx._mm256_extractf128_pd::<1>(cast(lanes)));
    }

    #[cfg_attr(optimised, inline(always))]
    fn is_zero(self, x: Self::f64s) -> bool {
        self.avx
            ._mm256_movemask_pd(cast(self.cmp_eq_f64x4(x, self.splat_f64x4(0.0))))
            == 0b1111
    }

    #[cfg_attr(optimised, inline(always))]
    fn lesser(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        cast(self.avx._mm256_min_pd(cast(a), cast(b)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn greater(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        cast(self.avx._mm256_max_pd(cast(a), cast(b)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn unzip(self, [a, b]: [Self::f64s; 2]) -> [Self::f64s; 2] {
        let avx = self.avx;
        let low = avx._mm256_permute2f128_pd::<0x20>(cast(a), cast(b));
        let high = avx._mm256_permute2f128_pd::<0x31>(cast(a), cast(b));
        cast([
            avx._mm256_unpacklo_pd(low, high),
            avx._mm256_unpackhi_pd(low, high),
        ])
    }

    #[cfg_attr(optimised, inline(always))]
    fn transpose_fours(self, four: [Self::f64s; 4]) -> [Self::f64s; 4] {
        let (avx, [a, b, c, d]) = (self.avx, cast(four));
        let even = [avx._mm256_unpacklo_pd(a, b), avx._mm256_unpacklo_pd(c, d)];
        let odd = [avx._mm256_unpackhi_pd(a, b), avx._mm256_unpackhi_pd(c, d)];
        cast([
            avx._mm256_permute2f128_pd::<0x20>(even[0], even[1]),
            avx._mm256_permute2f128_pd::<0x20>(odd[0], odd[1]),
            avx._mm256_permute2f128_pd::<0x31>(even[0], even[1]),
            avx._mm256_permute2f128_pd::<0x31>(odd[0], odd[1]),
        ])
    }

    #[cfg_attr(optimised, inline(always))]
    fn exponent_bits(self, bits: Self::u64s) -> Self::u64s {
        self.shr_const_u64x4::<52>(bits)
    }

    #[cfg_attr(optimised, inline(always))]
    fn as_exponent(self, bits: Self::u64s) -> Self::u64s {
        self.shl_const_u64x4::<52>(bits)
    }

    #[cfg_attr(optimised, inline(always))]
    fn bits_above(self, a: Self::f64s, b: f64) -> u64 {
        let is_above = self.cmp_gt_f64x4(a, self.splat_f64x4(b));
        self.avx._mm256_movemask_pd(cast(is_above)) as u64
    }

    #[cfg_attr(optimised, inline(always))]
    fn widen(self, singles: &[f32]) -> Self::f64s {
        cast(
            self.avx
                ._mm256_cvtps_pd(cast(singles.as_chunks::<4>().0[0])),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn prefetch(self, address: *const f64) {
        self.sse._mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}

impl Level for V4 {
    #[cfg_attr(optimised, inline(always))]
    fn narrow(self) -> impl Level {
        *self
    }

    #[cfg_attr(optimised, inline(always))]
    fn is_zero(self, x: Self::f64s) -> bool {
        self.cmp_eq_f64x8(x, self.splat_f64x8(0.0)).0 == u8::MAX
    }

    #[cfg_attr(optimised, inline(always))]
    fn lesser(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        cast(self.avx512f._mm512_min_pd(cast(a), cast(b)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn greater(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        cast(self.avx512f._mm512_max_pd(cast(a), cast(b)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn zip(self, [a, b]: [Self::f64s; 2]) -> [Self::f64s; 2] {
        let (avx, a, b) = (self.avx512f, cast(a), cast(b));
        cast([
            avx._mm512_permutex2var_pd(a, cast([0u64, 8, 1, 9, 2, 10, 3, 11]), b),
            avx._mm512_permutex2var_pd(a, cast([4u64, 12, 5, 13, 6, 14, 7, 15]), b),
        ])
    }

    #[cfg_attr(optimised, inline(always))]
    fn unzip(self, [a, b]: [Self::f64s; 2]) -> [Self::f64s; 2] {
        let (avx, a, b) = (self.avx512f, cast(a), cast(b));
        cast([
            avx._mm512_permutex2var_pd(a, cast([0u64, 2, 4, 6, 8, 10, 12, 14]), b),
            avx._mm512_permutex2var_pd(a, cast([1u64, 3, 5, 7, 9, 11, 13, 15]), b),
        ])
    }

    #[cfg_attr(optimised, inline(always))]
    fn unzip_three(self, [a, b, c]: [Self::f64s; 3]) -> [Self::f64s; 3] {
        let (avx, mut result) = (self.avx512f, [a; 3]);
        for axis in 0..3 {
            // An axis is in different lanes of the three, so blends gather it in one register.
            let thirds = [0b0100_1001, 0b1001_0010, 0b0010_0100];
            let front = avx._mm512_mask_blend_pd(thirds[(axis + 1) % 3], cast(a), cast(b));
            let all = avx._mm512_mask_blend_pd(thirds[(axis + 2) % 3], front, cast(c));
            let places = cast(
                [
                    [0u64, 3, 6, 1, 4, 7, 2, 5],
                    [1, 4, 7, 2, 5, 0, 3, 6],
                    [2, 5, 0, 3, 6, 1, 4, 7],
                ][axis],
            );
            result[axis] = cast(avx._mm512_permutexvar_pd(places, all));
        }
        result
    }

    #[cfg_attr(optimised, inline(always))]
    fn transpose_fours(self, four: [Self::f64s; 4]) -> [Self::f64s; 4] {
        let (avx, [a, b, c, d]) = (self.avx512f, cast(four));
        let even = [avx._mm512_unpacklo_pd(a, b), avx._mm512_unpacklo_pd(c, d)];
        let odd = [avx._mm512_unpackhi_pd(a, b), avx._mm512_unpackhi_pd(c, d)];
        let [low, high] = cast([[0u64, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]]);
        cast([
            avx._mm512_permutex2var_pd(even[0], low, even[1]),
            avx._mm512_permutex2var_pd(odd[0], low, odd[1]),
            avx._mm512_permutex2var_pd(even[0], high, even[1]),
            avx._mm512_permutex2var_pd(odd[0], high, odd[1]),
        ])
    }

    #[cfg_attr(optimised, inline(always))]
    fn exponent_bits(self, bits: Self::u64s) -> Self::u64s {
        self.shr_const_u64x8::<52>(bits)
    }

    #[cfg_attr(optimised, inline(always))]
    fn as_exponent(self, bits: Self::u64s) -> Self::u64s {
        self.shl_const_u64x8::<52>(bits)
    }

    #[cfg_attr(optimised, inline(always))]
    fn bits_above(self, a: Self::f64s, b: f64) -> u64 {
        self.cmp_gt_f64x8(a, self.splat_f64x8(b)).0.into()
    }

    #[cfg_attr(optimised, inline(always))]
    fn widen(self, singles: &[f32]) -> Self::f64s {
        cast(
            self.avx512f
                ._mm512_cvtps_pd(cast(singles.as_chunks::<8>().0[0])),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn prefetch(self, address: *const f64) {
        (*self).prefetch(address);
    }
}
