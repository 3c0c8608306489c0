//! Many outer products added to a triangular factor, by the rotations of a step.

use super::array::{Array, registers_mut};
use super::root_free::{GROUP, RootFree, room_for};
use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, chosen_lanes, dispatch};
use crate::kernel::{Tall, rank_k_update, with_scratch};

/// Below this size, plain rotations are as quick.
const LEAST: usize = 10;

/// Turns L into the factor of LLᵀ + FFᵀ. `write` puts each of the `count` columns of F over zeros, and
/// the later they start the quicker it is. L may have zero columns.
pub fn add_columns(lower: &mut [f64], dim: usize, count: usize, write: &dyn Fn(usize, &mut [f64])) {
    let (lanes, group) = (chosen_lanes(), count.min(GROUP));
    if dim >= LEAST {
        let (stride, width) = (dim.next_multiple_of(lanes), dim + group);
        let room = room_for((dim, stride), group, lanes, false);
        let is_sound = with_scratch((width + 2) * stride + width + room, |zeros| {
            let (zeros, rest) = zeros.split_at_mut((width + 2) * stride);
            let (weights, room) = rest.split_at_mut(width);
            let mut array = Array::new(zeros, weights, dim, [stride; 3], 0);
            dispatch!(simd => rotate_groups(simd, &mut array, room, lower, count, write))
        });
        if is_sound {
            return;
        }
    }
    for first in (0..count).step_by(GROUP) {
        with_scratch(dim * group.min(count - first), |zeros| {
            (zeros.chunks_exact_mut(dim).zip(first..)).for_each(|(column, j)| write(j, column));
            rank_k_update(lower, zeros, dim);
        });
    }
}

/// It changes `lower` only if the weights stay in range, and tells whether they did.
#[cfg_attr(optimised, inline(always))]
fn rotate_groups<S: Level>(
    simd: S,
    array: &mut Array<'_>,
    room: &mut [f64],
    lower: &mut [f64],
    count: usize,
    write: &dyn Fn(usize, &mut [f64]),
) -> bool {
    let (dim, group) = (array.pivots, array.weights.len() - array.pivots);
    if lower.iter().step_by(dim + 1).any(|&x| x != 0.0) {
        array.copy_in(simd, (0, 0), Tall::new(lower, dim, dim), true);
    }
    array.weights.fill(1.0);
    for end in (1..=count).rev().step_by(GROUP) {
        if end < count {
            array.entries[dim * array.stride..].fill(0.0);
            array.weights[dim..].fill(1.0);
        }
        for (place, j) in (end.saturating_sub(group)..end).enumerate() {
            write(j, &mut array.column_mut(dim + place)[..dim]);
        }
        let mut rotations = RootFree::<S, false> {
            simd,
            array,
            is_lower: false,
            squares: &mut [],
            judged: 0,
        };
        if !rotations.rotate(room, false) {
            return false;
        }
    }
    // A row that no column has reached may still have taken an overflow from those above.
    let mut poison = Lanes::<S>::splat(simd, 0.0);
    for j in 0..dim {
        let root = array.weights[j].sqrt();
        for entry in &mut registers_mut::<S>(array.column_mut(j))[j / S::F64_LANES..] {
            let x = Lanes::new(simd, [*entry]) * root;
            ([*entry], poison) = (x.raw, poison.or(x * 0.0));
        }
    }
    if !poison.is_zero() {
        return false;
    }
    for (j, to) in lower.chunks_exact_mut(dim).enumerate() {
        to[j..].copy_from_slice(&array.column(j)[j..dim]);
    }
    true
}
