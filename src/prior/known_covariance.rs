//! The prior of a Gaussian's mean, where its covariance is known.

use std::fmt::{self, Debug};
use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use super::forward::{forward_conjugate, update_methods};
use super::observation::{Lent, Point, PointOf, axis_numbers};
use crate::check;
use crate::error::Result;
use crate::family::scalar::Gaussian;
use crate::family::vector::MultivariateGaussian;
use crate::kernel::with_slice;
use crate::linalg::{Allocate, IntoSpd, Spd, nan_to_infinity};
use crate::special::LN_2PI;
use crate::stats::{AxisNumbers, Flat, GaussianStats, ScalarStats, StatsOf, Store, Summed, Sums};
use crate::traits::{ConjugatePrior, Density};

/// A Gaussian prior N(m, V) on the mean of a Gaussian whose covariance Σ is known.
///
/// With a [`Gaussian`] prior, Σ is a variance, the statistics are [`ScalarStats`], and observations
/// are passed by value. With a [`MultivariateGaussian`], they are [`GaussianStats`], and
/// observations are passed by reference.
///
/// It keeps the first prior, and the sums of the data. So `observe` and `forget` take
/// O(D), and only what has been observed can be forgotten. The first prediction
/// after a change takes O(D³), and later ones O(D²).
///
/// ```
/// use bartlett::nalgebra::{Matrix2, matrix};
/// use bartlett::prelude::*;
///
/// let mut level = KnownCovariance::new(Gaussian::from_variance(0.0, 3.0)?, 1.0)?;
/// level.observe(4.0)?;
/// assert!((level.prior().mean() - 3.0).abs() < 1e-14);
///
/// let vague = MultivariateGaussian::from_covariance([0.0, 0.0], Matrix2::identity() * 1e12)?;
/// let mut position = KnownCovariance::new(vague, matrix![2.0, 0.5; 0.5, 1.0])?;
/// position.observe(&[7.0, -3.0])?;
/// assert!((position.predictive().variances()[0] - 4.0).abs() < 1e-9);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct KnownCovariance<P: MeanPrior>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    pub(crate) first: P,
    noise: Spd<P::Dim>,
    noise_variances: OVector<f64, P::Dim>,
    pub(crate) sums: Store<OVector<AxisNumbers, P::Dim>, [f64; 0]>,
    current: OnceLock<Current<P::Dim>>,
}

/// The laws of the mean and of the next observation.
#[derive(Clone, Debug)]
struct Current<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    mean: MultivariateGaussian<D>,
    next: MultivariateGaussian<D>,
}

/// A family that can be the prior of a [`KnownCovariance`]: a [`Gaussian`] or a
/// [`MultivariateGaussian`]. Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Gaussian` or a `MultivariateGaussian`"
)]
#[allow(private_bounds, reason = "how a prior is updated is private")]
pub trait MeanPrior: OfMean<Self::Dim> + Density<Point: Point> + Clone + Debug + PartialEq {
    /// The dimension of an observation.
    type Dim: Dim;
    /// The statistics of a batch.
    type Stats: Summed;
}

/// The operations behind [`MeanPrior`].
pub(crate) trait OfMean<D: Dim> {
    fn widen(&self) -> MultivariateGaussian<D>
    where
        DefaultAllocator: Allocate<D>;

    fn narrow(gaussian: &MultivariateGaussian<D>) -> Self
    where
        DefaultAllocator: Allocate<D>;
}

/// What may be passed for the covariance beside a prior `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a covariance for this prior",
    note = "a `Gaussian` takes a variance, and a `MultivariateGaussian` a square matrix or an `Spd`"
)]
pub trait CovarianceOf<P: MeanPrior>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    /// The covariance, validated and factored.
    fn into_covariance(self) -> Result<Spd<P::Dim>>;
}

