//! The rotations of a top strip, repeated in the strips below it.

use std::ops::Range;

use super::by_registers;
use super::root_free::{GROUP, RootFree};
use super::strips::{Rotation, index_of, rotated, split, start_of, strip};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level};

impl<S: Level, const JUDGED: bool> RootFree<'_, '_, S, JUDGED> {
    /// Repeats the `record` of the register `top`, in the registers from the `first` on.
    #[inline(never)]
    pub(super) fn replay_below(
        &mut self,
        top: usize,
        first: usize,
        start: usize,
        record: &[Rotation],
    ) {
        let (simd, lanes, array) = (self.simd, S::F64_LANES, &mut *self.array);
        let mut replay = Replay {
            rows: top * lanes..array.pivots.min((top + 1) * lanes),
            start,
            record,
            reach: usize::MAX,
        };
        let entries = (&mut *array.entries, array.stride / lanes);
        let lower = if self.is_lower {
            array.tops[0]..array.tops[1]
        } else {
            0..0
        };
        for first in (first..entries.1).step_by(Self::STRIP) {
            let size = Self::STRIP.min(entries.1 - first);
            // Neither a column of a lower triangle, nor the sum of the later ones, reaches above its diagonal.
            let is_within = lower.start <= first * lanes && (first + size) * lanes <= lower.end;
            replay.reach = if is_within {
                (array.pivots + (first + size) * lanes - lower.start).saturating_sub(start)
            } else {
                usize::MAX
            };
            by_registers!(size, [1 2 3 4], N => replay.run::<S, N, false>(simd, entries.0, entries.1, first));
        }
        replay.reach = usize::MAX;
        let judged = self.judged / lanes;
        for first in (first..judged).step_by(Self::STRIP) {
            by_registers!(Self::STRIP.min(judged - first), [1 2 3 4], N => replay.run::<S, N, true>(simd, self.squares, judged, first));
        }
    }
}

/// The recorded rotations of some `rows`, with the columns of the group at `start`.
struct Replay<'a> {
    rows: Range<usize>,
    start: usize,
    record: &'a [Rotation],
    /// The group's columns from this one on are left alone.
    reach: usize,
}

impl Replay<'_> {
    /// Rotates `N` registers from the `first` on, in columns that have a `height` of registers. They
    /// hold entries, or the `SQUARES` of magnitudes.
    #[inline(never)]
    fn run<S: Level, const N: usize, const SQUARES: bool>(
        &self,
        simd: S,
        values: &mut [f64],
        height: usize,
        first: usize,
    ) {
        at_level!(simd => self.run_inline::<S, N, SQUARES>(simd, values, height, first))
    }

    /// Two rows share each pass over the columns that both have, which halves the stores.
    #[cfg_attr(optimised, inline(always))]
    fn run_inline<S: Level, const N: usize, const SQUARES: bool>(
        &self,
        simd: S,
        values: &mut [f64],
        height: usize,
        first: usize,
    ) {
        let squared = |x: f64| if SQUARES { x * x } else { x };
        let start = |bits: f64| {
            if SQUARES {
                index_of(bits) * height
            } else {
                start_of(bits)
            }
        };
        let ((triangle, spare), mut record) =
            (split::<S>(values, height, self.start, first), self.record);
        for pair in 0..self.rows.len().div_ceil(2) {
            let (i, mut sums) = (
                self.rows.start + 2 * pair,
                [Lanes::<S, N>::splat(simd, 0.0); 2],
            );
            let (mut rotations, mut precisions) = ([&[][..]; 2], [0.0; 2]);
            for k in 0..2 {
                if i + k < self.rows.end {
                    let [share, count, precision] = record[0];
                    (rotations[k], record) = record[1..].split_at(count.to_bits() as usize);
                    if self.reach < GROUP {
                        rotations[k] = &rotations[k]
                            [rotations[k].partition_point(|r| index_of(r[1]) >= self.reach)..];
                    }
                    sums[k] = Lanes::new(simd, *strip::<S, N>(triangle, (i + k) * height))
                        * squared(share);
                    precisions[k] = precision;
                }
            }
            // Both end with the same list, which lacks a column that the first row has used up.
            let mut shared = rotations[0].len().min(rotations[1].len());
            let from_end =
                |k: usize, count: usize| rotations[k].split_at(rotations[k].len() - count);
            if shared > 0
                && from_end(0, shared).1[0][1].to_bits() != from_end(1, shared).1[0][1].to_bits()
            {
                shared -= 1;
            }
            for k in 0..2 {
                for &[share, bits, regression] in from_end(k, shared).0 {
                    sums[k] = rotated(
                        sums[k],
                        strip::<S, N>(spare, start(bits)),
                        squared(share),
                        squared(-regression),
                    );
                }
            }
            for (upper, lower) in from_end(0, shared).1.iter().zip(from_end(1, shared).1) {
                let (x, pair) = (strip::<S, N>(spare, start(upper[1])), [*upper, *lower]);
                for n in 0..N {
                    let mut register = [x[n]];
                    for k in 0..2 {
                        let [share, _, regression] = pair[k];
                        let sum = Lanes::new(simd, [sums[k].raw[n]]);
                        [sums[k].raw[n]] =
                            rotated(sum, &mut register, squared(share), squared(-regression)).raw;
                    }
                    [x[n]] = register;
                }
            }
            for k in 0..2 {
                if i + k < self.rows.end {
                    *strip::<S, N>(triangle, (i + k) * height) =
                        (sums[k] * squared(precisions[k])).raw;
                }
            }
        }
    }
}
