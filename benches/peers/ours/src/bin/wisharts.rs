//! Times the families whose draws are matrices.

use std::hint::black_box;

use bartlett::linalg::Allocate;
use bartlett::nalgebra::{DMatrix, DefaultAllocator, Dim, Dyn};
use bartlett::prelude::*;
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| match bench.work.starts_with("matrix Gaussian") {
        true => matrix_gaussian(bench),
        false => ours::at_each_sizing!(bench, wisharts, [3, 10]),
    });
}

fn wisharts<D: Dim>(bench: &mut Bench, dim: D)
where
    DefaultAllocator: Allocate<D>,
{
    let (dof, scale) = (
        inputs::wishart_dof(bench.dim) as f64,
        ours::square(dim, inputs::covariance),
    );
    let wishart = &Wishart::from_scale(dof, &scale).unwrap();
    let inverse = &InverseWishart::new(dof, &scale).unwrap();
    let (points, mut rng) = ([ours::square(dim, inputs::matrix_point)], ours::rng());
    let (draw, density) = ("sample, to_matrix", "Spd::new, ln_pdf");
    match bench.work.as_str() {
        "Wishart draw" => {
            bench.time(draw, 1, || black_box(wishart).sample(&mut rng).to_matrix());
        }
        "inverse Wishart draw" => {
            bench.time(draw, 1, || black_box(inverse).sample(&mut rng).to_matrix());
        }
        "Wishart density" => bench.time_each(density, &points, |x| {
            black_box(wishart).ln_pdf(&Spd::new(x).unwrap())
        }),
        "inverse Wishart density" => bench.time_each(density, &points, |x| {
            black_box(inverse).ln_pdf(&Spd::new(x).unwrap())
        }),
        work => panic!("no such work: {work}"),
    }
}

/// The matrix has `dim` rows and `points` columns.
fn matrix_gaussian(bench: &mut Bench) {
    let (rows, columns) = (bench.dim, bench.points);
    let family = &MatrixGaussian::new(
        DMatrix::from_vec(rows, columns, inputs::mean(rows * columns)),
        ours::square(Dyn(rows), inputs::covariance),
        ours::square(Dyn(columns), inputs::matrix_point),
    )
    .unwrap();
    if bench.work.ends_with("density") {
        let points = [ours::columns(rows, columns)];
        bench.time_each("ln_pdf", &points, |x| black_box(family).ln_pdf(x));
    } else {
        let mut rng = ours::rng();
        bench.time("sample", 1, || black_box(family).sample(&mut rng));
    }
}
