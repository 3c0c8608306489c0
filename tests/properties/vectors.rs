//! The families of vectors.

use bartlett::Result;
use bartlett::linalg::Covariance;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn, Matrix3, Vector3};

use crate::properties::case::{Case, for_all};
use crate::properties::laws::{
    answer, density, divergence, has_nan, not_negative, numbers, score, supported,
};

const CASES: u32 = 200;

/// The calls that the Gaussians and the ts share.
macro_rules! elliptical {
    ($c:ident, $family:ident) => {
        let (x, points) = ($c.vector(), $c.points());
        let (value, gradient) = $family.ln_pdf_with_gradient(&x);
        score(&$family, &x, value);
        if !has_nan(&x) {
            numbers!((&x, &$family); gradient);
        }
        let by_rows = $family.ln_pdf_rows(&points.transpose()).unwrap();
        let by_columns = $family.ln_pdf_columns(&points).unwrap();
        for (i, x) in points.column_iter().enumerate() {
            score(&$family, &x.as_slice(), by_rows[i]);
            score(&$family, &x.as_slice(), by_columns[i]);
        }
        let rows = $family.sample_rows(&mut *$c.rng(), points.ncols());
        let columns = $family.sample_columns(&mut *$c.rng(), points.ncols());
        assert!(rows.iter().chain(&columns).all(|x| x.is_finite()), "{:?}", $family);
        numbers!($family; $family.mean(), $family.mode(), $family.entropy(), $family.ln_normalizer());
    };
}

fn gaussian<C: Covariance<Dyn>>(
    names: &str,
    make: impl Fn(&Case) -> Result<VectorGaussian<Dyn, C>>,
) {
    for_all(CASES, |c| {
        let (family, x) = (answer(names, make(c))?, c.vector());
        elliptical!(c, family);
        supported(c, &family, &x);
        score(&family, &x, family.mahalanobis(&x));
        not_negative!(family; family.variances());
        assert!(family.ln_pdf(&family.mean()).is_finite(), "{family:?}");
        for other in make(c).iter().chain([&family]) {
            divergence(&(&family, other), family.kl_divergence(other));
        }
        Some(())
    });
}

#[test]
fn full_gaussians() {
    gaussian("mean", |c| {
        MultivariateGaussian::from_covariance(c.vector(), c.spd())
    });
    gaussian("mean precision", |c| {
        MultivariateGaussian::from_precision(c.vector(), c.symmetric(c.dim))
    });
    gaussian("information", |c| {
        MultivariateGaussian::from_information(c.vector(), c.spd())
    });
}

#[test]
fn diagonal_and_spherical_gaussians() {
    gaussian("mean variances", |c| {
        DiagonalGaussian::from_variances(c.vector(), c.positives())
    });
    gaussian("mean precisions", |c| {
        DiagonalGaussian::from_precisions(c.vector(), c.positives())
    });
    gaussian("mean variance", |c| {
        SphericalGaussian::from_variance(c.vector(), c.size())
    });
    gaussian("mean precision", |c| {
        SphericalGaussian::from_precision(c.vector(), c.size())
    });
}

#[test]
fn low_rank_gaussians() {
    gaussian("mean factor variances", |c| {
        LowRankGaussian::new(c.vector(), c.points(), c.positives())
    });
}

#[test]
fn degenerate_gaussians() {
    gaussian("mean factor", |c| {
        DegenerateGaussian::from_factor(c.vector(), c.points())
    });
    gaussian("mean covariance", |c| {
        let root = c.points();
        DegenerateGaussian::from_covariance(c.vector(), &root * root.transpose())
    });
}

#[test]
fn a_fixed_size() {
    for_all(CASES, |c| {
        let vector = || Vector3::from_column_slice(c.reals(3).as_slice());
        let matrix = Matrix3::from_column_slice(c.symmetric(3).as_slice());
        let family = answer(
            "mean covariance",
            MultivariateGaussian::from_covariance(vector(), matrix),
        )?;
        supported(c, &family, &vector());
        Some(())
    });
}

fn t<C: Covariance<Dyn>>(names: &str, make: impl Fn(&Case) -> Result<VectorT<Dyn, C>>) {
    for_all(CASES, |c| {
        let family = answer(names, make(c))?;
        elliptical!(c, family);
        supported(c, &family, &c.vector());
        not_negative!(family; family.variances().unwrap_or(DVector::zeros(0)));
        Some(())
    });
}

#[test]
fn ts() {
    t("dof location", |c| {
        MultivariateT::new(c.size(), c.vector(), c.spd())
    });
    t("dof location squared_scale", |c| {
        SphericalT::from_squared_scale(c.size(), c.vector(), c.size())
    });
    for_all(CASES, |c| {
        let family = ProductT::from_squared_scales(c.size(), c.vector(), c.positives());
        let family = answer("dof location squared_scales", family)?;
        supported(c, &family, &c.vector());
        answer("axis", family.marginal(c.axis()));
        numbers!(family; family.mean(), family.variances(), family.entropy(), family.ln_normalizer());
        Some(())
    });
}

