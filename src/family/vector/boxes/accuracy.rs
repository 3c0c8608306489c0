//! What is asked of a box probability, and what it answers.

use super::estimate::Estimate;
use super::genz::LEAST_POINTS;
use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};

/// The share of a result that rounding may account for.
pub(super) const ROUNDING: f64 = 1e-12;

/// The probability of a box, and how far it may be from the truth.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let gaussian = MultivariateGaussian::from_covariance([0.0], matrix![1.0])?;
/// let BoxProbability { value, error, .. } = gaussian.box_probability(&[-1.0], &[1.0], 1e-9)?;
/// assert!((value - 0.682_689_492_137_085_9).abs() <= error);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoxProbability {
    /// The estimate.
    pub value: f64,
    /// The log of the estimate, which keeps its digits where `value` underflows.
    pub ln_value: f64,
    /// A bound on the absolute error that holds for 99% of seeds.
    pub error: f64,
    /// The points at which the lattice rule took the integrand, or 0 if it was not needed.
    pub points: u64,
}

/// The tolerance of a box probability, with its budget and its seed. A plain `f64` converts to an
/// absolute tolerance.
///
/// ```
/// use bartlett::nalgebra::DMatrix;
/// use bartlett::prelude::*;
///
/// let covariance = DMatrix::from_fn(5, 5, |i, j| if i == j { 1.0 } else { 0.3 });
/// let gaussian = MultivariateGaussian::from_covariance([0.0; 5], covariance)?;
/// let accuracy = Accuracy::relative(1e-3).with_seed(7).with_budget(1_000_000);
/// let rare = gaussian.box_probability(&[10.0; 5], &[f64::INFINITY; 5], accuracy)?;
/// assert!(rare.value < 1e-50 && rare.error <= 1e-3 * rare.value);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    tolerance: f64,
    is_relative: bool,
    budget: Option<u64>,
    pub(super) seed: u64,
}

impl Accuracy {
    /// The error may be `tolerance`.
    pub fn absolute(tolerance: f64) -> Self {
        Self {
            tolerance,
            is_relative: false,
            budget: None,
            seed: 0,
        }
    }

    /// The error may be `tolerance` times the probability.
    pub fn relative(tolerance: f64) -> Self {
        Self {
            is_relative: true,
            ..Self::absolute(tolerance)
        }
    }

    /// Allows at most so many `points`, which must be 4096 or more. One lattice ends at 2²⁶. The
    /// default is a little over 2²⁴ up to D = 20, and falls with the cost of a point beyond that.
    pub fn with_budget(self, points: u64) -> Self {
        Self {
            budget: Some(points),
            ..self
        }
    }

    /// Seeds the Xoshiro256++ generator that shifts the lattice. The default is 0. Different seeds
    /// give independent estimates.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        check::require(
            self.tolerance > 0.0,
            "tolerance",
            self.tolerance,
            "be positive",
        )?;
        let budget = self.budget.unwrap_or(LEAST_POINTS);
        check::require(
            budget >= LEAST_POINTS,
            "budget",
            budget as f64,
            format_args!("be at least {LEAST_POINTS}"),
        )?;
        Ok(())
    }

    /// The most points for a box of `dim` bounded axes. Up to D = 256, the default has room for the
    /// exits of every bound.
    pub(super) fn budget_at(&self, dim: u64) -> u64 {
        let cost = |dim: u64| dim * (dim + 160);
        let lattices = if dim <= 256 { 4 * dim } else { 1 };
        let default = (cost(20) << 24) / cost(dim.max(20)) + lattices * LEAST_POINTS;
        self.budget.unwrap_or(default)
    }

    /// The log of the error that is allowed at a value with this log.
    pub(super) fn ln_allowance(&self, ln_value: f64) -> f64 {
        match ln_value {
            _ if !self.is_relative => self.tolerance.ln(),
            f64::NEG_INFINITY => self.tolerance.ln() + f64::MIN_POSITIVE.ln(),
            // Where only the log is left, it is held to no more than twelve digits.
            ..-745.0 => ln_value + self.tolerance.max(-ROUNDING * ln_value).ln(),
            _ => ln_value + self.tolerance.ln(),
        }
    }

    /// The answer, if an `estimate` from so many `points` is good enough. With none, it is exact.
    pub(super) fn judge(&self, estimate: Estimate, points: u64) -> Result<BoxProbability> {
        let ln_value = estimate.ln_value;
        let ln_error = estimate.ln_error().max(ln_value + f64::EPSILON.ln());
        let (value, error) = (ln_value.exp(), ln_error.exp());
        if points == 0 || ln_error <= self.ln_allowance(ln_value) {
            return Ok(BoxProbability {
                value,
                ln_value,
                error,
                points,
            });
        }
        let allowance = self.ln_allowance(ln_value);
        let message = if value < f64::MIN_POSITIVE && ln_value.is_finite() {
            format!(
                "the log of the probability is {} ± {:.1e} after {points} points, but the tolerance allows only ± {:.1e}",
                Number(ln_value),
                (ln_error - ln_value).exp(),
                (allowance - ln_value).exp()
            )
        } else {
            format!(
                "the probability is {} ± {error:.1e} after {points} points, but the tolerance allows only ± {:.1e}",
                Number(value),
                allowance.exp()
            )
        };
        Err(Error::new(ErrorKind::NotConverged, message))
    }
}

impl From<f64> for Accuracy {
    fn from(tolerance: f64) -> Self {
        Self::absolute(tolerance)
    }
}
