//! Batch distances and draws for up to eight axes, compiled for each size so that a point stays in registers.

use super::draw::{Wave, place};
use super::lanes::{Lanes, MAX_WIDTH, deinterleave, interleave};
use super::level::{Level, dispatch};
use super::points::{Orientation, Points, column};
use super::points_mut::PointsMut;
use super::scratch::with_scratch;
use super::triangle::Triangle;

/// The most axes that this kernel takes.
pub const SHORT: usize = 8;

/// Calls a method that is generic over the SIMD level and the dimension.
macro_rules! by_dim {
    ($dim:expr, $($call:tt)*) => {
        by_dim!(@ $dim, [1 2 3 4 5 6 7], $($call)*)
    };
    (@ $dim:expr, [$($size:literal)*], $kernel:ident.$method:ident($first:ident, $second:ident)) => {
        match $dim {
            $($size => dispatch!(simd => $kernel.$method::<_, $size>(simd, $first, $second)),)*
            _ => dispatch!(simd => $kernel.$method::<_, SHORT>(simd, $first, $second)),
        }
    };
}

/// Writes `offset + slope · ‖W(x − centre)‖²` for each point, and tells whether all are finite.
/// `whitening` is L⁻¹ or Lᵀ, and the points are [`packed`](Points::is_packed).
pub fn short_distances(
    whitening: Triangle<'_>,
    centre: &[f64],
    points: Points<'_>,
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
    // The last few points go through a padded copy. Three axes are read as four, so need one spare.
    let (dim, count) = (centre.len(), out.len());
    let (whole, rest) = out.split_at_mut(count.saturating_sub(usize::from(dim == 3)) / 8 * 8);
    let (mut padded, mut results) = ([0.0; 24 * SHORT], [0.0; 16]);
    for (point, copy) in (whole.len()..count).zip(padded.chunks_exact_mut(dim)) {
        copy.iter_mut()
            .enumerate()
            .for_each(|(axis, x)| *x = points.get(axis, point));
    }
    let padded = Points::from_slice(&padded[..24 * dim], dim, Orientation::Columns);
    let finite = kernel.run(points, whole)
        & kernel.run(padded, &mut results[..rest.len().next_multiple_of(8)]);
    rest.copy_from_slice(&results[..rest.len()]);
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
    fn run(&self, points: Points<'_>, out: &mut [f64]) -> bool {
        by_dim!(self.centre.len(), self.sweep(points, out))
    }

    #[inline(always)]
    fn sweep<S: Level, const DIM: usize>(
        &self,
        simd: S,
        points: Points<'_>,
        out: &mut [f64],
    ) -> bool {
        let (lanes, zero) = (S::F64_LANES, Lanes::<S>::splat(simd, 0.0));
        let (matrix, flat) = (points.adjacent(), points.as_slice());
        let (mut axes, mut centre) = ([&[][..]; DIM], [0.0; DIM]);
        centre.copy_from_slice(self.centre);
        if flat.is_none() {
            for axis in 0..DIM {
                axes[axis] = &column(&matrix, axis)[..out.len()];
            }
        }
        let (factor, solve, (offset, slope), mut poison) =
            (self.factor, self.solve, self.line, zero);
        for (index, out) in out.chunks_exact_mut(lanes).enumerate() {
            let (first, mut x) = (index * lanes, [zero; DIM]);
            match flat {
                Some(flat) => x = transposed(simd, &flat[first * DIM..]),
                None => {
                    for axis in 0..DIM {
                        x[axis] = Lanes::load(simd, &axes[axis][first..]);
                    }
                }
            }
            for axis in 0..DIM {
                x[axis] = x[axis] - centre[axis];
            }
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
        }
        poison.sum().is_finite()
    }
}

/// The axes of as many points as there are lanes, from consecutive points.
#[inline(always)]
fn transposed<S: Level, const DIM: usize>(simd: S, points: &[f64]) -> [Lanes<S>; DIM] {
    let lanes = S::F64_LANES;
    let fields = DIM.next_power_of_two().min(lanes).min(4);
    let points = &points[..(lanes - 1) * DIM + DIM.max(fields)];
    for line in (0..lanes * DIM).step_by(8) {
        simd.prefetch(points.as_ptr().wrapping_add(line + 512));
    }
    let mut x = [Lanes::splat(simd, 0.0); DIM];
    for group in 0..DIM.div_ceil(fields) {
        let start = (group * fields).min(DIM.saturating_sub(fields));
        let registers = deinterleave(
            simd,
            fields,
            #[inline(always)]
            |lane| &points[lane * DIM + start..],
        );
        for axis in group * fields..DIM.min(start + fields) {
            x[axis] = Lanes::new(simd, [registers[axis - start]]);
        }
    }
    x
}