#[test]
fn algebra() {
    for_all(CASES, |c| {
        let make = || MultivariateGaussian::from_covariance(c.vector(), c.spd()).ok();
        let (gaussian, other) = (make()?, make()?);
        let t = MultivariateT::new(c.size(), c.vector(), c.spd()).ok()?;
        let axes: Vec<usize> = (0..c.below(3)).map(|_| c.axis()).collect();
        let rows = 1 + c.below(c.dim + 1);
        let (values, a, b) = (c.reals(axes.len()), c.matrix(rows, c.dim), c.reals(rows));
        numbers!((&gaussian, &t); gaussian.information(), gaussian.precision(), t.covariance());
        answer("indices", gaussian.marginal(&axes));
        answer("indices", t.marginal(&axes));
        answer(
            "given values conditional",
            gaussian.conditional(&axes, &values),
        );
        answer("given values conditional", t.conditional(&axes, &values));
        answer("a b mapped", gaussian.affine(&a, &b));
        answer("a b mapped", t.affine(&a, &b));
        answer("a mapped", gaussian.propagate(&c.square(), &other));
        answer("sum", gaussian.plus(&other));
        answer("mean", gaussian.product(&other));
        answer("h y mean", gaussian.update_linear(&a, c.spd_of(rows), &b));
        Some(())
    });
}

#[test]
fn boxes() {
    for_all(CASES / 2, |c| {
        let dim = 1 + c.below(4);
        let (first, second) = (c.reals(dim), c.reals(dim));
        let (lower, upper) = (first.inf(&second), first.sup(&second));
        let dof = [c.size(), f64::INFINITY][c.below(2)];
        let accuracy = Accuracy::absolute(c.size().max(1e-3)).with_budget(20_000);
        let outcome = match c.below(2) {
            0 => MultivariateGaussian::from_covariance(c.reals(dim), c.spd_of(dim))
                .ok()?
                .box_probability(&lower, &upper, accuracy),
            _ => MultivariateT::new(dof, c.reals(dim), c.spd_of(dim))
                .ok()?
                .box_probability(&lower, &upper, accuracy),
        };
        let found = answer("lower upper tolerance", outcome)?;
        not_negative!(found; [found.value, 1.0 - found.value, found.error]);
        Some(())
    });
}

#[test]
fn dirichlet() {
    for_all(CASES, |c| {
        let family = answer("concentrations", Dirichlet::new(c.positives()))?;
        let weights = c.positives();
        density(c, &family, &weights);
        supported(c, &family, &(&weights / weights.sum()));
        numbers!(family; family.mean(), family.mode(), family.covariance(), family.mean_ln());
        numbers!(family; family.entropy(), family.ln_normalizer(), family.sample_ln(&mut *c.rng()));
        not_negative!(family; family.covariance().diagonal(), answer("powers", family.product_moment(&c.vector())));
        answer("powers", family.ln_product_moment(&c.positives()));
        answer("class concentrations weights", family.marginal(c.axis()));
        answer(
            "groups",
            family.pool(&[vec![c.axis()], (1..c.dim).collect()]),
        );
        let draws: Vec<_> = (0..3).map(|_| family.sample(&mut *c.rng())).collect();
        answer(
            "data fitted",
            Dirichlet::fit_columns(&DMatrix::from_columns(&draws)),
        );
        answer("data", Dirichlet::fit_rows(&c.points()));
        let other = Dirichlet::new(c.positives()).ok()?;
        divergence(&(&family, &other), family.kl_divergence(&other));
        Some(())
    });
}

/// The calls that the families of class counts share.
macro_rules! class_counts {
    ($c:ident, $family:ident) => {
        supported($c, &$family, &DVector::from_fn($c.dim, |_, _| $c.count()));
        for counts in [$family.mode(), $family.sample(&mut *$c.rng())] {
            assert_eq!(counts.sum(), $family.trials(), "{:?}", $family);
            let value = $family.ln_pmf(&counts);
            assert!(value.is_finite() && value <= 0.0, "{value} at {counts:?} for {:?}", $family);
        }
        numbers!($family; $family.covariance());
        not_negative!($family; $family.mean(), $family.covariance().diagonal(), [$family.entropy()]);
        answer("class concentrations weights", $family.marginal($c.axis()));
    };
}

#[test]
fn multinomial() {
    for_all(CASES, |c| {
        let family = answer("weights", Multinomial::new(c.count(), c.positives()))?;
        class_counts!(c, family);
        let other =
            Multinomial::new([family.trials(), c.count()][c.below(2)], c.positives()).ok()?;
        divergence(&(&family, &other), family.kl_divergence(&other));
        Some(())
    });
}

#[test]
fn dirichlet_multinomial() {
    for_all(CASES / 4, |c| {
        let family = answer(
            "concentrations",
            DirichletMultinomial::new(c.count(), c.positives()),
        )?;
        class_counts!(c, family);
        Some(())
    });
}
