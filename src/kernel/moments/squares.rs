//! Weighted sums and squares of points stored as rows, which stay in registers throughout.

use crate::kernel::simd::lanes::{Lanes, sum_lanes};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::points::{Points, column};

/// Where the sums of points under one list of weights go.
pub struct RowSums<'a> {
    pub shares: &'a [f64],
    pub centre: &'a [f64],
    /// Each axis's Σ wz, where z is the offset from the centre.
    pub sums: &'a mut [f64],
    /// Its Σ wz², unless this is empty.
    pub squares: &'a mut [f64],
}

/// Adds dense rows to each of `all`. A few axes meet all of those while they are in the first cache.
pub fn add_row_squares(points: Points<'_>, all: &mut [RowSums<'_>]) {
    let (dim, count) = (points.dim(), points.count());
    // Four registers of each sum hide its latency: those of four axes, or of fewer on more points.
    dispatch!(simd => for first in (0..dim).step_by(4) {
        let (points, size) = (points.part(first..dim, 0..count), 4.min(dim - first));
        for own in &mut *all {
            let (centre, shares) = (&own.centre[first..], &own.shares[..count]);
            let totals = match size {
                1 => sweep::<_, 1, 4>(simd, points, centre, shares),
                2 => sweep::<_, 2, 2>(simd, points, centre, shares),
                _ => sweep::<_, 4, 1>(simd, points, centre, shares),
            };
            for (out, totals) in [&mut *own.sums, &mut *own.squares].into_iter().zip(totals) {
                match out.get_mut(first..).unwrap_or_default() {
                    [a, b, c, d, ..] => [*a, *b, *c, *d] = [*a + totals[0], *b + totals[1], *c + totals[2], *d + totals[3]],
                    out => out.iter_mut().zip(totals).for_each(|(out, total)| *out += total),
                }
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
pub(super) fn add<S: Level, const N: usize>(
    [sum, square]: &mut [Lanes<S, N>; 2],
    share: Lanes<S, N>,
    negated: Lanes<S, N>,
) {
    let weighted = negated * share;
    (*sum, *square) = (*sum - weighted, weighted.mul_add(negated, *square));
}
