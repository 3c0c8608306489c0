//! The forms of the continuous scalar families.

use serde::{Deserialize, Serialize};

use super::numbers::Extended;
use super::{Stored, Version, forward_serde, forward_to_new};
use crate::error::Result;
use crate::family::scalar::*;

forward_to_new!(ChiSquared as ChiSquaredForm { dof: f64 });
forward_to_new!(ContinuousUniform as ContinuousUniformForm { low: f64, high: f64 });
forward_to_new!(FisherF as FisherFForm { dof1: f64, dof2: f64 });
forward_to_new!(InverseGamma as InverseGammaForm { shape: f64, scale: f64 });
forward_to_new!(Laplace as LaplaceForm { location: f64, scale: f64 });
forward_to_new!(LogNormal as LogNormalForm { mean_ln: f64, std_dev_ln: f64 });

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GaussianForm {
    version: Version,
    mean: f64,
    spread: GaussianSpread,
}

/// A conversion would round, so a parameter is stored in the convention that it was given in.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum GaussianSpread {
    Variance(f64),
    StdDev(f64),
    Precision(f64),
}

impl Stored for Gaussian {
    type Form = GaussianForm;

    fn form(&self) -> GaussianForm {
        let spread = match self.given {
            Spread::Variance(variance) => GaussianSpread::Variance(variance),
            Spread::StdDev(std_dev) => GaussianSpread::StdDev(std_dev),
            Spread::Precision(precision) => GaussianSpread::Precision(precision),
        };
        GaussianForm {
            version: Version,
            mean: self.mean(),
            spread,
        }
    }

    fn load(form: GaussianForm) -> Result<Self> {
        match form.spread {
            GaussianSpread::Variance(variance) => Self::from_variance(form.mean, variance),
            GaussianSpread::StdDev(std_dev) => Self::from_std_dev(form.mean, std_dev),
            GaussianSpread::Precision(precision) => Self::from_precision(form.mean, precision),
        }
    }
}

forward_serde!(Gaussian);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GammaForm {
    version: Version,
    shape: f64,
    spread: GammaSpread,
}

/// The second parameter, as it was given.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum GammaSpread {
    Rate(f64),
    Scale(f64),
}

impl Stored for Gamma {
    type Form = GammaForm;

    fn form(&self) -> GammaForm {
        let spread = match self.given {
            Unit::Rate(rate) => GammaSpread::Rate(rate),
            Unit::Scale(scale) => GammaSpread::Scale(scale),
        };
        GammaForm {
            version: Version,
            shape: self.shape(),
            spread,
        }
    }

    fn load(form: GammaForm) -> Result<Self> {
        match form.spread {
            GammaSpread::Rate(rate) => Self::from_rate(form.shape, rate),
            GammaSpread::Scale(scale) => Self::from_scale(form.shape, scale),
        }
    }
}

forward_serde!(Gamma);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InverseChiSquaredForm {
    version: Version,
    dof: f64,
    spread: InverseChiSquaredSpread,
}

/// The unscaled family has the variance 1/ν, which would round.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum InverseChiSquaredSpread {
    Unscaled,
    Variance(f64),
}

impl Stored for InverseChiSquared {
    type Form = InverseChiSquaredForm;

    fn form(&self) -> InverseChiSquaredForm {
        let spread = if Self::new(self.dof()) == Ok(*self) {
            InverseChiSquaredSpread::Unscaled
        } else {
            InverseChiSquaredSpread::Variance(self.squared_scale())
        };
        InverseChiSquaredForm {
            version: Version,
            dof: self.dof(),
            spread,
        }
    }

    fn load(form: InverseChiSquaredForm) -> Result<Self> {
        match form.spread {
            InverseChiSquaredSpread::Unscaled => Self::new(form.dof),
            InverseChiSquaredSpread::Variance(variance) => Self::from_variance(form.dof, variance),
        }
    }
}

forward_serde!(InverseChiSquared);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StudentTForm {
    version: Version,
    dof: Extended,
    location: f64,
    spread: StudentTSpread,
}

/// Whichever of the two gives the other back exactly.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum StudentTSpread {
    Scale(f64),
    SquaredScale(f64),
}

impl Stored for StudentT {
    type Form = StudentTForm;

    fn form(&self) -> StudentTForm {
        let spread = if self.scale() * self.scale() == self.squared_scale() {
            StudentTSpread::Scale(self.scale())
        } else {
            StudentTSpread::SquaredScale(self.squared_scale())
        };
        StudentTForm {
            version: Version,
            dof: Extended(self.dof()),
            location: self.location(),
            spread,
        }
    }

    fn load(form: StudentTForm) -> Result<Self> {
        let (dof, location) = (form.dof.0, form.location);
        match form.spread {
            StudentTSpread::Scale(scale) => Self::from_scale(dof, location, scale),
            StudentTSpread::SquaredScale(square) => Self::from_squared_scale(dof, location, square),
        }
    }
}

forward_serde!(StudentT);
