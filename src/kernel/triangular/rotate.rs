//! Changes of rank one to a triangular factor, by plane rotations.

use crate::kernel::simd::lanes::Lanes;
use crate::kernel::simd::level::{Level, dispatch};

/// Replaces each pair (aᵢ, bᵢ) by `f` of it.
#[cfg_attr(optimised, inline(always))]
pub fn map_pairs(a: &mut [f64], b: &mut [f64], f: impl Fn(f64, f64) -> (f64, f64)) {
    let ((a_head, a), (b_head, b)) = (a.as_rchunks_mut::<4>(), b.as_rchunks_mut::<4>());
    for (a, b) in a_head.iter_mut().zip(b_head).take(3) {
        (*a, *b) = f(*a, *b);
    }
    for (a, b) in a.iter_mut().zip(b) {
        let pairs: [_; 4] = std::array::from_fn(|i| f(a[i], b[i]));
        (*a, *b) = (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1));
    }
}

/// Rotates the columns that fill no group. They are the first, so that the rows below are whole registers.
macro_rules! odd_group {
    ($dim:expr, $rotate:ident($($argument:expr),*)) => {
        match $dim % GROUP {
            0 => {}
            1 => $rotate::<_, 1>($($argument),*),
            2 => $rotate::<_, 2>($($argument),*),
            _ => $rotate::<_, 3>($($argument),*),
        }
    };
}

/// The columns that are rotated in one pass.
const GROUP: usize = 4;

/// A running sum of squares, and its root.
#[derive(Clone, Copy)]
struct Squares {
    total: f64,
    root: f64,
}

impl Squares {
    #[cfg_attr(optimised, inline(always))]
    fn new(total: f64) -> Self {
        Self {
            total,
            root: total.sqrt(),
        }
    }

    /// Adds the square of each p, from the left or in `REVERSE`. Returns the roots before and after each.
    #[cfg_attr(optimised, inline(always))]
    fn add<const N: usize, const REVERSE: bool>(&mut self, p: [f64; N]) -> [[f64; N]; 2] {
        let (mut before, mut after) = (p, p);
        for k in order::<N, REVERSE>() {
            self.total += p[k] * p[k];
            after[k] = self.total;
        }
        for root in &mut after {
            *root = root.sqrt();
        }
        for k in order::<N, REVERSE>() {
            (before[k], self.root) = (self.root, after[k]);
        }
        [before, after]
    }
}

#[cfg_attr(optimised, inline(always))]
fn order<const N: usize, const REVERSE: bool>() -> impl Iterator<Item = usize> {
    (0..N).map(
        #[inline(always)]
        |step| if REVERSE { N - 1 - step } else { step },
    )
}

/// The rotations of some columns. Each turns a column l and a vector w into (cos·l + sin·w, w + p·l).
///
/// The vector is held times the root of a running sum of squares (Gentleman 1973). So it changes by
/// an elimination, and the next rotation need not wait for this one's root.
struct Rotations<const N: usize> {
    cos: [f64; N],
    sin: [f64; N],
    p: [f64; N],
}

impl<const N: usize> Rotations<N> {
    /// For a root that each p raises from `before` to `after`.
    #[cfg_attr(optimised, inline(always))]
    fn new(p: [f64; N], [before, after]: [[f64; N]; 2]) -> Self {
        let (mut cos, mut sin) = (p, p);
        for k in 0..N {
            (cos[k], sin[k]) = (before[k] / after[k], -p[k] / (before[k] * after[k]));
        }
        Self { cos, sin, p }
    }

    #[cfg_attr(optimised, inline(always))]
    fn turn(&self, k: usize, l: &mut f64, w: &mut f64) {
        (*l, *w) = (self.cos[k] * *l + self.sin[k] * *w, *w + self.p[k] * *l);
    }

    /// Turns the rows below the group's corner, by its columns from the left or in `REVERSE`.
    #[cfg_attr(optimised, inline(always))]
    fn turn_below<S: Level, const REVERSE: bool>(
        &self,
        simd: S,
        mut columns: &mut [f64],
        w: &mut [f64],
    ) {
        let (dim, top) = (columns.len() / N, columns.len() / N - w.len());
        let (w, mut below) = (S::as_mut_simd_f64s(w).0, [(); N].map(|()| &mut [][..]));
        for k in 0..N {
            let column;
            (column, columns) = columns.split_at_mut(dim);
            below[k] = &mut S::as_mut_simd_f64s(&mut column[top..]).0[..w.len()];
        }
        for register in 0..w.len() {
            let mut rest = Lanes::new(simd, [w[register]]);
            for k in order::<N, REVERSE>() {
                let l = Lanes::new(simd, [below[k][register]]);
                [below[k][register]] = rest.mul_add(self.sin[k], l * self.cos[k]).raw;
                rest = l.mul_add(self.p[k], rest);
            }
            [w[register]] = rest.raw;
        }
    }
}

