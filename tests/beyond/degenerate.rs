//! What is particular to the degenerate Gaussian. The laws that it shares are in `tests/matrix`.

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector, dmatrix, matrix};
use rand::RngExt;

use crate::beyond::{assert_near, assert_refused};
use crate::support::{inputs, rng};

pub fn both_ways(mean: &DVector<f64>, factor: &DMatrix<f64>) -> [DegenerateGaussian; 2] {
    let from_covariance = DegenerateGaussian::from_covariance(mean, factor * factor.transpose());
    [
        from_covariance.unwrap(),
        DegenerateGaussian::from_factor(mean, factor).unwrap(),
    ]
}

#[test]
fn rank_and_support_hold_in_any_units_and_under_a_large_mean() -> Result<()> {
    let rng = &mut rng(1);
    for trial in 0..240 {
        let dim = [2, 3, 5, 13, 40][trial % 5];
        let (rank, spread) = (rng.random_range(0..dim), [0.0, 9.0, 100.0][trial % 3]);
        let units = DVector::from_fn(dim, |_, _| 10f64.powf(spread * rng.random_range(-1.0..1.0)));
        let factor = DMatrix::from_diagonal(&units) * inputs::matrix(rng, dim, rank);
        let mut mean = inputs::vector(rng, dim).component_mul(&units);
        let is_far = trial % 2 == 0;
        mean[rng.random_range(0..dim)] *= if is_far { 1e9 } else { 1.0 };
        for gaussian in both_ways(&mean, &factor) {
            assert_eq!(gaussian.rank(), rank, "trial {trial}");
            let latent = inputs::matrix(rng, rank, 20);
            let built = (&factor * &latent).map_with_location(|i, _, x| x + mean[i]);
            let distances = gaussian.mahalanobis_columns(&built)?;
            assert_near(
                trial,
                distances[7],
                latent.column(7).norm(),
                if is_far { 1e-3 } else { 1e-10 },
            );
            let mut draws = gaussian.sample_columns(rng, 20);
            draws.set_column(0, &gaussian.sample(rng));
            let (by_batch, singly) = (
                gaussian.ln_pdf_columns(&draws)?,
                gaussian.ln_pdf(&draws.column(0)),
            );
            assert!(
                by_batch.iter().chain([&singly]).all(|x| x.is_finite()),
                "trial {trial}"
            );
            // A step along every axis at once leaves the subspace.
            let step =
                inputs::vector(rng, dim).component_mul(&units) * if is_far { 0.3 } else { 1e-3 };
            draws.set_column(3, &(draws.column(3) + step));
            assert_eq!(
                gaussian.ln_pdf(&draws.column(3)),
                f64::NEG_INFINITY,
                "trial {trial}"
            );
            let scores = gaussian.ln_pdf_rows(&draws.transpose())?;
            assert!(
                scores[3] == f64::NEG_INFINITY && scores[2].is_finite(),
                "trial {trial}"
            );
        }
    }
    Ok(())
}

#[test]
fn data_lie_on_the_subspace_of_their_own_covariance() -> Result<()> {
    let rng = &mut rng(2);
    let few = inputs::matrix(rng, 150, 90);
    let mut summed = inputs::matrix(rng, 4, 50_000).add_scalar(1e3);
    let total = summed.row(0) + summed.row(1);
    summed.set_row(3, &total);
    for (data, rank) in [(few, 89), (summed, 3)] {
        let stats = GaussianStats::from_columns(&data)?;
        let gaussian =
            DegenerateGaussian::from_covariance(stats.mean(), stats.scatter() / stats.weight())?;
        assert_eq!(gaussian.rank(), rank);
        let distances = gaussian.mahalanobis_columns(&data)?;
        assert_near(
            rank,
            distances.norm_squared() / stats.weight(),
            rank as f64,
            1e-9,
        );
    }
    Ok(())
}

#[test]
fn a_repeated_axis_in_a_large_unit_leaves_the_volume_of_a_small_one() {
    let rng = &mut rng(4);
    for _ in 0..50 {
        let ([a, b, c], mean) = (
            [0; 3].map(|_| rng.random_range(0.5..2.0)),
            DVector::zeros(3),
        );
        let factor = dmatrix![1e9 * a, 1e9 * b; 1e9 * a, 1e9 * b; 1e-9 * c, -1e-9];
        let want = f64::ln(2.0 * (a + b * c) * (a + b * c));
        for gaussian in both_ways(&mean, &factor) {
            assert_near("volume", gaussian.covariance().ln_pseudo_det(), want, 1e-12);
        }
    }
}

