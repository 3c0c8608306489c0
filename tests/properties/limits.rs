//! A size that only a number declares is refused at once, and sizes that users bring are not.

use bartlett::linalg::{Diagonal, LowRank, Spherical};
use bartlett::log_weights::{ln_sum_exp, sample_ln_weights, softmax_columns, softmax_rows};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DMatrixView, DVector, DVectorView, Dyn, U1};

use crate::support::rng;

/// Sizes from just past the limit to those whose products wrap around.
const SIZES: [usize; 4] = [(1 << 36) + 1, 1 << 48, 1 << 63, usize::MAX];

/// One number, repeated by strides of 0.
fn matrix(rows: usize, columns: usize) -> DMatrixView<'static, f64, Dyn, Dyn> {
    DMatrixView::from_slice_with_strides(&[0.5], rows, columns, 0, 0)
}

fn repeated<T: nalgebra::Scalar>(value: &[T], length: usize) -> DVectorView<'_, T, Dyn, Dyn> {
    DVectorView::from_slice_with_strides_generic(value, Dyn(length), U1, Dyn(0), Dyn(0))
}

/// Each call is refused for its size, and allocates no more than a message and small arguments.
macro_rules! refused {
    ($($call:expr),+ $(,)?) => {$(
        assert_refused(stringify!($call), &mut || $call.map(drop));
    )+};
}

fn assert_refused(name: &str, call: &mut dyn FnMut() -> Result<()>) {
    let heap = allocation_counter::measure(|| {
        let error = call().expect_err(name);
        assert!(
            matches!(error.kind(), ErrorKind::TooLarge | ErrorKind::Shape),
            "{name}: {error}"
        );
    });
    assert!(heap.bytes_total < 4096, "{name}: {heap:?}");
}

#[test]
fn dimensions() {
    for n in SIZES {
        refused!(
            DiagonalStats::new(n),
            CountStats::new(n),
            Spherical::new(n, 1.0)
        );
    }
    for n in SIZES.into_iter().chain([(1 << 18) + 1, 1 << 32]) {
        let square = matrix(n, n);
        refused!(
            Spd::identity(n),
            Lkj::new(n, 1.0),
            GaussianStats::new(n),
            RegressionStats::new(n, 1),
            RegressionStats::new(1, n),
            Spd::from_unconstrained(n, &[0.0]),
            Spd::correlation_from_unconstrained(n, &[0.0]),
            Spd::new(square),
            Spd::from_cholesky(square),
            Spd::with_jitter(square, 1.0),
            Wishart::from_scale(1e30, square),
            InverseWishart::new(1e30, square),
            MultivariateGaussian::from_covariance(vec![0.0], square),
            DegenerateGaussian::from_covariance(vec![0.0], square),
            GaussianStats::from_rows(&matrix(0, n)),
        );
    }
}

#[test]
fn parameters() -> Result<()> {
    let (eye, gamma) = (Spd::identity(2)?, Gamma::from_rate(1.0, 1.0)?);
    let noise = InverseWishart::new(3.0, &eye)?;
    for n in SIZES {
        let (v, wide, tall) = (repeated(&[0.5], n), matrix(2, n), matrix(n, 2));
        refused!(
            Diagonal::new(v),
            Categorical::new(v),
            Dirichlet::new(v),
            Multinomial::new(1, v),
            DirichletMultinomial::new(1, v),
            DiagonalGaussian::from_variances(v, v),
            DiagonalGaussian::from_precisions(v, v),
            SphericalGaussian::from_variance(v, 1.0),
            SphericalGaussian::from_precision(v, 1.0),
            SphericalT::from_squared_scale(1.0, v, 1.0),
            ProductT::from_squared_scales(1.0, v, v),
            DiagonalGaussianGamma::new(v, 1.0, 1.0, v),
            SphericalGaussianGamma::new(v, 1.0, gamma),
            MultivariateGaussian::from_information(v, &eye),
            MultivariateT::new(1.0, v, &eye),
            GaussianInverseWishart::new(v, 1.0, noise.clone()),
            KnownMean::new(v, noise.clone()),
            Spd::from_correlation(v, &eye),
            LowRank::new(wide, [1.0; 2]),
            LowRankGaussian::new(v, tall, v),
            LowRankGaussian::new(v, matrix(n, 0), v),
            DegenerateGaussian::from_factor(v, tall),
            DegenerateGaussian::from_factor(v, matrix(n, 0)),
            DegenerateGaussian::from_factor([0.0; 2], wide),
            MatrixGaussian::new(wide, &eye, &eye),
            MatrixT::new(1.0, tall, &eye, &eye),
            MatrixGaussianInverseWishart::new(tall, &eye, noise.clone()),
        );
    }
    Ok(())
}

