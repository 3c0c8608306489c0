//! What the Gaussian–Wishart and its inverse learn from data, and say of them.

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::GaussianJoint;
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::matrix::WishartForm;
use crate::family::vector::{
    Linear, MultivariateT, Radial, batch_values, evaluate_batch, evaluate_once,
};
use crate::kernel::{Points, with_slice};
use crate::linalg::{Allocate, AsVector};
use crate::prior::forward::{forward_conjugate, update_methods};
use crate::prior::joint::student;
use crate::special::LN_2PI;
use crate::stats::{GaussianStats, Summed};
use crate::traits::ConjugatePrior;

impl<D: Dim, W: WishartForm<D>> GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// The prior after a batch of weight n, mean x̄ and scatter C:
    ///
    /// κ′ = κ + n, ν′ = ν + n, m′ = m + (n/κ′)(x̄ − m), R′ = R + C + (κn/κ′)(x̄ − m)(x̄ − m)ᵀ.
    pub fn posterior<N: Dim>(&self, stats: &GaussianStats<N>) -> Result<Self>
    where
        DefaultAllocator: Allocate<N>,
    {
        self.joint.posterior(stats.sums()).map(Self::of)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence<N: Dim>(&self, stats: &GaussianStats<N>) -> Result<f64>
    where
        DefaultAllocator: Allocate<N>,
    {
        self.joint.ln_evidence(stats.sums())
    }

    /// The law of the next observation: a t with ν − D + 1 degrees of freedom.
    pub fn predictive(&self) -> MultivariateT<D> {
        student(
            self.joint.spread.wishart(),
            self.location(),
            (self.strength() + 1.0).sqrt() / self.strength().sqrt(),
        )
    }

    /// The log-density of the next observation, in O(D²) and without building the t.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.joint.ln_predictive(x)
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
        self.joint.ln_predictive_without(x)
    }

    update_methods!("O(D²)", x: &(impl AsVector + ?Sized));

    #[inline]
    fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        self.expected_cache.take();
        self.joint.step(x, weight)
    }

    /// E ln N(x | μ, Λ⁻¹) under this law, the score of a point in a variational mixture.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn expected_ln_likelihood(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let x = x.as_entries();
        check::assert_point_length(x.len(), self.dim());
        let (radial, location) = (self.expected_radial(), self.joint.location.as_slice());
        with_slice(x, |x| match self.joint.precise_distance(x) {
            Some(distance) => radial.at(distance),
            None => evaluate_once(&self.joint.spread.rate(), location, x, &radial),
        })
    }

    batch_values!("The [`expected_ln_likelihood`](Self::expected_ln_likelihood)", expected_batch: expected_ln_likelihood_columns, expected_ln_likelihood_columns_into, expected_ln_likelihood_rows, expected_ln_likelihood_rows_into);

    fn expected_batch(&self, points: Points<'_>, mut out: EntriesMut<'_>) -> Result<()> {
        let (radial, location) = (self.expected_radial(), self.joint.location.as_slice());
        evaluate_batch(
            &self.joint.spread.rate(),
            location,
            points,
            &radial,
            out.part(0..out.len()),
        )?;
        if self.joint.is_coarse_for(|_| 0.0) {
            for point in 0..points.count() {
                if let Some(distance) = points.with_point(point, |x| self.joint.precise_distance(x))
                {
                    out[point] = radial.at(distance);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn expected_radial(&self) -> Linear {
        *self.expected_cache.get_or_init(|| {
            let (wishart, per_axis) = (self.joint.spread.wishart(), LN_2PI + 1.0 / self.strength());
            Linear {
                offset: 0.5 * (wishart.mean_ln_det() - self.dim() as f64 * per_axis),
                slope: -0.5 * wishart.dof(),
            }
        })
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
