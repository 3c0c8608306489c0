//! The scalar joint priors as matrix ones of size 1×1, and back.

use nalgebra::{DefaultAllocator, Dim, U1};

use super::{
    GaussianGamma, GaussianInverseGamma, GaussianInverseWishart, GaussianWishart,
    SphericalGaussianGamma,
};
use crate::error::{Error, Result};
use crate::family::vector::conversions::{CanBe, VALID, convert, vector_of};
use crate::linalg::Allocate;

convert! {
    GaussianGamma <=> GaussianWishart<D>, 1,
    |scalar| {
        let (location, wishart) = (vector_of::<1, D>([scalar.location()]), (*scalar.gamma()).into());
        Self::new(location, scalar.strength(), wishart).expect(VALID)
    },
    |joint| Self::new(joint.location()[0], joint.strength(), joint.wishart().clone().try_into()?),
}

convert! {
    GaussianInverseGamma <=> GaussianInverseWishart<D>, 1,
    |scalar| {
        let location = vector_of::<1, D>([scalar.location()]);
        Self::new(location, scalar.strength(), (*scalar.inverse_gamma()).into()).expect(VALID)
    },
    |joint| {
        let inverse_gamma = joint.inverse_wishart().clone().try_into()?;
        Self::new(joint.location()[0], joint.strength(), inverse_gamma)
    },
}
impl From<GaussianGamma> for SphericalGaussianGamma<U1> {
    fn from(GaussianGamma { joint, .. }: GaussianGamma) -> Self {
        Self::of(joint.map(|x| [x].into(), |axes| [axes].into()))
    }
}

impl From<SphericalGaussianGamma<U1>> for GaussianGamma {
    fn from(prior: SphericalGaussianGamma<U1>) -> Self {
        let joint = prior.joint.map(|x| x[0], |axes| axes[0]);
        Self {
            gamma: joint.gamma(),
            joint,
        }
    }
}
