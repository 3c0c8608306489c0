//! Goodness of fit, on both sides of every change of algorithm, and pinned streams.
//!
//! There are under 300 assertions, each with a false-alarm rate of 1e-6.

use std::convert::Infallible;
use std::fmt::Debug;

use bartlett::Result;
use bartlett::prelude::*;
use bartlett::rand::{Rng, TryRng};

use crate::support::fit::{assert_counts, assert_follows, assert_follows_pmf, assert_mean};
use crate::support::{TestRng, rng};

const DRAWS: usize = 100_000;

/// Pearson's test on cells between quantiles. Where the family is wide, the last four bits of a draw
/// must be uniform too.
fn assert_fits<F: Tails<Point = u64> + Debug>(family: &F, draws: impl Iterator<Item = u64>) {
    let body = (1..40).map(|i| f64::from(i) / 40.0);
    let levels = [3e-4, 3e-3].into_iter().chain(body).chain([0.997, 0.9997]);
    let mut edges: Vec<u64> = levels.map(|p| family.quantile(p).unwrap()).collect();
    let is_wide = family.density(&edges[0]) < 1e-5 && family.density(&edges[21]) < 1e-4;
    edges.dedup();
    let (mut cells, mut last_bits) = (vec![0; edges.len() + 1], [0; 16]);
    for k in draws.take(DRAWS) {
        cells[edges.partition_point(|&edge| edge < k)] += 1;
        last_bits[k as usize % 16] += 1;
    }
    let cdf: Vec<_> = [0.0]
        .into_iter()
        .chain(edges.iter().map(|&k| family.cdf(k)))
        .chain([1.0])
        .collect();
    let probabilities: Vec<_> = cdf.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_counts(format!("{family:?}"), &cells, &probabilities);
    if is_wide {
        assert_counts(
            format!("last bits of {family:?}"),
            &last_bits,
            &[1.0 / 16.0; 16],
        );
    }
}

fn check<F: Tails<Point = u64> + Distribution<u64> + Debug>(family: F) {
    assert_fits(&family, (&family).sample_iter(rng(7)));
}

#[test]
fn poisson() -> Result<()> {
    for rate in [
        0.02, 9.9, 10.0, 11.9, 12.0, 700.0, 1e12, 1.1e12, 4e16, 1.844e19,
    ] {
        check(Poisson::new(rate)?);
    }
    Ok(())
}

#[test]
fn binomial() -> Result<()> {
    for trials in [21, 170, 171, 25_000_000, 100_000_000_000_000, u64::MAX] {
        for mean in [0.4, 9.9, 10.1] {
            check(Binomial::new(trials, mean / trials as f64)?);
        }
        check(Binomial::new(trials, 0.37)?);
        check(Binomial::new(trials, 1.0 - 2e-7)?);
    }
    Ok(())
}

#[test]
fn negative_binomial() -> Result<()> {
    for (successes, p) in [
        (0.002, 0.01),
        (0.7, 0.4),
        (1.0, 0.08),
        (25.0, 0.6),
        (3.0, 1e-12),
        (1e18, 0.5),
    ] {
        check(NegativeBinomial::new(successes, p)?);
    }
    Ok(())
}

#[test]
fn hypergeometric() -> Result<()> {
    let large = 100_000_000_000_000;
    for (size, marked, draws) in [
        (120, 60, 57),
        (10_000, 77, 77),
        (10_000, 9923, 77),
        (10_000, 9923, 9900),
        (1000, 99, 100),
        (1000, 100, 100),
        (1000, 901, 100),
        (1000, 900, 100),
        (40, 20, 20),
        (large, large / 3, 900),
        (u64::MAX, u64::MAX / 3, u64::MAX / 2),
    ] {
        check(Hypergeometric::new(size, marked, draws)?);
    }
    Ok(())
}

