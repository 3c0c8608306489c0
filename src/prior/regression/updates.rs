//! What the regression prior learns from data.
//!
//! With V⁻¹ = LLᵀ and Ψ = MMᵀ, the prior counts as the rows \[Lᵀ LᵀB₀\] and \[0 Mᵀ\]. One factor holds
//! those and the data's rows \[x y\], and its blocks give every parameter of the posterior.

use nalgebra::{DefaultAllocator, Dim, OVector};

use super::{MatrixGaussianInverseWishart, Parameters};
use crate::check;
use crate::error::Result;
use crate::family::vector::MultivariateT;
use crate::kernel::{with_fused, with_scratch};
use crate::linalg::{Allocate, AsVector, nan_to_infinity};
use crate::prior::forward::{forward_conjugate, update_methods};
use crate::prior::joint::ln_evidence_of_rate;
use crate::special::Double;
use crate::stats::bound::{PROMISE_AFTER_REMOVAL, never_in};
use crate::stats::rows::{check_lengths, check_row, with_row, write_weighted};
use crate::stats::{CERTAIN, Factor, RegressionStats, Step, Sums, SumsMut, solve_coefficients};
use crate::traits::ConjugatePrior;

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// The prior after a batch of weight n:
    ///
    /// V′⁻¹ = V⁻¹ + XᵀX, B′ = V′(V⁻¹B₀ + XᵀY), ν′ = ν + n,
    /// Ψ′ = Ψ + (Y − XB′)ᵀ(Y − XB′) + (B′ − B₀)ᵀV⁻¹(B′ − B₀).
    pub fn posterior<L: Dim, Q: Dim>(&self, stats: &RegressionStats<L, Q>) -> Result<Self>
    where
        DefaultAllocator: Allocate<L, Q>,
    {
        check::shape("stats", stats.shape(), self.shape())?;
        let mut posterior = self.clone();
        if stats.weight() > 0.0 {
            posterior.now = posterior.design.change(|sums, factor| {
                add_batch(factor, stats, 0..0)?;
                stats.design.with_sums(|batch| sums.merge("stats", batch))?;
                let step = factor.status(sums.read().tolerance());
                self.first.refreshed(step, sums, factor)
            })?;
        }
        Ok(posterior)
    }

    /// The log marginal likelihood of the responses of a batch, given its regressors.
    pub fn ln_evidence<L: Dim, Q: Dim>(&self, stats: &RegressionStats<L, Q>) -> Result<f64>
    where
        DefaultAllocator: Allocate<L, Q>,
    {
        check::shape("stats", stats.shape(), self.shape())?;
        if stats.weight() == 0.0 {
            return Ok(0.0);
        }
        let ((k, p), dof) = (self.shape(), self.inverse_wishart().dof());
        check::finite("dof with the weight", dof + stats.weight())?;
        self.design.with_copy(|_, factor| {
            let [of_rows, of_noise] = factor.ln_growth([0..k, k..k + p], |factor| {
                add_batch(factor, stats, k..k + p)
            })?;
            check_range(factor)?;
            Ok(
                ln_evidence_of_rate(dof, stats.weight(), factor, k..k + p, of_noise)
                    - 0.5 * p as f64 * of_rows,
            )
        })
    }

    update_methods!(all "O((k + p)²)", x: &(impl AsVector + ?Sized), y: &(impl AsVector + ?Sized));

    fn step(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
        weight: f64,
    ) -> Result<()> {
        with_row(x, y, self.shape(), weight, |row| {
            self.now = self.design.revise(|sums, factor| {
                let step = add_row(sums, factor, row, weight)?;
                self.first.refreshed(step, sums, factor)
            })?;
            Ok(())
        })
    }

    /// The parameters, free of the rounding that their history has left.
    pub(super) fn rebuilt(&self) -> Parameters<K, P> {
        let fresh = self.design.with_copy(|sums, factor| {
            self.first.rebuild(sums.read(), factor)?;
            self.first.after(sums.read(), factor)
        });
        fresh.unwrap_or_else(|_| self.now.clone())
    }
}

