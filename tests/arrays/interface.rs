//! The public calls, spelled as a program outside the crate spells them: with no annotation, and
//! beside the glob imports of nalgebra and rand.

use std::fmt::Debug;

use approx::assert_relative_eq;
use bartlett::prelude::*;
use nalgebra::allocator::Allocator;
use nalgebra::*;
use rand::prelude::*;

use crate::support::rng;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn shareable<T: Clone + Debug + Send + Sync + 'static>(value: &T) -> T {
    value.clone()
}

/// Makes the calls that every family has. `&` marks a point that is passed by reference.
macro_rules! family {
    ($family:expr, $ln_density:ident, $density:ident, $spread:ident $(, $by:tt)?) => {{
        let family = $family;
        let x = family.sample(&mut rng(1));
        assert_eq!((&family).sample_iter(rng(1)).next().as_ref(), Some(&x));
        assert_eq!(rng(1).sample(&family), x);
        let ln_density = family.$ln_density($($by)? x);
        assert_eq!(family.ln_density(&x), ln_density);
        assert_relative_eq!(family.$density($($by)? x).ln(), ln_density, epsilon = 1e-9);
        let moments = (family.mean(), family.mode(), family.$spread());
        assert!(!format!("{moments:?}").contains("NaN"));
        assert!(family.entropy().is_finite());
        family
    }};
}

macro_rules! continuous {
    ($spread:ident: $($family:expr),+) => {$(
        assert!(family!($family?, ln_pdf, pdf, $spread, &).ln_normalizer().is_finite());
    )+};
}

macro_rules! with_tails {
    ($ln_density:ident, $density:ident: $($family:expr),+) => {$(
        let family = shareable(&family!($family?, $ln_density, $density, variance));
        let (low, high) = (family.quantile(0.3)?, family.inverse_sf(0.3)?);
        assert!(low <= high);
        assert_relative_eq!(family.cdf(low) + family.sf(low), 1.0, epsilon = 1e-12);
        assert_relative_eq!(family.ln_cdf(low).exp() + family.ln_sf(low).exp(), 1.0, epsilon = 1e-12);
    )+};
}

macro_rules! with_batches {
    ($($family:expr),+) => {$(
        let family = family!($family?, ln_pdf, pdf, covariance, &);
        let mut columns = family.sample_columns(&mut rng(1), 5);
        let mut rows = family.sample_rows(&mut rng(1), 5);
        family.sample_columns_into(&mut rng(2), &mut columns)?;
        family.sample_rows_into(&mut rng(2), &mut rows)?;
        let mut scores = DVector::from(vec![0.0; 5]);
        family.ln_pdf_columns_into(&columns, &mut scores)?;
        assert_eq!(scores, family.ln_pdf_columns(&columns)?);
        family.ln_pdf_rows_into(&rows, &mut scores)?;
        assert_eq!(scores, family.ln_pdf_rows(&rows)?);
        assert_relative_eq!(scores[1], family.ln_pdf(&rows.row(1).transpose()), epsilon = 1e-9);
        assert!(family.ln_normalizer().is_finite());
    )+};
}

/// Checks that the evidence of one observation is its predictive density, and that it can be undone.
macro_rules! conjugate {
    ($prior:expr, $stats:expr, $($x:expr),+) => {{
        let mut prior = $prior?;
        let before = prior.ln_predictive($($x),+);
        assert_relative_eq!(prior.ln_evidence($stats)?, before, epsilon = 1e-9);
        let after = prior.posterior($stats)?.ln_predictive($($x),+);
        prior.observe($($x),+)?;
        prior.observe_weighted($($x),+, 0.5)?;
        prior.forget_weighted($($x),+, 0.5)?;
        assert_relative_eq!(prior.ln_predictive($($x),+), after, epsilon = 1e-9);
        prior.forget($($x),+)?;
        assert_relative_eq!(prior.ln_predictive($($x),+), before, epsilon = 1e-9);
        prior
    }};
}

