//! The Gaussian over matrices.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, RawStorage};
use rand::Rng;
use rand::distr::Distribution;

use crate::arguments::has_nan;
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, PointsMut, dot, fill_normals};
use crate::linalg::{
    Allocate, IntoMatrix, IntoSpd, Map, Spd, Structure, check_finite, nan_to_infinity, saturate,
};
use crate::special::LN_2PI;
use crate::traits::Density;

/// A Gaussian over n×p matrices, whose covariance separates into one of rows and one of columns.
///
/// The density is (2π)^{−np/2} |V|^{−n/2} |U|^{−p/2} exp(−½ tr[V⁻¹(X − M)ᵀU⁻¹(X − M)]), for a finite
/// mean M, an n×n row covariance U and a p×p column covariance V. The stacked columns of X have the
/// covariance V ⊗ U, which is never formed. It is SciPy's `matrix_normal(mean, rowcov, colcov)`.
///
/// ```
/// use bartlett::nalgebra::{Matrix2x3, Matrix3, matrix};
/// use bartlett::prelude::*;
///
/// let gaussian = MatrixGaussian::new(Matrix2x3::zeros(), matrix![2.0, 0.5; 0.5, 1.0], Matrix3::identity())?;
/// let x = gaussian.sample(&mut bartlett::rand::rng());
/// assert!(gaussian.ln_pdf(&x) <= gaussian.ln_normalizer());
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixGaussian<R: Dim = Dyn, C: Dim = Dyn>
where
    DefaultAllocator: Allocate<R, C>,
{
    mean: OMatrix<f64, R, C>,
    rows: Spd<R>,
    columns: Spd<C>,
    ln_normalizer: f64,
}

