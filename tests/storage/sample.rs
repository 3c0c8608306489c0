//! A stored value of any type, so that each law is written and compiled once.

use std::any::Any;
use std::fmt::Debug;

use bartlett::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::rng;

pub trait Storable: Serialize + DeserializeOwned + PartialEq + Debug + 'static {}

impl<T: Serialize + DeserializeOwned + PartialEq + Debug + 'static> Storable for T {}

pub type Sample = Box<dyn Subject>;

pub trait Subject: Any {
    fn json(&self) -> String;

    fn binary(&self) -> Vec<u8>;

    /// Loads another value of the same type.
    fn load_json(&self, text: &str) -> Result<Sample, String>;

    fn load_binary(&self, bytes: &[u8]) -> Result<Sample, String>;

    fn equals(&self, other: &dyn Subject) -> bool;

    /// A number that depends on every parameter, and on no random stream.
    fn score(&self) -> f64;

    /// Every digit of some seeded draws and their densities, or of the score if there are none.
    fn behaviour(&self) -> String;
}

struct Typed<T> {
    value: T,
    score: fn(&T) -> f64,
    draws: Option<fn(&T) -> String>,
}

impl<T: Storable> Typed<T> {
    fn with(&self, loaded: Result<T, impl ToString>) -> Result<Sample, String> {
        let (value, score, draws) = (loaded.map_err(|e| e.to_string())?, self.score, self.draws);
        Ok(Box::new(Self {
            value,
            score,
            draws,
        }))
    }
}

impl<T: Storable> Subject for Typed<T> {
    fn json(&self) -> String {
        json(&self.value)
    }

    fn binary(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.value).unwrap()
    }

    fn load_json(&self, text: &str) -> Result<Sample, String> {
        self.with(serde_json::from_str(text))
    }

    fn load_binary(&self, bytes: &[u8]) -> Result<Sample, String> {
        self.with(postcard::from_bytes(bytes))
    }

    fn equals(&self, other: &dyn Subject) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| other.value == self.value)
    }

    fn score(&self) -> f64 {
        (self.score)(&self.value)
    }

    fn behaviour(&self) -> String {
        self.draws
            .map_or_else(|| format!("{:?}", self.score()), |draws| draws(&self.value))
    }
}

pub fn family<T>(value: T, score: fn(&T) -> f64) -> Sample
where
    T: Storable + Density<Point: Debug> + Distribution<T::Point>,
{
    let draws: fn(&T) -> String = |family| {
        let draws = family.sample_iter(rng(1)).take(4);
        draws
            .map(|x| format!("{:?} at {x:?}\n", family.ln_density(&x)))
            .collect()
    };
    Box::new(Typed {
        value,
        score,
        draws: Some(draws),
    })
}

/// A value that has no draws.
pub fn other<T: Storable>(value: T, score: fn(&T) -> f64) -> Sample {
    Box::new(Typed {
        value,
        score,
        draws: None,
    })
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

/// The value after a trip through JSON, which is equal to it.
#[track_caller]
pub fn reloaded<T: Storable>(value: &T) -> T {
    let text = json(value);
    let loaded = serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
    assert_eq!(value, &loaded);
    loaded
}

/// Both formats give back an equal value, which behaves and is stored as the first.
#[track_caller]
pub fn assert_round_trips(sample: &Sample) {
    let text = sample.json();
    for loaded in [
        sample.load_json(&text),
        sample.load_binary(&sample.binary()),
    ] {
        let loaded = loaded.unwrap_or_else(|error| panic!("{error}: {text}"));
        assert!(loaded.equals(&**sample), "{text}");
        assert_eq!(loaded.behaviour(), sample.behaviour(), "{text}");
        assert_eq!(loaded.json(), text);
    }
}
