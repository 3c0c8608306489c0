//! What the vector Gaussians and the t share: a centre, a spread, and batches of both kinds.

use std::f64::consts::LN_2;
use std::fmt;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector};

use crate::arguments::{Entries, EntriesMut};
use crate::check;
use crate::error::Result;
use crate::kernel::{Noise, Points, PointsMut, Profile, dot, is_few, with_scratch, with_slice};
use crate::linalg::{Covariance, Metric, Structure, nan_to_infinity, saturate};
use crate::special::LEAST_POSITIVE;

/// A function of the squared Mahalanobis distance q.
pub(crate) trait Radial {
    /// The value at a finite q.
    fn at(&self, q: f64) -> f64;

    /// The value from ln q, for a q that may overflow.
    fn at_ln(&self, ln_q: f64) -> f64;
}

/// offset + slope · q.
#[derive(Clone, Copy)]
pub(crate) struct Linear {
    pub offset: f64,
    pub slope: f64,
}

impl Linear {
    pub(crate) const IDENTITY: Self = Self {
        offset: 0.0,
        slope: 1.0,
    };
}

impl Radial for Linear {
    #[inline(always)]
    fn at(&self, q: f64) -> f64 {
        self.offset + self.slope * q
    }

    fn at_ln(&self, ln_q: f64) -> f64 {
        self.offset + self.slope.signum() * (ln_q + self.slope.abs().max(LEAST_POSITIVE).ln()).exp()
    }
}

impl From<Linear> for Profile {
    fn from(Linear { offset, slope }: Linear) -> Self {
        Self {
            offset,
            slope,
            dof: None,
        }
    }
}

/// A function of distances that are measured in the wrong unit: it multiplies them by `self.0`
/// first.
pub(crate) struct Rescaled<T>(pub f64, pub T);

impl<T: Radial> Radial for Rescaled<T> {
    #[inline]
    fn at(&self, q: f64) -> f64 {
        match self.0 * q * self.0 {
            q @ ..f64::INFINITY => self.1.at(q),
            _ => self.at_ln(q.ln()),
        }
    }

    fn at_ln(&self, ln_q: f64) -> f64 {
        self.1.at_ln(ln_q + 2.0 * self.0.ln())
    }
}

/// A centre and a spread, which together measure distances and colour noise.
#[derive(Clone)]
pub(crate) struct Elliptical<D: Dim, C: Covariance<D>>
where
    DefaultAllocator: Allocator<D>,
{
    pub centre: OVector<f64, D>,
    pub spread: C,
    pub cache: C::Cache,
}

impl<D: Dim, C: Covariance<D>> Elliptical<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    /// The centre is finite, and as long as the spread.
    #[inline]
    pub(crate) fn new(centre: OVector<f64, D>, spread: C) -> Self {
        Self {
            centre,
            spread,
            cache: C::Cache::default(),
        }
    }

    /// `radial` of one point's distance.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn evaluate(&self, x: Entries<'_>, radial: &impl Radial) -> f64 {
        check::assert_point_length(x.len(), self.centre.len());
        with_slice(
            x,
            #[inline(always)]
            |x| self.evaluate_slice(x, radial),
        )
    }

    #[inline(always)]
    fn evaluate_slice(&self, x: &[f64], radial: &impl Radial) -> f64 {
        let q = self.spread.distance(&self.cache, self.centre.as_slice(), x);
        if q < f64::INFINITY {
            radial.at(q)
        } else {
            radial.at_ln(ln_distance(
                &self.spread.metric(),
                self.centre.as_slice(),
                x,
            ))
        }
    }

    /// `radial` of each point's distance.
    #[inline(always)]
    pub(crate) fn evaluate_batch(
        &self,
        points: Points<'_>,
        radial: &(impl Radial + Copy + Into<Profile>),
        mut out: EntriesMut<'_>,
    ) -> Result<()> {
        if points.count() >= C::FEW_POINTS {
            return evaluate_batch(
                &self.spread.metric(),
                self.centre.as_slice(),
                points,
                radial,
                out,
            );
        }
        check_batch(points, self.centre.len(), out.len())?;
        for point in 0..points.count() {
            out[point] = points.with_point(
                point,
                #[inline(always)]
                |x| self.evaluate_slice(x, radial),
            );
        }
        Ok(())
    }

    /// Fills each point of `out` with a draw.
    #[inline(always)]
    pub(crate) fn draw_batch(&self, noise: &mut impl Noise, mut out: PointsMut<'_>) -> Result<()> {
        let (dim, count) = (self.centre.len(), out.read().count());
        check::dimension("out", out.read().dim(), dim)?;
        check::readable("out", count, dim)?;
        if is_few(dim, count) {
            (0..count).for_each(|point| {
                out.with_point(
                    point,
                    #[inline(always)]
                    |x| draw_point(&self.spread, self.centre.as_slice(), noise, x),
                )
            });
        } else {
            self.spread.draw_batch(self.centre.as_slice(), noise, out);
        }
        Ok(())
    }

    /// One draw.
    #[inline]
    pub(crate) fn draw(&self, noise: &mut impl Noise) -> OVector<f64, D> {
        let mut x = self.centre.clone();
        draw_point(
            &self.spread,
            self.centre.as_slice(),
            noise,
            x.as_mut_slice(),
        );
        x
    }
}

