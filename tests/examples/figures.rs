//! Checks the example `figures`, which includes this file, against `tests/cases/examples.py`.

#[path = "../support/mod.rs"]
mod support;

use bartlett::nalgebra::matrix;
use bartlett::prelude::*;
use support::cases;

use super::{ellipse, figures, plots};

#[test]
fn the_curves_match_scipy() {
    let plots = plots().unwrap();
    cases::run("example_figures.jsonl", |case| {
        let (_, panels) = plots.iter().find(|(name, _)| *name == case.make).unwrap();
        let curves = &panels[case.at.count(0) as usize].curves;
        let (_, line) = curves.iter().find(|(name, _)| *name == case.call).unwrap();
        let point = line
            .iter()
            .find(|(x, _)| (x - case.at.real(1)).abs() < 1e-14);
        Ok(point.map(|&(_, y)| y).into())
    });
}

#[test]
fn an_ellipse_lies_at_a_distance_of_one() {
    let covariance = Spd::new(matrix![2.0, -0.7; -0.7, 0.5]).unwrap();
    for (x, y) in ellipse(&covariance).unwrap() {
        assert!((covariance.inverse_quadratic_form(&[x, y]).unwrap() - 1.0).abs() < 1e-14);
    }
}

/// Another platform may round a point to the next unit, so only the lines are counted.
#[test]
fn the_figures_in_the_docs_have_every_line() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures");
    for (name, text) in figures().unwrap() {
        let kept = std::fs::read_to_string(folder.join(name).with_extension("svg")).unwrap();
        let lines = |text: &str| text.matches("<polyline").count();
        assert!(lines(&text) >= 10 && lines(&text) == lines(&kept), "{name}");
    }
}
