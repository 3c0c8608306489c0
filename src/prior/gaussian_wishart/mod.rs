//! The Gaussian–Wishart and the Gaussian–inverse-Wishart.

mod updates;

use std::fmt;
use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::joint::{Joint, WishartSpread, student};
use super::observation::axis_numbers;
use crate::check;
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Wishart, WishartForm};
use crate::family::vector::{Linear, MultivariateT, draw_point, evaluate_once};
use crate::kernel::Source;
use crate::linalg::{Allocate, Spd, VectorOf, root_deviance, square_zeros};
use crate::special::LN_2PI;
use crate::stats::{AxisNumbers, Store};
use crate::traits::Density;

/// The Gaussian–Wishart: the conjugate prior of a Gaussian's mean μ and precision Λ.
///
/// The density is N(μ | m, (κΛ)⁻¹) · W(Λ | ν, R), for a finite location m, a strength κ > 0 (how
/// many observations m is worth) and a [`Wishart`]. It is scikit-learn's prior in
/// `BayesianGaussianMixture`.
///
/// ```
/// use bartlett::nalgebra::{Matrix2, matrix};
/// use bartlett::prelude::*;
///
/// let prior = GaussianWishart::new([0.0, 0.0], 0.1, Wishart::from_rate(3.0, Matrix2::identity())?)?;
/// let data = matrix![1.0, 2.1; 1.4, 2.9; 0.7, 1.6; 1.1, 2.0];
/// let posterior = prior.posterior(&GaussianStats::from_rows(&data)?)?;
/// assert!(posterior.ln_predictive(&[1.0, 2.0]) > prior.ln_predictive(&[1.0, 2.0]));
///
/// let (mean, precision) = posterior.sample(&mut bartlett::rand::rng());
/// let model = MultivariateGaussian::from_precision(mean, precision)?; // factors nothing
/// assert_eq!(model.dim(), 2);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type GaussianWishart<D = Dyn> = GaussianJoint<D, Wishart<D>>;

/// The Gaussian–inverse-Wishart: the conjugate prior of a Gaussian's mean μ and covariance Σ.
///
/// The density is N(μ | m, Σ/κ) · IW(Σ | ν, Ψ), for a finite location m, a strength κ > 0 and an
/// [`InverseWishart`]. It is the same model as the [`GaussianWishart`] with the rate Ψ.
///
/// ```
/// use bartlett::nalgebra::Matrix2;
/// use bartlett::prelude::*;
///
/// let mut prior = GaussianInverseWishart::new([0.0, 0.0], 1.0, InverseWishart::new(4.0, Matrix2::identity())?)?;
/// prior.observe(&[2.0, -4.0])?;
/// assert_eq!(prior.location()[1], -2.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type GaussianInverseWishart<D = Dyn> = GaussianJoint<D, InverseWishart<D>>;

/// The one type behind [`GaussianWishart`] and [`GaussianInverseWishart`].
///
/// ```
/// use bartlett::nalgebra::{DMatrix, Dyn};
/// use bartlett::prelude::*;
/// use bartlett::matrix::WishartForm;
///
/// fn surprise<W: WishartForm<Dyn>>(prior: &GaussianJoint<Dyn, W>, x: &[f64]) -> f64 {
///     -prior.ln_predictive(x)
/// }
/// let prior = GaussianWishart::new(vec![0.0], 1.0, Wishart::from_rate(2.0, DMatrix::identity(1, 1))?)?;
/// assert!(surprise(&prior, &[9.0]) > surprise(&prior, &[0.0]));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct GaussianJoint<D: Dim, W>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) joint: FullJoint<D, W>,
    /// The constants of the expected log-likelihood, from its first use since the last change.
    expected_cache: OnceLock<Linear>,
}

/// What a prior with a full spread is made of.
pub(crate) type FullJoint<D, W> =
    Joint<OVector<f64, D>, OVector<AxisNumbers, D>, OMatrix<f64, D, D>, WishartSpread<D, W>>;

impl<D: Dim, W: WishartForm<D>> FullJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// The location is finite and as long as the spread, and the strength positive.
    pub fn of_wishart(location: OVector<f64, D>, strength: f64, spread: W) -> Self {
        let dim = location.shape_generic().0;
        Self::new(
            location,
            strength,
            WishartSpread::new(spread),
            Store::new(axis_numbers(dim), square_zeros(dim)),
        )
    }
}

/// A number for each entry of the mean and of the matrix.
type Entries<D> = (OVector<f64, D>, OMatrix<f64, D, D>);

impl<D: Dim> GaussianWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The marginal law of the precision Λ.
    pub fn wishart(&self) -> &Wishart<D> {
        &self.joint.spread.family
    }

    /// The mean (m, νR⁻¹).
    pub fn mean(&self) -> (OVector<f64, D>, Spd<D>) {
        (self.location(), self.wishart().mean())
    }

    /// The variance of each entry of μ and of Λ. Those of μ are infinite for D < ν ≤ D + 1, and
    /// the pair is `None` for ν ≤ D.
    pub fn variance(&self) -> Option<Entries<D>> {
        Some((self.mean_marginal().variances()?, self.wishart().variance()))
    }

    /// The joint mode (m, (ν − D)R⁻¹), which exists for ν > D.
    pub fn mode(&self) -> Option<(OVector<f64, D>, Spd<D>)> {
        let excess = self.wishart().dof() - self.dim() as f64;
        (excess > 0.0).then(|| {
            (
                self.location(),
                self.wishart().scale().stretched(excess.sqrt()),
            )
        })
    }
}

