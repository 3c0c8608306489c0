//! The smoother's backward pass, for moments and for draws.
//!
//! The filter holds each state as m + Lz, for independent sources z. A step rotates the sources, and
//! the same rotation gives the old ones as c + Bz′ + Eu, where z′ are the new sources and u is
//! independent of all that follows. So the sources form a chain backwards in time, whose matrices are
//! blocks of rotations. This is de Jong's recursion (1989) in the filter's own coordinates: it
//! inverts no covariance, and subtracts none.
//!
//! A time that the filter held in two floats is passed in two floats. Elsewhere the low parts are empty.

use nalgebra::{DefaultAllocator, Dim};

use super::{KalmanSmoother, Smoothed};
use crate::kernel::{Noise, Rank, Root, Tall, Unpacked, add_product_in_two_floats, rotate_in};
use crate::linalg::Allocate;
use crate::linalg::factored::{Term, take_weights};
use crate::special::{Double, Doubles};

/// A product in two floats is 0 below this share of its terms. Times a vague deviation, its rounding would pass
/// for a variance.
const ROUNDING: f64 = 1e-29;

/// A vector, or the columns of a matrix.
type Buffer = Double<Vec<f64>>;

/// Where a result goes: its high parts, and a list for any low ones.
type Out<'a> = (&'a mut [f64], &'a mut Vec<f64>);

impl<D: Dim> KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The moments of every state, given all the readings so far, in O(TD³).
    pub fn smooth(&self) -> Smoothed<D> {
        let (dim, present) = (self.dim(), self.filter.current());
        let mut smoothed = Smoothed::with_room(present.mean.shape_generic().0, self.times());
        // The sources at time t are centre + Sw, for standard normal w. Those of the time before have the
        // factor [BS E]. A small one grows for a few times, since to triangularise it is a long serial chain.
        let widest = dim * if dim <= 32 { dim + dim / 2 } else { dim };
        let [mut centre, mut earlier, mut spread, mut columns] = [dim, dim, 0, 0].map(zeros);
        spread.high.extend_from_slice(&self.sources[dim..]);
        take_weights(&mut spread.high, present.weights.as_slice());
        let (mut time, mut lagged, mut is_lower) = (self.time(self.times() - 1), 0, true);
        let unused = &mut Vec::new();
        for t in (0..self.times()).rev() {
            let (lower, sources) = ((time.lower, true), (spread.tail(0), is_lower));
            let [mean, factor, loadings] = smoothed.prepend(spread.len(), lagged, is_lower);
            write_affine(time.mean, time.lower, centre.tail(0), (mean, unused));
            write_product(dim, lower, sources, (factor, unused));
            if lagged > 0 {
                let columns = (columns.tail(0).slice(0..lagged), false);
                write_product(dim, lower, columns, (loadings, unused));
            }
            let Some((shift, gain)) = time.shift_and_gain() else {
                break;
            };
            write_affine(
                shift,
                gain,
                centre.tail(0),
                (&mut earlier.high, &mut earlier.low),
            );
            std::mem::swap(&mut centre, &mut earlier);

            time = self.time(t - 1);
            columns.high.resize(spread.len(), 0.0);
            write_product(
                dim,
                (gain, false),
                sources,
                (&mut columns.high, &mut columns.low),
            );
            columns.high.extend_from_slice(time.residual.high);
            if !columns.low.is_empty() {
                columns.low.extend_from_slice(time.residual.low);
                columns.low.resize(columns.len(), 0.0);
            }
            is_lower = columns.len() > widest;
            lagged = if is_lower { spread.len() } else { 0 };
            if is_lower {
                triangularize(&centre.high, &columns, &mut spread);
            } else {
                std::mem::swap(&mut spread, &mut columns);
            }
        }
        smoothed
    }

    /// Draws the present sources, and follows their chain back.
    pub(super) fn draw(&self, noise: &mut dyn Noise, path: &mut [f64]) {
        let (dim, unused) = (self.dim(), &mut Vec::new());
        let [mut sources, mut earlier, mut normals] = [dim, dim, 0].map(zeros);
        noise.normals(&mut sources.high);
        take_weights(&mut sources.high, self.filter.current().weights.as_slice());
        let mut time = self.time(self.times() - 1);
        for (t, state) in path.chunks_exact_mut(dim).enumerate().rev() {
            write_affine(time.mean, time.lower, sources.tail(0), (state, unused));
            if let Some((shift, gain)) = time.shift_and_gain() {
                time = self.time(t - 1);
                normals.high.resize(time.residual.len() / dim, 0.0);
                noise.normals(&mut normals.high);
                write_affine(
                    shift,
                    gain,
                    sources.tail(0),
                    (&mut earlier.high, &mut earlier.low),
                );
                add_product(
                    time.residual,
                    normals.tail(0),
                    (&mut earlier.high, &mut earlier.low),
                );
                std::mem::swap(&mut sources, &mut earlier);
            }
        }
    }
}

