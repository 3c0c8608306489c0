//! SIMD registers with arithmetic operators, so that the kernels read as formulas.
//!
//! WebAssembly has only the scalar level, so the commonest operations are not forced inline there.
//! In a caller's unoptimised crate, they would give a kernel more local variables than an engine accepts.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::level::Level;
use super::number::Number;

/// The most lanes that a [`Wide`] has at any level.
pub const MAX_WIDTH: usize = 16;

/// The most lanes of a mask.
const MASKED: usize = 2 * MAX_WIDTH;

/// So many zeros, as many masks that keep a number, and as many zeros.
static MASKS: [f64; 3 * MASKED] = {
    let mut masks = [0.0; 3 * MASKED];
    let mut i = MASKED;
    while i < 2 * MASKED {
        masks[i] = f64::from_bits(u64::MAX);
        i += 1;
    }
    masks
};

/// `N` registers of `f64`, treated as one vector.
#[derive(Clone, Copy)]
pub struct Lanes<S: Level, const N: usize = 1> {
    pub simd: S,
    pub raw: [S::f64s; N],
}

/// One axis of a tile of points: each lane belongs to a different point.
pub type Wide<S> = Lanes<S, 2>;

/// A [`Wide`] in memory. A tile is a slice of these, one for each axis.
pub type Row<S> = [<S as pulp::Simd>::f64s; 2];

impl<S: Level, const N: usize> Lanes<S, N> {
    pub const WIDTH: usize = N * S::F64_LANES;

    #[cfg_attr(optimised, inline(always))]
    pub fn new(simd: S, raw: [S::f64s; N]) -> Self {
        Self { simd, raw }
    }

    #[cfg_attr(all(optimised, not(target_family = "wasm")), inline(always))]
    pub fn splat(simd: S, value: f64) -> Self {
        Self::new(simd, [simd.splat_f64s(value); N])
    }

    /// Reads the first `WIDTH` values.
    #[cfg_attr(optimised, inline(always))]
    pub fn load(simd: S, values: &[f64]) -> Self {
        let mut raw = [S::f64s::zeroed(); N];
        cast_slice_mut(&mut raw).copy_from_slice(&values[..Self::WIDTH]);
        Self::new(simd, raw)
    }

    /// Reads up to `WIDTH` values, and zeros past their end.
    #[cfg_attr(optimised, inline(always))]
    pub fn load_padded(simd: S, values: &[f64]) -> Self {
        if values.len() >= Self::WIDTH {
            return Self::load(simd, values);
        }
        let mut result = Self::splat(simd, 0.0);
        for n in 0..N {
            result.raw[n] = simd.load_first(&values[values.len().min(n * S::F64_LANES)..]);
        }
        result
    }

