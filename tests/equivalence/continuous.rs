//! The continuous families, lifted to a fixed and to a dynamic size.

use bartlett::nalgebra::{DMatrix, Dyn, U1, dvector};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::equivalence::plain::{Plain, assert_draws, assert_log, assert_moment};
use crate::support::rng;

/// On both sides of where each moment and mode starts to exist, and of each change of formula.
const SHAPES: [f64; 6] = [0.3, 0.8, 1.7, 4.5, 80.0, 3e4];
const SCALES: [f64; 2] = [3e-9, 41.0];

fn grid() -> impl Iterator<Item = (f64, f64)> {
    SHAPES
        .into_iter()
        .flat_map(|shape| SCALES.map(|scale| (shape, scale)))
}

/// Compares a scalar family with its lift, and with what comes back from that. `$point` makes a
/// scalar point of a list of numbers, and `$variance` reads the lift's variance.
macro_rules! compare {
    ($scalar:expr, $back:ty, [$($lift:ty),+], $point:expr, |$name:ident| $variance:expr) => {$({
        let scalar = $scalar;
        let $name = <$lift>::from(scalar);
        let back = <$back>::try_from($name.clone())?;
        for x in (&$name).sample_iter(rng(3)).take(10) {
            let point = $point(x.numbers());
            let ln_density = scalar.ln_density(&point);
            assert_log("ln_pdf", &scalar, ln_density, $name.ln_density(&x));
            assert_log("ln_pdf after a round trip", &scalar, ln_density, back.ln_density(&point));
        }
        assert_log("ln_normalizer", &scalar, scalar.ln_normalizer(), $name.ln_normalizer());
        assert_log("entropy", &scalar, scalar.entropy(), $name.entropy());
        // An `Spd` is finite, so a matrix family has `None` for an infinite mean.
        let is_finite = scalar.mean().numbers().iter().all(|x| x.is_finite());
        assert_moment("mean", &scalar, is_finite.then(|| scalar.mean()), $name.mean());
        assert_moment("mode", &scalar, scalar.mode(), $name.mode());
        assert_moment("variance", &scalar, scalar.variance(), $variance);
        assert_draws(&scalar, scalar, &$name);
    })+};
}

fn number(numbers: Vec<f64>) -> f64 {
    numbers[0]
}

fn pair(numbers: Vec<f64>) -> (f64, f64) {
    (numbers[0], numbers[1])
}

#[test]
fn gaussian_is_each_of_the_four_gaussians() -> Result<()> {
    let makers = [
        Gaussian::from_variance,
        Gaussian::from_std_dev,
        Gaussian::from_precision,
    ];
    for (make, scale) in makers
        .into_iter()
        .flat_map(|make| SCALES.map(|scale| (make, scale)))
    {
        let scalar = make(-2.5 * scale, scale)?;
        compare!(
            scalar,
            Gaussian,
            [
                MultivariateGaussian<U1>,
                MultivariateGaussian,
                DiagonalGaussian<U1>,
                DiagonalGaussian,
                SphericalGaussian<U1>,
                SphericalGaussian
            ],
            number,
            |lift| lift.variances()
        );
        compare!(scalar, Gaussian, [MatrixGaussian<U1, U1>, MatrixGaussian], number, |lift| lift.variance());
    }
    Ok(())
}

#[test]
fn t_is_the_multivariate_t() -> Result<()> {
    for (dof, scale) in grid().chain([(f64::INFINITY, 0.7)]) {
        let scalar = StudentT::from_scale(dof, 3.0 * scale, scale)?;
        compare!(scalar, StudentT, [MultivariateT<U1>, MultivariateT], number, |lift| lift.variances());
    }
    Ok(())
}

#[test]
fn gamma_and_chi_squared_are_wisharts() -> Result<()> {
    for (shape, rate) in grid() {
        let scalar = Gamma::from_rate(shape, rate)?;
        compare!(scalar, Gamma, [Wishart<U1>, Wishart], number, |lift| lift.variance());
    }
    for dof in SHAPES {
        let scalar = ChiSquared::new(dof)?;
        compare!(scalar, ChiSquared, [Wishart<U1>, Wishart], number, |lift| lift.variance());
    }
    Ok(())
}

