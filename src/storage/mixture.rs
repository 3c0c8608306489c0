//! The form of a mixture.

use serde::{Deserialize, Serialize};

use super::numbers::Numbers;
use super::{Stored, Version, field};
use crate::error::Result;
use crate::mixture::{Component, Mixture};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MixtureForm<F> {
    version: Version,
    /// As they were given, so that dividing them by their sum rounds alike.
    weights: Vec<f64>,
    components: Vec<F>,
}

impl<F: Component + Stored> Stored for Mixture<F> {
    type Form = MixtureForm<F::Form>;

    fn form(&self) -> Self::Form {
        MixtureForm {
            version: Version,
            weights: self.choice.weights().form(),
            components: self.components().iter().map(F::form).collect(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let load = |(k, form)| field(&format!("components[{k}]"), form);
        let components = form.components.into_iter().enumerate().map(load);
        Self::new(form.weights, components.collect::<Result<_>>()?)
    }
}

impl<F: Component + Stored> Serialize for Mixture<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.form().serialize(serializer)
    }
}

impl<'de, F: Component + Stored> Deserialize<'de> for Mixture<F> {
    fn deserialize<De: serde::Deserializer<'de>>(from: De) -> Result<Self, De::Error> {
        super::deserialize(from)
    }
}
