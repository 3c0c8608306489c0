//! The two maps that whiten one long vector, eight columns of the factor at a time.
//!
//! They read the factor where it lies and as fast as the cache delivers it, so a large factor is
//! never inverted or packed for the sake of single points.

use super::panels::HEIGHT;
use super::triangle::{Triangle, add_multiple, divide, dot};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;

/// The least dimension that these kernels take.
pub const LONG: usize = 160;

impl<'a> Triangle<'a> {
    /// Eight columns, from their square on the diagonal down.
    #[inline(always)]
    fn band(self, first: usize, chunks: usize) -> [&'a [[f64; HEIGHT]]; HEIGHT] {
        let mut columns = [&[][..]; HEIGHT];
        for k in 0..HEIGHT {
            columns[k] = &self.column(first + k)[first..].as_chunks().0[..chunks];
        }
        columns
    }

    /// Replaces x by L⁻¹x.
    #[inline(always)]
    pub(super) fn solve_long<S: Level>(self, simd: S, x: &mut [f64]) {
        let (odd, x) = (self.dim % HEIGHT, &mut x[..self.dim]);
        for j in 0..odd {
            let solved = divide(x[j], self.column(j)[j]);
            x[j] = solved;
            add_multiple(&mut x[j + 1..], -solved, &self.column(j)[j + 1..]);
        }
        for first in (odd..self.dim).step_by(HEIGHT) {
            let (x, _) = x[first..].as_chunks_mut::<HEIGHT>();
            let columns = self.band(first, x.len());
            let (mut head, mut factors) = (x[0], [Lanes::<S>::splat(simd, 0.0); HEIGHT]);
            for k in 0..HEIGHT {
                let square = &columns[k][0];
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
                        sums[k % 2] = Lanes::load(simd, &columns[k][chunk][at..])
                            .mul_add(factors[k], sums[k % 2]);
                    }
                    (sums[0] + sums[1]).store(&mut x[chunk][at..]);
                }
            }
        }
    }

    /// Replaces x by Lᵀx.
    #[inline(always)]
    pub(super) fn transposed_long<S: Level>(self, simd: S, x: &mut [f64]) {
        let (odd, x) = (self.dim % HEIGHT, &mut x[..self.dim]);
        for j in 0..odd {
            x[j] = dot(&self.column(j)[j..], &x[j..]);
        }
        for first in (odd..self.dim).step_by(HEIGHT) {
            let (x, _) = x[first..].as_chunks_mut::<HEIGHT>();
            let columns = self.band(first, x.len());
            let mut sums = [Lanes::<S>::splat(simd, 0.0); HEIGHT];
            for chunk in 0..x.len() {
                for i in 0..HEIGHT / S::F64_LANES {
                    let at = i * S::F64_LANES;
                    let values = Lanes::<S>::load(simd, &x[chunk][at..]);
                    for k in 0..HEIGHT {
                        sums[k] =
                            Lanes::load(simd, &columns[k][chunk][at..]).mul_add(values, sums[k]);
                    }
                }
            }
            for k in 0..HEIGHT {
                x[0][k] = sums[k].sum();
            }
        }
    }
}
