//! The prior of a Gaussian's spread, where its mean is known.

use std::fmt::Debug;

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::Running;
use super::RunningGamma;
use super::forward::{forward_conjugate, update_methods};
use super::observation::{Lent, MeanOf, Point, PointOf};
use super::spread::Spread;
use crate::check;
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Wishart};
use crate::family::scalar::{Gamma, InverseChiSquared, InverseGamma, StudentT};
use crate::family::vector::MultivariateT;
use crate::kernel::{with_scratch, with_slice};
use crate::linalg::Allocate;
use crate::special::clamp_positive;
use crate::stats::scatter::Summarise;
use crate::stats::{GaussianStats, ScalarStats};
use crate::traits::{ConjugatePrior, Density};

/// A prior on the spread of a Gaussian whose mean μ is known.
///
/// | Prior | Of | Statistics | Predictive |
/// |---|---|---|---|
/// | [`Wishart`], [`InverseWishart`] | a precision or covariance matrix | [`GaussianStats`] | [`MultivariateT`] |
/// | [`Gamma`] | a precision | [`ScalarStats`] | [`StudentT`] |
/// | [`InverseGamma`], [`InverseChiSquared`] | a variance | [`ScalarStats`] | [`StudentT`] |
///
/// An observation x adds 1 to the degrees of freedom, and (x − μ)(x − μ)ᵀ to the Wishart's rate. It
/// is passed by value if it is a number, and by reference otherwise.
///
/// ```
/// use bartlett::nalgebra::Matrix2;
/// use bartlett::prelude::*;
///
/// let mut noise = KnownMean::new(1.0, Gamma::from_rate(2.0, 1.0)?)?;
/// noise.observe(3.0)?;
/// assert_eq!(noise.prior(), Gamma::from_rate(2.5, 3.0)?);
///
/// let mut returns = KnownMean::new([0.0, 0.0], InverseWishart::new(4.0, Matrix2::identity())?)?;
/// returns.observe(&[0.3, -0.1])?;
/// assert_eq!(returns.predictive().dof(), 4.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KnownMean<P: SpreadPrior> {
    pub(crate) mean: P::Point,
    pub(crate) spread: P::Spread,
}

/// A family that can be the prior of a [`KnownMean`]. Other crates cannot implement it.
pub trait SpreadPrior: OfSpread + Clone + Debug + PartialEq {}

impl<P: OfSpread + Clone + Debug + PartialEq> SpreadPrior for P {}

/// The operations behind [`SpreadPrior`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a prior of a Gaussian's spread",
    note = "use a `Wishart`, `InverseWishart`, `Gamma`, `InverseGamma` or `InverseChiSquared`"
)]
pub trait OfSpread {
    type Point: Point;
    type Stats: Summarise;
    type Predictive: Density;
    type Spread: Spread;

    /// The dimension, and the form that takes in data.
    fn into_spread(self) -> (usize, Self::Spread);

    fn from_spread(spread: &Self::Spread) -> Self;

    fn student(spread: &Self::Spread, mean: &Self::Point) -> Self::Predictive;
}

impl<P: SpreadPrior> KnownMean<P> {
    /// From the mean μ, a number or a vector, and the law of the spread.
    pub fn new(mean: impl MeanOf<P::Point>, prior: P) -> Result<Self> {
        let (dim, spread) = prior.into_spread();
        Ok(Self {
            mean: mean.into_mean(dim)?,
            spread,
        })
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.mean.coordinates().len()
    }

    /// The mean μ.
    pub fn mean(&self) -> P::Point {
        self.mean.clone()
    }

    /// The law of the spread, given all the data so far.
    pub fn prior(&self) -> P {
        P::from_spread(&self.spread)
    }

    /// The prior after a batch of weight n, mean x̄ and scatter C:
    ///
    /// ν′ = ν + n, R′ = R + C + n(x̄ − μ)(x̄ − μ)ᵀ.
    pub fn posterior(&self, stats: &P::Stats) -> Result<Self> {
        Ok(self.updated(stats)?.0)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &P::Stats) -> Result<f64> {
        Ok(self.updated(stats)?.1)
    }

