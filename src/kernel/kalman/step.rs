//! Lays out the array of one step, and chooses its rotations.

use super::array::Array;
use super::givens::Tracked;
use super::pivot::{LEAST_WEIGHT, PRECISE, SUSPECT};
use super::product::Product;
use super::root::Root;
use super::root_free::{RootFree, room_for};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level, chosen_lanes, dispatch};
use crate::kernel::{FactorModel, Tall, with_scratch};

/// What is to be done about a pivot that may be only rounding.
#[derive(Clone, Copy, PartialEq)]
pub enum Rank {
    /// The noise is definite, so there is none.
    Full,
    /// It becomes exactly 0.
    Judged,
    /// It stays, since nothing will be divided by it.
    Ignored,
}

/// Some variables, as mean + Fz for the sources z of the state.
#[derive(Clone, Copy, Default)]
pub struct Rows<'a> {
    pub mean: &'a [f64],
    pub factor: &'a [f64],
}

/// The joint law of Mx + ε and of some other variables.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The state x, whose factor is square and lower triangular.
    pub state: Rows<'a>,
    /// The variances of its sources.
    pub weights: &'a [f64],
    /// M, whose rows are the pivot rows of the array.
    pub map: Tall<'a>,
    /// The mean and the factor of ε.
    pub offset: &'a [f64],
    pub noise: &'a Root<'a>,
    pub rank: Rank,
    /// The variables in the rows below.
    pub carried: [Rows<'a>; 2],
    /// Whether ε lies below those, to [refine](super::refine) the state.
    pub carries_noise: bool,
}

