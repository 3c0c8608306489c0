//! The scalar, count and simplex families of statrs, and their samplers in rand_distr.

use std::hint::black_box;

use ::statrs::distribution::{self as statrs, Continuous, ContinuousCDF, Discrete, DiscreteCDF};
use nalgebra::DVector;
use protocol::Bench;
use rand::SeedableRng;
use rand::distr::{Distribution, Uniform};
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::weighted::{WeightedAliasIndex, WeightedIndex};

pub fn time(bench: &mut Bench) {
    if ["ln_pdf", "cdf", "quantile", "sample"].contains(&bench.work.as_str()) {
        time_statrs(bench);
        time_rand_distr(bench);
    }
}

fn time_statrs(bench: &mut Bench) {
    let [a, b, c] = bench.family_parameters();
    let [i, j, k] = [a, b, c].map(|x| x as u64);
    match bench.variant.as_str() {
        "Gaussian" => continuous(bench, statrs::Normal::new(a, b).unwrap()),
        "Laplace" => continuous(bench, statrs::Laplace::new(a, b).unwrap()),
        "LogNormal" => continuous(bench, statrs::LogNormal::new(a, b).unwrap()),
        "ContinuousUniform" => continuous(bench, statrs::Uniform::new(a, b).unwrap()),
        "Gamma" => continuous(bench, statrs::Gamma::new(a, b).unwrap()),
        "InverseGamma" => continuous(bench, statrs::InverseGamma::new(a, b).unwrap()),
        "ChiSquared" => continuous(bench, statrs::ChiSquared::new(a).unwrap()),
        "InverseChiSquared" => continuous(bench, statrs::InverseGamma::new(a / 2.0, 0.5).unwrap()),
        "Beta" => continuous(bench, statrs::Beta::new(a, b).unwrap()),
        "StudentT" => continuous(bench, statrs::StudentsT::new(b, c, a).unwrap()),
        "FisherF" => continuous(bench, statrs::FisherSnedecor::new(a, b).unwrap()),
        "Bernoulli" => count::<bool>(bench, statrs::Bernoulli::new(a).unwrap()),
        "Binomial" => count::<u64>(bench, statrs::Binomial::new(b, i).unwrap()),
        "Poisson" => count::<u64>(bench, statrs::Poisson::new(a).unwrap()),
        "NegativeBinomial" => count::<u64>(bench, statrs::NegativeBinomial::new(a, b).unwrap()),
        "Hypergeometric" => count::<u64>(bench, statrs::Hypergeometric::new(i, j, k).unwrap()),
        "Categorical" => {
            let family = statrs::Categorical::new(&bench.class_weights()).unwrap();
            count::<usize>(bench, family);
        }
        "DiscreteUniform" => {
            let family = &statrs::DiscreteUniform::new(a as i64, b as i64).unwrap();
            let ln_pmf = |k| black_box(family).ln_pmf(k);
            let cdf = |k| black_box(family).cdf(k);
            let quantile = |p| black_box(family).inverse_cdf(p) as f64;
            one_dimensional::<_, i64>(bench, family, |x| x as i64, ln_pmf, cdf, quantile);
        }
        "Dirichlet" => {
            let family = statrs::Dirichlet::new(bench.class_weights()).unwrap();
            simplex(bench, &family, bench.class_shares(), |f, x| f.ln_pdf(x));
        }
        "Multinomial" => {
            let family = statrs::Multinomial::new(bench.class_weights(), bench.points as u64);
            simplex(bench, &family.unwrap(), bench.class_counts(), |f, x| {
                f.ln_pmf(x)
            });
        }
        _ => {}
    }
}

