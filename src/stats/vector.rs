//! The sufficient statistics of Gaussian vectors.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use nalgebra::{Const, DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::{AxisNumbers, Flat, Store, Summed, Sums};
use crate::check;
use crate::error::Result;
use crate::kernel::{Moments, Orientation, Points, Weights, read_points, with_slice};
use crate::linalg::{Allocate, AsBatch, AsVector, IntoDim, square_zeros};

/// What a Gaussian model needs of weighted data: the total weight n, the mean x̄ and the centred
/// scatter Σ wᵢ(xᵢ − x̄)(xᵢ − x̄)ᵀ.
///
/// It takes O(D²) memory however many points it has seen. Its sums have twice a float's digits, so
/// a large mean, a drift and collinear columns cost none, and a removal undoes an addition.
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
#[derive(Clone)]
pub struct VectorStats<D: Dim, S>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) store: Store<OVector<AxisNumbers, D>, S>,
}

/// The part of the scatter that [`VectorStats`] keeps: [`FullScatter`] or [`DiagonalScatter`].
///
/// It lets code be generic over the two, as in the example of [`VectorStats`]. Other crates cannot
/// implement it.
#[allow(private_bounds, reason = "how the sums lie is private")]
pub trait Scatter<D: Dim>: Cross<D> + Clone + fmt::Debug + PartialEq {}

/// Room for the products of different axes.
pub(crate) trait Cross<D: Dim>: Flat + Sized {
    /// Errors call the dimension `name`.
    fn zeros(name: &str, dim: D) -> Result<Self>;
}

/// The [`Scatter`] of [`GaussianStats`].
#[derive(Clone, Debug)]
pub struct FullScatter<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    cross: OMatrix<f64, D, D>,
    /// The scatter's factor, from its first use until the sums change.
    factor_cache: OnceLock<OMatrix<f64, D, D>>,
}

impl<D: Dim> Scatter<D> for FullScatter<D> where DefaultAllocator: Allocate<D> {}

impl<D: Dim> Cross<D> for FullScatter<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn zeros(name: &str, dim: D) -> Result<Self> {
        check::allocatable(name, dim.value(), dim.value())?;
        Ok(Self {
            cross: square_zeros(dim),
            factor_cache: OnceLock::new(),
        })
    }
}

impl<D: Dim> Flat for FullScatter<D>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn numbers(&self) -> &[f64] {
        self.cross.numbers()
    }

    /// Every change of the sums starts here.
    #[inline]
    fn numbers_mut(&mut self) -> &mut [f64] {
        if self.factor_cache.get().is_some() {
            self.factor_cache = OnceLock::new();
        }
        self.cross.numbers_mut()
    }
}

impl<D: Dim> PartialEq for FullScatter<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.cross == other.cross
    }
}

/// The [`Scatter`] of [`DiagonalStats`].
#[derive(Clone, Debug, PartialEq)]
pub struct DiagonalScatter<D: Dim>(PhantomData<D>);

impl<D: Dim> Scatter<D> for DiagonalScatter<D> {}

impl<D: Dim> Cross<D> for DiagonalScatter<D> {
    fn zeros(_: &str, _: D) -> Result<Self> {
        Ok(Self(PhantomData))
    }
}

impl<D: Dim> Flat for DiagonalScatter<D> {
    #[inline]
    fn numbers(&self) -> &[f64] {
        &[]
    }

    #[inline]
    fn numbers_mut(&mut self) -> &mut [f64] {
        &mut []
    }
}

/// What a prior whose statistics are `T` can learn from: a `T`, or the same statistics at a dynamic
/// size in place of a fixed one, or the reverse. Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not statistics for this prior, which takes `{T}`"
)]
#[allow(private_bounds, reason = "how the sums are read is private")]
pub trait StatsOf<T>: Summed {}

impl<T: Summed> StatsOf<T> for T {}
impl<T: Summed> StatsOf<T> for &T {}
impl<const N: usize> StatsOf<GaussianStats<Const<N>>> for GaussianStats {}
impl<const N: usize> StatsOf<GaussianStats> for GaussianStats<Const<N>> {}

