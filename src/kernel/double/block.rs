//! A block of long points in two floats: its offsets, its fingerprints and its products.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::batch::{BAND, Biased, Slot};
use super::sums::fingerprint;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::Level;
use crate::special::Double;

/// Some points, axis by axis, after a row for the 1 of z.
pub(super) struct Block<'a> {
    /// The high and low parts of z, and then of wz. The first starts as the weights and the values.
    pub planes: &'a mut [f64],
    pub plane: usize,
    pub stride: usize,
    /// The points, with some of no weight to fill the last tile.
    pub length: usize,
    /// √Σ wz² for each row.
    pub lengths: &'a [f64],
    pub start: usize,
    /// The first plane of wz, which without weights is that of z.
    pub weighted: usize,
}

impl Block<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn row(&self, plane: usize, row: usize) -> &[f64] {
        &self.planes[plane * self.plane + row * self.stride..][..self.length]
    }

    /// Adds those of the first `count` points, but for any of no weight.
    #[cfg_attr(optimised, inline(always))]
    pub fn add_fingerprints<const WEIGHTED: bool>(&self, totals: &mut [[u64; 4]], count: usize) {
        for row in usize::from(self.start > 0)..self.lengths.len() {
            // Weights of one are all alike.
            let (length, times) = if WEIGHTED || row > 0 {
                (count, 1)
            } else {
                (1, count as u64)
            };
            let mut sums = [0_u64; 4];
            for (&x, &weight) in self.row(0, row)[..length].iter().zip(self.row(0, 0)) {
                let terms = fingerprint(if WEIGHTED && weight == 0.0 { 0.0 } else { x });
                sums = [
                    sums[0].wrapping_add(terms[0]),
                    sums[1].wrapping_add(terms[1]),
                    sums[2].wrapping_add(terms[2]),
                    sums[3].wrapping_add(terms[3]),
                ];
            }
            for (total, sum) in totals[self.start + row].iter_mut().zip(sums) {
                *total = total.wrapping_add(sum.wrapping_mul(times));
            }
        }
    }

    /// Turns the values of `count` points into z and wz, and tells whether some z needs two floats.
    #[cfg_attr(optimised, inline(always))]
    pub fn centre<S: Level, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        origin: &[f64],
        count: usize,
    ) -> bool {
        let (zero, mut lows) = (Lanes::<S>::splat(simd, 0.0), Lanes::<S>::splat(simd, 0.0));
        let (plane, stride, length) = (self.plane, self.stride, self.length);
        let (z, wz) = self.planes.split_at_mut(2 * plane);
        let (mut z, wz) = (
            Double::halves_mut(z),
            Double::halves_mut(&mut wz[..2 * plane]),
        );
        if WEIGHTED {
            wz.high[..length].copy_from_slice(&z.high[..length]);
            z.high[..length].fill(1.0);
        }
        let (weights, rest) = wz.high.split_at_mut(stride);
        for (row, &centre) in origin[..self.lengths.len() - 1].iter().enumerate() {
            let start = (row + 1) * stride;
            let own = z.part(start..start + length);
            own.high[count..].fill(centre);
            let offsets = cast_slice_mut(own.high)
                .iter_mut()
                .zip(cast_slice_mut::<_, S::f64s>(own.low));
            let weighted = (cast_slice_mut::<_, S::f64s>(&mut rest[start - stride..][..length])
                .iter_mut())
            .zip(cast_slice_mut::<_, S::f64s>(&mut wz.low[start..][..length]));
            for (((high, low), weighted), &weight) in
                offsets.zip(weighted).zip(cast_slice(&weights[..length]))
            {
                let z = Double::sum(Lanes::new(simd, [*high]), zero - centre);
                (*high, *low) = (z.high.raw[0], z.low.raw[0]);
                if WEIGHTED {
                    let wz = z.scaled(Lanes::new(simd, [weight]));
                    (*weighted.0, *weighted.1) = (wz.high.raw[0], wz.low.raw[0]);
                }
                lows = lows.max(z.low.abs());
            }
        }
        lows.sum() != 0.0
    }

    /// Adds those of a diagonal, or some `columns` of a full matrix that start at a multiple of four.
    #[cfg_attr(optimised, inline(always))]
    pub fn add_products<S: Level, const LOW: bool>(
        &self,
        simd: S,
        columns: Range<usize>,
        sums: &mut Slot<'_>,
    ) {
        let rows = self.lengths.len();
        if !sums.is_full {
            for i in 0..rows {
                let [[sum, square]] = self.dots::<S, LOW, 1, 2>(simd, [i], [0, i]);
                sums.add(i, 0, sum);
                if i > 0 {
                    sums.add(i, i, square);
                }
            }
            return;
        }
        // A sum takes two registers, so sixteen hold only a square of four.
        let width = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for strip in columns.clone().step_by(BAND) {
            for i in (strip..rows).step_by(2) {
                for j in (strip..(strip + BAND).min(i + 2).min(columns.end)).step_by(width) {
                    match (i + 1 == rows, width == 2 || j + 2 >= (i + 2).min(rows)) {
                        (true, true) => self.add_tile::<S, LOW, 1, 2>(simd, (i, j), sums),
                        (true, false) => self.add_tile::<S, LOW, 1, 4>(simd, (i, j), sums),
                        (false, true) => self.add_tile::<S, LOW, 2, 2>(simd, (i, j), sums),
                        (false, false) => self.add_tile::<S, LOW, 2, 4>(simd, (i, j), sums),
                    }
                }
            }
        }
    }

    /// The products of M rows from i on, with N from j on.
    #[cfg_attr(optimised, inline(always))]
    fn add_tile<S: Level, const LOW: bool, const M: usize, const N: usize>(
        &self,
        simd: S,
        (i, j): (usize, usize),
        sums: &mut Slot<'_>,
    ) {
        let (last, mut columns) = (self.lengths.len() - 1, [0; N]);
        for k in 0..N {
            columns[k] = last.min(j + k);
        }
        let dots = self.dots::<S, LOW, M, N>(
            simd,
            std::array::from_fn(
                #[inline(always)]
                |m| i + m,
            ),
            columns,
        );
        for m in 0..M {
            for n in 0..N {
                if j + n <= i + m {
                    sums.add(i + m, j + n, dots[m][n]);
                }
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn registers<S: Level>(&self, plane: usize, row: usize) -> &[S::f64s] {
        cast_slice(self.row(plane, row))
    }

    /// Σ wzᵢzⱼ for each i of `rows` and j of `columns`. Only with `LOW` are the low parts read.
    #[cfg_attr(optimised, inline(always))]
    fn dots<S: Level, const LOW: bool, const M: usize, const N: usize>(
        &self,
        simd: S,
        rows: [usize; M],
        columns: [usize; N],
    ) -> [[Double; N]; M] {
        let (mut a, mut b) = ([[&[][..]; 2]; M], [[&[][..]; 2]; N]);
        let (mut most, mut sums) = ([[0.0; N]; M], [[Biased::new(simd, 0.0); N]; M]);
        for m in 0..M {
            a[m] = [
                self.registers::<S>(self.weighted, rows[m]),
                self.registers::<S>(self.weighted + 1, rows[m]),
            ];
            for n in 0..N {
                b[n] = [
                    self.registers::<S>(0, columns[n]),
                    self.registers::<S>(1, columns[n]),
                ];
                most[m][n] = self.lengths[rows[m]] * self.lengths[columns[n]];
                sums[m][n] = Biased::new(simd, most[m][n]);
            }
        }
        // Checks against one length leave the loop.
        let length = self.length / S::F64_LANES;
        for k in 0..length {
            for n in 0..N {
                for m in 0..M {
                    let x = Lanes::new(simd, [a[m][0][..length][k]]);
                    let y = Lanes::new(simd, [b[n][0][..length][k]]);
                    if LOW {
                        let x = Double {
                            high: x,
                            low: Lanes::new(simd, [a[m][1][..length][k]]),
                        };
                        let y = Double {
                            high: y,
                            low: Lanes::new(simd, [b[n][1][..length][k]]),
                        };
                        sums[m][n].add_product(x, y);
                    } else {
                        sums[m][n].add(x, y);
                    }
                }
            }
        }
        let mut dots = [[Double::ZERO; N]; M];
        for m in 0..M {
            for n in 0..N {
                dots[m][n] = sums[m][n].total(most[m][n]);
            }
        }
        dots
    }
}
