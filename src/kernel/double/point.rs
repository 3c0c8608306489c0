//! The addition of one point to sums of products.
//!
//! A row that does not fill its last register is met by one that overlaps the one before.

use super::sums::{AXIS_ROWS, Axes, fingerprints};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::special::{Double, Doubles, DoublesMut};

/// What one addition in two floats may round off its terms.
const ROUNDING: f64 = f64::EPSILON * f64::EPSILON;

/// Adds a point to the `axes`, and to the `cross` products unless they are empty. `total` is the
/// weight with the point's own, which is negative to take it out.
///
/// It returns whether, on every axis, the mean is still within √15 standard deviations of the
/// origin, and a removal has left more than `doubt` times its error.
pub fn add_point(
    axes: &mut [f64],
    cross: &mut [f64],
    x: &[f64],
    (weight, total): (f64, f64),
    doubt: f64,
) -> bool {
    let per_weight = 16.0 / 15.0 / total;
    let point = Point {
        weight,
        per_weight,
        doubt,
    };
    macro_rules! add {
        ($simd:ident => $level:expr, $x:expr, $scratch:expr) => {
            dispatch!($simd => point.add_to($level, $x, (&mut *axes, &mut *cross), $scratch))
        };
        ($dim:literal) => {
            add!(simd => (simd.narrow(), $dim), &x[..$dim], &mut [0.0; kept_length($dim)])
        };
    }
    // Short points are taken by code compiled for their length.
    let is_settled = match x.len() {
        1 => add!(1),
        2 => add!(2),
        3 => add!(3),
        4 => add!(4),
        5 => add!(5),
        6 => add!(6),
        7 => add!(7),
        8 => add!(8),
        _ if cross.is_empty() => {
            dispatch!(simd => point.add_to((simd, 8), x, (axes, &mut []), &mut []))
        }
        dim => with_scratch(
            kept_length(dim),
            |scratch| add!(simd => (simd, 8), x, scratch),
        ),
    };
    is_settled && per_weight.is_finite()
}

/// The room for a vector in two floats, and for another that wraps half way round again.
#[cfg_attr(optimised, inline(always))]
const fn kept_length(dim: usize) -> usize {
    4 * dim + dim / 2 * 2
}

#[cfg_attr(optimised, inline(always))]
fn cut_kept(scratch: &mut [f64], dim: usize) -> [DoublesMut<'_>; 2] {
    let (plain, wrapped) = scratch[..kept_length(dim)].split_at_mut(2 * dim);
    [Double::halves_mut(plain), Double::halves_mut(wrapped)]
}

/// Where a register lies in a row: `count` numbers from `start` on.
#[derive(Clone, Copy)]
struct Place<S> {
    simd: S,
    start: usize,
    count: usize,
}

