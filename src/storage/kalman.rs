//! The forms of the Kalman filter and smoother.

use nalgebra::{DMatrixView, DefaultAllocator, Dim, Dyn, OMatrix};
use serde::{Deserialize, Serialize};

use super::numbers::{Numbers, Rows, vector};
use super::{Stored, Version, field, forward_serde};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kalman::{KalmanFilter, KalmanSmoother, Time};
use crate::linalg::factored::Factored;
use crate::linalg::{Allocate, check_finite};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FilterForm {
    version: Version,
    mean: Vec<f64>,
    /// The covariance is L·diag(weights)·Lᵀ, for this lower triangle L.
    factor: Rows,
    /// The variances of the sources, and then their means c if the state's is `mean` + Lc.
    weights: Vec<f64>,
    drift: Vec<f64>,
    ln_evidence: f64,
}

impl<D: Dim> Stored for KalmanFilter<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = FilterForm;

    fn form(&self) -> FilterForm {
        let state = self.current();
        FilterForm {
            version: Version,
            mean: state.mean.form(),
            factor: Rows::of(&state.lower),
            weights: (state
                .weights
                .iter()
                .chain(state.source_means.iter().flatten()))
            .copied()
            .collect(),
            drift: state.drift.form(),
            ln_evidence: self.ln_evidence().max(f64::MIN),
        }
    }

    fn load(mut form: FilterForm) -> Result<Self> {
        let (dim, mean) = (form.mean.len(), vector::<D>("mean", form.mean)?);
        let sizes = |name, values: Vec<f64>| {
            check::length(name, values.len(), dim)?;
            check::each(name, &values, check::non_negative)?;
            vector::<D>(name, values)
        };
        let means = (form.weights.len() == 2 * dim).then(|| form.weights.split_off(dim));
        let state = Factored {
            mean,
            source_means: means
                .map(|means| vector::<D>("weights", means))
                .transpose()?,
            lower: load_lower::<D>(form.factor, dim)?,
            weights: sizes("weights", form.weights)?,
            drift: sizes("drift", form.drift)?,
            link: Vec::new(),
        };
        if !state.has_near_sources() {
            let message = "weights must end with means within 1e100 standard deviations of 0";
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        let ln_evidence = check::finite("ln_evidence", form.ln_evidence)?;
        Ok(KalmanFilter::from_parts(state, ln_evidence))
    }
}

/// A finite lower triangle whose diagonal is not negative.
fn load_lower<D: Dim>(rows: Rows, dim: usize) -> Result<OMatrix<f64, D, D>>
where
    DefaultAllocator: Allocate<D>,
{
    let lower = rows.load::<D, D>("factor")?;
    check::shape("factor", lower.shape(), (dim, dim))?;
    check_finite("factor", &lower)?;
    for (i, j) in (0..dim).flat_map(|j| (0..=j).map(move |i| (i, j))) {
        let (name, x) = (format!("factor[{i}, {j}]"), lower[(i, j)]);
        check::non_negative(&name, x)?;
        check::require(
            i == j || x == 0.0,
            name,
            x,
            "be 0 in a lower-triangular factor",
        )?;
    }
    Ok(lower)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SmootherForm {
    version: Version,
    times: usize,
    present: FilterForm,
    past: Vec<TimeForm>,
}

/// The state mean + factor·z, whose sources z are shift + gain·z′ + residual·u.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TimeForm {
    mean: Vec<f64>,
    factor: Rows,
    shift: Vec<f64>,
    gain: Rows,
    residual: Rows,
}

/// The parts of a [`TimeForm`], as a smoother holds them.
struct LoadedTime {
    mean: Vec<f64>,
    lower: Vec<f64>,
    /// The link that the next time holds.
    link: Vec<f64>,
    residual: Vec<f64>,
}

impl TimeForm {
    fn load(self, dim: usize) -> Result<LoadedTime> {
        for (name, values) in [("mean", &self.mean), ("shift", &self.shift)] {
            check::length(name, values.len(), dim)?;
            check::each(name, values, check::finite)?;
        }
        let (gain, residual) = (
            self.gain.load::<Dyn, Dyn>("gain")?,
            self.residual.load::<Dyn, Dyn>("residual")?,
        );
        for (name, matrix, columns) in [
            ("gain", &gain, dim),
            ("residual", &residual, residual.ncols()),
        ] {
            check::shape(name, matrix.shape(), (dim, columns))?;
            check_finite(name, matrix)?;
        }
        Ok(LoadedTime {
            mean: self.mean,
            lower: load_lower::<Dyn>(self.factor, dim)?.data.into(),
            link: [&self.shift, gain.as_slice()].concat(),
            residual: residual.data.into(),
        })
    }
}

impl<D: Dim> Stored for KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = SmootherForm;

    fn form(&self) -> SmootherForm {
        let dim = self.dim();
        let rows =
            |entries: &[f64]| Rows::of(&DMatrixView::from_slice(entries, dim, entries.len() / dim));
        let past = (1..self.times()).map(|next| {
            let (time, (shift, gain)) = (self.time(next - 1), self.time(next).link.split_at(dim));
            TimeForm {
                mean: time.mean.to_vec(),
                factor: rows(time.lower),
                shift: shift.to_vec(),
                gain: rows(gain),
                residual: rows(time.residual),
            }
        });
        SmootherForm {
            version: Version,
            times: self.times(),
            present: self.filter.form(),
            past: past.collect(),
        }
    }

    fn load(form: SmootherForm) -> Result<Self> {
        check::length("past", form.past.len(), form.times.wrapping_sub(1))?;
        let mut filter: KalmanFilter<D> = field("present", form.present)?;
        let times = form.past.into_iter().enumerate();
        let past = times
            .map(|(t, time)| {
                time.load(filter.dim())
                    .map_err(|error| Error::new(error.kind(), format_args!("past[{t}]: {error}")))
            })
            .collect::<Result<Vec<_>>>()?;
        let link = |t: usize| {
            t.checked_sub(1)
                .map_or(&[][..], |before| &past[before].link)
        };
        let state = Factored {
            link: link(past.len()).to_vec(),
            ..filter.current().clone()
        };
        filter = KalmanFilter::from_parts(state, filter.ln_evidence());
        let times = past.iter().enumerate().map(|(t, time)| Time {
            mean: &time.mean,
            lower: &time.lower,
            link: link(t),
            residual: &time.residual,
        });
        Ok(Self::from_parts(filter, times))
    }
}

forward_serde!([D] KalmanFilter<D>, KalmanSmoother<D>);
