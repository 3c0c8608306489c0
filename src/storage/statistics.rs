//! The forms of the sufficient statistics, with the bookkeeping that guards `remove`.

use nalgebra::{DefaultAllocator, Dim, Dyn, U1};
use serde::{Deserialize, Serialize};

use super::numbers::{
    AnyDim, Numbers, Rows, capped, check_stored_wear, dimension, restore_tallies, rounded_off,
    vector,
};
use super::scatter::{check_scatter, check_upper_factor};
use super::{Stored, Version, field, forward_serde};
use crate::check;
use crate::error::Result;
use crate::kernel::view;
use crate::linalg::{Allocate, VectorOf, check_square};
use crate::special::Sum;
use crate::stats::*;
use crate::stats::{counts::total_count, ledger::Ledger};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LedgerForm {
    weight: f64,
    count: u64,
    peak: f64,
}

impl Stored for Ledger {
    type Form = LedgerForm;

    fn form(&self) -> LedgerForm {
        LedgerForm {
            weight: self.weight,
            count: self.count,
            peak: self.peak,
        }
    }

    fn load(form: LedgerForm) -> Result<Self> {
        let LedgerForm {
            weight,
            count,
            peak,
        } = form;
        check::non_negative("weight", weight)?;
        let holds = (weight..f64::INFINITY).contains(&peak);
        check::require(holds, "peak", peak, "be finite and at least the weight")?;
        let holds = weight > 0.0 || (count == 0 && peak == 0.0);
        check::require(
            holds,
            "weight",
            weight,
            "be positive unless count and peak are 0",
        )?;
        Ok(Self {
            weight,
            count,
            peak,
        })
    }
}

/// Refuses sums over data that have no weight, unless they are zero.
pub(super) fn check_weightless<'a>(
    ledger: Ledger,
    name: &str,
    sums: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    check::each(name, sums, |name, x| {
        let holds = ledger.weight > 0.0 || x == 0.0;
        check::require(holds, name, x, "be 0 while the weight is")
    })
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MomentsForm<V, S> {
    version: Version,
    ledger: LedgerForm,
    mean: V,
    scatter: S,
    wear: V,
}

impl<F> MomentsForm<Vec<f64>, F> {
    fn of<D: Dim, S>(stats: &VectorStats<D, S>, scatter: F) -> Self
    where
        DefaultAllocator: Allocate<D>,
    {
        Self {
            version: Version,
            ledger: stats.ledger.form(),
            mean: stats.mean.form(),
            scatter,
            wear: stats.wear.map(capped).form(),
        }
    }

    /// The statistics with these `entries` of the scatter, which are finite and for `dim` axes.
    fn with_scatter<D: Dim, S: Scatter<D>>(
        self,
        dim: D,
        entries: &[f64],
    ) -> Result<VectorStats<D, S>>
    where
        DefaultAllocator: Allocate<D>,
    {
        let mut stats = VectorStats::<D, S>::new(AnyDim(dim))?;
        stats.ledger = field("ledger", self.ledger)?;
        stats.mean = self.mean.checked("mean", dim)?;
        check_stored_wear(&self.wear, dim.value())?;
        stats.wear.copy_from_slice(&self.wear);
        stats.scatter.entries_mut().copy_from_slice(entries);
        check::each(
            "the diagonal of scatter",
            &stats.scatter_diagonal(),
            check::non_negative,
        )?;
        check_weightless(stats.ledger, "mean", &stats.mean)?;
        check_weightless(stats.ledger, "scatter", entries).map(|()| stats)
    }
}

impl<D: Dim> Stored for GaussianStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = MomentsForm<Vec<f64>, Rows>;

    fn form(&self) -> Self::Form {
        MomentsForm::of(self, Rows::of(&self.scatter()))
    }

    fn load(form: Self::Form) -> Result<Self> {
        let scatter = form.scatter.load::<D, D>("scatter")?;
        check_square("scatter", scatter.shape())?;
        let lower = scatter.lower_triangle();
        let stats: Self = form.with_scatter(scatter.shape_generic().0, lower.as_slice())?;
        check_scatter(
            view(&scatter),
            stats.ledger,
            stats.mean.as_slice(),
            stats.wear.max(),
        )?;
        Ok(stats)
    }
}

impl<D: Dim> Stored for DiagonalStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = MomentsForm<Vec<f64>, Vec<f64>>;

    fn form(&self) -> Self::Form {
        MomentsForm::of(self, self.scatter_diagonal().form())
    }

    fn load(form: Self::Form) -> Result<Self> {
        let scatter = vector::<D>("scatter", form.scatter.clone())?;
        form.with_scatter(scatter.shape_generic().0, scatter.as_slice())
    }
}

forward_serde!([D] GaussianStats<D>, DiagonalStats<D>);

