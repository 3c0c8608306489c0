//! Partitions of an [`Spd`] and its images under linear maps, computed on the factor.

use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, Dyn};

use super::square_zeros;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{self, Orientation, PointsMut, Shape, Tall, Triangle, dot, with_scratch};
use crate::linalg::dependence::{check_independent, is_magnified_below};
use crate::linalg::factored::take_weights;
use crate::linalg::{Allocate, Map, Spd, nan_to_infinity, saturate};

/// What some axes of a centred Gaussian tell of the others.
pub(crate) struct Regression {
    /// The conditional covariance of the others. It is held as the whole matrix was.
    pub rest: Spd,
    /// The blocks of the reordered factor for the given axes, and below its diagonal.
    given: DMatrix<f64>,
    cross: DMatrix<f64>,
}

impl Regression {
    /// The conditional mean of the others, and the squared Mahalanobis distance of the given values.
    /// It overwrites those.
    pub(crate) fn shift(&self, values: &mut [f64]) -> (DVector<f64>, f64) {
        let given = Triangle::new(self.given.as_slice(), values.len());
        let cross = Tall::new(
            self.cross.as_slice(),
            self.cross.nrows(),
            self.cross.ncols(),
        );
        let mut shift = vec![0.0; self.rest.dim()];
        if self.rest.inverted {
            (0..shift.len()).for_each(|j| shift[j] = -dot(cross.column(j), values));
            self.rest.colouring().apply(&mut shift);
            given.transpose().apply(values);
        } else {
            given.inverse().apply(values);
            cross.add_product_wide(values, &mut shift);
        }
        (shift.into(), nan_to_infinity(dot(values, values)))
    }

    /// The matrix of [`shift`](Self::shift).
    pub(crate) fn coefficients(&self) -> DMatrix<f64> {
        let given = Triangle::new(self.given.as_slice(), self.given.nrows());
        let (mut result, map, orientation) = if self.rest.inverted {
            (
                -self.cross.transpose(),
                self.rest.colouring(),
                Orientation::Columns,
            )
        } else {
            (
                self.cross.clone(),
                given.inverse().transpose(),
                Orientation::Rows,
            )
        };
        if !result.is_empty() {
            kernel::transform(map, PointsMut::new(&mut result, orientation), Shape::Dense);
        }
        result
    }
}

/// The axes that `indices` leaves out, ascending. Refuses an index out of range or repeated.
pub(crate) fn other_axes(name: &str, indices: &[usize], dim: usize) -> Result<Vec<usize>> {
    let mut taken = vec![false; dim];
    for (position, &index) in indices.iter().enumerate() {
        let entry = format_args!("{name}[{position}]");
        check::require(
            index < dim,
            entry,
            index as f64,
            format_args!("be below {dim} (the dimension)"),
        )?;
        check::require(
            !taken[index],
            entry,
            index as f64,
            "not repeat an earlier index",
        )?;
        taken[index] = true;
    }
    Ok((0..dim).filter(|&axis| !taken[axis]).collect())
}