#[test]
fn data() {
    for n in SIZES {
        let (v, counts) = (repeated(&[0.5], n), repeated(&[1_u64], n));
        refused!(
            Gamma::fit(&v),
            Beta::fit(&v),
            sample_ln_weights(&mut rng(1), &v),
            ScalarStats::from_slice(&v),
            ScalarStats::from_weighted_slice(&v, &v),
            PoissonStats::from_counts(&counts),
            PoissonStats::from_exposures(&counts, &v),
        );
        assert_eq!(ln_sum_exp(&v), 0.5 + (n as f64).ln());
        for m in [matrix(n, 2), matrix(2, n), matrix(n, 0), matrix(0, n)] {
            refused!(
                GaussianStats::from_rows(&m),
                GaussianStats::from_weighted_columns(&m, &v),
                DiagonalStats::from_columns(&m),
                DiagonalStats::from_weighted_rows(&m, &v),
                RegressionStats::from_rows(&m, &m),
                RegressionStats::from_weighted_columns(&m, &m, &v),
                CountStats::from_rows(&m),
                CountStats::from_columns(&m),
                Dirichlet::fit_rows(&m),
                Dirichlet::fit_columns(&m),
            );
        }
    }
}

#[test]
fn arguments_of_calls() -> Result<()> {
    let eye = Spd::identity(2)?;
    let gaussian = MultivariateGaussian::from_covariance([0.0; 2], &eye)?;
    let t = MultivariateT::new(3.0, [0.0; 2], &eye)?;
    let (wishart, dirichlet) = (
        Wishart::from_rate(3.0, &eye)?,
        Dirichlet::new(vec![1.0; 2])?,
    );
    let mut prior = GaussianWishart::new([0.0; 2], 2.5, wishart.clone())?;
    let regression =
        MatrixGaussianInverseWishart::new(DMatrix::zeros(2, 2), &eye, wishart.inverse())?;
    for n in SIZES {
        let v = repeated(&[0.5], n);
        refused!(
            prior.observe(&v),
            prior.forget(&v),
            eye.quadratic_form(&v),
            gaussian.conditional(&[0], &v),
            gaussian.box_probability(&v, &v, 0.1),
            wishart.unconstrained_ln_pdf_with_gradient(&v),
            dirichlet.posterior(&v),
            dirichlet.ln_evidence(&v),
            dirichlet.product_moment(&v),
        );
        for (rows, columns) in [(n, 2), (2, n), (n, 0), (0, n)] {
            let m = matrix(rows, columns);
            refused!(
                eye.solve(&m),
                eye.whiten(&m),
                eye.colour(&m),
                eye.chain_to_unconstrained(&m, &mut [0.0; 3]),
                gaussian.ln_pdf_rows(&m),
                t.ln_pdf_columns(&m),
                prior.expected_ln_likelihood_rows(&m),
                gaussian.affine(&m, &v),
                t.affine(&m, &v),
                gaussian.propagate(&m, &gaussian),
                gaussian.update_linear(&m, &eye, &v),
                regression.predictive_rows(&m),
            );
        }
        // nalgebra lets only an empty buffer declare a size that it does not hold.
        let mut empty = DMatrix::from_vec(0, n, Vec::new());
        refused!(
            gaussian.sample_rows_into(&mut rng(1), &mut empty),
            softmax_rows(&mut empty),
            softmax_columns(&mut empty)
        );
    }
    Ok(())
}

#[test]
#[should_panic(expected = "count asks for 18446744073709551615×2 numbers, but the limit is")]
fn an_impossible_number_of_draws_panics() {
    let gaussian = SphericalGaussian::from_variance(vec![0.0; 2], 1.0).unwrap();
    gaussian.sample_rows(&mut rng(1), usize::MAX);
}

#[test]
fn large_sizes_are_accepted() -> Result<()> {
    assert_eq!(DiagonalStats::new(2_000_000)?.dim(), 2_000_000);
    assert_eq!(Spd::identity(2000)?.ln_det(), 0.0);
    let stats = GaussianStats::from_rows(&matrix(1_000_000, 2))?;
    assert_eq!(
        (stats.weight(), stats.mean()),
        (1e6, DVector::repeat(2, 0.5))
    );
    let gaussian = SphericalGaussian::from_variance(repeated(&[0.5], 3), 2.0)?;
    let scores = gaussian.ln_pdf_columns(&matrix(3, 1000))?;
    approx::assert_relative_eq!(
        scores,
        DVector::repeat(1000, gaussian.ln_normalizer()),
        epsilon = 1e-14
    );
    Ok(())
}
