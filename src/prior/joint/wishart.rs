//! A Wishart prior whose rate follows the sums, by rotations of its factor.
//!
//! While the factor is well conditioned it is held in plain floats. Collinear data, an outlier, or a
//! location far from the data make it long and narrow. Then it is held in two floats, and so is each
//! offset from the location, whose rounding would swamp the narrow directions.

use std::fmt;

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::Spread;
use super::centre::{Centre, plain_coupling};
use super::marginal::{ln_evidence_of_rate, predictive_dof};
use super::precise::{add_centred, write_precise_offset};
use crate::check;
use crate::error::Result;
use crate::family::matrix::{Wishart, WishartForm};
use crate::family::vector::{Radial, Rescaled, StudentRadial, evaluate_once};
use crate::kernel::{Triangle, divide, with_doubles, with_scratch};
use crate::linalg::{
    Allocate, Metric, Spd, check_squarable, ln_product, nan_to_infinity, square_zeros,
};
use crate::memo::Memo;
use crate::special::{Double, DoublesMut, StudentKernel, ln_1p};
use crate::stats::bound::PROMISE_AFTER_REMOVAL;
use crate::stats::{Factor, Step, Sums, SumsMut};

/// What a rotation in plain floats rounds off, as a share of a row's length.
const ROUNDING: f64 = f64::EPSILON;

/// A factor is held in plain floats if it would last so many steps between rebuilds.
const STEPS: f64 = 64.0;

/// A Wishart or an inverse Wishart held by the factor of its rate R, which data add to. (Updating
/// the scale instead would be a downdate, and lose digits.)
#[derive(Clone)]
pub(crate) struct WishartSpread<D: Dim, W>
where
    DefaultAllocator: Allocate<D>,
{
    pub first_dof: f64,
    /// The first scale, held by the factor of the rate, and the length of each row of that.
    pub first_scale: Spd<D>,
    first_lengths: OVector<f64, D>,
    pub family: W,
    /// What the family's factor has rounded off, if that is kept.
    pub low: Option<OMatrix<f64, D, D>>,
    /// A bound on the error in the square of each of its pivots.
    pub error_bound: OVector<f64, D>,
    /// The stretch and the constant of the predictive density. A Gibbs sampler asks every cluster about
    /// each point, and changes few of them.
    predictive_cache: [Memo; 2],
    /// Likewise the constant of a leave-one-out density.
    leave_one_out_cache: Memo,
}

