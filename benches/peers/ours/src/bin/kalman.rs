//! Times Kalman filters and smoothers, and EM over missing entries.

use std::hint::black_box;

use bartlett::Result;
use bartlett::linalg::Covariance;
use bartlett::nalgebra::{Const, DMatrix, Dyn, SMatrix};
use bartlett::prelude::*;
use protocol::state_space::{Model, with_gaps, with_patterns};
use protocol::{Bench, inputs};

fn main() {
    protocol::serve(|bench| {
        match (bench.work.as_str(), bench.dim) {
            ("EM round", _) => em_round(bench),
            ("filter step", 2) => fixed::<2, 1>(bench),
            ("filter step", 3) => fixed::<3, 1>(bench),
            ("filter step", 4) => fixed::<4, 2>(bench),
            ("filter step", 5) => fixed::<5, 2>(bench),
            ("filter step", 6) => fixed::<6, 3>(bench),
            ("filter step", 7) => fixed::<7, 3>(bench),
            ("filter step", 8) => fixed::<8, 4>(bench),
            ("filter step", 9) => fixed::<9, 4>(bench),
            ("filter step", 13) => fixed::<13, 6>(bench),
            _ => whole_series(bench),
        }
        .unwrap();
    });
}

fn fixed<const N: usize, const M: usize>(bench: &mut Bench) -> Result<()> {
    let model = Model::new(&bench.variant, N);
    let q = SMatrix::<f64, N, N>::from_column_slice(&model.disturbance);
    bench.fixed = true;
    match MultivariateGaussian::from_covariance([0.0; N], q) {
        Ok(full) => steps::<N, M>(bench, &model, full),
        Err(_) => steps::<N, M>(
            bench,
            &model,
            DegenerateGaussian::from_covariance([0.0; N], q)?,
        ),
    }
}

fn steps<const N: usize, const M: usize>(
    bench: &mut Bench,
    model: &Model,
    disturbance: VectorGaussian<Const<N>, impl Covariance<Const<N>>>,
) -> Result<()> {
    let start = MultivariateGaussian::from_covariance(
        [0.0; N],
        ours::square(Const::<N>, inputs::covariance),
    )?;
    let a = SMatrix::<f64, N, N>::from_column_slice(&model.transition);
    let h = SMatrix::<f64, M, N>::from_column_slice(&model.design);
    let noise = MultivariateGaussian::from_covariance(
        [0.0; M],
        SMatrix::<f64, M, M>::from_column_slice(&model.noise),
    )?;
    let (series, model) = (inputs::points(M, bench.points), (a, disturbance, h, noise));
    let last = bench.time("bartlett", bench.points, || -> Result<f64> {
        let mut filter = KalmanFilter::new(&start);
        for y in series.as_chunks::<M>().0 {
            let (a, disturbance, h, noise) = black_box(&model);
            filter.advance(a, disturbance)?;
            filter.observe(h, noise, y)?;
        }
        Ok(black_box(&filter).mean()[0])
    })?;
    bench.answer(last);
    Ok(())
}

fn whole_series(bench: &mut Bench) -> Result<()> {
    let (dim, model) = (bench.dim, Model::new(&bench.variant, bench.dim));
    let (q, r) = (
        DMatrix::from_column_slice(dim, dim, &model.disturbance),
        DMatrix::from_column_slice(model.seen, model.seen, &model.noise),
    );
    let singular = |m: &DMatrix<f64>| DegenerateGaussian::from_covariance(vec![0.0; m.nrows()], m);
    let full = |m: &DMatrix<f64>| MultivariateGaussian::from_covariance(vec![0.0; m.nrows()], m);
    match bench.variant.as_str() {
        "dense" => series(bench, &model, &full(&q)?, &full(&r)?),
        "ARMA" => series(bench, &model, &singular(&q)?, &singular(&r)?),
        _ => series(bench, &model, &singular(&q)?, &full(&r)?),
    }
}

fn series(
    bench: &mut Bench,
    model: &Model,
    disturbance: &VectorGaussian<Dyn, impl Covariance<Dyn>>,
    noise: &VectorGaussian<Dyn, impl Covariance<Dyn>>,
) -> Result<()> {
    let (dim, times, work) = (bench.dim, bench.points, bench.work.clone());
    let start = MultivariateGaussian::from_covariance(
        vec![0.0; dim],
        ours::square(Dyn(dim), inputs::covariance),
    )?;
    let a = DMatrix::from_column_slice(dim, dim, &model.transition);
    let h = DMatrix::from_column_slice(model.seen, dim, &model.design);
    let (readings, mut rng) = (with_gaps(model.seen, times, 0.05), ours::rng());
    macro_rules! run {
        ($tracker:ident) => {{
            let mut tracker = $tracker::new(&start);
            for y in readings.chunks(model.seen) {
                tracker.observe(&h, noise, y)?;
                tracker.advance(&a, disturbance)?;
            }
            tracker
        }};
    }
    let answer = bench.time("bartlett", times, || -> Result<f64> {
        Ok(match work.as_str() {
            "filter" => run!(KalmanFilter).ln_evidence(),
            "smoother" => {
                let smoothed = run!(KalmanSmoother).smooth();
                (0..times)
                    .map(|t| smoothed.mean(t)[0] + smoothed.covariance(t)[0])
                    .sum()
            }
            "path draw" => {
                black_box(run!(KalmanSmoother).sample_columns(&mut rng));
                f64::NAN
            }
            work => panic!("no such work: {work}"),
        })
    })?;
    bench.answer(answer);
    Ok(())
}

/// The parameter is the number of patterns of gaps.
fn em_round(bench: &mut Bench) -> Result<()> {
    let entries = with_patterns(bench.dim, bench.points, bench.parameters[0] as usize);
    let data = DMatrix::from_row_slice(bench.points, bench.dim, &entries);
    let model = ours::gaussian(Dyn(bench.dim), "");
    let answer = bench.time("bartlett", bench.points, || -> Result<f64> {
        let (stats, ln_likelihood) = black_box(&model).expected_stats_rows(&data)?;
        Ok(ln_likelihood / stats.weight()
            + MultivariateGaussian::fit(&stats)?.covariance().ln_det())
    })?;
    bench.answer(answer);
    Ok(())
}
