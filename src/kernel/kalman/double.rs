//! The step in two floats. A second array, of the same shape, holds the low parts.

use super::array::Array;
use super::givens::{Tracked, VAGUE};
use super::step::{Rows, Step};
use crate::kernel::simd::level::{chosen_lanes, dispatch};
use crate::kernel::{Tall, add_product_in_two_floats, with_fused, with_scratch};
use crate::special::{Double, DoublesMut};

impl Step<'_> {
    /// [`run`](Self::run) in two floats, given the `lows` of the state and of the second carried block.
    /// Those that are empty are 0. A pivot row with no noise is certain below its entry in `floors`.
    #[inline(never)]
    pub fn run_in_two_floats<T>(
        &self,
        lows: [Rows<'_>; 2],
        floors: &[f64],
        read: impl FnOnce(&mut Double<Array<'_>>) -> T,
    ) -> T {
        let (lanes, reach, pivots) = (chosen_lanes(), self.reach(), self.map.rows);
        let (tops, count) = (
            self.tops(lanes),
            pivots + reach + self.noise.further_columns(),
        );
        let size = (count + 2) * tops[2];
        with_scratch(3 * size + 2 * (lanes * reach + count), |zeros| {
            let (high, rest) = zeros.split_at_mut(size);
            let (low, rest) = rest.split_at_mut(size);
            let (magnitudes, rest) = rest.split_at_mut(size);
            let (room, weights) = rest.split_at_mut(2 * lanes * reach);
            let weights = Double::halves_mut(weights);
            let mut array = Double {
                high: Array::new(high, weights.high, pivots, tops, reach),
                low: Array::new(low, weights.low, pivots, tops, reach),
            };
            self.rotate_in_two_floats((lows, floors), &mut array, room, magnitudes);
            read(&mut array)
        })
    }

    fn rotate_in_two_floats(
        &self,
        (lows, floors): ([Rows<'_>; 2], &[f64]),
        array: &mut Double<Array<'_>>,
        room: &mut [f64],
        zeros: &mut [f64],
    ) {
        let stride = array.high.stride;
        let (rows, magnitudes) = zeros.split_at_mut(2 * stride);
        array.high.is_tracked = true;
        dispatch!(simd => self.load(simd, &mut array.high, room, (magnitudes, stride)));
        self.load_lows(lows, array);
        for (j, magnitudes) in magnitudes.chunks_exact_mut(stride).enumerate() {
            let root = array.high.weights[j].sqrt();
            if root != 1.0 {
                array.high.weights[j] = f64::from(root != 0.0);
                magnitudes.iter_mut().for_each(|x| *x *= root);
                with_fused(
                    #[inline(always)]
                    || {
                        array.column_mut(j).update(
                            #[inline(always)]
                            |_, x| x.scaled(root).rounded(),
                        )
                    },
                );
            }
        }
        let Double { high, low } = array;
        // A vague state that comes in plain floats has their rounding, which must be cleared.
        let is_coarse = lows[0].mean.is_empty() && high.entries.iter().any(|x| x.abs() > VAGUE);
        dispatch!(simd => {
            let mut rotations = Tracked::new(simd, high, low.entries, magnitudes, rows, self.rank);
            rotations.floors = floors;
            if !is_coarse {
                rotations.negligible *= f64::EPSILON.powi(2);
            }
            rotations.rotate();
        });
        array.renormalize();
    }

    /// Completes an array that has been loaded in plain floats.
    fn load_lows(&self, lows: [Rows<'_>; 2], array: &mut Double<Array<'_>>) {
        let (pivots, dim, reach) = (self.map.rows, self.map.columns, array.high.reach);
        let map = Double {
            high: self.map.entries,
            low: &[][..],
        };
        let mean = Double {
            high: self.state.mean,
            low: lows[0].mean,
        };
        // A map that is not finite must still show in the mean.
        (array.high.mean.iter_mut().zip(self.offset))
            .for_each(|(x, offset)| *x = offset + 0.0 * *x);
        add_product_in_two_floats((map, pivots), mean, (array.mean_mut(), 0));
        let (stride, factor) = (
            array.high.stride,
            Double {
                high: self.state.factor,
                low: lows[0].factor,
            },
        );
        (0..reach).for_each(|j| array.high.column_mut(pivots + j)[..pivots].fill(0.0));
        let spare = Double {
            high: &mut array.high.entries[pivots * stride..],
            low: &mut array.low.entries[pivots * stride..],
        };
        add_product_in_two_floats((map, pivots), factor.slice(0..reach * dim), (spare, stride));
        for (block, lows) in lows.into_iter().enumerate() {
            if !self.carried[block].mean.is_empty() && !lows.mean.is_empty() {
                let top = array.low.tops[block];
                array.low.mean[top..][..dim].copy_from_slice(lows.mean);
                for (j, column) in lows.factor.chunks_exact(dim).take(reach).enumerate() {
                    array.low.column_mut(pivots + j)[top..][..dim].copy_from_slice(column);
                }
            }
        }
    }
}

impl Double<Array<'_>> {
    #[cfg_attr(optimised, inline(always))]
    fn column_mut(&mut self, j: usize) -> DoublesMut<'_> {
        Double {
            high: self.high.column_mut(j),
            low: self.low.column_mut(j),
        }
    }

    fn mean_mut(&mut self) -> DoublesMut<'_> {
        Double {
            high: self.high.mean,
            low: self.low.mean,
        }
    }

    /// Fits the low parts to high ones that have been changed alone.
    fn renormalize(&mut self) {
        let Self { high, low } = self;
        for (high, low) in [
            (&mut *high.entries, &mut *low.entries),
            (high.mean, low.mean),
        ] {
            Double { high, low }.update(|_, x| {
                if x.low.abs() <= f64::EPSILON * x.high.abs() {
                    x
                } else {
                    x.high.into()
                }
            });
        }
    }

    /// [`Array::refine`]. What it finds is so far below its row that the high parts can take it out.
    pub fn refine(&mut self, h: Tall<'_>, y: &[f64]) {
        self.high.refine(h, y);
        self.renormalize();
    }

    /// [`Array::condition_mean`].
    pub fn condition_mean(&mut self, y: &[f64]) {
        let (stride, Self { high, low }) = (self.high.stride, self);
        let entries = Double {
            high: &*high.entries,
            low: &*low.entries,
        };
        let mut mean = Double {
            high: &mut *high.mean,
            low: &mut *low.mean,
        };
        for (i, &y) in y.iter().enumerate() {
            mean.set(i, mean.get(i) - y.into());
            if high.weights[i] != 0.0 {
                let source = mean.get(i) / entries.get(i * (stride + 1));
                let below = entries.slice(i * (stride + 1) + 1..(i + 1) * stride);
                mean.set(i, source);
                add_product_in_two_floats(
                    (below, below.len()),
                    Double::halves(&[-source.high, -source.low]),
                    (mean.part(i + 1..stride), 0),
                );
            }
        }
    }
}
