//! The Dirichlet, the multinomial and the Dirichlet-multinomial.

use approx::assert_relative_eq;
use bartlett::nalgebra::{DMatrix, DVector, Matrix3, Vector3, matrix};
use bartlett::prelude::*;
use bartlett::special::ln_gamma;
use bartlett::{ErrorKind, Result};

use crate::support::rng;

/// Every way to put `trials` trials in `classes` classes.
pub fn compositions(trials: u64, classes: usize) -> Vec<Vec<u64>> {
    if classes == 1 {
        return vec![vec![trials]];
    }
    let with_last = |k| {
        compositions(trials - k, classes - 1)
            .into_iter()
            .map(move |x| [x, vec![k]].concat())
    };
    (0..=trials).flat_map(with_last).collect()
}

/// Compares every summary of a family of three classes with a sum over its whole support.
macro_rules! check_against_support {
    ($family:expr) => {{
        let family = $family;
        let (mut mass, mut entropy, mut peak, mut marginal) = (0.0, 0.0, 0.0_f64, 0.0);
        let (mut mean, mut covariance) = (DVector::zeros(3), DMatrix::zeros(3, 3));
        for x in compositions(family.trials(), 3)
            .into_iter()
            .filter(|x| family.pmf(x) > 0.0)
        {
            let (p, point) = (family.pmf(&x), DVector::from_fn(3, |i, _| x[i] as f64));
            let centred = &point - family.mean();
            (mass, entropy, peak) = (mass + p, entropy - p * p.ln(), peak.max(p));
            marginal += if x[1] <= 2 { p } else { 0.0 };
            mean += point * p;
            covariance += &centred * centred.transpose() * p;
        }
        let stated = [
            1.0,
            family.entropy(),
            family.pmf(&family.mode()),
            family.marginal(1)?.cdf(2),
        ];
        assert_relative_eq!(
            stated[..],
            [mass, entropy, peak, marginal][..],
            epsilon = 1e-12
        );
        assert_relative_eq!(family.mean(), mean, max_relative = 1e-12);
        assert_relative_eq!(
            family.covariance(),
            covariance,
            epsilon = 1e-14,
            max_relative = 1e-11
        );
        assert_eq!(family.pmf(&[family.trials(), 1, 0]), 0.0);
        assert_eq!(family.pmf(&[u64::MAX, 1, family.trials()]), 0.0);
    }};
}

#[test]
fn summaries_are_sums_over_the_support() -> Result<()> {
    for trials in [0, 1, 7, 180] {
        for weights in [[0.3, 1.9, 4.4], [2.0, 0.0, 5.0], [0.0, 3.0, 0.0]] {
            check_against_support!(Multinomial::new(trials, weights)?);
        }
        for concentrations in [[0.3, 0.9, 0.5], [0.3, 1.9, 4.4], [12.0, 70.0, 31.0]] {
            check_against_support!(DirichletMultinomial::new(trials, concentrations)?);
        }
    }
    Ok(())
}

#[test]
fn divergences_are_sums_over_the_support() -> Result<()> {
    macro_rules! check {
        ($family:ident) => {{
            let (p, q) = (
                $family::new(6, [0.3, 1.9, 4.4])?,
                $family::new(6, [2.0, 1.0, 1.5])?,
            );
            let term = |x: &Vec<u64>| p.pmf(x) * (p.ln_pmf(x) - q.ln_pmf(x));
            let sum: f64 = compositions(6, 3).iter().map(term).sum();
            assert_relative_eq!(p.kl_divergence(&q)?, sum, max_relative = 1e-13);
            assert_eq!(p.kl_divergence(&$family::new(7, [1.0; 3])?)?, f64::INFINITY);
            assert!(p.kl_divergence(&$family::new(6, [1.0; 2])?).is_err());
        }};
    }
    check!(Multinomial);
    check!(DirichletMultinomial);
    Ok(())
}

