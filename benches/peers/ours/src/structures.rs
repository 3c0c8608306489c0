//! The low-rank and degenerate Gaussians that are timed. A request's first parameter is the rank.

use bartlett::nalgebra::DMatrix;
use bartlett::prelude::*;
use protocol::{Bench, inputs};

pub fn factor(bench: &Bench) -> DMatrix<f64> {
    let (dim, rank) = (bench.dim, bench.parameters[0] as usize);
    DMatrix::from_vec(dim, rank, inputs::between(-1.0, 1.0, 11, dim * rank))
}

pub fn low_rank(factor: &DMatrix<f64>) -> LowRankGaussian {
    let dim = factor.nrows();
    LowRankGaussian::new(inputs::mean(dim), factor, inputs::variances(dim)).unwrap()
}

pub fn degenerate(factor: &DMatrix<f64>) -> DegenerateGaussian {
    DegenerateGaussian::from_factor(inputs::mean(factor.nrows()), factor).unwrap()
}
