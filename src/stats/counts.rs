//! Sufficient statistics of counts.
//!
//! Beside its totals, each keeps the log-likelihood of the data at their own best fit. That plays the
//! part of a Gaussian's centred scatter: it is small, a merge changes it by a deviance, and the
//! evidence follows from it without a difference of large log-factorials.

use nalgebra::{DefaultAllocator, Dim, Dyn, OVector, U1};

use super::bound::PROMISE;
use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, read_points};
use crate::linalg::{Allocate, AsBatch, AsVector, IntoDim};
use crate::special::{
    Share, Sum, Tally, deviance_with_ln, factorial_remainder, ln_quotient, split_deviance,
    with_rest,
};

/// A batch of multinomial observations, each a vector of real counts, for a
/// [`Dirichlet`](crate::Dirichlet) prior, or with two classes for a [`Beta`](crate::Beta).
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut stats = CountStats::new(3)?;
/// stats.push(&[2.0, 0.0, 1.0])?;
/// stats.push_weighted(&[0.0, 4.0, 0.0], 0.5)?;
/// assert_eq!(stats.counts().as_slice(), [2.0, 2.0, 1.0]);
/// assert!(Dirichlet::new([1.0, 1.0, 1.0])?.ln_evidence(&stats)? < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CountStats<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) counts: OVector<f64, D>,
    /// The counts in two floats, so that a prior can forget the great ones.
    pub(crate) tallies: OVector<Tally, D>,
    pub(crate) max_ln_likelihood: f64,
}

impl<D: Dim> CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// No observations, of `dim` classes.
    pub fn new(dim: impl IntoDim<D>) -> Result<Self> {
        let dim = dim.into_dim();
        check::not_empty("counts", dim.value())?;
        check::allocatable("counts", dim.value(), 1)?;
        Ok(Self {
            counts: OVector::zeros_generic(dim, U1),
            tallies: OVector::<Tally, D>::repeat_generic(dim, U1, Tally::default()),
            max_ln_likelihood: 0.0,
        })
    }

    /// One observation a row.
    pub fn from_rows(data: &(impl AsBatch<RowDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Rows, Self::from_batch)
    }

    /// One observation a column.
    pub fn from_columns(data: &(impl AsBatch<ColumnDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Columns, Self::from_batch)
    }

    fn from_batch(points: Points<'_>) -> Result<Self> {
        let mut stats = Self::new(D::from_usize(points.dim()))?;
        for point in 0..points.count() {
            points.with_point(point, |counts| {
                total_count(counts.iter().copied())?;
                for (tally, &count) in stats
                    .tallies
                    .iter_mut()
                    .zip(counts)
                    .filter(|(_, count)| **count > 0.0)
                {
                    *tally = tally.plus(count.into());
                }
                Ok(())
            })?;
        }
        stats.retally(|_, tally| tally);
        if check::finite("the sum of counts", stats.counts.sum())? == 0.0 {
            return Ok(stats);
        }
        let shares =
            with_rest(stats.counts.iter().copied()).map(|(own, rest)| Share::beside(own, rest));
        let shares =
            OVector::<Share, D>::from_iterator_generic(D::from_usize(points.dim()), U1, shares);
        let ln_likelihood = |counts: &[f64]| {
            let trials = Sum::of(counts.iter().copied());
            let loss = |(&count, share): (&f64, &Share)| {
                factorial_remainder(count)
                    + share.deviance(count, trials, share.value * trials - count)
            };
            factorial_remainder(trials) - Sum::of(counts.iter().zip(&shares).map(loss))
        };
        let sum = Sum::of((0..points.count()).map(|point| points.with_point(point, ln_likelihood)));
        stats.max_ln_likelihood = check::finite("the log-likelihood of counts", sum)?;
        Ok(stats)
    }

    /// The number of classes.
    pub fn dim(&self) -> usize {
        self.counts.len()
    }

    /// The weighted total of each class.
    pub fn counts(&self) -> &OVector<f64, D> {
        &self.counts
    }

    /// The weighted log-likelihood of the observations, at the proportions of [`counts`](Self::counts).
    pub fn max_ln_likelihood(&self) -> f64 {
        self.max_ln_likelihood
    }

    /// Takes in one observation.
    pub fn push(&mut self, counts: &(impl AsVector + ?Sized)) -> Result<()> {
        self.push_weighted(counts, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(&mut self, counts: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        let counts = counts.as_entries();
        check::length("counts", counts.len(), self.dim())?;
        let count = |class| counts[class];
        check::non_negative("weight", weight)?;
        let counts = (0..self.dim()).map(&count);
        let trials = total_count(counts.clone())?;
        let ln_likelihood = factorial_remainder(trials) - Sum::of(counts.map(factorial_remainder));
        self.add_tallies(
            |class| Tally::of(weight, count(class)),
            weight * ln_likelihood,
        )
    }

    /// Takes in the observations of `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::dimension("other", other.dim(), self.dim())?;
        self.add_tallies(|class| other.tallies[class], other.max_ln_likelihood)
    }

    fn add_tallies(&mut self, count: impl Fn(usize) -> Tally, ln_likelihood: f64) -> Result<()> {
        let pairs = (0..self.dim()).map(|class| [self.counts[class], count(class).value()]);
        let trials = [0, 1].map(|side| Sum::of(pairs.clone().map(|pair| pair[side])));
        check::finite("the sum of counts", trials[0] + trials[1])?;
        let pooled = self.max_ln_likelihood + ln_likelihood - pooling_deviance(pairs, trials);
        self.max_ln_likelihood = check::finite("the log-likelihood of counts", pooled)?;
        self.retally(|class, tally| tally.plus(count(class)));
        Ok(())
    }

    fn retally(&mut self, change: impl Fn(usize, Tally) -> Tally) {
        for (class, (tally, count)) in self.tallies.iter_mut().zip(&mut self.counts).enumerate() {
            *tally = change(class, *tally);
            *count = tally.value();
        }
    }

    /// Multiplies the weight of every observation by `factor`, in [0, 1].
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        check::probability("factor", factor)?;
        self.retally(|_, tally| tally.scaled(factor));
        self.max_ln_likelihood *= factor;
        Ok(())
    }
}

