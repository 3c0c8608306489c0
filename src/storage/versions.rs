//! The types that have two formats: those that take in data or readings.
//!
//! Version 2 is `{version, state}`. In version 1 the fields lie beside `version`. A format without
//! names gives the version first. One with names may give them in any order, so there the first
//! other name chooses the layout.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Stored;
use crate::error::Result;

/// A type's second format, which is the one that is written.
pub(super) trait Current: Sized {
    type State: Serialize + DeserializeOwned;

    fn state(&self) -> Self::State;

    /// Validates the state. Errors name its field.
    fn restore(state: Self::State) -> Result<Self>;
}

/// A type's first format.
pub(super) trait Migrated: Current {
    type First: DeserializeOwned;

    fn migrate(first: Self::First) -> Result<Self>;
}

impl<T: Migrated> Stored for T {
    type Form = Versioned<T::First, T::State>;

    fn form(&self) -> Self::Form {
        Versioned::Second(self.state())
    }

    fn load(form: Self::Form) -> Result<Self> {
        match form {
            Versioned::First(first) => Self::migrate(first),
            Versioned::Second(state) => Self::restore(state),
        }
    }
}

/// A value in either format.
pub(super) enum Versioned<First, State> {
    First(First),
    Second(State),
}

impl<First, State: Serialize> Serialize for Versioned<First, State> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self::Second(state) = self else {
            unreachable!("the first format is only read")
        };
        let mut form = serializer.serialize_struct("Versioned", 2)?;
        form.serialize_field("version", &2_u8)?;
        form.serialize_field("state", state)?;
        form.end()
    }
}

/// Every name in either layout. A format without names reads no more fields than there are here.
#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "version", "state", "a", "b", "coefficients", "concentrations", "count", "counts", "covariance",
    "data_mean", "drift", "exposure", "factor", "first_prior", "gamma", "inverse_gamma", "ledger",
    "ln_evidence", "location", "max_ln_likelihood", "mean", "past", "precision", "present", "reach",
    "regressors", "released", "responses", "rounded_off", "row_covariance", "scatter", "strength",
    "times", "wear", "weights", "whitened",
];

impl<'de, First: DeserializeOwned, State: DeserializeOwned> Deserialize<'de>
    for Versioned<First, State>
{
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        deserializer.deserialize_struct("Versioned", FIELDS, Layouts(PhantomData))
    }
}

struct Layouts<First, State>(PhantomData<(First, State)>);

impl<'de, First: DeserializeOwned, State: DeserializeOwned> Visitor<'de> for Layouts<First, State> {
    type Value = Versioned<First, State>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a version, and then the fields of that version")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        match known(
            fields
                .next_element()?
                .ok_or_else(|| Error::missing_field("version"))?,
        )? {
            1 => First::deserialize(SeqAccessDeserializer::new(fields)).map(Versioned::First),
            _ => fields
                .next_element()?
                .map(Versioned::Second)
                .ok_or_else(|| Error::missing_field("state")),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Unversioned {
            map,
            version: None,
            unread: None,
        };
        fields.unread = fields.next_name()?;
        let Some(name) = &fields.unread else {
            return Err(Error::missing_field(if fields.version.is_some() {
                "state"
            } else {
                "version"
            }));
        };
        let (form, layout) = if name == "state" || fields.version == Some(2) {
            (
                Versioned::Second(
                    Wrapped::deserialize(MapAccessDeserializer::new(&mut fields))?.state,
                ),
                2,
            )
        } else {
            (
                Versioned::First(First::deserialize(MapAccessDeserializer::new(&mut fields))?),
                1,
            )
        };
        match fields
            .version
            .ok_or_else(|| Error::missing_field("version"))?
        {
            version if version == layout => Ok(form),
            version => Err(Error::custom(format_args!(
                "version is {version}, but the fields are those of {layout}"
            ))),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapped<State> {
    state: State,
}

fn known<E: Error>(version: u8) -> Result<u8, E> {
    match version {
        1 | 2 => Ok(version),
        _ => Err(E::custom(format_args!(
            "version is {version}, but this type has only format versions 1 and 2"
        ))),
    }
}

/// The fields of a `map` but for its version, which is set aside.
struct Unversioned<A> {
    map: A,
    version: Option<u8>,
    /// A name that has been looked at, and is yet to be handed on.
    unread: Option<String>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Name {
    Version,
    Other(String),
}

impl<'de, A: MapAccess<'de>> Unversioned<A> {
    fn next_name(&mut self) -> Result<Option<String>, A::Error> {
        loop {
            match self.map.next_key()? {
                Some(Name::Version) if self.version.is_some() => {
                    return Err(Error::duplicate_field("version"));
                }
                Some(Name::Version) => self.version = Some(known(self.map.next_value()?)?),
                Some(Name::Other(name)) => return Ok(Some(name)),
                None => return Ok(None),
            }
        }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Unversioned<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let name = if self.unread.is_some() {
            self.unread.take()
        } else {
            self.next_name()?
        };
        name.map(|name| seed.deserialize(name.into_deserializer()))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}
