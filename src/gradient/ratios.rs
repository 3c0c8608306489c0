//! The sums from which a gamma's and a Dirichlet's likelihoods are read.
//!
//! They are sums over the ratios r of the data to their mean. A large shape keeps each r near 1, and
//! so the terms that would cancel never appear.

use super::check_entries;
use crate::check;
use crate::error::Result;
use crate::kernel::{Points, Ratio, ratio_sums};
use crate::special::{Sum, unit_deviance};

/// Writes Σ (r − 1), Σ ln r and Σ (r − 1 − ln r) for each class over its three zeros in `sums`. Its r is
/// what `ratio` names, times its factor. A factor may have left the range of floats, and `ln_factor`
/// gives its log.
pub(super) fn sum_ratios(
    points: Points<'_>,
    ratio: Ratio,
    factors: &[f64],
    ln_factor: &dyn Fn(usize) -> f64,
    sums: &mut [f64],
) -> Result<()> {
    if factors.iter().all(|factor| factor.is_normal()) {
        ratio_sums(points, ratio, factors, sums);
        if sums.iter().all(|sum| sum.is_finite()) {
            return Ok(());
        }
        sums.fill(0.0);
    }
    check_entries(points, |name, x| match ratio {
        Ratio::WithComplement => {
            check::require(x > 0.0 && x < 1.0, name, x, "lie strictly between 0 and 1")
        }
        _ => check::positive(name, x),
    })?;
    for point in 0..points.count() {
        points.with_point(point, |x| {
            let total = Sum::of(x.iter().copied());
            if let Ratio::Shares { tolerance } = ratio {
                let holds = (total - 1.0).abs() <= tolerance;
                let requirement = "be within 1e-6 of 1";
                check::require(
                    holds,
                    format_args!("the sum of point {point} in data"),
                    total,
                    requirement,
                )?;
            }
            for (class, sums) in sums.chunks_exact_mut(3).enumerate() {
                let (above, below) = match ratio {
                    Ratio::Reciprocal => (1.0, x[0]),
                    Ratio::Shares { .. } => (x[class], total),
                    _ => (if class == 0 { x[0] } else { 1.0 - x[0] }, 1.0),
                };
                let terms = match above * factors[class] / below {
                    r if r.is_normal() && factors[class].is_normal() => {
                        [r - 1.0, r.ln(), unit_deviance(r)]
                    }
                    _ => {
                        let ln = above.ln() - below.ln() + ln_factor(class);
                        [ln.exp_m1(), ln, ln.exp_m1() - ln]
                    }
                };
                (0..3).for_each(|k| sums[k] += terms[k]);
            }
            Ok(())
        })?;
    }
    Ok(())
}
