//! The sufficient statistics of a linear regression.

use std::fmt;

use nalgebra::{DMatrix, DefaultAllocator, Dim, Dyn, OMatrix};

use super::batch::blame;
use super::fit::too_little;
use super::rows::{Joined, check_lengths, check_row, with_row, write_weighted};
use super::{Design, Factor, Sums, SumsMut, solve_coefficients};
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, Points, Weights, read_points, with_doubles, with_scratch};
use crate::linalg::dependence::check_independent;
use crate::linalg::{Allocate, AsBatch, AsVector, IntoDim, write_row_lengths};
use crate::special::Double;

/// What the regression Y = XB + E needs of weighted data, with k regressors and p responses: the
/// total weight n, and the sums of products \[X Y\]ᵀ\[X Y\].
///
/// It takes O((k + p)²) memory however many rows it has seen. The sums have twice a float's digits,
/// so they are as accurate as a QR decomposition, and a removal undoes an addition. Rows keep their
/// digits beside far heavier ones.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let mut stats = RegressionStats::from_rows(&matrix![1.0, 0.0; 1.0, 1.0], &matrix![1.0; 3.0])?;
/// stats.push(&[1.0, 2.0], &[5.0])?;
/// assert!((stats.least_squares()? - matrix![1.0; 2.0]).norm() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct RegressionStats<K: Dim = Dyn, P: Dim = Dyn>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub(crate) design: Design<K, P>,
    /// Whether the design's factor is in use. Rotations keep it from when some rows are too light
    /// for the sums to hold, until a row is taken out.
    pub(crate) keeps_factor: bool,
}

