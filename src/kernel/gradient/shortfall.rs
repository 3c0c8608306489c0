//! What the fits of the gamma, the beta and the Dirichlet need of their data.

use super::deviance::unit_deviance;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::special::{Sum, unit_deviance_of_quotient};

/// The values that are read at once.
const BLOCK: usize = 256;

/// The mean of `count` positive values, and ln(mean) − mean(ln), which is 0 if they are all equal.
pub fn mean_and_shortfall(count: usize, value: impl Fn(usize) -> f64) -> (f64, f64) {
    let share = (count as f64).recip();
    let (mut mean, mut least, mut greatest) = (Sum::default(), f64::MAX, 0.0);
    for x in (0..count).map(&value) {
        mean.add(share * x);
        (least, greatest) = (
            if x < least { x } else { least },
            if x > greatest { x } else { greatest },
        );
    }
    let (mean, mut total) = (mean.value().min(greatest).max(least), Sum::default());
    // Lanes take only ratios that are normal numbers.
    let is_ordinary = (1e-300..1e300).contains(&mean) && least / mean > 1e-300;
    with_scratch(count.min(BLOCK).next_multiple_of(MAX_WIDTH), |block| {
        for first in (0..count).step_by(BLOCK) {
            for (i, x) in (first..).zip(&mut *block) {
                *x = if i < count { value(i) } else { mean };
            }
            total.add(match is_ordinary {
                true => deviances(block, mean),
                false => block
                    .iter()
                    .map(|&x| unit_deviance_of_quotient(x, mean))
                    .sum(),
            });
        }
    });
    (mean, share * total.value())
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
