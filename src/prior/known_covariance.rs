//! The prior of a Gaussian's mean, where its covariance is known.

use std::fmt::Debug;
use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use super::forward::{forward_conjugate, update_methods};
use super::observation::{Lent, Point, PointOf};
use crate::check;
use crate::error::Result;
use crate::family::scalar::Gaussian;
use crate::family::vector::MultivariateGaussian;
use crate::kernel::weighted_mean;
use crate::linalg::{Allocate, IntoSpd, Spd, check_remainder, nan_to_infinity};
use crate::special::{LN_2PI, clamp_positive};
use crate::stats::ledger::Ledger;
use crate::stats::scatter::{Summarise, Summary};
use crate::stats::{GaussianStats, ScalarStats};
use crate::traits::{ConjugatePrior, Density};

/// A Gaussian prior N(m, V) on the mean of a Gaussian whose covariance Σ is known.
///
/// With a [`Gaussian`] prior, Σ is a variance, the statistics are [`ScalarStats`], and observations
/// are passed by value. With a [`MultivariateGaussian`], they are [`GaussianStats`], and
/// observations are passed by reference.
///
/// It keeps the first prior, and the weight and mean of the data. So `observe` and `forget` take
/// O(D) and wear no matrix, and only what has been observed can be forgotten. The first prediction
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
#[derive(Clone, Debug)]
pub struct KnownCovariance<P: MeanPrior>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    pub(crate) first: P,
    noise: Spd<P::Dim>,
    noise_variances: OVector<f64, P::Dim>,
    pub(crate) ledger: Ledger,
    pub(crate) mean: OVector<f64, P::Dim>,
    /// The greatest that each axis's mean has been since the data were none. With the greatest
    /// weight, it sets the size of the rounding in their sum.
    pub(crate) reach: OVector<f64, P::Dim>,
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
pub trait MeanPrior: OfMean + Density<Point: Point> + Clone + Debug + PartialEq {}

impl<P: OfMean + Density<Point: Point> + Clone + Debug + PartialEq> MeanPrior for P {}

/// The operations behind [`MeanPrior`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Gaussian` or a `MultivariateGaussian`"
)]
pub trait OfMean {
    type Dim: Dim;
    type Stats: Summarise;

    fn widen(&self) -> MultivariateGaussian<Self::Dim>
    where
        DefaultAllocator: Allocate<Self::Dim>;

    fn narrow(gaussian: &MultivariateGaussian<Self::Dim>) -> Self
    where
        DefaultAllocator: Allocate<Self::Dim>;
}

