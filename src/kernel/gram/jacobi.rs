//! The eigenvectors of FFᵀ from its factor, by the one-sided Jacobi method (Hestenes 1958).
//!
//! It keeps the digits of small eigenvalues when the rows are in very different units.

use crate::kernel::dot;
use crate::kernel::simd::level::dispatch;

/// It converges quadratically, in about ten.
const MOST_SWEEPS: usize = 40;

/// Rotates the columns of F until they are orthogonal. FFᵀ stays as it is, so each is then an
/// eigenvector whose squared length is its eigenvalue.
pub fn orthogonalize_columns(factor: &mut [f64], rows: usize) {
    let (count, negligible) = (
        factor.len() / rows,
        f64::EPSILON * (4.0 + (rows as f64).sqrt()),
    );
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        dispatch!(_simd => for j in 1..count {
            let (earlier, later) = factor.split_at_mut(j * rows);
            for x in earlier.chunks_exact_mut(rows) {
                has_turned |= make_orthogonal(x, &mut later[..rows], negligible);
            }
        });
        if !has_turned {
            break;
        }
    }
}

/// Rotates a pair unless its cosine is `negligible`, and tells whether it did.
#[cfg_attr(optimised, inline(always))]
fn make_orthogonal(x: &mut [f64], y: &mut [f64], negligible: f64) -> bool {
    let (xx, xy, yy) = (dot(x, x), dot(x, y), dot(y, y));
    let is_oblique = xy.abs() > negligible * xx.sqrt() * yy.sqrt();
    if is_oblique {
        let gap = 0.5 * (yy - xx);
        let tan = xy / (gap + gap.hypot(xy).copysign(gap));
        let cos = (1.0 + tan * tan).sqrt().recip();
        for (x, y) in x.iter_mut().zip(y) {
            (*x, *y) = (cos * (*x - tan * *y), cos * (*y + tan * *x));
        }
    }
    is_oblique
}
