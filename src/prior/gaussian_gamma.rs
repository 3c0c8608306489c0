//! The joint prior of a Gaussian's mean and precision.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_conjugate, update_methods};
use super::joint::{GammaSpread, Joint};
use crate::check;
use crate::error::Result;
use crate::family::scalar::location_scale::LocationScale;
use crate::family::scalar::{Gamma, StudentT, off_support};
use crate::special::{LN_2PI, clamp_positive, scaled_exp, unit_deviance_of_quotient};
use crate::stats::{AxisNumbers, ScalarStats, Store, Summed};
use crate::traits::{ConjugatePrior, Density};
use crate::variate::standard_normal;

/// The Gaussian–gamma distribution: the conjugate prior of a Gaussian's mean μ and precision r.
///
/// Its density is N(μ | m, 1/(κr)) · Gamma(r | α, β). A point is the pair (μ, r).
///
/// The location m is finite. The strength κ, the number of observations that m is worth, is
/// positive and finite.
///
/// SciPy has only the form in the variance, which is
/// [`GaussianInverseGamma`](crate::GaussianInverseGamma).
///
/// ```
/// use bartlett::prelude::*;
///
/// let prior = GaussianGamma::new(1.0, 2.0, Gamma::from_rate(3.0, 6.0)?)?;
/// assert_eq!(prior.mean(), (1.0, 0.5));
/// assert_eq!(prior.mean_marginal().dof(), 6.0);
/// assert!(prior.ln_pdf(&(1.0, 0.4)) > prior.ln_pdf(&(2.0, 0.4)));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct GaussianGamma {
    pub(crate) joint: ScalarJoint,
    /// The gamma of the joint's spread. Before any data it is the one that was given.
    pub(crate) gamma: Gamma,
}

/// What a scalar prior is made of.
pub(crate) type ScalarJoint = Joint<f64, AxisNumbers, [f64; 0], GammaSpread<f64>>;

impl ScalarJoint {
    /// The location is finite, and the strength positive.
    pub fn of_gamma(location: f64, strength: f64, gamma: &Gamma) -> Self {
        Self::new(
            location,
            strength,
            GammaSpread::shared(gamma, 1),
            Store::new(AxisNumbers::default(), []),
        )
    }

    /// The law of the precision.
    #[inline]
    pub fn gamma(&self) -> Gamma {
        self.spread.gamma(self.spread.rates)
    }
}

impl GaussianGamma {
    /// From the location m, the strength κ and the law of the precision.
    pub fn new(location: f64, strength: f64, gamma: Gamma) -> Result<Self> {
        let location = check::finite("location", location)?;
        let strength = check::positive("strength", strength)?;
        Ok(Self {
            joint: Joint::of_gamma(location, strength, &gamma),
            gamma,
        })
    }

    /// The law of μ at r = 1.
    #[inline]
    fn axis(&self) -> LocationScale {
        LocationScale::new(self.location(), self.strength().sqrt().recip())
    }

    /// The location m.
    #[inline]
    pub fn location(&self) -> f64 {
        self.joint.location
    }

    /// The strength κ.
    #[inline]
    pub fn strength(&self) -> f64 {
        self.joint.strength()
    }

    /// The marginal of the precision.
    #[inline]
    pub fn gamma(&self) -> &Gamma {
        &self.gamma
    }

    /// The marginal of the mean: a t with 2α degrees of freedom and the squared scale β/(ακ).
    pub fn mean_marginal(&self) -> StudentT {
        let squared_scale = self.gamma.rate() / (self.gamma.shape() * self.strength());
        let scale = if squared_scale.is_normal() {
            squared_scale.sqrt()
        } else {
            clamp_positive(scaled_exp(self.axis().scale, -0.5 * self.gamma.ln_mean()))
        };
        let squared_scale = if squared_scale.is_normal() {
            squared_scale
        } else {
            scale * scale
        };
        let axis = LocationScale::new(self.location(), scale);
        StudentT::from_valid(self.gamma.dof(), axis, squared_scale)
    }

    /// The log of the density at the pair (μ, r).
    #[inline]
    pub fn ln_pdf(&self, point: &(f64, f64)) -> f64 {
        let &(mean, precision) = point;
        if (0.0..f64::INFINITY).contains(&precision) && mean.is_finite() {
            self.gamma.ln_pdf_times_power(0.5, precision)
                + self.ln_conditional(mean, precision.sqrt())
        } else {
            off_support(mean) + off_support(precision)
        }
    }

    /// ln N(`mean` | m, 1/(κr)) − ½ ln r, given √r.
    #[inline]
    pub(super) fn ln_conditional(&self, mean: f64, root_precision: f64) -> f64 {
        let z = match self.axis().standardize(mean) {
            z if z.is_finite() => z * root_precision,
            _ => scaled_exp(root_precision, self.axis().ln_distance(mean)),
        };
        self.ln_conditional_normalizer() - 0.5 * z * z
    }