#[test]
fn their_inverses_are_inverse_wisharts() -> Result<()> {
    for (shape, scale) in grid() {
        let scalar = InverseGamma::new(shape, scale)?;
        compare!(scalar, InverseGamma, [InverseWishart<U1>, InverseWishart], number, |lift| lift.variance());
        for scalar in [
            InverseChiSquared::new(shape)?,
            InverseChiSquared::from_variance(shape, scale)?,
        ] {
            compare!(scalar, InverseChiSquared, [InverseWishart<U1>, InverseWishart], number, |lift| lift.variance());
        }
    }
    Ok(())
}

#[test]
fn the_joint_priors_are_the_matrix_ones() -> Result<()> {
    for (shape, scale) in grid() {
        let location = 1.5 * scale.sqrt() / shape.sqrt();
        compare!(
            GaussianGamma::new(location, 0.6, Gamma::from_rate(shape, scale)?)?,
            GaussianGamma,
            [GaussianWishart<U1>, GaussianWishart],
            pair,
            |lift| lift.mean_marginal().variances().map(|v| (v, lift.wishart().variance()))
        );
        compare!(
            GaussianInverseGamma::new(location, 0.6, InverseGamma::new(shape, scale)?)?,
            GaussianInverseGamma,
            [GaussianInverseWishart<U1>, GaussianInverseWishart],
            pair,
            |lift| lift.mean_marginal().variances().zip(lift.inverse_wishart().variance())
        );
    }
    Ok(())
}

#[test]
fn only_one_dimension_converts_back() -> Result<()> {
    let (mean, matrix) = (dvector![1.0, 2.0], DMatrix::identity(2, 2));
    let (wishart, inverse) = (
        Wishart::from_scale(3.0, &matrix)?,
        InverseWishart::new(3.0, &matrix)?,
    );
    let errors = [
        Gaussian::try_from(MultivariateGaussian::from_covariance(&mean, &matrix)?).err(),
        Gaussian::try_from(DiagonalGaussian::from_variances(&mean, &mean)?).err(),
        Gaussian::try_from(SphericalGaussian::from_variance(&mean, 2.0)?).err(),
        Gaussian::try_from(MatrixGaussian::new(
            DMatrix::zeros(1, 2),
            DMatrix::identity(1, 1),
            &matrix,
        )?)
        .err(),
        StudentT::try_from(MultivariateT::new(3.0, &mean, &matrix)?).err(),
        Gamma::try_from(wishart.clone()).err(),
        ChiSquared::try_from(wishart.clone()).err(),
        InverseGamma::try_from(inverse.clone()).err(),
        InverseChiSquared::try_from(inverse.clone()).err(),
        GaussianGamma::try_from(GaussianWishart::new(&mean, 1.0, wishart)?).err(),
        GaussianInverseGamma::try_from(GaussianInverseWishart::new(&mean, 1.0, inverse)?).err(),
        Beta::try_from(Dirichlet::new([1.0; 3])?).err(),
        Binomial::try_from(Multinomial::new(4, [1.0; 3])?).err(),
        BetaBinomial::try_from(DirichletMultinomial::new(4, [1.0; 3])?).err(),
        Bernoulli::try_from(Categorical::new([1.0; 3])?).err(),
    ];
    assert_eq!(
        errors.map(|error| error.map(|e| e.kind())),
        [Some(ErrorKind::Shape); 15]
    );
    let scaled = Wishart::<Dyn>::from(Gamma::from_scale(2.0, 8.0)?);
    assert_eq!(
        ChiSquared::try_from(scaled).unwrap_err().to_string(),
        "scale is 4, but must be 1"
    );
    Ok(())
}

#[test]
fn extreme_parameters_lift() -> Result<()> {
    let sizes = [5e-324, 1e-200, 1.0, 1e200, f64::MAX];
    for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
        for gamma in [Gamma::from_rate(a, b)?, Gamma::from_scale(a, b)?] {
            let lift = Wishart::<U1>::from(gamma);
            if (1.0..f64::MAX).contains(&a) {
                assert_log("entropy", &gamma, gamma.entropy(), lift.entropy());
            }
        }
        let gaussian = Gaussian::from_std_dev(a, b)?;
        assert_eq!(
            Gaussian::try_from(MultivariateGaussian::<U1>::from(gaussian))?,
            gaussian
        );
        assert!(DiagonalGaussian::<U1>::from(gaussian).entropy().is_finite());
        assert!(
            SphericalGaussian::<U1>::from(gaussian)
                .entropy()
                .is_finite()
        );
    }
    Ok(())
}
