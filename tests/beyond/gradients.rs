//! Gradients and Jacobians against finite differences.

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use crate::beyond::{assert_near, assert_refused, degenerate, low_rank};
use crate::support::{differences, inputs, rng};

const STEP: f64 = 2e-4;

#[track_caller]
fn assert_differentiates(
    name: &str,
    f: impl Fn(&[f64]) -> f64,
    x: &[f64],
    (value, gradient): (f64, DVector<f64>),
) {
    assert_near(name, value, f(x), 1e-12);
    let want = DVector::from_vec(differences::gradient(f, x, STEP));
    assert!(
        (&gradient - &want).amax() <= 1e-8 * want.amax().max(1.0),
        "{name}: {gradient} {want}"
    );
}

#[test]
fn vector_gradients_match_differences() -> Result<()> {
    let rng = &mut rng(1);
    for dim in [1, 4, 19] {
        let (mean, x) = (&inputs::vector(rng, dim), inputs::vector(rng, dim));
        let (a, v) = (
            &Spd::new(inputs::positive_definite(rng, dim))?,
            inputs::positive_vector(rng, dim),
        );
        macro_rules! check {
            ($($family:expr),*) => {$(
                let (family, mut memory) = ($family, DVector::zeros(2 * dim));
                let (value, gradient) = family.ln_pdf_with_gradient(&x);
                let mut strided = memory.rows_with_step_mut(0, dim, 1);
                assert_eq!(family.ln_pdf_with_gradient_into(&x, &mut strided)?, value);
                assert_eq!(strided, gradient);
                assert_refused(family.ln_pdf_with_gradient_into(&x, &mut [0.0; 2]), ErrorKind::Shape, "gradient has length 2");
                assert_differentiates(stringify!($family), |x| family.ln_pdf(x), x.as_slice(), (value, gradient));
            )*};
        }
        check!(
            MultivariateGaussian::from_covariance(mean, a)?,
            MultivariateGaussian::from_precision(mean, a)?,
            DiagonalGaussian::from_variances(mean, &v)?,
            SphericalGaussian::from_precision(mean, 1.7)?,
            low_rank::example(rng, dim, 3),
            DegenerateGaussian::from_covariance(mean, a.to_matrix())?,
            MultivariateT::new(0.7, mean, a)?,
            MultivariateT::new(f64::INFINITY, mean, a.inverse())?,
            SphericalT::from_squared_scale(5.5, mean, 0.6)?
        );
    }
    Ok(())
}

#[test]
fn a_degenerate_gradient_lies_in_the_subspace() {
    let rng = &mut rng(2);
    let (mean, factor, z) = (
        inputs::vector(rng, 6),
        inputs::matrix(rng, 6, 2),
        inputs::vector(rng, 2),
    );
    let want = -&factor * factor.tr_mul(&factor).try_inverse().unwrap() * &z;
    let x = &mean + &factor * z;
    for gaussian in degenerate::both_ways(&mean, &factor) {
        assert!((gaussian.ln_pdf_with_gradient(&x).1 - &want).amax() < 1e-13);
        assert_eq!(
            gaussian.ln_pdf_with_gradient(&x.add_scalar(0.1)),
            (f64::NEG_INFINITY, DVector::zeros(6))
        );
    }
}

#[test]
fn a_gradient_survives_a_distance_that_overflows() -> Result<()> {
    let x = [3e200, -4e200];
    let (value, gradient) =
        SphericalT::from_squared_scale(3.0, [0.0; 2], 2.0)?.ln_pdf_with_gradient(&x);
    assert!(value.is_finite());
    assert_near("t", gradient[1] * 1e200, 5.0 * 4.0 / 25.0, 1e-12);
    let (_, gradient) = SphericalGaussian::from_variance([0.0; 2], 2.0)?.ln_pdf_with_gradient(&x);
    assert_near("Gaussian", gradient[0], -1.5e200, 1e-12);
    Ok(())
}

/// A map from coordinates.
type Map = fn(usize, &[f64]) -> Result<(Spd, f64)>;