impl<P: MeanPrior> KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    /// From the law of the mean, and the covariance Σ of an observation about it.
    pub fn new(prior: P, covariance: impl CovarianceOf<P>) -> Result<Self> {
        Self::with_noise(prior, covariance.into_covariance()?)
    }

    pub(crate) fn with_noise(prior: P, noise: Spd<P::Dim>) -> Result<Self> {
        check::dimension("covariance", noise.dim(), prior.widen().dim())?;
        Ok(Self {
            first: prior,
            noise_variances: noise.diagonal(),
            sums: Store::new(axis_numbers(noise.dim_generic()), []),
            noise,
            current: OnceLock::new(),
        })
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.noise.dim()
    }

    /// The covariance Σ, which is 1×1 for a scalar prior.
    pub fn covariance(&self) -> Spd<P::Dim> {
        self.noise.clone()
    }

    /// The law of the mean, given all the data so far.
    pub fn prior(&self) -> P {
        if self.sums.read().is_empty() {
            self.first.clone()
        } else {
            P::narrow(&self.current().mean)
        }
    }

    fn current(&self) -> &Current<P::Dim> {
        self.current.get_or_init(|| {
            let (sums, first) = (self.sums.read(), self.first.widen());
            let mean = if sums.is_empty() {
                first
            } else {
                product(&first, &self.likelihood(sums)).0
            };
            let next =
                MultivariateGaussian::from_parts(mean.mean(), mean.parts().1.plus(&self.noise));
            Current { mean, next }
        })
    }

    /// N(x̄, Σ/n), to which the likelihood of the mean is proportional.
    fn likelihood(&self, sums: Sums<'_>) -> MultivariateGaussian<P::Dim> {
        let mean = self
            .noise_variances
            .map_with_location(|axis, _, _| sums.mean(axis));
        MultivariateGaussian::from_parts(
            mean,
            self.covariance().stretched(sums.weight().sqrt().recip()),
        )
    }

    /// The prior after a batch of weight n and mean x̄:
    ///
    /// V′⁻¹ = V⁻¹ + nΣ⁻¹, m′ = V′(V⁻¹m + nΣ⁻¹x̄).
    pub fn posterior(&self, stats: &impl StatsOf<P::Stats>) -> Result<Self> {
        check::dimension("stats", stats.sums().dim(), self.dim())?;
        let mut posterior = self.clone();
        posterior.current.take();
        posterior
            .sums
            .write()
            .merge("stats", stats.sums())
            .map(|()| posterior)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &impl StatsOf<P::Stats>) -> Result<f64> {
        let (sums, dim) = (stats.sums(), self.dim() as f64);
        check::dimension("stats", sums.dim(), self.dim())?;
        if sums.is_empty() {
            return Ok(0.0);
        }
        let (_, of_mean) = product(&self.current().mean, &self.likelihood(sums));
        let (weight, distances) = (
            sums.weight(),
            sums.whitened_trace(self.noise.colouring().inverse())?,
        );
        let normalizers = (weight - 1.0) * (dim * LN_2PI + self.noise.ln_det()) + dim * weight.ln();
        Ok(-nan_to_infinity(
            0.5 * (normalizers + nan_to_infinity(distances)) - of_mean,
        ))
    }

    /// The law of the next observation, N(m, V + Σ).
    pub fn predictive(&self) -> P {
        P::narrow(&self.current().next)
    }

    /// The log-density of the next observation.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: impl PointOf<P::Point>) -> f64 {
        self.current().next.ln_pdf(&x.view())
    }

    update_methods!(all "O(D)", x: impl PointOf<P::Point>);

    fn step(&mut self, x: impl PointOf<P::Point>, weight: f64) -> Result<()> {
        x.check_number()?;
        check::length("x", x.view().len(), self.dim())?;
        // A mean near zero needs its digits only on the scale of its standard error.
        let check = |sums: Sums<'_>| {
            if sums.is_empty() {
                return Ok(());
            }
            sums.check_remaining_weight()?;
            let errors = self
                .noise_variances
                .iter()
                .map(|variance| (variance / sums.weight()).sqrt());
            errors
                .enumerate()
                .try_for_each(|(axis, error)| sums.check_mean(axis, sums.mean(axis), error))
        };
        with_slice(x.view(), |x| self.sums.write().step(x, weight, &check))?;
        self.current.take();
        Ok(())
    }
}

/// The product of two densities, and the log of its integral.
///
/// The mean is a step from the narrower of the two, so that a vague prior far from the data costs
/// no digits. If that step overflows, the two do not overlap in floats, and the narrower stands.
fn product<D: Dim>(
    a: &MultivariateGaussian<D>,
    b: &MultivariateGaussian<D>,
) -> (MultivariateGaussian<D>, f64)
where
    DefaultAllocator: Allocate<D>,
{
    let (narrow, wide) = if a.ln_normalizer() > b.ln_normalizer() {
        (a, b)
    } else {
        (b, a)
    };
    narrow
        .product(wide)
        .unwrap_or_else(|_| (narrow.clone(), f64::NEG_INFINITY))
}

impl<P: MeanPrior> ConjugatePrior for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    type Stats = P::Stats;
    type Observation = P::Point;
    type Given = ();
    type Predictive = P;

    forward_conjugate!(x => Lent(x.numbers()));
}

impl<P: MeanPrior> PartialEq for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (self.sums.read(), other.sums.read());
        (&self.first, &self.noise, own.weight()) == (&other.first, &other.noise, others.weight())
            && (0..self.dim()).all(|axis| own.mean(axis) == others.mean(axis))
    }
}

impl<P: MeanPrior> Debug for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnownCovariance")
            .field("first", &self.first)
            .field("covariance", &self.noise)
            .field("sums", &self.sums.read())
            .finish()
    }
}

impl<D: Dim> MeanPrior for MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Dim = D;
    type Stats = GaussianStats<D>;
}

impl<D: Dim> OfMean<D> for MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn widen(&self) -> Self {
        self.clone()
    }

    fn narrow(gaussian: &Self) -> Self {
        gaussian.clone()
    }
}

impl<D: Dim, M: IntoSpd<D>> CovarianceOf<MultivariateGaussian<D>> for M
where
    DefaultAllocator: Allocate<D>,
{
    fn into_covariance(self) -> Result<Spd<D>> {
        self.into_spd("covariance")
    }
}

impl MeanPrior for Gaussian {
    type Dim = U1;
    type Stats = ScalarStats;
}

impl OfMean<U1> for Gaussian {
    fn widen(&self) -> MultivariateGaussian<U1> {
        MultivariateGaussian::from_parts([self.mean()].into(), of_std_dev(self.std_dev()))
    }

    fn narrow(gaussian: &MultivariateGaussian<U1>) -> Self {
        let (mean, variance) = gaussian.parts();
        Self::from_std_dev(mean[0], variance.cholesky()[0]).expect("the parameters stay valid")
    }
}

impl CovarianceOf<Gaussian> for f64 {
    fn into_covariance(self) -> Result<Spd<U1>> {
        Ok(of_std_dev(check::positive("covariance", self)?.sqrt()))
    }
}

fn of_std_dev(std_dev: f64) -> Spd<U1> {
    Spd::from_parts([std_dev].into(), false)
}
