//! A Kalman filter on the flow of the Nile: `cargo run --release --example kalman`.
//!
//! The state is a level and a slope, and each year's flow is the level plus noise. With fixed
//! sizes, a step does not touch the heap.

#[path = "data/table.rs"]
mod table;

use bartlett::Result;
use bartlett::nalgebra::{self, Const, SMatrix, matrix};
use bartlett::prelude::*;

const NILE: &str = include_str!("data/nile.csv");

pub(crate) type State<const N: usize> = MultivariateGaussian<Const<N>>;

/// A state of N numbers that moves linearly, and is seen through M noisy ones.
pub(crate) struct Model<const N: usize, const M: usize> {
    pub(crate) transition: SMatrix<f64, N, N>,
    pub(crate) disturbance: State<N>,
    pub(crate) design: SMatrix<f64, M, N>,
    pub(crate) noise: Spd<Const<M>>,
}

impl<const N: usize, const M: usize> Model<N, M> {
    /// Sees `y`, and moves the `state` on to the next time. Returns ln p(y | the past).
    pub(crate) fn step(&self, state: &mut State<N>, y: &[f64; M]) -> Result<f64> {
        let (filtered, ln_evidence) = state.update_linear(&self.design, &self.noise, y)?;
        *state = filtered.propagate(&self.transition, &self.disturbance)?;
        Ok(ln_evidence)
    }
}

fn trend() -> Result<(Model<2, 1>, State<2>)> {
    let model = Model {
        transition: matrix![1.0, 1.0; 0.0, 1.0],
        disturbance: State::from_covariance([0.0, 0.0], matrix![1469.1, 0.0; 0.0, 4.0])?,
        design: matrix![1.0, 0.0],
        noise: Spd::new(matrix![15099.0])?,
    };
    Ok((
        model,
        State::from_covariance([1000.0, 0.0], matrix![1e6, 0.0; 0.0, 100.0])?,
    ))
}

/// The log-likelihood, and the forecast of the state that follows each flow.
fn filter(flows: &[f64]) -> Result<(f64, Vec<State<2>>)> {
    let (model, mut state) = trend()?;
    let (mut ln_likelihood, mut forecasts) = (0.0, Vec::new());
    for &flow in flows {
        ln_likelihood += model.step(&mut state, &[flow])?;
        forecasts.push(state.clone());
    }
    Ok((ln_likelihood, forecasts))
}

fn main() -> Result<()> {
    let (ln_likelihood, forecasts) = filter(&table::column(NILE, "volume"))?;
    println!("The log-likelihood is {ln_likelihood:.4}.\nyear  forecast level");
    for (year, state) in table::column(NILE, "year")
        .iter()
        .zip(&forecasts)
        .skip(9)
        .step_by(10)
    {
        println!(
            "{} {:10.0} ± {:.0}",
            year + 1.0,
            state.mean()[0],
            state.variances()[0].sqrt()
        );
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/kalman.rs"]
mod tests;
