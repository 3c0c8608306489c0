//! Independent t's, one on each axis.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::gaussian::check_mean;
use super::{StudentRadial, batch_calls, evaluate_batch, evaluate_once};
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::scalar::StudentT;
use crate::kernel::{Factors, Points, PointsMut, with_scratch, with_slice};
use crate::linalg::{AsVector, AsVectorMut, Diagonal, IntoVector, VectorOf, ln_product, saturate};
use crate::special::clamp_positive;
use crate::traits::Density;

/// The points of a batch that stay in cache while their axes go by.
const BLOCK: usize = 512;

/// A vector whose axes are independent t's: what a
/// [`DiagonalGaussianGamma`](crate::DiagonalGaussianGamma) predicts.
///
/// The density is proportional to ∏ (1 + (xᵢ − μᵢ)²/(νσᵢ²))^{−(ν+1)/2}, for degrees of freedom
/// ν > 0, a finite location μ and positive squared scales σᵢ². It differs from a
/// [`MultivariateT`](super::MultivariateT) with a diagonal scale, whose axes go far out together.
/// It is the product of SciPy's `t(df, loc, scale)` over the axes.
///
/// ```
/// use bartlett::prelude::*;
///
/// let t = ProductT::from_squared_scales(3.0, [0.0, 1.0], [4.0, 0.25])?;
/// let by_axes = t.marginal(0)?.ln_pdf(2.0) + t.marginal(1)?.ln_pdf(-1.0);
/// assert!((t.ln_pdf(&[2.0, -1.0]) - by_axes).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ProductT<D: Dim = Dyn>
where
    DefaultAllocator: Allocator<D>,
{
    location: OVector<f64, D>,
    squared_scales: OVector<f64, D>,
    /// The reciprocals of the scales.
    whitening: OVector<f64, D>,
    /// The sum of their logs.
    ln_whitening: f64,
    /// The law of a whitened axis, and its log-density.
    unit: StudentT,
    radial: StudentRadial,
}

