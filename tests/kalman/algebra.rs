//! The algebra of Gaussians at any rank, and the conversions between them.

use bartlett::nalgebra::{DMatrix, DVector, dmatrix, matrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use rand::RngExt;

use crate::kalman::model::{Moments, predicted, updated};
use crate::kalman::{assert_all_near, assert_near, assert_refused};
use crate::support::{fit, inputs, rng};

fn moments(law: &DegenerateGaussian) -> Moments {
    (law.mean(), law.covariance().to_matrix())
}

#[track_caller]
fn assert_law(name: impl std::fmt::Display, law: &DegenerateGaussian, want: &Moments, rank: usize) {
    assert_eq!(law.rank(), rank, "{name}");
    assert_all_near(&name, &law.mean(), &want.0, 1e-10);
    assert_all_near(&name, &law.covariance().to_matrix(), &want.1, 1e-10);
}

#[test]
fn every_operation_matches_the_dense_formula_at_any_rank() -> Result<()> {
    let rng = &mut rng(1);
    for trial in 0..300 {
        let dim = [2, 3, 5, 9, 21][trial % 5];
        let (rank, rows) = (rng.random_range(0..=dim), rng.random_range(1..dim + 3));
        let (mean, f) = (inputs::vector(rng, dim), inputs::matrix(rng, dim, rank));
        let law = match trial % 2 {
            0 => DegenerateGaussian::from_factor(&mean, &f)?,
            _ => DegenerateGaussian::from_covariance(&mean, &f * f.transpose())?,
        };
        let (dense, x) = (moments(&law), &mean + &f * inputs::vector(rng, rank));

        let (a, b) = (inputs::matrix(rng, rows, dim), inputs::vector(rng, rows));
        let image = law.affine(&a, &b)?;
        assert_law(
            trial,
            &image,
            &predicted(&dense, &a, &(b.clone(), DMatrix::zeros(rows, rows))),
            rank.min(rows),
        );
        assert!(image.ln_pdf(&(&a * &x + &b)).is_finite(), "trial {trial}");
        let noise = DegenerateGaussian::from_factor(&b, inputs::matrix(rng, rows, 1))?;
        assert_law(
            trial,
            &law.propagate(&a, &noise)?,
            &predicted(&dense, &a, &moments(&noise)),
            rows.min(rank + 1),
        );
        assert_law(
            trial,
            &law.plus(&law)?,
            &(&dense.0 * 2.0, &dense.1 * 2.0),
            rank,
        );

        let r = inputs::positive_definite(rng, rows);
        let ((posterior, ln_p), want) = (
            law.update_linear(&a, &r, &b)?,
            updated(&dense, &a, &(&b * 0.0, r), &b),
        );
        assert_law(trial, &posterior, &want.0, rank);
        assert_near(trial, ln_p, want.1, 1e-10);
        assert!(posterior.ln_pdf(&x).is_finite(), "trial {trial}");

        let given: Vec<usize> = (0..dim).rev().step_by(2).collect();
        let rest: Vec<usize> = (0..dim).filter(|axis| !given.contains(axis)).collect();
        let part = |law: &Moments, axes: &[usize]| {
            (
                law.0.select_rows(axes),
                law.1.select_rows(axes).select_columns(axes),
            )
        };
        assert_law(
            trial,
            &law.marginal(&given)?,
            &part(&dense, &given),
            rank.min(given.len()),
        );
        let conditional = law.conditional(&given, &x.select_rows(&given))?;
        // The given values fix the sources in as many directions as they have.
        let known = f.select_rows(&given).insert_column(rank, 0.0);
        let (padded, inverse) = (
            f.clone().insert_column(rank, 0.0),
            known.clone().pseudo_inverse(1e-9).unwrap(),
        );
        let left = &padded - &padded * &inverse * known;
        let want = (
            &mean + padded * inverse * (&x - &mean).select_rows(&given),
            &left * left.transpose(),
        );
        assert_law(
            trial,
            &conditional,
            &part(&want, &rest),
            rank.saturating_sub(given.len()),
        );
        assert!(
            conditional.ln_pdf(&x.select_rows(&rest)).is_finite(),
            "trial {trial}"
        );
    }
    Ok(())
}

#[test]
fn conditioning_on_a_sum_and_its_terms_refuses_a_contradiction() -> Result<()> {
    let rng = &mut rng(2);
    for trial in 0..120 {
        let unit = [1.0, 1e9, 1e-9][trial % 3];
        let mut f = inputs::matrix(rng, 8, 4);
        let (sum, copy) = (f.row(0) + f.row(1), f.row(0) * unit);
        f.set_row(2, &sum);
        f.set_row(3, &copy);
        let (mean, precision) = (DVector::from_element(8, 0.0), [1e-10, 1e-4][trial % 2]);
        let covariance = (&f * f.transpose()).map(|x| {
            if trial % 2 == 0 {
                x
            } else {
                f64::from(x as f32)
            }
        });
        let law = DegenerateGaussian::from_covariance(&mean, covariance)?;
        if law.rank() > 4 {
            // Rounding has made it less singular, without making it indefinite.
            continue;
        }
        let (all, two) = (
            law.conditional(&[2, 0, 3, 1], &[0.5, 1.5, 1.5 * unit, -1.0])?,
            law.conditional(&[0, 1], &[1.5, -1.0])?,
        );
        assert_eq!(all.rank(), 2, "trial {trial}");
        assert_all_near(trial, &all.mean(), &two.mean().rows(2, 4), precision);
        assert_all_near(
            trial,
            &all.variances(),
            &two.variances().rows(2, 4),
            precision,
        );
        assert_eq!(two.marginal(&[0, 1])?.rank(), 0, "trial {trial}");
        assert_refused(
            law.conditional(&[0, 3], &[1.5, 3.0 * unit]),
            ErrorKind::OutOfRange,
            "which the others determine",
        );
    }
    Ok(())
}

#[test]
fn a_direction_that_a_map_cancels_has_no_variance() -> Result<()> {
    let f = dmatrix![0.1, 0.3; 0.7, -0.6; -0.8, 0.3];
    let shares = DegenerateGaussian::from_covariance([1e6, 0.1, -1e6], &f * f.transpose())?;
    let total = shares.affine(&matrix![1.0, 1.0, 1.0], &[0.0])?;
    assert!(total.rank() == 0 && total.pdf(&[0.1]) == 1.0 && total.pdf(&[0.1001]) == 0.0);
    Ok(())
}

#[test]
fn dependent_rows_are_named_or_lower_the_rank() -> Result<()> {
    let a = dmatrix![1e6, 2e6, 3e6; 1000001.0, 2000003.0, 3000002.0; 1.0, 3.0, 2.0];
    let rng = &mut rng(3);
    for covariance in [DMatrix::identity(3, 3), inputs::positive_definite(rng, 3)] {
        let law = MultivariateGaussian::from_covariance([0.0; 3], &covariance)?;
        let singular = ErrorKind::NotPositiveDefinite;
        assert_refused(
            law.affine(&a, &[0.0; 3]),
            singular,
            "row 2 depends on rows [0, 1]",
        );
        assert_refused(
            MultivariateT::new(3.0, [0.0; 3], covariance)?.affine(&a, &[0.0; 3]),
            singular,
            "row 2",
        );
        let none = DegenerateGaussian::from_covariance([0.0; 3], DMatrix::zeros(3, 3))?;
        assert_refused(
            law.propagate(&a, &none),
            singular,
            "DegenerateGaussian::from(gaussian).propagate",
        );
        assert!(law.affine(&a.rows(0, 2), &[0.0; 2]).is_ok());
        assert_eq!(
            DegenerateGaussian::from(law).affine(&a, &[0.0; 3])?.rank(),
            2
        );
    }
    for trial in 0..200 {
        let dim = [3, 6, 30, 90][trial % 4];
        let law = MultivariateGaussian::from_covariance(
            vec![0.0; dim],
            inputs::positive_definite(rng, dim),
        )?;
        let rows = rng.random_range(2..=dim);
        let a = inputs::matrix(rng, rows, rows - 1) * inputs::matrix(rng, rows - 1, dim);
        assert!(law.affine(&a, &vec![0.0; rows]).is_err(), "trial {trial}");
        assert!(
            law.affine(&a.rows(1, rows - 1), &vec![0.0; rows - 1])
                .is_ok(),
            "trial {trial}"
        );
    }
    // The rows are independent, and only the covariance is thin.
    let thin = MultivariateGaussian::from_covariance(
        [0.0; 2],
        Spd::from_cholesky(matrix![1.0, 0.0; 1.0, 1e-20])?,
    )?;
    assert!(thin.affine(&matrix![1.0, 0.0; 0.0, 1.0], &[0.0; 2]).is_ok());
    Ok(())
}

#[test]
fn a_full_gaussian_takes_a_noise_of_any_structure() -> Result<()> {
    let rng = &mut rng(4);
    let (mean, p, a) = (
        &inputs::vector(rng, 5),
        inputs::positive_definite(rng, 5),
        &inputs::matrix(rng, 4, 5),
    );
    let (b, v, f) = (
        &inputs::vector(rng, 4),
        &inputs::positive_vector(rng, 4),
        &inputs::matrix(rng, 4, 2),
    );
    let law = MultivariateGaussian::from_covariance(mean, &p)?;
    let (spherical, diagonal) = (
        SphericalGaussian::from_precision(b, 0.3)?,
        DiagonalGaussian::from_precisions(b, v)?,
    );
    let (low_rank, singular) = (
        LowRankGaussian::new(b, f, v)?,
        DegenerateGaussian::from_factor(b, f)?,
    );
    for (got, noise, q) in [
        (
            law.propagate(a, &spherical)?,
            spherical.clone().into(),
            spherical.covariance().to_matrix(),
        ),
        (
            law.propagate(a, &diagonal)?,
            diagonal.clone().into(),
            diagonal.covariance().to_matrix(),
        ),
        (
            law.propagate(a, &low_rank)?,
            low_rank.clone().into(),
            low_rank.covariance().to_matrix(),
        ),
        (law.propagate(a, &singular)?, singular, f * f.transpose()),
    ] {
        let noise_moments = (b.clone(), q);
        assert_all_near("converted", &moments(&noise).1, &noise_moments.1, 1e-14);
        assert_law(
            "propagated",
            &got.into(),
            &predicted(&(mean.clone(), p.clone()), a, &noise_moments),
            4,
        );
    }
    Ok(())
}

#[test]
fn a_conversion_keeps_the_density() -> Result<()> {
    let (mean, x) = (vec![1.0, -2.0, 0.5], [0.3, 0.1, -0.7]);
    let spherical = SphericalGaussian::from_precision(&mean, 0.3)?;
    let diagonal = DiagonalGaussian::from(spherical.clone());
    let low_rank: LowRankGaussian = diagonal.clone().into();
    let full = MultivariateGaussian::from(low_rank.clone());
    let degenerate = DegenerateGaussian::from(full.clone());
    let back = MultivariateGaussian::try_from(degenerate.clone())?;
    for ln_p in [
        diagonal.ln_pdf(&x),
        low_rank.ln_pdf(&x),
        full.ln_pdf(&x),
        degenerate.ln_pdf(&x),
        back.ln_pdf(&x),
    ] {
        assert_near("Gaussian", ln_p, spherical.ln_pdf(&x), 1e-14);
    }
    let p = inputs::positive_definite(&mut rng(5), 3);
    let pivoted = MultivariateGaussian::try_from(DegenerateGaussian::from_covariance(&mean, &p)?)?;
    assert_all_near("pivoted", &pivoted.covariance().to_matrix(), &p, 1e-14);
    let line = DegenerateGaussian::from_factor(&mean, dmatrix![1.0; 2.0; 3.0])?;
    assert_refused(
        MultivariateGaussian::try_from(line),
        ErrorKind::NotPositiveDefinite,
        "has rank 1, but must have 3",
    );

    let t = SphericalT::from_squared_scale(3.5, &mean, 1.7)?;
    let degenerate = DegenerateT::from(MultivariateT::from(t.clone()));
    assert_near("t", degenerate.ln_pdf(&x), t.ln_pdf(&x), 1e-14);
    assert_near(
        "t",
        MultivariateT::try_from(degenerate)?.ln_pdf(&x),
        t.ln_pdf(&x),
        1e-14,
    );
    Ok(())
}

#[test]
fn a_singular_t_is_the_t_of_its_coordinates() -> Result<()> {
    let rng = &mut rng(6);
    let (basis, scale) = (
        inputs::matrix(rng, 5, 2).qr().q(),
        inputs::positive_definite(rng, 2),
    );
    let inner = MultivariateT::new(3.5, [0.0; 2], &scale)?;
    let t = DegenerateT::new(3.5, [0.0; 5], &basis * &scale * basis.transpose())?;
    let z = inputs::vector(rng, 2);
    let ((ln_p, gradient), (want, slope)) = (
        t.ln_pdf_with_gradient(&(&basis * &z)),
        inner.ln_pdf_with_gradient(&z),
    );
    assert_near("density", ln_p, want, 1e-13);
    assert_near("entropy", t.entropy(), inner.entropy(), 1e-13);
    assert_all_near("gradient", &gradient, &(&basis * slope), 1e-13);
    let draws = t.sample_columns(rng, 5000);
    assert!(t.ln_pdf_columns(&draws)?.iter().all(|x| x.is_finite()));
    let first = StudentT::from_scale(3.5, 0.0, scale[0].sqrt())?;
    fit::assert_follows(
        "draws",
        (basis.column(0).transpose() * draws).as_slice(),
        |x| first.cdf(x),
    );
    Ok(())
}

#[test]
fn large_blocks_and_sums_keep_their_digits_at_any_condition() -> Result<()> {
    for (dim, thin) in [(70, 1.0), (70, 1e-6), (131, 1.0), (131, 1e-3)] {
        let rng = &mut rng(7);
        let mut lower = inputs::positive_definite(rng, dim)
            .cholesky()
            .unwrap()
            .unpack();
        let nearly = lower.row(1) + lower.row(3) * thin;
        lower.set_row(3, &nearly);
        let (given, rest): (Vec<usize>, Vec<usize>) =
            (0..dim).rev().partition(|axis| axis % 2 == 1);
        for spread in [
            Spd::from_cholesky(&lower)?,
            Spd::from_cholesky(&lower)?.inverse(),
        ] {
            let law = MultivariateGaussian::from_covariance(inputs::vector(rng, dim), &spread)?;
            let x = law.sample(rng);
            let (values, others) = (
                x.select_rows(&given),
                x.select_rows(rest.iter().rev().collect::<Vec<_>>()),
            );
            let (conditional, slack) = (law.conditional(&given, &values)?, 1e-14 / thin);
            let both = law.marginal(&given)?.ln_pdf(&values) + conditional.ln_pdf(&others);
            assert_near("chain rule", both, law.ln_pdf(&x), slack);
            let again = law.conditioner(&given)?.conditional(&values)?;
            assert_near(
                "conditioner",
                again.ln_pdf(&others),
                conditional.ln_pdf(&others),
                10.0 * slack,
            );
            let doubled =
                law.plus(&law)?.covariance().ln_det() - dim as f64 * std::f64::consts::LN_2;
            assert_near("sum", doubled, spread.ln_det(), slack);
        }
    }
    Ok(())
}

#[test]
fn large_blocks_and_sums_are_the_same_in_extreme_units() -> Result<()> {
    for (dim, unit) in [(25, 1e-140), (25, 1e140), (70, 1e18), (70, 1e-140)] {
        let lower = inputs::positive_definite(&mut rng(dim as u64), dim)
            .cholesky()
            .unwrap()
            .unpack();
        let units = DVector::from_fn(dim, |i, _| if i % 3 == 0 { unit } else { 1.0 });
        let law = |lower| {
            MultivariateGaussian::from_covariance(DVector::zeros(dim), Spd::from_cholesky(lower)?)
        };
        let (plain, scaled) = (
            law(lower.clone())?,
            law(DMatrix::from_diagonal(&units) * lower)?,
        );
        let (all, some): (Vec<_>, Vec<_>) =
            ((0..dim).collect(), (0..dim).rev().step_by(2).collect());
        for (axes, got, want) in [
            (&all, scaled.plus(&scaled)?, plain.plus(&plain)?),
            (&some, scaled.marginal(&some)?, plain.marginal(&some)?),
        ] {
            let got = got
                .covariance()
                .cholesky()
                .map_with_location(|i, _, x| x / units[axes[i]]);
            assert_all_near(unit, &got, &want.covariance().cholesky(), 1e-13);
        }
    }
    Ok(())
}

#[test]
fn a_conditioner_of_no_axes_or_bad_ones() -> Result<()> {
    let law = MultivariateGaussian::from_covariance(vec![1.0, 2.0], dmatrix![2.0, 1.0; 1.0, 3.0])?;
    let singular = DegenerateGaussian::from(law.clone());
    let none: [f64; 0] = [];
    assert_eq!(law.conditioner(&[])?.mean(&none)?, law.mean());
    assert_law(
        "no axes",
        &singular.conditional(&[], &none)?,
        &moments(&singular),
        2,
    );
    assert_refused(
        singular.conditioner(&[0, 1]),
        ErrorKind::Shape,
        "must leave at least 1",
    );
    assert_refused(
        law.conditioner(&[2]),
        ErrorKind::OutOfRange,
        "given[0] is 2",
    );
    assert_refused(
        law.conditioner(&[1])?.mean(&[f64::NAN]),
        ErrorKind::OutOfRange,
        "values[0] is NaN",
    );
    assert_refused(
        singular.conditioner(&[1])?.mean(&[1.0, 2.0]),
        ErrorKind::Shape,
        "values has length 2",
    );
    Ok(())
}

/// The axes are a start, a duration, their sum, and two copies of one more.
#[test]
fn a_difference_of_long_axes_is_certain() -> Result<()> {
    let rng = &mut rng(9);
    for size in [1e3, 1e4, 1e5, 1e6].into_iter().cycle().take(80) {
        let [start, lasting, other] = [size, 5.0, 9.0].map(|size| {
            inputs::matrix(rng, 1, 3)
                .row(0)
                .map(|x| (size * x).round() + 0.5)
        });
        let factor = DMatrix::from_rows(&[
            start.clone(),
            lasting.clone(),
            start + lasting,
            other.clone(),
            other,
        ]);
        let x = factor.column_sum();
        for joint in [
            DegenerateGaussian::from_factor(vec![0.0; 5], &factor)?,
            DegenerateGaussian::from_covariance(vec![0.0; 5], &factor * factor.transpose())?,
        ] {
            let by_ends = joint.conditional(&[0, 2], &[x[0], x[2]])?;
            let by_duration = joint.conditional(&[0, 1], &[x[0], x[1]])?;
            assert_eq!(by_ends.rank(), joint.rank() - 2);
            let want = by_duration.ln_pdf(&[x[2], x[3], x[4]]);
            assert_near(size, by_ends.ln_pdf(&[x[1], x[3], x[4]]), want, 1e-6);
        }
    }
    Ok(())
}

/// The reference is from mpmath.
#[test]
fn a_product_keeps_the_digits_of_a_nearly_singular_precision() -> Result<()> {
    let covariance = matrix![1.0, 0.3, 0.2; 0.3, 1.0, 0.1; 0.2, 0.1, 1.0];
    let lower = matrix![1.7, 0.0, 0.0; -0.6, 1e-7, 0.0; 0.4, -1.1, 2.0];
    let plain = MultivariateGaussian::from_covariance([0.8, 0.4, -1.2], covariance)?;
    let vague = MultivariateGaussian::from_precision([-2.0, 0.1, 1.0], Spd::from_cholesky(lower)?)?;
    for (law, _) in [plain.product(&vague)?, vague.product(&plain)?] {
        assert_near("mean", law.mean()[2], 0.4964266436203374, 1e-14);
    }
    Ok(())
}

#[test]
fn a_low_rank_gaussian_infers_its_type() -> Result<()> {
    let diagonal = DiagonalGaussian::from_variances([1.0, 2.0], [3.0, 4.0])?;
    assert_eq!(
        LowRankGaussian::from(diagonal.clone()).variances(),
        diagonal.variances()
    );
    Ok(())
}

#[test]
fn a_product_keeps_a_mean_that_is_tight_on_one_axis_and_vague_on_another() -> Result<()> {
    let prior = MultivariateGaussian::from_covariance([0.0, 1e9], matrix![1e-12, 0.0; 0.0, 1e30])?;
    let data = MultivariateGaussian::from_covariance([0.7, 0.3], matrix![1.0, 0.0; 0.0, 1.0])?;
    for (law, _) in [prior.product(&data)?, data.product(&prior)?] {
        assert_near("tight", 1e12 * law.mean()[0], 0.7 / (1.0 + 1e-12), 1e-14);
        assert_near("vague", law.mean()[1], 0.3, 1e-14);
    }
    Ok(())
}
