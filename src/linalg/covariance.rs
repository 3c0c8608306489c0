//! What a Gaussian needs of its covariance, whatever the structure.

use std::fmt::Debug;

use nalgebra::Dim;

use super::kernel::{
    Factors, Noise, Points, PointsMut, Profile, Triangle, diagonal_distances, triangular_distances,
};

/// A structure of covariance matrix: [`Spd`](super::Spd), [`Diagonal`](super::Diagonal) or
/// [`Spherical`](super::Spherical).
///
/// It lets code be generic over the vector Gaussians. Other crates cannot implement it.
pub trait Covariance<D: Dim>: Structure<D> + Clone + Debug + PartialEq {}

impl<D: Dim, C: Structure<D> + Clone + Debug + PartialEq> Covariance<D> for C {}

/// Distances under a covariance Σ. That of x is (x − centre)ᵀΣ⁻¹(x − centre). Lengths and shapes
/// have been checked.
pub trait Metric {
    /// Replaces x by Wx, for a W with WᵀW = Σ⁻¹.
    fn whiten_point(&self, x: &mut [f64]);

    /// Writes the profile of each point's distance, and tells whether all are finite.
    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool;
}

/// A triangle W, as the metric that it whitens.
impl Metric for Triangle<'_> {
    #[inline]
    fn whiten_point(&self, x: &mut [f64]) {
        self.apply(x);
    }

    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        triangular_distances(*self, centre, points, profile, out)
    }
}

/// The entries of a diagonal W, as the metric that it whitens.
impl Metric for Factors<'_> {
    #[inline]
    fn whiten_point(&self, x: &mut [f64]) {
        self.multiply(x);
    }

    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        diagonal_distances(*self, centre, points, profile, out)
    }
}

/// The operations behind [`Covariance`].
pub trait Structure<D: Dim> {
    /// What [`distance`](Self::distance) prepares on first use.
    type Cache: Clone + Debug + Default;

    /// ln |Σ|.
    fn ln_determinant(&self) -> f64;

    /// The entry of Σ at (`axis`, `axis`).
    fn variance(&self, axis: usize) -> f64;

    /// Distances under Σ.
    fn metric(&self) -> impl Metric;

    /// Replaces z by W⁻¹z, where W is the map of the metric.
    fn colour_point(&self, z: &mut [f64]);

    /// The distance of one point. A result that is not finite may be wrong.
    fn distance(&self, cache: &Self::Cache, centre: &[f64], x: &[f64]) -> f64;

    /// Fills `out` with centre + stretch · W⁻¹ · noise.
    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>);

    /// tr(R⁻¹Σ) − D − ln |R⁻¹Σ| for the `reference` R, as a sum of terms that are not negative.
    fn discrepancy(&self, reference: &Self) -> f64;
}
