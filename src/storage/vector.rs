//! The forms of the continuous vector families.

use nalgebra::{DefaultAllocator, Dim};
use serde::{Deserialize, Serialize};

use super::numbers::{Extended, Numbers, vector};
use super::{Stored, Version, field, forward_serde};
use crate::check;
use crate::error::Result;
use crate::family::vector::*;
use crate::linalg::{Allocate, Covariance, Diagonal, LowRank, Semidefinite, Spd, Spherical};

/// A structure of covariance that can be stored.
trait StoredCovariance<D: Dim>: Covariance<D> + Stored {
    fn dim(&self) -> usize;
}

macro_rules! forward_dim {
    ($($structure:ident<$($dim:ident),+>),+) => {$(
        impl<$($dim: Dim),+> StoredCovariance<D> for $structure<$($dim),+>
        where
            DefaultAllocator: Allocate<$($dim),+>,
        {
            fn dim(&self) -> usize {
                Self::dim(self)
            }
        }
    )+};
}

forward_dim!(Spd<D>, Diagonal<D>, Spherical<D>, LowRank<D, K>, Semidefinite<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GaussianForm<C> {
    version: Version,
    mean: Vec<f64>,
    covariance: C,
}

impl<D: Dim, C: StoredCovariance<D>> Stored for VectorGaussian<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = GaussianForm<C::Form>;

    fn form(&self) -> Self::Form {
        let (mean, covariance) = self.parts();
        GaussianForm {
            version: Version,
            mean: mean.form(),
            covariance: covariance.form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let covariance: C = field("covariance", form.covariance)?;
        check::length("mean", form.mean.len(), covariance.dim())?;
        Ok(Self::from_parts(vector("mean", form.mean)?, covariance))
    }
}

forward_serde!([D] MultivariateGaussian<D>, DiagonalGaussian<D>, SphericalGaussian<D>, DegenerateGaussian<D>);
forward_serde!([D, K] LowRankGaussian<D, K>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TForm<C> {
    version: Version,
    dof: Extended,
    location: Vec<f64>,
    scale_matrix: C,
}

impl<D: Dim, C: StoredCovariance<D>> Stored for VectorT<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = TForm<C::Form>;

    fn form(&self) -> Self::Form {
        TForm {
            version: Version,
            dof: Extended(self.dof()),
            location: self.location().form(),
            scale_matrix: self.scale_matrix().form(),
        }
    }

    fn load(form: Self::Form) -> Result<Self> {
        let scale: C = field("scale_matrix", form.scale_matrix)?;
        check::length("location", form.location.len(), scale.dim())?;
        let location = vector("location", form.location)?;
        Ok(Self::from_parts(check_dof(form.dof.0)?, location, scale))
    }
}

forward_serde!([D] MultivariateT<D>, SphericalT<D>, DegenerateT<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProductTForm {
    version: Version,
    dof: Extended,
    location: Vec<f64>,
    squared_scales: Vec<f64>,
}

impl<D: Dim> Stored for ProductT<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = ProductTForm;

    fn form(&self) -> ProductTForm {
        ProductTForm {
            version: Version,
            dof: Extended(self.dof()),
            location: self.location().form(),
            squared_scales: self.squared_scales().form(),
        }
    }

    fn load(form: ProductTForm) -> Result<Self> {
        let location = vector::<D>("location", form.location)?;
        Self::from_squared_scales(form.dof.0, location, form.squared_scales)
    }
}

forward_serde!([D] ProductT<D>);
