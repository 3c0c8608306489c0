//! The heap that the calls take.

use std::hint::black_box;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{Const, DMatrix, DVector, Matrix3, matrix};

use crate::support::{inputs, rng};

#[test]
fn a_large_low_rank_gaussian_stays_within_three_factors() {
    let (dim, rank, rng) = (100_000, 20, &mut rng(1));
    let (factor, mut rows) = (inputs::matrix(rng, dim, rank), DMatrix::zeros(5, dim));
    let heap = allocation_counter::measure(|| {
        let gaussian = LowRankGaussian::new(vec![0.5; dim], &factor, vec![1e-6; dim]).unwrap();
        gaussian.sample_rows_into(rng, &mut rows).unwrap();
        let squares = gaussian
            .mahalanobis_rows(&rows)
            .unwrap()
            .map(|d| d * d / dim as f64);
        assert!(squares.add_scalar(-1.0).amax() < 0.03);
        black_box(gaussian.ln_pdf_with_gradient(&gaussian.sample(rng)));
    });
    assert!(heap.bytes_max < 3 * 8 * (dim * rank) as u64, "{heap:?}");
}

#[test]
fn a_gradient_into_a_buffer_does_not_allocate() {
    let (dim, rng) = (40_000, &mut rng(2));
    let (gaussian, x) = (
        crate::beyond::low_rank::example(rng, dim, 2),
        inputs::vector(rng, dim),
    );
    let mut out = DVector::zeros(dim);
    black_box(gaussian.ln_pdf(&x));
    let heap = allocation_counter::measure(|| {
        black_box(gaussian.ln_pdf_with_gradient_into(&x, &mut out).unwrap());
    });
    assert_eq!(heap.count_total, 0);
}

fn use_fixed_sizes() -> Result<()> {
    let (rng, mean) = (&mut rng(3), [0.5, -1.0, 2.0]);
    let factor = matrix![1.0, 0.3; -0.7, 2.0; 0.2, 0.9];
    let low_rank = LowRankGaussian::new(mean, factor, [0.5, 1.0, 2.0])?;
    let other = LowRankGaussian::new(mean, factor, [1e-9; 3])?;
    black_box((
        low_rank.ln_pdf_with_gradient(&low_rank.sample(rng)),
        low_rank.kl_divergence(&other)?,
    ));
    let singular = factor * factor.transpose();
    let degenerate = DegenerateGaussian::from_covariance(mean, singular)?;
    let other = DegenerateGaussian::from_factor(mean, factor)?;
    let (value, gradient) = degenerate.ln_pdf_with_gradient(&other.sample(rng));
    assert!(
        value.is_finite()
            && gradient
                .dot(&factor.column(0).cross(&factor.column(1)))
                .abs()
                < 1e-13
    );
    assert!(degenerate.kl_divergence(&other)? < 1e-20);

    let (lkj, mut gradient) = (Lkj::new(Const::<3>, 2.0)?, [0.0; 6]);
    let covariance = Spd::from_correlation([1.0, 2.0, 3.0], lkj.sample(rng))?;
    black_box(lkj.ln_pdf(&covariance.to_correlation().1));
    let prior = InverseWishart::new(4.0, Matrix3::identity())?;
    black_box(prior.unconstrained_ln_pdf_with_gradient_into(&[0.1; 6], &mut gradient)?);
    let gaussian = MultivariateGaussian::from_covariance(mean, covariance)?;
    black_box(gaussian.box_probability(&[-1.0; 3], &[2.0; 3], 1e-3)?);
    Ok(())
}

#[test]
fn fixed_sizes_do_not_allocate() {
    // The first call reads the environment, for the SIMD level.
    use_fixed_sizes().unwrap();
    assert_eq!(
        allocation_counter::measure(|| use_fixed_sizes().unwrap()).count_total,
        0
    );
}
