//! Primitive random variates.

mod alias;
mod counts;
mod dirichlet;
mod gamma;
mod hypergeometric;
mod truncated_normal;

pub(crate) use alias::AliasTable;
pub(crate) use counts::*;
pub(crate) use dirichlet::*;
pub(crate) use gamma::{GammaRatio, GammaVariate};
pub(crate) use hypergeometric::RatioOfUniforms;

use rand::distr::Distribution;
use rand::{Rng, RngExt};

/// A draw from N(0, 1), by `rand_distr`'s ziggurat.
#[inline(always)]
pub(crate) fn standard_normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rand_distr::StandardNormal.sample(rng)
}

/// A positive draw from the exponential of rate 1, by `rand_distr`'s ziggurat.
#[inline(always)]
pub(crate) fn standard_exponential<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(rand_distr::Exp1)
}
