//! The two-float sums of a batch of very short points, which stay in registers.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::batch::{Batch, Biased, Slot};
use super::sums::{fingerprint, fingerprints};
use crate::kernel::scratch::{align_stack, with_scratch};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, at_level, dispatch};
use crate::kernel::tiles::points::Points;
use crate::kernel::tiles::short::{GROUP, by_dim, for_each_offset, in_groups};
use crate::kernel::tiles::weights::copy_weights;
use crate::special::Double;

/// The most axes that this kernel takes.
pub const FEW: usize = 6;

/// The most points whose products are summed at once.
const RUN: usize = 1024;

/// Adds the points of a `range` to the `slot` of its part.
pub fn add_short(batch: &Batch<'_, '_, '_>, range: Range<usize>, slot: &mut [f64]) {
    let dim = batch.origin.len();
    let (totals, products) = slot.split_at_mut(4 * (dim + 1));
    let slot = Slot {
        products,
        size: dim + 1,
        is_full: batch.is_full,
        corner: (0, 0),
    };
    let mut kernel = Kernel {
        origin: batch.origin,
        lengths: batch.lengths,
        totals: cast_slice_mut(totals),
        slot,
    };
    with_scratch(range.len().min(RUN).next_multiple_of(GROUP), |shares| {
        for first in range.clone().step_by(RUN) {
            let run = batch.points.part(0..dim, first..range.end.min(first + RUN));
            run.in_dense_blocks(&mut |start, block| {
                in_groups(block, |points, own| {
                    // The points that fill the last group have no weight.
                    let (from, shares) = (
                        first + start + own.start,
                        &mut shares[..own.len().next_multiple_of(GROUP)],
                    );
                    let is_plain = batch.weights.is_none() && shares.len() == own.len();
                    if !(is_plain && kernel.run(points, (shares, false))) {
                        copy_weights(batch.weights, from..from + own.len(), shares);
                        kernel.run(points, (shares, true));
                    }
                });
            });
        }
    });
}

/// Entry 0 of each list is for the 1 of z.
struct Kernel<'a, 's> {
    origin: &'a [f64],
    lengths: &'a [f64],
    /// The sums of the fingerprints.
    totals: &'s mut [[u64; 4]],
    slot: Slot<'s>,
}

impl Kernel<'_, '_> {
    /// Adds as many points as there are shares. Unless it is to read those, it takes each offset for
    /// one float, and declines if that may be too few.
    fn run(&mut self, points: Points<'_>, shares: (&[f64], bool)) -> bool {
        by_dim!(self.origin.len(), [1 2 3 4 5 6], self.sweep(points, shares))
    }

    #[cfg_attr(optimised, inline(always))]
    fn sweep<S: Level, const DIM: usize>(
        &mut self,
        simd: S,
        points: Points<'_>,
        (shares, is_weighted): (&[f64], bool),
    ) -> bool {
        align_stack();
        match is_weighted {
            true => self.sum::<S, DIM, true>(simd, points, shares),
            false => self.sum::<S, DIM, false>(simd, points, shares),
        }
    }

    /// Takes the lower triangle of Σ wzzᵀ row by row, and the sums of the fingerprints. `ones` counts the
    /// points whose weights of one are in neither.
    #[inline(never)]
    fn add_totals<S: Level>(
        &mut self,
        simd: S,
        sums: &[Biased<S>],
        prints: &[[S::u64s; 4]],
        ones: usize,
    ) {
        at_level!(simd => for i in 0..self.slot.size {
            for j in (0..i + 1).step_by(if self.slot.is_full { 1 } else { i.max(1) }) {
                self.slot.add(i, j, sums[i * (i + 1) / 2 + j].total(self.lengths[i] * self.lengths[j]));
            }
            let totals = &mut self.totals[i];
            for k in 0..4 {
                let start = totals[k].wrapping_add(if i == 0 { fingerprint(1.0)[k].wrapping_mul(ones as u64) } else { 0 });
                totals[k] = cast_slice(&[prints[i][k]]).iter().fold(start, |sum, &x| sum.wrapping_add(x));
            }
        });
        self.slot.add(0, 0, (ones as f64).into());
    }

