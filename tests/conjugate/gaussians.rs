//! The Gaussian pairs under the laws, and each scalar pair beside its matrix pair.

use approx::assert_relative_eq;
use bartlett::conjugate::Scatter;
use bartlett::nalgebra::{DMatrix, DVector, Dyn, Matrix1, U1, Vector1, dvector, matrix};
use bartlett::prelude::*;

use crate::conjugate::laws::Model;
use crate::support::{inputs, rng};

const NUMBERS: [f64; 6] = [0.3, -1.9, 2.4, 0.8, -0.2, 1.1];

fn spd(seed: u64) -> Spd {
    Spd::new(inputs::positive_definite(&mut rng(seed), 3)).unwrap()
}

fn vector(seed: u64) -> DVector<f64> {
    inputs::vector(&mut rng(seed), 3)
}

fn check_vector_pair<P, S, T>(
    name: &str,
    prior: P,
    unknowns: [T; 2],
    ln_prior: impl Fn(&P, &T) -> f64,
    model: impl Fn(&T) -> bartlett::Result<MultivariateGaussian>,
) where
    S: Scatter<Dyn>,
    P: ConjugatePrior<Stats = VectorStats<Dyn, S>, Observation = DVector<f64>, Given = ()>,
    P::Predictive: Density<Point = DVector<f64>>,
{
    Model {
        name,
        prior,
        data: (20..27).map(vector).collect(),
        invalid: vec![
            dvector![1.0, f64::NAN, 0.0],
            dvector![0.0, 0.0, f64::INFINITY],
            dvector![1.0, 2.0],
        ],
        unknowns: unknowns.into(),
        stats: &|batch| {
            let columns = DMatrix::from_fn(3, batch.len(), |i, j| batch[j].0[i]);
            let weights: Vec<_> = batch.iter().map(|&(_, weight)| weight).collect();
            VectorStats::from_weighted_columns(&columns, &weights).unwrap()
        },
        ln_prior: &ln_prior,
        ln_likelihood: &|unknown, x| model(unknown).unwrap().ln_pdf(x),
        split: &|x| ((), x.clone()),
    }
    .check();
}

fn check_scalar_pair<P, T>(
    name: &str,
    prior: P,
    unknowns: [T; 2],
    ln_prior: impl Fn(&P, &T) -> f64,
    model: impl Fn(&T) -> bartlett::Result<Gaussian>,
) where
    P: ConjugatePrior<Stats = ScalarStats, Observation = f64, Given = ()>,
    P::Predictive: Density<Point = f64>,
{
    Model {
        name,
        prior,
        data: NUMBERS.into(),
        invalid: vec![f64::NAN, f64::NEG_INFINITY],
        unknowns: unknowns.into(),
        stats: &|batch| {
            let (data, weights): (Vec<f64>, Vec<f64>) = batch.iter().map(|&(&x, w)| (x, w)).unzip();
            ScalarStats::from_weighted_slice(&data, &weights).unwrap()
        },
        ln_prior: &ln_prior,
        ln_likelihood: &|unknown, &x| model(unknown).unwrap().ln_pdf(x),
        split: &|&x| ((), x),
    }
    .check();
}

