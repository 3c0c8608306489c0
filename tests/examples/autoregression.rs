//! Checks the example `autoregression`, which includes this file, against `tests/cases/examples.py`.

#[path = "../support/mod.rs"]
mod support;

use approx::assert_relative_eq;
use support::cases::{self, Answer};

use super::{design, fit, load, prior};

#[test]
fn every_order_matches_scipy() {
    let series = load();
    cases::run("example_autoregression.jsonl", |case| {
        let fit = fit(&series, case.at.count(0) as usize)?;
        Ok(match case.call.as_str() {
            "ln_evidence" => fit.ln_evidence.into(),
            "location" => fit.forecast.location().into(),
            "scale_matrix" => fit.forecast.scale_matrix().into(),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn the_evidence_is_the_matrix_t() {
    let series = load();
    let (x, y) = design(&series, 4);
    let t = prior(4).unwrap().predictive_rows(&x).unwrap();
    assert_relative_eq!(
        t.ln_pdf(&y),
        fit(&series, 4).unwrap().ln_evidence,
        max_relative = 1e-12
    );
}

#[test]
fn the_report_prints() {
    super::main().unwrap();
}
