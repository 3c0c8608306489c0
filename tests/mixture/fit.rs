//! EM, against scikit-learn and on awkward data.

#[path = "../../examples/data/penguins.rs"]
#[allow(dead_code, reason = "the species are not wanted")]
mod penguins;

use bartlett::mixture::{Fitted, Moments};
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, dvector};

use crate::mixture::models::*;
use crate::support::cases::{self, Answer, Case};
use crate::support::{inputs, rng};

fn penguins() -> DMatrix<f64> {
    let birds = penguins::load();
    DMatrix::from_fn(birds.len(), 4, |i, j| birds[i].size[j])
}

fn fit<F: Fitted>(rows: &DMatrix<f64>, count: usize, seed: u64) -> MixtureFit<F> {
    let start = Mixture::from_k_means_rows(&mut rng(seed), rows, count).unwrap();
    start.fit_rows(rows, Em::default(), |_| {}).unwrap()
}

/// The arguments are the starting weights, means and variance, and the number of rounds.
fn answer<F>(case: &Case, component: fn(DVector<f64>, f64) -> F) -> Answer
where
    F: Fitted + Moments<Value = DVector<f64>, Covariance = DMatrix<f64>>,
{
    let (means, max_rounds) = (case.args.matrix(1), case.args.count(3) as usize);
    let components = means
        .row_iter()
        .map(|m| component(m.transpose(), case.args.real(2)));
    let start = Mixture::new(case.args.vector(0), components.collect()).unwrap();
    let (mut path, regularized) = (Vec::new(), false);
    let settings = Em {
        tolerance: 0.0,
        max_rounds,
        regularized,
    };
    let fit = start
        .fit_rows(&penguins(), settings, |fit| path.push(fit.ln_likelihood))
        .unwrap();
    assert_eq!(
        (fit.rounds, fit.converged, path.last()),
        (max_rounds, false, Some(&fit.ln_likelihood))
    );
    let component = || &fit.mixture.components()[case.at.count(0) as usize];
    match case.call.as_str() {
        "ln_likelihoods" => DVector::from(path).into(),
        "weights" => fit.mixture.weights().clone().into(),
        "mean" => component().mean().into(),
        "covariance" => component().covariance().into(),
        _ => Answer::Unhandled,
    }
}

#[test]
fn every_round_matches_scikit_learn() {
    cases::run("mixture_fits.jsonl", |case| {
        Ok(match case.make.as_str() {
            "full" => answer(case, |mean, v| {
                MultivariateGaussian::from_covariance(mean, DMatrix::identity(4, 4) * v).unwrap()
            }),
            "diag" => answer(case, |mean, v| {
                DiagonalGaussian::from_variances(mean, [v; 4]).unwrap()
            }),
            "spherical" => answer(case, |mean, v| {
                SphericalGaussian::from_variance(mean, v).unwrap()
            }),
            _ => Answer::Unhandled,
        })
    });
}

#[test]
fn the_default_finds_the_species_of_penguins() {
    let rows = penguins();
    // EM finds a local maximum, so the best of a few starts is taken.
    let fits = (0..4).map(|seed| fit::<MultivariateGaussian>(&rows, 3, seed));
    let best = fits
        .max_by(|a, b| a.ln_likelihood.total_cmp(&b.ln_likelihood))
        .unwrap();
    let mut counts: Vec<_> = best.mixture.weights().iter().map(|w| 342.0 * w).collect();
    counts.sort_by(f64::total_cmp);
    for (count, species) in counts.into_iter().zip([68.0, 123.0, 151.0]) {
        assert_near(count, species, 3.0);
    }
    assert!(best.converged);
    assert_near(
        best.ln_likelihood,
        best.mixture.ln_pdf_rows(&rows).unwrap().sum(),
        1e-9,
    );
}

#[test]
fn the_fit_does_not_depend_on_units_or_orientation() {
    let (rows, units) = (penguins(), dvector![1e-9, 3.0, 7e8, 0.001]);
    let converted = rows
        .map_with_location(|_, j, x| (x + 500.0) * units[j])
        .transpose();
    let plain = fit::<MultivariateGaussian>(&rows, 4, 1);
    let start = Mixture::<MultivariateGaussian>::from_k_means_columns(&mut rng(1), &converted, 4);
    let other = start
        .unwrap()
        .fit_columns(&converted, Em::default(), |_| {})
        .unwrap();
    assert_eq!(plain.rounds, other.rounds);
    assert_near(
        plain.ln_likelihood - 342.0 * units.product().ln(),
        other.ln_likelihood,
        1e-8,
    );
    for (a, b) in plain
        .mixture
        .components()
        .iter()
        .zip(other.mixture.components())
    {
        let ratios = b.variances().component_div(&a.variances()).map(f64::sqrt);
        assert!((ratios.component_div(&units).add_scalar(-1.0)).amax() < 1e-10);
    }
}

#[test]
fn the_prior_does_not_blur_groups_that_lie_far_apart() {
    let rng = &mut rng(2);
    let truth = mixture(rng, (3, 4, 1e9), full);
    let rows = truth.sample_rows(rng, 8000);
    let (stats, _) = truth.expected_stats_rows(&rows).unwrap();
    let fitted = fit::<MultivariateGaussian>(&rows, 4, 3).mixture;
    for stats in &stats {
        let plain = MultivariateGaussian::fit(stats).unwrap();
        let divergence = |c: &MultivariateGaussian| c.kl_divergence(&plain).unwrap();
        assert!(fitted.components().iter().any(|c| divergence(c) < 1e-3));
    }
}

