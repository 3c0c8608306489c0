//! What callers pass in. Slices and `ndarray` arrays are scored through views, and never copied.

mod batches;
mod calls;
mod case;
mod interface;
mod platforms;
mod strides;
mod vectors;

use crate::support::{heap, inputs, rng};
use approx::assert_relative_eq;
use bartlett::nalgebra::{DMatrixView, DMatrixViewMut, DVector, Dyn};
use bartlett::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, ShapeBuilder, Slice};
use rand::RngExt;

/// Enough points that a copy would dwarf the scratch, and the dimensions of three kinds of kernel.
const POINTS: usize = 20_000;
const DIMS: [usize; 3] = [3, 13, 40];

fn model(dim: usize) -> MultivariateGaussian {
    let mut rng = rng(1);
    let covariance = inputs::positive_definite(&mut rng, dim);
    MultivariateGaussian::from_covariance(inputs::vector(&mut rng, dim), covariance).unwrap()
}

fn array(shape: impl ShapeBuilder<Dim = ndarray::Ix2>) -> Array2<f64> {
    let mut rng = rng(2);
    Array2::from_shape_simple_fn(shape, || rng.random_range(-2.0..2.0))
}

/// The most heap that `body` holds.
fn peak_bytes(body: impl FnOnce() + Send) -> usize {
    heap(body).bytes_max as usize
}

/// `score` writes the density of each row of `points`, with a tenth of the heap of a copy at most.
#[track_caller]
fn assert_scores_in_place(
    points: ArrayView2<f64>,
    score: impl Fn(&MultivariateGaussian, &mut [f64]) -> bartlett::Result<()> + Sync,
) {
    let (model, mut scores) = (model(points.ncols()), Array1::zeros(points.nrows()));
    let peak = peak_bytes(|| score(&model, scores.as_slice_mut().unwrap()).unwrap());
    assert!(
        10 * peak < 8 * points.len(),
        "{peak} bytes for {:?}",
        points.dim()
    );
    for (point, &score) in points.rows().into_iter().zip(&scores) {
        assert_relative_eq!(score, model.ln_pdf(&point.to_vec()), max_relative = 1e-12);
    }
}

#[test]
fn the_measure_sees_a_copy() {
    let points = array((POINTS, 3));
    assert!(peak_bytes(|| drop(std::hint::black_box(points.clone()))) >= 8 * points.len());
}

#[test]
fn a_slice_is_one_point_without_the_heap() {
    for dim in DIMS {
        let (model, numbers) = (model(dim), array((2, dim)).into_raw_vec_and_offset().0);
        let expected = model.ln_pdf(&DVector::from_column_slice(&numbers[dim..]));
        let heap =
            allocation_counter::measure(|| assert_eq!(model.ln_pdf(&numbers[dim..]), expected));
        assert_eq!(heap.count_total, 0);
    }
}

#[test]
fn a_c_order_array_or_a_slice_is_a_matrix_of_columns() {
    for dim in DIMS {
        let points = array((POINTS, dim));
        let view = DMatrixView::from_slice(points.as_slice().unwrap(), dim, POINTS);
        assert_scores_in_place(points.view(), |model, out| {
            model.ln_pdf_columns_into(&view, out)
        });
    }
}

#[test]
fn a_fortran_order_array_is_a_matrix_of_rows() {
    for dim in DIMS {
        let points = array((POINTS, dim).f());
        let view = DMatrixView::from_slice(points.as_slice_memory_order().unwrap(), POINTS, dim);
        assert_scores_in_place(points.view(), |model, out| {
            model.ln_pdf_rows_into(&view, out)
        });
    }
}

/// A `part` of a contiguous array, with positive steps, as an N×D matrix.
fn strided<'a>(whole: &'a Array2<f64>, part: ArrayView2<f64>) -> DMatrixView<'a, f64, Dyn, Dyn> {
    let memory = whole.as_slice_memory_order().unwrap();
    let start = (part.as_ptr().addr() - memory.as_ptr().addr()) / size_of::<f64>();
    let [down, across] = [0, 1].map(|axis| usize::try_from(part.strides()[axis]).unwrap());
    DMatrixView::from_slice_with_strides(&memory[start..], part.nrows(), part.ncols(), down, across)
}

#[test]
fn a_sliced_array_is_a_strided_matrix() {
    for dim in DIMS {
        let shape = (2 * POINTS, 2 * dim);
        for whole in [array(shape), array(shape.f())] {
            let (odd, end) = (Slice::new(1, None, 2), |start: usize| Slice::from(start..));
            for slices in [
                [end(POINTS), end(dim)],
                [odd, Slice::from(..dim)],
                [odd, odd],
            ] {
                let part = whole.slice_each_axis(|axis| slices[axis.axis.index()]);
                let view = strided(&whole, part);
                assert_scores_in_place(part, |model, out| model.ln_pdf_rows_into(&view, out));
            }
        }
    }
}

#[test]
fn statistics_and_draws_use_the_array_in_place() {
    let (model, mut points) = (model(13), Array2::zeros((POINTS, 13)));
    let mut stats = None;
    let peak = peak_bytes(|| {
        let mut view = DMatrixViewMut::from_slice(points.as_slice_mut().unwrap(), 13, POINTS);
        model.sample_columns_into(&mut rng(3), &mut view).unwrap();
        stats = GaussianStats::from_columns(&view).ok();
    });
    assert!(2 * peak < 8 * points.len(), "{peak} bytes");
    let owned = model.sample_columns(&mut rng(3), POINTS);
    assert_eq!(points.as_slice(), Some(owned.as_slice()));
    assert_eq!(stats, GaussianStats::from_columns(&owned).ok());
}