/// What may be passed for the covariance beside a prior `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a covariance for this prior",
    note = "a `Gaussian` takes a variance, and a `MultivariateGaussian` a square matrix or an `Spd`"
)]
pub trait CovarianceOf<P: OfMean>
where
    DefaultAllocator: Allocate<P::Dim>,
{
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
        let mean = OVector::zeros_generic(noise.dim_generic(), U1);
        Ok(Self {
            first: prior,
            noise_variances: noise.diagonal(),
            noise,
            ledger: Ledger::default(),
            reach: mean.clone(),
            mean,
            current: OnceLock::new(),
        })
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.mean.len()
    }

    /// The covariance Σ, which is 1×1 for a scalar prior.
    pub fn covariance(&self) -> Spd<P::Dim> {
        self.noise.clone()
    }

    /// The law of the mean, given all the data so far.
    pub fn prior(&self) -> P {
        if self.ledger.weight == 0.0 {
            self.first.clone()
        } else {
            P::narrow(&self.current().mean)
        }
    }

    fn current(&self) -> &Current<P::Dim> {
        self.current.get_or_init(|| {
            let mean = match self.ledger.weight {
                0.0 => self.first.widen(),
                weight => {
                    let likelihood = self.likelihood(weight, self.mean.as_slice());
                    product(&self.first.widen(), &likelihood).0
                }
            };
            let next =
                MultivariateGaussian::from_parts(mean.mean(), mean.parts().1.plus(&self.noise));
            Current { mean, next }
        })
    }

    /// N(x̄, Σ/n), to which the likelihood of the mean is proportional.
    fn likelihood(&self, weight: f64, mean: &[f64]) -> MultivariateGaussian<P::Dim> {
        let mean = self.mean.map_with_location(|axis, _, _| mean[axis]);
        MultivariateGaussian::from_parts(mean, self.covariance().stretched(weight.sqrt().recip()))
    }

    /// The prior after a batch of weight n and mean x̄:
    ///
    /// V′⁻¹ = V⁻¹ + nΣ⁻¹, m′ = V′(V⁻¹m + nΣ⁻¹x̄).
    pub fn posterior(&self, stats: &P::Stats) -> Result<Self> {
        let (stats, mut posterior) = (self.checked(stats)?, self.clone());
        posterior.add(stats.ledger, stats.mean)?;
        Ok(posterior)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &P::Stats) -> Result<f64> {
        let stats = self.checked(stats)?;
        let (weight, dim) = (stats.ledger.weight, self.dim() as f64);
        if weight == 0.0 {
            return Ok(0.0);
        }
        let (_, of_mean) = product(&self.current().mean, &self.likelihood(weight, stats.mean));
        let distances = self.noise.solve(&stats.dense_scatter::<P::Dim>())?.trace();
        let normalizers = (weight - 1.0) * (dim * LN_2PI + self.noise.ln_det()) + dim * weight.ln();
        Ok(-nan_to_infinity(
            0.5 * (normalizers + nan_to_infinity(distances).max(0.0)) - of_mean,
        ))
    }

    fn checked<'a>(&self, stats: &'a P::Stats) -> Result<Summary<'a>> {
        let stats = stats.summary();
        check::dimension("stats", stats.mean.len(), self.dim()).map(|()| stats)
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

    update_methods!("O(D)", x: impl PointOf<P::Point>);

    fn step(&mut self, x: impl PointOf<P::Point>, weight: f64) -> Result<()> {
        x.with_checked(self.dim(), |x| {
            if weight < 0.0 {
                self.subtract(-weight, x)
            } else {
                self.add(Ledger::point(weight), x)
            }
        })
    }

    fn add(&mut self, added: Ledger, x: &[f64]) -> Result<()> {
        if added.weight > 0.0 {
            let (ledger, mean) = (self.ledger.plus(added)?, self.moved(added.weight, x)?);
            self.settle(ledger, mean);
        }
        Ok(())
    }

    fn subtract(&mut self, weight: f64, x: &[f64]) -> Result<()> {
        let Some(left) = self.ledger.minus(weight, || x == self.mean.as_slice())? else {
            self.reach.fill(0.0);
            self.settle(Ledger::default(), self.reach.clone());
            return Ok(());
        };
        let mean = self.moved(-weight, x)?;
        for (axis, (mean, reach)) in mean.iter().zip(&self.reach).enumerate() {
            let share = |size: f64| size / reach * (left.weight / left.peak);
            // A mean near zero needs its digits only on the scale of its standard error.
            if check_remainder("the mean", share(mean.abs())).is_err() {
                let error = (self.noise_variances[axis] / left.weight).sqrt();
                check_remainder("the mean", share(clamp_positive(mean.abs() + error)))?;
            }
        }
        self.settle(left, mean);
        Ok(())
    }

    /// The mean of the data, with this weight at x.
    fn moved(&self, weight: f64, x: &[f64]) -> Result<OVector<f64, P::Dim>> {
        let pooled = |axis, _, old| weighted_mean((self.ledger.weight, old), (weight, x[axis]));
        let mean = self.mean.map_with_location(pooled);
        check::each("the mean of the data", mean.as_slice(), check::finite).map(|()| mean)
    }

    fn settle(&mut self, ledger: Ledger, mean: OVector<f64, P::Dim>) {
        self.reach
            .zip_apply(&mean, |reach, mean| *reach = reach.max(mean.abs()));
        (self.ledger, self.mean) = (ledger, mean);
        self.current.take();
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

    forward_conjugate!(x => Lent(x));
}

impl<P: MeanPrior> PartialEq for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    fn eq(&self, other: &Self) -> bool {
        (&self.first, &self.noise, self.ledger.weight, &self.mean)
            == (&other.first, &other.noise, other.ledger.weight, &other.mean)
    }
}

impl<D: Dim> OfMean for MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Dim = D;
    type Stats = GaussianStats<D>;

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

impl OfMean for Gaussian {
    type Dim = U1;
    type Stats = ScalarStats;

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
