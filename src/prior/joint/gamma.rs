//! Gamma priors of precisions, whose rates follow the sums.

use super::{Centre, Spread, plain_coupling};
use crate::check;
use crate::error::Result;
use crate::family::scalar::{Gamma, StudentT};
use crate::family::vector::StudentRadial;
use crate::family::vector::product_t::ln_kernel_product;
use crate::kernel::{with_fused, with_scratch};
use crate::linalg::{ln_product, nan_to_infinity};
use crate::prior::Precisions;
use crate::special::{
    Double, LN_2PI, clamp_positive, ln_1p_quotient, ln_gamma_ratio_scaled, ln_quotient,
};
use crate::stats::bound::never_in;
use crate::stats::{Sums, SumsMut};

/// Independent gammas of one shape α. Each is the prior of the precision of a group of axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GammaSpread<P> {
    pub first_shape: f64,
    pub first_rates: P,
    pub shape: f64,
    pub rates: P,
    /// The number of axes in a group.
    pub group: usize,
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

    /// The shape after data of this weight.
    #[inline]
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
    #[inline]
    fn rebuild(&mut self, sums: Sums<'_>, first: Centre<'_>, location: &mut [f64]) -> Result<()> {
        let (dim, shape) = (location.len(), self.shape_with(sums.header.weight)?);
        let (strength, weight) = (first.strength_beside(sums), sums.header.total().high);
        with_scratch(2 * dim, |scratch| {
            let (means, gains) = scratch.split_at_mut(dim);
            let (coupling, mut is_negative) = (plain_coupling(strength, weight), false);
            with_fused(
                #[inline(always)]
                || {
                    let (moments, dim) = (sums.moments(), sums.dim());
                    let (means, gains, first) = (
                        &mut means[..dim],
                        &mut gains[..dim],
                        Centre {
                            location: &first.location[..dim],
                            ..first
                        },
                    );
                    for axis in 0..dim {
                        let (mean, squares) = moments(axis);
                        let offset = (mean.high - first.location[axis]) + mean.low;
                        means[axis] = first.pooled(axis, strength, weight, mean.high);
                        gains[axis] = 0.5 * (squares + coupling * offset * offset);
                        is_negative |= squares < 0.0;
                    }
                },
            );
            let rates = pool(gains, self.group);
            if !sums.is_folded() {
                rates
                    .iter_mut()
                    .zip(self.first_rates.numbers())
                    .for_each(|(rate, first)| *rate += first);
            }
            if is_negative || rates.contains(&0.0) {
                return Err(never_in(format_args!("a rate")));
            }
            if !rates.iter().fold(true, |all, rate| all & rate.is_finite()) {
                check::finite("the rate with the squares of the data", f64::INFINITY)?;
            }
            if sums.header.has_removed {
                sums.check_weight(shape / self.group as f64)?;
                let squares = |axis: usize| 2.0 * rates[axis.min(rates.len() - 1)];
                if !sums.are_plainly_kept(squares) {
                    (0..dim).try_for_each(|axis| sums.check_squares(axis, squares(axis)))?;
                }
            }
            self.shape = shape;
            self.rates.numbers_mut().copy_from_slice(rates);
            location.copy_from_slice(means);
            Ok(())
        })
    }

    fn fold(&self, sums: &mut SumsMut<'_>) -> Result<()> {
        let rates = self.first_rates.numbers();
        sums.add_rounded_squares(&|axis| 2.0 * rates[axis / self.group] / self.group as f64)
    }

    fn ln_evidence(&self, sums: Sums<'_>, first: Centre<'_>, batch: Sums<'_>) -> Result<f64> {
        self.shape_with(sums.header.weight + batch.header.weight)?;
        let (strength, locations) = (first.strength_after(sums), first.locations(sums));
        let (coupling, moments) = (plain_coupling(strength, batch.weight()), batch.moments());
        // The h ln α of the gamma functions meets ln β′ before h scales it.
        let (shape, h) = (self.shape, 0.5 * self.group as f64 * batch.weight());
        let ratio = ln_gamma_ratio_scaled(shape, h);
        with_scratch(sums.dim(), |gains| {
            for (axis, gain) in gains.iter_mut().enumerate() {
                let (mean, squares) = moments(axis);
                let offset = (mean - locations(axis)).high;
                *gain = 0.5 * nan_to_infinity(squares.max(0.0) + coupling * offset * offset);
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
