//! The forms of the families that draw a matrix.

use nalgebra::{DefaultAllocator, Dim};
use serde::{Deserialize, Serialize};

use super::covariance::SpdForm;
use super::numbers::{AnyDim, Rows, dimension};
use super::{Stored, Version, field, forward_serde};
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Lkj, MatrixGaussian, MatrixT, Wishart};
use crate::linalg::{Allocate, Spd};

/// A Wishart that was given by its rate has the factor of the scale's inverse.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WishartForm {
    version: Version,
    dof: f64,
    scale: SpdForm,
}

impl<D: Dim> Stored for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = WishartForm;

    fn form(&self) -> WishartForm {
        WishartForm {
            version: Version,
            dof: self.dof(),
            scale: self.held_scale().form(),
        }
    }

    fn load(form: WishartForm) -> Result<Self> {
        Self::from_scale(form.dof, field::<Spd<D>>("scale", form.scale)?)
    }
}

forward_serde!([D] Wishart<D>);

impl<D: Dim> Stored for InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = WishartForm;

    fn form(&self) -> WishartForm {
        WishartForm {
            version: Version,
            dof: self.dof(),
            scale: self.scale().form(),
        }
    }

    fn load(form: WishartForm) -> Result<Self> {
        Self::new(form.dof, field::<Spd<D>>("scale", form.scale)?)
    }
}

forward_serde!([D] InverseWishart<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LkjForm {
    version: Version,
    dim: usize,
    concentration: f64,
}

impl<D: Dim> Stored for Lkj<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = LkjForm;

    fn form(&self) -> LkjForm {
        LkjForm {
            version: Version,
            dim: self.dim(),
            concentration: self.concentration(),
        }
    }

    fn load(form: LkjForm) -> Result<Self> {
        Self::new(AnyDim(dimension::<D>("dim", form.dim)?), form.concentration)
    }
}

forward_serde!([D] Lkj<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MatrixGaussianForm {
    version: Version,
    mean: Rows,
    row_covariance: SpdForm,
    column_covariance: SpdForm,
}

impl<R: Dim, C: Dim> Stored for MatrixGaussian<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    type Form = MatrixGaussianForm;

    fn form(&self) -> MatrixGaussianForm {
        MatrixGaussianForm {
            version: Version,
            mean: Rows::of(&self.mean()),
            row_covariance: self.row_covariance().form(),
            column_covariance: self.column_covariance().form(),
        }
    }

    fn load(form: MatrixGaussianForm) -> Result<Self> {
        Self::new(
            form.mean.load::<R, C>("mean")?,
            field::<Spd<R>>("row_covariance", form.row_covariance)?,
            field::<Spd<C>>("column_covariance", form.column_covariance)?,
        )
    }
}

forward_serde!([R, C] MatrixGaussian<R, C>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MatrixTForm {
    version: Version,
    dof: f64,
    location: Rows,
    row_scale: SpdForm,
    column_scale: SpdForm,
}

impl<R: Dim, C: Dim> Stored for MatrixT<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    type Form = MatrixTForm;

    fn form(&self) -> MatrixTForm {
        MatrixTForm {
            version: Version,
            dof: self.dof(),
            location: Rows::of(&self.location()),
            row_scale: self.row_scale().form(),
            column_scale: self.column_scale().form(),
        }
    }

    fn load(form: MatrixTForm) -> Result<Self> {
        Self::new(
            form.dof,
            form.location.load::<R, C>("location")?,
            field::<Spd<R>>("row_scale", form.row_scale)?,
            field::<Spd<C>>("column_scale", form.column_scale)?,
        )
    }
}

forward_serde!([R, C] MatrixT<R, C>);
