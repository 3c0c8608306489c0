//! The Cholesky factorisation: nalgebra's for a small matrix, and blocked for a large one.
//!
//! The blocked form works down the matrix, `BLOCK` rows at a time. The rows' entries left of the
//! diagonal are a solve by the factor so far, which is the batch kernel with a row for each point.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use nalgebra::{Cholesky, SMatrix};

use super::lanes::{MAX_WIDTH, Row, Wide};
use super::level::{Level, dispatch};
use super::panels::{Column, HEIGHT, Layout, Panels, accumulate};
use super::points::{Orientation, Points, View};
use super::scratch::with_scratch;
use super::triangle::Triangle;

const BLOCK: usize = MAX_WIDTH;

/// The greatest |aᵢⱼ − aⱼᵢ| / √(aᵢᵢ aⱼⱼ) that counts as rounding. It admits seven printed digits.
const ASYMMETRY: f64 = 1e-6;

/// Whether two mirrored entries agree, given the diagonal entries of their row and column.
#[inline(always)]
pub fn is_symmetric(a: f64, b: f64, diagonal: (f64, f64)) -> bool {
    a == b || (a - b).abs() <= ASYMMETRY * diagonal.0.abs().sqrt() * diagonal.1.abs().sqrt()
}

/// Writes the factor of the symmetric part of `matrix` over `zeros`, and tells whether the matrix
/// is symmetric. If it is not definite, the diagonal is not positive from the first bad pivot on.
#[inline(always)]
pub fn factor(matrix: View<'_>, zeros: &mut [f64]) -> bool {
    match matrix.nrows() {
        1 => whole::<1>(matrix, 1, zeros),
        2 => whole::<2>(matrix, 2, zeros),
        3 => whole::<3>(matrix, 3, zeros),
        4 => whole::<4>(matrix, 4, zeros),
        _ => larger(matrix, zeros),
    }
}

fn larger(matrix: View<'_>, zeros: &mut [f64]) -> bool {
    match matrix.nrows() {
        dim @ ..=6 => whole::<6>(matrix, dim, zeros),
        dim @ ..=8 => whole::<8>(matrix, dim, zeros),
        dim @ ..=12 => whole::<12>(matrix, dim, zeros),
        dim @ ..=BLOCK => whole::<BLOCK>(matrix, dim, zeros),
        dim => with_scratch(
            Layout { dim }.size() + (BLOCK + 1) * dim,
            |scratch| dispatch!(simd => blocked(simd, matrix, zeros, scratch)),
        ),
    }
}

/// Factors a matrix of up to `N` rows, padded with the identity.
#[inline(always)]
fn whole<const N: usize>(matrix: View<'_>, dim: usize, out: &mut [f64]) -> bool {
    let mut block = SMatrix::<f64, N, N>::identity();
    let symmetric = read_corner(matrix, 0..dim, &mut block);
    write_corner(block, 0..dim, dim, out);
    symmetric
}

/// Copies the symmetric part of a diagonal block into the lower triangle of `block`.
#[inline(always)]
fn read_corner<const N: usize>(
    matrix: View<'_>,
    rows: Range<usize>,
    block: &mut SMatrix<f64, N, N>,
) -> bool {
    let corner = matrix.view_range(rows.clone(), rows.clone());
    let mut symmetric = true;
    for j in 0..rows.len() {
        block[(j, j)] = corner[(j, j)];
        for i in j + 1..rows.len() {
            let (a, b) = (corner[(i, j)], corner[(j, i)]);
            block[(i, j)] = a;
            if a != b {
                symmetric &= is_symmetric(a, b, (corner[(i, i)], corner[(j, j)]));
                block[(i, j)] += 0.5 * (b - a);
            }
        }
    }
    symmetric
}

/// Factors `block`, and writes the result to its place on the diagonal of `out`.
#[inline(always)]
fn write_corner<const N: usize>(
    block: SMatrix<f64, N, N>,
    rows: Range<usize>,
    dim: usize,
    out: &mut [f64],
) {
    // The upper triangle is zero, and nalgebra leaves it so.
    let lower = Cholesky::new_unchecked(block).unpack_dirty();
    for (j, column) in rows.clone().enumerate() {
        out[column * dim..][rows.clone()].copy_from_slice(&lower.data.0[j][..rows.len()]);
    }
}

