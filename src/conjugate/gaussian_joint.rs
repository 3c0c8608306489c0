//! The updates of the Gaussian–Wishart and the Gaussian–inverse-Wishart.

use nalgebra::{DVectorViewMut, DefaultAllocator, Dim, Dyn, OVector};

use super::GaussianStats;
use crate::check;
use crate::error::Result;
use crate::linalg::kernel::{Points, weighted_mean, with_scratch, with_slice};
use crate::linalg::{Allocate, AsVector, check_remainder, with_checked_copy};
use crate::matrix::{Evidence, GaussianJoint, WishartForm};
use crate::special::{LN_2PI, ln_1p_quotient};
use crate::traits::ConjugatePrior;
use crate::vector::{Linear, MultivariateT, batch_values, evaluate_batch, evaluate_once};

impl<D: Dim, W: WishartForm<D>> GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    /// The prior after a batch of weight n, mean x̄ and scatter C:
    ///
    /// κ′ = κ + n, ν′ = ν + n, m′ = m + (n/κ′)(x̄ − m), R′ = R + C + (κn/κ′)(x̄ − m)(x̄ − m)ᵀ.
    pub fn posterior(&self, stats: &GaussianStats<D>) -> Result<Self> {
        Ok(self.updated(stats)?.0)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, stats: &GaussianStats<D>) -> Result<f64> {
        let (posterior, Some(evidence)) = self.updated(stats)? else {
            return Ok(0.0);
        };
        let of_mean = 0.5 * self.dim() as f64 * ln_1p_quotient(stats.weight, self.strength);
        Ok(evidence.ln_value(posterior.spread.wishart()) - of_mean)
    }

    fn updated(&self, stats: &GaussianStats<D>) -> Result<(Self, Option<Evidence>)> {
        check::dimension("stats", stats.dim(), self.dim())?;
        let mut posterior = self.clone();
        if stats.weight == 0.0 {
            return Ok((posterior, None));
        }
        let mut v = stats.mean();
        self.deviation(stats.weight, v.as_mut_slice())?;
        let evidence = posterior.spread.add_scatter(
            stats.weight,
            &stats.scatter(),
            "the weighted offset of the mean",
            v.as_mut_slice(),
        )?;
        posterior.move_towards(stats.weight, stats.mean.as_slice());
        Ok((posterior, Some(evidence)))
    }

    /// Turns x into the v whose outer product R gains, or for a negative weight loses.
    #[inline]
    fn deviation(&self, weight: f64, x: &mut [f64]) -> Result<()> {
        let strength = check::finite("strength with the weight", self.strength + weight)?;
        let (small, large) = (
            weight.abs().min(self.strength),
            weight.abs().max(self.strength),
        );
        let factor = (small * (large / strength)).sqrt();
        x.iter_mut()
            .zip(self.location.as_slice())
            .for_each(|(x, m)| *x = factor * (*x - m));
        Ok(())
    }

    #[inline]
    fn move_towards(&mut self, weight: f64, x: &[f64]) {
        for (m, &x) in self.location.as_mut_slice().iter_mut().zip(x) {
            *m = weighted_mean((self.strength, *m), (weight, x));
        }
        self.strength += weight;
    }

    /// The law of the next observation: a t with ν − D + 1 degrees of freedom.
    pub fn predictive(&self) -> MultivariateT<D> {
        self.student((self.strength + 1.0).sqrt() / self.strength.sqrt())
    }

    /// The log-density of the next observation, in O(D²) and without building the t.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let x = x.as_vector();
        check::assert_point_length(x.len(), self.dim());
        with_slice(x, |x| {
            self.spread.ln_student(
                self.strength / (self.strength + 1.0),
                self.location.as_slice(),
                x,
            )
        })
    }

    /// Takes in one observation, in O(D²).
    pub fn observe(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.observe_weighted(x, 1.0)
    }

    /// Takes in an observation that counts `weight` times.
    pub fn observe_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        self.step(x, check::non_negative("weight", weight)?)
    }

    /// Takes one observation back out, in O(D²).
    ///
    /// That cancels digits by nature. It refuses, and changes nothing, if fewer than six would
    /// remain, as after a far outlier. Then rebuild from the remaining data.
    pub fn forget(&mut self, x: &(impl AsVector + ?Sized)) -> Result<()> {
        self.forget_weighted(x, 1.0)
    }

    /// Undoes [`observe_weighted`](Self::observe_weighted), as [`forget`](Self::forget) does.
    pub fn forget_weighted(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        check::non_negative("weight", weight)?;
        check::require(
            weight <= self.strength,
            "weight",
            weight,
            format_args!("be below the strength, {}", self.strength),
        )?;
        check_remainder(
            "the strength",
            (self.strength - weight) / (self.strength + self.spread.released),
        )?;
        self.step(x, -weight)
    }

    fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        with_checked_copy("x", x, self.dim(), |x| {
            if weight == 0.0 {
                return Ok(());
            }
            with_scratch(x.len(), |v| {
                v.copy_from_slice(x);
                self.deviation(weight, v)?;
                if weight > 0.0 {
                    self.spread.add(weight, "the weighted offset of x", v)
                } else {
                    self.spread.subtract(-weight, v)
                }
            })?;
            self.move_towards(weight, x);
            Ok(())
        })
    }

    /// E ln N(x | μ, Λ⁻¹) under this law, the score of a point in a variational mixture.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn expected_ln_likelihood(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let x = x.as_vector();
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

    fn expected_batch(
        &self,
        points: Points<'_>,
        out: DVectorViewMut<'_, f64, Dyn, Dyn>,
    ) -> Result<()> {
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

    fn posterior(&self, stats: &Self::Stats) -> Result<Self> {
        self.posterior(stats)
    }

    fn ln_evidence(&self, stats: &Self::Stats) -> Result<f64> {
        self.ln_evidence(stats)
    }

    fn predictive(&self, (): &()) -> Result<Self::Predictive> {
        Ok(self.predictive())
    }

    fn ln_predictive(&self, x: &Self::Observation) -> f64 {
        self.ln_predictive(x)
    }

    fn observe_weighted(&mut self, x: &Self::Observation, weight: f64) -> Result<()> {
        self.observe_weighted(x, weight)
    }

    fn forget_weighted(&mut self, x: &Self::Observation, weight: f64) -> Result<()> {
        self.forget_weighted(x, weight)
    }
}
