//! The Dirichlet-multinomial distribution.

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::distr::Distribution;

use super::classes;
use crate::check;
use crate::error::Result;
use crate::family::scalar::BetaBinomial;
use crate::family::scalar::counting::Counting;
use crate::linalg::{AsVector, IntoVector};
use crate::special::{PolyaKernel, Sum, index_of_greatest, with_rest};
use crate::traits::Density;
use crate::variate::{GammaVariate, dirichlet_weights};

/// The counts of each class in trials that share one set of probabilities, drawn from a Dirichlet.
///
/// The mass of counts x that sum to the `trials` N is N! Γ(Σα)/Γ(N + Σα) ∏ Γ(xⱼ + αⱼ)/(xⱼ! Γ(αⱼ)),
/// for positive `concentrations` α. It is SciPy's `dirichlet_multinomial(concentrations, trials)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// // One trial falls in a class in proportion to its concentration.
/// let next = DirichletMultinomial::new(1, [0.5, 1.5, 2.0])?;
/// assert!((next.pmf(&[0, 1, 0]) - 0.375).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct DirichletMultinomial {
    trials: u64,
    concentrations: DVector<f64>,
    total: f64,
    kernel: PolyaKernel,
    gammas: Vec<GammaVariate>,
}

impl DirichletMultinomial {
    /// The counts in `trials` trials whose probabilities are drawn from Dirichlet(`concentrations`).
    pub fn new(trials: u64, concentrations: impl AsVector) -> Result<Self> {
        let concentrations = concentrations.as_entries().into_vector("concentrations")?;
        let total = classes::total_concentration(concentrations.iter().copied())?;
        Ok(Self {
            trials,
            total,
            kernel: PolyaKernel::new(trials as f64, total),
            gammas: concentrations
                .iter()
                .map(|&a| GammaVariate::new(a))
                .collect(),
            concentrations,
        })
    }

    /// The number of trials, N.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// The concentrations α.
    pub fn concentrations(&self) -> &DVector<f64> {
        &self.concentrations
    }

    /// The number of classes.
    pub fn dim(&self) -> usize {
        self.concentrations.len()
    }

    /// The log-mass of `counts`, which is −∞ unless they sum to the trials.
    ///
    /// # Panics
    ///
    /// If `counts` has the wrong length.
    #[track_caller]
    pub fn ln_pmf(&self, counts: &(impl AsVector<u64> + ?Sized)) -> f64 {
        let counts = counts.as_entries();
        if !classes::sum_to(&counts, self.dim(), self.trials) {
            return f64::NEG_INFINITY;
        }
        let pairs = counts.iter().zip(&self.concentrations);
        self.kernel
            .ln_mass(pairs.map(|(&k, &a)| (k as f64, a)))
            .min(0.0)
    }

    /// The mass of `counts`. Panics as [`ln_pmf`](Self::ln_pmf) does.
    #[track_caller]
    pub fn pmf(&self, counts: &(impl AsVector<u64> + ?Sized)) -> f64 {
        self.ln_pmf(counts).exp()
    }

    /// The mean, Np, where p = α/Σα.
    pub fn mean(&self) -> DVector<f64> {
        &self.concentrations / self.total * self.trials as f64
    }

    /// The covariance, N(diag(p) − ppᵀ)(Σα + N)/(Σα + 1), which is singular.
    pub fn covariance(&self) -> DMatrix<f64> {
        let trials = self.trials as f64;
        let dispersion = (self.total + trials) / (self.total + 1.0);
        classes::covariance(self.concentrations.as_slice(), trials * dispersion)
    }

    /// The most likely counts, or one such set where several tie.
    pub fn mode(&self) -> DVector<u64> {
        // A further trial in a class multiplies the mass by 1 + (α − 1)/(x + 1). If that never
        // exceeds 1, it rises with x, and one class takes all.
        let mut weights = self.concentrations.map(|a| (a - 1.0).max(0.0));
        if weights.max() == 0.0 {
            weights[index_of_greatest(self.concentrations.iter().copied())] = 1.0;
        }
        classes::apportion(self.trials, weights.as_slice())
    }