#[test]
fn extreme_parameters_give_lawful_values() -> Result<()> {
    let sizes = [5e-324, 1e-300, 0.01, 1.0, 1e18, 1e300];
    for parameters in sizes.iter().flat_map(|&a| sizes.map(|b| [a, b, a])) {
        let family = Dirichlet::new(parameters)?;
        let (draw, logs) = (family.sample(&mut rng(1)), family.sample_ln(&mut rng(1)));
        assert_relative_eq!(draw.sum(), 1.0, epsilon = 1e-15);
        assert_relative_eq!(logs.map(f64::exp).sum(), 1.0, epsilon = 1e-15);
        assert!(
            family.ln_pdf(&draw).is_finite() && logs.min().is_finite(),
            "{parameters:?}"
        );
        let values = [
            family.entropy(),
            family.ln_normalizer(),
            family.ln_pdf(&[0.0, 0.3, 0.7]),
            family.covariance().sum(),
            family.mean_ln().sum(),
            family.kl_divergence(&Dirichlet::new([0.3, 2.0, 1e18])?)?,
            family.ln_evidence(&[1e18, 0.0, 2.5])?,
            family.ln_predictive(&[1e18, 0.0, 2.5]),
        ];
        assert!(
            !values.iter().any(|x| x.is_nan()),
            "{parameters:?}: {values:?}"
        );
        for trials in [0, 3, u64::MAX] {
            let plain = Multinomial::new(trials, parameters)?;
            let mixed = DirichletMultinomial::new(trials, parameters)?;
            let ln_masses = [
                plain.ln_pmf(&plain.sample(&mut rng(2))),
                plain.ln_pmf(&plain.mode()),
                -plain.entropy(),
                mixed.ln_pmf(&mixed.sample(&mut rng(2))),
                mixed.ln_pmf(&mixed.mode()),
                -mixed.entropy(),
            ];
            let is_plausible = |x: &f64| (-110.0..=0.0).contains(x);
            assert!(
                ln_masses.iter().all(is_plausible),
                "{trials}, {parameters:?}: {ln_masses:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn one_class_is_certain() -> Result<()> {
    let (family, counts) = (
        Dirichlet::new([70.0])?,
        DirichletMultinomial::new(9, [0.4])?,
    );
    assert_eq!((family.ln_pdf(&[1.0]), family.entropy()), (0.0, 0.0));
    assert_eq!(family.sample(&mut rng(1))[0], 1.0);
    assert_relative_eq!(counts.ln_pmf(&[9]), counts.entropy(), epsilon = 1e-14);
    assert!(family.marginal(0).is_err());
    Ok(())
}

#[test]
fn dirichlet_density_on_and_off_the_simplex() -> Result<()> {
    // The totals lie on both sides of the change from the plain formula.
    for large in [4.0, 400.0] {
        let family = Dirichlet::new([1.0, 0.5, large, 2.0])?;
        let constant = ln_gamma(large + 3.5) - ln_gamma(0.5) - ln_gamma(large);
        let on_face = constant - 0.5 * 0.1_f64.ln() + (large - 1.0) * 0.7_f64.ln() + 0.2_f64.ln();
        assert_relative_eq!(
            family.ln_pdf(&[0.0, 0.1, 0.7, 0.2]),
            on_face,
            max_relative = 1e-12
        );
        let scaled = |scale: f64| family.ln_pdf(&[0.0, 0.1, 0.7, 0.2].map(|w| w * scale));
        assert_relative_eq!(scaled(1.0 + 9e-7), on_face, max_relative = 1e-12);
        assert_eq!(scaled(1.0 + 2e-6), f64::NEG_INFINITY);
        assert_eq!(family.ln_pdf(&[0.1, 0.0, 0.7, 0.2]), f64::INFINITY);
        assert_eq!(family.pdf(&[0.3, 0.0, 0.7, 0.0]), 0.0);
        assert_eq!(family.pdf(&[-0.1, 0.2, 0.7, 0.2]), 0.0);
        assert_eq!(
            family.pdf(&[f64::NEG_INFINITY, 0.2, f64::INFINITY, 0.2]),
            0.0
        );
        assert!(family.ln_pdf(&[0.1, f64::NAN, 0.7, 0.2]).is_nan());
    }
    Ok(())
}

#[test]
#[should_panic(expected = "the point has length 2, but must have 3")]
fn a_point_of_the_wrong_length_panics() {
    Dirichlet::new([1.0, 2.0, 3.0]).unwrap().ln_pdf(&[0.5, 0.5]);
}

#[test]
fn dirichlet_moments_are_product_moments() -> Result<()> {
    let family = Dirichlet::new([1.4, 7.0, 2.5])?;
    let moment = |powers: Vector3<f64>| family.product_moment(&powers).unwrap();
    let unit = |i| Vector3::ith(i, 1.0);
    let mean = Vector3::from_fn(|i, _| moment(unit(i)));
    let second = Matrix3::from_fn(|i, j| moment(unit(i) + unit(j)));
    assert_relative_eq!(family.mean(), mean, max_relative = 1e-13);
    assert_relative_eq!(
        family.covariance(),
        second - mean * mean.transpose(),
        epsilon = 1e-14
    );
    assert_relative_eq!(
        family.mode().unwrap(),
        Vector3::new(0.4, 6.0, 1.5) / 7.9,
        epsilon = 1e-15
    );
    assert_eq!(moment(unit(0) * -1.4), f64::INFINITY);
    assert_eq!(Dirichlet::new([0.9, 7.0])?.mode(), None);
    Ok(())
}

#[test]
fn pooling_adds_concentrations_and_needs_a_partition() -> Result<()> {
    let family = Dirichlet::new([1.5, 7.0, 2.5, 0.25])?;
    assert_eq!(
        family.pool(&[[3, 1], [0, 2]])?,
        Dirichlet::new(vec![7.25, 4.0])?
    );
    let refusal = |groups: &[&[usize]]| family.pool(groups).unwrap_err().to_string();
    assert_eq!(
        refusal(&[&[0, 1], &[1, 2, 3]]),
        "class 1 appears 2 times in groups, but must appear once"
    );
    assert_eq!(
        refusal(&[&[0, 1], &[3]]),
        "class 2 appears 0 times in groups, but must appear once"
    );
    assert_eq!(
        refusal(&[&[0, 4]]),
        "a class of groups[0] is 4, but must be below 4 (the dimension)"
    );
    assert!(refusal(&[&[0, 1, 2, 3], &[]]).starts_with("groups[1] "));
    Ok(())
}

#[test]
fn a_fit_matches_the_mean_logs_of_its_data() -> Result<()> {
    for concentrations in [
        vec![0.05, 0.3, 0.1],
        vec![2.0, 9.0, 0.7, 30.0],
        vec![4e7, 1e7],
    ] {
        let draws: Vec<_> = Dirichlet::new(concentrations)?
            .sample_iter(rng(3))
            .take(400)
            .collect();
        let data = DMatrix::from_columns(&draws);
        let fit = Dirichlet::fit_columns(&data)?;
        assert_relative_eq!(
            fit.mean_ln(),
            data.map(f64::ln).column_mean(),
            max_relative = 1e-12
        );
        assert_eq!(Dirichlet::fit_rows(&data.transpose())?, fit);
    }
    let kind = |data| Dirichlet::fit_rows(&data).unwrap_err().kind();
    assert_eq!(kind(matrix![0.3, 0.7; 0.3, 0.7]), ErrorKind::TooLittleData);
    assert_eq!(kind(matrix![0.3, 0.7; 0.0, 1.0]), ErrorKind::OutOfRange);
    assert_eq!(kind(matrix![0.3, 0.7; 0.3, 0.6]), ErrorKind::OutOfRange);
    assert_eq!(
        Dirichlet::fit_rows(&DMatrix::zeros(0, 3))
            .unwrap_err()
            .kind(),
        ErrorKind::TooLittleData
    );
    Ok(())
}
