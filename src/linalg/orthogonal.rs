//! The orthogonal factor of a tall matrix, and the volume that its columns span.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::Allocate;
use crate::kernel::{Reduction, Reflections, Tall, Triangle};

/// The Q and the diagonal of R in the QR factorisation of a D×K matrix above a K×K one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Orthogonal<D: Dim, K: Dim>
where
    DefaultAllocator: Allocate<D, K>,
{
    upper: OMatrix<f64, D, K>,
    lower: OMatrix<f64, K, K>,
    coupling: OMatrix<f64, K, K>,
    free: (OVector<f64, D>, OVector<f64, K>),
    /// The sizes of the diagonal of R, which descend.
    pub roots: OVector<f64, K>,
}

impl<D: Dim, K: Dim> Orthogonal<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    /// Factors `upper` above `ridge` times the identity, in the memory of `upper`.
    pub(crate) fn new(upper: OMatrix<f64, D, K>, ridge: f64) -> Self {
        let (rows, columns) = upper.shape_generic();
        let mut result = Self {
            upper,
            lower: OMatrix::<f64, K, K>::from_diagonal_element_generic(columns, columns, ridge),
            coupling: OMatrix::<f64, K, K>::identity_generic(columns, columns),
            free: (
                OVector::<f64, D>::from_element_generic(rows, U1, 1.0),
                OVector::<f64, K>::from_element_generic(columns, U1, 1.0),
            ),
            roots: OVector::<f64, K>::zeros_generic(columns, U1),
        };
        Reduction {
            blocks: [result.upper.as_mut_slice(), result.lower.as_mut_slice()],
            coupling: result.coupling.as_mut_slice(),
            free: [result.free.0.as_mut_slice(), result.free.1.as_mut_slice()],
            roots: result.roots.as_mut_slice(),
        }
        .run();
        result
    }

    #[inline]
    pub(crate) fn reflections(&self) -> Reflections<'_> {
        let (rows, columns) = self.upper.shape();
        Reflections {
            blocks: [
                Tall::new(self.upper.as_slice(), rows, columns),
                Tall::new(self.lower.as_slice(), columns, columns),
            ],
            coupling: Triangle::new(self.coupling.as_slice(), columns),
            free: [self.free.0.as_slice(), self.free.1.as_slice()],
        }
    }
}
