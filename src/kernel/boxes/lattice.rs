//! The integrand of a box probability, summed over a shifted lattice.
//!
//! The axes are drawn in turn, each from its conditional Gaussian cut to the box, and a point's
//! weight is the product of the masses that the cuts keep (Genz 1992). The lanes run across points.

use bytemuck::cast_slice_mut;

use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_chunks, workers};
use crate::special::LN_2PI;

/// The lattice has at most 2²² points.
pub const FINEST_LEVEL: u32 = 22;

/// An interval narrower than this is drawn from uniformly, since a difference of tails would cancel.
pub const NARROW: f64 = 1e-3;

/// Each axis waits for the one before, so many points must be in flight to fill the pipeline.
type Many<S> = Lanes<S, 4>;

/// The most lanes of a [`Many`].
const MANY: usize = 2 * MAX_WIDTH;

/// The generator of a lattice that is good at each power of two, from `tests/cases/box_tables.py`.
const LATTICE: [u32; 100] = [
    1, 765333, 3197457, 2125661, 3895629, 1513937, 1651105, 3111797, 639161, 3246021, 2140549,
    1293913, 1317985, 3699537, 1776253, 3595381, 3097057, 1479305, 1809073, 2864513, 4133557,
    574521, 115477, 3351729, 1904209, 2791857, 2190841, 1495093, 1413481, 637653, 3750445, 1609041,
    778485, 3784093, 447385, 1860541, 3476085, 1316821, 3701989, 3916313, 879065, 934693, 2461769,
    828401, 1445917, 105901, 1751113, 4015125, 523561, 3139509, 4150401, 1392289, 1328497, 3545913,
    2269549, 1902977, 1972969, 3161701, 2491697, 110905, 955689, 3755289, 3530629, 335801, 2001345,
    4129237, 3935537, 1943801, 86565, 2267673, 1706005, 561637, 2335129, 3899897, 1884313, 3221641,
    4117241, 3355753, 787877, 59357, 3270957, 1314765, 84841, 1527537, 426529, 1089449, 513473,
    1328229, 122481, 586469, 3982717, 3857657, 2070045, 4186333, 3674793, 1431897, 366881, 1231169,
    1393845, 3297201,
];

/// The generator's entry for one coordinate. Past the table they are odd numbers with no pattern.
fn multiplier(coordinate: usize) -> u32 {
    let scrambled = || {
        (coordinate as u32)
            .wrapping_pow(3)
            .wrapping_mul(0x9E37_79B9)
            >> 10
            | 1
    };
    LATTICE.get(coordinate).copied().unwrap_or_else(scrambled)
}

/// An interval: its lower end, its upper end, and its width, which has digits that they lack.
pub type Interval = [f64; 3];

/// Turns a standard normal into a factor for the whole box, and the log of a weight.
pub type Stretch<'a> = &'a (dyn Fn(f64) -> (f64, f64) + Sync);

/// The event that yᵢ + Σ Aᵢⱼyⱼ, over j < i, lies in the i-th interval, for standard normal y.
#[derive(Clone, Copy)]
pub struct BoxIntegrand<'a> {
    /// Every upper end is finite.
    pub intervals: &'a [Interval],
    /// The rows of A, each as long as the intervals.
    pub rows: &'a [f64],
    /// The mean with which each yᵢ is proposed.
    pub tilts: &'a [f64],
    pub stretch: Option<Stretch<'a>>,
}