impl<D: Dim> Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The rows and columns `kept` of A, where `dropped` are the rest.
    pub(crate) fn select(&self, kept: &[usize], dropped: &[usize]) -> Spd {
        if !self.inverted {
            return Spd::<Dyn>::from_parts(self.reordered(kept), false);
        }
        // A block of the inverse is the inverse of a Schur complement, which ends the factor.
        let lower = self.reordered(&[dropped, kept].concat());
        Spd::<Dyn>::from_parts(
            block(
                &lower,
                (dropped.len(), dropped.len()),
                (kept.len(), kept.len()),
            ),
            true,
        )
    }

    /// The regression of the axes `rest` on the axes `given`, which are all the others.
    pub(crate) fn regression(&self, given: &[usize], rest: &[usize]) -> Regression {
        let [first, second] = if self.inverted {
            [rest, given]
        } else {
            [given, rest]
        };
        let (lower, m, n) = (
            self.reordered(&[first, second].concat()),
            first.len(),
            second.len(),
        );
        let (leading, trailing) = (block(&lower, (0, 0), (m, m)), block(&lower, (m, m), (n, n)));
        let (given, rest) = if self.inverted {
            (trailing, leading)
        } else {
            (leading, trailing)
        };
        Regression {
            rest: Spd::<Dyn>::from_parts(rest, self.inverted),
            given,
            cross: block(&lower, (m, 0), (n, m)),
        }
    }

    /// MAMᵀ, for a finite M with as many columns as A. Refuses an M whose rows are dependent.
    pub(crate) fn congruence<R: Dim>(&self, name: &str, m: Tall<'_>) -> Result<Spd<R>>
    where
        DefaultAllocator: Allocate<R>,
    {
        let (size, dim) = (m.rows, self.dim());
        if size > dim {
            let message = format!(
                "{name} has {size} rows, but must have at most {dim} for the result not to be singular"
            );
            return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
        }
        let mut lower = square_zeros::<R>(R::from_usize(size));
        with_scratch(size * (dim + 1), |scratch| {
            let (image, lengths) = scratch.split_at_mut(size * dim);
            image.copy_from_slice(m.entries);
            self.map_columns(Map::Root, PointsMut::from_slice(image, size, Orientation::Rows));
            let columns = Tall::new(image, size, dim);
            kernel::add_columns(lower.as_mut_slice(), size, dim, &|j, to| to.copy_from_slice(columns.column(j)));

            // A thin result may only reflect a thin A. Then the rank of M is judged in A's units alone.
            image.copy_from_slice(m.entries);
            take_weights(image, self.diagonal().as_slice());
            let is_plain = scale_rows(image, lengths);
            if is_plain && is_magnified_below(Triangle::new(lower.as_slice(), size), lengths, 1e20) {
                return Ok(());
            }
            with_scratch(size * size, |alone| {
                kernel::rank_k_update(alone, image, size);
                lengths.fill(1.0);
                check_independent("row", alone, lengths)
            })
        })
        .map_err(|dependence| {
            let message = format!(
                "{name} must have independent rows, but {dependence}, so the result is singular (`DegenerateGaussian::from(gaussian).affine` gives such a law)"
            );
            Error::new(ErrorKind::NotPositiveDefinite, message)
        })?;
        Ok(Spd::from_parts(lower, false))
    }
}

/// Divides each row of a matrix by its length, which it writes over `zeros`. Tells whether all the
/// lengths are positive and finite.
fn scale_rows(matrix: &mut [f64], zeros: &mut [f64]) -> bool {
    let rows = zeros.len();
    saturate(matrix);
    Tall::new(matrix, rows, matrix.len() / rows).add_row_squares(zeros);
    for (i, length) in zeros.iter_mut().enumerate() {
        *length = match *length {
            square @ 1e-290..1e290 => square.sqrt(),
            _ => matrix[i..]
                .iter()
                .step_by(rows)
                .fold(0.0, |length, x| x.hypot(length))
                .min(f64::MAX),
        };
    }
    for column in matrix.chunks_exact_mut(rows) {
        column
            .iter_mut()
            .zip(&*zeros)
            .for_each(|(x, length)| *x /= length.max(f64::MIN_POSITIVE));
    }
    zeros
        .iter()
        .all(|length| (f64::MIN_POSITIVE..f64::MAX).contains(length))
}

fn block(
    matrix: &DMatrix<f64>,
    (row, column): (usize, usize),
    (rows, columns): (usize, usize),
) -> DMatrix<f64> {
    let mut entries = Vec::with_capacity(rows * columns);
    for j in column..column + columns {
        entries.extend_from_slice(&matrix.column(j).as_slice()[row..][..rows]);
    }
    DMatrix::from_vec(rows, columns, entries)
}
