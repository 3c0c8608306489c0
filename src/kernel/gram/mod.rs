//! The eigenvectors of the Gram matrix FFᵀ of a factor.

mod jacobi;

pub use jacobi::orthogonalize_columns;