fn time_rand_distr(bench: &mut Bench) {
    if bench.work != "sample" {
        return;
    }
    let [a, b, c] = bench.family_parameters();
    let [i, j, k] = [a, b, c].map(|x| x as u64);
    let gamma = |shape, scale| rand_distr::Gamma::new(shape, scale).unwrap();
    let name = "rand_distr";
    match bench.variant.as_str() {
        "Gaussian" => draws(bench, name, rand_distr::Normal::new(a, b).unwrap()),
        "LogNormal" => draws(bench, name, rand_distr::LogNormal::new(a, b).unwrap()),
        "ContinuousUniform" => draws(bench, name, Uniform::new(a, b).unwrap()),
        "Gamma" => draws(bench, name, gamma(a, 1.0 / b)),
        "InverseGamma" => draws(bench, name, gamma(a, 1.0 / b).map(f64::recip)),
        "ChiSquared" => draws(bench, name, rand_distr::ChiSquared::new(a).unwrap()),
        "InverseChiSquared" => draws(bench, name, gamma(a / 2.0, 2.0).map(f64::recip)),
        "Beta" => draws(bench, name, rand_distr::Beta::new(a, b).unwrap()),
        "StudentT" => {
            let standard = rand_distr::StudentT::new(a).unwrap();
            draws(bench, name, standard.map(|t| b + c * t));
        }
        "FisherF" => draws(bench, name, rand_distr::FisherF::new(a, b).unwrap()),
        "Bernoulli" => draws(bench, name, rand_distr::Bernoulli::new(a).unwrap()),
        "Binomial" => draws(bench, name, rand_distr::Binomial::new(i, b).unwrap()),
        "Poisson" => draws(bench, name, rand_distr::Poisson::new(a).unwrap()),
        "Hypergeometric" => draws(
            bench,
            name,
            rand_distr::Hypergeometric::new(i, j, k).unwrap(),
        ),
        "DiscreteUniform" => draws(
            bench,
            name,
            Uniform::new_inclusive(a as i64, b as i64).unwrap(),
        ),
        "Categorical" => {
            let weights = bench.class_weights();
            draws(
                bench,
                "rand_distr, search",
                WeightedIndex::new(&weights).unwrap(),
            );
            draws(
                bench,
                "rand_distr, alias",
                WeightedAliasIndex::new(weights).unwrap(),
            );
        }
        "Dirichlet" => {
            let family = rand_distr::multi::Dirichlet::new(&bench.class_weights()).unwrap();
            draws(bench, name, family);
        }
        _ => {}
    }
}

fn continuous<F>(bench: &mut Bench, family: F)
where
    F: Continuous<f64, f64> + ContinuousCDF<f64, f64> + Distribution<f64>,
{
    let ln_pdf = |x| black_box(&family).ln_pdf(x);
    let cdf = |x| black_box(&family).cdf(x);
    let quantile = |p| black_box(&family).inverse_cdf(p);
    one_dimensional(bench, &family, |x| x, ln_pdf, cdf, quantile);
}

fn count<Draw>(
    bench: &mut Bench,
    family: impl Discrete<u64, f64> + DiscreteCDF<u64, f64> + Distribution<Draw>,
) {
    let ln_pmf = |k| black_box(&family).ln_pmf(k);
    let cdf = |k| black_box(&family).cdf(k);
    let quantile = |p| black_box(&family).inverse_cdf(p) as f64;
    one_dimensional(bench, &family, |x| x as u64, ln_pmf, cdf, quantile);
}

fn one_dimensional<P: Copy, Draw>(
    bench: &mut Bench,
    sampler: impl Distribution<Draw>,
    point: impl Fn(f64) -> P,
    ln_pdf: impl Fn(P) -> f64,
    cdf: impl Fn(P) -> f64,
    quantile: impl Fn(f64) -> f64,
) {
    match bench.work.as_str() {
        "ln_pdf" => bench.time_at_points("statrs", point, ln_pdf),
        "cdf" => bench.time_at_points("statrs", point, cdf),
        "quantile" => bench.time_at_probabilities("statrs", quantile),
        _ => draws(bench, "statrs", sampler),
    }
}

fn simplex<T: nalgebra::Scalar, F: Distribution<DVector<T>>>(
    bench: &mut Bench,
    family: &F,
    points: Vec<Vec<T>>,
    ln_pdf: impl Fn(&F, &DVector<T>) -> f64,
) {
    let points: Vec<_> = points.into_iter().map(DVector::from_vec).collect();
    match bench.work.as_str() {
        "ln_pdf" => bench.time_each("statrs", &points, |x| ln_pdf(black_box(family), x)),
        _ => draws(bench, "statrs", family),
    }
}

fn draws<T>(bench: &mut Bench, call: &str, sampler: impl Distribution<T>) {
    let (sampler, mut rng) = (black_box(sampler), Xoshiro256PlusPlus::seed_from_u64(1));
    bench.time_draws(call, || sampler.sample(&mut rng));
}
