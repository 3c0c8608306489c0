//! The multinomial distribution.

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::distr::Distribution;

use super::classes;
use crate::check;
use crate::error::Result;
use crate::family::scalar::Binomial;
use crate::linalg::{AsVector, IntoVector};
use crate::special::{MultinomialKernel, Share, Sum};
use crate::traits::Density;

/// The counts of each class in independent trials.
///
/// The mass of counts x that sum to the `trials` N is N! ∏ pⱼ^xⱼ/xⱼ!, where p are the `weights` over
/// their sum. Weights are finite, not negative and not all zero. It is SciPy's
/// `multinomial(trials, p)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let rolls = Multinomial::new(3, [1.0, 1.0, 2.0])?;
/// assert!((rolls.pmf(&[1, 1, 1]) - 6.0 / 32.0).abs() < 1e-15);
/// assert_eq!(rolls.sample(&mut bartlett::rand::rng()).sum(), 3);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Multinomial {
    weights: DVector<f64>,
    kernel: MultinomialKernel,
    shares: Vec<Share>,
    probabilities: DVector<f64>,
    suffix_sums: Vec<f64>,
}

impl Multinomial {
    /// The counts in `trials` trials, with odds in proportion to `weights`.
    pub fn new(trials: u64, weights: impl AsVector) -> Result<Self> {
        let weights = weights.as_entries().into_vector("weights")?;
        let shares = Share::of_weights(weights.as_slice())?;
        let probabilities = DVector::from_fn(shares.len(), |i, _| shares[i].value);
        Ok(Self {
            weights,
            kernel: MultinomialKernel::new(trials),
            shares,
            suffix_sums: classes::suffix_sums(probabilities.as_slice()),
            probabilities,
        })
    }

    /// The number of trials, N.
    pub fn trials(&self) -> u64 {
        self.kernel.trials
    }

    /// The weights, as they were given.
    pub fn weights(&self) -> &DVector<f64> {
        &self.weights
    }

    /// The weights divided by their sum.
    pub fn probabilities(&self) -> &DVector<f64> {
        &self.probabilities
    }

    /// The number of classes.
    pub fn dim(&self) -> usize {
        self.weights.len()
    }

    /// The log-mass of `counts`, which is −∞ unless they sum to the trials.
    ///
    /// # Panics
    ///
    /// If `counts` has the wrong length.
    #[inline]
    #[track_caller]
    pub fn ln_pmf(&self, counts: &(impl AsVector<u64> + ?Sized)) -> f64 {
        let counts = counts.as_entries();
        if !classes::sum_to(&counts, self.dim(), self.trials()) {
            return f64::NEG_INFINITY;
        }
        self.kernel.ln_mass(
            self.shares
                .iter()
                .enumerate()
                .map(|(i, &share)| (counts[i], share)),
        )
    }

    /// The mass of `counts`. Panics as [`ln_pmf`](Self::ln_pmf) does.
    #[inline]
    #[track_caller]
    pub fn pmf(&self, counts: &(impl AsVector<u64> + ?Sized)) -> f64 {
        self.ln_pmf(counts).exp()
    }

    /// The mean, Np.
    pub fn mean(&self) -> DVector<f64> {
        &self.probabilities * self.trials() as f64
    }

    /// The covariance, N(diag(p) − ppᵀ), which is singular.
    pub fn covariance(&self) -> DMatrix<f64> {
        classes::covariance(self.probabilities.as_slice(), self.trials() as f64)
    }

    /// The most likely counts, or one such set where several tie.
    pub fn mode(&self) -> DVector<u64> {
        classes::apportion(self.trials(), self.probabilities.as_slice())
    }

    /// The count of one class. Refuses an index past the last.
    pub fn marginal(&self, class: usize) -> Result<Binomial> {
        let shares = classes::pick(classes::class_shares(self.probabilities.as_slice()), class)?;
        Ok(Binomial::from_shares(self.trials(), shares))
    }

    /// The entropy, in nats. It takes one sum for each class.
    pub fn entropy(&self) -> f64 {
        let cost = |shares: [Share; 2]| {
            let marginal = Binomial::from_shares(self.trials(), shares);
            let cost = |k| self.kernel.cost(k, shares[0]);
            classes::expected_cost(&marginal, marginal.mode(), [1.0, 0.0], cost)
        };
        let costs = classes::class_shares(self.probabilities.as_slice()).map(cost);
        (Sum::of(costs) - self.kernel.constant()).max(0.0)
    }

    /// KL(`self` ‖ `other`), in nats. It is infinite for another number of trials, and another
    /// number of classes is refused.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        if other.trials() != self.trials() {
            return Ok(f64::INFINITY);
        }
        Ok(self.kernel.kl_divergence(&self.shares, &other.shares))
    }
}

impl Distribution<DVector<u64>> for Multinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> DVector<u64> {
        classes::sample_counts(
            rng,
            self.trials(),
            self.probabilities.as_slice(),
            &self.suffix_sums,
        )
    }
}

impl Density for Multinomial {
    type Point = DVector<u64>;

    fn ln_density(&self, x: &DVector<u64>) -> f64 {
        self.ln_pmf(x)
    }
}
