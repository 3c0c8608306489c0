//! The families of two classes.

use bartlett::Result;
use bartlett::nalgebra::{Dyn, U2};
use bartlett::prelude::*;

use crate::equivalence::plain::{assert_draws, assert_log, assert_moment};
use crate::support::rng;

const SHAPES: [(f64, f64); 6] = [
    (0.2, 0.6),
    (0.5, 3.1),
    (1.0, 2.5),
    (4.2, 1.7),
    (90.0, 310.0),
    (3e4, 8e3),
];
const TRIALS: [u64; 5] = [0, 1, 12, 700, 1 << 30];
const PROBABILITIES: [f64; 5] = [0.0, 1e-6, 0.31, 0.93, 1.0];

#[test]
fn beta_is_the_dirichlet() -> Result<()> {
    for (a, b) in SHAPES {
        let (beta, other) = (Beta::new(a, b)?, Beta::new(2.0, 0.7)?);
        let lift = Dirichlet::<U2>::from(beta);
        assert_eq!(Beta::try_from(lift.clone())?, beta);
        assert_eq!(Beta::try_from(Dirichlet::<Dyn>::from(beta))?, beta);
        for x in beta.sample_iter(rng(1)).take(10).chain([0.0, 1.0]) {
            assert_log("ln_pdf", &beta, beta.ln_pdf(x), lift.ln_pdf(&[x, 1.0 - x]));
        }
        assert_log(
            "ln_normalizer",
            &beta,
            beta.ln_normalizer(),
            lift.ln_normalizer(),
        );
        assert_log("entropy", &beta, beta.entropy(), lift.entropy());
        assert_log(
            "divergence",
            &beta,
            beta.kl_divergence(&other)?,
            lift.kl_divergence(&other.into())?,
        );
        assert_moment("mean", &beta, beta.mean(), lift.mean()[0]);
        assert_moment("mean_ln", &beta, beta.mean_ln(), lift.mean_ln()[0]);
        assert_moment("variance", &beta, beta.variance(), lift.covariance()[0]);
        assert_moment("mode", &beta, beta.mode(), lift.mode().map(|mode| mode[0]));
        assert_draws(&beta, beta, lift.map(|x| x[0]));
    }
    Ok(())
}

macro_rules! compare_counts {
    ($scalar:expr, $back:ty, $lift:ty) => {{
        let scalar = $scalar;
        let (lift, trials) = (<$lift>::from(scalar), scalar.trials());
        assert_eq!(<$back>::try_from(lift.clone())?, scalar);
        for k in scalar.sample_iter(rng(1)).take(10).chain([0, trials]) {
            assert_log(
                "ln_pmf",
                &scalar,
                scalar.ln_pmf(k),
                lift.ln_pmf(&[k, trials - k]),
            );
        }
        assert_log("entropy", &scalar, scalar.entropy(), lift.entropy());
        assert_moment("mean", &scalar, scalar.mean(), lift.mean()[0]);
        assert_moment("variance", &scalar, scalar.variance(), lift.covariance()[0]);
        assert_eq!(scalar.mode(), lift.mode()[0], "{scalar:?}");
        assert_draws(&scalar, scalar.map(|k| k as f64), lift.map(|x| x[0] as f64));
    }};
}

#[test]
fn binomial_is_the_multinomial() -> Result<()> {
    for (trials, p) in TRIALS
        .into_iter()
        .flat_map(|n| PROBABILITIES.map(|p| (n, p)))
    {
        compare_counts!(Binomial::new(trials, p)?, Binomial, Multinomial);
    }
    Ok(())
}

#[test]
fn beta_binomial_is_the_dirichlet_multinomial() -> Result<()> {
    for (trials, (a, b)) in TRIALS
        .into_iter()
        .flat_map(|n| SHAPES.map(|shapes| (n, shapes)))
    {
        compare_counts!(
            BetaBinomial::new(trials, a, b)?,
            BetaBinomial,
            DirichletMultinomial
        );
    }
    Ok(())
}

#[test]
fn bernoulli_is_the_categorical_and_the_binomial_of_one_trial() -> Result<()> {
    macro_rules! compare {
        ($coin:expr, $lift:ty) => {{
            let (coin, lift) = ($coin, <$lift>::from($coin));
            assert_eq!(Bernoulli::try_from(lift.clone())?, coin);
            for x in [false, true] {
                assert_log("ln_pmf", &coin, coin.ln_pmf(x), lift.ln_pmf(x.into()));
                assert_moment("sf", &coin, coin.sf(x), lift.sf(x.into()));
            }
            assert_log("entropy", &coin, coin.entropy(), lift.entropy());
            assert_moment("mean", &coin, coin.mean(), lift.mean());
            assert_moment("variance", &coin, coin.variance(), lift.variance());
            assert_eq!(coin.mode(), lift.mode() == 1);
            assert_draws(&coin, coin.map(f64::from), lift.map(|k| k as f64));
        }};
    }
    for p in PROBABILITIES {
        compare!(Bernoulli::new(p)?, Categorical);
        compare!(Bernoulli::new(p)?, Binomial);
    }
    assert!(Bernoulli::try_from(Binomial::new(2, 0.5)?).is_err());
    Ok(())
}
