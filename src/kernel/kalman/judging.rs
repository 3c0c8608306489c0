//! The rounding of the root-free rotations.
//!
//! They carry the square of each entry's magnitude, as [`givens`](super::givens) does. They clear an
//! entry that is rounding, and give up on a row that may be.

use std::ops::Range;

use super::array::{registers, registers_mut};
use super::givens::{CANCELLED, NEGLIGIBLE_ENTRY};
use super::root_free::RootFree;
use super::strips::{Spare, index_of, lane_of, start_of};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;

/// The squared magnitudes that neither underflow nor overflow in a rotation.
const PLAIN_SQUARES: Range<f64> = 1e-200..1e200;

impl<S: Level, const JUDGED: bool> RootFree<'_, '_, S, JUDGED> {
    /// Squares the magnitudes, of which none is below its entry. The columns before the `first` are 0.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn square_magnitudes(&mut self, first: usize) {
        let (simd, judged) = (self.simd, self.judged / S::F64_LANES);
        let (squares, entries) = (
            registers_mut::<S>(self.squares),
            registers::<S>(self.array.entries),
        );
        let height = self.array.stride / S::F64_LANES;
        for register in 0..judged {
            for j in first..self.array.weights.len() {
                let square = &mut squares[j * judged + register];
                let (size, x) = (
                    Lanes::new(simd, [*square]),
                    Lanes::new(simd, [entries[j * height + register]]),
                );
                [*square] = (size * size).max(x * x).raw;
            }
        }
    }

    /// Clears the rounding in the triangle's columns, and in the carried rows of the spare ones. It tells
    /// whether each of those rows is 0 there, or has an entry that has not cancelled.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn clear_rounding(&mut self) -> bool {
        let (simd, lanes, array) = (self.simd, S::F64_LANES, &mut *self.array);
        let (squares, entries) = (
            registers::<S>(self.squares),
            registers_mut::<S>(array.entries),
        );
        let (zero, height, judged) = (
            Lanes::<S>::splat(simd, 0.0),
            array.stride / lanes,
            self.judged / lanes,
        );
        let mut doubts = zero;
        for register in 0..judged {
            for j in 0..array.pivots.min((register + 1) * lanes) {
                let square = Lanes::new(simd, [squares[j * judged + register]]);
                clear(&mut entries[j * height + register], square, &mut doubts);
            }
            let (mut size, mut excess) = (zero, zero);
            if register * lanes >= array.tops[0] {
                for j in array.pivots..array.weights.len() {
                    if array.weights[j] != 0.0 {
                        let square = Lanes::new(simd, [squares[j * judged + register]]);
                        let x = clear(&mut entries[j * height + register], square, &mut doubts);
                        size = size.max(x.abs());
                        excess = excess.max(square.mul_add(-CANCELLED.powi(2), x * x));
                    }
                }
            }
            doubts = doubts.or(size.zero_if_below(zero, excess));
        }
        doubts.is_zero()
    }
}

/// Clears the lanes of an `entry` that are rounding, given the `square` of its magnitude, and returns
/// it. Where that is not plain, it adds the entry's size to the `doubts`.
#[cfg_attr(optimised, inline(always))]
fn clear<S: Level>(entry: &mut S::f64s, square: Lanes<S>, doubts: &mut Lanes<S>) -> Lanes<S> {
    let (x, simd) = (Lanes::new(square.simd, [*entry]), square.simd);
    let plain = square.zero_if_below(Lanes::splat(simd, PLAIN_SQUARES.end), square);
    *doubts = doubts.or(x
        .abs()
        .zero_if_below(Lanes::splat(simd, PLAIN_SQUARES.start), plain));
    // A choice between x and 0 would be compiled to a masked store, which is slow.
    let x = x - x.zero_if_below(square * NEGLIGIBLE_ENTRY.powi(2), x * x);
    [*entry] = x.raw;
    x
}

/// Clears the rounding that some `spares` hold in one `lane` of their first register. It tells whether
/// the row is then 0, or has an entry that has not cancelled. The `squares` come with the height of
/// their columns.
#[cfg_attr(optimised, inline(always))]
pub(super) fn judge_row<S: Level>(
    lane: usize,
    spares: &[Spare],
    entries: &mut [S::f64s],
    (squares, height): (&mut [S::f64s], usize),
) -> bool {
    let (mut is_empty, mut has_remained) = (true, false);
    for &[_, bits] in spares {
        let entry = lane_of::<S>(entries, start_of(bits), lane);
        if *entry == 0.0 {
            continue;
        }
        let square = *lane_of::<S>(squares, index_of(bits) * height, lane);
        if square < PLAIN_SQUARES.start {
            return false;
        } else if *entry * *entry > CANCELLED.powi(2) * square {
            has_remained = true;
        } else if *entry * *entry < NEGLIGIBLE_ENTRY.powi(2) * square && square < PLAIN_SQUARES.end
        {
            *entry = 0.0;
        } else {
            is_empty = false;
        }
    }
    has_remained | is_empty
}
