//! Minimax tilting (Botev 2017): the means of the proposals that make the greatest weight least.
//!
//! Any means leave an estimate unbiased. These keep its relative error small in a far tail.
//!
//! With M = I + A, a point x gives the constraints the values z = Mx. Let each proposal have the tilt
//! that puts its mean at x. The log of the weight at x is then concave in z, and the saddle is its
//! maximum, which Newton's method finds from inside the box.

use super::order::Separated;
use super::region::carve;
use crate::kernel::{self, Tall, Triangle, dot, with_scratch};
use crate::special::{Interval, LN_2PI, TruncatedNormal, normal_tail};

const MOST_STEPS: usize = 200;

/// A variable that an interval or a tilt confines more than this is as good as fixed.
const LEAST_VARIANCE: f64 = 1e-280;

/// The noise that the search adds to an axis, as shares of its deviation, to keep Newton's system
/// well conditioned.
#[derive(Clone, Copy, Default)]
pub(super) struct Blur {
    /// The least conditional deviation of an axis that has its own variable.
    pub least: f64,
    /// The deviation of an axis that has none.
    pub dependent: f64,
}

/// The search for the saddle of some constraints, whose intervals may be scaled.
pub(super) struct Saddle<'a> {
    axes: Separated<'a>,
    blur: Blur,
    scale: f64,
    /// The rows of M⁻¹, and M⁻ᵀM⁻¹.
    inverse: &'a [f64],
    precision: &'a [f64],
    /// Each z, less the point of its interval that is nearest to 0, which keeps a small gap's digits.
    positions: &'a mut [f64],
    pub point: &'a mut [f64],
    pub tilts: &'a mut [f64],
    /// The slope of the log of each constraint's mass in its shift, and the negative curvature that
    /// it adds to the system.
    slopes: &'a mut [f64],
    curvatures: &'a mut [f64],
}