#[test]
fn the_vector_pairs_obey_the_laws() -> bartlett::Result<()> {
    let (wishart, mean) = (Wishart::from_scale(3.4, spd(1))?, vector(2));
    let pairs = || [(vector(3), spd(4)), (vector(5), spd(6))];
    let prior = GaussianWishart::new(&mean, 0.7, wishart.clone())?;
    check_vector_pair(
        "Gaussian–Wishart",
        prior,
        pairs(),
        GaussianWishart::ln_pdf,
        |(m, y)| MultivariateGaussian::from_precision(m, y),
    );
    let prior = GaussianInverseWishart::new(&mean, 0.7, wishart.inverse())?;
    check_vector_pair(
        "Gaussian–inverse-Wishart",
        prior,
        pairs(),
        GaussianInverseWishart::ln_pdf,
        |(m, y)| MultivariateGaussian::from_covariance(m, y),
    );

    let prior = DiagonalGaussianGamma::new(&mean, 0.7, 1.3, [0.4, 2.0, 1.7])?;
    let unknowns = [
        (vector(3), dvector![0.5, 1.2, 3.0]),
        (vector(5), dvector![2.5, 0.2, 0.9]),
    ];
    check_vector_pair(
        "diagonal",
        prior,
        unknowns,
        DiagonalGaussianGamma::ln_pdf,
        |(m, r)| MultivariateGaussian::from_precision(m, DMatrix::from_diagonal(r)),
    );
    let prior = SphericalGaussianGamma::new(&mean, 0.7, Gamma::from_scale(1.3, 0.6)?)?;
    check_vector_pair(
        "spherical",
        prior,
        [(vector(3), 0.4), (vector(5), 1.9)],
        SphericalGaussianGamma::ln_pdf,
        |(m, r)| MultivariateGaussian::from_precision(m, DMatrix::identity(3, 3) * *r),
    );

    check_vector_pair(
        "known mean, Wishart",
        KnownMean::new(&mean, wishart.clone())?,
        [spd(4), spd(6)],
        |pair, y| pair.prior().ln_pdf(y),
        |y| MultivariateGaussian::from_precision(&mean, y),
    );
    check_vector_pair(
        "known mean, inverse Wishart",
        KnownMean::new(&mean, wishart.inverse())?,
        [spd(4), spd(6)],
        |pair, y| pair.prior().ln_pdf(y),
        |y| MultivariateGaussian::from_covariance(&mean, y),
    );
    for (spread, noise) in [
        (spd(7), spd(8)),
        (spd(7).inverse(), spd(8)),
        (spd(7), spd(8).inverse()),
    ] {
        let prior = KnownCovariance::new(
            MultivariateGaussian::from_covariance(&mean, spread)?,
            &noise,
        )?;
        check_vector_pair(
            "known covariance",
            prior,
            [vector(3), vector(5)],
            |pair, m| pair.prior().ln_pdf(m),
            |m| MultivariateGaussian::from_covariance(m, &noise),
        );
    }
    Ok(())
}

#[test]
fn the_scalar_pairs_obey_the_laws() -> bartlett::Result<()> {
    let (gamma, inverse) = (Gamma::from_scale(1.3, 0.6)?, InverseGamma::new(1.3, 0.6)?);
    let (pairs, spreads) = ([(0.4, 1.7), (-1.2, 0.3)], [1.7, 0.3]);
    check_scalar_pair(
        "Gaussian–gamma",
        GaussianGamma::new(0.5, 0.7, gamma)?,
        pairs,
        GaussianGamma::ln_pdf,
        |&(m, r)| Gaussian::from_precision(m, r),
    );
    check_scalar_pair(
        "Gaussian–inverse-gamma",
        GaussianInverseGamma::new(0.5, 0.7, inverse)?,
        pairs,
        GaussianInverseGamma::ln_pdf,
        |&(m, v)| Gaussian::from_variance(m, v),
    );
    check_scalar_pair(
        "known mean, gamma",
        KnownMean::new(0.5, gamma)?,
        spreads,
        |pair, &r| pair.prior().ln_pdf(r),
        |&r| Gaussian::from_precision(0.5, r),
    );
    check_scalar_pair(
        "known mean, inverse gamma",
        KnownMean::new(0.5, inverse)?,
        spreads,
        |pair, &v| pair.prior().ln_pdf(v),
        |&v| Gaussian::from_variance(0.5, v),
    );
    check_scalar_pair(
        "known mean, inverse χ²",
        KnownMean::new(0.5, InverseChiSquared::from_variance(2.6, 1.9)?)?,
        spreads,
        |pair, &v| pair.prior().ln_pdf(v),
        |&v| Gaussian::from_variance(0.5, v),
    );
    check_scalar_pair(
        "known variance",
        KnownCovariance::new(Gaussian::from_precision(0.5, 0.3)?, 1.6)?,
        [0.4, -1.2],
        |pair, &m| pair.prior().ln_pdf(m),
        |&m| Gaussian::from_variance(m, 1.6),
    );
    Ok(())
}

#[track_caller]
fn assert_same_pair<S, M>(scalar: S, matrix: M)
where
    S: ConjugatePrior<Stats = ScalarStats, Observation = f64>,
    M: ConjugatePrior<Stats = GaussianStats<U1>, Observation = Vector1<f64>>,
{
    let stats = ScalarStats::from_slice(&NUMBERS).unwrap();
    let evidence = matrix.ln_evidence(&stats.clone().into()).unwrap();
    assert_relative_eq!(
        scalar.ln_evidence(&stats).unwrap(),
        evidence,
        max_relative = 1e-13
    );
    let (mut scalar, mut matrix) = (
        scalar.posterior(&stats).unwrap(),
        matrix.posterior(&stats.into()).unwrap(),
    );
    for x in NUMBERS {
        scalar.forget(&x).unwrap();
        matrix.forget(&[x].into()).unwrap();
        assert_relative_eq!(
            scalar.ln_predictive(&x),
            matrix.ln_predictive(&[x].into()),
            max_relative = 1e-13
        );
    }
}