/// Uses every type that has a dimension, given a positive vector `v` and a positive-definite `m`.
macro_rules! every_sized_type {
    ($v:ident, $m:ident) => {{
        let spd = Spd::from_cholesky(Spd::new($m)?.cholesky())?;
        assert_relative_eq!(spd.to_matrix(), *$m, epsilon = 1e-12);
        assert_eq!(spd.inverse().ln_det(), -spd.ln_det());
        with_batches!(
            MultivariateGaussian::from_covariance($v, $m),
            MultivariateGaussian::from_precision($v.clone_owned(), $m.clone_owned()),
            MultivariateGaussian::from_information($v.as_slice().to_vec(), &spd),
            DiagonalGaussian::from_variances($v, $v),
            DiagonalGaussian::from_precisions($v, $v.as_slice()),
            SphericalGaussian::from_variance($v, 2.0),
            SphericalGaussian::from_precision($v, 2.0),
            LowRankGaussian::new($v, $m, $v),
            DegenerateGaussian::from_covariance($v, $m),
            DegenerateGaussian::from_factor($v, $m),
            MultivariateT::new(5.0, $v, spd.clone()),
            SphericalT::from_squared_scale(5.0, $v, 2.0),
            ProductT::from_squared_scales(5.0, $v, $v)
        );
        let (wishart, inverse) = (Wishart::from_rate(9.0, $m)?, InverseWishart::new(9.0, $m)?);
        assert_eq!(wishart.rate(), inverse.scale());
        assert_eq!(wishart.mean_ln_det(), -inverse.mean_ln_det());
        continuous!(covariance: Dirichlet::new($v));
        continuous!(variance:
            Wishart::from_scale(9.0, $m),
            InverseWishart::new(9.0, &spd),
            MatrixGaussian::new($m, $m, &spd),
            MatrixT::new(5.0, $m, &spd, $m),
            GaussianWishart::new($v, 0.1, wishart.clone()),
            GaussianInverseWishart::new($v, 0.1, inverse.clone()),
            MatrixGaussianInverseWishart::new($m, $m, inverse.clone())
        );

        let (gaussian, t) = (MultivariateGaussian::from_covariance($v, $m)?, MultivariateT::new(5.0, $v, $m)?);
        assert_eq!(gaussian.kl_divergence(&gaussian)?, 0.0);
        assert_eq!(gaussian.marginal(&[1, 0])?.mean()[0], t.marginal(&[1])?.location()[0]);
        assert_relative_eq!(gaussian.conditional(&[0], &[1.5])?.mean(), t.conditional(&[0], &[1.5])?.location(), epsilon = 1e-12);
        assert_relative_eq!(gaussian.affine($m, $v)?.mean(), t.affine($m, $v)?.location(), epsilon = 1e-12);
        assert_eq!(Dirichlet::new($v)?.posterior($v)?.concentrations(), &($v * 2.0));

        let x = $m.column(0);
        let mut stats = GaussianStats::from_columns(&x)?;
        conjugate!(GaussianInverseWishart::new($v, 0.1, inverse.clone()), &stats, &x);
        conjugate!(KnownMean::new($v, wishart.clone()), &stats, &x);
        conjugate!(KnownCovariance::new(gaussian, $m), &stats, &x);
        let prior = conjugate!(GaussianWishart::new($v, 0.1, wishart), &stats, &x);
        assert_relative_eq!(prior.predictive().ln_pdf(&x), prior.ln_predictive(&x), epsilon = 1e-9);
        assert_relative_eq!(prior.expected_ln_likelihood_columns($m)?, prior.expected_ln_likelihood_rows($m)?, epsilon = 1e-9);
        assert_relative_eq!(prior.strength() + prior.wishart().dof(), 9.1, epsilon = 1e-9);
        let pairs = RegressionStats::from_columns(&x, $v)?;
        let regression = conjugate!(MatrixGaussianInverseWishart::new($m, $m, inverse), &pairs, &x, $v);
        assert_relative_eq!(regression.coefficients(), *$m, epsilon = 1e-9);
        assert_eq!(regression.predictive(&x)?.dim(), regression.inverse_wishart().dim());

        stats.merge(&GaussianStats::from_weighted_rows($m, $v)?)?;
        stats.push($v)?;
        stats.remove_weighted($v, 1.0)?;
        assert_relative_eq!(stats.weight(), 1.0 + $v.sum(), epsilon = 1e-9);
        Ok(stats.scatter().trace() + stats.mean().sum())
    }};
}

