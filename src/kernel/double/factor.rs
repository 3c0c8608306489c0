//! Changes of rank one to a triangular factor held in two floats, and solves by it.

use bytemuck::cast_slice;

use crate::kernel::simd::level::{Level, dispatch};
use crate::special::{Double, Doubles, DoublesMut};

/// Turns L into the factor of LLᵀ + vvᵀ, by Givens rotations. L may have zero columns. It overwrites `v`.
pub fn rotate_in(mut lower: DoublesMut<'_>, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in 0..dim {
        let (pivot, entry) = (lower.get(j * (dim + 1)), v.get(j));
        if entry.high == 0.0 {
            continue;
        }
        // Ratios to the larger of the two neither overflow nor underflow when they are squared.
        let larger = if pivot.high >= entry.high.abs() { pivot } else { entry.abs() };
        let (cos, sin) = (pivot / larger, entry / larger);
        let length = (cos.times(cos) + sin.times(sin)).sqrt();
        lower.set(j * (dim + 1), larger * length);
        let column = lower.part(j * (dim + 1) + 1..(j + 1) * dim);
        let (cos, sin) = (cos / length, sin / length);
        combine(simd, column, v.part(j + 1..dim), [cos, sin, -sin, cos]);
    });
}

/// Turns L into the factor of LLᵀ − vvᵀ, which must be definite, by hyperbolic rotations. It overwrites `v`.
pub fn rotate_out(mut lower: DoublesMut<'_>, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in 0..dim {
        let pivot = lower.get(j * (dim + 1));
        let tanh = v.get(j) / pivot;
        let sech = ((Double::ONE - tanh) * (Double::ONE + tanh)).sqrt();
        lower.set(j * (dim + 1), pivot * sech);
        let column = lower.part(j * (dim + 1) + 1..(j + 1) * dim);
        let (cosh, sinh) = (Double::ONE / sech, tanh / sech);
        combine(simd, column, v.part(j + 1..dim), [cosh, -sinh, -sinh, cosh]);
    });
}

/// Replaces (x, y) by (ax + by, cx + dy).
#[cfg_attr(optimised, inline(always))]
fn combine<S: Level>(
    simd: S,
    mut x: DoublesMut<'_>,
    mut y: DoublesMut<'_>,
    [a, b, c, d]: [Double; 4],
) {
    let (a, b) = (Double::splat(simd, a), Double::splat(simd, b));
    let (c, d) = (Double::splat(simd, c), Double::splat(simd, d));
    for first in (0..x.len()).step_by(S::F64_LANES) {
        let old = [
            Double::load(simd, x.tail(0), first),
            Double::load(simd, y.tail(0), first),
        ];
        (old[0].times(a) + old[1].times(b)).store(&mut x, first);
        (old[0].times(c) + old[1].times(d)).store(&mut y, first);
    }
}

/// Replaces v by L⁻¹v.
pub fn substitute(lower: Doubles<'_>, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in 0..dim {
        let solved = v.get(j) / lower.get(j * (dim + 1));
        v.set(j, solved);
        subtract_multiple(simd, v.part(j + 1..dim), solved, lower.tail(j * (dim + 1) + 1));
    });
}

/// Replaces v by L⁻ᵀv, for the top left corner of a factor whose columns lie `stride` apart.
pub fn substitute_back(lower: Doubles<'_>, stride: usize, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in (0..dim).rev() {
        let column = lower.tail(j * (stride + 1));
        let known = dot(simd, column.tail(1).truncated(dim - j - 1), v.tail(j + 1));
        v.set(j, (v.get(j) - known) / column.get(0));
    });
}

#[cfg_attr(optimised, inline(always))]
fn dot<S: Level>(simd: S, x: Doubles<'_>, y: Doubles<'_>) -> Double {
    let (mut sum, mut total) = (Double::splat(simd, Double::ZERO), Double::ZERO);
    // The chunks are cut from the end, so that the entry just solved is the last to be needed.
    let odd = x.len().min(1 + x.len().saturating_sub(1) % S::F64_LANES);
    for first in (odd..x.len()).step_by(S::F64_LANES) {
        sum = sum + Double::load(simd, x, first).times(Double::load(simd, y, first));
    }
    let lanes = Double {
        high: cast_slice(&sum.high.raw),
        low: cast_slice(&sum.low.raw),
    };
    for lane in 0..S::F64_LANES.min(x.len() - odd) {
        total = total + lanes.get(lane);
    }
    for i in (0..odd).rev() {
        total = total + x.get(i).times(y.get(i));
    }
    total
}

#[cfg_attr(optimised, inline(always))]
fn subtract_multiple<S: Level>(simd: S, mut x: DoublesMut<'_>, factor: Double, y: Doubles<'_>) {
    let factor = Double::splat(simd, -factor);
    for first in (0..x.len()).step_by(S::F64_LANES) {
        (Double::load(simd, x.tail(0), first) + Double::load(simd, y, first).times(factor))
            .store(&mut x, first);
    }
}
