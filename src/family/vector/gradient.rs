//! The log-density of the vector Gaussians and t's together with its gradient in the point.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector};

use super::elliptical::{Elliptical, Radial, ln_distance, ln_normalize};
use crate::check;
use crate::error::Result;
use crate::kernel::{dot, with_slice, with_slice_mut};
use crate::linalg::{AsVector, AsVectorMut, Covariance, Metric};
use crate::special::ln_1p_exp;

/// Writes the two gradient calls, which forward to `self.shape`, given `fn radial_with_dof`.
macro_rules! gradient_calls {
    () => {
        /// The log-density at `x`, and its gradient in `x`. Off the support and at infinity the
        /// gradient is 0; on a subspace it is the gradient within the subspace.
        ///
        /// # Panics
        /// If `x` is not of length D.
        #[track_caller]
        pub fn ln_pdf_with_gradient(&self, x: &(impl AsVector + ?Sized)) -> (f64, OVector<f64, D>) {
            self.shape.gradient(x, self.radial_with_dof())
        }

        /// [`ln_pdf_with_gradient`](Self::ln_pdf_with_gradient), into a buffer of length D. It
        /// returns the log-density, and does not allocate.
        pub fn ln_pdf_with_gradient_into(
            &self,
            x: &(impl AsVector + ?Sized),
            gradient: &mut (impl $crate::linalg::AsVectorMut + ?Sized),
        ) -> Result<f64> {
            self.shape
                .gradient_into(x, self.radial_with_dof(), gradient)
        }
    };
}
pub(super) use gradient_calls;

impl<D: Dim, C: Covariance<D>> Elliptical<D, C>
where
    DefaultAllocator: Allocator<D>,
{
    /// `law` is the log-density's function of the distance, and its degrees of freedom.
    #[inline]
    #[track_caller]
    pub(crate) fn gradient(
        &self,
        x: &(impl AsVector + ?Sized),
        law: (impl Radial, f64),
    ) -> (f64, OVector<f64, D>) {
        let (x, mut gradient) = (x.as_entries(), self.centre.clone());
        check::assert_point_length(x.len(), self.centre.len());
        let value = with_slice(x, |x| self.differentiate(x, law, gradient.as_mut_slice()));
        (value, gradient)
    }

    #[inline]
    pub(crate) fn gradient_into(
        &self,
        x: &(impl AsVector + ?Sized),
        law: (impl Radial, f64),
        gradient: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<f64> {
        let x = x.as_entries();
        check::length("x", x.len(), self.centre.len())?;
        let gradient = gradient.as_entries_mut().checked("gradient", x.len())?;
        Ok(with_slice(x, |x| {
            with_slice_mut(gradient, |gradient| self.differentiate(x, law, gradient))
        }))
    }

    /// The gradient is −Σ⁻¹(x − μ), and for a t that times (ν + rank)/(ν + q).
    #[inline]
    fn differentiate(&self, x: &[f64], (radial, dof): (impl Radial, f64), out: &mut [f64]) -> f64 {
        let (metric, centre) = (self.spread.metric(), self.centre.as_slice());
        let rank = (x.len() - self.spread.nullity()) as f64;
        for ((out, x), centre) in out.iter_mut().zip(x).zip(centre) {
            *out = centre - x;
        }
        metric.whiten_point(out);
        let q = dot(out, out);
        if dof < f64::INFINITY {
            let pull = (dof + rank) / (dof + q);
            out.iter_mut().for_each(|z| *z *= pull);
        }
        metric.pull_back(out);
        let is_finite = out.iter().fold(true, |all, g| all & g.is_finite());
        if is_finite && q < 1e290 && metric.supports(centre, x) {
            return radial.at(q);
        }
        radial.at_ln(far_gradient(&metric, centre, x, (dof, rank), out))
    }
}

/// The gradient where a step of the plain way overflows. Returns the log of the distance.
#[cold]
fn far_gradient(
    metric: &impl Metric,
    centre: &[f64],
    x: &[f64],
    (dof, rank): (f64, f64),
    out: &mut [f64],
) -> f64 {
    let ln_q = ln_distance(metric, centre, x);
    if ln_q.is_nan() || ln_q.is_infinite() {
        out.fill(if ln_q.is_nan() { ln_q } else { 0.0 });
        return ln_q;
    }
    for ((out, x), centre) in out.iter_mut().zip(x).zip(centre) {
        *out = 0.5 * centre - 0.5 * x;
    }
    let mut ln_size = std::f64::consts::LN_2 + ln_normalize(out);
    metric.whiten_point(out);
    ln_size += ln_normalize(out);
    metric.pull_back(out);
    if dof < f64::INFINITY {
        ln_size += (dof + rank).ln() - dof.ln() - ln_1p_exp(ln_q - dof.ln());
    }
    // A NaN here is the difference of two overflows.
    let restore = |g: f64| (g.abs().min(f64::MAX).ln() + ln_size).exp().copysign(g);
    out.iter_mut().for_each(|g| *g = restore(*g));
    ln_q
}
