//! The rank of a covariance or of its factor, judged as if every axis had unit variance.

use nalgebra::Matrix2;

use super::noise::{NoiseLevel, bits_in, scaled};
use crate::check;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::kernel::{Tall, View, dot, norm, position_of_largest, subtract_outer, with_scratch};
use crate::linalg::spd::update::{check_squarable, for_each_pivot};
use crate::linalg::spd::validate::{CLEARLY_NEGATIVE, check_finite, check_square, check_symmetric};
use crate::special::index_of_greatest;

/// An axis follows from the earlier ones if they leave no more than this share of it: of its
/// variance in a covariance, and of its length in a factor.
pub(crate) const NEGLIGIBLE: f64 = 1e-12;

/// A direction counts if its variance is more than so many times the noise in the matrix. The
/// greatest positive error may well be that much greater than the negative one that was seen.
const NOISE_MARGIN: f64 = 16.0;

/// A factor of full column rank, whose pivot rows form a lower triangle.
pub(super) struct Revealed<'a> {
    /// The factor, with each axis in its own standard deviations.
    pub factor: Tall<'a>,
    /// Each axis's standard deviation.
    pub scales: &'a [f64],
    /// The standard deviation that the factor leaves out of each axis, on the factor's scale.
    pub dropped: &'a [f64],
    /// Of a factor that was given, the part of each row that is left out, row after row.
    pub left: &'a [f64],
}

