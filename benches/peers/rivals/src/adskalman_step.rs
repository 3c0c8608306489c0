//! A step of `adskalman`, which works on covariances and gives no likelihood.

use std::hint::black_box;

use adskalman::{
    CovarianceUpdateMethod, KalmanFilterNoControl, ObservationModel, StateAndCovariance,
    TransitionModelLinearNoControl,
};
use nalgebra::{Const, DimMin, SMatrix, SVector};
use protocol::state_space::Model;
use protocol::{Bench, inputs};

pub fn time(bench: &mut Bench) {
    match (bench.work.as_str(), bench.dim) {
        ("filter step", 2) => steps::<2, 1>(bench),
        ("filter step", 3) => steps::<3, 1>(bench),
        ("filter step", 4) => steps::<4, 2>(bench),
        ("filter step", 5) => steps::<5, 2>(bench),
        ("filter step", 6) => steps::<6, 3>(bench),
        ("filter step", 7) => steps::<7, 3>(bench),
        ("filter step", 8) => steps::<8, 4>(bench),
        ("filter step", 9) => steps::<9, 4>(bench),
        ("filter step", 13) => steps::<13, 6>(bench),
        _ => {}
    }
}

/// A map, its transpose, and the covariance of its noise.
struct Linear<const R: usize, const C: usize>(
    SMatrix<f64, R, C>,
    SMatrix<f64, C, R>,
    SMatrix<f64, R, R>,
);

impl<const R: usize, const C: usize> Linear<R, C> {
    fn new(map: &[f64], noise: &[f64]) -> Self {
        let map = SMatrix::from_column_slice(map);
        Self(map, map.transpose(), SMatrix::from_column_slice(noise))
    }
}

impl<const N: usize> TransitionModelLinearNoControl<f64, Const<N>> for Linear<N, N> {
    fn F(&self) -> &SMatrix<f64, N, N> {
        &self.0
    }

    fn FT(&self) -> &SMatrix<f64, N, N> {
        &self.1
    }

    fn Q(&self) -> &SMatrix<f64, N, N> {
        &self.2
    }
}

impl<const M: usize, const N: usize> ObservationModel<f64, Const<N>, Const<M>> for Linear<M, N>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &SMatrix<f64, M, N> {
        &self.0
    }

    fn HT(&self) -> &SMatrix<f64, N, M> {
        &self.1
    }

    fn R(&self) -> &SMatrix<f64, M, M> {
        &self.2
    }
}

fn steps<const N: usize, const M: usize>(bench: &mut Bench)
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let model = Model::new(&bench.variant, N);
    let transition = Linear::<N, N>::new(&model.transition, &model.disturbance);
    let design = Linear::<M, N>::new(&model.design, &model.noise);
    let (start, series) = (
        SMatrix::<f64, N, N>::from_vec(inputs::covariance(N)),
        inputs::points(M, bench.points),
    );
    let filter = KalmanFilterNoControl::<f64, Const<N>, Const<M>>::new(&transition, &design);
    // The first is its default.
    for (call, method) in [
        ("adskalman, Joseph form", CovarianceUpdateMethod::JosephForm),
        (
            "adskalman, short form",
            CovarianceUpdateMethod::OptimalKalmanForcedSymmetric,
        ),
    ] {
        let last = bench.time(call, bench.points, || {
            let mut state =
                StateAndCovariance::<f64, Const<N>>::new(SVector::<f64, N>::zeros(), start);
            for y in series.as_chunks::<M>().0 {
                state = filter
                    .step_with_options(&state, black_box(&SVector::<f64, M>::from(*y)), method)
                    .unwrap();
            }
            state.state()[0]
        });
        bench.answer(last);
    }
}
