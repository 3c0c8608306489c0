//! Storage through serde. `docs/storage.md` describes the format.
//!
//! Each type has a form: a plain struct of parameters, which knows nothing of fixed sizes. serde
//! reads and writes the form, and [`Stored::load`] validates it. A change to the names, order or
//! meaning of a form's fields is a new format version: see [`versions`].

mod counts;
mod covariance;
mod first_format;
mod kalman;
mod matrix;
mod mixture;
mod numbers;
mod priors;
mod scalar;
mod statistics;
mod sums;
mod tallies;
mod truncated;
mod vector;
mod versions;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};

/// A type that is stored as its form.
trait Stored: Sized {
    type Form: Serialize + DeserializeOwned;

    fn form(&self) -> Self::Form;

    /// Validates as the constructors do. Errors name the form's field.
    fn load(form: Self::Form) -> Result<Self>;
}

/// Loads a value that lies in the field `name` of another.
fn field<T: Stored>(name: &str, form: T::Form) -> Result<T> {
    named(name, T::load(form))
}

/// Blames a failure on the field `name`.
fn named<T>(name: &str, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| Error::new(error.kind(), format_args!("{name}: {error}")))
}

fn deserialize<'de, T: Stored, De: Deserializer<'de>>(deserializer: De) -> Result<T, De::Error> {
    // Text can hold the wrong kind of value, such as JSON's null for NaN, and serde's own message
    // for that names no field.
    let form = if deserializer.is_human_readable() {
        serde_path_to_error::deserialize(deserializer).map_err(De::Error::custom)?
    } else {
        T::Form::deserialize(deserializer)?
    };
    T::load(form).map_err(De::Error::custom)
}

/// The version of a type that has only one. It is the first field of a form, so that a reader of a format without names
/// meets it before anything whose layout depends on it.
struct Version;

impl Version {
    const NUMBER: u8 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(Self::NUMBER)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        match u8::deserialize(deserializer)? {
            Self::NUMBER => Ok(Self),
            other => Err(De::Error::custom(format_args!(
                "version is {other}, but this type has only format version {}",
                Self::NUMBER
            ))),
        }
    }
}

/// Implements `Serialize` and `Deserialize` by [`Stored`]. Dimensions go in brackets:
/// `forward_serde!(Gamma)`, `forward_serde!([D] Spd<D>)`.
macro_rules! forward_serde {
    ([$($dim:ident),+] $($type:ty),+) => {
        forward_serde!(@each {$($dim: nalgebra::Dim),+}
            {nalgebra::DefaultAllocator: $crate::linalg::Allocate<$($dim),+>} $($type),+);
    };
    (@each $generics:tt $bounds:tt $($type:ty),+) => {
        $(forward_serde!(@one $generics $bounds $type);)+
    };
    (@one {$($generics:tt)*} {$($bounds:tt)*} $type:ty) => {
        impl<$($generics)*> serde::Serialize for $type where $($bounds)* {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&Stored::form(self), serializer)
            }
        }

        impl<'de, $($generics)*> serde::Deserialize<'de> for $type where $($bounds)* {
            fn deserialize<De: serde::Deserializer<'de>>(from: De) -> Result<Self, De::Error> {
                $crate::storage::deserialize(from)
            }
        }
    };
    ($($type:ty),+) => {
        forward_serde!(@each {} {} $($type),+);
    };
}

/// Stores a family as the arguments of its `new`, each of which has an accessor of the same name.
macro_rules! forward_to_new {
    ($family:ident as $form:ident { $($name:ident: $type:ty),+ }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $form {
            version: Version,
            $($name: $type),+
        }

        impl Stored for $family {
            type Form = $form;

            fn form(&self) -> $form {
                $form { version: Version, $($name: self.$name()),+ }
            }

            fn load(form: $form) -> Result<Self> {
                Self::new($(form.$name),+)
            }
        }

        forward_serde!($family);
    };
}

use {forward_serde, forward_to_new};
