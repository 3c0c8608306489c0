//! Times the densities, draws and statistics of batches.

use std::hint::black_box;

use bartlett::linalg::Allocate;
use bartlett::nalgebra::allocator::Allocator;
use bartlett::nalgebra::{DefaultAllocator, Dim, Dyn, MatrixViewMut};
use bartlett::prelude::*;
use protocol::{Bench, inputs};

type View<'a, R, C> = MatrixViewMut<'a, f64, R, C, Dyn, Dyn>;

fn main() {
    protocol::serve(|bench| match bench.variant.as_str() {
        "diagonal" | "spherical" | "t" => structured(bench).unwrap(),
        _ => ours::at_each_sizing!(bench, full, [2, 5, 8, 32]),
    });
}

/// The points of a request, laid out in memory as its variant says.
struct Batch {
    memory: Vec<f64>,
    count: usize,
    /// The distance between the axes of a point, and between points.
    strides: (Dyn, Dyn),
}

impl Batch {
    fn new(bench: &Bench) -> Self {
        let (dim, count) = (bench.dim, bench.points);
        let (axis, point) = match bench.variant.as_str() {
            "rows" => (count, 1),
            "block of a matrix" => (1, dim + 3),
            "every other entry" => (2, 2 * dim),
            _ => (1, dim),
        };
        let memory = vec![0.0; axis * (dim - 1) + point * (count - 1) + 1];
        let mut batch = Self {
            memory,
            count,
            strides: (Dyn(axis), Dyn(point)),
        };
        batch
            .columns(Dyn(dim))
            .copy_from(&ours::columns(dim, count));
        batch
    }

    fn columns<D: Dim>(&mut self, dim: D) -> View<'_, D, Dyn> {
        let (axis, point) = self.strides;
        View::from_slice_with_strides_generic(&mut self.memory, dim, Dyn(self.count), axis, point)
    }

    fn rows<D: Dim>(&mut self, dim: D) -> View<'_, Dyn, D> {
        let (axis, point) = self.strides;
        View::from_slice_with_strides_generic(&mut self.memory, Dyn(self.count), dim, point, axis)
    }
}

/// Forwards to a family's owned and `_into` calls, in one orientation.
macro_rules! time_calls {
    ($bench:ident, $family:expr, columns of $dim:expr) => {
        time_calls!($bench, $family, columns, $dim, [ln_pdf_columns ln_pdf_columns_into sample_columns sample_columns_into])
    };
    ($bench:ident, $family:expr, rows of $dim:expr) => {
        time_calls!($bench, $family, rows, $dim, [ln_pdf_rows ln_pdf_rows_into sample_rows sample_rows_into])
    };
    ($bench:ident, $family:expr, $view:ident, $dim:expr, [$ln_pdf:ident $ln_pdf_into:ident $sample:ident $sample_into:ident]) => {{
        let (family, count, mut rng) = (&$family, $bench.points, ours::rng());
        let mut batch = Batch::new($bench);
        let data = &mut batch.$view($dim);
        if $bench.work == "density" {
            let mut out = $bench.time(stringify!($ln_pdf), count, || {
                black_box(family).$ln_pdf(black_box(data)).unwrap()
            });
            $bench.answer(out[0]);
            out.fill(0.0);
            $bench.time(stringify!($ln_pdf_into), count, || {
                black_box(family).$ln_pdf_into(black_box(data), black_box(&mut out)).unwrap()
            });
            $bench.answer(out[0]);
        } else {
            $bench.time(stringify!($sample), count, || {
                black_box(family).$sample(&mut rng, count)
            });
            $bench.time(stringify!($sample_into), count, || {
                black_box(family).$sample_into(&mut rng, black_box(data)).unwrap()
            });
        }
    }};
}

fn full<D: Dim>(bench: &mut Bench, dim: D)
where
    DefaultAllocator: Allocate<D> + Allocator<D, Dyn> + Allocator<Dyn, D>,
{
    let by_rows = bench.variant.starts_with("row");
    match (bench.work.as_str(), by_rows) {
        ("statistics", _) => statistics(bench, dim, by_rows),
        (_, true) => time_calls!(bench, ours::gaussian(dim, &bench.variant), rows of dim),
        (_, false) => time_calls!(bench, ours::gaussian(dim, &bench.variant), columns of dim),
    }
}

fn structured(bench: &mut Bench) -> bartlett::Result<()> {
    let dim = Dyn(bench.dim);
    let mean = ours::mean(dim);
    match bench.variant.as_str() {
        "diagonal" => {
            let family = DiagonalGaussian::from_variances(mean, inputs::variances(bench.dim))?;
            time_calls!(bench, family, columns of dim);
        }
        "spherical" => {
            let family = SphericalGaussian::from_variance(mean, inputs::SPHERICAL_VARIANCE)?;
            time_calls!(bench, family, columns of dim);
        }
        _ => {
            let scale = ours::square(dim, inputs::covariance);
            time_calls!(bench, MultivariateT::new(inputs::T_DOF, mean, scale)?, columns of dim);
        }
    }
    Ok(())
}

/// The time includes reading out the mean and the dense scatter.
fn statistics<D: Dim>(bench: &mut Bench, dim: D, by_rows: bool)
where
    DefaultAllocator: Allocate<D>,
{
    let (mut batch, weights) = (Batch::new(bench), inputs::weights(bench.points));
    let weighted = bench.variant == "weighted";
    let call = match (by_rows, weighted) {
        (true, _) => "from_rows",
        (_, true) => "from_weighted_columns",
        _ => "from_columns",
    };
    let (_, scatter) = bench.time(call, bench.points, || {
        let batch = black_box(&mut batch);
        let stats = match (by_rows, weighted) {
            (true, _) => GaussianStats::from_rows(&batch.rows(dim)),
            (_, true) => GaussianStats::from_weighted_columns(&batch.columns(dim), &weights),
            _ => GaussianStats::from_columns(&batch.columns(dim)),
        };
        stats.map(|stats| (stats.mean(), stats.scatter())).unwrap()
    });
    bench.answer(scatter[(bench.dim - 1, 0)]);
}
