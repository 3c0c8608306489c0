//! Bad input gives an error that names the argument and its value, and changes nothing.

use std::fmt::Debug;

use bartlett::ErrorKind::{self, Cancellation, NotPositiveDefinite, OutOfRange, Shape, TooLarge};
use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, dmatrix, dvector};

use crate::subjects::{By, Subject, scores, subjects, view, view_mut};
use crate::support::{inputs, rng};

const NOT_FINITE: [(f64, &str); 3] = [
    (f64::NAN, "NaN"),
    (f64::INFINITY, "inf"),
    (f64::NEG_INFINITY, "-inf"),
];
const NOT_POSITIVE: [(f64, &str); 4] = [
    (f64::NAN, "NaN"),
    (f64::INFINITY, "inf"),
    (0.0, "0"),
    (-2.5, "-2.5"),
];

#[track_caller]
fn assert_refused(result: Result<impl Debug>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err(&format!("{words:?} is accepted"));
    let named = words.iter().all(|word| error.to_string().contains(word));
    assert!(
        error.kind() == kind && named,
        "{error:?} should be {kind:?}, with {words:?}"
    );
}

#[track_caller]
fn assert_unchanged<T: Clone + Debug + PartialEq>(
    original: &T,
    update: impl FnOnce(&mut T) -> Result<()>,
    kind: ErrorKind,
    words: &[&str],
) {
    let mut updated = original.clone();
    assert_refused(update(&mut updated), kind, words);
    assert_eq!(&updated, original);
}

fn good(dim: usize) -> DMatrix<f64> {
    inputs::positive_definite(&mut rng(1), dim)
}

