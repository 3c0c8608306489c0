//! Every form of a gradient by its name, so that a law is written once.

use bartlett::gradient::*;
use bartlett::{Result, Spd};
use nalgebra::{DMatrix, Dim, Matrix, RawStorage};

/// The log-likelihood, under the name `ln_likelihood`, and each form of its gradient.
#[derive(Debug, PartialEq)]
pub struct Forms(pub Vec<(&'static str, DMatrix<f64>)>);

impl Forms {
    pub fn get(&self, name: &str) -> DMatrix<f64> {
        let found = self.0.iter().find(|form| form.0 == name);
        found
            .unwrap_or_else(|| panic!("there is no {name}"))
            .1
            .clone()
    }

    /// Compares one form at the scale of its greatest entry, or 1.
    #[track_caller]
    pub fn assert_has(&self, name: &str, want: impl Dense) {
        let (got, want) = (self.get(name), want.dense());
        let scale = want.iter().fold(1.0_f64, |scale, x| scale.max(x.abs()));
        let is_near = got
            .iter()
            .zip(&want)
            .all(|(a, b)| (a - b).abs() <= 1e-11 * scale);
        assert!(
            got.shape() == want.shape() && is_near,
            "{name}: {got:.3} against {want:.3}"
        );
    }

    /// The forms that are in the same places are equal, whatever their names.
    #[track_caller]
    pub fn assert_matches(&self, other: &Self) {
        assert_eq!(self.0.len(), other.0.len());
        for ((name, _), (_, want)) in self.0.iter().zip(&other.0) {
            self.assert_has(name, want.clone());
        }
    }
}

pub trait Dense {
    fn dense(self) -> DMatrix<f64>;
}

impl Dense for f64 {
    fn dense(self) -> DMatrix<f64> {
        DMatrix::from_element(1, 1, self)
    }
}

impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> Dense for Matrix<f64, R, C, S> {
    fn dense(self) -> DMatrix<f64> {
        DMatrix::from_fn(self.nrows(), self.ncols(), |i, j| self[(i, j)])
    }
}

pub trait Gradient {
    fn forms(&self) -> Vec<(&'static str, DMatrix<f64>)>;
}

macro_rules! gradients {
    ($($gradient:ty: $($form:ident)*;)*) => {$(
        impl Gradient for $gradient {
            fn forms(&self) -> Vec<(&'static str, DMatrix<f64>)> {
                vec![$((stringify!($form), self.$form().dense())),*]
            }
        }
    )*};
}

gradients! {
    MultivariateGaussianGradient: mean covariance precision factor;
    GaussianGradient: mean variance precision std_dev;
    DiagonalGaussianGradient: mean variances precisions;
    SphericalGaussianGradient: mean variance precision;
    LowRankGaussianGradient: mean factor noise_variances;
    MultivariateTGradient: dof location scale_matrix factor;
    StudentTGradient: dof location squared_scale scale;
    WishartGradient: dof scale rate factor;
    InverseWishartGradient: dof scale factor;
    GammaGradient: shape rate scale;
    InverseGammaGradient: shape scale;
    DirichletGradient: concentrations;
    BetaGradient: a b;
}

pub fn forms(outcome: Result<(f64, impl Gradient)>) -> Result<Forms> {
    let (value, gradient) = outcome?;
    Ok(Forms(
        [vec![("ln_likelihood", value.dense())], gradient.forms()].concat(),
    ))
}

/// The matrix, held by its own factor and by its inverse's.
pub fn both_forms(matrix: &DMatrix<f64>) -> [Spd; 2] {
    let direct = Spd::new(matrix).unwrap();
    let inverted = Spd::new(direct.inverse().to_matrix()).unwrap().inverse();
    [direct, inverted]
}
