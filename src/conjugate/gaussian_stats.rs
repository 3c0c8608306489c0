//! The sufficient statistics of Gaussian vectors.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage, U1};

use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::kernel::{Moments, Orientation, Points, Weights, mirror, with_slice};
use crate::linalg::{
    Allocate, AsVector, IntoDim, IntoSpd, LEAST_REMAINDER, check_finite, check_remainder,
    check_wear, square_zeros, with_checked_copy, worn,
};
use crate::vector::MultivariateGaussian;

/// What a Gaussian model needs of weighted data: the total weight n, the mean x̄ and the centred
/// scatter Σ wᵢ(xᵢ − x̄)(xᵢ − x̄)ᵀ.
///
/// It takes O(D²) memory however many points it has seen, and a large mean costs it no digits.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let mut stats = GaussianStats::from_rows(&matrix![1e9, 1.0; 1e9 + 2.0, 3.0])?;
/// stats.push(&[1e9 + 4.0, 2.0])?;
/// assert_eq!((stats.weight(), stats.mean()[1], stats.scatter()[(0, 0)]), (3.0, 2.0, 8.0));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GaussianStats<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) weight: f64,
    pub(crate) mean: OVector<f64, D>,
    /// Only the lower triangle is kept up.
    pub(crate) scatter: OMatrix<f64, D, D>,
    /// How many points of positive weight are in. The scatter of a last one is exactly zero.
    pub(crate) count: u64,
    /// The greatest that the weight has been.
    pub(crate) peak_weight: f64,
    /// The rounding that each diagonal entry of the scatter has gathered: see [`worn`].
    pub(crate) wear: OVector<f64, D>,
}

