//! What a refused parameter's message says.

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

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
            GammaPoisson::new(Gamma::from_rate(1.0, 2.0)?)?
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