impl<D: Dim, W: WishartForm<D>> WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    pub fn new(mut family: W) -> Self {
        let wishart = family.of_precision_mut();
        wishart.revise(wishart.dof(), |scale| scale.set_form(true));
        let (first_dof, first_scale) = (wishart.dof(), wishart.scale());
        Self {
            first_dof,
            first_lengths: wishart.rate().diagonal().map(f64::sqrt),
            error_bound: OVector::zeros_generic(first_scale.dim_generic(), U1),
            first_scale,
            family,
            low: None,
            predictive_cache: Default::default(),
            leave_one_out_cache: Memo::default(),
        }
    }

    /// The law of the precision.
    #[inline]
    pub fn wishart(&self) -> &Wishart<D> {
        self.family.of_precision()
    }

    /// Distances under the rate R.
    #[inline]
    pub fn rate(&self) -> Triangle<'_> {
        self.wishart().held_scale().triangle().inverse()
    }

    /// ν after data of this weight.
    #[inline]
    pub fn dof_with(&self, weight: Double) -> Result<f64> {
        let (dof, least) = (
            weight.rounded_plus(self.first_dof),
            self.first_lengths.len() - 1,
        );
        check::finite("dof with the weight", nan_to_infinity(dof))?;
        check::require(
            dof > least as f64,
            "dof without this weight",
            dof,
            format_args!("exceed {least} (the dimension less one)"),
        )
    }

    /// Sets the degrees of freedom, and lets `change` work on the factor of the rate.
    #[inline]
    fn revise<T>(&mut self, dof: f64, change: impl FnOnce(&mut Spd<D>) -> T) -> T {
        (self.predictive_cache, self.leave_one_out_cache) = Default::default();
        self.family.of_precision_mut().revise(dof, change)
    }

    /// Copies the factor over one of zeros.
    pub fn write_factor(&self, zeros: &mut Factor<'_>) {
        zeros
            .lower
            .high
            .copy_from_slice(self.wishart().held_scale().held().as_slice());
        if let Some(low) = &self.low {
            zeros.lower.low.copy_from_slice(low.as_slice());
        }
        zeros
            .error_bound
            .copy_from_slice(self.error_bound.as_slice());
    }

    /// Takes a factor for its own, with its low parts unless plain floats are within the `tolerance`.
    fn keep(&mut self, factor: &mut Factor<'_>, dof: f64, tolerance: f64) {
        let is_plain = with_scratch(factor.dim(), |lengths| {
            factor.write_lengths(lengths);
            let is_plain = is_plain(factor.lower.high, lengths, tolerance, 1.0);
            if is_plain {
                Step::judge(
                    (factor.lower.high, factor.error_bound),
                    lengths,
                    (ROUNDING, tolerance),
                    1.0,
                );
            }
            is_plain
        });
        self.set_factor(factor, dof, !is_plain);
    }

    /// Takes a factor for its own, with its low parts if it is to be held `in_two_floats`.
    pub fn set_factor(&mut self, factor: &Factor<'_>, dof: f64, in_two_floats: bool) {
        self.revise(dof, |scale| scale.set_held(factor.lower.high, factor.dim()));
        self.error_bound.copy_from_slice(factor.error_bound);
        if in_two_floats {
            let dim = self.first_scale.dim_generic();
            self.low
                .get_or_insert_with(|| square_zeros(dim))
                .copy_from_slice(factor.lower.low);
        } else {
            self.low = None;
        }
    }

    /// [`Spread::step`] in two floats.
    #[inline(never)]
    fn step_precisely(
        &mut self,
        v: DoublesMut<'_>,
        (weight, dof): (f64, f64),
        lengths: &[f64],
        tolerance: f64,
    ) -> Step {
        // Rotations could overflow beyond this.
        if !lengths.iter().all(|&length| length < 1e300) {
            return Step::Declined;
        }
        let (old_dof, was_plain) = (self.wishart().dof(), self.low.is_none());
        let mut low = self
            .low
            .take()
            .unwrap_or_else(|| square_zeros(self.first_scale.dim_generic()));
        let (wishart, error_bound) = (
            self.family.of_precision_mut(),
            self.error_bound.as_mut_slice(),
        );
        let step = wishart.revise(old_dof, |scale| {
            let lower = Double {
                high: scale.held_mut(),
                low: low.as_mut_slice(),
            };
            Factor { lower, error_bound }.step(v, weight < 0.0, lengths, tolerance)
        });
        self.low = Some(low).filter(|_| step != Step::Declined || !was_plain);
        self.revise(if step == Step::Declined { old_dof } else { dof }, |_| step)
    }

    /// The predictive density, as a function of a distance under the rate.
    #[inline]
    fn predictive(&self, share: f64) -> Rescaled<StudentRadial> {
        let (dof, scale) = (predictive_dof(self.wishart()), self.wishart().held_scale());
        let shrink = self.predictive_cache[0].get_or(|| share.sqrt() * dof.sqrt());
        let ln_normalizer = self.predictive_cache[1].get_or(|| {
            let roots =
                (scale.roots()).map(|root| divide(root, shrink).clamp(f64::MIN_POSITIVE, f64::MAX));
            StudentKernel::new(dof, scale.dim()).ln_normalizer() - ln_product(roots)
        });
        let kernel = StudentKernel::with_normalizer(dof, scale.dim(), ln_normalizer);
        Rescaled(shrink, kernel.into())
    }
}

