//! Times batches as users hold them, and a Gaussian that scores one point.

use std::hint::black_box;

use bartlett::linalg::AsBatch;
use bartlett::nalgebra::Dyn;
use bartlett::prelude::*;
use ndarray::{Array2, s};
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| match bench.work.as_str() {
        "one point" => one_point(bench),
        _ => batch(bench),
    });
}

fn batch(bench: &mut Bench) {
    let (dim, count) = (bench.dim, bench.points);
    // Every holding has the same numbers.
    let columns = ours::columns(dim, count).map(|x| f64::from(x as f32));
    let array = || Array2::from_shape_fn((count, dim), |(i, j)| columns[(j, i)]);
    match bench.variant.as_str() {
        "rows" => time(bench, &columns.transpose()),
        "f32 rows" => time(bench, &columns.transpose().map(|x| x as f32)),
        "array" => time(bench, &array()),
        "f32 array" => time(bench, &array().mapv(|x| x as f32)),
        "sliced array" => {
            let wide = Array2::from_shape_fn((count, dim + 3), |(i, j)| columns[(j % dim, i)]);
            time(bench, &wide.slice(s![.., ..dim]));
        }
        "vectors" => time(
            bench,
            &Vec::from_iter(columns.column_iter().map(|x| x.into_owned())),
        ),
        variant => panic!("no such variant: {variant}"),
    }
}

fn time(bench: &mut Bench, rows: &impl AsBatch<RowDim = Dyn>) {
    let (dim, count) = (Dyn(bench.dim), bench.points);
    let mut out = vec![0.0; count];
    macro_rules! score {
        ($family:expr) => {{
            let family = $family;
            bench.time("ln_pdf_rows_into", count, || {
                family.ln_pdf_rows_into(black_box(rows), &mut out).unwrap();
            })
        }};
    }
    match bench.work.as_str() {
        "statistics" => {
            let stats = bench.time("from_rows", count, || {
                GaussianStats::from_rows(black_box(rows)).unwrap()
            });
            out[0] = stats.mean()[0];
        }
        "density" => score!(ours::gaussian(dim, "")),
        _ => score!(
            DiagonalGaussian::from_variances(ours::mean(dim), inputs::variances(dim.0)).unwrap()
        ),
    }
    bench.answer(out[0]);
}

fn one_point(bench: &mut Bench) {
    let dim = Dyn(bench.dim);
    let (mean, covariance) = (ours::mean(dim), ours::square(dim, inputs::covariance));
    let (x, variant) = (
        ours::columns(bench.dim, 1).column(0).into_owned(),
        bench.variant.clone(),
    );
    if variant == "again" {
        let gaussian = MultivariateGaussian::from_covariance(&mean, &covariance).unwrap();
        return bench.time_each("ln_pdf", &[x], |x| gaussian.ln_pdf(x));
    }
    let value = bench.time(&variant, 1, || {
        let gaussian =
            MultivariateGaussian::from_covariance(&mean, black_box(&covariance)).unwrap();
        match variant.as_str() {
            "ln_pdf" => gaussian.ln_pdf(&x),
            _ => gaussian.ln_pdf_with_gradient(&x).0,
        }
    });
    bench.answer(value);
}
