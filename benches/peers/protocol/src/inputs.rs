//! The inputs of every side. `compare/peers/inputs.py` makes the same numbers for Python.
//!
//! Matrices are in column-major order.

/// Numbers that look uniform on (0, 1): the SplitMix64 sequence (Steele, Lea and Flood 2014).
pub fn uniforms(seed: u64, count: usize) -> impl Iterator<Item = f64> {
    (1..=count as u64).map(move |index| {
        let z = ((seed << 32) + index).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((z ^ (z >> 31)) >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    })
}

/// Uniform numbers between `low` and `high`.
pub fn between(low: f64, high: f64, seed: u64, count: usize) -> Vec<f64> {
    let stretch = |u| low + (high - low) * u;
    uniforms(seed, count).map(stretch).collect()
}

pub fn mean(dim: usize) -> Vec<f64> {
    between(-0.5, 0.5, 1, dim)
}

pub fn variances(dim: usize) -> Vec<f64> {
    between(0.7, 2.0, 2, dim)
}

/// Variances as above, and correlations 1 / (1 + |i − j|): dense, and well conditioned at any size.
pub fn covariance(dim: usize) -> Vec<f64> {
    correlated(&variances(dim))
}

/// Another positive-definite matrix, at which to take a Wishart density.
pub fn matrix_point(dim: usize) -> Vec<f64> {
    correlated(&between(1.0, 3.0, 3, dim))
}

/// `count` points, one after another.
pub fn points(dim: usize, count: usize) -> Vec<f64> {
    between(-2.0, 2.0, 4, dim * count)
}

pub fn weights(count: usize) -> Vec<f64> {
    between(0.1, 2.0, 5, count)
}

/// The degrees of freedom of every Wishart: a whole number, which rv requires.
pub fn wishart_dof(dim: usize) -> usize {
    dim + 4
}

/// The degrees of freedom of every multivariate t.
pub const T_DOF: f64 = 7.0;

/// The variance of every spherical Gaussian.
pub const SPHERICAL_VARIANCE: f64 = 1.3;

/// The strength of every joint prior.
pub const STRENGTH: f64 = 0.5;

fn correlated(variances: &[f64]) -> Vec<f64> {
    let dim = variances.len();
    let entry =
        |i: usize, j: usize| (variances[i] * variances[j]).sqrt() / (1 + i.abs_diff(j)) as f64;
    (0..dim * dim).map(|k| entry(k % dim, k / dim)).collect()
}
