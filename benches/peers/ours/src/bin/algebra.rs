//! Times the Gaussian algebra, divergences, posteriors and the matrix t.

use std::hint::black_box;

use bartlett::nalgebra::{DMatrix, Dyn};
use bartlett::prelude::*;
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| time(bench).unwrap());
}

/// Half of the axes are kept, given or measured.
fn time(bench: &mut Bench) -> bartlett::Result<()> {
    let (dim, half) = (bench.dim, bench.dim / 2);
    let (own, mean) = (&ours::gaussian(Dyn(dim), ""), ours::mean(Dyn(dim)));
    let spread = Spd::new(ours::square(Dyn(dim), inputs::matrix_point))?;
    let other = &MultivariateGaussian::from_covariance(-&mean, &spread)?;
    let (map, values) = (ours::columns(dim, dim), inputs::mean(half));
    let sensor = map.rows(0, half).into_owned();
    let odd: Vec<_> = (0..half).map(|i| 2 * i + 1).collect();
    let work = bench.work.clone();
    let mut gaussian =
        |run: &dyn Fn(&MultivariateGaussian) -> bartlett::Result<MultivariateGaussian>| {
            let result = bench.time("bartlett", 1, || run(black_box(own)))?;
            bench.answer(result.covariance().ln_det());
            Ok(())
        };
    match work.as_str() {
        "marginal" => gaussian(&|own| own.marginal(&odd)),
        "conditional" => gaussian(&|own| own.conditional(&odd, &values)),
        "affine" => gaussian(&|own| own.affine(&sensor, &values)),
        "propagate" => gaussian(&|own| own.propagate(&map, other)),
        "plus" => gaussian(&|own| own.plus(other)),
        "product" => gaussian(&|own| Ok(own.product(other)?.0)),
        "update_linear" => {
            let noise = Spd::identity(half)?;
            gaussian(&|own| Ok(own.update_linear(&sensor, &noise, &values)?.0))
        }
        "kl_divergence" => number(bench, || black_box(own).kl_divergence(other)),
        "factor of an inverse" => {
            let inverse = spread.inverse();
            number(bench, || Ok(black_box(&inverse).cholesky()[(0, 0)]))
        }
        "variances from a precision" => {
            let inverse = spread.inverse();
            number(bench, || Ok(black_box(&inverse).diagonal().sum()))
        }
        "posterior" => {
            let wishart = Wishart::from_rate(inputs::wishart_dof(dim) as f64, spread)?;
            let prior = GaussianWishart::new(&mean, 1.0, wishart)?;
            let stats = GaussianStats::from_columns(&ours::columns(dim, 4 * dim))?;
            number(bench, || {
                Ok(black_box(&prior)
                    .posterior(&stats)?
                    .wishart()
                    .rate()
                    .ln_det())
            })
        }
        "matrix t density" => {
            let t = MatrixT::new(
                inputs::T_DOF,
                DMatrix::zeros(dim, dim),
                own.covariance(),
                spread,
            )?;
            number(bench, || Ok(black_box(&t).ln_pdf(&map)))
        }
        work => panic!("no such work: {work}"),
    }
}

fn number(bench: &mut Bench, run: impl FnMut() -> bartlett::Result<f64>) -> bartlett::Result<()> {
    let answer = bench.time("bartlett", 1, run)?;
    bench.answer(answer);
    Ok(())
}
