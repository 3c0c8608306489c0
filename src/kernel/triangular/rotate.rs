//! Changes of rank one to a triangular factor, by plane rotations.

use super::triangle::{by_size, divide};
use crate::kernel::simd::level::dispatch;

/// Replaces each pair (aᵢ, bᵢ) by `f` of it.
#[inline(always)]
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

/// Turns L into the factor of LLᵀ + vvᵀ by Givens rotations, which keep the digits of both terms
/// however they differ in size. L may have zero columns. On return `v[j]` is the number whose
/// square was added to the square of `L[j, j]`.
pub fn rank_one_update(lower: &mut [f64], v: &mut [f64]) {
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
pub fn rank_one_downdate(lower: &mut [f64], p: &mut [f64], remainder: f64) {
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
