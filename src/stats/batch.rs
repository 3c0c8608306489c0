//! The sums of a batch.
//!
//! A large batch is summed in plain floats. Only if the result shows that those have too few digits
//! is it read again, in two floats. A small one is always summed in two floats, so that its rows can
//! come out again exactly.

use super::SumsMut;
use super::bound::{DOUBLE_ROUNDING, PROMISE};
use super::factor::factor_plainly;
use super::sums::for_each_pair;
use super::update::{GREATEST_SQUARES, add_fingerprint};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{
    BatchSums, Moments, Points, Weights, count_positive, for_each_weighted, sum_batch,
    with_scratch, with_slice,
};

/// The most rows that are always summed in two floats.
const SMALL: usize = 256;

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
        let count = weights.map_or(points.count(), |weights| {
            with_slice(weights, count_positive)
        });
        // No more rows than axes have a singular scatter, which plain floats do not keep.
        if count <= if is_diagonal { SMALL } else { SMALL.max(dim) } {
            return self.set_batch_exactly(points, weights, sides);
        }
        with_scratch(dim + if is_diagonal { dim } else { dim * dim }, |scratch| {
            let (mean, scatter) = scratch.split_at_mut(dim);
            let mut moments = Moments {
                weight: 0.0,
                mean,
                scatter,
            };
            moments.add_batch(points, weights);
            self.choose_origin(&moments)
                .ok_or_else(|| blame(sides, weights))?;
            if !self.set_plain_moments(count, &mut moments) {
                self.sum_exactly(points, weights);
            }
            Ok(())
        })
    }

    /// Sets empty sums to the `moments` of `count` rows, unless plain floats have too few digits for
    /// them. It overwrites their scatter.
    pub(super) fn set_plain_moments(&mut self, count: usize, moments: &mut Moments<'_>) -> bool {
        let (dim, weight) = (moments.mean.len(), moments.weight);
        if count <= SMALL || !has_plain_axes(moments) {
            return false;
        }
        with_scratch(2 * dim, |scratch| {
            let (origin, diagonal) = scratch.split_at_mut(dim);
            origin.copy_from_slice(self.axes().origin);
            self.set_moments(count, weight, moments.mean, moments.scatter);
            let is_sound =
                moments.scatter.len() == dim || factor_plainly(moments.scatter, diagonal);
            if !is_sound {
                self.clear();
                self.axes().origin.copy_from_slice(origin);
            }
            is_sound
        })
    }

    /// [`set_batch`](Self::set_batch), in two floats.
    pub(super) fn set_batch_exactly(
        &mut self,
        points: Points<'_>,
        weights: Weights<'_>,
        sides: &[Side<'_>],
    ) -> Result<()> {
        with_scratch(2 * points.dim(), |scratch| {
            let (mean, scatter) = scratch.split_at_mut(points.dim());
            let mut moments = Moments {
                weight: 0.0,
                mean,
                scatter,
            };
            moments.add_batch(points, weights);
            self.choose_origin(&moments)
                .ok_or_else(|| blame(sides, weights))
        })?;
        self.sum_exactly(points, weights);
        Ok(())
    }

    /// Sets the origin of each axis, if the plain moments are finite. Any bad input
    /// spoils those, so the input is searched only once they show it.
    fn choose_origin(&mut self, moments: &Moments<'_>) -> Option<()> {
        for (axis, (origin, &mean)) in self
            .axes()
            .origin
            .iter_mut()
            .zip(&*moments.mean)
            .enumerate()
        {
            let squares = squares_of(moments, axis);
            if !(mean.is_finite()
                && moments.weight <= GREATEST_SQUARES
                && squares <= GREATEST_SQUARES)
            {
                return None;
            }
            // Offsets from zero take one float, which halves the work.
            let about_zero = moments.weight * mean * mean;
            *origin = if about_zero <= 9.0 * squares
                && squares > 0.0
                && about_zero + squares <= GREATEST_SQUARES
            {
                0.0
            } else {
                mean
            };
        }
        Some(())
    }

    /// Sums a batch about the origin that has been chosen.
    fn sum_exactly(&mut self, points: Points<'_>, weights: Weights<'_>) {
        let (dim, is_full) = (self.read().dim(), !self.read().cross.is_empty());
        with_scratch(dim, |origin| {
            origin.copy_from_slice(self.axes().origin);
            for_each_weighted(points, weights, &mut |points, weights| {
                sum_batch(points, weights, (origin, is_full), &mut |part| {
                    self.add_part(&part)
                });
            });
        });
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

/// Whether plain floats have the digits of each axis's sum of squares.
fn has_plain_axes(moments: &Moments<'_>) -> bool {
    moments.axes().all(|(mean, squares)| {
        let of_mean = moments.weight * (mean * f64::EPSILON / PROMISE).powi(2);
        match squares {
            // Squares that have underflowed must not pass for those of a constant axis.
            0.0 => of_mean > 1e-250 || mean == 0.0,
            squares => (of_mean.max(1e-280)..=GREATEST_SQUARES).contains(&squares),
        }
    })
}

/// Writes a batch's `mean` and the `lower` factor of its scatter over zeros, and returns whether plain
/// floats keep the promise for them. It serves a call that keeps no statistics.
pub(crate) fn factor_batch_plainly(
    points: Points<'_>,
    mean: &mut [f64],
    lower: &mut [f64],
) -> bool {
    let mut moments = Moments {
        weight: 0.0,
        mean,
        scatter: lower,
    };
    moments.add_batch(points, None);
    has_plain_axes(&moments)
        && with_scratch(points.dim(), |diagonal| factor_plainly(lower, diagonal))
}

fn squares_of(moments: &Moments<'_>, axis: usize) -> f64 {
    let dim = moments.mean.len();
    moments.scatter[if moments.scatter.len() == dim {
        axis
    } else {
        axis * (dim + 1)
    }]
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
