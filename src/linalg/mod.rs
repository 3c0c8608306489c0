//! Positive-definite matrices, held as factors, and the arguments that calls accept.
//!
//! The traits here name what a call accepts, and a caller need not import them.
//!
//! ```
//! use bartlett::nalgebra::{dmatrix, dvector};
//! use bartlett::prelude::*;
//!
//! // `IntoSpd`: a matrix, a view of one, or an `Spd`. `VectorOf`: a vector, an array or a `Vec`.
//! let matrix = dmatrix![2.0, 0.5; 0.5, 1.0];
//! let model = MultivariateGaussian::from_covariance([1.0, 2.0], &matrix)?;
//! assert_eq!(model, MultivariateGaussian::from_covariance(dvector![1.0, 2.0], Spd::new(&matrix)?)?);
//!
//! // `AsVector`: a point is read in place. `AsVectorMut`: results are written in place.
//! assert_eq!(model.ln_pdf(&matrix.column(0)), model.ln_pdf(&[2.0, 0.5]));
//! let mut scores = [0.0; 2];
//! model.ln_pdf_columns_into(&matrix, &mut scores)?;
//! assert!(scores[1] > scores[0]);
//! # Ok::<(), bartlett::Error>(())
//! ```

mod covariance;
pub(crate) mod dependence;
mod diagonal;
pub(crate) mod factored;
mod logs;
mod low_rank;
mod operations;
mod orthogonal;
mod row_lengths;
mod semidefinite;
mod spd;
mod spherical;

pub use crate::arguments::{
    Allocate, AsBatch, AsBatchMut, AsColumns, AsPoint, AsVector, AsVectorMut, Element, Entries,
    EntriesMut, Infer, IntoDim, IntoMatrix, IntoVector, RowLength, VectorOf,
};
pub use covariance::Covariance;
pub use diagonal::Diagonal;
pub use low_rank::LowRank;
pub use semidefinite::Semidefinite;
pub use spd::Spd;
pub use spd::into_spd::IntoSpd;
pub use spherical::Spherical;

pub(crate) use covariance::{Metric, Structure, variances};
pub(crate) use logs::{discrepancy_beside, factor_discrepancy, ln_product, root_deviance};
pub(crate) use operations::{Map, nan_to_infinity, saturate, with_checked_copy};
pub(crate) use row_lengths::{normalize_rows, write_row_lengths};
pub(crate) use spd::blocks::other_axes;
pub(crate) use spd::reorder::Reorderings;
pub(crate) use spd::square_zeros;
pub(crate) use spd::unconstrained::{Chart, ln_sech_squared};
pub(crate) use spd::update::check_squarable;
pub(crate) use spd::validate::check_finite;

#[cfg(feature = "serde")]
pub(crate) use spd::validate::{check_factor, check_square, check_symmetric};
