//! Times the low-rank and degenerate Gaussians, and box probabilities.

use std::hint::black_box;

use bartlett::linalg::Covariance;
use bartlett::nalgebra::{DMatrix, DVector, Dyn};
use bartlett::prelude::*;
use ours::structures::{degenerate, factor, low_rank};
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| {
        if bench.work == "box" {
            return boxes(bench);
        }
        let (factor, dim) = (factor(bench), bench.dim);
        if bench.work == "low-rank construction" {
            let gaussian = bench.time("new", 1, || low_rank(black_box(&factor)));
            bench.answer(gaussian.ln_normalizer());
        } else if bench.work.starts_with("low-rank") {
            batch(bench, &low_rank(&factor), ours::columns(dim, bench.points));
        } else {
            let (offsets, mean) = (
                &factor * ours::columns(factor.ncols(), bench.points),
                inputs::mean(dim),
            );
            batch(
                bench,
                &degenerate(&factor),
                offsets.map_with_location(|i, _, x| x + mean[i]),
            );
        }
    });
}

fn batch<C: Covariance<Dyn>>(
    bench: &mut Bench,
    gaussian: &VectorGaussian<Dyn, C>,
    columns: DMatrix<f64>,
) {
    let (count, by_rows, rng) = (bench.points, bench.variant == "rows", &mut ours::rng());
    let mut data = if by_rows {
        columns.transpose()
    } else {
        columns
    };
    let (mut out, is_density) = (DVector::zeros(count), bench.work.ends_with("density"));
    let verb = if is_density { "ln_pdf" } else { "sample" };
    bench.time(&format!("{verb}_{}_into", bench.variant), count, || {
        let data = black_box(&mut data);
        let result = match (is_density, by_rows) {
            (true, true) => gaussian.ln_pdf_rows_into(data, &mut out),
            (true, false) => gaussian.ln_pdf_columns_into(data, &mut out),
            (false, true) => gaussian.sample_rows_into(rng, data),
            (false, false) => gaussian.sample_columns_into(rng, data),
        };
        result.unwrap();
    });
    if is_density {
        bench.answer(out[0]);
    }
}

/// The parameter is the tolerance. The work varies with the seed, so several are averaged.
fn boxes(bench: &mut Bench) {
    const SEEDS: u64 = 4;
    let (dim, accuracy) = (bench.dim, Accuracy::absolute(bench.parameters[0]));
    let (gaussian, upper) = (
        ours::gaussian(Dyn(dim), ""),
        inputs::between(1.0, 3.0, 12, dim),
    );
    let lower = match bench.variant.as_str() {
        "two-sided" => inputs::between(-3.0, -1.0, 13, dim),
        _ => vec![f64::NEG_INFINITY; dim],
    };
    bench.time("box_probability", SEEDS as usize, || {
        let estimate = |seed| gaussian.box_probability(&lower, &upper, accuracy.with_seed(seed));
        (0..SEEDS)
            .map(|seed| estimate(seed).unwrap().value)
            .sum::<f64>()
    });
}
