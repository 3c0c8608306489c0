//! One interface over the continuous families, so that a law is written once.

use std::fmt::Debug;

use bartlett::Result;
use bartlett::prelude::*;

use crate::support::TestRng;

/// What every continuous family of one variable has, beyond its tails.
pub trait Continuous: Tails<Point = f64> + Debug {
    fn with_gradient(&self, x: f64) -> (f64, f64);
    fn draw(&self, rng: &mut TestRng) -> f64;
    /// The moment, mode, entropy or normaliser of this name, if it exists.
    fn summary(&self, name: &str) -> Option<f64>;
}

pub const SUMMARIES: [&str; 5] = ["mean", "variance", "mode", "entropy", "ln_normalizer"];

macro_rules! continuous {
    ($($family:ty: $($extra:ident)?;)*) => {$(
        impl Continuous for $family {
            fn with_gradient(&self, x: f64) -> (f64, f64) {
                self.ln_pdf_with_gradient(x)
            }

            fn draw(&self, rng: &mut TestRng) -> f64 {
                self.sample(rng)
            }

            fn summary(&self, name: &str) -> Option<f64> {
                match name {
                    "mean" => self.mean().into(),
                    "variance" => self.variance().into(),
                    "mode" => self.mode().into(),
                    "entropy" => self.entropy().into(),
                    "ln_normalizer" => self.ln_normalizer().into(),
                    $(stringify!($extra) => self.$extra().into(),)?
                    _ => panic!("{self:?} has no {name}"),
                }
            }
        }
    )*};
}

continuous! {
    Gaussian:;
    Laplace:;
    StudentT:;
    FisherF:;
    ContinuousUniform:;
    LogNormal: mean_ln;
    Gamma: mean_ln;
    ChiSquared: mean_ln;
    InverseGamma: mean_ln;
    InverseChiSquared: mean_ln;
    Beta: mean_ln;
}

/// Every constructor whose arguments are free of each other, with their names.
pub const CONSTRUCTORS: [(&str, &[&str]); 18] = [
    ("Gaussian::from_variance", &["mean", "variance"]),
    ("Gaussian::from_std_dev", &["mean", "std_dev"]),
    ("Gaussian::from_precision", &["mean", "precision"]),
    ("Laplace::new", &["location", "scale"]),
    ("LogNormal::new", &["mean_ln", "std_dev_ln"]),
    ("Gamma::exponential", &["rate"]),
    ("StudentT::cauchy", &["location", "scale"]),
    ("Gamma::from_rate", &["shape", "rate"]),
    ("Gamma::from_scale", &["shape", "scale"]),
    ("Gamma::from_dof", &["dof", "wishart_rate"]),
    ("ChiSquared::new", &["dof"]),
    ("InverseGamma::new", &["shape", "scale"]),
    ("InverseChiSquared::new", &["dof"]),
    ("InverseChiSquared::from_variance", &["dof", "variance"]),
    ("Beta::new", &["a", "b"]),
    ("StudentT::from_scale", &["dof", "location", "scale"]),
    (
        "StudentT::from_squared_scale",
        &["dof", "location", "squared_scale"],
    ),
    ("FisherF::new", &["dof1", "dof2"]),
];

pub fn build(make: &str, args: &[f64]) -> Result<Box<dyn Continuous>> {
    Ok(match (make, args) {
        ("Gaussian::from_variance", &[m, v]) => Box::new(Gaussian::from_variance(m, v)?),
        ("Gaussian::from_std_dev", &[m, s]) => Box::new(Gaussian::from_std_dev(m, s)?),
        ("Gaussian::from_precision", &[m, r]) => Box::new(Gaussian::from_precision(m, r)?),
        ("Laplace::new", &[m, b]) => Box::new(Laplace::new(m, b)?),
        ("LogNormal::new", &[m, s]) => Box::new(LogNormal::new(m, s)?),
        ("ContinuousUniform::new", &[a, b]) => Box::new(ContinuousUniform::new(a, b)?),
        ("Gamma::exponential", &[r]) => Box::new(Gamma::exponential(r)?),
        ("StudentT::cauchy", &[m, s]) => Box::new(StudentT::cauchy(m, s)?),
        ("Gamma::from_rate", &[a, r]) => Box::new(Gamma::from_rate(a, r)?),
        ("Gamma::from_scale", &[a, s]) => Box::new(Gamma::from_scale(a, s)?),
        ("Gamma::from_dof", &[k, r]) => Box::new(Gamma::from_dof(k, r)?),
        ("ChiSquared::new", &[k]) => Box::new(ChiSquared::new(k)?),
        ("InverseGamma::new", &[a, s]) => Box::new(InverseGamma::new(a, s)?),
        ("InverseChiSquared::new", &[k]) => Box::new(InverseChiSquared::new(k)?),
        ("InverseChiSquared::from_variance", &[k, v]) => {
            Box::new(InverseChiSquared::from_variance(k, v)?)
        }
        ("Beta::new", &[a, b]) => Box::new(Beta::new(a, b)?),
        ("StudentT::from_scale", &[k, m, s]) => Box::new(StudentT::from_scale(k, m, s)?),
        ("StudentT::from_squared_scale", &[k, m, v]) => {
            Box::new(StudentT::from_squared_scale(k, m, v)?)
        }
        ("FisherF::new", &[m, n]) => Box::new(FisherF::new(m, n)?),
        _ => panic!("there is no {make}{args:?}"),
    })
}

