//! What the diagonal and the spherical joint prior learn from data, and say of them.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector};

use super::{
    DiagonalGaussianGamma, Precisions, SphericalGaussianGamma, VectorGaussianGamma, factors_of,
};
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::vector::{
    Linear, ProductT, SphericalT, batch_values, evaluate_batch, evaluate_once,
};
use crate::kernel::{Factors, Points, diagonal_distance, with_slice};
use crate::linalg::{Allocate, AsVector};
use crate::prior::forward::{forward_conjugate, update_methods};
use crate::special::{LN_2PI, half};
use crate::stats::{DiagonalStats, Scatter, Summed, VectorStats};
use crate::traits::ConjugatePrior;

impl<D: Dim, P: Precisions> VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    /// The prior after a batch of weight n, mean x̄ and sums of squares cᵢ.
    ///
    /// κ′ = κ + n and m′ = m + (n/κ′)(x̄ − m). Each axis adds n/2 to the shape of its precision, and
    /// (cᵢ + (κn/κ′)(x̄ᵢ − mᵢ)²)/2 to the rate.
    pub fn posterior<N: Dim>(&self, stats: &VectorStats<N, impl Scatter<N>>) -> Result<Self>
    where
        DefaultAllocator: Allocate<N>,
    {
        self.joint.posterior(stats.sums()).map(Self::of)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence<N: Dim>(&self, stats: &VectorStats<N, impl Scatter<N>>) -> Result<f64>
    where
        DefaultAllocator: Allocate<N>,
    {
        self.joint.ln_evidence(stats.sums())
    }

    /// The log-density of the next observation, without building its law.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.joint.ln_predictive(x)
    }

    update_methods!(all "O(D)", x: &(impl AsVector + ?Sized));

    #[inline]
    fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        self.expected_cache.take();
        self.joint.step(x, weight)
    }

    /// E ln N(x | μ, r) under this law, the score of a point in a variational mixture.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    #[inline]
    pub fn expected_ln_likelihood(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let (x, location) = (x.as_entries(), self.joint.location.as_slice());
        check::assert_point_length(x.len(), self.dim());
        with_slice(
            x,
            #[inline(always)]
            |x| {
                let (radial, metric) = self.expected();
                match diagonal_distance(metric, location, x) {
                    distance @ ..f64::INFINITY => radial.offset + radial.slope * distance,
                    _ => evaluate_once(&self.expected().1, location, x, &radial),
                }
            },
        )
    }

    batch_values!("The [`expected_ln_likelihood`](Self::expected_ln_likelihood)", expected_batch: expected_ln_likelihood_columns, expected_ln_likelihood_columns_into, expected_ln_likelihood_rows, expected_ln_likelihood_rows_into);

    fn expected_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        let (radial, metric) = self.expected();
        evaluate_batch(
            &metric,
            self.joint.location.as_slice(),
            points,
            &radial,
            out,
        )
    }

    /// The expected log-likelihood as a function of the distance from the location, and that distance.
    #[inline]
    pub(crate) fn expected(&self) -> (Linear, Factors<'_>) {
        let (radial, factors) = self.expected_cache.get_or_init(|| {
            let per_axis = 0.5 * (LN_2PI + 1.0 / self.strength());
            let offset = self.power() * self.mean_ln_precisions() - self.dim() as f64 * per_axis;
            (
                Linear {
                    offset,
                    slope: -half(self.shape()),
                },
                self.joint.spread.rates.mapped(|rate| rate.sqrt().recip()),
            )
        });
        (*radial, factors_of(factors.numbers()))
    }
}

/// Writes the `predictive` and the [`ConjugatePrior`] of a vector prior.
macro_rules! forward_vector {
    ($prior:ident, $predictive:ident, $doc:literal) => {
        impl<D: Dim> $prior<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            #[doc = $doc]
            pub fn predictive(&self) -> $predictive<D> {
                self.student(self.joint.share())
            }
        }

        impl<D: Dim> ConjugatePrior for $prior<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            type Stats = DiagonalStats<D>;
            type Observation = OVector<f64, D>;
            type Given = ();
            type Predictive = $predictive<D>;

            forward_conjugate!(x => x);
        }
    };
}

forward_vector!(
    DiagonalGaussianGamma,
    ProductT,
    "The law of the next observation: independent t's with 2α degrees of freedom."
);
forward_vector!(
    SphericalGaussianGamma,
    SphericalT,
    "The law of the next observation: a t with 2α degrees of freedom."
);
