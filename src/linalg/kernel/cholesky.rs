//! The Cholesky factorisation: nalgebra's for a small matrix, and blocked for a large one.
//!
//! The blocked form works down the matrix, `BLOCK` rows at a time. The rows' entries left of the
//! diagonal are a solve by the factor so far, which is the batch kernel with a row for each point.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use nalgebra::{Cholesky, SMatrix};

use super::lanes::{Lanes, MAX_WIDTH, Row, Wide};
use super::level::{Level, dispatch};
use super::panels::{Column, HEIGHT, Layout, Panels, accumulate};
use super::points::{Orientation, Points};
use super::scratch::with_scratch;
use super::triangle::Triangle;

const BLOCK: usize = MAX_WIDTH;

/// The greatest |aᵢⱼ − aⱼᵢ| / √(aᵢᵢ aⱼⱼ) that counts as rounding. It admits seven printed digits.
const ASYMMETRY: f64 = 1e-6;

/// Whether two mirrored entries are finite and agree, given the diagonal entries of their row and column.
#[inline(always)]
pub fn is_symmetric(a: f64, b: f64, diagonal: (f64, f64)) -> bool {
    let gap = (a - b).abs();
    gap == 0.0
        || gap < f64::INFINITY
            && gap <= ASYMMETRY * diagonal.0.abs().sqrt() * diagonal.1.abs().sqrt()
}

/// Replaces a square matrix by the factor of its symmetric part, and copies its old `diagonal` out.
/// If it is not definite, the factor's diagonal is not positive from the first bad pivot on.
///
/// It returns `false` if some mirrored entries fail [`is_symmetric`]. Then the matrix is as it was,
/// but for differences that passed.
#[inline(always)]
pub fn factor(matrix: &mut [f64], diagonal: &mut [f64]) -> bool {
    let dim = diagonal.len();
    for i in 0..dim {
        diagonal[i] = matrix[i * (dim + 1)];
    }
    match dim {
        1 => whole::<1>(matrix, 1, 1),
        2 => whole::<2>(matrix, 2, 2),
        3 => whole::<3>(matrix, 3, 3),
        4 => whole::<4>(matrix, 4, 4),
        _ => larger(matrix, diagonal),
    }
}

fn larger(matrix: &mut [f64], diagonal: &[f64]) -> bool {
    match diagonal.len() {
        5 => whole::<5>(&mut matrix[..25], 5, 5),
        6 => whole::<6>(&mut matrix[..36], 6, 6),
        7 => whole::<7>(&mut matrix[..49], 7, 7),
        8 => whole::<8>(&mut matrix[..64], 8, 8),
        dim @ ..=BLOCK => leading(matrix, dim, dim),
        _ => large(matrix, diagonal),
    }
}

/// Factors the first `size` rows and columns, of which there are at most `BLOCK`.
fn leading(matrix: &mut [f64], dim: usize, size: usize) -> bool {
    match size {
        ..=2 => whole::<2>(matrix, dim, size),
        3..=5 => whole::<5>(matrix, dim, size),
        6..=8 => whole::<8>(matrix, dim, size),
        9..=12 => whole::<12>(matrix, dim, size),
        _ => whole::<BLOCK>(matrix, dim, size),
    }
}

/// [`leading`], padded with the identity to `N` rows.
#[inline(always)]
fn whole<const N: usize>(matrix: &mut [f64], dim: usize, size: usize) -> bool {
    let mut block = SMatrix::<f64, N, N>::identity();
    let symmetric = read_corner(matrix, dim, 0..size, &mut block);
    if symmetric {
        write_corner(block, matrix, dim, 0..size);
    }
    symmetric
}

/// Copies the symmetric part of a diagonal block into the lower triangle of `block`.
#[inline(always)]
fn read_corner<const N: usize>(
    matrix: &[f64],
    dim: usize,
    rows: Range<usize>,
    block: &mut SMatrix<f64, N, N>,
) -> bool {
    let corner = &matrix[rows.start * (dim + 1)..];
    let mut symmetric = true;
    for j in 0..rows.len() {
        block[(j, j)] = corner[j * (dim + 1)];
        for i in j + 1..rows.len() {
            let (a, b) = (corner[i + j * dim], corner[j + i * dim]);
            block[(i, j)] = a;
            if a - b != 0.0 {
                let mean = reconcile(a, b, (corner[i * (dim + 1)], corner[j * (dim + 1)]));
                (block[(i, j)], symmetric) = (mean, symmetric && !mean.is_nan());
            }
        }
    }
    symmetric
}

/// The mean of two mirrored entries that differ, or NaN if they differ by more than rounding.
#[inline(never)]
fn reconcile(a: f64, b: f64, diagonal: (f64, f64)) -> f64 {
    if is_symmetric(a, b, diagonal) {
        a + 0.5 * (b - a)
    } else {
        f64::NAN
    }
}

