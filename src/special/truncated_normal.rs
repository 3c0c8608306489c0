//! The mass and the moments of a standard Gaussian on an interval.
//!
//! All are measured from the interval's densest point, so they keep their digits however far out
//! or narrow it is.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use cdflib::special::error_fc_scaled;

use super::LN_2PI;

/// An interval: its lower end, its upper end, and its width, which has digits that they lack.
pub type Interval = [f64; 3];

/// √(π/2), Mills's ratio at 0.
const HALF_LINE: f64 = SQRT_2 / FRAC_2_SQRT_PI;

/// A density that has fallen by the exponential of this has nothing left to count.
const NEGLIGIBLE_FALL: f64 = 50.0;

/// N(0, 1) on the interval from `peak` − `below` to `peak` + `above`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TruncatedNormal {
    /// The point nearest to 0. Unless it is 0, it is an end.
    pub peak: f64,
    pub below: f64,
    pub above: f64,
}

impl TruncatedNormal {
    #[inline]
    pub(crate) fn new([start, end, width]: Interval) -> Self {
        let (peak, below, above) = if start >= 0.0 {
            (start.min(1e300), 0.0, width)
        } else if end <= 0.0 {
            (end.max(-1e300), width, 0.0)
        } else {
            (0.0, -start, end)
        };
        Self { peak, below, above }
    }

    /// For the interval less `shift`.
    #[inline]
    pub(crate) fn shifted([start, end, width]: Interval, shift: f64) -> Self {
        Self::new([start - shift, end - shift, width])
    }

    /// The mass over the density at the peak.
    #[inline]
    pub(crate) fn length(&self) -> f64 {
        side_length(self.peak.abs(), self.below) + side_length(self.peak.abs(), self.above)
    }

    pub(crate) fn ln_mass(&self) -> f64 {
        self.length().ln() - 0.5 * (self.peak * self.peak + LN_2PI)
    }

    /// The mean less the peak, and the variance.
    pub(crate) fn moments(&self) -> (f64, f64) {
        let (below, above) = (self.below, self.above);
        let (offset, square) = if below == 0.0 || above == 0.0 {
            let (mean, square) = side_moments(self.peak.abs(), below + above);
            (mean.copysign(above - below), square)
        } else {
            let [left, right] = [below, above].map(|width| side_length(0.0, width));
            let square = |length: f64, width| length / (left + right) * side_moments(0.0, width).1;
            // The difference of the densities at the ends.
            let (near, far) = (below.min(above).min(1e3), below.max(above).min(1e3));
            let fall = (-0.5 * near * near).exp() * (0.5 * (near - far) * (near + far)).exp_m1();
            (
                (fall / (left + right)).abs() * if above < below { -1.0 } else { 1.0 },
                square(left, below) + square(right, above),
            )
        };
        (offset, square - offset * offset)
    }
}

/// Φ(−a)/φ(a), for a ≥ 0.
#[inline]
fn mills_ratio(a: f64) -> f64 {
    match a {
        0.0 => HALF_LINE,
        1e9.. => a.recip(),
        _ => HALF_LINE * error_fc_scaled(a * FRAC_1_SQRT_2),
    }
}

/// The integral of exp(−at − t²/2) from 0 to `width`, for a ≥ 0.
#[inline]
fn side_length(a: f64, width: f64) -> f64 {
    let fall = width * (a + 0.5 * width);
    if width == 0.0 {
        0.0
    } else if fall > NEGLIGIBLE_FALL {
        mills_ratio(a)
    } else if width * (a + 1.0) < 0.125 {
        width * series::<1>(a, width)[0]
    } else {
        mills_ratio(a) - (-fall).exp() * mills_ratio(a + width)
    }
}

/// The means of t and of t² under that integrand.
fn side_moments(a: f64, width: f64) -> (f64, f64) {
    let fall = width * (a + 0.5 * width);
    if fall < 1.0 {
        let [mass, mean, square] = series(a, width);
        return (width * mean / mass, width * width * square / mass);
    }
    let (mean, square) = half_line_moments(a);
    if fall > NEGLIGIBLE_FALL {
        return (mean, square);
    }
    let beyond = (-fall).exp() * mills_ratio(a + width) / mills_ratio(a);
    let (far_mean, far_square) = half_line_moments(a + width);
    (
        (mean - beyond * (width + far_mean)) / (1.0 - beyond),
        (square - beyond * (width * (width + 2.0 * far_mean) + far_square)) / (1.0 - beyond),
    )
}

/// [`side_moments`] for an infinite width.
fn half_line_moments(a: f64) -> (f64, f64) {
    if a < 2.5 {
        let mean = mills_ratio(a).recip() - a;
        return (mean, 1.0 - a * mean);
    }
    // Those differences would cancel. The tails of Laplace's continued fraction for Mills's ratio
    // are the ratios of successive moments, and after n terms its error is about exp(−2a√n).
    let terms = 6 + (60.0 / a + 300.0 / (a * a)) as u32;
    let ratio = (2..terms).rfold(0.0, |rest, k| f64::from(k) / (a + rest));
    let mean = (a + ratio).recip();
    (mean, mean * ratio)
}

/// The integrals of uᵏ exp(−awu − w²u²/2) from 0 to 1, for k below `N`, by Taylor's series. The
/// exponent is at least −1.
fn series<const N: usize>(a: f64, w: f64) -> [f64; N] {
    let (mut sums, mut before, mut term) = ([0.0; N], 0.0, 1.0);
    for power in (1..48).map(f64::from) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum += term / (power + k as f64);
        }
        (before, term) = (term, (a * w * term + w * w * before) * -power.recip());
        if before.abs() + term.abs() < 1e-16 {
            break;
        }
    }
    sums
}
