//! The variational scores of a mixture whose weights and components are uncertain.

use nalgebra::{DefaultAllocator, Dim, U1};

use super::scorers::{Gaussians, Scored};
use super::{Component, Mixture, Summarised};
use crate::check;
use crate::error::Result;
use crate::family::matrix::WishartForm;
use crate::family::scalar::Gaussian;
use crate::family::vector::{DiagonalGaussian, Dirichlet, MultivariateGaussian, SphericalGaussian};
use crate::kernel::Score;
use crate::linalg::Allocate;
use crate::prior::{
    DiagonalGaussianGamma, GaussianGamma, GaussianInverseGamma, GaussianInverseWishart,
    GaussianJoint, GaussianWishart, SphericalGaussianGamma,
};

/// A component of [`Mixture::expected`]. Its score, E ln N(x | μ, Λ⁻¹), is the log-density of the
/// Gaussian with the mean E μ and the precision E Λ, less a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Expected<G> {
    gaussian: G,
    /// The score at the mean.
    peak: f64,
}

impl<G> Expected<G> {
    /// The Gaussian with the mean E μ and the precision E Λ.
    pub fn gaussian(&self) -> &G {
        &self.gaussian
    }
}

impl<G: Component> Component for Expected<G> {
    fn shape(&self) -> (usize, usize) {
        self.gaussian.shape()
    }
}

impl<G: Gaussians> Scored for Expected<G> {
    fn scorer(&self) -> Box<dyn Score + '_> {
        self.gaussian.scorer_with(self.peak)
    }
}

impl<G: Gaussians + Summarised> Summarised for Expected<G> {
    type Stats = G::Stats;
}

/// A joint prior of a Gaussian's mean and spread.
pub trait JointPrior {
    /// The Gaussian whose parameters it draws.
    type Gaussian;

    /// Its expected log-likelihood, as a component.
    fn expected(&self) -> Result<Expected<Self::Gaussian>>;
}

impl<G: Component> Mixture<Expected<G>> {
    /// The scores of a variational mixture (Bishop 2006, §10.2): E ln πₖ under `proportions`, plus
    /// each prior's expected log-likelihood.
    ///
    /// They stand in for the weights and the log-densities in every batch call, so the
    /// log-likelihood of an E-step is the data's term of the lower bound. The scores are no density,
    /// so there are no draws or moments. [`weights`](Self::weights) is the mean of `proportions`.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let data = [[0.1, 0.3], [-0.2, 0.1], [4.9, 5.2], [5.3, 4.8], [5.0, 5.1]];
    /// let prior = |centre| DiagonalGaussianGamma::new([centre; 2], 0.1, 2.0, [1.0; 2]);
    /// let (proportions, priors) = (Dirichlet::new([1.0; 2])?, [prior(1.0)?, prior(4.0)?]);
    ///
    /// let (stats, _) = Mixture::expected(&proportions, &priors)?.expected_stats_rows(&data)?;
    /// assert!((stats[1].weight() - 3.0).abs() < 1e-6);
    /// assert!(priors[1].posterior(&stats[1])?.location()[0] > 5.0);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn expected<K: Dim>(
        proportions: &Dirichlet<K>,
        priors: &[impl JointPrior<Gaussian = G>],
    ) -> Result<Self>
    where
        DefaultAllocator: Allocate<K>,
    {
        check::length("priors", priors.len(), proportions.dim())?;
        let components = priors
            .iter()
            .map(JointPrior::expected)
            .collect::<Result<_>>()?;
        Ok(Self {
            ln_weights: proportions.mean_ln().as_slice().into(),
            ..Self::new(proportions.concentrations(), components)?
        })
    }
}

impl<D: Dim, W: WishartForm<D>> JointPrior for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Gaussian = MultivariateGaussian<D>;

    fn expected(&self) -> Result<Expected<Self::Gaussian>> {
        let precision = self.joint.spread.wishart().mean();
        Ok(Expected {
            gaussian: MultivariateGaussian::from_parts(self.location(), precision.into_inverse()),
            peak: self.expected_ln_likelihood(&self.location()),
        })
    }
}

impl<D: Dim> JointPrior for DiagonalGaussianGamma<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Gaussian = DiagonalGaussian<D>;

    fn expected(&self) -> Result<Expected<Self::Gaussian>> {
        let (mean, precisions) = self.mean();
        Ok(Expected {
            peak: self.expected_ln_likelihood(&mean),
            gaussian: DiagonalGaussian::from_precisions(mean, precisions)?,
        })
    }
}

impl<D: Dim> JointPrior for SphericalGaussianGamma<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Gaussian = SphericalGaussian<D>;

    fn expected(&self) -> Result<Expected<Self::Gaussian>> {
        let (mean, precision) = self.mean();
        Ok(Expected {
            peak: self.expected_ln_likelihood(&mean),
            gaussian: SphericalGaussian::from_precision(mean, precision)?,
        })
    }
}

/// The scalar priors are those of a 1×1 matrix.
macro_rules! forward_scalar_prior {
    ($($prior:ty => $joint:ty),+) => {$(
        impl JointPrior for $prior {
            type Gaussian = Gaussian;

            fn expected(&self) -> Result<Expected<Gaussian>> {
                let Expected { gaussian, peak } = <$joint>::from(*self).expected()?;
                let gaussian = gaussian.try_into()?;
                Ok(Expected { gaussian, peak })
            }
        }
    )+};
}

forward_scalar_prior!(GaussianGamma => GaussianWishart<U1>, GaussianInverseGamma => GaussianInverseWishart<U1>);
