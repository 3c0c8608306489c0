//! The factor of a noise's covariance, whatever its structure.

use crate::kernel::{FactorModel, Factors, Subspace, Tall, Triangle};

/// A matrix C, for a covariance CCᵀ. It is a lower triangle beside some further columns.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// The reciprocals of a diagonal.
    Diagonal(Factors<'a>),
    /// L, which may have columns of zeros, or L⁻ᵀ.
    Triangular(Triangle<'a>),
    /// Any columns, perhaps with a diagonal.
    Factor(FactorModel<'a>),
    /// Independent columns, and how far from their span a point may lie.
    Subspace(Tall<'a>, Subspace<'a>),
}

impl<'a> Root<'a> {
    /// The root that has only these columns.
    #[cfg_attr(optimised, inline(always))]
    pub fn of_columns(factor: Tall<'a>) -> Self {
        Self::Factor(FactorModel {
            factor,
            weights: None,
        })
    }

    /// Whether the covariance is known to be positive definite.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_definite(&self) -> bool {
        match self {
            Self::Diagonal(_) => true,
            Self::Triangular(map) => (0..map.dim).all(|i| map.column(i)[i] > 0.0),
            Self::Factor(model) => model.weights.is_some(),
            Self::Subspace(factor, _) => factor.columns == factor.rows,
        }
    }

    /// Whether it has the structure of a triangle, which may be held by its inverse.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_triangular(&self) -> bool {
        matches!(self, Self::Diagonal(_) | Self::Triangular(_))
    }

    /// The number of columns beside the triangle.
    #[cfg_attr(optimised, inline(always))]
    pub fn further_columns(&self) -> usize {
        match self {
            Self::Triangular(map) if map.solve => map.dim,
            Self::Factor(FactorModel { factor, .. }) | Self::Subspace(factor, _) => factor.columns,
            _ => 0,
        }
    }

    /// Writes column j of the triangle over `zeros`.
    #[cfg_attr(optimised, inline(always))]
    pub fn write_triangle(&self, j: usize, zeros: &mut [f64]) {
        match *self {
            Self::Diagonal(whitening) => zeros[j] = whitening.get(j).recip(),
            Self::Factor(FactorModel {
                weights: Some(whitening),
                ..
            }) => zeros[j] = whitening[j].recip(),
            Self::Triangular(map) if !map.solve => {
                zeros.copy_from_slice(map.sized(zeros.len()).column(j))
            }
            _ => {}
        }
    }

    /// Writes column j of the further ones over `zeros`.
    #[cfg_attr(optimised, inline(always))]
    pub fn write_further(&self, j: usize, zeros: &mut [f64]) {
        match *self {
            Self::Triangular(map) => {
                zeros[j] = 1.0;
                map.apply(zeros);
            }
            Self::Factor(FactorModel { factor, .. }) | Self::Subspace(factor, _) => {
                zeros.copy_from_slice(&factor.entries[j * zeros.len()..][..zeros.len()]);
            }
            Self::Diagonal(_) => {}
        }
    }

    /// The standard deviation of a noise that has one axis, unless it is a sum of several terms.
    #[cfg_attr(optimised, inline(always))]
    pub fn single_deviation(&self) -> Option<f64> {
        let mut deviation = [0.0];
        match self.further_columns() {
            0 => self.write_triangle(0, &mut deviation),
            1 if !matches!(self, Self::Factor(_)) => self.write_further(0, &mut deviation),
            _ => return None,
        }
        Some(deviation[0])
    }

    /// How far the noise may stray on an axis from what its columns span.
    pub fn slack(&self, axis: usize) -> f64 {
        match self {
            Self::Subspace(factor, subspace) => subspace.places[axis]
                .checked_sub(factor.columns)
                .map_or(0.0, |i| subspace.floors[i]),
            _ => 0.0,
        }
    }
}
