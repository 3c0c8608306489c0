//! The sufficient statistics of Gaussian vectors.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage, U1};

use super::ledger::{Ledger, blame_batch, check_weight_count};
use super::scatter::{DiagonalScatter, FullScatter, Scatter, Summarise, Summary};
use crate::check;
use crate::error::{Error, Result};
use crate::kernel::{Moments, Orientation, Points, Weights};
use crate::linalg::{Allocate, AsVector, IntoDim, check_wear, with_checked_copy, worn};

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
pub type GaussianStats<D = Dyn> = VectorStats<D, FullScatter<D>>;

/// What a diagonal or a spherical Gaussian model needs of weighted data: the total weight n, the
/// mean x̄ and each axis's centred sum of squares. It takes O(D) time for a point, and O(D) memory.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let stats = DiagonalStats::from_rows(&matrix![0.0, 1.0; 2.0, 5.0])?;
/// assert_eq!(stats.scatter_diagonal().as_slice(), [2.0, 8.0]);
/// assert_eq!(SphericalGaussian::fit(&stats)?.variance(), 2.5);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type DiagonalStats<D = Dyn> = VectorStats<D, DiagonalScatter<D>>;

/// The one type behind [`GaussianStats`] and [`DiagonalStats`].
///
/// ```
/// use bartlett::nalgebra::Dyn;
/// use bartlett::prelude::*;
/// use bartlett::conjugate::Scatter;
///
/// fn track<S: Scatter<Dyn>>(stats: &mut VectorStats<Dyn, S>, x: &[f64]) -> bartlett::Result<()> {
///     stats.discount(0.5)?;
///     stats.push(x)
/// }
/// let mut stats = DiagonalStats::new(1)?;
/// track(&mut stats, &[0.0])?;
/// track(&mut stats, &[3.0])?;
/// assert_eq!(stats.mean()[0], 2.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct VectorStats<D: Dim, S>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) ledger: Ledger,
    pub(crate) mean: OVector<f64, D>,
    pub(crate) scatter: S,
    /// The rounding that each diagonal entry of the scatter has gathered: see [`worn`].
    pub(crate) wear: OVector<f64, D>,
}

impl<D: Dim> GaussianStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The scatter about the mean. Divided by n − 1 it is the sample covariance.
    pub fn scatter(&self) -> OMatrix<f64, D, D> {
        self.summary().dense_scatter()
    }
}

impl<D: Dim, S: Scatter<D>> Summarise for VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn summary(&self) -> Summary<'_> {
        Summary {
            ledger: self.ledger,
            mean: self.mean.as_slice(),
            scatter: self.scatter.entries(),
        }
    }
}

