//! The truncated Gaussian: its masses and moments in closed form, and its draws.

use rand::Rng;

use super::Truncated;
use super::mass::{Anchor, Continuous, Masses};
use crate::family::scalar::Gaussian;
use crate::special::{Interval, TruncatedNormal};

/// On an interval narrower than this many deviations, the density has a slope but no curvature.
const NARROWEST: f64 = 1e-100;

impl Gaussian {
    /// The law on `interval` in standard units, and that unit. It is σ, unless the square of the
    /// width would underflow in σ.
    #[inline(always)]
    fn standardize_interval(&self, [start, end, width]: Interval) -> (TruncatedNormal, f64) {
        let (axis, std_dev) = (self.axis(), self.std_dev());
        if width < NARROWEST * std_dev {
            let (peak, unit) = (self.mean().clamp(start, end), width / NARROWEST);
            let slope = axis.standardize(peak) * (unit / std_dev);
            let [start, end] = [start, end].map(|x| slope + (x - peak) / unit);
            return (TruncatedNormal::new([start, end, NARROWEST]), unit);
        }
        let reach = |x: f64| {
            if x.is_finite() {
                axis.standardize(x)
            } else {
                x
            }
        };
        (
            TruncatedNormal::new([reach(start), reach(end), width / std_dev]),
            std_dev,
        )
    }
}

impl Continuous for Gaussian {}

impl Masses for Gaussian {
    #[inline]
    fn slope(&self, x: f64) -> f64 {
        self.ln_pdf_with_gradient(x).1
    }

    #[inline]
    fn support(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    #[inline]
    fn median(&self) -> f64 {
        self.mean()
    }

    #[inline]
    fn ln_pdf_change(&self, from: Anchor, x: f64, offset: f64) -> f64 {
        let z = self.axis().standardize(from.x).clamp(f64::MIN, f64::MAX);
        let step = match offset.is_finite() {
            true => offset / self.std_dev(),
            false => self.axis().standardize(x) - z,
        };
        -step * (z + 0.5 * step)
    }

    #[inline(always)]
    fn ln_length(&self, _: Anchor, interval: Interval) -> f64 {
        let (standard, unit) = self.standardize_interval(interval);
        match standard.length() {
            length if (length * unit).is_normal() => (length * unit).ln(),
            length => length.ln() + unit.ln(),
        }
    }

    #[inline]
    fn sample_within<R: Rng + ?Sized>(truncated: &Truncated<Self>, rng: &mut R) -> f64 {
        let (standard, unit) = truncated.standard();
        truncated.nearest(truncated.anchor.x + unit * standard.sample_offset(rng))
    }
}

impl Truncated<Gaussian> {
    #[inline(always)]
    fn standard(&self) -> (TruncatedNormal, f64) {
        let [start, end] = self.ends;
        self.family.standardize_interval([start, end, end - start])
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        let (standard, unit) = self.standard();
        self.anchor.x + unit * standard.moments().0
    }

    /// The variance.
    pub fn variance(&self) -> f64 {
        let (standard, unit) = self.standard();
        unit * standard.moments().1 * unit
    }

    /// The mode: the point of the interval that is nearest to the Gaussian's mean.
    pub fn mode(&self) -> f64 {
        self.anchor.x
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        let standard = self.standard().0;
        let (offset, variance) = standard.moments();
        self.ln_length + offset * (standard.peak + 0.5 * offset) + 0.5 * variance
    }
}
