//! The statistics of every component, from one pass over a batch.

use std::fmt::Display;

use nalgebra::{DefaultAllocator, Dim, Dyn, U1};

use super::{Batched, Mixture};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::family::scalar::{Gaussian, StudentT};
use crate::family::vector::*;
use crate::kernel::{
    MixturePass, Orientation, Outline, Points, Shares, poison, read_points, read_points_of,
};
use crate::linalg::{Allocate, AsBatch, AsVector};
use crate::stats::{
    DiagonalScatter, DiagonalStats, FullScatter, GaussianStats, ScalarStats, Scatter, Summed, Sums,
    VectorStats,
};

/// A Gaussian or a t, whose mixtures have an E-step.
#[allow(private_bounds, reason = "how statistics are gathered is private")]
pub trait Summarised: Batched {
    /// The statistics of one component.
    type Stats: Gather;
}

/// Statistics that can be gathered for many components at once.
pub(crate) trait Gather: Sized {
    /// Each component's statistics, and the log-likelihood.
    fn gather(pass: MixturePass<'_>) -> Result<(Vec<Self>, f64)>;

    fn weight(&self) -> f64;
}

macro_rules! forward_summarised {
    ($($family:ident $(<$($dim:ident),+>)? => $stats:ty),+) => {$(
        impl<$($($dim: Dim),+)?> Summarised for $family $(<$($dim),+>)?
        where
            $(DefaultAllocator: Allocate<$($dim),+>)?
        {
            type Stats = $stats;
        }
    )+};
}

forward_summarised!(
    Gaussian => ScalarStats,
    StudentT => ScalarStats,
    MultivariateGaussian<D> => GaussianStats<D>,
    DiagonalGaussian<D> => DiagonalStats<D>,
    SphericalGaussian<D> => DiagonalStats<D>,
    LowRankGaussian<D, K> => GaussianStats<D>,
    DegenerateGaussian<D> => GaussianStats<D>,
    MultivariateT<D> => GaussianStats<D>,
    SphericalT<D> => DiagonalStats<D>,
    DegenerateT<D> => GaussianStats<D>,
    ProductT<D> => DiagonalStats<D>
);

impl<F: Summarised> Mixture<F> {
    /// The E-step, on the rows of an N×D batch: each component's statistics, in which a point weighs
    /// its responsibility, and the log-likelihood. Its memory does not grow with N.
    ///
    /// The statistics are [`GaussianStats`] for full components, [`DiagonalStats`] for diagonal and
    /// spherical ones, and [`ScalarStats`] for scalar ones. Those of a component of weight 0 are empty.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let at = |mean| SphericalGaussian::from_variance([mean, 0.0], 1.0);
    /// let mixture = Mixture::new([0.5, 0.5], vec![at(0.0)?, at(1e9)?])?;
    /// let (stats, _) = mixture.expected_stats_rows(&[[0.5, 1.0], [1e9 - 1.0, 0.0], [1e9 + 1.0, 0.0]])?;
    /// assert_eq!((stats[1].weight(), stats[1].scatter_diagonal()[0]), (2.0, 2.0));
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn expected_stats_rows(
        &self,
        data: &(impl AsBatch + ?Sized),
    ) -> Result<(Vec<F::Stats>, f64)> {
        read_points_of("data", data, Orientation::Rows, self.dim(), |x| {
            self.expected_stats(x)
        })
    }

    /// [`expected_stats_rows`](Self::expected_stats_rows), on the columns of a D×N batch.
    pub fn expected_stats_columns(
        &self,
        data: &(impl AsBatch + ?Sized),
    ) -> Result<(Vec<F::Stats>, f64)> {
        read_points_of("data", data, Orientation::Columns, self.dim(), |x| {
            self.expected_stats(x)
        })
    }

    pub(super) fn expected_stats(&self, points: Points<'_>) -> Result<(Vec<F::Stats>, f64)> {
        let shares = Shares::Responsibilities(&self.scorers());
        Gather::gather(MixturePass { points, shares })
    }
}

impl<D: Dim, S: Scatter<D>> VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    /// K statistics, from the rows of an N×D batch and the N×K weights that they have in each.
    ///
    /// The `shares` are finite and not negative, and need not sum to one. It equals
    /// [`from_weighted_rows`](Self::from_weighted_rows) of each column, but reads the data once.
    ///
    /// ```
    /// use bartlett::prelude::*;
    ///
    /// let (data, shares) = ([[1.0, 2.0], [3.0, 6.0]], [[1.0, 0.0], [0.25, 0.75]]);
    /// let stats = GaussianStats::from_responsibilities_rows(&data, &shares)?;
    /// assert_eq!((stats[0].weight(), stats[1].mean()[1]), (1.25, 6.0));
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn from_responsibilities_rows(
        data: &(impl AsBatch<RowDim = D> + ?Sized),
        shares: &(impl AsBatch + ?Sized),
    ) -> Result<Vec<Self>> {
        from_responsibilities(data, shares, Orientation::Rows)
    }

    /// [`from_responsibilities_rows`](Self::from_responsibilities_rows), for the columns of a D×N
    /// batch and K×N weights.
    pub fn from_responsibilities_columns(
        data: &(impl AsBatch<ColumnDim = D> + ?Sized),
        shares: &(impl AsBatch + ?Sized),
    ) -> Result<Vec<Self>> {
        from_responsibilities(data, shares, Orientation::Columns)
    }
}

