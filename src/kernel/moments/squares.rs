//! Weighted sums and squares of points stored as rows, which stay in registers throughout.

use crate::kernel::simd::lanes::{Lanes, sum_lanes};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Points, column};

/// Adds each axis's Σ wz to `sums`, and its Σ wz² to `squares` unless that is empty. The points are
/// dense rows, and z is their offset from `centre`.
pub fn add_row_squares(
    points: Points<'_>,
    shares: &[f64],
    centre: &[f64],
    sums: &mut [f64],
    squares: &mut [f64],
) {
    let (dim, shares) = (centre.len(), &shares[..points.count()]);
    // Four registers of each sum hide its latency: those of four axes, or of fewer on more points.
    dispatch!(simd => for first in (0..dim).step_by(4) {
        let (points, centre) = (points.part(first..dim, 0..shares.len()), &centre[first..]);
        let totals = match dim - first {
            1 => sweep::<_, 1, 4>(simd, points, centre, shares),
            2 => sweep::<_, 2, 2>(simd, points, centre, shares),
            _ => sweep::<_, 4, 1>(simd, points, centre, shares),
        };
        for (out, totals) in [&mut *sums, &mut *squares].into_iter().zip(totals) {
            for (out, total) in out.iter_mut().skip(first).zip(totals) {
                *out += total;
            }
        }
    });
}

/// The sums and the sums of squares of the first `AXES`, taken `N` registers at a time.
#[cfg_attr(optimised, inline(always))]
fn sweep<S: Level, const AXES: usize, const N: usize>(
    simd: S,
    points: Points<'_>,
    centre: &[f64],
    shares: &[f64],
) -> [[f64; 4]; 2] {
    let (matrix, zero) = (points.adjacent(), Lanes::<S, N>::splat(simd, 0.0));
    let steps = S::as_simd_f64s(shares).0.as_chunks::<N>().0;
    let (mut lines, mut runs, mut origin) = ([&[][..]; AXES], [steps; AXES], [zero; AXES]);
    for i in 0..AXES {
        let axis = i.min(centre.len() - 1);
        (lines[i], origin[i]) = (column(&matrix, axis), Lanes::splat(simd, centre[axis]));
        runs[i] = &S::as_simd_f64s(lines[i]).0.as_chunks().0[..steps.len()];
    }
    let mut totals = [[zero; 2]; AXES];
    for step in 0..steps.len() {
        for i in 0..AXES {
            let negated = origin[i] - Lanes::new(simd, runs[i][step]);
            add(&mut totals[i], Lanes::new(simd, steps[step]), negated);
        }
    }
    let whole = steps.len() * Lanes::<S, N>::WIDTH;
    if whole < shares.len() {
        let share = Lanes::load_padded(simd, &shares[whole..]);
        for i in 0..AXES {
            let negated = origin[i] - Lanes::load_padded(simd, &lines[i][whole..]);
            add(&mut totals[i], share, negated);
        }
    }
    let mut result = [[0.0; 4]; 2];
    for which in 0..2 {
        let mut registers = [zero.raw[0]; 4];
        for i in 0..AXES {
            registers[i] = totals[i][which].folded();
        }
        result[which] = sum_lanes(simd, registers);
    }
    result
}

/// It takes −z, for which the subtraction can read the point straight from memory.
#[cfg_attr(optimised, inline(always))]
fn add<S: Level, const N: usize>(
    [sum, square]: &mut [Lanes<S, N>; 2],
    share: Lanes<S, N>,
    negated: Lanes<S, N>,
) {
    let weighted = negated * share;
    (*sum, *square) = (*sum - weighted, weighted.mul_add(negated, *square));
}
