//! Boxes in one and two dimensions, to rounding. Every integrand is positive, so a far tail or a
//! narrow box keeps its digits.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::error::Result;
use crate::family::scalar::StudentT;
use crate::kernel::{Interval, Tall, dot, norm};
use crate::special::{LN_2PI, adaptive_integral, normal_tail, panel};

/// The mass of a symmetric law in an interval: a difference of tails, unless that would cancel.
fn mass([start, end, width]: Interval, cdf: impl Fn(f64) -> f64, pdf: impl Fn(f64) -> f64) -> f64 {
    let (start, end) = if start > -end {
        (-end, -start)
    } else {
        (start, end)
    };
    let (before, through) = (cdf(start), cdf(end));
    // A heavy tail can be flat over an interval that is too long for one panel.
    if before > 0.9 * through && pdf(start) > 0.5 * pdf(end.min(0.0)) {
        return panel(&pdf, start, width);
    }
    through - before
}

fn normal_pdf(x: f64) -> f64 {
    (-0.5 * (x * x + LN_2PI)).exp()
}

fn normal_mass(interval: Interval) -> f64 {
    mass(interval, |x| normal_tail(x).lower(), normal_pdf)
}

/// The mass of a standard t in an interval.
pub(super) fn univariate(dof: f64, interval: Interval) -> Result<f64> {
    let t = StudentT::from_scale(dof, 0.0, 1.0)?;
    Ok(mass(interval, |x| t.cdf(x), |x| t.pdf(x)))
}

/// The mass of two intervals, for the products of a standard normal vector with two unit `rows`.
///
/// With x and e independent, the axes are x and ρx + se. The outer variable is the one of x and e
/// for which the bounds on the other have a slope of at most 1, so the integrand stays smooth as ρ
/// nears ±1.
pub(super) fn bivariate(rows: &mut [f64], [first, mut second]: [Interval; 2]) -> f64 {
    let (own, other) = rows.split_at_mut(rows.len() / 2);
    let rho = dot(own, other);
    Tall::new(own, own.len(), 1).add_product(&[-rho], other);
    if rho < 0.0 {
        second = [-second[1], -second[0], second[2]];
    }
    let (rho, s) = (rho.abs().min(1.0), norm(other));
    let line = [f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY];
    let (outer, fixed, moving, slope) = if rho <= FRAC_1_SQRT_2 {
        (first, line, second.map(|x| x / s), rho / s)
    } else {
        (line, first, second.map(|x| x / rho), s / rho)
    };
    let integrand = |t: f64| {
        let (start, end) = (moving[0] - slope * t, moving[1] - slope * t);
        let inner = if start <= fixed[0] && fixed[1] <= end {
            fixed
        } else if fixed[0] <= start && end <= fixed[1] {
            [start, end, moving[2]]
        } else {
            let (start, end) = (start.max(fixed[0]), end.min(fixed[1]));
            [start, end, end - start]
        };
        if inner[2] > 0.0 {
            normal_pdf(t) * normal_mass(inner)
        } else {
            0.0
        }
    };
    // The integrand has a kink wherever an end of one inner interval meets an end of the other.
    let kinks = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| (moving[i] - fixed[j]) / slope);
    integrate_outwards(&integrand, outer, kinks)
}

/// The integral over `range` of an `f` that is smooth between `kinks`, and below the normal density.
/// It goes outwards from 0 until the rest is negligible.
fn integrate_outwards(f: &impl Fn(f64) -> f64, range: Interval, kinks: [f64; 4]) -> f64 {
    const STEP: f64 = 3.0;
    const FARTHEST: f64 = 39.0;
    let piece = |start: f64, width: f64, total: f64| adaptive_integral(f, start, width, total);
    let [low, high, width] = range;
    if width <= STEP {
        return piece(low, width, 0.0);
    }
    let origin = 0f64.clamp(low, high);
    let (mut total, mut reached) = (0.0, [-origin, origin]);
    let ends = [(-low).min(FARTHEST), high.min(FARTHEST)];
    // Side 0 is mirrored, so that both sides ascend.
    while let Some(side) = (0..2)
        .filter(|&side| reached[side] < ends[side] && normal_pdf(reached[side]) > 1e-17 * total)
        .min_by(|&a, &b| reached[a].total_cmp(&reached[b]))
    {
        let (sign, from) = (2.0 * side as f64 - 1.0, reached[side]);
        let ahead = kinks
            .iter()
            .map(|kink| sign * kink)
            .filter(|&kink| kink > from);
        let to = ahead.fold(ends[side].min(from + STEP), f64::min);
        total += piece((sign * from).min(sign * to), to - from, total);
        reached[side] = to;
    }
    total
}
