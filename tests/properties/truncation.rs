//! Truncated families, and draws in a box.

use std::fmt::Debug;

use bartlett::Result;
use bartlett::prelude::*;

use crate::properties::case::{Case, for_all};
use crate::properties::laws::{answer, not_negative, numbers, score};

const CASES: u32 = 300;

fn truncated<F: Continuous + Debug>(c: &Case, family: Result<F>) -> Option<Truncated<F>> {
    let ends = [c.real(), [c.real(), c.size(), f64::INFINITY][c.below(3)]];
    let (lower, upper) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
    let law = answer("lower upper", Truncated::new(family.ok()?, lower, upper))?;
    let draw = law.sample(&mut *c.rng());
    assert!(
        draw.is_finite() && (lower..=upper).contains(&draw),
        "{draw} from {law:?}"
    );
    let quantile = law.quantile(0.3).unwrap();
    assert!((lower..=upper).contains(&quantile), "{quantile} of {law:?}");
    for x in [draw, quantile, lower, upper] {
        score(&law, &x, law.ln_pdf(x));
        not_negative!(law; [law.cdf(x), law.sf(x), -law.ln_cdf(x), -law.ln_sf(x), -law.ln_mass()]);
    }
    Some(law)
}

#[test]
fn scalars() {
    for_all(CASES, |c| {
        truncated(c, StudentT::from_scale(c.size(), c.real(), c.size()));
        truncated(c, Gamma::from_rate(c.size(), c.size()));
        truncated(c, Beta::new(c.size(), c.size()));
        truncated(c, LogNormal::new(c.real(), c.size()));
        let law = truncated(c, Gaussian::from_std_dev(c.real(), c.size()))?;
        numbers!(law; law.mean(), law.mode(), law.entropy());
        not_negative!(law; [law.variance()]);
        Some(())
    });
}

fn assert_lawful(found: &BoxProbability) {
    not_negative!(found; [found.value, -found.ln_value, found.error]);
}

#[test]
fn boxes() {
    for_all(CASES, |c| {
        let dim = 1 + c.below(4);
        let (first, second) = (c.reals(dim), c.reals(dim));
        let (lower, upper) = (first.inf(&second), first.sup(&second));
        let accuracy = Accuracy::absolute(1e-3).with_budget(50_000);
        let factor = nalgebra::DMatrix::from_fn(dim, 2, |_, _| c.real());
        if let Ok(t) = DegenerateT::from_factor(c.size(), c.reals(dim), factor) {
            let outside = answer(
                "lower upper tolerance",
                t.outside_box_probability(&lower, &upper, accuracy),
            );
            outside.inspect(assert_lawful);
        }
        let gaussian = MultivariateGaussian::from_covariance(c.reals(dim), c.spd_of(dim)).ok()?;
        let outside = answer(
            "lower upper tolerance",
            gaussian.outside_box_probability(&lower, &upper, accuracy),
        );
        outside.inspect(assert_lawful);
        let mut x = match answer(
            "lower upper rate",
            gaussian.truncated_sampler(&lower, &upper),
        ) {
            Some(sampler) => sampler.sample(&mut *c.rng()),
            None => lower.clone(),
        };
        answer(
            "lower upper x",
            gaussian.truncated_sweep(&mut *c.rng(), &lower, &upper, &mut x),
        )?;
        assert!(
            lower <= x && x <= upper && x.iter().all(|x| x.is_finite()),
            "{x:?} from {gaussian:?}"
        );
        Some(())
    });
}
