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

/// Runs a body written for one vector: compiled for its length if that is tiny, and in the widest
/// registers if it is long.
macro_rules! by_size {
    ($length:expr, $dim:ident => $body:expr) => {
        match $length {
            1 => by_size!(@ $dim = 1, $body),
            2 => by_size!(@ $dim = 2, $body),
            3 => by_size!(@ $dim = 3, $body),
            4 => by_size!(@ $dim = 4, $body),
            $dim @ ..=INLINE_DIM => $body,
            $dim => dispatch!(_simd => $body),
        }
    };
    (@ $dim:ident = $length:literal, $body:expr) => {{
        let $dim = $length;
        $body
    }};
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
        by_size!(self.dim, dim => Self { dim, lower: &self.lower[..dim * dim], ..self }.substitute(&mut x[..dim], 0));
    }

    /// Maps each column of a small lower-triangular matrix by L or L⁻¹.
    pub(super) fn apply_to_lower(self, matrix: &mut [f64]) {
        by_size!(self.dim, dim => for j in 0..dim {
            Self { dim, lower: &self.lower[..dim * dim], transposed: false, ..self }.substitute(&mut matrix[j * dim..][..dim], j);
        });
    }

    /// [`squares_below_diagonal`](super::squares_below_diagonal), for fewer than 8 rows.
    pub(super) fn squares_below_diagonal(self, matrix: &[f64]) -> f64 {
        by_size!(self.dim, dim => {
            let (map, mut sum) = (Self { dim, lower: &self.lower[..dim * dim], transposed: false, ..self }, 0.0);
            for j in 0..dim - 1 {
                let x = &mut [0.0; 8][..dim];
                (j..dim).for_each(|i| x[i] = matrix[i + j * dim]);
                map.substitute(x, j);
                sum += dot(&x[j + 1..], &x[j + 1..]);
            }
            sum
        })
    }

    /// The entries of `x` before `first` are zero, and stay so.
    #[inline(always)]
    fn substitute(self, x: &mut [f64], first: usize) {
        let columns = (first..self.dim).map(
            #[inline(always)]
            |j| (j, self.column(j)[j], &self.column(j)[j + 1..]),
        );
        match (self.transposed, self.solve) {
            (false, false) => {
                for (j, diagonal, below) in columns.rev() {
                    let factor = x[j];
                    add_multiple(&mut x[j + 1..], factor, below);
                    x[j] = factor * diagonal;
                }
            }
            (false, true) => {
                for (j, diagonal, below) in columns {
                    let solved = divide(x[j], diagonal);
                    add_multiple(&mut x[j + 1..], -solved, below);
                    x[j] = solved;
                }
            }
            (true, false) => {
                for (j, diagonal, below) in columns {
                    x[j] = x[j] * diagonal + dot(below, &x[j + 1..]);
                }
            }
            (true, true) => {
                for (j, diagonal, below) in columns.rev() {
                    x[j] = divide(x[j] - dot(below, &x[j + 1..]), diagonal);
                }
            }
        }
    }
}

/// x/y for a y ≥ 0 that is known early. Its reciprocal then keeps the division off the serial chain.
#[inline(always)]
fn divide(x: f64, y: f64) -> f64 {
    #[cold]
    fn directly(x: f64, y: f64) -> f64 {
        x / y
    }
    if y >= f64::MIN_POSITIVE {
        x * (1.0 / y)
    } else {
        directly(x, y)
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
    by_size!(v.len(), dim => rotate_in(&mut lower[..dim * dim], &mut v[..dim]));
}

#[inline(always)]
fn rotate_in(lower: &mut [f64], v: &mut [f64]) {
    // What is left of v is held times `root` = √`square` (Gentleman 1973). Then each step is an
    // elimination, and the next need not wait for its square root.
    let (dim, mut square, mut root, mut inverse_root) = (v.len(), 1.0, 1.0, 1.0);
    for j in 0..dim {
        let column = &mut lower[j * dim..][j..dim];
        let (l, held) = (column[0], v[j]);
        if held == 0.0 {
            continue;
        }
        let (p, scale) = (held * (1.0 / l), inverse_root);
        v[j] = held * scale;
        square += p * p;
        if square < 1e30 {
            let (before, after) = (root, square.sqrt());
            (root, inverse_root) = (after, 1.0 / after);
            let (cos, sin) = (before * inverse_root, p * inverse_root * scale);
            column[0] = l * (after * scale);
            map_pairs(
                &mut column[1..],
                &mut v[j + 1..],
                #[inline(always)]
                |l, x| (cos * l + sin * x, x - p * l),
            );
        } else {
            rotate_directly(column, &mut v[j..], scale);
            (square, root, inverse_root) = (1.0, 1.0, 1.0);
        }
    }
}

/// One rotation, for a column that is zero or tiny beside v. All of `v` but its first entry is yet
/// to be multiplied by `scale`.
#[inline(never)]
fn rotate_directly(column: &mut [f64], v: &mut [f64], scale: f64) {
    let length = if column[0] == 0.0 {
        v[0].abs()
    } else {
        column[0].hypot(v[0])
    };
    let (cos, sin) = if length == 0.0 {
        (1.0, 0.0)
    } else {
        (column[0] / length, v[0] / length)
    };
    column[0] = length;
    map_pairs(&mut column[1..], &mut v[1..], |l, x| {
        (cos * l + sin * (scale * x), cos * (scale * x) - sin * l)
    });
}

/// Turns L into the factor of LLᵀ − vvᵀ, given p = L⁻¹v and `remainder` = 1 − ‖p‖² > 0
/// (Gill, Golub, Murray and Saunders 1974, method C3). It overwrites `p`.
pub fn release(lower: &mut [f64], p: &mut [f64], remainder: f64) {
    by_size!(p.len(), dim => rotate_out(&mut lower[..dim * dim], &mut p[..dim], remainder));
}

#[inline(always)]
fn rotate_out(lower: &mut [f64], p: &mut [f64], remainder: f64) {
    let (dim, mut square, mut before) = (p.len(), remainder, remainder.sqrt());
    for j in (0..dim).rev() {
        let column = &mut lower[j * dim..][j..dim];
        square += p[j] * p[j];
        let after = square.sqrt();
        let (cos, sin) = (divide(before, after), divide(p[j], after));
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
