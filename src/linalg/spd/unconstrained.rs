//! Maps between an [`Spd`] and a vector with no constraints, for samplers and optimisers.
//!
//! A covariance is its Cholesky factor with the log of the diagonal. A correlation matrix is the
//! inverse hyperbolic tangents of its canonical partial correlations (Lewandowski, Kurowicka and
//! Joe 2009). Both list the lower triangle row by row. A scaled correlation is the logs of the
//! standard deviations, and then the correlation's coordinates.

use std::f64::consts::LN_2;

use nalgebra::{DVector, DefaultAllocator, Dim, OMatrix};

use super::square_zeros;
use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::linalg::{Allocate, AsVector, IntoDim, Spd};
use crate::special::{ln_1p, ln_quotient};

/// The greatest size of a coordinate whose exponential is taken.
const GREATEST_EXPONENT: f64 = 700.0;

/// Which entries of the lower triangle have a coordinate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Chart {
    /// All of them.
    Covariance,
    /// Those below the diagonal.
    Correlation,
    /// The diagonal first, for the lengths of the rows, and then the rest.
    ScaledCorrelation,
}

impl Chart {
    /// The number of coordinates.
    pub(crate) fn length(self, dim: usize) -> usize {
        dim * (dim - 1) / 2 + if self == Self::Correlation { 0 } else { dim }
    }

    /// Each coordinate's index, row and column.
    pub(crate) fn entries(self, dim: usize) -> impl Iterator<Item = (usize, (usize, usize))> {
        let diagonal = usize::from(self != Self::Correlation);
        let row = move |i| (0..i + diagonal).map(move |j| (self.index(dim, (i, j)), (i, j)));
        (0..dim).flat_map(row)
    }

    /// The index of an entry's coordinate.
    #[inline]
    pub(super) fn index(self, dim: usize, (i, j): (usize, usize)) -> usize {
        let before = i * (i + 1) / 2 + j;
        match self {
            Self::Covariance => before,
            Self::Correlation => before - i,
            Self::ScaledCorrelation if i == j => i,
            Self::ScaledCorrelation => dim + before - i,
        }
    }

    /// The coordinates of a factor, in one of the two charts that hold partial correlations.
    fn partials<D: Dim>(self, lower: &OMatrix<f64, D, D>) -> DVector<f64>
    where
        DefaultAllocator: Allocate<D>,
    {
        let dim = lower.nrows();
        let mut coordinates = vec![0.0; self.length(dim)];
        for i in 0..dim {
            let mut rest = lower[(i, i)];
            for j in (0..i).rev() {
                // This ratio is sinh y, which tells apart correlations that round to 1.
                let (entry, ratio) = (lower[(i, j)], lower[(i, j)] / rest);
                coordinates[self.index(dim, (i, j))] = if ratio.abs() < 1e100 {
                    ratio.asinh()
                } else {
                    (LN_2 + ln_quotient(entry.abs(), rest)).copysign(entry)
                };
                rest = rest.hypot(entry).min(f64::MAX);
            }
            if self == Self::ScaledCorrelation {
                coordinates[i] = rest.ln();
            }
        }
        coordinates.into()
    }

    /// Refuses coordinates that are not finite, or not as many as a matrix of `dim` rows has.
    pub(crate) fn check(self, dim: usize, coordinates: Entries<'_>) -> Result<()> {
        check::not_empty("dim", dim)?;
        check::allocatable("dim", dim, dim)?;
        check::length("coordinates", coordinates.len(), self.length(dim))?;
        check::each("coordinates", coordinates.iter(), check::finite)
    }
}

/// ln(1 − tanh² y), which keeps its digits both near 0 and where tanh y rounds to 1.
pub(crate) fn ln_sech_squared(y: f64) -> f64 {
    hyperbolic(y).2
}