impl<D: Dim> GaussianInverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The marginal law of the covariance Σ.
    pub fn inverse_wishart(&self) -> &InverseWishart<D> {
        &self.joint.spread.family
    }

    /// The mean (m, Ψ/(ν − D − 1)), which exists for ν > D + 1.
    pub fn mean(&self) -> Option<(OVector<f64, D>, Spd<D>)> {
        Some((self.location(), self.inverse_wishart().mean()?))
    }

    /// The variance of each entry of μ and of Σ. Those of Σ are infinite for ν ≤ D + 3, and the
    /// pair is undefined where the mean is.
    pub fn variance(&self) -> Option<Entries<D>> {
        let of_covariance = self.inverse_wishart().variance()?;
        Some((self.mean_marginal().variances()?, of_covariance))
    }

    /// The joint mode (m, Ψ/(ν + D + 2)).
    pub fn mode(&self) -> (OVector<f64, D>, Spd<D>) {
        let divisor = self.inverse_wishart().dof() + (self.dim() + 2) as f64;
        (
            self.location(),
            self.inverse_wishart()
                .scale()
                .stretched(1.0 / divisor.sqrt()),
        )
    }
}

impl<D: Dim, W: WishartForm<D>> GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the location m, the strength κ, and the Wishart or inverse Wishart of the matrix.
    pub fn new(location: impl VectorOf<D>, strength: f64, spread: W) -> Result<Self> {
        let location =
            location.checked("location", spread.of_precision().held_scale().dim_generic())?;
        let strength = check::positive("strength", strength)?;
        Ok(Self::of(Joint::of_wishart(location, strength, spread)))
    }

    pub(crate) fn of(joint: FullJoint<D, W>) -> Self {
        Self {
            joint,
            expected_cache: OnceLock::new(),
        }
    }

    /// The length D of the mean.
    #[inline]
    pub fn dim(&self) -> usize {
        self.joint.location.len()
    }

    /// The location m.
    pub fn location(&self) -> OVector<f64, D> {
        self.joint.location.clone()
    }

    /// The strength κ.
    pub fn strength(&self) -> f64 {
        self.joint.strength()
    }

    /// The marginal law of the mean μ: a t with ν − D + 1 degrees of freedom.
    pub fn mean_marginal(&self) -> MultivariateT<D> {
        student(
            self.joint.spread.wishart(),
            self.location(),
            1.0 / self.strength().sqrt(),
        )
    }

    /// The log-density of a mean and a matrix.
    ///
    /// # Panics
    /// If either is not of dimension D.
    #[track_caller]
    pub fn ln_pdf(&self, (mean, matrix): &(OVector<f64, D>, Spd<D>)) -> f64 {
        check::assert_point_length(mean.len(), self.dim());
        let of_matrix = self.joint.spread.family.ln_density(matrix);
        let (whitening, ln_det) = if W::OF_COVARIANCE {
            (matrix.colouring().inverse(), -matrix.ln_det())
        } else {
            (matrix.colouring().transpose(), matrix.ln_det())
        };
        let radial = Linear {
            offset: self.ln_gaussian_normalizer() + 0.5 * ln_det,
            slope: -0.5 * self.strength(),
        };
        of_matrix
            + evaluate_once(
                &whitening,
                self.joint.location.as_slice(),
                mean.as_slice(),
                &radial,
            )
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(OVector<f64, D>, Spd<D>)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// (D/2) ln(κ/2π), plus the log normaliser of the matrix's law.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_gaussian_normalizer() + self.joint.spread.wishart().ln_normalizer()
    }

    fn ln_gaussian_normalizer(&self) -> f64 {
        0.5 * self.dim() as f64 * (self.strength().ln() - LN_2PI)
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        // The Gaussian's entropy holds −½ E ln |Λ|.
        let wishart = self.joint.spread.wishart();
        let power = if W::OF_COVARIANCE {
            -wishart.jacobian_power()
        } else {
            wishart.jacobian_power()
        };
        wishart.entropy_with(power - 0.5) + 0.5 * self.dim() as f64 - self.ln_gaussian_normalizer()
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let wishart = self.joint.spread.wishart();
        let (of_matrix, distance) = self.joint.divergence_and_distance(&other.joint)?;
        let of_strength =
            self.dim() as f64 * root_deviance(other.strength().sqrt(), self.strength().sqrt(), 1.0);
        Ok(of_matrix + 0.5 * (of_strength + distance * wishart.dof() * other.strength()))
    }
}

impl<D: Dim, W: WishartForm<D>> Distribution<(OVector<f64, D>, Spd<D>)> for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> (OVector<f64, D>, Spd<D>) {
        let covariance = self.joint.spread.wishart().sample(rng).into_inverse();
        let (mut mean, stretch) = (self.location(), 1.0 / self.strength().sqrt());
        draw_point(
            &covariance,
            self.joint.location.as_slice(),
            &mut Source(rng, Some(|_: &mut G| stretch)),
            mean.as_mut_slice(),
        );
        (mean, W::convert(covariance.into_inverse()))
    }
}

impl<D: Dim, W: WishartForm<D>> Density for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Point = (OVector<f64, D>, Spd<D>);

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}

impl<D: Dim, W: WishartForm<D>> PartialEq for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.joint == other.joint
    }
}

impl<D: Dim, W: WishartForm<D>> fmt::Debug for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.joint.fmt(f)
    }
}
