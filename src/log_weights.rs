//! Weights held as logs, which may lie far outside the range of floats.

mod batch;

pub use batch::{softmax_columns, softmax_rows};

use std::fmt::Display;

use rand::Rng;

use crate::arguments::Entries;
use crate::check;
use crate::error::{Error, Result};
use crate::kernel::{Extent, exponentiate, with_fused, with_scratch, with_slice, with_slice_mut};
use crate::linalg::{AsVector, AsVectorMut};
use crate::special::{Sum, ln_1p};
use crate::variate::sample_index;

/// The weights that are summed without compensation.
const BLOCK: usize = 256;

/// ln Σ exp(xᵢ), without overflow. It is −∞ for no terms, and NaN if any term is NaN.
///
/// ```
/// use bartlett::log_weights::ln_sum_exp;
///
/// assert_eq!(ln_sum_exp(&[-1000.0, -1000.0]), -1000.0 + 2_f64.ln());
/// ```
pub fn ln_sum_exp(ln_weights: &(impl AsVector + ?Sized)) -> f64 {
    let ln_weights = ln_weights.as_entries();
    // One number, repeated by a stride of 0 any number of times.
    if ln_weights.is_repeated() {
        return ln_weights[0] + (ln_weights.len() as f64).ln();
    }
    with_slice(ln_weights, |ln_weights| {
        let Extent { sum, greatest, .. } = Extent::of(ln_weights, 1.0);
        if sum.is_nan() && ln_weights.iter().any(|x| x.is_nan()) {
            return f64::NAN;
        }
        greatest + excess(ln_weights, greatest)
    })
}

/// Shifts logs of weights in place so that the weights sum to one, and returns the log of their
/// former sum.
///
/// Refuses NaN, +∞, and a list with no finite entry.
///
/// ```
/// let mut ln_weights = [-800.0, -800.0];
/// bartlett::log_weights::normalize_ln_weights(&mut ln_weights)?;
/// assert_eq!(ln_weights, [0.5_f64.ln(); 2]);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub fn normalize_ln_weights(ln_weights: &mut (impl AsVectorMut + ?Sized)) -> Result<f64> {
    change(ln_weights, |ln_weights, _| shift_to_unit_sum(ln_weights))
}

/// Turns logs of weights in place into probabilities, and returns the log of the weights' sum.
///
/// Refuses what [`normalize_ln_weights`] refuses.
///
/// ```
/// let mut weights = [-800.0, f64::NEG_INFINITY, -800.0];
/// bartlett::log_weights::softmax(&mut weights)?;
/// assert_eq!(weights, [0.5, 0.0, 0.5]);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub fn softmax(ln_weights: &mut (impl AsVectorMut + ?Sized)) -> Result<f64> {
    change(ln_weights, |ln_weights, greatest| {
        let sum = Sum::of(
            ln_weights
                .chunks_mut(BLOCK)
                .map(|block| exponentiate(block, greatest)),
        );
        with_fused(
            #[inline(always)]
            || ln_weights.iter_mut().for_each(|entry| *entry /= sum),
        );
        greatest + sum.ln()
    })
}

/// Checks a list, and hands it to `body` with its greatest entry.
#[inline]
fn change(
    ln_weights: &mut (impl AsVectorMut + ?Sized),
    body: impl FnOnce(&mut [f64], f64) -> f64,
) -> Result<f64> {
    let entries = ln_weights.as_entries_mut();
    let length = entries.len();
    with_slice_mut(entries.checked("ln_weights", length)?, |ln_weights| {
        let greatest = checked_greatest(ln_weights.as_entries())?;
        Ok(body(ln_weights, greatest))
    })
}

/// Draws an index with a probability in proportion to exp(`ln_weights[index]`), without allocating.
/// An entry of −∞ is never drawn.
///
/// Refuses what [`normalize_ln_weights`] refuses. To draw many times from the same weights, build a
/// [`Categorical`](crate::Categorical).
///
/// ```
/// let ln_weights = [f64::NEG_INFINITY, -5000.0, -9000.0];
/// let index = bartlett::log_weights::sample_ln_weights(&mut bartlett::rand::rng(), &ln_weights)?;
/// assert_eq!(index, 1);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub fn sample_ln_weights<R: Rng + ?Sized>(
    rng: &mut R,
    ln_weights: &(impl AsVector + ?Sized),
) -> Result<usize> {
    let ln_weights = ln_weights.as_entries();
    let greatest = checked_greatest(ln_weights)?;
    // Most weights in a sampler are the greatest, or far too small for a uniform draw to meet.
    let weights = (0..ln_weights.len()).map(|i| match ln_weights[i] - greatest {
        0.0 => 1.0,
        ..-60.0 => 0.0,
        gap => gap.exp(),
    });
    Ok(sample_index(rng, weights))
}

/// [`normalize_ln_weights`], for entries known to be valid.
pub(crate) fn shift_to_unit_sum(ln_weights: &mut [f64]) -> f64 {
    let greatest = Extent::of(ln_weights, 1.0).greatest;
    let excess = excess(ln_weights, greatest);
    ln_weights
        .iter_mut()
        .for_each(|x| *x = (*x - greatest) - excess);
    greatest + excess
}

/// By how much the log of the sum exceeds the `greatest` log.
fn excess(ln_weights: &[f64], greatest: f64) -> f64 {
    if greatest.is_infinite() {
        return 0.0;
    }
    // The greatest term is left out once, so that `ln_1p` keeps the digits of the rest.
    let mut is_left_out = false;
    with_scratch(ln_weights.len().min(BLOCK), |block| {
        ln_1p(Sum::of(ln_weights.chunks(BLOCK).map(|own| {
            let block = &mut block[..own.len()];
            block.copy_from_slice(own);
            if !is_left_out && own.contains(&greatest) {
                let place = own.iter().take_while(|&&x| x != greatest).count();
                (block[place], is_left_out) = (f64::NEG_INFINITY, true);
            }
            exponentiate(block, greatest)
        })))
    })
}

fn checked_greatest(ln_weights: Entries<'_>) -> Result<f64> {
    check::not_empty("ln_weights", ln_weights.len())?;
    check::readable("ln_weights", ln_weights.len(), 1)?;
    if let Some(Extent { sum, greatest, .. }) =
        ln_weights.as_slice().map(|all| Extent::of(all, 1.0))
        && greatest.is_finite()
        && !sum.is_nan()
    {
        return Ok(greatest);
    }
    let name = |index| format!("ln_weights[{index}]");
    greatest_of_list("ln_weights", ln_weights.iter().copied(), name)
}

/// The greatest entry of one list. Refuses NaN, +∞, and a list with no finite entry.
fn greatest_of_list(
    list: impl Display,
    entries: impl Iterator<Item = f64>,
    name_of_entry: impl Fn(usize) -> String,
) -> Result<f64> {
    let mut greatest = f64::NEG_INFINITY;
    for (index, x) in entries.enumerate() {
        if x.is_nan() || x == f64::INFINITY {
            return Err(Error::out_of_range(
                name_of_entry(index),
                x,
                "be finite or -inf",
            ));
        }
        greatest = greatest.max(x);
    }
    check::finite(format_args!("the greatest of {list}"), greatest)
}