fn of_fixed_size<const N: usize>(v: &SVector<f64, N>, m: &SMatrix<f64, N, N>) -> Outcome<f64> {
    every_sized_type!(v, m)
}

fn of_any_size<D: Dim>(v: &OVector<f64, D>, m: &OMatrix<f64, D, D>) -> Outcome<f64>
where
    DefaultAllocator: Allocator<D> + Allocator<D, D> + Allocator<D, Dyn> + Allocator<Dyn, D>,
{
    let dim = v.shape_generic().0;
    assert_eq!(GaussianStats::new(dim)?.dim(), Lkj::new(dim, 2.0)?.dim());
    every_sized_type!(v, m)
}

#[test]
fn generic_callers_need_no_bounds_of_ours() -> Outcome {
    let fixed = of_fixed_size(&vector![2.0, 3.0], &matrix![2.0, 0.5; 0.5, 1.0])?;
    let dynamic = of_any_size(&dvector![2.0, 3.0], &dmatrix![2.0, 0.5; 0.5, 1.0])?;
    assert_relative_eq!(fixed, dynamic, epsilon = 1e-12);
    Ok(())
}

#[test]
fn every_scalar_family_has_the_same_calls() -> Outcome {
    with_tails!(ln_pdf, pdf:
        Gaussian::from_variance(1.0, 2.0), Gaussian::from_std_dev(1.0, 2.0), Gaussian::from_precision(1.0, 2.0),
        Gamma::from_rate(2.0, 3.0), Gamma::from_scale(2.0, 3.0), Gamma::from_dof(2.0, 3.0),
        Laplace::new(1.0, 2.0), Beta::new(2.0, 3.0), InverseGamma::new(2.0, 3.0), FisherF::new(3.0, 7.0),
        ChiSquared::new(3.0), InverseChiSquared::new(3.0), InverseChiSquared::from_variance(3.0, 2.0),
        StudentT::from_scale(3.0, 1.0, 2.0), StudentT::from_squared_scale(3.0, 1.0, 2.0)
    );
    with_tails!(ln_pmf, pmf:
        Poisson::new(3.0), Binomial::new(9, 0.3), NegativeBinomial::new(2.5, 0.3),
        Hypergeometric::new(20, 7, 9), BetaBinomial::new(9, 2.0, 3.0), DiscreteUniform::new(-2..=5),
        Bernoulli::new(0.4), Categorical::new([1.0, 2.0, 3.0])
    );
    Ok(())
}

#[test]
fn the_remaining_families_score_their_own_draws() -> Outcome {
    let (gamma, inverse) = (Gamma::from_rate(3.0, 2.0)?, InverseGamma::new(3.0, 2.0)?);
    let stats = ScalarStats::from_slice(&[0.7])?;
    continuous!(variance: Lkj::new(3, 2.0), GaussianGamma::new(0.0, 1.0, gamma), GaussianInverseGamma::new(0.0, 1.0, inverse));
    conjugate!(GaussianGamma::new(0.0, 1.0, gamma), &stats, 0.7);
    conjugate!(KnownMean::new(0.0, inverse), &stats, 0.7);
    assert!(GammaPoisson::new(Gamma::from_scale(1.0, 5e-324)?).is_err());
    shareable(&conjugate!(
        GammaPoisson::new(gamma),
        &PoissonStats::from_counts(&[4])?,
        4,
        1.0
    ));
    shareable(&family!(Multinomial::new(9, vec![1.0, 2.0])?, ln_pmf, pmf, covariance, &));
    shareable(
        &family!(DirichletMultinomial::new(9, vector![1.0, 2.0])?, ln_pmf, pmf, covariance, &),
    );
    Ok(())
}

