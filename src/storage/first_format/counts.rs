//! Format 1 of the priors and the statistics of counts. Beside each total lay what it had rounded off.

use nalgebra::{DefaultAllocator, Dim};
use serde::Deserialize;

use super::PARSING;
use crate::check;
use crate::error::Result;
use crate::family::scalar::{Beta, Gamma};
use crate::family::vector::Dirichlet;
use crate::linalg::Allocate;
use crate::prior::GammaPoisson;
use crate::special::{Double, Tally};
use crate::stats::{CountStats, PoissonStats};
use crate::storage::field;
use crate::storage::scalar::GammaForm;
use crate::storage::tallies::*;
use crate::storage::versions::{Current, Migrated};

fn tallies(totals: &[f64], rounded_off: &[f64]) -> Result<Vec<TallyForm>> {
    check::length("rounded_off", rounded_off.len(), totals.len())?;
    let tally = |(i, (&high, &low)): (usize, (&f64, &f64))| {
        let holds = low.abs() <= 0.25 * PARSING * high.abs() || !high.is_finite();
        check::require(
            holds,
            format_args!("rounded_off[{i}]"),
            low,
            "be within an ulp of its parameter",
        )?;
        Ok(TallyForm::of(Tally {
            total: Double { high, low },
            error_bound: 0.0,
        }))
    };
    totals
        .iter()
        .zip(rounded_off)
        .enumerate()
        .map(tally)
        .collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Shapes {
    a: f64,
    b: f64,
    rounded_off: Vec<f64>,
}

impl Migrated for Beta {
    type First = Shapes;

    fn migrate(first: Shapes) -> Result<Self> {
        let tallies = tallies(&[first.a, first.b], &first.rounded_off)?;
        Self::restore(BetaForm {
            a: tallies[0],
            b: tallies[1],
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Concentrations {
    concentrations: Vec<f64>,
    rounded_off: Vec<f64>,
}

impl<D: Dim> Migrated for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = Concentrations;

    fn migrate(first: Concentrations) -> Result<Self> {
        Self::restore(DirichletForm {
            concentrations: tallies(&first.concentrations, &first.rounded_off)?,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Rate {
    gamma: GammaForm,
    /// Of the shape and the rate.
    rounded_off: Vec<f64>,
}

impl Migrated for GammaPoisson {
    type First = Rate;

    fn migrate(first: Rate) -> Result<Self> {
        let gamma: Gamma = field("gamma", first.gamma)?;
        let tallies = tallies(&[gamma.shape(), gamma.rate()], &first.rounded_off)?;
        Self::restore(GammaPoissonForm {
            shape: tallies[0],
            rate: tallies[1],
            scale: given_scale(&gamma),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Counts {
    counts: Vec<f64>,
    rounded_off: Vec<f64>,
    max_ln_likelihood: f64,
}

impl<D: Dim> Migrated for CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = Counts;

    fn migrate(first: Counts) -> Result<Self> {
        Self::restore(CountStatsForm {
            counts: tallies(&first.counts, &first.rounded_off)?,
            max_ln_likelihood: first.max_ln_likelihood,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct Events {
    count: f64,
    exposure: f64,
    rounded_off: Vec<f64>,
    max_ln_likelihood: f64,
}

impl Migrated for PoissonStats {
    type First = Events;

    fn migrate(first: Events) -> Result<Self> {
        let tallies = tallies(&[first.count, first.exposure], &first.rounded_off)?;
        Self::restore(PoissonStatsForm {
            count: tallies[0],
            exposure: tallies[1],
            max_ln_likelihood: first.max_ln_likelihood,
        })
    }
}
