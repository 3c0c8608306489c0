//! Count variates: `rand_distr`'s where a float holds their arithmetic, and two general methods for
//! the rest.

use rand::distr::OpenClosed01;
use rand::{Rng, RngExt};

use crate::special::{MultinomialKernel, Share, ln_poisson};

/// Below this mean a draw is by inversion, and from it on by the ratio of uniforms.
pub(crate) const INVERSION_BELOW: f64 = 10.0;

/// The greatest Poisson rate. It lies a million standard deviations short of `u64::MAX`.
pub(crate) const MAX_RATE: f64 = 1.844e19;

/// `rand_distr` draws a Poisson as a float, which cannot hold every larger count.
const MAX_FLOAT_RATE: f64 = 1e12;

/// `rand_distr` raises a rounded 1 − p to the power of the trials, which biases more than these.
const MAX_FLOAT_TRIALS: u64 = 1 << 24;

/// Inverts the distribution function of a count from 0, given the mass there and
/// `ratio(k)`, the numerator and the denominator of P(k + 1)/P(k).
#[inline]
pub(crate) fn by_inversion<R: Rng + ?Sized>(
    rng: &mut R,
    first_mass: f64,
    ratio: impl Fn(f64) -> (f64, f64),
) -> u64 {
    // Rounding can leave the masses just short of the uniform. Then they underflow or reach the end
    // of the support, and the draw starts again.
    loop {
        let (mut left, mut mass, mut k) = (rng.random::<f64>(), first_mass, 0.0);
        while mass > 0.0 {
            if left < mass {
                return k as u64;
            }
            left -= mass;
            let (numerator, denominator) = ratio(k);
            mass *= numerator / denominator;
            k += 1.0;
        }
    }
}

/// The hat of Stadlober (1990), "The ratio of uniforms approach for generating discrete random
/// variates", which covers every Poisson, binomial and hypergeometric.
///
/// A draw is an offset from the mode, so that every digit of a large count is random.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RatioOfUniforms {
    mode: u64,
    ln_peak: f64,
    centre: f64,
    width: f64,
}

impl RatioOfUniforms {
    pub(crate) fn new(mode: u64, ln_peak: f64, mean_less_mode: f64, variance: f64) -> Self {
        use std::f64::consts::E;
        Self {
            mode,
            ln_peak,
            centre: mean_less_mode + 0.5,
            width: (8.0 / E * (variance + 0.5)).sqrt() + 3.0 - (12.0 / E).sqrt(),
        }
    }

    /// Each round accepts with a probability above 0.6.
    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R, ln_pmf: impl Fn(u64) -> f64) -> u64 {
        loop {
            let u: f64 = rng.sample(OpenClosed01);
            let offset = self.centre + self.width * (rng.random::<f64>() - 0.5) / u;
            let Some(k) = self.mode.checked_add_signed(offset.floor() as i64) else {
                continue;
            };
            let ln_height = ln_pmf(k) - self.ln_peak;
            // The first two tests bound 2 ln u from above and from below.
            if u * (4.0 - u) - 3.0 <= ln_height
                || (u * (u - ln_height) < 1.0 && 2.0 * u.ln() <= ln_height)
            {
                return k;
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PoissonVariate {
    Constant(u64),
    Moderate(rand_distr::Poisson<f64>),
    Huge(f64, RatioOfUniforms),
}

impl PoissonVariate {
    /// A rate past [`MAX_RATE`] always draws `u64::MAX`.
    #[inline]
    pub(crate) fn new(rate: f64) -> Self {
        if rate <= MAX_FLOAT_RATE {
            rand_distr::Poisson::new(rate).map_or(Self::Constant(0), Self::Moderate)
        } else if rate <= MAX_RATE {
            let ln_peak = ln_poisson(rate.floor(), rate);
            let hat = RatioOfUniforms::new(rate as u64, ln_peak, rate.fract(), rate);
            Self::Huge(rate, hat)
        } else {
            Self::Constant(u64::MAX)
        }
    }

    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        match self {
            Self::Constant(k) => *k,
            Self::Moderate(poisson) => rng.sample(poisson) as u64,
            Self::Huge(rate, hat) => hat.sample(rng, |k| ln_poisson(k as f64, *rate)),
        }
    }
}

/// Counts the rarer outcome, whose probability has all its digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BinomialVariate {
    trials: u64,
    counts_failures: bool,
    method: BinomialMethod,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum BinomialMethod {
    Moderate(rand_distr::Binomial),
    Rare { first_mass: f64, odds: f64 },
    Huge(MultinomialKernel, [Share; 2], RatioOfUniforms),
}

impl BinomialVariate {
    /// Success and failure have weights whose sum is positive and finite.
    #[inline]
    pub(crate) fn new(trials: u64, success: f64, failure: f64) -> Self {
        let p = success.min(failure) / (success + failure);
        let moderate = (trials <= MAX_FLOAT_TRIALS).then(|| rand_distr::Binomial::new(trials, p));
        let method = match moderate {
            Some(Ok(binomial)) => BinomialMethod::Moderate(binomial),
            _ => BinomialMethod::for_many(trials, p),
        };
        Self {
            trials,
            counts_failures: failure < success,
            method,
        }
    }

    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let trials = self.trials;
        let count = match &self.method {
            BinomialMethod::Moderate(binomial) => rng.sample(binomial),
            BinomialMethod::Rare { first_mass, odds } => {
                by_inversion(rng, *first_mass, |k| (odds * (trials as f64 - k), k + 1.0))
            }
            BinomialMethod::Huge(kernel, shares, hat) => {
                hat.sample(rng, |k| kernel.ln_binomial_mass(k, *shares))
            }
        };
        if self.counts_failures {
            trials - count
        } else {
            count
        }
    }
}

impl BinomialMethod {
    fn for_many(trials: u64, p: f64) -> Self {
        let shares @ [_, q] = Share::complementary(p);
        let mean = trials as f64 * p;
        if mean < INVERSION_BELOW {
            return Self::Rare {
                first_mass: (trials as f64 * q.ln).exp(),
                odds: p / q.value,
            };
        }
        let (kernel, mode) = (MultinomialKernel::new(trials), (mean + p) as u64);
        let ln_peak = kernel.ln_binomial_mass(mode, shares);
        let hat = RatioOfUniforms::new(mode, ln_peak, mean - mode as f64, mean * q.value);
        Self::Huge(kernel, shares, hat)
    }
}
