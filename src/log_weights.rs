//! Weights held as logs, which may lie far outside the range of floats.

mod batch;

pub use batch::{softmax_columns, softmax_rows};

use std::fmt::Display;

use rand::Rng;

use crate::check;
use crate::error::{Error, Result};
use crate::kernel::{exponentiate, with_scratch, with_slice_mut};
use crate::linalg::{AsVector, AsVectorMut};
use crate::special::{Sum, index_of_greatest, ln_1p};
use crate::variate::sample_index;

/// The weights that are summed without compensation.
const BLOCK: usize = 64;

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
    if ln_weights.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    let (greatest, ln_relative_sum) = greatest_and_excess(ln_weights.len(), |i| ln_weights[i]);
    greatest + ln_relative_sum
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
        ln_weights.iter_mut().for_each(|entry| *entry /= sum);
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
        let greatest = checked_greatest(ln_weights.iter().copied())?;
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
    let greatest = checked_greatest(ln_weights.iter().copied())?;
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
    let (greatest, excess) = greatest_and_excess(ln_weights.len(), |i| ln_weights[i]);
    ln_weights
        .iter_mut()
        .for_each(|x| *x = (*x - greatest) - excess);
    greatest + excess
}

/// The greatest log, and by how much the log of the sum exceeds it.
fn greatest_and_excess(count: usize, ln_weight: impl Fn(usize) -> f64) -> (f64, f64) {
    let index = index_of_greatest((0..count).map(&ln_weight));
    let greatest = if count == 0 {
        f64::NEG_INFINITY
    } else {
        ln_weight(index)
    };
    if greatest.is_infinite() {
        return (greatest, 0.0);
    }
    with_scratch(count.min(BLOCK), |block| {
        let rest = (0..count).step_by(BLOCK).map(|first| {
            let block = &mut block[..BLOCK.min(count - first)];
            for (i, x) in (first..).zip(&mut *block) {
                *x = if i == index {
                    f64::NEG_INFINITY
                } else {
                    ln_weight(i)
                };
            }
            exponentiate(block, greatest)
        });
        (greatest, ln_1p(Sum::of(rest)))
    })
}

fn checked_greatest(ln_weights: impl ExactSizeIterator<Item = f64>) -> Result<f64> {
    check::not_empty("ln_weights", ln_weights.len())?;
    check::readable("ln_weights", ln_weights.len(), 1)?;
    let name = |index| format!("ln_weights[{index}]");
    greatest_of_list("ln_weights", ln_weights, name)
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
