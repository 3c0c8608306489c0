//! Scores, fills and draws of missing entries.

use bartlett::nalgebra::{DMatrix, DVector, dmatrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use rand::RngExt;

use crate::kalman::{assert_all_near, assert_near, assert_refused};
use crate::support::{TestRng, fit, inputs, rng};

const NAN: f64 = f64::NAN;

/// Takes this `share` of the entries away, all of row 1, and none of row 2.
fn with_gaps(rng: &mut TestRng, data: &DMatrix<f64>, share: f64) -> DMatrix<f64> {
    data.map_with_location(|i, _, x| {
        if i == 1 || i != 2 && rng.random_bool(share) {
            NAN
        } else {
            x
        }
    })
}

/// A row's observed axes, its missing ones, and its observed values.
fn split(data: &DMatrix<f64>, i: usize) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
    let (seen, missing): (Vec<_>, Vec<_>) =
        (0..data.ncols()).partition(|&j| !data[(i, j)].is_nan());
    let values = seen.iter().map(|&j| data[(i, j)]).collect();
    (seen, missing, values)
}

macro_rules! check_against_single_rows {
    ($law:expr, $data:expr, $tolerance:expr) => {
        let (law, data) = (&$law, &$data);
        let (scores, mut filled, mut columns) = (
            law.ln_pdf_observed_rows(data)?,
            data.clone(),
            data.transpose(),
        );
        assert_eq!(law.ln_pdf_observed_columns(&columns)?, scores);
        law.fill_rows(&mut filled)?;
        law.fill_columns(&mut columns)?;
        assert_eq!(columns.transpose(), filled);
        assert_eq!((scores[1], filled.row(1).transpose()), (0.0, law.mean()));
        for i in (2..data.nrows()).step_by(1 + data.nrows() / 40) {
            let (seen, missing, values) = split(data, i);
            let row = filled.row(i).transpose();
            assert_eq!(row.select_rows(&seen).as_slice(), values);
            if !seen.is_empty() {
                assert_near(
                    i,
                    scores[i],
                    law.marginal(&seen)?.ln_pdf(&values),
                    $tolerance,
                );
            }
            if !missing.is_empty() {
                assert_all_near(
                    i,
                    &row.select_rows(&missing),
                    &law.conditional(&seen, &values)?.mean(),
                    $tolerance,
                );
            }
        }
    };
}

#[test]
fn a_batch_is_its_rows_one_by_one() -> Result<()> {
    for (dim, count, share) in [
        (1, 30, 0.3),
        (3, 100_000, 0.3),
        (9, 500, 0.1),
        (11, 60_000, 0.02),
        (20, 200, 0.5),
        (70, 150, 0.02),
    ] {
        let rng = &mut rng(dim as u64);
        let (mean, p) = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let mut thin = p.clone().cholesky().unwrap().unpack();
        thin[(dim - 1, dim - 1)] *= 1e-4;
        for spread in [
            Spd::new(&p)?,
            Spd::new(&p)?.inverse(),
            Spd::from_cholesky(thin)?,
        ] {
            let law = MultivariateGaussian::from_covariance(&mean, spread)?;
            let whole = law.sample_rows(rng, count);
            check_against_single_rows!(law, with_gaps(rng, &whole, share), 1e-10);
        }
        let singular =
            DegenerateGaussian::from_factor(&mean, inputs::matrix(rng, dim, dim.div_ceil(2)))?;
        let whole = singular.sample_rows(rng, count.min(200));
        let mut data = with_gaps(rng, &whole, share);
        check_against_single_rows!(singular, data, 1e-9);
        singular.impute_rows(rng, &mut data)?;
        assert!(singular.ln_pdf_rows(&data)?.iter().all(|x| x.is_finite()));
    }
    Ok(())
}

/// Imputing gaps in draws from the model gives draws from the model.
#[test]
fn imputed_rows_follow_the_joint_law() -> Result<()> {
    let rng = &mut rng(1);
    let law = MultivariateGaussian::from_covariance(
        inputs::vector(rng, 4),
        inputs::positive_definite(rng, 4),
    )?;
    let whole = law.sample_rows(rng, 20_000);
    for is_singular in [false, true] {
        let mut data = with_gaps(rng, &whole, 0.5);
        match is_singular {
            false => law.impute_rows(rng, &mut data)?,
            true => DegenerateGaussian::from(law.clone()).impute_rows(rng, &mut data)?,
        }
        let squares = law.mahalanobis_rows(&data)?.map(|x| x * x);
        let chi_squared = ChiSquared::new(4.0)?;
        fit::assert_follows("distances", squares.as_slice(), |x| chi_squared.cdf(x));
    }
    Ok(())
}

