//! The tails and the quantile of the standard Gaussian.

use std::f64::consts::FRAC_1_SQRT_2;

use cdflib::special::{error_fc, error_fc_scaled};

use super::{Tail, polynomial};

/// The tails of N(0, 1) at `z`.
#[inline]
pub(crate) fn normal_tail(z: f64) -> Tail {
    let x = z.abs() * FRAC_1_SQRT_2;
    let lower = if x <= 0.5 {
        Tail::from_lower(0.5 * error_fc(x))
    } else {
        Tail::from_lower_parts(0.5 * error_fc_scaled(x), -0.5 * z * z)
    };
    lower.flip_if(z > 0.0)
}

/// The z at which N(0, 1) has the lower tail `p`, by Wichura (1988), algorithm AS 241.
#[inline]
pub(crate) fn normal_quantile(p: f64) -> f64 {
    let centred = p - 0.5;
    if centred.abs() <= 0.425 {
        return centred * CENTRE.at(0.180625 - centred * centred);
    }
    let r = (-p.min(1.0 - p).ln()).sqrt();
    let magnitude = if r <= 5.0 {
        NEAR_TAIL.at(r - 1.6)
    } else if r == f64::INFINITY {
        r
    } else {
        FAR_TAIL.at(r - 5.0)
    };
    magnitude.copysign(centred)
}

/// The z at which N(0, 1) has these tails.
#[inline]
pub(crate) fn normal_score(tails: Tail) -> f64 {
    let (smaller, side) = tails.smaller_with_side();
    normal_quantile(smaller).copysign(side)
}

/// A quotient of two polynomials, each with its constant first.
pub(crate) struct Rational {
    pub numerator: [f64; 8],
    pub denominator: [f64; 8],
}

impl Rational {
    #[inline(always)]
    fn at(&self, x: f64) -> f64 {
        polynomial(x, &self.numerator) / polynomial(x, &self.denominator)
    }
}

/// For |p − ½| ≤ 0.425, in 0.425² − (p − ½)².
pub(crate) const CENTRE: Rational = Rational {
    numerator: [
        3.387_132_872_796_366_5,
        133.141_667_891_784_38,
        1_971.590_950_306_551_3,
        13_731.693_765_509_46,
        45_921.953_931_549_87,
        67_265.770_927_008_7,
        33_430.575_583_588_13,
        2_509.080_928_730_122_7,
    ],
    denominator: [
        1.0,
        42.313_330_701_600_91,
        687.187_007_492_057_9,
        5_394.196_021_424_751,
        21_213.794_301_586_597,
        39_307.895_800_092_71,
        28_729.085_735_721_943,
        5_226.495_278_852_854,
    ],
};

/// For r = √(−ln p) ≤ 5, in r − 1.6.
pub(crate) const NEAR_TAIL: Rational = Rational {
    numerator: [
        1.423_437_110_749_683_5,
        4.630_337_846_156_546,
        5.769_497_221_460_691,
        3.647_848_324_763_204_5,
        1.270_458_252_452_368_4,
        0.241_780_725_177_450_6,
        0.022_723_844_989_269_184,
        0.000_774_545_014_278_341_4,
    ],
    denominator: [
        1.0,
        2.053_191_626_637_759,
        1.676_384_830_183_803_8,
        0.689_767_334_985_1,
        0.148_103_976_427_480_08,
        0.015_198_666_563_616_457,
        0.000_547_593_808_499_534_5,
        1.050_750_071_644_416_9e-9,
    ],
};

/// For r > 5, in r − 5.
pub(crate) const FAR_TAIL: Rational = Rational {
    numerator: [
        6.657_904_643_501_103,
        5.463_784_911_164_114,
        1.784_826_539_917_291_3,
        0.296_560_571_828_504_87,
        0.026_532_189_526_576_124,
        0.001_242_660_947_388_078_4,
        2.711_555_568_743_487_6e-5,
        2.010_334_399_292_288_1e-7,
    ],
    denominator: [
        1.0,
        0.599_832_206_555_888,
        0.136_929_880_922_735_8,
        0.014_875_361_290_850_615,
        0.000_786_869_131_145_613_3,
        1.846_318_317_510_054_8e-5,
        1.421_511_758_316_446e-7,
        2.044_263_103_389_939_7e-15,
    ],
};
