//! Goodness-of-fit tests for samplers.
//!
//! Every threshold is a bound in closed form, so that none relies on the library's own tails. A
//! correct sampler fails an assertion on at most about [`FALSE_ALARM`] of all seeds.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

/// The false-alarm rate of one assertion.
pub const FALSE_ALARM: f64 = 1e-6;

/// Cells are pooled until they expect this many draws, for the χ² approximation to hold.
const LEAST_EXPECTED: f64 = 20.0;

/// The one-sample Kolmogorov–Smirnov test of `draws` against a continuous `cdf`.
#[track_caller]
pub fn assert_follows(name: impl Display, draws: &[f64], cdf: impl Fn(f64) -> f64) {
    let n = draws.len() as f64;
    let limit = distance_limit(n);
    for (rank, x) in sorted(&name, draws).into_iter().enumerate() {
        let (p, below) = (cdf(x), rank as f64 / n);
        assert!(
            p - below <= limit && below + 1.0 / n - p <= limit,
            "{name}: the cdf at {x:e} is {p}, but {below} of the draws lie below (limit {limit:.4})"
        );
    }
}

/// The two-sample Kolmogorov–Smirnov test. Ties are allowed, and only lower the false-alarm rate.
#[track_caller]
pub fn assert_same_law(name: impl Display, first: &[f64], second: &[f64]) {
    let (first, second) = (sorted(&name, first), sorted(&name, second));
    let (n, m) = (first.len() as f64, second.len() as f64);
    let limit = distance_limit(n * m / (n + m));
    let share = |draws: &[f64], x| draws.partition_point(|&y| y <= x) as f64 / draws.len() as f64;
    for &x in first.iter().chain(&second) {
        let (p, q) = (share(&first, x), share(&second, x));
        assert!(
            (p - q).abs() <= limit,
            "{name}: {p} of one sample and {q} of the other lie up to {x:e} (limit {limit:.4})"
        );
    }
}

/// Pearson's χ² test of the `observed` count in each cell against its probability.
///
/// Neighbouring cells are pooled while they are small. A cell of probability zero must be empty.
#[track_caller]
pub fn assert_counts(name: impl Display, observed: &[u64], probabilities: &[f64]) {
    assert_eq!(observed.len(), probabilities.len(), "{name}: cells");
    let mass: f64 = probabilities.iter().sum();
    assert!((mass - 1.0).abs() < 1e-6, "{name}: the mass is {mass}");
    let total = observed.iter().sum::<u64>() as f64;
    assert!(total > 0.0, "{name}: no draws");

    let mut pools = vec![(0.0, 0.0)];
    let mut remaining = total * mass;
    for (cell, (&count, &p)) in observed.iter().zip(probabilities).enumerate() {
        assert!(p > 0.0 || count == 0, "{name}: cell {cell} is impossible");
        let pool = pools.last_mut().expect("there is always a pool");
        *pool = (pool.0 + count as f64, pool.1 + total * p);
        remaining -= total * p;
        if pool.1 >= LEAST_EXPECTED && remaining >= LEAST_EXPECTED {
            pools.push((0.0, 0.0));
        }
    }
    let term = |&(count, expected): &(f64, f64)| (count - expected).powi(2) / expected;
    let statistic: f64 = pools.iter().map(term).sum();
    let dof = (pools.len() - 1).max(1) as f64;
    // Chernoff's bound on the upper tail of χ².
    let ln_tail = (dof - statistic + dof * (statistic / dof).ln()) / 2.0;
    assert!(
        statistic <= dof || ln_tail >= FALSE_ALARM.ln(),
        "{name}: χ² is {statistic:.1} on {dof} degrees of freedom"
    );
}

/// [`assert_counts`] with one cell for each value of `support`, and one for all other values.
#[track_caller]
pub fn assert_follows_pmf<T: Ord + Debug>(
    name: impl Display,
    draws: impl IntoIterator<Item = T>,
    support: impl IntoIterator<Item = T>,
    pmf: impl Fn(&T) -> f64,
) {
    let mut tally = BTreeMap::new();
    for draw in draws {
        *tally.entry(draw).or_insert(0) += 1;
    }
    let cell = |value| (tally.remove(&value).unwrap_or(0), pmf(&value));
    let (mut observed, mut probabilities): (Vec<_>, Vec<_>) = support.into_iter().map(cell).unzip();
    for value in tally.keys() {
        assert!(pmf(value) > 0.0, "{name}: {value:?} is impossible");
    }
    observed.push(tally.values().sum());
    probabilities.push((1.0 - probabilities.iter().sum::<f64>()).max(f64::EPSILON));
    assert_counts(name, &observed, &probabilities);
}

/// The z test that `draws`, which need a finite fourth moment, have the given `mean`.
#[track_caller]
pub fn assert_mean(name: impl Display, draws: &[f64], mean: f64) {
    let n = draws.len() as f64;
    let bias = draws.iter().map(|x| x - mean).sum::<f64>() / n;
    let scatter: f64 = draws.iter().map(|x| (x - mean - bias).powi(2)).sum();
    // P(|Z| > z) ≤ 2 exp(−z²/2).
    let limit = (2.0 * (2.0 / FALSE_ALARM).ln() * scatter).sqrt() / n;
    assert!(
        bias.abs() <= limit,
        "{name}: the draws miss the mean {mean} by {bias:e} (limit {limit:e})"
    );
}

/// The Dvoretzky–Kiefer–Wolfowitz inequality with Massart's constant: P(distance > ε) ≤ 2 exp(−2nε²).
fn distance_limit(n: f64) -> f64 {
    ((2.0 / FALSE_ALARM).ln() / (2.0 * n)).sqrt()
}

#[track_caller]
fn sorted(name: impl Display, draws: &[f64]) -> Vec<f64> {
    assert!(!draws.is_empty(), "{name}: no draws");
    assert!(!draws.iter().any(|x| x.is_nan()), "{name}: a draw is NaN");
    let mut draws = draws.to_vec();
    draws.sort_by(f64::total_cmp);
    draws
}
