//! The Cholesky factor of one block on the diagonal of a larger matrix.

use nalgebra::{Cholesky, SMatrix};

use crate::kernel::simd::lanes::{MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};

/// The most rows in a block.
pub const BLOCK: usize = MAX_WIDTH;

/// The side of the squares on its diagonal that nalgebra factors.
const PIVOTS: usize = 4;

/// The columns of a block. Only its lower triangle is read.
#[repr(align(64))]
pub struct DiagonalBlock(pub [[f64; BLOCK]; BLOCK]);

impl DiagonalBlock {
    pub const ZERO: Self = Self([[0.0; BLOCK]; BLOCK]);

    /// Writes the factor of the first `size` rows and columns to `out`, whose columns are `stride` apart.
    #[inline(never)]
    pub fn factor_into(&mut self, size: usize, out: &mut [f64], stride: usize) {
        dispatch!(simd => {
            for j in (0..size).step_by(PIVOTS) {
                self.factor_columns(simd, j);
            }
            self.store(simd, size, out, stride);
        });
    }

    /// Finishes the `PIVOTS` columns from `j` on, given those before them.
    #[cfg_attr(optimised, inline(always))]
    fn factor_columns<S: Level>(&mut self, simd: S, j: usize) {
        let (done, rest) = self.0.split_at_mut(j);
        let (columns, tiles) = (&mut rest[..PIVOTS], (0..BLOCK).step_by(Wide::<S>::WIDTH));
        for first in tiles.clone() {
            let mut sums = [Wide::splat(simd, 0.0); PIVOTS];
            for left in &*done {
                for i in 0..PIVOTS {
                    sums[i] = Wide::load(simd, &left[first..]).mul_add(left[j + i], sums[i]);
                }
            }
            for i in 0..PIVOTS {
                (Wide::load(simd, &columns[i][first..]) - sums[i]).store(&mut columns[i][first..]);
            }
        }
        let pivots = SMatrix::<f64, PIVOTS, PIVOTS>::from_fn(
            #[inline(always)]
            |row, column| columns[column][j + row],
        );
        let pivots = Cholesky::new_unchecked(pivots).unpack_dirty();
        for first in tiles {
            let mut solved = [Wide::splat(simd, 0.0); PIVOTS];
            for i in 0..PIVOTS {
                let mut rest = Wide::load(simd, &columns[i][first..]);
                for k in 0..i {
                    rest = solved[k].mul_add(-pivots[(i, k)], rest);
                }
                solved[i] = rest * pivots[(i, i)].recip();
                let below = Wide::mask_from(simd, (j + i).saturating_sub(first));
                solved[i].and(below).store(&mut columns[i][first..]);
            }
        }
        for k in 0..PIVOTS {
            columns[k][j + k] = pivots[(k, k)];
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn store<S: Level>(&self, simd: S, size: usize, out: &mut [f64], stride: usize) {
        for (j, column) in self.0[..size].iter().enumerate() {
            for first in (0..size).step_by(Wide::<S>::WIDTH) {
                Wide::load(simd, &column[first..]).store(&mut out[j * stride..][first..size]);
            }
        }
    }
}
