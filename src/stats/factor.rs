//! The triangular factor of sums, and of a prior with them.
//!
//! A factor that is kept is a cache. Rotations keep it current in O(D²), and it carries a bound on
//! what they have rounded off, which says when to make it afresh from the sums.

use std::ops::Range;

use super::Sums;
use super::bound::{DOUBLE_ROUNDING, PLAIN_ROUNDING, PROMISE, PROMISE_AFTER_REMOVAL, never_in};
use super::scatter::for_each_pair;
use crate::error::Result;
use crate::kernel::{
    self, Tall, Triangle, add_outer, cross_index, dot, with_doubles, with_fused, with_scratch,
};
use crate::linalg::dependence::is_magnified_below;
use crate::special::{Double, DoublesMut, index_of_greatest, ln_1p, ln_quotient};

/// The least eigenvalue, at a unit diagonal, of a matrix for which plain floats keep the promise
/// with a margin of five.
const WELL_CONDITIONED: f64 = 5.0 * PLAIN_ROUNDING / PROMISE;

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
        let is_finite = self
            .lower
            .high
            .iter()
            .fold(true, |all, x| all & x.is_finite());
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
        Tall::new(self.lower.high, self.dim(), self.dim()).add_row_squares(zeros);
        zeros.iter_mut().for_each(|square| *square = square.sqrt());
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

    /// Adds the scatter of `sums` to LLᵀ. The [`ln_growth`](Self::ln_growth) of the `watched` pivots
    /// keeps its digits.
    pub fn add_scatter(&mut self, sums: Sums<'_>, watched: Range<usize>) -> Result<()> {
        let dim = self.dim();
        (0..dim).for_each(|axis| self.error_bound[axis] += sums.error_bound(axis));
        // A few rows are quicker as a few rotations.
        let is_few = !sums.is_folded() && sums.header.count <= 1 + dim as i64 / 32;
        if !is_few && self.add_plainly(sums, watched) {
            return Ok(());
        }
        for_each_root(sums, &mut |root| self.add(root))
    }

    /// Factors the sum afresh in plain floats. It declines where that would lose digits.
    fn add_plainly(&mut self, sums: Sums<'_>, watched: Range<usize>) -> bool {
        let dim = self.dim();
        with_scratch(dim * (dim + 1), |scratch| {
            let (sum, diagonal) = scratch.split_at_mut(dim * dim);
            if self.lower.high.iter().any(|&x| x != 0.0) {
                kernel::times_transpose(Triangle::new(self.lower.high, dim), sum);
            }
            let is_positive = sums.add_scatter_to(sum);
            let has_underflowed =
                |axis| sum[axis * (dim + 1)] == 0.0 && self.pivot(axis).high > 0.0;
            if !is_positive || (0..dim).any(has_underflowed) || !factor_plainly(sum, diagonal) {
                return false;
            }
            let least = 0.05 * watched.len() as f64;
            let growth: f64 = watched
                .map(|axis| ln_quotient(sum[axis * (dim + 1)], self.pivot(axis).high))
                .sum();
            if growth < least {
                return false;
            }
            self.lower.high.copy_from_slice(sum);
            self.lower.low.fill(0.0);
            (0..dim).for_each(|axis| self.error_bound[axis] += f64::EPSILON * diagonal[axis]);
            true
        })
    }

    /// Adds the sums of products about zero, as [`add_scatter`](Self::add_scatter) does those about the mean.
    pub fn add_products(&mut self, sums: Sums<'_>, watched: Range<usize>) -> Result<()> {
        self.add_scatter(sums, watched)?;
        let (root, centring) = (sums.header.total().sqrt(), sums.centring());
        if root.high.is_nan() {
            return Err(never_in(format_args!("the weight")));
        }
        with_doubles(self.dim(), |mut v| {
            v.update(|axis, _| root * (centring(axis).0 + sums.axes().origin[axis].into()));
            self.add(v);
        });
        Ok(())
    }
}

/// Replaces the lower triangle of a matrix by its factor, and copies out its `diagonal`. Returns
/// whether it is so well conditioned that plain floats keep the promise. An axis of zeros does not count.
pub(super) fn factor_plainly(matrix: &mut [f64], diagonal: &mut [f64]) -> bool {
    let dim = diagonal.len();
    with_scratch(dim, |roots| {
        for axis in 0..dim {
            roots[axis] = matrix[axis * (dim + 1)].sqrt();
            if roots[axis] == 0.0 {
                matrix[axis * (dim + 1)] = 1.0;
            }
        }
        kernel::mirror(matrix, dim);
        if !(kernel::factor(matrix, diagonal)
            && diagonal.iter().all(|x| (1e-290..f64::INFINITY).contains(x)))
        {
            return false;
        }
        // The scaled determinant over e bounds the least eigenvalue from below.
        let determinant: f64 = (0..dim)
            .map(|axis| matrix[axis * (dim + 1)].max(0.0).powi(2) / diagonal[axis])
            .product();
        let is_sound = determinant > 3.0 * WELL_CONDITIONED
            || is_magnified_below(Triangle::new(matrix, dim), roots, 1.0 / WELL_CONDITIONED);
        for axis in (0..dim).filter(|&axis| roots[axis] == 0.0) {
            matrix[axis * dim..][..dim].fill(0.0);
            diagonal[axis] = 0.0;
        }
        is_sound
    })
}

