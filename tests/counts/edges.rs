//! One table of edge cases, run over every one-dimensional family.

use std::fmt::Debug;

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::support::rng;

const POSITIVE: [f64; 10] = [
    5e-324,
    1e-300,
    1e-18,
    0.01,
    1.0,
    2.0,
    37.5,
    1e18,
    1e300,
    f64::MAX,
];
const LOCATIONS: [f64; 3] = [f64::MIN, -2.5, 1e300];
const COUNTS: [u64; 10] = [
    0,
    1,
    2,
    170,
    171,
    3000,
    1 << 30,
    (1 << 53) + 1,
    u64::MAX - 1,
    u64::MAX,
];
const INTEGERS: [i64; 6] = [i64::MIN, i64::MIN + 1, -1, 0, 6, i64::MAX];
const PROBABILITIES: [f64; 8] = [
    0.0,
    5e-324,
    1e-300,
    1e-17,
    0.3,
    0.5,
    1.0 - f64::EPSILON / 2.0,
    1.0,
];

/// Ascending points, inside and outside every continuous support.
fn reals() -> Vec<f64> {
    let negative = [f64::NEG_INFINITY, f64::MIN, -1.0, -5e-324, 0.0];
    negative
        .into_iter()
        .chain(POSITIVE)
        .chain([f64::INFINITY])
        .collect()
}

fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first
        .iter()
        .flat_map(|&a| second.iter().map(move |&b| (a, b)))
        .collect()
}

/// Whatever constructs gives lawful values at the ascending `points`.
fn check<F>(family: &F, points: &[F::Point])
where
    F: Tails<Point: Debug + PartialOrd> + Distribution<F::Point> + Debug,
{
    let mut previous = (0.0, 1.0);
    for &x in points {
        let (cdf, sf) = (family.cdf(x), family.sf(x));
        let values = [
            cdf,
            sf,
            family.ln_cdf(x),
            family.ln_sf(x),
            family.ln_density(&x),
        ];
        let is_lawful = (cdf + sf - 1.0).abs() < 1e-14
            && cdf >= previous.0 * (1.0 - 1e-11)
            && sf <= previous.1 * (1.0 + 1e-11) + 1e-300
            && cdf.min(sf) >= 0.0
            && (values[2].exp() - cdf)
                .abs()
                .max((values[3].exp() - sf).abs())
                < 1e-14
            && values[2] <= 0.0
            && values[3] <= 0.0
            && !values[4].is_nan()
            && family.density(&x) >= 0.0;
        assert!(
            is_lawful,
            "{family:?} at {x:?}: {values:?} after {previous:?}"
        );
        previous = (cdf, sf);
    }
    for p in [-1e-300, 1.0 + f64::EPSILON, f64::NAN, f64::INFINITY] {
        assert!(
            family
                .quantile(p)
                .unwrap_err()
                .to_string()
                .starts_with("p is ")
        );
        assert!(
            family
                .inverse_sf(p)
                .unwrap_err()
                .to_string()
                .starts_with("q is ")
        );
    }
    let (first, last) = (family.quantile(0.0).unwrap(), family.quantile(1.0).unwrap());
    assert_eq!(
        (family.inverse_sf(1.0), family.inverse_sf(0.0)),
        (Ok(first), Ok(last))
    );
    for p in PROBABILITIES {
        for outcome in [family.quantile(p), family.inverse_sf(p)] {
            match outcome {
                Ok(x) => assert!(first <= x && x <= last, "{family:?} at {p:e}: {x:?}"),
                Err(error) => assert_eq!(error.kind(), ErrorKind::TooLarge),
            }
        }
    }
    for x in points.iter().filter(|&&x| x < first || x > last) {
        assert_eq!(
            family.ln_density(x),
            f64::NEG_INFINITY,
            "{family:?} at {x:?}"
        );
        assert_eq!(family.cdf(*x), f64::from(*x > last), "{family:?} at {x:?}");
    }
    for x in family.sample_iter(rng(1)).take(20) {
        assert!(first <= x && x <= last, "{family:?} draws {x:?}");
    }
}

