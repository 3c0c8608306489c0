//! Laws of the vector families and the matrix Gaussian.

use bartlett::linalg::AsVector;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Matrix3x2, SMatrix, SVector};

use crate::dense::{self, Elliptical, assert_all_close, assert_close};
use crate::subjects::{By, Subject, subjects, view};
use crate::support::{fit, inputs, rng};

#[test]
fn the_density_peaks_at_the_location_with_the_normaliser() {
    for Subject {
        name,
        family,
        oracle,
    } in [1, 4, 17].into_iter().flat_map(subjects)
    {
        let summary = family.summary();
        assert_all_close(&name, &summary.mode, &oracle.location);
        assert_close(
            &name,
            summary.ln_normalizer,
            oracle.ln_pdf(&oracle.location),
        );
        assert_close(
            &name,
            summary.ln_normalizer,
            family.score(summary.mode.as_vector()),
        );
        assert_close(&name, summary.ln_normalizer, summary.peak.ln());
    }
}

/// Twenty tests at 1e-6 each.
#[test]
fn the_entropy_is_the_mean_surprise() {
    for Subject { name, family, .. } in [1, 4].into_iter().flat_map(subjects) {
        let draws = family.draw_batch(By::Columns, &mut rng(1), 40_000);
        let scores = family.score_batch(By::Columns, view(&draws)).unwrap();
        fit::assert_mean(name, scores.as_slice(), -family.summary().entropy);
    }
}

#[test]
fn gaussians_return_their_parameters() -> bartlett::Result<()> {
    let rng = &mut rng(2);
    let (mean, covariance) = (inputs::vector(rng, 5), inputs::positive_definite(rng, 5));
    for held in dense::both_forms(&covariance) {
        let gaussian = MultivariateGaussian::from_precision(&mean, held.inverse())?;
        assert_eq!(
            gaussian,
            MultivariateGaussian::from_covariance(&mean, &held)?
        );
        assert_eq!((gaussian.mean(), gaussian.dim()), (mean.clone(), 5));
        assert_all_close(
            "covariance",
            &gaussian.covariance().to_matrix(),
            &covariance,
        );
        assert_all_close(
            "precision",
            &gaussian.precision().to_matrix(),
            &dense::inverse(&covariance),
        );
    }
    let precisions = inputs::positive_vector(rng, 5);
    let diagonal = DiagonalGaussian::from_precisions(&mean, &precisions)?
        .covariance()
        .to_matrix();
    assert_all_close(
        "diagonal",
        &diagonal,
        &DMatrix::from_diagonal(&precisions.map(f64::recip)),
    );
    let spherical = SphericalGaussian::from_precision(&mean, 4.0)?
        .covariance()
        .to_matrix();
    assert_all_close("spherical", &spherical, &(DMatrix::identity(5, 5) / 4.0));
    Ok(())
}

#[test]
fn moments_of_the_t_exist_with_enough_degrees_of_freedom() -> bartlett::Result<()> {
    let rng = &mut rng(3);
    let (location, scale) = (inputs::vector(rng, 3), inputs::positive_definite(rng, 3));
    let t = |dof| MultivariateT::new(dof, &location, &scale);
    assert_eq!(t(1.0)?.mean(), None);
    assert_eq!(t(1.01)?.mean(), Some(location.clone()));
    assert!(t(1.0)?.covariance().is_none());
    for (dof, factor) in [(2.5, 5.0), (f64::INFINITY, 1.0)] {
        assert_all_close(
            "covariance",
            &t(dof)?.covariance().unwrap().to_matrix(),
            &(&scale * factor),
        );
    }
    Ok(())
}

