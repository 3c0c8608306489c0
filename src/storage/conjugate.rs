//! The forms of the priors that take in data, with the bookkeeping that guards `forget`.

use nalgebra::{DefaultAllocator, Dim, OVector};
use serde::{Deserialize, Serialize};

use super::covariance::SpdForm;
use super::numbers::{
    Numbers, Rows, capped, check_stored_wear, restore_tallies, rounded_off, vector,
};
use super::scalar::GammaForm;
use super::statistics::{LedgerForm, check_weightless};
use super::{Stored, Version, field, forward_serde};
use crate::check;
use crate::error::Result;
use crate::family::matrix::*;
use crate::family::scalar::{Gamma, Gaussian, InverseChiSquared, InverseGamma};
use crate::family::vector::*;
use crate::linalg::{Allocate, Spd, VectorOf, check_finite};
use crate::prior::*;

/// The Wishart of a precision. Its rate is the scale of the covariance's inverse Wishart.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunningWishartForm {
    dof: f64,
    rate: SpdForm,
    wear: Vec<f64>,
    released: f64,
}

impl<D: Dim, W: WishartForm<D>> Stored for Running<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = RunningWishartForm;

    fn form(&self) -> RunningWishartForm {
        RunningWishartForm {
            dof: self.wishart().dof(),
            rate: self.wishart().rate().form(),
            wear: self.wear.map(capped).form(),
            released: capped(self.released),
        }
    }

    fn load(form: RunningWishartForm) -> Result<Self> {
        let rate: Spd<D> = field("rate", form.rate)?;
        check_stored_wear(&form.wear, rate.dim())?;
        let mut running = Self::new(W::from_precision(Wishart::from_rate(form.dof, rate)?));
        running.wear = vector("wear", form.wear)?;
        running.released = check::non_negative("released", form.released)?;
        Ok(running)
    }
}

/// The gamma of a precision, or with vectors, of each axis's precision.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunningGammaForm<P> {
    shape: f64,
    rate: P,
    wear: P,
    released: f64,
}

impl<P: Precisions + Numbers> Stored for RunningGamma<P> {
    type Form = RunningGammaForm<P::Form>;