impl<D: Dim> GaussianStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The statistics of no data. `dim` is a `usize`, or `Const::<N>` for a fixed size.
    pub fn new(dim: impl IntoDim<D>) -> Result<Self> {
        Self::empty("dim", dim.into_dim())
    }

    fn empty(name: &str, dim: D) -> Result<Self> {
        check::not_empty(name, dim.value())?;
        check::allocatable(name, dim.value(), dim.value())?;
        let mean = OVector::zeros_generic(dim, U1);
        Ok(Self {
            weight: 0.0,
            wear: mean.add_scalar(1.0),
            mean,
            scatter: square_zeros(dim),
            count: 0,
            peak_weight: 0.0,
        })
    }

    /// From a D×N matrix, with one observation in each column.
    pub fn from_columns<N: Dim>(
        data: &Matrix<f64, D, N, impl RawStorage<f64, D, N>>,
    ) -> Result<Self> {
        Self::from_batch(
            data.shape_generic().0,
            Points::new(data, Orientation::Columns),
            None,
        )
    }

    /// From an N×D matrix, with one observation in each row.
    pub fn from_rows<N: Dim>(data: &Matrix<f64, N, D, impl RawStorage<f64, N, D>>) -> Result<Self> {
        Self::from_batch(
            data.shape_generic().1,
            Points::new(data, Orientation::Rows),
            None,
        )
    }

    /// From a D×N matrix and N weights, which are finite and not negative.
    pub fn from_weighted_columns<N: Dim>(
        data: &Matrix<f64, D, N, impl RawStorage<f64, D, N>>,
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        Self::from_batch(
            data.shape_generic().0,
            Points::new(data, Orientation::Columns),
            Some(weights.as_vector()),
        )
    }

    /// From an N×D matrix and N weights, which are finite and not negative.
    pub fn from_weighted_rows<N: Dim>(
        data: &Matrix<f64, N, D, impl RawStorage<f64, N, D>>,
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        Self::from_batch(
            data.shape_generic().1,
            Points::new(data, Orientation::Rows),
            Some(weights.as_vector()),
        )
    }

    fn from_batch(dim: D, points: Points<'_>, weights: Weights<'_>) -> Result<Self> {
        let mut stats = Self::empty("data", dim)?;
        check::length(
            "weights",
            weights.map_or(points.count(), |w| w.len()),
            points.count(),
        )?;
        let mut moments = stats.moments();
        moments.add_batch(points, weights);
        stats.weight = moments.weight;
        // Any bad input spoils the sums, so the input is searched only once they show it.
        if !(stats.weight.is_finite()
            && (0..dim.value()).all(|i| (0.0 * stats.mean[i] + stats.scatter[(i, i)]).is_finite()))
        {
            return Err(blame_batch("data", points, weights));
        }
        stats.peak_weight = stats.weight;
        stats.count = weights.map_or(points.count(), |w| {
            with_slice(w, |w| w.iter().filter(|&&w| w > 0.0).count())
        }) as u64;
        Ok(stats)
    }

    fn moments(&mut self) -> Moments<'_> {
        Moments {
            weight: self.weight,
            mean: self.mean.as_mut_slice(),
            scatter: self.scatter.as_mut_slice(),
        }
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.mean.len()
    }

    /// The total weight n: the number of points, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The weighted mean x̄, or zeros if there is no weight.
    pub fn mean(&self) -> OVector<f64, D> {
        self.mean.clone()
    }

    /// The scatter about the mean. Divided by n − 1 it is the sample covariance.
    pub fn scatter(&self) -> OMatrix<f64, D, D> {
        let mut scatter = self.scatter.clone();
        mirror(scatter.as_mut_slice(), self.dim());
        scatter
    }

    /// Takes in one observation.
    pub fn push(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.push_weighted(x, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        check::non_negative("weight", weight)?;
        with_checked_copy("x", x, self.dim(), |x| self.add("x", weight, x, None))
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::dimension("other", other.dim(), self.dim())?;
        self.add("other", other.weight, other.mean.as_slice(), Some(other))
    }

    /// What the diagonal of the scatter gains from a point. A negative weight makes it a loss.
    fn gain(&self, weight: f64, x: &[f64], axis: usize) -> f64 {
        let offset = x[axis] - self.mean[axis];
        self.weight * (weight / (self.weight + weight)) * offset * offset
    }

    fn add(&mut self, name: &str, weight: f64, mean: &[f64], group: Option<&Self>) -> Result<()> {
        if weight == 0.0 {
            return Ok(());
        }
        check::finite("the total weight", self.weight + weight)?;
        let grown = |own: &Self, i: usize| {
            own.scatter[(i, i)]
                + own.gain(weight, mean, i)
                + group.map_or(0.0, |g| g.scatter[(i, i)])
        };
        if let Some(axis) = (0..self.dim()).find(|&i| !grown(self, i).is_finite()) {
            return Err(Error::out_of_range(
                format_args!("{name}[{axis}]"),
                mean[axis],
                "be near enough to the mean for the scatter to stay finite",
            ));
        }
        for i in 0..self.dim() {
            let new = grown(self, i);
            let brought = group.map_or(0.0, |g| worn(g.wear[i], g.scatter[(i, i)], new) - 1.0);
            self.wear[i] = worn(self.wear[i], self.scatter[(i, i)], new) + brought;
        }
        self.moments()
            .pool(weight, mean, group.map_or(&[], |g| g.scatter.as_slice()));
        self.weight += weight;
        self.count = self.count.saturating_add(group.map_or(1, |g| g.count));
        self.peak_weight = self
            .peak_weight
            .max(self.weight)
            .max(group.map_or(0.0, |g| g.peak_weight));
        Ok(())
    }

    /// Takes back out an observation that was pushed.
    ///
    /// It refuses, and changes nothing, if that would leave fewer than six digits of the weight or
    /// of some axis's scatter: the point was a far outlier, or those left all agree on that axis.
    /// Then rebuild from the remaining data. Going down to one point, or none, is always allowed.
    pub fn remove(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.remove_weighted(x, 1.0)
    }

    /// Undoes [`push_weighted`](Self::push_weighted), as [`remove`](Self::remove) does.
    pub fn remove_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        check::non_negative("weight", weight)?;
        with_checked_copy("x", x, self.dim(), |x| {
            if weight == 0.0 {
                Ok(())
            } else {
                self.subtract(weight, x)
            }
        })
    }

    fn subtract(&mut self, weight: f64, x: &[f64]) -> Result<()> {
        let (left, slack) = (self.weight - weight, LEAST_REMAINDER * self.peak_weight);
        check::require(
            left >= -slack,
            "weight",
            weight,
            format_args!("be at most the total weight, {}", self.weight),
        )?;
        let axes = 0..self.dim();
        if left <= slack
            && (self.count <= 1
                || axes
                    .clone()
                    .all(|i| self.scatter[(i, i)] == 0.0 && x[i] == self.mean[i]))
        {
            *self = Self::empty("dim", self.mean.shape_generic().0)?;
            return Ok(());
        }
        check_remainder("the weight", left / self.peak_weight)?;
        let shrunk = |own: &Self, i: usize| own.scatter[(i, i)] + own.gain(-weight, x, i);
        // Rounding is all that is left of the scatter of one point. Part of it comes from the mean.
        let is_rounding = |i: usize| {
            let old = self.scatter[(i, i)];
            let noise =
                self.wear[i].sqrt() * (old + (old * self.peak_weight).sqrt() * self.mean[i].abs());
            shrunk(self, i).abs() <= 1e-14 * noise * (self.peak_weight / left)
        };
        let last = self.count == 2 && axes.clone().all(is_rounding);
        if !last {
            for i in axes.clone() {
                check_wear(
                    "the scatter",
                    self.wear[i],
                    self.scatter[(i, i)],
                    shrunk(self, i),
                )?;
            }
        }
        for i in axes {
            self.wear[i] = if last {
                1.0
            } else {
                worn(self.wear[i], self.scatter[(i, i)], shrunk(self, i))
            };
        }
        self.moments().pool(-weight, x, &[]);
        if last {
            self.scatter.fill(0.0);
        }
        (self.weight, self.count) = (left, self.count.saturating_sub(1));
        Ok(())
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        if check::probability("factor", factor)? * self.weight == 0.0 {
            *self = Self::empty("dim", self.mean.shape_generic().0)?;
        }
        self.weight *= factor;
        self.peak_weight *= factor;
        self.scatter *= factor;
        Ok(())
    }
}