impl<K: Dim, P: Dim> Parameters<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// Writes the factor of the prior's rows over one of zeros.
    pub(super) fn write_factor(&self, zeros: &mut Factor<'_>) {
        let ((k, p), size) = (self.coefficients.shape(), zeros.dim());
        let (rows, noise) = (self.rows.held(), self.noise.inverse.held_scale().held());
        with_fused(
            #[inline(always)]
            || {
                for j in 0..k {
                    zeros.lower.high[j * size..][..k]
                        .copy_from_slice(&rows.as_slice()[j * k..][..k]);
                    for response in 0..p {
                        let mut sum = Double::ZERO;
                        for i in j..k {
                            sum = sum
                                + Double::product(rows[(i, j)], self.coefficients[(i, response)]);
                        }
                        zeros.lower.set(k + response + j * size, sum);
                    }
                }
            },
        );
        for (j, column) in (k..).zip(noise.as_slice().chunks_exact(p)) {
            zeros.lower.high[j * size + k..][..p].copy_from_slice(column);
        }
    }

    /// [`after`](Self::after), once the `sums` have changed and the `factor` has taken a `step`.
    fn refreshed(
        &self,
        step: Step,
        sums: &mut SumsMut<'_>,
        factor: &mut Factor<'_>,
    ) -> Result<Self> {
        check_lengths(sums.read())?;
        // Where a rebuild cannot hold rows of very different sizes, rotations have. If they
        // declined, the row may be one that went into the first parameters.
        if step != Step::Done
            && let Err(error) = self.rebuild(sums.read(), factor)
            && step == Step::Declined
        {
            if sums.read().may_be_rows() {
                return Err(error);
            }
            self.fold(sums)?;
            self.rebuild(sums.read(), factor)?;
        }
        self.after(sums.read(), factor)
    }

    /// Makes the `factor` afresh, from these first parameters and the `sums`. A failure changes nothing.
    fn rebuild(&self, sums: Sums<'_>, factor: &mut Factor<'_>) -> Result<()> {
        sums.check_weight(self.dof_after(sums)? - (self.noise.dim() - 1) as f64)?;
        Factor::with_zeros(sums.dim(), |mut fresh| {
            if !sums.is_folded() {
                self.write_factor(&mut fresh);
            }
            if !sums.is_empty() {
                fresh.add_products(sums, 0..0)?;
                if !fresh.is_definite() || sums.header.rounded_total() <= 0.0 {
                    return Err(never_in(format_args!("the sums of products")));
                }
                sums.check_factor(fresh.lower.high, sums.dim())?;
            }
            factor.lower.update(|at, _| fresh.lower.get(at));
            factor.error_bound.copy_from_slice(fresh.error_bound);
            Ok(())
        })
    }

    /// Takes these first parameters into the `sums`, unless they are in.
    pub(crate) fn fold(&self, sums: &mut SumsMut<'_>) -> Result<()> {
        let size = sums.read().dim();
        if sums.read().is_folded() {
            return Ok(());
        }
        Factor::with_zeros(size, |mut first| {
            self.write_factor(&mut first);
            with_scratch(size, |zero| sums.fold(zero, CERTAIN))?;
            sums.add_rounded_factor(first.lower.high)
        })
        .map_err(|_| never_in(format_args!("the data")))
    }

    fn dof_after(&self, sums: Sums<'_>) -> Result<f64> {
        let (dof, least) = (
            nan_to_infinity((sums.header.weight + self.noise.dof().into()).high),
            self.noise.dim() - 1,
        );
        check::finite("dof with the weight", dof)?;
        check::require(
            dof > least as f64,
            "dof without this weight",
            dof,
            format_args!("exceed {least} (the dimension less one)"),
        )?;
        Ok(dof)
    }

    /// The parameters that follow from these first ones, given the `sums` and the `factor` of both.
    pub(crate) fn after(&self, sums: Sums<'_>, factor: &Factor<'_>) -> Result<Self> {
        let (mut now, k) = (self.clone(), self.rows.dim());
        if sums.is_empty() {
            return Ok(now);
        }
        check_range(factor)?;
        solve_coefficients(factor, k, now.coefficients.as_mut_slice())?;
        now.set_spreads(factor, self.dof_after(sums)?);
        Ok(now)
    }

    /// Takes V and Ψ from the two diagonal blocks of a `factor`.
    pub(super) fn set_spreads(&mut self, factor: &Factor<'_>, dof: f64) {
        let (lower, size) = (&*factor.lower.high, factor.dim());
        self.rows.set_held(lower, size);
        let noise = &lower[self.rows.dim() * (size + 1)..];
        (self.noise.inverse).revise(dof, |scale| scale.set_held(noise, size));
    }
}

