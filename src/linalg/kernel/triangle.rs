//! A triangular factor as a linear map, and its action on one vector.

use super::level::dispatch;

/// Up to this size, plain inlined loops beat a call into wider registers.
const INLINE_DIM: usize = 12;

/// The map L, Lᵀ, L⁻¹ or L⁻ᵀ, for a column-major L with zeros above its diagonal.
#[derive(Clone, Copy)]
pub struct Triangle<'a> {
    pub lower: &'a [f64],
    pub dim: usize,
    pub transposed: bool,
    pub solve: bool,
}

/// Runs a body written for one vector, in the widest registers if the vector is long.
macro_rules! by_size {
    ($dim:expr, $body:expr) => {
        if $dim <= INLINE_DIM { $body } else { dispatch!(_simd => $body) }
    };
}

impl<'a> Triangle<'a> {
    #[inline(always)]
    pub fn new(lower: &'a [f64], dim: usize) -> Self {
        Self {
            lower,
            dim,
            transposed: false,
            solve: false,
        }
    }

    #[inline(always)]
    pub fn transpose(self) -> Self {
        Self {
            transposed: !self.transposed,
            ..self
        }
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self {
            solve: !self.solve,
            ..self
        }
    }

    #[inline(always)]
    pub fn column(&self, index: usize) -> &'a [f64] {
        &self.lower[index * self.dim..][..self.dim]
    }

    /// Maps one vector in place.
    pub fn apply(self, x: &mut [f64]) {
        by_size!(self.dim, self.substitute(&mut x[..self.dim]));
    }

    #[inline(always)]
    fn substitute(self, x: &mut [f64]) {
        for step in 0..self.dim {
            let j = if self.solve == self.transposed {
                self.dim - 1 - step
            } else {
                step
            };
            let (diagonal, below) = (self.column(j)[j], &self.column(j)[j + 1..]);
            let (head, rest) = x.split_at_mut(j + 1);
            let x = &mut head[j];
            match (self.transposed, self.solve) {
                (false, false) => {
                    add_multiple(rest, *x, below);
                    *x *= diagonal;
                }
                (false, true) => {
                    *x /= diagonal;
                    add_multiple(rest, -*x, below);
                }
                (true, false) => *x = *x * diagonal + dot(below, rest),
                (true, true) => *x = (*x - dot(below, rest)) / diagonal,
            }
        }
    }
}

// The loops below cut their chunks from the end. Successive columns then meet the same chunks of
// the vector, and the processor forwards each store to the next load.

#[inline(always)]
fn add_multiple(sum: &mut [f64], factor: f64, term: &[f64]) {
    let ((sum_head, sums), (term_head, terms)) =
        (sum.as_rchunks_mut::<4>(), term.as_rchunks::<4>());
    for (sum, term) in sum_head.iter_mut().zip(term_head).take(3) {
        *sum += factor * term;
    }
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = std::array::from_fn(|i| sum[i] + factor * term[i]);
    }
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_head, a), (b_head, b)) = (a.as_rchunks::<8>(), b.as_rchunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    let whole = if a.is_empty() {
        0.0
    } else {
        (0..4).map(|i| sums[i] + sums[i + 4]).sum()
    };
    a_head
        .iter()
        .zip(b_head)
        .rfold(whole, |sum, (a, b)| sum + a * b)
}

/// Replaces each pair (aᵢ, bᵢ) by `f` of it.
#[inline(always)]
fn map_pairs(a: &mut [f64], b: &mut [f64], f: impl Fn(f64, f64) -> (f64, f64)) {
    let ((a_head, a), (b_head, b)) = (a.as_rchunks_mut::<4>(), b.as_rchunks_mut::<4>());
    for (a, b) in a_head.iter_mut().zip(b_head).take(3) {
        (*a, *b) = f(*a, *b);
    }
    for (a, b) in a.iter_mut().zip(b) {
        let pairs: [_; 4] = std::array::from_fn(|i| f(a[i], b[i]));
        (*a, *b) = (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1));
    }
}

/// Turns L into the factor of LLᵀ + vvᵀ by Givens rotations, which keep the digits of both terms
/// however they differ in size. L may have zero columns. On return `v[j]` is the number whose
/// square was added to the square of `L[j, j]`.
pub fn absorb(lower: &mut [f64], v: &mut [f64]) {
    by_size!(v.len(), rotate_in(lower, v));
}

#[inline(always)]
fn rotate_in(lower: &mut [f64], v: &mut [f64]) {
    for (j, column) in lower.chunks_exact_mut(v.len()).enumerate() {
        let (l, x) = (column[j], v[j]);
        if x == 0.0 {
            continue;
        }
        let square = l * l + x * x;
        let length = if (1e-290..1e290).contains(&square) {
            square.sqrt()
        } else {
            l.hypot(x)
        };
        let (cos, sin) = (l / length, x / length);
        column[j] = length;
        map_pairs(
            &mut column[j + 1..],
            &mut v[j + 1..],
            #[inline(always)]
            |l, x| (cos * l + sin * x, cos * x - sin * l),
        );
    }
}

/// Turns L into the factor of LLᵀ − vvᵀ, given p = L⁻¹v and `remainder` = 1 − ‖p‖² > 0
/// (Gill, Golub, Murray and Saunders 1974, method C3). It overwrites `p`.
pub fn release(lower: &mut [f64], p: &mut [f64], remainder: f64) {
    by_size!(p.len(), rotate_out(lower, p, remainder));
}

#[inline(always)]
fn rotate_out(lower: &mut [f64], p: &mut [f64], remainder: f64) {
    let (dim, mut square, mut before) = (p.len(), remainder, remainder.sqrt());
    for j in (0..dim).rev() {
        let column = &mut lower[j * dim..][j..dim];
        square += p[j] * p[j];
        let after = square.sqrt();
        let (cos, sin) = (before / after, p[j] / after);
        // From here down, `p` holds the column that the rotations gather, and that ends as v.
        (p[j], column[0]) = (sin * column[0], cos * column[0]);
        map_pairs(
            &mut column[1..],
            &mut p[j + 1..],
            #[inline(always)]
            |l, x| (cos * l - sin * x, cos * x + sin * l),
        );
        before = after;
    }
}
