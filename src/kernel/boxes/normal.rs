//! The tails and the quantile of the standard Gaussian, a register at a time.

use std::f64::consts::{LN_2, LOG2_E};

use crate::kernel::simd::lanes::{Lanes, Operand};
use crate::kernel::simd::level::Level;
use crate::special::{CENTRE, FAR_TAIL, NEAR_TAIL, Rational};

/// Adding this to a number of less than 2⁵¹, and taking it away, rounds it to an integer.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// ln 2 to 32 bits, so that its multiples are exact, and the rest of it.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 21 << 21);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// Taylor coefficients of exp x: full precision for |x| ≤ ½ ln 2.
const EXP: [f64; 13] = {
    let (mut terms, mut i) = ([1.0; 13], 1);
    while i < terms.len() {
        terms[i] = terms[i - 1] / i as f64;
        i += 1;
    }
    terms
};

/// (x + 4) exp(x²/2) Φ(−x) for x in [0, 39], in (x − 4)/(x + 4). `tests/cases/box_tables.py` fits it.
const MILLS: [f64; 22] = [
    0.7552851304157515,
    -0.607896641971891,
    0.3871374007422045,
    -0.1865218579597736,
    0.06039657489137532,
    -0.00754018896310587,
    -0.003479692374410255,
    0.0016308184055919227,
    0.00013334436347723014,
    -0.00023109452349699203,
    -1.9084176255120743e-06,
    3.514272874233549e-05,
    7.166154819147747e-07,
    -5.914380081034766e-06,
    -6.277422341697653e-07,
    1.0109156422074605e-06,
    2.654359145965975e-07,
    -1.4350074067758307e-07,
    -7.548408794530701e-08,
    7.2758193656794836e-09,
    1.177849258163405e-08,
    2.197633092597346e-09,
];

/// The asymptotic series of xΦ(−x)/φ(x) in 1/x²: full precision from x = 20 on.
const FAR_MILLS: [f64; 10] = {
    let (mut terms, mut i) = ([1.0; 10], 1);
    while i < terms.len() {
        terms[i] = -terms[i - 1] * (2 * i - 1) as f64;
        i += 1;
    }
    terms
};

impl<S: Level, const N: usize> Lanes<S, N> {
    /// The greatest lane, where none is NaN.
    #[cfg_attr(optimised, inline(always))]
    pub fn greatest(self) -> f64 {
        let mut greatest = self.raw[0];
        for n in 1..N {
            greatest = self.simd.max_f64s(greatest, self.raw[n]);
        }
        self.simd.reduce_max_f64s(greatest)
    }

    /// `negative` in the lanes where `self` is below 0, and `otherwise` in the rest.
    #[cfg_attr(optimised, inline(always))]
    pub fn choose(mut self, negative: impl Operand<S, N>, otherwise: impl Operand<S, N>) -> Self {
        let simd = self.simd;
        let (negative, otherwise) = (negative.lanes(simd), otherwise.lanes(simd));
        for n in 0..N {
            let below = simd.less_than_f64s(self.raw[n], simd.splat_f64s(0.0));
            self.raw[n] = simd.select_f64s(below, negative[n], otherwise[n]);
        }
        self
    }

    /// The nearest integer, for sizes below 2⁵¹.
    #[cfg_attr(optimised, inline(always))]
    pub fn round(self) -> Self {
        self + ROUNDER - ROUNDER
    }

    /// 1 − x.
    #[cfg_attr(optimised, inline(always))]
    pub fn complement(self) -> Self {
        self.mul_add(-1.0, 1.0)
    }

    /// The exponential. It is 0 below −709, and stops growing at 709.
    #[cfg_attr(optimised, inline(always))]
    pub fn exp(self) -> Self {
        let x = self.max(-709.0).min(709.0);
        let k = (x * LOG2_E).round();
        let rest = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x));
        // The biased exponent lies at the foot of this sum's mantissa, and moves up to its place.
        let mut power = k + (ROUNDER + 1023.0);
        for bits in bytemuck::cast_slice_mut::<_, u64>(&mut power.raw) {
            *bits <<= 52;
        }
        rest.polynomial(EXP) * power
    }

    /// Φ(−|x|), the smaller tail.
    #[cfg_attr(optimised, inline(always))]
    pub fn normal_tail(self) -> Self {
        let x = self.abs().min(39.0);
        let reciprocal = Self::splat(self.simd, 1.0) / (x + 4.0);
        reciprocal.mul_add(-8.0, 1.0).polynomial(MILLS) * reciprocal * (x * x * -0.5).exp()
    }

    /// Φ(−x)/φ(x), for x ≥ 20.
    #[cfg_attr(optimised, inline(always))]
    pub fn far_mills_ratio(self) -> Self {
        let reciprocal = Self::splat(self.simd, 1.0) / self;
        (reciprocal * reciprocal).polynomial(FAR_MILLS) * reciprocal
    }

    /// The z whose tails are `self` below and `upper` above, by Wichura (1988), algorithm AS 241.
    #[cfg_attr(optimised, inline(always))]
    pub fn normal_score(self, upper: Self) -> Self {
        let smaller = self.min(upper).max(f64::MIN_POSITIVE);
        let (centred, r) = (smaller.mul_add(-1.0, 0.5), (smaller.ln() * -1.0).sqrt());
        let centre = (centred * centred)
            .mul_add(-1.0, 0.180625)
            .rational(&CENTRE);
        let (outside, beyond) = (centred - 0.425, r - 5.0);
        let mut tail = (r - 1.6).rational(&NEAR_TAIL);
        if beyond.greatest() >= 0.0 {
            let far = beyond.rational(&FAR_TAIL);
            tail = [
                beyond.choose(tail[0], far[0]),
                beyond.choose(tail[1], far[1]),
            ];
        }
        let size =
            outside.choose(centre[0] * centred, tail[0]) / outside.choose(centre[1], tail[1]);
        size.or((self - upper).and(-0.0))
    }

    #[cfg_attr(optimised, inline(always))]
    fn rational(self, quotient: &Rational) -> [Self; 2] {
        [
            self.polynomial(quotient.numerator),
            self.polynomial(quotient.denominator),
        ]
    }
}
