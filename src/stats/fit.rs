//! The maximum-likelihood Gaussians.

use std::fmt::Display;

use nalgebra::{DefaultAllocator, Dim};

use super::{GaussianStats, ScalarStats, Scatter, Summed, VectorStats};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::family::scalar::Gaussian;
use crate::family::vector::{DiagonalGaussian, MultivariateGaussian, SphericalGaussian};
use crate::linalg::dependence::check_independent;
use crate::linalg::{Allocate, Spd, square_zeros};

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The maximum-likelihood fit: the mean x̄, and the scatter over n as the covariance.
    ///
    /// The data must span all D dimensions, which takes at least D + 1 points. Axes that depend on
    /// one another, to within the rounding of the data, are refused by name.
    pub fn fit(stats: &GaussianStats<D>) -> Result<Self> {
        let (sums, dim) = (stats.sums(), stats.dim());
        let what = format_args!("a covariance in {dim} dimensions");
        check_positive(what, "the weight", stats.weight())?;
        let (mut lower, mean) = (square_zeros(D::from_usize(dim)), stats.mean());
        sums.roots(lower.as_mut_slice())?;
        let mut lengths = mean.map_with_location(|axis, _, _| sums.length(axis));
        sums.allow_for_traces(dim + 1, lengths.as_mut_slice());
        check_independent("column", lower.as_slice(), lengths.as_slice())
            .map_err(|reason| too_little(what, reason))?;
        sums.check_factor(lower.as_slice(), dim)?;
        let covariance = Spd::from_parts(lower, false).stretched(1.0 / stats.weight().sqrt());
        Ok(Self::from_parts(mean, covariance))
    }
}

impl<D: Dim> DiagonalGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The maximum-likelihood fit: the mean x̄, and each axis's sum of squares over n.
    ///
    /// The data must vary on every axis.
    pub fn fit(stats: &VectorStats<D, impl Scatter<D>>) -> Result<Self> {
        check_positive("variances", "the weight", stats.weight())?;
        let squares = stats.scatter_diagonal();
        for (axis, &sum) in squares.iter().enumerate() {
            check_positive("variances", format_args!("the scatter of axis {axis}"), sum)?;
        }
        let variances = squares / stats.weight();
        check::each(
            "the fitted variances",
            variances.as_slice(),
            check::positive,
        )?;
        Self::from_variances(stats.mean(), variances)
    }
}

impl<D: Dim> SphericalGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The maximum-likelihood fit: the mean x̄, and the trace of the scatter over nD.
    ///
    /// At least two points must differ.
    pub fn fit(stats: &VectorStats<D, impl Scatter<D>>) -> Result<Self> {
        let squares = (stats.scatter_diagonal() / stats.dim() as f64).sum();
        Self::from_variance(stats.mean(), variance(squares, stats.weight())?)
    }
}

impl Gaussian {
    /// The maximum-likelihood fit: the mean x̄, and the sum of squares over n as the variance.
    ///
    /// At least two values must differ.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let fit = Gaussian::fit(&ScalarStats::from_slice(&[1.0, 5.0])?)?;
    /// assert_eq!((fit.mean(), fit.variance()), (3.0, 4.0));
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn fit(stats: &ScalarStats) -> Result<Self> {
        Self::from_variance(stats.mean(), variance(stats.scatter(), stats.weight())?)
    }
}

fn variance(squares: f64, weight: f64) -> Result<f64> {
    check_positive("a variance", "the weight", weight)?;
    check_positive("a variance", "the scatter", squares)?;
    check::positive("the fitted variance", squares / weight)
}

fn check_positive(what: impl Display, name: impl Display, value: f64) -> Result<()> {
    if value > 0.0 {
        return Ok(());
    }
    Err(too_little(what, format_args!("{name} is 0")))
}

pub(super) fn too_little(what: impl Display, reason: impl Display) -> Error {
    let message = format_args!("too little data to fit {what}: {reason}");
    Error::new(ErrorKind::TooLittleData, message)
}
