//! Bierman's update by a single reading. It works on the factor where it lies, since laying out an array
//! would take several times as long.

use super::pivot::{PRECISE, Pivot, SUSPECT, mul_add};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::triangular::rotate::map_pairs;

/// A reading h·x + ε, and the law of x that it changes.
pub struct SingleReading<'a> {
    pub h: &'a [f64],
    /// The standard deviation of ε, which may be 0.
    pub deviation: f64,
    /// The reading's mean less its value.
    pub error: f64,
    /// Those of x, and of the variables that are `carried`.
    pub means: [&'a mut [f64]; 2],
    pub lower: &'a mut [f64],
    pub weights: &'a mut [f64],
    /// The square factor of some other variables, or nothing.
    pub carried: &'a mut [f64],
}

impl SingleReading<'_> {
    /// Conditions the law, and returns the reading's variance. Over `zeros` it writes the gain of x, and
    /// then that of the other variables.
    ///
    /// It gives up, part of the way, if something cancels or leaves the range of the weights.
    pub fn condition(&mut self, zeros: &mut [f64]) -> Option<f64> {
        dispatch!(simd => self.rotate(simd, zeros))
    }

    #[cfg_attr(optimised, inline(always))]
    fn rotate<S: Level>(&mut self, _: S, zeros: &mut [f64]) -> Option<f64> {
        let (dim, is_exact) = (self.h.len(), self.deviation == 0.0);
        let (own, others) = zeros.split_at_mut(dim);
        let h = &self.h[..self.h.iter().rposition(|&x| x != 0.0)? + 1];
        let mut pivot = if is_exact {
            Pivot::EMPTY
        } else {
            Pivot::new(self.deviation, 1.0).0
        };
        // The variance that h·x would have if nothing cancelled.
        let mut scale = 0.0;
        for (j, weight) in self.weights[..h.len()].iter_mut().enumerate().rev() {
            let column = &mut self.lower[j * dim..][j..dim];
            let (entry, square) = sum_and_squares::<S>(&h[j..], column);
            if *weight == 0.0 || entry == 0.0 && square == 0.0 {
                continue;
            }
            scale += *weight * square;
            let (share, regression) = if !is_exact {
                pivot.join::<S>(entry, weight)
            } else if pivot.is_empty {
                let share;
                (pivot, share) = Pivot::new(entry, std::mem::take(weight));
                (share, 0.0)
            } else {
                // An exact reading cancels entries of any column but the first.
                return None;
            };
            let rotate = |x: f64, sum: f64| {
                (
                    mul_add::<S>(-regression, sum, x),
                    mul_add::<S>(share, x, sum),
                )
            };
            map_pairs(column, &mut own[j..], rotate);
            if !others.is_empty() {
                map_pairs(&mut self.carried[j * dim..][..dim], others, rotate);
            }
        }
        let first_mean = self.means[0][0];
        for (gain, mean) in [own, others].into_iter().zip(&mut self.means) {
            map_pairs(gain, mean, |covariance, mean| {
                let gain = covariance * pivot.precision;
                (gain, mul_add::<S>(-self.error, gain, mean))
            });
        }
        let is_plain = if is_exact {
            pivot.variance > SUSPECT * scale
        } else {
            // A reading of the first axis can cancel nothing but that axis's mean.
            self.deviation.powi(2) > PRECISE * scale
                || h.len() == 1 && first_mean.abs() <= 256.0 * self.means[0][0].abs()
        };
        (pivot.is_in_range() && is_plain).then_some(pivot.variance)
    }
}

/// The sum of the products of `h` with the start of a `column`, and the sum of their squares.
#[cfg_attr(optimised, inline(always))]
fn sum_and_squares<S: Level>(h: &[f64], column: &[f64]) -> (f64, f64) {
    let ((fours, rest), (column, column_rest)) =
        (h.as_chunks::<4>(), column[..h.len()].as_chunks::<4>());
    let (mut sums, mut squares) = ([0.0; 4], [0.0; 4]);
    for (h, x) in fours.iter().zip(column) {
        for i in 0..4 {
            let term = h[i] * x[i];
            (sums[i], squares[i]) = (sums[i] + term, mul_add::<S>(term, term, squares[i]));
        }
    }
    let total = |x: [f64; 4]| {
        if fours.is_empty() {
            0.0
        } else {
            (x[0] + x[2]) + (x[1] + x[3])
        }
    };
    let (mut sum, mut square) = (total(sums), total(squares));
    for (h, x) in rest.iter().zip(column_rest).take(3) {
        (sum, square) = (sum + h * x, mul_add::<S>(h * x, h * x, square));
    }
    (sum, square)
}
