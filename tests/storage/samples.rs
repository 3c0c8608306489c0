//! One value of each type, and of each convention that changes how it is stored.

use bartlett::Result;
use bartlett::linalg::{Diagonal, LowRank, Spherical};
use bartlett::nalgebra::{Const, DMatrix, DVector, dmatrix, dvector};
use bartlett::prelude::*;

use crate::storage::sample::{Sample, family, other};

type Named = Vec<(&'static str, Sample)>;

const POINT: [f64; 3] = [0.4, -1.3, 2.2];

/// Those of the rows of [`data`] in the statistics.
pub const WEIGHTS: [f64; 6] = [1.0, 0.5, 2.5, 1.5, 0.25, 3.0];

fn centre() -> DVector<f64> {
    dvector![0.7, -1.9, 1.1]
}

fn positives() -> DVector<f64> {
    dvector![0.6, 2.3, 1.7]
}

fn dense() -> DMatrix<f64> {
    dmatrix![2.1, 0.4, -0.7; 0.4, 1.3, 0.2; -0.7, 0.2, 3.4]
}

fn small() -> DMatrix<f64> {
    dmatrix![1.6, -0.3; -0.3, 0.9]
}

pub fn tall() -> DMatrix<f64> {
    dmatrix![0.8, -0.5; 1.4, 0.3; -0.6, 2.1]
}

pub fn data() -> DMatrix<f64> {
    dmatrix![0.3, -1.2, 2.5; 1.9, 0.4, 0.7; -0.8, -2.6, 1.3; 1.1, -0.9, -0.4; 0.2, 0.6, 3.1; 2.4, -1.7, 0.9]
}

fn spd() -> Spd {
    Spd::new(dense() * 1.3).unwrap()
}

/// A filter or a smoother after two steps.
fn tracked<T>(
    mut tracker: T,
    observe: fn(&mut T, &DMatrix<f64>, &MultivariateGaussian, &[f64; 2]) -> Result<f64>,
    advance: fn(&mut T, &DMatrix<f64>, &DegenerateGaussian) -> Result<()>,
) -> Result<T> {
    let noise = MultivariateGaussian::from_covariance([0.0; 2], small())?;
    let disturbance = DegenerateGaussian::from_factor(centre(), tall())?;
    for y in [[0.4, -1.3], [2.2, f64::NAN]] {
        advance(&mut tracker, &(dense() / 3.0), &disturbance)?;
        observe(&mut tracker, &tall().transpose(), &noise, &y)?;
    }
    Ok(tracker)
}

fn just_after_a_vague_reading() -> Result<KalmanSmoother> {
    let mut smoother = KalmanSmoother::new(&SphericalGaussian::from_variance(centre(), 1e12)?);
    smoother.advance(&dense(), &SphericalGaussian::from_variance(centre(), 1.0)?)?;
    let noise = MultivariateGaussian::from_covariance([0.0; 2], small())?;
    smoother.observe(&tall().transpose(), &noise, &[0.4, -1.3])?;
    Ok(smoother)
}

pub fn all() -> Named {
    let groups = [
        scalars(),
        counts(),
        structures(),
        vectors(),
        matrices(),
        mixtures(),
        priors(),
        statistics(),
    ];
    groups.into_iter().flat_map(Result::unwrap).collect()
}

#[rustfmt::skip]
fn scalars() -> Result<Named> {
    fn at<T: crate::storage::sample::Storable + Density<Point = f64> + Distribution<f64>>(value: T) -> Sample {
        family(value, |f| f.ln_density(&0.6))
    }
    let (gamma, inverse) = (Gamma::from_scale(2.7, 0.3)?, InverseGamma::new(2.7, 1.9)?);
    Ok(vec![
        ("beta", at(Beta::new(2.7, 0.8)?)),
        ("chi_squared", at(ChiSquared::new(3.3)?)),
        ("continuous_uniform", at(ContinuousUniform::new(-0.4, 1.9)?)),
        ("fisher_f", at(FisherF::new(3.3, 7.1)?)),
        ("gamma_by_rate", at(Gamma::from_rate(2.7, 1.9)?)),
        ("gamma_by_scale", at(gamma)),
        ("gaussian_by_precision", at(Gaussian::from_precision(-0.4, 1.9)?)),
        ("gaussian_by_std_dev", at(Gaussian::from_std_dev(-0.4, 1.9)?)),
        ("gaussian_by_variance", at(Gaussian::from_variance(-0.4, 1.9)?)),
        ("inverse_chi_squared", at(InverseChiSquared::new(4.9)?)),
        ("inverse_chi_squared_scaled", at(InverseChiSquared::from_variance(4.9, 1.7)?)),
        ("inverse_gamma", at(inverse)),
        ("laplace", at(Laplace::new(-0.4, 1.9)?)),
        ("log_normal", at(LogNormal::new(-0.4, 1.9)?)),
        ("student_t_by_squared_scale", at(StudentT::from_squared_scale(4.5, -0.4, 2.0)?)),
        ("student_t_infinite", at(StudentT::from_scale(f64::INFINITY, -0.4, 1.9)?)),
        ("truncated_gamma", at(Truncated::new(gamma, -1.0, 0.9)?)),
        ("truncated_gaussian", at(Truncated::new(Gaussian::from_std_dev(-0.4, 1.9)?, 0.1, f64::INFINITY)?)),
        ("gaussian_gamma", family(GaussianGamma::new(-0.4, 0.3, gamma)?, |f| f.ln_pdf(&(0.6, 1.2)))),
        ("gaussian_inverse_gamma", family(GaussianInverseGamma::new(-0.4, 0.3, inverse)?, |f| f.ln_pdf(&(0.6, 1.2)))),
    ])
}

#[rustfmt::skip]
fn counts() -> Result<Named> {
    let pair = GammaPoisson::new(Gamma::from_rate(2.7, 1.9)?)?;
    let lopsided = Multinomial::new(9, [1e20, 0.7, 0.4])?;
    Ok(vec![
        ("bernoulli", family(Bernoulli::new(0.3)?, |f| f.ln_pmf(true))),
        ("beta_binomial", family(BetaBinomial::new(9, 2.7, 0.8)?, |f| f.ln_pmf(4))),
        ("binomial", family(Binomial::new(9, 0.3)?, |f| f.ln_pmf(4))),
        ("binomial_marginal", family(lopsided.marginal(0)?, |f| f.ln_pmf(4))),
        ("categorical", family(Categorical::new(positives())?, |f| f.ln_pmf(1))),
        ("dirichlet_multinomial", family(DirichletMultinomial::new(9, positives())?, |f| f.ln_pmf(&[2, 4, 3]))),
        ("discrete_uniform", family(DiscreteUniform::new(-3..=8)?, |f| f.ln_pmf(-3))),
        ("hypergeometric", family(Hypergeometric::new(40, 15, 9)?, |f| f.ln_pmf(4))),
        ("multinomial", family(Multinomial::new(9, positives())?, |f| f.ln_pmf(&[2, 4, 3]))),
        ("negative_binomial", family(NegativeBinomial::new(2.7, 0.3)?, |f| f.ln_pmf(4))),
        ("negative_binomial_predictive", family(pair.predictive(1e-9)?, |f| f.ln_pmf(4))),
        ("poisson", family(Poisson::new(2.7)?, |f| f.ln_pmf(4))),
        ("gamma_poisson", other(pair, |f| f.ln_predictive(4, 1.3))),
    ])
}

#[rustfmt::skip]
fn structures() -> Result<Named> {
    Ok(vec![
        ("spd", other(spd(), |a| a.ln_det() + a.cholesky()[(2, 1)])),
        ("spd_inverse", other(spd().inverse(), |a| a.ln_det() + a.cholesky()[(2, 1)])),
        ("diagonal", other(Diagonal::new(positives())?.inverse(), |a| a.ln_det())),
        ("spherical", other(Spherical::new(3, 1.9)?, |a| a.ln_det())),
        ("low_rank", other(LowRank::new(tall(), positives())?, |a| a.ln_det())),
        ("semidefinite", other(DegenerateGaussian::from_factor(centre(), tall())?.covariance(), |a| a.ln_pseudo_det())),
    ])
}

#[rustfmt::skip]
fn vectors() -> Result<Named> {
    let start = DiagonalGaussian::from_variances(centre(), positives())?;
    let plane = DegenerateGaussian::from_covariance(centre(), tall() * tall().transpose())?;
    Ok(vec![
        ("multivariate_gaussian", family(MultivariateGaussian::from_covariance(centre(), dense())?, |f| f.ln_pdf(&POINT))),
        ("multivariate_gaussian_by_precision", family(MultivariateGaussian::from_precision(centre(), dense())?, |f| f.ln_pdf(&POINT))),
        ("diagonal_gaussian", family(DiagonalGaussian::from_variances(centre(), positives())?, |f| f.ln_pdf(&POINT))),
        ("spherical_gaussian", family(SphericalGaussian::from_precision(centre(), 1.9)?, |f| f.ln_pdf(&POINT))),
        ("low_rank_gaussian", family(LowRankGaussian::new(centre(), tall(), positives())?, |f| f.ln_pdf(&POINT))),
        ("degenerate_gaussian", family(plane, |f| f.ln_pdf(&(centre() + tall().column(1))))),
        ("multivariate_t", family(MultivariateT::new(4.5, centre(), dense())?, |f| f.ln_pdf(&POINT))),
        ("multivariate_t_infinite", family(MultivariateT::new(f64::INFINITY, centre(), dense())?, |f| f.ln_pdf(&POINT))),
        ("spherical_t", family(SphericalT::from_squared_scale(4.5, centre(), 1.9)?, |f| f.ln_pdf(&POINT))),
        ("degenerate_t", family(DegenerateT::from_factor(4.5, centre(), tall())?, |f| f.ln_pdf(&centre()))),
        ("kalman_filter", other(tracked(KalmanFilter::new(&start), KalmanFilter::observe, KalmanFilter::advance)?, |f| f.ln_evidence() + f.variances().sum())),
        ("kalman_smoother", other(tracked(KalmanSmoother::new(&start), KalmanSmoother::observe, KalmanSmoother::advance)?, |f| f.smooth().variances(0).sum())),
        ("kalman_smoother_in_two_floats", other(just_after_a_vague_reading()?, |f| f.smooth().mean(0).sum())),
        ("product_t", family(ProductT::from_squared_scales(4.5, centre(), positives())?, |f| f.ln_pdf(&POINT))),
        ("dirichlet", family(Dirichlet::new(positives())?, |f| f.ln_pdf(&[0.25, 0.125, 0.625]))),
    ])
}

#[rustfmt::skip]
fn matrices() -> Result<Named> {
    Ok(vec![
        ("wishart", family(Wishart::from_scale(4.5, dense())?, |f| f.ln_pdf(&spd()))),
        ("wishart_by_rate", family(Wishart::from_rate(4.5, dense())?, |f| f.ln_pdf(&spd()))),
        ("inverse_wishart", family(InverseWishart::new(4.5, dense())?, |f| f.ln_pdf(&spd()))),
        ("lkj", family(Lkj::new(Const::<3>, 1.9)?, |f| f.ln_normalizer())),
        ("matrix_gaussian", family(MatrixGaussian::new(tall(), dense(), small())?, |f| f.ln_pdf(&(tall() * 0.3)))),
        ("matrix_t", family(MatrixT::new(4.5, tall(), dense(), small())?, |f| f.ln_pdf(&(tall() * 0.3)))),
    ])
}

/// The prior after it has taken in three observations, and given one back.
fn used<P: ConjugatePrior>(
    mut prior: P,
    observation: impl Fn(usize) -> P::Observation,
) -> Result<P> {
    (0..3).try_for_each(|i| prior.observe(&observation(i)))?;
    prior.forget(&observation(1)).map(|()| prior)
}

#[rustfmt::skip]
fn mixtures() -> Result<Named> {
    let gaussians = vec![MultivariateGaussian::from_covariance(centre(), dense())?, MultivariateGaussian::from_precision(positives(), dense())?];
    let counts = vec![Poisson::new(0.7)?, Poisson::new(2.3)?, Poisson::new(9.1)?];
    Ok(vec![
        ("gaussian_mixture", family(Mixture::new([0.6, 2.3], gaussians)?, |f| f.ln_pdf(&POINT))),
        ("poisson_mixture", family(Mixture::new([0.3, 0.0, 0.7], counts)?, |f| f.ln_pmf(3))),
    ])
}

#[rustfmt::skip]
fn priors() -> Result<Named> {
    let row = |i: usize| data().row(i).transpose();
    let number = |i: usize| data()[(i, 0)];
    let (wishart, inverse) = (Wishart::from_scale(4.5, dense())?, InverseWishart::new(4.5, dense())?);
    let gamma = Gamma::from_rate(2.7, 1.9)?;
    let regression = MatrixGaussianInverseWishart::new(tall(), dense(), InverseWishart::new(4.5, small())?)?;
    let of_mean = MultivariateGaussian::from_covariance(centre(), spd())?;
    Ok(vec![
        ("gaussian_wishart", family(used(GaussianWishart::new(centre(), 0.3, wishart.clone())?, row)?, |f| f.ln_predictive(&POINT))),
        ("gaussian_inverse_wishart", family(used(GaussianInverseWishart::new(centre(), 0.3, inverse.clone())?, row)?, |f| f.ln_predictive(&POINT))),
        ("diagonal_gaussian_gamma", family(used(DiagonalGaussianGamma::new(centre(), 0.3, 2.7, positives())?, row)?, |f| f.ln_predictive(&POINT))),
        ("spherical_gaussian_gamma", family(used(SphericalGaussianGamma::new(centre(), 0.3, gamma)?, row)?, |f| f.ln_predictive(&POINT))),
        ("matrix_gaussian_inverse_wishart", family(used(regression, |i| (row(i), tall().row(i).transpose()))?, |f| f.ln_predictive(&POINT, &[0.6, -0.2]))),
        ("known_mean_wishart", other(used(KnownMean::new(centre(), wishart)?, row)?, |f| f.ln_predictive(&POINT))),
        ("known_mean_inverse_wishart", other(used(KnownMean::new(centre(), inverse)?, row)?, |f| f.ln_predictive(&POINT))),
        ("known_mean_gamma", other(used(KnownMean::new(-0.4, gamma)?, number)?, |f| f.ln_predictive(0.6))),
        ("known_mean_inverse_gamma", other(used(KnownMean::new(-0.4, InverseGamma::new(1.7, 0.9)?)?, number)?, |f| f.ln_predictive(0.6))),
        ("known_mean_inverse_chi_squared", other(used(KnownMean::new(-0.4, InverseChiSquared::new(4.9)?)?, number)?, |f| f.ln_predictive(0.6))),
        ("known_covariance", other(used(KnownCovariance::new(of_mean, dense())?, row)?, |f| f.ln_predictive(&POINT))),
        ("known_variance", other(used(KnownCovariance::new(Gaussian::from_variance(-0.4, 1.9)?, 0.7)?, number)?, |f| f.ln_predictive(0.6))),
    ])
}

#[rustfmt::skip]
fn statistics() -> Result<Named> {
    let (data, weights) = (data(), WEIGHTS);
    let first = data.row(0).transpose();
    let mut full = GaussianStats::from_weighted_rows(&data, &weights)?;
    let mut diagonal = DiagonalStats::from_weighted_rows(&data, &weights)?;
    let mut scalar = ScalarStats::from_weighted_slice(&data.column(0), &weights)?;
    let mut regression = RegressionStats::from_weighted_rows(&data.columns(0, 2), &data.columns(2, 1), &weights)?;
    full.remove(&first)?;
    diagonal.remove(&first)?;
    scalar.remove(first[0])?;
    regression.remove(&first.rows(0, 2), &[first[2]])?;
    Ok(vec![
        ("gaussian_stats", other(full, |s| s.weight() + s.mean()[1] + s.scatter()[(0, 2)])),
        ("diagonal_stats", other(diagonal, |s| s.weight() + s.mean()[1] + s.scatter_diagonal()[2])),
        ("scalar_stats", other(scalar, |s| s.weight() + s.mean() + s.scatter())),
        ("regression_stats", other(regression, |s| s.weight() + s.factor().row(1).sum())),
        ("count_stats", other(CountStats::from_rows(&data.abs())?, |s| s.counts()[1] + s.max_ln_likelihood())),
        ("poisson_stats", other(PoissonStats::from_exposures(&[3, 0, 8], &positives())?, |s| s.count() - s.exposure() + s.max_ln_likelihood())),
    ])
}
