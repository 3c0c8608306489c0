//! The sums of a batch.
//!
//! A large batch is summed in plain floats. Only if the result shows that those have too few digits
//! is it read again, in two floats. A small one is always summed in two floats, so that its rows can
//! come out again exactly.

use super::bound::{DOUBLE_ROUNDING, PLAIN_ROUNDING};
use super::cholesky::factor_plainly;
use super::scatter::for_each_pair;
use super::update::{GREATEST_SQUARES, VARIED, add_fingerprint};
use super::{Header, SumsMut};
use crate::arguments::AsVector;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{
    BatchSums, Moments, Points, Weights, copy_weighted, count_positive, fingerprint, sum_batch,
    with_scratch, with_slice,
};

/// The most rows that are always summed in two floats.
const SMALL: usize = 256;

/// So few rows are quicker one by one.
const FEW: usize = 20;

/// Some axes of a batch, with the name that errors give them.
pub(super) type Side<'a> = (&'a str, Points<'a>);

impl SumsMut<'_> {
    /// Sets empty sums to those of a batch. Errors look for the fault in its `sides`.
    pub(super) fn set_batch(
        &mut self,
        points: Points<'_>,
        weights: Weights<'_>,
        sides: &[Side<'_>],
    ) -> Result<()> {
        let (dim, is_diagonal) = (points.dim(), self.read().cross.is_empty());
        check::length(
            "weights",
            weights.map_or(points.count(), |w| w.len()),
            points.count(),
        )?;
        if points.count() <= FEW {
            return self
                .push_each(points, weights)
                .ok_or_else(|| blame(sides, weights));
        }
        let count = weights.map_or(points.count(), |weights| {
            with_slice(weights, count_positive)
        });
        // No more rows than axes have a singular scatter, which plain floats do not keep.
        let is_small = count <= if is_diagonal { SMALL } else { SMALL.max(dim) };
        self.sum_batch(points, weights, sides, (!is_small).then_some(count))
    }

    /// Adds the points one by one, unless one is refused.
    fn push_each(&mut self, points: Points<'_>, weights: Weights<'_>) -> Option<()> {
        (0..points.count()).try_for_each(|point| {
            let weight = check::non_negative("", weights.map_or(1.0, |w| w[point])).ok()?;
            points.with_point(point, |x| self.step(x, weight, &|_| Ok(())).ok())
        })
    }

    /// [`set_batch`](Self::set_batch), in two floats unless it is given the `count` of the rows that
    /// have a weight, and plain floats then prove enough.
    pub(super) fn sum_batch(
        &mut self,
        points: Points<'_>,
        weights: Weights<'_>,
        sides: &[Side<'_>],
        count: Option<usize>,
    ) -> Result<()> {
        let (dim, is_full) = (
            points.dim(),
            count.is_some() && !self.read().cross.is_empty(),
        );
        with_scratch(1 + dim * (4 + if is_full { dim } else { 1 }), |scratch| {
            let (values, plan) = scratch.split_at_mut(scratch.len() - 2 * dim - 1);
            let (mut moments, (origin, lengths)) =
                (Moments::new(0.0, dim, values), plan.split_at_mut(dim));
            moments.add_batch(points, weights);
            choose_origin(&moments, origin, lengths).ok_or_else(|| blame(sides, weights))?;
            if !count.is_some_and(|count| self.set_plain_moments(count, &mut moments)) {
                self.sum_exactly(points, weights, origin, lengths);
            }
            Ok(())
        })
    }

    /// Sets empty sums to the `moments` of `count` rows, unless plain floats have too few digits for
    /// them. It overwrites their scatter.
    pub(super) fn set_plain_moments(&mut self, count: usize, moments: &mut Moments<'_>) -> bool {
        let dim = moments.mean.len();
        if count <= SMALL || !has_plain_axes(moments) {
            return false;
        }
        self.set_moments(count, moments);
        let is_sound = moments.scatter.len() == dim
            || with_scratch(dim, |diagonal| factor_plainly(moments.scatter, diagonal));
        if !is_sound {
            self.clear();
        }
        is_sound
    }

    /// Sets empty sums to the `moments` of `count` rows, which have been summed in plain floats.
    pub fn set_moments(&mut self, count: usize, moments: &Moments<'_>) {
        let (dim, rows, weight) = (moments.mean.len(), count as u64, moments.weight);
        let low = &*moments.low;
        *self.header = Header {
            weight: weight.into(),
            weight_error: if weight == count as f64 {
                0.0
            } else {
                PLAIN_ROUNDING * weight
            },
            count: count as i64,
            weight_bits: fingerprint(weight / count as f64)[0].wrapping_mul(rows),
            ..Header::default()
        };
        let mut axes = self.axes();
        for (axis, (mean, squares)) in moments.axes().enumerate() {
            axes.origin[axis] = mean;
            axes.sums.high[axis] = weight * low[axis];
            axes.squares.high[axis] = squares + weight * low[axis] * low[axis];
            let mut typical = mean;
            if squares > 0.0 {
                typical = mean.abs() + squares.sqrt() / weight.sqrt();
                axes.sum_error[axis] = PLAIN_ROUNDING * weight.sqrt() * squares.sqrt();
                axes.square_error[axis] = PLAIN_ROUNDING * squares;
                add_fingerprint(&mut axes, axis, VARIED);
            }
            add_fingerprint(
                &mut axes,
                axis,
                fingerprint(typical).map(|term| term.wrapping_mul(rows)),
            );
        }
        if !self.cross.is_empty() {
            for_each_pair(dim, |i, j, at| {
                self.cross[at] = moments.scatter[i + j * dim] + weight * low[i] * low[j]
            });
        }
    }

    /// Sums a batch about the `origin` of [`choose_origin`], with its `lengths`.
    fn sum_exactly(
        &mut self,
        points: Points<'_>,
        weights: Weights<'_>,
        origin: &[f64],
        lengths: &[f64],
    ) {
        let (dim, is_full) = (self.read().dim(), !self.read().cross.is_empty());
        self.axes().origin.copy_from_slice(origin);
        let mut add = |points: Points<'_>, weights: Weights<'_>| {
            sum_batch(points, weights, (origin, lengths, is_full), &mut |part| {
                self.add_part(&part)
            });
        };
        // Copies go to one thread, so they must be few enough to beat several.
        let is_copied = weights.is_some_and(|weights| {
            copy_weighted(points, weights, points.count() / 8, &mut |stage| {
                add(
                    stage.points,
                    Some(stage.shares[..stage.points.count()].as_entries()),
                )
            })
        });
        if !is_copied {
            add(points, weights);
        }
        let (weight, rounding) = (self.read().weight(), BatchSums::rounding(points.count()));
        if weight == 0.0 {
            return self.clear();
        }
        self.header.weight_error = rounding.max(DOUBLE_ROUNDING) * weight;
        let axes = self.axes();
        for axis in 0..dim {
            axes.square_error[axis] = rounding * axes.squares.high[axis];
            axes.sum_error[axis] = rounding * axes.squares.high[axis].sqrt() * weight.sqrt();
        }
        self.recentre();
    }

    fn add_part(&mut self, part: &BatchSums<'_>) {
        let (dim, [bits, .., count]) = (self.read().dim(), part.fingerprint(0));
        self.header.weight = self.header.weight + part.product(0, 0);
        self.header.count += count as i64;
        self.header.weight_bits = self.header.weight_bits.wrapping_add(bits);
        let mut axes = self.axes();
        axes.sums
            .update(|axis, sum| sum + part.product(axis + 1, 0));
        axes.squares
            .update(|axis, sum| sum + part.product(axis + 1, axis + 1));
        (0..dim).for_each(|axis| add_fingerprint(&mut axes, axis, part.fingerprint(axis + 1)));
        let mut cross = self.cross();
        if cross.len() > 0 {
            for_each_pair(dim, |i, j, at| {
                cross.set(at, cross.get(at) + part.product(i + 1, j + 1))
            });
        }
    }
}

/// Writes the origin of each axis, and the `lengths` of the weighted (1, x − origin), if the plain
/// moments are finite. Any bad input spoils those, so the input is searched only once they show it.
fn choose_origin(moments: &Moments<'_>, origin: &mut [f64], lengths: &mut [f64]) -> Option<()> {
    lengths[0] = moments.weight.sqrt();
    for (axis, (mean, squares)) in moments.axes().enumerate() {
        if !(mean.is_finite() && moments.weight <= GREATEST_SQUARES && squares <= GREATEST_SQUARES)
        {
            return None;
        }
        // Offsets from zero take one float, which halves the work.
        let about_zero = moments.weight * mean * mean;
        let is_near = about_zero <= 100.0 * squares
            && squares > 0.0
            && about_zero + squares <= GREATEST_SQUARES;
        origin[axis] = if is_near { 0.0 } else { mean };
        lengths[axis + 1] =
            squares.sqrt() + lengths[0] * (mean - origin[axis] + moments.low[axis]).abs();
    }
    Some(())
}

/// Whether plain floats have the digits of each axis's sum of squares.
fn has_plain_axes(moments: &Moments<'_>) -> bool {
    moments.axes().all(|(mean, squares)| match squares {
        // Squares that have underflowed must not pass for those of a constant axis.
        0.0 => moments.weight * mean * mean > 1e-240 || mean == 0.0,
        _ => (1e-280..=GREATEST_SQUARES).contains(&squares),
    })
}

/// Writes a batch's mean less `centre`, and the `lower` factor of its scatter, over zeros. Returns
/// whether plain floats keep the promise for them. It serves a call that keeps no statistics.
pub(crate) fn factor_batch_plainly(
    points: Points<'_>,
    centre: &[f64],
    offset: &mut [f64],
    lower: &mut [f64],
) -> bool {
    with_scratch(points.dim(), |low| {
        let mut moments = Moments {
            weight: 0.0,
            mean: offset,
            low,
            scatter: lower,
        };
        moments.add_batch(points, None);
        let is_plain = has_plain_axes(&moments);
        for axis in 0..centre.len() {
            offset[axis] = (offset[axis] - centre[axis]) + low[axis];
        }
        is_plain && factor_plainly(lower, low)
    })
}

/// Why the sums of a batch are not finite.
#[cold]
pub(super) fn blame(sides: &[Side<'_>], weights: Weights<'_>) -> Error {
    let search = || {
        weights.map_or(Ok(()), |w| {
            with_slice(w, |w| check::each("weights", w, check::non_negative))
        })?;
        let mut largest = ("", 0.0);
        for (name, points) in sides {
            for (point, axis) in (0..points.count())
                .flat_map(|point| (0..points.dim()).map(move |axis| (point, axis)))
            {
                let (i, j) = points.index(axis, point);
                let size =
                    check::finite(format_args!("{name}[{i}, {j}]"), points.get(axis, point))?.abs();
                largest = if size >= largest.1 {
                    (name, size)
                } else {
                    largest
                };
            }
        }
        Ok(largest)
    };
    search().map_or_else(
        |error| error,
        |(name, size)| {
            let message = format!(
                "{name} reaches {size:e}, but it and the weights must be small enough for their sums of squares to be finite"
            );
            Error::new(ErrorKind::OutOfRange, message)
        },
    )
}