#[test]
fn nothing_collapses() {
    // Axes: a measurement, twice that, a flag, a constant, and a time in milliseconds.
    let noise = inputs::matrix(&mut rng(4), 400, 2);
    let awkward = DMatrix::from_fn(400, 5, |i, j| {
        // The last forty rows agree.
        let i = i.min(360);
        let x = noise[(i, 0)] + (i / 120) as f64 * 9.0;
        [
            x,
            2.0 * x,
            (i / 120 % 2) as f64,
            7.0,
            1.7e12 + 1e6 * noise[(i, 1)],
        ][j]
    });
    let three = DMatrix::from_fn(30, 2, |i, j| (i % 3 * (j + 1)) as f64);
    let wide = inputs::matrix(&mut rng(5), 6, 20);
    for (rows, count) in [(&awkward, 5), (&three, 3), (&wide, 2), (&wide, 6)] {
        let full = fit::<MultivariateGaussian>(rows, count, 6);
        let diagonal = fit::<DiagonalGaussian>(rows, count, 6);
        let spherical = fit::<SphericalGaussian>(rows, count, 6);
        assert!(full.converged && diagonal.converged && spherical.converged);
        assert!(
            full.mixture
                .components()
                .iter()
                .all(|c| c.variances().min() > 1e-3)
        );
        assert!(
            diagonal
                .mixture
                .components()
                .iter()
                .all(|c| c.variances().min() > 1e-3)
        );
        assert!(
            spherical
                .mixture
                .components()
                .iter()
                .all(|c| c.variance() > 1e-5)
        );
    }
}

#[test]
fn a_component_that_loses_its_weight_stays_put() {
    let at = |mean| Gaussian::from_variance(mean, 1.0).unwrap();
    let start = Mixture::new([1.0; 3], vec![at(0.0), at(1e6), at(4.0)]).unwrap();
    let fit = start
        .fit_rows(&[-0.3, 0.1, 0.2, 5.9, 6.0, 6.4], Em::default(), |_| {})
        .unwrap();
    assert_eq!(
        (fit.mixture.weights()[1], fit.mixture.components()[1]),
        (0.0, at(1e6))
    );
    assert_near(fit.mixture.components()[2].mean(), 6.1, 1e-12);
}

#[test]
fn a_column_that_adds_nothing_does_not_move_the_weights() {
    let normal = Gaussian::from_variance(0.0, 1.0).unwrap();
    let group = |count: u32, mean: f64| {
        (0..count).map(move |i| {
            mean + normal
                .quantile((f64::from(i) + 0.5) / f64::from(count))
                .unwrap()
        })
    };
    let x = Vec::from_iter(group(700, 0.0).chain(group(300, 3.0)));
    let with = |extra: usize, slope: f64| {
        DMatrix::from_fn(1000, 1 + extra, |i, j| {
            if j == 0 { x[i] } else { slope * x[i] + 32.0 }
        })
    };
    for weights in [
        fit::<MultivariateGaussian>(&with(0, 0.0), 2, 1)
            .mixture
            .weights(),
        fit::<MultivariateGaussian>(&with(1, 1.8), 2, 1)
            .mixture
            .weights(),
        fit::<MultivariateGaussian>(&with(10, 0.0), 2, 1)
            .mixture
            .weights(),
        fit::<DiagonalGaussian>(&with(10, 0.0), 2, 1)
            .mixture
            .weights(),
    ] {
        assert_near(weights.min(), 0.3, 0.01);
    }
}

#[test]
fn ties_and_a_column_of_zeros_do_not_bring_in_the_unit() {
    let answers = inputs::matrix(&mut rng(7), 300, 4)
        .map_with_location(|_, j, x| if j == 3 { 0.0 } else { (3.0 + 1.5 * x).round() });
    for (seed, unit) in (0..12).zip([2.54_f64, -1000.0, 1e-3].into_iter().cycle()) {
        let (other, varied) = (&answers * unit, answers.columns(0, 3).into_owned());
        assert_near(
            fit::<SphericalGaussian>(&other, 6, seed).ln_likelihood + 1200.0 * unit.abs().ln(),
            fit::<SphericalGaussian>(&answers, 6, seed).ln_likelihood,
            1e-3,
        );
        assert_near(
            fit::<DiagonalGaussian>(&(&varied * unit), 8, seed).ln_likelihood
                + 900.0 * unit.abs().ln(),
            fit::<DiagonalGaussian>(&varied, 8, seed).ln_likelihood,
            1e-3,
        );
    }
}

#[test]
fn bursts_of_microseconds_are_told_apart() {
    let times = DMatrix::from_fn(200, 1, |i, _| 1.7e15 + (i % 5 + 15 * (i % 2)) as f64);
    let fitted = fit::<DiagonalGaussian>(&times, 2, 1).mixture;
    for burst in fitted.components() {
        assert_eq!((burst.mean()[0] - 1.7e15 - 9.5).abs(), 7.5);
        assert_near(burst.variances()[0], 2.0, 0.5);
    }
}
