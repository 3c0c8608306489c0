//! A step that is compiled for its size. The smallest are written out, and stay in registers.

use super::array::{Array, registers, registers_mut};
use super::pivot::{PRECISE, Pivot, mul_add};
use super::root::Root;
use super::step::{Rank, Step};
use super::strips::rotated;
use super::{UNROLLED, each, unrolled};
use crate::kernel::scratch::Aligned;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;

/// The most pivots and states of a step that is compiled for its size.
pub const TINY_STEP: usize = 16;

/// Compiles an expression that calls [`Step::run_tiny`] for each level, so that it has fused
/// multiply-adds.
macro_rules! tiny_step {
    ($simd:ident => $body:expr) => {
        $crate::kernel::simd::level::dispatch!($simd => $body)
    };
}
pub(crate) use tiny_step;

impl Step<'_> {
    /// [`run`](Self::run), for a caller that knows sizes of at most [`TINY_STEP`] and carries at most
    /// the state. It gives up on a step that needs care.
    #[cfg_attr(optimised, inline(always))]
    pub fn run_tiny<S: Level, T>(
        &self,
        simd: S,
        read: impl FnOnce(&mut Array<'_>) -> T,
    ) -> Option<T> {
        let (pivots, dim) = (self.map.rows, self.map.columns);
        // The rank is not known to the compiler, so there is room for any.
        let room = if let Root::Subspace(..) = self.noise {
            pivots
        } else {
            0
        };
        if self.noise.further_columns() > room {
            return None;
        }
        let (count, is_unrolled) = (pivots + dim + room, pivots.max(dim) <= UNROLLED);
        if !is_unrolled && self.rank == Rank::Judged && !self.has_spare_source() {
            return None;
        }
        let tops = self.tops(if is_unrolled { 1 } else { S::F64_LANES });
        let (mut short, mut medium, mut long);
        let zeros: &mut [f64] = match (count + 2) * tops[2] {
            ..=208 => {
                short = Aligned([0.0; 208]);
                &mut short.0
            }
            209..=456 => {
                medium = Aligned([0.0; 456]);
                &mut medium.0
            }
            _ => {
                long = Aligned([0.0; 2 * TINY_STEP * (2 * TINY_STEP + 2)]);
                &mut long.0
            }
        };
        let weights = &mut [1.0; 3 * TINY_STEP][..count];
        let mut array = Array::new(zeros, weights, pivots, tops, dim);
        self.load_tiny::<S>(&mut array, is_unrolled);
        if self.conditions() && !array.is_noisy(PRECISE) {
            return None;
        }
        let mut is_sound = true;
        if is_unrolled {
            unrolled!(i in 0..pivots => is_sound &= array.rotate_unrolled::<S>(i, room));
        } else {
            let used = pivots + dim + self.noise.further_columns().min(room);
            unrolled!(four in 0..pivots.div_ceil(4) => for i in 4 * four..pivots.min(4 * four + 4) {
                is_sound &= array.rotate_across_lanes(simd, i, 4 * four / S::F64_LANES, used);
            });
        }
        if is_sound && array.has_plain_pivots(self.rank) {
            Some(read(&mut array))
        } else {
            None
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_tiny<S: Level>(&self, array: &mut Array<'_>, is_unrolled: bool) {
        let (pivots, dim, stride, top) =
            (self.map.rows, self.map.columns, array.stride, array.tops[0]);
        // A sum that starts from −0 needs no first addition.
        let [mut variances, mut mean, mut scales] = [[-0.0; TINY_STEP]; 3];
        each!(is_unrolled, j in 0..dim => {
            let (own, weight) = (&self.state.factor[j * dim..][..dim], self.weights[j]);
            let (column, mut image) = (&mut array.entries[(pivots + j) * stride..][..stride], [-0.0; TINY_STEP]);
            each!(is_unrolled, k in j..dim => for i in 0..pivots {
                image[i] = mul_add::<S>(self.map.column(k)[i], own[k], image[i]);
            });
            column[..top].copy_from_slice(&image[..top]);
            for k in if is_unrolled { j } else { 0 }..dim {
                variances[k] = mul_add::<S>(own[k] * own[k], weight, variances[k]);
                if self.conditions() {
                    column[top + k] = own[k];
                }
            }
            array.weights[pivots + j] = weight;
        });
        each!(is_unrolled, k in 0..dim => for i in 0..pivots {
            let m = self.map.column(k)[i];
            mean[i] = mul_add::<S>(m, self.state.mean[k], mean[i]);
            scales[i] = mul_add::<S>(m * m, variances[k], scales[i]);
        });
        each!(is_unrolled, j in 0..pivots => {
            array.mean[j] = mean[j] + self.offset[j];
            self.noise.write_triangle(j, &mut array.column_mut(j)[..pivots]);
            if pivots + dim + j < array.weights.len() && j < self.noise.further_columns() {
                let column = &mut array.entries[(pivots + dim + j) * stride..][..pivots];
                self.noise.write_further(j, column);
                for i in 0..pivots {
                    scales[i] = mul_add::<S>(column[i], column[i], scales[i]);
                }
            }
        });
        array.scales[..pivots].copy_from_slice(&scales[..pivots]);
        if self.conditions() {
            array.mean[top..][..dim].copy_from_slice(self.state.mean);
        }
    }
}

impl Array<'_> {
    /// The pivot of row i before the spare columns join, and the share of its own column.
    #[cfg_attr(optimised, inline(always))]
    fn own_pivot(&self, i: usize) -> (Pivot, f64) {
        match self.column(i)[i] {
            0.0 => (Pivot::EMPTY, 0.0),
            entry => Pivot::new(entry, 1.0),
        }
    }

    /// The share and the regression with which column j joins the `pivot` of row i, if it does. The first to
    /// join an empty pivot is used up, and has no regression.
    #[cfg_attr(optimised, inline(always))]
    fn join<S: Level>(
        &mut self,
        pivot: &mut Pivot,
        i: usize,
        j: usize,
    ) -> Option<(f64, Option<f64>)> {
        let (entry, weight) = (self.column(j)[i], &mut self.weights[j]);
        if *weight * entry == 0.0 {
            None
        } else if pivot.is_empty {
            let share;
            (*pivot, share) = Pivot::new(entry, std::mem::take(weight));
            Some((share, None))
        } else {
            let (share, regression) = pivot.join::<S>(entry, weight);
            Some((share, Some(regression)))
        }
    }

    /// Clears row i of the spare columns, of which so many are `further` ones. It tells whether the
    /// weights stayed in range.
    #[cfg_attr(optimised, inline(always))]
    fn rotate_unrolled<S: Level>(&mut self, i: usize, further: usize) -> bool {
        let ((mut pivot, share), own) = (self.own_pivot(i), i * self.stride);
        for row in i + 1..self.stride {
            self.entries[own + row] *= share;
        }
        let end = self.weights.len();
        unrolled!(k in 0..further => self.rotate_column::<S>(&mut pivot, i, end - 1 - k));
        unrolled!(k in 0..self.reach => self.rotate_column::<S>(&mut pivot, i, end - further - 1 - k));
        for row in i + 1..self.stride {
            self.entries[own + row] *= pivot.precision;
        }
        (self.entries[own + i], self.weights[i]) = (1.0, pivot.variance);
        pivot.is_in_range()
    }

    #[cfg_attr(optimised, inline(always))]
    fn rotate_column<S: Level>(&mut self, pivot: &mut Pivot, i: usize, j: usize) {
        let (own, other) = (i * self.stride, j * self.stride);
        match self.join::<S>(pivot, i, j) {
            Some((share, Some(regression))) => {
                for row in i + 1..self.stride {
                    let (x, sum) = (self.entries[other + row], self.entries[own + row]);
                    self.entries[other + row] = mul_add::<S>(-regression, sum, x);
                    self.entries[own + row] = mul_add::<S>(share, x, sum);
                }
            }
            Some((share, None)) => {
                for row in i + 1..self.stride {
                    self.entries[own + row] = share * self.entries[other + row];
                }
            }
            None => {}
        }
    }

    /// [`rotate_unrolled`](Self::rotate_unrolled), in the registers from the `top` one on, for the
    /// columns before `end`.
    #[cfg_attr(optimised, inline(always))]
    fn rotate_across_lanes<S: Level>(&mut self, simd: S, i: usize, top: usize, end: usize) -> bool {
        let ((mut pivot, share), height) = (self.own_pivot(i), self.stride / S::F64_LANES);
        let mut sums = [Lanes::<S>::splat(simd, 0.0); 2 * TINY_STEP];
        for r in top..height {
            sums[r] = Lanes::new(simd, [registers::<S>(self.column(i))[r]]) * share;
        }
        for j in (self.pivots..end).rev() {
            if let Some((share, regression)) = self.join::<S>(&mut pivot, i, j) {
                let column = registers_mut::<S>(self.column_mut(j));
                for r in top..height {
                    sums[r] = rotated(
                        sums[r],
                        std::array::from_mut(&mut column[r]),
                        share,
                        -regression.unwrap_or(0.0),
                    );
                }
            }
        }
        for r in top..height {
            [registers_mut::<S>(self.column_mut(i))[r]] = (sums[r] * pivot.precision).raw;
        }
        (self.column_mut(i)[i], self.weights[i]) = (1.0, pivot.variance);
        pivot.is_in_range()
    }
}
