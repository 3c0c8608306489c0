//! The scalar and diagonal statistics, and the fits from them.

use approx::assert_relative_eq;
use bartlett::nalgebra::{DVector, matrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::support::{inputs, rng};

#[test]
fn every_structure_tells_the_same_story() -> Result<()> {
    let points = inputs::matrix(&mut rng(1), 4, 20);
    let (early, late) = (points.columns(0, 12), points.columns(12, 8));
    let mut diagonal = DiagonalStats::from_columns(&early)?;
    let mut scalar = ScalarStats::from_slice(&early.row(2).transpose())?;
    diagonal.discount(0.4)?;
    scalar.discount(0.4)?;
    diagonal.merge(&DiagonalStats::from_columns(&late)?)?;
    scalar.merge(&ScalarStats::from_slice(&late.row(2).transpose())?)?;
    diagonal.remove_weighted(&points.column(0), 0.4)?;
    scalar.remove_weighted(points[(2, 0)], 0.4)?;
    diagonal.push_weighted(&points.column(19), 2.0)?;
    scalar.push_weighted(points[(2, 19)], 2.0)?;

    let mut weights = DVector::from_fn(20, |i, _| if i < 12 { 0.4 } else { 1.0 });
    (weights[0], weights[19]) = (0.0, 3.0);
    let full = GaussianStats::from_weighted_columns(&points, &weights)?;
    assert_relative_eq!(diagonal.mean(), full.mean(), epsilon = 1e-14);
    assert_relative_eq!(
        diagonal.scatter_diagonal(),
        full.scatter().diagonal(),
        max_relative = 1e-13
    );
    assert_relative_eq!(
        scalar.scatter(),
        full.scatter()[(2, 2)],
        max_relative = 1e-13
    );

    let variances = MultivariateGaussian::fit(&full)?.variances();
    assert_relative_eq!(
        DiagonalGaussian::fit(&diagonal)?.variances(),
        variances,
        max_relative = 1e-13
    );
    assert_relative_eq!(
        SphericalGaussian::fit(&full)?.variance(),
        variances.mean(),
        max_relative = 1e-13
    );
    assert_relative_eq!(
        Gaussian::fit(&scalar)?.variance(),
        variances[2],
        max_relative = 1e-13
    );
    assert_relative_eq!(
        Gaussian::fit(&scalar)?.mean(),
        full.mean()[2],
        epsilon = 1e-14
    );
    Ok(())
}

#[test]
fn a_large_mean_costs_no_digits() -> Result<()> {
    let data: Vec<_> = (0..1001).map(|i| 1e9 + f64::from(i)).collect();
    assert_relative_eq!(
        ScalarStats::from_slice(&data)?.scatter(),
        83_583_500.0,
        max_relative = 1e-14
    );
    Ok(())
}

#[test]
fn too_little_data_says_so() -> Result<()> {
    let (flat, none) = (
        DiagonalStats::from_rows(&matrix![1.0, 0.1; 2.0, 0.1])?,
        DiagonalStats::new(2)?,
    );
    SphericalGaussian::fit(&flat)?;
    for error in [
        DiagonalGaussian::fit(&flat).unwrap_err(),
        DiagonalGaussian::fit(&none).unwrap_err(),
        SphericalGaussian::fit(&none).unwrap_err(),
        SphericalGaussian::fit(&DiagonalStats::from_rows(&matrix![1.0, 0.1])?).unwrap_err(),
        Gaussian::fit(&ScalarStats::new()).unwrap_err(),
        Gaussian::fit(&ScalarStats::from_slice(&[0.1; 7])?).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::TooLittleData, "{error}");
    }
    Ok(())
}
