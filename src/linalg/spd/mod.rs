//! A positive-definite matrix, held as its Cholesky factor.

pub(super) mod blocks;
mod chain;
pub(super) mod correlation;
mod growth;
pub(super) mod into_spd;
mod operators;
mod regressions;
pub(super) mod reorder;
mod repair;
pub(super) mod unconstrained;
pub(super) mod update;
pub(super) mod validate;

use std::borrow::Cow;
use std::sync::OnceLock;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};

use self::validate::{check_factor, check_square};
use super::covariance::{Metric, Structure, distance_in_scratch, variances};
use super::logs::{factor_discrepancy, ln_product};
use super::operations::{Map, mapped, matrix_operations, nan_to_infinity, saturate, squared_norm};
use super::{Allocate, AsVector, IntoDim, IntoMatrix, IntoSpd};
use crate::check;
use crate::error::Result;
use crate::kernel::{
    self, Colouring, Noise, Orientation, Panels, PointsMut, Shape, Tall, Triangle, Whitener,
    Whitening, dot, with_scratch,
};
use crate::special::LEAST_POSITIVE;

/// A symmetric positive-definite matrix A.
///
/// It holds a lower-triangular factor L, and stands either for LLᵀ or for (LLᵀ)⁻¹. So
/// [`inverse`](Self::inverse) is exact and does no arithmetic, and a matrix is factored and
/// validated once, however many distributions use it.
///
/// ```
/// use bartlett::nalgebra::{matrix, vector};
/// use bartlett::prelude::*;
///
/// let a = Spd::new(matrix![4.0, 2.0; 2.0, 3.0])?;
/// assert!((a.ln_det() - 8f64.ln()).abs() < 1e-15);
/// assert!((a.solve(&vector![6.0, 5.0])? - vector![1.0, 1.0]).norm() < 1e-15);
/// assert_eq!(a.inverse().inverse(), a);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Spd<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    /// Finite, with a positive diagonal and zeros above it.
    pub(super) lower: OMatrix<f64, D, D>,
    /// Whether A is (LLᵀ)⁻¹.
    pub(super) inverted: bool,
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Validates and factors a matrix.
    ///
    /// Symmetry and definiteness are judged as if the diagonal were 1, so units do not matter.
    /// Mirrored entries may differ by 1e-6 on that scale, and are averaged. A matrix whose scaled
    /// condition number exceeds 1e14 is refused as singular.
    #[inline]
    pub fn new(matrix: impl IntoSpd<D>) -> Result<Self> {
        matrix.into_spd("matrix")
    }

    /// The matrix LLᵀ, for any finite lower-triangular L with a positive diagonal.
    pub fn from_cholesky(lower: impl IntoMatrix<D, D>) -> Result<Self> {
        let lower = lower.into_matrix("lower")?;
        check_square("lower", lower.shape())?;
        check_factor("lower", lower.as_slice(), lower.nrows())?;
        Ok(Self {
            lower,
            inverted: false,
        })
    }

    /// The identity matrix.
    pub fn identity(dim: impl IntoDim<D>) -> Result<Self> {
        let dim = dim.into_dim();
        check::not_empty("dim", dim.value())?;
        check::allocatable("dim", dim.value(), dim.value())?;
        Ok(Self {
            lower: OMatrix::identity_generic(dim, dim),
            inverted: false,
        })
    }

    /// Wraps a factor that the library has computed. What has left the range of floats is clamped.
    #[inline]
    pub(crate) fn from_parts(mut lower: OMatrix<f64, D, D>, inverted: bool) -> Self {
        let dim = lower.nrows();
        saturate(lower.as_mut_slice());
        lower
            .as_mut_slice()
            .iter_mut()
            .step_by(dim + 1)
            .for_each(|x| *x = x.max(LEAST_POSITIVE));
        Self { lower, inverted }
    }

    /// The number of rows.
    #[inline]
    pub fn dim(&self) -> usize {
        self.lower.nrows()
    }

    /// A⁻¹: the same factor, read the other way.
    #[inline]
    pub fn inverse(&self) -> Self {
        self.clone().into_inverse()
    }

    /// [`inverse`](Self::inverse), without a copy of the factor.
    #[inline]
    pub fn into_inverse(self) -> Self {
        Self {
            inverted: !self.inverted,
            ..self
        }
    }

    /// ln |A|.
    #[inline]
    pub fn ln_det(&self) -> f64 {
        let ln_root = ln_product(self.roots());
        if self.inverted {
            -2.0 * ln_root
        } else {
            2.0 * ln_root
        }
    }

    /// The dense matrix, which is exactly symmetric.
    pub fn to_matrix(&self) -> OMatrix<f64, D, D> {
        let mut dense = square_zeros(self.dim_generic());
        let (dim, out) = (self.dim(), dense.as_mut_slice());
        if self.inverted {
            // A = UUᵀ for the upper U = L⁻ᵀ, whose mirror image is lower.
            with_scratch(dim * dim, |lower| {
                kernel::invert(self.triangle(), out);
                for (j, column) in lower.chunks_exact_mut(dim).enumerate() {
                    (j..dim).for_each(|i| column[i] = out[(dim - 1 - i) * dim + dim - 1 - j]);
                }
                kernel::times_transpose(Triangle::new(lower, dim), out);
            });
            out.reverse();
        } else {
            kernel::times_transpose(self.triangle(), out);
        }
        // No entry exceeds the diagonal, so an overflow shows there.
        if !out.iter().step_by(dim + 1).all(|x| x.is_finite()) {
            out.iter_mut().for_each(|x| *x = nan_to_infinity(*x));
        }
        dense
    }

    /// The lower-triangular M with A = MMᵀ. For a matrix held by its inverse this takes O(D³).
    pub fn cholesky(&self) -> OMatrix<f64, D, D> {
        self.in_form(false).into_owned().lower
    }

    /// The diagonal of A.
    pub fn diagonal(&self) -> OVector<f64, D> {
        variances(self, self.dim_generic())
    }

    /// cA, for a positive `factor` c.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        Ok(self
            .clone()
            .stretched(check::positive("factor", factor)?.sqrt()))
    }

    matrix_operations!();

    /// tr(AB).
    pub fn trace_of_product(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        // With A = CCᵀ and B = EEᵀ this is ‖EᵀC‖², which cannot cancel.
        let mut product = self.root();
        other.map_columns(
            Map::Root,
            PointsMut::new(&mut product, Orientation::Columns),
        );
        Ok(nan_to_infinity(dot(product.as_slice(), product.as_slice())))
    }

    #[inline]
    pub(crate) fn dim_generic(&self) -> D {
        self.lower.shape_generic().0
    }

    /// The factor L that is held.
    #[inline]
    pub(crate) fn held(&self) -> &OMatrix<f64, D, D> {
        &self.lower
    }

    /// Whether A is (LLᵀ)⁻¹.
    #[inline]
    pub(crate) fn is_inverted(&self) -> bool {
        self.inverted
    }

    /// The diagonal of L.
    #[inline]
    pub(crate) fn roots(&self) -> impl Iterator<Item = f64> + Clone {
        let (lower, dim) = (self.lower.as_slice(), self.dim());
        (0..dim).map(move |i| lower[i * (dim + 1)])
    }

    /// L, as a map.
    #[inline]
    pub(crate) fn triangle(&self) -> Triangle<'_> {
        Triangle::new(self.lower.as_slice(), self.dim())
    }

    /// The map C with A = CCᵀ: L or L⁻ᵀ.
    #[inline]
    pub(crate) fn colouring(&self) -> Triangle<'_> {
        if self.inverted {
            self.triangle().transpose().inverse()
        } else {
            self.triangle()
        }
    }

    /// The matrix of [`colouring`](Self::colouring).
    pub(crate) fn root(&self) -> OMatrix<f64, D, D> {
        if self.inverted {
            self.inverse_transpose()
        } else {
            self.lower.clone()
        }
    }

    /// L⁻ᵀ.
    fn inverse_transpose(&self) -> OMatrix<f64, D, D> {
        let mut root = square_zeros(self.dim_generic());
        kernel::invert(self.triangle(), root.as_mut_slice());
        root.transpose_mut();
        root
    }

    /// s²A.
    #[inline]
    pub(crate) fn stretched(self, s: f64) -> Self {
        let lower = if self.inverted {
            self.lower / s
        } else {
            self.lower * s
        };
        Self::from_parts(lower, self.inverted)
    }

    /// The same matrix, held in the given form. A change of form triangularises L⁻ᵀ, in O(D³),
    /// and never forms a dense product.
    pub(crate) fn in_form(&self, inverted: bool) -> Cow<'_, Self> {
        if inverted == self.inverted {
            return Cow::Borrowed(self);
        }
        let (mut upper, mut lower) = (self.inverse_transpose(), square_zeros(self.dim_generic()));
        kernel::rank_k_update(lower.as_mut_slice(), upper.as_mut_slice(), self.dim());
        Cow::Owned(Self::from_parts(lower, inverted))
    }

    #[inline(always)]
    fn whitener<'a>(&self, cache: &'a WhiteningCache<D>) -> &'a (Whitener, OMatrix<f64, D, D>) {
        cache.whitener.get_or_init(|| {
            let mut matrix = square_zeros(self.dim_generic());
            (
                Whitener::new(self.colouring().inverse(), matrix.as_mut_slice()),
                matrix,
            )
        })
    }

    /// The first point prepares nothing, since a Gaussian process scores one for each matrix.
    #[inline(never)]
    fn long_distance(&self, cache: &WhiteningCache<D>, centre: &[f64], x: &[f64]) -> f64 {
        if cache.has_scored.set(()).is_ok() {
            return distance_in_scratch(&self.metric(), centre, x);
        }
        let (whitener, matrix) = self.whitener(cache);
        whitener.long_distance(self.colouring().inverse(), matrix.as_slice(), centre, x)
    }

    pub(crate) fn map_columns(&self, map: Map, mut x: PointsMut<'_>) {
        let colouring = self.colouring();
        let last = match map {
            Map::Colour => colouring,
            Map::Whiten => colouring.inverse(),
            Map::Root => colouring.transpose(),
            Map::Solve => {
                let count = x.read().count();
                self.map_columns(Map::Whiten, x.part(0..self.dim(), 0..count));
                colouring.inverse().transpose()
            }
        };
        kernel::transform(last, x, Shape::Dense);
    }
}