/// Factors `block` into its place on the diagonal. A corner of a larger matrix keeps the entries
/// above its diagonal.
#[inline(always)]
fn write_corner<const N: usize>(
    block: SMatrix<f64, N, N>,
    matrix: &mut [f64],
    dim: usize,
    rows: Range<usize>,
) {
    let lower = Cholesky::new_unchecked(block).unpack_dirty();
    let corner = &mut matrix[rows.start * (dim + 1)..];
    for j in 0..rows.len() {
        for i in if rows.len() == dim { 0 } else { j }..rows.len() {
            corner[i + j * dim] = lower[(i, j)];
        }
    }
}

fn large(matrix: &mut [f64], diagonal: &[f64]) -> bool {
    let dim = diagonal.len();
    let done = with_scratch(
        Layout { dim }.size() + (BLOCK + 1) * dim,
        |scratch| dispatch!(simd => blocked(simd, matrix, diagonal, scratch)),
    );
    // The upper triangle is untouched, so it can restore the rows that were done.
    for j in 0..done {
        if done == dim {
            matrix[j * dim..][..j].fill(0.0);
        } else {
            (0..j).for_each(|i| matrix[j + i * dim] = matrix[i + j * dim]);
            matrix[j * (dim + 1)] = diagonal[j];
        }
    }
    done == dim
}

/// Factors the lower triangle until a block of rows is not symmetric. Returns the rows done.
#[inline(always)]
fn blocked<S: Level>(simd: S, matrix: &mut [f64], diagonal: &[f64], scratch: &mut [f64]) -> usize {
    let (dim, width) = (diagonal.len(), Wide::<S>::WIDTH);
    let layout = Layout { dim };
    let (packed, rest) = scratch.split_at_mut(layout.size());
    let (tiles, roots) = rest.split_at_mut(BLOCK * dim);
    let (packed, tiles): (&mut [Column], &mut [Row<S>]) =
        (cast_slice_mut(packed), cast_slice_mut(tiles));
    for (root, entry) in roots.iter_mut().zip(diagonal) {
        *root = entry.abs().sqrt() * ASYMMETRY.sqrt();
    }
    let top = (dim - 1) % BLOCK + 1;
    if !leading(matrix, dim, top) {
        return 0;
    }
    let mut done = top.div_ceil(HEIGHT);
    for panel in 0..done {
        layout.pack(Triangle::new(matrix, dim).inverse(), panel, 0, packed);
    }
    for start in (top..dim).step_by(BLOCK) {
        let rows = start..start + BLOCK;
        let mut block = SMatrix::<f64, BLOCK, BLOCK>::zeros();
        let mut symmetric = read_corner(matrix, dim, rows.clone(), &mut block);
        for (first, tile) in rows.clone().step_by(width).zip(tiles.chunks_exact_mut(dim)) {
            symmetric &= load_symmetric(simd, matrix, roots, first, &mut tile[..start]);
        }
        if !symmetric {
            return start;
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
            panels.apply(
                simd,
                tile,
                0..start,
                #[inline(always)]
                |columns| next.prefetch(simd, columns, first + BLOCK),
            );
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
                    let column = &mut block.data.0[half * HEIGHT + i][first..];
                    (Wide::load(simd, column) + sums[i]).store(column);
                }
            }
        }
        write_corner(block, matrix, dim, rows);
        for _ in 0..BLOCK / HEIGHT {
            layout.pack(Triangle::new(matrix, dim).inverse(), done, start, packed);
            done += 1;
        }
    }
    dim
}

/// Loads the start of some rows, averaged with their mirror image, and tells whether they agree.
/// `roots` holds √(`ASYMMETRY` · aᵢᵢ).
#[inline(always)]
fn load_symmetric<S: Level>(
    simd: S,
    matrix: &[f64],
    roots: &[f64],
    first: usize,
    tile: &mut [Row<S>],
) -> bool {
    let (length, dim) = (tile.len(), roots.len());
    let own_roots = Wide::load(simd, &roots[first..]);
    let columns = Points::from_slice(matrix, dim, Orientation::Columns);
    columns.part(0..length, 0..dim).load(
        simd,
        length,
        first,
        #[inline(always)]
        |axis, x| tile[axis] = x.raw,
    );
    let (mut excess, mut poison) = (Wide::splat(simd, 0.0), Wide::splat(simd, 0.0));
    for ((row, column), &root) in tile.iter_mut().zip(matrix.chunks_exact(dim)).zip(roots) {
        let x = Wide::load(simd, &column[first..]);
        let gap = Wide::new(simd, *row) - x;
        excess = excess.max(gap.abs() - own_roots * root);
        poison = gap.mul_add(0.0, poison);
        *row = gap.mul_add(0.5, x).raw;
    }
    (excess + poison).sum() == 0.0
}
