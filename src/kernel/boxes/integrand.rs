//! The integrand of a box probability.
//!
//! The variables are drawn in turn, each from a Gaussian cut to what the earlier ones leave of the
//! box, and a point's weight is the product of the masses that the cuts keep (Genz 1992). The lanes
//! run across points.

use std::ops::Range;

use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH};
use crate::kernel::simd::level::Level;
use crate::special::{Interval, LN_2PI};

/// Each variable waits for the one before, so many points must be in flight to fill the pipeline.
pub type Many<S> = Lanes<S, 4>;

/// The most lanes of a [`Many`].
pub const MANY: usize = 2 * MAX_WIDTH;

/// Stands for the log of a weight of 0.
pub const LN_ZERO: f64 = -1e300;

/// Stands for an infinite end.
const ENDLESS: f64 = 1e100;

/// An interval whose width, times its distance plus 1, is below this is drawn from uniformly, since
/// a difference of tails would cancel.
const NARROW: f64 = 1e-3;

/// From this distance on, tails are taken relative to the density, since they would soon underflow.
const FAR: f64 = 20.0;

/// A product of masses below this is moved into the log. It exceeds the tail at [`FAR`].
const LEAST_PRODUCT: f64 = 1e-85;

/// How many values of a t's scale have tilts of their own. Between them, tilts are interpolated.
pub const TILT_NODES: usize = 9;

/// The normal score of the scale at a node.
#[inline(always)]
pub fn tilt_node(node: usize) -> f64 {
    node as f64 - (TILT_NODES / 2) as f64
}

/// Turns a standard normal into a factor for the whole box, and the log of a weight.
pub type Stretch<'a> = &'a (dyn Fn(f64) -> (f64, f64) + Sync);

/// A box as constraints on standard normal variables y. Constraint i belongs to a variable v, and
/// says that yᵥ + Σ Aᵢⱼyⱼ, over j < v, lies in the i-th interval. Only in a singular box has a
/// variable more than one.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    pub intervals: &'a [Interval],
    /// The rows of A, which start `stride` apart.
    pub coupling: &'a [f64],
    pub stride: usize,
    /// Where each variable's constraints start, and last their number.
    pub starts: &'a [u64],
}

impl<'a> Constraints<'a> {
    #[inline(always)]
    pub fn variables(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn of(&self, variable: usize) -> Range<usize> {
        self.starts[variable] as usize..self.starts[variable + 1] as usize
    }

    /// Row i of A, for a constraint of `variable`.
    #[inline(always)]
    pub fn row(&self, i: usize, variable: usize) -> &'a [f64] {
        &self.coupling[i * self.stride..][..variable]
    }

    /// The ends between which constraint i keeps the variable that follows `y`.
    #[inline(always)]
    fn ends<S: Level>(&self, i: usize, y: &[[S::f64s; 4]], scale: Many<S>) -> [Many<S>; 2] {
        let (simd, mut base) = (scale.simd, Many::splat(scale.simd, 0.0));
        for (&entry, &y) in self.row(i, y.len()).iter().zip(y) {
            base = Many::new(simd, y).mul_add(-entry, base);
        }
        let mut ends = [Many::splat(simd, -ENDLESS), Many::splat(simd, ENDLESS)];
        for side in 0..2 {
            if self.intervals[i][side].is_finite() {
                ends[side] = scale.mul_add(self.intervals[i][side], base);
            }
        }
        ends
    }
}

/// The weights whose mean over the unit cube is the probability of some constraints.
#[derive(Clone, Copy)]
pub struct BoxIntegrand<'a> {
    pub constraints: Constraints<'a>,
    /// The mean with which each variable is proposed; with a stretch, those of each node in turn.
    pub tilts: &'a [f64],
    pub stretch: Option<Stretch<'a>>,
}

