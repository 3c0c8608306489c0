//! The moments of a factor model's residuals and latent factors.
//!
//! With G the whitened factor, the residual of the least-squares problem [G; I] z ≈ [ξ; 0] is
//! r = ξ − Gz above t = −z. Both come from the reflections, which keep the digits of each row.

use bytemuck::{cast_slice, cast_slice_mut};

use super::deviance::first_lanes;
use crate::kernel::distance::residual::Residual;
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::lanes::{MAX_WIDTH, Row, Wide};
use crate::kernel::simd::level::{Level, dispatch};
use crate::kernel::threads::fold_parts;
use crate::kernel::tiles::points::{Orientation, Points};
use crate::kernel::triangular::panels::{Layout, Panels};
use crate::kernel::triangular::reflect::Reflections;
use crate::kernel::triangular::tall::Tall;
use crate::kernel::triangular::triangle::{add_multiple, dot};

/// Below this many points, a tile costs more than it saves.
const FEW: usize = 4;

impl Reflections<'_> {
    /// Replaces a vector, given as its two blocks, by its residual.
    pub fn to_residual(self, [head, tail]: [&mut [f64]; 2]) {
        self.forward([head, tail]);
        for (block, free) in [&mut *head, &mut *tail].into_iter().zip(self.free) {
            block.iter_mut().zip(free).for_each(|(x, free)| *x *= free);
        }
        self.backward([head, tail]);
    }
}