/// Runs `body` on the pivoted Cholesky factor of a matrix that is semi-definite, or whose fault `noise_of`
/// explains. `places` holds `usize::MAX` for each axis, and each pivot's entry becomes the index of its column.
pub(super) fn reveal_covariance<T>(
    name: &str,
    matrix: View<'_>,
    noise_of: fn(View<'_>) -> Option<NoiseLevel>,
    places: &mut [usize],
    body: impl FnOnce(Revealed<'_>, &mut [usize]) -> T,
) -> Result<T> {
    let dim = matrix.nrows();
    check_square(name, matrix.shape())?;
    check_finite(name, &matrix)?;
    with_scratch(2 * dim * (dim + 1), |scratch| {
        let (squares, vectors) = scratch.split_at_mut(2 * dim * dim);
        let (rest, factor) = squares.split_at_mut(dim * dim);
        let (scales, dropped) = vectors.split_at_mut(dim);
        let (rank, noise) = match factor_strictly(name, matrix, [rest, factor, scales], places) {
            Ok(rank) => (rank, noise_of_cut(matrix, rest)),
            Err(fault) => {
                let noise = noise_of(matrix).ok_or(fault)?;
                load_scaled(matrix, noise.unit, rest, scales);
                places.fill(usize::MAX);
                (factor_above(noise, rest, factor, places), noise.share)
            }
        };
        (0..dim).for_each(|i| dropped[i] = rest[i * (dim + 1)].abs().max(noise).sqrt());
        let revealed = Revealed {
            factor: Tall::new(factor, dim, rank),
            scales,
            dropped,
            left: &[],
        };
        Ok(body(revealed, places))
    })
}

/// The noise in a matrix of which the rank has left this `rest`. If that is more than rounding, the cut has
/// gone through a spectrum with no gap, as a smooth kernel's has, and every axis is as uncertain. Only round
/// numbers have no noise.
fn noise_of_cut(matrix: View<'_>, rest: &[f64]) -> f64 {
    match position_of_largest(rest).1 {
        left if left > 1e-2 * NEGLIGIBLE => NOISE_MARGIN * left,
        _ if bits_in(matrix) <= 12 => 0.0,
        _ => 0.5 * f64::EPSILON,
    }
}

/// Writes the symmetric part of a matrix in the standard deviations of a `unit`, and those too.
fn load_scaled(matrix: View<'_>, unit: Option<f64>, square: &mut [f64], scales: &mut [f64]) {
    let dim = scales.len();
    (0..dim).for_each(|i| scales[i] = NoiseLevel::scale(unit, matrix, i));
    for (i, j) in (0..dim).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let entry = scaled(
            f64::midpoint(matrix[(i, j)], matrix[(j, i)]),
            (scales[i], scales[j]),
        );
        (square[i + j * dim], square[j + i * dim]) = (entry, entry);
    }
}

/// Factors a matrix that is semi-definite to working precision in any units, and returns its rank.
fn factor_strictly(
    name: &str,
    matrix: View<'_>,
    [rest, factor, scales]: [&mut [f64]; 3],
    places: &mut [usize],
) -> Result<usize> {
    let dim = scales.len();
    check_symmetric(name, matrix)?;
    load_scaled(matrix, None, rest, scales);
    // This is also the only test of an axis that has no variance.
    if let Some(at) = rest.iter().position(|x| x.abs() > 2.0) {
        let axes = [at / dim, at % dim];
        let pair = Matrix2::from_fn(|i, j| {
            matrix[(axes[i], axes[j])].midpoint(matrix[(axes[j], axes[i])])
        });
        return Err(indefinite_pair(name, "", axes, pair));
    }
    let mut rank = 0;
    for_each_pivot(rest, dim, NEGLIGIBLE, &mut |pivot, column| {
        if rank > 0 {
            clear_rounding(column, 1.0 / column[pivot]);
        }
        factor[rank * dim..][..dim].copy_from_slice(column);
        places[pivot] = rank;
        rank += 1;
    });
    check_rest(name, Tall::new(rest, dim, dim), scales, rank).map(|()| rank)
}

/// Factors a scaled matrix until what is left of it is `noise`, and returns the rank.
///
/// A pivot is the variance of an axis less its regression w on the earlier pivots. That direction has
/// the squared length 1 + ‖w‖², by which the noise in the pivot is magnified.
fn factor_above(
    noise: NoiseLevel,
    rest: &mut [f64],
    factor: &mut [f64],
    places: &mut [usize],
) -> usize {
    let dim = places.len();
    let least = if noise.unit.is_none() {
        NEGLIGIBLE
    } else {
        0.0
    };
    with_scratch(dim * (dim + 1), |scratch| {
        // Each pivot's row of the factor is a column here.
        let (regression, leading) = scratch.split_at_mut(dim);
        for rank in 0..dim {
            let variances = rest.iter().step_by(dim + 1).copied().enumerate();
            let (pivot, variance) =
                variances.fold(
                    (0, 0.0),
                    |best, next| if next.1 > best.1 { next } else { best },
                );
            (0..rank).for_each(|j| leading[rank * dim + j] = factor[j * dim + pivot]);
            let w = &mut regression[..rank];
            w.copy_from_slice(&leading[rank * dim..][..rank]);
            for j in (0..rank).rev() {
                w[j] /= leading[j * (dim + 1)];
                Tall::new(&leading[j * dim..], j, 1).add_product(&[-w[j]], w);
            }
            if variance <= least.max(NOISE_MARGIN * noise.share * (1.0 + dot(w, w))) {
                return rank;
            }
            let (root, column) = (variance.sqrt(), &mut factor[rank * dim..][..dim]);
            for (i, to) in column.iter_mut().enumerate() {
                *to = if places[i] < rank {
                    0.0
                } else {
                    rest[pivot * dim + i] / root
                };
            }
            subtract_outer(rest, column);
            column
                .iter_mut()
                .filter(|x| x.abs() * root <= noise.share)
                .for_each(|x| *x = 0.0);
            (
                rest[pivot * (dim + 1)],
                leading[rank * (dim + 1)],
                places[pivot],
            ) = (0.0, root, rank);
        }
        dim
    })
}

/// Clears the entries that are only the rounding of earlier steps, times `growth`. In an axis with a
/// large unit they would tilt the subspace, and swamp the volume of the axes with small ones.
fn clear_rounding(column: &mut [f64], growth: f64) {
    let rounding = 4.0 * f64::EPSILON * growth;
    let noise = column.iter_mut().filter(|x| x.abs() <= rounding);
    noise.for_each(|x| *x = 0.0);
}

/// Refuses a matrix unless what its `rank` pivots leave of it is only rounding.
fn check_rest(name: &str, rest: Tall<'_>, scales: &[f64], rank: usize) -> Result<()> {
    let dim = rest.rows;
    let unscaled = |i: usize, j: usize| rest.column(j)[i] * scales[i] * scales[j];
    if let Some(i) = (0..dim).find(|&i| rest.column(i)[i] < -CLEARLY_NEGATIVE) {
        let (step, pivot) = (rank + 1, Number(unscaled(i, i)));
        let message = format_args!(
            "{name} is not positive semi-definite: pivot {step} of {dim} (axis {i}) is {pivot}"
        );
        return Err(Error::new(ErrorKind::NotPositiveDefinite, message));
    }
    let (index, size) = position_of_largest(rest.entries);
    if size <= CLEARLY_NEGATIVE {
        return Ok(());
    }
    let axes = [index / dim, index % dim];
    let pair = Matrix2::from_fn(|i, j| unscaled(axes[i], axes[j]));
    Err(indefinite_pair(name, ", given the others,", axes, pair))
}

#[cold]
fn indefinite_pair(name: &str, given: &str, [i, j]: [usize; 2], pair: Matrix2<f64>) -> Error {
    let (middle, gap) = (
        0.5 * pair.m11 + 0.5 * pair.m22,
        0.5 * pair.m11 - 0.5 * pair.m22,
    );
    let radius = gap.hypot(pair.m12);
    // The determinant over the greater eigenvalue keeps its digits in mixed units.
    let least = if middle > 0.0 {
        pair.m11 / (middle + radius) * pair.m22 - pair.m12 / (middle + radius) * pair.m12
    } else {
        middle - radius
    };
    let message = format_args!(
        "{name} is not positive semi-definite: axes {i} and {j}{given} have the eigenvalue {}",
        Number(least)
    );
    Error::new(ErrorKind::NotPositiveDefinite, message)
}

/// [`reveal_covariance`] for the matrix FFᵀ, which is never formed: the rows of F go through the
/// modified Gram–Schmidt process, with pivoting. Only the first rows, which have `places`, may be
/// pivots, and only with more than their `negligible` share of their length left.
pub(super) fn reveal_factor<T>(
    name: &str,
    given: View<'_>,
    negligible: &dyn Fn(usize) -> f64,
    places: &mut [usize],
    body: impl FnOnce(Revealed<'_>, &mut [usize]) -> T,
) -> Result<T> {
    let (dim, width) = given.shape();
    check::not_empty(name, dim)?;
    check::allocatable(name, dim, width)?;
    check_finite(name, &given)?;
    let most = dim.min(width);
    with_scratch(dim * (width + most + 2) + width, |scratch| {
        let (rows, scratch) = scratch.split_at_mut(dim * width);
        let (factor, scratch) = scratch.split_at_mut(dim * most);
        let (direction, scratch) = scratch.split_at_mut(width);
        let (scales, lengths) = scratch.split_at_mut(dim);
        for (i, row) in rows.chunks_exact_mut(width.max(1)).enumerate() {
            (0..width).for_each(|j| row[j] = given[(i, j)]);
            if check_squarable(name, row).is_err() {
                check_squarable(&format!("{name}[{i}]"), row)?;
            }
            scales[i] = norm(row);
            if scales[i] > 0.0 {
                row.iter_mut().for_each(|x| *x /= scales[i]);
                lengths[i] = 1.0;
            }
        }
        let mut rank = 0;
        while rank < most && !places.is_empty() {
            let pivot = index_of_greatest((0..places.len()).map(|i| lengths[i] / negligible(i)));
            if lengths[pivot] <= negligible(pivot) {
                break;
            }
            let own = &mut rows[pivot * width..][..width];
            direction.copy_from_slice(own);
            let length = norm(direction);
            direction.iter_mut().for_each(|x| *x /= length);
            own.fill(0.0);
            let column = &mut factor[rank * dim..][..dim];
            for (i, row) in rows.chunks_exact_mut(width).enumerate() {
                column[i] = dot(row, direction);
                Tall::new(direction, width, 1).add_product(&[-column[i]], row);
                lengths[i] = dot(row, row).sqrt();
            }
            if rank > 0 {
                clear_rounding(column, 1.0);
            }
            (column[pivot], places[pivot]) = (length, rank);
            rank += 1;
        }
        let revealed = Revealed {
            factor: Tall::new(factor, dim, rank),
            scales,
            dropped: lengths,
            left: rows,
        };
        Ok(body(revealed, places))
    })
}
