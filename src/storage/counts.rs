//! The forms of the families that draw counts and classes.

use serde::{Deserialize, Serialize};

use super::numbers::{Extended, Numbers};
use super::{Stored, Version, field, forward_serde, forward_to_new};
use crate::check;
use crate::error::{Number, Result};
use crate::family::scalar::*;
use crate::family::vector::{DirichletMultinomial, Multinomial};
use crate::special::Share;

forward_to_new!(Bernoulli as BernoulliForm { p: f64 });
forward_to_new!(BetaBinomial as BetaBinomialForm { trials: u64, a: f64, b: f64 });
forward_to_new!(Hypergeometric as HypergeometricForm { population: u64, marked: u64, draws: u64 });
forward_to_new!(Poisson as PoissonForm { rate: f64 });

/// A probability of success.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Chance {
    P(f64),
    /// A predictive or a marginal knows q = 1 − p and the logs to more digits than p tells.
    Split {
        p: f64,
        q: f64,
        ln_p: Extended,
        ln_q: Extended,
    },
}

impl Stored for [Share; 2] {
    type Form = Chance;

    fn form(&self) -> Chance {
        let [p, q] = *self;
        let bits = |shares: [Share; 2]| shares.map(|s| [s.value, s.ln].map(f64::to_bits));
        if bits(*self) == bits(Share::complementary(p.value)) {
            return Chance::P(p.value);
        }
        Chance::Split {
            p: p.value,
            q: q.value,
            ln_p: Extended(p.ln),
            ln_q: Extended(q.ln),
        }
    }

    fn load(form: Chance) -> Result<Self> {
        match form {
            Chance::P(p) => Ok(Share::complementary(check::probability("p", p)?.abs())),
            Chance::Split { p, q, ln_p, ln_q } => {
                let (p, q) = (check::probability("p", p)?, check::probability("q", q)?);
                Ok([share("ln_p", ln_p.0, p, q)?, share("ln_q", ln_q.0, q, p)?])
            }
        }
    }
}

/// Refuses a log that disagrees with its probability, or with the `rest`.
fn share(name: &str, ln: f64, value: f64, rest: f64) -> Result<Share> {
    let agree = |a: f64, b: f64| (a - b).abs() <= 1e-11 * b + f64::MIN_POSITIVE;
    let holds = ln <= 0.0 && agree(ln.exp(), value) && agree(-ln.exp_m1(), rest);
    let (own, other) = (Number(value), Number(rest));
    let requirement = format_args!("agree with p and q, as the log of {own} and of 1 − {other}");
    check::require(holds, name, ln, requirement).map(|ln| Share { value, ln })
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BinomialForm {
    version: Version,
    trials: u64,
    chance: Chance,
}

impl Stored for Binomial {
    type Form = BinomialForm;

    fn form(&self) -> BinomialForm {
        BinomialForm {
            version: Version,
            trials: self.trials(),
            chance: self.shares.form(),
        }
    }

    fn load(form: BinomialForm) -> Result<Self> {
        Ok(Self::from_shares(
            form.trials,
            field("chance", form.chance)?,
        ))
    }
}

forward_serde!(Binomial);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NegativeBinomialForm {
    version: Version,
    successes: f64,
    chance: Chance,
}

impl Stored for NegativeBinomial {
    type Form = NegativeBinomialForm;

    fn form(&self) -> NegativeBinomialForm {
        NegativeBinomialForm {
            version: Version,
            successes: self.successes(),
            chance: self.kernel.shares.form(),
        }
    }

    fn load(form: NegativeBinomialForm) -> Result<Self> {
        let shares @ [p, _]: [Share; 2] = field("chance", form.chance)?;
        check::require(p.ln.is_finite(), "chance: p", p.value, "lie in (0, 1]")?;
        Self::from_shares(check::positive("successes", form.successes)?, shares)
    }
}

forward_serde!(NegativeBinomial);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DiscreteUniformForm {
    version: Version,
    low: i64,
    high: i64,
}

impl Stored for DiscreteUniform {
    type Form = DiscreteUniformForm;

    fn form(&self) -> DiscreteUniformForm {
        DiscreteUniformForm {
            version: Version,
            low: self.low(),
            high: self.high(),
        }
    }

    fn load(form: DiscreteUniformForm) -> Result<Self> {
        Self::new(form.low..=form.high)
    }
}

forward_serde!(DiscreteUniform);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CategoricalForm {
    version: Version,
    weights: Vec<f64>,
}

impl Stored for Categorical {
    type Form = CategoricalForm;

    fn form(&self) -> CategoricalForm {
        CategoricalForm {
            version: Version,
            weights: self.weights().form(),
        }
    }

    fn load(form: CategoricalForm) -> Result<Self> {
        Self::new(form.weights)
    }
}

forward_serde!(Categorical);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MultinomialForm {
    version: Version,
    trials: u64,
    weights: Vec<f64>,
}

impl Stored for Multinomial {
    type Form = MultinomialForm;

    fn form(&self) -> MultinomialForm {
        MultinomialForm {
            version: Version,
            trials: self.trials(),
            weights: self.weights().form(),
        }
    }

    fn load(form: MultinomialForm) -> Result<Self> {
        Self::new(form.trials, form.weights)
    }
}

forward_serde!(Multinomial);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DirichletMultinomialForm {
    version: Version,
    trials: u64,
    concentrations: Vec<f64>,
}

impl Stored for DirichletMultinomial {
    type Form = DirichletMultinomialForm;

    fn form(&self) -> DirichletMultinomialForm {
        DirichletMultinomialForm {
            version: Version,
            trials: self.trials(),
            concentrations: self.concentrations().form(),
        }
    }

    fn load(form: DirichletMultinomialForm) -> Result<Self> {
        Self::new(form.trials, form.concentrations)
    }
}

forward_serde!(DirichletMultinomial);
