//! The row covariance V, from the two-float factor of its inverse.
//!
//! Rounded to plain floats, that factor loses what the prior alone says of collinear regressors, such as
//! two timestamps and an intercept. The rounded factor of V itself keeps it.

use nalgebra::{DefaultAllocator, Dim};

use super::MatrixGaussianInverseWishart;
use crate::kernel::{Triangle, substitute_back, with_doubles, with_scratch};
use crate::linalg::dependence::is_magnified_below;
use crate::linalg::{Allocate, Spd, square_zeros, write_row_lengths};
use crate::special::Double;
use crate::stats::Factor;

/// So far may the rounding of the inverse's factor be magnified, for V to have 12 digits.
pub(super) const EXACT_ENTRIES: f64 = 1e3;

/// The same, for no feasible number of draws to show it.
pub(super) const EXACT_DRAWS: f64 = 1e10;

/// Whether a solve by a `lower` factor leaves its rounding `magnified` no further.
pub(super) fn is_rounded_within(lower: Triangle<'_>, magnified: f64) -> bool {
    with_scratch(lower.dim, |lengths| {
        write_row_lengths(lower.lower, lengths);
        is_magnified_below(lower, lengths, magnified * magnified)
    })
}

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// V as it is held, unless its rounding is `magnified` further. Then it takes O(k³) time.
    pub(super) fn rows_within(&self, magnified: f64) -> Spd<K> {
        let (held, k) = (&self.now.rows, self.shape().0);
        if is_rounded_within(held.triangle(), magnified) || *held == self.first.rows {
            return held.clone();
        }
        let mut lower = square_zeros(held.dim_generic());
        self.design.with_lower(|inverse| {
            Factor::with_zeros(k, |mut factor| {
                with_doubles(k, |mut column| {
                    // The columns of L⁻ᵀ are a root of V.
                    for j in 0..k {
                        column.update(|i, _| Double::from(f64::from(i == j)));
                        substitute_back(inverse, self.design.size(), column.part(0..j + 1));
                        factor.add(column.reborrow());
                    }
                });
                lower.copy_from_slice(factor.lower.high);
            })
        });
        Spd::from_parts(lower, false)
    }
}