/// From the location, the strength, the shape and the rate.
pub fn gaussian_gamma(args: &[f64]) -> Result<GaussianGamma> {
    GaussianGamma::new(args[0], args[1], Gamma::from_rate(args[2], args[3])?)
}

/// From the location, the strength, the shape and the scale.
pub fn gaussian_inverse_gamma(args: &[f64]) -> Result<GaussianInverseGamma> {
    GaussianInverseGamma::new(args[0], args[1], InverseGamma::new(args[2], args[3])?)
}

/// The constructors that [`divergence`] knows, each with its number of arguments.
pub const WITH_DIVERGENCE: [(&str, usize); 11] = [
    ("Gaussian::from_std_dev", 2),
    ("Laplace::new", 2),
    ("LogNormal::new", 2),
    ("Gamma::from_rate", 2),
    ("Gamma::from_scale", 2),
    ("InverseGamma::new", 2),
    ("ChiSquared::new", 1),
    ("InverseChiSquared::new", 1),
    ("Beta::new", 2),
    ("GaussianGamma::new", 4),
    ("GaussianInverseGamma::new", 4),
];

/// KL(`make(first)` ‖ `make(second)`).
pub fn divergence(make: &str, first: &[f64], second: &[f64]) -> Result<f64> {
    macro_rules! between {
        ($new:path, $($i:literal),*) => {
            $new($(first[$i]),*)?.kl_divergence(&$new($(second[$i]),*)?)
        };
        ($new:path) => {
            $new(first)?.kl_divergence(&$new(second)?)
        };
    }
    match make {
        "Gaussian::from_std_dev" => between!(Gaussian::from_std_dev, 0, 1),
        "Laplace::new" => between!(Laplace::new, 0, 1),
        "LogNormal::new" => between!(LogNormal::new, 0, 1),
        "ContinuousUniform::new" => between!(ContinuousUniform::new, 0, 1),
        "Gamma::from_rate" => between!(Gamma::from_rate, 0, 1),
        "Gamma::from_scale" => between!(Gamma::from_scale, 0, 1),
        "InverseGamma::new" => between!(InverseGamma::new, 0, 1),
        "ChiSquared::new" => between!(ChiSquared::new, 0),
        "InverseChiSquared::new" => between!(InverseChiSquared::new, 0),
        "Beta::new" => between!(Beta::new, 0, 1),
        "GaussianGamma::new" => between!(gaussian_gamma),
        "GaussianInverseGamma::new" => between!(gaussian_inverse_gamma),
        _ => panic!("{make} has no divergence"),
    }
}

/// Members of every family, on both sides of each shape at which an algorithm changes.
pub fn examples() -> Vec<Box<dyn Continuous>> {
    let mut members = vec![
        ("Gaussian::from_variance", vec![0.7, 2.3]),
        ("Laplace::new", vec![-1.4, 0.6]),
        ("StudentT::from_scale", vec![f64::INFINITY, 0.7, 1.6]),
    ];
    let priors = [
        ("LogNormal::new", vec![0.7, 0.6]),
        ("ContinuousUniform::new", vec![-1.4, 0.6]),
    ];
    for shape in [
        0.3, 0.5, 0.99, 1.0, 1.01, 3.7, 9.9, 10.1, 49.0, 51.0, 99.0, 101.0, 1900.0, 2100.0, 4e7,
    ] {
        members.extend([
            ("Gamma::from_rate", vec![shape, 2.3]),
            ("Gamma::from_scale", vec![shape, 2.3]),
            ("ChiSquared::new", vec![2.0 * shape]),
            ("InverseGamma::new", vec![shape, 0.6]),
            ("InverseChiSquared::from_variance", vec![2.0 * shape, 0.6]),
            ("StudentT::from_scale", vec![2.0 * shape, 0.7, 1.6]),
            ("Beta::new", vec![shape, 2.4 * shape]),
            ("Beta::new", vec![0.8, 0.5 + shape]),
            ("FisherF::new", vec![2.0 * shape, 7.0]),
            ("FisherF::new", vec![5.0 * shape, 2.0 * shape]),
        ]);
    }
    members
        .iter()
        .chain(&priors)
        .map(|(make, args)| build(make, args).unwrap())
        .collect()
}
