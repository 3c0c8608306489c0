//! Hypergeometric variates, for a table in which no expected cell is small.

use std::f64::consts::E;

use rand::distr::OpenClosed01;
use rand::{Rng, RngExt};

use super::counts::shifted;

/// The hat of Stadlober (1990), "The ratio of uniforms approach for generating discrete random
/// variates", with a parabola on each side of the log-mass as a squeeze.
///
/// The second difference of the log-mass is −Σ ln(1 + 1/c) over the four cells c of the table. At d
/// counts from the mode no cell has moved by more than d, which bounds it on both sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RatioOfUniforms {
    mode: u64,
    ln_peak: f64,
    centre: f64,
    width: f64,
    /// At the mode: the central difference of the log-mass, Σ 1/c, and the greatest 1/c.
    slope: f64,
    curvature: f64,
    drift: f64,
}

impl RatioOfUniforms {
    /// `cells` are those of the table at the mode, and `shortfall` is the mean less the mode.
    pub(crate) fn new(
        mode: u64,
        cells: [u64; 4],
        shortfall: f64,
        variance: f64,
        ln_pmf: impl Fn(u64) -> f64,
    ) -> Self {
        let reciprocals = cells.map(|cell| (cell as f64).recip());
        let curvature: f64 = reciprocals.iter().sum();
        Self {
            mode,
            ln_peak: ln_pmf(mode),
            centre: shortfall + 0.5,
            width: (8.0 / E * (variance + 0.5)).sqrt() + 3.0 - (12.0 / E).sqrt(),
            // The bounds hold at any mode, and keep rounding out of a slope that is nearly 0.
            slope: 0.5 * (ln_pmf(mode + 1) - ln_pmf(mode - 1)).clamp(-curvature, curvature),
            curvature,
            drift: reciprocals.into_iter().fold(0.0, f64::max),
        }
    }

    /// Each round accepts with a probability above 0.6.
    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R, ln_pmf: impl Fn(u64) -> f64) -> u64 {
        loop {
            let u: f64 = rng.sample(OpenClosed01);
            let offset = self.centre + self.width * (rng.random::<f64>() - 0.5) / u;
            let Some(k) = shifted(self.mode, offset) else {
                continue;
            };
            let steps = k.wrapping_sub(self.mode) as i64 as f64;
            let (ln_height, leeway) = (2.0 * u.ln(), (steps.abs() + 1.0) * self.drift);
            let (allowed, fall) = (
                steps * self.slope - ln_height,
                0.5 * self.curvature * steps * steps,
            );
            if (leeway < 1.0 && allowed * (1.0 - leeway) >= fall)
                || (allowed * (1.0 + leeway) >= fall && ln_height <= ln_pmf(k) - self.ln_peak)
            {
                return k;
            }
        }
    }
}