/// Checks each family that constructs, and that at least half of them do.
fn check_all<F>(
    families: impl IntoIterator<Item = Result<F>>,
    points: &[F::Point],
    more: impl Fn(&F),
) where
    F: Tails<Point: Debug + PartialOrd> + Distribution<F::Point> + Debug,
{
    let (mut tried, mut built) = (0, 0);
    for family in families.into_iter().inspect(|_| tried += 1).flatten() {
        check(&family, points);
        more(&family);
        built += 1;
    }
    assert!(2 * built >= tried, "{built} of {tried} construct");
}

/// Runs the table over a continuous family, and checks that NaN gives NaN.
macro_rules! continuous {
    ($($name:ident: $parameters:expr, $make:expr;)*) => {$(
        #[test]
        fn $name() {
            check_all($parameters.into_iter().map($make), &reals(), |family| {
                let x = f64::NAN;
                let values = [family.ln_pdf(x), family.cdf(x), family.sf(x), family.ln_cdf(x), family.ln_sf(x)];
                assert!(values.iter().all(|value| value.is_nan()), "{family:?}");
                assert!(!family.entropy().is_nan(), "{family:?}");
            });
        }
    )*};
}

continuous! {
    gaussian: pairs(&LOCATIONS, &POSITIVE), |(m, v)| Gaussian::from_variance(m, v);
    laplace: pairs(&LOCATIONS, &POSITIVE), |(m, b)| Laplace::new(m, b);
    gamma: pairs(&POSITIVE, &POSITIVE), |(a, b)| Gamma::from_rate(a, b);
    inverse_gamma: pairs(&POSITIVE, &POSITIVE), |(a, b)| InverseGamma::new(a, b);
    chi_squared: POSITIVE, ChiSquared::new;
    inverse_chi_squared: pairs(&POSITIVE, &POSITIVE), |(k, v)| InverseChiSquared::from_variance(k, v);
    beta: pairs(&POSITIVE, &POSITIVE), |(a, b)| Beta::new(a, b);
    student_t: pairs(&POSITIVE, &POSITIVE), |(k, s)| StudentT::from_scale(k, -2.5, s);
    fisher_f: pairs(&POSITIVE, &POSITIVE), |(k, l)| FisherF::new(k, l);
}

/// Runs the table over a discrete family, and checks its moments, its mode and its draws.
macro_rules! discrete {
    ($($name:ident: $parameters:expr, $make:expr, $points:expr;)*) => {$(
        #[test]
        fn $name() {
            check_all($parameters.into_iter().map($make), &$points, |family| {
                let (peak, entropy) = (family.ln_pmf(family.mode()), family.entropy());
                assert!(family.mean().is_finite() && family.variance() >= 0.0, "{family:?}");
                assert!(peak <= 0.0 && entropy >= -peak - 1e-11 && entropy < 50.0, "{family:?}: {peak} {entropy}");
                assert!($points.iter().all(|&x| family.ln_pmf(x) <= peak + 1e-11), "{family:?}");
                assert_eq!(family.kl_divergence(family), Ok(0.0), "{family:?}");
                let is_likely = |x| family.ln_pmf(x) > -80.0;
                assert!(family.sample_iter(rng(2)).take(20).all(is_likely), "{family:?}");
            });
        }
    )*};
}

discrete! {
    bernoulli: PROBABILITIES, Bernoulli::new, [false, true];
    discrete_uniform: pairs(&INTEGERS, &INTEGERS), |(a, b)| DiscreteUniform::new(a..=b), INTEGERS;
    categorical: pairs(&POSITIVE, &POSITIVE), |(a, b)| Categorical::new([0.0, a, 0.0, b, b, 0.0]),
        [0, 1, 2, 3, 4, 5, 6, usize::MAX];
    poisson: [0.0, 1.844e19].into_iter().chain(POSITIVE), Poisson::new, COUNTS;
    binomial: pairs(&COUNTS, &PROBABILITIES), |(n, p)| Binomial::new(n, p), COUNTS;
    negative_binomial: pairs(&POSITIVE[..8], &PROBABILITIES[1..]), |(r, p)| NegativeBinomial::new(r, p), COUNTS;
    beta_binomial: pairs(&[0, 1, 2, 3000], &pairs(&POSITIVE, &POSITIVE)).into_iter()
        .chain(pairs(&[u64::MAX], &pairs(&POSITIVE, &[1e-300, 1.0, 1e18]))),
        |(n, (a, b))| BetaBinomial::new(n, a, b), COUNTS;
    hypergeometric: pairs(&COUNTS, &pairs(&COUNTS, &COUNTS)).into_iter().filter(|&(n, (a, b))| a.max(b) <= n),
        |(n, (a, b))| Hypergeometric::new(n, a, b), COUNTS;
}