    #[inline]
    fn ln_conditional_normalizer(&self) -> f64 {
        -0.5 * LN_2PI - self.axis().ln_scale
    }

    /// The density at the pair (μ, r).
    #[inline]
    pub fn pdf(&self, point: &(f64, f64)) -> f64 {
        self.ln_pdf(point).exp()
    }

    /// ½ ln(κ/2π) + α ln β − ln Γ(α), the constant in the log-density.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_conditional_normalizer() + self.gamma.ln_normalizer()
    }

    /// The pair (m, α/β). For α ≤ ½ the marginal of μ has no mean, and m is its centre.
    pub fn mean(&self) -> (f64, f64) {
        (self.location(), self.gamma.mean())
    }

    /// The variances of μ and of r, which are uncorrelated. The first is infinite for ½ < α ≤ 1,
    /// and the pair is `None` for α ≤ ½.
    pub fn variance(&self) -> Option<(f64, f64)> {
        Some((self.mean_marginal().variance()?, self.gamma.variance()))
    }

    /// The joint mode, (m, (α − ½)/β). It is `None` for α ≤ ½, where no positive r is a peak.
    pub fn mode(&self) -> Option<(f64, f64)> {
        let excess = self.gamma.shape() - 0.5;
        (excess > 0.0).then(|| (self.location(), self.gamma.times_scale(excess)))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.entropy_in_ln_precision() + 0.5 * self.gamma.mean_ln()
    }

    /// The entropy of (μ, ln r), plus ½ E ln r. Both joint priors add a multiple of E ln r to it.
    pub(super) fn entropy_in_ln_precision(&self) -> f64 {
        self.gamma.kernel().entropy() + 0.5 - self.ln_conditional_normalizer()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let shift = other.axis().standardize(self.location());
        let shift_term = match shift * shift * self.gamma.mean() {
            term if term.is_normal() => term,
            _ => (2.0 * other.axis().ln_distance(self.location()) + self.gamma.ln_mean()).exp(),
        };
        let strength_term = unit_deviance_of_quotient(other.strength(), self.strength());
        Ok(self.gamma.kl_divergence(&other.gamma)? + 0.5 * (shift_term + strength_term))
    }

    /// A draw of μ, given 1/√r.
    #[inline]
    pub(super) fn sample_mean<R: Rng + ?Sized>(&self, std_dev: f64, rng: &mut R) -> f64 {
        self.axis()
            .draw_at(standard_normal(rng) * self.axis().scale * std_dev)
    }
}

impl GaussianGamma {
    /// The prior after a batch of weight n, mean x̄ and sum of squares c:
    ///
    /// κ′ = κ + n, m′ = m + (n/κ′)(x̄ − m), α′ = α + n/2, β′ = β + (c + (κn/κ′)(x̄ − m)²)/2.
    pub fn posterior(&self, stats: &ScalarStats) -> Result<Self> {
        let joint = self.joint.posterior(stats.sums())?;
        let gamma = if stats.weight() == 0.0 {
            self.gamma
        } else {
            joint.gamma()
        };
        Ok(Self { joint, gamma })
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &ScalarStats) -> Result<f64> {
        self.joint.ln_evidence(stats.sums())
    }

    /// The law of the next observation: a t with 2α degrees of freedom.
    pub fn predictive(&self) -> StudentT {
        self.joint
            .spread
            .student(self.joint.share(), self.location())
    }

    /// The log-density of the next observation, without building the t.
    pub fn ln_predictive(&self, x: f64) -> f64 {
        self.joint.ln_predictive(&[x])
    }

    update_methods!(all "constant time", x: f64);

    pub(super) fn step(&mut self, x: f64, weight: f64) -> Result<()> {
        self.joint.step_slice(&[check::finite("x", x)?], weight)?;
        if weight != 0.0 {
            self.gamma = self.joint.gamma();
        }
        Ok(())
    }
}

impl ConjugatePrior for GaussianGamma {
    type Stats = ScalarStats;
    type Observation = f64;
    type Given = ();
    type Predictive = StudentT;

    forward_conjugate!(&x => x);
}

impl PartialEq for GaussianGamma {
    fn eq(&self, other: &Self) -> bool {
        self.joint == other.joint
    }
}

impl Distribution<(f64, f64)> for GaussianGamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> (f64, f64) {
        let precision = self.gamma.sample(rng);
        (self.sample_mean(precision.sqrt().recip(), rng), precision)
    }
}

impl Density for GaussianGamma {
    type Point = (f64, f64);

    #[inline]
    fn ln_density(&self, point: &(f64, f64)) -> f64 {
        self.ln_pdf(point)
    }
}