impl<D: Dim> PartialEq for CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.counts == other.counts && agree(self.max_ln_likelihood, other.max_ln_likelihood)
    }
}

/// What a prior over classes learns from: a plain vector of real counts, or a [`CountStats`].
///
/// Plain counts are the tally of one sequence of single trials. So their evidence has no multinomial
/// coefficient, while that of a `CountStats` has one for each observation.
#[allow(private_bounds, reason = "how the counts are read is private")]
pub trait ClassCounts: Totals {}

impl<C: Totals + ?Sized> ClassCounts for C {}

/// The operations behind [`ClassCounts`].
pub(crate) trait Totals {
    /// The total of each class.
    fn class_counts(&self) -> Entries<'_>;

    /// [`CountStats::max_ln_likelihood`], and `None` for plain counts.
    fn known_max_ln_likelihood(&self) -> Option<f64> {
        None
    }

    /// The total of a `class`, with all its digits.
    fn tally(&self, class: usize) -> Tally {
        self.class_counts()[class].into()
    }
}

impl<V: AsVector + ?Sized> Totals for V {
    fn class_counts(&self) -> Entries<'_> {
        self.as_entries()
    }
}

impl<D: Dim> Totals for CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn class_counts(&self) -> Entries<'_> {
        self.counts.as_entries()
    }

    fn known_max_ln_likelihood(&self) -> Option<f64> {
        Some(self.max_ln_likelihood)
    }

    fn tally(&self, class: usize) -> Tally {
        self.tallies[class]
    }
}

/// A batch of Poisson counts, each with its exposure, for a [`GammaPoisson`](crate::GammaPoisson).
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut stats = PoissonStats::from_counts(&[3, 0, 4])?;
/// stats.push(5, 2.5)?;
/// assert_eq!((stats.count(), stats.exposure()), (12.0, 5.5));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct PoissonStats {
    /// The count and the exposure in two floats.
    pub(crate) tallies: [Tally; 2],
    pub(crate) max_ln_likelihood: f64,
}

impl PoissonStats {
    /// No observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts that each have an exposure of 1.
    pub fn from_counts(counts: &(impl AsVector<u64> + ?Sized)) -> Result<Self> {
        Self::from_batch(counts.as_entries(), |_| 1.0)
    }

    /// Counts that each have their own exposure.
    pub fn from_exposures(
        counts: &(impl AsVector<u64> + ?Sized),
        exposures: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        let (counts, exposures) = (counts.as_entries(), exposures.as_entries());
        check::length("exposures", exposures.len(), counts.len())?;
        Self::from_batch(counts, |i| exposures[i])
    }

