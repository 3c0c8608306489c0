//! What the fits of the gamma, the beta and the Dirichlet need of their data.

use std::ops::Range;

use super::deviance::unit_deviance;
use crate::kernel::moments::Extent;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::special::{Sum, unit_deviance_of_quotient};

/// The values that are read at once.
const BLOCK: usize = 256;

/// The mean of `count` positive values, and ln(mean) − mean(ln), which is 0 if they are all equal.
/// `read` writes a range of them. Both are NaN if one is not positive and finite.
pub fn mean_and_shortfall(count: usize, read: &dyn Fn(Range<usize>, &mut [f64])) -> (f64, f64) {
    let share = (count as f64).recip();
    let ranges = (0..count)
        .step_by(BLOCK)
        .map(|first| first..count.min(first + BLOCK));
    with_scratch(count.min(BLOCK).next_multiple_of(MAX_WIDTH), |block| {
        let (mut mean, mut least, mut greatest) = (Sum::default(), f64::MAX, 0.0);
        for range in ranges.clone() {
            let block = &mut block[..range.len()];
            read(range, block);
            let own = Extent::of(block, share);
            if own.least <= 0.0 || own.greatest == f64::INFINITY || own.sum.is_nan() {
                return (f64::NAN, f64::NAN);
            }
            mean.add(own.sum);
            (least, greatest) = (own.least.min(least), own.greatest.max(greatest));
        }
        let (mean, mut total) = (mean.value().min(greatest).max(least), Sum::default());
        // Lanes take only ratios that are normal numbers.
        let is_ordinary = (1e-300..1e300).contains(&mean) && least / mean > 1e-300;
        for range in ranges {
            block[range.len()..].fill(mean);
            read(range.clone(), &mut block[..range.len()]);
            total.add(match is_ordinary {
                true => deviances(block, mean),
                false => (block.iter().map(|&x| unit_deviance_of_quotient(x, mean))).sum(),
            });
        }
        (mean, share * total.value())
    })
}

fn deviances(block: &[f64], mean: f64) -> f64 {
    dispatch!(simd => sum_deviances(simd, block, mean))
}

#[cfg_attr(optimised, inline(always))]
fn sum_deviances<S: Level>(simd: S, block: &[f64], mean: f64) -> f64 {
    let (mut sum, reciprocal) = (Wide::splat(simd, 0.0), mean.recip());
    for values in block.chunks_exact(Wide::<S>::WIDTH) {
        let x = Wide::load(simd, values);
        sum = sum + unit_deviance((x - mean) * reciprocal, (x * reciprocal).ln());
    }
    sum.sum()
}
