//! statrs's multivariate Gaussian and t, at fixed and dynamic sizes.

use std::hint::black_box;

use nalgebra::allocator::Allocator;
use nalgebra::{Const, DefaultAllocator, DimMin, Dyn, OMatrix, OVector, U1};
use protocol::{Bench, SINGLE_POINTS, inputs};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{SeedableRng, distr::Distribution};
use statrs::distribution::{Continuous, MultivariateNormal, MultivariateStudent};

use crate::{looped_points, time_density_loop};

pub fn time(bench: &mut Bench) {
    let works = ["density", "draws", "single density", "construction"];
    if works.contains(&bench.work.as_str()) {
        time_size(bench, Dyn(bench.dim));
        protocol::with_fixed_size!(bench, time_fixed, [2, 3, 4, 5, 8, 11, 13, 21, 32, 39]);
    }
}

fn time_fixed<const N: usize>(bench: &mut Bench)
where
    Const<N>: DimMin<Const<N>, Output = Const<N>>,
{
    time_size(bench, Const::<N>);
}

fn time_size<D: DimMin<D, Output = D>>(bench: &mut Bench, dim: D)
where
    DefaultAllocator: Allocator<D> + Allocator<D, D>,
{
    let d = dim.value();
    let vector = |entries: &[f64]| OVector::from_column_slice_generic(dim, U1, entries);
    let mean = vector(&inputs::mean(d));
    let covariance = match bench.variant.as_str() {
        "diagonal" => OMatrix::from_diagonal(&vector(&inputs::variances(d))),
        "spherical" => OMatrix::identity_generic(dim, dim) * inputs::SPHERICAL_VARIANCE,
        _ => OMatrix::from_column_slice_generic(dim, dim, &inputs::covariance(d)),
    };
    let count = match bench.work.as_str() {
        "single density" => SINGLE_POINTS,
        _ => looped_points(bench),
    };
    let points: Vec<_> = inputs::points(d, count).chunks(d).map(vector).collect();
    let build = || {
        let (mean, covariance) = black_box((&mean, &covariance));
        MultivariateNormal::new_from_nalgebra(mean.clone(), covariance.clone()).unwrap()
    };

    if bench.work == "construction" {
        let gaussian = bench.time("statrs", 1, build);
        bench.answer(gaussian.ln_pdf(&points[0]));
    } else if bench.variant == "t" {
        let t = MultivariateStudent::new_from_nalgebra(mean, covariance, inputs::T_DOF).unwrap();
        time_family(bench, &t, points);
    } else {
        time_family(bench, &build(), points);
    }
}

fn time_family<P, F>(bench: &mut Bench, family: &F, mut points: Vec<P>)
where
    F: for<'a> Continuous<&'a P, f64> + Distribution<P>,
{
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    match bench.work.as_str() {
        "density" => time_density_loop(bench, "statrs", family, &points, |f, x| f.ln_pdf(x)),
        "draws" => bench.time("statrs", points.len(), || {
            black_box(&mut points).fill_with(|| family.sample(&mut rng));
        }),
        _ => bench.time_each("statrs", &points, |x| black_box(family).ln_pdf(x)),
    }
}
