//! rv's multivariate Gaussian, its statistics, its inverse Wishart and its conjugate prior.

use std::hint::black_box;

use protocol::{Bench, SINGLE_POINTS, inputs};
use rv::data::{DataOrSuffStat, MvGaussianSuffStat};
use rv::dist::{InvWishart, MvGaussian, NormalInvWishart};
use rv::traits::{ConjugatePrior, HasDensity, Sampleable, SuffStat};
use rv_nalgebra::{DMatrix, DVector};
// Xoshiro256++ on 64-bit targets: the generator that the other Rust sides use.
use rv_rand::{SeedableRng, rngs::SmallRng};

use crate::{looped_points, time_density_loop};

pub fn time(bench: &mut Bench) {
    let dim = bench.dim;
    let mut rng = SmallRng::seed_from_u64(1);
    let gaussian = || MvGaussian::new(mean(dim), covariance(dim)).unwrap();
    let inverse_wishart = || InvWishart::new(covariance(dim), inputs::wishart_dof(dim)).unwrap();
    match (bench.work.as_str(), bench.variant.as_str()) {
        ("density", "") => {
            let (gaussian, points) = (gaussian(), points(dim, looped_points(bench)));
            time_density_loop(bench, "rv", &gaussian, &points, |f, x| f.ln_f(x));
        }
        ("single density", "") => {
            let (gaussian, points) = (gaussian(), points(dim, SINGLE_POINTS));
            bench.time_each("rv", &points, |x| black_box(&gaussian).ln_f(x));
        }
        ("draws", "") => {
            let (gaussian, count) = (gaussian(), looped_points(bench));
            bench.time("rv", count, || gaussian.sample(count, &mut rng));
        }
        ("statistics", "") => {
            let points = points(dim, looped_points(bench));
            bench.time("rv", points.len(), || statistics(black_box(&points)));
        }
        ("construction", "") => {
            let parameters = (mean(dim), covariance(dim));
            bench.time("rv", 1, || {
                let (mean, covariance) = black_box(&parameters).clone();
                MvGaussian::new(mean, covariance).unwrap()
            });
        }
        ("Gibbs step", "") => gibbs_step(bench),
        ("inverse Wishart draw", "") => {
            let family = inverse_wishart();
            bench.time("rv", 1, || family.draw(&mut rng));
        }
        ("inverse Wishart density", "") => {
            let family = inverse_wishart();
            let point = DMatrix::from_vec(dim, dim, inputs::matrix_point(dim));
            bench.time_each("rv", &[point], |x| black_box(&family).ln_f(x));
        }
        _ => {}
    }
}

fn gibbs_step(bench: &mut Bench) {
    let (dim, dof) = (bench.dim, inputs::wishart_dof(bench.dim));
    let prior = NormalInvWishart::new(mean(dim), inputs::STRENGTH, dof, covariance(dim)).unwrap();
    let points = points(dim, bench.points);
    let mut stats = statistics(&points);
    bench.time_each("rv", &points[..SINGLE_POINTS], |x| {
        stats.forget(x);
        let score = prior.ln_pp(x, DataOrSuffStat::SuffStat(&stats));
        stats.observe(x);
        score
    });
}

fn statistics(points: &[DVector<f64>]) -> MvGaussianSuffStat {
    let mut stats = MvGaussianSuffStat::new(points[0].len());
    stats.observe_many(points);
    stats
}

fn mean(dim: usize) -> DVector<f64> {
    inputs::mean(dim).into()
}

fn covariance(dim: usize) -> DMatrix<f64> {
    DMatrix::from_vec(dim, dim, inputs::covariance(dim))
}

fn points(dim: usize, count: usize) -> Vec<DVector<f64>> {
    let entries = inputs::points(dim, count);
    entries
        .chunks(dim)
        .map(DVector::from_column_slice)
        .collect()
}
