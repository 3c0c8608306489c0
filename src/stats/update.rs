//! Adding, removing, merging and discounting, as arithmetic on [`Sums`].

use super::bound::{DOUBLE_ROUNDING, LEAST_SQUARES, PROMISE, PROMISE_AFTER_REMOVAL};
use super::origin::{SHIFT_ROWS, write_shift};
use super::{Header, Sums};
use crate::check;
use crate::error::{Error, Result};
use crate::kernel::{
    AXIS_ROWS, Axes, Factors, add_point, cross_index, diagonal_distance, fingerprint, with_fused,
    with_scratch,
};
use crate::special::{Double, DoublesMut};

/// The greatest sum of squares, or of weights. The arithmetic on it needs some room below the greatest float.
pub(super) const GREATEST_SQUARES: f64 = f64::MAX / 16.0;

/// Rows that weigh this many times those that are in bring their own origin.
const HEAVY: f64 = 4.0;

/// Sums of any dimension and structure, to change.
pub(crate) struct SumsMut<'a> {
    pub header: &'a mut Header,
    rows: &'a mut [f64],
    pub(super) cross: &'a mut [f64],
}

impl<'a> SumsMut<'a> {
    #[inline(always)]
    pub fn new(header: &'a mut Header, rows: &'a mut [f64], cross: &'a mut [f64]) -> Self {
        let length = Sums::new(header, rows, cross).cross.len();
        Self {
            header,
            rows,
            cross: &mut cross[..length],
        }
    }