fn assert_fixed_equals_dynamic<const N: usize>() -> bartlett::Result<()> {
    let source = &mut rng(4);
    let (mean, scale) = (
        inputs::vector(source, N),
        inputs::positive_definite(source, N),
    );
    let (variances, points) = (
        inputs::positive_vector(source, N),
        inputs::matrix(source, N, 37),
    );
    let fixed = |v: &DVector<f64>| SVector::<f64, N>::from_column_slice(v.as_slice());
    let fixed_scale = SMatrix::<f64, N, N>::from_column_slice(scale.as_slice());

    macro_rules! compare {
        ($fixed:expr, $dynamic:expr) => {
            let (name, a, b) = (stringify!($fixed), $fixed?, $dynamic?);
            assert_close(name, a.ln_pdf(&fixed(&variances)), b.ln_pdf(&variances));
            assert_all_close(
                name,
                &a.ln_pdf_columns(&points)?,
                &b.ln_pdf_columns(&points)?,
            );
            assert_all_close(name, &a.sample(&mut rng(5)), &b.sample(&mut rng(5)));
            assert_all_close(
                name,
                &a.sample_rows(&mut rng(5), 37),
                &b.sample_rows(&mut rng(5), 37),
            );
        };
    }
    compare!(
        MultivariateGaussian::from_covariance(fixed(&mean), fixed_scale),
        MultivariateGaussian::from_covariance(&mean, &scale)
    );
    compare!(
        MultivariateGaussian::from_precision(fixed(&mean), fixed_scale),
        MultivariateGaussian::from_precision(&mean, &scale)
    );
    compare!(
        DiagonalGaussian::from_variances(fixed(&mean), fixed(&variances)),
        DiagonalGaussian::from_variances(&mean, &variances)
    );
    compare!(
        SphericalGaussian::from_variance(fixed(&mean), 0.7),
        SphericalGaussian::from_variance(&mean, 0.7)
    );
    compare!(
        MultivariateT::new(3.5, fixed(&mean), fixed_scale),
        MultivariateT::new(3.5, &mean, &scale)
    );
    Ok(())
}

#[test]
fn fixed_size_equals_dynamic_size() -> bartlett::Result<()> {
    assert_fixed_equals_dynamic::<3>()?;
    assert_fixed_equals_dynamic::<11>()
}

#[test]
fn the_matrix_gaussian_is_the_kronecker_gaussian() -> bartlett::Result<()> {
    let rng = &mut rng(6);
    for (n, p) in [(1, 1), (3, 2), (5, 1), (1, 5), (4, 27), (26, 9)] {
        let (u, v) = (
            inputs::positive_definite(rng, n),
            inputs::positive_definite(rng, p),
        );
        let (mean, x) = (inputs::matrix(rng, n, p), inputs::matrix(rng, n, p));
        let stacked = |m: &DMatrix<f64>| DVector::from_column_slice(m.as_slice());
        let oracle = Elliptical::gaussian(&stacked(&mean), &v.kronecker(&u));
        for rows in dense::both_forms(&u) {
            for columns in dense::both_forms(&v) {
                let family = MatrixGaussian::new(&mean, &rows, columns)?;
                assert_close("density", family.ln_pdf(&x), oracle.ln_pdf(&stacked(&x)));
                assert_close(
                    "normaliser",
                    family.ln_normalizer(),
                    oracle.ln_pdf(&oracle.location),
                );
                assert_close(
                    "entropy",
                    family.entropy(),
                    (n * p) as f64 / 2.0 - family.ln_normalizer(),
                );
                assert_eq!((family.mean(), family.mode()), (mean.clone(), mean.clone()));
            }
        }
    }
    Ok(())
}

#[test]
fn a_fixed_matrix_gaussian_equals_a_dynamic_one() -> bartlett::Result<()> {
    let source = &mut rng(7);
    let (u, v) = (
        inputs::positive_definite(source, 3),
        inputs::positive_definite(source, 2),
    );
    let mean = inputs::matrix(source, 3, 2);
    let dynamic = MatrixGaussian::new(&mean, &u, &v)?;
    let fixed = MatrixGaussian::new(
        Matrix3x2::from_column_slice(mean.as_slice()),
        u.fixed_view::<3, 3>(0, 0),
        v.fixed_view::<2, 2>(0, 0),
    )?;
    let (a, b) = (fixed.sample(&mut rng(8)), dynamic.sample(&mut rng(8)));
    assert_all_close("draw", &a, &b);
    assert_close("density", fixed.ln_pdf(&a), dynamic.ln_pdf(&b));
    Ok(())
}
