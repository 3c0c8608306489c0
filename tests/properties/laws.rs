//! What makes an outcome lawful.

use std::fmt::Debug;

use bartlett::prelude::*;
use bartlett::{Error, ErrorKind, Result};

use crate::properties::case::Case;

/// `Debug` shows every number that a value holds, and so every NaN.
pub fn has_nan(value: &dyn Debug) -> bool {
    format!("{value:?}").contains("NaN")
}

/// Asserts that no value holds a NaN, and otherwise shows the subject before the semicolon.
macro_rules! numbers {
    ($subject:expr; $($value:expr),+ $(,)?) => {$(
        let value = &$value;
        assert!(!$crate::properties::laws::has_nan(value), "{} is {value:?} for {:?}", stringify!($value), $subject);
    )+};
}

/// Asserts that every number of each list is at least 0.
macro_rules! not_negative {
    ($subject:expr; $($values:expr),+ $(,)?) => {$(
        let values = &$values;
        assert!(values.iter().all(|x| *x >= 0.0), "{} is {values:?} for {:?}", stringify!($values), $subject);
    )+};
}

pub(crate) use {not_negative, numbers};

/// A refusal that an argument causes uses one of the words in `names`.
#[track_caller]
fn assert_named(names: &str, error: &Error) {
    use ErrorKind::{Cancellation, NotConverged, TooLittleData};
    let message = error.to_string();
    assert!(
        error.kind() == ErrorKind::OutOfRange || !message.contains("NaN"),
        "{message}"
    );
    let mut words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    assert!(
        matches!(error.kind(), Cancellation | NotConverged | TooLittleData)
            || words.any(|word| names.split(' ').any(|name| name == word)),
        "\"{message}\" names none of: {names}"
    );
}

/// The outcome holds no NaN, or is an error that names one of the arguments.
#[track_caller]
pub fn answer<T: Debug>(names: &str, outcome: Result<T>) -> Option<T> {
    match &outcome {
        Ok(value) => assert!(!has_nan(value), "NaN in {value:?}"),
        Err(error) => assert_named(names, error),
    }
    outcome.ok()
}

/// An update leaves no NaN behind, and one that fails changes nothing.
#[track_caller]
pub fn update<T: Debug + ?Sized, U: Debug>(
    names: &str,
    subject: &mut T,
    change: impl FnOnce(&mut T) -> Result<U>,
) {
    let before = format!("{subject:?}");
    let outcome = answer(names, change(subject));
    let after = format!("{subject:?}");
    match outcome {
        Some(_) => assert!(!after.contains("NaN"), "{before} becomes {after}"),
        None => assert_eq!(before, after),
    }
}

#[track_caller]
pub fn divergence(subjects: &dyn Debug, outcome: Result<f64>) {
    assert!(
        !outcome.as_ref().is_ok_and(|x| x.is_nan() || *x < 0.0),
        "{outcome:?} for {subjects:?}"
    );
    answer("other", outcome);
}

/// A score is NaN if and only if its point holds a NaN.
#[track_caller]
pub fn score(subject: &dyn Debug, point: &dyn Debug, value: f64) {
    assert_eq!(
        value.is_nan(),
        has_nan(point),
        "{value} at {point:?} for {subject:?}"
    );
}

/// The density is lawful at `point` and at a draw, which is finite.
#[track_caller]
pub fn density<F>(case: &Case, family: &F, point: &F::Point) -> F::Point
where
    F: Density<Point: Debug> + Distribution<F::Point> + Debug,
{
    let draw = family.sample(&mut *case.rng());
    let shown = format!("{draw:?}");
    assert!(
        !shown.contains("NaN") && !shown.contains("inf"),
        "{family:?} draws {shown}"
    );
    for x in [point, &draw] {
        let (ln_density, density) = (family.ln_density(x), family.density(x));
        score(family, x, ln_density);
        assert!(
            density >= 0.0 || ln_density.is_nan(),
            "{density} at {x:?} for {family:?}"
        );
    }
    draw
}

/// The laws of [`density`], and at moderate parameters a draw has a finite log-density.
#[track_caller]
pub fn supported<F>(case: &Case, family: &F, point: &F::Point)
where
    F: Density<Point: Debug> + Distribution<F::Point> + Debug,
{
    let draw = density(case, family, point);
    let value = family.ln_density(&draw);
    assert!(
        value.is_finite() || !case.is_moderate(),
        "{value} at the draw {draw:?} of {family:?}"
    );
}
