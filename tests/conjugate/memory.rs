//! Fixed sizes stay off the heap, and statistics take memory that does not grow with the data.

use allocation_counter::measure;
use bartlett::Result;
use bartlett::nalgebra::{Const, DMatrix, Matrix2, Matrix3, Matrix3x2, SMatrix, vector};
use bartlett::prelude::*;

use crate::support::{inputs, rng};

fn exercise<P: ConjugatePrior>(
    prior: P,
    stats: &P::Stats,
    x: &P::Observation,
    given: &P::Given,
) -> Result<()> {
    let mut posterior = prior.posterior(stats)?;
    posterior.observe(x)?;
    posterior.forget(x)?;
    posterior.predictive(given)?;
    assert!((prior.ln_evidence(stats)? + posterior.ln_predictive(x)).is_finite());
    Ok(())
}

/// Generic over the sizes with no `where` clause, as a caller may be.
fn regression<const K: usize, const P: usize>(
    x: &SMatrix<f64, 40, K>,
    y: &SMatrix<f64, 40, P>,
) -> Result<()> {
    let noise = InverseWishart::new(5.0, Spd::identity(Const::<P>)?)?;
    let prior = MatrixGaussianInverseWishart::new(
        SMatrix::<f64, K, P>::zeros(),
        Spd::identity(Const::<K>)?,
        noise,
    )?;
    let (mut stats, row) = (
        RegressionStats::from_rows(x, y)?,
        (x.row(0).transpose(), y.row(0).transpose()),
    );
    stats.merge(&stats.clone())?;
    stats.push(&row.0, &row.1)?;
    stats.remove(&row.0, &row.1)?;
    let rows = prior.predictive_rows(&x.fixed_rows::<4>(0))?;
    let total = prior.ln_pdf(&prior.sample(&mut rng(1))) + rows.ln_pdf(&rows.sample(&mut rng(2)));
    assert!((total + prior.kl_divergence(&prior)?).is_finite());
    exercise(prior, &stats, &row, &row.0)
}

fn every_pair(data: &SMatrix<f64, 40, 3>, responses: &SMatrix<f64, 40, 2>) -> Result<()> {
    let (x, gamma, rng) = (
        vector![0.1, 0.2, 0.3],
        Gamma::from_rate(2.0, 3.0)?,
        &mut rng(3),
    );
    let (full, diagonal) = (
        GaussianStats::from_rows(data)?,
        DiagonalStats::from_rows(data)?,
    );
    let prior = DiagonalGaussianGamma::new(x, 1.0, 2.0, x)?;
    assert!((prior.ln_pdf(&prior.sample(rng)) + prior.expected_ln_likelihood(&x)).is_finite());
    exercise(prior, &diagonal, &x, &())?;
    exercise(
        SphericalGaussianGamma::new(x, 1.0, gamma)?,
        &diagonal,
        &x,
        &(),
    )?;
    exercise(
        KnownMean::new(x, Wishart::from_scale(4.0, Matrix3::identity())?)?,
        &full,
        &x,
        &(),
    )?;
    let gaussian = MultivariateGaussian::from_precision(x, Matrix3::identity())?;
    gaussian.update_linear(
        &Matrix3x2::repeat(0.5).transpose(),
        Matrix2::identity(),
        &[1.0, 2.0],
    )?;
    exercise(
        KnownCovariance::new(gaussian, Matrix3::identity())?,
        &full,
        &x,
        &(),
    )?;

    let scalar = ScalarStats::from_slice(&data.column(0))?;
    exercise(GaussianGamma::new(0.0, 1.0, gamma)?, &scalar, &0.3, &())?;
    exercise(KnownMean::new(0.0, gamma)?, &scalar, &0.3, &())?;
    exercise(
        KnownCovariance::new(Gaussian::from_variance(0.0, 1.0)?, 2.0)?,
        &scalar,
        &0.3,
        &(),
    )?;
    regression(data, responses)
}

#[test]
fn fixed_sizes_do_not_allocate() {
    let all = inputs::matrix(&mut rng(4), 40, 5);
    let (x, y) = (
        all.fixed_view::<40, 3>(0, 0).into_owned(),
        all.fixed_view::<40, 2>(0, 3).into_owned(),
    );
    // The first call reads the environment, to choose the SIMD level.
    every_pair(&x, &y).unwrap();
    assert_eq!(measure(|| every_pair(&x, &y).unwrap()).count_total, 0);
}

#[test]
fn regression_memory_does_not_grow_with_the_rows() {
    let rows = inputs::matrix(&mut rng(5), 200_000, 6);
    let gather =
        || drop(RegressionStats::from_rows(&rows.columns(0, 5), &rows.columns(5, 1)).unwrap());
    gather();
    let most = measure(gather).bytes_max;
    assert!(most < 4096, "{most} bytes");
}

#[test]
fn a_diagonal_model_takes_linear_memory() {
    const DIM: usize = 20_000;
    let data = DMatrix::from_fn(DIM, 3, |i, j| (i * j % 7) as f64);
    let memory = measure(|| {
        let prior = DiagonalGaussianGamma::new(vec![0.0; DIM], 1.0, 2.0, vec![1.0; DIM]).unwrap();
        exercise(
            prior,
            &DiagonalStats::from_columns(&data).unwrap(),
            &data.column(1).into(),
            &(),
        )
        .unwrap();
    });
    // The statistics and each copy of the prior keep 12 numbers of sums for an axis.
    assert!(memory.bytes_max < 70 * 8 * DIM as u64, "{memory:?}");
}