    /// The mask with which [`and`](Self::and) keeps the first `count` lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn mask_before(simd: S, count: usize) -> Self {
        Self::load(simd, &MASKS[2 * MASKED - count.min(MASKED)..])
    }

    /// The mask that keeps all but the first `count` lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn mask_from(simd: S, count: usize) -> Self {
        Self::load(simd, &MASKS[MASKED - count.min(MASKED)..])
    }

    /// Whether every lane is 0.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_zero(self) -> bool {
        let mut bits = self.raw[0];
        for n in 1..N {
            bits = self.simd.or_f64s(bits, self.raw[n]);
        }
        self.simd.is_zero(bits)
    }

    /// 0 in the lanes where `size` is below `limit`, and unchanged in the others.
    #[cfg_attr(optimised, inline(always))]
    pub fn zero_if_below(mut self, size: Self, limit: impl Operand<S, N>) -> Self {
        let (simd, limit) = (self.simd, limit.lanes(self.simd));
        for n in 0..N {
            let is_below = simd.less_than_f64s(size.raw[n], limit[n]);
            self.raw[n] = simd.select_f64s(is_below, simd.splat_f64s(0.0), self.raw[n]);
        }
        self
    }

    /// Writes as many lanes as `out` has room for.
    #[cfg_attr(optimised, inline(always))]
    pub fn store(self, out: &mut [f64]) {
        if out.len() >= Self::WIDTH {
            return out[..Self::WIDTH].copy_from_slice(cast_slice(&self.raw));
        }
        for n in 0..N {
            let start = out.len().min(n * S::F64_LANES);
            self.simd.store_first(&mut out[start..], self.raw[n]);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn map(mut self, f: impl Fn(S::f64s) -> S::f64s) -> Self {
        for n in 0..N {
            self.raw[n] = f(self.raw[n]);
        }
        self
    }

    /// `self * factor + term`.
    #[cfg_attr(all(optimised, not(target_family = "wasm")), inline(always))]
    pub fn mul_add(mut self, factor: impl Operand<S, N>, term: impl Operand<S, N>) -> Self {
        let (factor, term) = (factor.lanes(self.simd), term.lanes(self.simd));
        for n in 0..N {
            self.raw[n] = self.simd.mul_add_e_f64s(self.raw[n], factor[n], term[n]);
        }
        self
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn sqrt(self) -> Self {
        self.map(
            #[inline(always)]
            |x| self.simd.sqrt_f64s(x),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn abs(self) -> Self {
        self.and(f64::from_bits(u64::MAX >> 1))
    }

    /// The sum of the registers, lane by lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn folded(self) -> S::f64s {
        let mut sum = self.raw[0];
        for n in 1..N {
            sum = self.simd.add_f64s(sum, self.raw[n]);
        }
        sum
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn sum(self) -> f64 {
        self.simd.reduce_sum_f64s(self.folded())
    }

    /// The polynomial with these coefficients, lowest first.
    #[cfg_attr(all(optimised, not(target_family = "wasm")), inline(always))]
    pub fn polynomial<const TERMS: usize>(self, coefficients: [f64; TERMS]) -> Self {
        let mut value = Self::splat(self.simd, coefficients[TERMS - 1]);
        for i in 1..TERMS {
            value = value.mul_add(self, coefficients[TERMS - 1 - i]);
        }
        value
    }
}

/// The right-hand side of an operation: lanes, or one number for all of them.
pub trait Operand<S: Level, const N: usize> {
    fn lanes(self, simd: S) -> [S::f64s; N];
}

impl<S: Level, const N: usize> Operand<S, N> for f64 {
    #[cfg_attr(optimised, inline(always))]
    fn lanes(self, simd: S) -> [S::f64s; N] {
        [simd.splat_f64s(self); N]
    }
}

impl<S: Level, const N: usize> Operand<S, N> for Lanes<S, N> {
    #[cfg_attr(optimised, inline(always))]
    fn lanes(self, _: S) -> [S::f64s; N] {
        self.raw
    }
}

macro_rules! forward {
    ($visibility:vis $method:ident => $instruction:ident $(, $operand:ty)?) => {
        #[cfg_attr(all(optimised, not(target_family = "wasm")), inline(always))]
        $visibility fn $method(mut self, other: $($operand)?) -> Self {
            let other = other.lanes(self.simd);
            for n in 0..N {
                self.raw[n] = self.simd.$instruction(self.raw[n], other[n]);
            }
            self
        }
    };
    ($operator:ident::$method:ident => $instruction:ident) => {
        impl<S: Level, const N: usize, T: Operand<S, N>> $operator<T> for Lanes<S, N> {
            type Output = Self;
            forward!($method => $instruction, T);
        }
    };
}

forward!(Add::add => add_f64s);
forward!(Sub::sub => sub_f64s);
forward!(Mul::mul => mul_f64s);
forward!(Div::div => div_f64s);

impl<S: Level, const N: usize> Lanes<S, N> {
    // On every level these give `other` where either is NaN.
    forward!(pub min => lesser, impl Operand<S, N>);
    forward!(pub max => greater, impl Operand<S, N>);
    forward!(pub and => and_f64s, impl Operand<S, N>);
    forward!(pub or => or_f64s, impl Operand<S, N>);
}

/// The sum of the lanes of each register.
#[cfg_attr(optimised, inline(always))]
pub fn sum_lanes<S: Level>(simd: S, sums: [S::f64s; 4]) -> [f64; 4] {
    let mut totals = [-0.0; 4];
    if S::F64_LANES < 4 {
        for i in 0..4 {
            totals[i] = simd.reduce_sum_f64s(sums[i]);
        }
        return totals;
    }
    let [a, b, c, d] = simd.transpose_fours(sums);
    let sum = [simd.add_f64s(simd.add_f64s(a, b), simd.add_f64s(c, d))];
    for four in cast_slice::<_, f64>(&sum).as_chunks::<4>().0 {
        for i in 0..4 {
            totals[i] += four[i];
        }
    }
    totals
}

/// Reads `fields` numbers (1, 2 or 4, and no more than there are lanes) from the front of each lane's
/// `record`, and returns a register for each field.
#[cfg_attr(optimised, inline(always))]
pub fn deinterleave<'a, S: Level, T: Number>(
    simd: S,
    fields: usize,
    record: impl Fn(usize) -> &'a [T],
) -> [S::f64s; 4] {
    let mut registers = T::assemble(
        simd,
        #[inline(always)]
        |run| {
            for lane in 0..S::F64_LANES {
                run[place_of::<S>(lane, fields)..][..fields]
                    .copy_from_slice(&record(lane)[..fields]);
            }
        },
    );
    match fields {
        4 => registers = simd.transpose_fours(registers),
        2 => [registers[0], registers[1]] = simd.unzip([registers[0], registers[1]]),
        _ => {}
    }
    registers
}

/// The inverse of [`deinterleave`]: it hands `put` each lane and its record.
#[cfg_attr(optimised, inline(always))]
pub fn interleave<S: Level>(
    simd: S,
    fields: usize,
    mut registers: [S::f64s; 4],
    mut put: impl FnMut(usize, &[f64]),
) {
    match fields {
        4 => registers = simd.transpose_fours(registers),
        2 => [registers[0], registers[1]] = simd.zip([registers[0], registers[1]]),
        _ => {}
    }
    for lane in 0..S::F64_LANES {
        put(
            lane,
            &cast_slice(&registers)[place_of::<S>(lane, fields)..][..fields],
        );
    }
}

/// Where a lane's record lies in the registers, before they are turned into fields.
#[cfg_attr(optimised, inline(always))]
fn place_of<S: Level>(lane: usize, fields: usize) -> usize {
    match fields {
        4 => lane % 4 * S::F64_LANES + lane / 4 * 4,
        _ => lane * fields,
    }
}