#[test]
fn each_scalar_pair_is_its_matrix_pair_in_one_dimension() -> bartlett::Result<()> {
    let (gamma, wishart) = (
        Gamma::from_dof(2.6, 1.4)?,
        Wishart::from_rate(2.6, matrix![1.4])?,
    );
    let inverse = InverseGamma::new(1.3, 0.7)?;
    assert_same_pair(
        GaussianGamma::new(0.5, 0.7, gamma)?,
        GaussianWishart::new([0.5], 0.7, wishart.clone())?,
    );
    assert_same_pair(
        GaussianInverseGamma::new(0.5, 0.7, inverse)?,
        GaussianInverseWishart::new([0.5], 0.7, wishart.inverse())?,
    );
    assert_same_pair(
        KnownMean::new(0.5, gamma)?,
        KnownMean::new([0.5], wishart.clone())?,
    );
    assert_same_pair(
        KnownMean::new(0.5, inverse)?,
        KnownMean::new([0.5], wishart.inverse())?,
    );
    assert_same_pair(
        KnownMean::new(0.5, InverseChiSquared::from_variance(2.6, 1.4 / 2.6)?)?,
        KnownMean::new([0.5], wishart.inverse())?,
    );
    assert_same_pair(
        KnownCovariance::new(Gaussian::from_variance(0.5, 2.2)?, 1.6)?,
        KnownCovariance::new(
            MultivariateGaussian::from_covariance([0.5], Matrix1::new(2.2))?,
            Matrix1::new(1.6),
        )?,
    );
    Ok(())
}

#[test]
fn a_diagonal_prior_is_a_scalar_one_on_each_axis() -> bartlett::Result<()> {
    let (location, rates) = ([0.5, -1.0], [0.4, 2.0]);
    let prior = DiagonalGaussianGamma::new(location, 0.7, 2.3, rates)?;
    for axis in 0..2 {
        let scalar = GaussianGamma::new(location[axis], 0.7, Gamma::from_rate(2.3, rates[axis])?)?;
        let (spread, mode) = (prior.variance().unwrap(), prior.mode().unwrap());
        assert_relative_eq!(prior.mean().1[axis], scalar.mean().1);
        assert_relative_eq!(mode.1[axis], scalar.mode().unwrap().1);
        assert_relative_eq!(
            spread.0[axis],
            scalar.variance().unwrap().0,
            max_relative = 1e-14
        );
        assert_relative_eq!(
            spread.1[axis],
            scalar.variance().unwrap().1,
            max_relative = 1e-14
        );
        assert_relative_eq!(
            prior.mean_marginal().marginal(axis)?.cdf(0.2),
            scalar.mean_marginal().cdf(0.2),
            max_relative = 1e-14
        );
    }
    Ok(())
}

#[test]
fn a_product_of_ts_is_its_marginals() -> bartlett::Result<()> {
    let rng = &mut rng(9);
    for dof in [0.4, 5.0, 1e18, f64::INFINITY] {
        let t = ProductT::from_squared_scales(
            dof,
            inputs::vector(rng, 5),
            inputs::positive_vector(rng, 5),
        )?;
        let total = |f: &dyn Fn(usize, StudentT) -> f64| {
            (0..5).map(|i| f(i, t.marginal(i).unwrap())).sum::<f64>()
        };
        assert_relative_eq!(
            t.entropy(),
            total(&|_, axis| axis.entropy()),
            max_relative = 1e-13
        );
        assert_relative_eq!(t.ln_normalizer(), t.ln_pdf(&t.mode()), max_relative = 1e-13);
        assert_eq!(t.variances().map(|v| v[2]), t.marginal(2)?.variance());

        let mut points = inputs::matrix(rng, 5, 700);
        points[(1, 600)] = 1e200;
        let (by_columns, by_rows) = (
            t.ln_pdf_columns(&points)?,
            t.ln_pdf_rows(&points.transpose())?,
        );
        for (j, x) in points.column_iter().enumerate() {
            let want = total(&|i, axis| axis.ln_pdf(x[i]));
            for got in [t.ln_pdf(&x), by_columns[j], by_rows[j]] {
                assert_relative_eq!(got, want, max_relative = 1e-13);
            }
        }
    }
    Ok(())
}
