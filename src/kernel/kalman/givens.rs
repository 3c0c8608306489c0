//! Givens rotations over the whole range of floats, which tell a variance of 0 from a small one.
//!
//! Beside each entry they carry its *magnitude*: the size that it would have if nothing had
//! cancelled, which sets its rounding. A comparison with the whole row would not do, because after a
//! vague start a true variance is 1e-20 of its row's.

use std::ops::Range;

use super::array::Array;
use super::step::Rank;
use crate::kernel::rotate_pair;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;
use crate::special::Double;

/// A row is 0 if it is within this share of its greatest magnitude…
const NEGLIGIBLE_ROW: f64 = 1e-12;

/// …and each entry is within this share of its own. Errors of earlier steps are not in the
/// magnitudes, so this is lax.
pub(super) const CANCELLED: f64 = 1e-8;

/// An entry alone is 0 within this share of its magnitude, where the result may be singular.
pub(super) const NEGLIGIBLE_ENTRY: f64 = 1e-13;

/// And within this share elsewhere. It allows for the errors of a few earlier steps, which after a vague
/// start would pass for a variance.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// A standard deviation above this is taken for that of a vague start.
pub const VAGUE: f64 = 1e8;

/// An array whose weights are 1 or 0, and the magnitudes of its entries.
pub(super) struct Tracked<'a, 'b, S: Level> {
    simd: S,
    array: &'a mut Array<'b>,
    /// The low parts of the entries, or nothing. Where an entry is cleared, its low part is left behind.
    low: &'a mut [f64],
    /// The squares of the magnitudes, each row in its own unit. They lie as the entries do.
    squares: &'a mut [f64],
    /// The reciprocal of each row's unit.
    inverse_units: &'a mut [f64],
    /// For each row, the sum of squares up to which it is 0. Thin pivots magnify its rounding.
    limits: &'a mut [f64],
    /// For each of the first rows, a standard deviation below which it is 0 even if nothing has cancelled.
    pub floors: &'a [f64],
    /// The share of its squared magnitude below which the square of an entry is rounding.
    pub negligible: f64,
    /// The size below which an entry is 0. A decay would otherwise stall among the subnormal numbers.
    least: f64,
}

