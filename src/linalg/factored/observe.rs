//! Conditioning on readings y = Hx + ε, of which some may be missing and some exact.

use nalgebra::{DefaultAllocator, Dim};

use super::{Factored, Term, add_multiple_of_sizes, add_rounding, add_sizes};
use crate::check;
use crate::error::{Error, Number, Result};
use crate::kernel::{
    Array, Rank, Root, Rows, SingleReading, Step, Tall, Triangle, dot, rank_one_update,
    with_scratch,
};
use crate::linalg::{Allocate, ln_product, nan_to_infinity};
use crate::special::LN_2PI;

/// Independent readings are taken so many at a time, so that the work grows with their number and
/// the memory does not.
const BLOCK: usize = 16;

/// An exact reading agrees with what is certain within so many times the bound on their rounding…
const ROUNDINGS: f64 = 16.0;

/// …and within this share of the standard deviation that has cancelled from it.
const STRAY: f64 = 1e-12;

/// Readings that are all present, with a noise whose factor is a lower triangle.
#[derive(Clone, Copy)]
pub(super) struct Readings<'a> {
    pub h: Tall<'a>,
    pub noise: Term<'a>,
    pub y: &'a [f64],
    /// The noise as it was given, and which of its axes each reading is. If the list is empty, they
    /// are all in order.
    source: (&'a Root<'a>, &'a [u64]),
}

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Writes the posterior to `out`, and returns ln p(y). A NaN in `y` is missing.
    pub(crate) fn observe(
        &self,
        h: &Tall<'_>,
        noise: &Term<'_>,
        y: &[f64],
        out: &mut Self,
    ) -> Result<f64> {
        let is_whole = y.iter().fold(true, |all, y| all & y.is_finite());
        if is_whole
            && let ([y], None) = (y, &self.low)
            && let Some(ln_p) = self.observe_single(h, noise, *y, out)
        {
            return Ok(ln_p);
        }
        let is_long = y.len() > BLOCK && matches!(noise.root, Root::Diagonal(_));
        if is_whole && !is_long && noise.root.further_columns() == 0 {
            let source = (&noise.root, &[][..]);
            self.condition(
                Readings {
                    h: *h,
                    noise: *noise,
                    y,
                    source,
                },
                out,
            )
        } else {
            self.observe_in_blocks(*h, *noise, y, out)
        }
    }

    /// [`observe`](Self::observe), for one finite reading. It gives up on one that needs care.
    fn observe_single(
        &self,
        h: &Tall<'_>,
        noise: &Term<'_>,
        y: f64,
        out: &mut Self,
    ) -> Option<f64> {
        let (dim, deviation) = (self.dim(), noise.root.single_deviation()?);
        let error = dot(h.entries, self.mean.as_slice()) + noise.mean[0] - y;
        out.copy_from(self);
        let length = dim + dim.min(self.link.len());
        let variance = with_scratch(
            length,
            #[inline(always)]
            |gain| {
                let (shift, carried) = out.link.split_at_mut(length - dim);
                let variance = SingleReading {
                    h: h.entries,
                    deviation,
                    error,
                    means: [out.mean.as_mut_slice(), shift],
                    lower: out.lower.as_mut_slice(),
                    weights: out.weights.as_mut_slice(),
                    carried,
                }
                .condition(gain)?;
                if deviation == 0.0 {
                    if variance < resolution(noise.mean[0], y).powi(2) {
                        return None;
                    }
                    let terms = self.mean.as_slice().iter().zip(h.entries);
                    let size = terms.fold(
                        noise.mean[0].abs() + y.abs() + error.abs(),
                        |sum, (x, h)| sum + (x * h).abs(),
                    );
                    for ((drift, x), gain) in out
                        .drift
                        .as_mut_slice()
                        .iter_mut()
                        .zip(self.mean.as_slice())
                        .zip(gain)
                    {
                        *drift =
                            (*drift + f64::EPSILON * x.abs() + f64::EPSILON * size * gain.abs())
                                .min(f64::MAX);
                    }
                }
                Some(variance)
            },
        )?;
        Some(ln_gaussian(1, error * (error / variance), variance.ln()))
    }

    fn observe_in_blocks(
        &self,
        h: Tall<'_>,
        noise: Term<'_>,
        y: &[f64],
        out: &mut Self,
    ) -> Result<f64> {
        check::each("y", y, |name, y| {
            check::require(
                !y.is_infinite(),
                name,
                y,
                "be finite, or NaN if it is missing",
            )
        })?;
        let mut left = y.iter().filter(|y| !y.is_nan()).count();
        let block = if let Root::Diagonal(_) = noise.root {
            BLOCK
        } else {
            left
        };
        if left == 0 {
            out.copy_from(self);
        }
        let (mut present, mut earlier, mut ln_p) =
            ((0..y.len()).filter(|&i| !y[i].is_nan()), None::<Self>, 0.0);
        while left > 0 {
            let (count, state) = (left.min(block), earlier.as_ref().unwrap_or(self));
            ln_p += with_readings((h, noise, y), count, &mut present, &mut |readings| {
                state.condition(readings, out)
            })?;
            left -= count;
            if left > 0 {
                earlier.get_or_insert_with(|| self.clone()).copy_from(out);
            }
        }
        Ok(ln_p)
    }

    /// `clone_from`, in the memory that it has.
    fn copy_from(&mut self, other: &Self) {
        self.mean
            .as_mut_slice()
            .copy_from_slice(other.mean.as_slice());
        self.lower
            .as_mut_slice()
            .copy_from_slice(other.lower.as_slice());
        self.weights
            .as_mut_slice()
            .copy_from_slice(other.weights.as_slice());
        self.drift
            .as_mut_slice()
            .copy_from_slice(other.drift.as_slice());
        self.low.clone_from(&other.low);
        self.link.clone_from(&other.link);
    }

    /// The step comes to carry its noise if that is precise, and moves to two floats if the law is vague.
    #[inline(never)]
    fn condition(&self, readings: Readings<'_>, out: &mut Self) -> Result<f64> {
        let mut step = self.step(readings.h, &readings.noise);
        step.carried[0] = step.state;
        step.carries_noise = step.rank == Rank::Judged;
        if let Some((mean, factor)) = self.link.split_at_checked(self.dim()) {
            step.carried[1] = Rows { mean, factor };
        }
        while self.low.is_none() {
            let outcome = step.run(|array| {
                match step.carries_noise {
                    true if self.is_vague_for(readings, array) => return None,
                    false if array.is_precise => return None,
                    _ => array.condition_mean::<false>(readings.y),
                }
                if step.carries_noise {
                    array.refine(readings.h, readings.y);
                }
                Some(self.write_posterior(&step, array, readings, out))
            });
            match outcome {
                Some(ln_p) => return ln_p,
                None if step.carries_noise => break,
                None => step.carries_noise = true,
            }
        }
        self.condition_in_two_floats(step, readings, out)
    }

    /// Writes the posterior to `out` from an `array` whose mean is conditioned, and returns ln p(y).
    #[inline(always)]
    pub(super) fn write_posterior(
        &self,
        step: &Step<'_>,
        array: &Array<'_>,
        readings: Readings<'_>,
        out: &mut Self,
    ) -> Result<f64> {
        let count = readings.y.len();
        out.read_conditioned(array, self, count);
        if step.rank == Rank::Judged {
            check_agreement(step, array, readings, out.drift.as_mut_slice())?;
        }
        Ok(ln_density(array, count))
    }

    /// [`read_posterior`](Self::read_posterior), with the link.
    #[inline(always)]
    pub(super) fn read_conditioned(&mut self, array: &Array<'_>, prior: &Self, count: usize) {
        self.read_posterior::<false>(array, prior, count);
        if prior.link.is_empty() {
            self.link.clear();
        } else {
            self.read_link(array, count, array.reach);
            let kept = self.dim() * (1 + array.reach);
            self.link[kept..].copy_from_slice(&prior.link[kept..]);
        }
    }

    /// Takes the link's mean and so many `columns` from the second block that an array carried, from
    /// this `column` on.
    pub(super) fn read_link(&mut self, array: &Array<'_>, column: usize, columns: usize) {
        let (dim, row) = (self.dim(), array.tops[1]);
        self.link.resize(dim * (dim + 1), 0.0);
        self.link[..dim].copy_from_slice(&array.mean[row..][..dim]);
        array.copy_block((row, column), (dim, columns), &mut self.link[dim..]);
    }
}

