//! The hypergeometric distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::counting::{Counting, Outline, count_methods};
use super::forward::{forward_density, forward_tails};
use crate::error::{Error, ErrorKind, Result};
use crate::special::{
    TABLED_COUNTS, deviance_with_excess, factorial_remainder, tabled_ln_factorial,
};
use crate::variate::{INVERSION_BELOW, RatioOfUniforms, by_inversion};

/// The number of marked items among those drawn without replacement. Its tails are Fisher's exact
/// test.
///
/// The mass at k is C(K, k) C(N − K, n − k)/C(N, n), for a `population` N of any size, of which K
/// are `marked` and n are drawn. It is SciPy's `hypergeom(population, marked, draws)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// // Fisher's tea tasting: of 8 cups, 4 had the milk first, and the taster picks 4.
/// let right = Hypergeometric::new(8, 4, 4)?;
/// assert!((right.sf(3) - 1.0 / 70.0).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hypergeometric {
    population: u64,
    marked: u64,
    draws: u64,
    /// The expectations of the [`cells`](Self::cells).
    expected: [f64; 4],
    /// The mean as a whole number and a fraction, so that k − mean is exact at any size.
    mean_parts: (u64, f64),
    /// What the margins of the table add to the log-mass.
    constant: f64,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    /// Inversion from the first or the last count, which has this mass.
    Upwards(f64),
    Downwards(f64),
    Rejection(RatioOfUniforms),
}

impl Hypergeometric {
    /// The marked items among `draws`. Refuses more marked items or draws than the population.
    pub fn new(population: u64, marked: u64, draws: u64) -> Result<Self> {
        let rows = [marked, remainder("marked", marked, population)?];
        let columns = [draws, remainder("draws", draws, population)?];
        let size = u128::from(population.max(1));
        let product = |i: usize, j: usize| u128::from(rows[i]) * u128::from(columns[j]);
        let margins = rows.into_iter().chain(columns);
        let mut family = Self {
            population,
            marked,
            draws,
            expected: [(0, 0), (1, 1), (0, 1), (1, 0)]
                .map(|(i, j)| product(i, j) as f64 / size as f64),
            mean_parts: (
                (product(0, 0) / size) as u64,
                (product(0, 0) % size) as f64 / size as f64,
            ),
            constant: margins.map(|m| factorial_remainder(m as f64)).sum::<f64>()
                - factorial_remainder(population as f64),
            method: Method::Upwards(1.0),
        };
        family.method = family.choose_method();
        Ok(family)
    }

    /// The number of items, N.
    pub fn population(&self) -> u64 {
        self.population
    }

    /// The number of marked items, K.
    pub fn marked(&self) -> u64 {
        self.marked
    }

    /// The number of items drawn, n.
    pub fn draws(&self) -> u64 {
        self.draws
    }

    #[inline]
    fn first(&self) -> u64 {
        self.draws.saturating_sub(self.population - self.marked)
    }

    #[inline]
    fn last(&self) -> u64 {
        self.draws.min(self.marked)
    }

    /// The 2×2 table at `k`: the two cells that rise with k, then the two that fall.
    #[inline]
    fn cells(&self, k: u64) -> [u64; 4] {
        let unmarked_drawn = self.draws - k;
        let unmarked_left = self.population - self.marked - unmarked_drawn;
        [k, unmarked_left, self.marked - k, unmarked_drawn]
    }

    /// The mean less `k`.
    #[inline]
    fn shortfall(&self, k: u64) -> f64 {
        let (whole, fraction) = self.mean_parts;
        let distance = whole.abs_diff(k) as f64;
        fraction + if whole < k { -distance } else { distance }
    }

    /// ln P(X = k).
    #[inline]
    pub fn ln_pmf(&self, k: u64) -> f64 {
        let (first, last, size) = (self.first(), self.last(), self.population);
        if k < first || k > last {
            f64::NEG_INFINITY
        } else if first == last {
            0.0
        } else if size < TABLED_COUNTS {
            let ln_choose =
                |i, j| tabled_ln_factorial(i + j) - tabled_ln_factorial(i) - tabled_ln_factorial(j);
            let [a, b, c, d] = self.cells(k);
            ln_choose(a, c) + ln_choose(b, d) - ln_choose(a + d, b + c)
        } else {
            self.ln_mass((k - first).into(), 0.0)
        }
    }

