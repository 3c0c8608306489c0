//! The families of one number, and the functions of plain numbers.

use std::fmt::Debug;

use bartlett::log_weights::*;
use bartlett::prelude::*;
use bartlett::{ErrorKind, special};
use nalgebra::DVector;

use crate::properties::case::{Case, for_all};
use crate::properties::laws::{
    answer, divergence, has_nan, not_negative, numbers, score, supported, update,
};

const CASES: u32 = 500;

/// The tails are monotone probabilities, and the quantiles and the draws lie in the support.
fn tails<F>(case: &Case, family: &F, mut points: Vec<F::Point>)
where
    F: Tails<Point: Debug + PartialOrd> + Distribution<F::Point> + Debug,
{
    let (first, last) = (family.quantile(0.0).unwrap(), family.quantile(1.0).unwrap());
    assert_eq!(
        (family.inverse_sf(1.0), family.inverse_sf(0.0)),
        (Ok(first), Ok(last))
    );
    supported(case, family, &points[0]);
    let mut inside = vec![family.sample(&mut *case.rng())];
    for p in [case.probability(), case.size(), 0.45] {
        for (name, outcome) in [("p", family.quantile(p)), ("q", family.inverse_sf(p))] {
            let is_too_large = outcome
                .as_ref()
                .is_err_and(|e| e.kind() == ErrorKind::TooLarge);
            assert_eq!(
                outcome.is_ok() || is_too_large,
                (0.0..=1.0).contains(&p),
                "{family:?} at {p:e}"
            );
            inside.extend(answer(if is_too_large { "tail" } else { name }, outcome));
        }
    }
    assert!(
        inside.iter().all(|&x| first <= x && x <= last),
        "{family:?}: {inside:?}"
    );
    points.extend(inside);
    for x in points.extract_if(.., |x| has_nan(x)) {
        let values = [
            family.cdf(x),
            family.sf(x),
            family.ln_cdf(x),
            family.ln_sf(x),
        ];
        assert!(values.iter().all(|x| x.is_nan()), "{family:?}");
    }
    points.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let mut previous = (0.0, 1.0);
    for x in points {
        let values @ [cdf, sf, ln_cdf, ln_sf] = [
            family.cdf(x),
            family.sf(x),
            family.ln_cdf(x),
            family.ln_sf(x),
        ];
        let is_lawful = (cdf + sf - 1.0).abs() < 1e-15
            && cdf.min(sf) >= 0.0
            && (ln_cdf <= 0.0 && ln_sf <= 0.0)
            && (ln_cdf.exp() - cdf).abs() < 1e-14
            && (ln_sf.exp() - sf).abs() < 1e-14;
        assert!(is_lawful, "{family:?} at {x:?}: {values:?}");
        let is_monotone =
            cdf >= previous.0 * (1.0 - 1e-11) - 1e-300 && sf <= previous.1 * (1.0 + 1e-11) + 1e-300;
        assert!(
            is_monotone,
            "{family:?} at {x:?}: {values:?} after {previous:?}"
        );
        previous = (cdf, sf);
        score(family, &x, family.ln_density(&x));
        if x < first || x > last {
            assert_eq!(
                (family.density(&x), cdf),
                (0.0, f64::from(x > last)),
                "{family:?} at {x:?}"
            );
        }
    }
}

/// Writes a test of each constructor, with the calls that only some families have in brackets.
macro_rules! families {
    ($laws:ident; $($test:ident: $names:literal, $make:expr, [$($extra:ident)*];)*) => {$(
        #[test]
        fn $test() {
            let make: fn(&Case) -> bartlett::Result<_> = $make;
            for_all(CASES, |case| {
                let family = answer($names, make(case))?;
                $laws!(case, family);
                not_negative!(family; Option::<f64>::from(family.variance()));
                numbers!(family; family.mean(), family.mode(), family.entropy());
                $(extra!($extra, case, family, make);)*
                Some(())
            });
        }
    )*};
}

