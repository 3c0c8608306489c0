//! The forms of the Gaussian and the regression statistics.

use nalgebra::{DefaultAllocator, Dim, U1};
use serde::{Deserialize, Serialize};

use super::numbers::{AnyDim, dimension};
use super::sums::{FactorForm, SumsForm};
use super::versions::Current;
use super::{Stored, forward_serde};
use crate::check;
use crate::error::Result;
use crate::linalg::Allocate;
use crate::stats::rows::check_lengths;
use crate::stats::*;

macro_rules! forward_sums {
    ($($stats:ident: $is_full:literal),*) => {$(
        impl<D: Dim> Current for $stats<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            type State = SumsForm;

            fn state(&self) -> SumsForm {
                SumsForm::of(self.sums())
            }

            fn restore(state: SumsForm) -> Result<Self> {
                let mut stats = Self::empty("axes", dimension("axes", state.dim($is_full)?)?)?;
                state.load_rows(&mut stats.store.write()).map(|()| stats)
            }
        }

        forward_serde!([D] $stats<D>);
    )*};
}

forward_sums!(GaussianStats: true, DiagonalStats: false);

impl Current for ScalarStats {
    type State = SumsForm;

    fn state(&self) -> SumsForm {
        SumsForm::of(self.sums())
    }

    fn restore(state: SumsForm) -> Result<Self> {
        GaussianStats::<U1>::restore(state).map(Self::from)
    }
}

forward_serde!(ScalarStats);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegressionStatsForm {
    regressors: usize,
    responses: usize,
    /// Of the rows \[x y\].
    sums: SumsForm,
    /// Kept where the sums cannot hold every row.
    #[serde(deserialize_with = "Option::deserialize")]
    factor: Option<FactorForm>,
}

impl<K: Dim, P: Dim> Current for RegressionStats<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type State = RegressionStatsForm;

    fn state(&self) -> RegressionStatsForm {
        let (regressors, responses) = self.shape();
        self.design.with_copy(|sums, factor| RegressionStatsForm {
            regressors,
            responses,
            sums: SumsForm::of(sums.read()),
            factor: self.keeps_factor.then(|| FactorForm::of(factor)),
        })
    }

    fn restore(state: RegressionStatsForm) -> Result<Self> {
        let (k, p): (K, P) = (
            dimension("regressors", state.regressors)?,
            dimension("responses", state.responses)?,
        );
        let size = k.value().saturating_add(p.value());
        check::length(
            "axes, for these regressors and responses,",
            state.sums.dim(true)?,
            size,
        )?;
        let mut stats = Self::new(AnyDim(k), AnyDim(p))?;
        stats.keeps_factor = state.factor.is_some();
        stats.design.revise(|sums, factor| {
            state.sums.load_rows(sums)?;
            check_lengths(sums.read())?;
            state.factor.map_or(Ok(()), |form| form.load(factor, false))
        })?;
        Ok(stats)
    }
}

forward_serde!([K, P] RegressionStats<K, P>);
