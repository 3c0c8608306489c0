//! Times the scalar, count and simplex families.

use std::hint::black_box;

use bartlett::nalgebra::{DVector, Scalar};
use bartlett::prelude::*;
use protocol::Bench;

fn main() {
    protocol::serve(|bench| time(bench).unwrap());
}

fn time(bench: &mut Bench) -> bartlett::Result<()> {
    let [a, b, c] = bench.family_parameters();
    let [i, j, k] = [a, b, c].map(|x| x as u64);
    let trials = bench.points as u64;
    match bench.variant.as_str() {
        "Gaussian" => continuous(bench, Gaussian::from_std_dev(a, b)?),
        "Laplace" => continuous(bench, Laplace::new(a, b)?),
        "LogNormal" => continuous(bench, LogNormal::new(a, b)?),
        "ContinuousUniform" => continuous(bench, ContinuousUniform::new(a, b)?),
        "Gamma" => continuous(bench, Gamma::from_rate(a, b)?),
        "InverseGamma" => continuous(bench, InverseGamma::new(a, b)?),
        "ChiSquared" => continuous(bench, ChiSquared::new(a)?),
        "InverseChiSquared" => continuous(bench, InverseChiSquared::new(a)?),
        "Beta" => continuous(bench, Beta::new(a, b)?),
        "StudentT" => continuous(bench, StudentT::from_scale(a, b, c)?),
        "FisherF" => continuous(bench, FisherF::new(a, b)?),
        "Binomial" => count(bench, Binomial::new(i, b)?),
        "Poisson" => count(bench, Poisson::new(a)?),
        "NegativeBinomial" => count(bench, NegativeBinomial::new(a, b)?),
        "Hypergeometric" => count(bench, Hypergeometric::new(i, j, k)?),
        "BetaBinomial" => count(bench, BetaBinomial::new(i, b, c)?),
        "Bernoulli" => one_dimensional(bench, Bernoulli::new(a)?, |x| x >= 1.0, f64::from),
        "DiscreteUniform" => {
            let family = DiscreteUniform::new(a as i64..=b as i64)?;
            one_dimensional(bench, family, |x| x as i64, |k| k as f64);
        }
        "Categorical" => {
            let family = Categorical::new(bench.class_weights())?;
            one_dimensional(bench, family, |x| x as usize, |k| k as f64);
        }
        "Dirichlet" => simplex(
            bench,
            Dirichlet::new(bench.class_weights())?,
            bench.class_shares(),
        ),
        "Multinomial" => {
            let family = Multinomial::new(trials, bench.class_weights())?;
            simplex(bench, family, bench.class_counts());
        }
        "DirichletMultinomial" => {
            let family = DirichletMultinomial::new(trials, bench.class_weights())?;
            simplex(bench, family, bench.class_counts());
        }
        family => panic!("no such family: {family}"),
    }
    Ok(())
}

fn continuous(bench: &mut Bench, family: impl Tails<Point = f64> + Distribution<f64>) {
    one_dimensional(bench, family, |x| x, |x| x);
}

fn count(bench: &mut Bench, family: impl Tails<Point = u64> + Distribution<u64>) {
    one_dimensional(bench, family, |x| x as u64, |k| k as f64);
}

fn one_dimensional<P: Copy>(
    bench: &mut Bench,
    family: impl Tails<Point = P> + Distribution<P>,
    point: impl Fn(f64) -> P,
    real: impl Fn(P) -> f64,
) {
    let hidden = || black_box(&family);
    match bench.work.as_str() {
        "ln_pdf" => bench.time_at_points("ln_pdf", point, |x| hidden().ln_density(&x)),
        "cdf" => bench.time_at_points("cdf", point, |x| hidden().cdf(x)),
        "quantile" => {
            bench.time_at_probabilities("quantile", |p| real(hidden().quantile(p).unwrap()))
        }
        _ => draws(bench, family),
    }
}

fn simplex<T: Scalar>(
    bench: &mut Bench,
    family: impl Density<Point = DVector<T>> + Distribution<DVector<T>>,
    points: Vec<Vec<T>>,
) {
    let points: Vec<_> = points.into_iter().map(DVector::from_vec).collect();
    match bench.work.as_str() {
        "ln_pdf" => bench.time_each("ln_pdf", &points, |x| black_box(&family).ln_density(x)),
        _ => draws(bench, family),
    }
}

fn draws<T>(bench: &mut Bench, family: impl Distribution<T>) {
    let (family, mut rng) = (black_box(family), ours::rng());
    bench.time_draws("sample", || family.sample(&mut rng));
}
