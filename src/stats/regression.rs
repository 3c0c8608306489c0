//! The sufficient statistics of a linear regression.

use nalgebra::{DMatrix, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage, U1};

use super::fit::too_little;
use super::ledger::{Ledger, blame_batch, check_weight_count};
use crate::check;
use crate::error::Result;
use crate::kernel::{
    Orientation, Points, Triangle, Weights, add_factor, factor_batch, rank_one_update, with_scratch,
};
use crate::linalg::{
    Allocate, AsVector, IntoDim, check_wear, downdate_semidefinite, nan_to_infinity, row_square,
    square_zeros, with_checked_copy, worn,
};

/// What the regression Y = XB + E needs of weighted data, with k regressors and p responses: the
/// total weight n, and the triangular factor R of the QR decomposition of \[X Y\].
///
/// It takes O((k + p)²) memory however many rows it has seen. It never forms XᵀX, whose condition
/// number is the square of X's, and rows keep their digits beside far heavier ones.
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
#[derive(Clone, Debug, PartialEq)]
pub struct RegressionStats<K: Dim = Dyn, P: Dim = Dyn>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub(crate) ledger: Ledger,
    /// The blocks of Rᵀ: top left, bottom left and bottom right. A fixed size cannot name k + p.
    regressors: OMatrix<f64, K, K>,
    cross: OMatrix<f64, P, K>,
    residuals: OMatrix<f64, P, P>,
    /// The rounding that each column's sum of squares has gathered: see [`worn`].
    pub(crate) wear: (OVector<f64, K>, OVector<f64, P>),
}

