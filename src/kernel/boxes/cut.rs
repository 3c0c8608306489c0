//! One variable of a box's integrand: a Gaussian, cut to what the earlier variables leave of the box.

use super::integrand::{Constraints, ENDLESS, LN_ZERO, Many, REGISTERS};
use crate::kernel::simd::level::Level;
use crate::special::LN_2PI;

/// An interval whose width, times its distance plus 1, is below this is drawn from uniformly, since
/// a difference of tails would cancel.
const NARROW: f64 = 1e-3;

/// From this distance on, tails are taken relative to the density, since they would soon underflow.
const FAR: f64 = 20.0;

/// A product of masses below this is moved into the log. It exceeds the tail at [`FAR`].
const LEAST_PRODUCT: f64 = 1e-85;

/// The unit Gaussian about `tilt`, between two `ends`.
pub(super) struct Cut<S: Level> {
    ends: [Many<S>; 2],
    tilt: Many<S>,
    /// The mass below and above each end.
    tails: [[Many<S>; 2]; 2],
    /// The mass between them.
    pub mass: Many<S>,
}

impl<S: Level> Cut<S> {
    /// That of the variable which follows `y`, in a box of this `scale`.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(
        constraints: &Constraints<'_>,
        y: &[[S::f64s; REGISTERS]],
        scale: Many<S>,
        tilt: Many<S>,
    ) -> Self {
        let own = constraints.of(y.len());
        let [start, end, _] = constraints.intervals[own.start];
        let mut ends = constraints.ends(own.start, y, scale);
        for i in own.start + 1..own.end {
            let [low, high] = constraints.ends(i, y, scale);
            ends = [ends[0].max(low), ends[1].min(high)];
        }
        let (zero, one) = (Many::splat(tilt.simd, 0.0), Many::splat(tilt.simd, 1.0));
        let mut tails = [[zero, one], [one, zero]];
        if start.is_finite() || own.len() > 1 {
            tails[0] = tails_at(ends[0] - tilt);
        }
        if end.is_finite() || own.len() > 1 {
            tails[1] = tails_at(ends[1] - tilt);
        }
        let mass = (ends[0] - tilt).choose(tails[1][0] - tails[0][0], tails[0][1] - tails[1][1]);
        Self {
            ends,
            tilt,
            tails,
            mass: mass.max(0.0),
        }
    }

    /// Tallies in `exits` what each end of each of the variable's constraints cuts off.
    #[cfg_attr(optimised, inline(always))]
    pub fn tally(
        &self,
        constraints: &Constraints<'_>,
        y: &[[S::f64s; REGISTERS]],
        scale: Many<S>,
        exits: &mut [[S::f64s; 3]],
    ) {
        let own = constraints.of(y.len());
        for i in own.clone() {
            let mut cuts = [self.tails[0][0], self.tails[1][1]];
            if own.len() > 1 {
                let [low, high] = constraints.ends(i, y, scale);
                cuts = [
                    (low - self.ends[0]).choose(0.0, cuts[0]),
                    (self.ends[1] - high).choose(0.0, cuts[1]),
                ];
            }
            for side in 0..2 {
                if constraints.intervals[i][side].is_finite() {
                    tally(&mut exits[2 * i + side], cuts[side]);
                }
            }
        }
    }

    /// The quantile `u` if it `is_wanted`, and the log of its weight but for the mass.
    #[cfg_attr(optimised, inline(always))]
    pub fn draw(&self, u: Many<S>, is_wanted: bool) -> [Many<S>; 2] {
        let (zero, tilt) = (Many::splat(u.simd, 0.0), self.tilt);
        let z = match is_wanted {
            true => (u.mul_add(self.mass, self.tails[0][0]))
                .normal_score(u.complement().mul_add(self.mass, self.tails[1][1])),
            false => zero,
        };
        [z + tilt, (z + tilt * 0.5) * (zero - tilt)]
    }

    /// Whether the mass can join a `product` of masses. An interval that is narrow or far shows in it.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_plain(&self, product: Many<S>) -> bool {
        let least =
            (self.tails[1][0].min(self.tails[0][1]) * NARROW).mul_add(product, LEAST_PRODUCT);
        (least - product * self.mass).greatest() < 0.0
    }

    #[cfg_attr(optimised, inline(always))]
    fn end(&self, side: usize) -> Many<S> {
        self.ends[side].max(-ENDLESS).min(ENDLESS)
    }

    /// The distance between the ends. That of a lone constraint has not cancelled.
    #[cfg_attr(optimised, inline(always))]
    pub fn width(&self, constraints: &Constraints<'_>, variable: usize, scale: Many<S>) -> Many<S> {
        match constraints.intervals[constraints.of(variable)] {
            [[_, _, width]] if width.is_finite() => (scale * width).min(ENDLESS),
            _ => (self.end(1) - self.end(0)).max(0.0),
        }
    }

    /// Mends a [`draw`](Self::draw) in the lanes that are narrow or far, and takes the mass into its weight.
    #[cfg_attr(optimised, inline(always))]
    pub fn draw_with_care(
        &self,
        [draw, ln_weight]: [Many<S>; 2],
        width: Many<S>,
        u: Many<S>,
    ) -> [Many<S>; 2] {
        let (low, high) = (self.end(0), self.end(1));
        let distance = (low - self.tilt).max(self.tilt - high);
        let (far, wide) = (
            distance - FAR,
            distance.max(0.0).mul_add(width, width - NARROW),
        );
        let ln_plain = ln_weight + self.mass.max(f64::MIN_POSITIVE).ln();
        let (far_draw, ln_far) = cut_far([low, high, width], self.tilt, u);
        let (narrow_draw, ln_narrow) = cut_narrow(low, width, u);
        [
            wide.choose(narrow_draw, far.choose(draw, far_draw)),
            wide.choose(ln_narrow, far.choose(ln_plain, ln_far)),
        ]
    }
}

