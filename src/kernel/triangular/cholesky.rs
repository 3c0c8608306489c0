//! The Cholesky factorisation: nalgebra's for a small matrix, and blocked for a large one.
//!
//! The blocked form works down the matrix, `BLOCK` rows at a time. The rows' entries left of the
//! diagonal are a solve by the factor so far, which is the batch kernel with a row for each point.

use bytemuck::cast_slice_mut;
use nalgebra::{Cholesky, SMatrix};

use super::diagonal_block::{BLOCK, DiagonalBlock};
use super::panels::{Column, HEIGHT, Layout, Panels, accumulate};
use super::symmetry::{load_symmetric, read_block, slack};
use super::triangle::Triangle;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{Lanes, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Orientation, Points};

/// Replaces a square matrix by the factor of its symmetric part, and copies its old `diagonal` out.
/// If it is not definite, the factor's diagonal is not positive from the first bad pivot on.
///
/// It returns `false` if some mirrored entries fail [`is_symmetric`](crate::kernel::is_symmetric). Then the
/// matrix is as it was, but that pairs which passed may be zeros.
#[cfg_attr(optimised, inline(always))]
pub fn factor(matrix: &mut [f64], diagonal: &mut [f64]) -> bool {
    factor_from(matrix, diagonal, false)
}

/// [`factor`], for the matrix of which only the lower triangle is written.
pub fn factor_lower(matrix: &mut [f64], diagonal: &mut [f64]) -> bool {
    let dim = diagonal.len();
    for j in 0..top_rows(dim) {
        (0..j).for_each(|i| matrix[i + j * dim] = matrix[j + i * dim]);
    }
    factor_from(matrix, diagonal, true)
}

/// The short block of rows comes first, where the rows are short too.
fn top_rows(dim: usize) -> usize {
    (dim - 1) % BLOCK + 1
}

/// If the matrix `is_lower`, only its top rows have their mirror image.
#[cfg_attr(optimised, inline(always))]
fn factor_from(matrix: &mut [f64], diagonal: &mut [f64], is_lower: bool) -> bool {
    let dim = diagonal.len();
    for i in 0..dim {
        diagonal[i] = matrix[i * (dim + 1)];
    }
    match dim {
        1 => whole::<1>(matrix),
        2 => whole::<2>(matrix),
        _ => larger(matrix, diagonal, is_lower),
    }
}

fn larger(matrix: &mut [f64], diagonal: &[f64], is_lower: bool) -> bool {
    match diagonal.len() {
        3 => whole::<3>(matrix),
        4 => whole::<4>(matrix),
        5 => whole::<5>(matrix),
        6 => whole::<6>(matrix),
        7 => whole::<7>(matrix),
        8 => whole::<8>(matrix),
        _ => large(matrix, diagonal, is_lower),
    }
}

#[cfg_attr(optimised, inline(always))]
fn whole<const N: usize>(matrix: &mut [f64]) -> bool {
    let (matrix, mut block) = (&mut matrix[..N * N], SMatrix::<f64, N, N>::zeros());
    let symmetric = read_block(matrix, N, N, &mut block.data.0);
    if symmetric {
        let lower = Cholesky::new_unchecked(block).unpack_dirty();
        for j in 0..N {
            for i in 0..N {
                matrix[i + j * N] = if i < j { 0.0 } else { lower[(i, j)] };
            }
        }
    }
    symmetric
}

fn large(matrix: &mut [f64], diagonal: &[f64], is_lower: bool) -> bool {
    let (dim, mut diagonal_block) = (diagonal.len(), DiagonalBlock::ZERO);
    let top = top_rows(dim);
    if !read_block(matrix, dim, top, &mut diagonal_block.0) {
        return false;
    }
    diagonal_block.factor_into(top, matrix, dim);
    if top == dim {
        return true;
    }
    let done = with_scratch(
        Layout { dim }.size() + (BLOCK + 1) * dim,
        |scratch| dispatch!(simd => blocked(simd, matrix, diagonal, is_lower, &mut diagonal_block, scratch)),
    );
    if done < dim {
        for (j, column) in matrix.chunks_exact_mut(dim).enumerate().take(done) {
            column[..done].fill(0.0);
            column[j] = diagonal[j];
        }
    }
    done == dim
}

