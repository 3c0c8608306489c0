//! The forms of the Kalman filter and smoother.
//!
//! Version 1 holds plain floats. Version 2 holds the same, and then those numbers again that have two floats.

use nalgebra::{DMatrixView, DefaultAllocator, Dim, Dyn, OMatrix, OVector};
use serde::{Deserialize, Serialize};

use super::numbers::{Numbers, Rows, vector};
use super::sums::Pair;
use super::versions::{Current, Migrated};
use super::{Stored, field, forward_serde, named};
use crate::check;
use crate::error::Result;
use crate::kalman::{KalmanFilter, KalmanSmoother};
use crate::linalg::factored::{Factored, Low};
use crate::linalg::{Allocate, check_finite};
use crate::special::{Double, Doubles};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FilterForm {
    mean: Vec<f64>,
    /// The covariance is L·diag(weights)·Lᵀ, for this lower triangle L.
    factor: Rows,
    weights: Vec<f64>,
    drift: Vec<f64>,
    ln_evidence: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FilterState {
    rounded: FilterForm,
    /// The columns of the factor and then the mean, or nothing.
    precise: Vec<Pair>,
    patience: u32,
}

/// The numbers of some `parts` end to end, if they have two floats.
fn pairs(parts: &[Doubles<'_>]) -> Vec<Pair> {
    let numbers = parts
        .iter()
        .flat_map(|part| (0..part.low.len()).map(|i| part.get(i)));
    numbers.map(Pair::of).collect()
}

/// The numbers in two floats that were `rounded` to these, or those alone if there are no `pairs`.
fn refined(name: &str, rounded: Vec<f64>, pairs: &[Pair]) -> Result<Double<Vec<f64>>> {
    let mut numbers = Double {
        high: rounded,
        low: Vec::new(),
    };
    if !pairs.is_empty() {
        check::length(name, pairs.len(), numbers.len())?;
    }
    for (pair, rounded) in pairs.iter().zip(&mut numbers.high) {
        let Double { high, low } = pair.load(name)?;
        let agrees = (high - *rounded).abs() <= 4.0 * f64::EPSILON * rounded.abs();
        check::require(agrees, name, high, format_args!("round to {rounded:e}"))?;
        *rounded = high;
        numbers.low.push(low);
    }
    Ok(numbers)
}

impl<D: Dim> Current for KalmanFilter<D>
where
    DefaultAllocator: Allocate<D>,
{
    type State = FilterState;

    fn state(&self) -> FilterState {
        let (state, [mean, lower, _]) = (self.current(), self.current().parts());
        FilterState {
            rounded: FilterForm {
                mean: state.mean.form(),
                factor: Rows::of(&state.lower),
                weights: state.weights.form(),
                drift: state.drift.form(),
                ln_evidence: self.ln_evidence().max(f64::MIN),
            },
            precise: pairs(&[lower, mean]),
            patience: state.low.as_ref().map_or(0, |low| low.patience),
        }
    }

    fn restore(
        FilterState {
            rounded: form,
            precise,
            patience,
        }: FilterState,
    ) -> Result<Self> {
        let (dim, mean) = (form.mean.len(), vector::<D>("mean", form.mean)?);
        let (lower, size) = (load_lower::<D>(form.factor, dim)?, mean.shape_generic());
        let numbers = refined(
            "precise",
            [lower.as_slice(), mean.as_slice()].concat(),
            &precise,
        )?;
        let holds = patience == 0 || !precise.is_empty();
        check::require(
            holds,
            "patience",
            patience.into(),
            "be 0 if no number is precise",
        )?;
        let split = |numbers: &[f64]| {
            let (lower, mean) = numbers.split_at_checked(dim * dim)?;
            let mean = OVector::from_column_slice_generic(size.0, size.1, mean);
            Some((
                mean,
                OMatrix::from_column_slice_generic(size.0, size.0, lower),
            ))
        };
        let sizes = |name, values: Vec<f64>| {
            check::length(name, values.len(), dim)?;
            check::each(name, &values, check::non_negative)?;
            vector::<D>(name, values)
        };
        let (mean, lower) = split(&numbers.high).unwrap_or((mean, lower));
        let state = Factored {
            mean,
            lower,
            weights: sizes("weights", form.weights)?,
            low: split(&numbers.low).map(|(mean, lower)| Low {
                mean,
                lower,
                link: Vec::new(),
                patience,
            }),
            drift: sizes("drift", form.drift)?,
            link: Vec::new(),
        };
        let ln_evidence = check::finite("ln_evidence", form.ln_evidence)?;
        Ok(KalmanFilter::from_parts(state, ln_evidence))
    }
}

impl<D: Dim> Migrated for KalmanFilter<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = FilterForm;

    fn migrate(rounded: FilterForm) -> Result<Self> {
        Self::restore(FilterState {
            rounded,
            precise: Vec::new(),
            patience: 0,
        })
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
    times: usize,
    present: <KalmanFilter as Stored>::Form,
    past: Vec<TimeForm>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SmootherState {
    rounded: SmootherForm,
    precise: Vec<PreciseTime>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PreciseTime {
    time: usize,
    /// Its residual, the shift and gain that lead back from it, its factor and its mean. The present has
    /// only that shift and gain.
    numbers: Vec<Pair>,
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

impl<D: Dim> Current for KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    type State = SmootherState;

    fn state(&self) -> SmootherState {
        let (dim, last) = (self.dim(), self.times() - 1);
        let rows =
            |entries: &[f64]| Rows::of(&DMatrixView::from_slice(entries, dim, entries.len() / dim));
        let past = (0..last).map(|t| {
            let (time, (shift, gain)) = (self.time(t), self.time(t + 1).link.high.split_at(dim));
            TimeForm {
                mean: time.mean.high.to_vec(),
                factor: rows(time.lower.high),
                shift: shift.to_vec(),
                gain: rows(gain),
                residual: rows(time.residual.high),
            }
        });
        let precise = (0..=last).map(|time| PreciseTime {
            time,
            numbers: match self.time(time) {
                present if time == last => pairs(&[present.link]),
                past => pairs(&[past.residual, past.link, past.lower, past.mean]),
            },
        });
        SmootherState {
            rounded: SmootherForm {
                times: self.times(),
                present: self.filter.form(),
                past: past.collect(),
            },
            precise: precise.filter(|time| !time.numbers.is_empty()).collect(),
        }
    }

    fn restore(
        SmootherState {
            rounded: form,
            precise,
        }: SmootherState,
    ) -> Result<Self> {
        check::length("past", form.past.len(), form.times.wrapping_sub(1))?;
        let mut numbers = vec![&[][..]; form.times];
        for PreciseTime { time, numbers: own } in &precise {
            let is_new = numbers.get(*time).is_some_and(|numbers| numbers.is_empty());
            check::require(
                is_new,
                "time",
                *time as f64,
                "be one of the times, and come once",
            )?;
            check::not_empty("numbers", own.len())?;
            numbers[*time] = own;
        }
        let filter: KalmanFilter<D> = field("present", form.present)?;
        let name = |t: usize| format!("the precise numbers of time {t}");
        let (mut link, mut past) = (Vec::new(), Vec::new());
        for (t, time) in form.past.into_iter().enumerate() {
            let time = named(&format!("past[{t}]"), time.load(filter.dim()))?;
            let parts = [time.residual, link, time.lower, time.mean].concat();
            past.push(refined(&name(t), parts, numbers[t])?);
            link = time.link;
        }
        let (mut state, name) = (filter.current().clone(), name(past.len()));
        let link = refined(&name, link, numbers[past.len()])?;
        check::length(
            &name,
            link.low.len(),
            state.low.as_ref().map_or(0, |_| link.len()),
        )?;
        state.link = link.high;
        if let Some(low) = &mut state.low {
            low.link = link.low;
        }
        Ok(Self::from_parts(
            KalmanFilter::from_parts(state, filter.ln_evidence()),
            past,
        ))
    }
}

impl<D: Dim> Migrated for KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    type First = SmootherForm;

    fn migrate(rounded: SmootherForm) -> Result<Self> {
        Self::restore(SmootherState {
            rounded,
            precise: Vec::new(),
        })
    }
}

forward_serde!([D] KalmanFilter<D>, KalmanSmoother<D>);