    #[cfg_attr(optimised, inline(always))]
    fn sum<S: Level, const DIM: usize, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        points: Points<'_>,
        shares: &[f64],
    ) -> bool {
        let (one, lengths, origin) = (
            Double::splat(simd, Double::ONE),
            &self.lengths[..=DIM],
            &self.origin[..DIM],
        );
        let (mut weights, mut greatest) =
            (Biased::new(simd, lengths[0] * lengths[0]), [one.low; DIM]);
        let (mut sums, mut products) = ([weights; DIM], [[weights; DIM]; DIM]);
        let mut negated = [one.low; DIM];
        for i in 0..DIM {
            negated[i] = one.low - origin[i];
            sums[i] = Biased::new(simd, lengths[0] * lengths[i + 1]);
            for j in 0..DIM {
                products[i][j] = Biased::new(simd, lengths[i + 1] * lengths[j + 1]);
            }
        }
        let (zero, mut prints) = (one.low.raw[0], [[S::u64s::zeroed(); 4]; FEW + 1]);
        for_each_offset(
            simd,
            points,
            &[0.0; DIM],
            shares.chunks_exact(S::F64_LANES),
            #[inline(always)]
            |mut x: [Lanes<S>; DIM], shares| {
                // Each loop is small enough to be unrolled, which one up to i would not be.
                let (weight, mut z, mut weighted) =
                    (Lanes::load(simd, shares), [one; DIM], [one; DIM]);
                for i in 0..DIM {
                    z[i] = Double::sum(x[i], negated[i]);
                    weighted[i] = z[i].scaled(weight);
                }
                for i in 0..DIM {
                    if WEIGHTED {
                        sums[i].add_product(weighted[i], one);
                    } else {
                        sums[i].add(z[i].high, one.high);
                        greatest[i] = greatest[i].max(z[i].high.abs());
                    }
                }
                for i in 0..DIM {
                    for j in 0..DIM {
                        match j <= i {
                            true if WEIGHTED => products[i][j].add_product(weighted[i], z[j]),
                            true => products[i][j].add(z[i].high, z[j].high),
                            false => {}
                        }
                    }
                }
                if WEIGHTED {
                    weights.add(weight, one.high);
                    add_fingerprints(&mut prints[0], weight);
                    for x in &mut x {
                        x.raw = [simd.select_f64s(
                            simd.equal_f64s(weight.raw[0], zero),
                            zero,
                            x.raw[0],
                        )];
                    }
                }
                for i in 0..DIM {
                    add_fingerprints(&mut prints[i + 1], x[i]);
                }
            },
        );
        // An offset from 0, or of less than half the origin, is exact (Sterbenz 1974).
        let mut excess = one.low;
        for i in 0..DIM {
            let limit = if origin[i] == 0.0 {
                f64::INFINITY
            } else {
                0.499 * origin[i].abs()
            };
            excess = excess.max(greatest[i] - limit);
        }
        if excess.sum() != 0.0 {
            return false;
        }
        // What is indexed in a long loop stays in memory, so the sums move out first.
        let (mut ends, mut bits) = ([weights; (FEW + 1) * (FEW + 2) / 2], [prints[0]; FEW + 1]);
        for i in 0..DIM {
            let row = &mut ends[(i + 1) * (i + 2) / 2..];
            (row[0], bits[i + 1]) = (sums[i], prints[i + 1]);
            for j in 0..DIM {
                if j <= i {
                    row[j + 1] = products[i][j];
                }
            }
        }
        self.add_totals(simd, &ends, &bits, if WEIGHTED { 0 } else { shares.len() });
        true
    }
}

#[cfg_attr(optimised, inline(always))]
fn add_fingerprints<S: Level>(sums: &mut [S::u64s; 4], x: Lanes<S>) {
    let terms = fingerprints(x);
    for k in 0..4 {
        sums[k] = x.simd.add_u64s(sums[k], terms[k]);
    }
}
