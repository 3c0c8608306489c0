//! The inputs of the state-space models and of missing entries. `compare/peers/kalman.py` makes the
//! same numbers for Python. Matrices are in column-major order.

use crate::inputs;

/// x′ = Ax + Gu and y = Hx + ε, for standard normal u. The start has the covariance of
/// [`inputs::covariance`], and every mean is 0.
pub struct Model {
    pub transition: Vec<f64>,
    /// Q, which is GGᵀ.
    pub disturbance: Vec<f64>,
    pub design: Vec<f64>,
    pub noise: Vec<f64>,
    /// The length of y.
    pub seen: usize,
}

impl Model {
    /// The `variant` "dense" has full matrices and D/2 readings, and "singular" is that with a Q of
    /// rank D/2. "season" is a trend and a season of D − 1 times, and "ARMA" is seen without noise.
    pub fn new(variant: &str, dim: usize) -> Self {
        let square = |entry: &dyn Fn(usize, usize) -> f64| {
            (0..dim * dim)
                .map(|k| entry(k % dim, k / dim))
                .collect::<Vec<_>>()
        };
        let row = |ones: &[usize]| (0..dim).map(|j| f64::from(ones.contains(&j))).collect();
        let (seen, reach) = (dim / 2, (dim as f64).sqrt().recip());
        let dense = Self {
            transition: inputs::between(-reach, reach, 7, dim * dim),
            disturbance: inputs::covariance(dim),
            design: inputs::between(-1.0, 1.0, 8, seen * dim),
            noise: inputs::matrix_point(seen),
            seen,
        };
        let g = inputs::between(-1.0, 1.0, 9, dim * seen);
        let moving = |i: usize| if i == 0 { 1.0 } else { g[i] / dim as f64 };
        match variant {
            "singular" => Self {
                disturbance: square(&|i, j| g.chunks(dim).map(|g| g[i] * g[j]).sum()),
                ..dense
            },
            "season" => Self {
                transition: square(&|i, j| match i {
                    0 | 1 => f64::from(i <= j && j < 2),
                    2 => -f64::from(j >= 2),
                    _ => f64::from(j + 1 == i),
                }),
                disturbance: square(&|i, j| 0.1 * f64::from(i == j && i < 3)),
                design: row(&[0, 2]),
                noise: vec![1.0],
                seen: 1,
            },
            "ARMA" => Self {
                transition: square(&|i, j| {
                    if j == 0 {
                        0.5 / dim as f64
                    } else {
                        f64::from(j == i + 1)
                    }
                }),
                disturbance: square(&|i, j| moving(i) * moving(j)),
                design: row(&[0]),
                noise: vec![0.0],
                seen: 1,
            },
            _ => dense,
        }
    }
}

/// `count` points, one after another, in which this `share` of the entries are NaN.
pub fn with_gaps(dim: usize, count: usize, share: f64) -> Vec<f64> {
    let entries = inputs::points(dim, count)
        .into_iter()
        .zip(inputs::uniforms(10, dim * count));
    entries
        .map(|(x, u)| if u < share { f64::NAN } else { x })
        .collect()
}

/// `count` points, one after another, whose gaps repeat after so many `patterns`.
pub fn with_patterns(dim: usize, count: usize, patterns: usize) -> Vec<f64> {
    let gaps = with_gaps(dim, patterns, 0.2);
    let entries = inputs::points(dim, count)
        .into_iter()
        .zip(gaps.iter().cycle());
    entries.map(|(x, gap)| x + 0.0 * gap).collect()
}
