//! The t over matrices.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, RawStorage};
use rand::Rng;
use rand::distr::Distribution;

use super::{InverseWishart, MatrixGaussian};
use crate::arguments::has_nan;
use crate::check;
use crate::error::Result;
use crate::kernel::{dot, rank_k_update};
use crate::linalg::{Allocate, IntoMatrix, IntoSpd, Spd, nan_to_infinity};
use crate::special::{digamma_difference, half, ln_gamma_ratio_scaled};
use crate::traits::Density;

/// The matrix t: a [`MatrixGaussian`] whose column covariance is uncertain. It is the law of
/// several rows of responses in a Bayesian regression.
///
/// The density of an n×p matrix X is proportional to |I + U⁻¹(X − M)V⁻¹(X − M)ᵀ|^{−(ν+n+p−1)/2}, for
/// finite degrees of freedom ν > 0, a finite location M, an n×n row scale U and a p×p column scale
/// V. This is the form of Gupta and Nagar, with no 1/ν inside, and SciPy's `matrix_t`.
///
/// ```
/// use bartlett::nalgebra::{Matrix2x3, Matrix3, matrix};
/// use bartlett::prelude::*;
///
/// let t = MatrixT::new(4.0, Matrix2x3::zeros(), matrix![2.0, 0.5; 0.5, 1.0], Matrix3::identity())?;
/// assert!(t.ln_pdf(&t.sample(&mut bartlett::rand::rng())) <= t.ln_normalizer());
/// assert!((t.variance().unwrap()[(0, 0)] - 1.0).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixT<R: Dim = Dyn, C: Dim = Dyn>
where
    DefaultAllocator: Allocate<R, C>,
{
    dof: f64,
    /// The Gaussian with the same location, and the scales as its covariances.
    gaussian: MatrixGaussian<R, C>,
    ln_normalizer: f64,
}

impl<R: Dim, C: Dim> MatrixT<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    /// From the degrees of freedom ν, the location M, the row scale U and the column scale V.
    pub fn new(
        dof: f64,
        location: impl IntoMatrix<R, C>,
        row_scale: impl IntoSpd<R>,
        column_scale: impl IntoSpd<C>,
    ) -> Result<Self> {
        let dof = check::positive("dof", dof)?;
        let (rows, columns) = (
            row_scale.into_spd("row_scale")?,
            column_scale.into_spd("column_scale")?,
        );
        let gaussian =
            MatrixGaussian::checked("location", location.into_matrix("location")?, rows, columns)?;
        Ok(Self::from_parts(dof, gaussian))
    }

    /// `dof` is positive and finite.
    pub(crate) fn from_parts(dof: f64, gaussian: MatrixGaussian<R, C>) -> Self {
        let term = |(a, h): (f64, f64)| {
            ln_gamma_ratio_scaled(a, h) + h * (a.ln() + std::f64::consts::LN_2)
        };
        let ln_normalizer =
            gaussian.ln_normalizer() + shapes(dof, gaussian.shape()).map(term).sum::<f64>();
        Self {
            dof,
            gaussian,
            ln_normalizer,
        }
    }

    /// The rows n and columns p of a draw.
    pub fn shape(&self) -> (usize, usize) {
        self.gaussian.shape()
    }

    /// The degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// The location M.
    pub fn location(&self) -> OMatrix<f64, R, C> {
        self.gaussian.mean()
    }

    /// The row scale U.
    pub fn row_scale(&self) -> Spd<R> {
        self.gaussian.row_covariance()
    }

    /// The column scale V.
    pub fn column_scale(&self) -> Spd<C> {
        self.gaussian.column_covariance()
    }

    /// The log-density.
    ///
    /// # Panics
    /// If `x` is not n×p.
    #[track_caller]
    pub fn ln_pdf<Height: Dim, Width: Dim>(
        &self,
        x: &Matrix<f64, Height, Width, impl RawStorage<f64, Height, Width>>,
    ) -> f64 {
        let mut z = self.gaussian.whitened(x);
        let squares = dot(z.as_slice(), z.as_slice());
        if squares.is_nan() && has_nan(x) {
            return f64::NAN;
        }
        // |I + ZZᵀ| = |I + ZᵀZ|, so the smaller of the two serves.
        let (n, p) = z.shape_generic();
        let growth = if n.value() < p.value() {
            ln_det_with_identity::<R>(n, z.as_mut_slice(), squares)
        } else {
            ln_det_with_identity::<C>(p, z.transpose().as_mut_slice(), squares)
        };
        self.ln_normalizer - self.exponent() * nan_to_infinity(growth)
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf<Height: Dim, Width: Dim>(
        &self,
        x: &Matrix<f64, Height, Width, impl RawStorage<f64, Height, Width>>,
    ) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// ln Γ_p((ν + n + p − 1)/2) − ln Γ_p((ν + p − 1)/2) − (np/2) ln π − (p/2) ln |U| − (n/2) ln |V|.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    fn exponent(&self) -> f64 {
        let (n, p) = self.shape();
        0.5 * (self.dof + (n + p - 1) as f64)
    }

    /// The mean M, which exists for ν > 1.
    pub fn mean(&self) -> Option<OMatrix<f64, R, C>> {
        (self.dof > 1.0).then(|| self.location())
    }

    /// The mode M.
    pub fn mode(&self) -> OMatrix<f64, R, C> {
        self.location()
    }

    /// Each entry's variance, UᵢᵢVⱼⱼ/(ν − 2). It is infinite for 1 < ν ≤ 2, and undefined below.
    pub fn variance(&self) -> Option<OMatrix<f64, R, C>> {
        let excess = (self.dof - 2.0).max(0.0);
        (self.dof > 1.0).then(|| {
            self.gaussian
                .variance()
                .map(|x| nan_to_infinity(x / excess))
        })
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        let mean_ln_det: f64 = shapes(self.dof, self.shape())
            .map(|(a, h)| digamma_difference(a, h))
            .sum();
        self.exponent() * mean_ln_det - self.ln_normalizer
    }
}