/// Adds `shares` to a sum, a sum of squares and a maximum.
#[cfg_attr(optimised, inline(always))]
fn tally<S: Level>([sum, squares, greatest]: &mut [S::f64s; 3], shares: Many<S>) {
    let simd = shares.simd;
    for share in shares.raw {
        *sum = simd.add_f64s(*sum, share);
        *squares = simd.mul_add_e_f64s(share, share, *squares);
        *greatest = simd.max_f64s(*greatest, share);
    }
}

/// Φ(x) and Φ(−x).
#[cfg_attr(optimised, inline(always))]
fn tails_at<S: Level>(x: Many<S>) -> [Many<S>; 2] {
    let smaller = x.normal_tail();
    [
        x.choose(smaller, smaller.complement()),
        x.choose(smaller.complement(), smaller),
    ]
}

/// The quantile `u` of the Gaussian about `tilt` on an interval that is [`FAR`] from it, and the log
/// of its weight. Both are found from the nearer end, so no square of the distance enters.
#[cfg_attr(optimised, inline(always))]
fn cut_far<S: Level>(
    [low, high, width]: [Many<S>; 3],
    tilt: Many<S>,
    u: Many<S>,
) -> (Many<S>, Many<S>) {
    let side = low - tilt;
    let (end, sign) = (side.choose(high, low), side.choose(-1.0, 1.0));
    let (distance, outwards) = ((end - tilt).abs().max(FAR), side.choose(u.complement(), u));
    let ratio = distance.far_mills_ratio();
    let beyond = (distance + width).far_mills_ratio() / ratio
        * (width.mul_add(-0.5, distance * -1.0) * width).exp();
    let rest = outwards.complement().mul_add(beyond.complement(), beyond);
    let fall = rest.max(f64::MIN_POSITIVE).ln() * -1.0;
    // The tail falls by t/ratio + t²/2 in its log, to so many digits that one Newton step ends it.
    let rough = fall * ratio * 2.0 / ((fall * ratio * ratio).mul_add(2.0, 1.0).sqrt() + 1.0);
    let there = (distance + rough).far_mills_ratio();
    let miss = fall - rough * rough.mul_add(0.5, distance) + (there / ratio).ln();
    let offset = miss.mul_add(there, rough) * sign;
    let ln_length = (ratio * beyond.complement()).max(f64::MIN_POSITIVE).ln();
    (
        end + offset,
        ln_length - (end * end + LN_2PI) * 0.5 - tilt * offset,
    )
}

/// The same for a uniform proposal.
#[cfg_attr(optimised, inline(always))]
fn cut_narrow<S: Level>(low: Many<S>, width: Many<S>, u: Many<S>) -> (Many<S>, Many<S>) {
    let y = u.mul_add(width, low);
    let ln_weight = width.max(f64::MIN_POSITIVE).ln() - (y * y + LN_2PI) * 0.5;
    (y, (width - f64::MIN_POSITIVE).choose(LN_ZERO, ln_weight))
}