#[test]
fn an_invalid_parameter_is_named() {
    type Make = fn(f64) -> Result<()>;
    let table: [(&str, Make); 23] = [
        ("variance", |x| Gaussian::from_variance(1.0, x).map(drop)),
        ("scale", |x| Laplace::new(1.0, x).map(drop)),
        ("shape", |x| Gamma::from_rate(x, 2.0).map(drop)),
        ("rate", |x| Gamma::from_rate(2.0, x).map(drop)),
        ("scale", |x| InverseGamma::new(2.0, x).map(drop)),
        ("dof", |x| ChiSquared::new(x).map(drop)),
        ("dof", |x| InverseChiSquared::new(x).map(drop)),
        ("b", |x| Beta::new(2.0, x).map(drop)),
        ("scale", |x| StudentT::from_scale(3.0, 1.0, x).map(drop)),
        ("dof2", |x| FisherF::new(3.0, x).map(drop)),
        ("p", |x| Bernoulli::new(x).map(drop)),
        ("p", |x| Binomial::new(5, x).map(drop)),
        ("rate", |x| Poisson::new(x).map(drop)),
        ("successes", |x| NegativeBinomial::new(x, 0.5).map(drop)),
        ("p", |x| NegativeBinomial::new(2.0, x).map(drop)),
        ("a", |x| BetaBinomial::new(5, x, 2.0).map(drop)),
        ("b", |x| BetaBinomial::new(5, 2.0, x).map(drop)),
        ("weights[1]", |x| Categorical::new([1.0, x]).map(drop)),
        ("weights[0]", |x| Multinomial::new(5, [x, 1.0]).map(drop)),
        ("concentrations[1]", |x| Dirichlet::new([1.0, x]).map(drop)),
        ("concentrations[0]", |x| {
            DirichletMultinomial::new(5, [x, 1.0]).map(drop)
        }),
        ("counts[1]", |x| {
            Dirichlet::new([1.0, 2.0])?.posterior(&[0.0, x]).map(drop)
        }),
        ("exposure", |x| {
            GammaPoisson::new(Gamma::from_rate(1.0, 2.0)?)
                .predictive(x)
                .map(drop)
        }),
    ];
    for (name, make) in table {
        for value in [-0.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            let error = make(value).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfRange);
            assert!(
                error
                    .to_string()
                    .starts_with(&format!("{name} is {value}, but must ")),
                "{error}"
            );
        }
    }
}

#[test]
fn other_refusals_say_why() {
    let (low, high) = (3, 2);
    let table = [
        (
            DiscreteUniform::new(low..=high).map(drop),
            "high is 2, but must be at least 3",
        ),
        (
            Hypergeometric::new(5, 6, 1).map(drop),
            "marked is 6, but must be at most 5",
        ),
        (
            Hypergeometric::new(5, 1, 6).map(drop),
            "draws is 6, but must be at most 5",
        ),
        (
            Poisson::new(1e20).map(drop),
            "rate is 1e20, but must be at most 1.844e19",
        ),
        (
            NegativeBinomial::new(2.0, 0.0).map(drop),
            "p is 0, but must lie in (0, 1]",
        ),
        (
            NegativeBinomial::new(2.0, 1e-30).map(drop),
            "successes is 2 and p is 1e-30, but",
        ),
        (
            NegativeBinomial::new(1.0, 1e-18)
                .and_then(|f| f.inverse_sf(1e-30))
                .map(drop),
            "the count with a tail of 1e-30 exceeds",
        ),
        (
            Categorical::new([0.0, 0.0]).map(drop),
            "the sum of weights is 0",
        ),
        (
            Multinomial::new(1, [0.0; 0]).map(drop),
            "weights has dimension 0",
        ),
        (
            Dirichlet::new(vec![]).map(drop),
            "concentrations has dimension 0",
        ),
        (
            Dirichlet::new([f64::MAX; 2]).map(drop),
            "the sum of concentrations is inf",
        ),
    ];
    for (outcome, start) in table {
        let message = outcome.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}
