//! How sums of products lie in memory, and the addition of one point to them.
//!
//! The products of different axes lie by wrapped diagonals: diagonal d pairs each axis i with axis
//! i + d, modulo the dimension. So each is a whole row, and a small matrix wastes few lanes.

use bytemuck::cast_slice_mut;

use super::dispatch_for;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::special::{Double, Doubles, DoublesMut};

/// The numbers that each axis has in [`Axes`].
pub const AXIS_ROWS: usize = 12;

/// What one addition in two floats may round off its terms.
const ROUNDING: f64 = f64::EPSILON * f64::EPSILON;

/// A row of numbers for each thing that is kept of each axis. The offsets z are from the origin.
pub struct Axes<Row> {
    pub origin: Row,
    /// Σ wz.
    pub sums: Double<Row>,
    /// Σ wz².
    pub squares: Double<Row>,
    /// A bound on the error of `sums`.
    pub sum_error: Row,
    /// A bound on the error of `squares`. The root of the product of two bounds that of their axes' products.
    pub square_error: Row,
    /// What moves of the origin have carried from the first error into the second.
    pub shift_error: Row,
    /// The bits of the wrapping sums of each value's [`fingerprint`].
    pub fingerprints: [Row; 4],
}

impl<Row> Axes<Row> {
    /// Cuts [`AXIS_ROWS`] rows from `values`, by `split`.
    #[inline(always)]
    pub fn cut(values: Row, split: impl Fn(Row) -> (Row, Row)) -> Self {
        let (origin, rest) = split(values);
        let (high, rest) = split(rest);
        let (low, rest) = split(rest);
        let sums = Double { high, low };
        let (high, rest) = split(rest);
        let (low, rest) = split(rest);
        let (sum_error, rest) = split(rest);
        let (square_error, rest) = split(rest);
        let (shift_error, rest) = split(rest);
        let (a, rest) = split(rest);
        let (b, rest) = split(rest);
        let (c, rest) = split(rest);
        Self {
            origin,
            sums,
            squares: Double { high, low },
            sum_error,
            square_error,
            shift_error,
            fingerprints: [a, b, c, split(rest).0],
        }
    }
}

/// The halves of a value's bits with the exponent first, the sum of their squares, and whether it
/// is not 0. The sums of these over some values are exact, and show whether all are equal.
#[inline(always)]
pub fn fingerprint(value: f64) -> [u64; 4] {
    let bits = (value + 0.0).to_bits().rotate_left(1);
    let (high, low) = (bits >> 32, bits & 0xffff_ffff);
    [
        high,
        low,
        (high * high).wrapping_add(low * low),
        u64::from(bits != 0),
    ]
}

/// Where the product of two different axes lies.
#[inline(always)]
pub fn cross_index(dim: usize, i: usize, j: usize) -> usize {
    let (first, apart) = (i.min(j), i.abs_diff(j));
    if 2 * apart <= dim {
        (apart - 1) * dim + first
    } else {
        (dim - apart - 1) * dim + first + apart
    }
}

