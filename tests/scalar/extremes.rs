//! Every constructor and call on the whole range of floats: an error or a lawful value.

use bartlett::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::families::{
    CONSTRUCTORS, Continuous, SUMMARIES, WITH_DIVERGENCE, build, divergence, gaussian_gamma,
    gaussian_inverse_gamma,
};
use crate::support::{TestRng, rng};

const ROUNDS: usize = 1500;

/// A positive, finite float: a landmark, a moderate one, or one of any exponent.
fn magnitude(rng: &mut TestRng) -> f64 {
    let landmarks = [
        5e-324,
        1e-310,
        f64::MIN_POSITIVE,
        1e-17,
        0.5,
        1.0,
        2.0,
        1e22,
        1e308,
        f64::MAX,
    ];
    match rng.random_range(0..3) {
        0 => *landmarks.choose(rng).unwrap(),
        1 => rng.random_range(-8.0..8.0_f64).exp(),
        _ => f64::from_bits(rng.random_range(1..f64::INFINITY.to_bits())),
    }
}

fn magnitudes(rng: &mut TestRng, count: usize) -> Vec<f64> {
    (0..count).map(|_| magnitude(rng)).collect()
}

fn assert_lawful_at(family: &dyn Continuous, x: f64) {
    let (ln_pdf, gradient) = family.with_gradient(x);
    let (cdf, sf) = (family.cdf(x), family.sf(x));
    let (ln_cdf, ln_sf) = (family.ln_cdf(x), family.ln_sf(x));
    assert!(
        !ln_pdf.is_nan()
            && !gradient.is_nan()
            && cdf >= 0.0
            && sf >= 0.0
            && (cdf + sf - 1.0).abs() < 1e-15
            && ln_cdf <= 0.0
            && ln_sf <= 0.0,
        "{family:?} at {x:e}: {:?}",
        [ln_pdf, gradient, cdf, sf, ln_cdf, ln_sf]
    );
}

#[test]
fn whatever_constructs_answers_lawfully() {
    let rng = &mut rng(1);
    for (make, names) in CONSTRUCTORS {
        for _ in 0..ROUNDS {
            let Ok(family) = build(make, &magnitudes(rng, names.len())) else {
                continue;
            };
            for name in SUMMARIES {
                assert!(
                    !family.summary(name).is_some_and(f64::is_nan),
                    "{family:?}: {name}"
                );
            }
            let (x, p) = (magnitude(rng), magnitude(rng).min(0.4));
            let quantiles = [0.0, p, 0.45, 0.7, 1.0].map(|p| family.quantile(p).unwrap());
            let rising = |a: &f64, b: &f64| a <= b || a - b <= 1e-12 * a.abs() + 1e-320;
            assert!(
                quantiles.is_sorted_by(rising),
                "{family:?} at {p:e}: {quantiles:?}"
            );
            let draw = family.draw(rng);
            assert!(draw.is_finite(), "{family:?} draws {draw}");
            let others = [
                x,
                -x,
                0.0,
                -0.0,
                1.0,
                draw,
                f64::INFINITY,
                f64::NEG_INFINITY,
            ];
            for x in quantiles.into_iter().chain(others) {
                assert_lawful_at(&*family, x);
            }
            assert_lawful_at(&*family, family.inverse_sf(p).unwrap());
        }
    }
}

#[test]
fn a_divergence_is_never_negative() {
    let rng = &mut rng(2);
    for (make, arity) in WITH_DIVERGENCE {
        for _ in 0..10 * ROUNDS {
            let (first, second) = (magnitudes(rng, arity), magnitudes(rng, arity));
            if let Ok(value) = divergence(make, &first, &second) {
                assert!(value >= 0.0, "{make}{first:?} from {second:?}: {value}");
            }
        }
    }
}

#[test]
fn the_joint_priors_answer_lawfully() {
    let rng = &mut rng(3);
    for _ in 0..10 * ROUNDS {
        let args = magnitudes(rng, 4);
        let (first, second) = (
            gaussian_gamma(&args).unwrap(),
            gaussian_inverse_gamma(&args).unwrap(),
        );
        let draws = [first.sample(rng), second.sample(rng)];
        assert!(
            draws.iter().all(
                |(mean, spread)| mean.is_finite() && spread.is_normal() | spread.is_subnormal()
            )
        );
        let (x, y) = (magnitude(rng), magnitude(rng));
        let mut values = vec![first.entropy(), second.entropy(), first.ln_normalizer()];
        values.push(first.mean_marginal().cdf(x));
        for point in [
            (-x, y),
            (x, 0.0),
            (x, f64::INFINITY),
            (f64::INFINITY, y),
            draws[0],
            draws[1],
        ] {
            values.extend([first.ln_pdf(&point), second.ln_pdf(&point)]);
        }
        assert!(
            !values.iter().any(|value| value.is_nan()),
            "{args:?} at {x:e}, {y:e}: {values:?}"
        );
    }
}

