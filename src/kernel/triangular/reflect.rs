//! Householder's QR of a tall matrix whose rows differ wildly in size.
//!
//! With pivoting of both rows and columns, each row's error is small beside that row (Powell and
//! Reid 1969; Cox and Higham 1998). The matrix is an upper block of D×k on a lower one of k×k.

use super::tall::Tall;
use super::triangle::{Triangle, dot};
use crate::kernel::scratch::with_scratch;
use crate::kernel::simd::level::dispatch;

/// The Euclidean norm, also where its square is beyond the range of floats.
#[cfg_attr(optimised, inline(always))]
pub fn norm(x: &[f64]) -> f64 {
    let square = dot(x, x);
    if (1e-290..1e290).contains(&square) {
        return square.sqrt();
    }
    let size = x
        .iter()
        .fold(f64::MIN_POSITIVE, |size, x| size.max(x.abs()));
    let scaled = x.iter().map(|x| (x / size).powi(2));
    size * scaled.sum::<f64>().sqrt()
}

/// Q = ∏ (I − uuᵀ) over the columns u of U, in the compact form Qᵀ = I − UT⁻¹Uᵀ.
#[derive(Clone, Copy)]
pub struct Reflections<'a> {
    /// The two blocks of U.
    pub blocks: [Tall<'a>; 2],
    /// T: the identity, and the part of UᵀU below its diagonal.
    pub coupling: Triangle<'a>,
    /// For each block, 0 in the pivot rows, to which Qᵀ maps the matrix, and 1 in the others.
    pub free: [&'a [f64]; 2],
}

impl Reflections<'_> {
    /// Replaces a vector, given as its two blocks, by Qᵀx.
    pub fn forward(&self, x: [&mut [f64]; 2]) {
        self.apply(self.coupling.inverse(), x);
    }

    /// Replaces a vector by Qx.
    pub fn backward(&self, x: [&mut [f64]; 2]) {
        self.apply(self.coupling.inverse().transpose(), x);
    }

    fn apply(&self, solve: Triangle<'_>, [head, tail]: [&mut [f64]; 2]) {
        let [upper, lower] = self.blocks;
        with_scratch(upper.columns, |c| {
            dispatch!(_simd => {
                for j in 0..c.len() {
                    c[j] = -dot(upper.column(j), head) - dot(lower.column(j), tail);
                }
                solve.apply(c);
                upper.add_product(c, head);
                lower.add_product(c, tail);
            });
        });
    }
}

/// A matrix on its way to [`Reflections`], whose fields it matches.
pub struct Reduction<'a> {
    /// The matrix, which becomes U.
    pub blocks: [&'a mut [f64]; 2],
    /// The identity at first.
    pub coupling: &'a mut [f64],
    /// Ones at first.
    pub free: [&'a mut [f64]; 2],
    /// Receives the sizes of the diagonal of R, which descend. They are 0 past the rank.
    pub roots: &'a mut [f64],
}

impl Reduction<'_> {
    pub fn run(mut self) {
        dispatch!(_simd => {
            for j in 0..self.roots.len() {
                self.roots[j] = self.length(j);
            }
            for j in 0..self.roots.len() {
                self.pivot_column(j);
                if self.roots[j] == 0.0 {
                    break;
                }
                self.eliminate(j);
            }
        });
    }

    #[cfg_attr(optimised, inline(always))]
    fn column(&self, block: usize, j: usize) -> &[f64] {
        let rows = self.free[block].len();
        &self.blocks[block][j * rows..][..rows]
    }

    #[cfg_attr(optimised, inline(always))]
    fn length(&self, j: usize) -> f64 {
        norm(self.column(0, j)).hypot(norm(self.column(1, j)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn overlap(&self, i: usize, j: usize) -> f64 {
        dot(self.column(0, i), self.column(0, j)) + dot(self.column(1, i), self.column(1, j))
    }

    /// Columns `left` and `right` of one block, for `left` < `right`.
    #[cfg_attr(optimised, inline(always))]
    fn pair(&mut self, block: usize, left: usize, right: usize) -> (&mut [f64], &mut [f64]) {
        let rows = self.free[block].len();
        let (before, after) = self.blocks[block].split_at_mut(right * rows);
        (&mut before[left * rows..][..rows], &mut after[..rows])
    }

    /// Brings the longest of the remaining columns to place `j`.
    #[cfg_attr(optimised, inline(always))]
    fn pivot_column(&mut self, j: usize) {
        let longest = j + position_of_largest(&self.roots[j..]).0;
        if longest > j {
            self.roots.swap(j, longest);
            for block in 0..2 {
                let (own, other) = self.pair(block, j, longest);
                own.swap_with_slice(other);
            }
        }
    }

    /// Reflects column `j` onto the row of its largest entry, and clears that row in the later
    /// columns. So no row moves.
    #[cfg_attr(optimised, inline(always))]
    fn eliminate(&mut self, j: usize) {
        let (count, length) = (self.roots.len(), self.roots[j]);
        let largest = [0, 1].map(|block| position_of_largest(self.column(block, j)));
        let home = usize::from(largest[1].1 > largest[0].1);
        let (pivot, size) = largest[home];
        self.free[home][pivot] = 0.0;
        let stretch = (1.0 + size / length).sqrt();
        for block in 0..2 {
            let rows = self.free[block].len();
            let u = &mut self.blocks[block][j * rows..][..rows];
            for u in u.iter_mut() {
                *u /= length * stretch;
            }
            if block == home {
                u[pivot] = stretch.copysign(u[pivot]);
            }
        }
        for earlier in 0..j {
            self.coupling[earlier * count + j] = self.overlap(earlier, j);
        }
        for later in j + 1..count {
            let overlap = self.overlap(j, later);
            for block in 0..2 {
                let (u, column) = self.pair(block, j, later);
                Tall::new(u, u.len(), 1).add_product(&[-overlap], column);
                if block == home {
                    column[pivot] = 0.0;
                }
            }
            self.roots[later] = self.length(later);
        }
    }
}

/// The place and the size of the first entry of the greatest size.
#[cfg_attr(optimised, inline(always))]
pub fn position_of_largest(x: &[f64]) -> (usize, f64) {
    let mut best = (0, 0.0);
    for (i, x) in x.iter().enumerate() {
        if x.abs() > best.1 {
            best = (i, x.abs());
        }
    }
    best
}
