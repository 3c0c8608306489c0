//! Genz's method on a randomly shifted lattice, and the judgement of its error.
//!
//! The spread of the shifts shows only what the points meet. A bound that hardly any point comes up
//! against may cut off more than they show, so each bound's exits are counted.

use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::accuracy::ROUNDING;
use super::estimate::Estimate;
use super::order::{Layout, Separated, separate};
use super::region::{Region, carve};
use super::stretch::ChiStretch;
use super::tilt::{Blur, Saddle, with_saddle};
use crate::kernel::{
    BoxIntegrand, FINEST_LEVEL, NO_WEIGHTS, Pass, TILT_NODES, norm, tilt_node, with_scratch,
};
use crate::special::ln_add_exp;

/// The independent shifts of the lattice, whose spread gives the error.
const SHIFTS: usize = 16;

/// The first lattice has 2⁸ points.
const FIRST_LEVEL: u32 = 8;

pub(super) const LEAST_POINTS: u64 = (SHIFTS as u64) << FIRST_LEVEL;

/// The error, in standard errors. For Gaussian estimates 2.95 would cover 99%; the rest allows for
/// their skew, and for stopping at the first level that looks good enough.
const STANDARD_ERRORS: f64 = 4.0;

/// The same where one tail carries the spread, and skews it more: a t's scale, or the exits of a box
/// that holds more than [`MOSTLY_INSIDE`].
const SKEWED_STANDARD_ERRORS: f64 = 6.0;
const MOSTLY_INSIDE: f64 = 0.99;

/// A sum is well sampled if its terms are as even as this many equal ones.
const LEAST_HITS: f64 = 40.0;

/// A region that holds this many points on average is met 99.3% of the time.
const UNSEEN_POINTS: f64 = 5.0;

/// The error is at least so many points' worth of the greatest of some skewed exits.
const SKEW_POINTS: f64 = 12.0;

/// How near its height the search for a saddle stops.
const SADDLE_TOLERANCE: f64 = 1e-4;

/// The sums over a lattice that doubles.
pub(super) struct Lattice<'a> {
    integrand: BoxIntegrand<'a>,
    axes: Separated<'a>,
    /// The log of the greatest weight.
    pub ln_ceiling: f64,
    /// The greatest ratio of a constraint's coupling to its own variable.
    pub steepness: f64,
    /// The greatest share that each end of each constraint can cut off.
    limits: &'a [[f64; 2]],
    shifts: &'a [f64],
    records: &'a mut [f64],
    pass: Option<Pass>,
    ln_spread: f64,
}