/// A colouring matrix written out in full, and a centre.
pub struct ShortColouring<'a> {
    columns: [[f64; SHORT]; SHORT],
    centre: &'a [f64],
}

impl<'a> ShortColouring<'a> {
    /// `colour` applies the matrix to a vector.
    pub fn new(centre: &'a [f64], colour: impl Fn(&mut [f64])) -> Self {
        let mut columns = [[0.0; SHORT]; SHORT];
        for (j, column) in columns.iter_mut().enumerate().take(centre.len()) {
            column[j] = 1.0;
            colour(&mut column[..centre.len()]);
        }
        Self { columns, centre }
    }

    /// Turns a wave's noise into its draws.
    pub fn paint(&self, wave: &mut Wave<'_, '_>) {
        let (dim, count) = (self.centre.len(), wave.out.read().count());
        let noise = (wave.normals, wave.stretches);
        if count % 8 == 0 && wave.out.read().is_packed() {
            return self.run(noise, &mut wave.out);
        }
        with_scratch(count.next_multiple_of(8) * dim, |scratch| {
            self.run(
                noise,
                &mut PointsMut::from_slice(scratch, dim, Orientation::Columns),
            );
            for (point, draw) in scratch.chunks_exact(dim).enumerate().take(count) {
                wave.out.with_point(point, |x| x.copy_from_slice(draw));
            }
        });
    }

    fn run(&self, noise: (&[[f64; MAX_WIDTH]], &[f64]), out: &mut PointsMut<'_>) {
        by_dim!(self.centre.len(), self.sweep(noise, out));
    }

    #[inline(always)]
    fn sweep<S: Level, const DIM: usize>(
        &self,
        simd: S,
        noise: (&[[f64; MAX_WIDTH]], &[f64]),
        out: &mut PointsMut<'_>,
    ) {
        let (lanes, count) = (S::F64_LANES, out.read().count());
        let fields = (1 << DIM.ilog2()).min(lanes).min(4);
        if out.read().has_adjacent_axes() {
            return out.with_slice(
                #[inline(always)]
                |flat| {
                    for (index, points) in flat.chunks_exact_mut(lanes * DIM).enumerate() {
                        let x: [_; DIM] = self.draws(simd, noise, index * lanes);
                        for group in 0..DIM.div_ceil(fields) {
                            let (start, mut registers) =
                                ((group * fields).min(DIM - fields), [x[0].raw[0]; 4]);
                            for i in 0..fields {
                                [registers[i]] = x[start + i].raw;
                            }
                            let records = interleave(simd, fields, registers);
                            for lane in 0..lanes {
                                points[lane * DIM + start..][..fields].copy_from_slice(
                                    &bytemuck::cast_slice(&records)[lane * fields..][..fields],
                                );
                            }
                        }
                    }
                },
            );
        }
        for index in 0..count / lanes {
            let x: [_; DIM] = self.draws(simd, noise, index * lanes);
            for axis in 0..DIM {
                out.with_column(
                    axis,
                    #[inline(always)]
                    |column| x[axis].store(&mut column[index * lanes..][..lanes]),
                );
            }
        }
    }

    /// The axes of as many draws as there are lanes, from point `first` on.
    #[inline(always)]
    fn draws<S: Level, const DIM: usize>(
        &self,
        simd: S,
        (normals, stretches): (&[[f64; MAX_WIDTH]], &[f64]),
        first: usize,
    ) -> [Lanes<S>; DIM] {
        let (normals, centre) = (
            &normals[first / MAX_WIDTH * DIM..][..DIM],
            &self.centre[..DIM],
        );
        let mut x = [Lanes::splat(simd, -0.0); DIM];
        for j in 0..DIM {
            let z = Lanes::load(simd, &normals[j][first % MAX_WIDTH..]);
            for i in 0..DIM {
                x[i] = z.mul_add(self.columns[j][i], x[i]);
            }
        }
        for i in 0..DIM {
            x[i] = place(x[i], Lanes::load(simd, &stretches[first..]), centre[i]);
        }
        x
    }
}
