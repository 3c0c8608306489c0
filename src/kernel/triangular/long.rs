//! Solves and products of one long vector, eight columns of the factor at a time.
//!
//! A large factor is never inverted for the sake of single points. It is read where it lies, or a
//! quarter faster from a packed copy, and the results are the same to the bit.

use super::panels::HEIGHT;
use super::triangle::{Triangle, add_multiple, divide, dot};
use crate::kernel::simd::lanes::{Lanes, sum_lanes};
use crate::kernel::simd::level::{Level, dispatch};

/// The least dimension that these kernels take.
pub const LONG: usize = 160;

type Chunk = [f64; HEIGHT];

/// Eight columns from their square on the diagonal down, in chunks of eight rows.
trait Band: Copy {
    fn get(&self, chunk: usize, column: usize) -> &Chunk;
}

impl Band for [&[Chunk]; HEIGHT] {
    #[cfg_attr(optimised, inline(always))]
    fn get(&self, chunk: usize, column: usize) -> &Chunk {
        &self[column][chunk]
    }
}

impl Band for &[[Chunk; HEIGHT]] {
    #[cfg_attr(optimised, inline(always))]
    fn get(&self, chunk: usize, column: usize) -> &Chunk {
        &self[chunk][column]
    }
}

impl<'a> Triangle<'a> {
    /// Copies the bands to the front of `out` in the order in which they are read. That is less than
    /// two thirds of D² numbers.
    pub(super) fn pack_bands(self, out: &mut [f64]) {
        let mut out = out.as_chunks_mut().0.as_chunks_mut::<HEIGHT>().0.iter_mut();
        for first in (self.dim % HEIGHT..self.dim).step_by(HEIGHT) {
            let band = self.band(first, (self.dim - first) / HEIGHT);
            for (chunk, square) in (0..band[0].len()).zip(&mut out) {
                *square = band.map(|column| column[chunk]);
            }
        }
    }

