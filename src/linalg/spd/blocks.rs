//! Partitions of an [`Spd`] and its images under linear maps, computed on the factor.

use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, RawStorage};

use super::square_zeros;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{self, Orientation, PointsMut, Triangle, dot, with_scratch};
use crate::linalg::{Allocate, Map, Spd, nan_to_infinity};

/// What some axes of a centred Gaussian tell of the others.
pub(crate) struct Conditioned {
    /// The conditional mean of the others.
    pub shift: DVector<f64>,
    /// Their conditional covariance.
    pub spread: Spd,
    /// The squared Mahalanobis distance of the given values.
    pub distance: f64,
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
    /// The lower factor of the rows and columns `order` of LLᵀ.
    fn reordered(&self, order: &[usize]) -> DMatrix<f64> {
        let size = order.len();
        // Columns past the last row that is taken are zero in all of them.
        let width = order.iter().max().map_or(0, |last| last + 1);
        let (mut lower, mut rows) = (vec![0.0; size * size], Vec::with_capacity(size * width));
        for column in self.lower.as_slice().chunks_exact(self.dim()).take(width) {
            rows.extend(order.iter().map(|&axis| column[axis]));
        }
        kernel::rank_k_update(&mut lower, &mut rows, size);
        DMatrix::from_vec(size, size, lower)
    }

    /// The rows and columns `kept` of A, where `dropped` are the rest.
    pub(crate) fn select(&self, kept: &[usize], dropped: &[usize]) -> Spd {
        if !self.inverted {
            return Spd::<Dyn>::from_parts(self.reordered(kept), false);
        }
        // A block of the inverse is the inverse of a Schur complement, which ends the factor.
        let lower = self.reordered(&[dropped, kept].concat());
        Spd::<Dyn>::from_parts(diagonal_block(&lower, dropped.len(), kept.len()), true)
    }

    /// Conditions on the axes `given` having the values `offset`.
    pub(crate) fn condition(
        &self,
        given: &[usize],
        rest: &[usize],
        mut offset: Vec<f64>,
    ) -> Conditioned {
        let (known, unknown) = (given.len(), rest.len());
        let order = if self.inverted {
            [rest, given]
        } else {
            [given, rest]
        };
        let lower = self.reordered(&order.concat());
        let mut shift = vec![0.0; unknown];
        let spread = if self.inverted {
            let spread = diagonal_block(&lower, 0, unknown);
            for (j, shift) in shift.iter_mut().enumerate() {
                *shift = -dot(&lower.column(j).as_slice()[unknown..], &offset);
            }
            Triangle::new(spread.as_slice(), unknown)
                .transpose()
                .inverse()
                .apply(&mut shift);
            Triangle::new(diagonal_block(&lower, unknown, known).as_slice(), known)
                .transpose()
                .apply(&mut offset);
            spread
        } else {
            Triangle::new(diagonal_block(&lower, 0, known).as_slice(), known)
                .inverse()
                .apply(&mut offset);
            for (i, shift) in shift.iter_mut().enumerate() {
                *shift = (0..known).map(|j| lower[(known + i, j)] * offset[j]).sum();
            }
            diagonal_block(&lower, known, unknown)
        };
        let (spread, distance) = (
            Spd::<Dyn>::from_parts(spread, self.inverted),
            nan_to_infinity(dot(&offset, &offset)),
        );
        Conditioned {
            shift: shift.into(),
            spread,
            distance,
        }
    }

    /// Runs `body` on the columns of MC, where A = CCᵀ. Their outer products add up to MAMᵀ.
    #[inline]
    pub(crate) fn with_image<R: Dim, C: Dim, T>(
        &self,
        m: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        body: impl FnOnce(&mut [f64]) -> T,
    ) -> T {
        with_scratch(m.len(), |image| {
            let columns = image.chunks_exact_mut(m.nrows());
            // A small product is over before a triangle is packed.
            if self.dim() <= 8 {
                let root = self.root();
                for (column, c) in columns.zip(root.as_slice().chunks_exact(self.dim())) {
                    multiply(m, c, column);
                }
            } else {
                for (j, column) in columns.enumerate() {
                    (0..m.nrows()).for_each(|i| column[i] = m[(i, j)]);
                }
                self.map_columns(
                    Map::Root,
                    PointsMut::from_slice(image, m.nrows(), Orientation::Rows),
                );
            }
            body(image)
        })
    }

