//! The rounding that explains why a computed covariance is not quite semi-definite.

use crate::kernel::{self, View, with_scratch};

/// The most noise that is accepted on a unit diagonal. Single precision leaves about this much.
const RELATIVE: f64 = 1e-6;

/// The most that is accepted as a share of the largest variance. A difference of covariances leaves
/// noise of one size in every entry, even in those that should be 0.
const ABSOLUTE: f64 = 1e-10;

/// A matrix that is further than this from semi-definite, on a unit diagonal, is plainly indefinite.
const PLAIN: f64 = 1e-2;

/// The size of the errors in a symmetric matrix.
#[derive(Clone, Copy)]
pub(crate) struct NoiseLevel {
    /// The variance that all the errors are a share of, or `None` if each axis has its own.
    pub unit: Option<f64>,
    pub share: f64,
}

impl NoiseLevel {
    /// The standard deviation in which an axis is measured.
    pub(super) fn scale(unit: Option<f64>, matrix: View<'_>, axis: usize) -> f64 {
        unit.unwrap_or(matrix[(axis, axis)].abs()).sqrt()
    }

    /// The noise that a finite square matrix reveals, unless it is more than rounding.
    pub(crate) fn of(matrix: View<'_>) -> Option<Self> {
        let dim = matrix.nrows();
        let variances = (0..dim).map(|i| matrix[(i, i)]);
        let largest = variances.clone().fold(0.0, f64::max);
        if largest == 0.0 {
            return None;
        }
        let relative = Self::least(matrix, None, RELATIVE);
        // Single precision, perhaps times a count such as 252, leaves every entry few digits.
        let bits = bits_in(matrix).max(f32::MANTISSA_DIGITS - 1);
        if let Some(noise) = relative
            && bits <= 36
        {
            let share = noise.share.max(0.25 / (1_u64 << bits) as f64);
            return Some(Self { share, ..noise });
        }
        let absolute = Self::least(matrix, Some(largest), ABSOLUTE);
        if absolute.is_some() && (0..dim).any(|axis| is_residue(matrix, axis, largest)) {
            return absolute;
        }
        if relative.is_none() {
            return absolute.filter(|_| is_within(matrix, None, PLAIN));
        }
        // Where both explain it, the absolute one takes less from the large axes. It must spare the
        // small ones.
        let least = variances.filter(|&v| v > 0.0).fold(largest, f64::min);
        absolute
            .filter(|noise| 1e3 * noise.share * largest < least)
            .or(relative)
    }

    /// The least share, to a factor of 2, that brings the matrix within reach of a definite one.
    fn least(matrix: View<'_>, unit: Option<f64>, limit: f64) -> Option<Self> {
        let (mut low, mut share) = (f64::EPSILON, limit);
        if !is_within(matrix, unit, limit) {
            return None;
        }
        while share > 2.0 * low {
            let middle = (low * share).sqrt();
            *if is_within(matrix, unit, middle) {
                &mut share
            } else {
                &mut low
            } = middle;
        }
        Some(Self { unit, share })
    }
}

/// The most bits that an entry of a square matrix has after its leading one.
pub(super) fn bits_in(matrix: View<'_>) -> u32 {
    let dim = matrix.nrows();
    let entries = (0..dim).flat_map(|j| (0..dim).map(move |i| matrix[(i, j)]));
    bits_after_leading(entries.fold(0, |all, x| all | x.to_bits()))
}

fn bits_after_leading(float: u64) -> u32 {
    52 - float.trailing_zeros().min(52)
}

/// An entry, in the standard deviations of its row and its column.
pub(super) fn scaled(entry: f64, (a, b): (f64, f64)) -> f64 {
    if entry == 0.0 {
        0.0
    } else {
        entry / a.min(b) / a.max(b)
    }
}

/// Whether, in this `unit`, the matrix is symmetric to within `share`, and positive definite once that
/// is added to its diagonal.
fn is_within(matrix: View<'_>, unit: Option<f64>, share: f64) -> bool {
    let dim = matrix.nrows();
    with_scratch(dim * (dim + 1), |scratch| {
        let (square, scales) = scratch.split_at_mut(dim * dim);
        (0..dim).for_each(|i| scales[i] = NoiseLevel::scale(unit, matrix, i));
        for (i, j) in (0..dim).flat_map(|j| (j..dim).map(move |i| (i, j))) {
            let (a, b, scales) = (matrix[(i, j)], matrix[(j, i)], (scales[i], scales[j]));
            if !kernel::is_symmetric(a, b, (matrix[(i, i)], matrix[(j, j)]))
                && scaled(a - b, scales).abs() > share
            {
                return false;
            }
            let entry = scaled(f64::midpoint(a, b), scales) + if i == j { share } else { 0.0 };
            (square[i + j * dim], square[j + i * dim]) = (entry, entry);
        }
        kernel::factor(square, scales) && square.iter().step_by(dim + 1).all(|&root| root > 0.0)
    })
}

/// Whether an axis looks like what is left of a cancellation, and not like one in a small unit.
fn is_residue(matrix: View<'_>, axis: usize, largest: f64) -> bool {
    let (dim, variance) = (matrix.nrows(), matrix[(axis, axis)]);
    if variance.abs() > ABSOLUTE * largest {
        return false;
    }
    // A difference of close numbers is a few of their ulps. Single precision leaves more bits, and a round
    // number that was typed is larger.
    let ulps = variance.abs() / (f64::EPSILON * largest);
    let bits = bits_after_leading(variance.to_bits());
    let has_few_bits =
        f64::from(bits) <= (2.0 + ulps.log2()).clamp(8.0, 20.0) && variance.abs() < 1e-6;
    let is_negative = variance < -f64::EPSILON.powi(2) * largest;
    let large = (0..dim).filter(|&other| matrix[(other, other)] > ABSOLUTE * largest);
    let correlations = large.map(|other| {
        scaled(
            matrix[(other, axis)],
            (variance.abs().sqrt(), matrix[(other, other)].sqrt()),
        )
    });
    let correlation = correlations.fold(0.0, |most, x| x.abs().max(most));
    has_few_bits || is_negative || correlation > 0.0 && correlation < 1e-6
}