    #[inline(always)]
    pub fn read(&self) -> Sums<'_> {
        Sums {
            header: self.header,
            rows: self.rows,
            cross: self.cross,
        }
    }

    #[inline(always)]
    pub fn axes(&mut self) -> Axes<&mut [f64]> {
        let dim = self.rows.len() / AXIS_ROWS;
        Axes::cut(
            &mut *self.rows,
            #[inline(always)]
            |row| row.split_at_mut(dim),
        )
    }

    pub fn cross(&mut self) -> DoublesMut<'_> {
        Double::halves_mut(self.cross)
    }

    /// Makes a `change`, and undoes it if it fails.
    #[inline]
    pub fn attempt<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        with_scratch(self.rows.len() + self.cross.len(), |saved| {
            let (header, (rows, cross)) = (*self.header, saved.split_at_mut(self.rows.len()));
            rows.copy_from_slice(self.rows);
            cross.copy_from_slice(self.cross);
            change(self).inspect_err(|_| {
                *self.header = header;
                self.rows.copy_from_slice(rows);
                self.cross.copy_from_slice(cross);
            })
        })
    }

    pub fn clear(&mut self) {
        *self.header = Header::default();
        self.rows.fill(0.0);
        self.cross.fill(0.0);
    }

    /// Adds a row, or for a negative weight takes it out if what remains passes `check`. A failure
    /// changes nothing.
    #[inline]
    pub fn step(
        &mut self,
        x: &[f64],
        weight: f64,
        check: &dyn Fn(Sums<'_>) -> Result<()>,
    ) -> Result<()> {
        self.read().check_room("x", x, weight)?;
        if weight > 0.0 {
            self.add(x, weight);
        } else if weight < 0.0 {
            self.read()
                .check_removable(-weight, self.read().weight(), "the total weight")?;
            self.attempt(|sums| {
                sums.add(x, weight);
                check(sums.read())
            })?;
        }
        Ok(())
    }

    /// Adds a row that has passed [`Sums::check_room`], or for a negative weight takes it out.
    #[inline]
    pub fn add(&mut self, x: &[f64], weight: f64) {
        if weight > HEAVY * self.header.rounded_total().abs() {
            self.move_origin(&|_, axis| x[axis]);
        }
        let (header, bits) = (&mut *self.header, fingerprint(weight.abs())[0]);
        // The least float keeps the bound above 0, which tells these sums from those of nothing.
        header.weight_error +=
            (DOUBLE_ROUNDING * (header.weight.high.abs() + weight.abs())).max(5e-324);
        header.weight = header.weight + weight.into();
        if weight > 0.0 {
            (header.count, header.weight_bits) = (
                header.count.wrapping_add(1),
                header.weight_bits.wrapping_add(bits),
            );
        } else {
            (header.count, header.weight_bits) = (
                header.count.wrapping_sub(1),
                header.weight_bits.wrapping_sub(bits),
            );
            header.has_removed = true;
        }
        let (total, doubt) = (header.rounded_total(), header.doubt());
        let is_settled = add_point(self.rows, self.cross, x, (weight, total), doubt);
        if weight < 0.0 && !(is_settled && self.header.count > 1 && total > 0.0) {
            self.restore_exact_values(x, -weight);
        }
        if !is_settled {
            self.recentre();
        }
    }

    /// After the removal of x, clears sums that hold nothing but rounding. The weight that left may be
    /// an ulp from the one that a discount had made.
    pub(super) fn clear_if_drained(&mut self, x: &[f64], weight: f64) {
        let (sums, header) = (self.read(), *self.header);
        let is_weightless =
            sums.weight().abs() <= header.weight_error + PROMISE_AFTER_REMOVAL * weight;
        let is_gone = |axis: usize| {
            let (axes, z) = (sums.axes(), (x[axis] - sums.axes().origin[axis]).abs());
            let slack = axes.sum_error[axis] + PROMISE * weight * z;
            axes.fingerprints.iter().all(|row| row[axis].to_bits() == 0) && header.count == 0
                || (axes.sums.high[axis].abs() <= slack || sums.is_folded())
                    && axes.squares.high[axis].abs() <= sums.error_bound(axis) + slack * z
        };
        if is_weightless && (header.count == 0 || sums.weight() <= 0.0) && (0..x.len()).all(is_gone)
        {
            self.clear();
        }
    }

    /// After the removal of x, clears the rounding from sums of no rows, and from each axis on which
    /// the rows all agree. Sums that include a prior stay, since rounding may only be hiding it.
    fn restore_exact_values(&mut self, x: &[f64], weight: f64) {
        if self.read().is_folded() {
            return;
        }
        self.clear_if_drained(x, weight);
        let header = *self.header;
        if self.read().weight() <= 0.0 {
            return;
        }
        for (axis, x) in x.iter().enumerate() {
            let sums = self.read();
            let ((mean, squares), sum_error) = (sums.moments()(axis), sums.axes().sum_error[axis]);
            let (z, bound) = ((x - mean.high).abs(), sums.error_bound(axis));
            if squares.abs() > header.doubt() * bound {
                continue;
            }
            // The count and the fingerprints mislead once a row has left in pieces, so the sums must agree.
            match sums.common_value(axis) {
                Some(value)
                    if sums.offset(axis, value).abs() * sums.weight()
                        <= 4.0 * header.doubt() * sum_error =>
                {
                    self.flatten(axis, value, 0.0)
                }
                // The last row of a batch whose values were not kept, and whose rounding hides this one's.
                None if header.count == 1
                    && bound >= squares.abs().max(f64::EPSILON * weight * z * z) =>
                {
                    self.flatten(axis, mean.high, sum_error)
                }
                _ => {}
            }
        }
    }

    /// Puts every row at `value` on one axis.
    fn flatten(&mut self, axis: usize, value: f64, sum_error: f64) {
        let mut axes = self.axes();
        let dim = axes.origin.len();
        axes.sums.set(axis, Double::ZERO);
        axes.squares.set(axis, Double::ZERO);
        (axes.origin[axis], axes.sum_error[axis]) = (value, sum_error);
        (axes.square_error[axis], axes.shift_error[axis]) = (0.0, 0.0);
        if !self.cross.is_empty() {
            for other in (0..dim).filter(|&other| other != axis) {
                self.cross()
                    .set(cross_index(dim, axis, other), Double::ZERO);
            }
        }
    }

    /// Adds other sums of the same dimension, which have all the products that these have.
    pub fn merge(&mut self, name: &str, other: Sums<'_>) -> Result<()> {
        if other.is_empty() {
            return Ok(());
        }
        let (dim, theirs, weight) = (other.dim(), other.axes(), other.header.rounded_total());
        self.read()
            .check_room_beside(name, theirs.origin, weight, |axis| {
                theirs.squares.high[axis]
            })?;
        if weight > self.header.rounded_total() {
            self.move_origin(&|_, axis| theirs.origin[axis]);
        }
        with_scratch(dim * SHIFT_ROWS, |shift| {
            write_shift(other, self.read().axes().origin, shift);
            self.add_entries(other);
            self.add_shift(shift);
        });
        self.recentre();
        Ok(())
    }

    fn add_entries(&mut self, other: Sums<'_>) {
        let (header, theirs) = (&mut *self.header, other.header);
        header.weight = header.weight + theirs.weight;
        header.weight_error += theirs.weight_error + DOUBLE_ROUNDING * header.weight.high.abs();
        header.prior_weight += theirs.prior_weight;
        header.count = header.count.wrapping_add(theirs.count);
        header.weight_bits = header.weight_bits.wrapping_add(theirs.weight_bits);
        header.has_removed |= theirs.has_removed;
        let (theirs, cross) = (other.axes(), other.cross());
        let mut own = self.cross();
        let cross = cross.truncated(own.len());
        with_fused(
            #[inline(always)]
            || {
                own.update(
                    #[inline(always)]
                    |at, sum| sum + cross.get(at),
                )
            },
        );
        let mut axes = self.axes();
        axes.sums.update(|axis, sum| sum + theirs.sums.get(axis));
        axes.squares
            .update(|axis, sum| sum + theirs.squares.get(axis));
        for axis in 0..other.dim() {
            axes.sum_error[axis] += theirs.sum_error[axis];
            axes.square_error[axis] += theirs.square_error[axis];
            axes.shift_error[axis] += theirs.shift_error[axis];
            add_fingerprint(
                &mut axes,
                axis,
                theirs.fingerprints.map(|row| row[axis].to_bits()),
            );
        }
    }

    /// Multiplies every weight by a `factor` in [0, 1].
    pub fn discount(&mut self, factor: f64) -> Result<()> {
        if check::probability("factor", factor)? * self.read().weight() == 0.0 {
            self.clear();
            return Ok(());
        }
        // Sums that underflow would blur the mean, so the origin takes it over.
        if factor * self.read().weight() < LEAST_SQUARES {
            self.move_origin(&|sums, axis| sums.mean(axis));
        }
        let (by, header) = (Double::from(factor), &mut *self.header);
        header.weight = header.weight * by;
        header.weight_error = factor * header.weight_error + DOUBLE_ROUNDING * header.weight.high;
        with_fused(
            #[inline(always)]
            || {
                self.cross().update(
                    #[inline(always)]
                    |_, sum| sum * by,
                );
                let mut axes = self.axes();
                axes.sums.update(
                    #[inline(always)]
                    |_, sum| sum * by,
                );
                axes.squares.update(
                    #[inline(always)]
                    |_, sum| sum * by,
                );
                for axis in 0..axes.origin.len() {
                    axes.sum_error[axis] = factor * axes.sum_error[axis]
                        + DOUBLE_ROUNDING * axes.sums.high[axis].abs();
                    axes.square_error[axis] = factor * axes.square_error[axis]
                        + DOUBLE_ROUNDING * axes.squares.high[axis];
                    axes.shift_error[axis] *= factor;
                }
            },
        );
        Ok(())
    }
}