/// The rounding of a reading `y` with this `offset`. An exact one whose standard deviation is less is certain,
/// since its innovation would be only that rounding.
#[inline]
pub(super) fn resolution(offset: f64, y: f64) -> f64 {
    f64::EPSILON * (offset.abs() + y.abs())
}

/// Runs `body` on the next `count` of the readings that are `present`.
fn with_readings(
    (h, noise, y): (Tall<'_>, Term<'_>, &[f64]),
    count: usize,
    present: &mut dyn Iterator<Item = usize>,
    body: &mut dyn FnMut(Readings<'_>) -> Result<f64>,
) -> Result<f64> {
    with_scratch(count * (count + h.columns + 3), |scratch| {
        let (axes, rest) = scratch.split_at_mut(count);
        let axes: &mut [u64] = bytemuck::cast_slice_mut(axes);
        let (values, rest) = rest.split_at_mut(count);
        let (mean, rest) = rest.split_at_mut(count);
        let (lower, rows) = rest.split_at_mut(count * count);
        axes.iter_mut()
            .zip(present)
            .for_each(|(to, axis)| *to = axis as u64);
        select(y, axes, values);
        select(noise.mean, axes, mean);
        for (k, column) in rows.chunks_exact_mut(count).enumerate() {
            select(h.column(k), axes, column);
        }
        write_selected_lower(noise, axes, mean, lower);
        let root = Root::Triangular(Triangle::new(lower, count));
        body(Readings {
            h: Tall::new(rows, count, h.columns),
            noise: Term { mean, root },
            y: values,
            source: (&noise.root, axes),
        })
    })
}

fn select(from: &[f64], axes: &[u64], to: &mut [f64]) {
    to.iter_mut()
        .zip(axes)
        .for_each(|(to, &axis)| *to = from[axis as usize]);
}

/// Writes over `zeros` the lower factor of some `axes` of a noise, which have this `mean`.
fn write_selected_lower(noise: Term<'_>, axes: &[u64], mean: &[f64], zeros: &mut [f64]) {
    let (count, dim) = (axes.len(), noise.mean.len());
    if let Root::Diagonal(whitening) = noise.root {
        let diagonal = zeros.iter_mut().step_by(count + 1).zip(axes);
        return diagonal.for_each(|(to, &axis)| *to = whitening.get(axis as usize).recip());
    }
    if let Root::Triangular(map) = noise.root
        && !map.solve
    {
        // The columns of these axes are still a triangle, and the others update it.
        let own = zeros.chunks_exact_mut(count).zip(axes);
        own.for_each(|(to, &j)| select(map.column(j as usize), axes, to));
        return with_scratch(count, |other| {
            let mut axes_left = axes.iter().peekable();
            for j in (0..dim).filter(|&j| axes_left.next_if_eq(&&(j as u64)).is_none()) {
                select(map.column(j), axes, other);
                rank_one_update(zeros, other);
            }
        });
    }
    let width = dim + noise.root.further_columns();
    with_scratch(dim + count * width, |scratch| {
        let (whole, columns) = scratch.split_at_mut(dim);
        for (j, column) in columns.chunks_exact_mut(count).enumerate() {
            whole.fill(0.0);
            match j.checked_sub(dim) {
                None => noise.root.write_triangle(j, whole),
                Some(j) => noise.root.write_further(j, whole),
            }
            select(whole, axes, column);
        }
        let columns = Tall::new(columns, count, width);
        let root = match noise.root {
            Root::Subspace(_, subspace) => Root::Subspace(columns, subspace),
            _ => Root::of_columns(columns),
        };
        Term { mean, root }.write_lower(noise.rank(), zeros);
    });
}

/// The log-density of the `count` readings of a conditioned array.
#[inline(always)]
pub(super) fn ln_density(array: &Array<'_>, count: usize) -> f64 {
    let (mut rank, mut distance) = (0, 0.0);
    for i in 0..count {
        if !array.is_tracked || array.has_pivot(i) {
            rank += 1;
            distance += array.mean[i] * (array.mean[i] / array.weights[i]);
        }
    }
    let ln_det = if array.is_tracked {
        ln_pseudo_det(array, count, rank)
    } else {
        ln_product(array.weights[..count].iter().copied())
    };
    ln_gaussian(rank, distance, ln_det)
}

#[inline(always)]
fn ln_gaussian(rank: usize, distance: f64, ln_det: f64) -> f64 {
    // Subtracting from zero turns −0 into 0.
    0.0 - nan_to_infinity(0.5 * (rank as f64 * LN_2PI + distance + ln_det))
}

/// ln |SᵀS| for the `rank` columns S of the triangle that have pivots. Their weights are 1.
fn ln_pseudo_det(array: &Array<'_>, count: usize, rank: usize) -> f64 {
    let pivots = (0..count).filter(|&j| array.has_pivot(j));
    if rank == count || rank == 0 {
        return 2.0 * ln_product(pivots.map(|j| array.column(j)[j]));
    }
    with_scratch(rank * (rank + 1), |scratch| {
        let (row, lower) = scratch.split_at_mut(rank);
        for i in 0..count {
            for (to, j) in row.iter_mut().zip(pivots.clone()) {
                *to = if j <= i { array.column(j)[i] } else { 0.0 };
            }
            rank_one_update(lower, row);
        }
        2.0 * ln_product(lower.iter().step_by(rank + 1).copied())
    })
}

/// Refuses a reading that has no pivot, and so was certain, unless it has the value that it must.
/// Adds the rounding of the update to the `drift`.
fn check_agreement(
    step: &Step<'_>,
    array: &Array<'_>,
    readings: Readings<'_>,
    drift: &mut [f64],
) -> Result<()> {
    let (count, (root, axes)) = (readings.y.len(), readings.source);
    with_scratch(2 * count, |scratch| {
        let (inherited, errors) = scratch.split_at_mut(count);
        if !(0..count).all(|i| array.has_pivot(i)) {
            add_sizes(step.map, drift, 1.0, inherited);
        }
        for (error, y) in errors.iter_mut().zip(readings.y) {
            *error = f64::EPSILON * y.abs();
        }
        add_rounding(step, errors);
        add_multiple_of_sizes(f64::EPSILON, step.state.mean, drift);
        for i in 0..count {
            let (column, left) = (array.column(i), array.mean[i]);
            if array.has_pivot(i) {
                let error = errors[i] / column[i] + f64::EPSILON * left.abs();
                add_multiple_of_sizes(error, &column[i + 1..], &mut errors[i + 1..]);
                add_multiple_of_sizes(error, &column[array.tops[0]..], drift);
                continue;
            }
            let axis = axes.get(i).map_or(i, |&axis| axis as usize);
            if left.abs()
                > ROUNDINGS * (errors[i] + inherited[i])
                    + STRAY * array.scales[i]
                    + root.slack(axis)
            {
                let certain = Number(readings.y[i] + left);
                let requirement =
                    format_args!("be {certain}, since it has no noise and is already certain");
                return Err(Error::out_of_range(
                    format_args!("y[{axis}]"),
                    readings.y[i],
                    requirement,
                ));
            }
            // A recursion may magnify rounding beyond the bound, which then follows what the readings show.
            if left.abs() > inherited[i] {
                let growth = (left.abs() / inherited[i]).min(2.0);
                for (k, drift) in drift.iter_mut().enumerate() {
                    *drift *= if step.map.column(k)[i] == 0.0 {
                        1.0
                    } else {
                        growth
                    };
                }
            }
        }
        drift.iter_mut().for_each(|x| *x = x.min(f64::MAX));
        Ok(())
    })
}
