//! Times the small calls, and running statistics on timestamps and on collinear columns.

use std::hint::black_box;

use bartlett::nalgebra::{DMatrix, Dyn};
use bartlett::prelude::*;
use protocol::{Bench, SINGLE_POINTS, inputs};

fn main() {
    protocol::serve(|bench| time(bench).unwrap());
}

fn time(bench: &mut Bench) -> bartlett::Result<()> {
    let (dim, count) = (bench.dim, bench.points.max(SINGLE_POINTS));
    let plain = ours::columns(dim, count);
    let data = match bench.variant.as_str() {
        "timestamps" => plain.add_scalar(1.7e9),
        "collinear" => plain.map_with_location(|_, j, x| x + 1e6 * plain[(0, j)] + 1.7e9),
        _ => plain,
    };
    let points: Vec<_> = data.as_slice().chunks(dim).collect();
    let (few, variances) = (&points[..SINGLE_POINTS], inputs::variances(dim));
    let wishart = Wishart::from_rate(inputs::wishart_dof(dim) as f64, DMatrix::identity(dim, dim))?;
    let mut full = GaussianWishart::new(points[0], inputs::STRENGTH, wishart)?;
    let work = bench.work.clone();
    macro_rules! each {
        (|$x:ident| $call:expr) => {
            bench.time(&work, few.len(), || {
                few.iter().for_each(|&$x| _ = black_box($call))
            })
        };
    }
    match work.as_str() {
        "batch" => drop(bench.time(&work, count, || {
            GaussianStats::from_columns(black_box(&data))
        })?),
        "Gibbs step" => {
            points.iter().try_for_each(|x| full.observe(x))?;
            // A moving row comes back only after the next has left.
            let (lag, mut out) = (bench.variant == "moving", few[few.len() - 1]);
            if lag {
                full.forget(out)?;
            }
            each!(|x| {
                full.forget(x).unwrap();
                let score = full.ln_predictive(x);
                full.observe(if lag {
                    std::mem::replace(&mut out, x)
                } else {
                    x
                })
                .unwrap();
                score
            });
        }
        "full expected_ln_likelihood" => each!(|x| black_box(&full).expected_ln_likelihood(x)),
        "full ln_pdf" => {
            let gaussian = ours::gaussian(Dyn(dim), "");
            each!(|x| black_box(&gaussian).ln_pdf(x));
        }
        "diagonal expected_ln_likelihood" => {
            let prior = DiagonalGaussianGamma::new(inputs::mean(dim), 1.0, 2.0, variances)?;
            each!(|x| black_box(&prior).expected_ln_likelihood(x));
        }
        "diagonal ln_pdf" => {
            let gaussian = DiagonalGaussian::from_variances(inputs::mean(dim), variances)?;
            each!(|x| black_box(&gaussian).ln_pdf(x));
        }
        "DiagonalStats::push_weighted" => {
            let mut stats = DiagonalStats::new(dim)?;
            each!(|x| stats.push_weighted(x, black_box(0.7)));
        }
        "a Welford loop" => {
            let (mut total, mut means, mut squares) = (0.0, vec![0.0; dim], vec![0.0; dim]);
            each!(|x| {
                let weight = black_box(0.7);
                total += weight;
                for ((mean, squares), x) in means.iter_mut().zip(&mut squares).zip(x) {
                    let offset = x - *mean;
                    *mean += weight / total * offset;
                    *squares += weight * offset * (x - *mean);
                }
                black_box((&means, &squares));
            });
        }
        "GaussianWishart::observe" => each!(|x| black_box(&mut full).observe(x)),
        "GaussianGamma::observe" => {
            let mut prior = GaussianGamma::new(0.0, inputs::STRENGTH, Gamma::from_rate(2.5, 0.5)?)?;
            each!(|x| black_box(&mut prior).observe(x[0]));
        }
        work => panic!("no such work: {work}"),
    }
    Ok(())
}
