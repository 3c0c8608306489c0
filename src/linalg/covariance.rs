//! What a Gaussian needs of its covariance, whatever the structure.

use std::fmt::Debug;

use nalgebra::Dim;

use super::kernel::{Noise, Points, PointsMut, Profile};

/// A structure of covariance matrix: [`Spd`](super::Spd), [`Diagonal`](super::Diagonal) or
/// [`Spherical`](super::Spherical).
///
/// It lets code be generic over the vector Gaussians. Other crates cannot implement it.
pub trait Covariance<D: Dim>: Structure<D> + Clone + Debug {}

impl<D: Dim, C: Structure<D> + Clone + Debug> Covariance<D> for C {}

/// The operations behind [`Covariance`]. Σ is the matrix, and the distance of x is
/// (x − centre)ᵀΣ⁻¹(x − centre). Lengths and shapes have been checked.
pub trait Structure<D: Dim> {
    /// What [`distance`](Self::distance) prepares on first use.
    type Cache: Clone + Debug + Default;

    /// ln |Σ|.
    fn ln_determinant(&self) -> f64;

    /// The entry of Σ at (`axis`, `axis`).
    fn variance(&self, axis: usize) -> f64;

    /// Replaces x by Wx, for a W with WᵀW = Σ⁻¹.
    fn whiten_point(&self, x: &mut [f64]);

    /// Replaces z by W⁻¹z.
    fn colour_point(&self, z: &mut [f64]);

    /// The distance of one point. A result that is not finite may be wrong.
    fn distance(&self, cache: &Self::Cache, centre: &[f64], x: &[f64]) -> f64;

    /// Writes the profile of each point's distance, and tells whether all are finite.
    fn distances(&self, centre: &[f64], points: Points<'_>, profile: Profile, out: &mut [f64]) -> bool;

    /// Fills `out` with centre + stretch · W⁻¹ · noise.
    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>);

    /// tr(R⁻¹Σ) − D − ln |R⁻¹Σ| for the `reference` R, as a sum of terms that are not negative.
    fn discrepancy(&self, reference: &Self) -> f64;
}
