//! The joint prior of a regression's coefficients and noise.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::Running;
use crate::check;
use crate::error::Result;
use crate::family::matrix::{InverseWishart, MatrixGaussian, MatrixT};
use crate::linalg::{Allocate, IntoMatrix, IntoSpd, Spd, Structure, check_finite};
use crate::special::{LN_2PI, finite_or_zero};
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
#[derive(Clone, Debug)]
pub struct MatrixGaussianInverseWishart<K: Dim = Dyn, P: Dim = Dyn>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub(crate) coefficients: OMatrix<f64, K, P>,
    /// V, held by the factor of its inverse, which data add to.
    pub(crate) rows: Spd<K>,
    /// LᵀB for V⁻¹ = LLᵀ, as rotations carry it. While B is huge in directions that no row has
    /// reached, this keeps the digits of the other directions, which B rounds off. An entry that
    /// has overflowed is 0.
    pub(crate) whitened: OMatrix<f64, K, P>,
    /// The rounding that the diagonal of V⁻¹ has gathered: see [`worn`](crate::linalg::worn).
    pub(crate) wear: OVector<f64, K>,
    pub(crate) spread: Running<P, InverseWishart<P>>,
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
        Ok(Self {
            whitened: Self::whiten(&rows, &coefficients),
            coefficients,
            wear: OVector::<f64, K>::repeat_generic(rows.dim_generic(), nalgebra::U1, 1.0),
            rows,
            spread: Running::new(inverse_wishart),
        })
    }

    /// LᵀB, where `rows` is held as (LLᵀ)⁻¹.
    pub(crate) fn whiten(rows: &Spd<K>, coefficients: &OMatrix<f64, K, P>) -> OMatrix<f64, K, P> {
        coefficients.map_with_location(|i, j, _| {
            finite_or_zero(rows.held().column(i).dot(&coefficients.column(j)))
        })
    }

    /// The numbers k of regressors and p of responses.
    pub fn shape(&self) -> (usize, usize) {
        self.coefficients.shape()
    }

    /// The coefficients B₀, which are the mode of B.
    pub fn coefficients(&self) -> OMatrix<f64, K, P> {
        self.coefficients.clone()
    }

    /// The row covariance V.
    pub fn row_covariance(&self) -> Spd<K> {
        self.rows.clone()
    }

    /// The marginal law of the noise covariance Σ.
    pub fn inverse_wishart(&self) -> &InverseWishart<P> {
        self.spread.family()
    }

    /// The marginal law of the coefficients B: a matrix t with ν − p + 1 degrees of freedom.
    pub fn coefficient_marginal(&self) -> MatrixT<K, P> {
        MatrixT::from_parts(
            self.spread.predictive_dof(),
            self.given(self.inverse_wishart().scale()),
        )
    }

    /// The law of B, given the noise covariance.
    fn given(&self, noise: Spd<P>) -> MatrixGaussian<K, P> {
        MatrixGaussian::<K, P>::from_parts(self.coefficients(), self.row_covariance(), noise)
    }

    /// The log-density of coefficients and a noise covariance.
    ///
    /// # Panics
    /// If they are not k×p and p×p.
    #[track_caller]
    pub fn ln_pdf(&self, (coefficients, noise): &(OMatrix<f64, K, P>, Spd<P>)) -> f64 {
        self.inverse_wishart().ln_pdf(noise) + self.given(noise.clone()).ln_pdf(coefficients)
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
        -0.5 * p as f64 * (k as f64 * LN_2PI + self.rows.ln_det())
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
        let ((k, p), wishart) = (self.shape(), self.spread.wishart());
        wishart.entropy_with(-wishart.jacobian_power() - 0.5 * k as f64) + 0.5 * (k * p) as f64
            - self.ln_gaussian_normalizer()
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::shape("other", other.shape(), self.shape())?;
        let noise = self.inverse_wishart();
        let of_rows = noise.dim() as f64 * self.rows.discrepancy(&other.rows);
        let distance = other.given(noise.scale()).distance(&self.coefficients);
        Ok(
            noise.kl_divergence(other.inverse_wishart())?
                + 0.5 * (of_rows + noise.dof() * distance),
        )
    }
}

impl<K: Dim, P: Dim> Distribution<(OMatrix<f64, K, P>, Spd<P>)>
    for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> (OMatrix<f64, K, P>, Spd<P>) {
        let noise = self.inverse_wishart().sample(rng);
        (self.given(noise.clone()).sample(rng), noise)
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
        self.coefficients == other.coefficients
            && self.rows == other.rows
            && self.spread == other.spread
    }
}