/// Factors the rows below the top ones, until a block of rows is not symmetric. Returns the rows done.
#[cfg_attr(optimised, inline(always))]
fn blocked<S: Level>(
    simd: S,
    matrix: &mut [f64],
    diagonal: &[f64],
    is_lower: bool,
    diagonal_block: &mut DiagonalBlock,
    scratch: &mut [f64],
) -> usize {
    let (dim, width) = (diagonal.len(), Wide::<S>::WIDTH);
    let (layout, top) = (Layout { dim }, top_rows(dim));
    let (packed, rest) = scratch.split_at_mut(layout.size());
    let (tiles, slacks) = rest.split_at_mut(BLOCK * dim);
    let (packed, tiles): (&mut [Column], &mut [Row<S>]) =
        (cast_slice_mut(packed), cast_slice_mut(tiles));
    for (to, &entry) in slacks.iter_mut().zip(diagonal) {
        *to = slack(entry);
    }
    let mut done = top.div_ceil(HEIGHT);
    for panel in 0..done {
        layout.pack(Triangle::new(matrix, dim).inverse(), panel, 0, packed);
    }
    for start in (top..dim).step_by(BLOCK) {
        let rows = start..start + BLOCK;
        let mut symmetric = true;
        for (first, tile) in rows.clone().step_by(width).zip(tiles.chunks_exact_mut(dim)) {
            if is_lower {
                Points::from_slice(matrix, dim, Orientation::Rows)
                    .part(0..rows.end, 0..dim)
                    .load_tile(simd, first, &mut tile[..rows.end], false);
            } else {
                symmetric &= load_symmetric(simd, matrix, slacks, first, &mut tile[..rows.end]);
            }
        }
        if !symmetric {
            return start;
        }
        for j in rows.clone() {
            matrix[j * dim..][..start].fill(0.0);
        }
        for (first, tile) in rows.clone().step_by(width).zip(tiles.chunks_exact_mut(dim)) {
            let (panels, next) = (
                Panels {
                    packed,
                    layout,
                    solve: true,
                    reversed: false,
                },
                Points::from_slice(matrix, dim, Orientation::Rows),
            );
            panels.apply(simd, tile, 0..start, Some(next.ahead::<S>(first + BLOCK)));
            for (column, &row) in matrix.chunks_exact_mut(dim).zip(&tile[..start]) {
                Wide::new(simd, row).store(&mut column[first..]);
            }
        }
        // The new rows join the packed factor, and take their product from the diagonal block.
        for half in 0..BLOCK / HEIGHT {
            let panel = &mut packed[layout.columns(done + half)][..start];
            for lane in (half * HEIGHT..(half + 1) * HEIGHT).step_by(S::F64_LANES) {
                for (to, row) in panel.iter_mut().zip(&tiles[lane / width * dim..]) {
                    let x = Lanes::new(simd, [row[lane % width / S::F64_LANES]]);
                    (x * -1.0).store(&mut to[lane % HEIGHT..]);
                }
            }
            for (first, tile) in (0..BLOCK).step_by(width).zip(tiles.chunks_exact(dim)) {
                let mut sums = [Wide::splat(simd, 0.0); HEIGHT];
                accumulate(simd, &mut sums, panel, &tile[..start]);
                for i in 0..HEIGHT {
                    let j = half * HEIGHT + i;
                    (Wide::new(simd, tile[start + j]) + sums[i])
                        .store(&mut diagonal_block.0[j][first..]);
                }
            }
        }
        diagonal_block.factor_into(BLOCK, &mut matrix[start * (dim + 1)..], dim);
        for _ in 0..BLOCK / HEIGHT {
            layout.pack(Triangle::new(matrix, dim).inverse(), done, start, packed);
            done += 1;
        }
    }
    dim
}
