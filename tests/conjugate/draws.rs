//! Goodness of fit of the samplers. Each assertion has the false-alarm rate `fit::FALSE_ALARM`.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, DVector};
use bartlett::prelude::*;

use crate::conjugate::regression::prior;
use crate::support::{fit, inputs, rng};

const DRAWS: usize = 15_000;

fn draws<T>(family: &impl Distribution<T>, seed: u64) -> Vec<T> {
    family.sample_iter(rng(seed)).take(DRAWS).collect()
}

fn each<T>(draws: &[T], statistic: impl Fn(&T) -> f64) -> Vec<f64> {
    draws.iter().map(statistic).collect()
}

/// For any a and b, aᵀXb is a scalar t.
fn assert_matrix_t(t: &MatrixT, draws: &[DMatrix<f64>]) -> Result<()> {
    let ((n, p), rng) = (t.shape(), &mut rng(7));
    let (a, b) = (inputs::vector(rng, n), inputs::vector(rng, p));
    let project = |x: &DMatrix<f64>| a.dot(&(x * &b));
    let spread = t.row_scale().quadratic_form(&a)? * t.column_scale().quadratic_form(&b)?;
    let law = StudentT::from_squared_scale(t.dof(), project(&t.location()), spread / t.dof())?;
    fit::assert_follows("a projection", &each(draws, project), |x| law.cdf(x));
    fit::assert_mean("the entropy", &each(draws, |x| -t.ln_pdf(x)), t.entropy());
    Ok(())
}

#[test]
fn matrix_t() -> Result<()> {
    let rng = &mut rng(1);
    for (dof, n, p) in [(0.8, 2, 3), (3.0, 4, 2), (12.0, 1, 1), (12.0, 3, 3)] {
        let t = MatrixT::new(
            dof,
            inputs::matrix(rng, n, p),
            inputs::positive_definite(rng, n),
            inputs::positive_definite(rng, p),
        )?;
        let draws = draws(&t, 2);
        assert_matrix_t(&t, &draws)?;
        if dof > 8.0 {
            let (mean, last) = (t.mean().unwrap(), n * p - 1);
            fit::assert_mean(
                "the variance",
                &each(&draws, |x| (x[last] - mean[last]).powi(2)),
                t.variance().unwrap()[last],
            );
        }
    }
    Ok(())
}

#[test]
fn regression_prior() -> Result<()> {
    let (family, other) = (prior(&mut rng(3), 3, 2), prior(&mut rng(4), 3, 2));
    let draws = draws(&family, 5);
    fit::assert_mean(
        "the entropy",
        &each(&draws, |x| -family.ln_pdf(x)),
        family.entropy(),
    );
    fit::assert_mean(
        "the divergence",
        &each(&draws, |x| family.ln_pdf(x) - other.ln_pdf(x)),
        family.kl_divergence(&other)?,
    );
    let coefficients: Vec<_> = draws.into_iter().map(|(b, _)| b).collect();
    assert_matrix_t(&family.coefficient_marginal(), &coefficients)
}

#[test]
fn gaussian_gammas() -> Result<()> {
    let (location, unit) = (vec![0.5, -1.0, 2.0], Gaussian::from_variance(0.0, 1.0)?);
    for shape in [0.2, 1.0, 7.5] {
        let gamma = Gamma::from_rate(shape, 1.7)?;
        let diagonal = DiagonalGaussianGamma::new(&location, 0.6, shape, [0.4, 3.0, 1.7])?;
        let spherical = SphericalGaussianGamma::new(&location, 0.6, gamma)?;
        let (first, second) = (draws(&diagonal, 6), draws(&spherical, 7));
        fit::assert_mean(
            "diagonal",
            &each(&first, |x| -diagonal.ln_pdf(x)),
            diagonal.entropy(),
        );
        fit::assert_mean(
            "spherical",
            &each(&second, |x| -spherical.ln_pdf(x)),
            spherical.entropy(),
        );
        let first = first
            .into_iter()
            .map(|(mean, precisions)| (mean, precisions[2]));
        for draws in [first.collect(), second] {
            fit::assert_follows("a precision", &each(&draws, |x| x.1), |r| gamma.cdf(r));
            let scores = each(&draws, |(mean, r)| (mean[2] - 2.0) * (0.6 * r).sqrt());
            fit::assert_follows("a mean", &scores, |z| unit.cdf(z));
        }
    }
    Ok(())
}

#[test]
fn product_t() -> Result<()> {
    let t = ProductT::from_squared_scales(1.5, vec![0.5, -1.0], [0.3, 4.0])?;
    let batch = t.sample_rows(&mut rng(8), DRAWS);
    let (first, second) = (t.marginal(0)?, t.marginal(1)?);
    for draws in [
        draws(&t, 9),
        batch
            .row_iter()
            .map(|x| x.transpose())
            .collect::<Vec<DVector<_>>>(),
    ] {
        // The greater of two independent uniforms has the cdf u².
        let far = |axis: &StudentT, x: f64| (2.0 * axis.cdf(x) - 1.0).abs();
        fit::assert_follows("an axis", &each(&draws, |x| x[1]), |x| second.cdf(x));
        fit::assert_follows(
            "both",
            &each(&draws, |x| far(&first, x[0]).max(far(&second, x[1]))),
            |u| u * u,
        );
    }
    Ok(())
}
