//! The mass of a continuous family on an interval, from its tails and its density alone.
//!
//! A mass is held as a length: its ratio to the density at a point of the interval. Far out, where
//! the logs of both are too large to keep twelve decimals, that ratio is still of ordinary size.

use rand::Rng;
use rand::distr::Distribution;

use super::Truncated;
use crate::family::scalar::*;
use crate::special::{Interval, adaptive_integral, ln_add_exp, panel};
use crate::traits::Tails;

/// A difference may magnify the rounding of its terms by this much, and keep 13 digits.
const MOST_LOSS: f64 = 500.0;

/// The error of a tail of ordinary size, in roundings.
const TAIL_ERROR: f64 = 20.0;

/// A log that is larger than this has too few decimals to give even a rough ratio.
const LARGEST_LOG: f64 = 1e12;

const MOST_PANELS: usize = 64;

/// A continuous scalar family, which [`Truncated`] can cut to an interval. Other crates cannot
/// implement it.
///
/// ```
/// use bartlett::prelude::*;
///
/// fn median_above<F: Continuous>(family: F, threshold: f64) -> bartlett::Result<f64> {
///     Truncated::new(family, threshold, f64::INFINITY)?.quantile(0.5)
/// }
/// let median = median_above(Gamma::exponential(1.0)?, 5000.0)?;
/// assert!((median - 5000.0 - 2f64.ln()).abs() < 1e-11);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[expect(private_bounds, reason = "the methods are internal")]
pub trait Continuous: Tails<Point = f64> + Distribution<f64> + Masses {}

/// A point, with the family's log-density there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Anchor {
    pub x: f64,
    pub ln_pdf: f64,
}

/// What [`Truncated`] asks of a family. Only the slope has to be written; the Gaussian has faster
/// ways to the rest.
pub(crate) trait Masses: Tails<Point = f64> + Distribution<f64> + Sized {
    /// The derivative of the log-density.
    fn slope(&self, x: f64) -> f64;

    /// The ends of the support.
    fn support(&self) -> [f64; 2] {
        [0.0, 1.0].map(|p| quantile(self, p))
    }

    /// The median, which is also the one place where a density may have a corner.
    fn median(&self) -> f64 {
        inside(self.support(), quantile(self, 0.5))
    }

    #[inline]
    fn anchor(&self, x: f64) -> Anchor {
        let ln_pdf = self.ln_density(&x);
        Anchor { x, ln_pdf }
    }

    /// The log-density at `x` less that at `from`. `offset` is the way there, which may have digits
    /// that `x` lacks. Where the difference would cancel, it is the integral of the slope.
    fn ln_pdf_change(&self, from: Anchor, x: f64, offset: f64) -> f64 {
        let (difference, size) = (self.ln_density(&x) - from.ln_pdf, from.ln_pdf.abs());
        if size > MOST_LOSS && difference.abs() < 0.125 * size {
            // Each panel sees the slope change by a factor of 1.3 at most.
            let panels = (4.0 * (self.slope(x) / self.slope(from.x)).ln().abs()).floor() + 1.0;
            if panels <= 8.0 {
                let (slope, width) = (|t| self.slope(from.x + t), offset / panels);
                let part = |i| panel(&slope, f64::from(i) * width, width);
                let change: f64 = (0..panels as u32).map(part).sum();
                return if change.is_finite() {
                    change
                } else {
                    difference
                };
            }
        }
        difference
    }

    /// The log of the mass of `interval` over the density at `from`, its point nearest the median.
    fn ln_length(&self, from: Anchor, [start, end, width]: Interval) -> f64 {
        if !from.ln_pdf.is_finite() {
            f64::NEG_INFINITY
        } else if from.x == start {
            ln_length_outwards(self, from, end, width)
        } else if from.x == end {
            ln_length_outwards(self, from, start, -width)
        } else {
            let side = |to: f64| ln_length_outwards(self, from, to, to - from.x);
            ln_add_exp(side(start), side(end))
        }
    }

    /// A draw from the family on its interval.
    fn sample_within<R: Rng + ?Sized>(truncated: &Truncated<Self>, rng: &mut R) -> f64
    where
        Self: Continuous,
    {
        truncated.sample_by_rejection_or_inversion(rng)
    }
}

pub(super) fn quantile(family: &impl Tails<Point = f64>, p: f64) -> f64 {
    family.quantile(p).unwrap_or(f64::NAN)
}

/// The nearest float that is strictly inside a support, where a density is finite.
pub(super) fn inside([start, end]: [f64; 2], x: f64) -> f64 {
    x.max(start.next_up()).min(end.next_down())
}

/// The log of the mass between `from` and `to`, which lies `offset` further from the median, over the
/// density at `from`.
///
/// It is a difference of tails. Where that would lose digits, the density is integrated outwards
/// until the rest is too small for the loss to matter.
fn ln_length_outwards(family: &impl Masses, from: Anchor, to: f64, offset: f64) -> f64 {
    let (sign, width) = (offset.signum(), offset.abs());
    let ln_tail = |x| match sign > 0.0 {
        true => family.ln_sf(x),
        false => family.ln_cdf(x),
    };
    let density = |t: f64| (family.ln_pdf_change(from, from.x + sign * t, sign * t)).exp();
    let (ln_beyond, mut reached, mut sum, mut panels) = (ln_tail(to), 0.0, 0.0_f64, 0);
    loop {
        let x = from.x + sign * reached;
        let ln_rest = ln_tail(x);
        let share = (-(ln_beyond - ln_rest).exp_m1()).max(0.0);
        let ln_total = ln_add_exp(sum.ln(), ln_rest - from.ln_pdf + share.ln());
        let loss = (TAIL_ERROR - ln_rest) * (ln_rest - from.ln_pdf - ln_total).exp();
        if loss <= MOST_LOSS && -ln_rest < LARGEST_LOG || panels == MOST_PANELS {
            return ln_total;
        }
        // A panel keeps clear of the support's ends, where a density may be singular.
        let [start, end] = family.support();
        let room = (0.5 * (x - start).min(end - x)).min(4.0 / family.slope(x).abs());
        let step = room.max(f64::MIN_POSITIVE).min(width - reached);
        let part = adaptive_integral(&density, reached, step, sum);
        if !part.is_finite() {
            return ln_total;
        }
        if step == width - reached || part <= 1e-17 * sum {
            return (sum + part).ln();
        }
        (reached, sum, panels) = (reached + step, sum + part, panels + 1);
    }
}

macro_rules! continuous {
    ($($family:ty),+) => {$(
        impl Continuous for $family {}

        impl Masses for $family {
            #[inline]
            fn slope(&self, x: f64) -> f64 {
                self.ln_pdf_with_gradient(x).1
            }
        }
    )+};
}

continuous!(Beta, ChiSquared, ContinuousUniform, FisherF, Gamma);
continuous!(
    InverseChiSquared,
    InverseGamma,
    Laplace,
    LogNormal,
    StudentT
);
