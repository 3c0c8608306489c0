//! Terms that join sums without being rows: a prior's parameters, or the covariance of a gap.

use super::SumsMut;
use super::bound::{DOUBLE_ROUNDING, PLAIN_ROUNDING};
use super::update::{VARIED, add_fingerprint};
use crate::error::Result;
use crate::kernel::{add_outer, with_doubles, with_fused};
use crate::special::{Double, Doubles};

impl SumsMut<'_> {
    /// Adds vvᵀ to the scatter, with no weight. `rounding` is the share of it that may be error.
    pub fn add_to_scatter(&mut self, v: Doubles<'_>, rounding: f64) -> Result<()> {
        let origin = self.read().axes().origin;
        self.read()
            .check_room_beside("the scatter", origin, 0.0, |axis| {
                v.high[axis] * v.high[axis]
            })?;
        if !self.cross.is_empty() {
            add_outer(self.cross, v, v);
        }
        let mut axes = self.axes();
        with_fused(
            #[inline(always)]
            || {
                for axis in (0..v.len()).filter(|&axis| v.high[axis] != 0.0) {
                    let square = v.get(axis).times(v.get(axis));
                    axes.squares.set(axis, axes.squares.get(axis) + square);
                    axes.square_error[axis] +=
                        rounding * square.high + DOUBLE_ROUNDING * axes.squares.high[axis].abs();
                    add_fingerprint(&mut axes, axis, VARIED);
                }
            },
        );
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
        with_doubles(dim, |v| {
            lower.chunks_exact(dim).try_for_each(|column| {
                self.add_to_scatter(
                    Double {
                        high: column,
                        low: v.low,
                    },
                    PLAIN_ROUNDING,
                )
            })
        })
    }

    /// Adds to the diagonal of the scatter `squares` that have been rounded to plain floats.
    pub fn add_rounded_squares(&mut self, squares: &dyn Fn(usize) -> f64) -> Result<()> {
        self.read()
            .check_room_beside("the rate", self.read().axes().origin, 0.0, squares)?;
        let mut axes = self.axes();
        axes.squares.update(|axis, sum| sum + squares(axis).into());
        for (axis, error) in axes.square_error.iter_mut().enumerate() {
            *error += f64::EPSILON * squares(axis);
        }
        Ok(())
    }
}