impl BoxIntegrand<'_> {
    /// Adds the weights of a lattice of 2^`level` points to each of `sums`, or if `refine` those of
    /// the points that the level before lacks. Each sum has D + 1 `shifts` of its own.
    pub fn add_level(self, level: u32, refine: bool, shifts: &[f64], sums: &mut [f64]) {
        let dim = self.intervals.len();
        let cost = (sums.len() << level).saturating_mul(dim * (dim + 160) / 16);
        let size = sums.len().div_ceil(workers(cost));
        share_chunks(sums, size, &|first, sums| {
            with_scratch(dim * MANY, |tile| {
                for (sum, shift) in sums.iter_mut().zip(shifts.chunks(dim + 1).skip(first)) {
                    *sum += dispatch!(simd => self.sum(simd, level, refine, shift, cast_slice_mut(tile)));
                }
            });
            true
        });
    }

    #[inline(always)]
    fn sum<S: Level>(
        self,
        simd: S,
        level: u32,
        refine: bool,
        shift: &[f64],
        tile: &mut [[S::f64s; 4]],
    ) -> f64 {
        let (stride, spacing) = (1 + usize::from(refine), 0.5f64.powi(level as i32));
        let mut offsets = [0.0; MANY];
        for lane in 0..MANY {
            offsets[lane] = (stride * lane + stride - 1) as f64 * spacing;
        }
        let (offsets, mut total) = (Many::load(simd, &offsets), 0.0);
        for first in (0..1usize << level).step_by(stride * Many::<S>::WIDTH) {
            let position = offsets + first as f64 * spacing;
            let weights = self.weigh(
                simd,
                tile,
                #[inline(always)]
                |coordinate| {
                    // The product is exact. The tent map makes the integrand periodic.
                    let turns = position * f64::from(multiplier(coordinate));
                    let shifted = turns - turns.round() + shift[coordinate];
                    (shifted - shifted.round()).abs() * 2.0
                },
            );
            total += weights.sum();
        }
        total
    }

    /// The weights of some points, whose coordinates in the unit cube `uniform` gives.
    #[inline(always)]
    fn weigh<S: Level>(
        self,
        simd: S,
        y: &mut [[S::f64s; 4]],
        uniform: impl Fn(usize) -> Many<S>,
    ) -> Many<S> {
        let (dim, one) = (self.intervals.len(), Many::splat(simd, 1.0));
        let (mut scale, mut ln_weight) = (one, Many::splat(simd, 0.0));
        if let Some(stretch) = self.stretch {
            let (u, mut values) = (uniform(0), [[0.0; MANY]; 2]);
            u.normal_score(u.complement()).store(&mut values[0]);
            for lane in 0..Many::<S>::WIDTH {
                (values[0][lane], values[1][lane]) = stretch(values[0][lane]);
            }
            (scale, ln_weight) = (Many::load(simd, &values[0]), Many::load(simd, &values[1]));
        }
        let mut weight = one;
        for i in 0..dim {
            let ([lower, upper, width], tilt) = (self.intervals[i], self.tilts[i]);
            let mut centre = Many::splat(simd, tilt);
            for (&entry, &y) in self.rows[i * dim..][..i].iter().zip(&*y) {
                centre = Many::new(simd, y).mul_add(entry, centre);
            }
            let u = uniform(i + usize::from(self.stretch.is_some()));
            let end = scale * upper - centre;
            let z = if width < NARROW {
                let z = (end - u * scale * width).max(-1e100).min(1e100);
                weight = weight * scale * width;
                ln_weight = ln_weight - (z * z + LN_2PI) * 0.5;
                z
            } else {
                let [mut mass, above] = tails(end);
                let mut below = Many::splat(simd, 0.0);
                if lower > f64::NEG_INFINITY {
                    let start = scale * lower - centre;
                    let [before, after] = tails(start);
                    (below, mass) = (before, start.choose(mass - before, after - above).max(0.0));
                }
                weight = weight * mass;
                if i + 1 == dim {
                    // The last axis has no tilt, and nothing depends on its value.
                    break;
                }
                u.mul_add(mass, below)
                    .normal_score(u.complement().mul_add(mass, above))
            };
            ln_weight = (z + 0.5 * tilt).mul_add(-tilt, ln_weight);
            y[i] = (z + tilt).raw;
        }
        weight * ln_weight.exp()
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
