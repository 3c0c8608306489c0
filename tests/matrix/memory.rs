//! What calls allocate: nothing at a fixed size, and no copy of a batch.

use std::hint::black_box;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{Const, DMatrix, SMatrix, SVector};

use crate::subjects::{By, Subject, scores, subjects, view, view_mut};
use crate::support::{TestRng, heap, inputs, rng};

/// A user's function, generic over the size with no `where` clause.
fn whole_analysis<const N: usize>(
    rate: SMatrix<f64, N, N>,
    data: SMatrix<f64, N, 30>,
    rng: &mut TestRng,
) -> Result<f64> {
    let (location, x) = (SVector::<f64, N>::repeat(0.3), data.column(0));
    let dof = N as f64 + 2.5;
    let prior = GaussianWishart::new(location, 0.1, Wishart::from_scale(dof, rate)?)?;

    let mut stats = GaussianStats::new(Const::<N>)?;
    stats.push(&x)?;
    stats.merge(&GaussianStats::from_columns(&data)?)?;
    stats.merge(&GaussianStats::from_weighted_rows(
        &data.transpose(),
        &[0.5; 30],
    )?)?;
    stats.remove(&x)?;
    let mut posterior = prior.posterior(&stats)?;
    posterior.forget(&x)?;
    let mut total = posterior.ln_predictive(&x) + prior.ln_evidence(&stats)?;
    posterior.observe(&x)?;

    let (mean, precision) = posterior.sample(rng);
    total += posterior.ln_pdf(&(mean, precision.clone())) + posterior.kl_divergence(&prior)?;
    total += precision.to_matrix().trace() + precision.cholesky().trace();
    let model = MultivariateGaussian::from_precision(mean, precision)?;
    let predictive = posterior.predictive();
    total += model.ln_pdf(&predictive.sample(rng)) + predictive.ln_pdf(&model.sample(rng));

    let (mut draws, mut scores) = (data, SVector::<f64, 30>::zeros());
    model.sample_columns_into(rng, &mut draws)?;
    model.ln_pdf_columns_into(&draws, &mut scores)?;

    let inverse = GaussianInverseWishart::new(location, 0.1, InverseWishart::new(dof, rate)?)?;
    let (mean, covariance) = inverse.posterior(&stats)?.sample(rng);
    total += inverse.inverse_wishart().ln_pdf(&covariance) + inverse.entropy();
    let matrix = MatrixGaussian::new(rate, &covariance, rate)?;
    total += matrix.ln_pdf(&matrix.sample(rng));
    total += DiagonalGaussian::from_variances(mean, rate.diagonal())?.ln_pdf(&x);
    total += SphericalGaussian::from_variance(mean, 2.0)?
        .sample(rng)
        .sum();
    Ok(total + scores.sum())
}

fn assert_no_heap<const N: usize>() {
    let rng = &mut rng(1);
    let rate = SMatrix::from_column_slice(inputs::positive_definite(rng, N).as_slice());
    let data = SMatrix::from_column_slice(inputs::matrix(rng, N, 30).as_slice());
    let used = heap(|| assert!(whole_analysis::<N>(rate, data, rng).unwrap().is_finite()));
    assert_eq!(used.count_total, 0, "N = {N}: {used:?}");
}

#[test]
fn a_fixed_size_needs_no_heap() {
    assert_no_heap::<3>();
    assert_no_heap::<40>();
}

/// Asserts that ten times the points need no more memory, and that it is a block and a few D × D
/// matrices. The longer batch is 16 MB.
fn assert_bounded(name: &str, dim: usize, bytes_for: impl Fn(usize) -> u64) {
    let (short, long) = (bytes_for(200_000 / dim), bytes_for(2_000_000 / dim));
    assert!(long <= short + 1024, "{name}: {short} bytes grow to {long}");
    assert!(
        long <= (1 << 20) + 64 * dim.pow(2) as u64,
        "{name}: {long} bytes"
    );
}

#[test]
fn a_batch_call_copies_no_more_than_a_block() {
    for dim in [3, 40] {
        for (Subject { name, family, .. }, by) in
            subjects(dim).iter().zip(By::BOTH.into_iter().cycle())
        {
            let batch = |count| by.turn(&DMatrix::repeat(dim, count, 0.5));
            assert_bounded(&format!("densities, {name}"), dim, |count| {
                let (points, mut out) = (batch(count), vec![0.0; count]);
                heap(|| {
                    family
                        .score_into(by, view(&points), scores(&mut out, 1))
                        .unwrap()
                })
                .bytes_max
            });
            assert_bounded(&format!("draws, {name}"), dim, |count| {
                let mut out = batch(count);
                heap(|| {
                    family
                        .draw_into(by, &mut rng(2), view_mut(&mut out))
                        .unwrap()
                })
                .bytes_max
            });
        }
    }
}

#[test]
fn a_strided_view_is_not_copied_whole() {
    let family = &subjects(20)[0].family;
    assert_bounded("strided", 20, |count| {
        let (memory, mut out) = (DMatrix::repeat(40, count, 0.5), vec![0.0; 2 * count]);
        let points = memory.view_with_steps((0, 0), (20, count), (1, 0));
        let used = heap(|| {
            family
                .score_into(By::Columns, points, scores(&mut out, 2))
                .unwrap();
            black_box(GaussianStats::from_columns(&points).unwrap());
        });
        used.bytes_max
    });
}

#[test]
fn statistics_take_memory_independent_of_the_points() {
    for dim in [3, 40, 150] {
        assert_bounded(&format!("statistics, D = {dim}"), dim, |count| {
            let (rows, weights) = (inputs::matrix(&mut rng(3), count, dim), vec![0.5; count]);
            let used = heap(|| {
                black_box(GaussianStats::from_rows(&rows).unwrap());
                black_box(GaussianStats::from_weighted_rows(&rows, &weights).unwrap());
            });
            used.bytes_max
        });
    }
}

#[test]
fn diagonal_and_spherical_gaussians_work_in_a_million_dimensions() {
    const DIM: usize = 1_000_000;
    let rng = &mut rng(4);
    let (mean, variances) = (inputs::vector(rng, DIM), inputs::positive_vector(rng, DIM));
    macro_rules! exercise {
        ($family:expr) => {
            let used = heap(|| {
                let family = $family.unwrap();
                let (x, rows) = (family.sample(rng), family.sample_rows(rng, 2));
                // The surprise of a draw has a standard deviation of √(D/2), or 707.
                for score in [family.ln_pdf(&x), family.ln_pdf_rows(&rows).unwrap()[1]] {
                    assert!((score + family.entropy()).abs() < 4000.0);
                }
                assert_eq!(family.kl_divergence(&family), Ok(0.0));
            });
            assert!(used.bytes_max < 12 * 8 * DIM as u64, "{used:?}");
        };
    }
    exercise!(DiagonalGaussian::from_variances(&mean, &variances));
    exercise!(SphericalGaussian::from_variance(&mean, 2.5));
}

#[test]
fn the_matrix_gaussian_never_forms_the_kronecker_product() {
    let rng = &mut rng(5);
    let (u, v) = (
        inputs::positive_definite(rng, 100),
        inputs::positive_definite(rng, 80),
    );
    let used = heap(|| {
        let family = MatrixGaussian::new(DMatrix::zeros(100, 80), &u, &v).unwrap();
        assert!(family.ln_pdf(&family.sample(rng)).is_finite());
    });
    assert!(used.bytes_max < 2 << 20, "{used:?}");
}
