//! The joint prior of a regression's coefficients and noise.

mod divergence;
mod predictive;
mod row_covariance;
mod updates;

use std::fmt;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix};
use rand::Rng;
use rand::distr::Distribution;

use self::row_covariance::{EXACT_DRAWS, EXACT_ENTRIES};
use super::joint::predictive_dof;
use crate::check;
use crate::error::Result;
use crate::family::matrix::{InverseWishart, MatrixGaussian, MatrixT, Wishart};
use crate::linalg::{Allocate, IntoMatrix, IntoSpd, Spd, check_finite};
use crate::special::LN_2PI;
use crate::stats::Design;
use crate::traits::Density;

/// The conjugate prior of the regression Y = XB + E, where B is k×p, and each row of E is Gaussian
/// with the covariance Σ.
///
/// The density is MN(B | B₀, V, Σ) · IW(Σ | ν, Ψ), for finite coefficients B₀, a k×k row covariance
/// V, which is in units of the noise, and an [`InverseWishart`]. With the one regressor 1, it is the
/// [`GaussianInverseWishart`](crate::GaussianInverseWishart) of strength 1/V.
///
/// ```
/// use bartlett::nalgebra::{Matrix2, Vector2, matrix};
/// use bartlett::prelude::*;
///
/// let noise = InverseWishart::new(3.0, matrix![0.1])?;
/// let prior = MatrixGaussianInverseWishart::new(Vector2::zeros(), Matrix2::identity() * 1e6, noise)?;
/// let x = matrix![1.0, 0.0; 1.0, 1.0; 1.0, 2.0]; // an intercept and a slope
/// let posterior = prior.posterior(&RegressionStats::from_rows(&x, &matrix![1.0; 3.1; 5.0])?)?;
/// assert!((posterior.coefficients()[1] - 2.0).abs() < 1e-5);
/// assert!((posterior.predictive(&[1.0, 3.0])?.location()[0] - 7.03).abs() < 0.01);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct MatrixGaussianInverseWishart<K: Dim = Dyn, P: Dim = Dyn>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub(crate) first: Parameters<K, P>,
    /// The sums of the data, and the factor of those with the first parameters, in two floats.
    pub(crate) design: Design<K, P>,
    /// What that factor gives.
    pub(crate) now: Parameters<K, P>,
}

/// B₀, V and the law of Σ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameters<K: Dim, P: Dim>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub coefficients: OMatrix<f64, K, P>,
    /// V, held by the factor of its inverse, which data add to.
    pub rows: Spd<K>,
    /// Held by the factor of Ψ.
    pub noise: InverseWishart<P>,
}

