//! The squared distance of one short point, by a substitution that stays in registers.

/// ‖L⁻¹(x − centre)‖², if the point is short enough to have code of its own. A result that is not
/// finite may be wrong.
#[inline(always)]
pub fn short_distance(lower: &[f64], centre: &[f64], x: &[f64]) -> Option<f64> {
    Some(match centre.len() {
        1 => unrolled::<1>(lower, centre, x),
        2 => unrolled::<2>(lower, centre, x),
        3 => unrolled::<3>(lower, centre, x),
        4 => unrolled::<4>(lower, centre, x),
        5 => unrolled::<5>(lower, centre, x),
        6 => unrolled::<6>(lower, centre, x),
        7 => unrolled::<7>(lower, centre, x),
        8 => unrolled::<8>(lower, centre, x),
        _ => return None,
    })
}

#[inline]
fn unrolled<const DIM: usize>(lower: &[f64], centre: &[f64], x: &[f64]) -> f64 {
    let (lower, centre, x) = (&lower[..DIM * DIM], &centre[..DIM], &x[..DIM]);
    let (mut z, mut sum) = ([0.0; DIM], -0.0);
    for i in 0..DIM {
        let mut rest = x[i] - centre[i];
        for j in 0..i {
            rest -= lower[i + j * DIM] * z[j];
        }
        // The reciprocal does not wait for the earlier axes, as a quotient would.
        z[i] = rest * lower[i + i * DIM].recip();
        sum += z[i] * z[i];
    }
    sum
}
