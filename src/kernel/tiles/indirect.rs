//! Points that the kernels cannot read in place: `f32`, or at no regular strides.

use nalgebra::{DMatrixView, Dyn, U1};

use super::points::{Orientation, Points, View};
use crate::arguments::Memory;
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};

/// The part of a caller's matrix that begins at `start`.
#[derive(Clone, Copy)]
pub(super) struct Indirect<'a> {
    memory: &'a Memory<'a>,
    start: (usize, usize),
}

impl<'a> Points<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn of(memory: &'a Memory<'a>, orientation: Orientation) -> Self {
        let (rows, columns) = match memory {
            Memory::Double(matrix) => return Self::in_place(*matrix, orientation),
            Memory::Single(matrix) => matrix.shape(),
            Memory::Scattered(matrix) => matrix.shape(),
        };
        let shape = View::from_slice_with_strides(&[f64::NAN], rows, columns, 0, 0);
        Self {
            indirect: Some(Indirect {
                memory,
                start: (0, 0),
            }),
            ..Self::in_place(shape, orientation)
        }
    }

    /// The points as they lie, if they are `f32` and [dense](Self::is_dense). A kernel that does
    /// little with each number reads them so, since a widened copy would double its time.
    #[inline]
    pub fn singles(&self) -> Option<Points<'a, f32>> {
        let Indirect {
            memory: Memory::Single(matrix),
            start,
        } = self.indirect?
        else {
            return None;
        };
        let matrix = matrix.view(start, self.matrix.shape());
        Some(Points::in_place(matrix, self.orientation)).filter(Points::is_dense)
    }
}

impl Indirect<'_> {
    #[cfg_attr(optimised, inline(always))]
    pub fn from(self, (row, column): (usize, usize)) -> Self {
        let start = (self.start.0 + row, self.start.1 + column);
        Self { start, ..self }
    }

    #[inline(never)]
    pub fn get(&self, index: (usize, usize)) -> f64 {
        let ((i, j), mut entry) = (self.from(index).start, [0.0]);
        match self.memory {
            Memory::Double(matrix) => matrix[(i, j)],
            Memory::Single(matrix) => matrix[(i, j)].into(),
            Memory::Scattered(matrix) => {
                matrix.read(i..i + 1, j..j + 1, &mut entry);
                entry[0]
            }
        }
    }

    /// Writes the block of this shape to `out`, column after column.
    pub fn read(&self, (rows, columns): (usize, usize), orientation: Orientation, out: &mut [f64]) {
        let (i, j) = self.start;
        match self.memory {
            _ if out.is_empty() => {}
            Memory::Double(_) => unreachable!("these points are read in place"),
            Memory::Single(matrix) => {
                let ahead =
                    orientation.order((rows, columns)).1 * orientation.order(matrix.strides()).1;
                dispatch!(simd => widen(simd, matrix.view((i, j), (rows, columns)), ahead, out));
            }
            Memory::Scattered(matrix) => matrix.read(i..i + rows, j..j + columns, out),
        }
    }
}

/// Copies a block to `out`, and asks for the memory of the block that is likely to follow.
#[cfg_attr(optimised, inline(always))]
fn widen<S: Level>(simd: S, block: View<'_, f32>, ahead: usize, out: &mut [f64]) {
    let (rows, (down, across)) = (block.nrows(), block.strides());
    if down != 1 || (across != rows && rows < 8) {
        return widen_entries(block, out);
    }
    let block = DMatrixView::<f32>::from(&block);
    if across == rows {
        return widen_run(
            simd,
            block.reshape_generic(Dyn(out.len()), U1).into(),
            ahead,
            out,
        );
    }
    for (j, out) in out.chunks_exact_mut(rows).enumerate() {
        widen_run(simd, block.column(j).data.into_slice(), ahead, out);
    }
}

#[cfg_attr(optimised, inline(always))]
fn widen_run<S: Level>(simd: S, run: &[f32], ahead: usize, out: &mut [f64]) {
    let ((lines, rest), (out_lines, out_rest)) = (run.as_chunks::<16>(), out.as_chunks_mut::<16>());
    for (line, out) in lines.iter().zip(out_lines) {
        simd.prefetch(line.as_ptr().wrapping_add(ahead).cast());
        for i in (0..16).step_by(S::F64_LANES) {
            Lanes::new(simd, [simd.widen(&line[i..])]).store(&mut out[i..]);
        }
    }
    for (x, &single) in out_rest.iter_mut().zip(rest) {
        *x = single.into();
    }
}

#[inline(never)]
fn widen_entries(block: View<'_, f32>, out: &mut [f64]) {
    let (rows, columns) = block.shape();
    for i in 0..rows {
        for j in 0..columns {
            out[i + j * rows] = block[(i, j)].into();
        }
    }
}