#[test]
fn beta_binomial() -> Result<()> {
    for (a, b) in [
        (1e-320, 3e-320),
        (0.002, 0.01),
        (0.049, 0.6),
        (0.05, 0.6),
        (7.0, 2.5),
        (1e18, 3e17),
    ] {
        check(BetaBinomial::new(40, a, b)?);
        check(BetaBinomial::new(1 << 60, a, b)?);
    }
    Ok(())
}

#[test]
fn finite_families() -> Result<()> {
    let (coin, die) = (Bernoulli::new(0.13)?, DiscreteUniform::new(-3..=7)?);
    assert_follows_pmf(
        "coin",
        coin.sample_iter(rng(1)).take(DRAWS),
        [false, true],
        |&x| coin.pmf(x),
    );
    assert_follows_pmf("die", die.sample_iter(rng(2)).take(DRAWS), -3..=7, |&x| {
        die.pmf(x)
    });
    for scale in [1.0, 5e-324, 2e307] {
        let classes = Categorical::new([0.0, 3.0, 6.0, 0.0, 1.0, 0.0].map(|w| w * scale))?;
        let draws = (&classes).sample_iter(rng(3)).take(DRAWS);
        assert_follows_pmf(scale, draws, 0..6, |&i| [0.0, 0.3, 0.6, 0.0, 0.1, 0.0][i]);
    }
    Ok(())
}

/// A generator whose first word is all ones.
struct OnesFirst(Option<u64>, TestRng);

impl TryRng for OnesFirst {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| word as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0.take().unwrap_or_else(|| self.1.next_u64()))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.1.try_fill_bytes(bytes)
    }
}

#[test]
fn the_greatest_uniform_gives_a_plausible_draw() -> Result<()> {
    let ones = || OnesFirst(Some(u64::MAX), rng(1));
    assert!(Binomial::new(25_000_000, 2e-10)?.sample(&mut ones()) < 10);
    assert!(Poisson::new(9.0)?.sample(&mut ones()) < 50);
    assert!(Hypergeometric::new(10_000, 77, 77)?.sample(&mut ones()) < 20);
    assert_eq!(
        Multinomial::new(9, [0.3, 0.6, 0.1, 0.0])?.sample(&mut ones())[3],
        0
    );
    let ln_weights = [0.1, 0.3, f64::NEG_INFINITY];
    assert_eq!(
        bartlett::log_weights::sample_ln_weights(&mut ones(), &ln_weights)?,
        1
    );
    Ok(())
}

#[test]
fn counts_in_classes_follow_their_masses() -> Result<()> {
    let support = || crate::counts::simplex::compositions(5, 4).into_iter();
    let plain = Multinomial::new(5, [0.3, 0.6, 0.1, 0.0])?;
    let draws = (&plain)
        .sample_iter(rng(4))
        .take(DRAWS)
        .map(|x| x.as_slice().to_vec());
    assert_follows_pmf("multinomial", draws, support(), |x| plain.pmf(x));
    for concentrations in [[0.4, 2.0, 1.0, 5.5], [2e-4, 1e-4, 5e-4, 0.01]] {
        let mixed = DirichletMultinomial::new(5, concentrations)?;
        let draws = (&mixed)
            .sample_iter(rng(5))
            .take(DRAWS)
            .map(|x| x.as_slice().to_vec());
        assert_follows_pmf("Dirichlet-multinomial", draws, support(), |x| mixed.pmf(x));
    }
    let huge = Multinomial::new(u64::MAX, [0.7, 1e-18, 0.3, 2e-19])?;
    for class in 0..4 {
        assert_fits(
            &huge.marginal(class)?,
            (&huge).sample_iter(rng(6)).map(|x| x[class]),
        );
    }
    Ok(())
}

/// P(ln X ≤ y) for a beta X. Where X underflows, the tail is in proportion to Xᵃ.
fn cdf_of_log(beta: &Beta, y: f64) -> f64 {
    let floor = -600.0_f64;
    beta.cdf(y.max(floor).exp()) * (beta.a() * (y - floor).min(0.0)).exp()
}

