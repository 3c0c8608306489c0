//! Minimax tilting (Botev 2017): the means of the proposals that make the greatest weight least.
//!
//! Any means leave the estimate unbiased. These keep its relative error small in a far tail.

use crate::kernel::{self, Interval, NARROW, Triangle, dot, with_scratch};
use crate::special::{LN_2PI, normal_tail};

/// Tilted masses whose product is below the exponential of this would underflow in the kernel.
const LEAST_LN_MASS: f64 = -680.0;

/// A standard normal, cut to an interval.
pub(super) struct Truncated {
    pub ln_mass: f64,
    pub mean: f64,
    variance: f64,
}

impl Truncated {
    /// For the interval less `shift`. The moments only steer the method, and are rough far out.
    pub(crate) fn new([start, end, width]: Interval, shift: f64) -> Self {
        let [start, end] = [start, end].map(|x| (x - shift).clamp(-1e100, 1e100));
        let sign = if start > -end { -1.0 } else { 1.0 };
        let (start, end) = if sign < 0.0 {
            (-end, -start)
        } else {
            (start, end)
        };
        let ln_pdf = |x: f64| -0.5 * (x * x + LN_2PI);
        let (ln_mass, mean, variance) = if width < NARROW || end < -1e3 {
            let middle = end - (0.5 * width).min(1.0 / end.abs());
            (
                ln_pdf(middle) + (2.0 * (end - middle)).max(1e-300).ln(),
                middle,
                0.0,
            )
        } else {
            let [before, through] = [start, end].map(|x| normal_tail(x).ln_lower());
            let ln_mass = through + (-(before - through).exp_m1()).max(1e-300).ln();
            let [a, b] = [start, end].map(|x| (ln_pdf(x) - ln_mass).exp());
            let mean = (a - b).max(start).min(end);
            (ln_mass, mean, 1.0 + (start - mean) * a - (end - mean) * b)
        };
        Self {
            ln_mass,
            mean: sign * mean,
            variance: variance.clamp(1e-10, 1.0),
        }
    }
}

/// The saddle-point problem, in the total shift s of each interval: its own tilt plus its coupling
/// to the means of the earlier axes.
///
/// With m(s) the means of the cuts and M = I + A, the saddle has s = (MMᵀ − I)m(s). It is also
/// where [`evaluate`](Self::evaluate) is greatest, which guides the length of Newton's steps.
struct Saddle<'a> {
    intervals: &'a [Interval],
    coupling: &'a [f64],
    tilts: &'a mut [f64],
    point: &'a mut [f64],
    means: &'a mut [f64],
    variances: &'a mut [f64],
    ln_mass: f64,
}

impl Saddle<'_> {
    /// Fills the fields for the shift that `shift_of(axis, its coupling)` gives, and returns the log
    /// of the weight at the proposals' means.
    fn evaluate(&mut self, mut shift_of: impl FnMut(usize, f64) -> f64) -> f64 {
        let (dim, mut ln_ratio) = (self.intervals.len(), 0.0);
        self.ln_mass = 0.0;
        for i in 0..dim {
            let coupled = dot(&self.coupling[i * dim..][..i], &self.point[..i]);
            let shift = shift_of(i, coupled);
            let (cut, tilt) = (Truncated::new(self.intervals[i], shift), shift - coupled);
            (self.tilts[i], self.point[i]) = (tilt, tilt + cut.mean);
            (self.means[i], self.variances[i]) = (cut.mean, cut.variance);
            self.ln_mass += cut.ln_mass;
            ln_ratio -= tilt * (0.5 * tilt + cut.mean);
        }
        self.ln_mass + ln_ratio
    }

    /// Writes Newton's step from `shifts`, where `gram` is MMᵀ − I. With H² = I − diag(variances) it
    /// is r − gram·Hw, for the residual r and the w that solves (I + H·gram·H)w = Hr.
    fn newton(&self, gram: &[f64], shifts: &[f64], step: &mut [f64]) {
        let dim = shifts.len();
        with_scratch(dim * (dim + 3), |scratch| {
            let (system, scratch) = scratch.split_at_mut(dim * dim);
            let (diagonal, scratch) = scratch.split_at_mut(dim);
            let (h, w) = scratch.split_at_mut(dim);
            (0..dim).for_each(|i| h[i] = (1.0 - self.variances[i]).sqrt());
            for (i, row) in gram.chunks_exact(dim).enumerate() {
                step[i] = dot(row, self.means) - shifts[i];
                w[i] = h[i] * step[i];
                (0..dim).for_each(|j| system[i * dim + j] = h[i] * h[j] * row[j]);
                system[i * (dim + 1)] += 1.0;
            }
            kernel::factor(system, diagonal);
            let solve = Triangle::new(system, dim).inverse();
            solve.apply(w);
            solve.transpose().apply(w);
            w.iter_mut().zip(&*h).for_each(|(w, h)| *w *= h);
            for (step, row) in step.iter_mut().zip(gram.chunks_exact(dim)) {
                *step -= dot(row, w);
            }
        });
    }

    /// Whether it finds the saddle, whose tilts it then holds.
    fn solve(&mut self, gram: &[f64], shifts: &mut [f64], step: &mut [f64]) -> bool {
        let mut height = self.evaluate(|i, coupled| {
            shifts[i] = coupled;
            coupled
        });
        for _ in 0..50 {
            self.newton(gram, shifts, step);
            let mut lengths = (0..20).map(|halvings| 0.5f64.powi(halvings));
            let Some((length, new)) = lengths.find_map(|length| {
                let new = self.evaluate(|i, _| shifts[i] + length * step[i]);
                (new >= height - 1e-9).then_some((length, new))
            }) else {
                return false;
            };
            if length == 1.0 && new - height < 1e-6 {
                return self.ln_mass > LEAST_LN_MASS;
            }
            shifts
                .iter_mut()
                .zip(&*step)
                .for_each(|(s, step)| *s += length * step);
            height = new;
        }
        false
    }
}

/// Writes the tilt of each axis, or zeros if there is no usable saddle.
pub(super) fn minimax_tilt(intervals: &[Interval], coupling: &[f64], tilts: &mut [f64]) {
    let dim = intervals.len();
    let found = with_scratch(dim * (dim + 5), |scratch| {
        let (gram, vectors) = scratch.split_at_mut(dim * dim);
        for (i, j) in (0..dim).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let (row, other) = (&coupling[i * dim..], &coupling[j * dim..]);
            let entry = dot(&row[..j], &other[..j]) + row[j];
            (gram[i * dim + j], gram[j * dim + i]) = (entry, entry);
        }
        let mut vectors = vectors.chunks_exact_mut(dim);
        let [point, means, variances, shifts, step] =
            std::array::from_fn(|_| vectors.next().expect("there are five"));
        let mut saddle = Saddle {
            intervals,
            coupling,
            tilts,
            point,
            means,
            variances,
            ln_mass: 0.0,
        };
        saddle.solve(gram, shifts, step)
    });
    // The last tilt is 0 at the saddle, and the kernel needs it exactly so.
    tilts[if found { dim - 1 } else { 0 }..].fill(0.0);
}
