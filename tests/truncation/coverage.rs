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
    fn is_covered(&self, [absolute, relative]: [f64; 2], seed: u64) -> Result<bool> {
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

/// At a rate of 1%, more than 12 of the 264 would miss on one run in 10⁵.
#[test]
fn the_error_covers_the_truth_across_the_grid() -> Result<()> {
    let mut misses = 0;
    for (problem, seed) in grid()
        .iter()
        .zip(0..)
        .filter(|(_, i)| i % 3 != 2 && i % 4 != 3)
    {
        misses += u32::from(!problem.is_covered([1e-4, 1e-2], seed + seed / 22)?);
    }
    assert!(misses <= 12, "{misses} misses");
    Ok(())
}

#[test]
#[ignore = "it takes minutes; docs/boxes.md reports its figures"]
fn the_error_covers_the_truth_for_most_seeds() {
    let env = |k: &str, d: f64| std::env::var(k).map_or(d, |x| x.parse().unwrap());
    let (seeds, tolerances) = (
        env("SEEDS", 20.0) as u64,
        [env("ABS", 1e-5), env("REL", 1e-3)],
    );
    let (mut runs, mut misses, mut worst) = (0, 0, 0);
    for (index, problem) in grid().iter().enumerate().step_by(env("STEP", 1.0) as usize) {
        let start = std::time::Instant::now();
        let mut own = [0; 2];
        for seed in 0..seeds {
            match std::panic::catch_unwind(|| {
                problem.is_covered(tolerances, seed + 1000 * index as u64)
            }) {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => own[seed as usize % 2] += 1,
                other => {
                    println!("FAIL {index} {seed} {:?} {}", other.ok(), problem.line);
                    break;
                }
            }
        }
        let ms = start.elapsed().as_secs_f64() * 1e3 / seeds as f64;
        if own[0] + own[1] > env("SHOW", 0.0) as u64 || ms > env("MS", 100.0) {
            println!("{index} {own:?} {ms:.0}ms {}", problem.line);
        }
        (runs, misses, worst) = (
            runs + seeds,
            misses + own[0] + own[1],
            worst.max(own[0] + own[1]),
        );
    }
    println!("{misses} of {runs} runs miss, and at most {worst} of one box's {seeds}");
    assert!(100 * misses <= runs);
}
