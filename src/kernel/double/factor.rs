//! Changes of rank one to a triangular factor held in two floats, and products and solves by it.

use bytemuck::cast_slice;

use super::with_fused;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch, lanes_of};
use crate::special::{Double, Doubles, DoublesMut};

/// The most by which eliminations may raise the determinant before they start again.
const GREATEST_GROWTH: f64 = 1e14;

/// Runs `$body` on each register of a column of some length, with its `$level` and its `$first` entry.
///
/// Narrower registers come first, so that the rest lie at the same places however short the column
/// has become. A load that straddles two recent stores would wait for both.
macro_rules! in_registers {
    ($simd:ident, $length:expr, |$level:ident, $first:ident| $body:expr) => {{
        let (length, mut $first) = ($length, 0);
        while (length - $first) % lanes_of($simd.narrow()) != 0 {
            let $level = pulp::Scalar;
            $body;
            $first += 1;
        }
        if (length - $first) % lanes_of($simd) != 0 {
            let $level = $simd.narrow();
            $body;
            $first += lanes_of($level);
        }
        while $first < length {
            let $level = $simd;
            $body;
            $first += lanes_of($level);
        }
    }};
}

/// Turns L into the factor of LLᵀ + vvᵀ, by Givens rotations. L may have zero columns. It overwrites `v`.
pub fn rotate_in(lower: DoublesMut<'_>, v: DoublesMut<'_>) {
    rotate(lower, v, 1.0);
}

/// Turns L into the factor of LLᵀ − vvᵀ, which must be definite, by hyperbolic rotations. It overwrites `v`.
pub fn rotate_out(lower: DoublesMut<'_>, v: DoublesMut<'_>) {
    rotate(lower, v, -1.0);
}

/// What is left of v is held times the root of the determinant's growth so far (Gentleman 1973). So
/// it changes by an elimination, and the next rotation need not wait for this one's root.
fn rotate(mut lower: DoublesMut<'_>, mut v: DoublesMut<'_>, sign: f64) {
    let (dim, mut growth) = (v.len(), Double::ONE);
    dispatch!(simd => for j in 0..dim {
        if v.high[j] == 0.0 {
            continue;
        }
        let (mut column, mut rest) = (lower.part(j * (dim + 1)..(j + 1) * dim), v.part(j..dim));
        let (pivot, entry) = (column.get(0), rest.get(0));
        let p = entry.over(pivot);
        let (signed, before) = (p.scaled(sign), growth);
        growth = before + signed.times(p);
        if growth.high >= GREATEST_GROWTH || growth.high.is_nan() {
            growth = Double::ONE;
            rotate_directly(column, rest, before.reciprocal_root());
            continue;
        }
        let scale = before.times(growth).reciprocal_root();
        let (cos, sin) = (before.times(scale), signed.times(scale));
        column.set(0, pivot * growth.times(scale));
        let (mut column, mut rest) = (column.part(1..dim - j), rest.part(1..dim - j));
        in_registers!(simd, dim - j - 1, |level, first| {
            let l = Double::load_whole(level, column.tail(0), first);
            let w = Double::load_whole(level, rest.tail(0), first);
            (w - l.times(Double::splat(level, p))).store_whole(&mut rest, first);
            (l.times(Double::splat(level, cos)) + w.times(Double::splat(level, sin)))
                .store_whole(&mut column, first);
        });
    });
}

/// One Givens rotation, of a `column` whose pivot is zero or tiny beside v, which is yet to take its `scale`.
#[inline(never)]
fn rotate_directly(column: DoublesMut<'_>, mut v: DoublesMut<'_>, scale: Double) {
    with_fused(
        #[inline(always)]
        || {
            v.update(
                #[inline(always)]
                |_, x| x * scale,
            )
        },
    );
    rotate_pair(column, v, 0);
}

