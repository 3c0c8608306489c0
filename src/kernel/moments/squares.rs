//! Weighted sums and squares of points stored as rows, which stay in registers throughout.

use crate::kernel::simd::lanes::{Lanes, sum_lanes};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Points, column};

/// The axes that are summed together, which hides the latency of each sum.
const AXES: usize = 4;

/// Adds each axis's Σ wz to `sums`, and its Σ wz² to `squares` unless that is empty. The points are
/// dense rows, and z is their offset from `centre`.
pub fn add_row_squares(
    points: Points<'_>,
    shares: &[f64],
    centre: &[f64],
    sums: &mut [f64],
    squares: &mut [f64],
) {
    let (matrix, dim) = (points.adjacent(), centre.len());
    dispatch!(simd => for first in (0..dim).step_by(AXES) {
        let (mut lines, mut origin) = ([&[][..]; AXES], [0.0; AXES]);
        for i in 0..AXES {
            let axis = (first + i).min(dim - 1);
            (lines[i], origin[i]) = (column(&matrix, axis), centre[axis]);
        }
        let totals = sweep(simd, lines, origin, &shares[..points.count()]);
        for (out, totals) in [&mut *sums, &mut *squares].into_iter().zip(totals) {
            for (out, total) in out.iter_mut().skip(first).zip(totals) {
                *out += total;
            }
        }
    });
}

#[inline(always)]
fn sweep<S: Level>(
    simd: S,
    lines: [&[f64]; AXES],
    origin: [f64; AXES],
    shares: &[f64],
) -> [[f64; AXES]; 2] {
    let (lanes, zero) = (S::F64_LANES, Lanes::<S>::splat(simd, 0.0));
    let mut totals = [[zero; 2]; AXES];
    let [a, b, c, d] = lines;
    let axes = (a.chunks_exact(lanes).zip(b.chunks_exact(lanes)))
        .zip(c.chunks_exact(lanes).zip(d.chunks_exact(lanes)));
    for (share, ((a, b), (c, d))) in shares.chunks_exact(lanes).zip(axes) {
        let (share, x) = (Lanes::load(simd, share), [a, b, c, d]);
        for i in 0..AXES {
            add(
                &mut totals[i],
                share,
                Lanes::splat(simd, origin[i]) - Lanes::load(simd, x[i]),
            );
        }
    }
    let whole = shares.len() / lanes * lanes;
    if whole < shares.len() {
        let share = Lanes::load_padded(simd, &shares[whole..]);
        for i in 0..AXES {
            let x = Lanes::load_padded(simd, &lines[i][whole..]);
            add(&mut totals[i], share, Lanes::splat(simd, origin[i]) - x);
        }
    }
    let mut result = [[0.0; AXES]; 2];
    for which in 0..2 {
        let mut registers = [zero.raw[0]; AXES];
        for i in 0..AXES {
            [registers[i]] = totals[i][which].raw;
        }
        result[which] = sum_lanes(simd, registers);
    }
    result
}

/// It takes −z, for which the subtraction can read the point straight from memory.
#[inline(always)]
fn add<S: Level>([sum, square]: &mut [Lanes<S>; 2], share: Lanes<S>, negated: Lanes<S>) {
    let weighted = negated * share;
    (*sum, *square) = (*sum - weighted, weighted.mul_add(negated, *square));
}
