//! The shift and stretch that the Gaussian, the Laplace and the t share.

use std::f64::consts::LN_2;

/// The map z ↦ location + scale · z, for a finite location and a positive, finite scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LocationScale {
    pub(crate) location: f64,
    pub(crate) scale: f64,
    pub(crate) ln_scale: f64,
    reciprocal: f64,
}

impl LocationScale {
    #[inline]
    pub(crate) fn new(location: f64, scale: f64) -> Self {
        Self {
            location,
            scale,
            ln_scale: scale.ln(),
            reciprocal: scale.recip(),
        }
    }

    /// The z of `x`.
    #[inline]
    pub(crate) fn standardize(&self, x: f64) -> f64 {
        let z = (x - self.location) * self.reciprocal;
        if z.is_finite() {
            z
        } else {
            self.standardize_slowly(x)
        }
    }

    /// For a difference or a reciprocal that overflows where z may not.
    #[cold]
    fn standardize_slowly(&self, x: f64) -> f64 {
        match x - self.location {
            offset if offset.is_finite() => offset / self.scale,
            _ => 2.0 * ((0.5 * x - 0.5 * self.location) / self.scale),
        }
    }

    /// ln |z|, also where z is beyond the range of floats.
    pub(crate) fn ln_distance(&self, x: f64) -> f64 {
        (0.5 * x - 0.5 * self.location).abs().ln() + LN_2 - self.ln_scale
    }

    /// The x of `z`.
    #[inline]
    pub(crate) fn restore(&self, z: f64) -> f64 {
        self.location + self.scale * z
    }

    /// The draw at `offset` from the location. One that overflows is the nearest finite float.
    #[inline]
    pub(crate) fn draw_at(&self, offset: f64) -> f64 {
        (self.location + offset).clamp(f64::MIN, f64::MAX)
    }
}