impl Stored for ScalarStats {
    type Form = MomentsForm<f64, f64>;

    fn form(&self) -> Self::Form {
        let stats = GaussianStats::from(self.clone());
        MomentsForm {
            version: Version,
            ledger: stats.ledger.form(),
            mean: self.mean(),
            scatter: self.scatter(),
            wear: capped(stats.wear[0]),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let widened = MomentsForm {
            version: Version,
            ledger: form.ledger,
            mean: vec![form.mean],
            scatter: Rows(vec![vec![form.scatter]]),
            wear: vec![form.wear],
        };
        GaussianStats::<U1>::load(widened).map(Self::from)
    }
}

forward_serde!(ScalarStats);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegressionStatsForm {
    version: Version,
    ledger: LedgerForm,
    regressors: usize,
    responses: usize,
    /// The upper-triangular R of \[X Y\].
    factor: Rows,
    wear: Vec<f64>,
}

impl<K: Dim, P: Dim> Stored for RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type Form = RegressionStatsForm;

    fn form(&self) -> RegressionStatsForm {
        let (regressors, responses) = self.shape();
        let wear = self.wear.0.iter().chain(&self.wear.1);
        RegressionStatsForm {
            version: Version,
            ledger: self.ledger.form(),
            regressors,
            responses,
            factor: Rows::of(&self.factor()),
            wear: wear.copied().map(capped).collect(),
        }
    }

    fn load(form: RegressionStatsForm) -> Result<Self> {
        let k: K = dimension("regressors", form.regressors)?;
        let p: P = dimension("responses", form.responses)?;
        let (size, ledger) = (
            k.value().saturating_add(p.value()),
            field("ledger", form.ledger)?,
        );
        let upper = form.factor.load::<Dyn, Dyn>("factor")?;
        check::shape(
            "factor, for these regressors and responses,",
            upper.shape(),
            (size, size),
        )?;
        check_upper_factor(&upper)?;
        check_weightless(ledger, "factor", &upper)?;
        check_stored_wear(&form.wear, size)?;
        let mut stats = Self::new(AnyDim(k), AnyDim(p))?;
        stats.store(ledger, upper.transpose().as_slice());
        stats.wear.0.copy_from_slice(&form.wear[..k.value()]);
        stats.wear.1.copy_from_slice(&form.wear[k.value()..]);
        Ok(stats)
    }
}

forward_serde!([K, P] RegressionStats<K, P>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CountStatsForm {
    version: Version,
    counts: Vec<f64>,
    rounded_off: Vec<f64>,
    max_ln_likelihood: f64,
}

impl<D: Dim> Stored for CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = CountStatsForm;

    fn form(&self) -> CountStatsForm {
        CountStatsForm {
            version: Version,
            counts: self.counts.form(),
            rounded_off: rounded_off(self.tallies.as_slice()),
            max_ln_likelihood: self.max_ln_likelihood,
        }
    }

    fn load(form: CountStatsForm) -> Result<Self> {
        let counts = vector::<D>("counts", form.counts)?;
        let total = total_count(counts.iter().copied())?;
        let mut tallies = counts.map(Sum::from);
        restore_tallies(tallies.as_mut_slice(), &form.rounded_off)?;
        Ok(Self {
            counts,
            tallies,
            max_ln_likelihood: check_ln_likelihood(form.max_ln_likelihood, total)?,
        })
    }
}

forward_serde!([D] CountStats<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PoissonStatsForm {
    version: Version,
    count: f64,
    exposure: f64,
    /// Of the count and the exposure.
    rounded_off: Vec<f64>,
    max_ln_likelihood: f64,
}

impl Stored for PoissonStats {
    type Form = PoissonStatsForm;

    fn form(&self) -> PoissonStatsForm {
        PoissonStatsForm {
            version: Version,
            count: self.count(),
            exposure: self.exposure(),
            rounded_off: rounded_off(&self.tallies),
            max_ln_likelihood: self.max_ln_likelihood,
        }
    }

    fn load(form: PoissonStatsForm) -> Result<Self> {
        let mut tallies = [
            check::non_negative("count", form.count)?,
            check::non_negative("exposure", form.exposure)?,
        ]
        .map(Sum::from);
        restore_tallies(&mut tallies, &form.rounded_off)?;
        Ok(Self {
            tallies,
            max_ln_likelihood: check_ln_likelihood(form.max_ln_likelihood, form.count)?,
        })
    }
}

forward_serde!(PoissonStats);

/// The log of a mass is positive only by rounding, which grows with the `total` of the counts.
fn check_ln_likelihood(value: f64, total: f64) -> Result<f64> {
    let holds = value.is_finite() && value <= 1e-12 * total + f64::MIN_POSITIVE;
    check::require(
        holds,
        "max_ln_likelihood",
        value,
        "be finite and not positive",
    )
}
