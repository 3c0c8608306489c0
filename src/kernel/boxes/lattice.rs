//! The sums of a box's integrand over a shifted lattice.

use bytemuck::cast_slice_mut;

use super::integrand::{BoxIntegrand, LN_ZERO, MANY, Many};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::MAX_WIDTH;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::{share_chunks, workers};

/// The lattice has at most 2²² points.
pub const FINEST_LEVEL: u32 = 22;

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

/// The sums of some weights and of their squares, in a unit that follows the greatest, as
/// `[ln_unit, sum, squares]`. These are the sums of none.
pub const NO_WEIGHTS: [f64; 3] = [0.1 * LN_ZERO, 0.0, 0.0];

/// Which points of a lattice to add.
#[derive(Clone, Copy)]
pub struct Pass {
    /// The lattice has 2^`level` points.
    pub level: u32,
    /// Whether to leave out the points of the level before.
    pub refines: bool,
}

impl BoxIntegrand<'_> {
    /// The numbers that one shift's record holds. It starts as [`NO_WEIGHTS`]. Then, for the lower
    /// and the upper end of each constraint, come the sum of the shares that it cuts off, the sum of
    /// their squares, and the greatest.
    pub fn record_length(&self) -> usize {
        3 + 6 * self.constraints.intervals.len()
    }

    /// The coordinates of a shift: one for each variable, and one for a stretch.
    pub fn coordinates(&self) -> usize {
        self.constraints.variables() + 1
    }

    /// Adds the points of `pass`, under each of `shifts`, to that shift's record.
    pub fn add_level(self, pass: Pass, shifts: &[f64], records: &mut [f64]) {
        let (dim, length) = (self.constraints.intervals.len(), self.record_length());
        let count = records.len() / length;
        let cost = (count << pass.level).saturating_mul(dim * (dim + 160) / 16);
        let size = count.div_ceil(workers(cost)) * length;
        share_chunks(records, size, &|offset, records| {
            with_scratch(self.coordinates() * MANY + 3 * dim * MAX_WIDTH, |scratch| {
                let shifts = shifts.chunks(self.coordinates()).skip(offset / length);
                for (record, shift) in records.chunks_mut(length).zip(shifts) {
                    dispatch!(simd => self.add_shifted(simd, pass, shift, scratch, record));
                }
            });
            true
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_shifted<S: Level>(
        self,
        simd: S,
        pass: Pass,
        shift: &[f64],
        scratch: &mut [f64],
        record: &mut [f64],
    ) {
        let (stride, spacing) = (
            1 + usize::from(pass.refines),
            0.5f64.powi(pass.level as i32),
        );
        let mut offsets = [0.0; MANY];
        for lane in 0..MANY {
            offsets[lane] = (stride * lane + stride - 1) as f64 * spacing;
        }
        let offsets = Many::load(simd, &offsets);
        let (sums, totals) = record.split_at_mut(3);
        let (tile, exits) = scratch.split_at_mut(self.coordinates() * MANY);
        exits.fill(0.0);
        let (tile, exits) = (cast_slice_mut(tile), cast_slice_mut(exits));
        for first in (0..1usize << pass.level).step_by(stride * Many::<S>::WIDTH) {
            let position = offsets + first as f64 * spacing;
            let ln_weights = self.ln_weights(
                simd,
                tile,
                exits,
                #[inline(always)]
                |coordinate| {
                    // The product is exact. The tent map makes the integrand periodic.
                    let turns = position * f64::from(multiplier(coordinate));
                    let shifted = turns - turns.round() + shift[coordinate];
                    (shifted - shifted.round()).abs() * 2.0
                },
            );
            let greatest = ln_weights.greatest();
            if greatest > sums[0] {
                let factor = (sums[0] - greatest).exp();
                (sums[0], sums[1], sums[2]) =
                    (greatest, sums[1] * factor, sums[2] * factor * factor);
            }
            let weights = (ln_weights - sums[0]).exp();
            sums[1] += weights.sum();
            sums[2] += (weights * weights).sum();
        }
        for (total, &[sum, squares, greatest]) in totals.chunks_exact_mut(3).zip(&*exits) {
            total[0] += simd.reduce_sum_f64s(sum);
            total[1] += simd.reduce_sum_f64s(squares);
            total[2] = total[2].max(simd.reduce_max_f64s(greatest));
        }
    }
}
