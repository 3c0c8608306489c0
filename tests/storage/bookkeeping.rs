//! A loaded prior or statistic refuses what the first would have refused.

use bartlett::nalgebra::{DVector, dmatrix, dvector};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::storage::sample::{Storable, reloaded};

/// Each outlier alone could be taken back out with nine digits left, but not all of them.
const OUTLIERS: [f64; 3] = [1e17, 1e9, 1e3];

/// Takes the outliers in and out again, and compares a value that is reloaded at every step.
fn assert_same_refusal<T: Storable + Clone>(
    mut kept: T,
    add: impl Fn(&mut T, f64) -> Result<()>,
    take: impl Fn(&mut T, f64) -> Result<()>,
) {
    for x in [0.3, -1.2, 0.8, 1.9].into_iter().chain(OUTLIERS) {
        add(&mut kept, x).unwrap();
    }
    let mut stored = kept.clone();
    let outcomes = OUTLIERS.map(|x| {
        stored = reloaded(&stored);
        let outcome = take(&mut kept, x).map_err(|error| error.kind());
        assert_eq!(take(&mut stored, x).map_err(|error| error.kind()), outcome);
        outcome
    });
    assert_eq!(
        outcomes[..2],
        [Ok(()), Err(ErrorKind::Cancellation)],
        "{kept:?}"
    );
}

fn assert_prior_refuses<P: ConjugatePrior + Storable>(prior: P, at: fn(f64) -> P::Observation) {
    assert_same_refusal(prior, |p, x| p.observe(&at(x)), |p, x| p.forget(&at(x)));
}

fn point(x: f64) -> DVector<f64> {
    dvector![x, x.sin()]
}

#[test]
fn priors_keep_their_error_bounds() -> Result<()> {
    let (gamma, matrix) = (Gamma::from_rate(2.7, 1.9)?, dmatrix![1.6, -0.3; -0.3, 0.9]);
    let inverse = InverseWishart::new(4.5, &matrix)?;
    assert_prior_refuses(
        GaussianWishart::new(point(0.1), 0.3, inverse.inverse())?,
        point,
    );
    assert_prior_refuses(
        DiagonalGaussianGamma::new(point(0.1), 0.3, 2.7, [0.6, 2.3])?,
        point,
    );
    assert_prior_refuses(SphericalGaussianGamma::new(point(0.1), 0.3, gamma)?, point);
    assert_prior_refuses(KnownMean::new(point(0.1), inverse.clone())?, point);
    assert_prior_refuses(KnownMean::new(0.1, gamma)?, |x| x);
    assert_prior_refuses(GaussianGamma::new(0.1, 0.3, gamma)?, |x| x);
    let variance = InverseGamma::new(2.7, 1.9)?;
    assert_prior_refuses(GaussianInverseGamma::new(0.1, 0.3, variance)?, |x| x);
    let regression = MatrixGaussianInverseWishart::new(matrix.clone(), matrix, inverse)?;
    assert_prior_refuses(regression, |x| (point(x), point(x.cos())));
    Ok(())
}

#[test]
fn statistics_keep_their_error_bounds() -> Result<()> {
    assert_same_refusal(ScalarStats::new(), |s, x| s.push(x), |s, x| s.remove(x));
    assert_same_refusal(
        GaussianStats::new(2)?,
        |s, x| s.push(&point(x)),
        |s, x| s.remove(&point(x)),
    );
    assert_same_refusal(
        DiagonalStats::new(2)?,
        |s, x| s.push(&point(x)),
        |s, x| s.remove(&point(x)),
    );
    assert_same_refusal(
        RegressionStats::new(2, 1)?,
        |s, x| s.push(&point(x), &[x.cos()]),
        |s, x| s.remove(&point(x), &[x.cos()]),
    );
    Ok(())
}

#[test]
fn the_greatest_weight_is_remembered() -> Result<()> {
    // The points lie at the known mean, so only the weights cancel.
    assert_same_refusal(
        KnownMean::new(0.0, Gamma::from_rate(2.7, 1.9)?)?,
        |p, x| p.observe_weighted(0.0, x * x * 1e-8),
        |p, x| p.forget_weighted(0.0, x * x * 1e-8),
    );
    assert_same_refusal(
        KnownCovariance::new(Gaussian::from_variance(0.0, 1.9)?, 0.7)?,
        |p, x| p.observe_weighted(x.sin(), x * x * 1e-8),
        |p, x| p.forget_weighted(x.sin(), x * x * 1e-8),
    );
    Ok(())
}

#[test]
fn what_a_great_count_has_rounded_off_comes_back() -> Result<()> {
    let mut classes = Dirichlet::new(vec![0.3, 1.7])?;
    classes.observe(&[1e8, 0.0])?;
    classes = reloaded(&classes);
    classes.forget(&[1e8, 0.0])?;
    assert_eq!(classes.concentrations().as_slice(), [0.3, 1.7]);

    let mut chance = Beta::new(0.3, 1.7)?;
    chance.observe(&[1e8, 1e7])?;
    chance = reloaded(&chance);
    chance.forget(&[1e8, 1e7])?;
    assert_eq!(chance, Beta::new(0.3, 1.7)?);

    let mut pair = GammaPoisson::new(Gamma::from_rate(0.3, 1.7)?)?;
    pair.observe(100_000_000, 1e8)?;
    pair = reloaded(&pair);
    pair.forget(100_000_000, 1e8)?;
    assert_eq!((pair.gamma().shape(), pair.gamma().rate()), (0.3, 1.7));
    Ok(())
}

#[test]
fn what_a_far_guess_has_rounded_off_comes_back() -> Result<()> {
    let mut model = MatrixGaussianInverseWishart::new(
        dmatrix![1e9; -3e8],
        dmatrix![1.6e20, -0.3e20; -0.3e20, 0.9e20],
        InverseWishart::new(4.5, dmatrix![0.7])?,
    )?;
    // Both rows lie on the plane y = 0.3 x₁ − 1.1 x₂.
    for x in [point(0.9), point(-2.5)] {
        model.observe(&x, &[0.3 * x[0] - 1.1 * x[1]])?;
        model = reloaded(&model);
    }
    let error = (model.coefficients() - dmatrix![0.3; -1.1]).amax();
    assert!(error < 1e-10, "{error:e}");
    Ok(())
}

#[test]
fn what_a_batch_has_rounded_off_comes_back() -> Result<()> {
    let mut tally = CountStats::from_rows(&dmatrix![0.3, 1.0; 1e8, 1.0])?;
    tally = reloaded(&tally);
    let mut chance = Beta::new(0.5, 0.5)?.posterior(&tally)?;
    chance.forget(&[1e8, 1.0])?;
    assert_eq!(chance, Beta::new(0.8, 1.5)?);

    let events = reloaded(&PoissonStats::from_exposures(&[1, 1], &[0.3, 1e8])?);
    let mut pair = GammaPoisson::new(Gamma::from_rate(0.5, 0.5)?)?.posterior(&events)?;
    pair.forget(1, 1e8)?;
    assert_eq!(pair.gamma().rate(), 0.8);
    Ok(())
}
