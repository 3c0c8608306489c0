//! Every structure of positive-definite matrix equals its dense matrix.

use bartlett::linalg::{Diagonal, Spherical};
use bartlett::prelude::*;
use nalgebra::DMatrix;

use crate::dense::{self, assert_all_close, assert_close};
use crate::support::{inputs, rng};

const DIMS: [usize; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 11, 16, 17, 33, 64, 131];

/// What a structure's calls return, as dense matrices.
struct Results {
    matrix: DMatrix<f64>,
    inverse: DMatrix<f64>,
    scaled: DMatrix<f64>,
    solved: DMatrix<f64>,
    whitened: DMatrix<f64>,
    recoloured: DMatrix<f64>,
    ln_det: f64,
    forms: [f64; 2],
    trace_of_square: f64,
}

macro_rules! results {
    ($a:expr, $x:expr) => {{
        let (a, x) = (&$a, $x);
        Results {
            matrix: a.to_matrix(),
            inverse: a.inverse().to_matrix(),
            scaled: a.scaled(2.5)?.to_matrix(),
            solved: a.solve(x)?,
            whitened: a.whiten(x)?,
            recoloured: a.colour(&a.whiten(x)?)?,
            ln_det: a.ln_det(),
            forms: [
                a.quadratic_form(&x.column(0))?,
                a.inverse_quadratic_form(&x.column(0))?,
            ],
            trace_of_square: a.trace_of_product(a)?,
        }
    }};
}

fn assert_matches(got: Results, a: &DMatrix<f64>, x: &DMatrix<f64>) {
    let (inverse, first) = (dense::inverse(a), x.column(0));
    assert_all_close("matrix", &got.matrix, a);
    assert_eq!(got.matrix, got.matrix.transpose());
    assert_all_close("inverse", &got.inverse, &inverse);
    assert_all_close("scaled", &got.scaled, &(a * 2.5));
    assert_all_close("solve", &got.solved, &(&inverse * x));
    assert_all_close(
        "whiten",
        &got.whitened.tr_mul(&got.whitened),
        &x.tr_mul(&(&inverse * x)),
    );
    assert_all_close("colour", &got.recoloured, x);
    assert_close("ln_det", got.ln_det, dense::ln_det(a));
    assert_close("quadratic form", got.forms[0], first.dot(&(a * first)));
    assert_close("inverse form", got.forms[1], first.dot(&(&inverse * first)));
    assert_close("trace", got.trace_of_square, a.dot(a));
}

#[test]
fn structured_equals_dense() -> bartlett::Result<()> {
    let rng = &mut rng(1);
    for (dim, count) in DIMS.into_iter().flat_map(|dim| [(dim, 1), (dim, 29)]) {
        let (a, x) = (
            &inputs::positive_definite(rng, dim),
            &inputs::matrix(rng, dim, count),
        );
        for held in dense::both_forms(a) {
            assert_matches(results!(held, x), a, x);
        }
        let entries = &inputs::positive_vector(rng, dim);
        for held in [
            Diagonal::new(entries)?,
            Diagonal::new(entries.map(f64::recip))?.inverse(),
        ] {
            assert_matches(results!(held, x), &DMatrix::from_diagonal(entries), x);
        }
        for held in [
            Spherical::new(dim, 1.6)?,
            Spherical::new(dim, 0.625)?.inverse(),
        ] {
            assert_matches(
                results!(held, x),
                &DMatrix::from_diagonal_element(dim, dim, 1.6),
                x,
            );
        }
    }
    Ok(())
}

#[test]
fn either_form_gives_the_factor_and_the_trace_of_a_product() -> bartlett::Result<()> {
    let rng = &mut rng(2);
    for dim in DIMS {
        let [a, b] = [(); 2].map(|()| inputs::positive_definite(rng, dim));
        for held in dense::both_forms(&a) {
            assert_all_close("factor", &held.cholesky(), &dense::cholesky(&a));
            assert_all_close(
                "rebuilt",
                &Spd::from_cholesky(held.cholesky())?.to_matrix(),
                &a,
            );
            assert_all_close("diagonal", &held.diagonal(), &a.diagonal());
            assert_eq!(held.inverse().inverse(), held);
            for other in dense::both_forms(&b) {
                assert_close("trace", held.trace_of_product(&other)?, a.dot(&b));
            }
        }
    }
    Ok(())
}

#[test]
fn an_update_adds_an_outer_product_and_a_downdate_takes_it_back() -> bartlett::Result<()> {
    let rng = &mut rng(3);
    for dim in DIMS {
        let (a, v) = (
            inputs::positive_definite(rng, dim),
            inputs::vector(rng, dim),
        );
        let sum = &a + &v * v.transpose();
        for (mut lesser, mut greater) in dense::both_forms(&a)
            .into_iter()
            .zip(dense::both_forms(&sum))
        {
            lesser.rank_one_update(&v)?;
            greater.rank_one_downdate(&v)?;
            assert_all_close("update", &lesser.to_matrix(), &sum);
            assert_all_close("downdate", &greater.to_matrix(), &a);
        }
    }
    Ok(())
}

#[test]
fn definiteness_is_judged_whatever_the_units() {
    let rng = &mut rng(4);
    for dim in [2, 3, 4, 7, 20, 70] {
        for _ in 0..400 / dim {
            let units = inputs::vector(rng, dim).map(|x| 10_f64.powf(4.5 * x));
            let in_units = |a: DMatrix<f64>| a.map_with_location(|i, j, x| x * units[i] * units[j]);

            let rotation = inputs::matrix(rng, dim, dim).qr().q();
            let spectrum =
                units.map_with_location(|i, _, _| 1e-10_f64.powf(i as f64 / (dim - 1) as f64));
            let valid = &rotation * DMatrix::from_diagonal(&spectrum) * rotation.transpose();
            Spd::new(in_units(valid)).expect("a scaled condition number of 1e10 is valid");

            let too_few = inputs::matrix(rng, dim, dim - 1);
            let refusal = Spd::new(in_units(&too_few * too_few.transpose()));
            assert!(
                refusal.is_err(),
                "a singular matrix of dimension {dim} is accepted"
            );
        }
    }
}

/// The first rotation hands the second half of the greatest float, which is finite.
#[test]
fn an_update_near_the_greatest_float_leaves_a_finite_factor() -> bartlett::Result<()> {
    let mut a = Spd::from_cholesky(nalgebra::matrix![1.0, 0.0; 0.5 * f64::MAX, f64::MAX])?;
    a.rank_one_update(&[1.0, 0.0])?;
    assert_eq!(a.cholesky()[(1, 1)], f64::MAX);
    Ok(())
}
