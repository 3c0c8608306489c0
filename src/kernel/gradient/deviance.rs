//! The unit deviance, and the masks that these kernels need, a register at a time.

use crate::kernel::simd::lanes::{MAX_WIDTH, Wide};
use crate::kernel::simd::level::Level;
use crate::special::{ODD_RECIPROCALS, SERIES_RADIUS};

/// 1 in the first `count` lanes, and 0 in the rest.
#[cfg_attr(optimised, inline(always))]
pub fn first_lanes<S: Level>(simd: S, count: usize) -> Wide<S> {
    Wide::load_padded(simd, &[1.0; MAX_WIDTH][..count.min(MAX_WIDTH)])
}

/// `then` in the lanes where `x` is less than `bound`, and `otherwise` in the rest.
#[cfg_attr(optimised, inline(always))]
pub fn if_below<S: Level>(x: Wide<S>, bound: f64, then: Wide<S>, otherwise: Wide<S>) -> Wide<S> {
    let (simd, mut result) = (x.simd, x);
    for n in 0..2 {
        let is_below = simd.less_than_f64s(x.raw[n], simd.splat_f64s(bound));
        result.raw[n] = simd.select_f64s(is_below, then.raw[n], otherwise.raw[n]);
    }
    result
}

/// r − 1 − ln r, from the `excess` r − 1 and from `ln` r. Near r = 1 it is the series of
/// [`x_minus_ln_1p`](crate::special::x_minus_ln_1p).
#[cfg_attr(optimised, inline(always))]
pub fn unit_deviance<S: Level>(excess: Wide<S>, ln: Wide<S>) -> Wide<S> {
    let s = excess / (excess + 2.0);
    let series = s * (s * s * -2.0).mul_add((s * s).polynomial(ODD_RECIPROCALS), excess);
    if_below(excess.abs(), SERIES_RADIUS, series, excess - ln)
}
