//! Squared distances of short points.

use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::simd::number::Number;
use crate::kernel::tiles::short::{GROUP, SHORT, by_dim, for_each_offset, in_groups};
use crate::kernel::{Points, Triangle};

/// Writes `offset + slope · ‖W(x − centre)‖²` for each point, and tells whether all are finite.
/// `whitening` is L⁻¹ or Lᵀ, and the points are [dense](Points::is_dense).
pub fn short_distances(
    whitening: Triangle<'_>,
    centre: &[f64],
    points: Points<'_, impl Number>,
    line: (f64, f64),
    out: &mut [f64],
) -> bool {
    let mut kernel = Kernel {
        factor: [[0.0; SHORT]; SHORT],
        solve: whitening.solve,
        centre,
        line,
    };
    for (j, to) in kernel.factor.iter_mut().enumerate().take(whitening.dim) {
        to.iter_mut()
            .zip(whitening.column(j))
            .for_each(|(to, x)| *to = if whitening.solve { -x } else { *x });
        if whitening.solve {
            to[j] = -1.0 / to[j];
        }
    }
    let mut finite = true;
    in_groups(points, |points, range| {
        let (out, mut padded) = (&mut out[range], [0.0; GROUP]);
        if out.len() % GROUP == 0 {
            finite &= kernel.run(points, out);
        } else {
            finite &= kernel.run(points, &mut padded);
            out.copy_from_slice(&padded[..out.len()]);
        }
    });
    finite
}

struct Kernel<'a> {
    /// The columns of L. For a solve they are negated, with the reciprocal on the diagonal.
    factor: [[f64; SHORT]; SHORT],
    solve: bool,
    centre: &'a [f64],
    line: (f64, f64),
}

impl Kernel<'_> {
    fn run(&self, points: Points<'_, impl Number>, out: &mut [f64]) -> bool {
        by_dim!(self.centre.len(), [1 2 3 4 5 6 7 8], self.sweep(points, out))
    }

    #[cfg_attr(optimised, inline(always))]
    fn sweep<S: Level, const DIM: usize>(
        &self,
        simd: S,
        points: Points<'_, impl Number>,
        out: &mut [f64],
    ) -> bool {
        let (factor, solve, (offset, slope)) = (self.factor, self.solve, self.line);
        let mut poison = Lanes::splat(simd, 0.0);
        let results = out.chunks_exact_mut(S::F64_LANES);
        for_each_offset(
            simd,
            points,
            self.centre,
            results,
            #[inline(always)]
            |mut x: [Lanes<S>; DIM], out| {
                let mut distance = Lanes::splat(simd, -0.0);
                if solve {
                    for j in 0..DIM {
                        let z = x[j] * factor[j][j];
                        for i in j + 1..DIM {
                            x[i] = z.mul_add(factor[j][i], x[i]);
                        }
                        distance = z.mul_add(z, distance);
                    }
                } else {
                    for j in 0..DIM {
                        let mut z = x[j] * factor[j][j];
                        for i in j + 1..DIM {
                            z = x[i].mul_add(factor[j][i], z);
                        }
                        distance = z.mul_add(z, distance);
                    }
                }
                let value = distance.mul_add(slope, offset);
                value.store(out);
                // A sum that overflows only costs a needless search.
                poison = poison + value;
            },
        );
        poison.sum().is_finite()
    }
}
