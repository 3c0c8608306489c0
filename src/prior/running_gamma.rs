//! Gamma priors of precisions, whose rates take in squares and give them back.

use std::fmt::Debug;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector};

use crate::check;
use crate::error::{Number, Result};
use crate::family::scalar::{Gamma, StudentT};
use crate::family::vector::StudentRadial;
use crate::family::vector::product_t::ln_kernel_product;
use crate::linalg::{check_remainder, check_wear, ln_product, nan_to_infinity, worn};
use crate::special::{LN_2PI, clamp_positive, ln_1p_quotient, ln_gamma_ratio_scaled, ln_quotient};

/// The precisions of a Gaussian with independent axes: a vector with one for each axis, or an
/// `f64` for all of them.
///
/// It lets code be generic over the two, as in the example of
/// [`VectorGaussianGamma`](crate::VectorGaussianGamma). Other crates cannot implement it.
pub trait Precisions: Values + Clone + Debug + PartialEq {}

impl<P: Values + Clone + Debug + PartialEq> Precisions for P {}

/// The operations behind [`Precisions`].
pub trait Values: Clone {
    fn values(&self) -> &[f64];

    fn values_mut(&mut self) -> &mut [f64];

    fn mapped(&self, mut map: impl FnMut(f64) -> f64) -> Self {
        let mut result = self.clone();
        result.values_mut().iter_mut().for_each(|x| *x = map(*x));
        result
    }
}

impl Values for f64 {
    #[inline]
    fn values(&self) -> &[f64] {
        std::slice::from_ref(self)
    }

    #[inline]
    fn values_mut(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }
}

impl<D: Dim> Values for OVector<f64, D>
where
    DefaultAllocator: Allocator<D>,
{
    #[inline]
    fn values(&self) -> &[f64] {
        self.as_slice()
    }

    #[inline]
    fn values_mut(&mut self) -> &mut [f64] {
        self.as_mut_slice()
    }
}

/// Independent gammas of one shape α. Each is the prior of the precision of a group of axes.
#[derive(Clone, Debug)]
pub struct RunningGamma<P> {
    pub shape: f64,
    pub rates: P,
    /// The number of axes in a group.
    pub group: usize,
    /// The rounding that each rate has gathered: see [`worn`].
    pub(crate) wear: P,
    /// The most weight that has been in, less what is in now.
    pub released: f64,
}

impl<P: Precisions> RunningGamma<P> {
    /// The shape and the rates are positive and finite.
    pub fn new(shape: f64, rates: P, group: usize) -> Self {
        Self {
            shape,
            wear: rates.mapped(|_| 1.0),
            rates,
            group,
            released: 0.0,
        }
    }

    /// The law of a precision with one of the rates.
    pub fn gamma(&self, rate: f64) -> Gamma {
        Gamma::from_rate(self.shape, rate).expect("the parameters stay valid")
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

    /// The log-density at x of the t's at `centre` with those squared scales, one for each group.
    #[inline]
    pub fn ln_student(&self, share: f64, centre: &[f64], x: &[f64]) -> f64 {
        let whitening = self
            .rates
            .values()
            .iter()
            .map(|&rate| self.whitening(share, rate));
        let radial = StudentRadial::new(2.0 * self.shape, self.group, 0.0);
        self.group as f64 * ln_product(whitening.clone())
            + ln_kernel_product(&radial, self.group, whitening, centre, x)
    }

    /// What a weight adds to the shape.
    #[inline]
    fn shape_gain(&self, weight: f64) -> f64 {
        0.5 * self.group as f64 * weight
    }

    /// Each rate, with the sum of its group's `gains`.
    #[inline]
    fn with_gains(&self, gains: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let sums = gains
            .chunks_exact(self.group)
            .map(|group| group.iter().sum());
        self.rates.values().iter().copied().zip(sums)
    }

    /// The log marginal likelihood of centred data, whose sums of squares are twice the `gains`.
    pub fn ln_evidence(&self, weight: f64, gains: &[f64]) -> f64 {
        // The h ln α of the gamma functions meets ln β′ before h scales it.
        let (shape, h) = (self.shape, self.shape_gain(weight));
        let ratio = ln_gamma_ratio_scaled(shape, h);
        let loss = |(rate, gain): (f64, f64)| {
            shape * ln_1p_quotient(gain, rate) - ratio
                + h * (LN_2PI - ln_quotient(shape, rate + gain))
        };
        -nan_to_infinity(self.with_gains(gains).map(loss).sum())
    }

    /// Takes in a `weight`, and for each axis half a sum of squares, or changes nothing.
    #[inline]
    pub fn add(&mut self, weight: f64, gains: &[f64]) -> Result<()> {
        check::finite(
            "the shape with the weight",
            self.shape + self.shape_gain(weight),
        )?;
        for (rate, gain) in self.with_gains(gains) {
            check::finite("the rate with the squares of the data", rate + gain)?;
        }
        self.shift(1.0, weight, gains);
        Ok(())
    }

    /// Undoes [`add`](Self::add) if six digits remain, and otherwise changes nothing.
    #[inline]
    pub fn subtract(&mut self, weight: f64, gains: &[f64]) -> Result<()> {
        let left = self.shape - self.shape_gain(weight);
        let spare = Number(self.shape / self.shape_gain(1.0));
        let requirement = format_args!("be below {spare}, to leave a positive shape");
        check::require(left > 0.0, "weight", weight, requirement)?;
        check_remainder(
            "the shape",
            left / (self.shape + self.shape_gain(self.released)),
        )?;
        for ((rate, gain), &wear) in self.with_gains(gains).zip(self.wear.values()) {
            check_wear("the rate", wear, rate, rate - gain)?;
        }
        self.shift(-1.0, weight, gains);
        Ok(())
    }

    #[inline]
    fn shift(&mut self, sign: f64, weight: f64, gains: &[f64]) {
        let rates = self
            .rates
            .values_mut()
            .iter_mut()
            .zip(self.wear.values_mut());
        for ((rate, wear), gains) in rates.zip(gains.chunks_exact(self.group)) {
            let new = *rate + sign * gains.iter().sum::<f64>();
            (*rate, *wear) = (new, worn(*wear, *rate, new));
        }
        self.shape += sign * self.shape_gain(weight);
        self.released = (self.released - sign * weight).max(0.0);
    }
}

impl RunningGamma<f64> {
    /// One gamma for `dim` axes. A rate beyond the range of floats is clamped.
    pub fn shared(gamma: &Gamma, dim: usize) -> Self {
        Self::new(gamma.shape(), clamp_positive(gamma.rate()), dim)
    }

    /// The t of [`ln_student`](Self::ln_student), on one axis.
    pub fn student(&self, share: f64, centre: f64) -> StudentT {
        StudentT::from_scale(
            2.0 * self.shape,
            centre,
            self.whitening(share, self.rates).recip(),
        )
        .expect("the parameters stay valid")
    }
}

impl<P: PartialEq> PartialEq for RunningGamma<P> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.rates == other.rates
    }
}