/// Turns L into the factor of LLᵀ + vvᵀ by Givens rotations, which keep the digits of both terms
/// however they differ in size. L may have zero columns. On return `v[j]` is the number whose
/// square was added to the square of `L[j, j]`.
pub fn rank_one_update(lower: &mut [f64], v: &mut [f64]) {
    dispatch!(simd => {
        let (simd, dim, mut sum) = (simd.narrow(), v.len(), Squares::new(1.0));
        odd_group!(dim, rotate_in(simd, lower, v, 0, &mut sum));
        for group in 0..dim / GROUP {
            rotate_in::<_, GROUP>(simd, lower, v, dim % GROUP + GROUP * group, &mut sum);
        }
    });
}

/// Rotates N columns from the `first` on. What is left of v is held times the root of the `sum`.
#[cfg_attr(optimised, inline(always))]
fn rotate_in<S: Level, const N: usize>(
    simd: S,
    lower: &mut [f64],
    v: &mut [f64],
    first: usize,
    sum: &mut Squares,
) {
    let (dim, scale) = (v.len(), sum.root);
    let columns = &mut lower[first * dim..][..N * dim];
    let (head, below) = v[first..].split_at_mut(N);
    let (mut w, mut p) = ([0.0; N], [0.0; N]);
    w.copy_from_slice(head);
    if w == [0.0; N] {
        return;
    }
    for k in 0..N {
        let column = &columns[k * dim + first..][..N];
        p[k] = w[k] * (-1.0 / column[k]);
        for i in k + 1..N {
            w[i] += p[k] * column[i];
        }
    }
    let roots = sum.add::<N, false>(p);
    if sum.total >= 1e30 || sum.total.is_nan() {
        *sum = Squares::new(1.0);
        return rotate_directly(columns, &mut v[first..], dim, 1.0 / scale);
    }
    let rotations = Rotations::new(p, roots);
    w.copy_from_slice(head);
    for k in 0..N {
        let column = &mut columns[k * dim + first..][..N];
        column[k] = rotations.cos[k] * column[k] + rotations.sin[k] * w[k];
        for i in k + 1..N {
            rotations.turn(k, &mut column[i], &mut w[i]);
        }
    }
    for k in 0..N {
        head[k] = w[k] / roots[0][k];
    }
    rotations.turn_below::<S, false>(simd, columns, below);
}

/// [`rotate_in`], for columns of which one is zero or tiny beside v, which is yet to take its `scale`.
#[inline(never)]
fn rotate_directly(columns: &mut [f64], v: &mut [f64], dim: usize, scale: f64) {
    let first = dim - v.len();
    v.iter_mut().for_each(|x| *x *= scale);
    for (k, column) in columns.chunks_exact_mut(dim).enumerate() {
        let (column, v) = (&mut column[first + k..], &mut v[k..]);
        let length = match (column[0], v[0]) {
            (_, 0.0) => continue,
            (0.0, x) => x.abs(),
            (1e-150..1e150, x) if x.abs() < 1e150 => (column[0] * column[0] + x * x).sqrt(),
            (l, x) => l.hypot(x),
        };
        let (cos, sin) = (column[0] / length, v[0] / length);
        column[0] = length;
        map_pairs(&mut column[1..], &mut v[1..], |l, x| {
            (cos * l + sin * x, cos * x - sin * l)
        });
    }
}

/// Turns L into the factor of LLᵀ − vvᵀ, given p = L⁻¹v and `remainder` = 1 − ‖p‖² > 0
/// (Gill, Golub, Murray and Saunders 1974, method C3). It turns `p` back into v.
pub fn rank_one_downdate(lower: &mut [f64], p: &mut [f64], remainder: f64) {
    dispatch!(simd => {
        let (simd, dim, mut sum) = (simd.narrow(), p.len(), Squares::new(remainder));
        for group in (0..dim / GROUP).rev() {
            rotate_out::<_, GROUP>(simd, lower, p, dim % GROUP + GROUP * group, &mut sum);
        }
        odd_group!(dim, rotate_out(simd, lower, p, 0, &mut sum));
    });
}

/// Rotates N columns from the `first` on, backwards. Below them, `p` holds what has gathered of v.
#[cfg_attr(optimised, inline(always))]
fn rotate_out<S: Level, const N: usize>(
    simd: S,
    lower: &mut [f64],
    p: &mut [f64],
    first: usize,
    sum: &mut Squares,
) {
    let dim = p.len();
    let columns = &mut lower[first * dim..][..N * dim];
    let (head, below) = p[first..].split_at_mut(N);
    let (mut own, mut w) = ([0.0; N], [0.0; N]);
    own.copy_from_slice(head);
    let rotations = Rotations::new(own, sum.add::<N, true>(own));
    for k in (0..N).rev() {
        let column = &mut columns[k * dim + first..][..N];
        (w[k], column[k]) = (own[k] * column[k], rotations.cos[k] * column[k]);
        for i in k + 1..N {
            rotations.turn(k, &mut column[i], &mut w[i]);
        }
    }
    head.copy_from_slice(&w);
    rotations.turn_below::<S, true>(simd, columns, below);
}
