//! Weighted sums and products of short points.

use crate::kernel::Points;
use crate::kernel::scratch::align_stack;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::simd::number::Number;
use crate::kernel::tiles::short::{GROUP, SHORT, by_dim, for_each_offset, in_groups};
use crate::kernel::tiles::weights::Stage;

/// Adds Σ wz to `sums` and the lower triangle of Σ wzzᵀ to `scatter`, for offsets z from `centre`.
/// `scatter` is D×D, a diagonal, or empty.
pub fn add_short_products(
    stage: &Stage<'_>,
    centre: &[f64],
    sums: &mut [f64],
    scatter: &mut [f64],
) {
    let dim = centre.len();
    let mut totals = Totals {
        centre,
        sums: [0.0; SHORT],
        products: [[0.0; SHORT]; SHORT],
    };
    match stage.points.singles() {
        Some(points) => totals.add(points, stage.shares),
        None => (stage.points)
            .in_dense_blocks(&mut |first, block| totals.add(block, &stage.shares[first..])),
    }
    for j in 0..dim {
        sums[j] += totals.sums[j];
        if scatter.len() == dim {
            scatter[j] += totals.products[j][j];
        } else if !scatter.is_empty() {
            (j..dim).for_each(|i| scatter[i + j * dim] += totals.products[j][i]);
        }
    }
}

struct Totals<'a> {
    centre: &'a [f64],
    sums: [f64; SHORT],
    products: [[f64; SHORT]; SHORT],
}

impl Totals<'_> {
    fn add(&mut self, block: Points<'_, impl Number>, shares: &[f64]) {
        in_groups(block, |points, range| {
            self.run(
                points,
                &shares[range.start..][..range.len().next_multiple_of(GROUP)],
            );
        });
    }

    fn run(&mut self, points: Points<'_, impl Number>, shares: &[f64]) {
        by_dim!(self.centre.len(), [1 2 3 4 5 6 7 8], self.sweep(points, shares));
    }

    #[cfg_attr(optimised, inline(always))]
    fn sweep<S: Level, const DIM: usize>(
        &mut self,
        simd: S,
        points: Points<'_, impl Number>,
        shares: &[f64],
    ) {
        align_stack();
        let mut sums = [Lanes::<S>::splat(simd, 0.0); DIM];
        let mut products = [sums; DIM];
        let shares = shares.chunks_exact(S::F64_LANES);
        for_each_offset(
            simd,
            points,
            self.centre,
            shares,
            #[inline(always)]
            |z: [Lanes<S>; DIM], shares| {
                for j in 0..DIM {
                    let weighted = z[j] * Lanes::load(simd, shares);
                    sums[j] = sums[j] + weighted;
                    // A loop from j on would not be unrolled.
                    for i in 0..DIM {
                        if i >= j {
                            products[j][i] = weighted.mul_add(z[i], products[j][i]);
                        }
                    }
                }
            },
        );
        for j in 0..DIM {
            self.sums[j] += sums[j].sum();
            for i in 0..DIM {
                if i >= j {
                    self.products[j][i] += products[j][i].sum();
                }
            }
        }
    }
}