fn from_responsibilities<T: Gather>(
    data: &(impl AsBatch + ?Sized),
    shares: &(impl AsBatch + ?Sized),
    named: Orientation,
) -> Result<Vec<T>> {
    read_points("data", data, named, |points| {
        read_points("shares", shares, named, |given| {
            let shape = |count| named.order((given.dim(), count));
            check::shape("shares", shape(given.count()), shape(points.count()))?;
            check::not_empty("shares", given.dim())?;
            let shares = Shares::Given(given);
            T::gather(MixturePass { points, shares }).map(|(stats, _)| stats)
        })
    })
}

impl<D: Dim, S: Scatter<D>> Gather for VectorStats<D, S>
where
    DefaultAllocator: Allocate<D>,
{
    /// Plain floats serve most components. The others share a second pass, in two floats.
    fn gather(pass: MixturePass<'_>) -> Result<(Vec<Self>, f64)> {
        let dim = pass.points.dim();
        check::dimension("data", dim, D::try_to_usize().unwrap_or(dim))?;
        let empty = Self::empty("data", D::from_usize(dim))?;
        let is_diagonal = empty.sums().cross().len() == 0;
        let entries = if is_diagonal { dim } else { dim * dim };
        check::allocatable("the statistics", pass.components(), entries)?;
        let mut gathered = pass.gather(entries);
        if !gathered.is_sound() {
            return Err(blame(pass));
        }
        let (mut stats, mut doubtful) = (vec![empty; pass.components()], Vec::new());
        for (k, (mut moments, count)) in gathered.moments().enumerate() {
            if moments.weight > 0.0 {
                let outline = Outline::new(k, &moments);
                match Self::from_moments(D::from_usize(dim), count, &mut moments) {
                    Some(own) => stats[k] = own,
                    None => doubtful.push(outline),
                }
            }
        }
        let mut take = |k: usize, sums: Sums<'_>| stats[k].store.write().merge("data", sums);
        if is_diagonal {
            sum_exactly::<DiagonalScatter<Dyn>>(pass, &doubtful, &mut take)?;
        } else {
            sum_exactly::<FullScatter<Dyn>>(pass, &doubtful, &mut take)?;
        }
        Ok((stats, gathered.ln_likelihood))
    }

    fn weight(&self) -> f64 {
        self.weight()
    }
}

/// Hands `take` the index and the two-float sums of each of some components. They have a dynamic size,
/// which threads can pass on whatever the caller's dimension type.
fn sum_exactly<S: Scatter<Dyn> + Send>(
    pass: MixturePass<'_>,
    components: &[Outline],
    take: &mut dyn FnMut(usize, Sums<'_>) -> Result<()>,
) -> Result<()> {
    if components.is_empty() {
        return Ok(());
    }
    let dim = Dyn(pass.points.dim());
    let empty = || Ok(vec![VectorStats::<Dyn, S>::new(dim)?; components.len()]);
    let mut totals = empty()?;
    pass.revisit(
        components,
        &empty,
        &|part, place, points, weights| {
            let block = VectorStats::from_batch_exactly(dim, points, Some(weights.as_entries()))?;
            part[place].merge(&block)
        },
        &mut |part| (totals.iter_mut().zip(&part)).try_for_each(|(total, own)| total.merge(own)),
    )?;
    (components.iter().zip(&totals))
        .try_for_each(|(outline, total)| take(outline.index, total.sums()))
}

impl Gather for ScalarStats {
    fn gather(pass: MixturePass<'_>) -> Result<(Vec<Self>, f64)> {
        let (stats, ln_likelihood) = GaussianStats::<U1>::gather(pass)?;
        Ok((stats.into_iter().map(Self::from).collect(), ln_likelihood))
    }

    fn weight(&self) -> f64 {
        self.weight()
    }
}

/// Refuses a batch with an entry that is not finite.
pub(super) fn check_finite(points: Points<'_>) -> Result<()> {
    if poison(points) == 0.0 {
        return Ok(());
    }
    check_each("data", points, |name, x| check::finite(name, x))
}

fn check_each(
    name: &str,
    points: Points<'_>,
    check: fn(&dyn Display, f64) -> Result<f64>,
) -> Result<()> {
    for point in 0..points.count() {
        for axis in 0..points.dim() {
            let (i, j) = points.index(axis, point);
            check(&format_args!("{name}[{i}, {j}]"), points.get(axis, point))?;
        }
    }
    Ok(())
}

/// Why the sums of a pass are not finite.
#[cold]
fn blame(pass: MixturePass<'_>) -> Error {
    let cause = check_finite(pass.points).and_then(|()| match pass.shares {
        Shares::Given(shares) => {
            check_each("shares", shares, |name, x| check::non_negative(name, x))
        }
        _ => Ok(()),
    });
    cause.err().unwrap_or_else(|| {
        let message = match pass.first_unshared() {
            Some(point) => format!("point {point} of data must lie in some component's support"),
            None => {
                "data and shares must be small enough for their sums of squares to be finite".into()
            }
        };
        Error::new(ErrorKind::OutOfRange, message)
    })
}
