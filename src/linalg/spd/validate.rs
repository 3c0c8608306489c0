//! Whether a dense matrix is positive definite, judged as if it were scaled to a unit diagonal.

use nalgebra::{DMatrixView, Dim, Matrix, RawStorage};

use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::kernel::{self, Triangle, View, dot, with_fused, with_scratch};

/// A scaled reciprocal condition number below this is singular to working precision.
const SINGULAR: f64 = 1e-14;

/// A pivot this far below zero, as a share of its diagonal entry, is more than rounding.
pub(crate) const CLEARLY_NEGATIVE: f64 = 1e-10;

/// Refuses a matrix with an entry that is NaN or infinite.
#[inline]
pub(crate) fn check_finite<R: Dim, C: Dim>(
    name: &str,
    matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
) -> Result<()> {
    for (j, column) in matrix.column_iter().enumerate() {
        if (0..column.len()).fold(true, |all, i| all & (column[(i, 0)].abs() < f64::INFINITY)) {
            continue;
        }
        for i in 0..column.len() {
            check::finite(format_args!("{name}[{i}, {j}]"), column[(i, 0)])?;
        }
    }
    Ok(())
}

/// Refuses a matrix that is empty or not square.
#[inline(always)]
pub(crate) fn check_square(name: &str, (rows, columns): (usize, usize)) -> Result<()> {
    check::shape(name, (rows, columns), (rows, rows))?;
    check::allocatable(name, rows, rows)?;
    check::not_empty(name, rows)
}

/// Refuses a square matrix that is not finite, or not symmetric to within rounding.
pub(crate) fn check_symmetric(name: &str, matrix: View<'_>) -> Result<()> {
    check_finite(name, &matrix)?;
    for (i, j) in (0..matrix.nrows()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let (a, b) = (matrix[(i, j)], matrix[(j, i)]);
        if !kernel::is_symmetric(a, b, (matrix[(i, i)], matrix[(j, j)])) {
            let (a, b) = (Number(a), Number(b));
            let message =
                format_args!("{name} is not symmetric: [{i}, {j}] is {a}, but [{j}, {i}] is {b}");
            return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
        }
    }
    Ok(())
}

/// Refuses a square matrix unless it is finite and lower triangular, with a positive diagonal.
pub(crate) fn check_factor(name: &str, lower: &[f64], dim: usize) -> Result<()> {
    if with_fused(
        #[inline(always)]
        || is_factor(lower, dim),
    ) {
        return Ok(());
    }
    check_finite(name, &DMatrixView::from_slice(lower, dim, dim))?;
    for (j, column) in lower.chunks_exact(dim).enumerate() {
        for (i, &x) in column[..j].iter().enumerate() {
            check::require(
                x == 0.0,
                format_args!("{name}[{i}, {j}]"),
                x,
                "be 0 in a lower-triangular factor",
            )?;
        }
        check::positive(format_args!("{name}[{j}, {j}]"), column[j])?;
    }
    Ok(())
}

/// [`check_factor`], with no branch for an entry.
#[inline(always)]
fn is_factor(lower: &[f64], dim: usize) -> bool {
    // Only a zero has no bits but its sign.
    let (mut bits, mut is_positive) = (0, true);
    for x in lower {
        bits |= (0.0 * x).to_bits();
    }
    for j in 0..dim {
        for x in &lower[j * dim..][..j] {
            bits |= x.to_bits();
        }
        is_positive &= lower[j * (dim + 1)] > 0.0;
    }
    bits << 1 == 0 && is_positive
}

/// Replaces a square matrix by its Cholesky factor, or says why it has none.
#[inline(always)]
pub(crate) fn factor_checked(name: &str, matrix: &mut [f64], dim: usize) -> Result<()> {
    // A tiny matrix is over before scratch memory is cleared.
    if dim <= 2 {
        factor_with(name, matrix, &mut [0.0; 2][..dim])
    } else {
        factor_larger(name, matrix, dim)
    }
}

fn factor_larger(name: &str, matrix: &mut [f64], dim: usize) -> Result<()> {
    with_scratch(dim, |diagonal| factor_with(name, matrix, diagonal))
}

#[inline(always)]
fn factor_with(name: &str, matrix: &mut [f64], diagonal: &mut [f64]) -> Result<()> {
    let dim = diagonal.len();
    if !kernel::factor(matrix, diagonal) {
        return Err(blame_symmetry(name, matrix, dim));
    }
    // The scaled determinant over e bounds the least eigenvalue from below. Any fault in the
    // matrix makes it zero or NaN.
    let determinant: f64 = (0..dim)
        .map(|i| scaled_pivot(matrix[i * (dim + 1)], diagonal[i]))
        .product();
    if determinant > 3.0 * SINGULAR * dim as f64 {
        return Ok(());
    }
    examine(name, diagonal, Triangle::new(matrix, dim))
}

