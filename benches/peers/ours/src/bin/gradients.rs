//! Times a log-likelihood with its gradient in the parameters, as one step of a sampler takes it.
//!
//! Each step builds its family from the parameters. Its answer is the log-likelihood plus the first
//! entry of each gradient.

use std::hint::black_box;

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, Dyn};
use bartlett::prelude::*;
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| run(bench).unwrap());
}

fn run(bench: &mut Bench) -> Result<()> {
    let dim = bench.dim;
    let (mean, variances) = (&ours::mean(Dyn(dim)), &inputs::variances(dim));
    let rows = &ours::columns(dim, bench.points).transpose();
    let full = || Spd::new(ours::square(Dyn(dim), inputs::covariance));
    match bench.work.as_str() {
        "Gaussian, in the factor" | "one point, in the factor" => {
            let lower = &full()?.cholesky();
            time(bench, || {
                let model =
                    MultivariateGaussian::from_covariance(mean, Spd::from_cholesky(lower)?)?;
                let (value, gradient) = model.ln_likelihood_with_gradient_rows(rows)?;
                Ok(value + black_box(gradient.mean())[0] + black_box(gradient.factor())[0])
            })
        }
        "Gaussian, in the covariance" | "one point, in the covariance" => {
            let covariance = &ours::square(Dyn(dim), inputs::covariance);
            time(bench, || {
                let model = MultivariateGaussian::from_covariance(mean, covariance)?;
                let (value, gradient) = model.ln_likelihood_with_gradient_rows(rows)?;
                Ok(value + black_box(gradient.mean())[0] + black_box(gradient.covariance())[0])
            })
        }
        "Gaussian, from statistics" => {
            let (lower, stats) = (&full()?.cholesky(), GaussianStats::from_rows(rows)?);
            time(bench, || {
                let model =
                    MultivariateGaussian::from_covariance(mean, Spd::from_cholesky(lower)?)?;
                let (value, gradient) = model.ln_likelihood_with_gradient(&stats)?;
                Ok(value + black_box(gradient.mean())[0] + black_box(gradient.factor())[0])
            })
        }
        "t, in the factor" => {
            let lower = &full()?.cholesky();
            time(bench, || {
                let model = MultivariateT::new(inputs::T_DOF, mean, Spd::from_cholesky(lower)?)?;
                let (value, gradient) = model.ln_likelihood_with_gradient_rows(rows)?;
                let (location, factor) = black_box((gradient.location(), gradient.factor()));
                Ok(value + gradient.dof() + location[0] + factor[0])
            })
        }
        "diagonal Gaussian" => time(bench, || {
            let model = DiagonalGaussian::from_variances(mean, variances)?;
            let (value, gradient) = model.ln_likelihood_with_gradient_rows(rows)?;
            Ok(value + black_box(gradient.mean())[0] + black_box(gradient.variances())[0])
        }),
        "low-rank Gaussian" => {
            let factor = &ours::structures::factor(bench);
            time(bench, || {
                let model = LowRankGaussian::new(mean, factor, variances)?;
                let (value, gradient) = model.ln_likelihood_with_gradient_rows(rows)?;
                let vectors = black_box([gradient.mean(), gradient.noise_variances()]);
                Ok(value + vectors[0][0] + vectors[1][0] + black_box(gradient.factor())[0])
            })
        }
        "Wishart" => {
            let lower = &full()?.cholesky();
            let data = vec![Spd::new(ours::square(Dyn(dim), inputs::matrix_point))?; bench.points];
            time(bench, || {
                let dof = inputs::wishart_dof(dim) as f64;
                let model = Wishart::from_scale(dof, Spd::from_cholesky(lower)?)?;
                let (value, gradient) = model.ln_likelihood_with_gradient(&data)?;
                Ok(value + gradient.dof() + black_box(gradient.factor())[0])
            })
        }
        "Dirichlet" => {
            let sums = rows.add_scalar(2.0).column_sum();
            let shares: DMatrix<f64> = rows.map_with_location(|i, _, x| (x + 2.0) / sums[i]);
            time(bench, || {
                let (value, gradient) =
                    Dirichlet::new(variances)?.ln_likelihood_with_gradient_rows(&shares)?;
                Ok(value + black_box(gradient.concentrations())[0])
            })
        }
        other => panic!("there is no work named {other}"),
    }
}

fn time(bench: &mut Bench, step: impl Fn() -> Result<f64>) -> Result<()> {
    let answer = bench.time("ln_likelihood_with_gradient", 1, step)?;
    bench.answer(answer);
    Ok(())
}