/// What a Gaussian derives from the whitening matrix on first use.
#[derive(Clone, Debug)]
pub struct WhiteningCache<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    /// The matrix itself, for single points.
    whitener: OnceLock<(Whitener, OMatrix<f64, D, D>)>,
    has_scored: OnceLock<()>,
    /// Each axis's regression on the others, for Gibbs sweeps.
    regressions: OnceLock<OMatrix<f64, D, D>>,
}

impl<D: Dim> Default for WhiteningCache<D>
where
    DefaultAllocator: Allocate<D>,
{
    #[inline]
    fn default() -> Self {
        Self {
            whitener: OnceLock::new(),
            has_scored: OnceLock::new(),
            regressions: OnceLock::new(),
        }
    }
}

impl<D: Dim> Structure<D> for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Cache = WhiteningCache<D>;

    #[inline]
    fn ln_determinant(&self) -> f64 {
        self.ln_det()
    }

    fn write_variances(&self, zeros: &mut [f64]) {
        let dim = self.dim();
        if !self.inverted {
            return Tall::new(self.lower.as_slice(), dim, dim).add_row_squares(zeros);
        }
        with_scratch(dim * dim, |inverse| {
            kernel::invert(self.triangle(), inverse);
            for (variance, column) in zeros.iter_mut().zip(inverse.chunks_exact(dim)) {
                *variance = nan_to_infinity(dot(column, column));
            }
        });
    }

    #[inline]
    fn metric(&self) -> impl Metric {
        self.colouring().inverse()
    }

    #[inline(always)]
    fn as_root(&self) -> kernel::Root<'_> {
        kernel::Root::Triangular(self.colouring())
    }

    #[inline]
    fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
        noise.normals(x);
        match D::try_to_usize() {
            Some(..=12) => self.colouring().apply_inline(x),
            _ => self.colouring().apply(x),
        }
    }

    #[inline(always)]
    fn distance(&self, cache: &Self::Cache, centre: &[f64], x: &[f64]) -> f64 {
        if self.triangle().is_long() {
            return self.long_distance(cache, centre, x);
        }
        let (whitener, matrix) = self.whitener(cache);
        whitener.distance(matrix.as_slice(), centre, x)
    }

    fn packed_whitening<'a>(&self, cache: &'a Self::Cache) -> Option<Panels<'a>> {
        Whitening::is_packed_at(self.dim()).then(|| {
            let (whitener, matrix) = self.whitener(cache);
            whitener.panels(matrix.as_slice(), self.dim())
        })
    }

    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>) {
        kernel::draw_batch(Colouring::Triangular(self.colouring()), centre, noise, out);
    }

    fn discrepancy(&self, reference: &Self) -> f64 {
        factor_discrepancy(
            self.triangle(),
            reference.in_form(self.inverted).triangle(),
            self.inverted,
            1.0,
        )
    }
}

#[inline]
pub(crate) fn square_zeros<D: Dim>(dim: D) -> OMatrix<f64, D, D>
where
    DefaultAllocator: Allocate<D>,
{
    OMatrix::zeros_generic(dim, dim)
}