#[inline(always)]
fn blocked<S: Level>(simd: S, matrix: View<'_>, out: &mut [f64], scratch: &mut [f64]) -> bool {
    let (dim, width) = (matrix.nrows(), Wide::<S>::WIDTH);
    let layout = Layout { dim };
    let (packed, rest) = scratch.split_at_mut(layout.size());
    let (tiles, roots) = rest.split_at_mut(BLOCK * dim);
    let (packed, tiles): (&mut [Column], &mut [Row<S>]) =
        (cast_slice_mut(packed), cast_slice_mut(tiles));
    for (i, root) in roots.iter_mut().enumerate() {
        *root = (ASYMMETRY * matrix[(i, i)].abs()).sqrt();
    }
    let top = (dim - 1) % BLOCK + 1;
    let mut symmetric = larger_corner(matrix, top, dim, out);
    let mut done = top.div_ceil(HEIGHT);
    for panel in 0..done {
        layout.pack(Triangle::new(out, dim).inverse(), panel, 0, packed);
    }
    for start in (top..dim).step_by(BLOCK) {
        let rows = start..start + BLOCK;
        for (first, tile) in rows.clone().step_by(width).zip(tiles.chunks_exact_mut(dim)) {
            symmetric &= load_symmetric(simd, matrix, roots, first, &mut tile[..start]);
            let panels = Panels {
                packed,
                layout,
                solve: true,
                reversed: false,
            };
            panels.apply(
                simd,
                tile,
                0..start,
                #[inline(always)]
                |_| {},
            );
            for (column, &row) in out.chunks_exact_mut(dim).zip(&tile[..start]) {
                Wide::new(simd, row).store(&mut column[first..]);
            }
        }
        // The new rows join the packed factor, and take their product from the diagonal block.
        let mut block = SMatrix::<f64, BLOCK, BLOCK>::zeros();
        symmetric &= read_corner(matrix, rows.clone(), &mut block);
        for half in 0..BLOCK / HEIGHT {
            let panel = &mut packed[layout.columns(done + half)][..start];
            for (to, column) in panel.iter_mut().zip(out.chunks_exact(dim)) {
                let from = &column[start + half * HEIGHT..][..HEIGHT];
                *to = std::array::from_fn(|i| -from[i]);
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
        block.fill_upper_triangle(0.0, 1);
        write_corner(block, rows, dim, out);
        for _ in 0..BLOCK / HEIGHT {
            layout.pack(Triangle::new(out, dim).inverse(), done, start, packed);
            done += 1;
        }
    }
    symmetric
}

/// Factors the leading `size` rows and columns of `matrix` into their place in `out`.
fn larger_corner(matrix: View<'_>, size: usize, dim: usize, out: &mut [f64]) -> bool {
    let mut corner = [0.0; BLOCK * BLOCK];
    let symmetric = factor(
        matrix.view((0, 0), (size, size)),
        &mut corner[..size * size],
    );
    for (to, from) in out
        .chunks_exact_mut(dim)
        .zip(corner.chunks_exact(size))
        .take(size)
    {
        to[..size].copy_from_slice(from);
    }
    symmetric
}

/// Loads the start of some rows, averaged with their mirror image, and tells whether they agree.
#[inline(always)]
fn load_symmetric<S: Level>(
    simd: S,
    matrix: View<'_>,
    roots: &[f64],
    first: usize,
    tile: &mut [Row<S>],
) -> bool {
    let (length, count) = (tile.len(), matrix.nrows());
    let (rows, columns) = (
        Points::new(&matrix, Orientation::Rows),
        Points::new(&matrix, Orientation::Columns),
    );
    let own_roots = Wide::load(simd, &roots[first..]);
    let mut excess = Wide::splat(simd, 0.0);
    columns.part(0..length, 0..count).load(
        simd,
        length,
        first,
        #[inline(always)]
        |axis, x| tile[axis] = x.raw,
    );
    rows.part(0..length, 0..count).load(
        simd,
        length,
        first,
        #[inline(always)]
        |axis, x| {
            let difference = Wide::new(simd, tile[axis]) - x;
            excess = excess.max(difference.abs() - own_roots * roots[axis]);
            tile[axis] = difference.mul_add(0.5, x).raw;
        },
    );
    // A NaN may slip past `max`, but it reaches the diagonal of the factor.
    excess.sum() == 0.0
}