/// A number for each entry of the coefficients and of the noise covariance.
type Entries<K, P> = (OMatrix<f64, K, P>, OMatrix<f64, P, P>);

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// From the coefficients B₀, their row covariance V and the law of the noise covariance.
    pub fn new(
        coefficients: impl IntoMatrix<K, P>,
        row_covariance: impl IntoSpd<K>,
        inverse_wishart: InverseWishart<P>,
    ) -> Result<Self> {
        let (coefficients, mut rows) = (
            coefficients.into_matrix("coefficients")?,
            row_covariance.into_spd("row_covariance")?,
        );
        check::shape(
            "coefficients",
            coefficients.shape(),
            (rows.dim(), inverse_wishart.dim()),
        )?;
        check_finite("coefficients", &coefficients)?;
        rows.set_form(true);
        let mut noise = inverse_wishart;
        noise
            .inverse
            .revise(noise.dof(), |scale| scale.set_form(true));
        let (k, p) = coefficients.shape_generic();
        let mut design = Design::new(["coefficients"; 2], k, p)?;
        let first = Parameters {
            coefficients,
            rows,
            noise,
        };
        design.revise(|_, factor| {
            first.write_factor(factor);
            Ok(())
        })?;
        Ok(Self {
            now: first.clone(),
            design,
            first,
        })
    }

    /// The law of Σ⁻¹.
    fn wishart(&self) -> &Wishart<P> {
        &self.now.noise.inverse
    }

    /// The numbers k of regressors and p of responses.
    pub fn shape(&self) -> (usize, usize) {
        self.now.coefficients.shape()
    }

    /// The coefficients B₀, which are the mode of B.
    pub fn coefficients(&self) -> OMatrix<f64, K, P> {
        self.now.coefficients.clone()
    }

    /// The row covariance V. It takes O(k³) time if the regressors are nearly collinear.
    pub fn row_covariance(&self) -> Spd<K> {
        self.rows_within(EXACT_ENTRIES)
    }

    /// The marginal law of the noise covariance Σ.
    pub fn inverse_wishart(&self) -> &InverseWishart<P> {
        &self.now.noise
    }

    /// The marginal law of the coefficients B: a matrix t with ν − p + 1 degrees of freedom.
    pub fn coefficient_marginal(&self) -> MatrixT<K, P> {
        MatrixT::from_parts(
            predictive_dof(self.wishart()),
            self.given(self.row_covariance(), self.inverse_wishart().scale()),
        )
    }

    /// The law of B, given V and the noise covariance.
    fn given(&self, rows: Spd<K>, noise: Spd<P>) -> MatrixGaussian<K, P> {
        MatrixGaussian::<K, P>::from_parts(self.coefficients(), rows, noise)
    }

    /// The log-density of coefficients and a noise covariance.
    ///
    /// # Panics
    /// If they are not k×p and p×p.
    #[track_caller]
    pub fn ln_pdf(&self, (coefficients, noise): &(OMatrix<f64, K, P>, Spd<P>)) -> f64 {
        let given = self.given(self.now.rows.clone(), noise.clone());
        self.inverse_wishart().ln_pdf(noise) + given.ln_pdf(coefficients)
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(OMatrix<f64, K, P>, Spd<P>)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// −(kp/2) ln 2π − (p/2) ln |V|, plus the log normaliser of the inverse Wishart.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_gaussian_normalizer() + self.inverse_wishart().ln_normalizer()
    }

    fn ln_gaussian_normalizer(&self) -> f64 {
        let (k, p) = self.shape();
        -0.5 * p as f64 * (k as f64 * LN_2PI + self.now.rows.ln_det())
    }

    /// The mean (B₀, Ψ/(ν − p − 1)), which exists for ν > p + 1.
    pub fn mean(&self) -> Option<(OMatrix<f64, K, P>, Spd<P>)> {
        Some((self.coefficients(), self.inverse_wishart().mean()?))
    }

    /// The variance of each entry of B and of Σ. Those of Σ are infinite for ν ≤ p + 3, and the
    /// pair is undefined where the mean is.
    pub fn variance(&self) -> Option<Entries<K, P>> {
        let of_noise = self.inverse_wishart().variance()?;
        Some((self.coefficient_marginal().variance()?, of_noise))
    }

    /// The joint mode (B₀, Ψ/(ν + k + p + 1)).
    pub fn mode(&self) -> (OMatrix<f64, K, P>, Spd<P>) {
        let ((k, p), noise) = (self.shape(), self.inverse_wishart());
        let divisor = noise.dof() + (k + p + 1) as f64;
        (
            self.coefficients(),
            noise.scale().stretched(1.0 / divisor.sqrt()),
        )
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        // The Gaussian's entropy holds (k/2) E ln |Σ|.
        let ((k, p), wishart) = (self.shape(), self.wishart());
        wishart.entropy_with(-wishart.jacobian_power() - 0.5 * k as f64) + 0.5 * (k * p) as f64
            - self.ln_gaussian_normalizer()
    }
}

impl<K: Dim, P: Dim> Distribution<(OMatrix<f64, K, P>, Spd<P>)>
    for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> (OMatrix<f64, K, P>, Spd<P>) {
        let noise = self.inverse_wishart().sample(rng);
        let given = self.given(self.rows_within(EXACT_DRAWS), noise.clone());
        (given.sample(rng), noise)
    }
}

impl<K: Dim, P: Dim> Density for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type Point = (OMatrix<f64, K, P>, Spd<P>);

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}

impl<K: Dim, P: Dim> PartialEq for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn eq(&self, other: &Self) -> bool {
        self.rebuilt() == other.rebuilt()
    }
}

impl<K: Dim, P: Dim> fmt::Debug for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MatrixGaussianInverseWishart")
            .field(&self.now)
            .finish()
    }
}