impl<D: Dim, C: Covariance<D>> PartialEq for Elliptical<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.centre == other.centre && self.spread == other.spread
    }
}

impl<D: Dim, C: Covariance<D>> fmt::Debug for Elliptical<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Elliptical")
            .field("centre", &self.centre.as_slice())
            .field("spread", &self.spread)
            .finish()
    }
}

/// Writes one draw to `x`.
#[inline]
pub(crate) fn draw_point<D: Dim>(
    spread: &impl Structure<D>,
    centre: &[f64],
    noise: &mut (impl Noise + ?Sized),
    x: &mut [f64],
) {
    let mut stretch = [1.0];
    noise.stretches(&mut stretch);
    spread.draw_offset(noise, x);
    x.iter_mut()
        .zip(centre)
        .for_each(|(x, centre)| *x = centre + stretch[0] * *x);
    saturate(x);
}

#[inline(always)]
fn check_batch(points: Points<'_>, dim: usize, results: usize) -> Result<()> {
    check::dimension("points", points.dim(), dim)?;
    check::readable("points", points.count(), dim)?;
    check::length("out", results, points.count())
}

/// `radial` of each point's distance, on the batch kernel.
pub(crate) fn evaluate_batch(
    metric: &impl Metric,
    centre: &[f64],
    points: Points<'_>,
    radial: &(impl Radial + Copy + Into<Profile>),
    mut out: EntriesMut<'_>,
) -> Result<()> {
    check_batch(points, centre.len(), out.len())?;
    let fill = |points: Points<'_>, out: &mut [f64]| {
        if out.is_empty() || metric.distances(centre, points, (*radial).into(), out) {
            return;
        }
        for (point, value) in out
            .iter_mut()
            .enumerate()
            .filter(|(_, value)| !value.is_finite())
        {
            *value = radial.at_ln(points.with_point(point, |x| ln_distance(metric, centre, x)));
        }
    };
    if let Some(out) = out.as_mut_slice() {
        fill(points, out);
        return Ok(());
    }
    const BLOCK: usize = 2048;
    for first in (0..out.len()).step_by(BLOCK) {
        let count = BLOCK.min(out.len() - first);
        with_scratch(count, |block| {
            fill(points.part(0..centre.len(), first..first + count), block);
            out.write(first, block);
        });
    }
    Ok(())
}

/// `radial` of one point's distance, by substitution, for a spread that is used only once.
#[inline(always)]
pub(crate) fn evaluate_once(
    metric: &impl Metric,
    centre: &[f64],
    x: &[f64],
    radial: &impl Radial,
) -> f64 {
    let q = metric.substituted_distance(centre, x);
    if q < f64::INFINITY && metric.supports(centre, x) {
        radial.at(q)
    } else {
        radial.at_ln(ln_distance(metric, centre, x))
    }
}

/// The log of a point's distance, scaled so as not to overflow. It is NaN only for a NaN point.
#[cold]
pub(crate) fn ln_distance(metric: &impl Metric, centre: &[f64], x: &[f64]) -> f64 {
    if x.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    if !metric.supports(centre, x) {
        return f64::INFINITY;
    }
    with_scratch(x.len(), |z| {
        z.iter_mut()
            .zip(x)
            .zip(centre)
            .for_each(|((z, x), centre)| *z = 0.5 * x - 0.5 * centre);
        let before = ln_normalize(z);
        metric.whiten_point(z);
        let after = ln_normalize(z);
        nan_to_infinity(2.0 * (LN_2 + before + after) + dot(z, z).ln())
    })
}

/// Divides `z` by its greatest size, and returns the log of that.
pub(crate) fn ln_normalize(z: &mut [f64]) -> f64 {
    let size = z
        .iter()
        .fold(f64::MIN_POSITIVE, |size, z| size.max(z.abs()));
    z.iter_mut().for_each(|z| *z /= size);
    size.ln()
}
