//! Checks the example `posterior`, which includes this file, against `tests/cases/penguins.py`.

#[path = "../support/mod.rs"]
mod support;

use bartlett::nalgebra::Vector2;
use support::cases::{self, Answer};

use super::{analyse, penguins};

#[test]
fn the_analysis_matches_an_independent_one() {
    let analysis = analyse(&penguins::load()).unwrap();
    cases::run("penguins.jsonl", |case| {
        let group = match penguins::SPECIES.iter().position(|&name| name == case.make) {
            Some(index) => &analysis.species[index],
            None => &analysis.pooled,
        };
        Ok(match case.call.as_str() {
            "birds" => group.birds.into(),
            "location" => group.posterior.location().into(),
            "ln_evidence" => group.ln_evidence.into(),
            "bill_correlation" => Vector2::from(group.bill_correlation).into(),
            "leave_one_out" => analysis.correct.into(),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn the_report_prints() {
    super::main().unwrap();
}