/// What keeps the fingerprints of an axis whose values are unknown from showing that they agree.
pub(super) const VARIED: [u64; 4] = [0, 0, 0x9e37_79b9_7f4a_7c15, 0];

#[inline(always)]
pub(super) fn add_fingerprint(axes: &mut Axes<&mut [f64]>, axis: usize, terms: [u64; 4]) {
    for (row, term) in axes.fingerprints.iter_mut().zip(terms) {
        row[axis] = f64::from_bits(row[axis].to_bits().wrapping_add(term));
    }
}

impl Sums<'_> {
    /// Refuses a row that is not finite, or with which a sum would not be.
    #[inline(always)]
    pub fn check_room(self, name: &str, x: &[f64], weight: f64) -> Result<()> {
        let distance = diagonal_distance(Factors::All(1.0), &self.rows[..x.len()], x);
        // So little is below the rounding of any sum that is near the greatest.
        if weight.abs() * (1.0 + distance) <= f64::EPSILON * f64::EPSILON * GREATEST_SQUARES {
            return Ok(());
        }
        Self::new(self.header, self.rows, &[]).check_room_beside(name, x, weight, |_| 0.0)
    }

    /// [`check_room`](Self::check_room), for a group of rows with these `squares` about x.
    #[inline(never)]
    pub(super) fn check_room_beside(
        self,
        name: &str,
        x: &[f64],
        weight: f64,
        squares: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let (axes, total) = (self.axes(), self.header.rounded_total().abs());
        let coupling = weight.min(HEAVY * total).abs();
        let (origin, own) = (&axes.origin[..x.len()], &axes.squares.high[..x.len()]);
        let weight_fits = total + weight.abs() <= GREATEST_SQUARES;
        let fits = |axis: usize| {
            let z = x[axis] - origin[axis];
            own[axis].abs() + squares(axis) + coupling * z * z <= GREATEST_SQUARES
        };
        if (0..x.len()).fold(true, |all, axis| all & fits(axis)) && weight_fits {
            return Ok(());
        }
        check::each(name, x, check::finite)?;
        check::require(
            weight_fits,
            "the total weight",
            total + weight.abs(),
            "be finite, and below 1e307",
        )?;
        let axis = (0..x.len()).find(|&axis| !fits(axis)).unwrap_or(0);
        let requirement = "be near enough to the mean for the scatter to stay finite";
        Err(Error::out_of_range(
            format_args!("{name}[{axis}]"),
            x[axis],
            requirement,
        ))
    }
}
