//! The families of matrices, and the joint families of a mean and a spread.

use bartlett::prelude::*;

use crate::properties::case::{Case, for_all};
use crate::properties::laws::{answer, divergence, not_negative, numbers, supported};

const CASES: u32 = 150;

/// Writes a test of a constructor: its density at a point, its divergence, its summaries, and more.
macro_rules! families {
    ($($test:ident: $names:literal, |$c:ident| $make:expr, $point:expr, |$family:ident| $more:block)*) => {$(
        #[test]
        fn $test() {
            let make = |$c: &Case| answer($names, $make);
            for_all(CASES, |$c| {
                let $family = make($c)?;
                supported($c, &$family, &$point);
                numbers!($family; $family.mean(), $family.mode(), $family.entropy(), $family.ln_normalizer());
                $more
                for other in make($c).iter().chain([&$family]) {
                    divergence(&(&$family, other), $family.kl_divergence(other));
                }
                Some(())
            });
        }
    )*};
}

/// The calls that the families of positive-definite matrices share.
macro_rules! spreads {
    ($c:ident, $family:ident, $coordinates:expr) => {
        numbers!($family; $family.mean_ln_det());
        answer("coordinates", $family.unconstrained_ln_pdf_with_gradient(&$c.reals($coordinates)));
    };
}

fn noise(c: &Case) -> bartlett::Result<InverseWishart> {
    InverseWishart::new(c.dof(), c.spd())
}

families! {
    wishart_from_scale: "dof", |c| Wishart::from_scale(c.dof(), c.spd()), c.spd(), |family| {
        spreads!(c, family, c.dim * (c.dim + 1) / 2);
        not_negative!(family; family.variance());
    }
    wishart_from_rate: "dof rate", |c| Wishart::from_rate(c.dof(), c.symmetric(c.dim)), c.spd(), |family| {
        numbers!(family; family.scale(), family.rate(), family.inverse());
    }
    inverse_wishart: "dof", |c| noise(c), c.spd(), |family| {
        spreads!(c, family, c.dim * (c.dim + 1) / 2);
        not_negative!(family; family.variance().unwrap_or_default());
    }
    lkj: "concentration", |c| Lkj::new(c.dim, c.size()), c.spd().to_correlation().1, |family| {
        spreads!(c, family, c.dim * (c.dim - 1) / 2);
        numbers!(family; family.ln_pdf(&c.spd()));
        let draw = family.sample(&mut *c.rng());
        assert!(family.ln_pdf(&draw).is_finite(), "{family:?} draws {draw:?}");
        not_negative!(family; family.variance());
    }
    matrix_gaussian: "mean", |c| MatrixGaussian::new(c.matrix(c.dim, 2), c.spd(), c.spd_of(2)), c.matrix(c.dim, 2), |family| {
        numbers!(family; family.row_second_moment(), family.column_second_moment());
        not_negative!(family; family.variance());
    }
    gaussian_wishart: "location strength",
    |c| GaussianWishart::new(c.vector(), c.size(), Wishart::from_scale(c.dof(), c.spd()).ok()?),
    (c.vector(), c.spd()), |family| {
        numbers!(family; family.mean_marginal());
    }
    gaussian_inverse_wishart: "location strength",
    |c| GaussianInverseWishart::new(c.vector(), c.size(), noise(c).ok()?),
    (c.vector(), c.spd()), |family| {
        numbers!(family; family.mean_marginal());
    }
    regression: "coefficients",
    |c| MatrixGaussianInverseWishart::new(c.matrix(2, c.dim), c.spd_of(2), noise(c).ok()?),
    (c.matrix(2, c.dim), c.spd()), |family| {
        numbers!(family; family.coefficient_marginal());
    }
    gaussian_gamma: "location strength",
    |c| GaussianGamma::new(c.real(), c.size(), Gamma::from_scale(c.size(), c.size()).ok()?),
    (c.real(), c.size()), |family| {
        numbers!(family; family.variance(), family.mean_marginal());
    }
    gaussian_inverse_gamma: "location strength",
    |c| GaussianInverseGamma::new(c.real(), c.size(), InverseGamma::new(c.size(), c.size()).ok()?),
    (c.real(), c.size()), |family| {
        numbers!(family; family.variance(), family.mean_marginal());
    }
    diagonal_gaussian_gamma: "location strength shape rates",
    |c| DiagonalGaussianGamma::new(c.vector(), c.size(), c.size(), c.positives()),
    (c.vector(), c.positives()), |family| {
        numbers!(family; family.variance(), family.mean_marginal());
    }
    spherical_gaussian_gamma: "location strength gamma",
    |c| SphericalGaussianGamma::new(c.vector(), c.size(), Gamma::from_scale(c.size(), c.size()).ok()?),
    (c.vector(), c.size()), |family| {
        numbers!(family; family.variance(), family.mean_marginal(), family.gamma());
    }
}

#[test]
fn matrix_t() {
    for_all(CASES, |c| {
        let family = MatrixT::new(c.size(), c.matrix(c.dim, 2), c.spd(), c.spd_of(2));
        let family = answer("dof location", family)?;
        supported(c, &family, &c.matrix(c.dim, 2));
        numbers!(family; family.mean(), family.mode(), family.entropy(), family.ln_normalizer());
        not_negative!(family; family.variance().unwrap_or_default());
        Some(())
    });
}

#[test]
fn conversions() {
    for_all(CASES, |c| {
        /// There and back, by the given wider family.
        macro_rules! convert {
            ($($narrow:ident: $make:expr => $wide:ty;)*) => {$(
                if let Ok(narrow) = $make {
                    let wide = <$wide>::from(narrow);
                    numbers!(wide; wide, wide.entropy(), $narrow::try_from(wide.clone()).ok());
                }
            )*};
        }
        convert! {
            Gaussian: Gaussian::from_std_dev(c.real(), c.size()) => MultivariateGaussian;
            Gaussian: Gaussian::from_std_dev(c.real(), c.size()) => DiagonalGaussian;
            Gaussian: Gaussian::from_precision(c.real(), c.size()) => SphericalGaussian;
            Gaussian: Gaussian::from_variance(c.real(), c.size()) => MatrixGaussian;
            StudentT: StudentT::from_scale(c.size(), c.real(), c.size()) => MultivariateT;
            Gamma: Gamma::from_scale(c.size(), c.size()) => Wishart;
            InverseGamma: InverseGamma::new(c.size(), c.size()) => InverseWishart;
            Beta: Beta::new(c.size(), c.size()) => Dirichlet;
            Binomial: Binomial::new(c.count(), c.probability()) => Multinomial;
            BetaBinomial: BetaBinomial::new(3, c.size(), c.size()) => DirichletMultinomial;
            Bernoulli: Bernoulli::new(c.probability()) => Categorical;
            Bernoulli: Bernoulli::new(c.probability()) => Binomial;
            GaussianGamma: Gamma::from_rate(c.size(), c.size())
                .and_then(|gamma| GaussianGamma::new(c.real(), c.size(), gamma)) => GaussianWishart;
        }
        Some(())
    });
}
