//! Times single densities, construction and the Gibbs step.

use std::hint::black_box;

use bartlett::linalg::Allocate;
use bartlett::nalgebra::{DefaultAllocator, Dim};
use bartlett::prelude::*;
use protocol::{Bench, SINGLE_POINTS, inputs};

fn main() {
    protocol::serve(|bench| ours::at_each_sizing!(bench, time, [2, 3, 4, 5, 8, 32]));
}

fn time<D: Dim>(bench: &mut Bench, dim: D)
where
    DefaultAllocator: Allocate<D>,
{
    let points = ours::vectors(dim, bench.points.max(SINGLE_POINTS));
    let (mean, covariance) = (ours::mean(dim), ours::square(dim, inputs::covariance));
    match bench.work.as_str() {
        "single density" => {
            let gaussian = ours::gaussian(dim, &bench.variant);
            bench.time_each("ln_pdf", &points, |x| black_box(&gaussian).ln_pdf(x));
        }
        "construction" => {
            // The peers take both arguments by value, so every side pays for these copies.
            let gaussian = bench.time("from_covariance", 1, || {
                let (mean, covariance) = black_box((&mean, &covariance));
                MultivariateGaussian::from_covariance(mean.clone(), covariance.clone()).unwrap()
            });
            bench.answer(gaussian.ln_pdf(&points[0]));
        }
        "Gibbs step" => {
            let wishart = Wishart::from_rate(inputs::wishart_dof(bench.dim) as f64, covariance);
            let mut prior = GaussianWishart::new(mean, inputs::STRENGTH, wishart.unwrap()).unwrap();
            points.iter().for_each(|x| prior.observe(x).unwrap());
            bench.time_each("GaussianWishart", &points[..SINGLE_POINTS], |x| {
                prior.forget(x).unwrap();
                let score = prior.ln_predictive(x);
                prior.observe(x).unwrap();
                score
            });
        }
        work => panic!("no such work: {work}"),
    }
}
