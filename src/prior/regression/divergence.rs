//! The divergence between two regression priors.

use nalgebra::{DefaultAllocator, Dim};

use super::row_covariance::{EXACT_ENTRIES, is_rounded_within};
use super::{MatrixGaussianInverseWishart, Parameters};
use crate::check;
use crate::error::Result;
use crate::kernel::Triangle;
use crate::linalg::{Allocate, Structure};

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::shape("other", other.shape(), self.shape())?;
        let ((k, p), size) = (self.shape(), self.design.size());
        let is_plain = |prior: &Self| {
            (prior.design).with_lower(|lower| {
                is_rounded_within(Triangle::new(lower.high, size), EXACT_ENTRIES)
            })
        };
        if is_plain(self) && is_plain(other) {
            let given = other.given(other.now.rows.clone(), self.inverse_wishart().scale());
            return (self.now).divergence(&other.now, given.distance(&self.now.coefficients));
        }
        self.design.with_copy(|_, own| {
            other.design.with_copy(|_, others| {
                own.diagonalize(others);
                // Below the regressors lie the coefficients, which are now this prior's less the other's.
                let entries = (k..k + p).flat_map(|i| (0..k).map(move |j| (i, j)));
                let squares = entries
                    .map(|(i, j)| (others.lower.high[i + j * size] / own.pivot(i).high).powi(2));
                let (mut first, mut second) = (self.now.clone(), other.now.clone());
                first.set_spreads(own, first.noise.dof());
                second.set_spreads(others, second.noise.dof());
                first.divergence(&second, squares.sum())
            })
        })
    }
}

impl<K: Dim, P: Dim> Parameters<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// The divergence, given the `distance` of the coefficients under the other's V and this Ψ.
    fn divergence(&self, other: &Self, distance: f64) -> Result<f64> {
        let of_rows = self.noise.dim() as f64 * self.rows.discrepancy(&other.rows);
        Ok(self.noise.kl_divergence(&other.noise)? + 0.5 * (of_rows + self.noise.dof() * distance))
    }
}
