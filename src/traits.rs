//! The traits of families and priors, for generic code. Every family also has these calls as inherent methods.

use nalgebra::DVector;

use crate::arguments::{AsBatch, AsVectorMut};
use crate::error::Result;

/// A family with a density, or a mass function.
///
/// ```
/// use bartlett::prelude::*;
///
/// fn ln_likelihood<F: Density>(family: &F, data: &[F::Point]) -> f64 {
///     data.iter().map(|x| family.ln_density(x)).sum()
/// }
/// assert!(ln_likelihood(&Poisson::new(2.0)?, &[1, 4, 2]) < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Density {
    /// What the family draws.
    type Point;

    /// The family's `ln_pdf` or `ln_pmf`.
    fn ln_density(&self, x: &Self::Point) -> f64;

    /// The family's `pdf` or `pmf`.
    fn density(&self, x: &Self::Point) -> f64 {
        self.ln_density(x).exp()
    }
}

/// A family that scores a whole batch at once, many times faster than point by point: each vector
/// Gaussian and t, and their mixtures.
///
/// ```
/// use bartlett::linalg::AsBatch;
/// use bartlett::nalgebra::Matrix2;
/// use bartlett::prelude::*;
///
/// fn ln_likelihood(family: &impl BatchDensity, rows: &impl AsBatch) -> bartlett::Result<f64> {
///     Ok(family.ln_pdf_rows(rows)?.sum())
/// }
/// let data = vec![[0.1, -0.3], [0.4, 0.2], [9.0, 0.0]];
/// let gaussian = SphericalGaussian::from_variance([0.0; 2], 1.0)?;
/// let t = MultivariateT::new(3.0, [0.0; 2], Matrix2::identity())?;
/// assert!(ln_likelihood(&t, &data)? > ln_likelihood(&gaussian, &data)?);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait BatchDensity {
    /// The log-density of each row of an N×D batch.
    fn ln_pdf_rows(&self, points: &(impl AsBatch + ?Sized)) -> Result<DVector<f64>>;

    /// The log-density of each column of a D×N batch.
    fn ln_pdf_columns(&self, points: &(impl AsBatch + ?Sized)) -> Result<DVector<f64>>;

    /// [`ln_pdf_rows`](Self::ln_pdf_rows), into a buffer of length N.
    fn ln_pdf_rows_into(
        &self,
        points: &(impl AsBatch + ?Sized),
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()>;

    /// [`ln_pdf_columns`](Self::ln_pdf_columns), into a buffer of length N.
    fn ln_pdf_columns_into(
        &self,
        points: &(impl AsBatch + ?Sized),
        out: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()>;
}

/// A one-dimensional family, which has tails and quantiles.
///
/// ```
/// use bartlett::prelude::*;
///
/// fn central_90<F: Tails>(family: &F) -> bartlett::Result<(F::Point, F::Point)> {
///     Ok((family.quantile(0.05)?, family.inverse_sf(0.05)?))
/// }
/// assert_eq!(central_90(&Poisson::new(10.0)?)?, (5, 15));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Tails: Density<Point: Copy> {
    /// P(X ≤ x).
    fn cdf(&self, x: Self::Point) -> f64;

    /// P(X > x).
    fn sf(&self, x: Self::Point) -> f64;

    /// ln P(X ≤ x).
    fn ln_cdf(&self, x: Self::Point) -> f64;

    /// ln P(X > x).
    fn ln_sf(&self, x: Self::Point) -> f64;

    /// The least x with `cdf(x)` ≥ `p`. Refuses a `p` outside [0, 1].
    fn quantile(&self, p: f64) -> Result<Self::Point>;

    /// The least x with `sf(x)` ≤ `q`. Refuses a `q` outside [0, 1].
    fn inverse_sf(&self, q: f64) -> Result<Self::Point>;
}

/// A prior together with the likelihood to which it is conjugate.
///
/// ```
/// use bartlett::prelude::*;
///
/// /// The sum of the log scores of each observation, given all the others.
/// fn leave_one_out<P: ConjugatePrior>(mut prior: P, data: &[P::Observation]) -> bartlett::Result<f64> {
///     data.iter().try_for_each(|x| prior.observe(x))?;
///     let mut score = 0.0;
///     for x in data {
///         prior.forget(x)?;
///         score += prior.ln_predictive(x);
///         prior.observe(x)?;
///     }
///     Ok(score)
/// }
/// let prior = GaussianGamma::new(0.0, 1.0, Gamma::from_rate(2.0, 1.0)?)?;
/// assert!(leave_one_out(prior, &[0.3, -1.2, 0.8])? < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait ConjugatePrior: Clone {
    /// The sufficient statistics of a batch.
    type Stats;
    /// One observation, with whatever it is conditioned on.
    type Observation;
    /// What a prediction is conditioned on: regressors, trials, exposure, or `()`.
    type Given;
    /// The family of the next observation.
    type Predictive: Density;

    /// The prior after a batch.
    fn posterior(&self, stats: &Self::Stats) -> Result<Self>;

    /// The log marginal likelihood of a batch.
    fn ln_evidence(&self, stats: &Self::Stats) -> Result<f64>;

    /// The distribution of the next observation.
    fn predictive(&self, given: &Self::Given) -> Result<Self::Predictive>;

    /// The log-density of the next observation.
    fn ln_predictive(&self, x: &Self::Observation) -> f64;

    /// The log-density of an observation that is already in, given all the others.
    fn ln_predictive_without(&self, x: &Self::Observation) -> Result<f64> {
        let mut others = self.clone();
        others.forget(x).map(|()| others.ln_predictive(x))
    }

    /// Takes in an observation that counts `weight` times. A failure changes nothing.
    fn observe_weighted(&mut self, x: &Self::Observation, weight: f64) -> Result<()>;

    /// Undoes [`observe_weighted`](Self::observe_weighted). A failure changes nothing.
    fn forget_weighted(&mut self, x: &Self::Observation, weight: f64) -> Result<()>;

    /// Takes in one observation.
    fn observe(&mut self, x: &Self::Observation) -> Result<()> {
        self.observe_weighted(x, 1.0)
    }

    /// Takes one observation back out.
    fn forget(&mut self, x: &Self::Observation) -> Result<()> {
        self.forget_weighted(x, 1.0)
    }
}
