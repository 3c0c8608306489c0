//! The goodness-of-fit helpers pass a right law and catch a slightly wrong one.

use rand::RngExt;

use crate::support::{fit, rng};

/// Uniform draws raised to `power`.
fn draws(seed: u64, power: f64) -> Vec<f64> {
    let uniforms = rng(seed).random_iter::<f64>();
    uniforms.take(40_000).map(|u| u.powf(power)).collect()
}

fn assert_fair_die(power: f64) {
    let faces = draws(1, power).into_iter().map(|u| (6.0 * u) as u8);
    fit::assert_follows_pmf("die", faces, 0..6, |_| 1.0 / 6.0);
}

#[test]
fn a_right_law_passes() {
    fit::assert_follows("uniform", &draws(1, 1.0), |x| x);
    fit::assert_same_law("uniform", &draws(1, 1.0), &draws(2, 1.0));
    fit::assert_mean("uniform", &draws(1, 1.0), 0.5);
    assert_fair_die(1.0);
}

#[test]
#[should_panic(expected = "of the draws lie below")]
fn one_sample_catches_a_wrong_law() {
    fit::assert_follows("uniform", &draws(1, 1.08), |x| x);
}

#[test]
#[should_panic(expected = "of one sample")]
fn two_samples_catch_a_wrong_law() {
    fit::assert_same_law("uniform", &draws(1, 1.08), &draws(2, 1.0));
}

#[test]
#[should_panic(expected = "miss the mean")]
fn the_mean_catches_a_wrong_law() {
    fit::assert_mean("uniform", &draws(1, 1.08), 0.5);
}

#[test]
#[should_panic(expected = "χ² is")]
fn counts_catch_a_wrong_law() {
    assert_fair_die(1.08);
}
