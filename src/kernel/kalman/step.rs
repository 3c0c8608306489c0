//! Lays out the array of one step, and chooses its rotations.

use super::array::{Array, product};
use super::givens::Tracked;
use super::root::Root;
use super::root_free::SUSPECT;
use super::{each, unrolled};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::{Tall, with_scratch};

/// The lanes of the widest register.
const LANES: usize = 8;

/// The most pivots and states of a step that is compiled for its size.
pub const TINY_STEP: usize = 6;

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
}

impl Step<'_> {
    /// Hands `read` the rotated array. Its spare columns are the state's, and then the noise's
    /// further ones.
    #[inline(always)]
    pub fn run<T>(&self, read: impl FnOnce(&mut Array<'_>) -> T) -> T {
        let stride = self.rows().next_multiple_of(LANES);
        let count = self.map.rows + self.map.columns + self.noise.further_columns();
        with_scratch((count + 2) * stride + count, |zeros| {
            let mut array = self.array(zeros, stride, count);
            self.rotate(&mut array);
            read(&mut array)
        })
    }

    /// [`run`](Self::run) in registers, for a caller that knows sizes of at most [`TINY_STEP`] and
    /// carries at most the state. It gives up on a step that needs care.
    #[inline(always)]
    pub fn run_tiny<T>(&self, read: impl FnOnce(&mut Array<'_>) -> T) -> Option<T> {
        // The rank is not known to the compiler, so there is room for any.
        let room = if let Root::Subspace(..) = self.noise {
            self.map.rows
        } else {
            0
        };
        let mut zeros = [0.0; TINY_STEP * (4 * TINY_STEP + 7)];
        let mut array = self.array(
            &mut zeros,
            self.rows(),
            self.map.rows + self.map.columns + room,
        );
        if self.noise.further_columns() <= room
            && self.try_root_free::<_, true>(pulp::Scalar, &mut array)
        {
            Some(read(&mut array))
        } else {
            None
        }
    }

    #[inline(always)]
    fn rows(&self) -> usize {
        self.map.rows + self.carried[0].mean.len() + self.carried[1].mean.len()
    }

    /// An empty array of `count` columns.
    #[inline(always)]
    fn array<'b>(&self, zeros: &'b mut [f64], stride: usize, count: usize) -> Array<'b> {
        let (entries, rest) = zeros.split_at_mut(count * stride);
        let (mean, rest) = rest.split_at_mut(stride);
        let (scales, rest) = rest.split_at_mut(stride);
        Array {
            pivots: self.map.rows,
            rows: self.rows(),
            stride,
            entries,
            weights: &mut rest[..count],
            mean,
            scales,
            is_tracked: false,
        }
    }

    #[inline(never)]
    fn rotate(&self, array: &mut Array<'_>) {
        // A singular state with no source to spare is all but sure to need care.
        let has_sources = || {
            let unused = self.weights.iter().filter(|&&weight| weight == 0.0).count();
            let sources = self.weights.len() - unused + self.noise.further_columns();
            sources >= self.map.rows + unused.min(1)
        };
        if self.rank != Rank::Judged || self.carried[0].mean.is_empty() && has_sources() {
            if dispatch!(simd => self.try_root_free::<_, false>(simd, array)) {
                return;
            }
            array.entries.fill(0.0);
        }
        self.rotate_with_care(array);
    }

    #[inline(always)]
    fn try_root_free<S: Level, const TINY: bool>(&self, simd: S, array: &mut Array<'_>) -> bool {
        self.load::<S, TINY>(simd, array);
        // Where the noise is that small, conditioning cancels the state's own entries.
        let mut is_noisy = true;
        for i in 0..array.pivots {
            is_noisy &= array.column(i)[i].powi(2) > SUSPECT * array.scales[i];
        }
        (is_noisy || self.carried[0].mean.is_empty())
            && if TINY {
                array.rotate_tiny()
            } else {
                array.rotate_root_free(simd)
            }
            && array.has_plain_pivots(self.rank)
    }

    #[inline(never)]
    fn rotate_with_care(&self, array: &mut Array<'_>) {
        let (pivots, stride) = (array.pivots, array.stride);
        array.is_tracked = true;
        let further = pivots + self.map.columns..array.weights.len();
        with_scratch(array.entries.len() + 2 * stride, |zeros| {
            let (zeros, magnitudes) = zeros.split_at_mut(2 * stride);
            dispatch!(simd => {
                self.load::<_, false>(simd, array);
                product::<_, true>(simd, self.map, (self.state.factor, true), &mut magnitudes[pivots * stride..], stride);
                // The rounding in a factor of a singular matrix is a share of the whole row.
                if let Root::Subspace(..) = self.noise {
                    for i in 0..pivots {
                        let size = further.clone().fold(0.0, |size, j| array.column(j)[i].abs().max(size));
                        further.clone().for_each(|j| magnitudes[j * stride + i] = size);
                    }
                }
                Tracked::new(simd, array, magnitudes, zeros, self.rank).rotate();
            });
        });
    }

    /// Fills an array whose entries are zeros.
    #[inline(always)]
    fn load<S: Level, const TINY: bool>(&self, simd: S, array: &mut Array<'_>) {
        let (pivots, dim, stride) = (self.map.rows, self.map.columns, array.stride);
        let spare = &mut array.entries[pivots * stride..];
        if TINY {
            unrolled!(j in 0..dim => unrolled!(k in j..dim => for i in 0..pivots {
                let term = self.map.column(k)[i] * self.state.factor[j * dim + k];
                spare[j * stride + i] = if k == j { term } else { spare[j * stride + i] + term };
            }));
        } else {
            product::<S, false>(simd, self.map, (self.state.factor, true), spare, stride);
        }
        self.load_moments::<S, TINY>(simd, array);
        self.load_rows::<S, TINY>(simd, array, self.carried[0], pivots);
        self.load_rows::<S, TINY>(
            simd,
            array,
            self.carried[1],
            pivots + self.carried[0].mean.len(),
        );
        array.weights.fill(1.0);
        array.weights[pivots..][..dim].copy_from_slice(self.weights);
        each!(TINY, j in 0..pivots => match self.noise {
            Root::Triangular(map) if !map.solve => copy(simd, map.sized(pivots).column(j), &mut array.entries[j * stride..][..stride]),
            _ => self.noise.write_triangle(j, &mut array.column_mut(j)[..pivots]),
        });
        each!(TINY, j in 0..array.weights.len() - pivots - dim => if j < self.noise.further_columns() {
            let column = &mut array.entries[(pivots + dim + j) * stride..][..stride];
            self.noise.write_further(j, &mut column[..pivots]);
            for first in (0..pivots).step_by(S::F64_LANES) {
                let (x, scales) = (Lanes::<S>::load(simd, &column[first..]), &mut array.scales[first..]);
                x.mul_add(x, Lanes::<S>::load(simd, scales)).store(scales);
            }
        });
    }

    /// Writes carried `rows` from the `top` one on.
    #[inline(always)]
    fn load_rows<S: Level, const TINY: bool>(
        &self,
        simd: S,
        array: &mut Array<'_>,
        rows: Rows<'_>,
        top: usize,
    ) {
        let (height, stride) = (rows.mean.len(), array.stride);
        if height > 0 {
            copy(simd, rows.mean, &mut array.mean[top..]);
            each!(TINY, j in 0..self.map.columns => {
                let column = &mut array.entries[(self.map.rows + j) * stride..][top..stride];
                copy(simd, &rows.factor[j * height..][..height], column);
            });
        }
    }

    /// Writes the mean of Mx + ε, and the variances that Mx would have if x were uncorrelated.
    #[inline(always)]
    fn load_moments<S: Level, const TINY: bool>(&self, simd: S, array: &mut Array<'_>) {
        let (pivots, dim, lanes) = (self.map.rows, self.map.columns, S::F64_LANES);
        // The weights are yet to be loaded, so their room holds the state's variances. A sum that
        // starts from −0 needs no first addition.
        let variances = &mut *array.weights;
        each!(TINY, register in 0..dim.div_ceil(lanes) => {
            let (first, mut sum) = (register * lanes, Lanes::<S>::splat(simd, -0.0));
            for j in 0..dim.min(first + lanes) {
                let x = Lanes::<S>::load_padded(simd, &self.state.factor[j * dim..][first..dim]);
                sum = (x * self.weights[j]).mul_add(x, sum);
            }
            sum.store(&mut variances[first..]);
        });
        each!(TINY, register in 0..pivots.div_ceil(lanes) => {
            let (first, [mut mean, mut scale]) = (register * lanes, [Lanes::<S>::splat(simd, -0.0); 2]);
            for k in 0..dim {
                let x = Lanes::<S>::load_padded(simd, &self.map.column(k)[first..]);
                mean = x.mul_add(self.state.mean[k], mean);
                scale = (x * variances[k]).mul_add(x, scale);
            }
            (mean + Lanes::<S>::load_padded(simd, &self.offset[first..pivots])).store(&mut array.mean[first..]);
            scale.store(&mut array.scales[first..]);
        });
    }
}

/// Copies to the start of a column. Zeros fill the rest of the last register.
#[inline(always)]
fn copy<S: Level>(simd: S, from: &[f64], to: &mut [f64]) {
    for first in (0..from.len()).step_by(S::F64_LANES) {
        Lanes::<S>::load_padded(simd, &from[first..]).store(&mut to[first..]);
    }
}
