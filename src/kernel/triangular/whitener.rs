//! The squared distance of one point, by an explicit whitening matrix. Unlike a substitution,
//! a product has no serial chain.

use super::panels::{Column, HEIGHT, Layout, Panels};
use super::product::invert;
use super::triangle::{Triangle, dot};
use crate::kernel::scratch::{to_cache_line, with_scratch};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};

/// The squared length of `x` − `centre`, once `whiten` has transformed it in scratch.
#[inline]
pub fn whitened_distance(centre: &[f64], x: &[f64], whiten: impl FnOnce(&mut [f64])) -> f64 {
    with_scratch(centre.len(), |z| {
        z.iter_mut()
            .zip(x)
            .zip(centre)
            .for_each(|((z, x), centre)| *z = x - centre);
        whiten(z);
        dot(z, z)
    })
}

/// Where and how a whitening matrix lies in its D² numbers: dense up to D = 8, and then in panels.
/// A [long](Triangle::is_long) factor is only packed.
#[derive(Clone, Copy, Debug)]
pub struct Whitener {
    start: usize,
    reversed: bool,
}

impl Whitener {
    /// Writes the matrix of `whitening`, L⁻¹ or Lᵀ, over D² `zeros`.
    pub fn new(whitening: Triangle<'_>, zeros: &mut [f64]) -> Self {
        let dim = whitening.dim;
        let mut start = 0;
        if dim <= HEIGHT {
            let pairs = Pairs::new(dim, whitening.transposed);
            for j in 0..dim {
                let column = &mut [0.0; HEIGHT][..dim];
                column[j] = 1.0;
                whitening.apply(column);
                (0..dim).for_each(|i| zeros[i + pairs.column(i, j) * dim] = column[i]);
            }
        } else if whitening.is_long() {
            start = to_cache_line(zeros);
            whitening.pack_bands(&mut zeros[start..]);
        } else {
            start = to_cache_line(zeros).min(zeros.len() - Layout { dim }.size());
            if whitening.solve {
                with_scratch(dim * dim, |inverse| {
                    invert(whitening.inverse(), inverse);
                    Panels::new(Triangle::new(inverse, dim), &mut zeros[start..]);
                });
            } else {
                Panels::new(whitening, &mut zeros[start..]);
            }
        }
        Self {
            start,
            reversed: whitening.transposed,
        }
    }