#[test]
fn dirichlet_classes_follow_their_betas() -> Result<()> {
    for concentrations in [
        [2e-4, 1e-4, 5e-4],
        [0.01; 3],
        [0.049, 0.3, 2.0],
        [0.05, 0.3, 2.0],
        [1.0, 40.0, 1e15],
    ] {
        let family = Dirichlet::new(concentrations)?;
        let mut rng = rng(8);
        let logs: Vec<_> = (0..DRAWS / 4).map(|_| family.sample_ln(&mut rng)).collect();
        let draws: Vec<_> = (&family).sample_iter(rng).take(DRAWS / 4).collect();
        assert!(draws.iter().all(|draw| family.ln_pdf(draw).is_finite()));
        for class in 0..3 {
            let beta = family.marginal(class)?;
            let (name, mirror) = (format!("{beta:?}"), Beta::new(beta.b(), beta.a())?);
            // A weight near 1 rounds to it, so there the test is on the sum of the others.
            let uniform = |logs: &[f64]| match logs[class] {
                y if y < -0.7 => cdf_of_log(&beta, y),
                _ => {
                    let others = [1, 2].map(|i| logs[(class + i) % 3]);
                    1.0 - cdf_of_log(&mirror, bartlett::log_weights::ln_sum_exp(&others))
                }
            };
            let uniforms: Vec<_> = logs.iter().map(|logs| uniform(logs.as_slice())).collect();
            assert_follows(&name, &uniforms, |u| u);
            if concentrations[0] >= 0.04 {
                let uniforms: Vec<_> = draws
                    .iter()
                    .map(|x| uniform(x.map(f64::ln).as_slice()))
                    .collect();
                assert_follows(&name, &uniforms, |u| u);
            } else {
                assert_mean(
                    &name,
                    &Vec::from_iter(draws.iter().map(|x| x[class])),
                    beta.mean(),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn streams_are_pinned() -> Result<()> {
    fn first<T: Debug>(family: impl Distribution<T>) -> String {
        format!("{:?}", Vec::from_iter(family.sample_iter(rng(42)).take(4)))
    }
    let streams = [
        first(Bernoulli::new(0.6)?),
        first(DiscreteUniform::new(-9..=9)?),
        first(Categorical::new([3.0, 2.0, 4.0, 1.0])?),
        first(Poisson::new(4.5)?),
        first(Poisson::new(4e16)?),
        first(Binomial::new(100, 0.3)?),
        first(Binomial::new(1 << 40, 3e-12)?),
        first(Binomial::new(1 << 40, 0.7)?),
        first(NegativeBinomial::new(2.5, 0.1)?),
        first(Hypergeometric::new(50, 10, 20)?),
        first(Hypergeometric::new(500, 200, 100)?),
        first(BetaBinomial::new(50, 2.0, 0.7)?),
        first(Multinomial::new(20, [1.0, 2.0, 3.0])?.map(|x| (x[0], x[1]))),
        first(DirichletMultinomial::new(20, [1.0, 2.0, 3.0])?.map(|x| (x[0], x[1]))),
        first(Dirichlet::new([0.5, 2.0, 3.0])?.map(|x| x[1] as f32)),
    ];
    let pinned = [
        "[false, true, false, false]",
        "[6, -3, 9, 4]",
        "[3, 1, 2, 0]",
        "[6, 3, 10, 5]",
        "[40000000201569723, 40000000184229153, 39999999735327055, 40000000033523658]",
        "[35, 34, 24, 31]",
        "[5, 2, 8, 4]",
        "[769657655277, 769657696920, 769658775126, 769658058909]",
        "[40, 27, 4, 43]",
        "[5, 3, 7, 5]",
        "[38, 41, 47, 45]",
        "[43, 39, 46, 49]",
        "[(5, 5), (7, 6), (5, 6), (1, 8)]",
        "[(4, 2), (6, 1), (2, 14), (1, 11)]",
        "[0.22018407, 0.1961517, 0.8008027, 0.15420571]",
    ];
    assert_eq!(streams[..], pinned[..]);
    Ok(())
}
