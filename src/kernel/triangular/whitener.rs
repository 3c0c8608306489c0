//! The squared distance of one point, by an explicit whitening matrix. Unlike a substitution,
//! a product has no serial chain.

use super::long::LONG;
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
        match x.len() {
            ..=24 => dispatch!(simd => self.by_panels(simd, matrix, (centre, x), &mut [0.0; 24])),
            25..=64 => dispatch!(simd => self.by_panels(simd, matrix, (centre, x), &mut [0.0; 64])),
            _ => dispatch!(simd => self.by_panels(simd, matrix, (centre, x), &mut [0.0; LONG])),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn by_panels<S: Level>(
        self,
        simd: S,
        matrix: &[f64],
        (centre, x): (&[f64], &[f64]),
        room: &mut [f64],
    ) -> f64 {
        let (dim, zero) = (x.len(), Lanes::<S>::splat(simd, 0.0));
        let (layout, centre, offsets) = (Layout { dim }, &centre[..dim], &mut room[..dim]);
        // The last four overlap their neighbours.
        for first in (0..dim).step_by(4).map(|first| first.min(dim - 4)) {
            let mut four: [f64; 4] =
                std::array::from_fn(|i| x[first..][..4][i] - centre[first..][..4][i]);
            let mut place = first;
            if self.reversed {
                (four, place) = ([four[3], four[2], four[1], four[0]], dim - 4 - first);
            }
            offsets[place..][..4].copy_from_slice(&four);
        }
        let ((mut packed, _), mut norm) = (matrix[self.start..].as_chunks::<HEIGHT>(), zero);
        let (odd_offsets, offsets) = offsets.split_at(dim % 4);
        for panel in 0..layout.panels() {
            let (columns, rest) = packed.split_at(layout.rows(panel).end);
            let (odd, fours) = columns.as_rchunks::<4>();
            packed = rest;
            // Here the lanes run down a panel. Four columns add up apart, to overlap.
            let mut sums = [[zero; HEIGHT]; 4];
            for k in 0..3 {
                if let (Some(column), Some(&offset)) = (odd.get(k), odd_offsets.get(k)) {
                    add_column(simd, &mut sums[k], column, offset);
                }
            }
            for (columns, offsets) in fours.iter().zip(offsets.as_chunks::<4>().0) {
                for k in 0..4 {
                    add_column(simd, &mut sums[k], &columns[k], offsets[k]);
                }
            }
            for i in 0..HEIGHT / S::F64_LANES {
                let z = (sums[0][i] + sums[1][i]) + (sums[2][i] + sums[3][i]);
                norm = z.mul_add(z, norm);
            }
        }
        norm.sum()
    }
}

#[cfg_attr(optimised, inline(always))]
fn add_column<S: Level>(simd: S, sums: &mut [Lanes<S>; HEIGHT], column: &Column, factor: f64) {
    for i in 0..HEIGHT / S::F64_LANES {
        sums[i] = Lanes::load(simd, &column[i * S::F64_LANES..]).mul_add(factor, sums[i]);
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
