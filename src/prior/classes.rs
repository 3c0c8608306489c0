//! The Dirichlet and the beta, as priors of class probabilities.
//!
//! An observation is a vector of real counts: a multinomial draw, whose trials are its sum.

use nalgebra::{Const, DefaultAllocator, Dim, OVector};

use super::forward::{forward_conjugate, update_methods};
use crate::arguments::Entries;
use crate::check;
use crate::error::Result;
use crate::family::scalar::{Beta, BetaBinomial};
use crate::family::vector::{Dirichlet, DirichletMultinomial};
use crate::linalg::{Allocate, AsVector};
use crate::special::{PolyaKernel, Sum, Tally, ln_simplex_moment};
use crate::stats::bound::check_tally;
use crate::stats::counts::{ClassCounts, CountStats, total_count};
use crate::traits::ConjugatePrior;

/// Writes the calls that both priors have, from their `shapes()`, `tallies` and `add(change)`.
macro_rules! class_prior_methods {
    () => {
        /// The prior after `counts`: a plain vector of real counts, or a [`CountStats`].
        pub fn posterior(&self, counts: &(impl ClassCounts + ?Sized)) -> Result<Self> {
            let mut posterior = self.clone();
            check_step(self.shapes().as_ref(), &counts.class_counts(), 1.0)?;
            posterior.add(|class| counts.tally(class)).map(|()| posterior)
        }

        /// The log marginal likelihood of `counts`. For a plain vector it is that of one sequence of
        /// trials with these totals: see [`ClassCounts`].
        pub fn ln_evidence(&self, counts: &(impl ClassCounts + ?Sized)) -> Result<f64> {
            ln_evidence(self.shapes().as_ref(), counts)
        }

        /// The log-mass of `counts` under the predictive for as many trials as they sum to. Gamma
        /// functions extend it to real counts, and it is −∞ for a negative one.
        ///
        /// # Panics
        ///
        /// If `counts` has the wrong length.
        #[track_caller]
        pub fn ln_predictive(&self, counts: &(impl AsVector + ?Sized)) -> f64 {
            ln_predictive(self.shapes().as_ref(), &counts.as_entries())
        }

        update_methods!(all "O(D)", counts: &(impl AsVector + ?Sized));

        fn step(&mut self, counts: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
            let counts = counts.as_entries();
            check_step(self.shapes().as_ref(), &counts, weight)?;
            let change = |class: usize| Tally::of(weight, counts[class]);
            if weight < 0.0 {
                (0..counts.len()).try_for_each(|class| check_tally("a concentration", self.tallies[class].plus(change(class))))?;
            }
            self.add(change)
        }
    };
}

/// As the conjugate prior of a multinomial. An observation holds the count of each class.
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut topic = Dirichlet::new([0.5, 0.5, 0.5])?;
/// topic.observe(&[3.0, 0.0, 1.5])?;
/// assert!((topic.ln_predictive(&[1.0, 0.0, 0.0]).exp() - 3.5 / 6.0).abs() < 1e-14);
/// assert_eq!(topic.predictive(12)?.mean()[1], 1.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
impl<D: Dim> Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    class_prior_methods!();

    /// The counts in the next `trials` trials.
    pub fn predictive(&self, trials: u64) -> Result<DirichletMultinomial> {
        DirichletMultinomial::new(trials, self.concentrations())
    }

    fn shapes(&self) -> &[f64] {
        self.concentrations().as_slice()
    }

    fn add(&mut self, change: impl Fn(usize) -> Tally) -> Result<()> {
        self.add_to_concentrations(change)
    }
}

impl<D: Dim> ConjugatePrior for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Stats = CountStats<D>;
    type Observation = OVector<f64, D>;
    type Predictive = DirichletMultinomial;
    type Given = u64;

    fn predictive(&self, &trials: &u64) -> Result<Self::Predictive> {
        Self::predictive(self, trials)
    }

    forward_conjugate!(@rest counts => counts);
}

/// As the conjugate prior of a binomial. An observation is `[successes, failures]`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let posterior = Beta::new(1.0, 1.0)?.posterior(&[7.0, 3.0])?;
/// assert_eq!(posterior, Beta::new(8.0, 4.0)?);
/// assert_eq!(posterior.predictive(3)?.mean(), 2.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
impl Beta {
    class_prior_methods!();

    /// The successes in the next `trials` trials.
    pub fn predictive(&self, trials: u64) -> Result<BetaBinomial> {
        BetaBinomial::new(trials, self.a(), self.b())
    }

    fn shapes(&self) -> [f64; 2] {
        [self.a(), self.b()]
    }

    fn add(&mut self, change: impl Fn(usize) -> Tally) -> Result<()> {
        let tallies @ [a, b] = [0, 1].map(|class| self.tallies[class].plus(change(class)));
        *self = Self::new(a.value(), b.value())?;
        self.tallies = tallies;
        Ok(())
    }
}

impl ConjugatePrior for Beta {
    type Stats = CountStats<Const<2>>;
    type Observation = [f64; 2];
    type Predictive = BetaBinomial;
    type Given = u64;

    fn predictive(&self, &trials: &u64) -> Result<Self::Predictive> {
        Self::predictive(self, trials)
    }

    forward_conjugate!(@rest counts => counts);
}

/// Checks `counts` against the prior's `shapes`, and returns their sum.
fn check_counts(shapes: &[f64], counts: &Entries<'_>) -> Result<f64> {
    check::length("counts", counts.len(), shapes.len())?;
    total_count(counts.iter().copied())
}

/// Checks `counts`, and that the shapes stay finite with this `weight` of them.
fn check_step(shapes: &[f64], counts: &Entries<'_>, weight: f64) -> Result<()> {
    let total = weight.abs() * check_counts(shapes, counts)?;
    let kept = if weight > 0.0 {
        shapes.iter().sum()
    } else {
        0.0
    };
    check::finite("the sum of the prior and the weighted counts", kept + total).map(drop)
}

/// The kernel for `trials` trials, and each count with the shape of its class.
fn kernel_and_classes<'a>(
    shapes: &'a [f64],
    counts: &'a Entries<'_>,
    trials: f64,
) -> Result<(PolyaKernel, impl Iterator<Item = (f64, f64)>)> {
    let total = Sum::of(shapes.iter().copied());
    check::finite("the sum of concentrations and counts", total + trials)?;
    let classes = counts.iter().copied().zip(shapes.iter().copied());
    Ok((PolyaKernel::new(trials, total), classes))
}

fn ln_evidence(shapes: &[f64], batch: &(impl ClassCounts + ?Sized)) -> Result<f64> {
    let counts = batch.class_counts();
    let trials = check_counts(shapes, &counts)?;
    let Some(max_ln_likelihood) = batch.known_max_ln_likelihood() else {
        return ln_simplex_moment("counts", shapes, |class| counts[class]);
    };
    let (kernel, classes) = kernel_and_classes(shapes, &counts, trials)?;
    Ok(max_ln_likelihood + kernel.ln_occam_factor(classes))
}

#[track_caller]
fn ln_predictive(shapes: &[f64], counts: &Entries<'_>) -> f64 {
    check::assert_point_length(counts.len(), shapes.len());
    let trials = total_count(counts.iter().copied());
    match trials.and_then(|trials| kernel_and_classes(shapes, counts, trials)) {
        Ok((kernel, classes)) => kernel.ln_mass(classes),
        Err(_) if counts.iter().any(|count| count.is_nan()) => f64::NAN,
        Err(_) => f64::NEG_INFINITY,
    }
}
