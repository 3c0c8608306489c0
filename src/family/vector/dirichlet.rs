//! The Dirichlet distribution.
//!
//! A Dirichlet is a chain of independent betas, its sticks: each class's share of itself and the
//! classes before it. The density, the normaliser and the entropy are sums over them.

use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};
use rand::Rng;
use rand::distr::Distribution;

use super::classes;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::family::scalar::Beta;
use crate::linalg::{Allocate, AsVector, IntoVector, ln_product};
use crate::log_weights::shift_to_unit_sum;
use crate::special::{
    BetaKernel, LEAST_POSITIVE, Sum, Tally, digamma_difference, dirichlet_kl, ln_quotient,
    ln_simplex_moment, with_rest, xlogy,
};
use crate::traits::Density;
use crate::variate::{GammaVariate, dirichlet_ln_weights, dirichlet_weights};

/// How far from 1 the sum of a point may be.
pub(crate) const SUM_TOLERANCE: f64 = 1e-6;

/// The plain log-density keeps 13 digits while its terms exceed its value by less than this factor.
const MAX_CANCELLATION: f64 = 200.0;

/// Unknown probabilities of several classes.
///
/// Its density is Γ(Σα)/∏Γ(αⱼ) · ∏ wⱼ^(αⱼ − 1), over weights w that are not negative and sum to 1.
/// The `concentrations` α are positive, and their sum is finite. In SciPy and in Stan it is
/// `dirichlet(concentrations)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let prior = Dirichlet::new([1.0, 1.0, 1.0])?;
/// let posterior = prior.posterior(&[4.0, 0.0, 1.0])?;
/// assert_eq!(posterior.mean()[0], 0.625);
/// let weights = posterior.sample(&mut bartlett::rand::rng());
/// assert!(posterior.ln_pdf(&weights).is_finite());
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dirichlet<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    concentrations: OVector<f64, D>,
    /// The concentrations in two floats, so that no run of updates drifts.
    pub(crate) tallies: OVector<Tally, D>,
    total: f64,
    gammas: OVector<GammaVariate, D>,
    /// The stick of every class but the first, and the log normaliser. They are built on first use,
    /// because updates and draws need neither.
    sticks: OnceLock<(OVector<Option<BetaKernel>, D>, f64)>,
}

