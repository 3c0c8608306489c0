//! Densities, tails, moments and draws.

use bartlett::prelude::*;
use nalgebra::{DMatrix, dmatrix, dvector};

use crate::mixture::models::*;
use crate::support::fit::{assert_follows, assert_follows_pmf};
use crate::support::{differences, rng};

fn gaussians(parts: &[(f64, f64, f64)]) -> Mixture<Gaussian> {
    let components = parts
        .iter()
        .map(|&(_, m, s)| Gaussian::from_std_dev(m, s).unwrap());
    Mixture::new(
        parts.iter().map(|part| part.0).collect::<Vec<_>>(),
        components.collect(),
    )
    .unwrap()
}

#[test]
fn a_density_integrates_to_its_tails_and_moments() {
    let mixture = gaussians(&[(1.0, -2.0, 0.7), (0.0, 90.0, 1.0), (3.0, 1.5, 1.3)]);
    assert_eq!(mixture.weights().as_slice(), [0.25, 0.0, 0.75]);
    let integral = |high, f: &dyn Fn(f64) -> f64| {
        differences::integral(|x| f(x) * mixture.pdf(x), -20.0, high, 4000)
    };
    assert_near(integral(0.4, &|_| 1.0), mixture.cdf(0.4), 1e-10);
    assert_near(integral(20.0, &|x| x), mixture.mean(), 1e-10);
    assert_near(
        integral(20.0, &|x| (x - mixture.mean()).powi(2)),
        mixture.variance(),
        1e-10,
    );
    assert_near(mixture.cdf(0.4) + mixture.sf(0.4), 1.0, 1e-15);
    assert!(mixture.cdf(f64::NAN).is_nan() && mixture.ln_pdf(f64::NAN).is_nan());
}

#[test]
fn far_tails_keep_their_digits() {
    let mixture = gaussians(&[(1.0, 0.0, 1.0), (3.0, 1.0, 2.0)]);
    let wide = mixture.components()[1];
    assert_near(
        mixture.sf(60.0),
        0.75 * wide.sf(60.0),
        1e-14 * wide.sf(60.0),
    );
    assert_near(
        mixture.ln_cdf(60.0),
        -0.75 * wide.sf(60.0),
        1e-14 * wide.sf(60.0),
    );
    assert_near(
        mixture.ln_cdf(-500.0),
        0.75_f64.ln() + wide.ln_cdf(-500.0),
        1e-10,
    );
    assert_near(
        mixture.ln_sf(500.0),
        0.75_f64.ln() + wide.ln_sf(500.0),
        1e-10,
    );
    assert_eq!(
        (mixture.cdf(f64::NEG_INFINITY), mixture.cdf(f64::INFINITY)),
        (0.0, 1.0)
    );
}

#[test]
fn quantiles_invert_the_tails() {
    for mixture in [
        gaussians(&[(1.0, -2.0, 0.7), (3.0, 1.5, 1.3)]),
        gaussians(&[(0.3, -1e9, 1.0), (0.7, 1e9, 1e-3)]),
        gaussians(&[(1e-9, 0.0, 1e6), (1.0, 0.0, 1e-6)]),
    ] {
        for p in [1e-280, 1e-12, 0.01, 0.29, 0.51, 0.9] {
            let (x, y) = (mixture.quantile(p).unwrap(), mixture.inverse_sf(p).unwrap());
            assert!(mixture.cdf(x) >= p && mixture.cdf(x.next_down()) < p, "{p}");
            assert!(mixture.sf(y) <= p && mixture.sf(y.next_down()) > p, "{p}");
        }
        assert_eq!(
            [0.0, 1.0].map(|p| mixture.quantile(p).unwrap()),
            [f64::NEG_INFINITY, f64::INFINITY]
        );
        assert!(mixture.quantile(1.5).is_err());
    }
    let nested = gaussians(&[(1.0, 0.0, 1e6), (1.0, 0.0, 1e-6)]);
    assert_eq!(nested.quantile(0.5), Ok(0.0));
}

#[test]
fn counts() {
    let rates = [0.5, 40.0].map(|rate| Poisson::new(rate).unwrap());
    let mixture = Mixture::new([0.6, 0.4], rates.to_vec()).unwrap();
    assert_near(mixture.mean(), 16.3, 1e-14);
    assert_near(
        (0..=35).map(|k| mixture.pmf(k)).sum(),
        mixture.cdf(35),
        1e-14,
    );
    for p in [0.1, 0.55, 0.61, 0.999] {
        assert_eq!(
            mixture.quantile(p).ok(),
            (0..).find(|&k| mixture.cdf(k) >= p)
        );
    }
    let draws: Vec<u64> = (&mixture).sample_iter(rng(1)).take(20_000).collect();
    assert_follows_pmf("Poisson mixture", draws, 0..90, |&k| mixture.pmf(k));

    let ranges = [(-9, -5), (2, 6)].map(|(low, high)| DiscreteUniform::new(low..=high).unwrap());
    let signed = Mixture::new([1.0, 1.0], ranges.to_vec()).unwrap();
    assert_eq!(
        [0.0, 0.45, 0.55, 1.0].map(|p| signed.quantile(p).unwrap()),
        [-9, -5, 2, 6]
    );
}