    /// The `matrix` of more than eight axes, as batches are multiplied by it.
    pub fn panels(self, matrix: &[f64], dim: usize) -> Panels<'_> {
        Panels {
            packed: matrix[self.start..].as_chunks().0,
            layout: Layout { dim },
            solve: false,
            reversed: self.reversed,
        }
    }

    /// [`distance`](Self::distance), for a `whitening` that is long.
    pub fn long_distance(
        self,
        whitening: Triangle<'_>,
        matrix: &[f64],
        centre: &[f64],
        x: &[f64],
    ) -> f64 {
        whitened_distance(centre, x, |z| {
            whitening.whiten_long(Some(&matrix[self.start..]), z)
        })
    }

    /// ‖W(x − centre)‖². A result that is not finite may be wrong.
    #[cfg_attr(optimised, inline(always))]
    pub fn distance(self, matrix: &[f64], centre: &[f64], x: &[f64]) -> f64 {
        match centre.len() {
            1 => self.dense::<1>(matrix, centre, x),
            2 => self.dense::<2>(matrix, centre, x),
            3 => self.dense::<3>(matrix, centre, x),
            4 => self.dense::<4>(matrix, centre, x),
            5 => self.dense::<5>(matrix, centre, x),
            6 => self.dense::<6>(matrix, centre, x),
            7 => self.dense::<7>(matrix, centre, x),
            8 => self.dense::<8>(matrix, centre, x),
            _ => self.packed(matrix, centre, x),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn dense<const DIM: usize>(self, matrix: &[f64], centre: &[f64], x: &[f64]) -> f64 {
        let (matrix, centre, x) = (&matrix[..DIM * DIM], &centre[..DIM], &x[..DIM]);
        if self.reversed {
            triangular::<DIM, true>(matrix, centre, x)
        } else {
            triangular::<DIM, false>(matrix, centre, x)
        }
    }

    fn packed(self, matrix: &[f64], centre: &[f64], x: &[f64]) -> f64 {
        dispatch!(simd => self.by_panels(simd, matrix, centre, x))
    }

    #[cfg_attr(optimised, inline(always))]
    fn by_panels<S: Level>(self, simd: S, matrix: &[f64], centre: &[f64], x: &[f64]) -> f64 {
        let (dim, lanes) = (x.len(), S::F64_LANES);
        let (layout, centre) = (Layout { dim }, &centre[..dim]);
        let (mut packed, _) = matrix[self.start..].as_chunks::<HEIGHT>();
        let zero = Lanes::<S>::splat(simd, 0.0);
        let mut norm = zero;
        for panel in 0..layout.panels() {
            let (columns, rest) = packed.split_at(layout.rows(panel).end);
            packed = rest;
            // Here the lanes run down a panel. Even and odd columns add up apart, to overlap.
            let mut sums = [[zero; HEIGHT]; 2];
            if self.reversed {
                for (column, (x, centre)) in columns.iter().zip(x.iter().zip(centre).rev()) {
                    add_column(simd, &mut sums, column, x - centre);
                }
            } else {
                for (column, (x, centre)) in columns.iter().zip(x.iter().zip(centre)) {
                    add_column(simd, &mut sums, column, x - centre);
                }
            }
            for i in 0..HEIGHT / lanes {
                let z = sums[0][i] + sums[1][i];
                norm = z.mul_add(z, norm);
            }
        }
        norm.sum()
    }
}

#[cfg_attr(optimised, inline(always))]
fn add_column<S: Level>(simd: S, sums: &mut [[Lanes<S>; HEIGHT]; 2], column: &Column, factor: f64) {
    for i in 0..HEIGHT / S::F64_LANES {
        let sum = Lanes::load(simd, &column[i * S::F64_LANES..]).mul_add(factor, sums[0][i]);
        (sums[0][i], sums[1][i]) = (sums[1][i], sum);
    }
}

/// How a dense triangle is read two axes at a time, in the two lanes that every processor has.
///
/// The second row of a pair meets each pair of columns crosswise. So a pair of offsets is used as it
/// is and swapped, and is never spread over both lanes.
#[derive(Clone, Copy)]
struct Pairs {
    dim: usize,
    /// 1 if the first axis has no mate. The lone axis of an odd size is that of the full column.
    shift: usize,
}

impl Pairs {
    #[cfg_attr(optimised, inline(always))]
    fn new(dim: usize, upper: bool) -> Self {
        Self {
            dim,
            shift: if upper { 0 } else { dim % 2 },
        }
    }

    /// The pair of an axis, and its lane.
    #[cfg_attr(optimised, inline(always))]
    fn place(self, axis: usize) -> (usize, usize) {
        ((axis + self.shift) / 2, (axis + self.shift) % 2)
    }

    /// The column whose entry in row i is stored in column j.
    #[cfg_attr(optimised, inline(always))]
    fn column(self, i: usize, j: usize) -> usize {
        let mate = ((j + self.shift) ^ 1).wrapping_sub(self.shift);
        if self.place(i).1 == 1 && mate < self.dim {
            mate
        } else {
            j
        }
    }
}

#[cfg_attr(optimised, inline(always))]
fn triangular<const DIM: usize, const UPPER: bool>(
    matrix: &[f64],
    centre: &[f64],
    x: &[f64],
) -> f64 {
    let (pairs, mut z, mut offsets) = (Pairs::new(DIM, UPPER), [-0.0; DIM], [0.0; DIM]);
    for j in 0..DIM {
        offsets[j] = x[j] - centre[j];
    }
    for j in 0..DIM {
        for i in 0..DIM {
            if pairs.place(i).0 == pairs.place(j).0 || (i < j) == UPPER {
                z[i] += matrix[i + j * DIM] * offsets[pairs.column(i, j)];
            }
        }
    }
    let mut squares = [-0.0; 2];
    for pair in z[pairs.shift..].as_chunks::<2>().0 {
        squares = [
            squares[0] + pair[0] * pair[0],
            squares[1] + pair[1] * pair[1],
        ];
    }
    let lone = if DIM.is_multiple_of(2) {
        -0.0
    } else {
        z[if UPPER { DIM - 1 } else { 0 }].powi(2)
    };
    squares[0] + squares[1] + lone
}
