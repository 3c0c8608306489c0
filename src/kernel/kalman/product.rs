//! The product of a map and a factor, which skips the zeros of a shift, a band or a triangle.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::array::RowsOf;
use crate::kernel::Tall;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level};

/// Some `columns` of MF, for a map M and a lower-triangular factor F. The map is 0 beyond those.
pub(super) struct Product<'a> {
    pub map: Tall<'a>,
    pub factor: Tall<'a>,
    pub columns: Range<usize>,
    /// A vector that is mapped in the same pass, and what it is added to.
    pub mean: (&'a [f64], &'a mut [f64]),
    /// One that is mapped by the squares of M's entries, and where that is written.
    pub variances: (&'a [f64], &'a mut [f64]),
}

/// Zeros, and the distance between their columns.
type Out<'a> = (&'a mut [f64], usize);

impl Product<'_> {
    /// Writes MF to the first of `outs`. To the second, unless that is empty, it writes |M||F| wherever
    /// terms may cancel. `room` holds two registers for each column.
    #[cfg_attr(optimised, inline(always))]
    pub fn write<S: Level>(mut self, simd: S, room: &mut [f64], mut outs: [Out<'_>; 2]) {
        let (mut first, room) = (0, &mut room[..self.columns.end * 2 * S::F64_LANES]);
        while first + S::F64_LANES < self.map.rows {
            self.strip::<S, 2>(simd, first, cast_slice_mut(room), &mut outs);
            first += 2 * S::F64_LANES;
        }
        if first < self.map.rows {
            let room = &mut room[..self.columns.end * S::F64_LANES];
            self.strip::<S, 1>(simd, first, cast_slice_mut(room), &mut outs);
        }
    }

    /// The rows that `N` registers hold, from the `first` on.
    #[inline(never)]
    fn strip<S: Level, const N: usize>(
        &mut self,
        simd: S,
        first: usize,
        packed: &mut [[S::f64s; N]],
        [out, sizes]: &mut [Out<'_>; 2],
    ) {
        at_level!(simd => {
            let (first, mut rows) = (first, RowsOf::<S, N>::new(simd, self.map, first));
            let mut sum = Lanes::<S, N>::load_padded(simd, &self.mean.1[first..]);
            for (to, &x) in packed.iter_mut().zip(self.mean.0) {
                let m = rows.next();
                (*to, sum) = (m.raw, m.mul_add(x, sum));
            }
            sum.store(&mut self.mean.1[first..]);
            let (mut least, mut packed) = (0, &*packed);
            while let [rest @ .., last] = packed && Lanes::new(simd, *last).is_zero() {
                packed = rest;
            }
            while least < packed.len() && Lanes::new(simd, packed[least]).is_zero() {
                least += 1;
            }
            if !self.variances.0.is_empty() {
                let mut sum = Lanes::<S, N>::splat(simd, 0.0);
                for (&m, &variance) in packed[least..].iter().zip(&self.variances.0[least..]) {
                    sum = (Lanes::new(simd, m) * variance).mul_add(Lanes::new(simd, m), sum);
                }
                sum.store(&mut self.variances.1[first..]);
            }
            least = least.max(self.columns.start);
            while least < packed.len() && Lanes::new(simd, packed[least]).is_zero() {
                least += 1;
            }
            self.multiply::<S, N, false>(simd, (packed, least), first, out);
            if !sizes.0.is_empty() && has_sums(simd, &packed[least.min(packed.len())..]) {
                self.multiply::<S, N, true>(simd, (packed, least), first, sizes);
            }
        })
    }

    /// Multiplies by `packed` rows, which are 0 before column `least`.
    #[cfg_attr(optimised, inline(always))]
    fn multiply<S: Level, const N: usize, const SIZES: bool>(
        &self,
        simd: S,
        (packed, least): (&[[S::f64s; N]], usize),
        first: usize,
        (zeros, stride): &mut Out<'_>,
    ) {
        let (mut j, dim, stride) = (self.columns.start, self.factor.rows, *stride);
        macro_rules! in_groups {
            ($($size:literal)*) => {$(
                while packed.len().saturating_sub(j) >= $size {
                    let k = least.max(j).min(packed.len());
                    let factor = (&self.factor.entries[j * dim + k..], dim);
                    let sums = combine::<S, N, $size, SIZES>(simd, &packed[k..], factor);
                    for i in 0..$size {
                        sums[i].store(&mut zeros[(j + i) * stride + first..(j + i + 1) * stride]);
                    }
                    j += $size;
                }
            )*};
        }
        in_groups!(4 1);
    }
}

/// The product of `packed` columns, or of their sizes, and `M` columns that are `apart`.
#[cfg_attr(optimised, inline(always))]
fn combine<S: Level, const N: usize, const M: usize, const SIZES: bool>(
    simd: S,
    packed: &[[S::f64s; N]],
    (factor, apart): (&[f64], usize),
) -> [Lanes<S, N>; M] {
    let (mut columns, mut sums) = ([&[][..]; M], [Lanes::<S, N>::splat(simd, 0.0); M]);
    for j in 0..M {
        columns[j] = &factor[j * apart..][..packed.len()];
    }
    for k in 0..packed.len() {
        let x = Lanes::new(simd, packed[k]);
        for j in 0..M {
            let y = Lanes::<S, N>::splat(simd, columns[j][k]);
            sums[j] = if SIZES {
                x.abs().mul_add(y.abs(), sums[j])
            } else {
                x.mul_add(y, sums[j])
            };
        }
    }
    sums
}

/// Whether some row has more than one entry that is not 0.
#[cfg_attr(optimised, inline(always))]
fn has_sums<S: Level, const N: usize>(simd: S, packed: &[[S::f64s; N]]) -> bool {
    let [mut greatest, mut second] = [Lanes::<S, N>::splat(simd, 0.0); 2];
    for &x in packed {
        let size = Lanes::new(simd, x).abs();
        (greatest, second) = (greatest.max(size), second.max(greatest.min(size)));
    }
    !second.is_zero()
}
