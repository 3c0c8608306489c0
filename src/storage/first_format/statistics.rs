//! Format 1 of the Gaussian and the regression statistics.

use nalgebra::{DefaultAllocator, Dim, Dyn, U1};
use serde::Deserialize;

use super::scatter::{check_scatter, check_upper_factor};
use super::{Ledger, add_wear, check_wear};
use crate::check;
use crate::error::Result;
use crate::kernel::view;
use crate::linalg::{Allocate, VectorOf, check_square};
use crate::stats::*;
use crate::storage::numbers::{AnyDim, Rows, dimension, vector};
use crate::storage::versions::Migrated;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Moments<V, S> {
    ledger: Ledger,
    mean: V,
    scatter: S,
    wear: V,
}

impl<F> Moments<Vec<f64>, F> {
    /// The statistics with these `entries` of the scatter, which are finite and for `dim` axes.
    fn with_scatter<D: Dim, S: Scatter<D>>(
        &self,
        dim: D,
        entries: &[f64],
    ) -> Result<VectorStats<D, S>>
    where
        DefaultAllocator: Allocate<D>,
    {
        let (mut stats, mean) = (
            VectorStats::<D, S>::new(AnyDim(dim))?,
            (&self.mean).checked("mean", dim)?,
        );
        check_wear(&self.wear, dim.value())?;
        self.ledger.check("mean", &mean)?;
        self.ledger.check("scatter", entries)?;
        let apart = if entries.len() == dim.value() {
            1
        } else {
            dim.value() + 1
        };
        check::each(
            "the diagonal of scatter",
            entries.iter().step_by(apart),
            check::non_negative,
        )?;
        self.ledger
            .write(&mut stats.store.write(), mean.as_slice(), entries);
        add_wear(&mut stats.store.write(), &self.wear);
        // Rows may have been taken out, and the wear holds what that cost.
        stats.store.write().header.has_removed = self.ledger.weight > 0.0;
        Ok(stats)
    }
}

impl<D: Dim> Migrated for GaussianStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = Moments<Vec<f64>, Rows>;

    fn migrate(first: Self::First) -> Result<Self> {
        let scatter = first.scatter.load::<D, D>("scatter")?;
        check_square("scatter", scatter.shape())?;
        let stats = first.with_scatter(scatter.shape_generic().0, scatter.as_slice())?;
        let wear = first.wear.iter().copied().fold(1.0, f64::max);
        check_scatter(view(&scatter), first.ledger, &first.mean, wear).map(|()| stats)
    }
}

impl<D: Dim> Migrated for DiagonalStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = Moments<Vec<f64>, Vec<f64>>;

    fn migrate(first: Self::First) -> Result<Self> {
        let scatter = vector::<D>("scatter", first.scatter.clone())?;
        first.with_scatter(scatter.shape_generic().0, scatter.as_slice())
    }
}

impl Migrated for ScalarStats {
    type First = Moments<f64, f64>;

    fn migrate(
        Moments {
            ledger,
            mean,
            scatter,
            wear,
        }: Self::First,
    ) -> Result<Self> {
        let widened = Moments {
            ledger,
            mean: vec![mean],
            scatter: Rows(vec![vec![scatter]]),
            wear: vec![wear],
        };
        GaussianStats::<U1>::migrate(widened).map(Self::from)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Regression {
    ledger: Ledger,
    regressors: usize,
    responses: usize,
    /// The upper-triangular R of \[X Y\].
    factor: Rows,
    wear: Vec<f64>,
}

impl<K: Dim, P: Dim> Migrated for RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type First = Regression;

    /// The factor has no means, so its sums are held about zero.
    fn migrate(first: Regression) -> Result<Self> {
        let (k, p): (K, P) = (
            dimension("regressors", first.regressors)?,
            dimension("responses", first.responses)?,
        );
        let (size, upper) = (
            k.value().saturating_add(p.value()),
            first.factor.load::<Dyn, Dyn>("factor")?,
        );
        check::shape(
            "factor, for these regressors and responses,",
            upper.shape(),
            (size, size),
        )?;
        check_upper_factor(&upper)?;
        first.ledger.check("factor", &upper)?;
        check_wear(&first.wear, size)?;
        let (mut stats, lower, zeros) = (
            Self::new(AnyDim(k), AnyDim(p))?,
            upper.transpose(),
            vec![0.0; size * size],
        );
        if first.ledger.weight == 0.0 {
            return Ok(stats);
        }
        stats.keeps_factor = true;
        stats.design.revise(|sums, factor| {
            factor.lower.high.copy_from_slice(lower.as_slice());
            first.ledger.write(sums, &zeros[..size], &zeros);
            sums.fold(&zeros[..size], CERTAIN)?;
            crate::storage::named("factor", sums.add_rounded_factor(lower.as_slice()))?;
            add_wear(sums, &first.wear);
            Ok(())
        })?;
        Ok(stats)
    }
}
