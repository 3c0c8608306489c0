//! A trend and a long season after a vague start, whose first readings are nearly collinear.

use bartlett::Result;
use bartlett::nalgebra::{DVector, SMatrix, SVector};
use bartlett::prelude::*;

use crate::kalman::assert_near;
use crate::kalman::model::Model;
use crate::support::cases::{self, Answer};
use crate::support::rng;

#[test]
fn the_likelihood_and_the_moments_match_the_textbook_in_many_digits() {
    cases::run("seasons.jsonl", |case| {
        let smoother = Model::of(case)?.run(|_, _| {})?;
        let (smoothed, times) = (smoother.smooth(), smoother.times());
        let mut all = vec![smoother.ln_evidence()];
        for t in [0, times / 2, times - 1] {
            all.extend(smoothed.mean(t).iter().chain(&smoothed.variances(t)));
        }
        Ok(Answer::Reals(all))
    });
}

/// Four harmonics of a year, read daily.
fn daily() -> Result<Model> {
    Model::of(&cases::read("seasons.jsonl")[0])
}

#[test]
fn a_filter_of_a_fixed_size_agrees_with_the_smoother() -> Result<()> {
    let model = daily()?;
    let start = SphericalGaussian::from_variance([0.0; 10], 1e20)?;
    let shake = DegenerateGaussian::from_factor([0.0; 10], SVector::<f64, 10>::identity() / 8.0)?;
    let noise = SphericalGaussian::from_variance([0.0], 1.0)?;
    let a = SMatrix::<f64, 10, 10>::from_column_slice(model.a(0).as_slice());
    let mut filter = KalmanFilter::new(&start);
    for t in 0..model.readings.nrows() {
        if t > 0 {
            filter.advance(&a, &shake)?;
        }
        filter.observe(&model.h(t), &noise, &model.y(t))?;
    }
    let smoother = model.run(|_, _| {})?;
    assert_near("ln p", filter.ln_evidence(), smoother.ln_evidence(), 1e-12);
    for (axis, (got, want)) in filter.mean().iter().zip(&smoother.mean()).enumerate() {
        assert_near(axis, *got, *want, 1e-12);
    }
    Ok(())
}

/// After three weeks the mean is about 1e9, and is held in two floats.
#[test]
fn a_smoother_is_read_stored_and_drawn_from_while_its_mean_is_far_out() -> Result<()> {
    let mut model = daily()?;
    let whole = model.run(|_, _| {})?;
    let readings = model.readings.clone();
    model.readings = readings.rows(0, 21).into_owned();
    let early = model.run(|_, _| {})?;
    let (mean, deviations) = (early.mean(), early.variances().map(f64::sqrt));
    assert!(mean.amax() > 1e8);
    assert_eq!(early.state()?.mean(), mean);
    let in_deviations = |x: DVector<f64>| (x - &mean).component_div(&deviations).amax();
    assert!(in_deviations(early.smooth().mean(20)) < 1e-12);
    let draws = (0..400).map(|seed| early.sample_columns(&mut rng(seed)).column(20) / 400.0);
    assert!(in_deviations(draws.sum()) < 0.2);

    let mut loaded: KalmanSmoother =
        serde_json::from_str(&serde_json::to_string(&early).unwrap()).unwrap();
    model.readings = readings;
    assert_eq!(loaded, early);
    for t in 21..model.readings.nrows() {
        loaded.advance(&model.a(t), &model.disturbance)?;
        loaded.observe(&model.h(t), &model.noise, &model.y(t))?;
    }
    assert_eq!(loaded.ln_evidence(), whole.ln_evidence());
    assert_eq!(loaded.smooth().mean(0), whole.smooth().mean(0));
    Ok(())
}
