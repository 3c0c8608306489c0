//! Terms that join sums without being rows: a prior's parameters, or the covariance of a gap.

use super::SumsMut;
use super::bound::{DOUBLE_ROUNDING, PLAIN_ROUNDING};
use super::scatter::for_each_pair;
use super::update::{VARIED, add_fingerprint};
use crate::error::Result;
use crate::kernel::{add_outer, with_scratch};
use crate::special::Double;

impl SumsMut<'_> {
    /// Adds a semi-definite D×D matrix to the scatter, given its `lower` triangle and the share of it that
    /// may be `rounding`.
    pub fn add_matrix(&mut self, lower: &[Double], rounding: f64) -> Result<()> {
        let dim = self.read().dim();
        self.add_diagonal(&|axis| lower[axis * (dim + 1)], rounding)?;
        let mut cross = self.cross();
        for_each_pair(dim, |i, j, at| {
            cross.set(at, cross.get(at) + lower[i + j * dim])
        });
        Ok(())
    }

    /// Adds `squares` to the diagonal of the scatter, of which the share `rounding` may be error.
    pub fn add_diagonal(&mut self, squares: &dyn Fn(usize) -> Double, rounding: f64) -> Result<()> {
        let origin = self.read().axes().origin;
        self.read()
            .check_room_beside("the scatter", origin, 0.0, |axis| squares(axis).high)?;
        let mut axes = self.axes();
        for axis in (0..axes.origin.len()).filter(|&axis| squares(axis).high != 0.0) {
            axes.squares
                .set(axis, axes.squares.get(axis) + squares(axis));
            axes.square_error[axis] +=
                rounding * squares(axis).high + DOUBLE_ROUNDING * axes.squares.high[axis].abs();
            add_fingerprint(&mut axes, axis, VARIED);
        }
        Ok(())
    }

    /// Takes in a prior as if it were rows of this `weight` about `centre`, so that rows which went
    /// into that prior can come out. The caller then adds the prior's rate to the scatter.
    pub fn fold(&mut self, centre: &[f64], weight: f64) -> Result<()> {
        self.read()
            .check_room_beside("the prior's location", centre, weight, |_| 0.0)?;
        self.move_origin(&|_, axis| centre[axis]);
        (self.header.prior_weight, self.header.has_removed) = (weight, true);
        if weight < super::CERTAIN {
            for (error, centre) in self.axes().sum_error.iter_mut().zip(centre) {
                *error += f64::EPSILON * weight * centre.abs();
            }
        }
        Ok(())
    }

    /// Adds LLᵀ to the scatter, for a factor that has been rounded to plain floats.
    pub fn add_rounded_factor(&mut self, lower: &[f64]) -> Result<()> {
        let dim = self.read().dim();
        with_scratch(dim, |low| {
            for high in lower.chunks_exact(dim) {
                self.add_diagonal(
                    &|axis| Double::product(high[axis], high[axis]),
                    PLAIN_ROUNDING,
                )?;
                let column = Double { high, low: &*low };
                if !self.cross.is_empty() {
                    add_outer(self.cross, column, column);
                }
            }
            Ok(())
        })
    }
}