/// Why the sums of a batch are not finite.
#[cold]
pub(crate) fn blame_batch(name: &str, points: Points<'_>, weights: Weights<'_>) -> Error {
    let weights = weights.map_or(Ok(()), |weights| {
        check::each("weights", &weights, check::non_negative)
    });
    weights.and_then(|()| check_finite(name, points.matrix())).err().unwrap_or_else(|| {
        let message = format_args!("{name} reaches {:e}, but it and the weights must be small enough for their sums of squares to be finite", points.matrix().amax());
        Error::new(ErrorKind::OutOfRange, message)
    })
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The maximum-likelihood fit: the mean x̄, and the scatter over n as the covariance.
    ///
    /// The data must span all D dimensions, which takes at least D + 1 points.
    pub fn fit(stats: &GaussianStats<D>) -> Result<Self> {
        let too_little = |detail: &dyn std::fmt::Display| {
            let message = format_args!(
                "too little data to fit a covariance in {} dimensions: {detail}",
                stats.dim()
            );
            Error::new(ErrorKind::TooLittleData, message)
        };
        if stats.weight == 0.0 {
            return Err(too_little(&"the weight is 0"));
        }
        let scatter = stats
            .scatter()
            .into_spd("the scatter")
            .map_err(|error| too_little(&error))?;
        Ok(Self::from_parts(
            stats.mean(),
            scatter.stretched(1.0 / stats.weight.sqrt()),
        ))
    }
}
