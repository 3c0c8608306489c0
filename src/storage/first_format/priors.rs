//! Format 1 of the Gaussian and the regression priors.

use nalgebra::{DefaultAllocator, Dim, OVector};
use serde::Deserialize;

use super::{Ledger, add_wear, check_wear};
use crate::check;
use crate::error::Result;
use crate::family::matrix::*;
use crate::family::scalar::Gamma;
use crate::linalg::{Allocate, Spd, VectorOf};
use crate::prior::joint::{GammaSpread, Joint, Spread, WishartSpread};
use crate::prior::*;
use crate::stats::bound::PROMISE;
use crate::stats::{CERTAIN, Flat, Store, SumsMut};
use crate::storage::covariance::SpdForm;
use crate::storage::numbers::{Numbers, Rows};
use crate::storage::priors::{StoredSpread, Zeros};
use crate::storage::scalar::{GammaForm, InverseGammaForm};
use crate::storage::versions::Migrated;
use crate::storage::{Stored, field, named};

/// The rounding that a posterior had gathered.
pub(in crate::storage) struct Rounding {
    wear: Vec<f64>,
    /// The most weight that had been in, less what was in then.
    released: f64,
}

impl Rounding {
    fn new(wear: &[f64], count: usize, released: f64) -> Result<Self> {
        check_wear(wear, count)?;
        Ok(Self {
            wear: wear.to_vec(),
            released: check::non_negative("released", released)?,
        })
    }

    /// Whether it is more than a tenth of what the promise allows. Only then is it carried over.
    fn matters(&self) -> bool {
        self.wear
            .iter()
            .map(|wear| wear.sqrt())
            .chain([self.released])
            .any(|ulps| ulps * f64::EPSILON > 0.1 * PROMISE)
    }

    /// Adds it to sums into which the posterior has been folded.
    fn add_to(&self, sums: &mut SumsMut<'_>) {
        add_wear(sums, &self.wear);
        sums.header.weight_error += f64::EPSILON * self.released;
    }

    fn carry<X: Flat + Clone, A: Zeros, C: Zeros, S: FirstSpread>(
        &self,
        joint: &mut Joint<X, A, C, S>,
    ) {
        // Parameters too large to fold in cannot give up a row either.
        if self.matters() && joint.fold().is_ok() {
            self.add_to(&mut joint.sums.write());
            joint
                .spread
                .set_error_bound(joint.sums.read().axes().square_error);
        }
    }
}

/// A spread that had a first format.
pub(in crate::storage) trait FirstSpread: Spread + StoredSpread {
    type First: serde::de::DeserializeOwned;

    fn migrate(first: Self::First, dim: usize) -> Result<(Self, Rounding)>;

    /// Sets the error bound of a cached factor.
    fn set_error_bound(&mut self, _: &[f64]) {}
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstWishart {
    dof: f64,
    rate: SpdForm,
    wear: Vec<f64>,
    released: f64,
}

impl<D: Dim, W: WishartForm<D>> FirstSpread for WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type First = FirstWishart;

    fn migrate(first: FirstWishart, dim: usize) -> Result<(Self, Rounding)> {
        let rate: Spd<D> = field("rate", first.rate)?;
        check::dimension("rate", rate.dim(), dim)?;
        let rounding = Rounding::new(&first.wear, dim, first.released)?;
        Ok((
            Self::new(W::from_precision(Wishart::from_rate(first.dof, rate)?)),
            rounding,
        ))
    }

