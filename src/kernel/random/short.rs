//! Draws of short points.

use super::draw::{Wave, place};
use crate::kernel::simd::lanes::{Lanes, MAX_WIDTH, interleave};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::tiles::short::{GROUP, by_dim, prefetch_beyond};
use crate::kernel::{Orientation, PointsMut, with_scratch};

/// The most axes that this kernel takes. With more, the general one is as quick.
pub const SHORT_DRAW: usize = 6;

/// A colouring matrix written out in full, and a centre.
pub struct ShortColouring<'a> {
    columns: [[f64; SHORT_DRAW]; SHORT_DRAW],
    centre: &'a [f64],
}

impl<'a> ShortColouring<'a> {
    /// `colour` applies the matrix to a vector.
    pub fn new(centre: &'a [f64], colour: impl Fn(&mut [f64])) -> Self {
        let mut columns = [[0.0; SHORT_DRAW]; SHORT_DRAW];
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
        if count % GROUP == 0 && wave.out.read().is_dense() {
            return self.run(noise, &mut wave.out);
        }
        with_scratch(count.next_multiple_of(GROUP) * dim, |scratch| {
            self.run(
                noise,
                &mut PointsMut::from_slice(scratch, dim, Orientation::Columns),
            );
            wave.out.copy_from(scratch);
        });
    }

    fn run(&self, noise: (&[[f64; MAX_WIDTH]], &[f64]), out: &mut PointsMut<'_>) {
        by_dim!(self.centre.len(), [1 2 3 4 5 6], self.sweep(noise, out));
    }

    #[cfg_attr(optimised, inline(always))]
    fn sweep<S: Level, const DIM: usize>(
        &self,
        simd: S,
        noise: (&[[f64; MAX_WIDTH]], &[f64]),
        out: &mut PointsMut<'_>,
    ) {
        let (lanes, count) = (S::F64_LANES, out.read().count());
        if out.read().has_adjacent_axes() {
            return out.with_slice(
                #[inline(always)]
                |flat| {
                    let groups = flat.chunks_exact_mut(lanes * DIM);
                    self.for_each_draw(
                        simd,
                        noise,
                        groups,
                        #[inline(always)]
                        |x: [_; DIM], points| untransposed(simd, x, points),
                    );
                },
            );
        }
        self.for_each_draw(
            simd,
            noise,
            0..count / lanes,
            #[inline(always)]
            |x: [_; DIM], index| {
                for axis in 0..DIM {
                    out.with_column(
                        axis,
                        #[inline(always)]
                        |column| x[axis].store(&mut column[index * lanes..][..lanes]),
                    );
                }
            },
        );
    }

    /// For each of `items`, hands `body` the axes of as many more draws as there are lanes.
    #[cfg_attr(optimised, inline(always))]
    fn for_each_draw<S: Level, T, const DIM: usize>(
        &self,
        simd: S,
        (normals, stretches): (&[[f64; MAX_WIDTH]], &[f64]),
        items: impl Iterator<Item = T>,
        mut body: impl FnMut([Lanes<S>; DIM], T),
    ) {
        let (columns, mut centre) = (self.columns, [0.0; DIM]);
        centre.copy_from_slice(self.centre);
        let (tiles, _) = normals.as_chunks::<DIM>();
        for (index, (item, stretch)) in items.zip(stretches.chunks_exact(S::F64_LANES)).enumerate()
        {
            let first = index * S::F64_LANES;
            let (normals, mut x) = (&tiles[first / MAX_WIDTH], [Lanes::splat(simd, -0.0); DIM]);
            for j in 0..DIM {
                let z = Lanes::load(simd, &normals[j][first % MAX_WIDTH..]);
                for i in 0..DIM {
                    x[i] = z.mul_add(columns[j][i], x[i]);
                }
            }
            for i in 0..DIM {
                x[i] = place(x[i], Lanes::load(simd, stretch), centre[i]);
            }
            body(x, item);
        }
    }
}

/// Writes the axes `x` as consecutive points.
#[cfg_attr(optimised, inline(always))]
fn untransposed<S: Level, const DIM: usize>(simd: S, x: [Lanes<S>; DIM], points: &mut [f64]) {
    let lanes = S::F64_LANES;
    let fields = (1 << DIM.ilog2()).min(lanes).min(4);
    prefetch_beyond(simd, points);
    for group in 0..DIM.div_ceil(fields) {
        let (start, mut registers) = ((group * fields).min(DIM - fields), [x[0].raw[0]; 4]);
        for i in 0..fields {
            [registers[i]] = x[start + i].raw;
        }
        interleave(
            simd,
            fields,
            registers,
            #[inline(always)]
            |lane, record| points[lane * DIM + start..][..fields].copy_from_slice(record),
        );
    }
}
