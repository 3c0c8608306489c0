//! The forms of the priors and the statistics of counts.

use nalgebra::{DefaultAllocator, Dim, OVector, U1};
use serde::{Deserialize, Serialize};

use super::numbers::dimension;
use super::sums::{Pair, capped};
use super::versions::Current;
use super::{Stored, forward_serde};
use crate::check;
use crate::error::Result;
use crate::family::scalar::{Beta, Gamma, Unit};
use crate::family::vector::Dirichlet;
use crate::linalg::Allocate;
use crate::prior::GammaPoisson;
use crate::special::{Tally, clamp_positive};
use crate::stats::counts::total_count;
use crate::stats::{CountStats, PoissonStats};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TallyForm {
    total: Pair,
    error_bound: f64,
}

impl TallyForm {
    pub fn of(tally: Tally) -> Self {
        Self {
            total: Pair::of(tally.total),
            error_bound: capped(tally.error_bound),
        }
    }

    fn load(self, name: &str) -> Result<Tally> {
        let total = self.total.load(&format!("the total of {name}"))?;
        check::non_negative(format_args!("the total of {name}"), total.high)?;
        Ok(Tally {
            total,
            error_bound: check::non_negative("error_bound", self.error_bound)?,
        })
    }
}

fn list<D: Dim>(name: &str, forms: &[TallyForm]) -> Result<OVector<Tally, D>>
where
    DefaultAllocator: Allocate<D>,
{
    let dim = dimension(name, forms.len())?;
    let tallies: Result<Vec<Tally>> = forms.iter().map(|form| form.load(name)).collect();
    Ok(OVector::from_iterator_generic(dim, U1, tallies?))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BetaForm {
    pub a: TallyForm,
    pub b: TallyForm,
}

impl Current for Beta {
    type State = BetaForm;

    fn state(&self) -> BetaForm {
        let [a, b] = self.tallies.map(TallyForm::of);
        BetaForm { a, b }
    }

    fn restore(state: BetaForm) -> Result<Self> {
        let tallies @ [a, b] = [state.a.load("a")?, state.b.load("b")?];
        let mut prior = Self::new(a.value(), b.value())?;
        prior.tallies = tallies;
        Ok(prior)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DirichletForm {
    pub concentrations: Vec<TallyForm>,
}

impl<D: Dim> Current for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    type State = DirichletForm;

    fn state(&self) -> DirichletForm {
        DirichletForm {
            concentrations: self.tallies.iter().copied().map(TallyForm::of).collect(),
        }
    }

    fn restore(state: DirichletForm) -> Result<Self> {
        let tallies = list::<D>("concentrations", &state.concentrations)?;
        let mut prior = Self::new(tallies.map(|tally| tally.value()))?;
        prior.tallies = tallies;
        Ok(prior)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GammaPoissonForm {
    pub shape: TallyForm,
    pub rate: TallyForm,
    /// The scale, if the gamma was given by that and has seen no data.
    #[serde(deserialize_with = "Option::deserialize")]
    pub scale: Option<f64>,
}

impl Current for GammaPoisson {
    type State = GammaPoissonForm;

    fn state(&self) -> GammaPoissonForm {
        let [shape, rate] = self.tallies.map(TallyForm::of);
        GammaPoissonForm {
            shape,
            rate,
            scale: given_scale(self.gamma()),
        }
    }

    fn restore(state: GammaPoissonForm) -> Result<Self> {
        let tallies @ [shape, rate] = [state.shape.load("shape")?, state.rate.load("rate")?];
        let mut pair = Self::new(gamma_of(shape.value(), rate.value(), state.scale)?)?;
        pair.tallies = tallies;
        Ok(pair)
    }
}

/// The scale of a gamma that was given by it, which its rate would round.
pub(super) fn given_scale(gamma: &Gamma) -> Option<f64> {
    matches!(gamma.given, Unit::Scale(_)).then(|| gamma.scale())
}

/// The inverse of [`given_scale`].
pub(super) fn gamma_of(shape: f64, rate: f64, scale: Option<f64>) -> Result<Gamma> {
    let by_rate = Gamma::from_rate(shape, rate)?;
    let Some(scale) = scale else {
        return Ok(by_rate);
    };
    let gamma = Gamma::from_scale(shape, scale)?;
    let agrees = (clamp_positive(gamma.rate()) - rate).abs() <= 1e-14 * rate;
    check::require(agrees, "scale", scale, "be the reciprocal of the rate").map(|_| gamma)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CountStatsForm {
    pub counts: Vec<TallyForm>,
    pub max_ln_likelihood: f64,
}

impl<D: Dim> Current for CountStats<D>
where
    DefaultAllocator: Allocate<D>,
{
    type State = CountStatsForm;

    fn state(&self) -> CountStatsForm {
        CountStatsForm {
            counts: self.tallies.iter().copied().map(TallyForm::of).collect(),
            max_ln_likelihood: self.max_ln_likelihood,
        }
    }

    fn restore(state: CountStatsForm) -> Result<Self> {
        let tallies = list::<D>("counts", &state.counts)?;
        let counts = tallies.map(|tally| tally.value());
        let max_ln_likelihood = check_ln_likelihood(
            state.max_ln_likelihood,
            total_count(counts.iter().copied())?,
        )?;
        Ok(Self {
            counts,
            tallies,
            max_ln_likelihood,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PoissonStatsForm {
    pub count: TallyForm,
    pub exposure: TallyForm,
    pub max_ln_likelihood: f64,
}

impl Current for PoissonStats {
    type State = PoissonStatsForm;

    fn state(&self) -> PoissonStatsForm {
        let [count, exposure] = self.tallies.map(TallyForm::of);
        PoissonStatsForm {
            count,
            exposure,
            max_ln_likelihood: self.max_ln_likelihood,
        }
    }

    fn restore(state: PoissonStatsForm) -> Result<Self> {
        let tallies = [state.count.load("count")?, state.exposure.load("exposure")?];
        Ok(Self {
            tallies,
            max_ln_likelihood: check_ln_likelihood(state.max_ln_likelihood, tallies[0].value())?,
        })
    }
}

forward_serde!(Beta, GammaPoisson, PoissonStats);
forward_serde!([D] Dirichlet<D>, CountStats<D>);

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
