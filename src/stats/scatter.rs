//! The scatter matrix of sums, by which they are also compared and shown.

use std::fmt;

use super::Sums;
use crate::kernel::{add_outer, cross_index, mirror, with_doubles, with_fused, with_scratch};
use crate::special::{Double, DoublesMut};

impl Sums<'_> {
    /// Runs `body` on the scatter's diagonal, and on the rest as [`cross_index`] lays it out.
    pub(super) fn with_scatter<T>(self, body: impl FnOnce(DoublesMut<'_>, &mut [f64]) -> T) -> T {
        let dim = self.dim();
        with_scratch(self.cross.len() + 2 * dim, |scratch| {
            let (cross, diagonal) = scratch.split_at_mut(self.cross.len());
            let (mut diagonal, centring) = (Double::halves_mut(diagonal), self.centring());
            cross.copy_from_slice(self.cross);
            with_doubles(dim, |mut offsets| {
                with_fused(
                    #[inline(always)]
                    || {
                        for axis in 0..dim {
                            let (offset, squares) = centring(axis);
                            offsets.set(axis, -offset);
                            diagonal.set(axis, squares);
                        }
                    },
                );
                if offsets.high.iter().any(|&offset| offset != 0.0) {
                    add_outer(cross, offsets.tail(0), self.axes().sums);
                }
            });
            body(diagonal, cross)
        })
    }

    /// Adds the scatter to the lower triangle of a D×D `matrix`, and says whether no entry of its
    /// diagonal is negative. If it `clears`, an entry that cannot be told from 0 is 0.
    pub(super) fn add_scatter_to(self, matrix: &mut [f64], clears: bool) -> bool {
        let dim = self.dim();
        self.add_cross_to(matrix, clears);
        self.with_moments(|_, squares| {
            (0..dim).for_each(|axis| matrix[axis * (dim + 1)] += squares[axis]);
            !squares.iter().any(|&squares| squares < 0.0)
        })
    }

    /// Adds the entries below the diagonal, a diagonal at a time.
    fn add_cross_to(self, matrix: &mut [f64], clears: bool) {
        let (dim, axes, cross) = (self.dim(), self.axes(), self.cross());
        if self.cross.is_empty() {
            return;
        }
        with_scratch(4 * dim, |scratch| {
            let (offsets, rest) = scratch.split_at_mut(2 * dim);
            let (mut offsets, (noise, entries)) =
                (Double::halves_mut(offsets), rest.split_at_mut(dim));
            with_fused(
                #[inline(always)]
                || {
                    let centring = self.centring();
                    for (axis, noise) in noise.iter_mut().enumerate() {
                        offsets.set(axis, centring(axis).0);
                        *noise = f64::from(clears) * axes.square_error[axis].sqrt();
                    }
                    for apart in 1..dim {
                        let length = dim - apart;
                        let own = cross.tail(cross_index(dim, apart, 0)).truncated(length);
                        let (offsets, sums) = (
                            offsets.tail(0).truncated(length),
                            axes.sums.tail(apart).truncated(length),
                        );
                        let (entries, other_noise) =
                            (&mut entries[..length], &noise[apart..][..length]);
                        for j in 0..length {
                            let entry = (own.get(j) - offsets.get(j).times(sums.get(j))).high;
                            entries[j] = if entry.abs() <= noise[j] * other_noise[j] {
                                0.0
                            } else {
                                entry
                            };
                        }
                        for (to, entry) in matrix[apart..].iter_mut().step_by(dim + 1).zip(entries)
                        {
                            *to += *entry;
                        }
                    }
                },
            );
        });
    }

    /// Runs `body` on a D×D matrix with the entries below the scatter's diagonal, or on none.
    fn with_rounded_cross<T>(self, body: impl FnOnce(&[f64]) -> T) -> T {
        let side = self.dim().min(self.cross.len());
        with_scratch(side * side, |matrix| {
            self.add_cross_to(matrix, true);
            body(matrix)
        })
    }

    /// Writes the scatter over a D×D matrix of `zeros`.
    pub fn write_scatter(self, zeros: &mut [f64]) {
        self.add_scatter_to(zeros, true);
        zeros
            .iter_mut()
            .step_by(self.dim() + 1)
            .for_each(|x| *x = x.max(0.0));
        mirror(zeros, self.dim());
    }
}

/// Sums are equal if the weight, the mean and the scatter round to the same floats.
impl PartialEq for Sums<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same_axis =
            |axis| (self.mean(axis), self.squares(axis)) == (other.mean(axis), other.squares(axis));
        (self.dim(), self.weight()) == (other.dim(), other.weight())
            && (0..self.dim()).all(same_axis)
            && self.with_rounded_cross(|own| other.with_rounded_cross(|others| own == others))
    }
}

impl fmt::Debug for Sums<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |entry: fn(Self, usize) -> f64| {
            Vec::from_iter((0..self.dim()).map(|axis| entry(*self, axis)))
        };
        f.debug_struct("Sums")
            .field("weight", &self.weight())
            .field("mean", &list(Self::mean))
            .field("squares", &list(Self::squares))
            .field("cross_products", &self.with_rounded_cross(<[f64]>::to_vec))
            .finish()
    }
}

/// Calls `body(i, j, cross_index)` for each pair of axes i > j.
#[inline(always)]
pub(super) fn for_each_pair(dim: usize, mut body: impl FnMut(usize, usize, usize)) {
    for apart in 1..dim {
        let start = cross_index(dim, apart, 0);
        (0..dim - apart).for_each(|j| body(j + apart, j, start + j));
    }
}
