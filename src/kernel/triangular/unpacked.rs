//! Products of small matrices, read where they lie. Packing them would take longer than the product.

use super::tall::Tall;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch, lanes_of};

/// A matrix, and whether it is known to be a square lower triangle.
#[derive(Clone, Copy)]
pub struct Unpacked<'a> {
    pub matrix: Tall<'a>,
    pub is_lower: bool,
}

impl<'a> Unpacked<'a> {
    /// The matrix of so many `rows` that fills `entries`.
    #[inline]
    pub fn new(entries: &'a [f64], rows: usize, is_lower: bool) -> Self {
        Self {
            matrix: Tall::new(entries, rows, entries.len() / rows),
            is_lower,
        }
    }

    /// Writes AB to `out`.
    pub fn times(self, other: Self, out: &mut [f64]) {
        self.write::<false>(other, false, out);
    }

    /// Writes ABᵀ to `out`, for a B of the same shape. If that is A, mirrored entries sum the same products
    /// in the same order.
    pub fn times_transpose(self, other: Self, out: &mut [f64]) {
        self.write::<true>(other, false, out);
    }

    /// Writes the lower triangle of AAᵀ to `out`, and some of the rest.
    pub fn write_lower_square(self, out: &mut [f64]) {
        self.write::<true>(self, true, out);
    }

    fn write<const TRANSPOSED: bool>(self, other: Self, is_half: bool, out: &mut [f64]) {
        let Tall { rows, columns, .. } = other.matrix;
        let count = if TRANSPOSED { rows } else { columns };
        let out = &mut out[..self.matrix.rows * count];
        dispatch!(simd => match self.matrix.rows <= lanes_of(simd) {
            _ if count < 4 => self.strips::<_, 1, 1, TRANSPOSED>(simd, other, (count, is_half), out),
            true => self.strips::<_, 1, 4, TRANSPOSED>(simd, other, (count, is_half), out),
            false => self.strips::<_, 2, 4, TRANSPOSED>(simd, other, (count, is_half), out),
        });
    }

    /// Writes `count` columns, in tiles of `N` registers by `M` columns. The first strip, where a triangle's
    /// rows are short, overlaps the next, and so does the last group of columns the one before. A lone strip runs on into the next column, which is written later.
    #[cfg_attr(optimised, inline(always))]
    fn strips<S: Level, const N: usize, const M: usize, const TRANSPOSED: bool>(
        self,
        simd: S,
        other: Self,
        (count, is_half): (usize, bool),
        out: &mut [f64],
    ) {
        let (
            Tall {
                entries,
                rows,
                columns,
            },
            width,
        ) = (self.matrix, Lanes::<S, N>::WIDTH);
        for strip in (1..=rows.div_ceil(width)).rev() {
            let first = rows.saturating_sub(strip * width);
            for group in 0..count
                .min(if is_half { first + width } else { count })
                .div_ceil(M)
            {
                let j = (group * M).min(count - M);
                let end = columns.min(if self.is_lower {
                    first + width
                } else {
                    columns
                });
                let terms = match other.is_lower {
                    true if TRANSPOSED => 0..end.min(j + M),
                    true => j.min(end)..end,
                    false => 0..end,
                };
                let (mut sums, mut factors) = ([Lanes::<S, N>::splat(simd, 0.0); M], [&[][..]; M]);
                for i in 0..if TRANSPOSED { 0 } else { M } {
                    factors[i] = &other.matrix.column(j + i)[..terms.end];
                }
                for k in terms {
                    let x = Lanes::<S, N>::load_padded(simd, &entries[k * rows + first..]);
                    let row = if TRANSPOSED {
                        &other.matrix.entries[k * rows + j..][..M]
                    } else {
                        &[]
                    };
                    for i in 0..M {
                        sums[i] =
                            x.mul_add(if TRANSPOSED { row[i] } else { factors[i][k] }, sums[i]);
                    }
                }
                for i in 0..M {
                    sums[i].store(&mut out[(j + i) * rows + first..]);
                }
            }
        }
    }
}
