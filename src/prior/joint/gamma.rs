//! Gamma priors of precisions, whose rates follow the sums.

use super::Spread;
use super::centre::{Centre, plain_coupling};
use crate::check;
use crate::error::Result;
use crate::family::scalar::{Gamma, StudentT};
use crate::family::vector::StudentRadial;
use crate::family::vector::product_t::ln_kernel_product;
use crate::kernel::with_scratch;
use crate::linalg::{ln_product, nan_to_infinity};
use crate::prior::Precisions;
use crate::special::{
    Double, LN_2PI, clamp_positive, ln_1p_quotient, ln_gamma_ratio_scaled, ln_quotient,
};
use crate::stats::bound::{PROMISE, never_in};
use crate::stats::{Step, Sums, SumsMut};

/// What a step in plain floats and its undoing round off, as a share of a rate.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Independent gammas of one shape α. Each is the prior of the precision of a group of axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GammaSpread<P> {
    pub first_shape: f64,
    pub first_rates: P,
    pub shape: f64,
    pub rates: P,
    /// The number of axes in a group.
    pub group: usize,
    /// A bound on the share of a rate that the sums, and the steps since, have rounded off.
    pub error_bound: f64,
}

impl<P: Precisions> GammaSpread<P> {
    /// The shape and the rates are positive and finite.
    pub fn new(shape: f64, rates: P, group: usize) -> Self {
        Self {
            first_shape: shape,
            first_rates: rates.clone(),
            shape,
            rates,
            group,
            error_bound: 0.0,
        }
    }

    /// The law of a precision with one of the rates.
    #[inline]
    pub fn gamma(&self, rate: f64) -> Gamma {
        Gamma::from_valid_rate(self.shape, rate)
    }

    /// The squared scales β/(α · `share`) of a Gaussian with that share of the precisions.
    pub fn squared_scales(&self, share: f64) -> P {
        self.rates
            .mapped(|rate| clamp_positive(self.whitening(share, rate).powi(-2)))
    }

    #[inline]
    fn whitening(&self, share: f64, rate: f64) -> f64 {
        (share.sqrt() * self.shape.sqrt() / rate.sqrt()).clamp(f64::MIN_POSITIVE, f64::MAX)
    }

    /// Runs `body` on what each rate gains from a `weight` at x, before that joins the `sums`.
    #[inline(always)]
    fn with_gains<T>(
        &mut self,
        sums: Sums<'_>,
        first: Centre<'_>,
        x: &[f64],
        weight: f64,
        body: impl FnOnce(&mut Self, &mut [f64]) -> T,
    ) -> T {
        with_scratch(x.len(), |gains| {
            let factor = 0.5 * first.write_offset(sums, x, weight, gains).copysign(weight);
            for gain in &mut *gains {
                let z = *gain;
                *gain = factor * z * z;
            }
            let gains = pool(gains, self.group);
            body(self, gains)
        })
    }

    /// The shape after data of this weight.
    #[inline(always)]
    fn shape_with(&self, weight: Double) -> Result<f64> {
        let half_group = 0.5 * self.group as f64;
        let shape = self.first_shape + half_group * weight.high;
        match shape.is_finite() && weight.high < 0.0 {
            true => check::positive(
                "the shape without this weight",
                (weight * half_group.into() + self.first_shape.into()).high,
            ),
            false => check::finite("the shape with the weight", shape),
        }
    }
}

impl GammaSpread<f64> {
    /// One gamma for `dim` axes. A rate beyond the range of floats is clamped.
    pub fn shared(gamma: &Gamma, dim: usize) -> Self {
        Self::new(gamma.shape(), clamp_positive(gamma.rate()), dim)
    }

    /// The t of [`ln_predictive`](Spread::ln_predictive), on one axis.
    pub fn student(&self, share: f64, centre: f64) -> StudentT {
        StudentT::from_scale(
            2.0 * self.shape,
            centre,
            self.whitening(share, self.rates).recip(),
        )
        .expect("the parameters stay valid")
    }
}

/// Adds up the `gains` of each group in its first place.
#[inline]
fn pool(gains: &mut [f64], group: usize) -> &mut [f64] {
    if group > 1 {
        gains[0] = gains.iter().sum();
        return &mut gains[..1];
    }
    gains
}

impl<P: Precisions> Spread for GammaSpread<P> {
    #[inline(always)]
    fn step(&mut self, sums: Sums<'_>, first: Centre<'_>, x: &[f64], weight: f64) -> Result<Step> {
        let shape = self.shape_with(sums.header.weight + weight.into())?;
        self.with_gains(sums, first, x, weight, |this, gains| {
            // The share of the rates that the step moves, which bounds what a removal magnifies.
            let (rates, mut fits, mut moved) = (this.rates.numbers_mut(), true, 0.0);
            for (rate, gain) in rates.iter().zip(&*gains) {
                fits &= (1e-290..1e290).contains(&(rate + gain));
                moved = if weight < 0.0 && gain / rate < moved {
                    gain / rate
                } else {
                    moved
                };
            }
            let error_bound = (this.error_bound + ROUNDING) / (1.0 + moved);
            if !(fits && error_bound <= 0.1 * PROMISE && weight <= sums.weight()) {
                return Ok(Step::Declined);
            }
            rates
                .iter_mut()
                .zip(gains)
                .for_each(|(rate, gain)| *rate += *gain);
            (this.shape, this.error_bound) = (shape, error_bound);
            Ok(Step::Done)
        })
    }

