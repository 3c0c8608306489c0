//! Laws of the Wishart and the inverse Wishart.

use std::f64::consts::{LN_2, PI};

use bartlett::prelude::*;
use nalgebra::{DMatrix, SMatrix};

use crate::dense::{self, assert_all_close, assert_close};
use crate::support::{differences, fit, inputs, rng};

fn textbook_ln_normalizer(dof: f64, rate: &DMatrix<f64>) -> f64 {
    let dim = rate.nrows() as f64;
    let gammas: f64 = (0..rate.nrows())
        .map(|i| dense::ln_gamma((dof - i as f64) / 2.0))
        .sum();
    dof / 2.0 * (dense::ln_det(rate) - dim * LN_2) - dim * (dim - 1.0) / 4.0 * PI.ln() - gammas
}

#[test]
fn densities_match_the_textbook_in_every_form() -> bartlett::Result<()> {
    let rng = &mut rng(1);
    for dim in [1, 2, 3, 4, 5, 9, 17, 50, 131] {
        let [rate, y] = [(); 2].map(|()| inputs::positive_definite(rng, dim));
        let (d, ln_det) = (dim as f64, dense::ln_det(&y));
        for (dof, held) in [d - 0.95, d + 7.5]
            .into_iter()
            .flat_map(|dof| dense::both_forms(&rate).map(|r| (dof, r)))
        {
            let constant = textbook_ln_normalizer(dof, &rate);
            let want = constant + ((dof - d - 1.0) * ln_det - rate.dot(&y)) / 2.0;
            let (wishart, inverse) = (
                Wishart::from_rate(dof, &held)?,
                InverseWishart::new(dof, &held)?,
            );
            assert_eq!(wishart, Wishart::from_scale(dof, held.inverse())?);
            assert_close("normaliser", wishart.ln_normalizer(), constant);
            assert_close("inverse normaliser", inverse.ln_normalizer(), constant);
            for point in dense::both_forms(&y) {
                assert_close(
                    format!("Wishart({dof}), D = {dim}"),
                    wishart.ln_pdf(&point),
                    want,
                );
                assert_close(
                    "inverse",
                    inverse.ln_pdf(&point.inverse()),
                    want + (d + 1.0) * ln_det,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn parameters_come_back() -> bartlett::Result<()> {
    let scale = inputs::positive_definite(&mut rng(2), 4);
    let (wishart, inverse) = (
        Wishart::from_scale(5.5, &scale)?,
        InverseWishart::new(5.5, &scale)?,
    );
    assert_eq!((wishart.dof(), inverse.dof()), (5.5, 5.5));
    assert_all_close("scale", &wishart.scale().to_matrix(), &scale);
    assert_all_close("rate", &wishart.rate().to_matrix(), &dense::inverse(&scale));
    assert_all_close("inverse's scale", &inverse.scale().to_matrix(), &scale);
    Ok(())
}

/// The moments of `family`, as the library states them.
struct Claims {
    mean: Spd,
    variance: DMatrix<f64>,
    mean_ln_det: f64,
    entropy: f64,
    divergence: f64,
}

fn assert_claims<F: Density<Point = Spd> + Distribution<Spd>>(
    family: &F,
    other: &F,
    claims: Claims,
) {
    let draws = Vec::from_iter(family.sample_iter(rng(3)).take(20_000));
    let assert_mean = |name, f: &dyn Fn(&Spd) -> f64, want| {
        fit::assert_mean(name, &Vec::from_iter(draws.iter().map(f)), want);
    };
    for entry in [(0, 0), (2, 1)] {
        let mean = claims.mean.to_matrix()[entry];
        assert_mean("mean", &|y| y.to_matrix()[entry], mean);
        assert_mean(
            "variance",
            &|y| (y.to_matrix()[entry] - mean).powi(2),
            claims.variance[entry],
        );
    }
    assert_mean("ln det", &Spd::ln_det, claims.mean_ln_det);
    assert_mean("entropy", &|y| -family.ln_density(y), claims.entropy);
    assert_mean(
        "divergence",
        &|y| family.ln_density(y) - other.ln_density(y),
        claims.divergence,
    );
}

/// Fourteen tests at 1e-6 each.
#[test]
fn moments_are_those_of_the_draws() -> bartlett::Result<()> {
    let rng = &mut rng(4);
    let [a, b] = [(); 2].map(|()| inputs::positive_definite(rng, 3));
    let (p, q) = (Wishart::from_scale(6.5, &a)?, Wishart::from_rate(4.0, &b)?);
    assert_claims(
        &p,
        &q,
        Claims {
            mean: p.mean(),
            variance: p.variance(),
            mean_ln_det: p.mean_ln_det(),
            entropy: p.entropy(),
            divergence: p.kl_divergence(&q)?,
        },
    );
    let (p, q) = (
        InverseWishart::new(24.5, &a)?,
        InverseWishart::new(19.0, &b)?,
    );
    assert_claims(
        &p,
        &q,
        Claims {
            mean: p.mean().unwrap(),
            variance: p.variance().unwrap(),
            mean_ln_det: p.mean_ln_det(),
            entropy: p.entropy(),
            divergence: p.kl_divergence(&q)?,
        },
    );
    Ok(())
}

#[test]
fn the_density_is_flat_at_the_mode() -> bartlett::Result<()> {
    let rng = &mut rng(5);
    let (scale, tilt) = (
        inputs::positive_definite(rng, 3),
        inputs::positive_definite(rng, 3),
    );
    let assert_flat = |mode: Spd, ln_pdf: &dyn Fn(&Spd) -> f64| {
        let along = |t: f64| ln_pdf(&Spd::new(mode.to_matrix() + &tilt * t).unwrap());
        assert!(differences::derivative(along, 0.0, 1e-5).abs() < 1e-7);
    };
    let (wishart, inverse) = (
        Wishart::from_scale(7.5, &scale)?,
        InverseWishart::new(3.5, &scale)?,
    );
    assert_flat(wishart.mode().unwrap(), &|y| wishart.ln_pdf(y));
    assert_flat(inverse.mode(), &|y| inverse.ln_pdf(y));

    let location = inputs::vector(rng, 3);
    let joint = GaussianWishart::new(&location, 0.4, wishart)?;
    assert_flat(joint.mode().unwrap().1, &|y| {
        joint.ln_pdf(&(location.clone(), y.clone()))
    });
    let joint = GaussianInverseWishart::new(&location, 0.4, inverse)?;
    assert_flat(joint.mode().1, &|y| {
        joint.ln_pdf(&(location.clone(), y.clone()))
    });
    Ok(())
}

#[test]
fn moments_on_the_boundary_are_undefined() -> bartlett::Result<()> {
    let scale = inputs::positive_definite(&mut rng(6), 3);
    assert_eq!(Wishart::from_scale(4.0, &scale)?.mode(), None);
    assert_eq!(InverseWishart::new(4.0, &scale)?.mean(), None);
    assert_eq!(
        GaussianWishart::new(vec![0.0; 3], 1.0, Wishart::from_scale(3.0, &scale)?)?.mode(),
        None
    );
    Ok(())
}

fn assert_fixed_equals_dynamic<const N: usize>() -> bartlett::Result<()> {
    let (dof, scale) = (N as f64 + 0.5, inputs::positive_definite(&mut rng(7), N));
    let fixed_scale = SMatrix::<f64, N, N>::from_column_slice(scale.as_slice());
    macro_rules! compare {
        ($build:path) => {
            let (name, a, b) = (
                stringify!($build),
                $build(dof, fixed_scale)?,
                $build(dof, &scale)?,
            );
            let (x, y) = (a.sample(&mut rng(8)), b.sample(&mut rng(8)));
            assert_all_close(name, &x.to_matrix(), &y.to_matrix());
            assert_close(name, a.ln_pdf(&x), b.ln_pdf(&y));
            assert_close(name, a.ln_pdf(&x.inverse()), b.ln_pdf(&y.inverse()));
        };
    }
    compare!(Wishart::from_scale);
    compare!(Wishart::from_rate);
    compare!(InverseWishart::new);
    Ok(())
}

#[test]
fn fixed_size_equals_dynamic_size() -> bartlett::Result<()> {
    assert_fixed_equals_dynamic::<3>()?;
    assert_fixed_equals_dynamic::<11>()
}