/// Each map, and 1 if its coordinates leave out the diagonal.
const MAPS: [(Map, usize); 2] = [
    (|dim, y| Spd::from_unconstrained(dim, y), 0),
    (|dim, y| Spd::correlation_from_unconstrained(dim, y), 1),
];

#[test]
fn the_maps_invert_and_have_their_jacobians_and_chain_rules() -> Result<()> {
    let rng = &mut rng(3);
    for ((map, below), dim) in MAPS
        .into_iter()
        .flat_map(|map| [2, 3, 6].map(|dim| (map, dim)))
    {
        let free = Vec::from_iter((0..dim).flat_map(|i| (0..i + 1 - below).map(move |j| (i, j))));
        let y = inputs::vector(rng, free.len()) * 0.5;
        let (matrix, ln_jacobian) = map(dim, y.as_slice())?;
        let dense = |y: &[f64]| map(dim, y).unwrap().0.to_matrix();
        let row =
            |&at: &(usize, usize)| differences::gradient(|y| dense(y)[at], y.as_slice(), STEP);
        let jacobian = DMatrix::from_row_iterator(y.len(), y.len(), free.iter().flat_map(row));
        assert_near(dim, ln_jacobian, jacobian.determinant().abs().ln(), 1e-8);

        let (slopes, mut chained) = (inputs::matrix(rng, dim, dim), DVector::zeros(y.len()));
        let inverted = Spd::new(matrix.inverse().to_matrix())?.inverse();
        let back = if below == 0 {
            inverted.chain_to_unconstrained(&slopes, &mut chained)?;
            inverted.to_unconstrained()
        } else {
            inverted.correlation_chain_to_unconstrained(&slopes, &mut chained)?;
            inverted.correlation_to_unconstrained()?
        };
        assert!((back - &y).amax() < 1e-11);
        let linear = |y: &[f64]| dense(y).dot(&slopes);
        assert_differentiates(
            "chain",
            linear,
            y.as_slice(),
            (linear(y.as_slice()), chained),
        );
    }
    Ok(())
}

#[test]
fn correlations_that_round_to_one_keep_their_coordinates() -> Result<()> {
    let y = DVector::from_vec(vec![40.0, -300.0, 1e-200]);
    let back = Spd::correlation_from_unconstrained(3, &y)?
        .0
        .correlation_to_unconstrained()?;
    assert!((back - &y).rows(0, 2).amax() < 1e-12);
    assert_refused(
        Spd::from_unconstrained(2, &[0.0; 2]),
        ErrorKind::Shape,
        "coordinates has length 2, but must have 3",
    );
    assert_refused(
        Spd::from_unconstrained(1, &[800.0]),
        ErrorKind::OutOfRange,
        "coordinates[0] is 800",
    );
    assert_refused(
        Spd::correlation_from_unconstrained(2, &[f64::NAN]),
        ErrorKind::OutOfRange,
        "coordinates[0] is NaN",
    );
    Ok(())
}

#[test]
fn prior_gradients_match_differences() -> Result<()> {
    let rng = &mut rng(4);
    for dim in [1, 3, 9] {
        let (a, dof) = (
            &Spd::new(inputs::positive_definite(rng, dim))?,
            dim as f64 + 0.7,
        );
        macro_rules! check {
            ($($family:expr => $map:literal),*) => {$(
                let (family, (map, below)) = ($family?, MAPS[$map]);
                let y = inputs::vector(rng, dim * (dim + 1) / 2 - below * dim) * 0.3;
                let target = |y: &[f64]| map(dim, y).map(|(a, ln_jacobian)| family.ln_pdf(&a) + ln_jacobian).unwrap();
                assert_differentiates(stringify!($family), target, y.as_slice(), family.unconstrained_ln_pdf_with_gradient(&y)?);
            )*};
        }
        check!(
            Wishart::from_scale(dof, a) => 0,
            Wishart::from_rate(dof, a) => 0,
            InverseWishart::new(dof, a) => 0,
            InverseWishart::new(dof, a.inverse()) => 0,
            Lkj::new(dim, 0.6) => 1
        );
    }
    Ok(())
}