/// The Givens rotation of x and y that moves the entry of y in this `row` into that of x, which is not negative.
#[inline(never)]
pub fn rotate_pair(mut x: DoublesMut<'_>, mut y: DoublesMut<'_>, row: usize) {
    dispatch!(simd => {
        let (pivot, entry) = (x.get(row), y.get(row));
        // Ratios to the larger of the two neither overflow nor underflow when they are squared.
        let larger = if pivot.high >= entry.high.abs() { pivot } else { entry.abs() };
        let (cos, sin) = (pivot / larger, entry / larger);
        let length = (cos.times(cos) + sin.times(sin)).sqrt();
        let (cos, sin) = (cos / length, sin / length);
        in_registers!(simd, y.len(), |level, first| {
            let l = Double::load_whole(level, x.tail(0), first);
            let w = Double::load_whole(level, y.tail(0), first);
            let (cos, sin) = (Double::splat(level, cos), Double::splat(level, sin));
            (l.times(cos) + w.times(sin)).store_whole(&mut x, first);
            (w.times(cos) - l.times(sin)).store_whole(&mut y, first);
        });
        x.set(row, larger * length);
    });
}

/// Adds AX to `out`, whose columns lie `stride` apart, for an A of so many `rows`. Either factor may lack its
/// low parts. Their zeros cost next to nothing.
#[inline(never)]
pub fn add_product_in_two_floats(
    (a, rows): (Doubles<'_>, usize),
    x: Doubles<'_>,
    (mut out, stride): (DoublesMut<'_>, usize),
) {
    let inner = a.len() / rows.max(1);
    dispatch!(simd => for k in 0..inner {
        let column = a.slice(k * rows..(k + 1) * rows);
        in_registers!(simd, rows, |level, first| {
            let a = Double {
                high: Lanes::load(level, &column.high[first..]),
                low: Lanes::load_padded(level, column.low.get(first..).unwrap_or_default()),
            };
            let (mut at, mut to) = (if a.high.is_zero() { x.len() } else { k }, first);
            while let Some(&high) = x.high.get(at) {
                if high != 0.0 {
                    let x = Double::splat(level, Double { high, low: x.low.get(at).copied().unwrap_or(0.0) });
                    (Double::load_whole(level, out.tail(0), to) + a.times(x)).store_whole(&mut out, to);
                }
                (at, to) = (at + inner, to + stride);
            }
        });
    });
}

/// Replaces v by L⁻¹v.
pub fn substitute(lower: Doubles<'_>, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in 0..dim {
        let solved = v.get(j).over(lower.get(j * (dim + 1)));
        v.set(j, solved.rounded());
        let (column, mut rest) = (lower.tail(j * (dim + 1) + 1), v.part(j + 1..dim));
        in_registers!(simd, dim - j - 1, |level, first| {
            let term = Double::load_whole(level, column, first).times(Double::splat(level, solved));
            (Double::load_whole(level, rest.tail(0), first) - term).store_whole(&mut rest, first);
        });
    });
}

/// Replaces v by L⁻ᵀv, for the top left corner of a factor whose columns lie `stride` apart.
pub fn substitute_back(lower: Doubles<'_>, stride: usize, mut v: DoublesMut<'_>) {
    let dim = v.len();
    dispatch!(simd => for j in (0..dim).rev() {
        let column = lower.tail(j * (stride + 1));
        let rest = less_dot(simd.narrow(), v.get(j), column.tail(1).truncated(dim - j - 1), v.tail(j + 1));
        v.set(j, rest.over(column.get(0)).rounded());
    });
}

/// `total` − x·y.
#[cfg_attr(optimised, inline(always))]
fn less_dot<S: Level>(simd: S, mut total: Double, x: Doubles<'_>, y: Doubles<'_>) -> Double {
    // The registers are cut from the end, and leave out the entries just solved, which are the last to be needed.
    let odd = x.len().min(3 + x.len().saturating_sub(3) % S::F64_LANES);
    if odd < x.len() {
        let mut sum = Double::splat(simd, Double::ZERO);
        for register in (0..(x.len() - odd) / S::F64_LANES).rev() {
            let first = odd + register * S::F64_LANES;
            sum = sum.gathered(
                Double::load_whole(simd, x, first).times(Double::load_whole(simd, y, first)),
            );
        }
        let lanes = Double {
            high: cast_slice(&sum.high.raw),
            low: cast_slice(&sum.low.raw),
        };
        for lane in 0..S::F64_LANES {
            total = total.gathered(-lanes.get(lane));
        }
    }
    for i in (0..odd).rev() {
        total = total.gathered(-x.get(i).times(y.get(i)));
    }
    Double::sum(total.high, total.low)
}
