//! No scalar call allocates, and neither does a Dirichlet of fixed size.

use std::hint::black_box;

use bartlett::Result;
use bartlett::log_weights::{sample_ln_weights, softmax};
use bartlett::prelude::*;

use crate::support::rng;

#[track_caller]
fn assert_no_allocation(work: impl FnOnce() -> Result<()>) {
    assert_eq!(
        allocation_counter::measure(|| work().unwrap()).count_total,
        0
    );
}

macro_rules! call_everything {
    ($($family:expr),* $(,)?) => {$({
        let family = $family;
        let x = family.sample(&mut rng(1));
        black_box((family.pmf(x), family.cdf(x), family.ln_sf(x), family.entropy(), family.mode()));
        black_box((family.quantile(0.3)?, family.inverse_sf(1e-9)?, family.variance()));
    })*};
}

#[test]
fn scalar_calls() -> Result<()> {
    let categorical = Categorical::new([1.0, 2.0, 3.0])?;
    assert_no_allocation(|| {
        call_everything!(
            &categorical,
            Bernoulli::new(0.3)?,
            DiscreteUniform::new(1..=6)?
        );
        for size in [20, 1 << 50] {
            call_everything!(
                Poisson::new(size as f64)?,
                Binomial::new(size, 0.3)?,
                NegativeBinomial::new(2.5, 1.0 / size as f64)?,
                Hypergeometric::new(3 * size, size, size)?,
                BetaBinomial::new(size, 0.5, 2.0)?,
            );
        }
        Ok(())
    });
    Ok(())
}

#[test]
fn a_gibbs_step_of_fixed_size() {
    assert_no_allocation(|| {
        let mut family = Dirichlet::new([0.5, 2.0, 3.0])?.posterior(&[1.0, 0.0, 4.0])?;
        family.forget(&[1.0, 0.0, 0.0])?;
        let draw = family.sample(&mut rng(1));
        black_box((
            family.ln_pdf(&draw),
            family.entropy(),
            family.covariance(),
            family.mode(),
        ));
        black_box((
            family.ln_predictive(&[0.0, 1.0, 0.0]),
            family.ln_evidence(&draw)?,
        ));
        let mut logs = family.sample_ln(&mut rng(2));
        sample_ln_weights(&mut rng(3), &logs)?;
        softmax(logs.as_mut_slice()).map(drop)
    });
}
