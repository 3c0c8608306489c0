//! Runs `nuts-rs` on any log-density with a gradient.

use std::collections::HashMap;

use bartlett::ContinuousUniform;
use bartlett::rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};

use crate::Result;

const WARM_UP: u64 = 500;

/// A posterior in unconstrained coordinates.
pub trait Model {
    fn coordinates(&self) -> usize;

    /// Returns the log-density at `y`, up to a constant, and writes its gradient.
    fn ln_density(&self, y: &[f64], gradient: &mut [f64]) -> bartlett::Result<f64>;
}

/// The draws of one chain after its warm-up.
pub struct Trace {
    pub draws: Vec<Vec<f64>>,
    pub divergences: usize,
}

/// Starts as Stan does, with each coordinate uniform on (−2, 2).
pub fn sample(model: &impl Model, count: usize) -> Result<Trace> {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut settings = DiagNutsSettings {
        num_tune: WARM_UP,
        num_draws: count as u64,
        ..Default::default()
    };
    settings.adapt_options.step_size_settings.target_accept = 0.9;
    let mut chain = settings.new_chain(0, CpuMath::new(Target(model)), rng)?;
    let start = rng.sample_iter(ContinuousUniform::new(-2.0, 2.0)?);
    chain.set_position(&Vec::from_iter(start.take(model.coordinates())))?;

    let (mut draws, mut divergences) = (Vec::new(), 0);
    while draws.len() < count {
        let (draw, progress) = chain.draw()?;
        if !progress.tuning {
            draws.push(draw.into());
            divergences += usize::from(progress.diverging);
        }
    }
    Ok(Trace { draws, divergences })
}

/// bartlett refuses a step that leaves the range of floats. To the sampler that is a divergence.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Refusal(#[from] bartlett::Error);

impl LogpError for Refusal {
    fn is_recoverable(&self) -> bool {
        self.0.kind() == bartlett::ErrorKind::OutOfRange
    }
}

struct Target<'a, M>(&'a M);

impl<M: Model> HasDims for Target<'_, M> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim() as u64)])
    }
}

impl<M: Model> CpuLogpFunc for Target<'_, M> {
    type LogpError = Refusal;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.0.coordinates()
    }

    fn logp(&mut self, y: &[f64], gradient: &mut [f64]) -> Result<f64, Refusal> {
        Ok(self.0.ln_density(y, gradient)?)
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        y: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(y.to_vec())
    }
}
