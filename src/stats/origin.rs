//! Moves of the origin from which sums are measured.

use super::bound::DOUBLE_ROUNDING;
use super::update::GREATEST_SQUARES;
use super::{Sums, SumsMut};
use crate::kernel::{add_outer, with_fused, with_scratch};
use crate::special::Double;

impl SumsMut<'_> {
    /// Moves the origin to the mean, on the axes where it has been left far behind.
    pub(super) fn recentre(&mut self) {
        self.move_origin(&|sums, axis| {
            let (axes, total) = (sums.axes(), sums.header.rounded_total());
            let (origin, sum) = (axes.origin[axis], axes.sums.high[axis]);
            let is_far = total > 0.0 && sum / total * sum > 0.9 * axes.squares.high[axis];
            // The removal of rows that were never in can leave a mean beyond the floats.
            if is_far && sum / total * sum <= GREATEST_SQUARES {
                origin + sum / total
            } else {
                origin
            }
        });
    }

    pub(super) fn move_origin(&mut self, origin: &dyn Fn(Sums<'_>, usize) -> f64) {
        let dim = self.read().dim();
        with_scratch(dim * (1 + SHIFT_ROWS), |scratch| {
            let (new, shift) = scratch.split_at_mut(dim);
            (0..dim).for_each(|axis| new[axis] = origin(self.read(), axis));
            if !self.read().is_empty() && new != self.axes().origin {
                write_shift(self.read(), new, shift);
                self.add_shift(shift);
            }
            self.axes().origin.copy_from_slice(new);
        });
    }

    /// Adds what [`write_shift`] has written.
    pub(super) fn add_shift(&mut self, shift: &[f64]) {
        let dim = self.read().dim();
        let [step, middle, gain, errors] =
            [0, 1, 2, 3].map(|k| Double::halves(&shift[2 * k * dim..][..2 * dim]));
        let mut axes = self.axes();
        with_fused(
            #[inline(always)]
            || {
                for axis in 0..dim {
                    let (term, old) = (step.get(axis) * middle.get(axis), axes.squares.get(axis));
                    axes.square_error[axis] +=
                        DOUBLE_ROUNDING * (8.0 * term.high.abs() + old.high.abs());
                    axes.sum_error[axis] +=
                        errors.high[axis] + DOUBLE_ROUNDING * axes.sums.high[axis].abs();
                    axes.shift_error[axis] += errors.low[axis];
                    axes.squares.set(axis, old + term + term);
                    axes.sums.set(axis, axes.sums.get(axis) + gain.get(axis));
                }
            },
        );
        if !self.cross.is_empty() && step.high.iter().any(|&step| step != 0.0) {
            add_outer(self.cross, step, middle);
            add_outer(self.cross, middle, step);
        }
    }
}

pub(super) const SHIFT_ROWS: usize = 8;

/// Writes what `sums` gain when every offset grows by δ, their origin less the `new` one. For their
/// weight n and first sums s, the products gain δtᵀ + tδᵀ with t = s + nδ/2, and s gains nδ. The
/// rows are δ, t, nδ, and the growth of the errors of s and of the products.
pub(super) fn write_shift(sums: Sums<'_>, new: &[f64], shift: &mut [f64]) {
    let (axes, total, weight_error) = (sums.axes(), sums.header.total(), sums.header.weight_error);
    let mut rows = shift
        .chunks_exact_mut(2 * new.len())
        .map(Double::halves_mut);
    let [mut step, mut middle, mut gain, errors] =
        std::array::from_fn(|_| rows.next().expect("there are four"));
    with_fused(
        #[inline(always)]
        || {
            for (axis, &new) in new.iter().enumerate() {
                let delta = Double::sum(axes.origin[axis], -new);
                let (whole, size) = (total * delta, delta.high.abs());
                step.set(axis, delta);
                gain.set(axis, whole);
                middle.set(axis, axes.sums.get(axis) + whole * 0.5.into());
                errors.high[axis] = weight_error * size + 2.0 * DOUBLE_ROUNDING * whole.high.abs();
                errors.low[axis] = size * (2.0 * axes.sum_error[axis] + weight_error * size);
            }
        },
    );
}