#[test]
fn spreads_of_joint_priors_and_structured_ts_have_their_closed_forms() -> Outcome {
    let (psi, rows) = (matrix![2.0, 0.5; 0.5, 1.0], matrix![3.0, 1.0; 1.0, 5.0]);
    let (wishart, inverse) = (
        Wishart::from_rate(9.0, psi)?,
        InverseWishart::new(9.0, psi)?,
    );
    let of_noise = psi.diagonal() / (9.0 - 2.0 - 1.0);

    let (of_mean, of_matrix) = GaussianWishart::new([1.0, 2.0], 0.1, wishart.clone())?
        .variance()
        .unwrap();
    assert_relative_eq!(of_mean, of_noise / 0.1, max_relative = 1e-13);
    assert_relative_eq!(of_matrix, wishart.variance(), max_relative = 1e-13);
    let (of_mean, of_matrix) = GaussianInverseWishart::new([1.0, 2.0], 0.1, inverse.clone())?
        .variance()
        .unwrap();
    assert_relative_eq!(of_mean, of_noise / 0.1, max_relative = 1e-13);
    assert_relative_eq!(of_matrix, inverse.variance().unwrap(), max_relative = 1e-13);
    let (of_coefficients, _) = MatrixGaussianInverseWishart::new(psi, rows, inverse)?
        .variance()
        .unwrap();
    assert_relative_eq!(
        of_coefficients,
        rows.diagonal() * of_noise.transpose(),
        max_relative = 1e-13
    );
    assert_eq!(
        GaussianWishart::new([1.0, 2.0], 0.1, Wishart::from_rate(2.0, psi)?)?.variance(),
        None
    );

    let spherical = |dof| SphericalT::from_squared_scale(dof, [1.0, 2.0], 3.0);
    let product = |dof| ProductT::from_squared_scales(dof, [1.0, 2.0], [3.0, 6.0]);
    assert_relative_eq!(
        spherical(5.0)?.covariance().unwrap().value(),
        5.0,
        max_relative = 1e-14
    );
    assert_relative_eq!(
        product(5.0)?.covariance().unwrap().diagonal(),
        vector![5.0, 10.0],
        max_relative = 1e-14
    );
    assert!(spherical(2.0)?.covariance().is_none() && product(2.0)?.covariance().is_none());
    Ok(())
}

#[test]
fn arrays_lists_and_views_are_parameters() -> Outcome {
    let big = dmatrix![2.0, 0.5, 9.0; 0.5, 1.0, 9.0; 1.0, 2.0, 9.0];
    let view = big.view((0, 0), (2, 2));
    let dynamic = MultivariateGaussian::from_covariance([1.0, 2.0], view)?;
    let fixed =
        MultivariateGaussian::from_covariance(vec![1.0, 2.0], big.fixed_view::<2, 2>(0, 0))?;
    assert_eq!(
        dynamic.ln_pdf(&vector![0.0, 1.0]),
        fixed.ln_pdf(&dvector![0.0, 1.0])
    );
    assert_eq!(dynamic.ln_pdf_rows(&view)?, fixed.ln_pdf_rows(&view)?);

    let mut stats = GaussianStats::new(2)?;
    stats.push_weighted(&vec![1.0, 2.0], 2.0)?;
    let prior = GaussianWishart::new([0.0; 2], 0.1, Wishart::from_rate(5.0, view)?)?;
    let (mean, precision) = shareable(&prior)
        .posterior(&shareable(&stats))?
        .sample(&mut rng(1));
    let model = MultivariateGaussian::from_precision(mean, shareable(&precision))?;
    assert_eq!(shareable(&model).precision(), precision);
    Ok(())
}
