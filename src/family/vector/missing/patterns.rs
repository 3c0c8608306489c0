//! A batch with gaps, taken a chunk at a time and grouped by the pattern of its gaps.

use crate::kernel::{Points, mark_gaps};

/// The numbers that are copied and searched together, in the second cache.
const BLOCK: usize = 1 << 15;

/// A chunk is long enough once it has so many points for each pattern, and for each axis.
const POINTS: (usize, usize) = (256, 32);

/// The most numbers in a chunk. Each reads the factors of all its patterns, which are the larger the
/// longer the points are.
pub(super) fn chunk_numbers(dim: usize) -> usize {
    (256 * dim).saturating_mul(dim).clamp(1 << 18, 1 << 21)
}

/// The points in a block.
pub(super) fn block_size(dim: usize) -> usize {
    (BLOCK / dim).max(1).next_multiple_of(16)
}

/// The points of a chunk that have the same gaps.
pub(crate) struct Pattern<'a> {
    /// The observed axes, and then the missing ones.
    pub order: &'a [usize],
    /// The place of each axis in that order.
    pub places: &'a [usize],
    pub observed: usize,
    /// The points, in ascending order.
    pub members: &'a [u32],
    /// Whether later chunks are likely to have it too.
    pub may_recur: bool,
}

/// Finds the patterns of a chunk, in memory that the next chunk uses again.
#[derive(Default)]
pub(super) struct Patterns {
    /// A bit for each missing entry of a block.
    gaps: Vec<u64>,
    /// For each pattern, a bit for each missing axis.
    masks: Vec<u64>,
    /// A hash table of the patterns, with open addressing. 0 is an empty slot.
    slots: Vec<u32>,
    /// The slot of each pattern.
    taken: Vec<usize>,
    pattern_of: Vec<u32>,
    /// Where each pattern's members end.
    ends: Vec<u32>,
    members: Vec<u32>,
}

impl Patterns {
    /// Copies the first of the `points` to `values`, end to end, and groups them. Returns their number.
    pub fn read_chunk(&mut self, points: Points<'_>, values: &mut Vec<f64>) -> usize {
        let (dim, mut count) = (points.dim(), 0);
        let most = (chunk_numbers(dim) / dim).max(dim).min(points.count());
        // There are no more patterns than points, or than sets of axes.
        self.slots.resize(
            (2 * most.min(4 << dim.min(24)))
                .next_power_of_two()
                .max(self.slots.len()),
            0,
        );
        for slot in self.taken.drain(..) {
            self.slots[slot] = 0;
        }
        self.masks.clear();
        self.ends.clear();
        self.pattern_of.clear();
        values.reserve_exact((most * dim).saturating_sub(values.len()));
        while count < most.min((POINTS.0 * self.ends.len()).max(POINTS.1 * dim)) {
            let end = most.min(count + block_size(dim));
            values.resize(values.len().max(end * dim), 0.0);
            let block = &mut values[count * dim..end * dim];
            points.part(0..dim, count..end).copy_to_columns(block);
            self.gaps.resize(block.len() / 64 + 2, 0);
            mark_gaps(block, &mut self.gaps);
            self.pattern_of.resize(end, 0);
            match dim.div_ceil(64) {
                1 => self.label(dim, count, &mut [0]),
                words => self.label(dim, count, &mut vec![0; words]),
            }
            count = end;
        }
        // A counting sort: each count becomes a start, which then moves to the end.
        self.members.resize(count, 0);
        let (ends, members) = (&mut self.ends[..], &mut self.members[..]);
        ends.iter_mut()
            .fold(0, |start, end| start + std::mem::replace(end, start));
        for (point, &pattern) in self.pattern_of.iter().enumerate() {
            let next = ends[pattern as usize];
            (members[next as usize], ends[pattern as usize]) = (point as u32, next + 1);
        }
        count
    }

    /// Finds the pattern of each point of the block that `start`s there, and counts the members. `mask`
    /// has room for one pattern.
    #[inline(always)]
    fn label(&mut self, dim: usize, start: usize, mask: &mut [u64]) {
        let (words, slots, gaps) = (mask.len(), &mut self.slots[..], &self.gaps[..]);
        let (shift, last) = (64 - slots.len().ilog2(), u64::MAX >> (64 * words - dim));
        let (labels, mut point) = (&mut self.pattern_of[start..], 0);
        // The inner loop runs until it meets a new pattern.
        loop {
            let (masks, ends) = (&self.masks[..], &mut self.ends[..]);
            let slot = 'points: loop {
                let Some(label) = labels.get_mut(point) else {
                    return;
                };
                let (first, mut hash) = (point * dim, 0u64);
                for (i, word) in mask.iter_mut().enumerate() {
                    let pair = &gaps[first / 64 + i..][..2];
                    *word =
                        ((u128::from(pair[1]) << 64 | u128::from(pair[0])) >> (first % 64)) as u64;
                    *word &= if i + 1 == words { last } else { u64::MAX };
                    // Knuth's multiplicative hash.
                    hash = (hash.rotate_left(29) ^ *word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                }
                let mut slot = (hash >> shift) as usize;
                *label = loop {
                    let Some(pattern) = slots[slot].checked_sub(1) else {
                        break 'points slot;
                    };
                    if (0..words).all(|i| masks[pattern as usize * words + i] == mask[i]) {
                        break pattern;
                    }
                    slot = (slot + 1) & (slots.len() - 1);
                };
                ends[*label as usize] += 1;
                point += 1;
            };
            self.masks.extend(mask.iter().copied());
            self.ends.push(0);
            self.taken.push(slot);
            slots[slot] = self.ends.len() as u32;
        }
    }

    /// Hands `body` each pattern that was found, until it fails. No chunk follows one that `is_last`.
    pub fn try_for_each<E>(
        &self,
        dim: usize,
        is_last: bool,
        mut body: impl FnMut(Pattern<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut order, mut places, mut start) = (vec![0; dim], vec![0; dim], 0);
        for (mask, &end) in self.masks.chunks_exact(dim.div_ceil(64)).zip(&self.ends) {
            let observed = dim
                - mask
                    .iter()
                    .map(|word| word.count_ones() as usize)
                    .sum::<usize>();
            let mut next = [0, observed];
            for axis in 0..dim {
                let place = &mut next[(mask[axis / 64] >> (axis % 64) & 1) as usize];
                (order[*place], places[axis]) = (axis, *place);
                *place += 1;
            }
            let members = &self.members[std::mem::replace(&mut start, end as usize)..end as usize];
            body(Pattern {
                order: &order,
                places: &places,
                observed,
                members,
                may_recur: !is_last && members.len() > 3,
            })?;
        }
        Ok(())
    }
}
