//! Changes of low rank to an [`Spd`], made on its factor.

use std::borrow::Cow;

use nalgebra::{DefaultAllocator, Dim};

use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{self, dot, with_scratch};
use crate::linalg::operations::{nan_to_infinity, saturate, with_checked_copy};
use crate::linalg::{Allocate, AsVector, Spd};

/// A downdate must leave this share of the determinant.
const LEAST_REMAINDER: f64 = 1e-10;

/// The greatest entry that an update takes in. Its square is still a float.
const GREATEST_ENTRY: f64 = 1e154;

/// Refuses a vector whose outer product would overflow.
#[inline]
pub(crate) fn check_squarable(name: &str, v: &[f64]) -> Result<()> {
    if v.iter()
        .fold(true, |all, x| all & (x.abs() <= GREATEST_ENTRY))
    {
        return Ok(());
    }
    check::each(name, v, |name, x| {
        check::require(
            x.abs() <= GREATEST_ENTRY,
            name,
            x,
            "lie within ±1e154, so that its square is finite",
        )
    })
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Replaces A by A + vvᵀ, in O(D²). A matrix held by its inverse first changes form, once, in
    /// O(D³).
    pub fn rank_one_update(&mut self, v: &(impl AsVector + ?Sized)) -> Result<()> {
        with_checked_copy("v", v, self.dim(), |v| {
            check_squarable("v", v)?;
            self.set_form(false);
            self.add_outer(v);
            Ok(())
        })
    }

    /// Replaces A by A − vvᵀ, at the cost of [`rank_one_update`](Self::rank_one_update).
    ///
    /// It refuses, and changes nothing, unless six digits remain: 1 − vᵀA⁻¹v ≥ 1e-10.
    pub fn rank_one_downdate(&mut self, v: &(impl AsVector + ?Sized)) -> Result<()> {
        with_checked_copy("v", v, self.dim(), |v| {
            let direct = self.in_form(false);
            let remainder = direct.remainder(v);
            if remainder < LEAST_REMAINDER {
                let message = format!(
                    "taking this out would leave {remainder:.1e} of the matrix, but must leave {LEAST_REMAINDER:e} to keep six digits: rebuild from the remaining data"
                );
                return Err(Error::new(ErrorKind::Cancellation, message));
            }
            if let Cow::Owned(changed) = direct {
                *self = changed;
            }
            self.subtract_outer(v, remainder);
            Ok(())
        })
    }

    /// Holds the same matrix in the given form.
    pub(crate) fn set_form(&mut self, inverted: bool) {
        if let Cow::Owned(changed) = self.in_form(inverted) {
            *self = changed;
        }
    }

    /// Adds vvᵀ to LLᵀ, as [`kernel::rank_one_update`] does.
    #[inline]
    pub(crate) fn add_outer(&mut self, v: &mut [f64]) {
        kernel::rank_one_update(self.lower.as_mut_slice(), v);
        // Only entries near the greatest float overflow, and that shows in v.
        if !dot(v, v).is_finite() {
            *self = Self::from_parts(self.lower.clone(), self.inverted);
            saturate(v);
        }
    }

    /// Turns v into p = L⁻¹v, and returns 1 − ‖p‖².
    #[inline]
    pub(crate) fn remainder(&self, v: &mut [f64]) -> f64 {
        self.triangle().inverse().apply(v);
        1.0 - nan_to_infinity(dot(v, v))
    }

    /// The entries of L, for a change that keeps them finite and its diagonal positive.
    pub(crate) fn held_mut(&mut self) -> &mut [f64] {
        self.lower.as_mut_slice()
    }

    /// Takes for L the top left corner of a finite factor whose columns lie `stride` apart.
    pub(crate) fn set_held(&mut self, lower: &[f64], stride: usize) {
        let dim = self.dim();
        for (own, column) in self
            .lower
            .as_mut_slice()
            .chunks_exact_mut(dim)
            .zip(lower.chunks(stride))
        {
            own.copy_from_slice(&column[..dim]);
        }
    }

    /// Takes vvᵀ from LLᵀ, given the results of [`remainder`](Self::remainder).
    #[inline]
    pub(crate) fn subtract_outer(&mut self, p: &mut [f64], remainder: f64) {
        kernel::rank_one_downdate(self.lower.as_mut_slice(), p, remainder);
        // Only entries near the greatest float overflow, and their rounding shows in p.
        if !dot(p, p).is_finite() {
            *self = Self::from_parts(self.lower.clone(), self.inverted);
        }
    }
}

/// Hands `take` vectors whose outer products add up to a semi-definite `matrix`, each with its pivot.
///
/// This is Cholesky's method with pivoting at a unit diagonal. It stops where only rounding or a
/// `negligible` share of each diagonal entry is left, and leaves in `matrix` what it has not taken.
pub(crate) fn for_each_pivot(
    matrix: &mut [f64],
    dim: usize,
    negligible: f64,
    take: &mut dyn FnMut(usize, &mut [f64]),
) {
    with_scratch(2 * dim, |scratch| {
        let (diagonal, root) = scratch.split_at_mut(dim);
        (0..dim).for_each(|i| diagonal[i] = matrix[i * (dim + 1)].max(f64::MIN_POSITIVE));
        for rank in 0..dim {
            let shares = (0..dim).map(|i| (i, matrix[i * (dim + 1)] / diagonal[i]));
            let (pivot, share) = shares.fold(
                (0, 0.0),
                |best, next| if next.1 > best.1 { next } else { best },
            );
            if share <= negligible + (8 + 4 * rank) as f64 * f64::EPSILON {
                break;
            }
            let scale = matrix[pivot * (dim + 1)].sqrt();
            root.iter_mut()
                .zip(&matrix[pivot * dim..])
                .for_each(|(to, x)| *to = x / scale);
            kernel::subtract_outer(matrix, root);
            matrix[pivot..]
                .iter_mut()
                .step_by(dim)
                .for_each(|x| *x = 0.0);
            matrix[pivot * dim..][..dim].fill(0.0);
            take(pivot, root);
        }
    });
}
