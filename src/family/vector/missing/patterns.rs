//! A batch with gaps, taken a chunk at a time and grouped by the pattern of its gaps.

use std::ops::Range;

use crate::kernel::Points;

/// The least and the most numbers in a chunk. A pattern is factored once in each, which is the
/// dearer the longer the points are.
const CHUNK: (usize, usize) = (1 << 18, 1 << 21);

/// The runs of points that are taken together.
pub(super) fn chunks(points: Points<'_>) -> impl Iterator<Item = Range<usize>> + use<> {
    let (dim, count) = (points.dim(), points.count());
    let size = ((256 * dim).saturating_mul(dim).clamp(CHUNK.0, CHUNK.1) / dim).max(dim);
    (0..count)
        .step_by(size)
        .map(move |first| first..count.min(first + size))
}

/// The points of a chunk that have the same gaps.
pub(crate) struct Pattern<'a> {
    /// The observed axes, and then the missing ones.
    pub order: &'a [usize],
    pub observed: usize,
    /// The points, in ascending order.
    pub members: &'a [usize],
}

/// Finds the patterns of a chunk, in memory that the next chunk uses again.
#[derive(Default)]
pub(super) struct Patterns {
    /// For each pattern, a bit for each missing axis.
    masks: Vec<u64>,
    /// A hash table of the patterns, with open addressing. 0 is an empty slot.
    slots: Vec<u32>,
    pattern_of: Vec<u32>,
    /// Where each pattern's members end.
    ends: Vec<usize>,
    members: Vec<usize>,
}

impl Patterns {
    /// Groups the points that `values` holds end to end.
    pub fn find(&mut self, values: &[f64], dim: usize) {
        let (count, words) = (values.len() / dim, dim.div_ceil(64));
        let bits = (2 * count).next_power_of_two().ilog2();
        self.slots.clear();
        self.slots.resize(1 << bits, 0);
        self.masks.clear();
        self.pattern_of.clear();
        self.ends.clear();
        let mut mask = vec![0; words];
        for point in values.chunks_exact(dim) {
            let mut hash = 0u64;
            for (word, axes) in mask.iter_mut().zip(point.chunks(64)) {
                *word = axes
                    .iter()
                    .rfold(0, |word, x| word << 1 | u64::from(x.is_nan()));
                // Knuth's multiplicative hash.
                hash = (hash.rotate_left(29) ^ *word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            }
            let mut slot = (hash >> (64 - bits)) as usize;
            let pattern = loop {
                let Some(pattern) = (self.slots[slot] as usize).checked_sub(1) else {
                    self.masks.extend(&mask);
                    self.ends.push(0);
                    self.slots[slot] = self.ends.len() as u32;
                    continue;
                };
                if self.masks[pattern * words..]
                    .iter()
                    .zip(&mask)
                    .all(|(a, b)| a == b)
                {
                    break pattern;
                }
                slot = (slot + 1) % self.slots.len();
            };
            self.ends[pattern] += 1;
            self.pattern_of.push(pattern as u32);
        }
        // A counting sort: each count becomes a start, which then moves to the end.
        self.ends
            .iter_mut()
            .fold(0, |start, end| start + std::mem::replace(end, start));
        self.members.resize(count, 0);
        for (point, &pattern) in self.pattern_of.iter().enumerate() {
            let next = &mut self.ends[pattern as usize];
            self.members[*next] = point;
            *next += 1;
        }
    }

    /// Hands `body` each pattern that was found, until it fails.
    pub fn try_for_each<E>(
        &self,
        dim: usize,
        mut body: impl FnMut(Pattern<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut order, mut start) = (vec![0; dim], 0);
        for (mask, &end) in self.masks.chunks_exact(dim.div_ceil(64)).zip(&self.ends) {
            let observed = dim
                - mask
                    .iter()
                    .map(|word| word.count_ones() as usize)
                    .sum::<usize>();
            let mut next = [0, observed];
            for axis in 0..dim {
                let place = &mut next[(mask[axis / 64] >> (axis % 64) & 1) as usize];
                order[*place] = axis;
                *place += 1;
            }
            let members = &self.members[std::mem::replace(&mut start, end)..end];
            body(Pattern {
                order: &order,
                observed,
                members,
            })?;
        }
        Ok(())
    }
}
