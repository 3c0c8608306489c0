//! What is particular to the low-rank Gaussian. The laws that it shares are in `tests/matrix`.

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector, matrix};

use crate::beyond::{assert_near, assert_refused};
use crate::support::{TestRng, fit, inputs, rng};

pub fn example(rng: &mut TestRng, dim: usize, rank: usize) -> LowRankGaussian {
    let (mean, factor) = (inputs::vector(rng, dim), inputs::matrix(rng, dim, rank));
    LowRankGaussian::new(mean, factor, inputs::positive_vector(rng, dim)).unwrap()
}

fn dense(gaussian: &LowRankGaussian) -> MultivariateGaussian {
    let (factor, noise) = (gaussian.factor(), gaussian.noise_variances());
    let covariance = factor * factor.transpose() + DMatrix::from_diagonal(noise);
    assert!((gaussian.covariance().to_matrix() - &covariance).amax() < 1e-12);
    MultivariateGaussian::from_covariance(gaussian.mean(), covariance).unwrap()
}

#[test]
fn it_is_the_dense_gaussian_at_every_shape() -> Result<()> {
    let rng = &mut rng(1);
    for (dim, rank) in [
        (1, 0),
        (1, 3),
        (6, 6),
        (9, 23),
        (127, 15),
        (129, 1),
        (300, 9),
    ] {
        let (own, other) = (example(rng, dim, rank), example(rng, dim, (rank + 2) % 7));
        let (name, full) = (format!("{dim}×{rank}"), dense(&own));
        let points = inputs::matrix(rng, dim, 83);
        let want = full.ln_pdf_columns(&points)?;
        for got in [
            own.ln_pdf_columns(&points)?,
            own.ln_pdf_rows(&points.transpose())?,
        ] {
            got.iter()
                .zip(&want)
                .for_each(|(&got, &want)| assert_near(&name, got, want, 1e-12));
        }
        assert_near(&name, own.entropy(), full.entropy(), 1e-12);
        assert_near(
            &name,
            own.kl_divergence(&other)?,
            full.kl_divergence(&dense(&other))?,
            1e-12,
        );
        assert!(
            (own.variances() - full.variances()).amax() < 1e-12,
            "{name}"
        );
    }
    Ok(())
}

/// Woodbury's formula would give distances of 0 or of hundreds here.
#[test]
fn draws_have_chi_squared_distances_when_the_noise_is_tiny() -> Result<()> {
    let rng = &mut rng(2);
    for (dim, tiny) in [(12, 2), (12, 12), (200, 150)] {
        let variances = DVector::from_fn(dim, |i, _| if i >= dim - tiny { 1e-18 } else { 0.7 });
        let gaussian =
            LowRankGaussian::new(vec![0.0; dim], inputs::matrix(rng, dim, 4), variances)?;
        let distances = gaussian.mahalanobis_rows(&gaussian.sample_rows(rng, 4000))?;
        let law = ChiSquared::new(dim as f64)?;
        fit::assert_follows(format!("{tiny} of {dim}"), distances.as_slice(), |d| {
            law.cdf(d * d)
        });
    }
    Ok(())
}

#[test]
fn the_divergence_does_not_lose_digits_to_the_dimension() -> Result<()> {
    let own = example(&mut rng(3), 20_000, 4);
    let scaled = |c: f64| {
        LowRankGaussian::new(
            own.mean(),
            own.factor() * c,
            own.noise_variances() * (c * c),
        )
    };
    let step = 2f64.powi(-20);
    let excess = step * (2.0 + step);
    let want = 10_000.0 * excess * excess * (0.5 - excess / 3.0);
    assert_near(
        "scaled",
        scaled(1.0 + step)?.kl_divergence(&own)?,
        want,
        1e-13,
    );
    assert_eq!(own.kl_divergence(&own)?, 0.0);
    Ok(())
}

#[test]
fn bad_parameters_are_named() {
    use ErrorKind::{OutOfRange, Shape, TooLarge};
    let (mean, factor) = ([0.0; 2], matrix![1.0; 2.0]);
    assert_refused(
        LowRankGaussian::new(mean, factor, [1.0, 0.0]),
        OutOfRange,
        "variances[1] is 0",
    );
    assert_refused(
        LowRankGaussian::new(mean, factor, [1.0]),
        Shape,
        "variances has length 1",
    );
    assert_refused(
        LowRankGaussian::new([0.0], factor, [1.0; 2]),
        Shape,
        "mean has length 1",
    );
    assert_refused(
        LowRankGaussian::new(mean, matrix![1.0; f64::NAN], [1.0; 2]),
        OutOfRange,
        "factor[1, 0] is NaN",
    );
    assert_refused(
        LowRankGaussian::new(mean, factor * 1e200, [1e-300; 2]),
        OutOfRange,
        "factor[0, 0] is 1e200",
    );
    assert_refused(
        LowRankGaussian::new([], DMatrix::zeros(0, 2), []),
        Shape,
        "dimension 0",
    );
    assert_refused(
        LowRankGaussian::new([0.0], DMatrix::zeros(1, 300_000), [1.0]),
        TooLarge,
        "factor",
    );
}
