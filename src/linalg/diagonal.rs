//! A diagonal positive-definite matrix.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};

use super::covariance::{Metric, Structure};
use super::logs::{ln_product, root_deviance};
use super::operations::{Map, mapped, matrix_operations, scale_columns, squared_norm};
use super::{Allocate, AsVector, IntoVector, Spd};
use crate::check;
use crate::error::Result;
use crate::kernel::{self, Colouring, Factors, Noise, PointsMut};

/// A diagonal matrix A with positive entries. It has the operations of [`Spd`], in O(D).
///
/// ```
/// use bartlett::linalg::Diagonal;
///
/// let a = Diagonal::new([4.0, 0.25])?;
/// assert_eq!(a.ln_det(), 0.0);
/// assert_eq!(a.quadratic_form(&[1.0, 2.0])?, 5.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Diagonal<D: Dim = Dyn>
where
    DefaultAllocator: Allocator<D>,
{
    /// The entries of A, or of A⁻¹ if `inverted`.
    pub(crate) given: OVector<f64, D>,
    pub(crate) inverted: bool,
    /// The entries of A^{−1/2}.
    whitening: OVector<f64, D>,
}

impl<D: Dim> Diagonal<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// The matrix with these positive, finite entries.
    pub fn new(entries: impl IntoVector<D>) -> Result<Self> {
        Self::named("entries", entries.into_vector("entries")?, false)
    }

    /// The matrix with these entries, or its inverse. Errors call them `name`.
    pub(crate) fn named(name: &str, given: OVector<f64, D>, inverted: bool) -> Result<Self> {
        check::not_empty(name, given.len())?;
        check::each(name, given.as_slice(), check::positive)?;
        let whitening = given.map(|x| whitening_factor(x, inverted));
        Ok(Self {
            given,
            inverted,
            whitening,
        })
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.given.len()
    }

    /// The entries.
    pub fn diagonal(&self) -> OVector<f64, D> {
        self.given.map(|x| if self.inverted { 1.0 / x } else { x })
    }

    /// A⁻¹, exactly.
    pub fn inverse(&self) -> Self {
        let whitening = self.given.map(|x| whitening_factor(x, !self.inverted));
        Self {
            given: self.given.clone(),
            inverted: !self.inverted,
            whitening,
        }
    }

    /// ln |A|.
    pub fn ln_det(&self) -> f64 {
        let ln_det = ln_product(self.given.as_slice().iter().copied());
        if self.inverted { -ln_det } else { ln_det }
    }

    /// The dense matrix, which takes O(D²) memory.
    pub fn to_matrix(&self) -> OMatrix<f64, D, D>
    where
        DefaultAllocator: Allocate<D>,
    {
        OMatrix::from_diagonal(&self.diagonal())
    }

    /// The same matrix as an [`Spd`], which takes O(D²) memory.
    pub fn to_spd(&self) -> Spd<D>
    where
        DefaultAllocator: Allocate<D>,
    {
        Spd::from_parts(
            OMatrix::from_diagonal(&self.given.map(f64::sqrt)),
            self.inverted,
        )
    }

    /// cA, for a positive `factor` c.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        check::positive("factor", factor)?;
        let given = if self.inverted {
            &self.given / factor
        } else {
            &self.given * factor
        };
        Self::named("factor times entries", given, self.inverted)
    }

    matrix_operations!();

    /// tr(AB).
    pub fn trace_of_product(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        Ok(self
            .whitening
            .iter()
            .zip(&other.whitening)
            .map(|(a, b)| (a * b).powi(-2))
            .sum())
    }

    /// The entries as they were given.
    pub(super) fn given(&self) -> &OVector<f64, D> {
        &self.given
    }

    /// The entries of A^{−1/2}.
    #[inline]
    pub(super) fn whitening(&self) -> &[f64] {
        self.whitening.as_slice()
    }

    #[inline]
    fn factors(&self) -> Factors<'_> {
        Factors::Each(self.whitening.as_slice())
    }

    fn map_columns(&self, map: Map, x: PointsMut<'_>) {
        scale_columns(self.factors(), map, x);
    }
}

/// The reciprocal of the standard deviation, from a variance, or from a precision if `inverted`.
#[inline]
pub(super) fn whitening_factor(given: f64, inverted: bool) -> f64 {
    if inverted {
        given.sqrt()
    } else {
        1.0 / given.sqrt()
    }
}

impl<D: Dim> Structure<D> for Diagonal<D>
where
    DefaultAllocator: Allocator<D>,
{
    forward_to_factors!();

    fn write_variances(&self, zeros: &mut [f64]) {
        for (variance, &given) in zeros.iter_mut().zip(self.given.as_slice()) {
            *variance = if self.inverted { 1.0 / given } else { given };
        }
    }

    fn discrepancy(&self, reference: &Self) -> f64 {
        let pairs = reference.whitening.iter().zip(&self.whitening);
        pairs.map(|(&a, &b)| root_deviance(a, b, 1.0)).sum()
    }
}

/// Writes the part of [`Structure`] that forwards to the kernels, given `fn factors`.
macro_rules! forward_to_factors {
    () => {
        type Cache = ();

        fn ln_determinant(&self) -> f64 {
            self.ln_det()
        }

        fn metric(&self) -> impl Metric {
            self.factors()
        }

        #[inline(always)]
        fn as_root(&self) -> kernel::Root<'_> {
            kernel::Root::Diagonal(self.factors())
        }

        fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
            noise.normals(x);
            self.factors().divide(x);
        }

        #[inline]
        fn distance(&self, (): &(), centre: &[f64], x: &[f64]) -> f64 {
            kernel::diagonal_distance(self.factors(), centre, x)
        }

        fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>) {
            kernel::draw_batch(Colouring::Diagonal(self.factors()), centre, noise, out);
        }
    };
}
pub(super) use forward_to_factors;
