//! The filter and the smoother against the dense joint Gaussian, and path draws in law.

use bartlett::nalgebra::{DMatrix, DVector, matrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::kalman::model::{Model, predicted, updated};
use crate::kalman::{assert_all_near, assert_refused};
use crate::support::cases::{self, Answer};
use crate::support::{fit, inputs, rng};

#[test]
fn every_moment_matches_the_dense_joint_gaussian() {
    cases::run("kalman.jsonl", |case| {
        let mut all = Vec::new();
        let smoother = Model::of(case)?.run(|ln_p, filtered| {
            all.push(ln_p);
            all.extend(filtered.mean().iter().chain(&filtered.covariance()));
        })?;
        let smoothed = smoother.smooth();
        for t in 0..smoothed.times() {
            all.extend(smoothed.mean(t).iter().chain(&smoothed.covariance(t)));
            if t + 1 < smoothed.times() {
                all.extend(smoothed.lag_covariance(t).transpose().iter());
            }
        }
        Ok(Answer::Reals(all))
    });
}

/// A state with a copy of an earlier one is filtered to that one's smoothed law.
#[test]
fn large_models_match_the_filter_of_a_doubled_state() -> Result<()> {
    for (dim, rank, seen) in [(7, 7, 3), (13, 2, 1), (20, 20, 9), (48, 5, 4), (70, 70, 20)] {
        let rng = &mut rng(dim as u64);
        let mut law = |dim, rank| {
            DegenerateGaussian::from_factor(
                inputs::vector(rng, dim),
                inputs::matrix(rng, dim, rank) / 3.0,
            )
        };
        let (start, disturbance, noise) =
            (law(dim, dim / 2)?, law(dim, rank)?, law(seen, 3 * seen)?);
        let mut model = Model {
            start,
            transitions: inputs::matrix(rng, dim, dim) * (0.7 / (dim as f64).sqrt()),
            disturbance,
            designs: inputs::matrix(rng, 2 * seen, dim),
            noise,
            readings: inputs::matrix(rng, 5, seen),
        };
        model.readings[(2, 0)] = f64::NAN;
        let smoothed = model.run(|_, _| {})?.smooth();

        let moments = |law: &DegenerateGaussian| (law.mean(), law.covariance().to_matrix());
        let (noise, (offset, q)) = (moments(&model.noise), moments(&model.disturbance));
        let doubled = (
            offset.resize_vertically(2 * dim, 0.0),
            q.resize(2 * dim, 2 * dim, 0.0),
        );
        let (mean, p) = moments(&model.start);
        let mut state = (
            mean.resize_vertically(2 * dim, 0.0),
            p.resize(2 * dim, 2 * dim, 0.0),
        );
        for t in 0..5 {
            state = updated(
                &state,
                &model.h(t).resize_horizontally(2 * dim, 0.0),
                &noise,
                &model.y(t),
            )
            .0;
            if t < 4 {
                let mut a = model.a(t).resize(2 * dim, 2 * dim, 0.0);
                a.view_mut((dim, 0), (dim, dim)).fill_with_identity();
                state = predicted(&state, &a, &doubled);
            }
        }
        let (mean, p) = state;
        assert_all_near(dim, &smoothed.mean(3), &mean.rows(dim, dim), 1e-11);
        assert_all_near(
            dim,
            &smoothed.covariance(3),
            &p.view((dim, dim), (dim, dim)),
            1e-11,
        );
        assert_all_near(
            dim,
            &smoothed.variances(4),
            &p.diagonal().rows(0, dim),
            1e-11,
        );
        assert_all_near(
            dim,
            &smoothed.lag_covariance(3),
            &p.view((0, dim), (dim, dim)),
            1e-11,
        );
    }
    Ok(())
}

/// With a few sources in the disturbance, the smoother's factor has another width at each time.
#[test]
fn every_time_matches_the_textbook_where_the_predictions_are_definite() -> Result<()> {
    for (dim, rank) in [
        (2, 1),
        (3, 1),
        (5, 2),
        (8, 1),
        (9, 3),
        (16, 1),
        (17, 8),
        (32, 5),
        (33, 2),
    ] {
        let rng = &mut rng(dim as u64);
        let mut law = |dim, rank| {
            DegenerateGaussian::from_factor(
                inputs::vector(rng, dim),
                inputs::matrix(rng, dim, rank) / 3.0,
            )
        };
        let (start, disturbance, noise) = (law(dim, 3 * dim)?, law(dim, rank)?, law(1, 3)?);
        let model = Model {
            start,
            transitions: inputs::matrix(rng, dim, dim).qr().q(),
            disturbance,
            designs: inputs::matrix(rng, 2, dim) / dim as f64,
            noise,
            readings: inputs::matrix(rng, 20, 1),
        };
        let mut filtered = Vec::new();
        let smoother = model.run(|_, state| filtered.push((state.mean(), state.covariance())))?;
        let (smoothed, a) = (smoother.smooth(), model.a(0));
        let q = (
            model.disturbance.mean(),
            model.disturbance.covariance().to_matrix(),
        );
        let (mut mean, mut p) = filtered.pop().unwrap();
        for (t, state) in filtered.iter().enumerate().rev() {
            let next = predicted(state, &a, &q);
            let gain = next.1.clone().cholesky().unwrap().solve(&(&a * &state.1));
            assert_all_near(dim, &smoothed.lag_covariance(t), &(&p * &gain), 1e-12);
            mean = &state.0 + gain.tr_mul(&(mean - next.0));
            p = &state.1 + gain.tr_mul(&(p - next.1)) * gain;
            assert_all_near(dim, &smoothed.mean(t), &mean, 1e-12);
            assert_all_near(dim, &smoothed.variances(t), &p.diagonal(), 1e-12);
            assert_all_near(dim, &smoothed.covariance(t), &p, 1e-12);
            assert_eq!(smoothed.covariance(t), smoothed.covariance(t).transpose());
        }
    }
    Ok(())
}

/// Each combination of two neighbouring states is Gaussian with the smoothed moments, or is constant.
#[test]
fn path_draws_follow_the_smoothed_law() -> Result<()> {
    let rng = &mut rng(1);
    let names = [
        "exact tracker",
        "line",
        "ARMA",
        "vague season",
        "conserved sum",
    ];
    for case in cases::read("kalman.jsonl")
        .iter()
        .filter(|case| names.contains(&&*case.make))
    {
        let model = Model::of(case)?;
        let smoother = model.run(|_, _| {})?;
        let (smoothed, dim) = (smoother.smooth(), smoother.dim());
        let paths: Vec<_> = (0..4000).map(|_| smoother.sample_columns(rng)).collect();
        for t in [0, 3, smoother.times() - 2] {
            let (u, v) = (inputs::vector(rng, dim), inputs::vector(rng, dim));
            let draws: Vec<f64> = paths
                .iter()
                .map(|x| u.dot(&x.column(t)) + v.dot(&x.column(t + 1)))
                .collect();
            let mean = u.dot(&smoothed.mean(t)) + v.dot(&smoothed.mean(t + 1));
            let variance = u.dot(&(smoothed.covariance(t) * &u))
                + v.dot(&(smoothed.covariance(t + 1) * &v + 2.0 * smoothed.lag_covariance(t) * &u));
            if variance < 1e-20 {
                assert!(
                    draws.iter().all(|x| (x - mean).abs() < 1e-10),
                    "{}",
                    case.make
                );
            } else {
                let law = Gaussian::from_variance(mean, variance)?;
                fit::assert_follows(&case.make, &draws, |x| law.cdf(x));
            }
            // A path moves only as the disturbance can.
            let step =
                paths[t].column(t + 1) - model.a(t) * paths[t].column(t) - model.disturbance.mean();
            let g = model
                .disturbance
                .factor()
                .into_owned()
                .insert_column(0, 0.0);
            let left = &step - &g * g.clone().pseudo_inverse(1e-9).unwrap() * &step;
            assert_all_near(&case.make, &left, &DVector::zeros(dim), 1e-12);
        }
    }
    Ok(())
}

#[test]
fn a_path_is_the_same_in_every_form() -> Result<()> {
    let smoother = Model::of(&cases::read("kalman.jsonl")[0])?.run(|_, _| {})?;
    let path = smoother.sample_columns(&mut rng(2));
    assert_eq!(smoother.sample_rows(&mut rng(2)), path.transpose());
    let mut listed = vec![[0.0; 2]; smoother.times()];
    smoother.sample_rows_into(&mut rng(2), &mut listed)?;
    assert_eq!(listed.as_flattened(), path.as_slice());
    let short = smoother.sample_columns_into(&mut rng(2), &mut DMatrix::zeros(2, 3));
    assert_refused(short, ErrorKind::Shape, "out has length 3, but must have 8");
    Ok(())
}

/// The innovations can be read off the series, so all states but the first few are known.
#[test]
fn a_long_arma_seen_without_noise_is_recovered() -> Result<()> {
    let (rng, a, g) = (&mut rng(3), matrix![0.8, 1.0; 0.0, 0.0], matrix![1.0; 0.4]);
    let disturbance = DegenerateGaussian::from_factor([0.0; 2], g)?;
    let exact = DegenerateGaussian::from_covariance([0.0], matrix![0.0])?;
    let start = SphericalGaussian::from_variance([0.0; 2], 1.0)?;
    let (mut smoother, mut states) = (KalmanSmoother::new(&start), vec![start.sample(rng)]);
    for t in 0..3000 {
        smoother.observe(&matrix![1.0, 0.0], &exact, &[states[t][0]])?;
        smoother.advance(&a, &disturbance)?;
        states.push(a * states[t] + disturbance.sample(rng));
    }
    let (smoothed, path) = (smoother.smooth(), smoother.sample_columns(rng));
    for (t, state) in states.iter().enumerate().take(3000).skip(40) {
        assert_all_near(t, &smoothed.mean(t), state, 1e-13);
        assert_all_near(t, &path.column(t), state, 1e-13);
    }
    // The first state is seen through a geometric series: its precision is 1 + 1/(1 − θ²).
    assert_all_near(
        "first",
        &smoothed.variances(0),
        &matrix![0.0; 0.84 / 1.84],
        1e-14,
    );
    Ok(())
}

#[test]
fn a_refused_call_leaves_the_record_as_it_was() -> Result<()> {
    let model = Model::of(&cases::read("kalman.jsonl")[0])?;
    let mut smoother = model.run(|_, _| {})?;
    let before = smoother.clone();
    let broken = matrix![1.0, f64::NAN; 0.0, 1.0];
    assert_refused(
        smoother.advance(&broken, &model.disturbance),
        ErrorKind::OutOfRange,
        "a[0, 1] is NaN",
    );
    assert_refused(
        smoother.observe(&model.h(0), &model.noise, &[f64::INFINITY]),
        ErrorKind::OutOfRange,
        "y[0] is inf",
    );
    assert_eq!(smoother, before);
    assert_eq!(smoother.smooth(), before.smooth());

    let [mut refused, mut fresh] = [(); 2].map(|()| KalmanSmoother::new(&model.start));
    assert!(refused.advance(&broken, &model.disturbance).is_err());
    for smoother in [&mut refused, &mut fresh] {
        smoother.observe(&model.h(0), &model.noise, &[1.0])?;
    }
    assert_eq!(refused, fresh);
    Ok(())
}

#[test]
fn a_stored_smoother_goes_on_as_it_would_have() -> Result<()> {
    for case in cases::read("kalman.jsonl") {
        let model = Model::of(&case)?;
        let mut smoother = model.run(|_, _| {})?;
        let text = serde_json::to_string(&smoother).unwrap();
        let mut loaded: KalmanSmoother = serde_json::from_str(&text).unwrap();
        for smoother in [&mut smoother, &mut loaded] {
            smoother.advance(&model.a(0), &model.disturbance)?;
        }
        assert_eq!(loaded, smoother, "{}", case.make);
        assert_eq!(loaded.smooth(), smoother.smooth(), "{}", case.make);
    }
    Ok(())
}

/// Entries of these models cancel exactly, and the rounding that is left must not pass for a variance.
#[test]
fn a_start_may_be_vaguer_still() -> Result<()> {
    let transitions = [
        matrix![3, 0, 0, 2, -2; 0, 1, 2, 2, -2; -2, -2, 5, 0, -2; 2, 0, -2, 5, 0; -2, 0, -2, -2, 1],
        matrix![5, 0, 2, 2, -2; -2, 3, 0, 2, 2; 0, -2, 3, 0, 2; 2, -2, -2, 3, 2; 2, -2, -2, 2, 1],
    ];
    let designs = [
        matrix![-1, 0, -1, 0, -1; 0, 0, 0, 0, 0],
        matrix![1, -1, -1, 0, 0; 0, 0, -1, 0, 0],
    ];
    let shocks = 0.3 * matrix![-1.0, 0.0; 0.0, 1.0; 1.0, 1.0; 0.0, -1.0; -1.0, 0.0];
    let disturbance = DegenerateGaussian::from_factor([0.0; 5], shocks)?;
    let noise = DiagonalGaussian::from_variances([0.0; 2], [1.5, 0.2])?;
    for (gap, (a, h)) in transitions.iter().zip(designs).enumerate() {
        let smooth = |variance: f64| -> Result<_> {
            let mut smoother =
                KalmanSmoother::new(&SphericalGaussian::from_variance([0.5; 5], variance)?);
            for t in 0..12 {
                let first = if t == gap { f64::NAN } else { (t as f64).sin() };
                smoother.observe(&h.cast::<f64>(), &noise, &[first, (t as f64).cos()])?;
                smoother.advance(&(a.cast::<f64>() / 4.0), &disturbance)?;
            }
            Ok(smoother.smooth())
        };
        let want = smooth(1e20)?;
        for power in 21..50 {
            let (got, name) = (
                smooth(10f64.powi(power))?,
                format!("model {gap} at 1e{power}"),
            );
            assert_all_near(&name, &got.mean(0), &want.mean(0), 1e-12);
            assert_all_near(&name, &got.covariance(0), &want.covariance(0), 1e-12);
        }
    }
    Ok(())
}
