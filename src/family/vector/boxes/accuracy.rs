//! What is asked of a box probability, and what it answers.

use crate::check;
use crate::error::Result;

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
    /// A bound on the absolute error that holds for 99% of seeds.
    pub error: f64,
    /// The points at which the lattice rule took the integrand, or 0 if it was not needed.
    pub points: u64,
}

impl BoxProbability {
    /// A result whose only error is rounding.
    pub(super) fn rounded(value: f64) -> Self {
        Self {
            value: value.clamp(0.0, 1.0),
            error: (ROUNDING * value.abs()).min(1e-14),
            points: 0,
        }
    }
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
    pub(super) budget: Option<u64>,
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

    /// Allows at most so many `points`, which must be 4096 or more. The lattice ends at 2²⁶. The
    /// default is 2²⁴ up to D = 20, and falls with the cost of a point beyond that.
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
        let least = super::genz::LEAST_POINTS;
        let budget = self.budget.unwrap_or(least);
        check::require(
            budget >= least,
            "budget",
            budget as f64,
            format_args!("be at least {least}"),
        )?;
        Ok(())
    }

    /// The error that is allowed at this `value`.
    pub(super) fn allowance(&self, value: f64) -> f64 {
        self.tolerance
            * if self.is_relative {
                value.max(f64::MIN_POSITIVE)
            } else {
                1.0
            }
    }
}

impl From<f64> for Accuracy {
    fn from(tolerance: f64) -> Self {
        Self::absolute(tolerance)
    }
}
