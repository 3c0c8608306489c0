//! A belief about a Gaussian's spread, whatever its structure, as the updates see it.

use std::fmt::Debug;

use nalgebra::{DefaultAllocator, Dim};

use super::Running;
use super::{Precisions, RunningGamma};
use crate::error::Result;
use crate::family::matrix::WishartForm;
use crate::linalg::Allocate;
use crate::stats::scatter::Summary;

const OFFSET_OF_MEAN: &str = "the weighted offset of the mean";
const OFFSET_OF_POINT: &str = "the weighted offset of x";

/// Degrees of freedom ν and a rate R, to which centred data add. A failure changes nothing.
pub trait Spread: Clone + Debug + PartialEq {
    /// The most weight that has been in, less what is in now.
    fn released(&self) -> f64;

    /// Adds `weight` to ν and vvᵀ to R, or for a negative weight takes both out.
    fn step(&mut self, weight: f64, v: &mut [f64]) -> Result<()>;

    /// Adds the weight of `stats` to ν, and its scatter and vvᵀ to R. Returns their log-evidence.
    fn add_batch(&mut self, stats: Summary<'_>, v: &mut [f64]) -> Result<f64>;

    /// The log-density at x of a Gaussian at `centre` whose precision is `share` of the unknown one.
    fn ln_predictive(&self, share: f64, centre: &[f64], x: &[f64]) -> f64;
}

impl<D: Dim, W: WishartForm<D>> Spread for Running<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn released(&self) -> f64 {
        self.released
    }

    #[inline]
    fn step(&mut self, weight: f64, v: &mut [f64]) -> Result<()> {
        if weight > 0.0 {
            self.add(weight, OFFSET_OF_POINT, v)
        } else {
            self.subtract(-weight, v)
        }
    }

    fn add_batch(&mut self, stats: Summary<'_>, v: &mut [f64]) -> Result<f64> {
        self.add_scatter(
            stats.ledger.weight,
            &stats.dense_scatter(),
            OFFSET_OF_MEAN,
            v,
        )
    }

    #[inline]
    fn ln_predictive(&self, share: f64, centre: &[f64], x: &[f64]) -> f64 {
        self.ln_student(share, centre, x)
    }
}

impl<P: Precisions> Spread for RunningGamma<P> {
    #[inline]
    fn released(&self) -> f64 {
        self.released
    }

    #[inline]
    fn step(&mut self, weight: f64, v: &mut [f64]) -> Result<()> {
        v.iter_mut().for_each(|v| *v = 0.5 * v.powi(2));
        if weight > 0.0 {
            self.add(weight, v)
        } else {
            self.subtract(-weight, v)
        }
    }

    fn add_batch(&mut self, stats: Summary<'_>, v: &mut [f64]) -> Result<f64> {
        for (axis, v) in v.iter_mut().enumerate() {
            *v = 0.5 * *v * *v + 0.5 * stats.squares(axis);
        }
        let ln_evidence = self.ln_evidence(stats.ledger.weight, v);
        self.add(stats.ledger.weight, v).map(|()| ln_evidence)
    }

    #[inline]
    fn ln_predictive(&self, share: f64, centre: &[f64], x: &[f64]) -> f64 {
        self.ln_student(share, centre, x)
    }
}
