//! The stated error of a box probability, against the truth on a grid of covariances and boxes.

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::DMatrix;
use serde_json::Value;

struct Problem {
    line: Value,
    t: MultivariateT,
    bounds: [Vec<f64>; 2],
}

fn real(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

fn grid() -> Vec<Problem> {
    let problem = |line: Value| {
        let bounds = ["lower", "upper"]
            .map(|key| Vec::from_iter(line[key].as_array().unwrap().iter().map(real)));
        let dim = bounds[0].len();
        let correlation = DMatrix::from_fn(dim, dim, |i, j| match line.get("loadings") {
            _ if i == j => 1.0,
            Some(loadings) => real(&loadings[i]) * real(&loadings[j]),
            None => (i.abs_diff(j) as f64 * real(&line["autocorrelation"]).ln()).exp(),
        });
        let t = MultivariateT::new(real(&line["dof"]), vec![0.0; dim], correlation).unwrap();
        Problem { line, t, bounds }
    };
    let lines: Vec<Value> = serde_json::from_str(include_str!("../cases/box_grid.json")).unwrap();
    lines.into_iter().map(problem).collect()
}

impl Problem {
    /// Whether the error covers the truth, for the box to an absolute tolerance if the seed is even,
    /// and otherwise for its smaller side to a relative one.
    fn is_covered(&self, seed: u64) -> Result<bool> {
        let (absolute, relative) = (1e-4, 1e-2);
        let ([lower, upper], t) = (&self.bounds, &self.t);
        let [inside, outside] = ["inside", "outside"].map(|side| real(&self.line[side]));
        let [by_size, by_share] = [Accuracy::absolute(absolute), Accuracy::relative(relative)]
            .map(|goal| goal.with_seed(seed));
        let (found, truth, allowed) = match (seed % 2, inside < outside) {
            (0, true) => (t.box_probability(lower, upper, by_size)?, inside, absolute),
            (0, false) => (
                t.box_probability(lower, upper, by_size)?,
                1.0 - outside,
                absolute,
            ),
            (_, true) => (
                t.box_probability(lower, upper, by_share)?,
                inside,
                relative * inside,
            ),
            (_, false) => (
                t.outside_box_probability(lower, upper, by_share)?,
                outside,
                relative * outside,
            ),
        };
        let miss = (found.value - truth).abs();
        assert!(
            found.error <= 1.01 * allowed && miss < 3.0 * allowed,
            "{found:?} for {}",
            self.line
        );
        // The truth has an error of its own.
        Ok(miss <= found.error + 1e-9 * inside.min(outside))
    }
}

/// At a rate of 1%, more than 17 of the 528 would miss on one run in 10⁵.
#[test]
fn the_error_covers_the_truth_across_the_grid() -> Result<()> {
    let mut misses = 0;
    for (problem, index) in grid().iter().zip(0..) {
        // Each kind of box gets both parities, since the kinds repeat after 22.
        misses += u32::from(!problem.is_covered(index + index / 22)?);
    }
    assert!(misses <= 17, "{misses} misses");
    Ok(())
}

#[test]
#[ignore = "it takes a minute; docs/boxes.md reports its figures"]
fn the_error_covers_the_truth_for_most_seeds() -> Result<()> {
    const SEEDS: u64 = 40;
    let (mut runs, mut misses, mut most) = (0, 0, 0);
    for problem in grid() {
        let mut own = 0;
        for seed in runs..runs + SEEDS {
            own += u64::from(!problem.is_covered(seed)?);
        }
        (runs, misses, most) = (runs + SEEDS, misses + own, most.max(own));
    }
    println!("{misses} of {runs} runs miss, and at most {most} of one box's {SEEDS}");
    assert!(100 * misses <= runs);
    Ok(())
}
