//! The inputs of the whole jobs. `compare/peers/jobs.py` makes the same numbers for Python.

use crate::inputs;

/// The concentration of the mixture's Dirichlet, and of the Dirichlet process.
pub const CONCENTRATION: f64 = 0.1;

/// `count` points, one after another. Point i lies in cluster i mod `clusters`, whose centre is up
/// to `reach` from the origin on each axis.
pub fn clustered(dim: usize, count: usize, clusters: usize, reach: f64) -> Vec<f64> {
    let centres = inputs::between(-reach, reach, 6, dim * clusters);
    let offsets = inputs::points(dim, count).into_iter();
    offsets
        .zip(centres.iter().cycle())
        .map(|(x, centre)| x + centre)
        .collect()
}
