//! The step of an ARMA's transition, which has a first column of its own and shifts the other axes up.
//!
//! All but the first of the factor's columns are then still a triangle. That one and the noise's join it one at a
//! time (Gill et al. 1974), in O(D²).

use super::array::{Array, registers_mut};
use super::givens::CANCELLED;
use super::pivot::Pivot;
use super::root::Root;
use super::step::Step;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, chosen_lanes, dispatch};
use crate::kernel::triangular::triangle::add_multiple;
use crate::kernel::{Tall, with_scratch};

impl Step<'_> {
    /// [`run`](Self::run), for a square map. It gives up unless that is such a companion matrix and the noise has
    /// at most one column, and if anything cancels.
    #[cfg_attr(optimised, inline(always))]
    pub fn run_companion<T>(&self, read: impl FnOnce(&mut Array<'_>) -> T) -> Option<T> {
        let noise = match *self.noise {
            Root::Subspace(noise, _) if noise.columns <= 1 && is_companion(self.map) => noise,
            _ => return None,
        };
        let (dim, tops) = (self.map.rows, self.tops(chosen_lanes()));
        with_scratch((dim + 4) * tops[2] + dim + 2, |zeros| {
            let (zeros, weights) = zeros.split_at_mut((dim + 4) * tops[2]);
            let array = &mut Array::new(zeros, weights, dim, tops, dim);
            self.rotate_companion(noise, array).then(|| read(array))
        })
    }

    /// The spare columns are the noise's, and the state's first.
    #[inline(never)]
    fn rotate_companion(&self, noise: Tall<'_>, array: &mut Array<'_>) -> bool {
        let (dim, top, lower, carried) = (
            array.pivots,
            array.tops[1],
            self.state.factor,
            self.carried[1],
        );
        array.mean[..dim].copy_from_slice(self.offset);
        self.map
            .add_product_wide(self.state.mean, &mut array.mean[..dim]);
        dispatch!(simd => {
            // Read from one entry on, the columns come shifted. The entry that wraps round is 0.
            let later = |entries| Tall { entries, rows: dim, columns: dim - 1 };
            array.copy_in(simd, (0, 0), later(&lower[dim + 1..]), true);
            array.weights[..dim - 1].copy_from_slice(&self.weights[1..]);
            if !carried.mean.is_empty() {
                array.mean[top..][..dim].copy_from_slice(carried.mean);
                array.copy_in(simd, (top, 0), later(&carried.factor[dim..]), false);
                array.column_mut(dim + 1)[top..][..dim].copy_from_slice(&carried.factor[..dim]);
            }
            let mut is_sound = true;
            if noise.columns == 1 {
                array.copy_in(simd, (0, dim), noise, false);
                is_sound &= array.join_triangle(simd, dim, 1.0);
            }
            if self.weights[0] != 0.0 {
                array.scales.fill(0.0);
                (array.scales.iter_mut().zip(&lower[1..dim])).for_each(|(size, x)| *size = x.abs());
                let column = &mut array.column_mut(dim + 1)[..dim];
                column[..dim - 1].copy_from_slice(&lower[1..dim]);
                add_multiple(column, lower[0], self.map.column(0));
                is_sound &= array.join_triangle(simd, dim + 1, self.weights[0]);
            }
            let pivots = lower.iter().step_by(dim + 1).zip(self.weights);
            pivots.fold(is_sound, |all, (&pivot, &weight)| all & ((pivot != 0.0) | (weight == 0.0)))
        })
    }
}

#[inline(never)]
fn is_companion(a: Tall<'_>) -> bool {
    let (dim, later) = (a.rows, &a.entries[a.rows..]);
    let count = || {
        dispatch!(_simd => {
            let mut count = 0;
            for &x in later {
                count += usize::from(x != 0.0);
            }
            count
        })
    };
    dim > 1 && later.iter().step_by(dim + 1).all(|&x| x == 1.0) && count() == dim - 1
}

impl Array<'_> {
    /// Adds the spare column j to the triangle, at this `weight`. It tells whether nothing has cancelled. The
    /// scales hold the sizes of the terms in the column's entries.
    #[cfg_attr(optimised, inline(always))]
    fn join_triangle<S: Level>(&mut self, simd: S, j: usize, mut weight: f64) -> bool {
        let (triangle, spare) = self.entries.split_at_mut(j * self.stride);
        let (spare, sizes, mut is_sound) = (
            &mut spare[..self.stride],
            &mut self.scales[..self.stride],
            true,
        );
        let columns = triangle
            .chunks_exact_mut(self.stride)
            .zip(&mut self.weights[..self.pivots]);
        for (i, (column, variance)) in columns.enumerate() {
            if spare[i] == 0.0 {
                continue;
            }
            is_sound &= spare[i].abs() > CANCELLED * sizes[i];
            let (mut pivot, own_share, share, mut pull);
            if *variance == 0.0 {
                (pivot, share) = Pivot::new(spare[i], std::mem::take(&mut weight));
                (own_share, pull) = (0.0, 0.0);
            } else {
                (pivot, own_share) = Pivot::new(column[i], *variance);
                (share, pull) = pivot.join::<S>(spare[i], &mut weight);
                pull *= own_share;
            }
            let (cos, sin) = (own_share * pivot.precision, share * pivot.precision);
            let (column, spare, sizes) = (
                registers_mut::<S>(column),
                registers_mut::<S>(spare),
                registers_mut::<S>(sizes),
            );
            for at in i / S::F64_LANES..column.len() {
                let (own, other) = (
                    Lanes::new(simd, [column[at]]),
                    Lanes::new(simd, [spare[at]]),
                );
                [spare[at]] = own.mul_add(-pull, other).raw;
                [column[at]] = other.mul_add(sin, own * cos).raw;
                [sizes[at]] = own
                    .abs()
                    .mul_add(pull.abs(), Lanes::new(simd, [sizes[at]]))
                    .raw;
            }
            *variance = pivot.variance;
            is_sound &= pivot.is_in_range();
            if weight == 0.0 {
                break;
            }
        }
        self.weights[j] = weight;
        is_sound
    }
}
