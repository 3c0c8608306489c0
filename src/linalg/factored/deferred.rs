//! A mean that is kept among the sources, while readings have nearly failed to determine it.
//!
//! The first readings after a vague start may be nearly collinear, as those of a yearly season are from
//! day to day. The mean then passes through huge values, whose rounding would stay when it came back. So it
//! is held as m + Lc, for the means c of the sources. Those are few standard deviations, and rotate with the
//! sources, as the right-hand side of a square-root information filter does (Bierman 1977).

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use super::observe::{Readings, ln_density};
use super::{Factored, add_sizes};
use crate::kernel::{Array, Rows, Step, Tall, Triangle, add_multiple, with_scratch};
use crate::linalg::dependence::is_magnified_below;
use crate::linalg::{Allocate, write_row_lengths};

/// A step cancels in a reading if its terms are so many times that reading and its own sum.
const CANCELLING: f64 = 4.0;

/// How far the rounding of a mean may be magnified, against a standard deviation.
const MAGNIFIED: f64 = 128.0;

/// What is left of a sum below this share of its terms may be their rounding.
const CANCELLED: f64 = 1e-12;

/// A source's mean is near 0 within so many standard deviations.
const NEAR: f64 = 256.0;

/// It stays within so many standard deviations, so that no rotation overflows.
const FARTHEST: f64 = 1e100;

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// m + Lc.
    pub(crate) fn whole_mean(&self) -> OVector<f64, D> {
        let mut mean = self.mean.clone();
        if let Some(means) = &self.source_means {
            let lower = Tall::new(self.lower.as_slice(), self.dim(), self.dim());
            lower.add_product(means.as_slice(), mean.as_mut_slice());
        }
        mean
    }

    /// Moves the means of the sources into the mean.
    pub(crate) fn settle(&mut self) {
        if let Some(means) = self.source_means.clone() {
            self.shift(means.as_slice());
            self.source_means = None;
        }
    }

    /// Moves so much of each source's mean into m, which leaves the law as it is.
    fn shift(&mut self, amounts: &[f64]) {
        let (dim, size) = (self.mean.shape_generic().0, self.dim());
        let lower = Tall::new(self.lower.as_slice(), size, size);
        lower.add_product(amounts, self.mean.as_mut_slice());
        add_sizes(lower, amounts, f64::EPSILON, self.drift.as_mut_slice());
        if let Some((shift, gain)) = self.link.split_at_mut_checked(size) {
            Tall::new(gain, size, size).add_product(amounts, shift);
        }
        let means = (self.source_means).get_or_insert_with(|| OVector::zeros_generic(dim, U1));
        add_multiple(means.as_mut_slice(), -1.0, amounts);
    }

    /// Shares the mean out afresh. The rounding of L is magnified by the distance from m to the true state,
    /// and left to itself m would wander off. So an entry of m goes to its source, if that is then still near
    /// 0. A source that is not near 0 would lose digits, and gives its mean to m.
    fn share_out(&mut self) {
        let (mut left, mut amounts) = (self.mean.clone(), &self.mean * 0.0);
        for (j, column) in self.lower.column_iter().enumerate() {
            let own = self.source_means.as_ref().map_or(0.0, |means| means[j]);
            let keeps_near = |amount: &f64| (own - amount).abs() < NEAR * self.weights[j].sqrt();
            amounts[j] = [-left[j] / column[j], 0.0]
                .into_iter()
                .find(keeps_near)
                .unwrap_or(own);
            left.axpy(amounts[j], &column, 1.0);
        }
        self.shift(amounts.as_slice());
    }

    /// Moves m onto the `readings`, wherever the triangle of their `noise` has no pivot.
    ///
    /// It is Gaussian elimination on the columns of HL, each above its share of every source. A pivot is
    /// chosen to move m little, and its source by few standard deviations.
    fn meet_exactly(&mut self, readings: Readings<'_>, noise: Triangle<'_>) {
        let (count, dim) = (noise.dim, self.dim());
        let height = count + dim;
        with_scratch((dim + 2) * height + dim * count, |scratch| {
            let (sizes, rest) = scratch.split_at_mut(dim * count);
            let (pivot, columns) = rest.split_at_mut(height);
            for (j, own) in self.lower.as_slice().chunks_exact(dim).enumerate() {
                readings
                    .h
                    .add_product(own, &mut columns[j * height..][..count]);
                add_sizes(readings.h, own, 1.0, &mut sizes[j * count..][..count]);
                columns[j * height + count + j] = 1.0;
            }
            self.write_errors(readings, &mut columns[dim * height..][..count]);
            for i in 0..count {
                let entry = |j: usize| columns[j * height + i].abs();
                let cost = |&j: &usize| {
                    (sizes[j * count + i] + entry(dim) / self.weights[j].sqrt()) / entry(j)
                };
                let best = (0..dim)
                    .filter(|&j| {
                        self.weights[j] > 0.0 && entry(j) > CANCELLED * sizes[j * count + i]
                    })
                    .min_by(|a, b| cost(a).total_cmp(&cost(b)));
                pivot.fill(0.0);
                match best {
                    _ if noise.column(i)[i] != 0.0 => {
                        pivot[..count].copy_from_slice(noise.column(i))
                    }
                    Some(j) => pivot.copy_from_slice(&columns[j * height..][..height]),
                    None => continue,
                }
                for column in columns.chunks_exact_mut(height) {
                    add_multiple(column, -column[i] / pivot[i], pivot);
                }
            }
            self.shift(&columns[dim * height + count..]);
        });
    }

    /// Writes how far the readings of m exceed the true ones.
    fn write_errors(&self, readings: Readings<'_>, errors: &mut [f64]) {
        (0..errors.len()).for_each(|i| errors[i] = readings.noise.mean[i] - readings.y[i]);
        readings.h.add_product(self.mean.as_slice(), errors);
    }

    /// Whether every source's mean is in range.
    pub(crate) fn has_near_sources(&self) -> bool {
        let mut pairs = self.source_means.iter().flatten().zip(&self.weights);
        pairs.all(|(mean, weight)| mean.abs() <= FARTHEST * weight.sqrt())
    }

    /// Whether the step from the `prior`'s mean to this posterior's cancels in the `readings`, and has left more
    /// rounding than the narrowest direction allows.
    pub(super) fn has_strayed(&self, prior: &Self, readings: Readings<'_>) -> bool {
        let count = readings.y.len();
        let cancels = with_scratch(self.dim() + 2 * count, |scratch| {
            let (step, rest) = scratch.split_at_mut(self.dim());
            let (sizes, moves) = rest.split_at_mut(count);
            (0..step.len()).for_each(|axis| step[axis] = self.mean[axis] - prior.mean[axis]);
            add_sizes(readings.h, step, 1.0 / CANCELLING, sizes);
            readings.h.add_product(step, moves);
            (0..count).any(|i| sizes[i] > moves[i].abs() + readings.y[i].abs())
        });
        cancels && !self.can_round(&self.mean)
    }

    /// Whether the rounding of such a `mean` does no harm. Beyond a few standard deviations it is the
    /// state's own size, whose ulp the inputs do not determine.
    fn can_round(&self, mean: &OVector<f64, D>) -> bool {
        let (dim, mut factor) = (self.dim(), self.factor());
        with_scratch(dim, |errors| {
            write_row_lengths(factor.as_slice(), errors);
            for axis in 0..dim {
                errors[axis] = mean[axis].abs().min(4.0 * errors[axis]);
                // What is certain has no later reading to mislead.
                if factor[(axis, axis)] == 0.0 {
                    factor[(axis, axis)] = f64::MAX;
                }
            }
            let lower = Triangle::new(factor.as_slice(), dim);
            is_magnified_below(lower, errors, MAGNIFIED * MAGNIFIED)
        })
    }

    /// Runs `body` on the `step` with a last carried row, from which [`read_means`](Self::read_means)
    /// takes the means of the new sources. Its entries are those of the old ones, over their variances.
    pub(crate) fn carrying_means<T>(&self, step: Step<'_>, body: impl FnOnce(Step<'_>) -> T) -> T {
        let (dim, rows) = (self.dim(), step.carried[1]);
        let count = rows.mean.len();
        with_scratch((count + 1) * (dim + 1), |scratch| {
            let (mean, factor) = scratch.split_at_mut(count + 1);
            mean[..count].copy_from_slice(rows.mean);
            for (j, column) in factor.chunks_exact_mut(count + 1).enumerate() {
                column[..count].copy_from_slice(&rows.factor[j * count..][..count]);
                if let Some(means) = self.source_means.as_ref().filter(|means| means[j] != 0.0) {
                    column[count] = means[j] / self.weights[j];
                }
            }
            let carried = [step.carried[0], Rows { mean, factor }];
            body(Step { carried, ..step })
        })
    }

    /// Takes the means of its sources from the array of a `step` that has
    /// [carried](Self::carrying_means) them and moved the state. Those of the sources that the state has
    /// lost go to the means of the other carried rows.
    pub(crate) fn read_means(&mut self, step: &Step<'_>, array: &mut Array<'_>) {
        let dim = self.dim();
        let means = |j, _| source_mean(step, array, j);
        self.source_means = Some(OVector::from_fn_generic(
            self.mean.shape_generic().0,
            U1,
            means,
        ));
        for j in dim..array.weights.len() {
            array.shift_by_source(j, source_mean(step, array, j));
        }
    }

    /// [`condition`](Self::condition), with next to no change to m. It gives up on readings that are refused,
    /// and if a mean leaves the range.
    ///
    /// The sources of the noise are given the means that make the readings those of m.
    pub(super) fn condition_sources(&self, readings: Readings<'_>, out: &mut Self) -> Option<f64> {
        let (count, mut prior) = (readings.y.len(), self.clone());
        prior.share_out();
        let ln_p = with_scratch(count * (count + 2), |scratch| {
            let (means, rest) = scratch.split_at_mut(count);
            let (y, lower) = rest.split_at_mut(count);
            for (i, column) in lower.chunks_exact_mut(count).enumerate() {
                readings.noise.root.write_triangle(i, column);
            }
            let noise = Triangle::new(lower, count);
            if !readings.noise.root.is_definite() {
                prior.meet_exactly(readings, noise);
            }
            prior.write_errors(readings, means);
            y.copy_from_slice(readings.y);
            for (i, column) in lower.chunks_exact(count).enumerate() {
                means[i] = if column[i] == 0.0 {
                    0.0
                } else {
                    means[i] / column[i]
                };
                let mean = means[i];
                add_multiple(&mut means[i + 1..], -mean, &column[i + 1..]);
                add_multiple(y, mean, column);
            }
            prior.condition_carrying(Readings { y, ..readings }, means, out)
        })?;
        if !(ln_p.is_finite() && out.has_near_sources()) {
            return None;
        }
        if out.can_round(&out.whole_mean()) {
            out.settle();
        }
        Some(ln_p)
    }

    /// Conditions on `readings` whose noise's sources have these means.
    fn condition_carrying(
        &self,
        readings: Readings<'_>,
        noise_means: &[f64],
        out: &mut Self,
    ) -> Option<f64> {
        let (count, mut means) = (readings.y.len(), self.source_means.clone()?);
        let mut step = self.conditioning(&readings);
        (step.noise_means, step.carries_noise) = (noise_means, true);
        self.carrying_means(step, |step| {
            step.run(|array| {
                self.read_conditioned(&step, array, readings, out).ok()?;
                (0..array.reach).for_each(|j| means[j] = source_mean(&step, array, count + j));
                out.source_means = Some(means);
                (0..count).for_each(|i| array.mean[i] += source_mean(&step, array, i));
                Some(ln_density(array, count))
            })
        })
    }
}

/// The mean of the source of an array's column, from the last row that the `step` carried.
fn source_mean(step: &Step<'_>, array: &Array<'_>, column: usize) -> f64 {
    match array.weights[column] {
        0.0 => 0.0,
        weight => weight * array.column(column)[array.tops[1] + step.carried[1].mean.len() - 1],
    }
}
