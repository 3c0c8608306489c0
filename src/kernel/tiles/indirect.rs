//! Points that the kernels cannot read in place: `f32`, or at no regular strides.

use nalgebra::DMatrixView;

use super::points::{Orientation, Points, View};
use crate::arguments::Memory;
use crate::kernel::simd::level::dispatch;

/// The part of a caller's matrix that begins at `start`.
#[derive(Clone, Copy)]
pub(super) struct Indirect<'a> {
    memory: &'a Memory<'a>,
    start: (usize, usize),
}

impl<'a> Points<'a> {
    #[inline(always)]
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
}

impl Indirect<'_> {
    #[inline(always)]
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
    pub fn read(&self, (rows, columns): (usize, usize), out: &mut [f64]) {
        let (i, j) = self.start;
        match self.memory {
            _ if out.is_empty() => {}
            Memory::Double(_) => unreachable!("these points are read in place"),
            Memory::Single(matrix) => widen(matrix.view((i, j), (rows, columns)), out),
            Memory::Scattered(matrix) => matrix.read(i..i + rows, j..j + columns, out),
        }
    }
}

fn widen(block: crate::arguments::View<'_, f32>, out: &mut [f64]) {
    let columns = out.chunks_exact_mut(block.nrows()).enumerate();
    if block.strides().0 != 1 {
        for (j, out) in columns {
            for (i, x) in out.iter_mut().enumerate() {
                *x = block[(i, j)].into();
            }
        }
        return;
    }
    let block = DMatrixView::<f32>::from(&block);
    dispatch!(_simd => for (j, out) in columns {
        for (x, &single) in out.iter_mut().zip(block.column(j).data.into_slice()) {
            *x = single.into();
        }
    });
}
