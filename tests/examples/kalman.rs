//! Checks the example `kalman`, which includes this file, against `tests/cases/examples.py`.

#[path = "../support/mod.rs"]
mod support;

use support::cases::{self, Answer};

use super::{RECORD, figure, start, table, track};

#[test]
fn the_smoother_matches_statsmodels() {
    let start = start([10.0, 0.01, 10.0, 10.0, 10.0, 10.0, 10.0, 10.0]).unwrap();
    let smoother = track(&start, &table::column(RECORD, "co2")).unwrap();
    let smoothed = smoother.smooth();
    cases::run("example_kalman.jsonl", |case| {
        let week = || case.at.count(0) as usize;
        Ok(match case.call.as_str() {
            "ln_likelihood" => smoother.ln_evidence().into(),
            "level" => smoothed.mean(week())[0].into(),
            "variance" => smoothed.variances(week())[0].into(),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn a_vaguer_start_changes_nothing() {
    let readings = table::column(RECORD, "co2");
    let [vague, vaguer] = [1e20, 1e40].map(|variance| {
        track(&start([variance; 8]).unwrap(), &readings)
            .unwrap()
            .smooth()
    });
    for week in [0, 1, 7, 100, 2283] {
        assert!(
            (vague.mean(week) - vaguer.mean(week)).amax() < 1e-9,
            "week {week}"
        );
        assert!(
            (vague.variances(week).component_div(&vaguer.variances(week)))
                .add_scalar(-1.0)
                .amax()
                < 1e-9
        );
    }

    // Another platform may round a point to the next unit, so only the lines are counted.
    let lines = |text: &str| text.matches("<polyline").count();
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures/co2.svg");
    assert_eq!(
        lines(&figure(&vague, &readings).unwrap()),
        lines(&std::fs::read_to_string(kept).unwrap())
    );
}