impl<D: Dim> GaussianStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The scatter about the mean. Divided by n − 1 it is the sample covariance.
    pub fn scatter(&self) -> OMatrix<f64, D, D> {
        let mut scatter = square_zeros(D::from_usize(self.dim()));
        self.sums().write_scatter(scatter.as_mut_slice());
        scatter
    }

    /// The lower-triangular factor of the scatter. A column is zero if its pivot is.
    pub(crate) fn scatter_factor(&self) -> Result<&[f64]> {
        let cache = &self.store.cross.factor_cache;
        if let Some(lower) = cache.get() {
            return Ok(lower.as_slice());
        }
        let mut lower = square_zeros(D::from_usize(self.dim()));
        self.sums().roots(lower.as_mut_slice())?;
        Ok(cache.get_or_init(|| lower).as_slice())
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

    pub(crate) fn empty(name: &str, dim: D) -> Result<Self> {
        check::not_empty(name, dim.value())?;
        let cross = S::zeros(name, dim)?;
        check::allocatable(
            name,
            dim.value(),
            size_of::<AxisNumbers>() / size_of::<f64>(),
        )?;
        let axes = OVector::<AxisNumbers, D>::repeat_generic(dim, U1, AxisNumbers::default());
        Ok(Self {
            store: Store::new(axes, cross),
        })
    }

    /// From a D×N [batch](AsBatch), with one observation in each column.
    pub fn from_columns(data: &(impl AsBatch<ColumnDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Columns, |points| {
            Self::from_batch(points, None)
        })
    }

    /// From an N×D [batch](AsBatch), with one observation in each row.
    pub fn from_rows(data: &(impl AsBatch<RowDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Rows, |points| {
            Self::from_batch(points, None)
        })
    }

    /// From a D×N batch and N weights, which are finite and not negative.
    pub fn from_weighted_columns(
        data: &(impl AsBatch<ColumnDim = D> + ?Sized),
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        read_points("data", data, Orientation::Columns, |points| {
            Self::from_batch(points, Some(weights.as_entries()))
        })
    }

    /// From an N×D batch and N weights, which are finite and not negative.
    pub fn from_weighted_rows(
        data: &(impl AsBatch<RowDim = D> + ?Sized),
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        read_points("data", data, Orientation::Rows, |points| {
            Self::from_batch(points, Some(weights.as_entries()))
        })
    }

    pub(crate) fn from_batch(points: Points<'_>, weights: Weights<'_>) -> Result<Self> {
        let mut stats = Self::empty("data", D::from_usize(points.dim()))?;
        stats
            .store
            .write()
            .set_batch(points, weights, &[("data", points)])
            .map(|()| stats)
    }

    /// From the plain-float `moments` of so many `rows`, unless the data need
    /// [`from_batch_exactly`](Self::from_batch_exactly). It overwrites their scatter.
    pub(crate) fn from_moments(dim: D, rows: usize, moments: &mut Moments<'_>) -> Option<Self> {
        let mut stats = Self::empty("data", dim).ok()?;
        stats
            .store
            .write()
            .set_plain_moments(rows, moments)
            .then_some(stats)
    }

    /// From a batch with a weight for each point, in two floats.
    pub(crate) fn from_batch_exactly(
        dim: D,
        points: Points<'_>,
        weights: Weights<'_>,
    ) -> Result<Self> {
        let mut stats = Self::empty("data", dim)?;
        stats
            .store
            .write()
            .sum_batch(points, weights, &[("data", points)], None)
            .map(|()| stats)
    }

    /// The length D of an observation.
    #[inline]
    pub fn dim(&self) -> usize {
        self.sums().dim()
    }

    /// The total weight n: the number of points, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.sums().weight()
    }

    /// The weighted mean x̄, or zeros if there is no weight.
    pub fn mean(&self) -> OVector<f64, D> {
        self.sums()
            .with_moments(|means, _| self.vector_of(|axis| means.high[axis]))
    }

    /// Each axis's weighted sum of squares about its mean.
    pub fn scatter_diagonal(&self) -> OVector<f64, D> {
        self.sums()
            .with_moments(|_, squares| self.vector_of(|axis| squares[axis].max(0.0)))
    }

    fn vector_of(&self, entry: impl Fn(usize) -> f64) -> OVector<f64, D> {
        OVector::from_fn_generic(D::from_usize(self.dim()), U1, |axis, _| entry(axis))
    }

    /// Takes in one observation.
    #[inline]
    pub fn push(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.push_weighted(x, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    #[inline]
    pub fn push_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        self.step(x, check::non_negative("weight", weight)?)
    }

    /// Takes back out an observation that was pushed.
    ///
    /// It refuses, and changes nothing, if the rows that remain would have fewer than nine digits,
    /// as after a fill value such as 1e20. Then rebuild from the remaining data.
    pub fn remove(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.remove_weighted(x, 1.0)
    }

    /// Undoes [`push_weighted`](Self::push_weighted), as [`remove`](Self::remove) does.
    pub fn remove_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        self.step(x, -check::non_negative("weight", weight)?)
    }

    #[inline]
    fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        let x = x.as_entries();
        check::length("x", x.len(), self.dim())?;
        with_slice(x, |x| {
            self.store
                .write()
                .step(x, weight, &|sums| sums.check_remaining_rows())
        })
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::dimension("other", other.dim(), self.dim())?;
        self.store.write().merge("other", other.sums())
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        self.store.write().discount(factor)
    }
}

impl<D: Dim, S: Scatter<D>> Summed for VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn sums(&self) -> Sums<'_> {
        self.store.read()
    }
}

impl<D: Dim, S: Scatter<D>> PartialEq for VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.sums() == other.sums()
    }
}

impl<D: Dim, S: Scatter<D>> fmt::Debug for VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VectorStats").field(&self.sums()).finish()
    }
}