impl<R: Dim, C: Dim> MatrixGaussian<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    /// From the mean M, the row covariance U and the column covariance V.
    pub fn new(
        mean: impl IntoMatrix<R, C>,
        row_covariance: impl IntoSpd<R>,
        column_covariance: impl IntoSpd<C>,
    ) -> Result<Self> {
        let rows = row_covariance.into_spd("row_covariance")?;
        let columns = column_covariance.into_spd("column_covariance")?;
        Self::checked("mean", mean.into_matrix("mean")?, rows, columns)
    }

    /// Checks the mean, which errors call `name`.
    pub(crate) fn checked(
        name: &str,
        mean: OMatrix<f64, R, C>,
        rows: Spd<R>,
        columns: Spd<C>,
    ) -> Result<Self> {
        check::shape(name, mean.shape(), (rows.dim(), columns.dim()))?;
        check_finite(name, &mean)?;
        Ok(Self::from_parts(mean, rows, columns))
    }

    /// The mean is finite, and of the right shape.
    pub(crate) fn from_parts(mean: OMatrix<f64, R, C>, rows: Spd<R>, columns: Spd<C>) -> Self {
        let (n, p) = (rows.dim() as f64, columns.dim() as f64);
        let ln_normalizer = -0.5 * (n * p * LN_2PI + p * rows.ln_det() + n * columns.ln_det());
        Self {
            mean,
            rows,
            columns,
            ln_normalizer,
        }
    }

    /// The rows n and columns p of a draw.
    pub fn shape(&self) -> (usize, usize) {
        self.mean.shape()
    }

    /// The row covariance U.
    pub fn row_covariance(&self) -> Spd<R> {
        self.rows.clone()
    }

    /// The column covariance V.
    pub fn column_covariance(&self) -> Spd<C> {
        self.columns.clone()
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
        self.ln_normalizer - 0.5 * self.distance(x)
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf<Height: Dim, Width: Dim>(
        &self,
        x: &Matrix<f64, Height, Width, impl RawStorage<f64, Height, Width>>,
    ) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// −(np/2) ln 2π − (n/2) ln |V| − (p/2) ln |U|.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    /// tr[V⁻¹(X − M)ᵀU⁻¹(X − M)].
    #[track_caller]
    pub(crate) fn distance<Height: Dim, Width: Dim>(
        &self,
        x: &Matrix<f64, Height, Width, impl RawStorage<f64, Height, Width>>,
    ) -> f64 {
        let z = self.whitened(x);
        let q = dot(z.as_slice(), z.as_slice());
        if q.is_nan() && has_nan(x) {
            q
        } else {
            nan_to_infinity(q)
        }
    }

    /// X − M, whitened on both sides.
    #[track_caller]
    pub(crate) fn whitened<Height: Dim, Width: Dim>(
        &self,
        x: &Matrix<f64, Height, Width, impl RawStorage<f64, Height, Width>>,
    ) -> OMatrix<f64, R, C> {
        let ((n, p), (height, width)) = (self.shape(), x.shape());
        assert!(
            (height, width) == (n, p),
            "the point is {height}×{width}, but must be {n}×{p}"
        );
        let mut z = self.mean.clone();
        for (z, x) in z.as_mut_slice().chunks_exact_mut(n).zip(x.column_iter()) {
            z.iter_mut().enumerate().for_each(|(i, z)| *z = x[i] - *z);
        }
        self.map_both_sides(Map::Whiten, &mut z);
        z
    }

    fn map_both_sides(&self, map: Map, z: &mut OMatrix<f64, R, C>) {
        self.rows
            .map_columns(map, PointsMut::new(z, Orientation::Columns));
        self.columns
            .map_columns(map, PointsMut::new(z, Orientation::Rows));
    }

    /// The mean M.
    pub fn mean(&self) -> OMatrix<f64, R, C> {
        self.mean.clone()
    }

    /// The mode, which is the mean.
    pub fn mode(&self) -> OMatrix<f64, R, C> {
        self.mean()
    }

    /// Each entry's variance, UᵢᵢVⱼⱼ.
    pub fn variance(&self) -> OMatrix<f64, R, C> {
        let ((n, p), u, v) = (
            self.mean.shape_generic(),
            self.rows.diagonal(),
            self.columns.diagonal(),
        );
        OMatrix::<f64, R, C>::from_fn_generic(n, p, |i, j| nan_to_infinity(u[i] * v[j]))
    }

    /// E[(X − M)(X − M)ᵀ] = tr(V) U.
    pub fn row_second_moment(&self) -> Spd<R> {
        self.row_covariance()
            .stretched(self.columns.diagonal().sum().sqrt())
    }

    /// E[(X − M)ᵀ(X − M)] = tr(U) V.
    pub fn column_second_moment(&self) -> Spd<C> {
        self.column_covariance()
            .stretched(self.rows.diagonal().sum().sqrt())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        0.5 * self.mean.len() as f64 - self.ln_normalizer
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::shape("other", other.shape(), self.shape())?;
        let (n, p) = (self.rows.dim() as f64, self.columns.dim() as f64);
        // Only V ⊗ U counts, so a factor moves from U to V, until the two U's match in determinant.
        let ln_factor = (self.rows.ln_det() - other.rows.ln_det()) / n;
        let root = (0.5 * ln_factor).exp();
        let rows = self
            .row_covariance()
            .stretched(1.0 / root)
            .discrepancy(&other.rows);
        let columns = self
            .column_covariance()
            .stretched(root)
            .discrepancy(&other.columns);
        let excess_trace = columns + self.columns.ln_det() - other.columns.ln_det() + p * ln_factor;
        Ok(0.5
            * nan_to_infinity(
                rows * (p + excess_trace).max(0.0) + n * columns + other.distance(&self.mean),
            ))
    }
}

impl<R: Dim, C: Dim> Distribution<OMatrix<f64, R, C>> for MatrixGaussian<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OMatrix<f64, R, C> {
        let mut x = self.mean.clone();
        fill_normals(rng, x.as_mut_slice());
        self.map_both_sides(Map::Colour, &mut x);
        x += &self.mean;
        saturate(x.as_mut_slice());
        x
    }
}

impl<R: Dim, C: Dim> Density for MatrixGaussian<R, C>
where
    DefaultAllocator: Allocate<R, C>,
{
    type Point = OMatrix<f64, R, C>;

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}
