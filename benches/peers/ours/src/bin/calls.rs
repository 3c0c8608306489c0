//! Times the calls that no other program does.

use std::hint::black_box;

use bartlett::log_weights::{ln_sum_exp, softmax, softmax_columns};
use bartlett::nalgebra::{DMatrix, DVector, Dyn};
use bartlett::prelude::*;
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| time(bench).unwrap());
}

fn time(bench: &mut Bench) -> bartlett::Result<()> {
    let (dim, count, rng) = (bench.dim, bench.points, &mut ours::rng());
    let (dense, x) = (
        ours::square(Dyn(dim), inputs::covariance),
        ours::mean(Dyn(dim)),
    );
    let (a, b) = (
        Spd::new(&dense)?,
        Spd::new(ours::square(Dyn(dim), inputs::matrix_point))?,
    );
    let (points, square) = (ours::columns(dim, count), ours::columns(dim, dim));
    let tall = square.columns(0, dim.div_ceil(2)).into_owned();
    let (positive, singular) = (points.map(|x| x + 2.5), &tall * tall.transpose());
    let counts = positive.map(f64::floor);
    let events = Vec::from_iter(counts.iter().map(|&count| count as u64));
    let mut shares = positive.clone();
    shares
        .column_iter_mut()
        .for_each(|mut share| share /= share.sum());
    let (gaussian, dof) = (
        ours::gaussian(Dyn(dim), ""),
        inputs::wishart_dof(dim) as f64,
    );
    let (wishart, other) = (Wishart::from_scale(dof, &a)?, Wishart::from_scale(dof, &b)?);
    let dirichlet = Dirichlet::new(inputs::variances(dim))?;
    let coordinates = DVector::from_vec(inputs::between(-0.1, 0.1, 4, dim * (dim + 1) / 2));
    let mut out = coordinates.clone();
    let (stats, prior) = (
        GaussianStats::from_columns(&points)?,
        GaussianWishart::new(&x, 1.0, wishart.clone())?,
    );
    let response = positive.rows(0, 1).map(f64::sqrt);
    let design = RegressionStats::from_columns(&points, &response)?;
    let noise = InverseWishart::new(3.0, DMatrix::identity(1, 1))?;
    let regression = MatrixGaussianInverseWishart::new(DMatrix::zeros(dim, 1), a.inverse(), noise)?;
    let matrix = MatrixGaussian::new(DMatrix::zeros(dim, dim), &a, &b)?;
    let t = MultivariateT::new(inputs::T_DOF, &x, &a)?;
    let odd: Vec<_> = (0..dim / 2).map(|i| 2 * i + 1).collect();
    let conditioner = gaussian.conditioner(&odd)?;

    macro_rules! calls {
        ($($work:literal => $call:expr;)*) => {
            match bench.work.clone().as_str() {
                $($work => bench.time("bartlett", 1, || {
                    black_box(&$call);
                    Ok(())
                }),)*
                work => panic!("no such work: {work}"),
            }
        };
    }
    calls! {
        "Spd::to_matrix" => a.to_matrix();
        "a dense inverse" => a.inverse().to_matrix();
        "Spd + Spd" => (&a + &b);
        "Spd times a vector" => (&a * &x);
        "solve, a vector" => a.solve(&x)?;
        "solve, a batch" => a.solve(&points)?;
        "whiten, a batch" => a.whiten(&points)?;
        "colour, a batch" => a.colour(&points)?;
        "quadratic_form" => a.quadratic_form(&x)?;
        "trace_of_product" => a.trace_of_product(&b)?;
        "to_correlation" => a.to_correlation().1;
        "with_jitter" => Spd::with_jitter(&dense, 1e-6)?.0;
        "from_unconstrained" => Spd::from_unconstrained(dim, &coordinates)?.0;
        "correlation_from_unconstrained" => Spd::correlation_from_unconstrained(dim, &coordinates.rows(0, dim * (dim - 1) / 2))?.0;
        "chain_to_unconstrained" => a.chain_to_unconstrained(&dense, &mut out)?;
        "unconstrained_ln_pdf_with_gradient" => wishart.unconstrained_ln_pdf_with_gradient(&coordinates)?;
        "from_information" => MultivariateGaussian::from_information(&x, &dense)?;
        "ln_pdf_with_gradient" => gaussian.ln_pdf_with_gradient(&x.map(|x| -x));
        "one draw" => gaussian.sample(rng);
        "conditioner" => gaussian.conditioner(&odd)?;
        "Conditioner::mean" => conditioner.mean(&x.rows(0, odd.len()))?;
        "a t's conditional" => t.conditional(&odd, &x.rows(0, odd.len()))?;
        "a singular covariance" => DegenerateGaussian::from_covariance(&x, &singular)?;
        "a singular factor" => DegenerateGaussian::from_factor(&x, &tall)?;
        "Wishart::variance" => wishart.variance();
        "Wishart::entropy" => Wishart::from_scale(dof, &a)?.entropy();
        "Wishart::kl_divergence" => wishart.kl_divergence(&other)?;
        "an LKJ draw" => Lkj::new(dim, 2.0)?.sample(rng);
        "a matrix Gaussian draw" => matrix.sample(rng);
        "scatter" => stats.scatter();
        "merge" => { let mut all = stats.clone(); all.merge(&stats)?; all };
        "MultivariateGaussian::fit" => MultivariateGaussian::fit(&stats)?;
        "ln_evidence" => prior.ln_evidence(&stats)?;
        "least_squares" => design.least_squares()?;
        "a regression's posterior" => regression.posterior(&design)?;
        "Dirichlet::fit_columns" => Dirichlet::fit_columns(&shares)?;
        "Dirichlet::covariance" => dirichlet.covariance();
        "CountStats::from_columns" => CountStats::from_columns(&counts)?;
        "PoissonStats::from_counts" => PoissonStats::from_counts(&events)?;
        "Gamma::fit" => Gamma::fit(positive.as_slice())?;
        "Beta::fit" => Beta::fit(shares.as_slice())?;
        "ln_sum_exp" => ln_sum_exp(points.as_slice());
        "softmax" => softmax(points.clone().as_mut_slice())?;
        "softmax_columns" => softmax_columns(&mut points.clone())?;
    }
}