impl BoxIntegrand<'_> {
    /// The logs of the weights of some points, whose coordinates `uniform` gives. It tallies in
    /// `exits` the share of the proposal that each end of each constraint cuts off.
    #[inline(always)]
    pub(super) fn ln_weights<S: Level>(
        self,
        simd: S,
        y: &mut [[S::f64s; 4]],
        exits: &mut [[S::f64s; 3]],
        uniform: impl Fn(usize) -> Many<S>,
    ) -> Many<S> {
        let (constraints, variables) = (self.constraints, self.constraints.variables());
        let (zero, one) = (Many::splat(simd, 0.0), Many::splat(simd, 1.0));
        let (mut scale, mut score, mut product, mut ln_weight) = (one, zero, one, zero);
        if let Some(stretch) = self.stretch {
            let (u, mut values) = (uniform(0), [[0.0; MANY]; 2]);
            score = u.normal_score(u.complement());
            score.store(&mut values[0]);
            for lane in 0..Many::<S>::WIDTH {
                (values[0][lane], values[1][lane]) = stretch(values[0][lane]);
            }
            (scale, ln_weight) = (Many::load(simd, &values[0]), Many::load(simd, &values[1]));
        }
        for v in 0..variables {
            let (own, tilt) = (constraints.of(v), self.tilt(v, score));
            let [start, end, width] = constraints.intervals[own.start];
            let [mut low, mut high] = constraints.ends(own.start, &y[..v], scale);
            for i in own.start + 1..own.end {
                let ends = constraints.ends(i, &y[..v], scale);
                (low, high) = (low.max(ends[0]), high.min(ends[1]));
            }
            let (a, b) = (low - tilt, high - tilt);
            let [below, after] = if start.is_finite() || own.len() > 1 {
                tails(a)
            } else {
                [zero, one]
            };
            let [through, above] = if end.is_finite() || own.len() > 1 {
                tails(b)
            } else {
                [one, zero]
            };
            let mass = a.choose(through - below, after - above).max(0.0);
            for i in own.clone() {
                let mut cuts = [below, above];
                if own.len() > 1 {
                    let ends = constraints.ends(i, &y[..v], scale);
                    cuts = [
                        (ends[0] - low).choose(0.0, below),
                        (high - ends[1]).choose(0.0, above),
                    ];
                }
                for side in 0..2 {
                    if constraints.intervals[i][side].is_finite() {
                        tally(&mut exits[2 * i + side], cuts[side]);
                    }
                }
            }
            // The last variable has no tilt, and nothing depends on its value.
            let u = uniform(v + usize::from(self.stretch.is_some()));
            let z = match v + 1 < variables {
                true => u
                    .mul_add(mass, below)
                    .normal_score(u.complement().mul_add(mass, above)),
                false => zero,
            };
            let (mut draw, mut ln_factor) = (z + tilt, (z + tilt * 0.5) * (zero - tilt));
            // An interval that is narrow or far shows in its mass.
            let least = (through.min(after) * NARROW).mul_add(product, LEAST_PRODUCT);
            if (least - product * mass).greatest() < 0.0 {
                product = product * mass;
            } else {
                let (low, high) = (
                    low.max(-ENDLESS).min(ENDLESS),
                    high.max(-ENDLESS).min(ENDLESS),
                );
                let width = match own.len() == 1 && width.is_finite() {
                    true => (scale * width).min(ENDLESS),
                    false => (high - low).max(0.0),
                };
                let distance = (low - tilt).max(tilt - high);
                let (far, wide) = (
                    distance - FAR,
                    distance.max(0.0).mul_add(width, width - NARROW),
                );
                let ln_plain = ln_factor + mass.max(f64::MIN_POSITIVE).ln();
                let (far_draw, ln_far) = cut_far([low, high, width], tilt, u);
                let (narrow_draw, ln_narrow) = cut_narrow(low, width, u);
                draw = wide.choose(narrow_draw, far.choose(draw, far_draw));
                ln_factor = wide.choose(ln_narrow, far.choose(ln_plain, ln_far)) + product.ln();
                product = one;
            }
            ln_weight = ln_weight + ln_factor;
            y[v] = draw.raw;
        }
        (ln_weight + product.ln()).max(LN_ZERO)
    }

    /// The tilt of a variable, where the stretch has the normal `score`.
    #[inline(always)]
    fn tilt<S: Level>(self, variable: usize, score: Many<S>) -> Many<S> {
        if self.stretch.is_none() {
            return Many::splat(score.simd, self.tilts[variable]);
        }
        let score = score.max(tilt_node(0)).min(tilt_node(TILT_NODES - 1));
        let mut tilt = Many::splat(score.simd, 0.0);
        for node in 0..TILT_NODES {
            let share = (score - tilt_node(node)).abs().complement().max(0.0);
            tilt = share.mul_add(
                self.tilts[node * self.constraints.variables() + variable],
                tilt,
            );
        }
        tilt
    }
}

/// Adds `shares` to a sum, a sum of squares and a maximum.
#[inline(always)]
fn tally<S: Level>([sum, squares, greatest]: &mut [S::f64s; 3], shares: Many<S>) {
    let simd = shares.simd;
    for share in shares.raw {
        *sum = simd.add_f64s(*sum, share);
        *squares = simd.mul_add_e_f64s(share, share, *squares);
        *greatest = simd.max_f64s(*greatest, share);
    }
}

/// Φ(x) and Φ(−x).
#[inline(always)]
fn tails<S: Level>(x: Many<S>) -> [Many<S>; 2] {
    let smaller = x.normal_tail();
    [
        x.choose(smaller, smaller.complement()),
        x.choose(smaller.complement(), smaller),
    ]
}

/// The quantile `u` of the Gaussian about `tilt` on an interval that is [`FAR`] from it, and the log
/// of its weight. Both are found from the nearer end, so no square of the distance enters.
#[inline(always)]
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
#[inline(always)]
fn cut_narrow<S: Level>(low: Many<S>, width: Many<S>, u: Many<S>) -> (Many<S>, Many<S>) {
    let y = u.mul_add(width, low);
    let ln_weight = width.max(f64::MIN_POSITIVE).ln() - (y * y + LN_2PI) * 0.5;
    (y, (width - f64::MIN_POSITIVE).choose(LN_ZERO, ln_weight))
}
