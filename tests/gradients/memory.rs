//! The heap and the stack that the calls take.

use std::hint::black_box;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{Const, DMatrix, SMatrix, matrix};

use crate::gradients::forms::forms;
use crate::support::{inputs, on_small_stack, rng};

fn use_fixed_sizes() -> Result<()> {
    let (mean, a) = (
        [0.5, -1.0, 2.0],
        matrix![2.0, 0.6, 0.1; 0.6, 1.0, -0.3; 0.1, -0.3, 1.5],
    );
    let rows = SMatrix::<f64, 40, 3>::from_fn(|i, j| [0.2, 0.3, 0.5][(i + j) % 3]);
    let (stats, spd) = (GaussianStats::from_rows(&rows)?, Spd::new(a)?);
    let gaussian = MultivariateGaussian::from_precision(mean, a)?;
    for (_, g) in [
        gaussian.ln_likelihood_with_gradient(&stats)?,
        gaussian.ln_likelihood_with_gradient_rows(&[mean])?,
    ] {
        black_box((g.mean(), g.covariance(), g.precision()));
        spd.scaled_correlation_factor_chain_to_unconstrained(&g.factor(), &mut [0.0; 6])?;
    }
    let (_, g) = MultivariateT::new(3.0, mean, a)?.ln_likelihood_with_gradient_rows(&rows)?;
    black_box((g.dof(), g.location(), g.scale_matrix(), g.factor()));
    let (_, g) =
        LowRankGaussian::new(mean, a, [1.0; 3])?.ln_likelihood_with_gradient_rows(&rows)?;
    black_box((g.mean(), g.factor(), g.noise_variances()));
    black_box(
        SphericalGaussian::from_variance(mean, 2.0)?
            .ln_likelihood_with_gradient(&stats)?
            .1
            .variance(),
    );
    black_box(
        Wishart::from_scale(4.0, a)?
            .ln_likelihood_with_gradient(&[spd])?
            .1
            .factor(),
    );
    black_box(Dirichlet::new([1.0, 2.0, 3.0])?.ln_likelihood_with_gradient_rows(&rows)?);
    black_box(
        StudentT::cauchy(0.0, 1.0)?
            .ln_likelihood_with_gradient(&mean)?
            .1
            .scale(),
    );
    black_box(Spd::scaled_correlation_from_unconstrained(
        Const::<3>, &[0.1; 6],
    )?);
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

#[test]
fn a_low_rank_gradient_takes_the_memory_of_a_few_factors() -> Result<()> {
    let (dim, rank, rng) = (30_000, 10, &mut rng(1));
    let gaussian = LowRankGaussian::new(
        vec![0.5; dim],
        inputs::matrix(rng, dim, rank),
        vec![1e-6; dim],
    )?;
    let rows = gaussian.sample_rows(rng, 20);
    let heap = allocation_counter::measure(|| {
        let (_, gradient) = gaussian.ln_likelihood_with_gradient_rows(&rows).unwrap();
        black_box((gradient.factor(), gradient.noise_variances()));
    });
    assert!(heap.bytes_max < 8 * 8 * (dim * rank) as u64, "{heap:?}");
    Ok(())
}

#[test]
fn dynamic_sizes_run_in_a_small_stack() {
    let work = || {
        for (dim, rng) in [(20, &mut rng(2)), (60, &mut rng(3))] {
            let (mean, a) = (vec![0.0; dim], inputs::positive_definite(rng, dim));
            let rows: DMatrix<f64> = inputs::matrix(rng, 300, dim);
            forms(
                MultivariateGaussian::from_precision(&mean, &a)?
                    .ln_likelihood_with_gradient_rows(&rows),
            )?;
            forms(MultivariateT::new(3.0, &mean, &a)?.ln_likelihood_with_gradient_rows(&rows))?;
            forms(
                LowRankGaussian::new(&mean, &a, a.diagonal())?
                    .ln_likelihood_with_gradient_rows(&rows),
            )?;
            forms(Wishart::from_rate(70.0, &a)?.ln_likelihood_with_gradient(&[Spd::new(&a)?]))?;
        }
        Result::<_>::Ok(())
    };
    on_small_stack(work).unwrap();
}
