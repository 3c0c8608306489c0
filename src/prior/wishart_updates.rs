//! The updates of the Gaussian–Wishart and the Gaussian–inverse-Wishart.

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::forward::{forward_conjugate, update_methods};
use super::joint::Joint;
use super::{GaussianJoint, Running};
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::matrix::WishartForm;
use crate::family::vector::{Linear, MultivariateT, batch_values, evaluate_batch, evaluate_once};
use crate::kernel::{Points, with_slice};
use crate::linalg::{Allocate, AsVector};
use crate::special::LN_2PI;
use crate::stats::GaussianStats;
use crate::stats::scatter::Summarise;
use crate::traits::ConjugatePrior;

impl<D: Dim, W: WishartForm<D>> Joint for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Spread = Running<D, W>;

    #[inline]
    fn parts(&self) -> (&[f64], f64, &Self::Spread) {
        (self.location.as_slice(), self.strength, &self.spread)
    }

    #[inline]
    fn parts_mut(&mut self) -> (&mut [f64], &mut f64, &mut Self::Spread) {
        (
            self.location.as_mut_slice(),
            &mut self.strength,
            &mut self.spread,
        )
    }
}

impl<D: Dim, W: WishartForm<D>> GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// The prior after a batch of weight n, mean x̄ and scatter C:
    ///
    /// κ′ = κ + n, ν′ = ν + n, m′ = m + (n/κ′)(x̄ − m), R′ = R + C + (κn/κ′)(x̄ − m)(x̄ − m)ᵀ.
    pub fn posterior(&self, stats: &GaussianStats<D>) -> Result<Self> {
        Ok(self.updated(stats.summary())?.0)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &GaussianStats<D>) -> Result<f64> {
        Ok(self.updated(stats.summary())?.1)
    }

    /// The law of the next observation: a t with ν − D + 1 degrees of freedom.
    pub fn predictive(&self) -> MultivariateT<D> {
        self.spread.student(
            self.location(),
            (self.strength + 1.0).sqrt() / self.strength.sqrt(),
        )
    }

    /// The log-density of the next observation, in O(D²) and without building the t.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_next(x)
    }

    /// The log-density of an observation that is already in, given all the others. It is
    /// [`ln_predictive`](Self::ln_predictive) after [`forget`](Self::forget), and fails where that
    /// does, but it changes nothing and is several times quicker.
    ///
    /// ```
    /// use bartlett::nalgebra::Matrix2;
    /// use bartlett::prelude::*;
    ///
    /// let mut belief = GaussianWishart::new([0.0, 0.0], 1.0, Wishart::from_rate(4.0, Matrix2::identity())?)?;
    /// let before = belief.ln_predictive(&[0.5, -1.0]);
    /// belief.observe(&[0.5, -1.0])?;
    /// assert!((belief.ln_predictive_without(&[0.5, -1.0])? - before).abs() < 1e-14);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn ln_predictive_without(&self, x: &(impl AsVector + ?Sized)) -> Result<f64> {
        let (point, location) = (x.as_entries(), self.location.as_slice());
        check::length("x", point.len(), self.dim())?;
        let share = (self.strength - 1.0) / self.strength;
        if let Some(value) = with_slice(point, |x| {
            self.spread.ln_student_without(share, location, x)
        }) {
            return Ok(value);
        }
        let mut others = self.clone();
        others.forget(x)?;
        Ok(others.ln_predictive(x))
    }

    update_methods!("O(D²)", x: &(impl AsVector + ?Sized));

    /// E ln N(x | μ, Λ⁻¹) under this law, the score of a point in a variational mixture.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn expected_ln_likelihood(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let x = x.as_entries();
        check::assert_point_length(x.len(), self.dim());
        with_slice(x, |x| {
            evaluate_once(
                &self.spread.rate(),
                self.location.as_slice(),
                x,
                &self.expected_radial(),
            )
        })
    }

    batch_values!("The [`expected_ln_likelihood`](Self::expected_ln_likelihood)", expected_batch: expected_ln_likelihood_columns, expected_ln_likelihood_columns_into, expected_ln_likelihood_rows, expected_ln_likelihood_rows_into);

    fn expected_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        evaluate_batch(
            &self.spread.rate(),
            self.location.as_slice(),
            points,
            &self.expected_radial(),
            out,
        )
    }

    fn expected_radial(&self) -> Linear {
        let wishart = self.spread.wishart();
        let offset =
            0.5 * (wishart.mean_ln_det() - self.dim() as f64 * (LN_2PI + 1.0 / self.strength));
        Linear {
            offset,
            slope: -0.5 * wishart.dof(),
        }
    }
}

impl<D: Dim, W: WishartForm<D>> ConjugatePrior for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Stats = GaussianStats<D>;
    type Observation = OVector<f64, D>;
    type Given = ();
    type Predictive = MultivariateT<D>;

    forward_conjugate!(x => x);
}
