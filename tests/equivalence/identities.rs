//! Families that are one another by a change of variable or of shape.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, dmatrix};
use bartlett::prelude::*;

use crate::equivalence::plain::{assert_draws, assert_log, assert_moment};
use crate::support::fit::assert_mean;
use crate::support::{inputs, rng};

#[test]
fn f_with_one_degree_of_freedom_is_the_square_of_t() -> Result<()> {
    for dof in [0.6, 3.0, 17.5, 4e3] {
        let (f, t) = (
            FisherF::new(1.0, dof)?,
            StudentT::from_scale(dof, 0.0, 1.0)?,
        );
        for x in [1e-3, 0.4, 2.2, 9.0] {
            // Both signs give the same square, and the Jacobian is 2x.
            assert_log("ln_pdf", &f, f.ln_pdf(x * x), t.ln_pdf(x) - x.ln());
            assert_moment("sf", &f, f.sf(x * x), 2.0 * t.sf(x));
        }
        assert_moment(
            "inverse_sf",
            &f,
            f.inverse_sf(0.05)?,
            t.inverse_sf(0.025)?.powi(2),
        );
        if dof > 2.0 {
            assert_moment("mean", &f, f.mean(), t.variance());
        }
        assert_draws(&f, f, t.map(|x| x * x));
    }
    Ok(())
}

#[test]
fn a_matrix_gaussian_of_one_column_is_the_vector_one() -> Result<()> {
    let mut rng = rng(1);
    for dim in [1, 3, 11] {
        let (mean, rows) = (
            inputs::vector(&mut rng, dim),
            inputs::positive_definite(&mut rng, dim),
        );
        let column = |x: &[f64]| DMatrix::from_column_slice(dim, 1, x);
        let matrix = MatrixGaussian::new(column(mean.as_slice()), &rows, dmatrix![2.7])?;
        let vector = MultivariateGaussian::from_covariance(mean, rows * 2.7)?;
        for x in (&vector).sample_iter(&mut rng).take(10) {
            assert_log(
                "ln_pdf",
                &dim,
                vector.ln_pdf(&x),
                matrix.ln_pdf(&column(x.as_slice())),
            );
        }
        assert_log("entropy", &dim, vector.entropy(), matrix.entropy());
        assert_moment("mean", &dim, vector.mean(), matrix.mean());
        assert_moment("mode", &dim, vector.mode(), matrix.mode());
        assert_moment("variance", &dim, vector.variances(), matrix.variance());
        assert_draws(&dim, &vector, &matrix);
        assert_draws(&dim, vector.map(|x| x.sum()), matrix.map(|x| x.sum()));
    }
    Ok(())
}

/// Levy's B.4: the scatter of n Gaussian points over their variance is χ² on n − 1 degrees of freedom.
#[test]
fn a_sample_scatter_is_chi_squared() -> Result<()> {
    let points = SphericalGaussian::from_variance([4.0; 5], 2.3)?;
    let scaled_scatter = points.map(|x| 5.0 * x.variance() / 2.3);
    assert_draws(&"scatter", scaled_scatter, ChiSquared::new(4.0)?);
    Ok(())
}

/// Levy's B.4 to B.6: the inverse χ², the t and the F as ratios of their parts.
#[test]
fn ratios_of_gaussians_and_chi_squares() -> Result<()> {
    let points = SphericalGaussian::from_variance([0.0; 7], 1.0)?;
    let mean_square = |x: &[f64]| x.iter().map(|z| z * z).sum::<f64>() / x.len() as f64;
    assert_draws(
        &"inverse",
        (&points).map(|x| x.norm_squared().recip()),
        InverseChiSquared::new(7.0)?,
    );
    let t = (&points).map(|x| x[0] / mean_square(&x.as_slice()[4..]).sqrt());
    assert_draws(&"t", t, StudentT::from_scale(3.0, 0.0, 1.0)?);
    let f = (&points).map(|x| mean_square(&x.as_slice()[..2]) / mean_square(&x.as_slice()[2..]));
    assert_draws(&"F", f, FisherF::new(2.0, 5.0)?);
    Ok(())
}

/// Levy's B.7: ZᵀZ is Wishart when the rows of Z are Gaussian, and its inverse is inverse Wishart.
#[test]
fn a_gram_matrix_is_wishart() -> Result<()> {
    let scale = inputs::positive_definite(&mut rng(4), 3);
    let rows = MatrixGaussian::new(DMatrix::zeros(5, 3), DMatrix::identity(5, 5), &scale)?;
    let (gram, wishart) = (
        rows.map(|z| z.tr_mul(&z)),
        Wishart::from_scale(5.0, &scale)?,
    );
    assert_draws(&"Wishart", &gram, &wishart);
    assert_draws(
        &"inverse",
        gram.map(|x| x.try_inverse().unwrap()),
        wishart.inverse(),
    );
    Ok(())
}

/// Levy's B.2 and B.5: the Poisson is the binomial's limit, and the Gaussian is the t's.
#[test]
fn limits_are_reached() -> Result<()> {
    let (poisson, binomial) = (
        Poisson::new(3.7)?,
        Binomial::new(1_000_000_000_000_000_000, 3.7e-18)?,
    );
    let (gaussian, t) = (
        Gaussian::from_std_dev(0.0, 2.0)?,
        StudentT::from_scale(1e18, 0.0, 2.0)?,
    );
    for k in 0..12 {
        assert_log("ln_pmf", &poisson, poisson.ln_pmf(k), binomial.ln_pmf(k));
        assert_moment("sf", &poisson, poisson.sf(k), binomial.sf(k));
        assert_log("ln_pdf", &t, gaussian.ln_pdf(k as f64), t.ln_pdf(k as f64));
    }
    Ok(())
}

/// Watanabe and Chien's C.65 and C.66: the centred second moments are sums of outer products.
#[test]
fn second_moments_of_a_matrix_gaussian_are_those_of_its_draws() -> Result<()> {
    let mut rng = rng(5);
    let (rows, columns) = (
        inputs::positive_definite(&mut rng, 3),
        inputs::positive_definite(&mut rng, 2),
    );
    let mean = inputs::matrix(&mut rng, 3, 2);
    let family = MatrixGaussian::new(mean.clone(), &rows, &columns)?;
    let (by_rows, by_columns) = (family.row_second_moment(), family.column_second_moment());
    assert_moment("rows", &family, by_rows.clone(), &rows * columns.trace());
    assert_moment(
        "columns",
        &family,
        by_columns.clone(),
        &columns * rows.trace(),
    );
    let centred: Vec<_> = (&family)
        .sample_iter(rng)
        .take(20_000)
        .map(|x| x - &mean)
        .collect();
    let products = Vec::from_iter(centred.iter().map(|x| x.row(0).dot(&x.row(2))));
    assert_mean("rows", &products, by_rows.to_matrix()[(0, 2)]);
    let products = Vec::from_iter(centred.iter().map(|x| x.column(0).dot(&x.column(1))));
    assert_mean("columns", &products, by_columns.to_matrix()[(0, 1)]);
    Ok(())
}
