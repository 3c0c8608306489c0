//! A triangular factor in two floats, of sums or of a prior with them.
//!
//! A factor that is kept is a cache. Rotations keep it current in O(D²), and it carries a bound on
//! what they have rounded off, which says when to make it afresh from the sums.

use std::ops::Range;

use super::bound::DOUBLE_ROUNDING;
use crate::error::Result;
use crate::kernel::{
    self, Tall, Triangle, dot, poison_of_slice, with_doubles, with_fused, with_scratch,
};
use crate::linalg::nan_to_infinity;
use crate::special::{Double, DoublesMut, ln_1p, ln_quotient};

/// What a rotation in two floats rounds off, as a share of a row's length.
const ROTATION_ROUNDING: f64 = 8.0 * DOUBLE_ROUNDING;

/// What became of a row that was offered to a cached factor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    /// The factor has taken it.
    Done,
    /// The factor has taken it, and is due to be rebuilt.
    Stale,
    /// The factor is as it was, and must be rebuilt.
    Declined,
}

impl Step {
    /// Judges a step that leaves a `remainder` of the determinant, which is 1 for an addition. Unless it
    /// declines, the `error_bound` of each pivot's square gains what one rotation rounds off, which is
    /// `rounding` of the length of its row.
    #[inline(always)]
    pub fn judge(
        (lower, error_bound): (&[f64], &mut [f64]),
        lengths: &[f64],
        (rounding, tolerance): (f64, f64),
        remainder: f64,
    ) -> Self {
        let (error_bound, mut is_sound) = (&mut error_bound[..lengths.len()], remainder > 0.0);
        let pivot = |axis: usize| lower[axis * (lengths.len() + 1)];
        for (axis, (error, length)) in error_bound.iter().zip(lengths).enumerate() {
            is_sound &= error + rounding * length * pivot(axis)
                <= tolerance * remainder * pivot(axis) * pivot(axis);
        }
        if !is_sound && remainder != 1.0 {
            return Self::Declined;
        }
        for (axis, (error, length)) in error_bound.iter_mut().zip(lengths).enumerate() {
            *error += rounding * length * pivot(axis);
        }
        if is_sound { Self::Done } else { Self::Stale }
    }
}

/// A lower-triangular L in two floats, which may have zero columns.
pub(crate) struct Factor<'a> {
    pub lower: DoublesMut<'a>,
    /// A bound on the error in the square of each pivot.
    pub error_bound: &'a mut [f64],
}

