//! The Gram matrix FFᵀ of a factor: its entries, and its eigenvectors.

mod jacobi;
mod rows;

pub use jacobi::orthogonalize_columns;
pub use rows::add_gram_of_rows;