/// Hands `take` vectors whose outer products add up to the scatter.
///
/// This is Cholesky's method in two floats, with pivoting at a unit diagonal. It stops where only
/// rounding is left, so a few rows add nothing outside their span, however small the prior.
fn for_each_root(sums: Sums<'_>, take: &mut dyn FnMut(DoublesMut<'_>)) -> Result<()> {
    let dim = sums.dim();
    sums.with_scatter(|mut diagonal, cross| {
        with_scratch(6 * dim, |scratch| {
            let (vectors, rest) = scratch.split_at_mut(4 * dim);
            let ((root, negated), (noise, sizes)) =
                (vectors.split_at_mut(2 * dim), rest.split_at_mut(dim));
            let (mut root, mut negated) = (Double::halves_mut(root), Double::halves_mut(negated));
            for axis in 0..dim {
                noise[axis] = 2.0 * sums.error_bound(axis)
                    + 4.0 * DOUBLE_ROUNDING * sums.axes().squares.high[axis].abs();
                sizes[axis] = diagonal.high[axis].max(0.0);
            }
            for _ in 0..dim {
                let share = |i: usize| {
                    if diagonal.high[i] > noise[i] {
                        diagonal.high[i] / sizes[i]
                    } else {
                        0.0
                    }
                };
                let pivot = index_of_greatest((0..dim).map(share));
                if share(pivot) == 0.0 {
                    break;
                }
                let (scale, inherited, rest) = (
                    diagonal.get(pivot).sqrt(),
                    noise[pivot],
                    Double::halves(cross),
                );
                // An axis that has been a pivot is marked by infinite noise.
                noise[pivot] = f64::INFINITY;
                with_fused(
                    #[inline(always)]
                    || {
                        for (i, noise) in noise[..dim].iter_mut().enumerate() {
                            let entry = match *noise {
                                f64::INFINITY if i == pivot => scale,
                                f64::INFINITY => Double::ZERO,
                                _ => rest.get(cross_index(dim, i, pivot)) / scale,
                            };
                            *noise += (entry.high / scale.high).powi(2) * inherited
                                + DOUBLE_ROUNDING * diagonal.high[i].abs();
                            diagonal.set(i, diagonal.get(i) - entry.times(entry));
                            root.set(i, entry);
                            negated.set(i, -entry);
                        }
                    },
                );
                add_outer(cross, negated.tail(0), root.tail(0));
                take(root.reborrow());
            }
            (0..dim).for_each(|i| {
                noise[i] = (4.0 * noise[i] + PROMISE_AFTER_REMOVAL * sizes[i]).sqrt()
            });
            let mut is_spent = (0..dim).all(|i| diagonal.high[i] >= -noise[i] * noise[i]);
            for_each_pair(dim, |i, j, at| {
                is_spent &= noise[i].max(noise[j]) == f64::INFINITY
                    || cross[at].abs() <= noise[i] * noise[j]
            });
            if is_spent {
                Ok(())
            } else {
                Err(never_in(format_args!("the scatter")))
            }
        })
    })
}

impl Sums<'_> {
    /// Whether they may be the sums of some rows. They are not once a row has left that was never in.
    pub fn may_be_rows(self) -> bool {
        self.weight() > 0.0
            && match self.cross {
                [] => self.with_moments(|_, squares| squares.iter().all(|&squares| squares >= 0.0)),
                _ => for_each_root(self, &mut |_| {}).is_ok(),
            }
    }

    /// Writes the lower-triangular factor of the scatter, which may have zero columns, to a D×D matrix.
    /// Returns D.
    pub fn roots(self, out: &mut [f64]) -> Result<usize> {
        Factor::with_zeros(self.dim(), |mut factor| {
            factor.add_scatter(self, 0..0)?;
            out.copy_from_slice(factor.lower.high);
            Ok(self.dim())
        })
    }

    /// tr(WSWᵀ), for the scatter S and a triangular map W.
    pub fn whitened_trace(self, whitening: Triangle<'_>) -> Result<f64> {
        let dim = self.dim();
        with_scratch(dim * dim, |roots| {
            self.roots(roots)?;
            let points = kernel::PointsMut::from_slice(roots, dim, kernel::Orientation::Columns);
            kernel::transform(whitening, points, kernel::Shape::Dense);
            Ok(dot(roots, roots))
        })
    }
}
