//! Each count family against plain sums of its own masses.

use std::fmt::Debug;

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::prelude::*;

/// `points` are ascending, and hold all but a negligible part of the mass.
fn tails_and_quantiles_follow_the_masses<F: Tails<Point: Debug + PartialEq> + Debug>(
    family: &F,
    points: &[F::Point],
) {
    let masses: Vec<f64> = points.iter().map(|x| family.density(x)).collect();
    let stride = points.len() / 60 + 1;
    for (i, &x) in points.iter().enumerate().step_by(stride) {
        let (lower, upper): (f64, f64) = (masses[..=i].iter().sum(), masses[i + 1..].iter().sum());
        assert_relative_eq!(family.cdf(x), lower, epsilon = 1e-40, max_relative = 1e-12);
        assert_relative_eq!(family.sf(x), upper, epsilon = 1e-40, max_relative = 1e-12);
        if masses[i] > 1e-12 {
            let is_last = upper == 0.0;
            assert_eq!(family.inverse_sf(family.sf(x)), Ok(x), "{family:?}");
            assert_eq!(family.quantile(family.cdf(x)), Ok(x), "{family:?}");
            let next = family.quantile(family.cdf(x).next_up());
            assert!(is_last || next.unwrap() != x, "{family:?} at {x:?}");
        }
    }
}

/// The mean, the variance and the entropy of these values and masses.
fn summaries(table: &[(f64, f64)]) -> [f64; 3] {
    let expect = |f: &dyn Fn(f64, f64) -> f64| {
        let possible = table.iter().filter(|&&(_, p)| p > 0.0);
        possible.map(|&(x, p)| p * f(x, p)).sum::<f64>()
    };
    let mean = expect(&|x, _| x);
    [
        mean,
        expect(&|x, _| (x - mean).powi(2)),
        expect(&|_, p| -p.ln()),
    ]
}

macro_rules! check {
    ($family:expr, $points:expr) => {{
        let (family, points) = ($family, Vec::from_iter($points));
        tails_and_quantiles_follow_the_masses(&family, &points);
        let table: Vec<_> = points
            .iter()
            .map(|&x| (x as i64 as f64, family.pmf(x)))
            .collect();
        let stated = [family.mean(), family.variance(), family.entropy()];
        assert_relative_eq!(
            stated[..],
            summaries(&table)[..],
            epsilon = 1e-15,
            max_relative = 1e-12
        );
        let peak = family.pmf(family.mode());
        assert!(
            table.iter().all(|&(_, p)| p <= peak * (1.0 + 1e-13)),
            "{family:?}"
        );
    }};
}

#[test]
fn short_supports() -> Result<()> {
    check!(Bernoulli::new(0.37)?, [false, true]);
    check!(DiscreteUniform::new(-4..=8)?, -6..=10);
    check!(Categorical::new([0.0, 2.5, 0.1, 0.0, 7.0, 1.2, 0.0])?, 0..9);
    for (trials, p) in [(1, 0.2), (23, 0.83), (170, 0.4), (171, 0.4), (900, 0.999)] {
        check!(Binomial::new(trials, p)?, 0..=trials);
    }
    for (size, marked, draws) in [(8, 4, 4), (170, 150, 60), (171, 20, 160), (10_000, 77, 77)] {
        check!(Hypergeometric::new(size, marked, draws)?, 0..=draws);
    }
    check!(
        Hypergeometric::new(100_000_000_000_000, 31_000_000_000_000, 900)?,
        0..=900
    );
    Ok(())
}

#[test]
fn endless_supports() -> Result<()> {
    for rate in [1e-3, 3.7, 168.0] {
        check!(Poisson::new(rate)?, 0..600);
    }
    for (successes, p) in [(0.2, 0.3), (1.0, 0.5), (44.5, 0.9), (0.6, 0.004)] {
        check!(NegativeBinomial::new(successes, p)?, 0..40_000);
    }
    Ok(())
}

/// These are wide enough to be summed by panels.
#[test]
fn long_sums_match_plain_ones() -> Result<()> {
    let shapes = [
        (0.02, 0.3),
        (1e-25, 1e-24),
        (1.0, 1.0),
        (0.4, 6.0),
        (9.0, 0.1),
        (2.5, 1.5),
        (300.0, 80.0),
    ];
    for (a, b) in shapes {
        check!(BetaBinomial::new(17, a, b)?, 0..=17);
        check!(BetaBinomial::new(30_000, a, b)?, 0..=30_000);
    }
    check!(
        Hypergeometric::new(9_000_000, 4_000_000, 2_000_000)?,
        878_000..900_000
    );
    Ok(())
}

