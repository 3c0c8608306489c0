//! The LKJ, the split of a covariance, and its repair.

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{Const, DMatrix, DVector, matrix};

use crate::beyond::{assert_near, assert_refused};
use crate::support::{fit, inputs, rng};

#[test]
fn every_correlation_of_a_draw_fits_its_beta() -> Result<()> {
    let rng = &mut rng(1);
    for (dim, concentration) in [(2, 0.4), (3, 0.01), (5, 1.0), (6, 30.0), (40, 2.5)] {
        let (lkj, shape) = (
            Lkj::new(dim, concentration)?,
            concentration - 1.0 + 0.5 * dim as f64,
        );
        let (beta, draws) = (
            Beta::new(shape, shape)?,
            Vec::from_iter(lkj.sample_iter(&mut *rng).take(4000)),
        );
        let dense = Vec::from_iter(draws.iter().map(Spd::to_matrix));
        for at in [(1, 0), (dim - 1, 0), (dim - 1, dim - 2)] {
            let entries = Vec::from_iter(dense.iter().map(|c| c[at]));
            fit::assert_follows(format!("{lkj:?} {at:?}"), &entries, |r| {
                beta.cdf(0.5 * (r + 1.0))
            });
            assert_near("variance", lkj.variance()[at], 4.0 * beta.variance(), 1e-14);
        }
        let scores = Vec::from_iter(draws.iter().map(|c| -lkj.ln_pdf(c)));
        fit::assert_mean(format!("{lkj:?}"), &scores, lkj.entropy());
    }
    Ok(())
}

#[test]
fn the_lkj_needs_a_unit_diagonal_in_either_form() -> Result<()> {
    let (lkj, c) = (Lkj::new(Const::<2>, 2.5)?, matrix![1.0, -0.6; -0.6, 1.0]);
    let want = Beta::new(2.5, 2.5)?.ln_pdf(0.2) - 2f64.ln();
    assert_near("direct", lkj.ln_pdf(&Spd::new(c)?), want, 1e-14);
    assert_near(
        "inverted",
        lkj.ln_pdf(&Spd::new(c.try_inverse().unwrap())?.inverse()),
        want,
        1e-14,
    );
    assert_eq!(lkj.pdf(&Spd::new(c * (1.0 + 1e-7))?), 0.0);
    assert_eq!(Lkj::new(1, 0.3)?.pdf(&Spd::identity(1)?), 1.0);
    assert_eq!(
        (lkj.mode(), Lkj::new(3, 1.0)?.mode()),
        (Some(lkj.mean()), None)
    );
    assert_refused(Lkj::new(0, 1.0), ErrorKind::Shape, "dim");
    assert_refused(Lkj::new(usize::MAX, 1.0), ErrorKind::TooLarge, "dim");
    assert_refused(
        Lkj::new(2, 0.0),
        ErrorKind::OutOfRange,
        "concentration is 0",
    );
    Ok(())
}

#[test]
fn a_covariance_splits_and_joins() -> Result<()> {
    let units = DMatrix::from_diagonal(&DVector::from_vec(vec![1e-9, 3.0, 1e9, 0.2]));
    let a = Spd::new(&units * inputs::positive_definite(&mut rng(2), 4) * &units)?;
    for a in [a.inverse(), a] {
        let ((std_devs, correlation), dense) = (a.to_correlation(), a.to_matrix());
        let scale = |m: DMatrix<f64>| {
            m.map_with_location(|i, j, x| x / (dense[(i, i)] * dense[(j, j)]).sqrt())
        };
        assert!((correlation.to_matrix() - scale(dense.clone())).amax() < 1e-14);
        assert!(
            scale(Spd::from_correlation(&std_devs, &correlation)?.to_matrix() - &dense).amax()
                < 1e-14
        );
        assert_refused(
            Spd::from_correlation(&std_devs, &a),
            ErrorKind::OutOfRange,
            "correlation[0, 0]",
        );
        assert_refused(
            Spd::from_correlation(-std_devs, correlation),
            ErrorKind::OutOfRange,
            "std_devs[0]",
        );
    }
    Ok(())
}

#[test]
fn jitter_is_the_least_that_serves_in_any_units() -> Result<()> {
    let rng = &mut rng(3);
    let sound = inputs::positive_definite(rng, 6);
    assert_eq!(Spd::with_jitter(&sound, 0.0)?, (Spd::new(&sound)?, 0.0));

    let root = inputs::matrix(rng, 6, 3).normalize();
    let singular = &root * root.transpose();
    let units = DMatrix::from_diagonal(&DVector::from_fn(6, |i, _| 1e4f64.powi(i as i32 - 3)));
    for deficit in [0.0, 1e-9, 0.4] {
        let diagonal = DMatrix::from_diagonal(&singular.diagonal());
        let matrix = &units * (&singular - diagonal * deficit) * &units;
        let (repaired, jitter) = Spd::with_jitter(&matrix, f64::INFINITY)?;
        let least = deficit / (1.0 - deficit);
        assert!(
            jitter > least && jitter < 1.002 * least + 1e-13,
            "{deficit}: {jitter:e}"
        );
        let growth = repaired.diagonal().component_div(&matrix.diagonal());
        assert!(growth.add_scalar(-1.0 - jitter).amax() < 2e-15);
        assert_refused(
            Spd::with_jitter(&matrix, 0.5 * jitter),
            ErrorKind::NotPositiveDefinite,
            "does not repair",
        );
    }
    assert_refused(
        Spd::with_jitter(matrix![1.0, 2.0; 2.0, 1.0], 0.1),
        ErrorKind::NotPositiveDefinite,
        "pivot 2 of 2 is -3",
    );
    assert_refused(
        Spd::with_jitter(matrix![1.0, 0.5; 0.5, 0.0], 1.0),
        ErrorKind::OutOfRange,
        "matrix[1, 1] is 0",
    );
    assert_refused(
        Spd::with_jitter(matrix![1.0, 0.5; 0.0, 1.0], 1.0),
        ErrorKind::NotPositiveDefinite,
        "not symmetric",
    );
    assert_refused(
        Spd::with_jitter(&sound, f64::NAN),
        ErrorKind::OutOfRange,
        "max_jitter",
    );
    Ok(())
}
