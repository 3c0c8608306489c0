//! The sufficient statistics of Gaussian numbers.

use nalgebra::{Const, U1};

use super::{GaussianStats, Summed, Sums};
use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Weights, read_points};
use crate::linalg::AsVector;

/// What a Gaussian model needs of weighted numbers: the total weight n, the mean x̄ and the centred
/// sum of squares Σ wᵢ(xᵢ − x̄)². It is [`GaussianStats`] in one dimension.
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut stats = ScalarStats::from_slice(&[1e9, 1e9 + 2.0])?;
/// stats.push(1e9 + 4.0)?;
/// assert_eq!((stats.weight(), stats.mean(), stats.scatter()), (3.0, 1e9 + 2.0, 8.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ScalarStats(GaussianStats<U1>);

impl ScalarStats {
    /// The statistics of no data.
    pub fn new() -> Self {
        Self(GaussianStats::new(Const::<1>).expect("1 is a valid dimension"))
    }

    /// From a slice, an array, a `Vec` or a nalgebra vector.
    pub fn from_slice(data: &(impl AsVector + ?Sized)) -> Result<Self> {
        Self::of(data.as_entries(), None)
    }

    /// From N numbers and N weights, which are finite and not negative.
    pub fn from_weighted_slice(
        data: &(impl AsVector + ?Sized),
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        Self::of(data.as_entries(), Some(weights.as_entries()))
    }

    fn of(data: Entries<'_>, weights: Weights<'_>) -> Result<Self> {
        read_points("data", &data, Orientation::Rows, |points| {
            GaussianStats::from_batch(points, weights).map(Self)
        })
    }

    /// The total weight n: the number of points, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.0.weight()
    }

    /// The weighted mean x̄, or zero if there is no weight.
    pub fn mean(&self) -> f64 {
        self.sums().mean(0)
    }

    /// The sum of squares about the mean. Divided by n − 1 it is the sample variance.
    pub fn scatter(&self) -> f64 {
        self.sums().squares(0)
    }

    /// Takes in one observation.
    pub fn push(&mut self, x: f64) -> Result<()> {
        self.push_weighted(x, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(&mut self, x: f64, weight: f64) -> Result<()> {
        self.0.push_weighted(&[check::finite("x", x)?], weight)
    }

    /// Takes back out an observation that was pushed, if nine digits remain: see
    /// [`VectorStats::remove`](crate::VectorStats::remove).
    pub fn remove(&mut self, x: f64) -> Result<()> {
        self.remove_weighted(x, 1.0)
    }

    /// Undoes [`push_weighted`](Self::push_weighted), as [`remove`](Self::remove) does.
    pub fn remove_weighted(&mut self, x: f64, weight: f64) -> Result<()> {
        self.0.remove_weighted(&[check::finite("x", x)?], weight)
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&other.0)
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        self.0.discount(factor)
    }
}

impl Default for ScalarStats {
    fn default() -> Self {
        Self::new()
    }
}

impl Summed for ScalarStats {
    fn sums(&self) -> Sums<'_> {
        self.0.sums()
    }
}

impl From<GaussianStats<U1>> for ScalarStats {
    fn from(stats: GaussianStats<U1>) -> Self {
        Self(stats)
    }
}

impl From<ScalarStats> for GaussianStats<U1> {
    fn from(stats: ScalarStats) -> Self {
        stats.0
    }
}
