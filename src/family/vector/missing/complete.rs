//! What a full and a singular Gaussian make of the points that share a pattern of gaps.

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim};

use super::patterns::{Pattern, chunk_numbers};
use super::{Complete, Task};
use crate::error::Result;
use crate::family::vector::{DegenerateGaussian, MultivariateGaussian};
use crate::kernel::{Completion, PackedSolve, Tall, Triangle};
use crate::linalg::{Allocate, Reorderings, ln_product};
use crate::special::LN_2PI;

/// The numbers of a pattern's points whose normals are drawn together.
const BLOCK: usize = 2048;

/// A full Gaussian, and room to work in.
pub(crate) struct Full<'a> {
    mean: &'a [f64],
    covariance: Reorderings,
    /// Factors for later chunks, by their missing axes.
    kept: HashMap<Vec<usize>, Factors>,
    latest: Factors,
    lower: Vec<f64>,
    normals: Vec<f64>,
}

/// What the points of one pattern share.
#[derive(Clone, Default)]
struct Factors {
    solve: PackedSolve,
    /// The factor of the covariance of the missing axes, given the others.
    spread: Vec<f64>,
    ln_normalizer: f64,
}

impl Factors {
    /// From the `lower` factor of `size` axes, of which the first are `known`. It overwrites that.
    fn set(&mut self, lower: &mut [f64], size: usize, known: usize) {
        let ln_root = ln_product(lower.iter().step_by(size + 1).take(known).copied());
        self.ln_normalizer = 0.0 - (0.5 * known as f64 * LN_2PI + ln_root);
        self.spread.clear();
        for (j, column) in lower.chunks_exact_mut(size).enumerate().skip(known) {
            self.spread.extend_from_slice(&column[known..]);
            column[j..].fill(0.0);
            column[j] = 1.0;
        }
        self.solve.set(Triangle::new(lower, size));
    }
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) fn completer(&self) -> Full<'_> {
        Full {
            mean: self.shape.centre.as_slice(),
            covariance: Reorderings::new(&self.shape.spread),
            kept: HashMap::new(),
            latest: Factors::default(),
            lower: Vec::new(),
            normals: Vec::new(),
        }
    }
}

impl Complete for Full<'_> {
    fn complete(
        &mut self,
        pattern: Pattern<'_>,
        task: &mut Task<'_>,
        values: &mut [f64],
        scores: &mut [f64],
    ) -> Result<()> {
        let (dim, known) = (self.mean.len(), pattern.observed);
        let size = if let Task::Score = task { known } else { dim };
        if size == 0 {
            return Ok(());
        }
        let (order, gaps) = (&pattern.order[..size], size - known);
        let (kept, missing) = (&mut self.kept, &pattern.order[known..]);
        let factors = match kept.get(missing).filter(|own| own.solve.dim() == size) {
            Some(factors) => factors,
            None => {
                self.covariance.factor(order, &mut self.lower);
                self.latest.set(&mut self.lower, size, known);
                // Together they take about the room of a chunk.
                if pattern.may_recur && kept.len() * dim * (dim + 16) < 2 * chunk_numbers(dim) {
                    kept.insert(missing.into(), self.latest.clone());
                }
                &self.latest
            }
        };
        let spread = Tall::new(&factors.spread, gaps, gaps);
        task.add_spread(&pattern, spread);
        let completion = Completion {
            mean: self.mean,
            order: pattern.order,
            places: pattern.places,
            observed: known,
            solve: &factors.solve,
            ln_normalizer: factors.ln_normalizer,
        };
        completion.run(pattern.members, values, scores);
        if gaps > 0
            && let Task::Draw(_) = task
        {
            for members in pattern
                .members
                .chunks((BLOCK / size).max(64).next_multiple_of(16))
            {
                task.draw(members.len() * gaps, &mut self.normals);
                for (normals, &point) in self.normals.chunks_exact_mut(gaps).zip(members) {
                    Triangle::new(&factors.spread, gaps).apply(normals);
                    for (offset, &axis) in normals.iter().zip(&order[known..]) {
                        values[point as usize * dim + axis] -= offset;
                    }
                }
            }
        }
        Ok(())
    }
}

impl<D: Dim> DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) fn completer(&self) -> &Self {
        self
    }
}

impl<D: Dim> Complete for &DegenerateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn complete(
        &mut self,
        pattern: Pattern<'_>,
        task: &mut Task<'_>,
        values: &mut [f64],
        scores: &mut [f64],
    ) -> Result<()> {
        let (dim, count, (given, missing)) = (
            self.dim(),
            pattern.members.len(),
            pattern.order.split_at(pattern.observed),
        );
        let missing = if let Task::Score = task { &[] } else { missing };
        if given.is_empty() && missing.is_empty() {
            return Ok(());
        }
        let parts = self
            .shape
            .spread
            .partition(self.shape.centre.as_slice(), given, missing)?;
        let mut seen = DMatrix::from_fn(given.len(), count, |i, j| {
            values[pattern.members[j] as usize * dim + given[i]]
        });
        let mean = self.shape.centre_of(given);
        if let Some(covariance) = parts.given {
            let marginal =
                DegenerateGaussian::<nalgebra::Dyn>::from_parts(mean.clone(), covariance);
            let own: DVector<f64> = marginal.ln_pdf_columns(&seen)?;
            pattern
                .members
                .iter()
                .zip(&own)
                .for_each(|(&point, &score)| scores[point as usize] = score);
        }
        let Some(covariance) = parts.rest else {
            return Ok(());
        };
        let (factor, mut normals) = (covariance.columns(), Vec::new());
        task.add_spread(&pattern, factor);
        seen.column_iter_mut().for_each(|mut x| x -= &mean);
        let mut shifts = parts.coefficients * seen;
        for (shift, &point) in shifts
            .as_mut_slice()
            .chunks_exact_mut(missing.len())
            .zip(pattern.members)
        {
            task.draw(factor.columns, &mut normals);
            factor.add_product(&normals, shift);
            for (shift, &axis) in shift.iter().zip(missing) {
                values[point as usize * dim + axis] = self.shape.centre[axis] + shift;
            }
        }
        Ok(())
    }
}
