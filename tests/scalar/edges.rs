//! Named refusals, NaN, and the values at the ends of each support.

use crate::scalar::families::{CONSTRUCTORS, build, gaussian_gamma};

#[test]
fn a_bad_argument_is_named() {
    for (make, names) in CONSTRUCTORS {
        for (position, &name) in names.iter().enumerate() {
            let mut refused = vec![f64::NAN, f64::NEG_INFINITY];
            if !(make.starts_with("StudentT") && name == "dof") {
                refused.push(f64::INFINITY);
            }
            if !["mean", "mean_ln", "location"].contains(&name) {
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
fn a_uniform_needs_finite_ends_in_order() {
    let refusal = |ends: [f64; 2]| build("ContinuousUniform::new", &ends).unwrap_err();
    let messages = [[2.0, 2.0], [f64::NAN, 1.0], [0.0, f64::INFINITY]].map(refusal);
    assert_eq!(
        messages.map(|error| error.to_string()),
        [
            "high is 2, but must exceed low, which is 2",
            "low is NaN, but must be finite",
            "high is inf, but must be finite"
        ]
    );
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
    let limits: [(&str, &[f64], f64, f64); 14] = [
        ("LogNormal::new", &[0.5, 3.0], 0.0, 0.0),
        ("ContinuousUniform::new", &[-1.0, 3.0], -1.0, 0.25),
        ("ContinuousUniform::new", &[-1.0, 3.0], 3.0, 0.25),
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