/// The a and h of each Γ(a + h)/Γ(a) in the normaliser, which is symmetric in n and p.
fn shapes(dof: f64, (n, p): (usize, usize)) -> impl Iterator<Item = (f64, f64)> {
    (0..n.min(p)).map(move |i| (half(dof + i as f64), 0.5 * n.max(p) as f64))
}

/// ln |I + Σ zzᵀ|, over points z of length `dim` that lie end to end,
/// whose entries have this sum of `squares`.
fn ln_det_with_identity<D: Dim>(dim: D, points: &mut [f64], squares: f64) -> f64
where
    DefaultAllocator: Allocate<D>,
{
    let mut lower = OMatrix::<f64, D, D>::identity_generic(dim, dim);
    // Where the determinant is well above 1, the finished factor holds all the digits of its log.
    if (0.1 * dim.value() as f64..1e200).contains(&squares) {
        rank_k_update(lower.as_mut_slice(), points, dim.value());
        return Spd::<D>::from_parts(lower, false).ln_det();
    }
    let mut sum = Spd::<D>::from_parts(lower, false);
    points
        .chunks_exact_mut(dim.value())
        .map(|z| sum.grow(z))
        .sum()
}

impl<R: Dim, C: Dim> Distribution<OMatrix<f64, R, C>> for MatrixT<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    /// A Gaussian whose covariance on the shorter side is drawn from an inverse Wishart.
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OMatrix<f64, R, C> {
        let (mut rows, mut columns) = (self.row_scale(), self.column_scale());
        if rows.dim() < columns.dim() {
            rows = sample_covariance::<R, G>(self.dof, rows, rng);
        } else {
            columns = sample_covariance::<C, G>(self.dof, columns, rng);
        }
        MatrixGaussian::<R, C>::from_parts(self.location(), rows, columns).sample(rng)
    }
}

fn sample_covariance<D: Dim, G: Rng + ?Sized>(dof: f64, scale: Spd<D>, rng: &mut G) -> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    let least = (scale.dim() - 1) as f64;
    let law = InverseWishart::new((least + dof).max(least.next_up()), scale);
    law.expect("the degrees of freedom exceed D − 1")
        .sample(rng)
}

impl<R: Dim, C: Dim> Density for MatrixT<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    type Point = OMatrix<f64, R, C>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}