/// The variances straddle 1e6, where Edgeworth's series takes over.
#[test]
fn entropy_is_continuous_where_its_method_changes() -> Result<()> {
    let entropies = |size: f64| -> Result<[f64; 3]> {
        Ok([
            Poisson::new(size)?.entropy(),
            NegativeBinomial::new(size, 0.2)?.entropy(),
            BetaBinomial::new(1 << 50, size, 3e6)?.entropy(),
        ])
    };
    assert_relative_eq!(
        entropies(1e6)?[..],
        entropies(1e6_f64.next_up())?[..],
        epsilon = 1e-12
    );
    Ok(())
}

#[test]
fn divergences_are_sums_of_masses() -> Result<()> {
    macro_rules! check_divergence {
        ($first:expr, $second:expr, $points:expr) => {{
            let (p, q) = ($first, $second);
            let sum: f64 = $points
                .map(|x| p.pmf(x) * (p.ln_pmf(x) - q.ln_pmf(x)))
                .sum();
            assert_relative_eq!(p.kl_divergence(&q)?, sum, max_relative = 1e-12);
            assert_eq!(p.kl_divergence(&p)?, 0.0);
        }};
    }
    check_divergence!(
        Bernoulli::new(0.2)?,
        Bernoulli::new(0.7)?,
        [false, true].into_iter()
    );
    check_divergence!(Poisson::new(3.5)?, Poisson::new(8.0)?, 0..99);
    check_divergence!(Binomial::new(12, 0.3)?, Binomial::new(12, 0.55)?, 0..=12);
    check_divergence!(
        NegativeBinomial::new(2.5, 0.4)?,
        NegativeBinomial::new(2.5, 0.7)?,
        0..200
    );
    check_divergence!(
        DiscreteUniform::new(1..=4)?,
        DiscreteUniform::new(-3..=9)?,
        1..=4
    );
    check_divergence!(
        Categorical::new([1.0, 5.0, 2.0])?,
        Categorical::new([3.0, 0.2, 2.0])?,
        0..3
    );
    check_divergence!(Binomial::new(12, 0.3)?, Binomial::new(19, 0.55)?, 0..=12);
    check_divergence!(Binomial::new(12, 1.0)?, Binomial::new(19, 0.55)?, 12..=12);
    check_divergence!(
        NegativeBinomial::new(2.5, 0.4)?,
        NegativeBinomial::new(0.3, 0.7)?,
        0..200
    );
    check_divergence!(
        Hypergeometric::new(50, 40, 25)?,
        Hypergeometric::new(60, 35, 30)?,
        15..=25
    );
    check_divergence!(
        BetaBinomial::new(30_000, 0.4, 0.7)?,
        BetaBinomial::new(30_010, 6.0, 2.0)?,
        0..=30_000
    );
    assert_eq!(
        Binomial::new(4, 0.5)?.kl_divergence(&Binomial::new(3, 0.5)?)?,
        f64::INFINITY
    );
    assert!(
        Categorical::new([1.0])?
            .kl_divergence(&Categorical::new([1.0, 2.0])?)
            .is_err()
    );
    assert_eq!(
        Poisson::new(1.0)?.kl_divergence(&Poisson::new(0.0)?)?,
        f64::INFINITY
    );
    Ok(())
}

#[test]
fn round_fractions_have_the_expected_quantiles() -> Result<()> {
    let (uniform, classes) = (
        DiscreteUniform::new(1..=100)?,
        Categorical::new([1.0; 100])?,
    );
    for k in 1..=100 {
        assert_eq!(uniform.quantile(k as f64 / 100.0)?, k);
        assert_eq!(classes.quantile(k as f64 / 100.0)?, k as usize - 1);
        assert_eq!(
            Binomial::new(2 * k as u64 + 1, 0.5)?.quantile(0.5)?,
            k as u64
        );
    }
    Ok(())
}

#[test]
fn a_weight_keeps_its_log_where_its_share_underflows() -> Result<()> {
    let (weights, ln_share) = ([1e300, 1e-300], -600.0 * 10_f64.ln());
    assert_relative_eq!(
        Categorical::new(weights)?.ln_pmf(1),
        ln_share,
        max_relative = 1e-14
    );
    let ln_pmf = Multinomial::new(1000, weights)?.ln_pmf(&[999, 1]);
    assert_relative_eq!(ln_pmf, ln_share + 1000_f64.ln(), max_relative = 1e-14);
    Ok(())
}

/// With shapes this far above the trials, a beta-binomial is a binomial.
#[test]
fn a_summed_divergence_keeps_its_digits_at_large_counts() -> Result<()> {
    let trials = 1 << 50;
    let mixed =
        |p: f64| BetaBinomial::new(trials, p * 2_f64.powi(120), (1.0 - p) * 2_f64.powi(120));
    let (p, q) = (0.625, 0.625 + 1e-13);
    let exact = Binomial::new(trials, p)?.kl_divergence(&Binomial::new(trials, q)?)?;
    assert_relative_eq!(mixed(p)?.kl_divergence(&mixed(q)?)?, exact, epsilon = 1e-12);
    Ok(())
}
