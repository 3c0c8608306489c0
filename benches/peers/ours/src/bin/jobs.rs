//! Times whole jobs, on the code of the examples.

#![allow(dead_code, reason = "only the examples' inner loops are timed")]
#![allow(clippy::duplicate_mod, reason = "each example loads its own data")]

#[path = "../../../../../examples/gibbs.rs"]
mod gibbs;
#[path = "../../../../../examples/mixture.rs"]
mod mixture;

use std::hint::black_box;

use bartlett::linalg::Allocate;
use bartlett::nalgebra::{DMatrix, DefaultAllocator, Dim, Dyn, OVector, U1};
use bartlett::prelude::*;
use protocol::jobs::{CONCENTRATION, clustered};
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| match (bench.work.as_str(), bench.dim) {
        ("mixture round", _) => mixture_round(bench),
        ("Gibbs sweep", _) => ours::at_each_sizing!(bench, gibbs_sweep, [4]),
        ("regression statistics", _) => regression(bench),
        (work, dim) => panic!("no such work: {work} in {dim} dimensions"),
    });
}

fn prior<D: Dim>(dim: D) -> GaussianWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    let dof = inputs::wishart_dof(dim.value()) as f64;
    let wishart = Wishart::from_rate(dof, ours::square(dim, inputs::covariance));
    GaussianWishart::new(ours::mean(dim), inputs::STRENGTH, wishart.unwrap()).unwrap()
}

/// The parameters are the number of clusters, and their reach.
fn clusters(bench: &Bench) -> (usize, Vec<f64>) {
    let count = bench.parameters[0] as usize;
    (
        count,
        clustered(bench.dim, bench.points, count, bench.parameters[1]),
    )
}

fn mixture_round(bench: &mut Bench) {
    let (count, entries) = clusters(bench);
    let data = DMatrix::from_row_slice(bench.points, bench.dim, &entries);
    let prior = mixture::Belief {
        proportions: Dirichlet::new(vec![CONCENTRATION; count]).unwrap(),
        components: vec![prior(Dyn(bench.dim)); count],
    };
    let shares = DMatrix::from_fn(bench.points, count, |i, k| f64::from(i % count == k));
    let stats = GaussianStats::from_responsibilities_rows(&data, &shares).unwrap();
    let mut belief = prior.posterior(&stats).unwrap();
    let answer = bench.time("example", 1, || {
        black_box(belief.improve(&prior, &data).unwrap());
        belief.components[0].location()[0]
    });
    bench.answer(answer);
}

fn gibbs_sweep<D: Dim>(bench: &mut Bench, dim: D)
where
    DefaultAllocator: Allocate<D>,
{
    let (count, entries) = clusters(bench);
    let point = |x| OVector::from_column_slice_generic(dim, U1, x);
    let data: Vec<_> = entries.chunks(bench.dim).map(point).collect();
    let mut sampler = gibbs::Sampler::new(prior(dim), CONCENTRATION, &data, count).unwrap();
    let (mut rng, score) = (ours::rng(), sampler.clusters[0].1.ln_predictive(&data[0]));
    bench.time("example", 1, || sampler.sweep(&data, &mut rng).unwrap());
    bench.answer(score);
}

/// The last column is the response.
fn regression(bench: &mut Bench) {
    let (rows, k) = (
        ours::columns(bench.dim, bench.points).transpose(),
        bench.dim - 1,
    );
    let stats = bench.time("from_rows", bench.points, || {
        RegressionStats::from_rows(&rows.columns(0, k), &rows.columns(k, 1)).unwrap()
    });
    bench.answer(stats.factor()[(k, k)]);
}
