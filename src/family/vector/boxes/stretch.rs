//! The factor s = √(χ²/ν) by which a t's box is a Gaussian's, as a smooth function of a normal.
//!
//! A quantile for each point would cost more than all the rest. So ln s² is interpolated between a
//! few quantiles, and a weight near 1 makes up exactly for the difference.

use crate::error::Result;
use crate::family::scalar::Gamma;
use crate::special::{
    LN_2PI, half, ln_1p_exp, ln_gamma_1p, ln_gamma_peak, normal_tail, x_minus_ln_1p,
};

/// The nodes run from −`REACH` to `REACH`, beyond which a normal has a mass of 2e-17.
const REACH: f64 = 8.5;
const SPACING: f64 = 0.25;
const NODES: usize = (2.0 * REACH / SPACING) as usize + 1;

/// With fewer degrees of freedom, all but 1e-13 of the mass is beyond the range of floats.
const LEAST_DOF: f64 = 1e-16;

/// The quantiles of ln s².
pub(super) struct ChiNodes {
    /// ν/2.
    shape: f64,
    ln_peak: f64,
    /// w = ln s² at each node, and its slope there, per spacing.
    quantiles: [(f64, f64); NODES],
}

/// The law from which s is drawn.
pub(super) struct ChiStretch<'a> {
    nodes: &'a ChiNodes,
    /// ln(1 + d²/ν), by which w is lowered to reach a box at the distance d.
    lowering: f64,
}

impl ChiNodes {
    pub(super) fn new(dof: f64) -> Result<Self> {
        let dof = dof.max(LEAST_DOF);
        let shape = half(dof);
        let gamma = Gamma::from_rate(shape, shape)?;
        let mut nodes = Self {
            shape,
            ln_peak: ln_gamma_peak(shape),
            quantiles: [(0.0, 0.0); NODES],
        };
        for node in 0..NODES {
            let z = node as f64 * SPACING - REACH;
            let tails = normal_tail(z);
            // Near 0, where the quantile may underflow, the lower tail is a power.
            let power_law = (tails.ln_lower() + ln_gamma_1p(shape)) / shape - shape.ln();
            let w = match z {
                _ if power_law < -100.0 => power_law,
                ..0.0 => gamma.quantile(tails.lower())?.ln(),
                _ => gamma.inverse_sf(tails.upper())?.ln(),
            };
            let slope = SPACING * (-0.5 * (z * z + LN_2PI) - nodes.ln_pdf(w)).exp();
            nodes.quantiles[node] = (w, slope);
        }
        // Slopes within three times each neighbouring rise keep the cubics monotone (Fritsch and
        // Carlson 1980).
        for node in 1..NODES {
            let steepest = 3.0 * (nodes.quantiles[node].0 - nodes.quantiles[node - 1].0);
            for (_, slope) in &mut nodes.quantiles[node - 1..=node] {
                *slope = slope.min(steepest);
            }
        }
        Ok(nodes)
    }

    /// The log-density of w = ln s².
    fn ln_pdf(&self, w: f64) -> f64 {
        let excess = w.exp_m1();
        let deviance = if w.abs() < 0.1 {
            x_minus_ln_1p(excess)
        } else {
            excess - w
        };
        self.ln_peak - self.shape * deviance
    }

    /// The law of s itself.
    pub(super) fn stretch(&self) -> ChiStretch<'_> {
        ChiStretch {
            nodes: self,
            lowering: 0.0,
        }
    }
}

impl ChiStretch<'_> {
    /// Aims at a box of which no point is nearer than `distance`. Its Gaussian mass then falls at
    /// least as exp(−s²d²/2), and s² is drawn from the gamma with that factor taken in.
    pub(super) fn reach(&mut self, distance: f64) {
        let ln_ratio = 2.0 * distance.min(f64::MAX).ln() - (2.0 * self.nodes.shape).ln();
        self.lowering = self.lowering.max(ln_1p_exp(ln_ratio));
    }

    /// The root mean square of the factors that are drawn.
    pub(super) fn typical(&self) -> f64 {
        (-0.5 * self.lowering).exp().max(f64::MIN_POSITIVE)
    }

    /// A factor that few draws exceed.
    pub(super) fn large(&self) -> f64 {
        self.typical() * (1.0 + 2.0 / self.nodes.shape.sqrt())
    }

    /// The factor s for a standard normal `z`, and the log of its weight.
    pub(super) fn at(&self, z: f64) -> (f64, f64) {
        let z = z.clamp(-REACH, REACH);
        let position = (z + REACH) / SPACING;
        let node = (position as usize).min(NODES - 2);
        let ((start, first), (end, last)) =
            (self.nodes.quantiles[node], self.nodes.quantiles[node + 1]);
        let (t, rise) = (position - node as f64, end - start);
        let (square, cube) = (3.0 * rise - 2.0 * first - last, first + last - 2.0 * rise);
        let w = start + t * (first + t * (square + t * cube)) - self.lowering;
        let slope = (first + t * (2.0 * square + 3.0 * t * cube)).max(0.0) / SPACING;
        (
            (0.5 * w).exp(),
            self.nodes.ln_pdf(w) + slope.ln() + 0.5 * (z * z + LN_2PI),
        )
    }
}
