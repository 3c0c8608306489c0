//! The inverse Wishart.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix};
use rand::Rng;
use rand::distr::Distribution;

use super::Wishart;
use crate::error::Result;
use crate::linalg::{Allocate, IntoSpd, Spd, nan_to_infinity};
use crate::traits::Density;

/// The inverse Wishart: the conjugate prior of a Gaussian's covariance.
///
/// The density is |Ψ|^{ν/2} |X|^{−(ν+D+1)/2} exp(−½ tr ΨX⁻¹) / (2^{νD/2} Γ_D(ν/2)), for real degrees
/// of freedom ν > D − 1 and a positive-definite scale Ψ. X⁻¹ is a [`Wishart`] with the rate Ψ. It is
/// SciPy's `invwishart(df, scale)` and Stan's `inv_wishart`.
///
/// ```
/// use bartlett::nalgebra::Matrix3;
/// use bartlett::prelude::*;
///
/// let prior = InverseWishart::new(2.2, Matrix3::identity())?;
/// let covariance = prior.sample(&mut bartlett::rand::rng());
/// // The draw is a factor, so it is usable even where its dense form rounds to singular.
/// let gaussian = MultivariateGaussian::from_covariance([0.0; 3], covariance)?;
/// assert!(gaussian.ln_pdf(&[0.0; 3]).is_finite());
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct InverseWishart<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of X⁻¹.
    pub(crate) inverse: Wishart<D>,
}

impl<D: Dim> InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the degrees of freedom ν and the scale Ψ.
    pub fn new(dof: f64, scale: impl IntoSpd<D>) -> Result<Self> {
        Ok(Self {
            inverse: Wishart::from_scale(dof, scale.into_spd("scale")?.into_inverse())?,
        })
    }

    /// The number D of rows in a draw.
    pub fn dim(&self) -> usize {
        self.inverse.dim()
    }

    /// The degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.inverse.dof()
    }

    /// The scale Ψ.
    pub fn scale(&self) -> Spd<D> {
        self.inverse.rate()
    }

    /// The log-density.
    ///
    /// # Panics
    /// If `x` is not D×D.
    #[track_caller]
    pub fn ln_pdf(&self, x: &Spd<D>) -> f64 {
        self.inverse.ln_kernel(x, !x.is_inverted()) - self.inverse.jacobian_power() * x.ln_det()
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &Spd<D>) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// (ν/2) ln |Ψ| − (νD/2) ln 2 − ln Γ_D(ν/2).
    pub fn ln_normalizer(&self) -> f64 {
        self.inverse.ln_normalizer()
    }

    /// ν − D − 1.
    fn excess(&self) -> f64 {
        self.dof() - (self.dim() + 1) as f64
    }

    /// The mean Ψ/(ν − D − 1), which exists for ν > D + 1.
    pub fn mean(&self) -> Option<Spd<D>> {
        (self.excess() > 0.0).then(|| self.scale().stretched(1.0 / self.excess().sqrt()))
    }

    /// The mode Ψ/(ν + D + 1).
    pub fn mode(&self) -> Spd<D> {
        self.scale()
            .stretched(1.0 / (self.dof() + (self.dim() + 1) as f64).sqrt())
    }

    /// Each entry's variance. It is infinite for ν ≤ D + 3, and undefined where the mean is.
    pub fn variance(&self) -> Option<OMatrix<f64, D, D>> {
        let (mean, e) = (self.mean()?.to_matrix(), self.excess());
        Some(mean.map_with_location(|i, j, x| {
            let spread =
                (e + 2.0) / (e + 1.0) * x * x + e / (e + 1.0) * mean[(i, i)] * mean[(j, j)];
            if e > 2.0 {
                nan_to_infinity(spread / (e - 2.0))
            } else {
                f64::INFINITY
            }
        }))
    }

    /// E ln |X|.
    pub fn mean_ln_det(&self) -> f64 {
        -self.inverse.mean_ln_det()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.inverse.entropy_with(-self.inverse.jacobian_power())
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        self.inverse.kl_divergence(&other.inverse)
    }

    /// The law of X⁻¹.
    pub fn inverse(&self) -> Wishart<D> {
        self.inverse.clone()
    }
}

impl<D: Dim> Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The law of Y⁻¹.
    pub fn inverse(&self) -> InverseWishart<D> {
        InverseWishart {
            inverse: self.clone(),
        }
    }
}

impl<D: Dim> Distribution<Spd<D>> for InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> Spd<D> {
        self.inverse.sample(rng).into_inverse()
    }
}

impl<D: Dim> Density for InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Point = Spd<D>;

    fn ln_density(&self, x: &Spd<D>) -> f64 {
        self.ln_pdf(x)
    }
}