impl Factor<'_> {
    /// Runs `body` on the factor of nothing.
    pub fn with_zeros<T>(dim: usize, body: impl FnOnce(Factor<'_>) -> T) -> T {
        with_scratch(dim * (2 * dim + 1), |scratch| {
            let (lower, error_bound) = scratch.split_at_mut(2 * dim * dim);
            body(Factor {
                lower: Double::halves_mut(lower),
                error_bound,
            })
        })
    }

    pub fn dim(&self) -> usize {
        self.error_bound.len()
    }

    pub fn pivot(&self, axis: usize) -> Double {
        self.lower.get(axis * (self.dim() + 1))
    }

    /// Whether every entry is finite, and every pivot positive.
    pub fn is_definite(&self) -> bool {
        let is_finite = poison_of_slice(self.lower.high) == 0.0;
        is_finite && (0..self.dim()).all(|axis| self.pivot(axis).high > 0.0)
    }

    /// Adds vvᵀ to LLᵀ. It overwrites `v`.
    pub fn add(&mut self, v: DoublesMut<'_>) {
        kernel::rotate_in(self.lower.reborrow(), v);
    }

    /// Adds MMᵀ to LLᵀ.
    pub fn add_factor(&mut self, other: &Factor<'_>) {
        let dim = self.dim();
        with_doubles(dim, |mut v| {
            for j in 0..dim {
                v.update(|i, _| other.lower.get(i + j * dim));
                self.add(v.reborrow());
                self.error_bound[j] += other.error_bound[j];
            }
        });
    }

    /// Writes the length of each row of L over `zeros`.
    pub fn write_lengths(&self, zeros: &mut [f64]) {
        with_fused(
            #[inline(always)]
            || {
                Tall::new(self.lower.high, self.dim(), self.dim()).add_row_squares(zeros);
                zeros.iter_mut().for_each(|square| *square = square.sqrt());
            },
        );
    }

    /// Writes this factor and an `other` in the axes in which this one is diagonal. Both keep their pivots.
    ///
    /// A divergence does not depend on the axes, and in these it survives rounding to plain floats.
    pub fn diagonalize(&mut self, other: &mut Factor<'_>) {
        let dim = self.dim();
        for j in 0..dim {
            let (pivot, mut column) = (other.pivot(j), other.lower.part(j * dim..(j + 1) * dim));
            kernel::substitute(self.lower.tail(0), column.reborrow());
            column.update(|i, x| nan_to_infinity(x.high * self.pivot(i).high).into());
            column.set(j, pivot);
        }
        (self.lower).update(|at, x| if at % (dim + 1) == 0 { x } else { Double::ZERO });
    }

    /// Counts the rounding of an addition, and says whether the factor is still within the `tolerance`.
    pub fn status(&mut self, tolerance: f64) -> Step {
        with_scratch(self.dim(), |lengths| {
            self.write_lengths(lengths);
            Step::judge(
                (self.lower.high, self.error_bound),
                lengths,
                (ROTATION_ROUNDING, tolerance),
                1.0,
            )
        })
    }

    /// Adds vvᵀ to a definite LLᵀ, or takes it out. `lengths` bound those of the rows of L, with v or
    /// without. It overwrites `v`.
    pub fn step(
        &mut self,
        v: DoublesMut<'_>,
        is_removal: bool,
        lengths: &[f64],
        tolerance: f64,
    ) -> Step {
        let remainder = if is_removal {
            self.remainder(&v, tolerance).min(1.0 - f64::EPSILON)
        } else {
            1.0
        };
        let step = Step::judge(
            (self.lower.high, self.error_bound),
            lengths,
            (ROTATION_ROUNDING, tolerance),
            remainder,
        );
        match step {
            Step::Declined => {}
            _ if is_removal => kernel::rotate_out(self.lower.reborrow(), v),
            _ => self.add(v),
        }
        step
    }

    /// 1 − ‖L⁻¹v‖², or 0 if that is no number, or is not known to the `tolerance`.
    ///
    /// A removal shrinks the direction (LLᵀ)⁻¹v. Rows that came since an error was made may have turned
    /// that towards its axis, where no pivot's own bound shows it.
    fn remainder(&self, v: &DoublesMut<'_>, tolerance: f64) -> f64 {
        with_doubles(v.len(), |mut p| {
            p.update(|i, _| v.get(i));
            kernel::substitute(self.lower.tail(0), p.reborrow());
            let rest = (0..p.len()).fold(Double::ONE, |rest, i| rest - p.get(i).times(p.get(i)));
            let leverage = dot(p.high, p.high);
            Triangle::new(self.lower.high, v.len())
                .inverse()
                .transpose()
                .apply(p.high);
            let errors = p
                .high
                .iter()
                .zip(&*self.error_bound)
                .map(|(y, error)| y * error * y);
            match errors.sum::<f64>() <= tolerance * leverage * rest.high {
                true => rest.high,
                false => 0.0,
            }
        })
    }

    /// Runs `change`, and returns how far it has raised the log of the square of each pivot in the two
    /// `ranges`. Those keep their digits however small they are.
    pub fn ln_growth(
        &mut self,
        ranges: [Range<usize>; 2],
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<[f64; 2]> {
        with_doubles(self.dim(), |mut before| {
            before.update(|axis, _| self.pivot(axis));
            change(self)?;
            let term = |axis| {
                let (old, new) = (before.get(axis), self.pivot(axis));
                match (new - old).high / old.high {
                    gain if gain < 1.0 => 2.0 * ln_1p(gain),
                    _ => 2.0 * ln_quotient(new.high, old.high),
                }
            };
            Ok(ranges.map(|range| range.map(term).sum()))
        })
    }
}