    /// Replaces x by L⁻¹x or Lᵀx, with the bands of [`pack_bands`](Self::pack_bands) if they are given.
    pub(super) fn whiten_long(self, packed: Option<&[f64]>, x: &mut [f64]) {
        let Some(packed) = packed else {
            return dispatch!(simd => self.by_bands(simd, x, #[inline(always)] |first, chunks| self.band(first, chunks)));
        };
        let mut rest = packed.as_chunks().0.as_chunks::<HEIGHT>().0;
        dispatch!(simd => self.by_bands(simd, x, #[inline(always)] |_, chunks| {
            let band;
            (band, rest) = rest.split_at(chunks);
            band
        }))
    }

    #[cfg_attr(optimised, inline(always))]
    fn by_bands<S: Level, B: Band>(
        self,
        simd: S,
        x: &mut [f64],
        band: impl FnMut(usize, usize) -> B,
    ) {
        match self.solve {
            true => self.solve_long(simd, x, band),
            false => self.transposed_long(simd, x, band),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn band(self, first: usize, chunks: usize) -> [&'a [Chunk]; HEIGHT] {
        let mut columns = [&[][..]; HEIGHT];
        for k in 0..HEIGHT {
            columns[k] = &self.column(first + k)[first..].as_chunks().0[..chunks];
        }
        columns
    }

    /// Replaces x by L⁻¹x.
    #[cfg_attr(optimised, inline(always))]
    fn solve_long<S: Level, B: Band>(
        self,
        simd: S,
        x: &mut [f64],
        mut band: impl FnMut(usize, usize) -> B,
    ) {
        let (odd, x) = (self.dim % HEIGHT, &mut x[..self.dim]);
        for j in 0..odd {
            let solved = divide(x[j], self.column(j)[j]);
            x[j] = solved;
            add_multiple(&mut x[j + 1..], -solved, &self.column(j)[j + 1..]);
        }
        for first in (odd..self.dim).step_by(HEIGHT) {
            let (x, _) = x[first..].as_chunks_mut::<HEIGHT>();
            let columns = band(first, x.len());
            let (mut head, mut factors) = (x[0], [Lanes::<S>::splat(simd, 0.0); HEIGHT]);
            for k in 0..HEIGHT {
                let square = columns.get(0, k);
                head[k] = divide(head[k], square[k]);
                factors[k] = Lanes::splat(simd, -head[k]);
                for i in k + 1..HEIGHT {
                    head[i] -= head[k] * square[i];
                }
            }
            x[0] = head;
            for chunk in 1..x.len() {
                for i in 0..HEIGHT / S::F64_LANES {
                    let at = i * S::F64_LANES;
                    // Even and odd columns add up apart, to overlap.
                    let mut sums = [
                        Lanes::<S>::load(simd, &x[chunk][at..]),
                        Lanes::splat(simd, 0.0),
                    ];
                    for k in 0..HEIGHT {
                        sums[k % 2] = Lanes::load(simd, &columns.get(chunk, k)[at..])
                            .mul_add(factors[k], sums[k % 2]);
                    }
                    (sums[0] + sums[1]).store(&mut x[chunk][at..]);
                }
            }
        }
    }

    /// Replaces x by L⁻ᵀx.
    pub(super) fn solve_transposed_long(self, x: &mut [f64]) {
        let (odd, x) = (self.dim % HEIGHT, &mut x[..self.dim]);
        dispatch!(simd => {
            for band in (0..self.dim / HEIGHT).rev() {
                let first = odd + band * HEIGHT;
                let (x, _) = x[first..].as_chunks_mut::<HEIGHT>();
                let (columns, mut head) = (self.band(first, x.len()), x[0]);
                let below = products(simd, columns, x, 1);
                for k in (0..HEIGHT).rev() {
                    let square = columns.get(0, k);
                    head[k] -= below[k];
                    for i in (k + 1..HEIGHT).rev() {
                        head[k] -= square[i] * head[i];
                    }
                    head[k] = divide(head[k], square[k]);
                }
                x[0] = head;
            }
            for j in (0..odd).rev() {
                x[j] = divide(x[j] - dot(&self.column(j)[j + 1..], &x[j + 1..]), self.column(j)[j]);
            }
        });
    }

    /// Replaces x by Lᵀx.
    #[cfg_attr(optimised, inline(always))]
    fn transposed_long<S: Level, B: Band>(
        self,
        simd: S,
        x: &mut [f64],
        mut band: impl FnMut(usize, usize) -> B,
    ) {
        let (odd, x) = (self.dim % HEIGHT, &mut x[..self.dim]);
        for j in 0..odd {
            x[j] = dot(&self.column(j)[j..], &x[j..]);
        }
        for first in (odd..self.dim).step_by(HEIGHT) {
            let (x, _) = x[first..].as_chunks_mut::<HEIGHT>();
            x[0] = products(simd, band(first, x.len()), x, 0);
        }
    }
}

/// The product of x with each of a band's `columns`, in the chunks from the `first` on.
#[cfg_attr(optimised, inline(always))]
fn products<S: Level>(simd: S, columns: impl Band, x: &[Chunk], first: usize) -> Chunk {
    let mut sums = [Lanes::<S>::splat(simd, 0.0); HEIGHT];
    // In a solve, the first chunk is the last to be known.
    for chunk in (first..x.len()).rev() {
        for i in 0..HEIGHT / S::F64_LANES {
            let at = i * S::F64_LANES;
            let values = Lanes::<S>::load(simd, &x[chunk][at..]);
            for k in 0..HEIGHT {
                sums[k] = Lanes::load(simd, &columns.get(chunk, k)[at..]).mul_add(values, sums[k]);
            }
        }
    }
    let mut totals = [0.0; HEIGHT];
    for k in 0..HEIGHT / 4 {
        let four = [0, 1, 2, 3].map(
            #[inline(always)]
            |i| sums[4 * k + i].raw[0],
        );
        totals[4 * k..][..4].copy_from_slice(&sum_lanes(simd, four));
    }
    totals
}