/// Runs `body` on a lattice of no points yet, for a t's `stretch` or else a Gaussian.
pub(super) fn with_lattice<T>(
    region: Region<'_>,
    layout: Layout,
    mut stretch: Option<ChiStretch<'_>>,
    seed: u64,
    body: impl FnOnce(&mut Lattice<'_>) -> T,
) -> T {
    let beyond = |far: f64, [start, end, _]: &[f64; 3]| start.max(-end).max(far);
    let distance = region.intervals.iter().fold(0.0, beyond);
    stretch
        .iter_mut()
        .for_each(|stretch| stretch.reach(distance));
    let typical = stretch.as_ref().map_or(1.0, ChiStretch::typical);
    let blur = Blur {
        least: 5e-6,
        dependent: 0.03 / (1.0 + typical * distance),
    };
    separate(region, layout, typical, |axes| {
        let (constraints, count) = (axes.constraints, axes.axes.len());
        let dim = constraints.variables();
        let rows = (0..dim).flat_map(|v| constraints.of(v).map(move |i| constraints.row(i, v)));
        let steepness = rows.map(norm).fold(0.0, f64::max);
        let length = TILT_NODES * dim + 2 * count + SHIFTS * (dim + 6 * count + 4);
        with_scratch(length, |mut scratch| {
            let (tilts, limits) = (
                carve(&mut scratch, TILT_NODES * dim),
                carve(&mut scratch, 2 * count),
            );
            limits.fill(1.0);
            let limits = limits.as_chunks_mut().0;
            let ln_ceiling = with_saddle(axes, blur, |saddle| {
                if let Some(stretch) = &mut stretch {
                    return tilt_nodes(saddle, stretch, tilts);
                }
                let ln_ceiling = tilt(saddle, 1.0, &mut tilts[..dim]);
                if count == dim && steepness * blur.least < 0.5 {
                    (0..dim).for_each(|v| limits[v] = saddle.greatest_exits(v));
                }
                ln_ceiling
            });
            let draw = stretch.as_ref().map(|stretch| |z| stretch.at(z));
            let integrand = BoxIntegrand {
                constraints,
                tilts,
                stretch: draw.as_ref().map(|draw| draw as _),
            };
            let shifts = carve(&mut scratch, SHIFTS * integrand.coordinates());
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            shifts.fill_with(|| rng.random());
            let records = carve(&mut scratch, SHIFTS * integrand.record_length());
            for record in records.chunks_mut(integrand.record_length()) {
                record[..3].copy_from_slice(&NO_WEIGHTS);
            }
            body(&mut Lattice {
                integrand,
                axes,
                ln_ceiling,
                steepness,
                limits,
                shifts,
                records,
                pass: None,
                ln_spread: f64::NEG_INFINITY,
            })
        })
    })
}

/// Writes the tilts for the box times `scale`, and returns the log of the greatest weight.
fn tilt(saddle: &mut Saddle<'_>, scale: f64, tilts: &mut [f64]) -> f64 {
    let height = saddle.solve(scale, SADDLE_TOLERANCE);
    height.inspect(|_| saddle.write_tilts(tilts)).unwrap_or(0.0)
}

/// The same for each node of a t's stretch, which it first aims at the box.
fn tilt_nodes(saddle: &mut Saddle<'_>, stretch: &mut ChiStretch<'_>, tilts: &mut [f64]) -> f64 {
    // A box may be much further off than any one of its bounds. Its mass falls as exp(−s²d²/2).
    for _ in 0..4 {
        let (scale, before) = (stretch.large(), stretch.typical());
        let heights = [scale, 2.0 * scale].map(|scale| saddle.solve(scale, SADDLE_TOLERANCE));
        if let [Some(near), Some(far)] = heights {
            stretch.reach(((near - far) / 1.5).max(0.0).sqrt() / scale);
        }
        if stretch.typical() > 0.8 * before {
            break;
        }
    }
    let nodes = tilts
        .chunks_exact_mut(tilts.len() / TILT_NODES)
        .enumerate()
        .rev();
    let ln_ceiling = |(node, tilts)| {
        let (scale, ln_weight) = stretch.at(tilt_node(node));
        ln_weight + tilt(saddle, scale.max(f64::MIN_POSITIVE), tilts)
    };
    nodes.map(ln_ceiling).fold(f64::NEG_INFINITY, f64::max)
}

impl Lattice<'_> {
    pub(super) fn points(&self) -> u64 {
        self.pass.map_or(0, |pass| (SHIFTS as u64) << pass.level)
    }

    pub(super) fn is_finest(&self) -> bool {
        self.pass.is_some_and(|pass| pass.level == FINEST_LEVEL)
    }

    fn records(&self) -> impl Iterator<Item = &[f64]> {
        self.records.chunks(self.integrand.record_length())
    }

    /// The sum of the shares that one side of some constraints cut off, the sum of their squares, and
    /// the greatest.
    fn exits(&self, constraints: Range<usize>, side: usize) -> [f64; 3] {
        let tallies = self
            .records()
            .flat_map(|record| constraints.clone().map(|i| &record[3 + 6 * i + 3 * side..]));
        tallies.fold([0.0; 3], |[sum, squares, greatest], tally| {
            [sum + tally[0], squares + tally[1], greatest.max(tally[2])]
        })
    }

    /// What the most extreme points leave in doubt, in points. Where a few points carry most of a
    /// bound's exits, and those still grow outwards, the shifts may all have missed the largest.
    fn skew(&self) -> f64 {
        let constraints = self.axes.constraints;
        let doubt = |(variable, side)| {
            let [sum, squares, greatest] = self.exits(constraints.of(variable), side);
            let unevenness =
                1.0 - sum * sum / (self.points() as f64 * squares.max(f64::MIN_POSITIVE));
            let limit = self.limits[constraints.of(variable).start][side];
            let growth = (1.0 - 2.0 * greatest / limit).max(0.0);
            (greatest * growth * unevenness * unevenness).powi(2)
        };
        let sides =
            (0..constraints.variables()).flat_map(|variable| [(variable, 0), (variable, 1)]);
        SKEW_POINTS * sides.map(doubt).sum::<f64>().sqrt()
    }

    /// The constraint and the side of each bound that too few points have come up against.
    fn rare_sides(&self) -> impl Iterator<Item = (usize, usize)> {
        let sides = (0..self.axes.axes.len()).flat_map(|i| [(i, 0), (i, 1)]);
        sides.filter(|&(i, side)| {
            let [sum, squares, _] = self.exits(i..i + 1, side);
            self.axes.constraints.intervals[i][side].is_finite()
                && sum * sum <= LEAST_HITS * squares.max(f64::MIN_POSITIVE)
        })
    }

    /// The axis and the side, 0 for lower, of each of those.
    pub(super) fn rarely_met(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rare_sides().map(|(i, side)| {
            (
                self.axes.axes[i] as usize,
                side ^ usize::from(self.axes.divisors[i] < 0.0),
            )
        })
    }

    /// Doubles the lattice, which keeps its earlier points. `ln_beyond(axis, side)` is the log of the
    /// mass beyond a bound.
    pub(super) fn double(&mut self, ln_beyond: impl Fn(usize, usize) -> f64) -> Estimate {
        let pass = Pass {
            level: self.pass.map_or(FIRST_LEVEL, |pass| pass.level + 1),
            refines: self.pass.is_some(),
        };
        self.integrand.add_level(pass, self.shifts, self.records);
        self.pass = Some(pass);

        let ln_unit = self
            .records()
            .map(|record| record[0])
            .fold(f64::MIN, f64::max);
        let (mut sums, mut squares) = ([0.0; SHIFTS], 0.0);
        for (sum, record) in sums.iter_mut().zip(self.records()) {
            let factor = (record[0] - ln_unit).exp();
            (*sum, squares) = (factor * record[1], squares + factor * factor * record[2]);
        }
        let (total, points, shifts) = (
            sums.iter().sum::<f64>(),
            self.points() as f64,
            SHIFTS as f64,
        );
        let ln_per_point = |x: f64| ln_unit + (x / points).ln();
        let ln_value = ln_per_point(total).min(0.0);
        let deviation =
            norm(&sums.map(|sum| sum - total / shifts)) * (shifts / (shifts - 1.0)).sqrt();
        let is_skewed = self.integrand.stretch.is_some() || ln_value > MOSTLY_INSIDE.ln();
        let ln_spread = ln_per_point(
            deviation
                * if is_skewed {
                    SKEWED_STANDARD_ERRORS
                } else {
                    STANDARD_ERRORS
                },
        );
        // A sudden fall in the spread is more likely luck than convergence.
        let ln_before = std::mem::replace(&mut self.ln_spread, ln_spread) + 0.25f64.ln();
        let ln_noise = ln_spread.max(ln_before).max(ln_rounding(ln_value));
        if total * total <= LEAST_HITS * squares {
            return Estimate {
                ln_value,
                ln_noise,
                ln_unseen: self.ln_ceiling + (UNSEEN_POINTS / points).ln(),
            };
        }
        let ln_points = |count: f64| ln_per_point(count * squares / total);
        // A step that falls between two points of a shift may do so in all of them.
        let is_step = 4.0 * self.steepness > points / shifts;
        let ln_noise = ln_noise.max(ln_points(if is_step { UNSEEN_POINTS } else { self.skew() }));
        let limit: f64 = self
            .rare_sides()
            .map(|(i, side)| self.limits[i][side])
            .sum();
        let rare = self.rarely_met().map(|(axis, side)| ln_beyond(axis, side));
        Estimate {
            ln_value,
            ln_noise,
            ln_unseen: rare
                .fold(f64::NEG_INFINITY, ln_add_exp)
                .min(ln_points(UNSEEN_POINTS * limit.min(1.0))),
        }
    }
}

/// The log of the error that rounding may leave in a lattice's value.
pub(super) fn ln_rounding(ln_value: f64) -> f64 {
    ln_value + (ROUNDING * (ln_value / -1000.0).clamp(1.0, f64::MAX)).ln()
}
