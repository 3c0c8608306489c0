//! The lengths of the rows of a lower triangle, over the whole range of floats.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::Allocate;
use crate::kernel::{with_fused, with_scratch};

/// Divides each row of a lower-triangular matrix by its length, and returns the lengths.
pub(crate) fn normalize_rows<D: Dim>(lower: &mut OMatrix<f64, D, D>) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut lengths = OVector::zeros_generic(lower.shape_generic().0, U1);
    let (dim, lower) = (lengths.len(), lower.as_mut_slice());
    with_scratch(dim, |scales| {
        write_relative_lengths(lower, scales, lengths.as_mut_slice());
        let lengths = lengths.as_mut_slice();
        with_fused(
            #[inline(always)]
            || {
                for (j, column) in lower.chunks_exact_mut(dim).enumerate() {
                    for ((x, scale), length) in
                        column[j..].iter_mut().zip(&scales[j..]).zip(&lengths[j..])
                    {
                        *x = *x * scale / length;
                    }
                }
            },
        );
        (0..dim).for_each(|i| lengths[i] = (lengths[i] / scales[i]).min(f64::MAX));
    });
    lengths
}

/// Writes over `zeros` the length of each row of a lower triangle, whose square need not be a float.
pub(crate) fn write_row_lengths(lower: &[f64], zeros: &mut [f64]) {
    with_scratch(zeros.len(), |scales| {
        write_relative_lengths(lower, scales, zeros);
        zeros
            .iter_mut()
            .zip(scales)
            .for_each(|(length, scale)| *length /= *scale);
    });
}

/// Writes over zeros a power of two for each row that brings it near 1, and its length after that.
fn write_relative_lengths(lower: &[f64], scales: &mut [f64], lengths: &mut [f64]) {
    const EXPONENT: u64 = f64::INFINITY.to_bits();
    with_fused(
        #[inline(always)]
        || {
            let columns = lower.chunks_exact(lengths.len()).enumerate();
            for (j, column) in columns.clone() {
                for (size, x) in scales[j..].iter_mut().zip(&column[j..]) {
                    *size = if x.abs() > *size { x.abs() } else { *size };
                }
            }
            for scale in &mut *scales {
                *scale = f64::from_bits(scale.clamp(1e-300, 1e300).to_bits() & EXPONENT).recip();
            }
            for (j, column) in columns {
                for ((sum, scale), x) in lengths[j..].iter_mut().zip(&scales[j..]).zip(&column[j..])
                {
                    *sum += (x * scale).powi(2);
                }
            }
            lengths.iter_mut().for_each(|sum| *sum = sum.sqrt());
        },
    );
}
