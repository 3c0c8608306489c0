//! How far a point or another prior lies from a Gaussian–Wishart, where rounded parameters would not tell.

use nalgebra::{DefaultAllocator, Dim};

use super::precise::precise_distance;
use super::{Centre, Joint, WishartSpread};
use crate::check;
use crate::error::Result;
use crate::family::matrix::WishartForm;
use crate::family::vector::{Linear, evaluate_once};
use crate::linalg::{Allocate, nan_to_infinity};
use crate::special::Double;
use crate::stats::{Factor, Flat, Sums};

/// The rounding of a location shows in the twelfth digit once it lies so many standard deviations from 0.
const FAR: f64 = 1e3;

impl<D: Dim, W: WishartForm<D>, X: Flat + Clone, A: Flat + Clone, C: Flat + Clone>
    Joint<X, A, C, WishartSpread<D, W>>
where
    DefaultAllocator: Allocate<D>,
{
    /// Whether the rounding of m exceeds both the promise and that of a point with these `entries`. An
    /// outlier does that to the other rows.
    #[inline]
    pub fn is_coarse_for(&self, entries: impl Fn(usize) -> f64) -> bool {
        let (wishart, location) = (self.spread.wishart(), self.location.numbers());
        self.spread.low.is_some() && {
            let (mut roots, far) = (
                wishart.held_scale().roots().enumerate(),
                FAR / wishart.dof().sqrt(),
            );
            roots.any(|(axis, root)| location[axis].abs() > far * root + 2.0 * entries(axis).abs())
        }
    }

    /// (x − m)ᵀR⁻¹(x − m) in two floats, if m [is too coarse](Self::is_coarse_for) for x.
    #[inline]
    pub fn precise_distance(&self, x: &[f64]) -> Option<f64> {
        self.is_coarse_for(|axis| x[axis])
            .then(|| (self.spread).precise_distance(self.sums.read(), self.first(), x))?
    }

    /// The divergence of the `other`'s Wishart from this one's, and its location's distance under this rate.
    pub fn divergence_and_distance(&self, other: &Self) -> Result<(f64, f64)> {
        let (wishart, dim) = (self.spread.wishart(), self.dim());
        check::dimension("other", other.dim(), dim)?;
        if self.spread.low.is_none() && other.spread.low.is_none() {
            let (own, others) = (self.location.numbers(), other.location.numbers());
            let distance = evaluate_once(&self.spread.rate(), own, others, &Linear::IDENTITY);
            return Ok((wishart.kl_divergence(other.spread.wishart())?, distance));
        }
        let (own, other) = (self.settled(), other.settled());
        Factor::with_zeros(dim, |mut rate| {
            own.spread.write_factor(&mut rate);
            let location = other.first().locations(other.sums.read());
            let distance =
                precise_distance(own.sums.read(), own.first(), rate.lower.tail(0), location);
            Factor::with_zeros(dim, |mut others| {
                other.spread.write_factor(&mut others);
                rate.diagonalize(&mut others);
                let others = other.spread.wishart().with_held(others.lower.high, dim);
                let divergence = wishart
                    .with_held(rate.lower.high, dim)
                    .kl_divergence(&others)?;
                Ok((divergence, nan_to_infinity(distance)))
            })
        })
    }
}

impl<D: Dim, W: WishartForm<D>> WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// (x − m)ᵀR⁻¹(x − m) in two floats, if the factor is held so and the result is finite.
    #[inline]
    pub(super) fn precise_distance(
        &self,
        sums: Sums<'_>,
        first: Centre<'_>,
        x: &[f64],
    ) -> Option<f64> {
        let lower = Double {
            high: self.rate().lower,
            low: self.low.as_ref()?.as_slice(),
        };
        let x = &x[..first.location.len()];
        Some(precise_distance(sums, first, lower, |axis| x[axis].into())).filter(|q| q.is_finite())
    }
}
