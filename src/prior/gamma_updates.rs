//! The updates of the Gaussian–gamma priors: diagonal, spherical and scalar.

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use super::forward::{forward_conjugate, update_methods};
use super::joint::Joint;
use super::{
    DiagonalGaussianGamma, Precisions, RunningGamma, SphericalGaussianGamma, VectorGaussianGamma,
};
use super::{GaussianGamma, GaussianInverseGamma};
use crate::check;
use crate::error::Result;
use crate::family::scalar::{InverseGamma, StudentT};
use crate::family::vector::{ProductT, SphericalT};
use crate::linalg::{Allocate, AsVector};
use crate::stats::scatter::Summarise;
use crate::stats::{DiagonalStats, ScalarStats, Scatter, VectorStats};
use crate::traits::ConjugatePrior;

impl<D: Dim, P: Precisions> Joint for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocate<D>,
{
    type Spread = RunningGamma<P>;

    #[inline]
    fn parts(&self) -> (&[f64], f64, &Self::Spread) {
        (self.location.as_slice(), self.strength, &self.spread)
    }

    #[inline]
    fn parts_mut(&mut self) -> (&mut [f64], &mut f64, &mut Self::Spread) {
        (
            self.location.as_mut_slice(),
            &mut self.strength,
            &mut self.spread,
        )
    }
}

impl<D: Dim, P: Precisions> VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocate<D>,
{
    /// The prior after a batch of weight n, mean x̄ and sums of squares cᵢ.
    ///
    /// κ′ = κ + n and m′ = m + (n/κ′)(x̄ − m). Each axis adds n/2 to the shape of its precision, and
    /// (cᵢ + (κn/κ′)(x̄ᵢ − mᵢ)²)/2 to the rate.
    pub fn posterior(&self, stats: &VectorStats<D, impl Scatter<D>>) -> Result<Self> {
        Ok(self.updated(stats.summary())?.0)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &VectorStats<D, impl Scatter<D>>) -> Result<f64> {
        Ok(self.updated(stats.summary())?.1)
    }

    /// The log-density of the next observation, without building its law.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_next(x)
    }

    update_methods!("O(D)", x: &(impl AsVector + ?Sized));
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
                self.student(self.share())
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

/// A scalar prior, which is updated as the spherical one of a single axis.
trait OneAxis: Copy {
    fn widen(&self) -> SphericalGaussianGamma<U1>;

    fn narrow(prior: SphericalGaussianGamma<U1>) -> Result<Self>;

    /// Where no `weight` has gone in, the prior stays as it was given.
    fn after(&self, weight: f64, updated: SphericalGaussianGamma<U1>) -> Result<Self> {
        if weight == 0.0 {
            Ok(*self)
        } else {
            Self::narrow(updated)
        }
    }

    fn step(&mut self, x: f64, weight: f64) -> Result<()> {
        let mut prior = self.widen();
        prior.step(&[check::finite("x", x)?], weight)?;
        *self = self.after(weight, prior)?;
        Ok(())
    }
}

impl OneAxis for GaussianGamma {
    fn widen(&self) -> SphericalGaussianGamma<U1> {
        (*self).into()
    }

    fn narrow(prior: SphericalGaussianGamma<U1>) -> Result<Self> {
        Ok(prior.into())
    }
}

impl OneAxis for GaussianInverseGamma {
    fn widen(&self) -> SphericalGaussianGamma<U1> {
        self.gaussian_gamma().widen()
    }

    fn narrow(prior: SphericalGaussianGamma<U1>) -> Result<Self> {
        let inverse_gamma = InverseGamma::new(prior.shape(), prior.spread.rates)?;
        let mut scalar = Self::new(prior.location[0], prior.strength, inverse_gamma)?;
        let history = &mut scalar.in_precision.history;
        (history.wear, history.released) = (prior.spread.wear, prior.spread.released);
        Ok(scalar)
    }
}

/// Writes the calls and the [`ConjugatePrior`] of a scalar prior.
macro_rules! forward_scalar {
    ($prior:ty) => {
        impl $prior {
            /// The prior after a batch of weight n, mean x̄ and sum of squares c:
            ///
            /// κ′ = κ + n, m′ = m + (n/κ′)(x̄ − m), α′ = α + n/2, β′ = β + (c + (κn/κ′)(x̄ − m)²)/2.
            pub fn posterior(&self, stats: &ScalarStats) -> Result<Self> {
                self.after(stats.weight(), self.widen().updated(stats.summary())?.0)
            }

            /// The log marginal likelihood of a batch.
            pub fn ln_evidence(&self, stats: &ScalarStats) -> Result<f64> {
                Ok(self.widen().updated(stats.summary())?.1)
            }

            /// The law of the next observation: a t with 2α degrees of freedom.
            pub fn predictive(&self) -> StudentT {
                let prior = self.widen();
                prior.spread.student(prior.share(), self.location())
            }

            /// The log-density of the next observation, without building the t.
            pub fn ln_predictive(&self, x: f64) -> f64 {
                self.widen().ln_next(&[x])
            }

            update_methods!("constant time", x: f64);
        }

        impl ConjugatePrior for $prior {
            type Stats = ScalarStats;
            type Observation = f64;
            type Given = ();
            type Predictive = StudentT;

            forward_conjugate!(&x => x);
        }
    };
}

forward_scalar!(GaussianGamma);
forward_scalar!(GaussianInverseGamma);
