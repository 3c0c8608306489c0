//! The categorical distribution.

use nalgebra::DVector;
use rand::Rng;
use rand::distr::Distribution;

use super::Bernoulli;
use super::counting::{BothTails, Goal, quantile_methods};
use super::forward::{forward_density, forward_tails, tail_methods};
use crate::check;
use crate::error::{Error, Result};
use crate::linalg::{AsVector, IntoVector};
use crate::special::{Share, Sum, index_of_greatest, scale_against_overflow};
use crate::variate::AliasTable;

/// One of several classes, as an index from 0.
///
/// The mass at i is wᵢ/Σw, for finite `weights` w that are not negative and not all zero. A draw
/// takes constant time, by Walker's alias method. It is Stan's `categorical`, less one.
///
/// ```
/// use bartlett::prelude::*;
///
/// let class = Categorical::new([1.0, 0.0, 3.0])?;
/// assert_eq!(class.pmf(2), 0.75);
/// assert_ne!(class.sample(&mut bartlett::rand::rng()), 1);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Categorical {
    weights: DVector<f64>,
    shares: Vec<Share>,
    tails: Vec<BothTails>,
    /// The first and the last class of positive weight.
    support: (usize, usize),
    aliases: AliasTable,
}

impl Categorical {
    /// The classes with odds in proportion to `weights`, which need not sum to one.
    pub fn new(weights: impl AsVector) -> Result<Self> {
        let weights = weights.as_entries().into_vector("weights")?;
        let shares = Share::of_weights(weights.as_slice())?;
        let aliases = AliasTable::new(shares.iter().map(|share| share.value));
        let is_possible = |share: &Share| share.ln > f64::NEG_INFINITY;
        let first = shares.iter().position(is_possible).unwrap_or(0);
        let last = shares.iter().rposition(is_possible).unwrap_or(0);
        Ok(Self {
            tails: both_tails(weights.as_slice()),
            weights,
            shares,
            support: (first, last),
            aliases,
        })
    }

    /// The weights, as they were given.
    pub fn weights(&self) -> &DVector<f64> {
        &self.weights
    }

    /// The weights divided by their sum.
    pub fn probabilities(&self) -> DVector<f64> {
        DVector::from_fn(self.classes(), |i, _| self.pmf(i))
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.weights.len()
    }

    /// ln P(X = class), which is −∞ past the last class.
    #[inline]
    pub fn ln_pmf(&self, class: usize) -> f64 {
        self.shares
            .get(class)
            .map_or(f64::NEG_INFINITY, |share| share.ln)
    }

    /// P(X = class).
    #[inline]
    pub fn pmf(&self, class: usize) -> f64 {
        self.shares.get(class).map_or(0.0, |share| share.value)
    }

    tail_methods!(usize);
    quantile_methods!(usize);

    #[inline]
    fn tail(&self, class: usize) -> BothTails {
        self.tails
            .get(class)
            .copied()
            .unwrap_or(BothTails(1.0, 0.0))
    }

    #[inline]
    fn invert(&self, goal: Goal) -> Result<usize> {
        let (first, last) = self.support;
        Ok(first + self.tails[first..last].partition_point(|&tails| goal.is_beyond(tails)))
    }

    fn expectation(&self, function: impl Fn(f64) -> f64) -> f64 {
        Sum::of((0..self.classes()).map(|i| self.pmf(i) * function(i as f64)))
    }

    /// The mean of the index.
    pub fn mean(&self) -> f64 {
        self.expectation(|i| i)
    }

    /// The variance of the index.
    pub fn variance(&self) -> f64 {
        // Measured from the mode, the mean keeps its digits when one class has nearly all the mass.
        let mode = self.mode() as f64;
        let shift = self.expectation(|i| i - mode);
        self.expectation(|i| (i - mode - shift).powi(2))
    }

    /// The class of greatest weight, the first among equals.
    pub fn mode(&self) -> usize {
        index_of_greatest(self.weights.iter().copied())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        Share::entropy(&self.shares)
    }

    /// KL(`self` ‖ `other`), in nats. Refuses another number of classes.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::length("other", other.classes(), self.classes())?;
        Ok(Share::kl_divergence(&self.shares, &other.shares))
    }
}

/// Each tail is summed from its own end, so that a small one keeps its digits.
fn both_tails(weights: &[f64]) -> Vec<BothTails> {
    let scale = scale_against_overflow(weights);
    let mut tails = vec![BothTails(0.0, 0.0); weights.len()];
    let (mut lower, mut upper) = (Sum::default(), Sum::default());
    for (i, j) in (0..weights.len()).zip((0..weights.len()).rev()) {
        lower.add(scale * weights[i]);
        (tails[i].0, tails[j].1) = (lower.value(), upper.value());
        upper.add(scale * weights[j]);
    }
    for tail in &mut tails {
        *tail = BothTails(tail.0 / lower.value(), tail.1 / upper.value());
    }
    tails
}

impl Distribution<usize> for Categorical {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        self.aliases.sample(rng)
    }
}

/// Class 0 is `false`, and class 1 is `true`.
impl From<Bernoulli> for Categorical {
    fn from(bernoulli: Bernoulli) -> Self {
        Self::new([false, true].map(|x| bernoulli.pmf(x))).expect("two probabilities sum to one")
    }
}

/// Refuses any number of classes but two. Class 1 is `true`.
impl TryFrom<Categorical> for Bernoulli {
    type Error = Error;

    fn try_from(categorical: Categorical) -> Result<Self> {
        check::length("weights", categorical.classes(), 2)?;
        Self::new(categorical.pmf(1))
    }
}

forward_density!(Categorical, usize, ln_pmf, pmf);
forward_tails!(Categorical);