    fn set_error_bound(&mut self, bound: &[f64]) {
        self.error_bound.copy_from_slice(bound);
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstGamma<P> {
    shape: f64,
    rate: P,
    wear: P,
    released: f64,
}

impl<P: Precisions + Numbers> FirstSpread for GammaSpread<P> {
    type First = FirstGamma<P::Form>;

    fn migrate(first: Self::First, dim: usize) -> Result<(Self, Rounding)> {
        let (rates, wear) = (P::load("rate", first.rate)?, P::load("wear", first.wear)?);
        let (count, group) = if P::IS_NUMBER { (1, dim) } else { (dim, 1) };
        check::length("rate", rates.numbers().len(), count)?;
        check::each("rate", rates.numbers(), check::positive)?;
        let rounding = Rounding::new(wear.numbers(), count, first.released)?;
        Ok((
            Self::new(check::positive("shape", first.shape)?, rates, group),
            rounding,
        ))
    }
}

fn joint<X: Flat + Clone, A: Zeros, C: Zeros, S: FirstSpread>(
    location: X,
    strength: f64,
    precision: S::First,
) -> Result<Joint<X, A, C, S>> {
    let (dim, strength) = (
        location.numbers().len(),
        check::positive("strength", strength)?,
    );
    let (spread, rounding) = named("precision", S::migrate(precision, dim))?;
    let mut joint = Joint::new(
        location,
        strength,
        spread,
        Store::new(A::zeros(dim), C::zeros(dim)),
    );
    rounding.carry(&mut joint);
    Ok(joint)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstJoint<S> {
    location: Vec<f64>,
    strength: f64,
    precision: S,
}

impl<D: Dim, W: WishartForm<D>> Migrated for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type First = FirstJoint<FirstWishart>;

    fn migrate(first: Self::First) -> Result<Self> {
        joint(
            Numbers::load("location", first.location)?,
            first.strength,
            first.precision,
        )
        .map(Self::of)
    }
}

impl<D: Dim, P: Precisions + Numbers> Migrated for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocate<D>,
{
    type First = FirstJoint<FirstGamma<P::Form>>;

    fn migrate(first: Self::First) -> Result<Self> {
        joint(
            Numbers::load("location", first.location)?,
            first.strength,
            first.precision,
        )
        .map(Self::of)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstKnownMean<X, S> {
    mean: X,
    precision: S,
}

impl<P: SpreadPrior<Point: Numbers, Axes: Zeros, Cross: Zeros, Spread: FirstSpread>> Migrated
    for KnownMean<P>
{
    type First = FirstKnownMean<<P::Point as Numbers>::Form, <P::Spread as FirstSpread>::First>;

    fn migrate(first: Self::First) -> Result<Self> {
        Ok(Self {
            joint: joint(Numbers::load("mean", first.mean)?, CERTAIN, first.precision)?,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstGaussianGamma {
    location: f64,
    strength: f64,
    gamma: GammaForm,
    wear: f64,
    released: f64,
}

impl Migrated for GaussianGamma {
    type First = FirstGaussianGamma;

    fn migrate(first: FirstGaussianGamma) -> Result<Self> {
        let mut prior = Self::new(
            first.location,
            first.strength,
            field::<Gamma>("gamma", first.gamma)?,
        )?;
        Rounding::new(&[first.wear], 1, first.released)?.carry(&mut prior.joint);
        Ok(prior)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstGaussianInverseGamma {
    location: f64,
    strength: f64,
    inverse_gamma: InverseGammaForm,
    wear: f64,
    released: f64,
}

impl Migrated for GaussianInverseGamma {
    type First = FirstGaussianInverseGamma;

    fn migrate(first: FirstGaussianInverseGamma) -> Result<Self> {
        let mut prior = Self::new(
            first.location,
            first.strength,
            field("inverse_gamma", first.inverse_gamma)?,
        )?;
        Rounding::new(&[first.wear], 1, first.released)?.carry(&mut prior.in_precision.joint);
        Ok(prior)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstKnownCovariance<P> {
    first_prior: P,
    covariance: SpdForm,
    ledger: Ledger,
    data_mean: Vec<f64>,
    /// The greatest size that each entry of the mean had had.
    reach: Vec<f64>,
}

impl<P: MeanPrior + Stored> Migrated for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    type First = FirstKnownCovariance<P::Form>;

    fn migrate(first: Self::First) -> Result<Self> {
        let mut pair = Self::with_noise(
            field("first_prior", first.first_prior)?,
            field("covariance", first.covariance)?,
        )?;
        let dim = pair.covariance().dim_generic();
        let (mean, largest): (OVector<f64, _>, OVector<f64, _>) = (
            first.data_mean.checked("data_mean", dim)?,
            first.reach.checked("reach", dim)?,
        );
        check::each("reach", &largest, check::non_negative)?;
        first.ledger.check("data_mean", &mean)?;
        if first.ledger.weight > 0.0 {
            // The scatter was not kept, so each sum of squares is all error.
            let mut sums = pair.sums.write();
            first.ledger.write(
                &mut sums,
                mean.as_slice(),
                &vec![f64::MIN_POSITIVE; dim.value()],
            );
            let axes = sums.axes();
            axes.square_error.fill(1e308);
            for (error, largest) in axes.sum_error.iter_mut().zip(&largest) {
                *error = (*error + f64::EPSILON * first.ledger.peak * largest).min(1e308);
            }
        }
        Ok(pair)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::storage) struct FirstRegression {
    coefficients: Rows,
    row_covariance: SpdForm,
    /// LᵀB for V⁻¹ = LLᵀ, which may have digits that B has rounded off.
    whitened: Rows,
    wear: Vec<f64>,
    precision: FirstWishart,
}

impl<K: Dim, P: Dim> Migrated for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type First = FirstRegression;

    fn migrate(first: FirstRegression) -> Result<Self> {
        let (coefficients, whitened) = (
            first.coefficients.load::<K, P>("coefficients")?,
            first.whitened.load::<K, P>("whitened")?,
        );
        let ((k, p), rows) = (
            coefficients.shape(),
            field::<Spd<K>>("row_covariance", first.row_covariance)?,
        );
        check::shape("whitened", whitened.shape(), (k, p))?;
        check_wear(&first.wear, k)?;
        let (noise, mut rounding) = named(
            "precision",
            WishartSpread::<P, InverseWishart<P>>::migrate(first.precision, p),
        )?;
        rounding.wear.splice(..0, first.wear);
        let mut prior = Self::new(coefficients, rows, noise.family)?;
        let Self { first, design, now } = &mut prior;
        *now = design.revise(|sums, factor| {
            for (i, j) in (0..k).flat_map(|i| (0..p).map(move |j| (i, j))) {
                let at = k + j + i * (k + p);
                let size = first
                    .rows
                    .held()
                    .column(i)
                    .abs()
                    .dot(&first.coefficients.column(j).abs());
                if (whitened[(i, j)] - factor.lower.high[at]).abs() <= PROMISE * size.min(f64::MAX)
                {
                    factor.lower.set(at, whitened[(i, j)].into());
                }
            }
            if rounding.matters() && sums.attempt(|sums| first.fold(sums)).is_ok() {
                rounding.add_to(sums);
                factor.error_bound.copy_from_slice(sums.axes().square_error);
            }
            named("coefficients", first.after(sums.read(), factor))
        })?;
        Ok(prior)
    }
}
