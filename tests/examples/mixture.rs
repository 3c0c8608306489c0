//! Checks the example `mixture`, which includes this file, against `tests/cases/examples.py`.

#[path = "../support/mod.rs"]
mod support;

use bartlett::nalgebra::DVector;
use support::cases::{self, Answer};

use super::{fit, penguins};

#[test]
fn every_round_matches_scikit_learn() {
    let (mixture, bounds) = fit(&penguins::load()).unwrap();
    cases::run("example_mixture.jsonl", |case| {
        let component = || &mixture.components[case.at.count(0) as usize];
        Ok(match case.call.as_str() {
            "bounds" => DVector::from(bounds.clone()).into(),
            "concentrations" => mixture.proportions.concentrations().clone_owned().into(),
            "location" => component().location().into(),
            "covariance" => component().wishart().mean().inverse().into(),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn the_bound_never_falls() {
    let (_, bounds) = fit(&penguins::load()).unwrap();
    for pair in bounds.windows(2) {
        assert!(pair[1] >= pair[0] - 1e-14 * pair[0].abs(), "{pair:?}");
    }
    assert!(bounds[bounds.len() - 1] > bounds[0] + 100.0);
}

#[test]
fn the_report_prints() {
    super::main().unwrap();
}
