//! The prior of a Gaussian's spread, where its mean is known.

use std::fmt::Debug;

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::forward::{forward_conjugate, update_methods};
use super::joint::{GammaSpread, Joint, Spread, WishartSpread, student};
use super::observation::{Lent, MeanOf, Point, PointOf};
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Wishart};
use crate::family::scalar::{Gamma, InverseChiSquared, InverseGamma, StudentT};
use crate::family::vector::MultivariateT;
use crate::linalg::Allocate;
use crate::special::clamp_positive;
use crate::stats::{AxisNumbers, CERTAIN, Flat, GaussianStats, ScalarStats, StatsOf, Summed};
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
    pub(crate) joint: JointOf<P>,
}

pub(crate) type JointOf<P> = Joint<
    <P as SpreadPrior>::Point,
    <P as OfSpread>::Axes,
    <P as OfSpread>::Cross,
    <P as OfSpread>::Spread,
>;

/// A family that can be the prior of a [`KnownMean`]. Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a prior of a Gaussian's spread",
    note = "use a `Wishart`, `InverseWishart`, `Gamma`, `InverseGamma` or `InverseChiSquared`"
)]
#[allow(private_bounds, reason = "how a prior is updated is private")]
pub trait SpreadPrior:
    OfSpread<Mean = Self::Point, Student = Self::Predictive> + Clone + Debug + PartialEq
{
    /// An observation.
    type Point: Point;
    /// The statistics of a batch.
    type Stats: Summed;
    /// The family of the next observation.
    type Predictive: Density;
}

/// The operations behind [`SpreadPrior`].
pub(crate) trait OfSpread {
    type Mean;
    type Student;
    type Axes: Flat + Clone;
    type Cross: Flat + Clone;
    type Spread: Spread;

    fn size(&self) -> usize;

    fn into_joint(
        self,
        mean: Self::Mean,
    ) -> Joint<Self::Mean, Self::Axes, Self::Cross, Self::Spread>;

    fn from_spread(spread: &Self::Spread) -> Self;

    fn student(spread: &Self::Spread, mean: Self::Mean) -> Self::Student;
}

impl<P: SpreadPrior> KnownMean<P> {
    /// From the mean μ, a number or a vector, and the law of the spread.
    pub fn new(mean: impl MeanOf<P::Point>, prior: P) -> Result<Self> {
        let mean = mean.into_mean(prior.size())?;
        Ok(Self {
            joint: prior.into_joint(mean),
        })
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.joint.dim()
    }

    /// The mean μ.
    pub fn mean(&self) -> P::Point {
        self.joint.first_location.clone()
    }

    /// The law of the spread, given all the data so far.
    pub fn prior(&self) -> P {
        P::from_spread(&self.joint.spread)
    }

    /// The prior after a batch of weight n, mean x̄ and scatter C:
    ///
    /// ν′ = ν + n, R′ = R + C + n(x̄ − μ)(x̄ − μ)ᵀ.
    pub fn posterior(&self, stats: &impl StatsOf<P::Stats>) -> Result<Self> {
        Ok(Self {
            joint: self.joint.posterior(stats.sums())?,
        })
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &impl StatsOf<P::Stats>) -> Result<f64> {
        self.joint.ln_evidence(stats.sums())
    }

    /// The law of the next observation: a t with ν − D + 1 degrees of freedom.
    pub fn predictive(&self) -> P::Predictive {
        P::student(&self.joint.spread, self.mean())
    }

    /// The log-density of the next observation, in O(D²) and without building the t.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: impl PointOf<P::Point>) -> f64 {
        self.joint.ln_predictive(&x.view())
    }

    /// The log-density of an observation that is already in, given all the others. It is
    /// [`ln_predictive`](Self::ln_predictive) after [`forget`](Self::forget), but changes nothing.
    pub fn ln_predictive_without(&self, x: impl PointOf<P::Point>) -> Result<f64> {
        x.check_number()?;
        self.joint.ln_predictive_without(&x.view())
    }

    update_methods!("O(D²)", x: impl PointOf<P::Point>);

    fn step(&mut self, x: impl PointOf<P::Point>, weight: f64) -> Result<()> {
        x.check_number()?;
        self.joint.step(&x.view(), weight)
    }
}

impl<P: SpreadPrior> ConjugatePrior for KnownMean<P> {
    type Stats = P::Stats;
    type Observation = P::Point;
    type Given = ();
    type Predictive = P::Predictive;

    forward_conjugate!(x => Lent(x.numbers()));
}

macro_rules! forward_matrix {
    ($($family:ident),*) => {$(
        impl<D: Dim> SpreadPrior for $family<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            type Point = OVector<f64, D>;
            type Stats = GaussianStats<D>;
            type Predictive = MultivariateT<D>;
        }

        impl<D: Dim> OfSpread for $family<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            type Mean = OVector<f64, D>;
            type Student = MultivariateT<D>;
            type Axes = OVector<AxisNumbers, D>;
            type Cross = OMatrix<f64, D, D>;
            type Spread = WishartSpread<D, Self>;

            fn size(&self) -> usize {
                self.dim()
            }

            fn into_joint(self, mean: Self::Mean) -> JointOf<Self> {
                Joint::of_wishart(mean, CERTAIN, self)
            }

            fn from_spread(spread: &Self::Spread) -> Self {
                spread.family.clone()
            }

            fn student(spread: &Self::Spread, mean: Self::Mean) -> MultivariateT<D> {
                student(spread.wishart(), mean, 1.0)
            }
        }
    )*};
}

forward_matrix!(Wishart, InverseWishart);

/// A scalar family is given by its gamma of the precision, and by the way back from that gamma's
/// shape and rate.
macro_rules! forward_scalar {
    ($family:ty, $to_gamma:expr, $from_gamma:expr) => {
        impl SpreadPrior for $family {
            type Point = f64;
            type Stats = ScalarStats;
            type Predictive = StudentT;
        }

        impl OfSpread for $family {
            type Mean = f64;
            type Student = StudentT;
            type Axes = AxisNumbers;
            type Cross = [f64; 0];
            type Spread = GammaSpread<f64>;

            fn size(&self) -> usize {
                1
            }

            fn into_joint(self, mean: f64) -> JointOf<Self> {
                Joint::of_gamma(mean, CERTAIN, &$to_gamma(self))
            }

            fn from_spread(spread: &Self::Spread) -> Self {
                $from_gamma(spread.shape, spread.rates).expect("the parameters stay valid")
            }

            fn student(spread: &Self::Spread, mean: f64) -> StudentT {
                spread.student(1.0, mean)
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
