//! Each family as the kernel scores it. A scorer holds slices or dynamic sizes, so threads can share
//! it whatever the family's dimension type.

use std::borrow::Cow;

use nalgebra::{DefaultAllocator, Dim};

use super::Component;
use crate::family::scalar::*;
use crate::family::vector::*;
use crate::kernel::{Factors, Member, Panels, Points, Profile, Score, Whitening, triangle_cost};
use crate::linalg::{Allocate, AsVectorMut, Covariance, Metric};

/// A family of real numbers or vectors, whose mixtures have the batch calls.
#[allow(private_bounds, reason = "how the kernel scores it is private")]
pub trait Batched: Component + Scored {}

impl<F: Component + Scored> Batched for F {}

/// The operation behind [`Batched`].
pub(crate) trait Scored {
    fn scorer(&self) -> Box<dyn Score + '_>;
}

/// A Gaussian, which can be scored with any log-density at its mean.
pub(crate) trait Gaussians: Batched {
    fn scorer_with(&self, peak: f64) -> Box<dyn Score + '_>;
}

/// A function of the distance from a centre.
pub(super) struct ByDistance<'a, M, R> {
    pub metric: M,
    pub packed: Option<Panels<'a>>,
    pub centre: Cow<'a, [f64]>,
    pub radial: R,
}

impl<M: Metric, R: Radial + Copy + Into<Profile> + Sync> Score for ByDistance<'_, M, R> {
    fn score(&self, points: Points<'_>, out: &mut [f64]) {
        evaluate_batch(
            &self.metric,
            &self.centre,
            points,
            &self.radial,
            out.as_entries_mut(),
        )
        .expect("the points have the component's dimension");
    }

    fn cost(&self) -> usize {
        let dim = self.centre.len();
        match self.metric.factors() {
            Some(_) => dim / 4,
            None => triangle_cost(dim),
        }
    }

    fn as_member(&self) -> Option<Member<'_>> {
        Some(Member {
            centre: &self.centre,
            whitening: match self.packed {
                Some(panels) => Whitening::Triangular(panels),
                None => Whitening::Diagonal(self.metric.factors()?),
            },
            profile: self.radial.into(),
        })
    }

    fn remoteness(&self, x: &[f64]) -> f64 {
        ln_distance(&self.metric, &self.centre, x)
    }
}

fn by_distance<'a, D: Dim, C: Covariance<D>>(
    shape: &'a Elliptical<D, C>,
    radial: impl Radial + Copy + Into<Profile> + Sync + 'a,
) -> Box<dyn Score + 'a>
where
    DefaultAllocator: Allocate<D>,
{
    Box::new(ByDistance {
        metric: shape.spread.metric(),
        packed: shape.spread.packed_whitening(&shape.cache),
        centre: shape.centre.as_slice().into(),
        radial,
    })
}

/// A function that scores a block of points with so many axes.
struct ByBlock<B>(usize, B);

impl<B: Fn(Points<'_>, &mut [f64]) + Sync> Score for ByBlock<B> {
    fn score(&self, points: Points<'_>, out: &mut [f64]) {
        self.1(points, out);
    }

    fn cost(&self) -> usize {
        30 * self.0
    }
}

fn by_point<'a>(dim: usize, ln_pdf: impl Fn(&[f64]) -> f64 + Sync + 'a) -> Box<dyn Score + 'a> {
    Box::new(ByBlock(dim, move |points: Points<'_>, out: &mut [f64]| {
        for (point, out) in out.iter_mut().enumerate() {
            *out = points.with_point(point, &ln_pdf);
        }
    }))
}

impl<D: Dim, C: Covariance<D>> Gaussians for VectorGaussian<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    fn scorer_with(&self, peak: f64) -> Box<dyn Score + '_> {
        by_distance(&self.shape, gaussian_radial(peak))
    }
}

impl<D: Dim, C: Covariance<D>> Scored for VectorGaussian<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    fn scorer(&self) -> Box<dyn Score + '_> {
        self.scorer_with(self.ln_normalizer())
    }
}

impl Gaussians for Gaussian {
    fn scorer_with(&self, peak: f64) -> Box<dyn Score + '_> {
        let (mean, std_dev, radial) = (self.mean(), self.std_dev(), gaussian_radial(peak));
        if !std_dev.recip().is_normal() {
            return by_point(1, move |x| radial.at(((x[0] - mean) / std_dev).powi(2)));
        }
        Box::new(ByDistance {
            metric: Factors::All(std_dev.recip()),
            packed: None,
            centre: vec![mean].into(),
            radial,
        })
    }
}

impl Scored for Gaussian {
    fn scorer(&self) -> Box<dyn Score + '_> {
        self.scorer_with(self.ln_pdf(self.mean()))
    }
}

fn gaussian_radial(peak: f64) -> Linear {
    Linear {
        offset: peak,
        slope: -0.5,
    }
}

impl<D: Dim, C: Covariance<D>> Scored for VectorT<D, C>
where
    DefaultAllocator: Allocate<D>,
{
    fn scorer(&self) -> Box<dyn Score + '_> {
        by_distance(&self.shape, self.radial)
    }
}

impl<D: Dim> Scored for ProductT<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn scorer(&self) -> Box<dyn Score + '_> {
        let (location, scales) = (self.location(), self.squared_scales());
        let dynamic = ProductT::<nalgebra::Dyn>::from_squared_scales(
            self.dof(),
            location.as_slice(),
            scales.as_slice(),
        )
        .expect("the parameters are valid");
        Box::new(ByBlock(
            self.dim(),
            move |points: Points<'_>, out: &mut [f64]| {
                (dynamic.ln_pdf_batch(points, out.as_entries_mut())).expect("the shapes agree");
            },
        ))
    }
}

impl<D: Dim> Scored for Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn scorer(&self) -> Box<dyn Score + '_> {
        let dynamic = Dirichlet::<nalgebra::Dyn>::new(self.concentrations().as_slice())
            .expect("the parameters are valid");
        by_point(self.dim(), move |x| dynamic.ln_pdf(x))
    }
}

macro_rules! forward_scalar_scorers {
    ($($family:ty),+) => {$(
        impl Scored for $family {
            fn scorer(&self) -> Box<dyn Score + '_> {
                by_point(1, |x| self.ln_pdf(x[0]))
            }
        }
    )+};
}

forward_scalar_scorers!(
    Beta,
    ChiSquared,
    ContinuousUniform,
    FisherF,
    Gamma,
    InverseChiSquared,
    InverseGamma,
    Laplace,
    LogNormal,
    StudentT
);

impl<F: Continuous + Sync> Scored for Truncated<F> {
    fn scorer(&self) -> Box<dyn Score + '_> {
        by_point(1, |x| self.ln_pdf(x[0]))
    }
}
