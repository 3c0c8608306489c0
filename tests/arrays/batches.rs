//! A batch gives the same results, however it is held.

use std::rc::Rc;

use approx::assert_relative_eq;
use bartlett::linalg::{AsBatch, AsBatchMut};
use bartlett::log_weights::{softmax_columns, softmax_rows};
use bartlett::nalgebra::{DMatrix, DVector, Matrix2, SVector};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use ndarray::{Array1, Array2, ShapeBuilder, Slice};

use crate::arrays::case::Case;
use crate::support::{inputs, rng};

/// N×D points that `f32` holds exactly.
fn points(count: usize, dim: usize) -> DMatrix<f64> {
    inputs::matrix(&mut rng(7), count, dim).map(|x| f64::from(x as f32))
}

/// Every other row from the last, and so many columns after the first.
fn cuts(dim: usize) -> [Slice; 2] {
    [Slice::new(0, None, -2), Slice::from(1..=dim)]
}

/// What each kind of kernel makes of a batch of rows.
fn by_rows(case: &Case, rows: &(impl AsBatch + ?Sized)) -> Result<DMatrix<f64>> {
    Ok(DMatrix::from_columns(&[
        case.gaussian.ln_pdf_rows(rows)?,
        case.t.ln_pdf_rows(rows)?,
        case.diagonal.ln_pdf_rows(rows)?,
        BatchDensity::ln_pdf_rows(&case.low_rank, rows)?,
        BatchDensity::ln_pdf_rows(&case.diagonal_prior.predictive(), rows)?,
    ]))
}

/// Asserts that the batches `$rows` and `$columns` both hold the points of the N×D `$dense`.
macro_rules! assert_holds {
    ($case:expr, $dense:expr, $rows:expr, $columns:expr) => {
        let expected = by_rows($case, $dense)?;
        assert_relative_eq!(by_rows($case, $rows)?, expected, max_relative = 1e-13);
        let scores = $case.gaussian.ln_pdf_columns($columns)?;
        assert_relative_eq!(scores, expected.column(0).into(), max_relative = 1e-13);
        let [rows, columns, dense] = [
            GaussianStats::from_rows($rows)?
                .scatter()
                .as_slice()
                .to_vec(),
            GaussianStats::from_columns($columns)?
                .scatter()
                .as_slice()
                .to_vec(),
            GaussianStats::from_rows($dense)?
                .scatter()
                .as_slice()
                .to_vec(),
        ];
        assert_relative_eq!(rows[..], dense[..], epsilon = 1e-10);
        assert_relative_eq!(columns[..], dense[..], epsilon = 1e-10);
    };
}

#[test]
fn every_kind_of_batch_is_read() -> Result<()> {
    for (dim, count) in [
        (1, 9),
        (2, 43),
        (3, 1),
        (3, 1500),
        (7, 61),
        (13, 5),
        (13, 405),
        (140, 50),
    ] {
        let (case, dense) = (&Case::new(dim, count)?, &points(count, dim));
        let single = dense.map(|x| x as f32);
        assert_holds!(case, dense, &single, &single.transpose());
        let twice = DMatrix::from_fn(2 * count, dim, |i, j| single[(i / 2, j)]);
        let gapped = twice.rows_with_step(0, count, 1);
        assert_holds!(case, dense, &gapped, &&Rc::new(dense.transpose()));

        let vectors = Vec::from_iter(dense.row_iter().map(|row| row.transpose()));
        let lists = Vec::from_iter(
            single
                .row_iter()
                .map(|row| Vec::from_iter(row.iter().copied())),
        );
        assert_holds!(case, dense, &vectors, &lists[..]);
        let slices = Vec::from_iter(vectors.iter().map(|x| x.as_slice()));
        assert_holds!(case, dense, &slices, &Vec::from_iter(&vectors));

        for is_fortran in [false, true] {
            let shape = |rows, columns| (rows, columns).set_f(is_fortran);
            let array = Array2::from_shape_fn(shape(count, dim), |index| dense[index]);
            assert_holds!(case, dense, &array, &array.t());
            let array = Array2::from_shape_fn(shape(count, dim), |index| single[index]);
            assert_holds!(case, dense, &*array, &array.t());
            let wide = Array2::from_shape_fn(shape(2 * count, dim + 2), |(i, j)| {
                *dense
                    .get((count - 1 - i / 2, j.wrapping_sub(1)))
                    .unwrap_or(&f64::NAN)
            });
            let part = wide.slice_each_axis(|axis| cuts(dim)[axis.axis.index()]);
            assert_holds!(case, dense, &part, &part.t());
        }
        let first = Array2::from_shape_fn((1, dim), |index| dense[index]);
        let repeated = first.broadcast((count, dim)).unwrap();
        let dense = &DMatrix::from_fn(count, dim, |_, j| dense[(0, j)]);
        assert_holds!(case, dense, &repeated, &repeated.t());
    }
    Ok(())
}

#[test]
fn lists_of_a_fixed_size_and_of_numbers_are_read() -> Result<()> {
    let (case, dense) = (&Case::new(3, 0)?, &points(1500, 3));
    let arrays = Vec::from_iter((0..1500).map(|i| [0, 1, 2].map(|j| dense[(i, j)])));
    let vectors = Vec::from_iter(arrays.iter().map(|&x| SVector::from(x)));
    assert_holds!(case, dense, &arrays, &vectors);
    let singles = Vec::from_iter(arrays.iter().map(|x| x.map(|x| x as f32)));
    assert_holds!(case, dense, &vectors[..], &singles);

    let (case, dense) = (&Case::new(1, 0)?, &points(40, 1));
    assert_holds!(
        case,
        dense,
        dense.as_slice(),
        &ndarray::aview1(dense.as_slice())
    );
    Ok(())
}

