//! Code that is generic over a prior.

use bartlett::nalgebra::{DMatrix, Matrix2, Vector1, Vector2, dvector};
use bartlett::prelude::*;

/// Merged statistics give the predictive that observing gives. The last observation is held out.
fn check<P: Summarize>(prior: bartlett::Result<P>, data: [P::Observation; 4]) {
    let mut prior = prior.unwrap();
    let mut stats = prior.stats_of(&data[..1]).unwrap();
    P::merge_stats(&mut stats, &prior.stats_of(&data[1..2]).unwrap()).unwrap();
    P::push_stats(&mut stats, &data[2], 2.5).unwrap();
    let posterior = prior.posterior(&stats).unwrap();
    let predictive = posterior.predictive(&P::given(&data[3])).unwrap();
    for (x, weight) in data.iter().zip([1.0, 1.0, 2.5]) {
        prior.observe_weighted(x, weight).unwrap();
    }
    let got = P::ln_density_under(&predictive, &data[3]);
    let want = prior.ln_predictive(&data[3]);
    assert!(
        (got - want).abs() < 1e-12 * want.abs().max(1.0),
        "{got} for {want}"
    );
}

#[test]
fn every_kind_of_prior_summarises_and_scores() -> bartlett::Result<()> {
    let numbers = [5.1, 4.7, 6.3, 5.5];
    let gamma = Gamma::from_rate(2.0, 1.0)?;
    check(GaussianGamma::new(5.0, 0.5, gamma), numbers);
    check(KnownMean::new(5.0, gamma), numbers);
    check(
        KnownCovariance::new(Gaussian::from_variance(5.0, 4.0)?, 0.3),
        numbers,
    );

    let points = numbers.map(|x| Vector2::new(x, x * x));
    let wishart = Wishart::from_rate(4.0, Matrix2::identity())?;
    check(
        GaussianWishart::new([5.0, 25.0], 0.5, wishart.clone()),
        points,
    );
    check(KnownMean::new([5.0, 25.0], wishart), points);
    let dynamic = Wishart::from_rate(4.0, DMatrix::identity(2, 2))?;
    check(
        GaussianWishart::new(vec![5.0, 25.0], 0.5, dynamic),
        numbers.map(|x| dvector![x, x * x]),
    );

    let noise = InverseWishart::new(3.0, nalgebra::Matrix1::new(1.0))?;
    check(
        MatrixGaussianInverseWishart::new(Vector2::zeros(), Matrix2::identity(), noise),
        numbers.map(|x| (Vector2::new(1.0, x), Vector1::new(x * x))),
    );

    let counts = [[3.0, 1.0], [0.0, 2.0], [5.0, 5.0], [2.0, 4.0]];
    check(Beta::new(1.5, 2.0), counts);
    check(Dirichlet::new([1.5, 2.0]), counts.map(Vector2::from));
    check(
        GammaPoisson::new(gamma),
        [(3, 1.0), (0, 0.5), (7, 2.0), (4, 1.5)],
    );
    Ok(())
}

#[test]
fn counts_that_are_not_whole_have_no_mass() {
    let predictive = Beta::new(1.5, 2.0).unwrap().predictive(3).unwrap();
    for counts in [[1.5, 2.0], [-1.0, 3.0], [1.0, 1.0]] {
        assert_eq!(
            Beta::ln_density_under(&predictive, &counts),
            f64::NEG_INFINITY
        );
    }
}
