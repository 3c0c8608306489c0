//! Checks the example `kalman`, which includes this file, against `tests/cases/examples.py`.

#[path = "../support/mod.rs"]
mod support;

use support::cases::{self, Answer};

use super::{NILE, filter, table, trend};

#[test]
fn the_filter_matches_statsmodels() {
    let (ln_likelihood, forecasts) = filter(&table::column(NILE, "volume")).unwrap();
    cases::run("example_kalman.jsonl", |case| {
        let forecast = || &forecasts[case.at.count(0) as usize];
        Ok(match case.call.as_str() {
            "ln_likelihood" => ln_likelihood.into(),
            "mean" => forecast().mean().into(),
            "covariance" => forecast().covariance().to_matrix().into(),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn a_step_does_not_allocate() {
    let (model, mut state) = trend().unwrap();
    let allocations = allocation_counter::measure(|| {
        for flow in [1120.0, 1160.0, 963.0] {
            assert!(model.step(&mut state, &[flow]).unwrap() < 0.0);
        }
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn the_report_prints() {
    super::main().unwrap();
}
