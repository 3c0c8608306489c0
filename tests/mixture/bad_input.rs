//! Each refusal names its cause.

use std::fmt::Debug;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{Const, DMatrix, DVector, dmatrix};

use crate::mixture::models::*;
use crate::support::{inputs, rng};

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, message: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn construction() {
    let at = |dim| SphericalGaussian::from_variance(vec![0.0; dim], 1.0).unwrap();
    assert_refused(
        Mixture::<Gaussian>::new(Vec::new(), Vec::new()),
        "the number of components is 0",
    );
    assert_refused(
        Mixture::new([1.0], vec![at(2), at(2)]),
        "weights has length 1, but must have 2",
    );
    assert_refused(
        Mixture::new([1.0, 0.0], vec![at(2), at(3)]),
        "components[1] has dimension 3, but must have 2",
    );
    assert_refused(
        Mixture::new([1.0, -1.0], vec![at(2), at(2)]),
        "weights[1] is -1",
    );
    assert_refused(Mixture::new([f64::NAN], vec![at(2)]), "weights[0] is NaN");
    assert_refused(Mixture::new([0.0], vec![at(2)]), "the sum of weights is 0");

    let prior = |dim| DiagonalGaussianGamma::new(vec![0.0; dim], 1.0, 1.0, vec![1.0; dim]).unwrap();
    let proportions = Dirichlet::new([1.0, 1.0]).unwrap();
    assert_refused(
        Mixture::expected(&proportions, &[prior(2)]),
        "priors has length 1",
    );
    assert_refused(
        Mixture::expected(&proportions, &[prior(2), prior(1)]),
        "has dimension 1",
    );
}

#[test]
fn shapes() {
    let mixture = mixture(&mut rng(1), (3, 2, 1.0), diagonal);
    let (rows, wrong) = (DMatrix::zeros(5, 3), DMatrix::zeros(5, 4));
    assert_refused(
        mixture.ln_pdf_rows(&wrong),
        "has dimension 4, but must have 3",
    );
    assert_refused(
        mixture.expected_stats_columns(&rows),
        "has dimension 5, but must have 3",
    );
    let (mut out, mut short) = (DMatrix::from_element(5, 2, 7.0), DVector::zeros(4));
    assert_refused(
        mixture.responsibilities_rows_into(&rows, &mut out, &mut short),
        "ln_pdf has length 4",
    );
    assert_refused(
        mixture.component_ln_pdf_rows_into(&rows.rows(0, 4), &mut out),
        "out is 5×2, but must be 4×2",
    );
    assert_eq!(out, DMatrix::from_element(5, 2, 7.0));
    let given = |rows, columns| {
        GaussianStats::from_responsibilities_rows(&wrong, &DMatrix::zeros(rows, columns))
    };
    assert_refused(given(4, 2), "shares is 4×2, but must be 5×2");
    assert_refused(given(5, 0), "shares has dimension 0");
}

#[test]
fn entries() {
    let rng = &mut rng(2);
    let mixture = mixture(rng, (10, 4, 9.0), full);
    for count in [30, 3000] {
        let rows = mixture.sample_rows(rng, count);
        let shares = DMatrix::from_fn(count, 40, |i, k| f64::from(i % 41 == k));
        for bad in [-1e-300, f64::NAN, f64::INFINITY] {
            let mut shares = shares.clone();
            shares[(count - 3, 2)] = bad;
            let entry = format!("shares[{}, 2] is", count - 3);
            assert_refused(
                GaussianStats::from_responsibilities_rows(&rows, &shares),
                &entry,
            );
            assert_refused(
                DiagonalStats::from_responsibilities_rows(&rows, &shares),
                &entry,
            );
        }
        // Even a point that no component shares in is checked.
        let mut spoiled = rows.clone();
        spoiled[(count - 1, 4)] = f64::NAN;
        let (entry, none) = (
            format!("data[{}, 4] is NaN", count - 1),
            shares.columns(0, 2),
        );
        assert_refused(mixture.expected_stats_rows(&spoiled), &entry);
        assert_refused(
            GaussianStats::from_responsibilities_rows(&spoiled, &none),
            &entry,
        );
        assert_refused(
            GaussianStats::from_weighted_rows(&spoiled, &shares.column(0)),
            &entry,
        );
        assert_refused(mixture.fit_rows(&spoiled, Em::default(), |_| {}), &entry);
        assert_refused(mixture.expected_stats_rows(&(rows * 1e200)), "small enough");
    }
    let line = DegenerateGaussian::from_factor(vec![0.0; 2], dmatrix![1.0; 1.0]).unwrap();
    let off = Mixture::new([1.0], vec![line])
        .unwrap()
        .expected_stats_rows(&[[1.0, 1.0], [1.0, 2.0]]);
    assert_refused(off, "point 1 of data must lie in some component's support");
}

#[test]
fn fits() {
    let rng = &mut rng(3);
    let tied = DMatrix::from_fn(600, 2, |i, j| (i % 3 * (j + 1)) as f64);
    let start =
        |rng: &mut _, count| Mixture::<MultivariateGaussian>::from_k_means_rows(rng, &tied, count);
    assert_refused(start(rng, 0), "components is 0");
    assert_refused(
        start(rng, 4),
        "too little data to fit 4 components: data has 3 distinct points",
    );
    assert_refused(start(rng, usize::MAX), "data has 3 distinct points");
    let four = mixture(rng, (2, 4, 1.0), full);
    assert_refused(
        four.fit_rows(&tied, Em::default(), |_| {}),
        "data has 3 distinct points",
    );
    assert_refused(
        four.fit_rows(&tied.rows(0, 0), Em::default(), |_| {}),
        "data has 0 distinct points",
    );

    let three = start(rng, 3).unwrap();
    let settings = Em {
        tolerance: f64::NAN,
        ..Em::default()
    };
    assert_refused(three.fit_rows(&tied, settings, |_| {}), "tolerance is NaN");
    let settings = Em {
        regularized: false,
        ..Em::default()
    };
    assert_refused(
        three.fit_rows(&tied, settings, |_| {}),
        "component 0: too little data",
    );
    let wide = inputs::matrix(rng, 9, 3);
    let fixed = Mixture::<DiagonalGaussian<Const<2>>>::from_k_means_rows(rng, &wide, 2);
    assert_refused(fixed, "data has dimension 3, but must have 2");
}
