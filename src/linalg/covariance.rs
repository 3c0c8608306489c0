//! What a Gaussian needs of its covariance, whatever the structure.

use std::fmt::Debug;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use crate::kernel::{
    Factors, Noise, Panels, Points, PointsMut, Profile, Root, Triangle, diagonal_distances,
    triangular_distances, whitened_distance,
};

/// A structure of covariance matrix: [`Spd`](super::Spd), [`Diagonal`](super::Diagonal),
/// [`Spherical`](super::Spherical), [`LowRank`](super::LowRank) or
/// [`Semidefinite`](super::Semidefinite).
///
/// It lets code be generic over the vector Gaussians, as in the example of
/// [`VectorGaussian`](crate::VectorGaussian). Other crates cannot implement it.
#[allow(private_bounds, reason = "how distances and draws are made is private")]
pub trait Covariance<D: Dim>: Structure<D> + Clone + Debug + PartialEq {}

impl<D: Dim, C: Structure<D> + Clone + Debug + PartialEq> Covariance<D> for C {}

/// Distances under a covariance Σ. That of x is (x − centre)ᵀΣ⁻¹(x − centre). Lengths and shapes
/// have been checked.
pub(crate) trait Metric: Sync {
    /// Replaces x by Wx, for a W with WᵀW = Σ⁻¹.
    fn whiten_point(&self, x: &mut [f64]);

    /// Replaces z by Wᵀz.
    fn pull_back(&self, z: &mut [f64]);

    /// Whether `x` lies where a singular Σ has its mass. Elsewhere the distance is infinite,
    /// whatever W gives.
    #[inline]
    fn supports(&self, _centre: &[f64], _x: &[f64]) -> bool {
        true
    }

    /// W, if it is diagonal.
    fn factors(&self) -> Option<Factors<'_>> {
        None
    }

    /// ‖W(x − centre)‖², with nothing prepared. A result that is not finite may be wrong.
    #[inline]
    fn substituted_distance(&self, centre: &[f64], x: &[f64]) -> f64 {
        distance_in_scratch(self, centre, x)
    }

    /// Writes the profile of each point's distance, and tells whether all are finite.
    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool;
}

pub(super) fn distance_in_scratch(
    metric: &(impl Metric + ?Sized),
    centre: &[f64],
    x: &[f64],
) -> f64 {
    whitened_distance(centre, x, |z| metric.whiten_point(z))
}

/// A triangle W, as the metric that it whitens.
impl Metric for Triangle<'_> {
    #[inline]
    fn whiten_point(&self, x: &mut [f64]) {
        self.apply(x);
    }

    #[inline]
    fn pull_back(&self, z: &mut [f64]) {
        self.transpose().apply(z);
    }

    #[inline(always)]
    fn substituted_distance(&self, centre: &[f64], x: &[f64]) -> f64 {
        self.tiny_distance(centre, x)
            .or_else(|| self.small_distance(centre, x))
            .unwrap_or_else(|| distance_in_scratch(self, centre, x))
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

    #[inline]
    fn pull_back(&self, z: &mut [f64]) {
        self.multiply(z);
    }

    fn factors(&self) -> Option<Factors<'_>> {
        Some(*self)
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
pub(crate) trait Structure<D: Dim> {
    /// What [`distance`](Self::distance) prepares on first use.
    type Cache: Clone + Debug + Default;

    /// Below this many points, the batch kernel costs more than it saves.
    const FEW_POINTS: usize = 12;

    /// The dimension less the rank.
    #[inline]
    fn nullity(&self) -> usize {
        0
    }

    /// ln |Σ|, or the log of the pseudo-determinant of a singular Σ.
    fn ln_determinant(&self) -> f64;

    /// Writes the diagonal of Σ over `zeros`.
    fn write_variances(&self, zeros: &mut [f64]);

    /// Distances under Σ.
    fn metric(&self) -> impl Metric;

    /// A factor of Σ.
    fn as_root(&self) -> Root<'_>;

    /// Writes a centred Gaussian draw with the covariance Σ. It takes as many normals as it needs.
    fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]);

    /// The distance of one point. A result that is not finite may be wrong.
    fn distance(&self, cache: &Self::Cache, centre: &[f64], x: &[f64]) -> f64;

    /// The whitening matrix of [`distance`](Self::distance), if a mixture should multiply by it too.
    fn packed_whitening<'a>(&self, _cache: &'a Self::Cache) -> Option<Panels<'a>> {
        None
    }

    /// Fills `out` with centre + stretch · offset. Only the structures of a t read the stretch.
    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>);

    /// tr(R⁻¹Σ) − D − ln |R⁻¹Σ| for the `reference` R, which is not negative.
    fn discrepancy(&self, reference: &Self) -> f64;
}

/// The diagonal of a covariance of dimension `dim`.
pub(crate) fn variances<D: Dim>(covariance: &impl Structure<D>, dim: D) -> OVector<f64, D>
where
    DefaultAllocator: Allocator<D>,
{
    let mut variances = OVector::zeros_generic(dim, U1);
    covariance.write_variances(variances.as_mut_slice());
    variances
}
