//! The forms of the Gaussian and the regression priors: their first parameters, the sums of their
//! data, and the present parameters, which are stored so that they come back to the bit.

use nalgebra::{DefaultAllocator, Dim};
use serde::{Deserialize, Serialize};

use super::covariance::SpdForm;
use super::numbers::{Numbers, Rows};
use super::sums::{FactorForm, SumsForm};
use super::tallies::{gamma_of, given_scale};
use super::versions::Current;
use super::{Stored, field, forward_serde, named};
use crate::check;
use crate::error::Result;
use crate::family::matrix::*;
use crate::family::scalar::{Gamma, Gaussian, InverseChiSquared, InverseGamma};
use crate::family::vector::*;
use crate::linalg::{Allocate, Spd};
use crate::prior::joint::{GammaSpread, Joint, Spread, WishartSpread};
use crate::prior::*;
use crate::stats::{CERTAIN, Factor, Flat, Store, Sums};

/// A spread that a joint prior can store.
pub(super) trait StoredSpread: Spread {
    type Form: Serialize + serde::de::DeserializeOwned;
    /// Whether its sums have the products of different axes.
    const IS_FULL: bool;

    fn form(&self) -> Self::Form;

    /// The spread, after data with these `sums`.
    fn load(form: Self::Form, sums: Sums<'_>) -> Result<Self>;
}

/// The Wishart of a precision. Its rate is the scale of the covariance's inverse Wishart.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WishartSpreadForm {
    first_dof: f64,
    first_rate: SpdForm,
    /// Of the present rate.
    factor: FactorForm,
    in_two_floats: bool,
}

impl<D: Dim, W: WishartForm<D>> StoredSpread for WishartSpread<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = WishartSpreadForm;
    const IS_FULL: bool = true;

    fn form(&self) -> WishartSpreadForm {
        Factor::with_zeros(self.first_scale.dim(), |mut factor| {
            self.write_factor(&mut factor);
            WishartSpreadForm {
                first_dof: self.first_dof,
                first_rate: self.first_scale.inverse().form(),
                factor: FactorForm::of(&factor),
                in_two_floats: self.low.is_some(),
            }
        })
    }

    fn load(form: WishartSpreadForm, sums: Sums<'_>) -> Result<Self> {
        let rate: Spd<D> = field("first_rate", form.first_rate)?;
        check::length("axes", sums.dim(), rate.dim())?;
        let mut spread = Self::new(W::from_precision(named(
            "first_dof",
            Wishart::from_rate(form.first_dof, rate),
        )?));
        let dof = spread.dof_with(sums.header.weight)?;
        Factor::with_zeros(sums.dim(), |mut factor| {
            form.factor.load(&mut factor, true)?;
            spread.set_factor(&factor, dof, form.in_two_floats);
            Ok(spread)
        })
    }
}

/// The gamma of a precision, or with vectors, of each axis's precision.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GammaSpreadForm<P> {
    first_shape: f64,
    first_rate: P,
    shape: f64,
    rate: P,
    error_bound: f64,
}

impl<P: Precisions + Numbers> StoredSpread for GammaSpread<P> {
    type Form = GammaSpreadForm<P::Form>;
    const IS_FULL: bool = false;

    fn form(&self) -> Self::Form {
        GammaSpreadForm {
            first_shape: self.first_shape,
            first_rate: self.first_rates.form(),
            shape: self.shape,
            rate: self.rates.form(),
            error_bound: self.error_bound,
        }
    }

    fn load(form: Self::Form, sums: Sums<'_>) -> Result<Self> {
        let rates = |name, form| {
            let rates = P::load(name, form)?;
            check::length(
                name,
                rates.numbers().len(),
                if P::IS_NUMBER { 1 } else { sums.dim() },
            )?;
            check::each(name, rates.numbers(), check::positive).map(|()| rates)
        };
        Ok(Self {
            first_shape: check::positive("first_shape", form.first_shape)?,
            first_rates: rates("first_rate", form.first_rate)?,
            shape: check::positive("shape", form.shape)?,
            rates: rates("rate", form.rate)?,
            group: if P::IS_NUMBER { sums.dim() } else { 1 },
            error_bound: check::non_negative("error_bound", form.error_bound)?,
        })
    }
}