impl<D: Dim> ProductT<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the degrees of freedom ν, which may be infinite, the location μ and each axis's σ².
    pub fn from_squared_scales(
        dof: f64,
        location: impl IntoVector<D>,
        squared_scales: impl VectorOf<D>,
    ) -> Result<Self> {
        let location = location.into_vector("location")?;
        let squared_scales =
            squared_scales.checked("squared_scales", check_mean("location", &location)?)?;
        check::each("squared_scales", squared_scales.as_slice(), check::positive)?;
        let whitening = squared_scales.map(|x| x.sqrt().recip());
        Ok(Self {
            unit: StudentT::from_scale(dof, 0.0, 1.0)?,
            radial: StudentRadial::new(dof, 1, 0.0),
            ln_whitening: ln_product(whitening.as_slice().iter().copied()),
            location,
            squared_scales,
            whitening,
        })
    }

    /// The length D of a draw.
    pub fn dim(&self) -> usize {
        self.location.len()
    }

    fn dim_generic(&self) -> D {
        self.location.shape_generic().0
    }

    /// The degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.unit.dof()
    }

    /// The location μ.
    pub fn location(&self) -> OVector<f64, D> {
        self.location.clone()
    }

    /// Each axis's squared scale σ².
    pub fn squared_scales(&self) -> OVector<f64, D> {
        self.squared_scales.clone()
    }

    /// The law of one axis.
    pub fn marginal(&self, axis: usize) -> Result<StudentT> {
        let dim = self.dim();
        let requirement = format_args!("be below {dim} (the dimension)");
        check::require(axis < self.dim(), "axis", axis as f64, requirement)?;
        StudentT::from_squared_scale(self.dof(), self.location[axis], self.squared_scales[axis])
    }

    /// The log-density.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn ln_pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let (x, whitening) = (x.as_entries(), self.whitening.as_slice().iter().copied());
        check::assert_point_length(x.len(), self.dim());
        let kernels =
            |x: &[f64]| ln_kernel_product(&self.radial, 1, whitening, self.location.as_slice(), x);
        self.ln_whitening + with_slice(x, kernels)
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The sum of the axes' log normalisers.
    pub fn ln_normalizer(&self) -> f64 {
        self.dim() as f64 * self.unit.ln_normalizer() + self.ln_whitening
    }

    batch_calls!();

    pub(crate) fn ln_pdf_batch(&self, points: Points<'_>, mut out: EntriesMut<'_>) -> Result<()> {
        check::dimension("points", points.dim(), self.dim())?;
        check::length("out", out.len(), points.count())?;
        with_scratch(2 * BLOCK.min(out.len()), |scratch| {
            for first in (0..out.len()).step_by(BLOCK) {
                let count = BLOCK.min(out.len() - first);
                let (sums, terms) = scratch[..2 * count].split_at_mut(count);
                sums.fill(self.ln_whitening);
                for axis in 0..self.dim() {
                    let (metric, centre) =
                        (Factors::All(self.whitening[axis]), [self.location[axis]]);
                    let values = points.part(axis..axis + 1, first..first + count);
                    evaluate_batch(
                        &metric,
                        &centre,
                        values,
                        &self.radial,
                        terms.as_entries_mut(),
                    )?;
                    sums.iter_mut()
                        .zip(&*terms)
                        .for_each(|(sum, term)| *sum += term);
                }
                out.write(first, sums);
            }
            Ok(())
        })
    }

    /// The mean μ, which exists for ν > 1.
    pub fn mean(&self) -> Option<OVector<f64, D>> {
        self.unit.mean().map(|_| self.location())
    }

    /// The mode μ.
    pub fn mode(&self) -> OVector<f64, D> {
        self.location()
    }

    /// Each axis's variance. It is infinite for 1 < ν ≤ 2, and undefined below.
    pub fn variances(&self) -> Option<OVector<f64, D>> {
        Some(&self.squared_scales * self.unit.variance()?)
    }

    /// The covariance, which exists for ν > 2. It is held within the range of floats.
    pub fn covariance(&self) -> Option<Diagonal<D>> {
        let variances = self.variances().filter(|_| self.dof() > 2.0)?;
        Some(Diagonal::new(variances.map(clamp_positive)).expect("the variances are clamped"))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.dim() as f64 * self.unit.entropy() - self.ln_whitening
    }

    fn sample_batch<G: Rng + ?Sized>(&self, rng: &mut G, mut out: PointsMut<'_>) -> Result<()> {
        check::dimension("out", out.read().dim(), self.dim())?;
        (0..out.read().count()).for_each(|point| out.with_point(point, |x| self.draw(rng, x)));
        Ok(())
    }

    fn draw<G: Rng + ?Sized>(&self, rng: &mut G, x: &mut [f64]) {
        for (axis, x) in x.iter_mut().enumerate() {
            *x = self.location[axis] + self.unit.sample(rng) / self.whitening[axis];
        }
        saturate(x);
    }
}

/// The sum of `radial` over groups of so many axes, each with its own whitening factor.
#[inline]
pub(crate) fn ln_kernel_product(
    radial: &StudentRadial,
    group: usize,
    whitening: impl Iterator<Item = f64>,
    centre: &[f64],
    x: &[f64],
) -> f64 {
    let groups = whitening.zip(centre.chunks_exact(group).zip(x.chunks_exact(group)));
    groups
        .map(|(factor, (centre, x))| evaluate_once(&Factors::All(factor), centre, x, radial))
        .sum()
}

impl<D: Dim> Distribution<OVector<f64, D>> for ProductT<D>
where
    DefaultAllocator: Allocator<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OVector<f64, D> {
        let mut x = self.location();
        self.draw(rng, x.as_mut_slice());
        x
    }
}

impl<D: Dim> crate::BatchDensity for ProductT<D>
where
    DefaultAllocator: Allocator<D>,
{
    super::batch_density!();
}

impl<D: Dim> Density for ProductT<D>
where
    DefaultAllocator: Allocator<D>,
{
    type Point = OVector<f64, D>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}
