//! Poisson and binomial variates of any size.
//!
//! `rand_distr` draws both as floats, which cannot hold every count. Here a large draw is an offset
//! from the mode, so that each of its digits is random.

use rand::{Rng, RngExt};

use crate::special::{MultinomialKernel, Share, ln_poisson};

/// Below this mean a draw is by inversion, and from it on by rejection.
pub(crate) const INVERSION_BELOW: f64 = 10.0;

/// The greatest Poisson rate. It lies a million standard deviations short of `u64::MAX`.
pub(crate) const MAX_RATE: f64 = 1.844e19;

/// Up to this rate a Poisson is `rand_distr`'s.
const MAX_FLOAT_RATE: f64 = 1e12;

/// Inverts the distribution function of a count from 0 whose mean is below [`INVERSION_BELOW`],
/// given the mass at 0 and `ratio(k)`, the numerator and the denominator of P(k + 1)/P(k).
#[inline(always)]
pub(crate) fn by_inversion<R: Rng + ?Sized>(
    rng: &mut R,
    first_mass: f64,
    ratio: impl Fn(f64) -> (f64, f64),
) -> u64 {
    // Less than 1e-60 of the mass lies past this count. A search gets there only if rounding leaves
    // the masses just short of the uniform, and then the draw starts again.
    const REACH: u32 = 100;
    // Counts are tested a few at a time, which saves more in mispredicted branches than it wastes.
    const BLOCK: u32 = 4;
    loop {
        let (mut left, mut mass, mut k) = (rng.random::<f64>(), first_mass, 0.0);
        for block in 0..REACH / BLOCK {
            let mut passed = 0;
            for _ in 0..BLOCK {
                left -= mass;
                passed += u32::from(left >= 0.0);
                let (numerator, denominator) = ratio(k);
                (mass, k) = (mass * (numerator / denominator), k + 1.0);
            }
            if left < 0.0 {
                return (block * BLOCK + passed).into();
            }
        }
    }
}

/// `count` + ⌊`offset`⌋, if that is a count.
#[inline(always)]
pub(super) fn shifted(count: u64, offset: f64) -> Option<u64> {
    // `floor` is a library call on the baseline processor.
    let whole = offset as i64;
    count.checked_add_signed(whole.saturating_sub((offset < whole as f64).into()))
}

/// Hörmann's transformed rejection with a squeeze. The fields have the names of his papers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TransformedRejection {
    mode: u64,
    a: f64,
    b: f64,
    /// Measured from the mode.
    c: f64,
    alpha: f64,
    v_r: f64,
}

impl TransformedRejection {
    /// Algorithm PTRS of Hörmann (1993), "The transformed rejection method for generating Poisson
    /// random variables".
    #[inline]
    fn poisson(rate: f64) -> Self {
        let (mode, b) = (rate as u64, 0.931 + 2.53 * rate.sqrt());
        Self {
            mode,
            a: -0.059 + 0.02483 * b,
            b,
            c: rate - mode as f64 + 0.43,
            alpha: 1.1239 + 1.1328 / (b - 3.4),
            v_r: 0.9277 - 3.6224 / (b - 2.0),
        }
    }

    /// Algorithm BTRS of Hörmann (1993), "The generation of binomial random variates", for p ≤ ½.
    fn binomial(kernel: &MultinomialKernel, shares @ [p, q]: &[Share; 2]) -> Self {
        let mean = kernel.trials as f64 * p.value;
        let (mode, std_dev) = ((mean + p.value) as u64, (mean * q.value).sqrt());
        let b = 1.15 + 2.53 * std_dev;
        Self {
            mode,
            a: -0.0873 + 0.0248 * b + 0.01 * p.value,
            b,
            c: mean - mode as f64 + 0.5,
            alpha: (2.83 + 5.1 / b) * std_dev * kernel.ln_binomial_mass(mode, shares).exp(),
            v_r: 0.92 - 4.2 / b,
        }
    }

    /// Each round accepts with a probability above 0.7.
    #[inline(always)]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, ln_pmf: impl Fn(u64) -> f64) -> u64 {
        loop {
            let (u, v) = (rng.random::<f64>() - 0.5, rng.random::<f64>());
            let margin = 0.5 - u.abs();
            let Some(k) = shifted(self.mode, (2.0 * self.a / margin + self.b) * u + self.c) else {
                continue;
            };
            let height = || v * self.alpha / (self.a / (margin * margin) + self.b);
            if (margin >= 0.07 && v <= self.v_r) || height().ln() < ln_pmf(k) {
                return k;
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PoissonVariate {
    Inversion {
        rate: f64,
        first_mass: f64,
    },
    Moderate(rand_distr::Poisson<f64>),
    Rejection {
        rate: f64,
        hat: TransformedRejection,
    },
    /// A rate past [`MAX_RATE`], which draws `u64::MAX`.
    Saturated,
}

impl PoissonVariate {
    #[inline]
    pub(crate) fn new(rate: f64) -> Self {
        if rate < INVERSION_BELOW {
            let first_mass = (-rate).exp();
            Self::Inversion { rate, first_mass }
        } else if rate <= MAX_FLOAT_RATE
            && let Ok(poisson) = rand_distr::Poisson::new(rate)
        {
            Self::Moderate(poisson)
        } else if rate <= MAX_RATE {
            let hat = TransformedRejection::poisson(rate);
            Self::Rejection { rate, hat }
        } else {
            Self::Saturated
        }
    }

    #[inline(always)]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        match *self {
            Self::Inversion { rate, first_mass } => {
                by_inversion(rng, first_mass, |k| (rate, k + 1.0))
            }
            Self::Rejection { rate, ref hat } => hat.sample(rng, |k| ln_poisson(k as f64, rate)),
            Self::Moderate(ref poisson) => rng.sample(poisson) as i64 as u64,
            Self::Saturated => u64::MAX,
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
    Inversion { first_mass: f64, odds: f64 },
    Rejection(MultinomialKernel, [Share; 2], TransformedRejection),
}

impl BinomialVariate {
    /// From the shares of success and of failure.
    #[inline]
    pub(crate) fn new(trials: u64, [success, failure]: [Share; 2]) -> Self {
        let counts_failures = failure.value < success.value;
        let shares @ [p, q] = if counts_failures {
            [failure, success]
        } else {
            [success, failure]
        };
        let method = if trials as f64 * p.value < INVERSION_BELOW {
            BinomialMethod::Inversion {
                first_mass: (trials as f64 * q.ln).exp(),
                odds: p.value / q.value,
            }
        } else {
            let kernel = MultinomialKernel::new(trials);
            BinomialMethod::Rejection(
                kernel,
                shares,
                TransformedRejection::binomial(&kernel, &shares),
            )
        };
        Self {
            trials,
            counts_failures,
            method,
        }
    }

    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let count = match &self.method {
            BinomialMethod::Inversion { first_mass, odds } => {
                let trials = self.trials as f64;
                by_inversion(rng, *first_mass, |k| (odds * (trials - k), k + 1.0))
            }
            BinomialMethod::Rejection(kernel, shares, hat) => {
                hat.sample(rng, |k| kernel.ln_binomial_mass(k, shares))
            }
        };
        if self.counts_failures {
            self.trials - count
        } else {
            count
        }
    }
}