    fn from_batch(counts: Entries<'_, u64>, exposure: impl Fn(usize) -> f64) -> Result<Self> {
        check::readable("counts", counts.len(), 1)?;
        let mut stats = Self::new();
        for i in 0..counts.len() {
            let own = check_exposure(format_args!("exposures[{i}]"), counts[i], exposure(i))?;
            let [count, whole] = stats.tallies;
            stats.tallies = [
                count.plus((counts[i] as f64).into()),
                whole.plus(own.into()),
            ];
        }
        let (count, whole) = (
            stats.count(),
            check::finite("the sum of exposures", stats.exposure())?,
        );
        let loss = |i: usize| {
            let (own, share) = (counts[i] as f64, exposure(i) / whole);
            let ln_ratio = || ln_quotient(exposure(i), whole) + ln_quotient(count, own);
            factorial_remainder(own)
                + match own {
                    0.0 => count * share,
                    _ => deviance_with_ln(
                        own,
                        if share.is_normal() {
                            count * share
                        } else {
                            0.0
                        },
                        ln_ratio,
                    ),
                }
        };
        if count > 0.0 {
            stats.max_ln_likelihood = -Sum::of((0..counts.len()).map(loss));
        }
        Ok(stats)
    }

    /// The weighted total of the counts.
    pub fn count(&self) -> f64 {
        self.tallies[0].value()
    }

    /// The weighted total of the exposures.
    pub fn exposure(&self) -> f64 {
        self.tallies[1].value()
    }

    /// The weighted log-likelihood of the observations, at the rate `count() / exposure()`.
    pub fn max_ln_likelihood(&self) -> f64 {
        self.max_ln_likelihood
    }

    /// Takes in one count. Its exposure is positive, or may be 0 if the count is.
    pub fn push(&mut self, count: u64, exposure: f64) -> Result<()> {
        self.push_weighted(count, exposure, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(&mut self, count: u64, exposure: f64, weight: f64) -> Result<()> {
        check_exposure("exposure", count, exposure)?;
        check::non_negative("weight", weight)?;
        self.merge(&Self {
            tallies: [count as f64, exposure].map(|amount| Tally::of(weight, amount)),
            max_ln_likelihood: -weight * factorial_remainder(count as f64),
        })
    }

    /// Takes in the observations of `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let tallies @ [count, exposure] = [0, 1].map(|i| self.tallies[i].plus(other.tallies[i]));
        check::finite("the sum of counts", count.value())?;
        check::finite("the sum of exposures", exposure.value())?;
        let deviance = pooling_deviance(
            [[self.count(), other.count()]],
            [self.exposure(), other.exposure()],
        );
        let pooled = self.max_ln_likelihood + other.max_ln_likelihood - deviance;
        *self = Self {
            tallies,
            max_ln_likelihood: check::finite("the log-likelihood of counts", pooled)?,
        };
        Ok(())
    }

    /// Multiplies the weight of every observation by `factor`, in [0, 1].
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        check::probability("factor", factor)?;
        self.tallies = self.tallies.map(|tally| tally.scaled(factor));
        self.max_ln_likelihood *= factor;
        Ok(())
    }
}

impl PartialEq for PoissonStats {
    fn eq(&self, other: &Self) -> bool {
        (self.count(), self.exposure()) == (other.count(), other.exposure())
            && agree(self.max_ln_likelihood, other.max_ln_likelihood)
    }
}

/// Whether two log-likelihoods differ by no more than the order of their terms may make them.
fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= PROMISE * a.abs().max(b.abs()).max(1.0)
}

/// The log-likelihood that two batches of these `sizes` lose when each pair of counts shares a rate.
fn pooling_deviance(pairs: impl IntoIterator<Item = [f64; 2]>, sizes: [f64; 2]) -> f64 {
    if sizes.contains(&0.0) {
        return 0.0;
    }
    let shares = Share::split(sizes[0], sizes[1]);
    Sum::of(pairs.into_iter().map(|pair| split_deviance(pair, shares)))
}

/// Checks real `counts`, and returns their sum.
pub(crate) fn total_count(counts: impl Iterator<Item = f64>) -> Result<f64> {
    let mut sum = Sum::default();
    for (i, count) in counts.enumerate() {
        sum.add(check::non_negative(format_args!("counts[{i}]"), count)?);
    }
    check::finite("the sum of counts", sum.value())
}

pub(crate) fn check_exposure(
    name: impl std::fmt::Display,
    count: u64,
    exposure: f64,
) -> Result<f64> {
    if count == 0 {
        check::non_negative(name, exposure)
    } else {
        check::positive(name, exposure)
    }
}