    fn form(&self) -> Self::Form {
        RunningGammaForm {
            shape: self.shape,
            rate: self.rates.form(),
            wear: self.wear.mapped(capped).form(),
            released: capped(self.released),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let (rates, wear) = (P::load("rate", form.rate)?, P::load("wear", form.wear)?);
        check::each("rate", rates.values(), check::positive)?;
        check_stored_wear(wear.values(), rates.values().len())?;
        let mut running = Self::new(check::positive("shape", form.shape)?, rates, 1);
        running.wear = wear;
        running.released = check::non_negative("released", form.released)?;
        Ok(running)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JointForm<S> {
    version: Version,
    location: Vec<f64>,
    strength: f64,
    precision: S,
}

impl<D: Dim, W: WishartForm<D>> Stored for GaussianJoint<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = JointForm<RunningWishartForm>;

    fn form(&self) -> Self::Form {
        JointForm {
            version: Version,
            location: self.location.form(),
            strength: self.strength,
            precision: self.spread.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let spread: Running<D, W> = field("precision", form.precision)?;
        let prior = Self::new(form.location, form.strength, spread.family().clone())?;
        Ok(Self { spread, ..prior })
    }
}

forward_serde!([D] GaussianWishart<D>, GaussianInverseWishart<D>);

impl<D: Dim> Stored for DiagonalGaussianGamma<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = JointForm<RunningGammaForm<Vec<f64>>>;

    fn form(&self) -> Self::Form {
        JointForm {
            version: Version,
            location: self.location.form(),
            strength: self.strength,
            precision: self.spread.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let spread: RunningGamma<OVector<f64, D>> = field("precision", form.precision)?;
        let location = form
            .location
            .checked("location", spread.rates.shape_generic().0)?;
        let prior = Self::new(location, form.strength, spread.shape, &spread.rates)?;
        Ok(Self { spread, ..prior })
    }
}

forward_serde!([D] DiagonalGaussianGamma<D>);

impl<D: Dim> Stored for SphericalGaussianGamma<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = JointForm<RunningGammaForm<f64>>;

    fn form(&self) -> Self::Form {
        JointForm {
            version: Version,
            location: self.location.form(),
            strength: self.strength,
            precision: self.spread.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let mut spread: RunningGamma<f64> = field("precision", form.precision)?;
        let location = vector::<D>("location", form.location)?;
        let prior = Self::new(location, form.strength, spread.gamma(spread.rates))?;
        spread.group = prior.dim();
        Ok(Self { spread, ..prior })
    }
}

forward_serde!([D] SphericalGaussianGamma<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegressionForm {
    version: Version,
    coefficients: Rows,
    row_covariance: SpdForm,
    whitened: Rows,
    wear: Vec<f64>,
    precision: RunningWishartForm,
}

impl<K: Dim, P: Dim> Stored for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type Form = RegressionForm;

    fn form(&self) -> RegressionForm {
        RegressionForm {
            version: Version,
            coefficients: Rows::of(&self.coefficients),
            row_covariance: self.rows.form(),
            whitened: Rows::of(&self.whitened),
            wear: self.wear.map(capped).form(),
            precision: self.spread.form(),
        }
    }

    fn load(form: RegressionForm) -> Result<Self> {
        let spread: Running<P, InverseWishart<P>> = field("precision", form.precision)?;
        let prior = Self::new(
            form.coefficients.load::<K, P>("coefficients")?,
            field::<Spd<K>>("row_covariance", form.row_covariance)?,
            spread.family().clone(),
        )?;
        check_stored_wear(&form.wear, prior.shape().0)?;
        let wear = vector::<K>("wear", form.wear)?;
        let whitened = form.whitened.load::<K, P>("whitened")?;
        check::shape("whitened", whitened.shape(), prior.shape())?;
        check_finite("whitened", &whitened)?;
        Ok(Self {
            whitened,
            wear,
            spread,
            ..prior
        })
    }
}

forward_serde!([K, P] MatrixGaussianInverseWishart<K, P>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GammaPoissonForm {
    version: Version,
    gamma: GammaForm,
    /// Of the shape and the rate.
    rounded_off: Vec<f64>,
}

impl Stored for GammaPoisson {
    type Form = GammaPoissonForm;

    fn form(&self) -> GammaPoissonForm {
        GammaPoissonForm {
            version: Version,
            gamma: self.gamma().form(),
            rounded_off: rounded_off(&self.tallies),
        }
    }

    fn load(form: GammaPoissonForm) -> Result<Self> {
        let mut pair = Self::new(field("gamma", form.gamma)?)?;
        restore_tallies(&mut pair.tallies, &form.rounded_off).map(|()| pair)
    }
}

forward_serde!(GammaPoisson);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownMeanForm<X, S> {
    version: Version,
    mean: X,
    precision: S,
}

impl<P: SpreadPrior<Point: Numbers, Spread: Stored>> Stored for KnownMean<P> {
    type Form = KnownMeanForm<<P::Point as Numbers>::Form, <P::Spread as Stored>::Form>;

    fn form(&self) -> Self::Form {
        KnownMeanForm {
            version: Version,
            mean: self.mean.form(),
            precision: self.spread.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let pair = Self {
            mean: Numbers::load("mean", form.mean)?,
            spread: field("precision", form.precision)?,
        };
        let (dim, _) = pair.prior().into_spread();
        check::length("mean", pair.dim(), dim).map(|()| pair)
    }
}

forward_serde!(
    KnownMean<Gamma>,
    KnownMean<InverseGamma>,
    KnownMean<InverseChiSquared>
);
forward_serde!([D] KnownMean<Wishart<D>>, KnownMean<InverseWishart<D>>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownCovarianceForm<P> {
    version: Version,
    /// The prior before any data.
    first_prior: P,
    covariance: SpdForm,
    ledger: LedgerForm,
    data_mean: Vec<f64>,
    /// The greatest size that each entry of the mean has had.
    reach: Vec<f64>,
}

impl<P: MeanPrior + Stored> Stored for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    type Form = KnownCovarianceForm<P::Form>;

    fn form(&self) -> Self::Form {
        KnownCovarianceForm {
            version: Version,
            first_prior: self.first.form(),
            covariance: self.covariance().form(),
            ledger: self.ledger.form(),
            data_mean: self.mean.form(),
            reach: self.reach.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let prior = field("first_prior", form.first_prior)?;
        let mut pair = Self::with_noise(prior, field("covariance", form.covariance)?)?;
        let dim = pair.mean.shape_generic().0;
        pair.ledger = field("ledger", form.ledger)?;
        pair.mean = form.data_mean.checked("data_mean", dim)?;
        pair.reach = form.reach.checked("reach", dim)?;
        for (i, (mean, &reach)) in pair.mean.iter().zip(&pair.reach).enumerate() {
            let requirement = format_args!("be at least the size of data_mean[{i}]");
            check::require(
                reach >= mean.abs(),
                format_args!("reach[{i}]"),
                reach,
                requirement,
            )?;
        }
        check_weightless(pair.ledger, "reach", &pair.reach).map(|()| pair)
    }
}

forward_serde!(KnownCovariance<Gaussian>);
forward_serde!([D] KnownCovariance<MultivariateGaussian<D>>);
