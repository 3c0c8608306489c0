//! The micro-kernels of a matrix with few columns, applied to a tile of points.
//!
//! The matrix is read where it lies, since a packed copy would double the memory of a tall one.

use std::ops::Range;

use crate::kernel::simd::lanes::{Lanes, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch, lanes_of};

/// A column-major matrix A, which may have no rows or no columns.
#[derive(Clone, Copy)]
pub struct Tall<'a> {
    pub entries: &'a [f64],
    pub rows: usize,
    pub columns: usize,
}

/// Calls `$body` on consecutive groups of `$range`, each as large as the registers hold, with the
/// group's first index and its size as a constant.
macro_rules! in_groups {
    ($level:ty, $range:expr, |$first:ident, $size:ident| $body:expr) => {{
        let Range { start: mut $first, end } = $range;
        in_groups!(@ $level, $first, end, $size, $body, 8 4 2 1);
    }};
    (@ $level:ty, $first:ident, $end:ident, $size:ident, $body:expr, $($count:literal)*) => {$(
        while 4 * $count <= <$level>::REGISTER_COUNT.max(16) && $end - $first >= $count {
            const $size: usize = $count;
            $body;
            $first += $count;
        }
    )*};
}

impl<'a> Tall<'a> {
    /// The matrix that starts `entries`.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(entries: &'a [f64], rows: usize, columns: usize) -> Self {
        Self {
            entries: &entries[..rows * columns],
            rows,
            columns,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn column(&self, index: usize) -> &'a [f64] {
        &self.entries[index * self.rows..][..self.rows]
    }

    /// Adds Ac to one vector.
    #[cfg_attr(optimised, inline(always))]
    pub fn add_product(&self, c: &[f64], sum: &mut [f64]) {
        for (j, c) in c.iter().enumerate() {
            for (sum, a) in sum.iter_mut().zip(self.column(j)) {
                *sum += c * a;
            }
        }
    }

    /// [`add_product`](Self::add_product) in the widest registers, for callers outside a kernel.
    pub fn add_product_wide(&self, c: &[f64], sum: &mut [f64]) {
        dispatch!(simd => {
            let mut first = 0;
            while first + lanes_of(simd) < self.rows {
                first = self.add_strip::<_, 2>(simd, c, first, sum);
            }
            if first < self.rows {
                self.add_strip::<_, 1>(simd, c, first, sum);
            }
        });
    }

    /// Adds `N` registers of Ac from the `first` row on, and returns the row after them.
    #[cfg_attr(optimised, inline(always))]
    fn add_strip<S: Level, const N: usize>(
        &self,
        simd: S,
        c: &[f64],
        first: usize,
        sum: &mut [f64],
    ) -> usize {
        let sum = &mut sum[first..self.rows];
        let mut strip = Lanes::<S, N>::load_padded(simd, sum);
        for (j, &c) in c.iter().enumerate() {
            // The lanes that run on into the next column are not used.
            strip =
                Lanes::load_padded(simd, &self.entries[j * self.rows + first..]).mul_add(c, strip);
        }
        strip.store(sum);
        first + Lanes::<S, N>::WIDTH
    }

    /// Adds each row's sum of squares to its entry of `sums`.
    #[cfg_attr(optimised, inline(always))]
    pub fn add_row_squares(&self, sums: &mut [f64]) {
        for j in 0..self.columns {
            for (sum, a) in sums.iter_mut().zip(self.column(j)) {
                *sum += a * a;
            }
        }
    }

    /// Adds Aᵀx to `sums`, for a tile x that holds the rows from `start` on.
    #[cfg_attr(optimised, inline(always))]
    pub fn project<S: Level>(&self, simd: S, start: usize, x: &[Row<S>], sums: &mut [Row<S>]) {
        in_groups!(S, 0..self.columns, |first, SIZE| {
            let mut columns = [&[][..]; SIZE];
            let mut group = [Wide::splat(simd, 0.0); SIZE];
            for j in 0..SIZE {
                columns[j] = &self.column(first + j)[start..][..x.len()];
            }
            for i in 0..x.len() {
                for j in 0..SIZE {
                    group[j] = Wide::new(simd, x[i]).mul_add(columns[j][i], group[j]);
                }
            }
            for j in 0..SIZE {
                sums[first + j] = (group[j] + Wide::new(simd, sums[first + j])).raw;
            }
        });
    }

    /// Hands `take` each of the `rows` of Ac, for a tile c.
    #[cfg_attr(optimised, inline(always))]
    pub fn combine<S: Level>(
        &self,
        simd: S,
        rows: Range<usize>,
        c: &[Row<S>],
        mut take: impl FnMut(usize, Wide<S>),
    ) {
        in_groups!(S, rows, |first, SIZE| {
            let mut group = [Wide::splat(simd, 0.0); SIZE];
            for j in 0..c.len() {
                let entries = &self.entries[j * self.rows + first..][..SIZE];
                for i in 0..SIZE {
                    group[i] = Wide::new(simd, c[j]).mul_add(entries[i], group[i]);
                }
            }
            for i in 0..SIZE {
                take(first + i, group[i]);
            }
        });
    }
}