impl<'a, 'b, S: Level> Tracked<'a, 'b, S> {
    /// Moves the weights into the columns. `rows` has room for two numbers for each row.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(
        simd: S,
        array: &'a mut Array<'b>,
        low: &'a mut [f64],
        magnitudes: &'a mut [f64],
        rows: &'a mut [f64],
        rank: Rank,
    ) -> Self {
        let (stride, (inverse_units, limits)) = (array.stride, rows.split_at_mut(array.stride));
        array
            .weights
            .iter_mut()
            .for_each(|weight| *weight = weight.sqrt());
        for first in (0..stride).step_by(S::F64_LANES) {
            let mut unit = Lanes::<S>::splat(simd, 0.0);
            for (j, &root) in array.weights.iter().enumerate() {
                let at = j * stride + first..j * stride + first + S::F64_LANES;
                let (entry, magnitude) = (&mut array.entries[at.clone()], &mut magnitudes[at]);
                let x = Lanes::<S>::load(simd, entry) * root;
                let size = (Lanes::<S>::load(simd, magnitude) * root).max(x.abs());
                x.store(entry);
                size.store(magnitude);
                unit = unit.max(size);
            }
            let inverse_unit = Lanes::<S>::splat(simd, 1.0) / unit.max(f64::MIN_POSITIVE);
            unit.store(&mut array.scales[first..]);
            inverse_unit.store(&mut inverse_units[first..]);
            for j in 0..array.weights.len() {
                let magnitude = &mut magnitudes[j * stride + first..][..S::F64_LANES];
                let size = Lanes::<S>::load(simd, magnitude) * inverse_unit;
                (size * size).store(magnitude);
            }
        }
        array
            .weights
            .iter_mut()
            .for_each(|weight| *weight = f64::from(*weight != 0.0));
        let (limit, negligible, least) = match rank {
            Rank::Judged => (
                NEGLIGIBLE_ROW.powi(2),
                NEGLIGIBLE_ENTRY.powi(2),
                f64::MIN_POSITIVE,
            ),
            _ => (f64::NEG_INFINITY, ROUNDING.powi(2), 0.0),
        };
        limits.fill(limit);
        if !low.is_empty() {
            // Rounded inputs still leave their trace where a variance should be 0, but not at a vague size. A
            // smoother's sources are never taken for certain.
            for (row, limit) in limits.iter_mut().enumerate() {
                let size = if row < array.tops[1] { VAGUE } else { 0.0 };
                *limit *= (size * inverse_units[row]).clamp(f64::EPSILON, 1.0).powi(2);
            }
        }
        Self {
            simd,
            array,
            low,
            squares: magnitudes,
            inverse_units,
            limits,
            floors: &[],
            negligible,
            least,
        }
    }

    /// Rotates the spare columns into the triangle. A column that is left empty gets the weight 0.
    #[cfg_attr(optimised, inline(always))]
    pub fn rotate(&mut self) {
        let (pivots, count, lanes) = (self.array.pivots, self.array.weights.len(), S::F64_LANES);
        if !self.low.is_empty() {
            // An entry alone may not be cleared at the size of the inputs' rounding, so whole rows are, before they mix.
            (0..pivots)
                .step_by(lanes)
                .for_each(|first| self.clear_rows(first));
        }
        for i in 0..pivots {
            self.clear_pivot_row(i);
            self.rotate_row(i);
        }
        for first in (0..self.array.stride).step_by(lanes) {
            self.clear_entries(first, 0..pivots.min(first + lanes));
            if first + lanes > pivots && self.array.carries() {
                self.clear_rows(first);
                self.clear_entries(first, pivots..count);
            }
        }
        for j in 0..count {
            let is_used = if j < pivots {
                self.array.column(j)[j] != 0.0
            } else {
                self.array.weights[j] != 0.0
                    && self.array.column(j)[pivots..].iter().any(|&x| x != 0.0)
            };
            self.array.weights[j] = f64::from(is_used);
        }
    }

    /// Clears the rounding in the spare columns of row i.
    #[cfg_attr(optimised, inline(always))]
    fn clear_pivot_row(&mut self, i: usize) {
        let (stride, inverse_unit) = (self.array.stride, self.inverse_units[i]);
        let places = (self.array.pivots * stride + i..self.squares.len()).step_by(stride);
        let (mut sum, mut has_cancelled) = (0.0, true);
        for at in places.clone() {
            let x = &mut self.array.entries[at];
            if *x != 0.0 {
                let (square, magnitude) = ((*x * inverse_unit).powi(2), self.squares[at]);
                if square < self.negligible * magnitude || x.abs() < self.least {
                    *x = 0.0;
                }
                sum += square;
                has_cancelled &= square <= CANCELLED.powi(2) * magnitude;
            }
        }
        let is_lost =
            |floor: &f64| sum < (floor * inverse_unit).powi(2) && self.array.column(i)[i] == 0.0;
        if has_cancelled && sum <= self.limits[i] || self.floors.get(i).is_some_and(is_lost) {
            places.for_each(|at| self.array.entries[at] = 0.0);
        }
    }

    /// An entry of each row in the register from the `first` on: itself, and in its row's unit its
    /// square and that of its magnitude.
    #[cfg_attr(optimised, inline(always))]
    fn entries(&self, first: usize, j: usize) -> [Lanes<S>; 3] {
        let at = j * self.array.stride + first;
        let x = Lanes::<S>::load(self.simd, &self.array.entries[at..]);
        let size = x * Lanes::<S>::load(self.simd, &self.inverse_units[first..]);
        [x, size * size, Lanes::load(self.simd, &self.squares[at..])]
    }

    /// Clears the spare columns of those rows of a register that are only rounding there.
    #[cfg_attr(optimised, inline(always))]
    fn clear_rows(&mut self, first: usize) {
        let (zero, spare) = (
            Lanes::<S>::splat(self.simd, 0.0),
            self.array.pivots..self.array.weights.len(),
        );
        let (mut sum, mut excess) = (zero, zero);
        for j in spare.clone() {
            let [_, square, magnitude] = self.entries(first, j);
            (sum, excess) = (
                sum + square,
                excess.max(magnitude.mul_add(-CANCELLED.powi(2), square)),
            );
        }
        let excess = excess.max(sum - Lanes::<S>::load(self.simd, &self.limits[first..]));
        let kept = (zero + 1.0).zero_if_below(excess, f64::from_bits(1));
        for j in spare {
            let entry = &mut self.array.entries[j * self.array.stride + first..][..S::F64_LANES];
            (Lanes::<S>::load(self.simd, entry) * kept).store(entry);
        }
    }

    /// Clears the entries of a register's rows, in these `columns`, that are only rounding.
    #[cfg_attr(optimised, inline(always))]
    fn clear_entries(&mut self, first: usize, columns: Range<usize>) {
        for j in columns {
            let [x, square, magnitude] = self.entries(first, j);
            let x = x.zero_if_below(square, magnitude * self.negligible);
            x.zero_if_below(x.abs(), self.least)
                .store(&mut self.array.entries[j * self.array.stride + first..][..S::F64_LANES]);
        }
    }

    /// Clears row i of the spare columns.
    #[cfg_attr(optimised, inline(always))]
    fn rotate_row(&mut self, i: usize) {
        let (simd, stride, lanes) = (self.simd, self.array.stride, S::F64_LANES);
        let mut length = self.array.column(i)[i];
        let mut square = length * length;
        for j in (self.array.pivots..self.array.weights.len()).rev() {
            let entry = self.array.entries[j * stride + i];
            if entry == 0.0 {
                continue;
            }
            let before = length;
            square += entry * entry;
            length = if (1e-290..1e290).contains(&square) {
                square.sqrt()
            } else {
                length.hypot(entry)
            };
            let (cos, sin) = (before / length, entry / length);
            if !self.low.is_empty() {
                self.rotate_in_two_floats(i, j);
            }
            for row in ((i + 1) / lanes * lanes..self.array.stride).step_by(lanes) {
                let places = [i * stride + row, j * stride + row];
                if self.low.is_empty() {
                    mix(simd, self.array.entries, places, [cos, sin, -sin]);
                }
                mix(
                    simd,
                    self.squares,
                    places,
                    [cos * cos, sin * sin, sin * sin],
                );
            }
        }
        if self.low.is_empty() {
            self.array.column_mut(i)[i] = length;
        }
        // The pivot has been judged, so nothing is to clear it.
        self.squares[i * stride + i] = 0.0;
        if length > 0.0 && self.low.is_empty() {
            let thinness = (length * self.inverse_units[i]).max(f64::EPSILON);
            let magnified = 16.0 * f64::EPSILON / thinness;
            for first in ((i + 1) / lanes * lanes..self.array.stride).step_by(lanes) {
                let ([_, square, _], limit) = (self.entries(first, i), &mut self.limits[first..]);
                square
                    .mul_add(magnified * magnified, Lanes::<S>::load(simd, limit))
                    .store(limit);
            }
        }
    }

    /// Rotates row i of column j into its pivot.
    fn rotate_in_two_floats(&mut self, i: usize, j: usize) {
        let (stride, top) = (self.array.stride, i / S::F64_LANES * S::F64_LANES);
        let (high, low) = (
            self.array.entries.split_at_mut(j * stride),
            self.low.split_at_mut(j * stride),
        );
        let (mut left, mut right) = (
            Double {
                high: high.0,
                low: low.0,
            },
            Double {
                high: high.1,
                low: low.1,
            },
        );
        rotate_pair(
            left.part(i * stride + top..(i + 1) * stride),
            right.part(top..stride),
            i - top,
        );
    }
}

/// Replaces the registers x and y at two `places` by ax + by and ay + cx.
#[cfg_attr(optimised, inline(always))]
fn mix<S: Level>(simd: S, values: &mut [f64], places: [usize; 2], [a, b, c]: [f64; 3]) {
    let x = Lanes::<S>::load(simd, &values[places[0]..]);
    let y = Lanes::<S>::load(simd, &values[places[1]..]);
    y.mul_add(b, x * a)
        .store(&mut values[places[0]..][..S::F64_LANES]);
    x.mul_add(c, y * a)
        .store(&mut values[places[1]..][..S::F64_LANES]);
}