    /// The count of one class. Refuses an index past the last, and a family of one class.
    pub fn marginal(&self, class: usize) -> Result<BetaBinomial> {
        let (a, b) = classes::marginal_shapes(self.concentrations.as_slice(), class)?;
        BetaBinomial::new(self.trials, a, b)
    }

    /// The entropy, in nats. It takes one sum for each class.
    pub fn entropy(&self) -> f64 {
        let shares = self.kernel.shares.map(|share| share.value);
        let cost = |(a, rest)| {
            let cost = |k| self.kernel.cost(k, a);
            match BetaBinomial::new(self.trials, a, rest) {
                Ok(marginal) => classes::expected_cost(&marginal, marginal.mode(), shares, cost),
                // The only class takes every trial.
                Err(_) => cost(self.trials as f64),
            }
        };
        let costs = with_rest(self.concentrations.iter().copied()).map(cost);
        (Sum::of(costs) - self.kernel.constant()).max(0.0)
    }

    /// KL(`self` ‖ `other`), in nats, by one sum for each class. It is infinite for another number
    /// of trials, and another number of classes is refused.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        if other.trials != self.trials {
            return Ok(f64::INFINITY);
        } else if self.dim() == 1 {
            return Ok(0.0);
        }
        let mut divergence = Sum::default().plus(self.kernel.constant() - other.kernel.constant());
        for ((a, rest), &b) in
            with_rest(self.concentrations.iter().copied()).zip(&other.concentrations)
        {
            let marginal = BetaBinomial::new(self.trials, a, rest)?;
            let gap = |k| other.kernel.cost(k, b) - self.kernel.cost(k, a);
            divergence.add(marginal.expectation(marginal.mode(), gap));
        }
        let size = self.concentrations.sum().min(self.trials as f64);
        if divergence.value() < 0.01 && size > 1e5 * self.dim() as f64 {
            return self.chained_divergence(other);
        }
        Ok(divergence.value().max(0.0))
    }

    /// The divergence of each class given the lesser ones, summed. These terms cannot cancel, where
    /// the classes' costs are as large as the root of the trials.
    ///
    /// A class is a beta-binomial of the trials that are left. Those must vary so little that a
    /// parabola through three values of them gives the expectation.
    fn chained_divergence(&self, other: &Self) -> Result<f64> {
        let mut classes: Vec<_> = self
            .concentrations
            .iter()
            .zip(&other.concentrations)
            .collect();
        classes.sort_by(|x, y| y.0.total_cmp(x.0));
        let (n, total) = (self.trials as f64, self.concentrations.sum());
        let (mut own, mut others) = (Sum::from(*classes[0].0), Sum::from(*classes[0].1));
        let mut divergence = 0.0;
        for &(&a, &b) in &classes[1..] {
            let given = |left: u64| {
                BetaBinomial::new(left, a, own.value())?.kl_divergence(&BetaBinomial::new(
                    left,
                    b,
                    others.value(),
                )?)
            };
            let share = (own.plus(a).value() / total).min(1.0);
            let (mean, variance) = (
                n * share,
                n * share * (1.0 - share) * (1.0 + (n - 1.0) / (total + 1.0)),
            );
            let step = (1e-4 * mean).ceil();
            let centre = (mean as u64).min(u64::MAX - step as u64);
            let (low, middle, high) = (
                given(centre - step as u64)?,
                given(centre)?,
                given(centre + step as u64)?,
            );
            let offset = (mean - centre as f64) / step;
            let square = offset * offset + variance / (step * step);
            divergence +=
                middle + 0.5 * offset * (high - low) + 0.5 * square * (high + low - 2.0 * middle);
            (own, others) = (own.plus(a), others.plus(b));
        }
        Ok(divergence.max(0.0))
    }
}

impl Distribution<DVector<u64>> for DirichletMultinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> DVector<u64> {
        let mut weights = vec![0.0; self.dim()];
        dirichlet_weights(
            rng,
            self.concentrations.as_slice(),
            &self.gammas,
            &mut weights,
        );
        classes::sample_counts(rng, self.trials, &weights, &classes::suffix_sums(&weights))
    }
}

impl Density for DirichletMultinomial {
    type Point = DVector<u64>;

    fn ln_density(&self, x: &DVector<u64>) -> f64 {
        self.ln_pmf(x)
    }
}