#[test]
fn lists_and_single_precision_are_batches_too() -> Result<()> {
    let law = MultivariateGaussian::from_covariance([1.0, 2.0], dmatrix![4.0, 2.0; 2.0, 2.0])?;
    let mut points = vec![[5.0, NAN], [NAN, NAN], [0.5, 0.25]];
    let narrow: Vec<[f32; 2]> = points.iter().map(|x| x.map(|x| x as f32)).collect();
    let mut scores = [1.0; 3];
    law.ln_pdf_observed_rows_into(&narrow, &mut scores)?;
    assert_eq!(law.ln_pdf_observed_rows(&points)?.as_slice(), scores);
    law.fill_rows(&mut points)?;
    assert_eq!(points, [[5.0, 4.0], [1.0, 2.0], [0.5, 0.25]]);
    assert_eq!(law.ln_pdf_observed_rows(&DMatrix::zeros(0, 2))?.len(), 0);
    Ok(())
}

#[test]
fn memory_is_bounded_when_every_row_has_its_own_gaps() -> Result<()> {
    let rng = &mut rng(2);
    let law = MultivariateGaussian::from_covariance(
        DVector::zeros(24),
        inputs::positive_definite(rng, 24),
    )?;
    let whole = law.sample_rows(rng, 40_000);
    let mut data = with_gaps(rng, &whole, 0.5);
    let allocations = allocation_counter::measure(|| law.impute_rows(rng, &mut data).unwrap());
    assert!(
        allocations.bytes_max < 3 << 20 && allocations.count_total < 200,
        "{allocations:?}"
    );
    Ok(())
}

#[test]
fn bad_data_are_refused_and_left_alone() -> Result<()> {
    let law = MultivariateGaussian::from_covariance([0.0; 2], dmatrix![4.0, 2.0; 2.0, 2.0])?;
    let mut data = dmatrix![NAN, 1.0; 2.0, NAN; NAN, f64::INFINITY];
    assert_eq!(law.ln_pdf_observed_rows(&data)?[2], f64::NEG_INFINITY);
    assert_refused(
        law.fill_rows(&mut data),
        ErrorKind::OutOfRange,
        "data[2, 1] is inf",
    );
    assert_refused(
        law.impute_columns(&mut rng(1), &mut data),
        ErrorKind::Shape,
        "data has dimension 3",
    );
    assert_refused(
        law.ln_pdf_observed_rows_into(&data, &mut [0.0; 2]),
        ErrorKind::Shape,
        "out has length 2",
    );
    assert!(data[(0, 0)].is_nan());

    let copies = DegenerateGaussian::from_factor([0.0; 3], dmatrix![1.0; 1.0; 1.0])?;
    let mut data = dmatrix![1.0, NAN, 1.0; 1.0, 2.0, NAN];
    assert_refused(
        copies.fill_rows(&mut data),
        ErrorKind::OutOfRange,
        "observed entries of point 1",
    );
    assert!(data[(0, 1)].is_nan());
    Ok(())
}