    /// Adds MAMᵀ to the square of `lower`.
    pub(crate) fn add_image_to<R: Dim, C: Dim>(
        &self,
        lower: &mut [f64],
        m: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
    ) {
        self.with_image(m, |image| kernel::rank_k_update(lower, image, m.nrows()));
    }

    /// A + B.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        let (own, other) = if self.inverted {
            (other, self)
        } else {
            (self, other)
        };
        let mut lower = own.cholesky();
        kernel::rank_k_update(
            lower.as_mut_slice(),
            other.root().as_mut_slice(),
            self.dim(),
        );
        Self::from_parts(lower, false)
    }
}

fn diagonal_block(matrix: &DMatrix<f64>, start: usize, size: usize) -> DMatrix<f64> {
    let mut entries = Vec::with_capacity(size * size);
    for j in start..start + size {
        entries.extend_from_slice(&matrix.column(j).as_slice()[start..][..size]);
    }
    DMatrix::from_vec(size, size, entries)
}

/// Writes `matrix` times `x` to `out`.
#[inline]
pub(crate) fn multiply<R: Dim, C: Dim>(
    matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
    x: &[f64],
    out: &mut [f64],
) {
    let out = &mut out[..matrix.nrows()];
    out.fill(0.0);
    for (column, x) in matrix.column_iter().zip(x) {
        out.iter_mut()
            .enumerate()
            .for_each(|(i, sum)| *sum += column[i] * x);
    }
}

/// MAMᵀ, for a finite M with as many columns as A. Refuses an M whose rows are dependent.
pub(crate) fn congruence<R: Dim, C: Dim, D: Dim>(
    name: &str,
    m: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
    a: &Spd<D>,
) -> Result<Spd<R>>
where
    DefaultAllocator: Allocate<R> + Allocate<D>,
{
    let (rows, size) = (m.shape_generic().0, m.nrows());
    let dependent = |row: usize| {
        let message = format_args!(
            "{name} must have independent rows, but row {row} is a combination of those above it, so the result is singular (`DegenerateGaussian` holds such a law)"
        );
        Err(Error::new(ErrorKind::NotPositiveDefinite, message))
    };
    if size > a.dim() {
        let message = format_args!(
            "{name} has {size} rows, but must have at most {} for the result not to be singular",
            a.dim()
        );
        return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
    }
    let mut lower = square_zeros::<R>(rows);
    a.add_image_to(lower.as_mut_slice(), m);
    // A thin result may only reflect a thin A. Then the rank of M is judged in A's units alone.
    if thin_row::<R>(&lower, 1e-6).is_some() {
        let (mut alone, variances) = (square_zeros::<R>(rows), a.diagonal());
        with_scratch(size, |v| {
            for (j, column) in m.column_iter().enumerate() {
                let unit = variances[j].sqrt();
                (0..size).for_each(|i| v[i] = column[i] * unit);
                kernel::rank_one_update(alone.as_mut_slice(), v);
            }
        });
        if let Some(row) = thin_row::<R>(&alone, 1e-13) {
            return dependent(row);
        }
    }
    Ok(Spd::from_parts(lower, false))
}

/// The first row whose diagonal entry is at most `share` of its greatest.
fn thin_row<R: Dim>(lower: &OMatrix<f64, R, R>, share: f64) -> Option<usize>
where
    DefaultAllocator: Allocate<R>,
{
    (0..lower.nrows()).find(|&i| lower[(i, i)] <= share * lower.row(i).amax())
}