/// tanh y, sech y and [`ln_sech_squared`].
#[inline]
fn hyperbolic(y: f64) -> (f64, f64, f64) {
    if y.abs() >= 20.0 {
        return (y.signum(), y.cosh().recip(), 2.0 * (LN_2 - y.abs()));
    }
    let (tanh, growth) = (y.tanh(), y.abs().exp());
    let cosh = 0.5 * (growth + growth.recip());
    (tanh, cosh.recip(), -ln_1p((tanh * cosh).powi(2)))
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The matrix with these D(D + 1)/2 `coordinates`, and the log-Jacobian of the map from them to
    /// its lower triangle.
    ///
    /// The coordinates are the rows of the Cholesky factor, each ending in the log of its diagonal
    /// entry. They must be finite, and the logs within ±700.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let (covariance, ln_jacobian) = Spd::from_unconstrained(2, &[0.0, 3.0, 0.0])?;
    /// assert_eq!(covariance.to_matrix().as_slice(), [1.0, 3.0, 3.0, 10.0]);
    /// assert_eq!(ln_jacobian, 4f64.ln());
    /// assert_eq!(covariance.to_unconstrained().as_slice(), [0.0, 3.0, 0.0]);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn from_unconstrained(
        dim: impl IntoDim<D>,
        coordinates: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)> {
        Self::from_coordinates(dim.into_dim(), coordinates.as_entries())
    }

    pub(crate) fn from_coordinates(dim: D, y: Entries<'_>) -> Result<(Self, f64)> {
        let size = dim.value();
        Chart::Covariance.check(size, y)?;
        let (mut lower, mut ln_jacobian) = (square_zeros(dim), size as f64 * LN_2);
        for (index, (i, j)) in Chart::Covariance.entries(size) {
            let mut entry = y[index];
            if i == j {
                ln_jacobian += (size + 1 - i) as f64 * entry;
                entry = exp_of(y, index, "a diagonal entry")?;
            }
            lower[(i, j)] = entry;
        }
        Ok((Self::from_parts(lower, false), ln_jacobian))
    }

    /// The inverse of [`from_unconstrained`](Self::from_unconstrained).
    pub fn to_unconstrained(&self) -> DVector<f64> {
        let (direct, chart) = (self.in_form(false), Chart::Covariance);
        let coordinate = |(_, (i, j))| match direct.lower[(i, j)] {
            root if i == j => f64::ln(root),
            entry => entry,
        };
        DVector::from_iterator(
            chart.length(self.dim()),
            chart.entries(self.dim()).map(coordinate),
        )
    }

    /// The correlation matrix with these D(D − 1)/2 finite `coordinates`, and the log-Jacobian of
    /// the map from them to its entries below the diagonal.
    ///
    /// The coordinate of row i and column j is the artanh of the correlation of axes i and j, given
    /// the axes before j. They are listed row by row.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let (correlation, _) = Spd::correlation_from_unconstrained(2, &[0.5])?;
    /// assert_eq!(correlation.to_matrix()[(1, 0)], 0.5f64.tanh());
    /// assert!((correlation.correlation_to_unconstrained()?[0] - 0.5).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn correlation_from_unconstrained(
        dim: impl IntoDim<D>,
        coordinates: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)> {
        Self::from_partials(Chart::Correlation, dim.into_dim(), coordinates.as_entries())
    }

    /// The inverse of [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    /// Refuses a matrix whose diagonal is not within 1e-8 of 1.
    pub fn correlation_to_unconstrained(&self) -> Result<DVector<f64>> {
        Ok(Chart::Correlation.partials(&self.correlation_factor("matrix")?))
    }

    /// The covariance with these D(D + 1)/2 `coordinates`, and the log-Jacobian of the map from them to
    /// its standard deviations and its correlations below the diagonal.
    ///
    /// The first D are the logs of the standard deviations, within ±700. The rest are those of
    /// [`correlation_from_unconstrained`](Self::correlation_from_unconstrained).
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let y = [2f64.ln(), 5f64.ln(), 0.6f64.atanh()];
    /// let (covariance, _) = Spd::scaled_correlation_from_unconstrained(2, &y)?;
    /// assert!((covariance.to_matrix()[(1, 0)] - 2.0 * 5.0 * 0.6).abs() < 1e-14);
    /// assert!((covariance.scaled_correlation_to_unconstrained()[1] - y[1]).abs() < 1e-15);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn scaled_correlation_from_unconstrained(
        dim: impl IntoDim<D>,
        coordinates: &(impl AsVector + ?Sized),
    ) -> Result<(Self, f64)> {
        Self::from_partials(
            Chart::ScaledCorrelation,
            dim.into_dim(),
            coordinates.as_entries(),
        )
    }

    /// The inverse of
    /// [`scaled_correlation_from_unconstrained`](Self::scaled_correlation_from_unconstrained).
    pub fn scaled_correlation_to_unconstrained(&self) -> DVector<f64> {
        Chart::ScaledCorrelation.partials(self.in_form(false).held())
    }

    /// For the two charts that hold partial correlations.
    fn from_partials(chart: Chart, dim: D, y: Entries<'_>) -> Result<(Self, f64)> {
        let size = dim.value();
        chart.check(size, y)?;
        let (mut lower, mut ln_jacobian) = (square_zeros(dim), 0.0);
        for i in 0..size {
            // The length that the row has left.
            let mut rest = 1.0;
            if chart == Chart::ScaledCorrelation {
                ln_jacobian += y[i];
                rest = exp_of(y, i, "a standard deviation")?;
            }
            for j in 0..i {
                let (tanh, sech, ln_sech_squared) = hyperbolic(y[chart.index(size, (i, j))]);
                (lower[(i, j)], rest) = (rest * tanh, rest * sech);
                ln_jacobian += 0.5 * (size - j) as f64 * ln_sech_squared;
            }
            lower[(i, i)] = rest;
        }
        Ok((Self::from_parts(lower, false), ln_jacobian))
    }
}

/// The exponential of a coordinate, which is the log of `what`.
fn exp_of(y: Entries<'_>, index: usize, what: &str) -> Result<f64> {
    check::require(
        y[index].abs() <= GREATEST_EXPONENT,
        format_args!("coordinates[{index}]"),
        y[index],
        format_args!("lie within ±700, as the log of {what}"),
    )
    .map(f64::exp)
}