impl<S: Level> Place<S> {
    #[cfg_attr(optimised, inline(always))]
    fn whole(simd: S, start: usize) -> Self {
        Self {
            simd,
            start,
            count: S::F64_LANES,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn load(self, row: &[f64]) -> Lanes<S> {
        Lanes::load_padded(self.simd, &row[self.start..][..self.count])
    }

    #[cfg_attr(optimised, inline(always))]
    fn store(self, lanes: Lanes<S>, row: &mut [f64]) {
        lanes.store(&mut row[self.start..][..self.count]);
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_double(self, row: Doubles<'_>) -> Double<Lanes<S>> {
        Double {
            high: self.load(row.high),
            low: self.load(row.low),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_double(self, lanes: Double<Lanes<S>>, row: &mut DoublesMut<'_>) {
        self.store(lanes.high, row.high);
        self.store(lanes.low, row.low);
    }

    /// The `sums` here, plus ab.
    #[cfg_attr(optimised, inline(always))]
    fn with_product(
        self,
        sums: &DoublesMut<'_>,
        a: Doubles<'_>,
        b: Doubles<'_>,
    ) -> Double<Lanes<S>> {
        self.load_double(sums.tail(0)) + self.load_double(a).times(self.load_double(b))
    }
}

/// The numbers of [`add_point`].
struct Point {
    weight: f64,
    per_weight: f64,
    doubt: f64,
}

/// What the axes of one register gain: x, wz and wz².
struct Terms<S: Level>(Place<S>, Lanes<S>, [Double<Lanes<S>>; 2]);

type Kept<'a> = Option<[DoublesMut<'a>; 2]>;

impl Point {
    /// x is as long as a register, or else of length `count`.
    #[cfg_attr(optimised, inline(always))]
    fn add_to<S: Level>(
        &self,
        (simd, count): (S, usize),
        x: &[f64],
        (axes, cross): (&mut [f64], &mut [f64]),
        scratch: &mut [f64],
    ) -> bool {
        let (dim, count) = (x.len(), count.min(S::F64_LANES));
        let mut axes = Axes::cut(
            &mut axes[..AXIS_ROWS * dim],
            #[inline(always)]
            |rest| rest.split_at_mut(dim),
        );
        let mut kept = (dim > 1 && !cross.is_empty()).then(
            #[inline(always)]
            || cut_kept(scratch, dim),
        );
        // The last register goes first, and adds zeros in the lanes that it shares.
        let (others, start) = ((dim - 1) / S::F64_LANES, dim - count);
        let own = Lanes::mask_from(simd, others * S::F64_LANES - start);
        let (at, mut shortfall) = (Place { simd, start, count }, Lanes::splat(simd, 0.0));
        let mut terms = self.terms(
            at,
            at.load(x).and(own),
            at.load(axes.origin).and(own),
            &mut kept,
        );
        for register in 0..others {
            // The next terms are made while these are added, since each is a long serial chain.
            let at = Place {
                start: register * S::F64_LANES,
                ..at
            };
            let next = self.terms(at, at.load(x), at.load(axes.origin), &mut kept);
            shortfall = self.add_terms(terms, &mut axes).min(shortfall);
            terms = next;
        }
        shortfall = self.add_terms(terms, &mut axes).min(shortfall);
        if let Some([weighted, offsets]) = kept {
            add_wrapped(simd, cross, weighted.tail(0), offsets);
        }
        shortfall.sum() == 0.0
    }

    /// It writes wz and z to `kept`.
    #[cfg_attr(optimised, inline(always))]
    fn terms<S: Level>(
        &self,
        at: Place<S>,
        x: Lanes<S>,
        origin: Lanes<S>,
        kept: &mut Kept<'_>,
    ) -> Terms<S> {
        let z = Double::sum(x, -origin);
        let weighted = z.scaled(Lanes::splat(at.simd, self.weight));
        if let Some(kept) = kept {
            at.store_double(weighted, &mut kept[0]);
            at.store_double(z, &mut kept[1]);
        }
        Terms(at, x, [weighted, weighted.times(z)])
    }

    /// It returns something negative for each axis that is not settled.
    #[cfg_attr(optimised, inline(always))]
    fn add_terms<S: Level>(
        &self,
        Terms(at, x, [weighted, square]): Terms<S>,
        axes: &mut Axes<&mut [f64]>,
    ) -> Lanes<S> {
        let (simd, is_removal) = (at.simd, self.weight < 0.0);
        let (sums, squares) = (
            at.load_double(axes.sums.tail(0)),
            at.load_double(axes.squares.tail(0)),
        );
        at.store_double(sums + weighted, &mut axes.sums);
        at.store_double(squares + square, &mut axes.squares);
        let sum_error =
            (sums.high.abs() + weighted.high.abs()).mul_add(ROUNDING, at.load(axes.sum_error));
        let square_error = (square
            .high
            .mul_add(2_f64.copysign(self.weight), squares.high.abs()))
        .mul_add(ROUNDING, at.load(axes.square_error));
        at.store(sum_error, axes.sum_error);
        at.store(square_error, axes.square_error);
        // The new high parts are known to a few digits long before they are known to the last.
        let (sum, mut rest) = (sums.high + weighted.high, squares.high + square.high);
        let mut terms = fingerprints(x);
        if is_removal {
            // High parts that should cancel may differ by a few ulps.
            rest = squares.high.mul_add(-8.0 * f64::EPSILON, rest);
            rest = square_error.mul_add(-self.doubt, rest);
            for term in &mut terms {
                *term = simd.sub_u64s(simd.splat_u64s(0), *term);
            }
        }
        for k in 0..4 {
            let bits = simd.add_u64s(
                simd.transmute_u64s_f64s(at.load(axes.fingerprints[k]).raw[0]),
                terms[k],
            );
            at.store(
                Lanes::new(simd, [simd.transmute_f64s_u64s(bits)]),
                axes.fingerprints[k],
            );
        }
        (sum * -self.per_weight).mul_add(sum, rest)
    }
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
#[cfg_attr(optimised, inline(always))]
fn add_wrapped<S: Level>(simd: S, cross: &mut [f64], a: Doubles<'_>, b: DoublesMut<'_>) {
    let (dim, width) = (a.len(), S::F64_LANES);
    for i in 0..dim / 2 {
        (b.high[dim + i], b.low[dim + i]) = (b.high[i], b.low[i]);
    }
    let mut cross = Double::halves_mut(&mut cross[..dim * (dim - 1)]);
    for apart in 1..dim / 2 + 1 {
        let (start, length) = (
            (apart - 1) * dim,
            if 2 * apart == dim { apart } else { dim },
        );
        let (mut sums, a, b) = (
            cross.part(start..start + length),
            a.truncated(length),
            b.tail(apart).truncated(length),
        );
        if length < width {
            let at = Place {
                simd,
                start: 0,
                count: length,
            };
            at.store_double(at.with_product(&sums, a, b), &mut sums);
            continue;
        }
        // Both are read before either is written, so the lanes that they share get one result twice.
        let end = Place::whole(simd, length - width);
        let last = end.with_product(&sums, a, b);
        for register in 0..(length - 1) / width {
            let at = Place::whole(simd, register * width);
            at.store_double(at.with_product(&sums, a, b), &mut sums);
        }
        end.store_double(last, &mut sums);
    }
}
