//! The addition of a scatter to a factor, by the quickest form of Cholesky's method that keeps its digits:
//! in plain floats, in two floats, or in two floats with pivoting.

use std::ops::Range;

use super::bound::{DOUBLE_ROUNDING, PLAIN_ROUNDING, PROMISE, PROMISE_AFTER_REMOVAL, never_in};
use super::scatter::for_each_pair;
use super::{Factor, Sums};
use crate::error::Result;
use crate::kernel::{
    self, Triangle, add_outer, cross_index, dot, with_doubles, with_fused, with_scratch,
};
use crate::linalg::dependence::is_magnified_below;
use crate::special::{Double, DoublesMut, index_of_greatest, ln_quotient};

/// The least eigenvalue, at a unit diagonal, of a matrix for which plain floats keep the promise
/// with a margin of five.
const WELL_CONDITIONED: f64 = 5.0 * PLAIN_ROUNDING / PROMISE;

impl Factor<'_> {
    /// Adds the scatter of `sums` to LLᵀ. The [`ln_growth`](Self::ln_growth) of the `watched` pivots
    /// keeps its digits.
    pub fn add_scatter(&mut self, sums: Sums<'_>, watched: Range<usize>) -> Result<()> {
        let dim = self.dim();
        (0..dim).for_each(|axis| self.error_bound[axis] += sums.error_bound(axis));
        // A few rows are quicker as a few rotations.
        let is_few = !sums.is_folded() && sums.header.count <= 1 + dim as i64 / 32;
        if !is_few && (self.add_plainly(sums, &watched) || self.add_precisely(sums, &watched)) {
            return Ok(());
        }
        for_each_root(sums, &mut |root| self.add(root))
    }

    /// Factors the sum afresh in plain floats. It declines where that would lose digits.
    fn add_plainly(&mut self, sums: Sums<'_>, watched: &Range<usize>) -> bool {
        let dim = self.dim();
        with_scratch(dim * (dim + 1), |scratch| {
            let (sum, diagonal) = scratch.split_at_mut(dim * dim);
            if self.lower.high.iter().any(|&x| x != 0.0) {
                kernel::write_lower_square(Triangle::new(self.lower.high, dim), sum);
            }
            // The products of an axis that has faded are far below their bounds, and still set its coefficient.
            let is_positive = sums.add_scatter_to(sum, sums.header.has_removed);
            let has_underflowed =
                |axis| sum[axis * (dim + 1)] == 0.0 && self.pivot(axis).high > 0.0;
            if !is_positive || (0..dim).any(has_underflowed) || !factor_plainly(sum, diagonal) {
                return false;
            }
            if self.visible_share(sum, watched) < 1.0 {
                return false;
            }
            self.lower.high.copy_from_slice(sum);
            self.lower.low.fill(0.0);
            (0..dim).for_each(|axis| self.error_bound[axis] += f64::EPSILON * diagonal[axis]);
            true
        })
    }

    /// [`add_plainly`](Self::add_plainly), in two floats. It also declines where the error of the sums
    /// may have made a pivot.
    fn add_precisely(&mut self, sums: Sums<'_>, watched: &Range<usize>) -> bool {
        let dim = self.dim();
        let rounding = 8.0 * (dim as f64).sqrt() * DOUBLE_ROUNDING;
        Factor::with_zeros(dim, |fresh| {
            let (mut sum, roots) = (fresh.lower, fresh.error_bound);
            self.write_lengths(roots);
            let is_in_range = sums.with_scatter(|diagonal, cross| {
                let cross = Double::halves(cross);
                for_each_pair(dim, |i, j, at| sum.set(i + j * dim, cross.get(at)));
                (0..dim).all(|axis| {
                    sum.set(axis * (dim + 1), diagonal.get(axis));
                    roots[axis] = (roots[axis].powi(2) + diagonal.high[axis]).sqrt();
                    let is_zero = roots[axis] == 0.0 && self.pivot(axis).high == 0.0;
                    diagonal.high[axis] >= 0.0
                        && (is_zero || (1e-130..1e130).contains(&roots[axis]))
                })
            });
            if !(is_in_range && kernel::factor_sum(sum.reborrow(), self.lower.tail(0), roots)) {
                return false;
            }
            let tolerance = 0.2 * PROMISE * self.visible_share(sum.high, watched);
            let is_sound = with_scratch(dim, |errors| {
                for axis in 0..dim {
                    let own = rounding * roots[axis].powi(2) / tolerance;
                    errors[axis] = (own + 1e3 * sums.error_bound(axis)).sqrt();
                }
                has_digits(sum.high, roots, errors)
            });
            if is_sound {
                self.lower.high.copy_from_slice(sum.high);
                self.lower.low.copy_from_slice(sum.low);
                (0..dim).for_each(|axis| self.error_bound[axis] += rounding * roots[axis].powi(2));
            }
            is_sound
        })
    }

    /// The share of a new factor's digits that the growth of the `watched` pivots keeps, up to 1.
    fn visible_share(&self, new: &[f64], watched: &Range<usize>) -> f64 {
        let growth: f64 = (watched.clone())
            .map(|axis| ln_quotient(new[axis * (self.dim() + 1)], self.pivot(axis).high))
            .sum();
        (growth / (0.05 * watched.len() as f64)).min(1.0)
    }

    /// Adds the sums of products about zero, as [`add_scatter`](Self::add_scatter) does those about the mean.
    pub fn add_products(&mut self, sums: Sums<'_>, watched: Range<usize>) -> Result<()> {
        self.add_scatter(sums, watched)?;
        let (root, centring) = (sums.header.total().sqrt(), sums.centring());
        if root.high.is_nan() {
            return Err(never_in(format_args!("the weight")));
        }
        with_doubles(self.dim(), |mut v| {
            let origin = sums.axes().origin;
            with_fused(
                #[inline(always)]
                || {
                    v.update(
                        #[inline(always)]
                        |axis, _| root * (centring(axis).0 + origin[axis].into()),
                    )
                },
            );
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
        if !(kernel::factor_lower(matrix, diagonal)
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

/// Whether no row of a factor magnifies these `errors` to its own size. An axis whose root is 0 does not count.
fn has_digits(lower: &mut [f64], roots: &[f64], errors: &[f64]) -> bool {
    let dim = roots.len();
    let zeros = || (0..dim).filter(|&axis| roots[axis] == 0.0);
    zeros().for_each(|axis| lower[axis * (dim + 1)] = 1.0);
    let has_digits = is_magnified_below(Triangle::new(lower, dim), errors, 1.0);
    zeros().for_each(|axis| lower[axis * (dim + 1)] = 0.0);
    has_digits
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