#[cold]
fn blame_symmetry(name: &str, matrix: &[f64], dim: usize) -> Error {
    let matrix = View::from_slice_with_strides(matrix, dim, dim, 1, dim);
    // The kernel rounds its bound differently, so a pair right on it may escape the search.
    let unnamed = || {
        Error::new(
            ErrorKind::NotPositiveDefinite,
            format_args!("{name} is not symmetric"),
        )
    };
    check_symmetric(name, matrix).err().unwrap_or_else(unnamed)
}

/// The share of a diagonal entry that is left as its pivot.
#[inline(always)]
pub(crate) fn scaled_pivot(root: f64, diagonal: f64) -> f64 {
    root * root / diagonal
}

fn examine(name: &str, diagonal: &[f64], lower: Triangle<'_>) -> Result<()> {
    let dim = lower.dim;
    let failed = (0..dim).find(|&i| !(lower.column(i)[i] > 0.0 && lower.column(i)[i].is_finite()));
    for (i, &entry) in diagonal.iter().enumerate() {
        check::finite(format_args!("{name}[{i}, {i}]"), entry)?;
    }
    let singular =
        "singular to working precision (for a covariance of low rank, use `DegenerateGaussian`)";
    let message = if let Some(i) = failed {
        let pivot = diagonal[i] - (0..i).map(|k| lower.column(k)[i].powi(2)).sum::<f64>();
        let pivot = pivot.max(f64::NEG_INFINITY);
        let fault = format!(
            "{name} is not positive definite: pivot {} of {dim} is {}",
            i + 1,
            Number(pivot)
        );
        if pivot < -CLEARLY_NEGATIVE * diagonal[i].abs() {
            fault
        } else {
            format!("{fault}, so it is {singular}")
        }
    } else {
        let reciprocal = reciprocal_condition(diagonal, lower);
        if reciprocal >= SINGULAR {
            return Ok(());
        }
        format!(
            "{name} is not positive definite: its scaled reciprocal condition number is {reciprocal:.1e}, below {SINGULAR:e}, so it is {singular}"
        )
    };
    Err(Error::new(ErrorKind::NotPositiveDefinite, message))
}

/// The ratio of the least eigenvalue to the greatest, at a unit diagonal, in O(D²). It is rough
/// where it is far above [`SINGULAR`].
fn reciprocal_condition(diagonal: &[f64], lower: Triangle<'_>) -> f64 {
    let dim = lower.dim;
    with_scratch(2 * dim, |scratch| {
        let (roots, x) = scratch.split_at_mut(dim);
        roots
            .iter_mut()
            .enumerate()
            .for_each(|(i, root)| *root = diagonal[i].sqrt());
        let least = 1.0 / greatest_eigenvalue(lower.inverse(), roots, x, [1e5; 2]);
        if least >= SINGULAR * dim as f64 {
            return least / dim as f64;
        }
        roots.iter_mut().for_each(|root| *root = root.recip());
        (least / greatest_eigenvalue(lower.transpose(), roots, x, [0.0; 2])).max(0.0)
    })
}

/// The power method on (MS)ᵀMS, for the triangle M and the diagonal S. It stops early at an
/// estimate that is `harmless` after one round, or after two: one round brings out an eigenvalue of 1e14
/// from an overlap of 1e-11.
pub(crate) fn greatest_eigenvalue(
    map: Triangle<'_>,
    scales: &[f64],
    x: &mut [f64],
    harmless: [f64; 2],
) -> f64 {
    // No simple combination of these entries vanishes.
    let mut seed = 0.754_877_666_246_692_7;
    for x in x.iter_mut() {
        seed = 4.0 * seed * (1.0 - seed);
        *x = seed - 0.4;
    }
    let mut estimate = 0.0;
    for harmless in [harmless[0], harmless[1], 0.0] {
        let length = dot(x, x).sqrt();
        x.iter_mut()
            .zip(scales)
            .for_each(|(x, scale)| *x *= scale / length);
        map.apply(x);
        let half_way = dot(x, x);
        map.transpose().apply(x);
        x.iter_mut().zip(scales).for_each(|(x, scale)| *x *= scale);
        estimate = dot(x, x) / half_way;
        if estimate < harmless {
            break;
        }
    }
    estimate
}