impl Step<'_> {
    /// Hands `read` the rotated array. Its spare columns are the state's, and then the noise's
    /// further ones.
    #[cfg_attr(optimised, inline(always))]
    pub fn run<T>(&self, read: impl FnOnce(&mut Array<'_>) -> T) -> T {
        let (lanes, reach) = (chosen_lanes(), self.reach());
        let (tops, spare) = (self.tops(lanes), reach + self.noise.further_columns());
        let (count, is_judged) = (self.map.rows + spare, self.rank == Rank::Judged);
        let room =
            room_for((self.map.rows, tops[2]), spare, lanes, is_judged).max(2 * lanes * reach);
        with_scratch((count + 2) * tops[2] + count + room, |zeros| {
            let (zeros, room) = zeros.split_at_mut(zeros.len() - room - count);
            let (room, weights) = room.split_at_mut(room.len() - count);
            let mut array = Array::new(zeros, weights, self.map.rows, tops, reach);
            self.rotate(&mut array, room);
            read(&mut array)
        })
    }

    /// How many of the state's columns take part. A reading of the first axes leaves the others alone.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn reach(&self) -> usize {
        if !self.conditions() {
            return self.map.columns;
        }
        let last = self.map.entries.iter().rposition(|&x| x != 0.0);
        last.map_or(0, |last| last / self.map.rows + 1)
    }

    /// The first row of each carried block, and the end of the last, in registers of so many `lanes`.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn tops(&self, lanes: usize) -> [usize; 3] {
        // The lanes are a power of two.
        let padded = |rows: usize| (rows + lanes - 1) & !(lanes - 1);
        let first = padded(self.map.rows);
        let second = first + padded(self.carried[0].mean.len());
        let noise = second + padded(self.carried[1].mean.len());
        [
            first,
            second,
            noise + if self.carries_noise { first } else { 0 },
        ]
    }

    /// Whether the state is carried, to be conditioned on the pivot rows.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn conditions(&self) -> bool {
        !self.carried[0].mean.is_empty()
    }

    /// Tries the rotations from the quickest to the surest.
    #[inline(never)]
    fn rotate(&self, array: &mut Array<'_>, room: &mut [f64]) {
        let is_judged = self.rank == Rank::Judged;
        if !is_judged || !self.conditions() && self.has_spare_source() {
            if dispatch!(simd => self.try_plainly(simd, array, room)) {
                return;
            }
            array.entries.fill(0.0);
        }
        if is_judged && self.is_in_range() {
            // Without conditioning, no carried variance has to become 0.
            let judged = if self.conditions() {
                array.stride
            } else {
                array.tops[0]
            };
            let is_sound = with_scratch(
                judged * array.weights.len(),
                |zeros| dispatch!(simd => self.try_judging(simd, array, room, (zeros, judged))),
            );
            if is_sound {
                return;
            }
            array.entries.fill(0.0);
        }
        self.rotate_by_givens(array, room);
    }

    /// A singular state with no source to spare is all but sure to need judging.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn has_spare_source(&self) -> bool {
        let unused = self.weights.iter().filter(|&&weight| weight == 0.0).count();
        let sources = self.weights.len() - unused + self.noise.further_columns();
        sources >= self.map.rows + unused.min(1)
    }

    /// Whether no pivot of the state has decayed so far that the root-free rotations would give up.
    fn is_in_range(&self) -> bool {
        let dim = self.weights.len();
        self.weights.iter().enumerate().all(|(j, weight)| {
            let entry = self.state.factor[j * (dim + 1)];
            weight * entry * entry >= LEAST_WEIGHT || weight * entry == 0.0
        })
    }

    #[cfg_attr(optimised, inline(always))]
    fn try_plainly<S: Level>(&self, simd: S, array: &mut Array<'_>, room: &mut [f64]) -> bool {
        self.load(simd, array, room, (&mut [], 0));
        if self.conditions() && !array.is_noisy(PRECISE) {
            array.is_precise = true;
            if !self.carries_noise || !array.is_noisy(SUSPECT) {
                return !self.carries_noise;
            }
        }
        let (is_lower, squares) = (self.is_lower(), &mut []);
        RootFree::<S, false> {
            simd,
            array,
            is_lower,
            squares,
            judged: 0,
        }
        .rotate(room, true)
            && array.has_plain_pivots(self.rank)
    }

    #[cfg_attr(optimised, inline(always))]
    fn try_judging<S: Level>(
        &self,
        simd: S,
        array: &mut Array<'_>,
        room: &mut [f64],
        (squares, judged): (&mut [f64], usize),
    ) -> bool {
        self.load(simd, array, room, (squares, judged));
        let is_lower = self.is_lower();
        let first = if let Root::Subspace(..) = self.noise {
            array.pivots
        } else {
            0
        };
        let mut rotations = RootFree::<S, true> {
            simd,
            array,
            is_lower,
            squares,
            judged,
        };
        rotations.square_magnitudes(first);
        // A reading that is certain needs the scale that Givens rotations give it.
        rotations.rotate(room, true)
            && (!self.conditions() || (0..array.pivots).all(|i| array.has_pivot(i)))
    }

    /// Whether the spare columns are a lower triangle in the first carried block.
    #[cfg_attr(optimised, inline(always))]
    fn is_lower(&self) -> bool {
        self.conditions() && self.noise.further_columns() == 0
    }

    #[inline(never)]
    fn rotate_by_givens(&self, array: &mut Array<'_>, room: &mut [f64]) {
        let stride = array.stride;
        array.is_tracked = true;
        with_scratch(array.entries.len() + 2 * stride, |zeros| {
            let (zeros, magnitudes) = zeros.split_at_mut(2 * stride);
            dispatch!(simd => {
                self.load(simd, array, room, (magnitudes, stride));
                Tracked::new(simd, array, &mut [], magnitudes, zeros, self.rank).rotate();
            });
        });
    }

    /// Fills an array whose entries are zeros. If there are zeros for the `magnitudes`, with the distance
    /// between their columns, it writes those that exceed their entries. If not, it writes the scales.
    #[inline(never)]
    pub(super) fn load<S: Level>(
        &self,
        simd: S,
        array: &mut Array<'_>,
        room: &mut [f64],
        (magnitudes, apart): (&mut [f64], usize),
    ) {
        at_level!(simd => {
            let (pivots, dim, reach) = (self.map.rows, self.map.columns, array.reach);
            let is_scaled = magnitudes.is_empty() && self.rank != Rank::Ignored;
            let factor = Tall::new(self.state.factor, dim, dim);
            copy(simd, self.offset, array.mean);
            if is_scaled {
                // The weights are yet to be loaded, so their room holds the state's variances.
                write_variances(simd, factor, &self.weights[..reach], array.weights);
            }
            if reach > 0 {
                let unused = self.weights[..reach].iter().take_while(|&&weight| weight == 0.0).count();
                let product = Product {
                    map: self.map,
                    factor,
                    columns: unused..reach,
                    mean: (self.state.mean, array.mean),
                    variances: (if is_scaled { array.weights } else { &[] }, array.scales),
                };
                let spare = (&mut array.entries[pivots * array.stride..], array.stride);
                product.write(simd, room, [spare, (&mut magnitudes[pivots * apart..], apart)]);
            }
            for block in 0..2 {
                let (rows, top) = (self.carried[block], array.tops[block]);
                if !rows.mean.is_empty() {
                    copy(simd, rows.mean, &mut array.mean[top..]);
                    let columns = Tall { entries: rows.factor, rows: rows.mean.len(), columns: reach };
                    array.copy_in(simd, (top, pivots), columns, block == 0);
                }
            }
            array.weights.fill(1.0);
            array.weights[pivots..][..reach].copy_from_slice(&self.weights[..reach]);
            self.load_noise(simd, array);
            if self.carries_noise {
                let top = array.stride - array.tops[0];
                array.mean[top..][..pivots].copy_from_slice(self.offset);
                (0..pivots).for_each(|j| array.column_mut(j).copy_within(..pivots, top));
            }
            if is_scaled || apart > 0 {
                self.measure_noise(simd, array, (magnitudes, apart));
            }
        })
    }

    /// Adds the noise's further columns to the scales, and writes their `magnitudes` if there is room.
    #[cfg_attr(optimised, inline(always))]
    fn measure_noise<S: Level>(
        &self,
        simd: S,
        array: &mut Array<'_>,
        (magnitudes, apart): (&mut [f64], usize),
    ) {
        let further = array.pivots + array.reach..array.weights.len();
        if further.is_empty() {
            return;
        }
        for register in 0..array.pivots.div_ceil(S::F64_LANES) {
            let (first, mut size) = (register * S::F64_LANES, Lanes::<S>::splat(simd, 0.0));
            let mut variance = Lanes::<S>::load(simd, &array.scales[first..]);
            for j in further.clone() {
                let x = Lanes::<S>::load(simd, &array.entries[j * array.stride + first..]);
                (variance, size) = (x.mul_add(x, variance), size.max(x.abs()));
            }
            variance.store(&mut array.scales[first..]);
            // The rounding in a factor of a singular matrix is a share of the whole row.
            if apart > 0
                && let Root::Subspace(..) = self.noise
            {
                for j in further.clone() {
                    size.store(&mut magnitudes[j * apart + first..][..S::F64_LANES]);
                }
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_noise<S: Level>(&self, simd: S, array: &mut Array<'_>) {
        let (pivots, further) = (array.pivots, array.pivots + array.reach);
        match *self.noise {
            Root::Triangular(map) if map.solve => {
                for j in 0..pivots {
                    self.noise
                        .write_further(j, &mut array.column_mut(further + j)[..pivots]);
                }
            }
            Root::Triangular(map) => {
                array.copy_in(simd, (0, 0), Tall::new(map.lower, pivots, pivots), true)
            }
            Root::Subspace(columns, _)
            | Root::Factor(FactorModel {
                factor: columns, ..
            }) if columns.columns > 0 => {
                array.copy_in(simd, (0, further), columns, false);
            }
            _ => {}
        }
        if let Root::Diagonal(_)
        | Root::Factor(FactorModel {
            weights: Some(_), ..
        }) = self.noise
        {
            for j in 0..pivots {
                self.noise.write_triangle(j, array.column_mut(j));
            }
        }
    }
}

/// Writes the variances of the first axes of a lower `factor`, as many as there are `weights`.
#[cfg_attr(optimised, inline(always))]
fn write_variances<S: Level>(simd: S, factor: Tall<'_>, weights: &[f64], out: &mut [f64]) {
    for register in 0..weights.len().div_ceil(S::F64_LANES) {
        let (first, mut sum) = (register * S::F64_LANES, Lanes::<S>::splat(simd, 0.0));
        // The lanes that run on into the next column are not used.
        for (j, &weight) in weights.iter().enumerate().take(first + S::F64_LANES) {
            let x = Lanes::<S>::load_padded(simd, &factor.entries[j * factor.rows + first..]);
            sum = (x * weight).mul_add(x, sum);
        }
        sum.store(&mut out[first..]);
    }
}

/// Copies to the start of a column. Zeros fill the rest of the last register.
#[cfg_attr(optimised, inline(always))]
fn copy<S: Level>(simd: S, from: &[f64], to: &mut [f64]) {
    for register in 0..from.len().div_ceil(S::F64_LANES) {
        let first = register * S::F64_LANES;
        Lanes::<S>::load_padded(simd, &from[first..]).store(&mut to[first..][..S::F64_LANES]);
    }
}
