//! The gradients of the log-likelihoods of Gaussians whose axes are independent.

use nalgebra::{DefaultAllocator, Dim, Dyn, OVector, U1};

use super::{finite, likelihood_calls};
use crate::check;
use crate::error::Result;
use crate::family::scalar::Gaussian;
use crate::family::vector::{DiagonalGaussian, SphericalGaussian, VectorGaussian};
use crate::kernel::Points;
use crate::linalg::{Allocate, Covariance, Metric};
use crate::special::Sum;
use crate::stats::{DiagonalStats, ScalarStats, Scatter, Summed, Sums, VectorStats};

/// The gradient of a [`Gaussian`]'s log-likelihood.
///
/// ```
/// use bartlett::prelude::*;
///
/// let stats = ScalarStats::from_slice(&[-1.0, 7.0])?;
/// let (_, gradient) = Gaussian::from_std_dev(1.0, 2.0)?.ln_likelihood_with_gradient(&stats)?;
/// assert!((gradient.mean() - 1.0).abs() < 1e-15 && (gradient.std_dev() - 4.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussianGradient {
    /// 1/σ.
    whitening: f64,
    /// Σ z and Σ (z² − 1), over the whitened data z.
    sum: f64,
    excess: f64,
}

impl GaussianGradient {
    /// That of one axis, and its Σ z².
    fn of_axis(sums: Sums<'_>, axis: usize, mean: f64, whitening: f64) -> (Self, f64) {
        let weight = sums.weight();
        let offset = if weight > 0.0 {
            sums.offset(axis, mean) * whitening
        } else {
            0.0
        };
        let sum = weight * offset;
        let squares = sums.squares(axis) * whitening * whitening + sum * offset;
        (
            Self {
                whitening,
                sum,
                excess: squares - weight,
            },
            squares,
        )
    }

    /// In the mean μ.
    pub fn mean(&self) -> f64 {
        self.sum * self.whitening
    }

    /// In the standard deviation σ.
    pub fn std_dev(&self) -> f64 {
        self.excess * self.whitening
    }

    /// In the variance σ².
    pub fn variance(&self) -> f64 {
        0.5 * self.std_dev() * self.whitening
    }

    /// In the precision 1/σ².
    pub fn precision(&self) -> f64 {
        -0.5 * self.excess / self.whitening / self.whitening
    }
}

impl Gaussian {
    /// The log-likelihood of the data in `stats`, and its gradient in the parameters.
    pub fn ln_likelihood_with_gradient(
        &self,
        stats: &ScalarStats,
    ) -> Result<(f64, GaussianGradient)> {
        let whitening = self.std_dev().recip();
        let (gradient, squares) =
            GaussianGradient::of_axis(stats.sums(), 0, self.mean(), whitening);
        Ok((
            finite(stats.weight() * self.ln_normalizer() - 0.5 * squares)?,
            gradient,
        ))
    }
}

/// The gradient of a [`DiagonalGaussian`]'s log-likelihood.
///
/// ```
/// use bartlett::prelude::*;
///
/// let model = DiagonalGaussian::from_variances([0.0, 0.0], [4.0, 1.0])?;
/// let (_, gradient) = model.ln_likelihood_with_gradient_rows(&[[4.0, 1.0]])?;
/// assert_eq!(gradient.variances().as_slice(), [0.375, 0.0]);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DiagonalGaussianGradient<D: Dim = Dyn>(OVector<GaussianGradient, D>)
where
    DefaultAllocator: Allocate<D>;

impl<D: Dim> DiagonalGaussianGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// `gaussian` has independent axes.
    fn new(
        gaussian: &VectorGaussian<D, impl Covariance<D>>,
        sums: Sums<'_>,
    ) -> Result<(f64, Self)> {
        check::dimension("stats", sums.dim(), gaussian.dim())?;
        let ((mean, covariance), mut distances) = (gaussian.parts(), Sum::default());
        let mut whitening =
            OVector::<f64, D>::from_element_generic(mean.shape_generic().0, U1, 1.0);
        covariance.metric().whiten_point(whitening.as_mut_slice());
        let axes = whitening.map_with_location(|axis, _, whitening| {
            let (gradient, squares) = GaussianGradient::of_axis(sums, axis, mean[axis], whitening);
            distances.add(squares);
            gradient
        });
        let ln_likelihood = sums.weight() * gaussian.ln_normalizer() - 0.5 * distances.value();
        Ok((finite(ln_likelihood)?, Self(axes)))
    }

    /// In the mean μ.
    pub fn mean(&self) -> OVector<f64, D> {
        self.0.map(|axis| axis.mean())
    }

    /// In each axis's variance.
    pub fn variances(&self) -> OVector<f64, D> {
        self.0.map(|axis| axis.variance())
    }

    /// In each axis's precision.
    pub fn precisions(&self) -> OVector<f64, D> {
        self.0.map(|axis| axis.precision())
    }
}

/// The gradient of a [`SphericalGaussian`]'s log-likelihood.
///
/// ```
/// use bartlett::prelude::*;
///
/// let model = SphericalGaussian::from_variance([0.0, 0.0], 1.0)?;
/// let (_, gradient) = model.ln_likelihood_with_gradient_rows(&[[3.0, 1.0]])?;
/// assert_eq!(gradient.variance(), 4.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SphericalGaussianGradient<D: Dim = Dyn>(DiagonalGaussianGradient<D>)
where
    DefaultAllocator: Allocate<D>;

impl<D: Dim> SphericalGaussianGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn new(gaussian: &SphericalGaussian<D>, sums: Sums<'_>) -> Result<(f64, Self)> {
        DiagonalGaussianGradient::new(gaussian, sums).map(|(value, axes)| (value, Self(axes)))
    }

    /// In the mean μ.
    pub fn mean(&self) -> OVector<f64, D> {
        self.0.mean()
    }

    /// In the variance that all axes share.
    pub fn variance(&self) -> f64 {
        self.pooled().variance()
    }

    /// In the precision that all axes share.
    pub fn precision(&self) -> f64 {
        self.pooled().precision()
    }

    fn pooled(&self) -> GaussianGradient {
        let axes = self.0.0.as_slice();
        let excess = Sum::of(axes.iter().map(|axis| axis.excess));
        GaussianGradient { excess, ..axes[0] }
    }
}

/// Writes a family's calls, which forward to its gradient's `new`.
macro_rules! calls_on_sums {
    ($family:ident, $gradient:ident) => {
        impl<D: Dim> $family<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            /// The log-likelihood of the data in `stats`, and its gradient in the parameters. It
            /// takes O(D) time, however many they are.
            pub fn ln_likelihood_with_gradient<E: Dim>(
                &self,
                stats: &VectorStats<E, impl Scatter<E>>,
            ) -> Result<(f64, $gradient<D>)>
            where
                DefaultAllocator: Allocate<E>,
            {
                $gradient::<D>::new(self, stats.sums())
            }

            likelihood_calls! { $gradient<D>,
                /// It takes O(ND) time, and refuses data that are not finite.
            }

            fn differentiate_batch(&self, points: Points<'_>) -> Result<(f64, $gradient<D>)> {
                self.ln_likelihood_with_gradient(&DiagonalStats::<D>::from_batch(points, None)?)
            }
        }
    };
}

calls_on_sums!(DiagonalGaussian, DiagonalGaussianGradient);
calls_on_sums!(SphericalGaussian, SphericalGaussianGradient);
