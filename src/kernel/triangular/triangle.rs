//! A triangular factor as a linear map, and its action on one vector.

use super::long::LONG;
use crate::kernel::simd::level::dispatch;

/// The map L, Lᵀ, L⁻¹ or L⁻ᵀ, for a column-major L with zeros above its diagonal.
#[derive(Clone, Copy)]
pub struct Triangle<'a> {
    pub lower: &'a [f64],
    pub dim: usize,
    pub transposed: bool,
    pub solve: bool,
}

/// The greatest size of [`by_tiny!`].
const TINY: usize = 8;

/// Runs `$body` compiled for its size, if that is at most [`TINY`], and `$larger` if not.
macro_rules! by_tiny {
    ($size:expr, $dim:ident => $body:expr, else $larger:expr) => {
        $crate::kernel::triangular::triangle::by_tiny!(@ $size, [1 2 3 4 5 6 7 8], $dim => $body, $larger)
    };
    (@ $size:expr, [$($tiny:literal)*], $dim:ident => $body:expr, $larger:expr) => {
        match $size {
            $($tiny => {
                let $dim = $tiny;
                $body
            })*
            _ => $larger,
        }
    };
}

/// Runs a body written for one vector: compiled for its length up to twelve, and in the widest
/// registers beyond.
macro_rules! by_size {
    ($length:expr, $dim:ident => $body:expr) => {
        $crate::kernel::triangular::triangle::by_tiny!(@ $length, [1 2 3 4 5 6 7 8 9 10 11 12], $dim => $body, {
            let $dim = $length;
            dispatch!(_simd => $body)
        })
    };
}

pub(crate) use by_tiny;