/// Refuses a factor that has overflowed.
fn check_range(factor: &Factor<'_>) -> Result<()> {
    check::finite(
        "a weighted coefficient or residual",
        if factor.is_definite() {
            0.0
        } else {
            f64::INFINITY
        },
    )
    .map(drop)
}

/// Adds a row to the sums, and offers it to the factor. A negative weight takes it out.
fn add_row(
    sums: &mut SumsMut<'_>,
    factor: &mut Factor<'_>,
    row: &[f64],
    weight: f64,
) -> Result<Step> {
    let before = sums.read();
    check_row(before, row, weight)?;
    let step = with_scratch(3 * row.len(), |scratch| {
        let (lengths, v) = scratch.split_at_mut(row.len());
        let mut v = Double::halves_mut(v);
        write_weighted(row, weight.abs(), &mut v);
        factor.write_lengths(lengths);
        lengths
            .iter_mut()
            .zip(&*v.high)
            .for_each(|(length, v)| *length += v.abs());
        match weight > 0.0 {
            true => factor.step(v, false, lengths, before.tolerance()),
            false if before.can_give_up(row, -weight) => {
                factor.step(v, true, lengths, PROMISE_AFTER_REMOVAL)
            }
            false => Step::Declined,
        }
    });
    let flat_axes = |sums: Sums<'_>| {
        sums.axes()
            .square_error
            .iter()
            .filter(|&&error| error == 0.0)
            .count()
    };
    let were_flat = flat_axes(before);
    sums.add(row, weight);
    // Where the rows that are left say nothing, a coefficient is exactly the prior's. Only the sums know.
    let is_silent = sums.header.count < row.len() as i64 || flat_axes(sums.read()) > were_flat;
    Ok(if weight < 0.0 && step == Step::Done && is_silent {
        Step::Stale
    } else {
        step
    })
}

/// Adds a batch to the factor. The growth of the `watched` pivots keeps its digits.
fn add_batch<K: Dim, P: Dim>(
    factor: &mut Factor<'_>,
    stats: &RegressionStats<K, P>,
    watched: std::ops::Range<usize>,
) -> Result<()>
where
    DefaultAllocator: Allocate<K, P>,
{
    if stats.keeps_factor {
        return stats.with_factor(factor.dim(), |_, rows, _| {
            factor.add_factor(rows);
            Ok(())
        });
    }
    stats.design.with_sums(|sums| {
        factor.add_products(sums, watched)?;
        check_range(factor)?;
        sums.check_factor(factor.lower.high, factor.dim())
    })
}

impl<K: Dim, P: Dim> ConjugatePrior for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type Stats = RegressionStats<K, P>;
    type Observation = (OVector<f64, K>, OVector<f64, P>);
    type Given = OVector<f64, K>;
    type Predictive = MultivariateT<P>;

    forward_conjugate!(given, (x, y) => x, y);
}
