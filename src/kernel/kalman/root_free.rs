//! The root-free rotations of a whole array, across lanes.
//!
//! They are found for the rows of one register at a time, in the *top* strip of registers that starts
//! there. The strips below [`replay`](super::replay) them. If they are `JUDGED`, [`judging`](super::judging)
//! tells their rounding from their result.

use std::ops::Range;

use super::array::{Array, registers};
use super::by_registers;
use super::judging::judge_row;
use super::pivot::Pivot;
use super::strips::{Rotation, Spare, index_of, lane_of, rotated, split, start_of, strip};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level};

/// The spare columns that are rotated together, so that a strip of them stays in the first cache.
pub(super) const GROUP: usize = 64;

/// The most registers in a top strip that is the whole column, and in one that is all its judged rows.
const WHOLE: usize = 6;
const WHOLE_JUDGED: usize = 4;

/// The scratch memory that the rotations of an array need, given its `pivots` and its `stride`.
#[cfg_attr(optimised, inline(always))]
pub(super) fn room_for(
    (pivots, stride): (usize, usize),
    spare: usize,
    lanes: usize,
    is_judged: bool,
) -> usize {
    let top = lanes * if is_judged { WHOLE_JUDGED } else { WHOLE };
    let (group, is_replayed) = (
        spare.min(GROUP),
        stride > top || is_judged && stride >= pivots + lanes,
    );
    2 * group
        + if is_replayed {
            3 * lanes * (group + 1)
        } else {
            0
        }
}

/// The rotations of an array.
pub(super) struct RootFree<'a, 'b, S: Level, const JUDGED: bool> {
    pub simd: S,
    pub array: &'a mut Array<'b>,
    /// Whether the first carried block is lower triangular.
    pub is_lower: bool,
    /// The magnitudes at first, and then their squares, for the first `judged` rows of each column.
    pub squares: &'a mut [f64],
    pub judged: usize,
}

impl<S: Level, const JUDGED: bool> RootFree<'_, '_, S, JUDGED> {
    /// The most registers in any other strip. Two rows keep their sums for it in registers.
    pub(super) const STRIP: usize = if S::REGISTER_COUNT >= 32 { 4 } else { 3 };

    /// Rotates the spare columns into the triangle, whose diagonal becomes 1. It tells whether the
    /// result is sound. Unless it `is_last`, a column of the triangle that none joins may stay as it is.
    #[cfg_attr(optimised, inline(always))]
    pub fn rotate(&mut self, room: &mut [f64], is_last: bool) -> bool {
        let (pivots, mut end) = (self.array.pivots, self.array.weights.len());
        let (spares, record) = room.split_at_mut(2 * GROUP.min(end - pivots));
        let (spares, record) = (spares.as_chunks_mut().0, record.as_chunks_mut().0);
        let height = self.array.stride / S::F64_LANES;

        loop {
            // From the last column back, the work keeps the zeros of a lower triangle.
            let start = end.saturating_sub(GROUP).max(pivots);
            for top in 0..pivots.div_ceil(S::F64_LANES) {
                let spares = self.reaching(top, start..end, spares);
                if spares.is_empty() && (start > pivots || !is_last) {
                    continue;
                }
                // It leaves whole strips below.
                let size = match if JUDGED {
                    self.judged / S::F64_LANES
                } else {
                    height
                } - top
                {
                    size @ ..=WHOLE if !JUDGED && height <= WHOLE => size,
                    size @ ..=WHOLE_JUDGED if JUDGED => size,
                    size => (size - 1) % Self::STRIP + 1,
                };
                let log = if top + size < height {
                    &mut *record
                } else {
                    &mut []
                };
                let is_sound = if JUDGED {
                    by_registers!(size, [1 2 3 4], N => self.rotate_top::<N>(top, start, spares, log))
                } else {
                    by_registers!(size, [1 2 3 4 5 6], N => self.rotate_top::<N>(top, start, spares, log))
                };
                if !is_sound {
                    return false;
                }
                if top + size < height {
                    self.replay_below(top, top + size, start, record);
                }
            }
            if start == pivots {
                return !JUDGED || self.clear_rounding();
            }
            end = start;
        }
    }