impl<K: Dim, P: Dim> RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// The statistics of no data. Each size is a `usize`, or `Const::<N>` for a fixed one.
    pub fn new(regressors: impl IntoDim<K>, responses: impl IntoDim<P>) -> Result<Self> {
        let design = Design::new(
            ["regressors", "responses"],
            regressors.into_dim(),
            responses.into_dim(),
        )?;
        Ok(Self {
            design,
            keeps_factor: false,
        })
    }

    /// From an N×k and an N×p [batch](AsBatch), with one observation in each row.
    pub fn from_rows(
        x: &(impl AsBatch<RowDim = K> + ?Sized),
        y: &(impl AsBatch<RowDim = P> + ?Sized),
    ) -> Result<Self> {
        Self::read(x, y, Orientation::Rows, None)
    }

    /// From a k×N and a p×N [batch](AsBatch), with one observation in each column.
    pub fn from_columns(
        x: &(impl AsBatch<ColumnDim = K> + ?Sized),
        y: &(impl AsBatch<ColumnDim = P> + ?Sized),
    ) -> Result<Self> {
        Self::read(x, y, Orientation::Columns, None)
    }

    /// [`from_rows`](Self::from_rows), with N weights, which are finite and not negative.
    pub fn from_weighted_rows(
        x: &(impl AsBatch<RowDim = K> + ?Sized),
        y: &(impl AsBatch<RowDim = P> + ?Sized),
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        Self::read(x, y, Orientation::Rows, Some(weights.as_entries()))
    }

    /// [`from_columns`](Self::from_columns), with N weights, which are finite and not negative.
    pub fn from_weighted_columns(
        x: &(impl AsBatch<ColumnDim = K> + ?Sized),
        y: &(impl AsBatch<ColumnDim = P> + ?Sized),
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        Self::read(x, y, Orientation::Columns, Some(weights.as_entries()))
    }

    fn read(
        x: &(impl AsBatch + ?Sized),
        y: &(impl AsBatch + ?Sized),
        orientation: Orientation,
        weights: Weights<'_>,
    ) -> Result<Self> {
        read_points("x", x, orientation, |x| {
            read_points("y", y, orientation, |y| {
                let mut design =
                    Design::new(["x", "y"], K::from_usize(x.dim()), P::from_usize(y.dim()))?;
                check::length("y", y.count(), x.count())?;
                check::length("weights", weights.map_or(x.count(), |w| w.len()), x.count())?;
                let keeps_factor =
                    design.change(|sums, factor| set_batch(sums, factor, (x, y), weights))?;
                Ok(Self {
                    design,
                    keeps_factor,
                })
            })
        })
    }

    /// The numbers k of regressors and p of responses.
    pub fn shape(&self) -> (usize, usize) {
        self.design.shape()
    }

    /// The total weight n: the number of rows, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.design.header.weight.high
    }

    /// The upper-triangular R, for which RᵀR is the weighted \[X Y\]ᵀ\[X Y\]. No entry of its
    /// diagonal is negative.
    pub fn factor(&self) -> DMatrix<f64> {
        let size = self.design.size();
        self.with_factor(size, |_, factor, _| {
            DMatrix::from_row_slice(size, size, factor.lower.high)
        })
    }

    /// Runs `body` on the sums, on a factor of them, and on the source of that factor. The source is
    /// an error if nothing holds the digits of the factor's first `rows`.
    pub(crate) fn with_factor<T>(
        &self,
        rows: usize,
        body: impl FnOnce(Sums<'_>, &Factor<'_>, Result<Source>) -> T,
    ) -> T {
        self.design.with_sums(|sums| {
            Factor::with_zeros(sums.dim(), |mut factor| {
                let made = factor.add_products(sums, 0..0);
                let suffices =
                    || made.is_ok() && !sums.is_folded() && sums.fixes_factor(factor.lower.high);
                let source = match self.keeps_factor {
                    true if suffices() => Ok(()),
                    true => {
                        return (self.design)
                            .with_copy(|_, kept| body(sums, kept, Ok(Source::Rotations)));
                    }
                    false => made.and_then(|()| sums.check_factor(factor.lower.high, rows)),
                };
                body(sums, &factor, source.map(|()| Source::Sums))
            })
        })
    }

    /// The k×p coefficients that fit best by weighted least squares.
    ///
    /// That takes at least k rows. Regressors that depend on one another, to within the rounding of
    /// the data, are refused by name.
    pub fn least_squares(&self) -> Result<OMatrix<f64, K, P>> {
        let (k, p) = self.shape();
        let mut coefficients =
            OMatrix::<f64, K, P>::zeros_generic(K::from_usize(k), P::from_usize(p));
        self.with_factor(k, |sums, factor, source| {
            // A factor of stored format 1 was in plain floats, and gathered rounding with each row.
            let roundings = if source == Ok(Source::Rotations) && sums.is_folded() {
                (sums.header.count.max(1) as f64).sqrt()
            } else {
                1.0
            };
            check_regressors(sums, factor, k, roundings)?;
            source?;
            solve_coefficients(factor, k, coefficients.as_mut_slice())
        })?;
        Ok(coefficients)
    }

    /// Takes in one observation.
    pub fn push(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
    ) -> Result<()> {
        self.push_weighted(x, y, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn push_weighted(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
        weight: f64,
    ) -> Result<()> {
        with_row(
            x,
            y,
            self.shape(),
            check::non_negative("weight", weight)?,
            |row| {
                self.add(
                    &|sums| check_row(sums.read(), row, weight).map(|()| sums.add(row, weight)),
                    &|factor| {
                        rotate_in(factor, row, weight);
                        Ok(())
                    },
                )
            },
        )
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::shape("other", other.shape(), self.shape())?;
        self.add(
            &|sums| other.design.with_sums(|theirs| sums.merge("other", theirs)),
            &|factor| {
                other.with_factor(factor.dim(), |sums, theirs, source| {
                    factor.add_factor(theirs);
                    if sums.is_lopsided() || sums.is_folded() {
                        source.map(drop)
                    } else {
                        Ok(())
                    }
                })
            },
        )
    }

    /// Adds rows to the sums, and to the factor if the sums alone cannot hold them.
    fn add(
        &mut self,
        to_sums: &dyn Fn(&mut SumsMut<'_>) -> Result<()>,
        to_factor: &dyn Fn(&mut Factor<'_>) -> Result<()>,
    ) -> Result<()> {
        let keeps_factor = self.keeps_factor;
        let start = |factor: &mut Factor<'_>, sums: Sums<'_>| {
            !(sums.header.has_removed || sums.is_lopsided())
                && factor.add_products(sums, 0..0).is_ok()
        };
        self.keeps_factor = self.design.revise_beside(|before, sums, factor| {
            to_sums(sums)?;
            check_lengths(sums.read())?;
            let needs_factor = sums.read().is_folded() || sums.read().is_lopsided();
            let keeps = (keeps_factor || needs_factor && start(factor, before))
                && to_factor(factor).is_ok();
            Ok(keep(factor, keeps))
        })?;
        Ok(())
    }

    /// Takes back out an observation that was pushed.
    ///
    /// It refuses, and changes nothing, if the rows that remain would have fewer than nine digits,
    /// as after a fill value such as 1e20. Then rebuild from the remaining data.
    pub fn remove(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
    ) -> Result<()> {
        self.remove_weighted(x, y, 1.0)
    }

    /// Undoes [`push_weighted`](Self::push_weighted), as [`remove`](Self::remove) does.
    pub fn remove_weighted(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
        weight: f64,
    ) -> Result<()> {
        with_row(
            x,
            y,
            self.shape(),
            check::non_negative("weight", weight)?,
            |row| {
                self.keeps_factor = self.design.revise(|sums, factor| {
                    check_row(sums.read(), row, -weight)?;
                    sums.read().check_removable(
                        weight,
                        sums.read().weight(),
                        "the total weight",
                    )?;
                    sums.add(row, -weight);
                    // Stored format 1 comes folded like a prior, though it holds only rows.
                    if sums.read().is_folded() {
                        sums.clear_if_drained(row, weight);
                    }
                    sums.read().check_remaining_rows()?;
                    Ok(keep(factor, false))
                })?;
                Ok(())
            },
        )
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        let keeps_factor = self.keeps_factor;
        self.keeps_factor = self.design.revise(|sums, kept| {
            sums.discount(factor)?;
            if keeps_factor {
                kept.lower
                    .update(|_, entry| entry * Double::from(factor).sqrt());
            }
            Ok(keep(kept, keeps_factor && !sums.read().is_empty()))
        })?;
        Ok(())
    }
}

/// Where a factor of the statistics has come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Sums,
    Rotations,
}

/// Clears a factor that is not kept, and passes the choice on.
fn keep(factor: &mut Factor<'_>, keeps: bool) -> bool {
    if !keeps {
        factor.lower.update(|_, _| Double::ZERO);
        factor.error_bound.fill(0.0);
    }
    keeps
}

/// Sets empty sums to those of a batch, and the factor too if they are lopsided. Returns whether they are.
fn set_batch(
    sums: &mut SumsMut<'_>,
    factor: &mut Factor<'_>,
    (x, y): (Points<'_>, Points<'_>),
    weights: Weights<'_>,
) -> Result<bool> {
    let sides = [("x", x), ("y", y)];
    read_points("[x y]", &Joined(x, y), Orientation::Rows, |rows| {
        sums.set_batch(rows, weights, &sides)?;
        let sums = sums.read();
        check_lengths(sums).map_err(|_| blame(&sides, weights))?;
        if !sums.is_lopsided() {
            return Ok(false);
        }
        if factor.add_products(sums, 0..0).is_err() || !sums.fixes_factor(factor.lower.high) {
            keep(factor, false);
            for point in 0..rows.count() {
                let weight = weights.map_or(1.0, |weights| weights[point]);
                rows.with_point(point, |row| rotate_in(factor, row, weight));
            }
        }
        Ok(true)
    })
}

fn rotate_in(factor: &mut Factor<'_>, row: &[f64], weight: f64) {
    with_doubles(row.len(), |mut v| {
        write_weighted(row, weight, &mut v);
        factor.add(v);
    });
}

/// Refuses the first `k` rows of a factor if they are dependent to within so many `roundings`.
fn check_regressors(sums: Sums<'_>, factor: &Factor<'_>, k: usize, roundings: f64) -> Result<()> {
    with_scratch(k * (k + 1), |scratch| {
        let (lower, lengths) = scratch.split_at_mut(k * k);
        for (column, own) in lower
            .chunks_exact_mut(k)
            .zip(factor.lower.high.chunks_exact(factor.dim()))
        {
            column.copy_from_slice(&own[..k]);
        }
        write_row_lengths(lower, lengths);
        lengths.iter_mut().for_each(|length| *length *= roundings);
        sums.allow_for_traces(k, lengths);
        check_independent("regressor", lower, lengths)
            .map_err(|reason| too_little(format_args!("{k} coefficients"), reason))
    })
}

impl<K: Dim, P: Dim> PartialEq for RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && self
                .design
                .with_sums(|own| other.design.with_sums(|others| own == others))
    }
}

impl<K: Dim, P: Dim> fmt::Debug for RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.design.with_sums(|sums| {
            f.debug_tuple("RegressionStats")
                .field(&self.shape())
                .field(&sums)
                .finish()
        })
    }
}