impl<K: Dim, P: Dim> RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// The statistics of no data. Each size is a `usize`, or `Const::<N>` for a fixed one.
    pub fn new(regressors: impl IntoDim<K>, responses: impl IntoDim<P>) -> Result<Self> {
        Self::empty(
            ["regressors", "responses"],
            regressors.into_dim(),
            responses.into_dim(),
        )
    }

    fn empty(names: [&str; 2], k: K, p: P) -> Result<Self> {
        for (name, size) in names.into_iter().zip([k.value(), p.value()]) {
            check::not_empty(name, size)?;
            check::allocatable(name, size, size)?;
        }
        Ok(Self {
            ledger: Ledger::default(),
            regressors: square_zeros::<K>(k),
            cross: OMatrix::<f64, P, K>::zeros_generic(p, k),
            residuals: square_zeros::<P>(p),
            wear: (
                OVector::<f64, K>::repeat_generic(k, U1, 1.0),
                OVector::<f64, P>::repeat_generic(p, U1, 1.0),
            ),
        })
    }

    /// From an N×k and an N×p matrix, with one observation in each row.
    pub fn from_rows<N: Dim, M: Dim>(
        x: &Matrix<f64, N, K, impl RawStorage<f64, N, K>>,
        y: &Matrix<f64, M, P, impl RawStorage<f64, M, P>>,
    ) -> Result<Self> {
        Self::from_batch(
            [
                Points::new(x, Orientation::Rows),
                Points::new(y, Orientation::Rows),
            ],
            None,
        )
    }

    /// From a k×N and a p×N matrix, with one observation in each column.
    pub fn from_columns<N: Dim, M: Dim>(
        x: &Matrix<f64, K, N, impl RawStorage<f64, K, N>>,
        y: &Matrix<f64, P, M, impl RawStorage<f64, P, M>>,
    ) -> Result<Self> {
        Self::from_batch(
            [
                Points::new(x, Orientation::Columns),
                Points::new(y, Orientation::Columns),
            ],
            None,
        )
    }

    /// [`from_rows`](Self::from_rows), with N weights, which are finite and not negative.
    pub fn from_weighted_rows<N: Dim, M: Dim>(
        x: &Matrix<f64, N, K, impl RawStorage<f64, N, K>>,
        y: &Matrix<f64, M, P, impl RawStorage<f64, M, P>>,
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        let sides = [
            Points::new(x, Orientation::Rows),
            Points::new(y, Orientation::Rows),
        ];
        Self::from_batch(sides, Some(weights.as_entries()))
    }

    /// [`from_columns`](Self::from_columns), with N weights, which are finite and not negative.
    pub fn from_weighted_columns<N: Dim, M: Dim>(
        x: &Matrix<f64, K, N, impl RawStorage<f64, K, N>>,
        y: &Matrix<f64, P, M, impl RawStorage<f64, P, M>>,
        weights: &(impl AsVector + ?Sized),
    ) -> Result<Self> {
        let sides = [
            Points::new(x, Orientation::Columns),
            Points::new(y, Orientation::Columns),
        ];
        Self::from_batch(sides, Some(weights.as_entries()))
    }

    fn from_batch([x, y]: [Points<'_>; 2], weights: Weights<'_>) -> Result<Self> {
        check::readable("x", x.count(), x.dim())?;
        check::readable("y", y.count(), y.dim())?;
        let mut stats = Self::empty(["x", "y"], K::from_usize(x.dim()), P::from_usize(y.dim()))?;
        check::length("y", y.count(), x.count())?;
        check_weight_count(weights, x.count())?;
        let size = stats.size();
        with_scratch(size * size, |lower| {
            let weight = factor_batch(&[x, y], weights, lower);
            // Any bad input spoils the factor, so the input is searched only once that shows it.
            if !(weight.is_finite() && (0..size).all(|i| row_square(lower, size, i).is_finite())) {
                return Err(blame_batch(&[("x", x), ("y", y)], weights));
            }
            stats.store(Ledger::batch(weight, x.count(), weights), lower);
            Ok(stats)
        })
    }

    /// The numbers k of regressors and p of responses.
    pub fn shape(&self) -> (usize, usize) {
        (self.regressors.nrows(), self.residuals.nrows())
    }

    fn size(&self) -> usize {
        self.regressors.nrows() + self.residuals.nrows()
    }

    /// The total weight n: the number of rows, if each weighs one.
    pub fn weight(&self) -> f64 {
        self.ledger.weight
    }

    /// The upper-triangular R, for which RᵀR is the weighted \[X Y\]ᵀ\[X Y\]. No entry of its
    /// diagonal is negative.
    pub fn factor(&self) -> DMatrix<f64> {
        self.with_factor(|lower| DMatrix::from_row_slice(self.size(), self.size(), lower))
    }

    /// The k×p coefficients that fit best by weighted least squares.
    ///
    /// The regressors must be independent to working precision, which takes at least k rows.
    pub fn least_squares(&self) -> Result<OMatrix<f64, K, P>> {
        let (lower, k) = (self.regressors.as_slice(), self.regressors.nrows());
        let is_dependent =
            |&i: &usize| self.regressors[(i, i)] <= 1e-14 * self.regressors.row(i).amax();
        if let Some(i) = (0..k).find(is_dependent) {
            let reason = format_args!("regressor {i} is a combination of those before it");
            return Err(too_little(format_args!("{k} coefficients"), reason));
        }
        let mut coefficients = self.cross.transpose();
        for column in coefficients.as_mut_slice().chunks_exact_mut(k) {
            Triangle::new(lower, k).transpose().inverse().apply(column);
        }
        check_in_range("a coefficient", coefficients.as_slice()).map(|()| coefficients)
    }

    /// Runs `body` on a copy of Rᵀ.
    pub(crate) fn with_factor<T>(&self, body: impl FnOnce(&mut [f64]) -> T) -> T {
        let ((k, p), size) = (self.shape(), self.size());
        with_scratch(size * size, |lower| {
            let (left, right) = lower.split_at_mut(k * size);
            for (j, column) in left.chunks_exact_mut(size).enumerate() {
                column[..k].copy_from_slice(&self.regressors.as_slice()[j * k..][..k]);
                column[k..].copy_from_slice(&self.cross.as_slice()[j * p..][..p]);
            }
            for (column, own) in right
                .chunks_exact_mut(size)
                .zip(self.residuals.as_slice().chunks_exact(p))
            {
                column[k..].copy_from_slice(own);
            }
            body(lower)
        })
    }

    /// Takes `lower` as Rᵀ.
    pub(crate) fn store(&mut self, ledger: Ledger, lower: &[f64]) {
        let ((k, p), size) = (self.shape(), self.size());
        let (left, right) = lower.split_at(k * size);
        for (j, column) in left.chunks_exact(size).enumerate() {
            self.regressors.as_mut_slice()[j * k..][..k].copy_from_slice(&column[..k]);
            self.cross.as_mut_slice()[j * p..][..p].copy_from_slice(&column[k..]);
        }
        for (column, own) in right
            .chunks_exact(size)
            .zip(self.residuals.as_mut_slice().chunks_exact_mut(p))
        {
            own.copy_from_slice(&column[k..]);
        }
        self.ledger = ledger;
    }

    /// The sum of squares of a column of \[X Y\], and its wear.
    fn squares(&self, column: usize) -> (f64, f64) {
        let (k, p) = self.shape();
        match column.checked_sub(k) {
            None => (
                row_square(self.regressors.as_slice(), k, column),
                self.wear.0[column],
            ),
            Some(i) => (
                row_square(self.cross.as_slice(), p, i)
                    + row_square(self.residuals.as_slice(), p, i),
                self.wear.1[i],
            ),
        }
    }

    /// Lets `change` work on a copy of Rᵀ, and keeps that if its sums of squares are finite and
    /// have six digits. `merged` is where the added data come from, if they have wear of their own.
    fn revise(
        &mut self,
        ledger: Ledger,
        merged: Option<&Self>,
        change: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let size = self.size();
        with_scratch(size * (size + 1), |scratch| {
            let (lower, wears) = scratch.split_at_mut(size * size);
            self.with_factor(|own| lower.copy_from_slice(own));
            change(lower)?;
            for (i, wear) in wears.iter_mut().enumerate() {
                let name = format_args!("the sum of squares of column {i} of [x y]");
                let (new, (old, own)) = (
                    check::finite(name, nan_to_infinity(row_square(lower, size, i)))?,
                    self.squares(i),
                );
                if ledger.count < self.ledger.count || ledger.weight < self.weight() {
                    check_wear("a sum of squares", own, old, new)?;
                }
                let brought = merged.map(|other| other.squares(i));
                *wear = worn(own, old, new)
                    + brought.map_or(0.0, |(old, wear)| worn(wear, old, new) - 1.0);
            }
            let own = self.wear.0.iter_mut().chain(self.wear.1.iter_mut());
            own.zip(wears).for_each(|(to, wear)| *to = *wear);
            self.store(ledger, lower);
            Ok(())
        })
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
                self.revise(self.ledger.plus(Ledger::point(weight))?, None, |lower| {
                    rank_one_update(lower, row);
                    Ok(())
                })
            },
        )
    }

    /// Takes back out an observation that was pushed.
    ///
    /// It refuses, and changes nothing, if that would leave fewer than six digits: the row was a
    /// far outlier, or the rows that are left are dependent where all were not. Then rebuild from
    /// the remaining data. Going down to none is always allowed.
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
                let count = self.ledger.count;
                match self.ledger.minus(weight, || false)? {
                    Some(left) => {
                        self.revise(left, None, |lower| downdate_semidefinite(lower, row, count))
                    }
                    None => self.discount(0.0),
                }
            },
        )
    }

    /// Takes in other statistics, as if their data had been pushed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check::shape("other", other.shape(), self.shape())?;
        if other.weight() == 0.0 {
            return Ok(());
        }
        self.revise(self.ledger.plus(other.ledger)?, Some(other), |lower| {
            other.with_factor(|other| add_factor(lower, other));
            Ok(())
        })
    }

    /// Multiplies every weight so far by a `factor` in [0, 1], so that old data fade.
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        let Some(ledger) = self.ledger.discounted(factor)? else {
            let (p, k) = self.cross.shape_generic();
            *self = Self::empty(["x", "y"], k, p)?;
            return Ok(());
        };
        self.ledger = ledger;
        self.regressors *= factor.sqrt();
        self.cross *= factor.sqrt();
        self.residuals *= factor.sqrt();
        Ok(())
    }
}

/// Refuses computed values that have overflowed. `name` says what one of them is.
pub(crate) fn check_in_range(name: &str, values: &[f64]) -> Result<()> {
    values
        .iter()
        .try_for_each(|&x| check::finite(name, nan_to_infinity(x)).map(drop))
}

/// Checks an observation of k regressors and p responses. Unless the `weight` is zero, runs `body`
/// on the row \[x y\] times the root of its size.
pub(crate) fn with_row(
    x: &(impl AsVector + ?Sized),
    y: &(impl AsVector + ?Sized),
    (k, p): (usize, usize),
    weight: f64,
    body: impl FnOnce(&mut [f64]) -> Result<()>,
) -> Result<()> {
    with_scratch(k + p, |row| {
        let weigh = |from: &[f64], to: &mut [f64]| {
            to.iter_mut()
                .zip(from)
                .for_each(|(to, x)| *to = weight.abs().sqrt() * x);
            Ok(())
        };
        with_checked_copy("x", x, k, |x| weigh(x, &mut row[..k]))?;
        with_checked_copy("y", y, p, |y| weigh(y, &mut row[k..]))?;
        if weight == 0.0 { Ok(()) } else { body(row) }
    })
}