    fn updated(&self, stats: &P::Stats) -> Result<(Self, f64)> {
        let (stats, mut posterior) = (stats.summary(), self.clone());
        check::dimension("stats", stats.mean.len(), self.dim())?;
        if stats.ledger.weight == 0.0 {
            return Ok((posterior, 0.0));
        }
        let ln_evidence = with_scratch(self.dim(), |v| {
            v.copy_from_slice(stats.mean);
            self.deviation(stats.ledger.weight, v);
            posterior.spread.add_batch(stats, v)
        })?;
        Ok((posterior, ln_evidence))
    }

    /// Turns x into the v whose outer product the rate gains or loses.
    fn deviation(&self, weight: f64, x: &mut [f64]) {
        let root = weight.abs().sqrt();
        x.iter_mut()
            .zip(self.mean.coordinates())
            .for_each(|(x, mean)| *x = root * (*x - mean));
    }

    /// The law of the next observation: a t with ν − D + 1 degrees of freedom.
    pub fn predictive(&self) -> P::Predictive {
        P::student(&self.spread, &self.mean)
    }

    /// The log-density of the next observation, in O(D²) and without building the t.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: impl PointOf<P::Point>) -> f64 {
        check::assert_point_length(x.view().len(), self.dim());
        with_slice(x.view(), |x| {
            self.spread.ln_predictive(1.0, self.mean.coordinates(), x)
        })
    }

    update_methods!("O(D²)", x: impl PointOf<P::Point>);

    fn step(&mut self, x: impl PointOf<P::Point>, weight: f64) -> Result<()> {
        x.with_checked(self.dim(), |x| {
            if weight == 0.0 {
                return Ok(());
            }
            self.deviation(weight, x);
            self.spread.step(weight, x)
        })
    }
}

impl<P: SpreadPrior> ConjugatePrior for KnownMean<P> {
    type Stats = P::Stats;
    type Observation = P::Point;
    type Given = ();
    type Predictive = P::Predictive;

    forward_conjugate!(x => Lent(x));
}

macro_rules! forward_matrix {
    ($($family:ident),*) => {$(
        impl<D: Dim> OfSpread for $family<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            type Point = OVector<f64, D>;
            type Stats = GaussianStats<D>;
            type Predictive = MultivariateT<D>;
            type Spread = Running<D, Self>;

            fn into_spread(self) -> (usize, Self::Spread) {
                (self.dim(), Running::new(self))
            }

            fn from_spread(spread: &Self::Spread) -> Self {
                spread.family().clone()
            }

            fn student(spread: &Self::Spread, mean: &Self::Point) -> MultivariateT<D> {
                spread.student(mean.clone(), 1.0)
            }
        }
    )*};
}

forward_matrix!(Wishart, InverseWishart);

/// A scalar family is given by its gamma of the precision, and by the way back from that gamma's
/// shape and rate.
macro_rules! forward_scalar {
    ($family:ty, $to_gamma:expr, $from_gamma:expr) => {
        impl OfSpread for $family {
            type Point = f64;
            type Stats = ScalarStats;
            type Predictive = StudentT;
            type Spread = RunningGamma<f64>;

            fn into_spread(self) -> (usize, Self::Spread) {
                (1, RunningGamma::shared(&$to_gamma(self), 1))
            }

            fn from_spread(spread: &Self::Spread) -> Self {
                $from_gamma(spread.shape, spread.rates).expect("the parameters stay valid")
            }

            fn student(spread: &Self::Spread, mean: &f64) -> StudentT {
                spread.student(1.0, *mean)
            }
        }
    };
}

forward_scalar!(Gamma, Gamma::from, Gamma::from_rate);
forward_scalar!(InverseGamma, reciprocal, InverseGamma::new);
forward_scalar!(InverseChiSquared, reciprocal, inverse_chi_squared);

fn reciprocal(variance: impl Into<InverseGamma>) -> Gamma {
    *variance.into().reciprocal()
}

/// The inverse gamma of this shape and scale, or where that has no such form, the nearest.
fn inverse_chi_squared(shape: f64, scale: f64) -> Result<InverseChiSquared> {
    let dof = clamp_positive(2.0 * shape);
    let (least, most) = (clamp_positive(1e-322 / dof), clamp_positive(1e308 / dof));
    InverseChiSquared::from_variance(dof, (scale / shape).clamp(least, most))
}