macro_rules! extra {
    (kl_divergence, $case:ident, $family:ident, $make:ident) => {
        for other in $make($case).iter().chain([&$family]) {
            divergence(&(&$family, other), $family.kl_divergence(other));
        }
    };
    (sample_ln, $case:ident, $family:ident, $make:ident) => {
        numbers!($family; $family.sample_ln(&mut *$case.rng()));
    };
    ($call:ident, $case:ident, $family:ident, $make:ident) => {
        numbers!($family; $family.$call());
    };
}

macro_rules! continuous {
    ($case:ident, $family:ident) => {
        let mut points = vec![$case.real(), $case.size(), $case.probability()];
        points.extend([0.0, -0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
        let p = $case.probability().abs().min(0.4);
        let quantiles = [0.0, p, 0.45, 0.7, 1.0].map(|p| $family.quantile(p).unwrap());
        let rising = |a: &f64, b: &f64| a <= b || a - b <= 1e-12 * a.abs() + 1e-320;
        assert!(quantiles.is_sorted_by(rising), "{:?} at {p:e}: {quantiles:?}", $family);
        for x in points.iter().chain(&quantiles) {
            let (value, slope) = $family.ln_pdf_with_gradient(*x);
            score(&$family, x, value);
            score(&$family, x, slope);
        }
        numbers!($family; $family.ln_normalizer());
        tails($case, &$family, points);
    };
}

families! { continuous;
    gaussian_from_variance: "mean variance", |c| Gaussian::from_variance(c.real(), c.size()), [kl_divergence std_dev precision];
    gaussian_from_std_dev: "mean std_dev", |c| Gaussian::from_std_dev(c.real(), c.size()), [kl_divergence precision];
    gaussian_from_precision: "mean precision", |c| Gaussian::from_precision(c.real(), c.size()), [kl_divergence std_dev];
    laplace: "location scale", |c| Laplace::new(c.real(), c.size()), [kl_divergence];
    log_normal: "mean_ln std_dev_ln", |c| LogNormal::new(c.real(), c.size()), [kl_divergence sample_ln mean_ln];
    continuous_uniform: "low high", |c| ContinuousUniform::new(c.real().min(c.real()), c.real().max(c.real())), [kl_divergence];
    gamma_from_rate: "shape rate", |c| Gamma::from_rate(c.size(), c.size()), [kl_divergence sample_ln mean_ln scale dof wishart_rate];
    gamma_from_scale: "shape scale", |c| Gamma::from_scale(c.size(), c.size()), [kl_divergence sample_ln mean_ln rate];
    gamma_from_dof: "dof wishart_rate", |c| Gamma::from_dof(c.size(), c.size()), [kl_divergence sample_ln mean_ln];
    inverse_gamma: "shape scale", |c| InverseGamma::new(c.size(), c.size()), [kl_divergence sample_ln mean_ln];
    chi_squared: "dof", |c| ChiSquared::new(c.size()), [kl_divergence sample_ln mean_ln];
    inverse_chi_squared: "dof", |c| InverseChiSquared::new(c.size()), [kl_divergence sample_ln mean_ln squared_scale];
    scaled_inverse_chi_squared: "dof variance", |c| InverseChiSquared::from_variance(c.size(), c.size()), [kl_divergence sample_ln mean_ln];
    beta: "a b", |c| Beta::new(c.size(), c.size()), [kl_divergence sample_ln mean_ln mean_ln_complement];
    t_from_scale: "dof location scale", |c| StudentT::from_scale(c.size(), c.real(), c.size()), [squared_scale];
    t_from_squared_scale: "dof location squared_scale", |c| StudentT::from_squared_scale(c.size(), c.real(), c.size()), [scale];
    fisher_f: "dof1 dof2", |c| FisherF::new(c.size(), c.size()), [];
}

/// A point of a discrete family, from any 64 bits.
trait FromBits {
    fn from_bits(bits: u64) -> Self;
}

macro_rules! from_bits {
    ($($point:ty: $convert:expr),*) => {$(
        impl FromBits for $point {
            fn from_bits(bits: u64) -> Self {
                $convert(bits)
            }
        }
    )*};
}

from_bits!(u64: |k| k, i64: |k| k as i64, usize: |k| k as usize, bool: |k| k % 2 == 1);

macro_rules! discrete {
    ($case:ident, $family:ident) => {
        let bits = [$case.count(), $case.count(), 0, 1, 1 << 63, u64::MAX];
        let points = bits.map(FromBits::from_bits);
        let (peak, entropy) = ($family.ln_pmf($family.mode()), $family.entropy());
        assert!(
            peak <= 0.0 && entropy >= -peak - 1e-11 && entropy < 50.0,
            "{:?}: {peak}, {entropy}",
            $family
        );
        assert!(
            points.iter().all(|&x| $family.ln_pmf(x) <= peak + 1e-11),
            "{:?}",
            $family
        );
        let draw = $family.sample(&mut *$case.rng());
        assert!($family.ln_pmf(draw) > -80.0, "{:?} draws {draw}", $family);
        tails($case, &$family, points.into());
    };
}

families! { discrete;
    bernoulli: "p", |c| Bernoulli::new(c.probability()), [kl_divergence];
    discrete_uniform: "high", |c| DiscreteUniform::new(c.real() as i64..=c.count() as i64), [kl_divergence];
    categorical: "weights", |c| Categorical::new(c.positives()), [kl_divergence probabilities];
    poisson: "rate", |c| Poisson::new(c.size()), [kl_divergence];
    binomial: "p", |c| Binomial::new(c.count(), c.probability()), [kl_divergence];
    negative_binomial: "successes p", |c| NegativeBinomial::new(c.size(), c.probability()), [kl_divergence];
    beta_binomial: "a b", |c| BetaBinomial::new(c.count(), c.size(), c.size()), [];
    hypergeometric: "marked draws", |c| Hypergeometric::new(c.count(), c.count(), c.count()), [];
}

#[test]
fn a_fit_converges_or_leaves_the_range_of_floats() {
    for_all(5 * CASES, |c| {
        let length = c.below(5);
        let gamma = Gamma::fit(&DVector::from_fn(length, |_, _| c.size()));
        let beta = Beta::fit(&DVector::from_fn(length, |_, _| c.probability()));
        for error in [gamma.as_ref().err(), beta.as_ref().err()]
            .into_iter()
            .flatten()
        {
            assert_ne!(error.kind(), ErrorKind::NotConverged);
        }
        answer("data fitted", gamma);
        answer("data fitted", beta).map(drop)
    });
}

#[test]
fn special_functions() {
    for_all(5 * CASES, |c| {
        let (x, a, b, dim) = (c.real(), c.size(), c.size(), c.count() as usize);
        let of_any = [
            special::ln_gamma(x),
            special::digamma(x),
            special::trigamma(x),
        ];
        let of_two = special::ln_beta(a, b);
        let of_many = [
            special::ln_multivariate_gamma(dim, a),
            special::multivariate_digamma(dim, a),
        ];
        not_negative!((); [special::ln_binomial(u64::MAX, c.count())]);
        numbers!((); special::ln_binomial(c.count(), c.count()));
        assert!(
            x <= 0.0 || of_any.iter().all(|y| y.is_nan() == x.is_nan()),
            "{x:e}: {of_any:?}"
        );
        assert!(!(a > 0.0 && b > 0.0 && of_two.is_nan()), "{a:e}, {b:e}");
        if a > 0.5 * dim as f64 {
            numbers!((dim, a); of_many);
        }
        Some(())
    });
}

#[test]
fn logs_of_weights() {
    for_all(CASES, |c| {
        let (list, lists) = (c.vector(), c.points());
        score(&(), &list, ln_sum_exp(&list));
        let (mut rows, mut columns, mut shares) = (lists.clone(), lists, list.clone());
        update(
            "ln_weights",
            list.clone().as_mut_slice(),
            normalize_ln_weights,
        );
        update("ln_weights", &mut rows, softmax_rows);
        update("ln_weights", &mut columns, softmax_columns);
        update("ln_weights", shares.as_mut_slice(), softmax);
        let index = answer("ln_weights", sample_ln_weights(&mut *c.rng(), &list))?;
        not_negative!(list; shares);
        assert!(
            shares[index] > 0.0 && (shares.sum() - 1.0).abs() < 1e-14,
            "{list:?}"
        );
        Some(())
    });
}
