//! A positive multiple of the identity.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::covariance::{Metric, Structure};
use super::diagonal::{forward_to_factors, whitening_factor};
use super::logs::root_deviance;
use super::operations::{Map, mapped, matrix_operations, scale_columns, squared_norm};
use super::{Allocate, AsVector, IntoDim, Spd};
use crate::check;
use crate::error::Result;
use crate::kernel::{self, Colouring, Factors, Noise, PointsMut};

/// The matrix A = vI, for a positive v. It has the operations of [`Spd`], in O(D) or less.
///
/// ```
/// use bartlett::linalg::Spherical;
///
/// let a = Spherical::new(2, 4.0)?;
/// assert_eq!(a.inverse_quadratic_form(&[2.0, 4.0])?, 5.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spherical<D: Dim = Dyn> {
    dim: D,
    /// v, or 1/v if `inverted`.
    pub(crate) given: f64,
    pub(crate) inverted: bool,
    /// 1/√v.
    whitening: f64,
}

impl<D: Dim> Spherical<D> {
    /// The identity times a positive, finite `value`.
    pub fn new(dim: impl IntoDim<D>, value: f64) -> Result<Self> {
        let dim = dim.into_dim();
        check::allocatable("dim", dim.value(), 1)?;
        Self::named("value", dim, value, false)
    }

    /// The identity times `given`, or its inverse. Errors call it `name`.
    pub(crate) fn named(name: &str, dim: D, given: f64, inverted: bool) -> Result<Self> {
        check::not_empty("dim", dim.value())?;
        check::readable("dim", dim.value(), 1)?;
        let whitening = whitening_factor(check::positive(name, given)?, inverted);
        Ok(Self {
            dim,
            given,
            inverted,
            whitening,
        })
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.dim.value()
    }

    /// The number v on the diagonal.
    pub fn value(&self) -> f64 {
        if self.inverted {
            1.0 / self.given
        } else {
            self.given
        }
    }

    /// The entries of the diagonal, which are all v.
    pub fn diagonal(&self) -> OVector<f64, D>
    where
        DefaultAllocator: Allocator<D>,
    {
        OVector::from_element_generic(self.dim, U1, self.value())
    }

    /// A⁻¹, exactly.
    pub fn inverse(&self) -> Self {
        let inverted = !self.inverted;
        Self {
            inverted,
            whitening: whitening_factor(self.given, inverted),
            ..*self
        }
    }

    /// ln |A|.
    pub fn ln_det(&self) -> f64 {
        let ln_det = self.dim() as f64 * self.given.ln();
        if self.inverted { -ln_det } else { ln_det }
    }

    /// The dense matrix, which takes O(D²) memory.
    pub fn to_matrix(&self) -> OMatrix<f64, D, D>
    where
        DefaultAllocator: Allocate<D>,
    {
        OMatrix::from_diagonal_element_generic(self.dim, self.dim, self.value())
    }

    /// The same matrix as an [`Spd`], which takes O(D²) memory.
    pub fn to_spd(&self) -> Spd<D>
    where
        DefaultAllocator: Allocate<D>,
    {
        let lower = OMatrix::from_diagonal_element_generic(self.dim, self.dim, self.given.sqrt());
        Spd::from_parts(lower, self.inverted)
    }

    /// cA, for a positive `factor` c.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        check::positive("factor", factor)?;
        let given = if self.inverted {
            self.given / factor
        } else {
            self.given * factor
        };
        Self::named("factor times value", self.dim, given, self.inverted)
    }

    matrix_operations!();

    /// tr(AB).
    pub fn trace_of_product(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        Ok(self.dim() as f64 * (self.whitening * other.whitening).powi(-2))
    }

    #[inline]
    fn factors(&self) -> Factors<'_> {
        Factors::All(self.whitening)
    }

    fn map_columns(&self, map: Map, x: PointsMut<'_>) {
        scale_columns(self.factors(), map, x);
    }
}

impl<D: Dim> Structure<D> for Spherical<D> {
    forward_to_factors!();

    fn write_variances(&self, zeros: &mut [f64]) {
        zeros.fill(self.value());
    }

    fn discrepancy(&self, reference: &Self) -> f64 {
        self.dim() as f64 * root_deviance(reference.whitening, self.whitening, 1.0)
    }
}
