//! The weighted sums of zzᵀ for z = (1, x − origin), or of their diagonal, and what is read from them.
//!
//! The origin stays within four standard deviations of the mean. So a sum of squares is at most 16
//! times the scatter, however far the data lie from zero or have drifted.

use crate::kernel::{AXIS_ROWS, Axes, fingerprint, with_fused, with_scratch};
use crate::special::{Double, Doubles, DoublesMut};

/// The weight of a centre that is known. Beside it the weight of any data is nothing.
pub(crate) const CERTAIN: f64 = 1e200;

/// The room that sums take for each axis.
pub(crate) type AxisNumbers = [f64; AXIS_ROWS];

/// What sums keep of all the axes together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Header {
    pub weight: Double,
    pub weight_error: f64,
    /// The weight of a prior that has been [folded in](super::SumsMut::fold), as if it were more rows.
    pub prior_weight: f64,
    /// The rows that came in, less those that went out.
    pub count: i64,
    /// The wrapping sum of the first part of each weight's [`fingerprint`].
    pub weight_bits: u64,
    pub has_removed: bool,
}

impl Header {
    /// The weight by which sums are centred.
    #[inline(always)]
    pub fn total(&self) -> Double {
        self.weight + self.prior_weight.into()
    }

    /// [`total`](Self::total), in one float.
    #[inline(always)]
    pub fn rounded_total(&self) -> f64 {
        self.weight.rounded_plus(self.prior_weight)
    }
}

/// Sums of any dimension and structure, to read.
#[derive(Clone, Copy)]
pub(crate) struct Sums<'a> {
    pub header: &'a Header,
    pub(super) rows: &'a [f64],
    /// The high parts and then the low parts, each at its [`cross_index`](crate::kernel::cross_index).
    pub(super) cross: &'a [f64],
}

impl<'a> Sums<'a> {
    #[inline(always)]
    pub fn new(header: &'a Header, rows: &'a [f64], cross: &'a [f64]) -> Self {
        let dim = rows.len() / AXIS_ROWS;
        Self {
            header,
            rows,
            cross: &cross[..cross.len().min(dim.saturating_mul(dim - 1))],
        }
    }

    #[inline(always)]
    pub fn dim(self) -> usize {
        self.rows.len() / AXIS_ROWS
    }

    #[inline(always)]
    pub fn axes(self) -> Axes<&'a [f64]> {
        // A split that cannot fail costs nothing for the rows that go unused.
        let dim = self.dim();
        Axes::cut(
            (0, self.rows),
            #[inline(always)]
            |(k, rows)| {
                (
                    rows.get(k * dim..(k + 1) * dim).unwrap_or(&[]),
                    (k + 1, rows),
                )
            },
        )
    }

    pub fn cross(self) -> Doubles<'a> {
        Double::halves(self.cross)
    }

    #[inline(always)]
    pub fn weight(self) -> f64 {
        self.header.weight.high
    }

    /// Whether they are the sums of nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.weight() == 0.0 && self.header.weight_error == 0.0 && !self.is_folded()
    }

    /// Whether they include a prior.
    #[inline(always)]
    pub fn is_folded(self) -> bool {
        self.header.prior_weight > 0.0
    }

    /// The mean less the origin, and the sum of squares about the mean, of each axis.
    #[inline(always)]
    pub(super) fn centring(self) -> impl Fn(usize) -> (Double, Double) {
        let (axes, total) = (self.axes(), self.header.total());
        let (sums, squares) = (
            axes.sums.truncated(self.dim()),
            axes.squares.truncated(self.dim()),
        );
        let total = if total.high == 0.0 {
            Double::ONE
        } else {
            total
        };
        #[inline(always)]
        move |axis| {
            let offset = sums.get(axis) / total;
            (offset, squares.get(axis) - offset.times(sums.get(axis)))
        }
    }

    /// The mean and the sum of squares about it of each axis. Only the removal of a row that was
    /// never in leaves the second negative. It is for a loop under [`with_fused`].
    #[inline(always)]
    pub fn moments(self) -> impl Fn(usize) -> (Double, f64) {
        let (axes, centring, total) = (self.axes(), self.centring(), self.header.rounded_total());
        let [origin, sum_error, square_error] = [axes.origin, axes.sum_error, axes.square_error]
            .map(
                #[inline(always)]
                |row| &row[..self.dim()],
            );
        #[inline(always)]
        move |axis| {
            let (offset, squares) = centring(axis);
            let mean = offset + origin[axis].into();
            // What cannot be told from 0 is 0, so that it does not depend on the order of the rows.
            let is_zero = mean.high.abs() * total < sum_error[axis];
            let is_flat = squares.high.abs() <= square_error[axis];
            (
                if is_zero { Double::ZERO } else { mean },
                if is_flat { 0.0 } else { squares.high },
            )
        }
    }

    /// Runs `body` on the [`moments`](Self::moments) of all the axes.
    pub fn with_moments<T>(self, body: impl FnOnce(Doubles<'_>, &mut [f64]) -> T) -> T {
        with_scratch(3 * self.dim(), |scratch| {
            let (squares, means) = scratch.split_at_mut(self.dim());
            self.write_moments(Double::halves_mut(means), squares);
            body(Double::halves(means), squares)
        })
    }

    fn write_moments(self, means: DoublesMut<'_>, squares: &mut [f64]) {
        with_fused(
            #[inline(always)]
            || {
                let (moments, dim) = (self.moments(), self.dim());
                let (high, low, squares) = (
                    &mut means.high[..dim],
                    &mut means.low[..dim],
                    &mut squares[..dim],
                );
                for axis in 0..dim {
                    (
                        Double {
                            high: high[axis],
                            low: low[axis],
                        },
                        squares[axis],
                    ) = moments(axis);
                }
            },
        );
    }

    /// The mean of an axis, or 0 if there is no weight.
    pub fn mean(self, axis: usize) -> f64 {
        self.moments()(axis).0.high
    }

    /// The mean of an axis less `from`, rounded once.
    pub fn offset(self, axis: usize, from: f64) -> f64 {
        let origin = Double::sum(self.axes().origin[axis], -from);
        (self.centring()(axis).0 + origin).high
    }

    /// The sum of squares of an axis about its mean.
    pub fn squares(self, axis: usize) -> f64 {
        self.moments()(axis).1.max(0.0)
    }

    /// The root of an axis's sum of squares about zero.
    pub fn length(self, axis: usize) -> f64 {
        let (axes, total) = (self.axes(), self.header.rounded_total());
        let offset = if total == 0.0 {
            0.0
        } else {
            axes.sums.high[axis] / total
        };
        // The origin is so near the mean that plain floats will do.
        let squares = (axes.squares.high[axis] - offset * axes.sums.high[axis]).max(0.0);
        let of_mean = self.weight().abs().sqrt() * (axes.origin[axis] + offset);
        match squares + of_mean * of_mean {
            sum @ 1e-290..1e290 => sum.sqrt(),
            _ => squares.sqrt().hypot(of_mean),
        }
    }

    /// The value that every row has on an axis, if they all agree.
    pub(super) fn common_value(self, axis: usize) -> Option<f64> {
        // Rows that leave in pieces can take the count below one, and zeros agree at any count.
        let count = self.header.count.max(1) as u64;
        let sums = self.axes().fingerprints.map(|row| row[axis].to_bits());
        let value = f64::from_bits(((sums[0] / count) << 32 | (sums[1] / count)).rotate_right(1));
        let agrees = fingerprint(value).map(|term| term.wrapping_mul(count)) == sums;
        (agrees && value.is_finite() && !self.is_folded()).then_some(value)
    }
}
