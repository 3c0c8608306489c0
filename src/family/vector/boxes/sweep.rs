//! One sweep of the Gibbs sampler for a Gaussian in a box.

use nalgebra::{DefaultAllocator, Dim};
use rand::Rng;

use super::standard::{Bounds, check_open};
use crate::arguments::EntriesMut;
use crate::check::Entry;
use crate::error::{Error, Number, Result};
use crate::family::vector::MultivariateGaussian;
use crate::kernel::{dot, with_scratch};
use crate::linalg::{Allocate, AsVector, AsVectorMut, nan_to_infinity};
use crate::special::TruncatedNormal;

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Redraws each axis of `x` in turn, given the others and its interval from `lower` to `upper`.
    /// Repeated, it is a Markov chain whose law tends to the Gaussian's in that box.
    ///
    /// The first call takes O(D³). Later ones take O(D²) and do not allocate, whatever their bounds.
    /// It refuses an interval that is empty, reversed or NaN, and an `x` outside the box, and then
    /// changes nothing.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // The latent utilities of a probit row whose outcomes were yes and no.
    /// let gaussian = MultivariateGaussian::from_covariance([0.3, 0.1], matrix![1.0, 0.6; 0.6, 1.0])?;
    /// let (lower, upper, mut x) = ([0.0, f64::NEG_INFINITY], [f64::INFINITY, 0.0], [1.0, -1.0]);
    /// gaussian.truncated_sweep(&mut bartlett::rand::rng(), &lower, &upper, &mut x)?;
    /// assert!(x[0] >= 0.0 && x[1] <= 0.0);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn truncated_sweep<G: Rng + ?Sized>(
        &self,
        rng: &mut G,
        lower: &(impl AsVector + ?Sized),
        upper: &(impl AsVector + ?Sized),
        x: &mut (impl AsVectorMut + ?Sized),
    ) -> Result<()> {
        let bounds = [lower.as_entries(), upper.as_entries()];
        let mut x = x.as_entries_mut().checked("x", self.dim())?;
        check_open(bounds, self.dim())?;
        check_start(bounds, &x)?;
        let (mean, regressions) = (
            self.shape.centre.as_slice(),
            self.shape.spread.regressions(&self.shape.cache),
        );
        sweep(rng, mean, regressions, bounds, &mut x);
        Ok(())
    }
}

#[inline]
fn check_start([lower, upper]: Bounds<'_>, x: &EntriesMut<'_>) -> Result<()> {
    let is_inside = |&i: &usize| lower[i] <= x[i] && x[i] <= upper[i] && x[i].is_finite();
    let Some(i) = (0..x.len()).find(|i| !is_inside(i)) else {
        return Ok(());
    };
    let requirement = format!(
        "be finite, and lie in [{}, {}]",
        Number(lower[i]),
        Number(upper[i])
    );
    Err(Error::out_of_range(Entry("x", i), x[i], requirement))
}

fn sweep<G: Rng + ?Sized>(
    rng: &mut G,
    mean: &[f64],
    regressions: &[f64],
    [lower, upper]: Bounds<'_>,
    x: &mut EntriesMut<'_>,
) {
    let dim = mean.len();
    with_scratch(dim, |offsets| {
        (0..dim).for_each(|i| offsets[i] = x[i] - mean[i]);
        for (i, regression) in regressions.chunks_exact(dim).enumerate() {
            offsets[i] = 0.0;
            let centre =
                nan_to_infinity(mean[i] + dot(regression, offsets)).clamp(f64::MIN, f64::MAX);
            let (low, high, deviation) = (lower[i], upper[i], regression[i]);
            let reciprocal = deviation.recip();
            let cut = TruncatedNormal::new(
                [low - centre, high - centre, high - low].map(|x| x * reciprocal),
            );
            let draw = centre.max(low).min(high) + deviation * cut.sample_offset(rng);
            let draw = draw.max(low.max(f64::MIN)).min(high.min(f64::MAX));
            (x[i], offsets[i]) = (draw, draw - mean[i]);
        }
    });
}