#[test]
fn a_fit_converges_or_leaves_the_range_of_floats() {
    let rng = &mut rng(4);
    for round in 0..10 * ROUNDS {
        let data = magnitudes(rng, 2 + round % 3);
        let share = |x: &f64| (x / (1.0 + x)).min(1.0_f64.next_down());
        let shares: Vec<f64> = data.iter().map(share).collect();
        for error in [Gamma::fit(&data).err(), Beta::fit(&shares).err()]
            .into_iter()
            .flatten()
        {
            assert_ne!(error.kind(), bartlett::ErrorKind::NotConverged, "{data:?}");
        }
    }
}

#[test]
fn a_bad_argument_is_named() {
    for (make, names) in CONSTRUCTORS {
        for (position, &name) in names.iter().enumerate() {
            let mut refused = vec![f64::NAN, f64::NEG_INFINITY];
            if !(make.starts_with("StudentT") && name == "dof") {
                refused.push(f64::INFINITY);
            }
            if !["mean", "location"].contains(&name) {
                refused.extend([0.0, -1.5]);
            }
            for value in refused {
                let mut args = vec![2.5; names.len()];
                args[position] = value;
                let message = build(make, &args).unwrap_err().to_string();
                assert!(
                    message.starts_with(&format!("{name} is {value}, but must")),
                    "{message}"
                );
            }
        }
    }
}

#[test]
fn nan_gives_nan() {
    for (make, names) in CONSTRUCTORS {
        for value in [0.3, 1.0, 2.0, 1e5] {
            let (family, nan) = (build(make, &vec![value; names.len()]).unwrap(), f64::NAN);
            let (ln_pdf, gradient) = family.with_gradient(nan);
            let tails = [
                family.cdf(nan),
                family.sf(nan),
                family.ln_cdf(nan),
                family.ln_sf(nan),
            ];
            assert!(
                tails.iter().chain([&ln_pdf, &gradient]).all(|x| x.is_nan()),
                "{family:?}"
            );
            assert!(family.quantile(nan).is_err() && family.inverse_sf(1.5).is_err());
        }
    }
    let prior = gaussian_gamma(&[0.7, 1.9, 2.6, 0.3]).unwrap();
    assert!(prior.ln_pdf(&(f64::NAN, -1.0)).is_nan() && prior.ln_pdf(&(0.0, f64::NAN)).is_nan());
}

#[test]
fn the_density_at_an_end_of_the_support_is_its_limit() {
    let limits: [(&str, &[f64], f64, f64); 11] = [
        ("Gamma::from_rate", &[0.5, 3.0], 0.0, f64::INFINITY),
        ("Gamma::from_rate", &[1.0, 3.0], 0.0, 3.0),
        ("Gamma::from_rate", &[1.5, 3.0], 0.0, 0.0),
        ("InverseGamma::new", &[0.5, 3.0], 0.0, 0.0),
        ("Beta::new", &[1.0, 3.0], 0.0, 3.0),
        ("Beta::new", &[1.0, 3.0], 1.0, 0.0),
        ("Beta::new", &[3.0, 1.0], 1.0, 3.0),
        ("Beta::new", &[3.0, 0.5], 1.0, f64::INFINITY),
        ("FisherF::new", &[1.0, 7.0], 0.0, f64::INFINITY),
        ("FisherF::new", &[2.0, 7.0], 0.0, 1.0),
        ("FisherF::new", &[3.0, 7.0], 0.0, 0.0),
    ];
    for (make, args, x, limit) in limits {
        approx::assert_relative_eq!(
            build(make, args).unwrap().density(&x),
            limit,
            max_relative = 1e-15
        );
    }
}

#[test]
fn special_functions_take_their_limits() {
    use bartlett::special::*;
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let poles = [
        ln_gamma(0.0),
        ln_gamma(-3.0),
        -digamma(0.0),
        trigamma(-2.0),
        ln_beta(0.0, 1.0),
    ];
    assert_eq!(poles, [infinity; 5]);
    assert_eq!(
        [
            ln_gamma(infinity),
            digamma(infinity),
            -ln_beta(infinity, 2.0)
        ],
        [infinity; 3]
    );
    assert_eq!(
        [
            trigamma(infinity),
            ln_binomial(0, 0),
            ln_binomial(u64::MAX, u64::MAX)
        ],
        [0.0; 3]
    );
    assert_eq!(ln_binomial(3, 4), -infinity);
    assert!(
        [
            ln_gamma(nan),
            digamma(nan),
            trigamma(nan),
            ln_beta(nan, 1.0)
        ]
        .iter()
        .all(|x| x.is_nan())
    );
    assert!(
        [
            digamma(-1e300),
            ln_beta(-1.0, 2.0),
            ln_multivariate_gamma(4, 1.4)
        ]
        .iter()
        .all(|x| x.is_nan())
    );
    // Every term is ln a to rounding.
    let (dim, a) = (usize::MAX, 1e300_f64);
    approx::assert_relative_eq!(
        multivariate_digamma(dim, a),
        dim as f64 * a.ln(),
        max_relative = 1e-13
    );
}