impl<D: Dim> Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the concentrations α.
    pub fn new(concentrations: impl IntoVector<D>) -> Result<Self> {
        let concentrations = concentrations.into_vector("concentrations")?;
        Ok(Self {
            total: classes::total_concentration(concentrations.iter().copied())?,
            tallies: concentrations.map(Tally::from),
            gammas: concentrations.map(GammaVariate::new),
            concentrations,
            sticks: OnceLock::new(),
        })
    }

    /// Adds `change(class)` to each concentration, or else changes nothing.
    pub(crate) fn add_to_concentrations(&mut self, change: impl Fn(usize) -> Tally) -> Result<()> {
        let tallies = self.tallies.iter().enumerate();
        self.total =
            classes::total_concentration(tallies.map(|(i, tally)| tally.plus(change(i)).value()))?;
        for i in 0..self.dim() {
            self.tallies[i] = self.tallies[i].plus(change(i));
            self.concentrations[i] = self.tallies[i].value();
            self.gammas[i] = GammaVariate::new(self.concentrations[i]);
        }
        self.sticks.take();
        Ok(())
    }

    /// The concentrations α.
    pub fn concentrations(&self) -> &OVector<f64, D> {
        &self.concentrations
    }

    /// The sum of the concentrations.
    pub fn total_concentration(&self) -> f64 {
        self.total
    }

    /// The number of classes.
    pub fn dim(&self) -> usize {
        self.concentrations.len()
    }

    fn vector_of<T: nalgebra::Scalar>(&self, entries: impl Iterator<Item = T>) -> OVector<T, D> {
        OVector::from_iterator_generic(self.concentrations.shape_generic().0, U1, entries)
    }

    fn sticks(&self) -> (impl Iterator<Item = &BetaKernel>, f64) {
        let (sticks, ln_normalizer) = self.sticks.get_or_init(|| {
            let shapes = with_earlier(self.concentrations.iter().copied());
            let sticks = shapes.map(|(a, b)| Some(BetaKernel::new(a, b)));
            let sticks = self.vector_of(sticks.chain([None]));
            let ln_normalizer = Sum::of(sticks.iter().flatten().map(|stick| -stick.ln_beta()));
            (sticks, ln_normalizer)
        });
        (sticks.as_slice().iter().flatten(), *ln_normalizer)
    }

    /// The log of the density at `weights`, which are first divided by their sum. A sum more than
    /// 1e-6 from 1 is off the support.
    ///
    /// On a face it is the limit: −∞ if a class of weight 0 has a concentration above 1, and
    /// otherwise +∞ if one has a concentration below 1.
    ///
    /// # Panics
    ///
    /// If `weights` has the wrong length.
    #[track_caller]
    pub fn ln_pdf(&self, weights: &(impl AsVector + ?Sized)) -> f64 {
        let weights = weights.as_entries();
        check::assert_point_length(weights.len(), self.dim());
        let weights = (0..self.dim()).map(|i| weights[i]);
        let (sum, least) = (
            Sum::of(weights.clone()),
            weights.clone().fold(1.0, f64::min),
        );
        if least > 0.0 && (sum - 1.0).abs() <= SUM_TOLERANCE {
            self.ln_pdf_inside(weights, sum)
        } else if least == 0.0 && (sum - 1.0).abs() <= SUM_TOLERANCE {
            self.ln_pdf_on_face(weights, sum)
        } else if weights.clone().any(f64::is_nan) {
            f64::NAN
        } else {
            f64::NEG_INFINITY
        }
    }

    #[inline]
    fn ln_pdf_inside(&self, weights: impl Iterator<Item = f64> + Clone, sum: f64) -> f64 {
        let (sticks, ln_normalizer) = self.sticks();
        if self.total < MAX_CANCELLATION * self.dim() as f64 {
            let terms = weights.clone().zip(self.concentrations.as_slice());
            let plain = ln_normalizer + Sum::of(terms.map(|(w, a)| (a - 1.0) * (w / sum).ln()));
            if ln_normalizer.abs() + self.total < MAX_CANCELLATION * plain.abs().max(1.0) {
                return plain;
            }
        }
        let ln_stick = |(stick, (weight, earlier)): (&BetaKernel, (f64, f64))| {
            stick.ln_kernel_at_odds(weight / earlier, ln_quotient(weight, earlier))
        };
        let ln_kernel = Sum::of(sticks.zip(with_earlier(weights.clone())).map(ln_stick));
        ln_kernel - ln_product(weights) + self.dim() as f64 * sum.ln()
    }

    #[cold]
    fn ln_pdf_on_face(&self, weights: impl Iterator<Item = f64> + Clone, sum: f64) -> f64 {
        let absent = weights
            .clone()
            .zip(&self.concentrations)
            .filter(|&(w, _)| w == 0.0);
        let limits = absent
            .map(|(_, a)| xlogy(a - 1.0, 0.0))
            .filter(|limit| limit.is_infinite());
        // A class of concentration 1 does not enter the density, so any tiny weight serves for it.
        let inside = weights.map(|weight| if weight == 0.0 { 1e-200 } else { weight });
        limits
            .reduce(f64::min)
            .unwrap_or_else(|| self.ln_pdf_inside(inside, sum))
    }

    /// The density at `weights`. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, weights: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_pdf(weights).exp()
    }

    /// ln Γ(Σα) − Σ ln Γ(αⱼ), the constant in the log-density.
    pub fn ln_normalizer(&self) -> f64 {
        self.sticks().1
    }

    /// The mean, m = α/Σα.
    pub fn mean(&self) -> OVector<f64, D> {
        &self.concentrations / self.total
    }

    /// The covariance, (diag(m) − mmᵀ)/(Σα + 1), which is singular.
    pub fn covariance(&self) -> OMatrix<f64, D, D> {
        let (dim, scale) = (
            self.concentrations.shape_generic().0,
            (self.total + 1.0).recip(),
        );
        let mut covariance = OMatrix::zeros_generic(dim, dim);
        classes::fill_covariance(
            covariance.as_mut_slice(),
            self.concentrations.as_slice(),
            scale,
        );
        covariance
    }

    /// The mode, (α − 1)/Σ(α − 1). It is `None` if a concentration is below 1, where the density has
    /// no bound, and if all are 1, where it is flat.
    pub fn mode(&self) -> Option<OVector<f64, D>> {
        let excess = self.concentrations.add_scalar(-1.0);
        let total = Sum::of(excess.iter().copied());
        (excess.min() >= 0.0 && total > 0.0).then(|| excess / total)
    }

    /// E ln wⱼ = ψ(αⱼ) − ψ(Σα), for each class.
    pub fn mean_ln(&self) -> OVector<f64, D> {
        let shapes = with_rest(self.concentrations.iter().copied());
        self.vector_of(shapes.map(|(a, rest)| -digamma_difference(a, rest)))
    }

    /// ln E ∏ wⱼ^γⱼ for finite `powers` γ, which is +∞ if any αⱼ + γⱼ ≤ 0.
    pub fn ln_product_moment(&self, powers: &(impl AsVector + ?Sized)) -> Result<f64> {
        let powers = powers.as_entries();
        check::length("powers", powers.len(), self.dim())?;
        check::each("powers", powers.iter(), check::finite)?;
        ln_simplex_moment("powers", self.concentrations.as_slice(), |i| powers[i])
    }

    /// E ∏ wⱼ^γⱼ for finite `powers` γ.
    pub fn product_moment(&self, powers: &(impl AsVector + ?Sized)) -> Result<f64> {
        self.ln_product_moment(powers).map(f64::exp)
    }

    /// The weight of one class. Refuses an index past the last, and a family of one class.
    pub fn marginal(&self, class: usize) -> Result<Beta> {
        let (a, b) = classes::marginal_shapes(self.concentrations.as_slice(), class)?;
        Beta::new(a, b)
    }

    /// The weights of groups of classes, whose concentrations add. Every class must be in exactly
    /// one of the `groups`, and no group may be empty.
    ///
    /// ```
    /// let fine = bartlett::Dirichlet::new([1.0, 2.0, 4.0])?;
    /// let coarse = fine.pool(&[vec![0, 2], vec![1]])?;
    /// assert_eq!(coarse.concentrations().as_slice(), [5.0, 2.0]);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn pool(&self, groups: &[impl AsRef<[usize]>]) -> Result<Dirichlet> {
        let mut uses = vec![0; self.dim()];
        let mut pooled = Vec::with_capacity(groups.len());
        for (index, group) in groups.iter().map(AsRef::as_ref).enumerate() {
            check::not_empty(&format!("groups[{index}]"), group.len())?;
            for &class in group {
                let (name, dim) = (format_args!("a class of groups[{index}]"), self.dim());
                check::require(
                    class < dim,
                    name,
                    class as f64,
                    format_args!("be below {dim} (the dimension)"),
                )?;
                uses[class] += 1;
            }
            pooled.push(Sum::of(
                group.iter().map(|&class| self.concentrations[class]),
            ));
        }
        if let Some((class, times)) = uses.iter().enumerate().find(|&(_, &times)| times != 1) {
            let message =
                format_args!("class {class} appears {times} times in groups, but must appear once");
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        Dirichlet::<Dyn>::new(nalgebra::DVector::from(pooled))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        Sum::of(self.sticks().0.map(BetaKernel::entropy)) + Sum::of(self.mean_ln().iter().copied())
    }

    /// KL(`self` ‖ `other`), in nats. Refuses another number of classes.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        Ok(dirichlet_kl(
            self.concentrations.as_slice(),
            other.concentrations.as_slice(),
        ))
    }

    /// The logs of a draw. They keep the law at tiny concentrations, where `sample` gives the least
    /// positive float for every weight that underflows.
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> OVector<f64, D> {
        let mut logs = self.concentrations.clone();
        let shapes = self.concentrations.as_slice();
        dirichlet_ln_weights(rng, shapes, self.gammas.as_slice(), logs.as_mut_slice());
        shift_to_unit_sum(logs.as_mut_slice());
        logs
    }
}

/// Every value but the first, with the sum of those before it.
#[inline]
fn with_earlier(values: impl Iterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    let step = |sum: &mut Sum, value| {
        let earlier = sum.value();
        sum.add(value);
        Some((value, earlier))
    };
    values.scan(Sum::default(), step).skip(1)
}

impl<D: Dim> Distribution<OVector<f64, D>> for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> OVector<f64, D> {
        let mut draw = self.concentrations.clone();
        let weights = draw.as_mut_slice();
        dirichlet_weights(
            rng,
            self.concentrations.as_slice(),
            self.gammas.as_slice(),
            weights,
        );
        let sum: f64 = weights.iter().sum();
        weights
            .iter_mut()
            .for_each(|w| *w = (*w / sum).max(LEAST_POSITIVE));
        draw
    }
}

impl<D: Dim> Density for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Point = OVector<f64, D>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}

impl<D: Dim> PartialEq for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.concentrations == other.concentrations
    }
}