#[test]
fn moments_under_a_large_mean_or_heavy_tails() {
    assert_near(
        gaussians(&[(1.0, 1e15, 1.0), (2.0, 1e15 + 3.0, 1.0)]).variance(),
        3.0,
        1e-14,
    );
    let with = |weight, dof| {
        let students = [5.0, dof].map(|dof| StudentT::from_scale(dof, dof, 1.0).unwrap());
        let mixture = Mixture::new([1.0, weight], students.to_vec()).unwrap();
        (mixture.mean(), mixture.variance())
    };
    assert_eq!(with(1.0, 1.0), (None, None));
    assert_eq!(with(1.0, 2.0), (Some(3.5), Some(f64::INFINITY)));
    assert_eq!(with(0.0, 1.0).0, Some(5.0));
}

#[test]
fn vector_moments_and_draws() {
    let rng = &mut rng(2);
    let mixture = mixture(rng, (3, 4, 2.0), full);
    let mut second = DMatrix::zeros(3, 3);
    for (weight, c) in mixture.weights().iter().zip(mixture.components()) {
        second += (c.covariance().to_matrix() + c.mean() * c.mean().transpose()) * *weight;
    }
    let want = second - mixture.mean() * mixture.mean().transpose();
    assert!((mixture.covariance() - &want).amax() < 1e-13);
    assert!((mixture.variances() - want.diagonal()).amax() < 1e-13);

    // Along any direction, the draws follow the mixture of the components' projections.
    let direction = dvector![0.5, -1.0, 0.8];
    let project = |c: &MultivariateGaussian| {
        let variance = c.covariance().quadratic_form(&direction).unwrap();
        Gaussian::from_variance(c.mean().dot(&direction), variance).unwrap()
    };
    let along = Mixture::new(
        mixture.weights(),
        mixture.components().iter().map(project).collect(),
    )
    .unwrap();
    let singles: Vec<_> = (0..9000)
        .map(|_| mixture.sample(rng).dot(&direction))
        .collect();
    assert_follows("single draws", &singles, |x| along.cdf(x));
    let rows = mixture.sample_rows(rng, 30_000) * &direction;
    assert_follows("rows", rows.as_slice(), |x| along.cdf(x));
    assert_follows("the first rows", &rows.as_slice()[..2000], |x| along.cdf(x));
    let columns = mixture.sample_columns(rng, 9000).tr_mul(&direction);
    assert_follows("columns", columns.as_slice(), |x| along.cdf(x));
}

#[test]
fn matrices_and_priors_mix_too() {
    let scale = dmatrix![2.0, 0.5; 0.5, 1.0];
    let wisharts = [3.0, 7.0].map(|dof| Wishart::from_scale(dof, &scale).unwrap());
    let mixture = Mixture::new([1.0, 3.0], wisharts.to_vec()).unwrap();
    let draw = mixture.sample(&mut rng(3));
    let want = 0.25 * wisharts[0].pdf(&draw) + 0.75 * wisharts[1].pdf(&draw);
    assert_near(mixture.pdf(&draw), want, 1e-13 * want);
    assert!((mixture.mean() - 6.0 * scale).amax() < 1e-13);
    // The average of 2ν·2², and the variance of 2ν.
    assert_near(mixture.variance()[(0, 0)], 48.0 + 12.0, 1e-12);

    let priors = wisharts.map(|wishart| GaussianWishart::new(vec![0.0; 2], 1.0, wishart).unwrap());
    let mixture = Mixture::new([0.0, 1.0], priors.to_vec()).unwrap();
    let draw = mixture.sample(&mut rng(4));
    assert_eq!(mixture.ln_pdf(&draw), priors[1].ln_pdf(&draw));

    let dice = [[1.0, 1.0], [1.0, 3.0]].map(|weights| Multinomial::new(2, weights).unwrap());
    assert_near(
        Mixture::new([1.0, 1.0], dice.to_vec())
            .unwrap()
            .pmf(&[1, 1]),
        0.4375,
        1e-15,
    );
}