impl<D: Dim, W: WishartForm<D>> Spread for WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn step(&mut self, sums: Sums<'_>, first: Centre<'_>, x: &[f64], weight: f64) -> Result<Step> {
        let (dim, dof) = (
            self.first_lengths.len(),
            self.dof_with(sums.header.weight + weight.into())?,
        );
        let tolerance = if weight < 0.0 {
            PROMISE_AFTER_REMOVAL
        } else {
            sums.tolerance()
        };
        let pull = plain_coupling(first.strength_beside(sums), sums.header.rounded_total()).sqrt();
        with_scratch(2 * dim, |scratch| {
            let ((v, lengths), axes) = (scratch.split_at_mut(dim), sums.axes());
            let root = first.write_offset(sums, x, weight, v).sqrt();
            v.iter_mut().for_each(|v| *v *= root);
            check_squarable("the weighted offset of x", v)?;
            let (squares, origin, location) = (
                &axes.squares.high[..dim],
                &axes.origin[..dim],
                &first.location[..dim],
            );
            for (axis, (length, own)) in lengths[..dim]
                .iter_mut()
                .zip(self.first_lengths.as_slice())
                .enumerate()
            {
                *length = own
                    + squares[axis].sqrt()
                    + pull * (origin[axis] - location[axis]).abs()
                    + v[axis].abs();
            }
            let scale = self.family.of_precision().held_scale();
            let (lower, remainder) = (
                scale.held().as_slice(),
                if weight < 0.0 {
                    scale.remainder(v).min(1.0 - f64::EPSILON)
                } else {
                    1.0
                },
            );
            if !is_plain(lower, lengths, tolerance, remainder) {
                return Ok(with_doubles(dim, |mut v| {
                    write_precise_offset(sums, first, weight.into(), x, v.reborrow());
                    self.step_precisely(v, (weight, dof), lengths, tolerance)
                }));
            }
            // A removal counts twice, in case it is undone.
            let rounding = if weight < 0.0 {
                2.0 * ROUNDING
            } else {
                ROUNDING
            };
            let step = Step::judge(
                (lower, self.error_bound.as_mut_slice()),
                lengths,
                (rounding, tolerance),
                remainder,
            );
            match step {
                Step::Declined => return Ok(step),
                _ if weight < 0.0 => self.revise(dof, |scale| scale.subtract_outer(v, remainder)),
                _ => self.revise(dof, |scale| scale.add_outer(v)),
            }
            self.low = None;
            Ok(step)
        })
    }

    #[inline]
    fn can_restore(&self) -> bool {
        self.low.is_none()
    }

    #[inline]
    fn restore(&mut self, sums: Sums<'_>, first: Centre<'_>, x: &[f64], weight: f64) {
        with_scratch(self.first_lengths.len(), |v| {
            let root = first.write_offset(sums, x, -weight, v).sqrt();
            v.iter_mut().for_each(|v| *v *= root);
            self.revise(sums.header.weight.rounded_plus(self.first_dof), |scale| {
                scale.add_outer(v)
            });
        });
    }

    fn rebuild(&mut self, sums: Sums<'_>, first: Centre<'_>, location: &mut [f64]) -> Result<()> {
        let (dim, dof) = (location.len(), self.dof_with(sums.header.weight)?);
        sums.check_weight(dof - (dim - 1) as f64)?;
        Factor::with_zeros(dim, |mut factor| {
            if !sums.is_folded() {
                factor
                    .lower
                    .high
                    .copy_from_slice(self.first_scale.held().as_slice());
            }
            if sums.is_empty() {
                self.set_factor(&factor, dof, false);
                location.copy_from_slice(first.location);
                return Ok(());
            }
            let centre = |axis: usize| first.location[axis].into();
            add_centred(
                &mut factor,
                first.strength_beside(sums).into(),
                &centre,
                sums,
                0..0,
            )?;
            self.keep(&mut factor, dof, sums.tolerance());
            let (strength, weight) = (first.strength_beside(sums), sums.header.rounded_total());
            sums.with_moments(|means, _| {
                (0..dim).for_each(|axis| {
                    location[axis] = first.pooled(axis, strength, weight, means.high[axis])
                });
            });
            Ok(())
        })
    }

    fn fold(&self, sums: &mut SumsMut<'_>) -> Result<()> {
        sums.add_rounded_factor(self.first_scale.held().as_slice())
    }

    fn add_batch(&mut self, sums: Sums<'_>, first: Centre<'_>, batch: Sums<'_>) -> Result<Step> {
        if sums.is_empty() {
            return Ok(Step::Declined);
        }
        let dof = self.dof_with(sums.header.weight + batch.header.weight)?;
        Factor::with_zeros(batch.dim(), |mut factor| {
            self.write_factor(&mut factor);
            add_centred(
                &mut factor,
                sums.header.weight + first.strength.into(),
                &first.locations(sums),
                batch,
                0..0,
            )?;
            self.keep(&mut factor, dof, sums.tolerance());
            Ok(factor.status(sums.tolerance().max(batch.tolerance())))
        })
    }

    fn ln_evidence(&self, sums: Sums<'_>, first: Centre<'_>, batch: Sums<'_>) -> Result<f64> {
        self.dof_with(sums.header.weight + batch.header.weight)?;
        let (dim, strength) = (batch.dim(), sums.header.weight + first.strength.into());
        Factor::with_zeros(dim, |mut factor| {
            self.write_factor(&mut factor);
            let [growth, _] = factor.ln_growth([0..dim, 0..0], |factor| {
                add_centred(factor, strength, &first.locations(sums), batch, 0..dim)
            })?;
            Ok(ln_evidence_of_rate(
                self.wishart().dof(),
                batch.weight(),
                &factor,
                0..dim,
                growth,
            ))
        })
    }

    #[inline]
    fn ln_predictive(
        &self,
        sums: Sums<'_>,
        first: Centre<'_>,
        location: &[f64],
        share: f64,
        x: &[f64],
    ) -> f64 {
        let radial = self.predictive(share);
        match self.precise_distance(sums, first, x) {
            Some(distance) => radial.at(distance),
            None => evaluate_once(&self.rate(), location, x, &radial),
        }
    }

    /// With r = 1 − (x − m)ᵀR⁻¹(x − m)/`share`, taking x out leaves r of |R|, and the density is
    /// proportional to r^{(ν−1)/2}. It declines where the subtraction would cost digits.
    #[inline]
    fn ln_predictive_without(&self, location: &[f64], share: f64, x: &[f64]) -> Option<f64> {
        let (wishart, distance) = (
            self.wishart(),
            self.rate().substituted_distance(location, x),
        );
        let dof = predictive_dof(wishart) - 1.0;
        if !(self.low.is_none() && share > 0.1 && distance < 0.9 * share && dof > 1e-3) {
            return None;
        }
        let constant = self.leave_one_out_cache.get_or(|| {
            let ln_det = -wishart.held_scale().ln_det() - x.len() as f64 * (share * dof).ln();
            StudentKernel::new(dof, x.len()).ln_normalizer() - 0.5 * ln_det
        });
        Some(constant + 0.5 * (wishart.dof() - 1.0) * ln_1p(-distance / share))
    }
}

/// Whether a factor whose rows have these `lengths` is so well conditioned that plain floats will do, for
/// a step that leaves a `remainder` of its determinant.
///
/// A rotation's rounding grows with a row's length over its pivot. That of a factoring in plain floats
/// may come to grow with its square, once rows have been taken out.
#[inline(always)]
fn is_plain(lower: &[f64], lengths: &[f64], tolerance: f64, remainder: f64) -> bool {
    let most = (tolerance * remainder / (STEPS * ROUNDING))
        .min((0.25 * PROMISE_AFTER_REMOVAL / ROUNDING * remainder).sqrt());
    let is_wide =
        |(axis, &length): (usize, &f64)| length <= most * lower[axis * (lengths.len() + 1)];
    lengths
        .iter()
        .enumerate()
        .fold(true, |all, row| all & is_wide(row))
}

impl<D: Dim, W: PartialEq> PartialEq for WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.family == other.family
    }
}

impl<D: Dim, W: fmt::Debug> fmt::Debug for WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.family.fmt(f)
    }
}