/// Fills a batch of rows with draws, and then takes their softmax.
fn draw(case: &Case, rows: &mut (impl AsBatchMut + ?Sized)) -> Result<DVector<f64>> {
    case.t.sample_rows_into(&mut rng(1), rows)?;
    softmax_rows(rows)
}

#[test]
fn every_kind_of_batch_is_written() -> Result<()> {
    for (dim, count) in [(3, 1500), (13, 700), (140, 50)] {
        let (case, mut dense) = (&Case::new(dim, count)?, DMatrix::zeros(count, dim));
        let ln_sums = draw(case, &mut dense)?;
        let assert_same = |sums: DVector<f64>, entry: &dyn Fn(usize, usize) -> f64| {
            assert_relative_eq!(sums, ln_sums, epsilon = 1e-12);
            assert_relative_eq!(DMatrix::from_fn(count, dim, entry), dense, epsilon = 1e-12);
        };
        let mut vectors = vec![DVector::zeros(dim); count];
        assert_same(draw(case, &mut vectors)?, &|i, j| vectors[i][j]);
        let mut lines = vec![Array1::zeros(dim); count];
        assert_same(draw(case, &mut lines)?, &|i, j| lines[i][j]);
        let mut rows = vec![nalgebra::RowDVector::zeros(dim); count];
        assert_same(draw(case, &mut rows)?, &|i, j| rows[i][j]);
        let mut flat = vec![0.0; dim * count];
        let mut chunks = Vec::from_iter(flat.chunks_mut(dim));
        assert_same(draw(case, &mut chunks)?, &|i, j| chunks[i][j]);
        for is_fortran in [false, true] {
            let mut array = Array2::zeros((count, dim).set_f(is_fortran));
            assert_same(draw(case, &mut array)?, &|i, j| array[(i, j)]);
            let mut wide = Array2::zeros((2 * count, dim + 1).set_f(is_fortran));
            let mut part = wide.slice_each_axis_mut(|axis| cuts(dim)[axis.axis.index()]);
            assert_same(draw(case, &mut part)?, &|i, j| part[(i, j)]);
            assert_relative_eq!(wide.sum(), count as f64, max_relative = 1e-12);
        }
    }
    let (case, mut arrays) = (&Case::new(3, 0)?, [[0.0; 3]; 20]);
    assert_eq!(
        draw(case, &mut arrays)?,
        draw(case, &mut DMatrix::zeros(20, 3))?
    );
    Ok(())
}

#[test]
fn an_array_of_numbers_is_written() -> Result<()> {
    let model = SphericalGaussian::from_variance([3.0], 2.0)?;
    let want = model.sample_rows(&mut rng(1), 3000);
    for step in [1, -2] {
        let mut whole = Array1::zeros(3000 * usize::from(step < 0) + 3000);
        let mut numbers = whole.slice_each_axis_mut(|_| Slice::new(0, None, step));
        model.sample_rows_into(&mut rng(1), &mut numbers)?;
        assert_eq!(numbers.to_vec(), want.as_slice());
    }
    Ok(())
}

#[test]
fn a_bad_list_is_named_and_left_as_it_was() -> Result<()> {
    let case = Case::new(2, 0)?;
    let error = by_rows(&case, &[vec![1.0, 2.0], vec![3.0]]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "points[1] has length 1, but points[0] has 2"
    );
    assert_eq!(
        by_rows(&case, &[[1.0; 3]]).unwrap_err().kind(),
        ErrorKind::Shape
    );
    assert_eq!(by_rows(&case, &Vec::<DVector<f64>>::new())?.nrows(), 0);
    assert_eq!(draw(&case, &mut Vec::<Vec<f64>>::new())?.len(), 0);

    let mut lists = vec![vec![1.0, 2.0]; 5000];
    lists[4999][1] = f64::INFINITY;
    let before = lists.clone();
    let message = softmax_columns(&mut lists).unwrap_err().to_string();
    assert!(
        message.starts_with("ln_weights[1, 4999] is inf"),
        "{message}"
    );
    assert_eq!(lists, before);
    Ok(())
}

#[test]
fn a_nan_point_of_f32_spoils_no_other() -> Result<()> {
    let mut single = points(100, 13).map(|x| x as f32);
    (single[(40, 3)], single[(70, 0)]) = (f32::NAN, f32::INFINITY);
    let scores = Case::new(13, 0)?.gaussian.ln_pdf_rows(&single)?;
    assert!(scores[40].is_nan() && scores[70] == f64::NEG_INFINITY);
    assert_eq!(scores.iter().filter(|x| x.is_finite()).count(), 98);
    Ok(())
}

#[test]
fn an_element_that_is_left_open_is_f64() -> Result<()> {
    let model = MultivariateGaussian::from_covariance([0.0; 2], Matrix2::identity())?;
    let at_mean = model.ln_pdf(&[0.0; 2]);
    assert_eq!(model.ln_pdf_rows(&DMatrix::zeros(3, 2))?[2], at_mean);
    assert_eq!(
        model.ln_pdf_rows(&DMatrix::from_fn(3, 2, |_, _| 0_f32))?[2],
        at_mean
    );
    Ok(())
}
