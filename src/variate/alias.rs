//! An index in constant time, by Walker's alias method.

use rand::Rng;

/// Equally likely slots, each split between its own index and an alias.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AliasTable {
    /// The share of each slot that goes to its own index, in units of 2⁻⁶⁴, and its alias.
    slots: Vec<(u64, usize)>,
}

impl AliasTable {
    /// Vose's (1991) construction, from probabilities that sum to 1.
    pub(crate) fn new(probabilities: impl ExactSizeIterator<Item = f64>) -> Self {
        let size = probabilities.len();
        let mut heights: Vec<f64> = probabilities.map(|p| p * size as f64).collect();
        let (mut short, mut tall): (Vec<_>, Vec<_>) = (0..size).partition(|&i| heights[i] < 1.0);
        // A slot that is never filled is full but for rounding, and is its own alias.
        let mut slots: Vec<_> = (0..size).map(|index| (0, index)).collect();
        while let (Some(index), Some(&alias)) = (short.pop(), tall.last()) {
            slots[index] = ((heights[index] * u64::MAX as f64) as u64, alias);
            heights[alias] -= 1.0 - heights[index];
            if heights[alias] < 1.0 {
                short.extend(tall.pop());
            }
        }
        Self { slots }
    }

    /// One word serves twice: its product with the size has the slot as its whole part, and a
    /// uniform as its fraction.
    #[inline]
    pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        let product = u128::from(rng.next_u64()) * self.slots.len() as u128;
        let index = (product >> 64) as usize;
        let (own_share, alias) = self.slots[index];
        std::hint::select_unpredictable((product as u64) < own_share, index, alias)
    }
}