impl Residual<'_> {
    /// Adds Σ r, each axis's Σ r² and the D×k Σ rtᵀ to `sums`, and returns Σ ‖t‖². A bad point, or
    /// one whose distance overflows, leaves a sum of squares that is not finite.
    pub fn add_moments(self, centre: &[f64], points: Points<'_>, sums: [&mut [f64]; 3]) -> f64 {
        let (dim, rank) = (centre.len(), self.reflections.coupling.dim);
        if points.count() < FEW || rank == 0 {
            return self.add_each(centre, points, sums);
        }
        let (mut latent_squares, [sum, squares, products]) = (0.0, sums);
        let size = Layout { dim: rank }.size();
        with_scratch(2 * size, |packed| {
            let (solve, (forward, backward)) = (
                self.reflections.coupling.inverse(),
                packed.split_at_mut(size),
            );
            let solves = [
                Panels::new(solve, forward),
                Panels::new(solve.transpose(), backward),
            ];
            fold_parts(
                (points.count(), (65_536 / dim).max(128)),
                dim * (rank + 3),
                1 + dim * (rank + 2),
                &|range, slot| self.gather(solves, centre, points.part(0..dim, range), slot),
                &mut |slot| {
                    latent_squares += slot[0];
                    add_multiple(sum, 1.0, &slot[1..][..dim]);
                    add_multiple(squares, 1.0, &slot[1 + dim..][..dim]);
                    add_multiple(products, 1.0, &slot[1 + 2 * dim..]);
                },
            );
        });
        latent_squares
    }

    fn add_each(self, centre: &[f64], points: Points<'_>, sums: [&mut [f64]; 3]) -> f64 {
        let ([sum, squares, products], dim) = (sums, centre.len());
        with_scratch(dim + self.reflections.coupling.dim, |scratch| {
            let ((r, t), mut latent_squares) = (scratch.split_at_mut(dim), 0.0);
            for point in 0..points.count() {
                points.with_point(point, |x| {
                    (0..dim).for_each(|i| r[i] = (x[i] - centre[i]) * self.weights[i]);
                });
                t.fill(0.0);
                self.reflections.to_residual([r, t]);
                add_multiple(sum, 1.0, r);
                (0..dim).for_each(|i| squares[i] += r[i] * r[i]);
                for (column, &t) in products.chunks_exact_mut(dim).zip(&*t) {
                    add_multiple(column, t, r);
                }
                latent_squares += dot(t, t);
            }
            latent_squares
        })
    }

    fn gather(self, solves: [Panels<'_>; 2], centre: &[f64], points: Points<'_>, slot: &mut [f64]) {
        let (dim, count) = (centre.len(), points.count());
        // Points that need a copy get whole tiles of it, however long they are.
        let size = (2048 / dim).max(1).next_multiple_of(MAX_WIDTH);
        with_scratch((dim + 2 * solves[0].layout.dim) * MAX_WIDTH, |scratch| {
            for first in (0..count).step_by(size) {
                points.part(0..dim, first..count.min(first + size)).with_dense(&mut |block| {
                    dispatch!(simd => self.add_tiles(simd, solves, centre, block, cast_slice_mut(scratch), slot));
                });
            }
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_tiles<S: Level>(
        self,
        simd: S,
        [forward, backward]: [Panels<'_>; 2],
        centre: &[f64],
        points: Points<'_>,
        scratch: &mut [Row<S>],
        slot: &mut [f64],
    ) {
        let (dim, rank, zero) = (centre.len(), forward.layout.dim, Wide::splat(simd, 0.0));
        let (r, rest) = scratch.split_at_mut(dim);
        let (t, c) = rest[..2 * rank].split_at_mut(rank);
        let mut latent_squares = zero;
        for first in (0..points.count()).step_by(Wide::<S>::WIDTH) {
            let present = first_lanes(simd, points.count() - first);
            points.load(
                simd,
                first,
                #[inline(always)]
                |axis, x| r[axis] = ((x - centre[axis]) * present * self.weights[axis]).raw,
            );
            t.fill(zero.raw);
            for solve in [forward, backward] {
                reflect(simd, self.reflections, solve, [r, t], c);
            }
            for &t in &*t {
                latent_squares = Wide::new(simd, t).mul_add(Wide::new(simd, t), latent_squares);
            }
            add_products(simd, r, t, c, &mut slot[1..]);
        }
        slot[0] += latent_squares.sum();
    }
}

/// Replaces a tile x by x − U · solve(Uᵀx): by Qᵀx, of which it keeps the free rows, or if the solve
/// is reversed by Qx.
#[cfg_attr(optimised, inline(always))]
fn reflect<S: Level>(
    simd: S,
    Reflections { blocks, free, .. }: Reflections<'_>,
    solve: Panels<'_>,
    x: [&mut [Row<S>]; 2],
    c: &mut [Row<S>],
) {
    c.fill(Wide::splat(simd, 0.0).raw);
    for block in 0..2 {
        blocks[block].project(simd, 0, x[block], c);
    }
    if solve.reversed {
        c.reverse();
    }
    solve.apply(simd, c, 0..c.len(), None);
    if solve.reversed {
        c.reverse();
    }
    for block in 0..2 {
        let x = &mut *x[block];
        blocks[block].combine(
            simd,
            0..x.len(),
            c,
            #[inline(always)]
            |row, fitted| {
                let kept = if solve.reversed {
                    1.0
                } else {
                    free[block][row]
                };
                x[row] = ((Wide::new(simd, x[row]) - fitted) * kept).raw;
            },
        );
    }
}

/// Adds a tile's Σ r, Σ r² and Σ rtᵀ to the columns of `sums`. The tile is transposed, so that the
/// lanes run along the axes and none need be added up.
#[cfg_attr(optimised, inline(always))]
fn add_products<S: Level>(simd: S, r: &[Row<S>], t: &[Row<S>], c: &mut [Row<S>], sums: &mut [f64]) {
    let (dim, width, zero) = (r.len(), Wide::<S>::WIDTH, Wide::splat(simd, 0.0));
    let axes = Points::<f64>::from_slice(cast_slice(r), width, Orientation::Columns);
    let square = &mut [zero.raw; MAX_WIDTH][..width];
    for first in (0..dim).step_by(width) {
        axes.load_tile(simd, first, square, false);
        let mut moments = [zero; 2];
        for &r in &*square {
            let r = Wide::new(simd, r);
            moments = [moments[0] + r, r.mul_add(r, moments[1])];
        }
        c.fill(zero.raw);
        Tall::new(cast_slice(t), width, t.len()).project(simd, 0, square, c);
        for (j, column) in sums.chunks_exact_mut(dim).enumerate() {
            let term = if j < 2 {
                moments[j]
            } else {
                Wide::new(simd, c[j - 2])
            };
            (Wide::load_padded(simd, &column[first..]) + term).store(&mut column[first..]);
        }
    }
}
