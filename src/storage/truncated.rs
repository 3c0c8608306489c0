//! The form of a truncated family.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::numbers::Extended;
use super::{Stored, Version, field};
use crate::error::Result;
use crate::family::scalar::{Continuous, Truncated};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TruncatedForm<Family> {
    version: Version,
    family: Family,
    lower: Extended,
    upper: Extended,
}

impl<F: Continuous + Stored> Stored for Truncated<F> {
    type Form = TruncatedForm<F::Form>;

    fn form(&self) -> Self::Form {
        TruncatedForm {
            version: Version,
            family: self.family().form(),
            lower: Extended(self.lower()),
            upper: Extended(self.upper()),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        Self::new(field("family", form.family)?, form.lower.0, form.upper.0)
    }
}

impl<F: Continuous + Stored> Serialize for Truncated<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.form().serialize(serializer)
    }
}

impl<'de, F: Continuous + Stored> Deserialize<'de> for Truncated<F> {
    fn deserialize<De: Deserializer<'de>>(from: De) -> Result<Self, De::Error> {
        super::deserialize(from)
    }
}
