//! Truncated families, and Gaussians in boxes.

#[path = "../support/mod.rs"]
mod support;

mod scalar;

use bartlett::{ErrorKind, Result};

const INF: f64 = f64::INFINITY;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, text: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{error}"
    );
}
