//! No scalar call touches the heap.

use std::hint::black_box;

use bartlett::prelude::*;

use crate::scalar::families::{
    SUMMARIES, WITH_DIVERGENCE, divergence, examples, gaussian_inverse_gamma,
};
use crate::support::rng;

#[test]
fn no_call_allocates() {
    let (families, rng) = (examples(), &mut rng(1));
    let counted = allocation_counter::measure(|| {
        for family in &families {
            for x in [family.draw(rng), family.quantile(1e-200).unwrap(), 1e300] {
                black_box((family.with_gradient(x), family.cdf(x), family.ln_sf(x)));
            }
            black_box(SUMMARIES.map(|name| family.summary(name)));
        }
        for (make, _) in WITH_DIVERGENCE {
            black_box(divergence(make, &[0.7, 1.9, 2.6, 0.3], &[1.7, 0.9, 0.6, 2.3]).unwrap());
        }
        let prior = gaussian_inverse_gamma(&[0.7, 1.9, 2.6, 0.3]).unwrap();
        black_box((prior.ln_pdf(&prior.sample(rng)), prior.mean_marginal()));
        black_box((
            Gamma::fit(&[0.2, 0.7]).unwrap(),
            Beta::fit(&[0.2, 0.7]).unwrap(),
        ));
    });
    assert_eq!(counted.count_total, 0);
}