/// Adds a point to the `axes`, and to the `cross` products unless they are empty. `total` is the
/// weight with the point's own, which is negative to take it out.
///
/// It returns whether, on every axis, the mean is still within √15 standard deviations of the
/// origin, and a removal has left more than its error and a `negligible` share of the point's square.
pub fn add_point(
    axes: &mut [f64],
    cross: &mut [f64],
    x: &[f64],
    (weight, total): (f64, f64),
    negligible: f64,
) -> bool {
    let is_full = !cross.is_empty();
    with_scratch(if is_full { kept_length(x.len()) } else { 0 }, |scratch| {
        dispatch_for!(x.len(), (simd, dim) => {
            let (x, rows) = (&x[..dim], &mut axes[..AXIS_ROWS * dim]);
            let mut axes = Axes::cut(rows, #[inline(always)] |row| row.split_at_mut(dim));
            add_fingerprints(&mut axes.fingerprints, x, weight < 0.0);
            let mut kept = is_full.then(#[inline(always)] || cut_kept(scratch, dim));
            let is_settled = add_to_axes(simd, &mut axes, x, [weight, total, negligible], &mut kept);
            if let Some([weighted, offsets]) = kept {
                add_wrapped(simd, cross, weighted.tail(0), offsets);
            }
            is_settled
        })
    })
}

/// The room for a vector in two floats, and for another that wraps half way round again.
#[inline(always)]
fn kept_length(dim: usize) -> usize {
    4 * dim + dim / 2 * 2
}

#[inline(always)]
fn cut_kept(scratch: &mut [f64], dim: usize) -> [DoublesMut<'_>; 2] {
    let (plain, wrapped) = scratch[..kept_length(dim)].split_at_mut(2 * dim);
    [Double::halves_mut(plain), Double::halves_mut(wrapped)]
}

#[inline(always)]
fn add_fingerprints([a, b, c, d]: &mut [&mut [f64]; 4], x: &[f64], is_removal: bool) {
    let flip = u64::from(is_removal).wrapping_neg();
    let sums = (cast_slice_mut::<_, u64>(a)
        .iter_mut()
        .zip(cast_slice_mut::<_, u64>(b)))
    .zip(
        cast_slice_mut::<_, u64>(c)
            .iter_mut()
            .zip(cast_slice_mut::<_, u64>(d)),
    );
    for (((a, b), (c, d)), &x) in sums.zip(x) {
        let terms = fingerprint(x);
        *a = a.wrapping_add((terms[0] ^ flip).wrapping_sub(flip));
        *b = b.wrapping_add((terms[1] ^ flip).wrapping_sub(flip));
        *c = c.wrapping_add((terms[2] ^ flip).wrapping_sub(flip));
        *d = d.wrapping_add((terms[3] ^ flip).wrapping_sub(flip));
    }
}

/// Writes wz and z to `kept`, if there is one.
#[inline(always)]
fn add_to_axes<S: Level>(
    simd: S,
    axes: &mut Axes<&mut [f64]>,
    x: &[f64],
    [weight, total, negligible]: [f64; 3],
    kept: &mut Option<[DoublesMut<'_>; 2]>,
) -> bool {
    let (weights, mut least) = (
        Double::splat(simd, weight.into()),
        Lanes::<S>::splat(simd, 0.0),
    );
    let (per_weight, of_noise) = (16.0 / 15.0 / total, f64::from(weight < 0.0));
    for first in (0..x.len()).step_by(S::F64_LANES) {
        let origin = Lanes::load_padded(simd, &axes.origin[first..]);
        let z = Double::sum(Lanes::load_padded(simd, &x[first..]), -origin);
        let weighted = z.times(weights);
        let square = weighted.times(z);
        let (sums, squares) = (
            Double::load(simd, axes.sums.tail(0), first),
            Double::load(simd, axes.squares.tail(0), first),
        );
        let sum_error = (sums.high.abs() + weighted.high.abs())
            .mul_add(ROUNDING, Lanes::load_padded(simd, &axes.sum_error[first..]));
        let square_error = (square.high.abs().mul_add(2.0, squares.high.abs())).mul_add(
            ROUNDING,
            Lanes::load_padded(simd, &axes.square_error[first..]),
        );
        let (sums, squares) = (sums + weighted, squares + square);
        sums.store(&mut axes.sums, first);
        squares.store(&mut axes.squares, first);
        sum_error.store(&mut axes.sum_error[first..]);
        square_error.store(&mut axes.square_error[first..]);
        let noise = square.high.abs().mul_add(negligible, square_error) * of_noise;
        least = least.min(squares.high - sums.high * per_weight * sums.high - noise);
        if let Some(kept) = kept {
            weighted.store(&mut kept[0], first);
            z.store(&mut kept[1].part(0..x.len()), first);
        }
    }
    per_weight.is_finite() && least.sum() == 0.0
}

/// Adds aᵢbⱼ to the `cross` product of each pair of axes i and j, which come in either order.
pub fn add_outer(cross: &mut [f64], a: Doubles<'_>, b: Doubles<'_>) {
    with_scratch(kept_length(b.len()), |scratch| {
        let [_, mut copy] = cut_kept(scratch, b.len());
        copy.part(0..b.len()).update(|i, _| b.get(i));
        dispatch!(simd => add_wrapped(simd, cross, a, copy));
    });
}

/// `b` is half as long again as `a`, and that part of it is free.
#[inline(always)]
fn add_wrapped<S: Level>(simd: S, cross: &mut [f64], a: Doubles<'_>, b: DoublesMut<'_>) {
    let (dim, width) = (a.len(), S::F64_LANES);
    for i in 0..dim / 2 {
        (b.high[dim + i], b.low[dim + i]) = (b.high[i], b.low[i]);
    }
    let mut cross = Double::halves_mut(&mut cross[..dim * (dim - 1)]);
    for apart in 1..=dim / 2 {
        let (start, length) = (
            (apart - 1) * dim,
            if 2 * apart == dim { apart } else { dim },
        );
        let (mut sums, a, b) = (
            cross.part(start..start + length),
            a.truncated(length),
            b.tail(apart).truncated(length),
        );
        let whole = length / width * width;
        for first in (0..whole).step_by(width) {
            add_product(
                simd,
                &mut sums.part(first..first + width),
                a.tail(first),
                b.tail(first),
            );
        }
        if whole < length {
            add_product(
                simd,
                &mut sums.part(whole..length),
                a.tail(whole),
                b.tail(whole),
            );
        }
    }
}

/// Adds ab to `sums`, which fill no more than a register.
#[inline(always)]
fn add_product<S: Level>(simd: S, sums: &mut DoublesMut<'_>, a: Doubles<'_>, b: Doubles<'_>) {
    let (a, b) = (a.truncated(sums.len()), b.truncated(sums.len()));
    let term = Double::load(simd, a, 0).times(Double::load(simd, b, 0));
    (Double::load(simd, sums.tail(0), 0) + term).store(sums, 0);
}