#[test]
fn the_expected_statistics_are_those_of_each_rows_conditional() -> Result<()> {
    for (dim, count) in [(2, 40), (7, 600), (35, 60)] {
        let rng = &mut rng(dim as u64);
        let law = MultivariateGaussian::from_covariance(
            inputs::vector(rng, dim).add_scalar(1e3),
            inputs::positive_definite(rng, dim),
        )?;
        let whole = law.sample_rows(rng, count);
        let data = with_gaps(rng, &whole, 0.3);
        let mut filled = data.clone();
        law.fill_rows(&mut filled)?;
        let plain = GaussianStats::from_rows(&filled)?;
        let mut scatter = plain.scatter();
        for (seen, missing, values) in (0..count)
            .map(|i| split(&data, i))
            .filter(|parts| !parts.1.is_empty())
        {
            let left = law.conditional(&seen, &values)?.covariance().to_matrix();
            for (at, x) in left.iter().enumerate() {
                scatter[(missing[at % missing.len()], missing[at / missing.len()])] += x;
            }
        }
        let singular = DegenerateGaussian::from(law.clone());
        for (stats, ln_likelihood) in [
            law.expected_stats_rows(&data)?,
            singular.expected_stats_columns(&data.transpose())?,
        ] {
            assert_eq!(stats.weight(), count as f64);
            assert_all_near(dim, &stats.mean(), &plain.mean(), 1e-14);
            assert_all_near(dim, &stats.scatter(), &scatter, 1e-12);
            assert_near(
                dim,
                ln_likelihood,
                law.ln_pdf_observed_rows(&data)?.sum(),
                1e-13,
            );
        }
        assert_refused(
            GaussianStats::from_rows(&data),
            ErrorKind::OutOfRange,
            "is NaN",
        );
    }
    Ok(())
}

/// Runs EM from the unit Gaussian, and checks that no round lowers the likelihood.
fn em(data: &DMatrix<f64>, rounds: usize) -> Result<MultivariateGaussian> {
    let mut model = SphericalGaussian::from_variance(vec![0.0; data.ncols()], 1.0)?.into();
    let mut before = f64::NEG_INFINITY;
    for round in 0..rounds {
        let (stats, ln_likelihood) = MultivariateGaussian::expected_stats_rows(&model, data)?;
        assert!(
            ln_likelihood >= before - 1e-13 * before.abs(),
            "round {round}"
        );
        (model, before) = (MultivariateGaussian::fit(&stats)?, ln_likelihood);
    }
    Ok(model)
}

/// With monotone gaps the likelihood splits into that of the whole columns and that of a regression
/// on them (Anderson 1957).
#[test]
fn em_climbs_to_the_closed_form_for_monotone_gaps() -> Result<()> {
    let rng = &mut rng(3);
    let truth = MultivariateGaussian::from_covariance(
        inputs::vector(rng, 5) * 10.0,
        inputs::positive_definite(rng, 5),
    )?;
    let mut data = truth.sample_rows(rng, 400);
    em(&with_gaps(rng, &data, 0.4), 60)?;

    let leading = MultivariateGaussian::fit(&GaussianStats::from_rows(&data.columns(0, 3))?)?;
    let regression = MultivariateGaussian::fit(&GaussianStats::from_rows(&data.rows(0, 300))?)?
        .conditioner(&[0, 1, 2])?;
    let trailing = leading.propagate(
        regression.coefficients(),
        &regression.conditional(&[0.0; 3])?,
    )?;
    data.view_mut((300, 3), (100, 2)).fill(NAN);
    let fitted = em(&data, 80)?;
    for (axes, want) in [(&[0, 1, 2][..], leading), (&[3, 4], trailing)] {
        let got = fitted.marginal(axes)?;
        assert_all_near("mean", &got.mean(), &want.mean(), 1e-12);
        assert_all_near(
            "covariance",
            &got.covariance().to_matrix(),
            &want.covariance().to_matrix(),
            1e-12,
        );
    }
    assert_all_near(
        "regression",
        fitted.conditioner(&[0, 1, 2])?.coefficients(),
        regression.coefficients(),
        1e-12,
    );
    Ok(())
}

/// The pair that is never seen is independent of the first axis, so a round gives its factor back.
#[test]
fn the_e_step_keeps_the_narrow_direction_of_collinear_gaps() -> Result<()> {
    let data = [1.0, -1.0, 1.0, -1.0].map(|x| [x, NAN, NAN]);
    for width in [1e-3, 1e-5, 1e-7, 1e-9] {
        let lower = dmatrix![1.0, 0.0, 0.0; 0.0, 0.7, 0.0; 0.0, 0.9, width];
        let model =
            MultivariateGaussian::from_covariance(vec![0.0; 3], Spd::from_cholesky(lower)?)?;
        let fit = MultivariateGaussian::fit(&model.expected_stats_rows(&data)?.0)?;
        assert_near(
            width,
            fit.covariance().cholesky()[(2, 2)] / width,
            1.0,
            1e-12,
        );
    }
    Ok(())
}