/// Runs `body` on a search that starts from no tilt.
pub(super) fn with_saddle<T>(
    axes: Separated<'_>,
    blur: Blur,
    body: impl FnOnce(&mut Saddle<'_>) -> T,
) -> T {
    let (dim, count) = (axes.constraints.variables(), axes.axes.len());
    with_scratch(dim * (2 * dim + 3) + 2 * count, |mut scratch| {
        let mut take = |length| carve(&mut scratch, length);
        let (inverse, precision) = (take(dim * dim), take(dim * dim));
        let mut saddle = Saddle {
            axes,
            blur,
            scale: 1.0,
            inverse: &[],
            precision: &[],
            positions: take(dim),
            point: take(dim),
            tilts: take(dim),
            slopes: take(count),
            curvatures: take(count),
        };
        for v in 0..dim {
            let (earlier, row) = inverse[..(v + 1) * dim].split_at_mut(v * dim);
            let i = axes.constraints.of(v).start;
            Tall::new(earlier, dim, v).add_product(axes.constraints.row(i, v), row);
            let shrink = saddle.shrink(i, true);
            row.iter_mut().for_each(|x| *x *= -shrink);
            row[v] = 1.0;
            add_outer_product(precision, dim, 1.0, &row[..=v]);
        }
        (saddle.inverse, saddle.precision) = (inverse, precision);
        body(&mut saddle)
    })
}

/// Adds weight · xxᵀ to the leading block of a matrix of size `dim`.
fn add_outer_product(matrix: &mut [f64], dim: usize, weight: f64, x: &[f64]) {
    for (row, entry) in matrix.chunks_exact_mut(dim).zip(x) {
        Tall::new(x, x.len(), 1).add_product(&[weight * entry], row);
    }
}

/// The shift at which a unit Gaussian on `interval` has the `mean`, by Newton's method from a
/// formula that is exact as the mean nears an end.
fn shift_with_mean(interval: Interval, mean: f64) -> f64 {
    let [start, end, _] = interval;
    let mut shift = mean - (mean - start).recip() + (end - mean).recip();
    for _ in 0..8 {
        let (offset, variance) = TruncatedNormal::shifted(interval, shift).moments();
        let (miss, variance) = (
            mean - shift.clamp(start, end) - offset,
            variance.max(LEAST_VARIANCE),
        );
        shift += miss / variance;
        if miss * miss <= 1e-8 * variance {
            break;
        }
    }
    shift
}

impl Saddle<'_> {
    /// What the blur multiplies constraint i by, which is or is not the first of its variable.
    fn shrink(&self, i: usize, is_first: bool) -> f64 {
        match self.axes.divisors[i].abs() {
            deviation if is_first => (deviation / self.blur.least).min(1.0),
            coefficient => coefficient / self.blur.dependent,
        }
    }

    /// The point of constraint i's interval that is nearest to 0, and the interval less that.
    fn interval(&self, i: usize, shrink: f64) -> (f64, Interval) {
        let [start, end, width] =
            self.axes.constraints.intervals[i].map(|x| self.scale * x * shrink);
        let TruncatedNormal { peak, below, above } = TruncatedNormal::new([start, end, width]);
        let least = LEAST_VARIANCE.sqrt();
        let above = if below + above < least { least } else { above };
        (peak.clamp(-1e100, 1e100), [-below, above, below + above])
    }

    /// Fills the fields for z at `positions`, or else for the present tilts, and returns the log of
    /// the weight at the proposals' means.
    fn evaluate(&mut self, positions: Option<&[f64]>) -> f64 {
        let (constraints, mut height) = (self.axes.constraints, 0.0);
        for v in 0..constraints.variables() {
            let own = constraints.of(v);
            let (i, shrink) = (own.start, self.shrink(own.start, true));
            let (origin, interval) = self.interval(i, shrink);
            let base = origin - shrink * dot(constraints.row(i, v), &self.point[..v]);
            let shift = match positions {
                Some(positions) => shift_with_mean(interval, positions[v]),
                None => self.tilts[v] - base,
            };
            let cut = TruncatedNormal::shifted(interval, shift);
            let (peak, (mean, variance)) = (shift.max(interval[0]).min(interval[1]), cut.moments());
            let offset = positions.map_or(mean, |positions| positions[v] - peak);
            self.positions[v] = positions.map_or(peak + mean, |positions| positions[v]);
            (self.point[v], self.tilts[v]) = (base + self.positions[v], base + shift);
            self.slopes[i] = cut.peak + offset;
            self.curvatures[i] = (1.0 - variance).max(0.0) / variance.max(LEAST_VARIANCE);
            height +=
                cut.length().ln() - 0.5 * ((base + peak).powi(2) + LN_2PI) - self.tilts[v] * offset;
            for i in own.skip(1) {
                let shrink = self.shrink(i, false);
                let (origin, interval) = self.interval(i, shrink);
                let value = self.point[v] + dot(constraints.row(i, v), &self.point[..v]);
                let cut = TruncatedNormal::shifted(interval, shrink * value - origin);
                let (offset, variance) = cut.moments();
                self.slopes[i] = shrink * (cut.peak + offset);
                self.curvatures[i] = shrink * shrink * (1.0 - variance).max(0.0);
                height += cut.ln_mass();
            }
        }
        height
    }

    /// Writes Newton's step in z, and returns twice the rise that it promises.
    fn newton(&self, step: &mut [f64]) -> f64 {
        let (constraints, dim) = (self.axes.constraints, step.len());
        with_scratch(dim * (dim + 2), |mut scratch| {
            let [system, gradient, row] =
                [dim * dim, dim, dim].map(|length| carve(&mut scratch, length));
            system.copy_from_slice(self.precision);
            Tall::new(self.inverse, dim, dim).add_product(self.point, gradient);
            gradient.iter_mut().for_each(|x| *x = -*x);
            for v in 0..dim {
                let own = constraints.of(v);
                gradient[v] += self.slopes[own.start];
                system[v * (dim + 1)] += self.curvatures[own.start];
                for i in own.skip(1).filter(|&i| self.curvatures[i] > 1e-12) {
                    row.copy_from_slice(&self.inverse[v * dim..][..dim]);
                    Tall::new(self.inverse, dim, v).add_product(constraints.row(i, v), row);
                    Tall::new(row, dim, 1).add_product(&[self.slopes[i]], gradient);
                    add_outer_product(system, dim, self.curvatures[i], &row[..=v]);
                }
            }
            // Rounding must not make the system indefinite.
            system
                .iter_mut()
                .step_by(dim + 1)
                .for_each(|x| *x *= 1.0 + 1e-14);
            kernel::factor(system, row);
            let solve = Triangle::new(system, dim).inverse();
            step.copy_from_slice(gradient);
            solve.apply(step);
            solve.transpose().apply(step);
            dot(gradient, step)
        })
    }

    /// The share of `step` that goes no more than nine tenths of the way to any end.
    fn longest(&self, step: &[f64]) -> f64 {
        let room = |v: usize| {
            let i = self.axes.constraints.of(v).start;
            let end = self.interval(i, self.shrink(i, true)).1[usize::from(step[v] > 0.0)];
            0.9 * ((end - self.positions[v]) / step[v]).abs()
        };
        (0..step.len()).map(room).fold(1.0, f64::min)
    }

    /// Finds the saddle for the intervals times `scale`, starting from the present tilts, to within
    /// `tolerance` in its height. That is the log of the greatest weight, and so bounds the
    /// probability. If it fails, the tilts are 0.
    pub(super) fn solve(&mut self, scale: f64, tolerance: f64) -> Option<f64> {
        self.scale = scale;
        let (dim, mut height) = (self.point.len(), self.evaluate(None));
        let shortfall = with_scratch(3 * dim, |mut scratch| {
            let [step, from, trial] = [dim; 3].map(|length| carve(&mut scratch, length));
            let mut shortfall = f64::NAN;
            for _ in 0..MOST_STEPS {
                shortfall = self.newton(step);
                let rounding = 1e-14 * (dim as f64 + height.abs());
                if !shortfall.is_finite() || shortfall <= tolerance + 10.0 * rounding {
                    break;
                }
                from.copy_from_slice(self.positions);
                let longest = self.longest(step);
                let risen = (0..50).find_map(|halvings| {
                    let length = longest * 0.5f64.powi(halvings);
                    (0..dim).for_each(|v| trial[v] = from[v] + length * step[v]);
                    let new = self.evaluate(Some(trial));
                    (new >= height + 0.1 * length * shortfall - rounding).then_some(new)
                });
                let Some(new) = risen else { break };
                if std::mem::replace(&mut height, new) >= new {
                    break;
                }
            }
            shortfall
        });
        if shortfall.abs() <= 0.1 + 1e-9 * height.abs()
            && height.is_finite()
            && self.tilts.iter().all(|x| x.abs() < 1e140)
        {
            return Some(height);
        }
        self.tilts.fill(0.0);
        self.evaluate(None);
        self.tilts.fill(0.0);
        None
    }

    /// The greatest share of a variable's proposal that its lower and its upper end can cut off,
    /// wherever the earlier axes are in the box and within `FARTHEST` deviations of the saddle.
    pub(super) fn greatest_exits(&self, variable: usize) -> [f64; 2] {
        const FARTHEST: f64 = 7.0;
        let constraints = self.axes.constraints;
        let mut shifts = [self.tilts[variable]; 2];
        // The coupling is the regression on the earlier z, whose coefficients are in M⁻¹.
        for (j, entry) in self.inverse[variable * self.point.len()..][..variable]
            .iter()
            .enumerate()
        {
            let (i, position) = (constraints.of(j).start, self.positions[j]);
            let (origin, [start, end, _]) = self.interval(i, 1.0);
            let reach = FARTHEST / self.axes.divisors[i];
            let [a, b] = [start.max(position - reach), end.min(position + reach)]
                .map(|z| -entry * (origin + z));
            shifts = [shifts[0] + a.min(b), shifts[1] + a.max(b)];
        }
        let [start, end, _] = constraints.intervals[constraints.of(variable).start];
        [start - shifts[0], shifts[1] - end].map(|x| normal_tail(x).lower())
    }

    /// Writes the tilts for an integrand that cuts each variable to all its constraints at once.
    pub(super) fn write_tilts(&self, out: &mut [f64]) {
        for (v, (out, &tilt)) in out.iter_mut().zip(&*self.tilts).enumerate() {
            let pull: f64 = self
                .axes
                .constraints
                .of(v)
                .skip(1)
                .map(|i| self.slopes[i])
                .sum();
            *out = if v + 1 < self.tilts.len() {
                tilt - pull
            } else {
                0.0
            };
        }
    }
}