/// Every constructor that takes a positive-definite matrix, with its name for that argument.
fn given_matrix(dim: usize, m: &DMatrix<f64>) -> [(&'static str, Result<()>); 10] {
    let (mean, dof) = (&DVector::zeros(dim), dim as f64 + 1.0);
    [
        ("matrix", Spd::new(m).map(drop)),
        (
            "covariance",
            MultivariateGaussian::from_covariance(mean, m).map(drop),
        ),
        (
            "precision",
            MultivariateGaussian::from_precision(mean, m).map(drop),
        ),
        (
            "precision",
            MultivariateGaussian::from_information(mean, m).map(drop),
        ),
        ("scale", MultivariateT::new(3.0, mean, m).map(drop)),
        ("scale", Wishart::from_scale(dof, m).map(drop)),
        ("rate", Wishart::from_rate(dof, m).map(drop)),
        ("scale", InverseWishart::new(dof, m).map(drop)),
        (
            "row_covariance",
            MatrixGaussian::new(DMatrix::zeros(dim, 2), m, good(2)).map(drop),
        ),
        (
            "column_covariance",
            MatrixGaussian::new(DMatrix::zeros(2, dim), good(2), m).map(drop),
        ),
    ]
}

/// Every constructor that takes a centre, beside a matrix of dimension 3.
fn given_centre(v: &DVector<f64>) -> Vec<(&'static str, Result<()>)> {
    let (wishart, inverse) = (
        Wishart::from_rate(4.0, good(3)),
        InverseWishart::new(4.0, good(3)),
    );
    vec![
        (
            "mean",
            MultivariateGaussian::from_covariance(v, good(3)).map(drop),
        ),
        (
            "mean",
            MultivariateGaussian::from_precision(v, good(3)).map(drop),
        ),
        (
            "information",
            MultivariateGaussian::from_information(v, good(3)).map(drop),
        ),
        (
            "mean",
            DiagonalGaussian::from_variances(v, vec![1.5; 3]).map(drop),
        ),
        (
            "mean",
            DiagonalGaussian::from_precisions(v, vec![1.5; 3]).map(drop),
        ),
        ("location", MultivariateT::new(3.0, v, good(3)).map(drop)),
        (
            "location",
            GaussianWishart::new(v, 1.0, wishart.unwrap()).map(drop),
        ),
        (
            "location",
            GaussianInverseWishart::new(v, 1.0, inverse.unwrap()).map(drop),
        ),
    ]
}

#[test]
fn matrices_that_are_not_positive_definite() {
    // Small, unblocked and blocked factorisations.
    for dim in [2, 3, 4, 7, 20, 131] {
        let (last, pivot) = (dim - 1, format!("pivot {dim} of {dim}"));
        let assert_all_refuse = |change: &dyn Fn(&mut DMatrix<f64>), kind, word: &str| {
            let mut matrix = good(dim);
            change(&mut matrix);
            for (name, result) in given_matrix(dim, &matrix) {
                assert_refused(result, kind, &[name, word]);
            }
        };
        for (value, word) in NOT_FINITE {
            for entry in [(0, 0), (last, last), (last, 0), (0, last)] {
                assert_all_refuse(&|m| m[entry] = value, OutOfRange, word);
            }
        }
        assert_all_refuse(&|m| m[(0, last)] += 0.01, NotPositiveDefinite, "symmetric");
        assert_all_refuse(
            &|m| m[(last, last - 1)] += 0.01,
            NotPositiveDefinite,
            "symmetric",
        );
        assert_all_refuse(&|m| m[(last, last)] = 1e-9, NotPositiveDefinite, &pivot);
        assert_all_refuse(&|m| m[(last, last)] = -3.5, NotPositiveDefinite, "-");
        assert_all_refuse(&|m| m.fill(0.0), NotPositiveDefinite, "0");
        assert_all_refuse(&|m| m.fill(0.3), NotPositiveDefinite, "");
        assert_all_refuse(
            &|m| *m = DMatrix::identity(dim, dim + 1),
            Shape,
            &format!("{dim}×{}", dim + 1),
        );
    }
}

/// The blocked factorisation works in place, so it must put back what it did before the fault.
#[test]
fn a_fault_in_any_entry_is_named() {
    for dim in [6, 13, 37] {
        let sound = good(dim);
        for (i, j) in (0..dim * dim).map(|k| (k / dim, k % dim)) {
            let (entry, mut faulty) = (format!("[{i}, {j}]"), sound.clone());
            for (value, text) in NOT_FINITE {
                faulty[(i, j)] = value;
                assert_refused(Spd::new(&faulty), OutOfRange, &[&entry, text]);
            }
            if i != j {
                faulty[(i, j)] = sound[(i, j)] + 1e-5 * (sound[(i, i)] * sound[(j, j)]).sqrt();
                assert_refused(
                    Spd::new(faulty),
                    NotPositiveDefinite,
                    &[&entry, "symmetric"],
                );
            }
        }
    }
}

#[test]
fn a_column_that_is_the_sum_of_two_others() {
    for seed in 0..200 {
        let mut data = inputs::matrix(&mut rng(seed), 50, 4);
        data.set_column(2, &(data.column(0) + data.column(3)));
        let scatter = GaussianStats::from_rows(&data).unwrap().scatter();
        assert_refused(Spd::new(scatter), NotPositiveDefinite, &["matrix"]);
    }
}

#[test]
fn factors_that_are_not_lower_with_a_positive_diagonal() {
    assert!(Spd::from_cholesky(dmatrix![1e-200, 0.0; 1e200, 1e-200]).is_ok());
    for (lower, word) in [
        (dmatrix![2.0, 0.5; 0.0, 1.0], "0.5"),
        (dmatrix![2.0, 0.0; 0.5, -1.5], "-1.5"),
        (dmatrix![0.0, 0.0; 0.5, 1.0], "0"),
        (dmatrix![2.0, 0.0; f64::NAN, 1.0], "NaN"),
        (dmatrix![2.0, 0.0, 0.0; 0.5, 1.0, 0.0], "2×3"),
    ] {
        let message = Spd::from_cholesky(lower).unwrap_err().to_string();
        assert!(
            message.contains("lower") && message.contains(word),
            "{message}"
        );
    }
}

#[test]
fn centres_that_are_not_finite() {
    for (value, word) in NOT_FINITE {
        let centre = dvector![0.5, value, 1.0];
        let mut results = given_centre(&centre);
        results.push((
            "mean",
            SphericalGaussian::from_variance(&centre, 1.0).map(drop),
        ));
        results.push((
            "mean",
            SphericalGaussian::from_precision(&centre, 1.0).map(drop),
        ));
        for (name, result) in results {
            assert_refused(result, OutOfRange, &[&format!("{name}[1]"), word]);
        }
        let mean = DMatrix::repeat(3, 2, value);
        assert_refused(
            MatrixGaussian::new(mean, good(3), good(2)),
            OutOfRange,
            &["mean", word],
        );
    }
}

#[test]
fn spreads_and_strengths_that_are_not_positive() -> Result<()> {
    let (mean, wishart, inverse) = (
        &dvector![0.5, 1.0],
        Wishart::from_rate(4.0, good(2))?,
        InverseWishart::new(4.0, good(2))?,
    );
    for (value, word) in NOT_POSITIVE {
        for (name, result) in [
            (
                "variances[1]",
                DiagonalGaussian::from_variances(mean, vec![1.0, value]).map(drop),
            ),
            (
                "precisions[1]",
                DiagonalGaussian::from_precisions(mean, vec![1.0, value]).map(drop),
            ),
            (
                "variance",
                SphericalGaussian::from_variance(mean, value).map(drop),
            ),
            (
                "precision",
                SphericalGaussian::from_precision(mean, value).map(drop),
            ),
            (
                "strength",
                GaussianWishart::new(mean, value, wishart.clone()).map(drop),
            ),
            (
                "strength",
                GaussianInverseWishart::new(mean, value, inverse.clone()).map(drop),
            ),
            ("factor", Spd::new(good(2))?.scaled(value).map(drop)),
        ] {
            assert_refused(result, OutOfRange, &[name, word]);
        }
    }
    Ok(())
}

#[test]
fn degrees_of_freedom_out_of_range() {
    for (dof, word) in NOT_POSITIVE.into_iter().chain([(1.5, "1.5"), (2.0, "2")]) {
        assert_refused(
            Wishart::from_scale(dof, good(3)),
            OutOfRange,
            &["dof", word],
        );
        assert_refused(Wishart::from_rate(dof, good(3)), OutOfRange, &["dof", word]);
        assert_refused(
            InverseWishart::new(dof, good(3)),
            OutOfRange,
            &["dof", word],
        );
        match MultivariateT::new(dof, vec![0.0; 3], good(3)) {
            t if dof > 0.0 => assert!(t.is_ok()),
            t => assert_refused(t, OutOfRange, &["dof", word]),
        }
    }
    assert!(Wishart::from_scale(2_f64.next_up(), good(3)).is_ok());
}

#[test]
fn dimension_zero_and_sizes_past_memory() {
    for (_, result) in given_matrix(0, &DMatrix::zeros(0, 0)) {
        assert_refused(result, Shape, &["0"]);
    }
    let empty = &DVector::zeros(0);
    assert_refused(
        DiagonalGaussian::from_variances(empty, empty),
        Shape,
        &["0"],
    );
    assert_refused(SphericalGaussian::from_variance(empty, 1.0), Shape, &["0"]);
    assert_refused(GaussianStats::new(0), Shape, &["dim", "0"]);
    assert_refused(
        GaussianStats::from_rows(&DMatrix::zeros(5, 0)),
        Shape,
        &["0"],
    );
    assert_refused(GaussianStats::new(usize::MAX), TooLarge, &["dim"]);
    assert_refused(Spd::identity(1 << 30), TooLarge, &["dim"]);
}

#[test]
fn mismatched_parameters() -> Result<()> {
    for (_, result) in given_centre(&DVector::zeros(4)) {
        assert_refused(result, Shape, &["3", "4"]);
    }
    assert_refused(
        MatrixGaussian::new(DMatrix::zeros(3, 2), good(2), good(3)),
        Shape,
        &["2", "3"],
    );

    let gaussian = |dim| MultivariateGaussian::from_covariance(vec![0.0; dim], good(dim));
    let wishart = |dim| Wishart::from_scale(9.0, good(dim));
    let inverse = |dim| InverseWishart::new(9.0, good(dim));
    let prior = |dim| GaussianWishart::new(vec![0.0; dim], 1.0, wishart(dim)?);
    for result in [
        gaussian(3)?.kl_divergence(&gaussian(4)?),
        wishart(3)?.kl_divergence(&wishart(4)?),
        inverse(3)?.kl_divergence(&inverse(4)?),
        prior(3)?.kl_divergence(&prior(4)?),
        prior(3)?.ln_evidence(&GaussianStats::new(4)?),
        prior(3)?.posterior(&GaussianStats::new(4)?).map(|_| 0.0),
        Spd::new(good(3))?.trace_of_product(&Spd::new(good(4))?),
    ] {
        assert_refused(result, Shape, &["3", "4"]);
    }
    Ok(())
}

#[test]
fn batches_and_buffers_of_the_wrong_shape() {
    for Subject { family, .. } in subjects(3) {
        for by in By::BOTH {
            let (right, wrong) = (
                by.turn(&DMatrix::zeros(3, 7)),
                by.turn(&DMatrix::zeros(4, 7)),
            );
            assert_refused(
                family.score_batch(by, view(&wrong)),
                Shape,
                &["points", "3", "4"],
            );
            assert_unchanged(
                &vec![0.5; 6],
                |out| family.score_into(by, view(&right), scores(out, 1)),
                Shape,
                &["out", "6", "7"],
            );
            assert_unchanged(
                &(rng(2), wrong),
                |(rng, out)| family.draw_into(by, rng, view_mut(out)),
                Shape,
                &["out", "3", "4"],
            );
        }
    }
}

#[test]
#[should_panic(expected = "length 2, but must have 3")]
fn a_single_point_of_the_wrong_length_panics_with_both_lengths() {
    MultivariateGaussian::from_covariance(vec![0.0; 3], good(3))
        .unwrap()
        .ln_pdf(&[1.0, 2.0]);
}

#[test]
fn bad_axes_and_maps() -> Result<()> {
    let gaussian = MultivariateGaussian::from_covariance(vec![0.0; 3], good(3))?;
    let t = MultivariateT::new(3.0, vec![0.0; 3], good(3))?;
    macro_rules! exercise {
        ($family:ident) => {
            assert_refused($family.marginal(&[0, 7]), OutOfRange, &["7"]);
            assert_refused($family.marginal(&[2, 2]), OutOfRange, &["2"]);
            assert_refused($family.marginal(&[0; 0]), Shape, &["0"]);
            assert_refused($family.conditional(&[7], &[0.5]), OutOfRange, &["7"]);
            assert_refused($family.conditional(&[1, 1], &[0.5, 0.5]), OutOfRange, &["1"]);
            assert_refused($family.conditional(&[1], &[0.5, 0.5]), Shape, &["values", "2"]);
            assert_refused($family.conditional(&[1], &[f64::NAN]), OutOfRange, &["values", "NaN"]);
            assert_refused($family.conditional(&[0, 1, 2], &[0.5; 3]), Shape, &[]);
            let shift = &dvector![0.5, 1.0];
            assert_refused($family.affine(&good(2), shift), Shape, &["2", "3"]);
            assert_refused($family.affine(&good(3), shift), Shape, &["2", "3"]);
            assert_refused($family.affine(&DMatrix::repeat(2, 3, f64::NAN), shift), OutOfRange, &["NaN"]);
            assert_refused($family.affine(&dmatrix![0.1, 0.2, 0.3; 0.3, 0.6, 0.9], shift), NotPositiveDefinite, &[]);
        };
    }
    exercise!(gaussian);
    exercise!(t);
    Ok(())
}

#[test]
fn data_that_are_not_finite() {
    for (dim, count) in [(2, 1), (3, 7), (3, 1003), (17, 20_001)] {
        for (value, word) in NOT_FINITE {
            for point in [0, count / 2, count - 1] {
                let (mut data, mut weights) =
                    (inputs::matrix(&mut rng(3), dim, count), vec![1.5; count]);
                data[(1, point)] = value;
                let words = ["data", word, &point.to_string()];
                assert_refused(GaussianStats::from_columns(&data), OutOfRange, &words);
                assert_refused(
                    GaussianStats::from_rows(&data.transpose()),
                    OutOfRange,
                    &words,
                );
                weights[point] = 0.0;
                assert_refused(
                    GaussianStats::from_weighted_columns(&data, &weights),
                    OutOfRange,
                    &words,
                );
            }
        }
    }
}

#[test]
fn weights_that_are_negative_or_not_finite() {
    let data = inputs::matrix(&mut rng(4), 50, 3);
    for (value, word) in NOT_FINITE.into_iter().chain([(-0.5, "-0.5")]) {
        let mut weights = [1.5; 50];
        weights[41] = value;
        assert_refused(
            GaussianStats::from_weighted_rows(&data, &weights),
            OutOfRange,
            &["weights[41]", word],
        );
    }
    assert_refused(
        GaussianStats::from_weighted_rows(&data, &[1.0; 3]),
        Shape,
        &["weights", "3", "50"],
    );
}

/// Feeds bad points and weights to a weighted update.
fn assert_update_checks<T: Clone + Debug + PartialEq>(
    original: &T,
    update: impl Fn(&mut T, &[f64], f64) -> Result<()>,
) {
    for (value, word) in NOT_FINITE {
        assert_unchanged(
            original,
            |t| update(t, &[0.1, 0.2, value], 1.0),
            OutOfRange,
            &["x[2]", word],
        );
        assert_unchanged(
            original,
            |t| update(t, &[0.1; 3], value),
            OutOfRange,
            &["weight", word],
        );
    }
    assert_unchanged(
        original,
        |t| update(t, &[0.1; 3], -0.5),
        OutOfRange,
        &["weight", "-0.5"],
    );
    assert_unchanged(
        original,
        |t| update(t, &[0.1; 4], 1.0),
        Shape,
        &["x", "3", "4"],
    );
}

#[test]
fn a_failed_update_changes_nothing() -> Result<()> {
    let stats = GaussianStats::from_rows(&inputs::matrix(&mut rng(5), 10, 3))?;
    let prior = GaussianWishart::new(vec![0.0; 3], 0.5, Wishart::from_scale(4.0, good(3))?)?;
    let inverse =
        GaussianInverseWishart::new(vec![0.0; 3], 0.5, InverseWishart::new(4.0, good(3))?)?;
    let (posterior, inverse) = (prior.posterior(&stats)?, inverse.posterior(&stats)?);
    assert_update_checks(&stats, |s, x, weight| s.push_weighted(x, weight));
    assert_update_checks(&stats, |s, x, weight| s.remove_weighted(x, weight));
    assert_update_checks(&posterior, |p, x, weight| p.observe_weighted(x, weight));
    assert_update_checks(&posterior, |p, x, weight| p.forget_weighted(x, weight));
    assert_update_checks(&inverse, |p, x, weight| p.observe_weighted(x, weight));
    assert_update_checks(&inverse, |p, x, weight| p.forget_weighted(x, weight));
    assert_unchanged(
        &stats,
        |s| s.merge(&GaussianStats::new(4)?),
        Shape,
        &["3", "4"],
    );

    // More weight than went in, and a point that never did.
    assert_unchanged(
        &stats,
        |s| s.remove_weighted(&[0.1; 3], 11.0),
        OutOfRange,
        &["weight", "11"],
    );
    assert_unchanged(
        &prior,
        |p| p.forget(&[0.1; 3]),
        OutOfRange,
        &["weight", "1"],
    );
    let stranger = [0.1, 0.2, 90.0];
    assert_unchanged(&stats, |s| s.remove(&stranger), Cancellation, &["rebuild"]);
    assert_unchanged(
        &posterior,
        |p| p.forget(&stranger),
        Cancellation,
        &["rebuild"],
    );
    assert_unchanged(
        &inverse,
        |p| p.forget(&stranger),
        Cancellation,
        &["rebuild"],
    );
    for matrix in crate::dense::both_forms(&good(3)) {
        assert_unchanged(
            &matrix,
            |m| m.rank_one_downdate(&stranger),
            Cancellation,
            &["rebuild"],
        );
        assert_unchanged(
            &matrix,
            |m| m.rank_one_update(&[0.1, 0.2, f64::NAN]),
            OutOfRange,
            &["v[2]", "NaN"],
        );
    }
    Ok(())
}

#[test]
fn forgetting_succeeds_while_nine_digits_remain() -> Result<()> {
    let mut prior = GaussianWishart::new(vec![0.0; 3], 2.0, Wishart::from_rate(4.0, good(3))?)?;
    prior.observe(&[0.3, 0.1, -0.8])?;
    prior.observe(&[-0.5, 0.9, 0.2])?;
    let after = |x: &[f64; 3]| {
        let mut posterior = prior.clone();
        posterior.observe(x).map(|()| posterior)
    };
    let (far, too_far) = ([3e8, -2e8, 1e8], [3e16, -2e16, 1e16]);
    let mut recovered = after(&far)?;
    recovered.forget(&far)?;
    let want = prior.wishart().rate().to_matrix();
    assert!((recovered.wishart().rate().to_matrix() - &want).amax() < 1e-12 * want.amax());
    assert_unchanged(
        &after(&too_far)?,
        |p| p.forget(&too_far),
        Cancellation,
        &["rebuild"],
    );
    Ok(())
}
