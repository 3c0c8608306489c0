//! The arguments of the scalar, count and simplex cells.
//!
//! The variant names the family. For a one-dimensional family, the first two parameters bound the
//! points and the rest construct it.

use std::hint::black_box;

use crate::{Bench, inputs};

/// Enough different arguments that the processor cannot learn the branches that they take.
const ARGUMENTS: usize = 2048;

impl Bench {
    /// The family's own parameters, padded with zeros.
    pub fn family_parameters(&self) -> [f64; 3] {
        std::array::from_fn(|i| self.parameters.get(i + 2).copied().unwrap_or_default())
    }

    /// Times a density or a tail across the bulk of the family.
    pub fn time_at_points<P: Copy>(
        &mut self,
        call: &str,
        point: impl Fn(f64) -> P,
        run: impl Fn(P) -> f64,
    ) {
        let reals = inputs::between(self.parameters[0], self.parameters[1], 6, ARGUMENTS);
        let points: Vec<_> = reals.into_iter().map(point).collect();
        self.time_each(call, &points, |&x| run(x));
    }

    /// Times a quantile function.
    pub fn time_at_probabilities(&mut self, call: &str, run: impl Fn(f64) -> f64) {
        self.time_each(call, &inputs::between(0.0, 1.0, 7, ARGUMENTS / 8), |&p| {
            run(p)
        });
    }

    /// Times a loop of draws.
    pub fn time_draws<T>(&mut self, call: &str, mut draw: impl FnMut() -> T) {
        self.time(call, ARGUMENTS, || {
            for _ in 0..ARGUMENTS {
                black_box(draw());
            }
        });
    }

    /// Concentrations, or weights: one for each of `dim` classes, around the last parameter.
    pub fn class_weights(&self) -> Vec<f64> {
        let typical = self.parameters[self.parameters.len() - 1];
        inputs::between(0.5 * typical, 1.5 * typical, 8, self.dim)
    }

    /// Vectors of counts that each sum to `points`.
    pub fn class_counts(&self) -> Vec<Vec<u64>> {
        let tally = |seed| {
            let mut counts = vec![0; self.dim];
            for class in inputs::between(0.0, self.dim as f64, seed, self.points) {
                counts[class as usize] += 1;
            }
            counts
        };
        (100..164).map(tally).collect()
    }

    /// Points inside the simplex.
    pub fn class_shares(&self) -> Vec<Vec<f64>> {
        let normalised = |seed| {
            let shares = inputs::between(0.1, 1.0, seed, self.dim);
            let total: f64 = shares.iter().sum();
            shares.iter().map(|share| share / total).collect()
        };
        (100..164).map(normalised).collect()
    }
}
