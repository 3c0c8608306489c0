//! A Gaussian's box in two dimensions, to rounding. The integrand is positive and is taken relative
//! to its peak, so a far tail or a narrow box keeps its digits.

use std::f64::consts::FRAC_1_SQRT_2;

use super::region::{LINE, divide, intersect};
use crate::kernel::{Tall, dot, norm, with_scratch};
use crate::special::{Interval, LN_2PI, TruncatedNormal, adaptive_integral};

/// The longest piece that is integrated at once.
const STEP: f64 = 3.0;

/// Beyond this squared distance, the log of a box's mass is that of its peak, to 13 digits.
const FARTHEST_SQUARE: f64 = 1e15;

/// The log of the mass of two intervals, for the products of a standard normal vector with their
/// unit rows.
///
/// With x and e independent, the axes are x and ρx + se. The outer variable is the one of x and e
/// for which the bounds on the other have a slope of at most 1, so the integrand stays smooth as ρ
/// nears ±1.
pub(super) fn ln_bivariate([(own, first), (other, second)]: [(&[f64], Interval); 2]) -> f64 {
    let rho = dot(own, other);
    let s = with_scratch(own.len(), |rest| {
        rest.copy_from_slice(other);
        Tall::new(own, own.len(), 1).add_product(&[-rho], rest);
        norm(rest)
    });
    let (second, rho) = (divide(second, rho.signum()), rho.abs().min(1.0));
    let (outer, fixed, moving, slope) = if rho <= FRAC_1_SQRT_2 {
        (first, LINE, divide(second, s), rho / s)
    } else {
        (LINE, first, divide(second, rho), s / rho)
    };
    let inner = |t: f64| {
        intersect(
            fixed,
            [moving[0] - slope * t, moving[1] - slope * t, moving[2]],
        )
    };
    // The integrand has a kink wherever an end of one inner interval meets an end of the other.
    let kinks = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| (moving[i] - fixed[j]) / slope);
    let (low, high) = (outer[0].max(kinks[1]), outer[1].min(kinks[2]));
    let width = if [low, high] == outer[..2] {
        outer[2]
    } else {
        high - low
    };

    let nearest = |t: f64| {
        let [start, end, _] = inner(t);
        (t, 0f64.max(start).min(end))
    };
    let feet = [0, 1].map(|i| slope * moving[i] / (1.0 + slope * slope));
    let candidates = kinks
        .into_iter()
        .chain(feet)
        .filter(|t| t.is_finite())
        .chain([0.0]);
    let (origin, peak) = candidates
        .map(|t| nearest(t.max(low).min(high)))
        .min_by(|a, b| a.0.hypot(a.1).total_cmp(&b.0.hypot(b.1)))
        .expect("0 is a candidate");
    let square = origin * origin + peak * peak;
    if square > FARTHEST_SQUARE {
        return -0.5 * square;
    }
    let height = |t: f64| {
        let x = nearest(t).1;
        (0.5 * ((origin - t) * (origin + t) + (peak - x) * (peak + x)))
            .min(0.0)
            .exp()
    };
    let integrand = |t: f64| match inner(t) {
        interval if interval[2] > 0.0 => height(t) * TruncatedNormal::new(interval).length(),
        _ => 0.0,
    };
    let step = STEP / (square.sqrt() / STEP).max(1.0);
    let total = match width {
        ..=0.0 => 0.0,
        _ if width <= step && outer[2] == width => adaptive_integral(&integrand, low, width, 0.0),
        _ => integrate_outwards(&integrand, &height, [low, origin, high], step, kinks),
    };
    total.ln() - 0.5 * square - LN_2PI
}

/// The integral from `low` to `high` of an `f` that is smooth between `kinks`, and at most a few times
/// `height`, which falls away from `origin`. It goes outwards in growing steps, until the rest is
/// negligible.
fn integrate_outwards(
    f: &impl Fn(f64) -> f64,
    height: &impl Fn(f64) -> f64,
    [low, origin, high]: [f64; 3],
    step: f64,
    kinks: [f64; 4],
) -> f64 {
    let mut total = 0.0;
    // The side below is mirrored, so that both ascend.
    for (sign, end) in [(1.0, high), (-1.0, -low)] {
        let mut from = sign * origin;
        while from < end && height(sign * from) > 1e-17 * total {
            let ahead = kinks
                .iter()
                .map(|kink| sign * kink)
                .filter(|&kink| kink > from);
            let length = (from - sign * origin).clamp(step, STEP);
            let to = ahead.fold(end.min(from + length), f64::min);
            total += adaptive_integral(f, (sign * from).min(sign * to), to - from, total);
            from = to;
        }
    }
    total
}