    #[inline]
    fn restore(&mut self, sums: Sums<'_>, first: Centre<'_>, x: &[f64], weight: f64) {
        self.shape = self.shape_with(sums.header.weight).unwrap_or(self.shape);
        self.with_gains(sums, first, x, -weight, |this, gains| {
            this.rates
                .numbers_mut()
                .iter_mut()
                .zip(gains)
                .for_each(|(rate, gain)| *rate -= *gain);
        });
    }

    #[inline(never)]
    fn rebuild(&mut self, sums: Sums<'_>, first: Centre<'_>, location: &mut [f64]) -> Result<()> {
        let (dim, shape) = (location.len(), self.shape_with(sums.header.weight)?);
        let (strength, weight) = (first.strength_beside(sums), sums.header.rounded_total());
        sums.with_moments(|means, gains| {
            // A shared rate is folded in evenly, so one axis may then give up more than its part.
            let is_pooled = sums.is_folded() && self.group > 1;
            let is_negative = !is_pooled && gains.iter().any(|&squares| squares < 0.0);
            let coupling = plain_coupling(strength, weight);
            for (axis, gain) in gains.iter_mut().enumerate() {
                let offset = (means.high[axis] - first.location[axis]) + means.low[axis];
                *gain = 0.5 * (*gain + coupling * offset * offset);
            }
            let rates = pool(gains, self.group);
            if !sums.is_folded() {
                rates
                    .iter_mut()
                    .zip(self.first_rates.numbers())
                    .for_each(|(rate, first)| *rate += first);
            }
            if is_negative || rates.iter().any(|&rate| rate <= 0.0) {
                return Err(never_in(format_args!("a rate")));
            }
            if !rates.iter().fold(true, |all, rate| all & rate.is_finite()) {
                check::finite("the rate with the squares of the data", f64::INFINITY)?;
            }
            let squares = |axis: usize| 2.0 * rates[axis.min(rates.len() - 1)];
            let error = sums.greatest_error(squares);
            if sums.header.has_removed {
                sums.check_weight(shape / self.group as f64)?;
                if error > sums.tolerance() {
                    (0..dim).try_for_each(|axis| sums.check_squares(axis, squares(axis)))?;
                }
            }
            (self.shape, self.error_bound) = (shape, error.min(1.0));
            self.rates.numbers_mut().copy_from_slice(rates);
            (0..dim).for_each(|axis| {
                location[axis] = first.pooled(axis, strength, weight, means.high[axis])
            });
            Ok(())
        })
    }

    fn fold(&self, sums: &mut SumsMut<'_>) -> Result<()> {
        let rates = self.first_rates.numbers();
        let squares =
            |axis: usize| Double::from(2.0 * rates[axis / self.group] / self.group as f64);
        sums.add_diagonal(&squares, f64::EPSILON)
    }

    fn ln_evidence(&self, sums: Sums<'_>, first: Centre<'_>, batch: Sums<'_>) -> Result<f64> {
        self.shape_with(sums.header.weight + batch.header.weight)?;
        let (strength, locations) = (first.strength_after(sums), first.locations(sums));
        let coupling = plain_coupling(strength, batch.weight());
        // The h ln α of the gamma functions meets ln β′ before h scales it.
        let (shape, h) = (self.shape, 0.5 * self.group as f64 * batch.weight());
        let ratio = ln_gamma_ratio_scaled(shape, h);
        batch.with_moments(|means, gains| {
            for (axis, gain) in gains.iter_mut().enumerate() {
                let offset = (means.get(axis) - locations(axis)).high;
                *gain = 0.5 * nan_to_infinity(gain.max(0.0) + coupling * offset * offset);
            }
            let loss = |(&rate, &mut gain): (&f64, &mut f64)| {
                let grown = check::finite("the rate with the squares of the data", rate + gain)?;
                Ok(shape * ln_1p_quotient(gain, rate) - ratio
                    + h * (LN_2PI - ln_quotient(shape, grown)))
            };
            let total: Result<f64> = self
                .rates
                .numbers()
                .iter()
                .zip(pool(gains, self.group))
                .map(loss)
                .sum();
            total.map(|total| -nan_to_infinity(total))
        })
    }

    #[inline]
    fn ln_predictive(
        &self,
        _: Sums<'_>,
        _: Centre<'_>,
        location: &[f64],
        share: f64,
        x: &[f64],
    ) -> f64 {
        let whitening = self
            .rates
            .numbers()
            .iter()
            .map(|&rate| self.whitening(share, rate));
        let radial = StudentRadial::new(2.0 * self.shape, self.group, 0.0);
        self.group as f64 * ln_product(whitening.clone())
            + ln_kernel_product(&radial, self.group, whitening, location, x)
    }
}

impl<P: PartialEq> PartialEq for GammaSpread<P> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.rates == other.rates
    }
}