#[test]
fn an_ill_conditioned_matrix_keeps_its_full_rank() -> Result<()> {
    let covariance = matrix![1.0, 1.0 - 2e-11; 1.0 - 2e-11, 1.0];
    assert_eq!(
        DegenerateGaussian::from_covariance([0.0; 2], covariance)?.rank(),
        2
    );
    let factor = matrix![1.0, 0.0; 1.0, 1e-10];
    assert_eq!(DegenerateGaussian::from_factor([0.0; 2], factor)?.rank(), 2);
    Ok(())
}

#[test]
fn rank_zero_is_a_point_mass() -> Result<()> {
    let mean = DVector::from_vec(vec![1.5, 0.0]);
    for gaussian in [0, 3]
        .into_iter()
        .flat_map(|width| both_ways(&mean, &DMatrix::zeros(2, width)))
    {
        assert_eq!(
            (gaussian.rank(), gaussian.pdf(&mean), gaussian.entropy()),
            (0, 1.0, 0.0)
        );
        assert_eq!(gaussian.pdf(&[1.5, 1e-300]), 0.0);
        assert_eq!(gaussian.sample_columns(&mut rng(1), 40).column(39), mean);
        assert_eq!(gaussian.kl_divergence(&gaussian)?, 0.0);
        assert_eq!(gaussian.covariance().factor().shape(), (2, 0));
    }
    Ok(())
}

#[test]
fn the_divergence_is_that_of_the_coordinates_or_infinite() -> Result<()> {
    let rng = &mut rng(3);
    let (basis, origin) = (inputs::matrix(rng, 7, 3), inputs::vector(rng, 7));
    let [(p, own), (q, other)] = [0, 1].map(|side| {
        let (mean, covariance) = (inputs::vector(rng, 3), inputs::positive_definite(rng, 3));
        let inner = MultivariateGaussian::from_covariance(&mean, covariance).unwrap();
        let embedded = both_ways(
            &(&origin + &basis * mean),
            &(&basis * inner.covariance().cholesky()),
        );
        (inner, embedded[side].clone())
    });
    assert_near(
        "one subspace",
        own.kl_divergence(&other)?,
        p.kl_divergence(&q)?,
        1e-12,
    );
    let apart = [
        DegenerateGaussian::from_factor(own.mean().add_scalar(0.01), &basis)?,
        DegenerateGaussian::from_factor(own.mean(), basis.add_scalar(0.01))?,
        DegenerateGaussian::from_factor(own.mean(), basis.columns(0, 2))?,
    ];
    for other in &apart {
        assert_eq!(
            [own.kl_divergence(other)?, other.kl_divergence(&own)?],
            [f64::INFINITY; 2]
        );
    }
    Ok(())
}

#[test]
fn an_indefinite_matrix_is_refused_with_its_pivot_or_eigenvalue() {
    let refused = |covariance: &[f64], words| {
        let dim = covariance.len().isqrt();
        let result = DegenerateGaussian::from_covariance(
            vec![0.0; dim],
            DMatrix::from_row_slice(dim, dim, covariance),
        );
        assert_refused(result, ErrorKind::NotPositiveDefinite, words);
    };
    refused(&[1.0, 2.0, 2.0, 1.0], "pivot 2 of 2 (axis 1) is -3");
    refused(&[1e18, 0.0, 0.0, -1e-18], "(axis 1) is -1");
    refused(&[0.0, 3.0, 3.0, 0.0], "axes 0 and 1 have the eigenvalue -3");
    refused(
        &[1.0, 1.0, 1.0, 1.0, 1.0, 0.5, 1.0, 0.5, 1.0],
        "given the others, have the eigenvalue -0.5",
    );
    refused(&[1.0, 0.5, 0.0, 1.0], "not symmetric");
    let factor = |x: f64| DegenerateGaussian::from_factor([0.0; 2], matrix![1.0; x]);
    assert_refused(
        factor(f64::NAN),
        ErrorKind::OutOfRange,
        "factor[1, 0] is NaN",
    );
    assert_refused(
        factor(1e200),
        ErrorKind::OutOfRange,
        "factor[1][0] is 1e200",
    );
    assert_refused(
        Spd::new(matrix![1.0, 1.0; 1.0, 1.0]),
        ErrorKind::NotPositiveDefinite,
        "DegenerateGaussian",
    );
}
