//! The samplers. Each assertion of fit has a false-alarm rate of 1e-6, and there are under 300.

use bartlett::Result;
use bartlett::prelude::*;

use crate::scalar::families::{CONSTRUCTORS, build, examples};
use crate::support::fit::{assert_follows, assert_mean};
use crate::support::{TestRng, rng};

const DRAWS: usize = 30_000;

fn draws(seed: u64, mut draw: impl FnMut(&mut TestRng) -> f64) -> Vec<f64> {
    let rng = &mut rng(seed);
    (0..DRAWS).map(|_| draw(rng)).collect()
}

#[test]
fn draws_follow_the_cdf() {
    let hard: [(&str, &[f64]); 12] = [
        ("Gamma::from_rate", &[0.02, 3.0]),
        ("Gamma::from_scale", &[0.01, 1e200]),
        ("Gamma::from_rate", &[1e18, 3.0]),
        ("Gamma::from_rate", &[1e24, 3.0]),
        ("InverseGamma::new", &[0.01, 1e-200]),
        ("Beta::new", &[1e15, 3e15]),
        ("Beta::new", &[3.0, 4e17]),
        ("Beta::new", &[0.02, 1e9]),
        ("StudentT::from_scale", &[0.02, 0.0, 3.0]),
        ("StudentT::from_scale", &[1e18, 0.0, 3.0]),
        ("FisherF::new", &[0.04, 0.03]),
        ("FisherF::new", &[1e18, 1e17]),
    ];
    let hard = hard.map(|(make, args)| build(make, args).unwrap());
    for (family, seed) in examples().iter().chain(&hard).zip(0..) {
        let sample = draws(seed, |rng| family.draw(rng));
        assert_follows(format!("{family:?}"), &sample, |x| family.cdf(x));
    }
}

/// The cdf of ln X, continued below the floats by the power law that holds near 0.
fn cdf_of_ln(family: &impl Tails<Point = f64>, shape: f64, ln_x: f64) -> f64 {
    let edge = ln_x.max(-600.0);
    family.cdf(edge.exp()) * (shape * (ln_x - edge)).exp()
}

#[test]
fn log_draws_keep_the_law_where_draws_underflow() -> Result<()> {
    for (shape, seed) in [1e-300, 2e-4, 0.002, 0.99, 1.0, 1.01, 40.0]
        .into_iter()
        .zip(0..)
    {
        let gamma = Gamma::from_rate(shape, 3.0)?;
        let sample = draws(seed, |rng| gamma.sample_ln(rng));
        assert_follows(shape, &sample, |ln_x| cdf_of_ln(&gamma, shape, ln_x));

        let inverse = InverseGamma::new(shape, 3.0)?;
        let sample = draws(seed + 10, |rng| -inverse.sample_ln(rng));
        assert_follows(shape, &sample, |ln_x| cdf_of_ln(&gamma, shape, ln_x));

        let beta = Beta::new(shape, 0.7)?;
        let sample = draws(seed + 20, |rng| beta.sample_ln(rng));
        assert_follows(shape, &sample, |ln_x| cdf_of_ln(&beta, shape, ln_x));
    }
    Ok(())
}

#[test]
fn a_beta_of_tiny_shapes_is_nearly_a_coin() -> Result<()> {
    let beta = Beta::new(2e-4, 6e-4)?;
    assert_mean("draws", &draws(1, |rng| beta.sample(rng)), beta.mean());
    assert_mean("logs", &draws(2, |rng| beta.sample_ln(rng)), beta.mean_ln());
    Ok(())
}

#[test]
fn draws_at_tiny_shapes_have_a_finite_log_density() {
    for (make, names) in CONSTRUCTORS {
        for tiny in [1e-8, 0.002] {
            let family = build(make, &vec![tiny; names.len()]).unwrap();
            for x in draws(3, |rng| family.draw(rng)) {
                assert!(family.ln_density(&x).is_finite(), "{family:?} at {x:e}");
            }
        }
    }
}

/// A change of any stream changes users' seeded results, and belongs in the changelog.
#[test]
fn the_streams_are_pinned() {
    let pinned: [(&str, &[f64], f64); 16] = [
        ("LogNormal::new", &[0.7, 1.9], 47.074198872268575),
        ("ContinuousUniform::new", &[0.7, 1.9], 1.7356097894990012),
        ("ChiSquared::new", &[1.0], 2.7516262688113446),
        ("StudentT::from_scale", &[1.0, 0.7, 1.9], 11.081001499741362),
        ("Gaussian::from_std_dev", &[0.7, 1.9], 3.8517250562840903),
        ("Laplace::new", &[0.7, 1.9], -2.686732872466856),
        ("Gamma::from_rate", &[0.4, 1.9], 0.15884079714225047),
        ("Gamma::from_rate", &[1.0, 1.9], 0.0922156360220903),
        ("Gamma::from_rate", &[2.6, 1.9], 1.892429872592201),
        ("ChiSquared::new", &[4.5], 6.311167774604961),
        ("InverseGamma::new", &[2.6, 1.9], 0.5284211660801074),
        ("InverseChiSquared::new", &[4.5], 0.15844928160899568),
        ("Beta::new", &[0.4, 0.7], 0.8845270914856694),
        ("Beta::new", &[2.6, 1.9], 0.5796353232968937),
        ("StudentT::from_scale", &[4.5, 0.7, 1.9], 3.6871909723809297),
        ("FisherF::new", &[4.5, 7.0], 1.032217601467373),
    ];
    let hundredth = |make, args| {
        let family = build(make, args).unwrap();
        draws(7, |rng| family.draw(rng))[99]
    };
    let found = pinned.map(|(make, args, _)| hundredth(make, args));
    let agrees = |(found, (.., value)): (&f64, (_, _, f64))| (found / value - 1.0).abs() < 1e-13;
    assert!(found.iter().zip(pinned).all(agrees), "{found:?}");
}