impl<D: Dim, S: Scatter<D>> VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    /// The statistics of no data. `dim` is a `usize`, or `Const::<N>` for a fixed size.
    pub fn new(dim: impl IntoDim<D>) -> Result<Self> {
        Self::empty("dim", dim.into_dim())
    }

    fn empty(name: &str, dim: D) -> Result<Self> {
        check::not_empty(name, dim.value())?;
        let scatter = S::zeros(name, dim)?;
        let mean = OVector::zeros_generic(dim, U1);
        Ok(Self {
            ledger: Ledger::default(),
            wear: mean.add_scalar(1.0),
            mean,
            scatter,
        })
    }

    fn clear(&mut self) {
        self.ledger = Ledger::default();
        self.mean.fill(0.0);
        self.scatter.entries_mut().fill(0.0);
        self.wear.fill(1.0);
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
            Some(weights.as_entries()),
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
            Some(weights.as_entries()),
        )
    }

    pub(super) fn from_batch(dim: D, points: Points<'_>, weights: Weights<'_>) -> Result<Self> {
        check::readable("data", points.count(), points.dim())?;
        let mut stats = Self::empty("data", dim)?;
        check_weight_count(weights, points.count())?;
        let mut moments = stats.moments();
        moments.add_batch(points, weights);
        let weight = moments.weight;
        // Any bad input spoils the sums, so the input is searched only once they show it.
        let is_sound = |i| (0.0 * stats.mean[i] + stats.squares(i)).is_finite();
        if !(weight.is_finite() && (0..dim.value()).all(is_sound)) {
            return Err(blame_batch(&[("data", points)], weights));
        }
        stats.ledger = Ledger::batch(weight, points.count(), weights);
        Ok(stats)
    }

    fn moments(&mut self) -> Moments<'_> {
        Moments {
            weight: self.ledger.weight,
            mean: self.mean.as_mut_slice(),
            scatter: self.scatter.entries_mut(),
        }
    }

    #[inline]
    fn squares(&self, axis: usize) -> f64 {
        self.summary().squares(axis)
    }

    /// The length D of an observation.
    pub fn dim(&self) -> usize {
        self.mean.len()
    }

    /// The total weight n: the number of points, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.ledger.weight
    }

    /// The weighted mean x̄, or zeros if there is no weight.
    pub fn mean(&self) -> OVector<f64, D> {
        self.mean.clone()
    }

    /// Each axis's weighted sum of squares about its mean.
    pub fn scatter_diagonal(&self) -> OVector<f64, D> {
        self.mean.map_with_location(|axis, _, _| self.squares(axis))
    }

    /// Takes in one observation.
    pub fn push(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.push_weighted(x, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        check::non_negative("weight", weight)?;
        with_checked_copy("x", x, self.dim(), |x| {
            self.add("x", Ledger::point(weight), x, None)
        })
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::dimension("other", other.dim(), self.dim())?;
        self.add("other", other.ledger, other.mean.as_slice(), Some(other))
    }

    /// What the diagonal of the scatter gains from a point. A negative weight makes it a loss.
    fn gain(&self, weight: f64, x: &[f64], axis: usize) -> f64 {
        let offset = x[axis] - self.mean[axis];
        self.weight() * (weight / (self.weight() + weight)) * offset * offset
    }

    fn add(&mut self, name: &str, added: Ledger, mean: &[f64], group: Option<&Self>) -> Result<()> {
        if added.weight == 0.0 {
            return Ok(());
        }
        let ledger = self.ledger.plus(added)?;
        let grown = |own: &Self, i: usize| {
            own.squares(i) + own.gain(added.weight, mean, i) + group.map_or(0.0, |g| g.squares(i))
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
            let brought = group.map_or(0.0, |g| worn(g.wear[i], g.squares(i), new) - 1.0);
            self.wear[i] = worn(self.wear[i], self.squares(i), new) + brought;
        }
        self.moments().pool(
            added.weight,
            mean,
            group.map_or(&[], |g| g.scatter.entries()),
        );
        self.ledger = ledger;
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
        let axes = 0..self.dim();
        let is_whole = || {
            axes.clone()
                .all(|i| self.squares(i) == 0.0 && x[i] == self.mean[i])
        };
        let Some(left) = self.ledger.minus(weight, is_whole)? else {
            self.clear();
            return Ok(());
        };
        let shrunk = |own: &Self, i: usize| own.squares(i) + own.gain(-weight, x, i);
        // Rounding is all that is left of the scatter of one point. Part of it comes from the mean.
        let is_rounding = |i: usize| {
            let old = self.squares(i);
            let noise = self.wear[i].sqrt() * (old + (old * left.peak).sqrt() * self.mean[i].abs());
            shrunk(self, i).abs() <= 1e-14 * noise * (left.peak / left.weight)
        };
        if left.count == 1 && axes.clone().all(is_rounding) {
            self.moments().pool(-weight, x, &[]);
            self.scatter.entries_mut().fill(0.0);
            self.wear.fill(1.0);
        } else {
            for i in axes.clone() {
                check_wear(
                    "the scatter",
                    self.wear[i],
                    self.squares(i),
                    shrunk(self, i),
                )?;
            }
            for i in axes {
                self.wear[i] = worn(self.wear[i], self.squares(i), shrunk(self, i));
            }
            self.moments().pool(-weight, x, &[]);
        }
        self.ledger = left;
        Ok(())
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        let Some(ledger) = self.ledger.discounted(factor)? else {
            self.clear();
            return Ok(());
        };
        self.ledger = ledger;
        self.scatter
            .entries_mut()
            .iter_mut()
            .for_each(|x| *x *= factor);
        Ok(())
    }
}