fn zeros(length: usize) -> Buffer {
    Double {
        high: vec![0.0; length],
        low: Vec::new(),
    }
}

/// Writes `shift` + Ax, in as many floats as the shift has.
#[inline]
fn write_affine(shift: Doubles<'_>, a: Doubles<'_>, x: Doubles<'_>, (high, low): Out<'_>) {
    high.copy_from_slice(shift.high);
    low.clear();
    low.extend(shift.low.iter().copied());
    add_product(a, x, (high, low));
}

/// Adds Ax, in as many floats as the result has.
#[inline]
fn add_product(a: Doubles<'_>, x: Doubles<'_>, (high, low): Out<'_>) {
    if low.is_empty() {
        Tall::new(a.high, high.len(), x.len()).add_product_wide(x.high, high);
    } else {
        add_product_in_two_floats((a, high.len()), x, (Double { high, low }, 0));
    }
}

/// Writes AX, in as many floats as the square A has. Each comes with whether it is lower triangular.
#[inline]
fn write_product(dim: usize, a: (Doubles<'_>, bool), x: (Doubles<'_>, bool), (high, low): Out<'_>) {
    low.clear();
    if a.0.low.is_empty() {
        return Unpacked::new(a.0.high, dim, a.1).times(Unpacked::new(x.0.high, dim, x.1), high);
    }
    high.fill(0.0);
    low.resize(high.len(), 0.0);
    add_product_in_two_floats((a.0, dim), x.0, (Double { high, low }, dim));
    let [of_a, of_x] = [a.0, x.0].map(|part| Vec::from_iter(part.high.iter().map(|x| x.abs())));
    let mut sizes = vec![0.0; high.len()];
    Unpacked::new(&of_a, dim, a.1).times(Unpacked::new(&of_x, dim, x.1), &mut sizes);
    Double {
        high,
        low: &mut low[..],
    }
    .update(|at, x| {
        if x.high.abs() < ROUNDING * sizes[at] {
            Double::ZERO
        } else {
            x
        }
    });
}

/// Writes the `lower` factor of a law with this `mean`, whose factor has these `columns`.
fn triangularize(mean: &[f64], columns: &Buffer, lower: &mut Buffer) {
    let dim = mean.len();
    lower.high.clear();
    lower.high.resize(dim * dim, 0.0);
    lower.low.clear();
    if columns.low.is_empty() {
        let root = Root::of_columns(Tall::new(&columns.high, dim, columns.len() / dim));
        return Term { mean, root }.write_lower(Rank::Ignored, &mut lower.high);
    }
    lower.low.resize(dim * dim, 0.0);
    let Double { mut high, mut low } = columns.clone();
    for (high, low) in high.chunks_exact_mut(dim).zip(low.chunks_exact_mut(dim)) {
        let lower = Double {
            high: &mut lower.high[..],
            low: &mut lower.low[..],
        };
        rotate_in(lower, Double { high, low });
    }
}
