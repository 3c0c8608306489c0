//! The joint prior of a Gaussian's mean and precision.

use rand::Rng;
use rand::distr::Distribution;

use crate::check;
use crate::error::Result;
use crate::family::scalar::location_scale::LocationScale;
use crate::family::scalar::{Gamma, StudentT, off_support};
use crate::special::{LN_2PI, clamp_positive, scaled_exp, unit_deviance_of_quotient};
use crate::traits::Density;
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussianGamma {
    strength: f64,
    /// The law of μ at r = 1.
    axis: LocationScale,
    gamma: Gamma,
    pub(crate) history: History,
}

/// What updates have left behind, by which `forget` judges the digits that remain. It is no part of
/// the law, so all histories are equal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    /// The rounding that the rate has gathered: see [`worn`](crate::linalg::worn).
    pub wear: f64,
    /// The most weight that has been in, less what is in now.
    pub released: f64,
}

impl PartialEq for History {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl GaussianGamma {
    /// From the location m, the strength κ and the law of the precision.
    pub fn new(location: f64, strength: f64, gamma: Gamma) -> Result<Self> {
        let location = check::finite("location", location)?;
        let strength = check::positive("strength", strength)?;
        Ok(Self {
            strength,
            axis: LocationScale::new(location, strength.sqrt().recip()),
            gamma,
            history: History {
                wear: 1.0,
                released: 0.0,
            },
        })
    }

    /// The location m.
    #[inline]
    pub fn location(&self) -> f64 {
        self.axis.location
    }

    /// The strength κ.
    #[inline]
    pub fn strength(&self) -> f64 {
        self.strength
    }

    /// The marginal of the precision.
    #[inline]
    pub fn gamma(&self) -> &Gamma {
        &self.gamma
    }

    /// The marginal of the mean: a t with 2α degrees of freedom and the squared scale β/(ακ).
    pub fn mean_marginal(&self) -> StudentT {
        let squared_scale = self.gamma.rate() / (self.gamma.shape() * self.strength);
        let scale = if squared_scale.is_normal() {
            squared_scale.sqrt()
        } else {
            clamp_positive(scaled_exp(self.axis.scale, -0.5 * self.gamma.ln_mean()))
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
        let z = match self.axis.standardize(mean) {
            z if z.is_finite() => z * root_precision,
            _ => scaled_exp(root_precision, self.axis.ln_distance(mean)),
        };
        self.ln_conditional_normalizer() - 0.5 * z * z
    }

    #[inline]
    fn ln_conditional_normalizer(&self) -> f64 {
        -0.5 * LN_2PI - self.axis.ln_scale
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
        let shift = other.axis.standardize(self.location());
        let shift_term = match shift * shift * self.gamma.mean() {
            term if term.is_normal() => term,
            _ => (2.0 * other.axis.ln_distance(self.location()) + self.gamma.ln_mean()).exp(),
        };
        let strength_term = unit_deviance_of_quotient(other.strength, self.strength);
        Ok(self.gamma.kl_divergence(&other.gamma)? + 0.5 * (shift_term + strength_term))
    }

    /// A draw of μ, given 1/√r.
    #[inline]
    pub(super) fn sample_mean<R: Rng + ?Sized>(&self, std_dev: f64, rng: &mut R) -> f64 {
        self.axis
            .draw_at(standard_normal(rng) * self.axis.scale * std_dev)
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
