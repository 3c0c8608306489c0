//! Times the batch calls of mixtures. The parameters are the number of components, and how far their
//! centres reach on each axis.

use bartlett::conjugate::Scatter;
use bartlett::mixture::Summarised;
use bartlett::nalgebra::{DMatrix, DVector, Dyn};
use bartlett::prelude::*;
use protocol::jobs::clustered;
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| {
        let (dim, variant) = (bench.dim, bench.variant.clone());
        let covariance = Spd::new(ours::square(Dyn(dim), inputs::covariance)).unwrap();
        match variant.as_str() {
            "full" => time(bench, |mean| {
                MultivariateGaussian::from_covariance(mean, covariance.clone()).unwrap()
            }),
            "diagonal" => time(bench, |mean| {
                DiagonalGaussian::from_variances(mean, inputs::variances(dim)).unwrap()
            }),
            "spherical" => time(bench, |mean| {
                SphericalGaussian::from_variance(mean, inputs::SPHERICAL_VARIANCE).unwrap()
            }),
            variant => panic!("no such variant: {variant}"),
        }
    });
}

fn time<F, S>(bench: &mut Bench, component: impl Fn(DVector<f64>) -> F)
where
    F: Summarised<Stats = VectorStats<Dyn, S>>,
    S: Scatter<Dyn>,
{
    let (dim, points) = (bench.dim, bench.points);
    let (count, reach) = (bench.parameters[0] as usize, bench.parameters[1]);
    let centres = inputs::between(-reach, reach, 6, dim * count);
    let components = centres.chunks(dim).map(|x| component(x.to_vec().into()));
    let mixture = Mixture::new(inputs::weights(count), components.collect()).unwrap();
    let data = DMatrix::from_row_slice(points, dim, &clustered(dim, points, count, reach));
    let answer = match bench.work.as_str() {
        "mixture density" => bench.time("rows", points, || mixture.ln_pdf_rows(&data).unwrap())[0],
        "mixture responsibilities" => bench.time("rows", points, || {
            mixture.responsibilities_rows(&data).unwrap().0[(0, 0)]
        }),
        "mixture E-step" => bench.time("rows", points, || {
            mixture.expected_stats_rows(&data).unwrap().0[0].scatter_diagonal()[0]
        }),
        "statistics from responsibilities" => {
            let (shares, _) = mixture.responsibilities_rows(&data).unwrap();
            bench.time("rows", points, || {
                VectorStats::<Dyn, S>::from_responsibilities_rows(&data, &shares).unwrap()
            });
            f64::NAN
        }
        // One weight in so many is not zero.
        "weighted statistics" => {
            let mut weights = inputs::weights(points);
            for (weight, u) in weights.iter_mut().zip(inputs::uniforms(9, points)) {
                *weight *= f64::from(u * (count as f64) < 1.0);
            }
            bench.time("rows", points, || {
                VectorStats::<Dyn, S>::from_weighted_rows(&data, &weights).unwrap()
            });
            f64::NAN
        }
        work => panic!("no such work: {work}"),
    };
    bench.answer(answer);
}