/// Room for sums, of a dimension that has been checked.
pub(super) trait Zeros: Flat + Clone {
    fn zeros(dim: usize) -> Self;
}

impl<const N: usize> Zeros for [f64; N] {
    fn zeros(_: usize) -> Self {
        [0.0; N]
    }
}

impl<T: bytemuck::Pod + nalgebra::Scalar, R: Dim, C: Dim> Zeros for nalgebra::OMatrix<T, R, C>
where
    DefaultAllocator: nalgebra::allocator::Allocator<R, C>,
{
    fn zeros(dim: usize) -> Self {
        Self::repeat_generic(
            R::from_usize(dim),
            C::from_usize(C::try_to_usize().unwrap_or(dim)),
            T::zeroed(),
        )
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JointForm<X, S> {
    first_location: X,
    first_strength: f64,
    sums: SumsForm,
    location: X,
    precision: S,
}

impl<X: Numbers + Flat + Clone, A: Zeros, C: Zeros, S: StoredSpread> Current for Joint<X, A, C, S> {
    type State = JointForm<X::Form, S::Form>;

    fn state(&self) -> Self::State {
        JointForm {
            first_location: self.first_location.form(),
            first_strength: self.first_strength,
            sums: SumsForm::of(self.settled().sums.read()),
            location: self.location.form(),
            precision: self.spread.form(),
        }
    }

    fn restore(state: Self::State) -> Result<Self> {
        let (first_location, location) = (
            X::load("first_location", state.first_location)?,
            X::load("location", state.location)?,
        );
        let dim = state.sums.dim(S::IS_FULL)?;
        check::length("first_location", first_location.numbers().len(), dim)?;
        check::length("location", location.numbers().len(), dim)?;
        let mut sums = Store::new(A::zeros(dim), C::zeros(dim));
        state.sums.load(&mut sums.write())?;
        let spread = named("precision", S::load(state.precision, sums.read()))?;
        let first_strength = check::positive("first_strength", state.first_strength)?;
        let joint = Self {
            location,
            ..Self::new(first_location, first_strength, spread, sums)
        };
        check::positive("first_strength with the weight", joint.strength()).map(|_| joint)
    }
}

/// Stores a prior as its joint.
macro_rules! forward_joint {
    ($([$($generics:tt)*] $prior:ty, $form:ty;)*) => {$(
        impl<D: Dim, $($generics)*> Current for $prior
        where
            DefaultAllocator: Allocate<D>,
        {
            type State = JointForm<Vec<f64>, $form>;

            fn state(&self) -> Self::State {
                self.joint.state()
            }

            fn restore(state: Self::State) -> Result<Self> {
                Joint::restore(state).map(Self::of)
            }
        }
    )*};
}

forward_joint! {
    [W: WishartForm<D>] GaussianJoint<D, W>, WishartSpreadForm;
    [P: Precisions + Numbers] VectorGaussianGamma<D, P>, GammaSpreadForm<P::Form>;
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GaussianGammaForm {
    joint: JointForm<f64, GammaSpreadForm<f64>>,
    /// The gamma's scale, if it was given by that and has seen no data.
    #[serde(deserialize_with = "Option::deserialize")]
    scale: Option<f64>,
}

impl Current for GaussianGamma {
    type State = GaussianGammaForm;

    fn state(&self) -> GaussianGammaForm {
        GaussianGammaForm {
            joint: self.joint.state(),
            scale: given_scale(&self.gamma),
        }
    }

    fn restore(state: GaussianGammaForm) -> Result<Self> {
        let joint: ScalarJoint = Joint::restore(state.joint)?;
        Ok(Self {
            gamma: gamma_of(joint.spread.shape, joint.spread.rates, state.scale)?,
            joint,
        })
    }
}

impl Current for GaussianInverseGamma {
    type State = JointForm<f64, GammaSpreadForm<f64>>;

    fn state(&self) -> Self::State {
        self.in_precision.joint.state()
    }

    fn restore(joint: Self::State) -> Result<Self> {
        GaussianGamma::restore(GaussianGammaForm { joint, scale: None }).map(Self::of)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownMeanForm<X, S> {
    mean: X,
    sums: SumsForm,
    precision: S,
}

impl<P: SpreadPrior<Point: Numbers, Axes: Zeros, Cross: Zeros, Spread: StoredSpread>> Current
    for KnownMean<P>
{
    type State = KnownMeanForm<<P::Point as Numbers>::Form, <P::Spread as StoredSpread>::Form>;

    fn state(&self) -> Self::State {
        let JointForm {
            first_location,
            sums,
            precision,
            ..
        } = self.joint.state();
        KnownMeanForm {
            mean: first_location,
            sums,
            precision,
        }
    }

    fn restore(
        KnownMeanForm {
            mean,
            sums,
            precision,
        }: Self::State,
    ) -> Result<Self> {
        let mean = P::Point::load("mean", mean)?;
        check::length("mean", mean.numbers().len(), sums.dim(P::Spread::IS_FULL)?)?;
        let state = JointForm {
            first_location: mean.form(),
            first_strength: CERTAIN,
            sums,
            location: mean.form(),
            precision,
        };
        Ok(Self {
            joint: Joint::restore(state)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownCovarianceForm<P> {
    first_prior: P,
    covariance: SpdForm,
    sums: SumsForm,
}

impl<P: MeanPrior + Stored> Current for KnownCovariance<P>
where
    DefaultAllocator: Allocate<P::Dim>,
{
    type State = KnownCovarianceForm<P::Form>;

    fn state(&self) -> Self::State {
        KnownCovarianceForm {
            first_prior: self.first.form(),
            covariance: self.covariance().form(),
            sums: SumsForm::of(self.sums.read()),
        }
    }

    fn restore(state: Self::State) -> Result<Self> {
        let mut pair = Self::with_noise(
            field("first_prior", state.first_prior)?,
            field("covariance", state.covariance)?,
        )?;
        state.sums.load_means(&mut pair.sums.write()).map(|()| pair)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RegressionForm {
    first_coefficients: Rows,
    first_row_covariance: SpdForm,
    first_dof: f64,
    first_scale: SpdForm,
    /// Of the rows \[x y\].
    sums: SumsForm,
    /// Of those with the prior's, unless the prior's alone overflow.
    #[serde(deserialize_with = "Option::deserialize")]
    factor: Option<FactorForm>,
}

impl<K: Dim, P: Dim> Current for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type State = RegressionForm;

    fn state(&self) -> RegressionForm {
        self.design.with_copy(|sums, factor| RegressionForm {
            first_coefficients: Rows::of(&self.first.coefficients),
            first_row_covariance: self.first.rows.form(),
            first_dof: self.first.noise.dof(),
            first_scale: self.first.noise.scale().form(),
            sums: SumsForm::of(sums.read()),
            factor: factor.is_definite().then(|| FactorForm::of(factor)),
        })
    }

    fn restore(state: RegressionForm) -> Result<Self> {
        let coefficients = state
            .first_coefficients
            .load::<K, P>("first_coefficients")?;
        let (rows, scale): (Spd<K>, Spd<P>) = (
            field("first_row_covariance", state.first_row_covariance)?,
            field("first_scale", state.first_scale)?,
        );
        check::shape(
            "first_coefficients",
            coefficients.shape(),
            (rows.dim(), scale.dim()),
        )?;
        let mut prior = Self::new(
            coefficients,
            rows,
            named("first_dof", InverseWishart::new(state.first_dof, scale))?,
        )?;
        prior.now = prior.design.revise(|sums, factor| {
            state.sums.load(sums)?;
            match state.factor {
                Some(form) => form.load(factor, true)?,
                None => check::require(
                    sums.read().is_empty(),
                    "weight",
                    sums.read().weight(),
                    "be 0 without a factor",
                )
                .map(drop)?,
            }
            named("factor", prior.first.after(sums.read(), factor))
        })?;
        Ok(prior)
    }
}

forward_serde!(
    GaussianGamma,
    GaussianInverseGamma,
    KnownCovariance<Gaussian>
);
forward_serde!(
    KnownMean<Gamma>,
    KnownMean<InverseGamma>,
    KnownMean<InverseChiSquared>
);
forward_serde!([D] GaussianWishart<D>, GaussianInverseWishart<D>, DiagonalGaussianGamma<D>, SphericalGaussianGamma<D>);
forward_serde!([D] KnownMean<Wishart<D>>, KnownMean<InverseWishart<D>>, KnownCovariance<MultivariateGaussian<D>>);
forward_serde!([K, P] MatrixGaussianInverseWishart<K, P>);