    count_methods!();

    /// The mean, nK/N.
    pub fn mean(&self) -> f64 {
        self.expected[0]
    }

    /// The variance, nK(N − K)(N − n)/(N²(N − 1)).
    pub fn variance(&self) -> f64 {
        self.expected[0] * self.expected[1] / (self.population.max(2) - 1) as f64
    }

    /// The most likely count, ⌊(n + 1)(K + 1)/(N + 2)⌋.
    pub fn mode(&self) -> u64 {
        let [size, marked, draws] = [self.population, self.marked, self.draws].map(u128::from);
        let mode = (draws + 1).saturating_mul(marked + 1) / (size + 2);
        (mode as u64).clamp(self.first(), self.last())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.summed_entropy(self.mode())
    }

    /// KL(`self` ‖ `other`), in nats. It is infinite unless the other support holds this one.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(self.summed_divergence(self.mode(), other))
    }

    fn choose_method(&self) -> Method {
        let (above_first, below_last) =
            (self.shortfall(self.first()), -self.shortfall(self.last()));
        if above_first.min(below_last) >= INVERSION_BELOW {
            let (mode, variance) = (self.mode(), self.variance());
            let (cells, shortfall) = (self.cells(mode), self.shortfall(mode));
            Method::Rejection(RatioOfUniforms::new(
                mode,
                cells,
                shortfall,
                variance,
                |k| self.ln_pmf(k),
            ))
        } else if above_first <= below_last {
            Method::Upwards(self.pmf(self.first()))
        } else {
            Method::Downwards(self.pmf(self.last()))
        }
    }
}

/// The population less `part`.
fn remainder(name: &str, part: u64, population: u64) -> Result<u64> {
    population.checked_sub(part).ok_or_else(|| {
        let message =
            format_args!("{name} is {part}, but must be at most {population} (the population)");
        Error::new(ErrorKind::OutOfRange, message)
    })
}

impl Distribution<u64> for Hypergeometric {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let (first, last) = (self.first(), self.last());
        let span = (last - first) as f64;
        match self.method {
            Method::Upwards(mass) => first + by_inversion(rng, mass, |k| self.ratio(k, span - k)),
            Method::Downwards(mass) => {
                last - by_inversion(rng, mass, |k| {
                    let (numerator, denominator) = self.ratio(span - k - 1.0, k + 1.0);
                    (denominator, numerator)
                })
            }
            Method::Rejection(hat) => hat.sample(rng, |k| self.ln_pmf(k)),
        }
    }
}

impl Counting for Hypergeometric {
    fn outline(&self) -> Outline {
        let tilt = |part: u64| 1.0 - 2.0 * part as f64 / self.population as f64;
        Outline {
            first: self.first(),
            last: Some(self.last()),
            mean: self.mean(),
            variance: self.variance(),
            lean: tilt(self.marked) * tilt(self.draws) / (1.0 - 2.0 / self.population as f64),
            least_shape: f64::INFINITY,
        }
    }

    /// Four independent Poissons, given the margins of their table.
    #[inline]
    fn ln_mass(&self, steps: u128, fraction: f64) -> f64 {
        let k = self.first() + steps as u64;
        let (cells, shortfall) = (self.cells(k), self.shortfall(k) - fraction);
        let (mut remainders, mut deviances) = (0.0, 0.0);
        for (i, sign) in [1.0, 1.0, -1.0, -1.0].into_iter().enumerate() {
            let cell = cells[i] as f64 + sign * fraction;
            remainders += factorial_remainder(cell);
            deviances += deviance_with_excess(cell, self.expected[i], sign * shortfall);
        }
        (self.constant - remainders - deviances).min(0.0)
    }

    #[inline]
    fn ratio(&self, below: f64, above: f64) -> (f64, f64) {
        // The two falling cells keep a fixed distance, as do the two rising ones.
        let falling_gap = self.marked.abs_diff(self.draws) as f64;
        let rising_gap = (self.population - self.marked).abs_diff(self.draws) as f64;
        let risen = below + 1.0;
        (above * (above + falling_gap), risen * (risen + rising_gap))
    }
}

forward_density!(Hypergeometric, u64, ln_pmf, pmf);
forward_tails!(Hypergeometric);