impl<'a> Triangle<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new(lower: &'a [f64], dim: usize) -> Self {
        Self {
            lower,
            dim,
            transposed: false,
            solve: false,
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn transpose(self) -> Self {
        Self {
            transposed: !self.transposed,
            ..self
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn inverse(self) -> Self {
        Self {
            solve: !self.solve,
            ..self
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn column(&self, index: usize) -> &'a [f64] {
        &self.lower[index * self.dim..][..self.dim]
    }

    /// The same map, to a compiler that knows `dim`.
    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn sized(self, dim: usize) -> Self {
        Self {
            dim,
            lower: &self.lower[..dim * dim],
            ..self
        }
    }

    /// Whether [`apply`](Self::apply) whitens about as fast as an inverse that is kept would.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_long(self) -> bool {
        self.dim >= LONG
    }

    /// Maps one vector in place.
    pub fn apply(self, x: &mut [f64]) {
        match (self.dim, self.transposed, self.solve) {
            (13.., false, true) | (13.., true, false) => self.whiten_long(None, x),
            (24.., true, true) => self.solve_transposed_long(x),
            _ => by_size!(self.dim, dim => self.sized(dim).apply_inline(x)),
        }
    }

    /// [`apply`](Self::apply), compiled into a caller that knows the size.
    #[cfg_attr(optimised, inline(always))]
    pub fn apply_inline(self, x: &mut [f64]) {
        self.substitute(&mut x[..self.dim], 0);
    }

    /// ‖M(x − centre)‖² for this map M, if the point is tiny enough to stay in registers.
    #[cfg_attr(optimised, inline(always))]
    pub fn tiny_distance(self, centre: &[f64], x: &[f64]) -> Option<f64> {
        by_tiny!(self.dim, dim => Some(self.sized(dim).distance_inline(centre, x)), else None)
    }

    /// [`tiny_distance`](Self::tiny_distance), for a solve by up to twice as many axes.
    #[inline(never)]
    pub fn small_distance(self, centre: &[f64], x: &[f64]) -> Option<f64> {
        if self.transposed || !self.solve {
            return None;
        }
        by_tiny!(@ self.dim, [9 10 11 12 13 14 15 16], dim => {
            Some(Self::new(self.lower, dim).inverse().sized(dim).distance_inline(centre, x))
        }, None)
    }

    #[cfg_attr(optimised, inline(always))]
    fn distance_inline(self, centre: &[f64], x: &[f64]) -> f64 {
        let (z, centre, x) = (
            &mut [0.0; 2 * TINY][..self.dim],
            &centre[..self.dim],
            &x[..self.dim],
        );
        for i in 0..self.dim {
            z[i] = x[i] - centre[i];
        }
        self.apply_inline(z);
        dot(z, z)
    }

    /// The sum of the squares below the diagonal of L⁻¹X, for a lower-triangular X that is tiny.
    pub(crate) fn tiny_squares(self, matrix: &[f64]) -> Option<f64> {
        let map = Self::new(self.lower, self.dim).inverse();
        by_tiny!(self.dim, dim => {
            let mut sum = 0.0;
            for j in 0..dim - 1 {
                let x = &mut [0.0; TINY][..dim];
                (j..dim).for_each(|i| x[i] = matrix[i + j * dim]);
                map.sized(dim).substitute(x, j);
                sum += dot(&x[j + 1..], &x[j + 1..]);
            }
            Some(sum)
        }, else None)
    }

    /// The entries of `x` before `first` are zero, and stay so.
    #[cfg_attr(optimised, inline(always))]
    fn substitute(self, x: &mut [f64], first: usize) {
        let columns = (first..self.dim).map(
            #[inline(always)]
            |j| (j, self.column(j)[j], &self.column(j)[j + 1..]),
        );
        // The odd columns are the first ones, so that the rest are whole groups of four.
        let (odd, groups) = ((self.dim - first) % 4, (self.dim - first) / 4);
        match (self.transposed, self.solve) {
            (false, false) => {
                for group in (0..groups).rev() {
                    self.four_columns::<false>(first + odd + 4 * group, x);
                }
                for (j, diagonal, below) in columns.take(odd).rev() {
                    let factor = x[j];
                    add_multiple(&mut x[j + 1..], factor, below);
                    x[j] = factor * diagonal;
                }
            }
            (false, true) => {
                for (j, diagonal, below) in columns.take(odd) {
                    let solved = divide(x[j], diagonal);
                    add_multiple(&mut x[j + 1..], -solved, below);
                    x[j] = solved;
                }
                for group in 0..groups {
                    self.four_columns::<true>(first + odd + 4 * group, x);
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

    /// Solves or multiplies by the four columns from `j` on, with one pass over the rest of `x`.
    #[cfg_attr(optimised, inline(always))]
    fn four_columns<const SOLVE: bool>(self, j: usize, x: &mut [f64]) {
        let (x, _) = x[j..].as_chunks_mut::<4>();
        let mut columns = [&[][..]; 4];
        for k in 0..4 {
            columns[k] = &self.column(j + k)[j..].as_chunks::<4>().0[..x.len()];
        }
        let (mut head, mut factors) = (if SOLVE { x[0] } else { [0.0; 4] }, x[0]);
        for k in 0..4 {
            if SOLVE {
                head[k] = divide(head[k], columns[k][0][k]);
                factors[k] = -head[k];
            }
            for i in k + usize::from(SOLVE)..4 {
                head[i] += factors[k] * columns[k][0][i];
            }
        }
        x[0] = head;
        for chunk in 1..x.len() {
            let mut rest = x[chunk];
            for k in 0..4 {
                for i in 0..4 {
                    rest[i] += factors[k] * columns[k][chunk][i];
                }
            }
            x[chunk] = rest;
        }
    }
}

/// x/y for a y ≥ 0 that is known early. Its reciprocal then keeps the division off the serial chain.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn divide(x: f64, y: f64) -> f64 {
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

#[cfg_attr(optimised, inline(always))]
pub fn add_multiple(sum: &mut [f64], factor: f64, term: &[f64]) {
    let ((sum_head, sums), (term_head, terms)) =
        (sum.as_rchunks_mut::<4>(), term.as_rchunks::<4>());
    for (sum, term) in sum_head.iter_mut().zip(term_head).take(3) {
        *sum += factor * term;
    }
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = std::array::from_fn(|i| sum[i] + factor * term[i]);
    }
}

#[cfg_attr(optimised, inline(always))]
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