    /// Lists those of some `columns` that have a weight, and an entry in the register `top`. The
    /// rotations of that register's rows leave the others alone.
    #[cfg_attr(optimised, inline(always))]
    fn reaching<'c>(
        &self,
        top: usize,
        columns: Range<usize>,
        list: &'c mut [Spare],
    ) -> &'c mut [Spare] {
        let (height, mut count) = (self.array.stride / S::F64_LANES, 0);
        let entries = registers::<S>(self.array.entries);
        let (step, mut at) = (1 << 32 | height as u64, columns.end * height + top);
        let mut bits = columns.len() as u64 * step;
        for &weight in self.array.weights[columns].iter().rev() {
            (bits, at) = (bits - step, at - height);
            if !Lanes::new(self.simd, [entries[at]]).is_zero() && weight > 0.0 {
                list[count] = [weight, f64::from_bits(bits)];
                count += 1;
            }
        }
        &mut list[..count]
    }

    /// Clears the rows of the register `top` in the `spares` of the group at `start`, and rotates `N`
    /// registers from there. It writes the `record` unless that is empty.
    #[inline(never)]
    fn rotate_top<const N: usize>(
        &mut self,
        top: usize,
        start: usize,
        spares: &mut [Spare],
        record: &mut [Rotation],
    ) -> bool {
        let simd = self.simd;
        at_level!(simd => self.rotate_top_inline::<N>(top, start, spares, record))
    }

    #[cfg_attr(optimised, inline(always))]
    fn rotate_top_inline<const N: usize>(
        &mut self,
        top: usize,
        start: usize,
        mut spares: &mut [Spare],
        mut record: &mut [Rotation],
    ) -> bool {
        let (simd, lanes, array) = (self.simd, S::F64_LANES, &mut *self.array);
        let (height, judged, is_recorded) = (
            array.stride / lanes,
            self.judged / lanes,
            !record.is_empty(),
        );
        let (variances, weights) = array.weights.split_at_mut(start);
        let (triangle, entries) = split::<S>(array.entries, height, start, top);
        let (own_squares, squares) = split::<S>(self.squares, judged, start, top);
        let (zero, mut is_sound) = (Lanes::<S, N>::splat(simd, 0.0), true);
        for i in top * lanes..array.pivots.min((top + 1) * lanes) {
            let (own, lane) = (strip::<S, N>(triangle, i * height), i % lanes);
            if JUDGED {
                is_sound &= judge_row::<S>(lane, spares, entries, (squares, judged));
            }
            // A shift brings the columns in one at a time, so those that are yet to come lead the list.
            let (mut skipped, mut count) = (0, 0);
            while skipped < spares.len()
                && *lane_of::<S>(entries, start_of(spares[skipped][1]), lane) == 0.0
            {
                skipped += 1;
            }
            let (mut pivot, mut own_share, mut sum, mut magnitude) =
                (Pivot::EMPTY, 0.0, zero, zero);
            if *lane_of::<S>(own, 0, lane) != 0.0 {
                (pivot, own_share) = Pivot::new(*lane_of::<S>(own, 0, lane), variances[i]);
                sum = Lanes::new(simd, *own) * own_share;
                if JUDGED {
                    magnitude = Lanes::new(simd, *strip::<S, N>(own_squares, i * judged))
                        * own_share.powi(2);
                }
            } else if let Some(&[weight, bits]) = spares.get(skipped) {
                let x = strip::<S, N>(entries, start_of(bits));
                let share;
                (pivot, share) = Pivot::new(*lane_of::<S>(x, 0, lane), weight);
                sum = Lanes::new(simd, *x) * share;
                if JUDGED {
                    magnitude = Lanes::new(simd, *strip::<S, N>(squares, index_of(bits) * judged))
                        * share.powi(2);
                }
                if is_recorded {
                    (count, record[1]) = (1, [share, bits, 0.0]);
                }
                // The column is used up, and leaves the list.
                weights[index_of(bits)] = 0.0;
                let mut moved = spares[0];
                for spare in &mut spares[1..skipped + 1] {
                    moved = std::mem::replace(spare, moved);
                }
                spares = &mut spares[1..];
            }
            for [weight, bits] in &mut spares[skipped..] {
                let (x, index) = (strip::<S, N>(entries, start_of(*bits)), index_of(*bits));
                let entry = *lane_of::<S>(x, 0, lane);
                // Dense columns, which are seldom judged, would lose a third of their speed to this test.
                if JUDGED && entry == 0.0 && !is_recorded {
                    continue;
                }
                let (share, regression) = pivot.join::<S>(entry, weight);
                if is_recorded {
                    count += 1;
                    record[count] = [share, *bits, regression];
                }
                sum = rotated(sum, x, share, -regression);
                if JUDGED {
                    let x = strip::<S, N>(squares, index * judged);
                    magnitude = rotated(magnitude, x, share.powi(2), regression.powi(2));
                }
            }
            *own = (sum * pivot.precision).raw;
            *lane_of::<S>(own, 0, lane) = f64::from(pivot.variance != 0.0);
            if JUDGED {
                *strip::<S, N>(own_squares, i * judged) = (magnitude * pivot.precision.powi(2)).raw;
            }
            if is_recorded {
                record[0] = [own_share, f64::from_bits(count as u64), pivot.precision];
                record = &mut record[1 + count..];
            }
            variances[i] = pivot.variance;
            is_sound &= pivot.is_in_range();
        }
        for &[weight, bits] in &*spares {
            weights[index_of(bits)] = weight;
        }
        is_sound
    }
}
