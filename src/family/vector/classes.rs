//! What the multinomial and the Dirichlet-multinomial share: counts in classes, with a fixed sum.

use std::collections::BinaryHeap;

use nalgebra::{DMatrix, DVector};
use rand::Rng;

use crate::arguments::Entries;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::family::scalar::counting::Counting;
use crate::special::{Share, Sum, with_rest};
use crate::variate::BinomialVariate;

/// Whether `counts` sum to `trials`. Panics if they are not of `classes` classes.
#[inline]
#[track_caller]
pub(super) fn sum_to(counts: &Entries<'_, u64>, classes: usize, trials: u64) -> bool {
    check::assert_point_length(counts.len(), classes);
    counts.iter().map(|&k| u128::from(k)).sum::<u128>() == trials.into()
}

/// The sum of the weights after each one, taken from the end so that nothing is subtracted.
pub(super) fn suffix_sums(weights: &[f64]) -> Vec<f64> {
    let (mut sums, mut sum) = (vec![0.0; weights.len()], Sum::default());
    for (later, &weight) in sums.iter_mut().zip(weights).rev() {
        *later = sum.value();
        sum.add(weight);
    }
    sums
}

/// A multinomial draw: each class is a binomial in the trials that the earlier ones leave.
pub(super) fn sample_counts<R: Rng + ?Sized>(
    rng: &mut R,
    trials: u64,
    weights: &[f64],
    suffix_sums: &[f64],
) -> DVector<u64> {
    let mut left = trials;
    DVector::from_fn(weights.len(), |i, _| {
        let count = if left == 0 || suffix_sums[i] == 0.0 {
            left
        } else {
            BinomialVariate::new(left, Share::split(weights[i], suffix_sums[i])).sample(rng)
        };
        left -= count;
        count
    })
}

/// The counts that maximise ∏ wᵏ/k!, for weights of positive and finite sum.
///
/// This is D'Hondt's apportionment: every class gets the whole part of its quota, and each trial
/// that remains goes to the greatest w/(k + 1).
pub(super) fn apportion(trials: u64, weights: &[f64]) -> DVector<u64> {
    let total = Sum::of(weights.iter().copied());
    // The margin keeps rounded quotas from exceeding the trials.
    let quota = |i: usize| weights[i] / total * trials as f64 * (1.0 - 8.0 * f64::EPSILON);
    let mut counts = DVector::from_fn(weights.len(), |i, _| quota(i) as u64);
    // Floats that are not negative are ordered as their bits are.
    let claim = |i: usize, count: u64| {
        (
            (weights[i] / total / (count as f64 + 1.0)).abs().to_bits(),
            i,
        )
    };
    let mut claims: BinaryHeap<_> = (0..weights.len()).map(|i| claim(i, counts[i])).collect();
    for _ in counts.sum()..trials {
        if let Some(mut greatest) = claims.peek_mut() {
            let class = greatest.1;
            counts[class] += 1;
            *greatest = claim(class, counts[class]);
        }
    }
    counts
}

/// The probability of each class, and that of all the others.
pub(super) fn class_shares(weights: &[f64]) -> impl Iterator<Item = [Share; 2]> {
    with_rest(weights.iter().copied()).map(|(weight, rest)| Share::split(weight, rest))
}

/// The diagonal of [`covariance`].
pub(super) fn variances(weights: &[f64], scale: f64) -> impl Iterator<Item = f64> {
    class_shares(weights).map(move |[p, q]| scale * p.value * q.value)
}

/// `scale` · (diag(p) − ppᵀ), where p are the weights over their sum.
pub(super) fn fill_covariance(covariance: &mut [f64], weights: &[f64], scale: f64) {
    let total = Sum::of(weights.iter().copied());
    let columns = covariance.chunks_exact_mut(weights.len());
    for ((j, column), variance) in columns.enumerate().zip(variances(weights, scale)) {
        for (entry, weight) in column.iter_mut().zip(weights) {
            *entry = 0.0 - (weight / total) * (weights[j] / total) * scale;
        }
        column[j] = variance;
    }
}

/// [`fill_covariance`], into a new matrix.
pub(super) fn covariance(weights: &[f64], scale: f64) -> DMatrix<f64> {
    let mut covariance = DMatrix::zeros(weights.len(), weights.len());
    fill_covariance(covariance.as_mut_slice(), weights, scale);
    covariance
}

/// The expectation of a class's `cost` under its `marginal`. The entropy is the sum of these, less
/// the constant of the log-mass.
///
/// `pull` is n/(n + Σα), or 0 for the multinomial, and `rest` is 1 less that. Where the marginal is nearly Gaussian, the
/// cost is expanded about the mean as far as its fourth derivative.
pub(super) fn expected_cost(
    marginal: &impl Counting,
    mode: u64,
    [rest, pull]: [f64; 2],
    cost: impl Fn(f64) -> f64,
) -> f64 {
    let outline = marginal.outline();
    if !outline.is_nearly_gaussian() {
        return marginal.expectation(mode, cost);
    }
    let (mean, dispersion) = (outline.mean, outline.variance / outline.mean);
    let second = rest - 0.5 * (1.0 + pull * pull) / mean;
    let third = -rest * (1.0 + pull) / mean;
    let fourth = 2.0 * rest * (1.0 + pull + pull * pull) / mean;
    cost(mean)
        + dispersion * (second / 2.0 + outline.lean * third / 6.0 + dispersion * fourth / 8.0)
}

/// The entry of `class`, or an error that says how many classes there are.
pub(super) fn pick<T>(entries: impl Iterator<Item = T>, class: usize) -> Result<T> {
    let mut classes = 0;
    entries.inspect(|_| classes += 1).nth(class).ok_or_else(|| {
        let message = format_args!("class is {class}, but must be below {classes} (the dimension)");
        Error::new(ErrorKind::OutOfRange, message)
    })
}

/// The concentration of `class` and that of all the others: the shapes of its beta marginal.
pub(super) fn marginal_shapes(concentrations: &[f64], class: usize) -> Result<(f64, f64)> {
    let shapes = pick(with_rest(concentrations.iter().copied()), class)?;
    if concentrations.len() == 1 {
        let message = "concentrations has dimension 1, but must have at least 2 for a marginal";
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(shapes)
}

/// Checks `concentrations`, and returns their sum.
pub(crate) fn total_concentration(
    concentrations: impl Iterator<Item = f64> + Clone,
) -> Result<f64> {
    check::not_empty("concentrations", concentrations.clone().count())?;
    for (i, concentration) in concentrations.clone().enumerate() {
        check::positive(format_args!("concentrations[{i}]"), concentration)?;
    }
    check::finite("the sum of concentrations", Sum::of(concentrations))
}
